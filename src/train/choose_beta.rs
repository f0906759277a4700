//! `beta = "auto"`: the decay at which rows held out of training would gain nothing from larger or smaller weights.
//!
//! Decay balances the gradient, `G = λ·C`. On held-out rows the gradient differs only in its data phase, so the
//! likelihood of those rows is level along `C` when
//!
//! ```text
//! λ = (fit of trained rows − fit of held-out rows) / Σ C²        fit = mean Σᵢ (pᵢ − p̄ᵢ)·(Cᵢx − Cᵢx̄)
//! ```
//!
//! The model's own phase cancels, so this needs no ln Z.

use rand::seq::SliceRandom;

use super::{Purpose, Snapshot};
use crate::data::Split;
use crate::kernel::{Matrix, Tables, links_in_memory_order};

/// One row in this many is held out.
const HELD_ONE_IN: usize = 5;
const MOST_ROWS_COMPARED: usize = 1000;
/// β is revised this many times at most, and never more often than every few batches.
const REVISIONS: u64 = 200;
const FEWEST_BATCHES_BETWEEN: u64 = 10;
/// The share of the way to its new value that β goes in one revision.
const STEP: f64 = 0.1;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ChosenBeta {
    pub beta: f64,
    /// From this many rows on, β stays as it is and every row trains.
    pub settled_at: u64,
}

impl ChosenBeta {
    /// It is chosen during the first half of what is left of the run.
    pub(super) fn new(rows: u64, end: u64) -> Self {
        Self { beta: 0.0, settled_at: rows.midpoint(end) }
    }
}

/// The training rows, split by the run's seed.
#[derive(Clone)]
pub(super) struct HeldOut {
    held: Vec<u32>,
    kept: Vec<u32>,
}

impl HeldOut {
    pub fn new(rows: usize, seed: u64) -> Self {
        let mut kept: Vec<u32> = (0..rows as u32).collect();
        kept.shuffle(&mut Purpose::HoldingOut.noise(seed, 0).rng());
        let mut held = kept.split_off(rows - (rows / HELD_ONE_IN).min(MOST_ROWS_COMPARED));
        held.sort_unstable();
        Self { held, kept }
    }

    /// Kept rows take turns to stand in for held ones, so that an epoch keeps its length.
    pub fn replace_in(&self, order: &mut [u32], epoch: u64) {
        for row in order {
            if let Ok(place) = self.held.binary_search(row) {
                *row = self.kept[(epoch as usize * self.held.len() + place) % self.kept.len()];
            }
        }
    }

    /// Called after a batch of `batch` rows.
    pub fn revise(&self, state: &mut Snapshot, batch: u64, tables: &Tables, data: &Split) {
        let Some(chosen) = state.chosen_beta.filter(|_| !self.held.is_empty()) else { return };
        let between =
            (chosen.settled_at / REVISIONS).max(FEWEST_BATCHES_BETWEEN * state.settings.batch.min(data.len()) as u64);
        if state.rows % between >= batch {
            return;
        }
        let (rbm, settings) = (&state.rbm, &state.settings);
        let [trained, held] = [&self.kept, &self.held].map(|rows| {
            let write = |place: usize, values: &mut [f32]| data.write_row(rows[place] as usize, values);
            rbm.sampler(tables).features(&Matrix::from_rows(rows.len().min(MOST_ROWS_COMPARED), rbm.visible(), write))
        });
        let centres = (column_means(&trained.0), column_means(&trained.1));
        let squares: f64 = links_in_memory_order(rbm.hidden(), rbm.visible())
            .map(|(unit, pixel)| f64::from(rbm.acting(unit, pixel)).powi(2))
            .sum();
        let decay = settings.alpha * (fit(&trained, &centres) - fit(&held, &centres)) / squares.max(1e-12);
        let wanted = (decay - settings.decay) * (rbm.hidden() * rbm.visible()) as f64 / 2.0;
        state.chosen_beta = Some(ChosenBeta { beta: (chosen.beta + STEP * (wanted - chosen.beta)).max(0.0), ..chosen });
    }
}

fn column_means(matrix: &Matrix) -> Vec<f32> {
    let mut means = vec![0.0; matrix.units()];
    for row in 0..matrix.rows() {
        means.iter_mut().zip(matrix.row(row)).for_each(|(mean, value)| *mean += value / matrix.rows() as f32);
    }
    means
}

fn fit((sums, p): &(Matrix, Matrix), (mean_sums, mean_p): &(Vec<f32>, Vec<f32>)) -> f64 {
    let of_row = |row: usize| {
        let (sums, p) = (sums.row(row), p.row(row));
        (0..p.len()).map(|unit| f64::from((p[unit] - mean_p[unit]) * (sums[unit] - mean_sums[unit]))).sum::<f64>()
    };
    (0..p.rows()).map(of_row).sum::<f64>() / p.rows() as f64
}
