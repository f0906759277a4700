//! Reads a table's rows by its layout.

use rbmscope_core::dataset::Finding;
use rbmscope_core::dataset::numbers::Numbers;
use rbmscope_core::settings::{DecimalMark, Key};

use super::categories::{Vocabulary, is_missing_word};
use super::cells::{self, CellKind, Row, kind};
use super::columns::Label;
use super::layout::TableLayout;
use super::numbers;
use super::numbers::plain_number;
use crate::growing::Growing;
use crate::labels::Labels;
use crate::labels::NO_LABEL;
use crate::raw::{FileText, Purpose, ReadRequest};
use crate::raw::{RawRows, check_size};
use crate::table::pixels;
use crate::text::shorten;
use crate::{Cause, MOST_PIXELS};
use rbmscope_platform::memory;
use std::collections::{BTreeMap, HashSet};

/// Beside more different numbers than this, a few words are typing errors and not categories.
const MOST_NUMBERED_VALUES: usize = 20;
const MOST_STRAY_WORDS: usize = 10;

/// Reads the rows. A column that was taken for numbers and turns out to hold categories is read again as words.
pub(super) fn read(
    text: &str,
    layout: &mut TableLayout,
    request: ReadRequest<'_>,
) -> Result<RawRows, Cause> {
    let (raw, strays) = Table {
        text,
        layout,
        request,
    }
    .read_rows()?;
    if strays.is_empty() {
        return Ok(raw);
    }
    for (place, stray) in strays {
        let column = layout.roles.data[place];
        let numbers = (0..raw.rows())
            .map(|row| raw.values.get(row * raw.pixels + place))
            .filter(|value| !value.is_nan());
        let mut different = HashSet::new();
        let are_many = numbers.into_iter().any(|value| {
            different.insert(value.to_bits()) && different.len() > MOST_NUMBERED_VALUES
        });
        let must_be_numbers = layout.roles.columns[column].kind.is_some()
            || request.training.is_some()
            || pixels::are_asked_for(request.settings) && raw.categories.is_empty();
        let is_typing_error = stray.cells == 1 && raw.categories.is_empty()
            || are_many && stray.words.len() <= MOST_STRAY_WORDS;
        if must_be_numbers || is_typing_error {
            return Err(stray.first);
        }
        layout.roles.has_words[column] = true;
    }
    drop(raw);
    Ok(Table {
        text,
        layout,
        request,
    }
    .read_rows()?
    .0)
}

/// The words that were met in a column of numbers.
struct Strays {
    first: Cause,
    cells: usize,
    /// The first few different words.
    words: HashSet<String>,
}

struct Table<'a> {
    text: &'a str,
    layout: &'a TableLayout,
    request: ReadRequest<'a>,
}

