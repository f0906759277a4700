//! Writes a table or an alignment again, with each missing cell replaced by the model's best guess.

use super::text_files::{csv_line, save_lines};
use super::{StoreError, extension};
use rayon::prelude::*;
use rbmscope_core::dataset::{Dataset, Split};
use rbmscope_core::kernel::Precision;
use rbmscope_core::measure::{judge_rows, missing_cells};
use rbmscope_core::train::Snapshot;
use rbmscope_data::{Cells, NO_LABEL, Source, is_missing_word};
use std::path::Path;

const ROWS_AT_ONCE: usize = 256;

/// `source` and `data` must have been read for this model, with `Purpose::Completion`. Every other cell of the file is
/// kept as it is. Returns the number of cells that were filled. `report` is called with the fraction done.
pub fn save_completed(
    path: &Path,
    model: &Snapshot,
    source: &Source,
    data: &Dataset,
    report: &dyn Fn(f64),
) -> Result<usize, StoreError> {
    let cells = source
        .train
        .table()
        .ok_or_else(|| StoreError::new(path, "only a table or an alignment can be completed"))?;
    let completion = Completion {
        model,
        source,
        cells,
        split: data.training_rows(),
        classes: model.class_names(),
    };
    let mut filled = 0;
    save_lines(path, |output| {
        let is_fasta = extension(path) != "csv";
        let names = match source.text.as_ref().filter(|_| !cells.columns.is_alignment) {
            Some(text) => text.names.clone(),
            None => cells
                .columns
                .iter()
                .map(|column| column.name.clone())
                .collect(),
        };
        if !is_fasta && !names.is_empty() {
            output.write_all(csv_line(&names).as_bytes())?;
        }
        for first in (0..cells.rows()).step_by(ROWS_AT_ONCE) {
            let rows = first..cells.rows().min(first + ROWS_AT_ONCE);
            let completed: Vec<(Vec<String>, usize)> = rows
                .clone()
                .into_par_iter()
                .map(|row| completion.row(row))
                .collect();
            for (row, (line, count)) in rows.zip(completed) {
                match source.text.as_ref().filter(|_| is_fasta) {
                    Some(text) => writeln!(output, ">{}\n{}", text.rows[row][0], line.concat())?,
                    None => output.write_all(csv_line(&line).as_bytes())?,
                }
                filled += count;
            }
            report(first as f64 / cells.rows() as f64);
        }
        Ok(())
    })?;
    Ok(filled)
}

struct Completion<'a> {
    model: &'a Snapshot,
    source: &'a Source,
    cells: &'a Cells,
    split: &'a Split,
    /// The model's classes.
    classes: Vec<String>,
}

impl Completion<'_> {
    /// A row's cells as text, and how many of them were filled.
    fn row(&self, row: usize) -> (Vec<String>, usize) {
        let (rbm, columns) = (&self.model.rbm, &self.cells.columns);
        let text = self.source.text.as_ref().filter(|_| !columns.is_alignment);
        let spelled = |column: usize| {
            self.cells
                .get(row, column)
                .map_or(String::new(), |cell| columns[column].spell_exactly(cell))
        };
        let mut line = text.map_or_else(
            || (0..columns.len()).map(spelled).collect(),
            |text| text.rows[row].clone(),
        );
        let label = self.source.train.labels.as_ref().map(|labels| labels[row]);
        let name = label.and_then(|label| self.source.classes.get(label as usize));
        let class = self.classes.iter().position(|class| Some(class) == name);
        let mut filled = 0;
        for (column, cell) in missing_cells::fill(rbm, self.split, row, class) {
            let old = &mut line[text.map_or(column, |text| text.places[column])];
            // A word that the model does not know counts as missing, but it stays in the file.
            if columns[column].values().is_empty() || is_missing_word(old) {
                (*old, filled) = (columns[column].spell(cell), filled + 1);
            }
        }
        if let Some(place) = text
            .and_then(|text| text.label_place)
            .filter(|_| label == Some(NO_LABEL) && !self.classes.is_empty())
        {
            let (tables, alone) = (rbm.tables(Precision::Full), self.split.pick(&[row as u32]));
            let class =
                judge_rows(rbm.gibbs(&tables), &alone).find_map(|judgement| judgement.class());
            (line[place], filled) = (self.classes[class.unwrap_or(0)].clone(), filled + 1);
        }
        (line, filled)
    }
}
