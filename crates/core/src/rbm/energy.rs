//! Free energies, and the path of distributions along which chains are annealed or tempered.
//!
//! ```text
//! F(x)      = −xᵀd − Σᵢ softplus(Cᵢx + bᵢ)
//! ln f_β(x) = xᵀ(a + β·(d − a)) + Σᵢ softplus(β·Cᵢx + cᵢ + β·(bᵢ − cᵢ))
//! ```
//!
//! At β = 0 the path is at independent units with the biases `a` and `c`, and at β = 1 it is at the model.

use super::{Gibbs, Rbm, VisibleLayer};
use crate::kernel::entries;
use crate::kernel::log_sum_exp;
use crate::kernel::{Activation, BitRows, Chains, Matrix, Vector, ones, softplus};

/// A model with no links. Annealing starts from one, since it is easy to sample and its `ln Z` is known.
#[derive(Clone)]
pub struct IndependentUnits {
    pub visible_bias: Vector,
    pub hidden_bias: Vector,
}

impl IndependentUnits {
    pub fn log_z(&self, layer: &VisibleLayer) -> f64 {
        layer.unlinked_log_z(&self.visible_bias, &self.hidden_bias)
    }
}

/// The two terms of `−F(x)`.
#[derive(Clone, Copy)]
pub struct EnergyTerms {
    pub of_biases: f64,
    pub of_hidden_units: f64,
}

impl Rbm {
    /// Computes the terms for one state, without the tables that the kernels need.
    pub fn energy_terms(&self, state: &[u64]) -> EnergyTerms {
        let reals = self
            .layout
            .columns
            .as_ref()
            .map_or(&[][..], |columns| columns.reals());
        let input = |unit: usize| {
            let inputs =
                entries(state, reals).map(|(visible, value)| value * self.acting(unit, visible));
            self.hidden_bias[unit] + inputs.sum::<f32>()
        };
        EnergyTerms {
            of_biases: self.layout.bias_term(&self.visible_bias, state),
            of_hidden_units: (0..self.hidden())
                .map(|unit| softplus(input(unit).into()))
                .sum(),
        }
    }
}

impl Gibbs<'_> {
    /// `F(x)` of one chain, whose hidden sums must be up to date.
    pub fn free_energy(&self, chains: &Chains, chain: usize) -> f64 {
        let state = chains.visible.states.row(chain);
        -self.rbm.layout.bias_term(&self.rbm.visible_bias, state) - self.hidden_term(chains, chain)
    }

    pub fn free_energies(&self, rows: &BitRows) -> Vec<f64> {
        let mut energies = Vec::with_capacity(rows.len());
        self.for_groups(rows, true, |chains| {
            energies.extend(
                (0..chains.visible.states.len()).map(|chain| self.free_energy(chains, chain)),
            );
        });
        energies
    }

    /// The logarithm of the total weight of these hidden states, with the visible layer summed out.
    pub fn log_mass_of_hidden(&self, states: &BitRows) -> f64 {
        let mut chains = self.chains(states.len());
        chains.hidden.states.copy_from(states);
        chains.update_visible_sums(self.tables);
        log_sum_exp(states.rows().enumerate().map(|(row, state)| {
            let of_hidden = ones(state)
                .map(|unit| f64::from(self.rbm.hidden_bias[unit]))
                .sum();
            self.rbm
                .layout
                .log_sum(of_hidden, self.visible(), &chains.visible.sums, row)
        }))
    }

    /// `Σᵢ softplus(Cᵢx + bᵢ)` of one chain, whose hidden sums must be up to date.
    pub fn hidden_term(&self, chains: &Chains, chain: usize) -> f64 {
        self.hidden().softplus_sum(&chains.hidden.sums, chain)
    }

    /// How far a chain's free energy fell when its binary `unit` was flipped. `hidden_term_before` is from before
    /// the flip.
    pub fn fall_by_flip(
        &self,
        chains: &Chains,
        chain: usize,
        unit: usize,
        hidden_term_before: f64,
    ) -> f64 {
        let is_on = chains.visible.states.get(chain, unit);
        self.rbm
            .layout
            .bias_term_change(&self.rbm.visible_bias, unit, is_on)
            + self.hidden_term(chains, chain)
            - hidden_term_before
    }

    /// `−F` of each state that differs from a chain's in one of the binary `units`. `columns` has the acting weights
    /// of each visible unit as a row.
    pub fn log_weights_of_flips(
        &self,
        chains: &Chains,
        chain: usize,
        columns: &Matrix,
        units: impl Iterator<Item = usize>,
    ) -> impl Iterator<Item = f64> {
        let (layer, bias) = (&self.rbm.layout, &self.rbm.visible_bias);
        let bias_term = layer.bias_term(bias, chains.visible.states.row(chain));
        let inputs = self.hidden().inputs(&chains.hidden.sums, chain);
        units.map(move |unit| {
            // A flip adds the unit's weights to the hidden inputs, or takes them away.
            let turns_on = !chains.visible.states.get(chain, unit);
            let hidden = Activation {
                gain: if turns_on { 1.0 } else { -1.0 },
                ..Activation::new(self.tables.isa, &inputs)
            };
            bias_term
                + layer.bias_term_change(bias, unit, turns_on)
                + hidden.softplus_sum(columns, unit)
        })
    }

    /// The hidden layer at β, on a path whose hidden units start with no biases.
    pub fn hidden_at(&self, beta: f32) -> Activation<'_> {
        Activation {
            gain: beta,
            bias_gain: beta,
            ..self.hidden()
        }
    }

    /// How much `ln f` of a chain rises in one step along the path. `bias_term` is `xᵀ(d − a)`, and the activations
    /// are those of the hidden layer before and after the step.
    pub fn log_weight_rise(
        &self,
        beta_rise: f32,
        bias_term: f32,
        [before, after]: [&Activation<'_>; 2],
        chains: &Chains,
        chain: usize,
    ) -> f64 {
        f64::from(beta_rise * bias_term) + after.softplus_rise(before, &chains.hidden.sums, chain)
    }
}
