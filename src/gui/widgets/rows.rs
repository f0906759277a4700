//! Rows of a table as text, under the names of their columns.

use egui::{Grid, Label, RichText, ScrollArea, Ui};
use rbmscope_core::dataset::{Columns, Split};
use serde::{Deserialize, Serialize};

const MOST_COLUMNS: usize = 60;

/// A header, then rows. An alignment's sites are joined into one sequence.
#[derive(Clone, Serialize, Deserialize)]
pub struct TextRows {
    pub lines: Vec<Vec<String>>,
    are_sequences: bool,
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

    pub fn show(&self, ui: &mut Ui, name: &str) {
        ScrollArea::both()
            .id_salt(name)
            .auto_shrink(false)
            .show(ui, |ui| {
                Grid::new(name)
                    .striped(true)
                    .min_col_width(10.0)
                    .min_row_height(14.0)
                    .spacing([12.0, 1.0])
                    .show(ui, |ui| {
                        for (line, cells) in self.lines.iter().enumerate() {
                            for (place, cell) in cells.iter().enumerate().take(MOST_COLUMNS) {
                                let text = match line {
                                    0 => RichText::new(format!("{cell:.24}")).small().weak(),
                                    _ if self.are_sequences && place + 1 == cells.len() => {
                                        RichText::new(format!("{cell:.600}")).monospace()
                                    }
                                    _ => RichText::new(format!("{cell:.24}")).small(),
                                };
                                ui.add(Label::new(text).extend());
                            }
                            if cells.len() > MOST_COLUMNS {
                                ui.weak("…");
                            }
                            ui.end_row();
                        }
                    });
            });
    }
}
