//! A run may end with the mean of its parameters over its last epochs.

use serde::{Deserialize, Serialize};

use super::{Inputs, Parameters, Snapshot};
use crate::kernel::move_towards;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Average {
    pub mean: Parameters,
    pub batches: u64,
}

impl Snapshot {
    /// Adds the parameters after this batch to the running mean. After the last batch, the mean replaces the model.
    pub(super) fn follow_average(&mut self, inputs: &Inputs) {
        let (epochs, rbm) = (self.settings.epochs, &mut self.rbm);
        if self.settings.average == 0.0
            || self.rows <= inputs.rows_at((epochs - self.settings.average).max(0.0))
        {
            self.average = None;
            return;
        }
        let Average { mean, batches } = self.average.get_or_insert_with(|| Average {
            mean: Parameters {
                weights: rbm.weights.clone(),
                visible_bias: rbm.visible_bias.clone(),
                hidden_bias: rbm.hidden_bias.clone(),
            },
            batches: 0,
        });
        *batches += 1;
        let share = 1.0 / *batches as f32;
        mean.weights.move_towards(&rbm.weights, share);
        move_towards(&mut mean.visible_bias, &rbm.visible_bias, share);
        move_towards(&mut mean.hidden_bias, &rbm.hidden_bias, share);
        if self.rows >= inputs.rows_at(epochs) {
            self.end_with_average();
        }
    }

    pub(super) fn end_with_average(&mut self) {
        if let Some(Average { mean, .. }) = self.average.take() {
            self.rbm.weights = mean.weights;
            self.rbm.visible_bias = mean.visible_bias;
            self.rbm.hidden_bias = mean.hidden_bias;
        }
    }
}
