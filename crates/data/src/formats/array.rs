//! Binary arrays, as IDX and NumPy files hold them after their headers.

use std::io::Read;

use super::file::Stream;
use crate::Cause;
use crate::growing::Growing;
use crate::labels::{Labels, numbered};
use crate::raw::{RawRows, check_size};
use crate::text::decode;
use rbmscope_core::dataset::Finding;
use rbmscope_core::dataset::numbers::Numbers;
use rbmscope_platform::memory;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Element {
    Unsigned,
    Signed,
    Float,
    /// Text, with this many bytes per character.
    Letters(usize),
}

#[derive(Clone, Debug)]
pub struct Header {
    pub shape: Vec<usize>,
    pub element: Element,
    /// The size of an element in bytes: 1, 2, 4 or 8 for a number.
    pub size: usize,
    pub big_endian: bool,
    /// True if the array is in column-major order, in which the first index varies fastest.
    pub fortran: bool,
}

/// The weights of red, green and blue in grey (ITU-R 709), which are also used for image files.
const LUMA: [f32; 3] = [0.2126, 0.7152, 0.0722];

impl Header {
    pub fn rows(&self) -> usize {
        self.shape.first().copied().unwrap_or(1)
    }

    pub fn per_row(&self) -> usize {
        self.shape
            .iter()
            .skip(1)
            .fold(1, |count: usize, &length| count.saturating_mul(length))
    }

    pub fn read_rows(&self, stream: &mut Stream<'_>) -> Result<RawRows, Cause> {
        // For colour images, `colour_steps` holds the stride between pixels and the stride between colour channels.
        let (shape, colour_steps) = match self.shape[..] {
            [] | [_] => return Err(Cause::SingleList),
            [_, _] => (None, None),
            [_, height, width] | [_, height, width, 1] | [_, 1, height, width] => {
                (Some([width, height]), None)
            }
            [_, height, width, 3] => (Some([width, height]), Some([3, 1])),
            [_, 3, height, width] => (
                Some([width, height]),
                Some([1, width.saturating_mul(height)]),
            ),
            _ => {
                return Err(Cause::NotRows {
                    shape: self.shape.clone(),
                });
            }
        };
        let pixels = self.per_row() / if colour_steps.is_some() { 3 } else { 1 };
        check_size(self.rows(), pixels)?;
        let (values, first_gap) = self.read_values(stream, shape.is_none())?;
        let Some([pixel_step, colour_step]) = colour_steps else {
            return Ok(RawRows {
                shape,
                first_gap,
                ..RawRows::new(pixels, values)
            });
        };
        let is_whole = matches!(values, Numbers::Bytes(_)) && values.range()[1] > 1.0;
        let mut greys = Numbers::with_capacity(self.rows() * pixels)?;
        for index in 0..self.rows() * pixels {
            let first = index / pixels * 3 * pixels + index % pixels * pixel_step;
            let grey: f32 = (0..3)
                .map(|colour| LUMA[colour] * values.get(first + colour * colour_step))
                .sum();
            greys.push(if is_whole { grey.round() } else { grey })?;
        }
        Ok(RawRows {
            shape,
            findings: vec![Finding::remark("Colours are turned to grey.")],
            ..RawRows::new(pixels, greys)
        })
    }

    /// Reads an array that holds either one label per row or one-hot rows.
    pub fn read_labels(&self, stream: &mut Stream<'_>) -> Result<Labels, Cause> {
        let classes = self.per_row();
        check_size(self.rows(), classes)?;
        if classes > 1 {
            let values = self.read_numbers(stream)?;
            let is_set = |row: usize, class: usize| values.get(row * classes + class) != 0.0;
            return Labels::of_one_hot(self.rows(), &numbered(classes), is_set);
        }
        let mut labels = Labels::default();
        self.read_blocks(stream, |block| {
            block
                .chunks_exact(self.size)
                .try_for_each(|bytes| match self.element {
                    Element::Letters(1) => labels.push(decode(bytes).trim_end_matches('\0')),
                    Element::Letters(size) => {
                        let letters = bytes
                            .chunks_exact(size)
                            .filter_map(|letter| char::from_u32(self.bits(letter) as u32));
                        labels.push(letters.collect::<String>().trim_end_matches('\0'))
                    }
                    _ if self.number(bytes).is_finite() => {
                        labels.push(&self.number(bytes).to_string())
                    }
                    _ => Err(Cause::LabelOfRowMissing {
                        row: labels.of_row.len() + 1,
                    }),
                })
        })?;
        Ok(labels)
    }

    /// Reads sizes or indices, which `f32` might round. A negative value becomes `u32::MAX`, which is never valid.
    pub fn read_indices(&self, stream: &mut Stream<'_>) -> Result<Vec<u32>, Cause> {
        if !matches!(self.element, Element::Signed | Element::Unsigned) {
            return Err(Cause::SparseDamaged);
        }
        let mut indices = memory::with_capacity(self.promised_bytes(stream)? as usize / self.size)?;
        self.read_blocks(stream, |block| {
            let index = |bytes: &[u8]| u32::try_from(self.number(bytes) as i64).unwrap_or(u32::MAX);
            indices.extend(block.chunks_exact(self.size).map(index));
            Ok(())
        })?;
        Ok(indices)
    }

