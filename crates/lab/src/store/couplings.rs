//! Writes the strength of each pair of a model's columns as a CSV file.

use super::StoreError;
use super::text_files::{csv_line, save_lines};
use ndarray::Array2;
use rbmscope_core::measure::couplings::MOST_COUPLED_COLUMNS;
use rbmscope_core::rbm::{Rbm, VisibleLayer};
use std::path::Path;

/// Refuses a model whose couplings would be too many.
pub fn check_room_for_couplings(rbm: &Rbm) -> anyhow::Result<()> {
    let columns = rbm.layout.pixels();
    anyhow::ensure!(
        columns <= MOST_COUPLED_COLUMNS,
        "the model's {columns} columns are past the limit of {MOST_COUPLED_COLUMNS} for couplings"
    );
    Ok(rbmscope_platform::memory::check(
        4 * super::table_bytes(rbm) + size_of::<f32>() * columns * columns,
    )?)
}

/// Columns are given by name, sites by their number from 1, and pixels by their number from 0.
pub fn save_couplings(
    path: &Path,
    layer: &VisibleLayer,
    strengths: &Array2<f32>,
) -> Result<(), StoreError> {
    let name = |column: usize| {
        layer.columns.as_ref().map_or_else(
            || column.to_string(),
            |columns| columns[column].name.clone(),
        )
    };
    let cells: Vec<String> = (0..layer.pixels())
        .map(|column| csv_line(&[name(column)]).trim_end().to_owned())
        .collect();
    save_lines(path, |output| {
        writeln!(output, "a,b,strength")?;
        for ((a, b), strength) in strengths.indexed_iter().filter(|((a, b), _)| a < b) {
            writeln!(output, "{},{},{strength}", cells[a], cells[b])?;
        }
        Ok(())
    })
}
