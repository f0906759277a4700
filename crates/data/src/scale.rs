//! Brings values to 0…1. The training rows set the scale, and the test rows follow it.

use super::Cause;
use super::raw::RawRows;
use rbmscope_core::dataset::Finding;
use rbmscope_core::dataset::numbers::Numbers;
use rbmscope_core::dataset::sparse::Sparse;
use rbmscope_core::dataset::values::Values;
use rbmscope_core::settings::{Key, Settings, show_number};
use rbmscope_platform::memory::{self, OutOfMemory};

/// A level this close to a multiple of 1/255 (in 255ths) is taken to be that multiple, written with six or more digits.
const ROUNDING: f32 = 2e-4;

const UNCHANGED: [f32; 2] = [0.0, 1.0];
const OUT_OF_255: [f32; 2] = [0.0, 255.0];

/// The values that are mapped to 0 and 1: either one pair for all columns, or one pair for each column.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(super) struct Scale(Vec<[f32; 2]>);

impl Scale {
    /// The scale of a table, whose columns have scales of their own.
    pub fn unchanged() -> Self {
        Self(vec![UNCHANGED])
    }

    pub fn choose(train: &RawRows, range: [f32; 2], settings: &Settings) -> Result<Self, Cause> {
        let ends = |[lowest, highest]: [f32; 2]| {
            let [low, high] = match (lowest, highest) {
                (0.0.., ..=1.0) => UNCHANGED,
                (0.0.., ..=255.0) if train.is_image && !settings.per_column => OUT_OF_255,
                // Constant values have no range of their own, so scale them from zero.
                _ if lowest == highest => [lowest.min(0.0), highest.max(0.0)],
                _ => [lowest, highest],
            };
            with_given_ends([low, high], settings)
        };
        let pairs = if settings.per_column {
            train
                .values
                .column_ranges(train.pixels)
                .into_iter()
                .map(ends)
                .collect()
        } else {
            vec![ends(range)]
        };
        Self(pairs).checked(settings)
    }

    /// Returns a saved model's scale, with `data.low` and `data.high` replacing its ends if they are set.
    pub fn follow(&self, settings: &Settings) -> Result<Self, Cause> {
        Self(
            self.0
                .iter()
                .map(|&pair| with_given_ends(pair, settings))
                .collect(),
        )
        .checked(settings)
    }

    fn checked(self, settings: &Settings) -> Result<Self, Cause> {
        match self.0[..] {
            [[low, high]] if low == high && !settings.per_column => {
                Err(Cause::ScaleHasNoRange { low })
            }
            _ => Ok(self),
        }
    }

    pub fn fits(&self, pairs: usize) -> bool {
        self.0.len() == pairs && self.0.as_flattened().iter().all(|end| end.is_finite())
    }

    /// True if the scale is 0…255 but the values lie within 0…1, or the scale is 0…1 but the values do not.
    pub fn is_other_convention(&self, [lowest, highest]: [f32; 2]) -> bool {
        let are_fractions = lowest >= 0.0 && highest <= 1.0;
        self.0 == [if are_fractions { OUT_OF_255 } else { UNCHANGED }]
    }

    pub fn describe(&self, range: [f32; 2], per_column: bool, is_models: bool) -> Finding {
        let span = |[low, high]: [f32; 2]| {
            format!(
                "{} to {}",
                show_number(low.into()),
                show_number(high.into())
            )
        };
        let done = match self.0[0] {
            _ if per_column => "each column is scaled by its own range".to_owned(),
            UNCHANGED => "they are left as they are".to_owned(),
            [0.0, high] => format!("they are divided by {}", show_number(high.into())),
            pair => format!("{} is scaled to 0 to 1", span(pair)),
        };
        let reason = if is_models {
            ", as in the model's training data"
        } else {
            ""
        };
        Finding::new(
            Key::High,
            format!("Values run from {}; {done}{reason}.", span(range)),
        )
    }

    /// Scales the values, and counts those outside the scale. The levels are stored as bytes if that loses nothing.
    pub fn apply(&self, values: Values) -> Result<(Values, usize), OutOfMemory> {
        match values {
            Values::Dense(numbers) => self
                .apply_dense(numbers)
                .map(|(levels, outside)| (Values::Dense(levels), outside)),
            Values::Sparse(sparse) => self
                .apply_sparse(sparse)
                .map(|(levels, outside)| (Values::Sparse(levels), outside)),
        }
    }

