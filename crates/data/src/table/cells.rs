//! A table's rows as cells of known types, and their conversion to visible states.

use super::TableSchema;
use crate::Cause;
use crate::draws::Draws;
use crate::formats::table::{is_missing_word, move_to_labels};
use crate::growing::Growing;
use crate::labels::identity;
use crate::raw::RawRows;
use crate::text::quote;
use rbmscope_core::dataset::numbers::Numbers;
use rbmscope_core::dataset::values::Values;
use rbmscope_core::dataset::{Column, ColumnKind, Columns, Finding, Split};
use rbmscope_core::kernel::BitRows;
use rbmscope_core::settings::{Binarize, ColumnType};
use rbmscope_platform::memory::{self, OutOfMemory};
use std::collections::HashMap;
use std::sync::Arc;

/// A value this many standard deviations from its column's mean would overflow the model's arithmetic when squared.
const FARTHEST_VALUE: f64 = 1e15;

pub struct Cells {
    pub columns: Arc<Columns>,
    /// Row by row. A missing cell is NaN.
    values: Numbers,
    /// For an alignment, how much each sequence counts.
    pub weights: Option<Vec<f32>>,
}

pub(super) fn level(value: f32, [low, high]: [f32; 2]) -> f32 {
    if high == low {
        0.0
    } else {
        ((value - low) / (high - low)).clamp(0.0, 1.0)
    }
}

/// Turns the values that a reader gave for one column into that column's cells.
struct Encoder<'a> {
    column: &'a Column,
    /// The word that each value stands for, if the reader met words.
    words: &'a [String],
    places: HashMap<String, usize>,
    /// The cell for each value that has been met, by the value's bits. `None` is a value that the column lacks.
    known: HashMap<u32, Option<f32>>,
}

impl Encoder<'_> {
    /// Returns NaN for a missing cell, and `None` for a value that the training file lacks.
    fn cell(&mut self, value: f32) -> Option<f32> {
        match self.column.kind {
            _ if value.is_nan() => Some(value),
            ColumnKind::Real { .. } | ColumnKind::Grey { .. } if !self.words.is_empty() => None,
            ColumnKind::Real {
                mean, deviation, ..
            } => Some(value)
                .filter(|&value| (f64::from(value) - mean).abs() < FARTHEST_VALUE * deviation),
            ColumnKind::Grey { range, .. } => Some(level(value, range)),
            _ => *self.known.entry(value.to_bits()).or_insert_with(|| {
                let word = self
                    .words
                    .get(value as usize)
                    .cloned()
                    .unwrap_or_else(|| value.to_string());
                // An apostrophe may have been put before a word, to keep a spreadsheet from taking it for a formula.
                // The training file's cells may have been read as numbers, as `TRUE` and `1 000` are.
                let as_number =
                    crate::formats::table::plain_number(&word).map(|number| number.to_string());
                let place = [&word, word.trim_start_matches('\'')]
                    .into_iter()
                    .chain(as_number.as_deref())
                    .find_map(|word| self.places.get(&identity(word)));
                let place = place.map(|&place| place as f32);
                if is_missing_word(&word) {
                    Some(f32::NAN)
                } else {
                    place
                }
            }),
        }
    }
}

impl Cells {
    /// Reads `raw` by the training file's types. `findings` gets a note on missing cells and on unknown values.
    pub(crate) fn read(
        raw: &mut RawRows,
        schema: &TableSchema,
        part: &str,
        findings: &mut Vec<Finding>,
    ) -> Result<Self, Cause> {
        let places = places_of_columns(raw, schema)?;
        let encoder = |(column, &place): (_, &usize)| Encoder {
            column,
            words: raw.categories.get(place).map_or(&[][..], Vec::as_slice),
            places: Column::values(column)
                .iter()
                .map(|value| identity(value))
                .zip(0..)
                .collect(),
            known: HashMap::new(),
        };
        let mut encoders: Vec<Encoder<'_>> =
            schema.columns.iter().zip(&places).map(encoder).collect();
        let (mut values, mut row_values) = (
            Numbers::with_capacity(raw.rows() * places.len())?,
            vec![0.0; raw.pixels],
        );
        let (mut missing, mut unknown, mut unknown_in) = (0, 0, None);
        for row in 0..raw.rows() {
            raw.values.read_row(row, &mut row_values);
            for (encoder, &place) in encoders.iter_mut().zip(&places) {
                let cell = encoder.cell(row_values[place]);
                missing += usize::from(cell.is_some_and(f32::is_nan));
                unknown += usize::from(cell.is_none());
                unknown_in = unknown_in.or(cell.is_none().then_some(&encoder.column.name));
                values.push(cell.unwrap_or(f32::NAN))?;
            }
        }
        let cells_are = |count: usize| {
            if count == 1 {
                format!("1 {part}cell is")
            } else {
                format!("{count} {part}cells are")
            }
        };
        findings.extend((missing > 0).then(|| {
            Finding::remark(format!(
                "{} missing. A row with gaps is judged by the cells that it has.",
                cells_are(missing)
            ))
        }));
        findings.extend(unknown_in.map(|name| {
            Finding::remark(format!("{} taken as missing, since the training rows have no such value; the first is in {}.", cells_are(unknown), quote(name)))
        }));
        Ok(Self {
            columns: schema.columns.clone(),
            values,
            weights: None,
        })
    }

