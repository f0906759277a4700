//! NumPy's `.npy` format: the header, and whole arrays for models and masks.

use std::io::Read;

use ndarray::{ArrayD, IxDyn, ShapeBuilder};

use super::array::{Element, Header};
use super::file::Stream;
use crate::Cause;
use crate::raw::Progress;
use rbmscope_core::settings::MOST_LINKS;
use rbmscope_platform::memory;

const LONGEST_HEADER: usize = 4096;

/// A NumPy array held in memory. It may have at most `MOST_LINKS` values, the limit on a model's links.
pub struct Npy {
    header: Header,
    descriptor: String,
    bytes: Vec<u8>,
}

impl Npy {
    /// Reads the array. `most_bytes` is an upper bound on the file's length.
    pub fn read(mut file: impl Read, most_bytes: u64) -> Result<Self, Cause> {
        let dictionary = Dictionary::read(&mut file)?;
        let header = dictionary.header()?;
        if header.rows().saturating_mul(header.per_row()) > MOST_LINKS
            || header.per_row() > MOST_LINKS
        {
            return Err(Cause::TooManyLinks {
                shape: header.shape,
                most: MOST_LINKS,
            });
        }
        if matches!(header.element, Element::Letters(_)) {
            return Err(Cause::TextArray);
        }
        let mut stream = Stream {
            bytes: Box::new(file),
            most_bytes,
            progress: Progress::UNWATCHED,
        };
        let mut bytes = memory::with_capacity(header.promised_bytes(&stream)? as usize)?;
        header.read_blocks(&mut stream, |block| {
            bytes.extend_from_slice(block);
            Ok(())
        })?;
        Ok(Self {
            header,
            descriptor: dictionary.descriptor,
            bytes,
        })
    }

    /// Returns the values as `f32`, whatever their stored type.
    pub fn numbers(&self) -> Result<ArrayD<f32>, Cause> {
        let numbers = self
            .elements()
            .map(|bytes| self.header.number(bytes) as f32);
        let numbers = memory::collect(numbers.len(), numbers)?;
        let shape = IxDyn(&self.header.shape).set_f(self.header.fortran);
        ArrayD::from_shape_vec(shape, numbers).map_err(|_| Cause::NpyHeaderDamaged)
    }

    /// Returns the raw bits of each value. The array's type must be `wanted`, such as `<u8`, in either byte order.
    pub fn bits(&self, wanted: &'static str) -> Result<impl ExactSizeIterator<Item = u64>, Cause> {
        if without_order(&self.descriptor) != without_order(wanted) {
            return Err(Cause::OtherType {
                found: self.descriptor.clone(),
                wanted,
            });
        }
        Ok(self.elements().map(|bytes| self.header.bits(bytes)))
    }

    fn elements(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.bytes.chunks_exact(self.header.size)
    }
}

pub fn read_header(file: &mut impl Read) -> Result<Header, Cause> {
    Dictionary::read(file)?.header()
}

fn without_order(descriptor: &str) -> &str {
    descriptor.trim_start_matches(['<', '>', '|', '='])
}

/// A header as it is written: `{'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), }`.
struct Dictionary {
    descriptor: String,
    fortran: bool,
    shape: Vec<usize>,
}

impl Dictionary {
    fn read(file: &mut impl Read) -> Result<Self, Cause> {
        let mut bytes = vec![0; 12];
        file.read_exact(&mut bytes)?;
        let (start, length) = match *bytes.strip_prefix(b"\x93NUMPY").ok_or(Cause::NotNpy)? {
            [1, _, a, b, ..] => (10, usize::from(u16::from_le_bytes([a, b]))),
            [2 | 3, _, a, b, c, d] => (12, u32::from_le_bytes([a, b, c, d]) as usize),
            _ => return Err(Cause::NpyHeaderDamaged),
        };
        let end = length.saturating_add(start);
        if !(12..=LONGEST_HEADER).contains(&end) {
            return Err(Cause::NpyHeaderLength);
        }
        bytes.resize(end, 0);
        file.read_exact(&mut bytes[12..])?;
        let text = &bytes[start..];
        if text.iter().filter(|byte| b"([{".contains(byte)).count() > 3 {
            return Err(Cause::NpyRecords);
        }
        str::from_utf8(text)
            .ok()
            .and_then(Self::parse)
            .ok_or(Cause::NpyHeaderDamaged)
    }

    fn parse(text: &str) -> Option<Self> {
        let mut rest = text
            .strip_suffix('\n')?
            .trim()
            .strip_prefix('{')?
            .strip_suffix('}')?
            .trim();
        let (mut descriptor, mut fortran, mut shape) = (None, None, None);
        while !rest.is_empty() {
            let (key, after_key) = rest.split_once(':')?;
            let after_key = after_key.trim_start();
            // Commas inside a tuple do not end the value.
            let tuple_end = if after_key.starts_with('(') {
                after_key.find(')')?
            } else {
                0
            };
            let end = after_key[tuple_end..]
                .find(',')
                .map_or(after_key.len(), |comma| tuple_end + comma);
            let value = after_key[..end].trim_end();
            match (unquote(key.trim_end())?, value) {
                ("descr", _) => descriptor = Some(unquote(value)?.to_owned()),
                ("fortran_order", "True") => fortran = Some(true),
                ("fortran_order", "False") => fortran = Some(false),
                ("shape", _) => shape = Some(parse_tuple(value)?),
                _ => return None,
            }
            rest = after_key.get(end + 1..).unwrap_or_default().trim_start();
        }
        Some(Self {
            descriptor: descriptor?,
            fortran: fortran?,
            shape: shape?,
        })
    }

    fn header(&self) -> Result<Header, Cause> {
        let mut letters = without_order(&self.descriptor).chars();
        let (element, size) = match (letters.next(), letters.as_str().parse()) {
            (Some('u' | 'b'), Ok(size @ (1 | 2 | 4 | 8))) => (Element::Unsigned, size),
            (Some('i'), Ok(size @ (1 | 2 | 4 | 8))) => (Element::Signed, size),
            (Some('f'), Ok(size @ (2 | 4 | 8))) => (Element::Float, size),
            (Some('S'), Ok(length @ 1..=1024)) => (Element::Letters(1), length),
            (Some('U'), Ok(length @ 1..=1024)) => (Element::Letters(4), 4 * length),
            (Some('O'), _) => return Err(Cause::PythonObjects),
            _ => {
                return Err(Cause::NpyType {
                    descriptor: self.descriptor.clone(),
                });
            }
        };
        let big_endian = self.descriptor.starts_with('>');
        Ok(Header {
            shape: self.shape.clone(),
            element,
            size,
            big_endian,
            fortran: self.fortran,
        })
    }
}

fn unquote(text: &str) -> Option<&str> {
    let text = text.trim_start_matches('u');
    ['\'', '"']
        .into_iter()
        .find_map(|mark| text.strip_prefix(mark)?.strip_suffix(mark))
}

fn parse_tuple(text: &str) -> Option<Vec<usize>> {
    let inside = text.strip_prefix('(')?.strip_suffix(')')?.trim();
    inside
        .split_terminator(',')
        // Python 2 writes `24L`.
        .map(|length| length.trim().trim_end_matches('L').parse().ok())
        .collect()
}
