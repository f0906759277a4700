//! The search for modes, which contrastive divergence leaves far from the data and annealing may never enter.

use std::collections::BTreeSet;

use super::anneal::some_rows;
use crate::kernel::{Activation, BitRows, Chains, Matrix, RandomStream, Vector, ones};
use crate::rbm::Gibbs;

/// Enough Gibbs steps for the image that most excites one hidden unit to settle.
const SETTLING_STEPS: u64 = 3;
const MOST_SWEEPS: usize = 4;

#[derive(Clone, Copy)]
pub(super) struct Search {
    /// The number of chains from each kind of starting state.
    pub chains: usize,
    pub steps: usize,
}

impl Search {
    /// The Gibbs steps of all its chains together.
    pub fn steps(self) -> usize {
        3 * self.chains * self.steps
    }

    /// Runs Gibbs chains from random visible states, random hidden states and data rows, and returns their ends.
    pub fn wander(
        self,
        model: Gibbs<'_>,
        rows: Option<&BitRows>,
        stream: RandomStream,
        on_progress: &dyn Fn(usize) -> bool,
    ) -> Option<BitRows> {
        let mut origins = rows.map_or(model.rbm.layout.states(0), |rows| {
            some_rows(rows, self.chains, stream)
        });
        let hidden = of_every_density(
            2 * self.chains - origins.len(),
            model.rbm.hidden(),
            stream.branch(0),
        );
        append(
            &mut origins,
            &visible_given(model, &hidden, stream.branch(1)),
        );
        let noise = of_every_density(self.chains, model.rbm.visible(), stream.branch(2));
        append(
            &mut origins,
            &model.rbm.layout.states_near(noise, stream.branch(4)),
        );
        let mut chains = chains_at(model, &origins);
        for step in 0..self.steps {
            on_progress(origins.len()).then_some(())?;
            model.gibbs_step(&mut chains, stream.branch(3).branch(step as u64), 0);
        }
        Some(chains.visible.states)
    }

    /// Finds visible states at local maxima of the smaller layer's marginal, by hill climbing. The climbs start from
    /// `reached`, from random states, and from the best results of `states_of_single_units`.
    pub fn climb(
        self,
        model: Gibbs<'_>,
        reached: &BitRows,
        stream: RandomStream,
        on_progress: &dyn Fn(usize) -> bool,
    ) -> Option<BitRows> {
        let marginal = Marginal::of_smaller_layer(model);
        let of_units = marginal.states_given(
            &states_of_single_units(model, stream.branch(0), on_progress)?,
            stream.branch(1),
        );
        let mut origins = marginal.likeliest(&of_units, self.chains);
        append(
            &mut origins,
            &marginal.likeliest(
                &marginal.states_given(reached, stream.branch(2)),
                self.chains,
            ),
        );
        let random = of_every_density(2 * self.chains, origins.units(), stream.branch(3));
        append(&mut origins, &random);

        let other_inputs = marginal.other_inputs(&origins);
        for (row, inputs) in other_inputs.into_iter().enumerate() {
            on_progress(0).then_some(())?;
            marginal.climb(
                origins.row_mut(row),
                inputs,
                stream.branch(4).uniform(row, 0),
            );
        }
        let tops = distinct(&origins);
        Some(if marginal.is_hidden {
            visible_given(model, &tops, stream.branch(5))
        } else {
            tops
        })
    }
}

/// One layer's distribution with the other summed out. Flipping one of its units crosses barriers that stop
/// Gibbs sampling. It treats labels as independent, which is close enough for a search. Categories and real columns cannot
/// be flipped, so with those it is always the hidden layer.
struct Marginal<'a> {
    model: Gibbs<'a>,
    is_hidden: bool,
    /// The weights of each unit that may flip.
    weights: Matrix,
}

impl<'a> Marginal<'a> {
    fn of_smaller_layer(model: Gibbs<'a>) -> Self {
        let rbm = model.rbm;
        let is_hidden = rbm.hidden() <= rbm.visible() || rbm.layout.mixed_columns().is_some();
        let weights = if is_hidden {
            Matrix::from_rows(rbm.hidden(), rbm.visible(), |unit, row| {
                row.iter_mut()
                    .enumerate()
                    .for_each(|(pixel, weight)| *weight = rbm.acting(unit, pixel));
            })
        } else {
            Matrix::from_rows(rbm.visible(), rbm.hidden(), |pixel, row| {
                row.iter_mut()
                    .enumerate()
                    .for_each(|(unit, weight)| *weight = rbm.acting(unit, pixel));
            })
        };
        Self {
            model,
            is_hidden,
            weights,
        }
    }

    fn bias(&self) -> &Vector {
        if self.is_hidden {
            &self.model.rbm.hidden_bias
        } else {
            &self.model.rbm.visible_bias
        }
    }

    /// The states of this layer for these visible states: a hidden sample, or the visible states themselves.
    fn states_given(&self, visible: &BitRows, stream: RandomStream) -> BitRows {
        if !self.is_hidden {
            return visible.clone();
        }
        let mut chains = chains_at(self.model, visible);
        chains.sample_hidden(self.model.hidden().draw(stream, 0));
        chains.hidden.states
    }

