//! Everything that one batch did, as the trainer itself computed it.

use super::Snapshot;
use crate::kernel::{BitRows, Discriminative, Matrix, Rates, Vector};

pub struct Trace {
    pub before: Snapshot,
    pub after: Snapshot,
    pub rates: Rates,
    /// The fraction of the epochs that was done before the batch.
    pub progress: f64,
    pub x: Matrix,
    pub p: Matrix,
    /// `h` and then `x̃` of each Gibbs step.
    pub steps: Vec<(BitRows, BitRows)>,
    /// Where the chains ended, after any swaps. Discriminative training has none.
    pub chain_x: BitRows,
    pub chain_p: Matrix,
    /// Present unless training is generative.
    pub guess: Option<Guess>,
    pub centered: Option<Centered>,
}

/// The model's predictions for each row when the label is withheld.
pub struct Guess {
    /// `P(c|x)`.
    pub classes: Matrix,
    /// `q = Σ_c P(c|x)·P(h|x, c)`.
    pub q: Matrix,
    pub generative_share: f32,
}

impl Guess {
    pub(super) fn new(p: &Matrix, gradient: &Discriminative, classes: Matrix) -> Self {
        let generative_share = gradient.generative_share;
        let q = Matrix::from_rows(p.rows(), p.units(), |row, q| {
            for (q, (p, term)) in q
                .iter_mut()
                .zip(p.row(row).iter().zip(gradient.rows.row(row)))
            {
                *q = (1.0 + generative_share) * p - term;
            }
        });
        Self {
            classes,
            q,
            generative_share,
        }
    }
}

/// `μ` and `ν`, and the biases' plain gradients `Δd` and `Δb`.
pub struct Centered {
    pub visible_mean: Vec<f32>,
    pub hidden_mean: Vector,
    pub visible_gradient: Vector,
    pub hidden_gradient: Vector,
}

impl Trace {
    pub fn rows(&self) -> usize {
        self.x.rows()
    }

    /// A row's class, if the data has labels.
    pub fn label(&self, row: usize) -> Option<usize> {
        let labels = &self.x.row(row)[self.before.rbm.layout.data_units()..];
        labels.iter().position(|&unit| unit == 1.0)
    }

    /// `p·x` of one link, for each row.
    pub fn data_terms(&self, unit: usize, pixel: usize) -> impl Iterator<Item = f32> {
        (0..self.rows()).map(move |row| self.p.row(row)[unit] * self.x.row(row)[pixel])
    }

    /// `p̃·x̃` of one link, for each chain.
    pub fn model_terms(&self, unit: usize, pixel: usize) -> impl Iterator<Item = f32> {
        let lit = move |chain: usize| {
            self.chain_x
                .entries(chain)
                .find(|&(unit, _)| unit == pixel)
                .map_or(0.0, |(_, value)| value)
        };
        (0..self.chain_x.len()).map(move |chain| self.chain_p.row(chain)[unit] * lit(chain))
    }

    /// `q·x` of a link to a pixel, for each row.
    pub fn guess_terms(&self, unit: usize, pixel: usize) -> impl Iterator<Item = f32> {
        self.guess.iter().flat_map(move |guess| {
            (0..self.rows()).map(move |row| guess.q.row(row)[unit] * self.x.row(row)[pixel])
        })
    }

    pub fn data_phase(&self, unit: usize, pixel: usize) -> f32 {
        self.data_terms(unit, pixel).sum::<f32>() / self.rows() as f32
    }

    pub fn model_phase(&self, unit: usize, pixel: usize) -> f32 {
        self.model_terms(unit, pixel).sum::<f32>() / self.chain_x.len().max(1) as f32
    }

    pub fn guess_phase(&self, unit: usize, pixel: usize) -> f32 {
        self.guess_terms(unit, pixel).sum::<f32>() / self.rows() as f32
    }

    /// One link's gradient before centering.
    pub fn plain_gradient(&self, unit: usize, pixel: usize) -> f32 {
        let data = self.data_phase(unit, pixel);
        let generative = data - self.model_phase(unit, pixel);
        self.guess.as_ref().map_or(generative, |guess| {
            data - self.guess_phase(unit, pixel) + guess.generative_share * generative
        })
    }

    pub fn gradient(&self, unit: usize, pixel: usize) -> f32 {
        let of_means = self.centered.as_ref().map_or(0.0, |of| {
            of.hidden_mean[unit] * of.visible_gradient[pixel]
                + of.hidden_gradient[unit] * of.visible_mean[pixel]
        });
        self.plain_gradient(unit, pixel) - of_means
    }

    pub fn weight_change(&self, unit: usize, pixel: usize) -> f32 {
        self.after.rbm.link_weight(unit, pixel) - self.before.rbm.link_weight(unit, pixel)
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
