//! Finds where a table's rows begin, how wide they are, and the names above them.

use super::categories::KnownWords;
use super::cells::{CellKind, Row, commonest_length, kind};
use super::columns::is_label_name;
use super::declared::{self, Declared};
use super::numbers::is_digits;
use crate::Cause;
use crate::text::quote;
use crate::training_columns::TrainingColumns;
use rbmscope_core::settings::Key;
use rbmscope_core::settings::{HeaderRow, Separator};
use std::collections::HashSet;

pub(super) struct Heading {
    /// The number of rows before the data, including comments.
    pub rows: usize,
    /// The name of each column, or nothing if there is no header.
    pub names: Vec<String>,
    pub header_line: Option<usize>,
    pub width: usize,
    /// What the header says of each column, if it has rows of types and roles.
    pub declared: Vec<Declared>,
}

fn count(row: &Row, kinds: &[CellKind]) -> usize {
    row.cells()
        .filter(|cell| kinds.contains(&kind(cell)))
        .count()
}

/// True if the row numbers the columns 0, 1, 2, … as pandas does, perhaps with an index column and a label column.
fn is_numbered(row: &Row) -> bool {
    let is_name = |cell: &&str| !cell.is_empty() && !is_label_name(cell);
    let numbers: Vec<Option<usize>> = row
        .cells()
        .filter(is_name)
        .map(|cell| cell.parse().ok())
        .collect();
    let from = |start: usize| {
        numbers
            .iter()
            .zip(start..)
            .all(|(number, expected)| *number == Some(expected))
    };
    // A short row of small numbers may count up by chance, so it is not enough.
    (from(0) || from(1))
        && (numbers.len() < row.len() || numbers.len() >= if from(0) { 4 } else { 8 })
}

/// True if the row is a numeric header, such as wavelengths, years, or the column numbers of joined data frames. Such
/// names increase along the row, unlike the data below. If there are only a few names, most must also lie outside the
/// range of their column's values.
fn is_axis(row: &Row, below: &[Row]) -> bool {
    const MOST_BREAKS: usize = 3;
    let number = |row: &Row, column: usize| row.get(column).replace(',', ".").parse::<f64>().ok();
    let rises = |row: &Row| {
        let numbers: Vec<Option<f64>> = (0..row.len()).map(|column| number(row, column)).collect();
        let rises = numbers
            .windows(2)
            .filter(|pair| pair[0].is_some() && pair[0] < pair[1])
            .count();
        let breaks = row.len() - 1 - rises;
        if breaks <= MOST_BREAKS && rises >= 3 * breaks.max(1) {
            rises
        } else {
            0
        }
    };
    let is_outside = |column: &usize| {
        let mut values = below.iter().map(|other| number(other, *column));
        let own = number(row, *column);
        values.clone().all(|value| value < own) || values.all(|value| value > own)
    };
    let is_foreign =
        || below.len() >= 10 && 2 * (0..row.len()).filter(is_outside).count() > row.len();
    let own = rises(row);
    own > 0
        && !below.is_empty()
        && (own >= 15 || is_foreign())
        && below.iter().all(|other| rises(other) < own)
}

/// True if the row begins with a word above a column of numbers, and otherwise has different numbers that its columns
/// mostly lack, as `userId,49,55,107` has above ratings.
fn names_numbers(row: &Row, below: &[Row]) -> bool {
    let is_new = |column: &usize| {
        below
            .iter()
            .all(|other| other.get(*column) != row.get(*column))
    };
    kind(row.get(0)) == CellKind::Word
        && below.len() >= 2
        && below
            .iter()
            .all(|other| kind(other.get(0)) == CellKind::Number)
        && row.cells().collect::<HashSet<_>>().len() == row.len()
        && row.cells().skip(1).all(is_digits)
        && 2 * (0..row.len()).filter(is_new).count() > row.len()
}

/// A comment may name the columns, as `numpy.savetxt` writes them.
fn names_in(row: &Row) -> Vec<String> {
    let mut names: Vec<String> = row.cells().map(str::to_owned).collect();
    if row.is_comment() {
        names[0] = names[0].trim_start_matches('#').trim().to_owned();
    }
    names
}

