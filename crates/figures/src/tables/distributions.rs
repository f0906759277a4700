//! Histograms of a table's columns, in which two sets of rows can be compared.

use rbmscope_core::dataset::{Column, ColumnKind, Columns, Split};
use rbmscope_core::kernel::BitRows;
use rbmscope_core::settings::show_number;
use serde::{Deserialize, Serialize};

const BINS: usize = 20;

/// One column's cells in these rows of states. A cell that `split` lacks is NaN.
pub fn cells_of(
    columns: &Columns,
    column: usize,
    states: &BitRows,
    rows: &[usize],
    split: Option<&Split>,
) -> Vec<f32> {
    let cell = |&row: &usize| match split.is_some_and(|split| split.is_missing(row, column)) {
        true => f32::NAN,
        false => columns.cell(states.row(row), column),
    };
    rows.iter().map(cell).collect()
}

/// The bins of one column, with the share of the data's rows and of the model's in each.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Distribution {
    pub column: Column,
    /// For a column of numbers, where the first bin begins and how wide each is.
    scale: Option<[f32; 2]>,
    /// The smallest and the largest of the data's cells.
    extremes: [f32; 2],
    pub data: Vec<f32>,
    pub model: Vec<f32>,
}

impl Distribution {
    /// `cells` are the data's, with NaN for a missing one. The first and the last bin also hold what lies beyond them.
    pub fn of(column: &Column, cells: &[f32]) -> Self {
        let mut known: Vec<f32> = cells
            .iter()
            .copied()
            .filter(|cell| !cell.is_nan())
            .collect();
        known.sort_by(f32::total_cmp);
        let (scale, bins) = match column.kind {
            ColumnKind::Real {
                mean,
                deviation,
                resolution,
                ..
            } => {
                let trimmed = known.len() / 500;
                let ends = known
                    .get(trimmed)
                    .zip(known.get(known.len().wrapping_sub(1 + trimmed)))
                    .filter(|(low, high)| low < high);
                let [low, high] = ends.map_or(
                    [mean - 3.0 * deviation, mean + 3.0 * deviation],
                    |(low, high)| [low, high].map(|&end| f64::from(end)),
                );
                // Bins of a whole number of steps keep rounded values from making a comb.
                let wanted = (high - low) / (BINS - 3) as f64;
                let width = if wanted < 8.0 * resolution {
                    (wanted / resolution).ceil() * resolution
                } else {
                    wanted
                };
                let bins = ((high - low) / width).round() as usize + 3;
                (
                    Some(
                        [low - width - 0.5 * resolution.min(width), width]
                            .map(|value| value as f32),
                    ),
                    bins,
                )
            }
            ColumnKind::Grey { .. } => (Some([0.0, 0.1]), 10),
            _ => (None, column.values().len()),
        };
        let mut distribution = Self {
            column: column.clone(),
            scale,
            extremes: [
                *known.first().unwrap_or(&f32::MIN),
                *known.last().unwrap_or(&f32::MAX),
            ],
            data: vec![0.0; bins],
            model: Vec::new(),
        };
        distribution.data = distribution.shares(known.into_iter().map(|cell| (cell, 1.0)));
        distribution
    }

    /// Adds the model's cells, each with its weight.
    pub fn with_model(mut self, cells: impl Iterator<Item = (f32, f64)>) -> Self {
        self.model = self.shares(cells);
        self
    }

    fn shares(&self, cells: impl Iterator<Item = (f32, f64)>) -> Vec<f32> {
        let mut shares = vec![0.0; self.data.len()];
        cells.for_each(|(cell, weight)| shares[self.bin_of(cell)] += weight as f32);
        let total = shares.iter().sum::<f32>().max(f32::MIN_POSITIVE);
        shares.iter().map(|share| share / total).collect()
    }

    pub fn bin_of(&self, cell: f32) -> usize {
        let place = self
            .scale
            .map_or(cell, |[from, width]| (cell - from) / width);
        (place as usize).min(self.data.len() - 1)
    }

    /// The cell in the middle of a bin or, if that lies beyond the data, the data's nearest cell.
    pub fn cell_at(&self, bin: usize) -> f32 {
        self.scale.map_or(bin as f32, |[from, width]| {
            (from + width * (bin as f32 + 0.5)).clamp(self.extremes[0], self.extremes[1])
        })
    }

    pub fn has_numbers(&self) -> bool {
        self.scale.is_some()
    }

    /// A bin's value or, for numbers, its middle.
    pub fn label(&self, bin: usize) -> String {
        self.spell(self.cell_at(bin))
    }

    /// The labels at the two ends of the axis. For numbers they are the data's extremes, which the outer bins hold.
    pub fn ends(&self) -> [String; 2] {
        match self.has_numbers() && self.extremes[0] > f32::MIN {
            true => self.extremes.map(|cell| self.spell(cell)),
            false => [0, self.data.len() - 1].map(|bin| self.label(bin)),
        }
    }

    fn spell(&self, cell: f32) -> String {
        let text = self.column.spell(cell);
        text.parse()
            .ok()
            .filter(|_| self.has_numbers() && text.len() > 7)
            .map_or(text, show_number)
    }
}
