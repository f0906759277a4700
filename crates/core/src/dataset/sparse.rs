//! Sparse rows, which store only the values that the file lists.

use serde::{Deserialize, Serialize};

use super::numbers::Numbers;
use crate::serde_fields::as_bytes;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sparse {
    /// Where each row's entries end.
    ends: Vec<usize>,
    /// The column of each entry.
    #[serde(with = "as_bytes")]
    columns: Vec<u32>,
    entries: Numbers,
    /// For each column, its value in the rows that have no entry for it. Scaling may move it from zero.
    background: Numbers,
    is_background_zero: bool,
}

impl Sparse {
    pub fn new(pixels: usize, ends: Vec<usize>, columns: Vec<u32>, entries: Numbers) -> Self {
        Self {
            ends,
            columns,
            entries,
            background: Numbers::Bytes(vec![0; pixels]),
            is_background_zero: true,
        }
    }

    /// Replaces the values and keeps their positions. `entries` and `background` must both be bytes or both be floats.
    pub fn with_values(self, entries: Numbers, background: Numbers) -> Self {
        let is_background_zero = background.range() == [0.0; 2];
        Self {
            entries,
            background,
            is_background_zero,
            ..self
        }
    }

    pub fn pixels(&self) -> usize {
        self.background.len()
    }

    pub fn len(&self) -> usize {
        self.ends.len() * self.pixels()
    }

    pub fn is_bytes(&self) -> bool {
        matches!(self.entries, Numbers::Bytes(_))
    }

    fn places(&self, row: usize) -> std::ops::Range<usize> {
        row.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[row]
    }

    fn entry(&self, place: usize) -> (usize, f32) {
        (self.columns[place] as usize, self.entries.get(place))
    }

    /// The column and value of every stored entry.
    pub fn entries(&self) -> impl ExactSizeIterator<Item = (usize, f32)> {
        (0..self.columns.len()).map(|place| self.entry(place))
    }

    /// For each column, the number of rows that have no entry for it.
    pub fn gaps(&self) -> Vec<usize> {
        let mut gaps = vec![self.ends.len(); self.pixels()];
        self.columns
            .iter()
            .for_each(|&column| gaps[column as usize] -= 1);
        gaps
    }

    /// Every value as (column, value, count). An entry counts once, and a background value once for each row that has
    /// it.
    pub fn counted(&self) -> impl Iterator<Item = (usize, f32, usize)> {
        let gaps = self
            .gaps()
            .into_iter()
            .enumerate()
            .filter(|&(_, rows)| rows > 0);
        let background = gaps.map(|(column, rows)| (column, self.background.get(column), rows));
        self.entries()
            .map(|(column, value)| (column, value, 1))
            .chain(background)
    }

    pub fn get(&self, row: usize, column: usize) -> f32 {
        let place = self
            .places(row)
            .find(|&place| self.columns[place] as usize == column);
        place.map_or_else(
            || self.background.get(column),
            |place| self.entries.get(place),
        )
    }

    pub fn read_row(&self, row: usize, values: &mut [f32]) {
        self.background.read(0, values);
        for (column, value) in self.places(row).map(|place| self.entry(place)) {
            values[column] = value;
        }
    }

    /// A row's entries as (column, value). Returns `None` unless the background is all zero.
    pub fn row_on_zeros(&self, row: usize) -> Option<impl Iterator<Item = (usize, f32)>> {
        self.is_background_zero
            .then(|| self.places(row).map(|place| self.entry(place)))
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.ends[..]) + size_of_val(&self.columns[..]) + self.entries.bytes()
    }

    pub fn pick_rows(&self, rows: &[u32]) -> Self {
        let mut count = 0;
        let end_of = |&row: &u32| {
            count += self.places(row as usize).len();
            count
        };
        let ends = rows.iter().map(end_of).collect();
        let places = || rows.iter().flat_map(|&row| self.places(row as usize));
        let mut columns = Vec::with_capacity(count);
        columns.extend(places().map(|place| self.columns[place]));
        Self {
            ends,
            columns,
            entries: self.entries.pick(count, places()),
            background: self.background.clone(),
            is_background_zero: self.is_background_zero,
        }
    }

    /// Moves each entry to the column `to(column)`, in rows of length `pixels`. Call this before scaling.
    pub fn move_columns(&mut self, pixels: usize, to: impl Fn(usize) -> usize) {
        self.columns
            .iter_mut()
            .for_each(|column| *column = to(*column as usize) as u32);
        self.background = Numbers::Bytes(vec![0; pixels]);
    }
}
