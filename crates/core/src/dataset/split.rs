//! The rows for training, validation or testing: which they are, and how the visible layer sees them.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::values::Values;
use super::{ColumnKind, Columns};
use crate::kernel::{BitRows, RandomStream, ones};
use crate::serde_fields::as_bytes;
use std::sync::Arc;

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
    /// For a table, its `pixels` columns.
    pub columns: Option<Arc<Columns>>,
    /// Which cells are missing, if any is. In `bits` such a cell holds the value that its column has in another row.
    pub missing: Option<BitRows>,
    /// How much each row counts, if not all count the same.
    pub weights: Option<Vec<f32>>,
}

impl Split {
    /// Binary rows with no labels.
    pub fn of_bits(bits: BitRows) -> Self {
        Self {
            pixels: bits.units(),
            bits,
            levels: None,
            is_fresh: false,
            labels: Vec::new(),
            columns: None,
            missing: None,
            weights: None,
        }
    }

    pub fn weight(&self, row: usize) -> f64 {
        self.weights
            .as_ref()
            .map_or(1.0, |weights| weights[row].into())
    }

    /// The mean of a number for each row, in which each row counts by its weight.
    pub fn mean(&self, of_rows: impl IntoIterator<Item = f64>) -> f64 {
        let terms = of_rows
            .into_iter()
            .enumerate()
            .map(|(row, value)| self.weight(row) * value);
        terms.sum::<f64>() / (0..self.len()).map(|row| self.weight(row)).sum::<f64>()
    }

    /// The columns whose cells are missing in a row.
    pub fn gaps(&self, row: usize) -> impl Iterator<Item = usize> {
        self.missing
            .iter()
            .flat_map(move |missing| ones(missing.row(row)))
    }

    /// The units of a row that are not zero, each with its value, without those of its missing cells.
    pub fn known_entries(&self, row: usize) -> impl Iterator<Item = (usize, f32)> {
        let columns = self.columns.as_ref().filter(|_| self.has_gaps(row));
        let is_known = move |&(unit, _): &(usize, f32)| {
            columns.is_none_or(|columns| {
                unit >= columns.units() || !self.is_missing(row, columns.column_of(unit))
            })
        };
        self.bits.entries(row).filter(is_known)
    }

    pub fn has_gaps(&self, row: usize) -> bool {
        self.gaps(row).next().is_some()
    }

    pub fn is_missing(&self, row: usize, column: usize) -> bool {
        self.missing
            .as_ref()
            .is_some_and(|missing| missing.get(row, column))
    }

    pub fn len(&self) -> usize {
        self.bits.len()
    }

    pub fn is_grey(&self) -> bool {
        self.levels.is_some() && !self.is_fresh
    }

    /// Writes a row as the model is shown it, grey or binary.
    pub fn write_row(&self, row: usize, values: &mut [f32]) {
        self.bits.write_values(row, values);
        if self.is_grey() {
            self.lay_levels_over(row, values);
        }
    }

    /// Replaces the values of a row's grey units with their levels, if those were kept.
    pub fn lay_levels_over(&self, row: usize, values: &mut [f32]) {
        let Some(levels) = &self.levels else { return };
        if self.columns.is_none() {
            return levels.read_levels(row, &mut values[..self.pixels]);
        }
        for column in (0..self.pixels).filter(|&column| !self.is_missing(row, column)) {
            if let Some(unit) = self.grey_unit(column) {
                values[unit] = levels.get(row * self.pixels + column) / levels.full_level();
            }
        }
    }

    /// The unit of a pixel or of a grey column.
    fn grey_unit(&self, pixel: usize) -> Option<usize> {
        let Some(columns) = &self.columns else {
            return Some(pixel);
        };
        matches!(columns[pixel].kind, ColumnKind::Grey { .. }).then(|| columns.spans()[pixel].start)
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
                if let Some(unit) = self.grey_unit(pixel) {
                    batch.set(place, unit, is_on);
                }
            });
        }
    }

    /// Like `write_row`, but for inspecting the row itself: it writes the grey levels whenever they were kept, and
    /// never sampled bits.
    pub fn write_levels(&self, row: usize, values: &mut [f32]) {
        self.bits.write_values(row, values);
        self.lay_levels_over(row, values);
    }

    pub fn pick(&self, rows: &[u32]) -> Self {
        let pick = |all: &BitRows| all.with_rows(rows.iter().map(|&row| all.row(row as usize)));
        let pick_weights = |all: &Vec<f32>| rows.iter().map(|&row| all[row as usize]).collect();
        let labels = rows.iter().filter_map(|&row| self.labels.get(row as usize));
        Self {
            bits: pick(&self.bits),
            columns: self.columns.clone(),
            missing: self.missing.as_ref().map(pick),
            weights: self.weights.as_ref().map(pick_weights),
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
        for word in self
            .bits
            .words()
            .iter()
            .chain(self.missing.iter().flat_map(BitRows::words))
        {
            hash.update(word.to_le_bytes());
        }
        for weight in self.weights.iter().flatten() {
            hash.update(weight.to_le_bytes());
        }
        // Standardised values alone would not tell data in other units apart.
        for column in self.columns.iter().flat_map(|columns| columns.iter()) {
            if let ColumnKind::Real {
                mean, deviation, ..
            } = column.kind
            {
                hash.update([mean, deviation].map(f64::to_le_bytes).as_flattened());
            }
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
