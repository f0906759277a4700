//! What the visible units are, and all that depends on their kind: how they are sampled, what they add to the energy,
//! and how they are summed out.
//!
//! Pixels are binary units. Labels are binary units too, or else one category group, in which exactly one unit is on.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::kernel::{
    Activation, Chains, Draw, Isa, Matrix, Tables, Vector, log_sum_exp, ones, softplus,
};
use crate::mask::Canvas;

/// An image, row by row, and then a unit for each class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct VisibleLayer {
    pub width: usize,
    pub height: usize,
    pub classes: usize,
    /// Whether the label units are a category group.
    pub softmax: bool,
}

/// The sizes.
impl VisibleLayer {
    pub fn pixels(&self) -> usize {
        self.width * self.height
    }

    pub fn units(&self) -> usize {
        self.pixels() + self.classes
    }

    /// The number of binary units. They come first.
    pub fn binary_units(&self) -> usize {
        if self.softmax {
            self.pixels()
        } else {
            self.units()
        }
    }

    /// The units of the category group. The range is empty if there is no group.
    pub fn category_units(&self) -> Range<usize> {
        self.binary_units()..self.units()
    }

    /// The number of states that the category group can take, or 1 if there is no group.
    pub fn category_states(&self) -> usize {
        self.category_units().len().max(1)
    }

    /// The logarithm of the number of states that the whole layer can take.
    pub fn log_states(&self) -> f64 {
        self.binary_units() as f64 * std::f64::consts::LN_2
            + libm::log(self.category_states() as f64)
    }

    pub fn canvas(&self, hidden: usize) -> Canvas {
        Canvas {
            width: self.width,
            height: self.height,
            hidden,
            classes: self.classes,
        }
    }
}

/// Sampling, given the hidden layer.
impl VisibleLayer {
    /// Samples `x` from the chains' visible sums, which must be up to date.
    pub(super) fn sample(&self, draw: Draw<'_>, chains: &mut Chains) {
        let Draw {
            activation,
            stream,
            first_chain,
        } = draw;
        let layer = &mut chains.visible;
        draw.sample(&layer.sums, &mut layer.states);
        let group = self.category_units();
        if group.is_empty() {
            return;
        }
        // The unit whose input is largest after Gumbel noise is added is a draw from the softmax.
        for chain in 0..layer.states.len() {
            let score = |unit: usize| {
                let input = activation.gain * layer.sums.row(chain)[unit]
                    + activation.bias_gain * activation.bias[unit];
                f64::from(input) + stream.gumbel(first_chain + chain, unit)
            };
            let scores = group.clone().map(|unit| (unit, score(unit)));
            let chosen = scores
                .max_by(|a, b| a.1.total_cmp(&b.1))
                .map(|(unit, _)| unit);
            for unit in group.clone() {
                layer.states.set(chain, unit, Some(unit) == chosen);
            }
        }
    }

    /// Samples `x` from the chains' hidden states. The visible sums may be out of date afterwards.
    pub(super) fn sample_from_hidden(&self, tables: &Tables, draw: Draw<'_>, chains: &mut Chains) {
        if self.softmax {
            chains.update_visible_sums(tables);
            self.sample(draw, chains);
        } else {
            chains.redraw_visible(tables, draw);
        }
    }

    /// Writes each unit's mean for each row of `sums`.
    pub fn means(&self, activation: Activation<'_>, sums: &Matrix, means: &mut Matrix) {
        activation.probabilities(sums, means);
        for row in 0..sums.rows() {
            let input = |unit: usize| f64::from(sums.row(row)[unit] + activation.bias[unit]);
            let total = log_sum_exp(self.category_units().map(input));
            for unit in self.category_units() {
                means.row_mut(row)[unit] = libm::exp(input(unit) - total) as f32;
            }
        }
    }
}

/// The layer's own term of the energy is `−xᵀd`, where `d` are its biases. These methods give `xᵀd`. They round
/// differently, so stored runs replay exactly only if each caller keeps using the same method.
impl VisibleLayer {
    pub fn bias_term(&self, bias: &[f32], state: &[u64]) -> f64 {
        ones(state).map(|unit| f64::from(bias[unit])).sum()
    }

    /// For a row of grey values.
    pub fn bias_term_of_values(&self, bias: &[f32], values: &[f32]) -> f64 {
        values
            .iter()
            .zip(bias)
            .map(|(&x, &d)| f64::from(x) * f64::from(d))
            .sum()
    }

    /// In single precision, with vector instructions.
    pub fn quick_bias_term(&self, isa: Isa, bias: &Vector, state: &[u64]) -> f32 {
        bias.sum_where(isa, state)
    }

    /// In single precision, one unit after another.
    pub fn serial_bias_term(&self, bias: &[f32], state: &[u64]) -> f32 {
        ones(state).map(|unit| bias[unit]).sum()
    }

    /// How much the term rises when a binary unit is turned on, or off.
    pub fn bias_term_change(&self, bias: &[f32], unit: usize, turns_on: bool) -> f64 {
        f64::from(if turns_on { bias[unit] } else { -bias[unit] })
    }
}

/// Summing over all states of the layer.
impl VisibleLayer {
    /// `ln Σₓ exp(rest + xᵀ·input)`, where the inputs are those of one row of `sums`.
    pub fn log_sum(&self, rest: f64, activation: Activation<'_>, sums: &Matrix, row: usize) -> f64 {
        let as_binary = rest + activation.softplus_sum(sums, row);
        if self.category_units().is_empty() {
            return as_binary;
        }
        let input = |unit: usize| f64::from(activation.bias[unit] + sums.row(row)[unit]);
        let group = self.category_units().map(input);
        as_binary + (log_sum_exp(group.clone()) - group.map(softplus).sum::<f64>())
    }

    /// `ln Z` of this layer and a hidden layer with no links between them.
    pub(super) fn unlinked_log_z(&self, bias: &[f32], hidden_bias: &[f32]) -> f64 {
        let (binary, group) = bias.split_at(self.binary_units());
        let of_binary = binary
            .iter()
            .chain(hidden_bias)
            .map(|&bias| softplus(bias.into()));
        let of_group =
            (!group.is_empty()).then(|| log_sum_exp(group.iter().map(|&bias| bias.into())));
        of_binary.chain(of_group).sum()
    }
}
