//! Splits a table's text into rows of cells, and tells numbers from words.

use std::borrow::Cow;
use std::io::Read;

use csv::StringRecord;

use super::numbers::{is_digits, plain_number, unspaced};
use crate::Cause;
use crate::text::line_at;
use rbmscope_core::settings::Separator;
use rbmscope_platform::memory;

/// Rows are limited in length, because the CSV reader makes unchecked allocations of many times a row's length.
const MOST_ROW_BYTES: usize = 8 << 20;
const MEMORY_PER_ROW_BYTE: usize = 32;

/// A row's cells, with padding trimmed and trailing empty cells dropped.
#[derive(Clone, Default)]
pub(super) struct Row {
    record: StringRecord,
    /// If the separator is a space, the indices of the fields that are not empty.
    filled: Option<Vec<usize>>,
    length: usize,
}

impl Row {
    pub fn len(&self) -> usize {
        self.length
    }

    /// Returns a cell's text, which is empty past the end of the row.
    #[inline]
    pub fn get(&self, column: usize) -> &str {
        let field = self
            .filled
            .as_ref()
            .map_or(Some(column), |filled| filled.get(column).copied());
        match field
            .and_then(|field| self.record.get(field))
            .unwrap_or_default()
        {
            plain
                if matches!(
                    plain.as_bytes(),
                    [b'0'..=b'9'] | [b'0'..=b'9', .., b'0'..=b'9']
                ) =>
            {
                plain
            }
            padded => unquoted(padded.trim()),
        }
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> {
        (0..self.length).map(|column| self.get(column))
    }

    /// True if the row has enough separators for this many cells, counting empty cells.
    pub fn has_room_for(&self, cells: usize) -> bool {
        self.filled.is_none() && self.record.len() >= cells
    }

    /// True if the row is a `#` comment. A spreadsheet's `#N/A`, or a label such as `#1` before numbers, is not one.
    pub fn is_comment(&self) -> bool {
        match self.get(0).as_bytes() {
            [b'#'] | [b'#', b' ', ..] => true,
            [b'#', ..] => {
                kind(self.get(0)) == CellKind::Word
                    && kind(self.get(self.length - 1)) == CellKind::Word
            }
            _ => false,
        }
    }

    pub fn offset(&self) -> usize {
        self.record
            .position()
            .map_or(0, |position| position.byte() as usize)
    }

    pub fn line(&self, text: &str) -> usize {
        line_at(text, self.offset())
    }
}

/// Removes the second pair of quotes that saving a file twice adds. Other quotes belong to the cell, as in `6"`.
fn unquoted(cell: &str) -> &str {
    let inner = cell
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'));
    inner
        .filter(|inner| !inner.contains('"'))
        .map_or(cell, str::trim)
}

/// Feeds text to the CSV reader, and fails once the current row exceeds the length limit or the available memory.
struct Feed<'a> {
    rest: &'a [u8],
    row_bytes: usize,
}

impl Read for Feed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        if self.row_bytes > MOST_ROW_BYTES {
            return Err(std::io::ErrorKind::FileTooLarge.into());
        }
        let count = self.rest.read(buffer)?;
        let has_doubled = (self.row_bytes + count).checked_ilog2() > self.row_bytes.checked_ilog2();
        self.row_bytes += count;
        if has_doubled {
            memory::check(MEMORY_PER_ROW_BYTE * self.row_bytes).map_err(std::io::Error::other)?;
        }
        Ok(count)
    }
}

pub(super) struct Rows<'a> {
    text: &'a str,
    reader: csv::Reader<Feed<'a>>,
    by_spaces: bool,
}

impl<'a> Rows<'a> {
    pub fn new(text: &'a str, separator: Separator) -> Self {
        let mut builder = csv::ReaderBuilder::new();
        builder
            .has_headers(false)
            .flexible(true)
            .delimiter(sign(separator));
        Self {
            text,
            reader: builder.from_reader(Feed {
                rest: text.as_bytes(),
                row_bytes: 0,
            }),
            by_spaces: separator == Separator::Space,
        }
    }

