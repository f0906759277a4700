//! Infers how a table is laid out: its separator, its header, the role of each column, and its decimal mark.

use rbmscope_core::dataset::Finding;
use rbmscope_core::settings::{DecimalMark, Key, Separator};

use super::cells::{Row, Rows};

use super::columns::Roles;
use super::heading::Heading;
use super::label_columns;
use super::numbers::DecimalEvidence;
use crate::raw::{Progress, ReadRequest};
use crate::table::inference::describe_ignored;
use crate::text::some_of;
use crate::{Cause, MOST_PIXELS};
use rbmscope_core::settings::ColumnType;

/// The layout is guessed from the first `SAMPLED_ROWS` rows, or from fewer if they exceed `SAMPLED_CELLS` cells.
const SAMPLED_ROWS: usize = 200;
const SAMPLED_CELLS: usize = 200_000;
/// A row may have this many columns that are not pixels.
const SPARE_COLUMNS: usize = 64;

/// All that is needed to read a table's cells without guessing.
pub(super) struct TableLayout {
    pub separator: Separator,
    pub heading: Heading,
    pub roles: Roles,
    /// `Auto` means that no number has a comma.
    pub decimal: DecimalMark,
    first_line: usize,
}

/// The rows from which a table's layout is inferred.
pub(super) fn sample(text: &str, separator: Separator) -> Result<Vec<Row>, Cause> {
    Rows::new(text, separator).sample(SAMPLED_ROWS, SAMPLED_CELLS)
}

impl TableLayout {
    pub fn infer(
        text: &str,
        separator: Separator,
        request: ReadRequest<'_>,
    ) -> Result<Self, Cause> {
        let sample = sample(text, separator)?;
        if let Some(row) = sample
            .iter()
            .find(|row| row.len() > MOST_PIXELS + SPARE_COLUMNS)
        {
            return Err(Cause::LineTooWide {
                line: row.line(text),
                values: row.len(),
            });
        }
        let heading = Heading::find(
            text,
            &sample,
            separator,
            request.settings.header,
            request.training,
        )?;
        let data: Vec<&Row> = sample[heading.rows..]
            .iter()
            .filter(|row| !row.is_comment())
            .collect();
        let roles = match request
            .training
            .and_then(|training| Some((training, training.table.as_ref()?)))
        {
            Some((training, table)) => Roles::follow(&heading, training, table)?,
            None => Roles::choose(&heading, &data, request)?,
        };
        if roles.data.is_empty() {
            return Err(Cause::NoColumnLeft {
                ignored: describe_ignored(&roles.columns),
            });
        }
        let mut layout = Self {
            separator,
            heading,
            roles,
            decimal: request.settings.decimal,
            first_line: data[0].line(text),
        };

        if layout.decimal == DecimalMark::Auto {
            layout.decimal = layout.infer_decimal_mark(text, request.progress)?;
        }
        Ok(layout)
    }

    fn infer_decimal_mark(&self, text: &str, progress: Progress<'_>) -> Result<DecimalMark, Cause> {
        // Most large tables cannot have a comma within a cell, and are spared this pass.
        if !text.contains(if self.separator == Separator::Comma {
            '"'
        } else {
            ','
        }) {
            return Ok(DecimalMark::Auto);
        }
        let numeric: Vec<usize> = self
            .roles
            .data
            .iter()
            .copied()
            .filter(|&column| !self.roles.has_words[column])
            .collect();
        let mut evidence = DecimalEvidence::new(self.separator);
        self.for_each_row(text, progress, |row| {
            numeric
                .iter()
                .for_each(|&column| evidence.add(row.get(column), row));
            Ok(())
        })?;
        evidence.mark(text)
    }

    /// Calls `visit` for each row of data, skipping the header and comments.
    pub fn for_each_row(
        &self,
        text: &str,
        progress: Progress<'_>,
        mut visit: impl FnMut(&Row) -> Result<(), Cause>,
    ) -> Result<(), Cause> {
        let mut next_report = 0;
        Rows::new(text, self.separator).for_each_after(self.heading.rows, |row| {
            if row.offset() >= next_report {
                progress.report(row.offset(), text.len())?;
                next_report = row.offset() + (1 << 20);
            }
            visit(row)
        })
    }

    /// `labels` holds the first and the last of the label columns.
    pub fn findings(&self, labels: Option<[usize; 2]>) -> Vec<Finding> {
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
        let ignored = (0..self.heading.width).filter(|&column| {
            self.roles.columns[column].kind == Some(ColumnType::Ignore)
                && labels != Some([column; 2])
        });
        let skipped = some_of(
            Vec::from_iter(ignored)
                .into_iter()
                .map(|column| self.heading.describe(column)),
        );
        let mut findings = vec![
            Finding::new(
                Key::Separator,
                format!("Values are separated by {separators}."),
            ),
            Finding::new(
                Key::Header,
                format!("{header}; the rows begin on line {}.", self.first_line),
            ),
            label_columns::finding(labels, |column| self.heading.describe(column)),
        ];
        findings.extend(
            (!skipped.is_empty())
                .then(|| Finding::new(Key::SkipColumns, format!("Left out: {skipped}."))),
        );
        findings
    }
}
