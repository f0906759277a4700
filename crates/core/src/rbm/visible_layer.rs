//! What the visible units are, and all that depends on their kind: how they are sampled, what they add to the energy,
//! and how they are summed out.
//!
//! Pixels are binary units. Labels are binary units too, or else one category group, in which exactly one unit is on.
//! A table may also have category and real columns, for which `mixed_units.rs` does the work.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::mixed_units::{MixedUnits, UnitGroup};
use crate::dataset::Columns;
use crate::kernel::{
    Activation, Chains, Draw, Isa, Matrix, Tables, Vector, log_sum_exp, ones, softplus,
};
use crate::kernel::{BitRows, RandomStream};
use crate::mask::Canvas;
use std::sync::Arc;

/// An image, row by row, or a table's columns, and then a unit for each class.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct VisibleLayer {
    pub width: usize,
    pub height: usize,
    pub classes: usize,
    /// Whether the label units are a category group.
    pub softmax: bool,
    /// For a table, its `width` columns.
    pub columns: Option<Arc<Columns>>,
}

/// The sizes.
impl VisibleLayer {
    /// A layer of binary pixels with no labels.
    pub fn of_pixels(width: usize, height: usize) -> Self {
        Self {
            width,
            height,
            classes: 0,
            softmax: false,
            columns: None,
        }
    }

    /// The number of pixels, or of a table's columns. A hidden unit can have one link to each.
    pub fn pixels(&self) -> usize {
        self.width * self.height
    }

    /// The table's columns, if some are categories or real. Otherwise each pixel or column is one binary unit.
    #[inline]
    pub fn mixed_columns(&self) -> Option<&Columns> {
        self.columns
            .as_deref()
            .filter(|columns| columns.are_mixed())
    }