    pub fn read_numbers(&self, stream: &mut Stream<'_>) -> Result<Numbers, Cause> {
        Ok(self.read_values(stream, false)?.0)
    }

    /// With `allows_gaps` a value may be NaN, and the place of the first such value is returned too.
    fn read_values(
        &self,
        stream: &mut Stream<'_>,
        allows_gaps: bool,
    ) -> Result<(Numbers, Option<Cause>), Cause> {
        let mut first_gap = None;
        if matches!(self.element, Element::Letters(_)) {
            return Err(Cause::TextArray);
        }
        let (rows, per_row) = (self.rows(), self.per_row());
        self.promised_bytes(stream)?;
        let mut numbers = Numbers::with_capacity(rows * per_row)?;
        self.read_blocks(stream, |block| {
            if let (Numbers::Bytes(values), Element::Unsigned, 1) =
                (&mut numbers, self.element, self.size)
            {
                values.extend_from_slice(block);
                return Ok(());
            }
            for value in block
                .chunks_exact(self.size)
                .map(|bytes| self.number(bytes) as f32)
            {
                if !value.is_finite() {
                    let row = if self.fortran {
                        numbers.len() % rows
                    } else {
                        numbers.len() / per_row
                    };
                    let gap = Cause::NotFinite {
                        row: row + 1,
                        value,
                    };
                    if !(allows_gaps && value.is_nan()) {
                        return Err(gap);
                    }
                    first_gap.get_or_insert(gap);
                }
                numbers.push(value)?;
            }
            Ok(())
        })?;
        if self.fortran {
            let within_row = self.shape[1..]
                .iter()
                .fold(vec![0], |places: Vec<usize>, &length| {
                    let step = places.len();
                    places
                        .into_iter()
                        .flat_map(|place| (0..length).map(move |index| place + index * step))
                        .collect()
                });
            let places =
                (0..rows).flat_map(|row| within_row.iter().map(move |place| row + place * rows));
            memory::check(numbers.bytes())?;
            numbers = numbers.pick(rows * per_row, places);
        }
        Ok((numbers, first_gap))
    }

    /// Returns the size of the values in bytes according to the header, or an error if the stream cannot be that long.
    pub fn promised_bytes(&self, stream: &Stream<'_>) -> Result<u64, Cause> {
        let promised =
            (self.rows() as u64 * self.per_row() as u64).saturating_mul(self.size as u64);
        if promised > stream.most_bytes {
            Err(self.cut_off())
        } else {
            Ok(promised)
        }
    }

    fn cut_off(&self) -> Cause {
        Cause::ArrayCutOff {
            shape: self.shape.clone(),
        }
    }

    /// Passes blocks of whole elements to `take`, and checks that the stream has as many elements as the header says.
    pub fn read_blocks(
        &self,
        stream: &mut Stream<'_>,
        mut take: impl FnMut(&[u8]) -> Result<(), Cause>,
    ) -> Result<(), Cause> {
        let promised = self.promised_bytes(stream)?;
        let (mut block, mut done) = (vec![0; (1_usize << 16).next_multiple_of(self.size)], 0);
        while done < promised {
            let length = (promised - done).min(block.len() as u64);
            stream
                .read_exact(&mut block[..length as usize])
                .map_err(|error| match error.kind() {
                    std::io::ErrorKind::UnexpectedEof => self.cut_off(),
                    _ => error.into(),
                })?;
            take(&block[..length as usize])?;
            done += length;
            stream.progress.report(done as usize, promised as usize)?;
        }
        // Reading one more byte also makes gzip and zip verify their checksums.
        match stream.read(&mut [0])? {
            0 => Ok(()),
            _ => Err(Cause::ArrayTooLong {
                shape: self.shape.clone(),
            }),
        }
    }

    #[inline]
    pub fn bits(&self, bytes: &[u8]) -> u64 {
        let append = |bits: u64, byte: &u8| bits << 8 | u64::from(*byte);
        if self.big_endian {
            bytes.iter().fold(0, append)
        } else {
            bytes.iter().rev().fold(0, append)
        }
    }

    #[inline]
    pub fn number(&self, bytes: &[u8]) -> f64 {
        let (bits, unused) = (self.bits(bytes), 64 - 8 * self.size);
        match (self.element, self.size) {
            (Element::Float, 2) => half::f16::from_bits(bits as u16).into(),
            (Element::Float, 4) => f32::from_bits(bits as u32).into(),
            (Element::Float, _) => f64::from_bits(bits),
            (Element::Signed, _) => ((bits << unused).cast_signed() >> unused) as f64,
            _ => bits as f64,
        }
    }
}
