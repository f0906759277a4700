//! The values of a data set, at a byte each for as long as that holds them exactly.

use serde::{Deserialize, Serialize};

use super::memory::{self, OutOfMemory};
use crate::platform::transfer::as_bytes;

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
    pub(super) fn with_capacity(count: usize) -> Result<Self, OutOfMemory> {
        memory::with_capacity(count).map(Self::Bytes)
    }

    pub(super) fn len(&self) -> usize {
        either!(self, values => values.len())
    }

    #[inline]
    pub(super) fn get(&self, index: usize) -> f32 {
        match self {
            Self::Bytes(values) => values[index].into(),
            Self::Floats(values) => values[index],
        }
    }

    /// Fills `target` with the values from `start` on.
    pub(super) fn read(&self, start: usize, target: &mut [f32]) {
        let places = start..start + target.len();
        match self {
            Self::Bytes(values) => target
                .iter_mut()
                .zip(&values[places])
                .for_each(|(to, &byte)| *to = byte.into()),
            Self::Floats(values) => target.copy_from_slice(&values[places]),
        }
    }

    #[inline]
    pub(super) fn push(&mut self, value: f32) -> Result<(), OutOfMemory> {
        match self {
            Self::Bytes(values) if f32::from(value as u8) == value => {
                memory::push(values, value as u8)
            }
            Self::Bytes(values) => {
                let room = values.capacity().max(values.len() + 1);
                *self = Self::Floats(memory::collect(
                    room,
                    values.iter().copied().map(f32::from).chain([value]),
                )?);
                Ok(())
            }
            Self::Floats(values) => memory::push(values, value),
        }
    }

    /// The lowest and the highest value.
    pub(super) fn range(&self) -> [f32; 2] {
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

    /// The values at these `count` places, in their order.
    pub(super) fn pick(
        &self,
        count: usize,
        places: impl Iterator<Item = usize>,
    ) -> Result<Self, OutOfMemory> {
        match self {
            Self::Bytes(values) => {
                memory::collect(count, places.map(|place| values[place])).map(Self::Bytes)
            }
            Self::Floats(values) => {
                memory::collect(count, places.map(|place| values[place])).map(Self::Floats)
            }
        }
    }

    pub(super) fn remove_columns(&mut self, columns: usize, removed: std::ops::Range<usize>) {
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
    pub(super) fn move_columns(&mut self, columns: usize, to: impl Fn(usize) -> usize) {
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

pub(super) const NO_RANGE: [f32; 2] = [f32::MAX, f32::MIN];

pub(super) fn widen([low, high]: [f32; 2], value: f32) -> [f32; 2] {
    [low.min(value), high.max(value)]
}
