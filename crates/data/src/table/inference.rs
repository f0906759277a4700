//! Chooses the type of each column of a training file from its name and its values.
//!
//! | A column with | Is |
//! |---|---|
//! | No value or one, an id, dates, or very many words | Ignored |
//! | Two values | Binary |
//! | Words, or a few whole numbers | A category |
//! | Other numbers | Real, or grey if many columns share a range as pixels do |

use super::file_column::{FileColumn, Ignored, given_types, type_of_others};
use super::{TableSchema, pixels};
use crate::formats::table::{is_missing_word, move_to_labels};
use crate::labels::{identity, order};
use crate::raw::RawRows;
use crate::text::{quote, some_of};
use crate::{Cause, MOST_PIXELS};
use rbmscope_core::dataset::{Column, ColumnKind, Columns, Finding};
use rbmscope_core::settings::{ColumnType, Key, Settings};
use std::sync::Arc;

/// Whole numbers with at most this many different values are a category.
const FEW_VALUES: usize = 12;
/// A column of more different words than this is free text, unless it is given a type.
const MANY_WORDS: usize = 256;
pub const MOST_CATEGORY_VALUES: usize = 4096;
/// A number that is named like a date and is at least this large is a date, such as 20240131 or a Unix time.
const SMALLEST_DATE: f32 = 10_000_101.0;

/// A column's different values in ascending order, each with its number of rows. Missing cells are left out.
struct Tally<'a> {
    counts: Vec<(f32, usize)>,
    rows: usize,
    /// For a column of words, the word that each value stands for.
    words: &'a [String],
}

impl<'a> Tally<'a> {
    fn of(mut values: Vec<f32>, words: &'a [String]) -> Self {
        let is_missing: Vec<bool> = words.iter().map(|word| is_missing_word(word)).collect();
        values.retain(|&value| !value.is_nan() && is_missing.get(value as usize) != Some(&true));
        values.sort_unstable_by(f32::total_cmp);
        let mut counts: Vec<(f32, usize)> = values
            .chunk_by(|a, b| a == b)
            .map(|same| (same[0] + 0.0, same.len()))
            .collect();
        if !words.is_empty() {
            let identities: Vec<String> = words.iter().map(|word| identity(word)).collect();
            counts.sort_by(|a, b| order(&identities[a.0 as usize], &identities[b.0 as usize]));
        }
        Self {
            counts,
            rows: values.len(),
            words,
        }
    }

    fn are_whole_numbers(&self) -> bool {
        self.words.is_empty() && self.counts.iter().all(|(value, _)| value.fract() == 0.0)
    }

    fn spellings(&self) -> Vec<String> {
        let spell = |&(value, _): &(f32, usize)| {
            self.words
                .get(value as usize)
                .cloned()
                .unwrap_or_else(|| value.to_string())
        };
        self.counts.iter().map(spell).collect()
    }

    fn shares(&self) -> Vec<f32> {
        self.counts
            .iter()
            .map(|&(_, rows)| (rows as f64 / self.rows as f64) as f32)
            .collect()
    }

    fn mean_of(&self, of: impl Fn(f64) -> f64) -> f64 {
        self.counts
            .iter()
            .map(|&(value, rows)| of(value.into()) * rows as f64)
            .sum::<f64>()
            / self.rows.max(1) as f64
    }

    fn infer(&self, column: &FileColumn) -> Result<ColumnType, Ignored> {
        let (values, name) = (self.counts.len(), column.words());
        let is_named_date = name
            .iter()
            .any(|word| ["date", "time", "timestamp", "datetime"].contains(&word.as_str()));
        let ends_in_id = name.last().is_some_and(|word| word.ends_with("id"));
        match values {
            0 => Err(Ignored::Empty),
            1 => Err(Ignored::Constant),
            _ if is_named_date && self.words.is_empty() && self.counts[0].0 >= SMALLEST_DATE => {
                Err(Ignored::Date)
            }
            2 => Ok(ColumnType::Binary),
            _ if !self.words.is_empty() => (values <= MANY_WORDS)
                .then_some(ColumnType::Category)
                .ok_or(Ignored::FreeText),
            _ if ends_in_id
                && self.are_whole_numbers()
                && values == self.rows
                && values > FEW_VALUES =>
            {
                Err(Ignored::Id)
            }
            _ if self.are_whole_numbers() && values <= FEW_VALUES && 2 * values <= self.rows => {
                Ok(ColumnType::Category)
            }
            _ => Ok(ColumnType::Real),
        }
    }

