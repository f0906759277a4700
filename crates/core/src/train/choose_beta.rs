//! `beta = "auto"`: the decay at which rows held out of training would gain nothing from larger or smaller weights.
//!
//! Along the weights `C`, training's gradient is `fit(trained rows) − fit(its chains)`, and decay balances it at
//! `λ·ΣC²`. The likelihood of held-out rows has the slope `fit(held-out rows) − fit(the model's samples)`. So it is
//! level when
//!
//! ```text
//! λ = (trained − held out  +  model − chains) / Σ C²        fit = mean Σᵢ (pᵢ − p̄ᵢ)·(Cᵢx − Cᵢx̄)
//! ```
//!
//! The first difference is overfitting. The second is the bias of chains that mix too slowly to reach the model's
//! deepest modes, and it is the larger of the two unless rows are very few. Neither needs ln Z.

use rand::seq::{IndexedRandom, SliceRandom};
use serde::{Deserialize, Serialize};

use super::{Purpose, Snapshot};
use crate::dataset::Split;
use crate::kernel::{Activation, Chains, Matrix, RandomStream, Tables, links_in_memory_order};
use crate::rbm::Gibbs;

/// One row in this many is held out.
const HELD_ONE_IN: usize = 5;
const MOST_ROWS_HELD: usize = 1000;
const MOST_TRAINED_ROWS_COMPARED: usize = 200;
const ANNEALED_CHAINS: usize = 32;
const ANNEALING_STEPS: u64 = 300;
/// β is revised this many times at most, and never more often than every few batches.
const REVISIONS: u64 = 200;
const FEWEST_BATCHES_BETWEEN: u64 = 10;
/// The fraction of the way to its new value that β moves in one revision.
const STEP: f64 = 0.1;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChosenBeta {
    pub beta: f64,
    /// Once this many rows have been seen, β is fixed and the held-out rows return to training.
    pub settled_at: u64,
}

impl ChosenBeta {
    /// Plans to choose β during the first half of the rest of the run.
    pub(super) fn new(rows: u64, end: u64) -> Self {
        Self {
            beta: 0.0,
            settled_at: rows.midpoint(end),
        }
    }

    /// Moves `settled_at` after the run's length has changed, unless β has already settled.
    pub(super) fn replan(&mut self, rows: u64, earlier_end: u64, end: u64) {
        if rows < self.settled_at {
            let began = (2 * self.settled_at).saturating_sub(earlier_end);
            let as_planned = began.midpoint(end);
            self.settled_at = if as_planned > rows {
                as_planned
            } else {
                rows.midpoint(end)
            };
        }
    }
}

/// The training rows, split at random by the run's seed into held-out and kept rows.
#[derive(Clone)]
pub(super) struct HeldOut {
    held: Vec<u32>,
    kept: Vec<u32>,
}

impl HeldOut {
    pub fn new(rows: usize, seed: u64) -> Self {
        let mut kept: Vec<u32> = (0..rows as u32).collect();
        kept.shuffle(&mut Purpose::HoldingOut.stream(seed, 0).rng());
        let mut held = kept.split_off(rows - (rows / HELD_ONE_IN).min(MOST_ROWS_HELD));
        held.sort_unstable();
        Self { held, kept }
    }

    /// Replaces each held-out row in `order` with a kept row, so that an epoch keeps its length. The kept rows take
    /// turns.
    pub fn replace_in(&self, order: &mut [u32], epoch: u64) {
        for row in order {
            if let Ok(place) = self.held.binary_search(row) {
                *row = self.kept[(epoch as usize * self.held.len() + place) % self.kept.len()];
            }
        }
    }

    /// Revises β if a revision is due. Called after each batch, with `batch` its number of rows.
    pub fn revise(&self, state: &mut Snapshot, batch: u64, tables: &Tables, data: &Split) {
        let Some(chosen) = state.chosen_beta.filter(|_| !self.held.is_empty()) else {
            return;
        };
        let between = (chosen.settled_at / REVISIONS)
            .max(FEWEST_BATCHES_BETWEEN * state.settings.batch.min(data.len()) as u64);
        if state.rows % between >= batch {
            return;
        }
        let (rbm, settings) = (&state.rbm, &state.settings);
        let (model, stream) = (
            rbm.gibbs(tables),
            Purpose::HoldingOut.stream(state.seed, state.rows),
        );
        let row = |&row: &u32| data.bits.row(row as usize);
        let trained = chains_at(
            model,
            self.kept
                .sample(&mut stream.rng(), MOST_TRAINED_ROWS_COMPARED)
                .map(row),
        );
        let held = chains_at(model, self.held.iter().map(row));
        let annealed = anneal(model, &trained, stream.branch(0));
        let mut chains = state
            .sampler
            .starts()
            .map_or_else(|| trained.clone(), |left| chains_at(model, left.rows()));
        (0..settings.steps as u64)
            .for_each(|step| model.gibbs_step(&mut chains, stream.branch(1).branch(step), 0));

        let features = [trained, held, annealed, chains].map(|chains| {
            let mut p = Matrix::zeros(0, rbm.hidden());
            model.hidden().probabilities(&chains.hidden.sums, &mut p);
            (chains.hidden.sums, p)
        });
        let centres = (column_means(&features[0].0), column_means(&features[0].1));
        let [trained, held, annealed, chains] = features.map(|features| fit(&features, &centres));
        let squares: f64 = links_in_memory_order(rbm.hidden(), rbm.visible())
            .map(|(unit, pixel)| f64::from(rbm.acting(unit, pixel)))
            .map(|weight| weight * weight)
            .sum();
        let decay = settings.alpha * (trained - held + annealed - chains) / squares.max(1e-12);
        let wanted = (decay - settings.decay) * (rbm.hidden() * rbm.visible()) as f64 / 2.0;
        state.chosen_beta = Some(ChosenBeta {
            beta: (chosen.beta + STEP * (wanted - chosen.beta)).max(0.0),
            ..chosen
        });
    }
}