impl Heading {
    pub fn find(
        text: &str,
        sample: &[Row],
        separator: Separator,
        choice: HeaderRow,
        training: Option<&TrainingColumns>,
    ) -> Result<Self, Cause> {
        if choice != HeaderRow::No
            && let Some(heading) = Self::find_certain(text, sample, training)
        {
            return if heading.rows < sample.len() {
                Ok(heading)
            } else {
                Err(Cause::HeaderOnly)
            };
        }
        // Known category values count as numbers here, since they too distinguish a data row from a header.
        let familiar = KnownWords::of(sample, training);
        let numbers =
            |row: &Row| count(row, &[CellKind::Number, CellKind::Missing]) + familiar.count(row);
        let usual = sample
            .iter()
            .filter(|row| !row.is_comment())
            .map(numbers)
            .max()
            .unwrap_or(0);
        if usual == 0 {
            return Err(Cause::NoNumbers);
        }
        let is_wordy = |row: &Row| 2 * numbers(row) < usual && count(row, &[CellKind::Word]) > 0;
        let mut rows = sample
            .iter()
            .take_while(|row| row.is_comment() || is_wordy(row))
            .count();
        let widest = sample[rows..].iter().map(Row::len).max().unwrap_or(0);
        let spans = |row: &Row| {
            row.len() + 1 >= widest
                && 2 * count(row, &[CellKind::Empty]) <= row.len()
                && !row.is_comment()
        };
        // Below the column names, a row with any number in it is data with gaps, and not a further header row.
        if let Some(first) = sample[..rows]
            .iter()
            .position(|row| spans(row) && row.len() > 2)
        {
            rows = (first + 1..rows)
                .find(|&row| numbers(&sample[row]) > 0 && spans(&sample[row]))
                .unwrap_or(rows);
        }
        let is_named = sample[..rows].iter().any(|row| spans(row) && row.len() > 1);
        let numbered = !is_named
            && match choice {
                HeaderRow::Auto => {
                    is_numbered(&sample[rows])
                        || names_numbers(&sample[rows], &sample[rows + 1..])
                        || is_axis(&sample[rows], &sample[rows + 1..])
                }
                HeaderRow::Yes => true,
                HeaderRow::No => false,
            };
        if choice == HeaderRow::No {
            rows = sample[..rows]
                .iter()
                .position(|row| spans(row) && (numbers(row) > 0 || !familiar.is_empty()))
                .unwrap_or(rows);
        }
        rows += usize::from(numbered);
        let (above, data) = sample.split_at(rows);
        let data: Vec<&Row> = data.iter().filter(|row| !row.is_comment()).collect();
        let commonest = commonest_length(data.iter().copied()).ok_or(Cause::HeaderOnly)?;

        // Among several header rows, prefer one that names a label, then the one with the most names, then the first.
        let worth = |row: &&Row| {
            let names = names_in(row);
            let wide = 2 * names.len() > commonest;
            let labelled = names.iter().any(|name| is_label_name(name));
            (
                wide,
                wide && labelled,
                !row.is_comment(),
                names.iter().filter(|name| !name.is_empty()).count(),
            )
        };
        let header = if numbered {
            above.last()
        } else {
            above.iter().rev().max_by_key(worth)
        };
        let mut heading = Self {
            rows,
            names: Vec::new(),
            header_line: None,
            width: commonest,
            declared: Vec::new(),
        };
        let Some(header) = header.filter(|_| choice != HeaderRow::No) else {
            return Ok(heading);
        };
        let mut names = names_in(header);
        if separator == Separator::Space && header.get(0) == "#" {
            names.remove(0);
        }
        let row_names = |data: &[&Row]| {
            data.iter()
                .map(|row| row.get(0))
                .collect::<HashSet<_>>()
                .len()
        };
        let may_be_prose = separator == Separator::Space
            || header.is_comment()
            || names.len() <= 2.max(commonest / 2);
        if data.iter().any(|row| {
            row.len() == names.len() || row.len() < names.len() && row.has_room_for(names.len())
        }) {
            heading.width = names.len();
        } else if names.len() + 1 == commonest
            && names.len() > 1
            && row_names(&data) == data.len()
            && !header.is_comment()
        {
            // R leaves the column of row names out of the header.
            names.insert(0, String::new());
        } else if may_be_prose {
            return Ok(heading);
        } else {
            let (line, first) = (header.line(text), data[0].line(text));
            return Err(Cause::HeaderWidth {
                line,
                names: names.len(),
                first,
                values: data[0].len(),
            });
        }
        Ok(Self {
            names,
            header_line: Some(header.line(text)),
            ..heading
        })
    }
}

impl Heading {
    /// Finds a header that needs no guess: one with a row of types, or one that has all the training file's names.
    fn find_certain(
        text: &str,
        sample: &[Row],
        training: Option<&TrainingColumns>,
    ) -> Option<Self> {
        let has_known_names = |row: &Row| {
            let names: HashSet<String> = row.cells().map(str::to_lowercase).collect();
            let table = training.and_then(|training| training.table.as_ref());
            table.is_some_and(|table| {
                table
                    .columns
                    .iter()
                    .all(|column| names.contains(&column.name.to_lowercase()))
            }) && sample.last().is_some_and(|last| last.len() <= row.len())
        };
        let by_names = || {
            Some((
                sample.iter().take(4).position(has_known_names)?,
                1,
                Vec::new(),
            ))
        };
        let (first, rows, declared) = declared::find(sample).or_else(by_names)?;
        let header = &sample[first];
        Some(Self {
            rows: first + rows,
            names: names_in(header),
            header_line: Some(header.line(text)),
            width: header.len(),
            declared,
        })
    }

    /// Finds a column by its name, or by its number counted from 1.
    pub fn column_named(&self, name: &str, key: Key) -> Result<usize, Cause> {
        let (names, width) = (&self.names, self.width);
        let found = match name.parse::<usize>() {
            Ok(number) => number.checked_sub(1).filter(|&column| column < width),
            Err(_) => names
                .iter()
                .position(|other| other.to_lowercase() == name.to_lowercase()),
        };
        found.ok_or_else(|| Cause::NoSuchColumn {
            key,
            name: name.to_owned(),
            width,
            names: names.clone(),
        })
    }

    pub fn describe(&self, column: usize) -> String {
        match self.names.get(column).filter(|name| !name.is_empty()) {
            Some(name) => format!("column {} ({})", column + 1, quote(name)),
            None => format!("column {}", column + 1),
        }
    }
}
