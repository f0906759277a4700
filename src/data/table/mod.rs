//! CSV and its kin, as programs write them and people type them.

mod cells;
mod columns;
mod heading;
mod label_guess;

use std::borrow::Cow;

use cells::{Kind, NumberReader, Row, Rows, kind};
use columns::{Columns, Label};
use heading::Heading;

use super::Cause;
use super::MOST_PIXELS;
use super::labels::Labels;
use super::memory;
use super::numbers::Numbers;
use super::raw::{End, Finding, Raw, Request, check_size};
use super::text::{shorten, some_of};
use super::values::Values;
use crate::experiment::{Key, Separator};

/// The layout is told from the first rows, or fewer if they hold more than so many cells.
const SAMPLED_ROWS: usize = 200;
const SAMPLED_CELLS: usize = 200_000;
/// A row may have this many columns that are not pixels.
const SPARE_COLUMNS: usize = 64;

pub(super) fn read(text: &str, prefers_last: bool, request: Request<'_>) -> Result<Raw, Cause> {
    let settings = request.settings;
    let separator = if settings.separator == Separator::Auto {
        cells::guess_separator(text)
    } else {
        settings.separator
    };
    let mixed = separator == Separator::Space && text.contains('\t');
    if mixed {
        memory::check(text.len())?;
    }
    let text = &if mixed {
        Cow::Owned(text.replace('\t', " "))
    } else {
        Cow::Borrowed(text)
    };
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
    let heading = Heading::find(text, &sample, separator, settings.header)?;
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

    let label = match table.columns.label {
        Label::Column(column) => Some(column),
        Label::Absent => None,
        Label::Undecided => match label_guess::guess(&raw, prefers_last, request)? {
            Some(end) => {
                let place = if end == End::First { 0 } else { raw.pixels - 1 };
                move_to_labels(&mut raw, place)?;
                Some(table.pixels[place])
            }
            None => None,
        },
    };
    check_size(raw.rows(), raw.pixels)?;
    raw.label_end = label.map(|column| {
        if column <= table.pixels[0] {
            End::First
        } else {
            End::Last
        }
    });
    raw.label_name = label.and_then(|column| heading.names.get(column).cloned());
    let pixels = table.pixels.iter().filter(|&&column| Some(column) != label);
    raw.names = pixels
        .filter_map(|&column| heading.names.get(column).cloned())
        .collect();
    raw.findings
        .extend(table.findings(label, data[0].line(text)));
    Ok(raw)
}

/// Whether a value of `data.label_column` names a column by its place.
pub(super) fn is_place(choice: &str) -> bool {
    ["first", "last"].contains(&choice.to_lowercase().as_str()) || choice.parse::<usize>().is_ok()
}

/// Takes the labels out of a matrix that has them as a column.
pub(super) fn take_labels(mut raw: Raw, request: Request<'_>) -> Result<Raw, Cause> {
    let (last, choice) = (
        raw.pixels - 1,
        request
            .settings
            .label_column
            .as_deref()
            .map(str::to_lowercase),
    );
    let column = match choice.as_deref() {
        None => label_guess::guess(&raw, false, request)?
            .map(|end| if end == End::First { 0 } else { last }),
        Some("none") => None,
        Some(_)
            if request
                .training
                .is_some_and(|training| training.pixels == raw.pixels) =>
        {
            None
        }
        Some("first") => Some(0),
        Some("last") => Some(last),
        Some(other) => Some(
            other
                .parse::<usize>()
                .ok()
                .and_then(|number| number.checked_sub(1))
                .filter(|&column| column <= last)
                .ok_or_else(|| Cause::NoSuchArrayColumn {
                    name: other.to_owned(),
                    columns: raw.pixels,
                })?,
        ),
    };
    if let Some(column) = column {
        check_size(raw.rows(), last)?;
        move_to_labels(&mut raw, column)?;
        raw.label_end = Some(if column == 0 { End::First } else { End::Last });
    }
    raw.findings.push(label_finding(
        column.map(|column| format!("column {}", column + 1)),
    ));
    Ok(raw)
}

