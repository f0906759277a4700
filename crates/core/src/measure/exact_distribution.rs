//! A model so small that the probability of every image is known.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::{check_exact, exact};
use crate::dataset::Dataset;
use crate::kernel::{BitRows, Precision};
use crate::rbm::Rbm;

#[derive(Serialize, Deserialize)]
pub struct ExactDistribution {
    pub log_z: f64,
    /// For bars and stripes, each valid image once, with its probability.
    pub valid: Vec<(Vec<f32>, f64)>,
}

impl ExactDistribution {
    /// `None` if the model is too large.
    pub fn of(rbm: &Rbm, data: &Dataset) -> Option<Self> {
        check_exact(&rbm.layout, rbm.hidden()).ok()?;
        let log_z = exact::log_z(rbm, &|_| true)?;
        let (mut seen, mut images) = (HashSet::new(), rbm.layout.states(0));
        data.training_bits()
            .into_iter()
            .flat_map(BitRows::rows)
            .filter(|row| data.entropy.is_some() && seen.insert(*row))
            .for_each(|row| images.push(row));
        let energies = rbm
            .gibbs(&rbm.tables(Precision::Full))
            .free_energies(&images);
        let valid = energies
            .iter()
            .enumerate()
            .map(|(row, energy)| (images.values(row), (-energy - log_z).exp()));
        Some(Self {
            log_z,
            valid: valid.collect(),
        })
    }

    pub fn on_valid(&self) -> f64 {
        self.valid.iter().map(|(_, probability)| probability).sum()
    }
}
