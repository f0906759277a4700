//! The columns of a table or an alignment: what each holds, and which visible units stand for it.
//!
//! | Kind | Visible units |
//! |---|---|
//! | Binary, grey | One, which is on or off |
//! | Category | One for each value, of which exactly one is on |
//! | Real | Two. The first holds the standardised value `x`. The second holds `−x²/2` and has no links |
//!
//! A *cell* is one column's value in one row: the index of a binary or category value, a grey level from 0 to 1, or a
//! real number in the data's own units.

use crate::kernel::{entries, real_word, word_values};
use crate::settings::show_number;
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::sync::Arc;

/// The value of an alignment's site in a sequence that lacks the site.
pub const GAP_LETTER: &str = "-";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Column {
    pub name: String,
    pub kind: ColumnKind,
}

/// The shares, means and deviations are those of the training file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ColumnKind {
    Binary {
        values: [String; 2],
        /// The share of the rows that have the second value.
        share: f32,
    },
    Grey {
        /// The file's values that become the levels 0 and 1.
        range: [f32; 2],
        mean: f32,
    },
    Category {
        values: Vec<String>,
        shares: Vec<f32>,
    },
    Real {
        mean: f64,
        deviation: f64,
        /// The usual step from one of the column's values to the next.
        resolution: f64,
        /// The number of decimals with which a value is written.
        decimals: u8,
    },
}

impl Column {
    pub fn is_real(&self) -> bool {
        matches!(self.kind, ColumnKind::Real { .. })
    }

    /// The values of a binary or category column. Other columns have none.
    pub fn values(&self) -> &[String] {
        match &self.kind {
            ColumnKind::Binary { values, .. } => values,
            ColumnKind::Category { values, .. } => values,
            ColumnKind::Grey { .. } | ColumnKind::Real { .. } => &[],
        }
    }

    /// A cell as the data's file would have it.
    pub fn spell(&self, cell: f32) -> String {
        match self.kind {
            ColumnKind::Grey {
                range: [low, high], ..
            } => (low + cell * (high - low)).to_string(),
            ColumnKind::Real { decimals, .. } => {
                let text = format!("{cell:.*}", usize::from(decimals));
                let is_zero = text.parse() == Ok(0.0);
                text[usize::from(is_zero && text.starts_with('-'))..].to_owned()
            }
            _ => self.values()[cell as usize].clone(),
        }
    }

    /// The column's values in a few words.
    pub fn summary(&self) -> String {
        const MOST_NAMED: usize = 6;
        match &self.kind {
            ColumnKind::Real {
                mean, deviation, ..
            } => format!("{} ± {}", show_number(*mean), show_number(*deviation)),
            ColumnKind::Grey {
                range: [low, high], ..
            } => format!("{low} to {high}"),
            ColumnKind::Binary { .. } | ColumnKind::Category { .. } => {
                let named = Vec::from_iter(
                    self.values()
                        .iter()
                        .take(MOST_NAMED)
                        .map(|value| format!("{value:.20}")),
                )
                .join(", ");
                match self.values().len().saturating_sub(MOST_NAMED) {
                    0 => named,
                    more => format!("{named} and {more} more"),
                }
            }
        }
    }

    /// Like `spell`, but a real number keeps all its digits.
    pub fn spell_exactly(&self, cell: f32) -> String {
        if self.is_real() {
            cell.to_string()
        } else {
            self.spell(cell)
        }
    }

    fn is_sound(&self) -> bool {
        let is_share = |share: &f32| (0.0..=1.0).contains(share);
        match &self.kind {
            ColumnKind::Binary { share, .. } => is_share(share),
            ColumnKind::Grey { range, mean } => {
                range.iter().all(|end| end.is_finite()) && is_share(mean)
            }
            ColumnKind::Category { values, shares } => {
                !values.is_empty() && values.len() == shares.len() && shares.iter().all(is_share)
            }
            ColumnKind::Real {
                deviation,
                resolution,
                ..
            } => *deviation > 0.0 && *resolution > 0.0,
        }
    }
}

