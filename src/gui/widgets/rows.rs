//! Draws rows of a table as text, under the names of their columns.

use egui::{Grid, Label, RichText, ScrollArea, Ui};
use rbmscope_figures::tables::TextRows;

const MOST_COLUMNS: usize = 60;

pub fn text_rows(ui: &mut Ui, name: &str, rows: &TextRows) {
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
                    for (line, cells) in rows.lines.iter().enumerate() {
                        for (place, cell) in cells.iter().enumerate().take(MOST_COLUMNS) {
                            let text = match line {
                                0 => RichText::new(format!("{cell:.24}")).small().weak(),
                                _ if rows.are_sequences && place + 1 == cells.len() => {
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
