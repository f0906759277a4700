//! Rows of a table as text, under the names of their columns.

use rbmscope_core::dataset::{Columns, Split};
use serde::{Deserialize, Serialize};

/// A header, then rows. An alignment's sites are joined into one sequence.
#[derive(Clone, Serialize, Deserialize)]
pub struct TextRows {
    pub lines: Vec<Vec<String>>,
    pub are_sequences: bool,
}

impl TextRows {
    /// `leading` names the columns that come before the table's own.
    pub fn new(leading: &[&str], columns: &Columns) -> Self {
        let mut header = Vec::from_iter(leading.iter().map(|&name| name.to_owned()));
        match columns.is_alignment {
            true => header.push("sequence".to_owned()),
            false => header.extend(columns.iter().map(|column| column.name.clone())),
        }
        Self {
            lines: vec![header],
            are_sequences: columns.is_alignment,
        }
    }

    pub fn push(&mut self, mut leading: Vec<String>, cells: Vec<String>) {
        leading.extend(if self.are_sequences {
            vec![cells.concat()]
        } else {
            cells
        });
        self.lines.push(leading);
    }

    /// Adds a row of data, with `?` for a missing cell.
    pub fn push_data(
        &mut self,
        leading: Vec<String>,
        columns: &Columns,
        split: &Split,
        row: usize,
    ) {
        let mut cells = columns.spell_row(split.bits.row(row));
        split
            .gaps(row)
            .for_each(|column| cells[column] = "?".to_owned());
        self.push(leading, cells);
    }
}
