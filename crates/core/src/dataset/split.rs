//! The rows for training, validation or testing: which they are, and how the visible layer sees them.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::values::Values;
use crate::kernel::{BitRows, RandomStream, ones};
use crate::serde_fields::as_bytes;

/// What a split is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Part {
    Training,
    Validation,
    Test,
}

impl Part {
    pub const ALL: [Self; 3] = [Self::Training, Self::Validation, Self::Test];

    pub fn word(self) -> &'static str {
        match self {
            Self::Training => "training",
            Self::Validation => "validation",
            Self::Test => "test",
        }
    }
}

/// The rows of one part of the data. Each row holds its pixels, followed by a one-hot label if labels are on.
#[derive(Debug, Serialize, Deserialize)]
pub struct Split {
    pub bits: BitRows,
    /// The grey levels of the pixels, kept only if training needs them. Bytes are out of 255.
    pub levels: Option<Values>,
    /// True if training samples new bits from the levels each epoch, instead of using the levels directly.
    pub is_fresh: bool,
    /// Empty if labels are off.
    #[serde(with = "as_bytes")]
    pub labels: Vec<u8>,
    pub pixels: usize,
}

impl Split {
    pub fn len(&self) -> usize {
        self.bits.len()
    }

    pub fn is_grey(&self) -> bool {
        self.levels.is_some() && !self.is_fresh
    }

    /// Writes a row as the model is shown it, grey or binary.
    pub fn write_row(&self, row: usize, values: &mut [f32]) {
        values.fill(0.0);
        ones(self.bits.row(row)).for_each(|unit| values[unit] = 1.0);
        if let Some(levels) = self.levels.as_ref().filter(|_| self.is_grey()) {
            levels.read_levels(row, &mut values[..self.pixels]);
        }
    }

    /// Fills `batch` with the bits of these rows for training. If `is_fresh`, the pixels are sampled using `stream`.
    pub fn write_batch(&self, rows: &[u32], stream: RandomStream, batch: &mut BitRows) {
        batch.reset(0);
        rows.iter()
            .for_each(|&row| batch.push(self.bits.row(row as usize)));
        let Some(levels) = self.levels.as_ref().filter(|_| self.is_fresh) else {
            return;
        };
        let (mut scratch, full) = (vec![0.0; self.pixels], f64::from(levels.full_level()));
        for (place, &row) in rows.iter().enumerate() {
            levels.for_each_nonzero(row as usize, &mut scratch, |pixel, level| {
                let is_on = stream.uniform(row as usize, pixel) * full < f64::from(level);
                batch.set(place, pixel, is_on);
            });
        }
    }

    /// Like `write_row`, but for inspecting the row itself: it writes the grey levels whenever they were kept, and
    /// never sampled bits.
    pub fn write_levels(&self, row: usize, values: &mut [f32]) {
        self.write_row(row, values);
        if let Some(levels) = &self.levels {
            levels.read_levels(row, &mut values[..self.pixels]);
        }
    }

    pub fn pick(&self, rows: &[u32]) -> Self {
        let mut bits = BitRows::zeros(0, self.bits.units());
        rows.iter()
            .for_each(|&row| bits.push(self.bits.row(row as usize)));
        let labels = rows.iter().filter_map(|&row| self.labels.get(row as usize));
        Self {
            bits,
            levels: self
                .levels
                .as_ref()
                .map(|levels| levels.pick_rows(rows, self.pixels)),
            labels: labels.copied().collect(),
            ..*self
        }
    }

    /// The memory that the rows take.
    pub fn bytes(&self) -> usize {
        size_of_val(self.bits.words()) + self.levels.as_ref().map_or(0, Values::bytes)
    }

    pub fn add_to_checksum(&self, hash: &mut Sha256) {
        for word in self.bits.words() {
            hash.update(word.to_le_bytes());
        }
        let Some(grey) = &self.levels else { return };
        let mut levels = vec![0.0; self.pixels];
        let mut bytes = Vec::new();
        for row in 0..self.len() {
            grey.read_row(row, &mut levels);
            bytes.clear();
            if grey.is_bytes() {
                bytes.extend(levels.iter().map(|&level| level as u8));
            } else {
                bytes.extend(levels.iter().flat_map(|level| level.to_le_bytes()));
            }
            hash.update(&bytes);
        }
    }
}
