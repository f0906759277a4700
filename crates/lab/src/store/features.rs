//! A model's hidden probabilities for every row, as a data file that can train the next layer.

use std::path::Path;

use ndarray::ArrayView1;

use super::npy::NpzWriter;
use super::staging::write_whole;
use super::{At, StoreError};
use rbmscope_core::dataset::ColumnKind;
use rbmscope_core::dataset::{Dataset, Split};
use rbmscope_core::kernel::{Matrix, Precision};
use rbmscope_core::measure::missing_cells;
use rbmscope_core::rbm::{Gibbs, Rbm};
use rbmscope_data::MOST_VALUES;
use rbmscope_platform::memory;

const ROWS_AT_ONCE: usize = 64;

/// The arrays are named as in Keras's `mnist.npz`. Labels are kept if `data` has them.
pub fn save_features(path: &Path, rbm: &Rbm, data: &Dataset) -> Result<(), StoreError> {
    if !data.has_rows() {
        return Err(StoreError::new(
            path,
            "features need data; choose a source under Data first",
        ));
    }
    if data.rows_per_epoch * rbm.hidden() > MOST_VALUES {
        return Err(StoreError::new(
            path,
            format!("the features would be past the limit of {MOST_VALUES} values in a data set"),
        ));
    }
    // The memory needed is the weight tables in both directions, plus one batch of rows.
    let batch_bytes = 4 * ROWS_AT_ONCE * size_of::<f32>() * (rbm.hidden() + rbm.visible());
    memory::check(super::table_bytes(rbm) + batch_bytes).at(path)?;
    let tables = rbm.tables(Precision::Full);
    write_whole(path, |output| {
        let mut npz = NpzWriter::new(output);
        for (name, split) in [("train", data.train.as_ref()), ("test", data.test.as_ref())] {
            let Some(split) = split else { continue };
            let firsts = (0..split.len()).step_by(ROWS_AT_ONCE);
            let values = firsts.flat_map(|first| features(rbm.gibbs(&tables), split, first));
            npz.add_values(&format!("x_{name}"), &[split.len(), rbm.hidden()], values)?;
            if !split.labels.is_empty() {
                npz.add_array(format!("y_{name}"), &ArrayView1::from(&split.labels))?;
            }
        }
        npz.add_array(rbmscope_data::PROBABILITIES_ARRAY, &ndarray::arr1(&[1_u8]))?;
        npz.finish()?;
        Ok(())
    })
}

/// The features of up to `ROWS_AT_ONCE` rows from `first` on. Label units are clamped at 0.5, so that no row's label
/// leaks into its features. A missing cell gets its best guess.
pub fn features(model: Gibbs<'_>, split: &Split, first: usize) -> Vec<f32> {
    let pixels = model.rbm.layout.data_units();
    let mut row = vec![0.0; split.bits.units()];
    let rows = Matrix::from_rows(
        ROWS_AT_ONCE.min(split.len() - first),
        model.rbm.visible(),
        |place, values| {
            split.write_levels(first + place, &mut row);
            if let Some(columns) = split
                .columns
                .as_ref()
                .filter(|_| split.has_gaps(first + place))
            {
                let mut filled = split.bits.with_rows([split.bits.row(first + place)]);
                for (column, cell) in missing_cells::fill(model.rbm, split, first + place, None) {
                    let is_grey = matches!(columns[column].kind, ColumnKind::Grey { .. });
                    columns.set_cell(
                        filled.row_mut(0),
                        column,
                        if is_grey { cell.round() } else { cell },
                    );
                }
                filled.write_values(0, &mut row);
                split.lay_levels_over(first + place, &mut row);
            }
            values[..pixels].copy_from_slice(&row[..pixels]);
            values[pixels..].fill(0.5);
        },
    );
    let (_, hidden) = model.features(&rows);
    (0..rows.rows())
        .flat_map(|place| hidden.row(place))
        .copied()
        .collect()
}
