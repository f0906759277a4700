//! Reads a table's rows by its layout. Nothing is guessed here: a cell that does not fit the layout is an error.

use rbmscope_core::dataset::Finding;
use rbmscope_core::dataset::numbers::Numbers;
use rbmscope_core::settings::{DecimalMark, Key};

use super::categories::CategoryEncoder;
use super::cells::{self, CellKind, Row, kind};
use super::columns::Label;
use super::layout::TableLayout;
use super::numbers;
use crate::growing::Growing;
use crate::labels::Labels;
use crate::raw::{Progress, RawRows, check_size};
use crate::text::shorten;
use crate::training_columns::pixels_of;
use crate::{Cause, MOST_PIXELS};

pub(super) fn read(
    text: &str,
    layout: &TableLayout,
    progress: Progress<'_>,
) -> Result<RawRows, Cause> {
    Table {
        text,
        layout,
        progress,
    }
    .read_rows()
}

struct Table<'a> {
    text: &'a str,
    layout: &'a TableLayout,
    progress: Progress<'a>,
}

impl Table<'_> {
    fn read_rows(&self) -> Result<RawRows, Cause> {
        let (text, layout) = (self.text, self.layout);
        let categories = &layout.categories;
        let pixels = pixels_of(categories).max(self.layout.pixels.len());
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
        let mut labels = Labels::default();
        let label = if let Label::Column(column) = self.layout.columns.label {
            Some(column)
        } else {
            None
        };
        let not_pixels: Vec<usize> = self
            .layout
            .columns
            .skipped
            .iter()
            .copied()
            .chain(label)
            .collect();
        let mut coders: Vec<CategoryEncoder<'_>> = categories
            .iter()
            .map(|values| CategoryEncoder::new(values))
            .collect();
        let (mut totals, mut unknown) = (None, 0);
        layout.for_each_row(text, self.progress, |row| {
            self.check_shape(row, &not_pixels)?;
            for (place, &column) in self.layout.pixels.iter().enumerate() {
                let cell = row.get(column);
                match coders
                    .get_mut(place)
                    .filter(|coder| !coder.values.is_empty())
                {
                    None => values.push(
                        numbers::parse(cell, layout.decimal)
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
            (layout.decimal == DecimalMark::Comma)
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
            categories: categories.clone(),
            ..RawRows::new(pixels, values)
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

    /// Builds the error that explains why a cell is not a number.
    fn fault(&self, row: &Row, column: usize) -> Cause {
        let cell = row.get(column);
        let at_end = column == 0 || column + 1 == self.layout.heading.width;
        let cause = match kind(cell) {
            CellKind::Empty => Cause::CellEmpty,
            CellKind::Missing => Cause::MissingValue {
                word: shorten(cell),
            },
            CellKind::Number => Cause::UnexplainedMark {
                word: shorten(cell),
            },
            CellKind::Word if is_total(cell) => Cause::Totals,
            CellKind::Word if at_end && matches!(self.layout.columns.label, Label::Undecided) => {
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
}

fn is_total(cell: &str) -> bool {
    ["total", "totals", "grand total", "sum", "mean", "average"]
        .iter()
        .any(|word| word.eq_ignore_ascii_case(cell))
}
