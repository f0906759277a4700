//! Reads CSV and similar delimited text, whether written by a program or typed by hand.

mod categories;
mod cells;
mod columns;
mod heading;
mod label_columns;
mod label_guess;
mod label_list;
mod separator;

use categories::{CategoryCounter, CategoryEncoder};
use cells::{CellKind, NumberReader, Row, Rows, kind};
use columns::{Columns, Label};
use heading::Heading;
pub use label_columns::{is_place, take_labels};
pub use label_list::{labels_by_name, labels_in_order};

use rbmscope_core::dataset::Finding;
use rbmscope_core::dataset::numbers::Numbers;
use rbmscope_core::settings::{Key, Separator};

use crate::growing::Growing;
use crate::labels::Labels;
use crate::raw::{End, RawRows, ReadRequest, check_size};
use crate::text::{shorten, some_of};
use crate::training_columns::pixels_of;
use crate::{Cause, MOST_PIXELS};

/// The layout is guessed from the first `SAMPLED_ROWS` rows, or from fewer if they exceed `SAMPLED_CELLS` cells.
const SAMPLED_ROWS: usize = 200;
const SAMPLED_CELLS: usize = 200_000;
/// A row may have this many columns that are not pixels.
const SPARE_COLUMNS: usize = 64;

pub fn read(text: &str, prefers_last: bool, request: ReadRequest<'_>) -> Result<RawRows, Cause> {
    let settings = request.settings;
    let separator = if settings.separator == Separator::Auto {
        separator::guess(text)
    } else {
        settings.separator
    };
    let text = &separator::tidied(text, separator)?;
    let sample = Rows::new(text, separator).sample(SAMPLED_ROWS, SAMPLED_CELLS)?;
    if let Some(row) = sample
        .iter()
        .find(|row| row.len() > MOST_PIXELS + SPARE_COLUMNS)
    {
        return Err(Cause::LineTooWide {
            line: row.line(text),
            values: row.len(),
        });
    }
    let heading = Heading::find(text, &sample, separator, settings.header, request.training)?;
    let data: Vec<&Row> = sample[heading.rows..]
        .iter()
        .filter(|row| !row.is_comment())
        .collect();
    let columns = Columns::choose(&heading, &data, request)?;
    let table = Table {
        text,
        separator,
        pixels: columns.pixels(request),
        heading: &heading,
        columns,
        request,
    };
    let mut raw = table.read_rows()?;
    let name = |&column: &usize| heading.names.get(column).cloned();
    raw.names = table.pixels.iter().filter_map(name).collect();

    let place = |column: usize| table.pixels.iter().position(|&pixel| pixel == column);
    let moved = match &table.columns.label {
        Label::Column(_) | Label::Absent => None,
        Label::OneHot(range) => {
            let start = place(range.start).filter(|start| {
                raw.categories.is_empty() && place(range.end - 1) == Some(start + range.len() - 1)
            });
            start
                .map(|start| Some(start..start + range.len()))
                .ok_or(Cause::NotOneHot { row: 1 })?
        }
        Label::Undecided => label_guess::guess(&mut raw, prefers_last, request)?,
    };
    let ends = match (&table.columns.label, moved) {
        (&Label::Column(column), _) => {
            raw.label_end = Some(if column <= table.pixels[0] {
                End::First
            } else {
                End::Last
            });
            raw.label_name = name(&column);
            Some([column; 2])
        }
        (_, Some(moved)) => {
            label_columns::move_to_labels(&mut raw, moved.clone())?;
            Some([moved.start, moved.end - 1].map(|place| table.pixels[place]))
        }
        (_, None) => None,
    };
    check_size(raw.rows(), raw.pixels)?;
    raw.findings
        .extend(table.findings(ends, data[0].line(text)));
    Ok(raw)
}

struct Table<'a> {
    text: &'a str,
    separator: Separator,
    heading: &'a Heading,
    columns: Columns<'a>,
    pixels: Vec<usize>,
    request: ReadRequest<'a>,
}