fn move_to_labels(raw: &mut Raw, column: usize) -> Result<(), Cause> {
    raw.labels = Some(Labels::of(
        (0..raw.rows()).map(|row| raw.values.get(row * raw.pixels + column)),
    )?);
    let Values::Dense(numbers) = &mut raw.values else {
        unreachable!("tables and matrices are dense")
    };
    numbers.remove_column(raw.pixels, column);
    raw.pixels -= 1;
    Ok(())
}

fn label_finding(column: Option<String>) -> Finding {
    let text = column.map_or("No column is taken for labels.".to_owned(), |column| {
        format!("Labels are {column}.")
    });
    Finding::new(Key::LabelColumn, text)
}

struct Table<'a> {
    text: &'a str,
    separator: Separator,
    heading: &'a Heading,
    columns: Columns<'a>,
    pixels: Vec<usize>,
    request: Request<'a>,
}

impl Table<'_> {
    fn read_rows(&self) -> Result<Raw, Cause> {
        // One of them may yet turn out to be the label.
        check_size(
            1,
            self.pixels.len() - usize::from(self.pixels.len() == MOST_PIXELS + 1),
        )?;
        let (text, mut rows, mut row) = (
            self.text,
            Rows::new(self.text, self.separator),
            Row::default(),
        );
        let lines = text.bytes().filter(|&byte| byte == b'\n').count() + 1;
        let most_values = lines
            .saturating_mul(self.pixels.len())
            .min(text.len() / 2 + 1);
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
        let (mut totals, mut next_report) = (None, 0);
        for _ in 0..self.heading.rows {
            rows.next_into(&mut row)?;
        }
        while rows.next_into(&mut row)? {
            if row.is_comment() {
                continue;
            }
            if row.offset() >= next_report {
                self.request.progress.report(row.offset(), text.len())?;
                next_report = row.offset() + (1 << 20);
            }
            self.check_shape(&row, &not_pixels)?;
            for &column in &self.pixels {
                values.push(
                    numbers
                        .read(row.get(column), &row)
                        .ok_or_else(|| self.fault(&row, column))?,
                )?;
            }
            let known = labels.names.len();
            if let Some(column) = label {
                let cell = row.get(column);
                if cell.is_empty()
                    || kind(cell) == Kind::Missing
                        && !cell.eq_ignore_ascii_case("none")
                        && cell != "-"
                {
                    return Err(self.at(&row, column, Cause::LabelCellEmpty));
                }
                labels
                    .push(cell)
                    .map_err(|cause| self.at(&row, column, cause))?;
            }
            let is_new = |column: usize| Some(column) != label || labels.names.len() > known;
            totals = not_pixels
                .iter()
                .any(|&column| is_new(column) && is_total(row.get(column)))
                .then(|| row.offset());
        }
        if let Some(offset) = totals {
            return Err(Cause::TotalsLine {
                line: super::text::line_at(text, offset),
            });
        }
        let findings = numbers
            .had_commas(text)?
            .then(|| Finding::new(Key::Decimal, "Numbers have decimal commas."));
        let (labels, findings) = (label.map(|_| labels), findings.into_iter().collect());
        Ok(Raw {
            labels,
            findings,
            ..Raw::new(self.pixels.len(), values)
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

    /// Why a cell is not a number.
    fn fault(&self, row: &Row, column: usize) -> Cause {
        let cell = row.get(column);
        let at_end = column == 0 || column + 1 == self.heading.width;
        let cause = match kind(cell) {
            Kind::Empty => Cause::CellEmpty,
            Kind::Missing => Cause::MissingValue {
                word: shorten(cell),
            },
            Kind::Number => Cause::UnexplainedMark {
                word: shorten(cell),
            },
            Kind::Word if is_total(cell) => Cause::Totals,
            Kind::Word if at_end && matches!(self.columns.label, Label::Undecided) => {
                Cause::PerhapsALabel {
                    word: shorten(cell),
                }
            }
            Kind::Word => Cause::NotANumber {
                word: shorten(cell),
            },
        };
        self.at(row, column, cause)
    }

    fn findings(&self, label: Option<usize>, first_line: usize) -> Vec<Finding> {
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
            label_finding(label.map(|column| self.columns.describe(column))),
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