/// It dereferences to the list of columns.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "Listed", into = "Listed")]
pub struct Columns {
    list: Vec<Column>,
    /// True if the columns are the sites of aligned sequences.
    pub is_alignment: bool,
    /// For each column, its units that have links.
    spans: Vec<Range<usize>>,
    /// For each unit, its column.
    owners: Vec<usize>,
    /// The first unit of each real column.
    reals: Arc<[usize]>,
}

/// The part of [`Columns`] that is stored.
#[derive(Serialize, Deserialize)]
struct Listed {
    columns: Vec<Column>,
    alignment: bool,
}

impl From<Listed> for Columns {
    fn from(listed: Listed) -> Self {
        Self::new(listed.columns, listed.alignment)
    }
}

impl From<Columns> for Listed {
    fn from(columns: Columns) -> Self {
        Self {
            columns: columns.list,
            alignment: columns.is_alignment,
        }
    }
}

impl std::ops::Deref for Columns {
    type Target = [Column];

    fn deref(&self) -> &[Column] {
        &self.list
    }
}

impl Columns {
    pub fn new(list: Vec<Column>, is_alignment: bool) -> Self {
        let (mut spans, mut owners, mut reals) = (Vec::new(), Vec::new(), Vec::new());
        for (index, column) in list.iter().enumerate() {
            let first = owners.len();
            let linked = match &column.kind {
                ColumnKind::Category { values, .. } => values.len(),
                _ => 1,
            };
            spans.push(first..first + linked);
            owners.resize(first + linked + usize::from(column.is_real()), index);
            reals.extend(column.is_real().then_some(first));
        }
        Self {
            list,
            is_alignment,
            spans,
            owners,
            reals: reals.into(),
        }
    }

    /// False if columns that were read from a file hold numbers that no data could give.
    pub fn are_sound(&self) -> bool {
        self.iter().all(Column::is_sound)
    }

    pub fn units(&self) -> usize {
        self.owners.len()
    }

    /// True if some column is a category or real. Otherwise every column is one binary unit, as a pixel is.
    pub fn are_mixed(&self) -> bool {
        self.units() > self.len()
    }

    /// For each column, its units that have links.
    pub fn spans(&self) -> &[Range<usize>] {
        &self.spans
    }

    pub fn column_of(&self, unit: usize) -> usize {
        self.owners[unit]
    }

    /// The first unit of each real column.
    pub fn reals(&self) -> &Arc<[usize]> {
        &self.reals
    }

    /// The index in a packed row of a real column's word.
    fn word_of(&self, unit: usize, row: &[u64]) -> usize {
        row.len() - self.reals.len() + self.reals.partition_point(|&other| other < unit)
    }

    /// Reads a cell from a packed row.
    pub fn cell(&self, row: &[u64], column: usize) -> f32 {
        let span = self.spans[column].clone();
        let is_on = |unit: usize| row[unit / 64] >> (unit % 64) & 1 == 1;
        match self[column].kind {
            ColumnKind::Real {
                mean, deviation, ..
            } => {
                let [value, _] = word_values(row[self.word_of(span.start, row)]);
                (mean + deviation * f64::from(value)) as f32
            }
            ColumnKind::Category { .. } => span.into_iter().position(is_on).unwrap_or(0) as f32,
            ColumnKind::Binary { .. } | ColumnKind::Grey { .. } => is_on(span.start).into(),
        }
    }

    /// The cells of a packed row, as the data's file would have them.
    pub fn spell_row(&self, row: &[u64]) -> Vec<String> {
        self.iter()
            .enumerate()
            .map(|(index, column)| column.spell(self.cell(row, index)))
            .collect()
    }