impl Table<'_> {
    /// Calls `visit` for each row of data, skipping the header and comments.
    fn for_each_row(&self, mut visit: impl FnMut(&Row) -> Result<(), Cause>) -> Result<(), Cause> {
        let (mut rows, mut row) = (Rows::new(self.text, self.separator), Row::default());
        let mut next_report = 0;
        for _ in 0..self.heading.rows {
            rows.next_into(&mut row)?;
        }
        while rows.next_into(&mut row)? {
            if row.offset() >= next_report {
                self.request
                    .progress
                    .report(row.offset(), self.text.len())?;
                next_report = row.offset() + (1 << 20);
            }
            if !row.is_comment() {
                visit(&row)?;
            }
        }
        Ok(())
    }

    /// Returns the category values of each column, reusing the training file's if that had as many columns.
    fn categories(&self) -> Result<Vec<Vec<String>>, Cause> {
        let training = self
            .request
            .training
            .filter(|training| training.columns() == self.pixels.len());
        if let Some(training) = training {
            return Ok(training.categories.clone());
        }
        if !self.columns.has_words {
            return Ok(Vec::new());
        }
        let mut census = CategoryCounter::new(self.pixels.len());
        self.for_each_row(|row| census.add(self.pixels.iter().map(|&column| row.get(column))))?;
        Ok(census.values())
    }

    fn read_rows(&self) -> Result<RawRows, Cause> {
        if self.pixels.is_empty() {
            return Err(Cause::NoNumbers);
        }
        let (text, categories) = (self.text, self.categories()?);
        let pixels = pixels_of(&categories).max(self.pixels.len());
        // Allow one column over the limit, since it may yet turn out to be the label.
        check_size(1, pixels - usize::from(pixels == MOST_PIXELS + 1))?;
        let lines = text.bytes().filter(|&byte| byte == b'\n').count() + 1;
        let mut most_values = lines.saturating_mul(pixels);
        if categories.is_empty() {
            most_values = most_values.min(text.len() / 2 + 1);
        } else {
            check_size(lines, pixels)?;
        }
        let mut values = Numbers::with_capacity(most_values)?;
        let (mut labels, mut numbers) = (
            Labels::default(),
            NumberReader::new(self.request.settings.decimal, self.separator),
        );
        let label = if let Label::Column(column) = self.columns.label {
            Some(column)
        } else {
            None
        };
        let not_pixels: Vec<usize> = self.columns.skipped.iter().copied().chain(label).collect();
        let mut coders: Vec<CategoryEncoder<'_>> = categories
            .iter()
            .map(|values| CategoryEncoder::new(values))
            .collect();
        let (mut totals, mut unknown) = (None, 0);
        self.for_each_row(|row| {
            self.check_shape(row, &not_pixels)?;
            for (place, &column) in self.pixels.iter().enumerate() {
                let cell = row.get(column);
                match coders
                    .get_mut(place)
                    .filter(|coder| !coder.values.is_empty())
                {
                    None => values.push(
                        numbers
                            .read(cell, row)
                            .ok_or_else(|| self.fault(row, column))?,
                    )?,
                    Some(coder) => {
                        let on = coder.place(cell);
                        unknown += usize::from(on.is_none());
                        (0..coder.values.len())
                            .try_for_each(|unit| values.push(f32::from(on == Some(unit))))?;
                    }
                }
            }
            let known = labels.names.len();
            if let Some(column) = label {
                let cell = row.get(column);
                if cell.is_empty()
                    || kind(cell) == CellKind::Missing
                        && !cell.eq_ignore_ascii_case("none")
                        && cell != "-"
                {
                    return Err(self.at(row, column, Cause::LabelCellEmpty));
                }
                labels
                    .push(cell)
                    .map_err(|cause| self.at(row, column, cause))?;
            }
            let is_new = |column: usize| Some(column) != label || labels.names.len() > known;
            totals = not_pixels
                .iter()
                .any(|&column| is_new(column) && is_total(row.get(column)))
                .then(|| row.offset());
            Ok(())
        })?;
        if let Some(offset) = totals {
            return Err(Cause::TotalsLine {
                line: crate::text::line_at(text, offset),
            });
        }
        let coded = coders
            .iter()
            .filter(|coder| !coder.values.is_empty())
            .count();
        let findings = [
            numbers
                .had_commas(text)?
                .then(|| Finding::new(Key::Decimal, "Numbers have decimal commas.")),
            (coded > 0).then(|| {
                Finding::new(
                    Key::SkipColumns,
                    format!("{coded} columns hold categories, and get a unit for each value."),
                )
            }),
            (unknown > 0).then(|| Finding {
                holds_for_test: true,
                ..Finding::remark(format!(
                    "Values that the training rows lack switch no unit on; there are {unknown}."
                ))
            }),
        ];
        Ok(RawRows {
            labels: label.map(|_| labels),
            findings: findings.into_iter().flatten().collect(),
            categories,
            ..RawRows::new(pixels, values)
        })
    }

    fn check_shape(&self, row: &Row, not_pixels: &[usize]) -> Result<(), Cause> {
        let (width, separator) = (self.heading.width, char::from(cells::sign(self.separator)));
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
            column: self.columns.describe(column),
            cause: Box::new(cause),
        }
    }

    /// Builds the error that explains why a cell is not a number.
    fn fault(&self, row: &Row, column: usize) -> Cause {
        let cell = row.get(column);
        let at_end = column == 0 || column + 1 == self.heading.width;
        let cause = match kind(cell) {
            CellKind::Empty => Cause::CellEmpty,
            CellKind::Missing => Cause::MissingValue {
                word: shorten(cell),
            },
            CellKind::Number => Cause::UnexplainedMark {
                word: shorten(cell),
            },
            CellKind::Word if is_total(cell) => Cause::Totals,
            CellKind::Word if at_end && matches!(self.columns.label, Label::Undecided) => {
                Cause::PerhapsALabel {
                    word: shorten(cell),
                }
            }
            CellKind::Word => Cause::NotANumber {
                word: shorten(cell),
            },
        };
        self.at(row, column, cause)
    }

    fn findings(&self, labels: Option<[usize; 2]>, first_line: usize) -> Vec<Finding> {
        let separators = match self.separator {
            Separator::Auto | Separator::Comma => "commas",
            Separator::Semicolon => "semicolons",
            Separator::Tab => "tabs",
            Separator::Bar => "bars",
            Separator::Space => "spaces",
        };
        let header = self
            .heading
            .header_line
            .map_or("No header".to_owned(), |line| {
                format!("Line {line} is the header")
            });
        let skipped = some_of(
            self.columns
                .skipped
                .iter()
                .map(|&column| self.columns.describe(column)),
        );
        let mut findings = vec![
            Finding::new(
                Key::Separator,
                format!("Values are separated by {separators}."),
            ),
            Finding::new(
                Key::Header,
                format!("{header}; the rows begin on line {first_line}."),
            ),
            label_columns::finding(labels, |column| self.columns.describe(column)),
        ];
        findings.extend(
            (!skipped.is_empty())
                .then(|| Finding::new(Key::SkipColumns, format!("Left out: {skipped}."))),
        );
        findings
    }
}

fn is_total(cell: &str) -> bool {
    ["total", "totals", "grand total", "sum", "mean", "average"]
        .iter()
        .any(|word| word.eq_ignore_ascii_case(cell))
}