fn chains_at<'a>(model: Gibbs<'_>, rows: impl Iterator<Item = &'a [u64]>) -> Chains {
    let rows: Vec<_> = rows.collect();
    let mut chains = model.chains(rows.len());
    rows.iter()
        .enumerate()
        .for_each(|(chain, row)| chains.visible.states.row_mut(chain).copy_from_slice(row));
    chains.update_hidden_sums(model.tables);
    chains
}

/// Draws approximate samples of the model. Chains are annealed from independent pixels with the rates of `rows`, and
/// then resampled by their importance weights, without which the deep modes would count for too little.
fn anneal(model: Gibbs<'_>, rows: &Chains, stream: RandomStream) -> Chains {
    let (rows, own) = (&rows.visible.states, &model.rbm.visible_bias);
    let (mut counts, count) = (vec![1.0; rows.units()], rows.len() as f32);
    (0..rows.len())
        .flat_map(|row| rows.entries(row))
        .for_each(|(unit, value)| counts[unit] += value);
    let mut start: Vec<f32> = counts
        .iter()
        .map(|on| libm::logf(on / (count + 2.0 - on)))
        .collect();
    if let Some(columns) = model.rbm.layout.mixed_columns() {
        columns.fit_biases(&rows.means(), 2.0 / (count + 2.0), &mut start);
    }
    let towards_model: Vec<f32> = own
        .iter()
        .zip(&start)
        .map(|(own, start)| own - start)
        .collect();
    let (mut chains, mut bias) = (model.chains(ANNEALED_CHAINS), own.clone());
    let (mut log_weights, rise) = ([0.0; ANNEALED_CHAINS], 1.0 / ANNEALING_STEPS as f32);
    chains.update_hidden_sums(model.tables);
    for step in 0..ANNEALING_STEPS {
        let gain = step as f32 * rise;
        for ((bias, start), own) in bias.iter_mut().zip(&start).zip(own.iter()) {
            *bias = start + gain * (own - start);
        }
        let visible = Activation {
            gain,
            bias: &bias,
            ..model.visible()
        };
        model.step_with(
            model.hidden_at(gain),
            visible,
            &mut chains,
            stream.branch(step),
            0,
        );
        for (chain, log_weight) in log_weights.iter_mut().enumerate() {
            let state = chains.visible.states.row(chain);
            let bias_term = model.rbm.layout.serial_bias_term(&towards_model, state);
            let hidden = [&model.hidden_at(gain), &model.hidden_at(gain + rise)];
            *log_weight += model.log_weight_rise(rise, bias_term, hidden, &chains, chain);
        }
    }
    let drawn = (0..ANNEALED_CHAINS).filter_map(|draw| {
        let score = |chain: usize| log_weights[chain] + stream.gumbel(draw, chain);
        (0..ANNEALED_CHAINS).max_by(|&a, &b| score(a).total_cmp(&score(b)))
    });
    chains_at(model, drawn.map(|chain| chains.visible.states.row(chain)))
}

fn column_means(matrix: &Matrix) -> Vec<f32> {
    let mut means = vec![0.0; matrix.units()];
    for row in 0..matrix.rows() {
        means
            .iter_mut()
            .zip(matrix.row(row))
            .for_each(|(mean, value)| *mean += value / matrix.rows() as f32);
    }
    means
}

fn fit((sums, p): &(Matrix, Matrix), (mean_sums, mean_p): &(Vec<f32>, Vec<f32>)) -> f64 {
    let of_row = |row: usize| {
        let (sums, p) = (sums.row(row), p.row(row));
        (0..p.len())
            .map(|unit| f64::from((p[unit] - mean_p[unit]) * (sums[unit] - mean_sums[unit])))
            .sum::<f64>()
    };
    (0..p.rows()).map(of_row).sum::<f64>() / p.rows() as f64
}
