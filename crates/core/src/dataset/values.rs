//! The rows of a data set, dense or sparse as their file was. `pixels` is always the length of a row.

use serde::{Deserialize, Serialize};

use super::numbers::{NO_RANGE, Numbers, widen};
use super::sparse::Sparse;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Values {
    Dense(Numbers),
    Sparse(Sparse),
}

impl Values {
    pub fn len(&self) -> usize {
        match self {
            Self::Dense(numbers) => numbers.len(),
            Self::Sparse(sparse) => sparse.len(),
        }
    }

    pub fn is_bytes(&self) -> bool {
        match self {
            Self::Dense(numbers) => matches!(numbers, Numbers::Bytes(_)),
            Self::Sparse(sparse) => sparse.is_bytes(),
        }
    }

    /// The stored value that stands for 1 after scaling.
    pub fn full_level(&self) -> f32 {
        if self.is_bytes() { 255.0 } else { 1.0 }
    }

    /// The value at `index`, counting row by row.
    #[inline]
    pub fn get(&self, index: usize) -> f32 {
        match self {
            Self::Dense(numbers) => numbers.get(index),
            Self::Sparse(sparse) => sparse.get(index / sparse.pixels(), index % sparse.pixels()),
        }
    }

    /// `values` must be as long as a row.
    pub fn read_row(&self, row: usize, values: &mut [f32]) {
        match self {
            Self::Dense(numbers) => numbers.read(row * values.len(), values),
            Self::Sparse(sparse) => sparse.read_row(row, values),
        }
    }

    /// A row of scaled values, from 0 to 1.
    pub fn read_levels(&self, row: usize, levels: &mut [f32]) {
        self.read_row(row, levels);
        let full = self.full_level();
        levels.iter_mut().for_each(|level| *level /= full);
    }

    /// Visits the columns of a row that are not zero. `scratch` must be as long as a row.
    pub fn for_each_nonzero(
        &self,
        row: usize,
        scratch: &mut [f32],
        mut visit: impl FnMut(usize, f32),
    ) {
        let visit_nonzero = |(column, value): (usize, f32)| {
            if value != 0.0 {
                visit(column, value);
            }
        };
        if let Self::Sparse(sparse) = self
            && let Some(entries) = sparse.row_on_zeros(row)
        {
            return entries.for_each(visit_nonzero);
        }
        self.read_row(row, scratch);
        scratch.iter().copied().enumerate().for_each(visit_nonzero);
    }

    /// The lowest and the highest value.
    pub fn range(&self) -> [f32; 2] {
        match self {
            Self::Dense(numbers) => numbers.range(),
            Self::Sparse(sparse) => sparse
                .counted()
                .map(|(_, value, _)| value)
                .fold(NO_RANGE, widen),
        }
    }

    pub fn column_ranges(&self, pixels: usize) -> Vec<[f32; 2]> {
        let mut ranges = vec![NO_RANGE; pixels];
        let mut include = |column: usize, value: f32| ranges[column] = widen(ranges[column], value);
        match self {
            Self::Dense(numbers) => {
                let places = (0..numbers.len()).zip((0..pixels).cycle());
                places.for_each(|(index, column)| include(column, numbers.get(index)));
            }
            Self::Sparse(sparse) => sparse
                .counted()
                .for_each(|(column, value, _)| include(column, value)),
        }
        ranges
    }

    pub fn sum(&self) -> f64 {
        match self {
            Self::Dense(Numbers::Bytes(values)) => {
                values.iter().copied().map(u64::from).sum::<u64>() as f64
            }
            Self::Dense(Numbers::Floats(values)) => values.iter().copied().map(f64::from).sum(),
            Self::Sparse(sparse) => sparse
                .counted()
                .map(|(_, value, rows)| f64::from(value) * rows as f64)
                .sum(),
        }
    }

    pub fn any(&self, is_wanted: impl Fn(f32) -> bool) -> bool {
        match self {
            Self::Dense(numbers) => (0..numbers.len()).any(|index| is_wanted(numbers.get(index))),
            Self::Sparse(sparse) => sparse.counted().any(|(_, value, _)| is_wanted(value)),
        }
    }

    /// The memory that the values take.
    pub fn bytes(&self) -> usize {
        match self {
            Self::Dense(numbers) => numbers.bytes(),
            Self::Sparse(sparse) => sparse.bytes(),
        }
    }

    pub fn pick_rows(&self, rows: &[u32], pixels: usize) -> Self {
        match self {
            Self::Dense(numbers) => {
                let starts = rows.iter().map(|&row| row as usize * pixels);
                let places = starts.flat_map(|start| start..start + pixels);
                Self::Dense(numbers.pick(rows.len() * pixels, places))
            }
            Self::Sparse(sparse) => Self::Sparse(sparse.pick_rows(rows)),
        }
    }

    /// Transposes each image of this size. Call this before scaling.
    pub fn transpose(&mut self, width: usize, height: usize) {
        self.move_columns(width * height, |pixel| {
            pixel % width * height + pixel / width
        });
    }

    /// Reorders the values within each row. Call this before scaling.
    pub fn move_columns(&mut self, pixels: usize, to: impl Fn(usize) -> usize) {
        match self {
            Self::Dense(numbers) => numbers.move_columns(pixels, to),
            Self::Sparse(sparse) => sparse.move_columns(pixels, to),
        }
    }
}