    pub fn rows(&self) -> usize {
        self.values.len() / self.columns.len()
    }

    /// `None` if the cell is missing.
    pub fn get(&self, row: usize, column: usize) -> Option<f32> {
        Some(self.values.get(row * self.columns.len() + column)).filter(|cell| !cell.is_nan())
    }

    pub fn missing(&self) -> usize {
        (0..self.values.len())
            .filter(|&index| self.values.get(index).is_nan())
            .count()
    }

    fn grey_columns(&self) -> impl Iterator<Item = usize> {
        (0..self.columns.len())
            .filter(|&column| matches!(self.columns[column].kind, ColumnKind::Grey { .. }))
    }

    /// True if a grey column has a level strictly between 0 and 1.
    pub fn is_grey(&self) -> bool {
        self.grey_columns().any(|column| {
            (0..self.rows()).any(|row| {
                self.get(row, column)
                    .is_some_and(|level| level.fract() != 0.0)
            })
        })
    }

    /// The states of these rows, with `classes` label units that are all off.
    pub(crate) fn prepare(
        &self,
        rows: &[u32],
        classes: usize,
        binarize: Binarize,
        draws: Draws,
    ) -> Result<Split, OutOfMemory> {
        let (columns, count) = (&self.columns, self.columns.len());
        let blank = BitRows::with_reals(0, columns.units() + classes, columns.reals().clone());
        memory::check(
            rows.len()
                .saturating_mul(size_of::<u64>() * (blank.stride() + count.div_ceil(64))),
        )?;
        let (mut bits, mut missing) = (blank.blank(rows.len()), None);
        let mut known_cells: Vec<Option<Vec<f32>>> = vec![None; count];
        for (place, row) in rows.iter().map(|&row| row as usize).enumerate() {
            for column in 0..count {
                let cell = self.get(row, column).unwrap_or_else(|| {
                    missing
                        .get_or_insert_with(|| BitRows::zeros(rows.len(), count))
                        .set(place, column, true);
                    let known = known_cells[column].get_or_insert_with(|| {
                        rows.iter()
                            .filter_map(|&row| self.get(row as usize, column))
                            .collect()
                    });
                    let stand_in = known
                        .get((draws.uniform(row, count + column) * known.len() as f64) as usize);
                    stand_in.copied().unwrap_or(0.0)
                });
                let cell = match (&columns[column].kind, binarize) {
                    (ColumnKind::Grey { .. }, Binarize::Threshold) => (cell >= 0.5).into(),
                    (ColumnKind::Grey { .. }, _) => {
                        (draws.uniform(row, column) < cell.into()).into()
                    }
                    _ => cell,
                };
                columns.set_cell(bits.row_mut(place), column, cell);
            }
        }
        let keeps_levels = matches!(binarize, Binarize::None | Binarize::Fresh) && self.is_grey();
        let levels = keeps_levels.then(|| {
            let cells = rows.iter().flat_map(|&row| {
                (0..count).map(move |column| self.get(row as usize, column).unwrap_or(0.0))
            });
            memory::collect(rows.len() * count, cells)
                .map(|levels| Values::Dense(Numbers::Floats(levels)))
        });
        Ok(Split {
            pixels: count,
            levels: levels.transpose()?,
            is_fresh: binarize == Binarize::Fresh,
            columns: Some(columns.clone()),
            missing,
            weights: self
                .weights
                .as_ref()
                .map(|weights| rows.iter().map(|&row| weights[row as usize]).collect()),
            ..Split::of_bits(bits)
        })
    }
}

/// Where in a row of `raw` each of the schema's columns is. `raw` may also have columns that the schema ignores.
fn places_of_columns(raw: &mut RawRows, schema: &TableSchema) -> Result<Vec<usize>, Cause> {
    let (file, wanted) = (&schema.file, schema.columns.len());
    if raw.first_index.is_some() && raw.pixels < file.len() {
        raw.widen_sparse_rows(file.len());
    }
    let is_label = |position: &usize| file[*position].kind == Some(ColumnType::Label);
    let labels: Vec<usize> = (0..file.len()).filter(is_label).collect();
    if let [first, .., last] | [first @ last] = labels[..]
        && raw.pixels == file.len()
    {
        move_to_labels(raw, first..last + 1)?;
    }
    let positions = match raw.pixels {
        pixels if pixels == wanted => return Ok((0..wanted).collect()),
        pixels if raw.positions.len() == pixels && raw.columns.len() == file.len() => {
            raw.positions.clone()
        }
        _ => (0..file.len())
            .filter(|position| !is_label(position))
            .collect(),
    };
    let places: Vec<usize> = (0..positions.len())
        .filter(|&place| file[positions[place]].is_data())
        .collect();
    if positions.len() == raw.pixels && places.len() == wanted {
        Ok(places)
    } else {
        Err(Cause::OtherColumnCount {
            model: wanted,
            data: raw.pixels,
        })
    }
}