    #[inline]
    fn mixed(&self) -> Option<MixedUnits<'_>> {
        let columns = self.mixed_columns()?;
        Some(MixedUnits {
            columns,
            classes: self.classes,
            softmax: self.softmax,
        })
    }

    /// The number of units before the labels.
    #[inline]
    pub fn data_units(&self) -> usize {
        self.mixed_columns().map_or(self.pixels(), Columns::units)
    }

    /// The units that a link to this pixel or column joins.
    #[inline]
    pub fn units_of(&self, pixel: usize) -> Range<usize> {
        self.mixed_columns()
            .map_or(pixel..pixel + 1, |columns| columns.spans()[pixel].clone())
    }

    /// This many states with every unit off.
    pub fn states(&self, count: usize) -> BitRows {
        let reals = self.columns.as_ref().map(|columns| columns.reals().clone());
        BitRows::with_reals(count, self.units(), reals.unwrap_or_default())
    }

    pub fn has_reals(&self) -> bool {
        self.columns
            .as_ref()
            .is_some_and(|columns| !columns.reals().is_empty())
    }

    /// The biases that favour no state. Under them a real unit is a standard normal.
    pub fn neutral_bias(&self) -> Vector {
        let mut bias = Vector::zeros(self.units());
        for &unit in self
            .columns
            .iter()
            .flat_map(|columns| columns.reals().iter())
        {
            bias[unit + 1] = 1.0;
        }
        bias
    }

    pub fn units(&self) -> usize {
        self.data_units() + self.classes
    }

    /// The number of units before the group of softmax labels.
    pub fn binary_units(&self) -> usize {
        if self.softmax {
            self.data_units()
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
        if let Some(mixed) = self.mixed() {
            return mixed.sample(draw, &layer.sums, &mut layer.states);
        }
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
        if self.softmax || self.mixed().is_some() {
            chains.update_visible_sums(tables);
            self.sample(draw, chains);
        } else {
            chains.redraw_visible(tables, draw);
        }
    }

    /// Valid states in which a unit tends to be on, or large, if its bit in `wishes` is set. For binary units they are
    /// the wishes themselves.
    pub fn states_near(&self, wishes: BitRows, stream: RandomStream) -> BitRows {
        const PULL: f32 = 2.0;
        let Some(mixed) = self.mixed() else {
            return wishes;
        };
        let mut sums = Matrix::from_rows(wishes.len(), self.units(), |row, sums| {
            for (unit, sum) in sums.iter_mut().enumerate() {
                *sum = if wishes.get(row, unit) { PULL } else { -PULL };
            }
        });
        for row in 0..sums.rows() {
            mixed
                .columns
                .reals()
                .iter()
                .for_each(|&unit| sums.row_mut(row)[unit + 1] = 0.0);
        }
        let (mut states, bias) = (self.states(wishes.len()), self.neutral_bias());
        mixed.sample(
            Activation::new(Isa::best(), &bias).draw(stream, 0),
            &sums,
            &mut states,
        );
        states
    }

    /// Random valid states.
    pub fn noise(&self, count: usize, stream: RandomStream) -> BitRows {
        let wishes = BitRows::from_fn(count, self.units(), |row, unit| {
            stream.uniform(row, unit) < 0.5
        });
        self.states_near(wishes, stream.branch(0))
    }

    /// The likeliest state, given each unit's mean.
    pub fn likeliest_state(&self, means: &[f32]) -> Vec<u64> {
        let mut values: Vec<f32> = means.iter().map(|&mean| f32::from(mean > 0.5)).collect();
        if let Some(mixed) = self.mixed() {
            mixed.choose_likeliest(means, &mut values);
        }
        let mut states = self.states(0);
        states.push_values(&values);
        states.row(0).to_vec()
    }

    /// Writes each unit's mean for each row of `sums`.
    pub fn means(&self, activation: Activation<'_>, sums: &Matrix, means: &mut Matrix) {
        if let Some(mixed) = self.mixed() {
            return mixed.means(activation, sums, means);
        }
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
        match self.mixed_columns() {
            Some(columns) => columns
                .entries(state)
                .map(|(unit, value)| f64::from(bias[unit] * value))
                .sum(),
            None => ones(state).map(|unit| f64::from(bias[unit])).sum(),
        }
    }

    /// The largest value that the term can take.
    pub fn largest_bias_term(&self, bias: &[f32]) -> f64 {
        match self.mixed() {
            Some(mixed) => mixed.largest_term(bias),
            None => bias.iter().map(|&bias| f64::from(bias.max(0.0))).sum(),
        }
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
        if self.has_reals() {
            return self.bias_term(bias, state) as f32;
        }
        bias.sum_where(isa, state)
    }

    /// In single precision, one unit after another.
    pub fn serial_bias_term(&self, bias: &[f32], state: &[u64]) -> f32 {
        if self.has_reals() {
            return self.bias_term(bias, state) as f32;
        }
        ones(state).map(|unit| bias[unit]).sum()
    }

    /// How much the term rises when a binary unit is turned on, or off.
    pub fn bias_term_change(&self, bias: &[f32], unit: usize, turns_on: bool) -> f64 {
        f64::from(if turns_on { bias[unit] } else { -bias[unit] })
    }
}

/// Summing over all states of the layer.
impl VisibleLayer {
    /// The units in groups that are independent of each other once the hidden layer is given, in order.
    pub fn groups(&self) -> Vec<UnitGroup> {
        let of_pixels = (0..self.pixels()).map(UnitGroup::Binary);
        let of_labels = UnitGroup::of_labels(self.data_units(), self.classes, self.softmax);
        self.mixed().map_or_else(
            || of_pixels.chain(of_labels).collect(),
            |mixed| mixed.groups().collect(),
        )
    }

    /// `ln Σₓ exp(rest + xᵀ·input)`, where the inputs are those of one row of `sums`.
    pub fn log_sum(&self, rest: f64, activation: Activation<'_>, sums: &Matrix, row: usize) -> f64 {
        if let Some(mixed) = self.mixed() {
            return rest + mixed.log_sum(activation, sums, row);
        }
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
        if let Some(mixed) = self.mixed() {
            let of_hidden: f64 = hidden_bias.iter().map(|&bias| softplus(bias.into())).sum();
            let (bias, no_sums) = (bias.into(), Matrix::zeros(1, self.units()));
            return of_hidden + mixed.log_sum(Activation::new(Isa::best(), &bias), &no_sums, 0);
        }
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