    /// Writes a cell into a packed row. A grey cell must be 0 or 1.
    pub fn set_cell(&self, row: &mut [u64], column: usize, cell: f32) {
        let span = self.spans[column].clone();
        let on = match self[column].kind {
            ColumnKind::Real {
                mean, deviation, ..
            } => {
                let value = ((f64::from(cell) - mean) / deviation) as f32;
                row[self.word_of(span.start, row)] = real_word(value);
                return;
            }
            ColumnKind::Category { .. } => Some(span.start + cell as usize),
            ColumnKind::Binary { .. } | ColumnKind::Grey { .. } => {
                (cell == 1.0).then_some(span.start)
            }
        };
        for unit in span {
            row[unit / 64] &= !(1 << (unit % 64));
            row[unit / 64] |= u64::from(on == Some(unit)) << (unit % 64);
        }
    }

    /// Copies one cell between packed rows, without rounding.
    pub fn copy_cell(&self, from: &[u64], to: &mut [u64], column: usize) {
        if self[column].is_real() {
            let word = self.word_of(self.spans[column].start, from);
            to[word] = from[word];
        } else {
            self.set_cell(to, column, self.cell(from, column));
        }
    }

    /// The units of a packed row that are not zero, each with its value.
    pub fn entries<'a>(&'a self, row: &'a [u64]) -> impl Iterator<Item = (usize, f32)> + 'a {
        entries(row, &self.reals)
    }

    /// Each unit's mean in the training file.
    pub fn unit_means(&self) -> Vec<f32> {
        let mut means = Vec::with_capacity(self.units());
        for column in self.iter() {
            match &column.kind {
                ColumnKind::Binary { share: mean, .. } | ColumnKind::Grey { mean, .. } => {
                    means.push(*mean)
                }
                ColumnKind::Category { shares, .. } => means.extend(shares),
                ColumnKind::Real { .. } => means.extend([0.0, -0.5]),
            }
        }
        means
    }

    /// Sets the biases under which the columns are independent and their units have about these `means`. The fraction
    /// `smoothing` of each column's probability is spread evenly, so that no value is impossible.
    pub fn fit_biases(&self, means: &[f32], smoothing: f32, biases: &mut [f32]) {
        let smoothed = |mean: f32, even: f32| (1.0 - smoothing) * mean + smoothing * even;
        for (column, span) in self.iter().zip(&self.spans) {
            let first = span.start;
            match column.kind {
                ColumnKind::Binary { .. } | ColumnKind::Grey { .. } => {
                    let rate = smoothed(means[first], 0.5);
                    biases[first] = libm::logf(rate / (1.0 - rate));
                }
                ColumnKind::Category { .. } => {
                    for unit in span.clone() {
                        biases[unit] = libm::logf(smoothed(means[unit], 1.0 / span.len() as f32));
                    }
                }
                ColumnKind::Real { .. } => {
                    let variance = (-2.0 * means[first + 1] - means[first] * means[first]).max(0.0);
                    biases[first + 1] = 1.0 / smoothed(variance, 1.0);
                    biases[first] = means[first] * biases[first + 1];
                }
            }
        }
    }

    /// One number for a link, given the weight of each unit. For a category it is twice the standard deviation of the
    /// input that the column gives, which for two equally common values is the difference of their weights.
    pub fn link_weight(&self, column: usize, weight: impl Fn(usize) -> f32) -> f32 {
        let span = self.spans[column].clone();
        let ColumnKind::Category { shares, .. } = &self[column].kind else {
            return weight(span.start);
        };
        let terms = || span.clone().map(&weight).zip(shares);
        let mean: f32 = terms().map(|(weight, share)| weight * share).sum();
        let squares = terms().map(|(weight, share)| share * (weight - mean) * (weight - mean));
        2.0 * squares.sum::<f32>().sqrt()
    }

    /// The factor that turns a column's `link_weight` into the standard deviation of the input that the column gives.
    pub fn spread(&self, column: usize) -> f32 {
        match self[column].kind {
            ColumnKind::Binary { share: mean, .. } | ColumnKind::Grey { mean, .. } => {
                (mean * (1.0 - mean)).sqrt()
            }
            ColumnKind::Category { .. } => 0.5,
            ColumnKind::Real { .. } => 1.0,
        }
    }
}