impl Table<'_> {
    /// Returns the rows, and the stray words by their column's place in a row.
    fn read_rows(&self) -> Result<(RawRows, BTreeMap<usize, Strays>), Cause> {
        let (text, layout, roles) = (self.text, self.layout, &self.layout.roles);
        let pixels = roles.data.len();
        // Allow one column over the limit, since it may yet turn out to be the label.
        check_size(1, pixels - usize::from(pixels == MOST_PIXELS + 1))?;
        let lines = text.bytes().filter(|&byte| byte == b'\n').count() + 1;
        let mut values =
            Numbers::with_capacity(lines.saturating_mul(pixels).min(text.len() / 2 + 1))?;
        let mut labels = Labels::default();
        let label = if let Label::Column(column) = roles.label {
            Some(column)
        } else {
            None
        };
        let not_numbers: Vec<usize> = (0..roles.columns.len())
            .filter(|&column| roles.has_words[column] || !roles.columns[column].is_data())
            .collect();
        let mut vocabularies: Vec<Option<Vocabulary>> = roles
            .data
            .iter()
            .map(|&column| roles.has_words[column].then(Vocabulary::default))
            .collect();
        let (mut strays, mut first_gap, mut totals, mut seen_totals) =
            (BTreeMap::new(), None, None, 0);
        layout.for_each_row(text, self.request.progress, |row| {
            self.check_shape(row, &not_numbers)?;
            for (place, (&column, vocabulary)) in
                roles.data.iter().zip(&mut vocabularies).enumerate()
            {
                let cell = row.get(column);
                let value = match vocabulary {
                    Some(vocabulary) => Some(vocabulary.number(cell) as f32),
                    None => numbers::parse(cell, layout.decimal),
                };
                if value.is_none() {
                    self.note_fault(row, place, &mut first_gap, &mut strays)?;
                }
                values.push(value.unwrap_or(f32::NAN))?;
            }
            match label.map(|column| (column, row.get(column))) {
                Some((_, cell)) if is_missing_word(cell) || cell == "." => {
                    memory::push(&mut labels.of_row, NO_LABEL)?
                }
                Some((column, cell)) => labels
                    .push(cell)
                    .map_err(|cause| self.at(row, column, cause))?,
                None => {}
            }
            // A word such as "total" that only the last row has marks a row of totals.
            totals = not_numbers
                .iter()
                .any(|&column| is_total(row.get(column)))
                .then(|| row.offset());
            seen_totals += usize::from(totals.is_some());
            Ok(())
        })?;
        if let Some(offset) = totals.filter(|_| seen_totals == 1) {
            return Err(Cause::TotalsLine {
                line: crate::text::line_at(text, offset),
            });
        }
        let has_words = vocabularies.iter().any(Option::is_some);
        let words = vocabularies
            .into_iter()
            .filter(|_| has_words)
            .map(|vocabulary| vocabulary.unwrap_or_default().words);
        let has_commas = layout.decimal == DecimalMark::Comma;
        let raw = RawRows {
            labels: label.map(|_| labels),
            findings: Vec::from_iter(
                has_commas.then(|| Finding::new(Key::Decimal, "Numbers have decimal commas.")),
            ),
            categories: words.collect(),
            columns: roles.columns.clone(),
            positions: roles.data.clone(),
            first_gap,
            text: (self.request.purpose == Purpose::Completion)
                .then(|| self.file_text(label))
                .transpose()?,
            ..RawRows::new(pixels, values)
        };
        Ok((raw, strays))
    }

    /// Every cell as text. Numbers with a decimal comma get a point, as the filled cells beside them will have.
    fn file_text(&self, label_place: Option<usize>) -> Result<FileText, Cause> {
        let (layout, mut rows) = (self.layout, Vec::new());
        memory::check(self.text.len().saturating_mul(size_of::<String>()))?;
        layout.for_each_row(self.text, self.request.progress, |row| {
            let text = |column: usize| {
                let is_number =
                    layout.decimal == DecimalMark::Comma && layout.roles.columns[column].is_data();
                let number = numbers::parse(row.get(column), layout.decimal)
                    .filter(|_| is_number && row.get(column).contains([',', '.']));
                number.map_or_else(|| row.get(column).to_owned(), |number| number.to_string())
            };
            rows.push((0..layout.heading.width).map(text).collect());
            Ok(())
        })?;
        Ok(FileText {
            names: layout.heading.names.clone(),
            rows,
            places: layout.roles.data.clone(),
            label_place,
        })
    }

    fn check_shape(&self, row: &Row, not_pixels: &[usize]) -> Result<(), Cause> {
        let (width, separator) = (
            self.layout.heading.width,
            char::from(cells::sign(self.layout.separator)),
        );
        let swallows_rows = |cell: &str| {
            cell.contains(['\n', '\r']) && cell.matches(separator).count() + 1 >= width
        };
        if not_pixels
            .iter()
            .any(|&column| swallows_rows(row.get(column)))
        {
            return Err(Cause::OpenQuote {
                line: row.line(self.text),
            });
        }
        if row.len() == width || row.len() < width && row.has_room_for(width) {
            return Ok(());
        }
        let is_last = !self.text[row.offset()..]
            .trim_start()
            .contains(['\n', '\r']);
        let may_be_cut = is_last && row.len() < width;
        Err(Cause::RaggedLine {
            line: row.line(self.text),
            values: row.len(),
            width,
            may_be_cut,
        })
    }

    fn at(&self, row: &Row, column: usize, cause: Cause) -> Cause {
        Cause::AtCell {
            line: row.line(self.text),
            column: self.layout.heading.describe(column),
            cause: Box::new(cause),
        }
    }

    /// Notes a cell that is not a number as a gap or as a stray word, or returns the error that it is.
    #[cold]
    fn note_fault(
        &self,
        row: &Row,
        place: usize,
        first_gap: &mut Option<Cause>,
        strays: &mut BTreeMap<usize, Strays>,
    ) -> Result<(), Cause> {
        let column = self.layout.roles.data[place];
        let cell = row.get(column);
        let word = || shorten(cell);
        let is_infinite = plain_number(cell).is_some_and(f32::is_infinite);
        match kind(cell) {
            CellKind::Missing if is_infinite => {
                return Err(self.at(row, column, Cause::Infinite { word: word() }));
            }
            CellKind::Empty => {
                _ = first_gap.get_or_insert_with(|| self.at(row, column, Cause::CellEmpty))
            }
            CellKind::Missing => {
                _ = first_gap.get_or_insert_with(|| {
                    self.at(row, column, Cause::MissingValue { word: word() })
                })
            }
            CellKind::Number => {
                return Err(self.at(row, column, Cause::UnexplainedMark { word: word() }));
            }
            CellKind::Word if is_total(cell) => return Err(self.at(row, column, Cause::Totals)),
            CellKind::Word => {
                let first = || self.at(row, column, Cause::WordAmongNumbers { word: word() });
                let strays = strays.entry(place).or_insert_with(|| Strays {
                    first: first(),
                    cells: 0,
                    words: HashSet::new(),
                });
                strays.cells += 1;
                strays
                    .words
                    .extend((strays.words.len() <= MOST_STRAY_WORDS).then(word));
            }
        }
        Ok(())
    }
}

fn is_total(cell: &str) -> bool {
    ["total", "totals", "grand total", "sum", "mean", "average"]
        .iter()
        .any(|word| word.eq_ignore_ascii_case(cell))
}
