//! A model's hidden probabilities for every row, as a data file that can train the next layer.

use std::path::Path;

use ndarray::{Array2, ArrayView1};

use super::StoreError;
use super::npy::NpzWriter;
use super::staging::write_whole;
use crate::data::{Dataset, MOST_VALUES, Split};
use crate::kernel::{Matrix, Precision};
use crate::rbm::{Rbm, Sampler};

const ROWS_AT_ONCE: usize = 64;

/// The arrays are named as in Keras's `mnist.npz`. Labels are kept if `data` has them.
pub fn save_features(path: &Path, rbm: &Rbm, data: &Dataset) -> Result<(), StoreError> {
    if data.is_blank {
        return Err(StoreError::new(path, "features need data; choose a source under Data first"));
    }
    if data.train.len() * rbm.hidden() > MOST_VALUES {
        return Err(StoreError::new(
            path,
            format!("the features would be past the limit of {MOST_VALUES} values in a data set"),
        ));
    }
    let tables = rbm.tables(Precision::Full);
    write_whole(path, |output| {
        let mut npz = NpzWriter::new(output);
        for (name, split) in [("train", Some(&data.train)), ("test", data.test.as_ref())] {
            let Some(split) = split else { continue };
            npz.add_array(format!("x_{name}"), &features(rbm.sampler(&tables), split))?;
            if !split.labels.is_empty() {
                npz.add_array(format!("y_{name}"), &ArrayView1::from(&split.labels))?;
            }
        }
        npz.finish()?;
        Ok(())
    })
}

/// Label units are held undecided at 0.5, so that no row's label leaks into its features.
fn features(model: Sampler<'_>, split: &Split) -> Array2<f32> {
    let (pixels, mut features) = (model.rbm.layout.pixels(), Array2::zeros((split.len(), model.rbm.hidden())));
    let mut row = vec![0.0; split.bits.units()];
    for first in (0..split.len()).step_by(ROWS_AT_ONCE) {
        let rows = Matrix::from_rows(ROWS_AT_ONCE.min(split.len() - first), model.rbm.visible(), |place, values| {
            split.write_row(first + place, &mut row);
            values[..pixels].copy_from_slice(&row[..pixels]);
            values[pixels..].fill(0.5);
        });
        let (_, hidden) = model.features(&rows);
        (0..rows.rows()).for_each(|place| features.row_mut(first + place).assign(&ArrayView1::from(hidden.row(place))));
    }
    features
}
