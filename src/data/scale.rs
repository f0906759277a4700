//! Brings values to 0…1. The training rows set the scale, and the test rows follow it.

use super::Cause;
use super::numbers::{NO_RANGE, Numbers, widen};
use super::raw::{Finding, Raw};
use crate::experiment::{Settings, show_number};

/// A fraction this near to a number of 255ths was written from one, with six digits or more.
const ROUNDING: f32 = 2e-4;

/// The values that become 0 and 1: one pair for all, or one for each column.
pub(super) struct Scale(Vec<[f32; 2]>);

impl Scale {
    pub fn choose(train: &Raw, settings: &Settings) -> Result<(Self, Finding), Cause> {
        let ends = |[lowest, highest]: [f32; 2]| {
            let [low, high] = match (lowest, highest) {
                (0.0.., ..=1.0) => [0.0, 1.0],
                (0.0.., ..=255.0) if train.is_image && !settings.per_column => [0.0, 255.0],
                // A constant has no range.
                _ if lowest == highest => [lowest.min(0.0), highest.max(0.0)],
                _ => [lowest, highest],
            };
            [settings.low.map_or(low, |low| low as f32), settings.high.map_or(high, |high| high as f32)]
        };
        let range = train.values.range();
        let span = |range: [f32; 2]| format!("{} to {}", show_number(range[0].into()), show_number(range[1].into()));
        let (pairs, done) = match ends(range) {
            _ if settings.per_column => (
                column_ranges(train).into_iter().map(ends).collect(),
                "each column is scaled by its own range".to_owned(),
            ),
            [low, high] if low == high => {
                return Err(Cause::ScaleHasNoRange { low });
            }
            pair @ [0.0, 1.0] => (vec![pair], "they are left as they are".to_owned()),
            pair @ [0.0, high] => (vec![pair], format!("they are divided by {}", show_number(high.into()))),
            pair => (vec![pair], format!("{} is scaled to 0 to 1", span(pair))),
        };
        Ok((Self(pairs), Finding::new("data.high", format!("Values run from {}; {done}.", span(range)))))
    }

    /// The levels, as bytes out of 255 if that holds them, and how many values lay outside the scale.
    pub fn apply(&self, values: Numbers) -> (Numbers, usize) {
        let level = |value: f32, [low, high]: [f32; 2]| match f64::from(high) - f64::from(low) {
            0.0 => 0.0,
            span => ((f64::from(value) - f64::from(low)) / span) as f32,
        };
        let is_outside = |level: f32| !(0.0..=1.0).contains(&level);
        let as_byte = |level: f32| {
            Some((255.0 * level + 0.5) as u8).filter(|&byte| (f32::from(byte) - 255.0 * level).abs() < ROUNDING)
        };
        let mut floats = match (values, &self.0[..]) {
            (bytes @ Numbers::Bytes(_), [[0.0, 255.0]]) => return (bytes, 0),
            (Numbers::Bytes(mut bytes), &[pair]) => {
                let mut counts = [0; 256];
                bytes.iter().for_each(|&byte| counts[usize::from(byte)] += 1);
                let levels: [f32; 256] = std::array::from_fn(|byte| level(byte as f32, pair));
                let table = levels.map(|level| as_byte(level.clamp(0.0, 1.0)));
                if (0..256).all(|byte| counts[byte] == 0 || table[byte].is_some()) {
                    bytes.iter_mut().for_each(|byte| *byte = table[usize::from(*byte)].unwrap_or(0));
                    return (
                        Numbers::Bytes(bytes),
                        (0..256).filter(|&byte| is_outside(levels[byte])).map(|byte| counts[byte]).sum(),
                    );
                }
                bytes.into_iter().map(f32::from).collect()
            }
            (Numbers::Bytes(bytes), _) => bytes.into_iter().map(f32::from).collect(),
            (Numbers::Floats(floats), _) => floats,
        };
        let mut outside = 0;
        for (value, &pair) in floats.iter_mut().zip(self.0.iter().cycle()) {
            let level = level(*value, pair);
            (*value, outside) = (level.clamp(0.0, 1.0), outside + usize::from(is_outside(level)));
        }
        let bytes: Option<Vec<u8>> = floats.iter().map(|&level| as_byte(level)).collect();
        (bytes.map_or(Numbers::Floats(floats), Numbers::Bytes), outside)
    }
}

fn column_ranges(raw: &Raw) -> Vec<[f32; 2]> {
    let mut ranges = vec![NO_RANGE; raw.pixels];
    for (index, column) in (0..raw.values.len()).zip((0..raw.pixels).cycle()) {
        ranges[column] = widen(ranges[column], raw.values.get(index));
    }
    ranges
}

/// One scale for measurements in different units would leave most columns near zero.
pub(super) fn unlike_columns(train: &Raw, settings: &Settings) -> Option<Finding> {
    const MOST_MEASUREMENTS: usize = 200;
    if settings.per_column || train.is_image || train.pixels > MOST_MEASUREMENTS {
        return None;
    }
    let mut spans: Vec<f32> =
        column_ranges(train).iter().map(|[low, high]| high - low).filter(|&span| span > 0.0).collect();
    spans.sort_by(f32::total_cmp);
    let is_unlike = *spans.last()? > 20.0 * spans[(spans.len() - 1) / 2];
    is_unlike.then(|| {
        Finding::new("data.per_column", "Columns differ greatly in range, so scaling each by itself may suit better.")
    })
}