    /// `grey_range` is the range that all grey columns share, if they do.
    fn describe(
        &self,
        kind: ColumnType,
        grey_range: Option<[f32; 2]>,
    ) -> Result<ColumnKind, &'static str> {
        let (values, spellings) = (self.counts.len(), || self.spellings());
        match kind {
            _ if values == 0 => Err("it has no values"),
            ColumnType::Real | ColumnType::Grey if !self.words.is_empty() => Err("it holds words"),
            ColumnType::Grey => {
                let own = [self.counts[0].0, self.counts[values - 1].0];
                let [low, high] = grey_range.unwrap_or(if own[0] >= 0.0 && own[1] <= 1.0 {
                    [0.0, 1.0]
                } else {
                    own
                });
                let mean =
                    self.mean_of(|value| super::cells::level(value as f32, [low, high]).into());
                Ok(ColumnKind::Grey {
                    range: [low, high],
                    mean: mean as f32,
                })
            }
            ColumnType::Binary if values == 1 && ["0", "1"].contains(&spellings()[0].as_str()) => {
                Ok(ColumnKind::Binary {
                    values: ["0", "1"].map(str::to_owned),
                    share: f32::from(spellings()[0] == "1"),
                })
            }
            _ if values == 1 => Err("it has only one value"),
            ColumnType::Binary => {
                let values = spellings()
                    .try_into()
                    .map_err(|_| "it has more than two values")?;
                Ok(ColumnKind::Binary {
                    values,
                    share: self.shares()[1],
                })
            }
            ColumnType::Real => Ok(self.real()),
            _ if values > MOST_CATEGORY_VALUES => Err("it has more values than the limit of 4096"),
            _ => Ok(ColumnKind::Category {
                values: spellings(),
                shares: self.shares(),
            }),
        }
    }

    fn real(&self) -> ColumnKind {
        let mean = self.mean_of(|value| value);
        let deviation = self.mean_of(|value| (value - mean) * (value - mean)).sqrt();
        let mut steps: Vec<f64> = self
            .counts
            .windows(2)
            .map(|pair| f64::from(pair[1].0) - f64::from(pair[0].0))
            .collect();
        steps.sort_unstable_by(f64::total_cmp);
        // Values are written with the decimals that nine in ten of the file's need.
        let decimals_of = |&(value, _): &(f32, usize)| {
            value
                .to_string()
                .split_once('.')
                .map_or(0, |(_, decimals)| decimals.len())
        };
        let mut decimals: Vec<usize> = self
            .counts
            .iter()
            .step_by(self.counts.len().div_ceil(200))
            .map(decimals_of)
            .collect();
        decimals.sort_unstable();
        ColumnKind::Real {
            mean,
            deviation,
            resolution: steps[(steps.len() - 1) / 2],
            decimals: decimals[9 * decimals.len() / 10] as u8,
        }
    }
}

/// Gives every column of `raw` a type, and notes what was found.
pub fn infer(raw: &mut RawRows, settings: &Settings) -> Result<TableSchema, Cause> {
    if raw.is_alignment {
        return super::alignment::schema(raw);
    }
    raw.list_columns();
    take_types_for_array(raw, settings)?;
    let is_numeric = raw.categories.is_empty();
    let are_bits = is_numeric
        && !raw
            .values
            .any(|value| value != 0.0 && value != 1.0 && !value.is_nan());
    let grey_range = (is_numeric && !are_bits && raw.pixels >= pixels::MANY_COLUMNS)
        .then(|| pixels::shared_range(raw))
        .flatten();
    let of_all = if are_bits {
        Some(ColumnType::Binary)
    } else {
        grey_range.map(|_| ColumnType::Grey)
    };

    let (mut file, mut columns) = (raw.columns.clone(), Vec::new());
    for (place, &position) in raw
        .positions
        .iter()
        .enumerate()
        .filter(|(_, position)| raw.columns[**position].is_data())
    {
        let (column, words) = (
            &mut file[position],
            raw.categories.get(place).map_or(&[][..], Vec::as_slice),
        );
        let tally = Tally::of(
            (0..raw.rows())
                .map(|row| raw.values.get(row * raw.pixels + place))
                .collect(),
            words,
        );
        let chosen = column
            .kind
            .or(type_of_others(settings))
            .or(of_all.filter(|_| tally.rows > 0));
        match chosen.map_or_else(|| tally.infer(column), Ok) {
            Ok(kind) if kind.is_data() => {
                let refusal = |reason| Cause::TypeDoesNotFit {
                    name: column.name.clone(),
                    kind,
                    reason,
                };
                columns.push(Column {
                    name: column.name.clone(),
                    kind: tally.describe(kind, grey_range).map_err(refusal)?,
                });
                column.set_type(kind);
            }
            Ok(_) => column.ignore(Ignored::Asked),
            Err(reason) => column.ignore(reason),
        }
    }
    let columns = Columns::new(columns, false);
    match columns.units() {
        0 => {
            return Err(Cause::NoColumnLeft {
                ignored: describe_ignored(&file),
            });
        }
        1..=MOST_PIXELS => {}
        _ => return Err(Cause::TooManyCategories),
    }
    raw.findings
        .retain(|finding| finding.key != Some(Key::SkipColumns));
    raw.findings.extend(findings(&file));
    Ok(TableSchema {
        file,
        columns: Arc::new(columns),
    })
}

/// The reader of text has applied `data.columns` already. An array's columns get their given types here.
fn take_types_for_array(raw: &mut RawRows, settings: &Settings) -> Result<(), Cause> {
    for (position, kind) in given_types(&raw.columns, settings)? {
        match raw.positions.iter().position(|&other| other == position) {
            Some(place) if kind == ColumnType::Label && raw.labels.is_none() => {
                move_to_labels(raw, place..place + 1)?
            }
            Some(_) => raw.columns[position].set_type(kind),
            None => {}
        }
    }
    Ok(())
}

pub fn describe_ignored(file: &[FileColumn]) -> String {
    let ignored = file.iter().filter_map(|column| {
        Some(format!(
            "{} ({})",
            quote(&column.name),
            column.ignored_as?.reason()
        ))
    });
    some_of(Vec::from_iter(ignored).into_iter())
}

fn findings(file: &[FileColumn]) -> Vec<Finding> {
    let counted = ColumnType::ALL
        .into_iter()
        .filter(|kind| kind.is_data())
        .filter_map(|kind| {
            let count = file
                .iter()
                .filter(|column| column.kind == Some(kind))
                .count();
            (count > 0).then(|| format!("{count} {}", kind.word()))
        });
    let mut findings = vec![Finding::new(
        Key::Columns,
        format!("Columns by type: {}.", Vec::from_iter(counted).join(", ")),
    )];
    let ignored = describe_ignored(file);
    findings.extend(
        (!ignored.is_empty()).then(|| Finding::new(Key::Columns, format!("Ignored: {ignored}."))),
    );
    findings
}
