//! Writes a model's free energy and class predictions for every row of a data set, as a CSV file.

use std::path::Path;

use super::{At, StoreError, save_lines, table_bytes};
use crate::store::text_files::csv_line;
use rbmscope_core::dataset::{Dataset, Part};
use rbmscope_core::kernel::Precision;
use rbmscope_core::measure::judge_rows;
use rbmscope_core::train::Snapshot;
use rbmscope_platform::memory;

/// The model and the data must have the same number of pixels. `report` is called with the fraction done.
pub fn save_predictions(
    path: &Path,
    model: &Snapshot,
    data: &Dataset,
    report: &dyn Fn(f64),
) -> Result<(), StoreError> {
    memory::check(2 * table_bytes(&model.rbm)).at(path)?;
    let (tables, classes) = (model.rbm.tables(Precision::Full), model.class_names());
    let mut header = ["part", "row", "free_energy"].map(str::to_owned).to_vec();
    header.extend((!classes.is_empty()).then(|| "class".to_owned()));
    header.extend(classes.iter().map(|class| format!("p_{class}")));
    header.extend((data.classes > 0).then(|| "label".to_owned()));
    let (all, mut done) = (data.parts().map(|(_, split)| split.len()).sum::<usize>(), 0);
    save_lines(path, |output| {
        output.write_all(csv_line(&header).as_bytes())?;
        for (part, split) in data.parts() {
            let part = if part == Part::Training {
                "train"
            } else {
                part.word()
            };
            for (row, judgement) in judge_rows(model.rbm.gibbs(&tables), split).enumerate() {
                let mut cells = vec![
                    part.to_owned(),
                    row.to_string(),
                    judgement.free_energy.to_string(),
                ];
                cells.extend(judgement.class().map(|class| classes[class].clone()));
                cells.extend(
                    judgement
                        .probabilities
                        .iter()
                        .map(|chance| format!("{chance:?}")),
                );
                cells.extend(
                    split
                        .labels
                        .get(row)
                        .map(|&label| data.class_names[usize::from(label)].clone()),
                );
                output.write_all(csv_line(&cells).as_bytes())?;
                done += 1;
                report(f64::from(done) / all as f64);
            }
        }
        Ok(())
    })
}