    /// The inputs that each state gives the other layer.
    fn other_inputs(&self, states: &BitRows) -> Vec<Vector> {
        let (other, sums) = if self.is_hidden {
            (
                self.model.visible(),
                chains_at_hidden(self.model, states).visible.sums,
            )
        } else {
            (
                self.model.hidden(),
                chains_at(self.model, states).hidden.sums,
            )
        };
        (0..states.len())
            .map(|row| other.inputs(&sums, row))
            .collect()
    }

    /// The logarithm of the sum over the other layer, after adding `sign` times the weights of `unit` to its inputs.
    fn other_sum(&self, inputs: &Vector, unit: usize, sign: f32) -> f64 {
        let other = Activation {
            gain: sign,
            ..Activation::new(self.model.tables.isa, inputs)
        };
        match self.model.rbm.layout.mixed_columns() {
            Some(_) => self
                .model
                .rbm
                .layout
                .log_sum(0.0, other, &self.weights, unit),
            None => other.softplus_sum(&self.weights, unit),
        }
    }

    fn likeliest(&self, states: &BitRows, count: usize) -> BitRows {
        let states = distinct(states);
        let log_mass = |(state, inputs)| {
            (
                dot(state, self.bias()) + self.other_sum(&inputs, 0, 0.0),
                state,
            )
        };
        let mut ranked: Vec<(f64, &[u64])> = states
            .rows()
            .zip(self.other_inputs(&states))
            .map(log_mass)
            .collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        states.with_rows(ranked.into_iter().take(count).map(|(_, state)| state))
    }

    /// Makes every flip that raises the probability, cycling through the units. `first` is where to begin, as a
    /// fraction of the units.
    fn climb(&self, state: &mut [u64], mut inputs: Vector, first: f64) {
        let units = self.weights.rows();
        let first = (first * units as f64) as usize;
        let mut sum = self.other_sum(&inputs, 0, 0.0);
        let mut refused = 0;
        for unit in (0..units).cycle().skip(first).take(MOST_SWEEPS * units) {
            let bit = 1 << (unit % 64);
            let sign = if state[unit / 64] & bit == 0 {
                1.0
            } else {
                -1.0
            };
            let flipped_sum = self.other_sum(&inputs, unit, sign);
            if flipped_sum + f64::from(sign * self.bias()[unit]) > sum {
                state[unit / 64] ^= bit;
                inputs
                    .iter_mut()
                    .zip(self.weights.row(unit))
                    .for_each(|(input, weight)| *input += sign * weight);
                sum = flipped_sum;
                refused = 0;
            }
            refused += 1;
            if refused > units {
                break;
            }
        }
    }
}

/// For each hidden unit, the visible state reached by a few Gibbs steps from the image that excites the unit most.
fn states_of_single_units(
    model: Gibbs<'_>,
    stream: RandomStream,
    on_progress: &dyn Fn(usize) -> bool,
) -> Option<BitRows> {
    const AT_ONCE: usize = 64;
    let rbm = model.rbm;
    let mut settled = rbm.layout.states(0);
    for first in (0..rbm.hidden()).step_by(AT_ONCE) {
        on_progress(0).then_some(())?;
        let count = AT_ONCE.min(rbm.hidden() - first);
        let images = BitRows::from_fn(count, rbm.visible(), |row, pixel| {
            rbm.acting(first + row, pixel) > 0.0
        });
        let mut chains = chains_at(
            model,
            &rbm.layout
                .states_near(images, stream.branch(SETTLING_STEPS)),
        );
        for step in 0..SETTLING_STEPS {
            model.gibbs_step(&mut chains, stream.branch(step), first);
        }
        append(&mut settled, &chains.visible.states);
    }
    Some(settled)
}

/// Random states whose densities range evenly from all off to all on.
fn of_every_density(count: usize, units: usize, stream: RandomStream) -> BitRows {
    let density = |row: usize| row as f64 / (count - 1).max(1) as f64;
    BitRows::from_fn(count, units, |row, unit| {
        stream.uniform(row, unit) < density(row)
    })
}

fn chains_at(model: Gibbs<'_>, visible: &BitRows) -> Chains {
    let mut chains = model.chains(visible.len());
    chains.visible.states.copy_from(visible);
    chains.update_hidden_sums(model.tables);
    chains
}

fn chains_at_hidden(model: Gibbs<'_>, hidden: &BitRows) -> Chains {
    let mut chains = model.chains(hidden.len());
    chains.hidden.states.copy_from(hidden);
    chains.update_visible_sums(model.tables);
    chains
}

fn visible_given(model: Gibbs<'_>, hidden: &BitRows, stream: RandomStream) -> BitRows {
    let mut chains = chains_at_hidden(model, hidden);
    model.sample_visible(model.visible().draw(stream, 0), &mut chains);
    chains.visible.states
}

fn dot(state: &[u64], values: &[f32]) -> f64 {
    ones(state).map(|unit| f64::from(values[unit])).sum()
}

pub(super) fn append(rows: &mut BitRows, more: &BitRows) {
    more.rows().for_each(|row| rows.push(row));
}

pub(super) fn distinct(states: &BitRows) -> BitRows {
    states.with_rows(states.rows().collect::<BTreeSet<_>>())
}
