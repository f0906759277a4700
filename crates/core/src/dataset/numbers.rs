//! The values of a data set, stored as bytes if bytes hold them exactly and otherwise as floats.

use serde::{Deserialize, Serialize};

use crate::serde_fields::as_bytes;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Numbers {
    Bytes(#[serde(with = "as_bytes")] Vec<u8>),
    Floats(#[serde(with = "as_bytes")] Vec<f32>),
}

/// Runs the same code on either kind of vector.
macro_rules! either {
    ($numbers:expr, $values:ident => $body:expr) => {
        match $numbers {
            Numbers::Bytes($values) => $body,
            Numbers::Floats($values) => $body,
        }
    };
}

impl Numbers {
    pub fn len(&self) -> usize {
        either!(self, values => values.len())
    }

    #[inline]
    pub fn get(&self, index: usize) -> f32 {
        match self {
            Self::Bytes(values) => values[index].into(),
            Self::Floats(values) => values[index],
        }
    }

    /// Fills `target` with the values from `start` on.
    pub fn read(&self, start: usize, target: &mut [f32]) {
        let places = start..start + target.len();
        match self {
            Self::Bytes(values) => target
                .iter_mut()
                .zip(&values[places])
                .for_each(|(to, &byte)| *to = byte.into()),
            Self::Floats(values) => target.copy_from_slice(&values[places]),
        }
    }

    /// The lowest and the highest value.
    pub fn range(&self) -> [f32; 2] {
        match self {
            Self::Bytes(values) => values
                .iter()
                .fold([u8::MAX, 0], |[low, high], &value| {
                    [low.min(value), high.max(value)]
                })
                .map(f32::from),
            Self::Floats(values) => values.iter().copied().fold(NO_RANGE, widen),
        }
    }

    /// The memory that the values take.
    pub fn bytes(&self) -> usize {
        either!(self, values => size_of_val(&values[..]))
    }

    /// The values at the indices `places`, in that order. `count` is the number of indices.
    pub fn pick(&self, count: usize, places: impl Iterator<Item = usize>) -> Self {
        fn pick<T: Copy>(
            values: &[T],
            count: usize,
            places: impl Iterator<Item = usize>,
        ) -> Vec<T> {
            let mut picked = Vec::with_capacity(count);
            picked.extend(places.map(|place| values[place]));
            picked
        }
        match self {
            Self::Bytes(values) => Self::Bytes(pick(values, count, places)),
            Self::Floats(values) => Self::Floats(pick(values, count, places)),
        }
    }

    pub fn remove_columns(&mut self, columns: usize, removed: std::ops::Range<usize>) {
        let (rows, kept) = (self.len() / columns, columns - removed.len());
        either!(self, values => {
            for row in 0..rows {
                let after = row * columns + removed.end;
                values.copy_within(after..(after + kept).min(rows * columns), row * kept + removed.start);
            }
            values.truncate(rows * kept);
        });
    }

    /// Puts the values of each row in another order.
    pub fn move_columns(&mut self, columns: usize, to: impl Fn(usize) -> usize) {
        let targets: Vec<usize> = (0..columns).map(to).collect();
        either!(self, values => {
            for row in values.chunks_exact_mut(columns) {
                let before = row.to_vec();
                for (value, &target) in before.into_iter().zip(&targets) {
                    row[target] = value;
                }
            }
        });
    }
}

pub const NO_RANGE: [f32; 2] = [f32::MAX, f32::MIN];

pub fn widen([low, high]: [f32; 2], value: f32) -> [f32; 2] {
    [low.min(value), high.max(value)]
}