    /// Reads the next row, skipping empty rows and Markdown code fences. Returns false at the end of the text.
    pub fn next_into(&mut self, row: &mut Row) -> Result<bool, Cause> {
        while self.read_record(row)? {
            if self.by_spaces {
                let filled = row.filled.get_or_insert_default();
                filled.clear();
                filled.extend((0..row.record.len()).filter(|&field| !row.record[field].is_empty()));
            }
            let fields = row.filled.as_ref().map_or(row.record.len(), Vec::len);
            row.length = (0..fields)
                .rfind(|&column| !row.get(column).is_empty())
                .map_or(0, |last| last + 1);
            if row.length > 0 && !row.get(0).starts_with("```") {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Skips `skipped` rows, and calls `visit` for each later row that is not a comment.
    pub fn for_each_after<E: From<Cause>>(
        mut self,
        skipped: usize,
        mut visit: impl FnMut(&Row) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut row = Row::default();
        for _ in 0..skipped {
            self.next_into(&mut row)?;
        }
        while self.next_into(&mut row)? {
            if !row.is_comment() {
                visit(&row)?;
            }
        }
        Ok(())
    }

    fn read_record(&mut self, row: &mut Row) -> Result<bool, Cause> {
        self.reader.get_mut().row_bytes = 0;
        // The text is in memory and rows may differ in length, so the only possible errors come from `Feed`.
        self.reader.read_record(&mut row.record).map_err(|error| {
            let line = row.line(self.text);
            if self.reader.get_ref().row_bytes > MOST_ROW_BYTES {
                Cause::LineTooLong {
                    line,
                    megabytes: MOST_ROW_BYTES >> 20,
                }
            } else {
                Cause::Io(error.into()).at_line(line)
            }
        })
    }

    /// Returns the first rows. It stops after `most` rows, or once it has at least `cells` cells and four rows.
    pub fn sample(mut self, most: usize, mut cells: usize) -> Result<Vec<Row>, Cause> {
        let (mut rows, mut row) = (Vec::new(), Row::default());
        while rows.len() < most && (cells > 0 || rows.len() < 4) && self.next_into(&mut row)? {
            cells = cells.saturating_sub(row.record.len());
            rows.push(std::mem::take(&mut row));
        }
        Ok(rows)
    }
}

/// Returns the most common row length. In a tie, the length that occurs first wins.
pub(super) fn commonest_length<'a>(
    rows: impl DoubleEndedIterator<Item = &'a Row> + Clone,
) -> Option<usize> {
    let agreeing = |row: &&Row| {
        rows.clone()
            .filter(|other| other.len() == row.len())
            .count()
    };
    rows.clone().rev().max_by_key(agreeing).map(Row::len)
}

pub(super) fn sign(separator: Separator) -> u8 {
    match separator {
        Separator::Auto | Separator::Comma => b',',
        Separator::Semicolon => b';',
        Separator::Tab => b'\t',
        Separator::Bar => b'|',
        Separator::Space => b' ',
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum CellKind {
    Empty,
    Number,
    /// A marker for a missing value, such as `NA`.
    Missing,
    Word,
}

pub(super) fn kind(cell: &str) -> CellKind {
    const MISSING: [&str; 9] = ["na", "n/a", "#n/a", "<na>", "null", "none", "?", "-", "."];
    let is_error = cell.starts_with('#')
        && cell.len() > 2
        && cell.ends_with(['!', '?'])
        && !cell.contains(' ');
    let is_grouped = || {
        let digits = |part: &str| {
            part.parse::<f64>().is_ok() || part.trim_start_matches('-').split('.').all(is_digits)
        };
        let cell = unspaced(cell).map_or(Cow::Borrowed(cell), Cow::Owned);
        cell.split(',').count() == 2 && cell.split(',').all(digits)
    };
    match plain_number(cell) {
        _ if cell.is_empty() => CellKind::Empty,
        Some(number) if number.is_finite() => CellKind::Number,
        Some(_) => CellKind::Missing,
        None if is_grouped() => CellKind::Number,
        None if is_error || MISSING.iter().any(|word| word.eq_ignore_ascii_case(cell)) => {
            CellKind::Missing
        }
        None => CellKind::Word,
    }
}