    fn apply_dense(&self, values: Numbers) -> Result<(Numbers, usize), OutOfMemory> {
        let mut floats = match (values, &self.0[..]) {
            (bytes @ Numbers::Bytes(_), [OUT_OF_255]) => return Ok((bytes, 0)),
            (Numbers::Bytes(mut bytes), &[pair]) => match scale_in_place(&mut bytes, pair) {
                Some(outside) => return Ok((Numbers::Bytes(bytes), outside)),
                None => memory::map(&bytes, f32::from)?,
            },
            (Numbers::Bytes(bytes), _) => memory::map(&bytes, f32::from)?,
            (Numbers::Floats(floats), _) => floats,
        };
        let mut outside = 0;
        for (value, &pair) in floats.iter_mut().zip(self.0.iter().cycle()) {
            let level = level(*value, pair);
            outside += usize::from(is_outside(level));
            *value = level.clamp(0.0, 1.0);
        }
        let as_bytes = are_bytes(&floats);
        Ok((stored(floats, as_bytes)?, outside))
    }

    fn apply_sparse(&self, sparse: Sparse) -> Result<(Sparse, usize), OutOfMemory> {
        let mut outside = 0;
        let mut scaled = |column: usize, value: f32, rows: usize| {
            let level = level(value, self.0[column % self.0.len()]);
            outside += if is_outside(level) { rows } else { 0 };
            level.clamp(0.0, 1.0)
        };
        let entries = sparse
            .entries()
            .map(|(column, value)| scaled(column, value, 1));
        let entries = memory::collect(entries.len(), entries)?;
        let gaps = sparse.gaps().into_iter().enumerate();
        let background: Vec<f32> = gaps
            .map(|(column, rows)| {
                if rows > 0 {
                    scaled(column, 0.0, rows)
                } else {
                    0.0
                }
            })
            .collect();
        let as_bytes = are_bytes(&entries) && are_bytes(&background);
        Ok((
            sparse.with_values(stored(entries, as_bytes)?, stored(background, as_bytes)?),
            outside,
        ))
    }
}

fn with_given_ends([low, high]: [f32; 2], settings: &Settings) -> [f32; 2] {
    [
        settings.low.map_or(low, |low| low as f32),
        settings.high.map_or(high, |high| high as f32),
    ]
}

fn level(value: f32, [low, high]: [f32; 2]) -> f32 {
    match f64::from(high) - f64::from(low) {
        0.0 => 0.0,
        span => ((f64::from(value) - f64::from(low)) / span) as f32,
    }
}

fn is_outside(level: f32) -> bool {
    !(0.0..=1.0).contains(&level)
}

fn nearest_byte(level: f32) -> u8 {
    (255.0 * level + 0.5) as u8
}

fn is_byte(level: f32) -> bool {
    (f32::from(nearest_byte(level)) - 255.0 * level).abs() < ROUNDING
}

fn are_bytes(levels: &[f32]) -> bool {
    levels.iter().copied().all(is_byte)
}

fn stored(levels: Vec<f32>, as_bytes: bool) -> Result<Numbers, OutOfMemory> {
    if as_bytes {
        memory::map(&levels, nearest_byte).map(Numbers::Bytes)
    } else {
        Ok(Numbers::Floats(levels))
    }
}

/// Scales bytes in place, and returns how many were outside the scale. If some level would not fit a byte exactly, it
/// changes nothing and returns `None`.
fn scale_in_place(bytes: &mut [u8], pair: [f32; 2]) -> Option<usize> {
    let mut counts = [0; 256];
    bytes
        .iter()
        .for_each(|&byte| counts[usize::from(byte)] += 1);
    let levels: [f32; 256] = std::array::from_fn(|byte| level(byte as f32, pair));
    let clamped = levels.map(|level| level.clamp(0.0, 1.0));
    if (0..256).any(|byte| counts[byte] > 0 && !is_byte(clamped[byte])) {
        return None;
    }
    let table = clamped.map(nearest_byte);
    bytes
        .iter_mut()
        .for_each(|byte| *byte = table[usize::from(*byte)]);
    Some(
        (0..256)
            .filter(|&byte| is_outside(levels[byte]))
            .map(|byte| counts[byte])
            .sum(),
    )
}

/// Returns the ratio of the widest column range to the narrowest, if the widest is far above the median.
pub(super) fn unlikeness(train: &RawRows) -> Option<f64> {
    const MOST_MEASUREMENTS: usize = 200;
    if train.is_image || train.pixels > MOST_MEASUREMENTS {
        return None;
    }
    let mut spans: Vec<f64> = train
        .values
        .column_ranges(train.pixels)
        .into_iter()
        .map(|[low, high]| f64::from(high) - f64::from(low))
        .filter(|&span| span > 0.0)
        .collect();
    spans.sort_by(f64::total_cmp);
    let widest = *spans.last()?;
    (widest > 20.0 * spans[(spans.len() - 1) / 2]).then(|| widest / spans[0])
}
