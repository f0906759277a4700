//! Everything that one batch did, as the trainer itself computed it.

use super::Snapshot;
use crate::kernel::{BitRows, Matrix, Rates};

pub struct Trace {
    pub before: Snapshot,
    pub after: Snapshot,
    pub rates: Rates,
    /// The share of the epochs that was done before it.
    pub progress: f64,
    pub x: Matrix,
    pub p: Matrix,
    /// `h` and then `x̃` of each Gibbs step.
    pub steps: Vec<(BitRows, BitRows)>,
    pub chain_p: Matrix,
}

impl Trace {
    pub fn rows(&self) -> usize {
        self.x.rows()
    }

    /// `p·x` of one link, for each row.
    pub fn data_terms(&self, unit: usize, pixel: usize) -> impl Iterator<Item = f32> {
        (0..self.rows()).map(move |row| self.p.row(row)[unit] * self.x.row(row)[pixel])
    }

    /// `p̃·x̃` of one link, for each row.
    pub fn model_terms(&self, unit: usize, pixel: usize) -> impl Iterator<Item = f32> {
        let lit = move |row: usize| self.steps.last().is_some_and(|(_, x)| x.get(row, pixel));
        (0..self.rows()).map(move |row| self.chain_p.row(row)[unit] * f32::from(lit(row)))
    }

    pub fn data_phase(&self, unit: usize, pixel: usize) -> f32 {
        self.data_terms(unit, pixel).sum::<f32>() / self.rows() as f32
    }

    pub fn model_phase(&self, unit: usize, pixel: usize) -> f32 {
        self.model_terms(unit, pixel).sum::<f32>() / self.rows() as f32
    }

    pub fn gradient(&self, unit: usize, pixel: usize) -> f32 {
        self.data_phase(unit, pixel) - self.model_phase(unit, pixel)
    }

    pub fn weight_change(&self, unit: usize, pixel: usize) -> f32 {
        self.after.rbm.weights.get(unit, pixel) - self.before.rbm.weights.get(unit, pixel)
    }

    pub fn score_change(&self, unit: usize, pixel: usize) -> f32 {
        let both = self.before.scores().zip(self.after.scores());
        both.map_or(0.0, |(before, after)| {
            after.values.get(unit, pixel) - before.values.get(unit, pixel)
        })
    }

    /// The (unit, pixel) of each link that switched.
    pub fn switched(&self) -> impl Iterator<Item = (usize, usize)> {
        self.after.rbm.mask.differences(&self.before.rbm.mask)
    }
}
