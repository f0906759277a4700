//! A model so small that the probability of every image is known.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::{check_exact, exact};
use crate::data::Dataset;
use crate::kernel::{BitRows, Precision};
use crate::rbm::Rbm;

#[derive(Serialize, Deserialize)]
pub struct Whole {
    pub log_z: f64,
    /// For bars and stripes, each valid image once, with its probability.
    pub valid: Vec<(Vec<f32>, f64)>,
}

impl Whole {
    /// `None` if the model is too large.
    pub fn of(rbm: &Rbm, data: &Dataset) -> Option<Self> {
        check_exact(rbm.layout, rbm.hidden()).ok()?;
        let log_z = exact::log_z(rbm, &|_| true)?;
        let (mut seen, mut images) = (HashSet::new(), BitRows::zeros(0, rbm.visible()));
        data.train
            .bits
            .rows()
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::experiment::Settings;
    use crate::rbm::{Layout, random};

    #[test]
    fn a_model_that_knows_nothing_gives_valid_images_their_share_of_all() {
        let data = Dataset::load(
            &Settings {
                source: "bas3".to_owned(),
                ..Settings::default()
            },
            &|_| true,
        )
        .unwrap();
        let whole = Whole::of(
            &random(
                Layout {
                    width: 3,
                    height: 3,
                    classes: 0,
                    softmax: false,
                },
                4,
                1e-7,
                0,
            ),
            &data,
        )
        .unwrap();
        assert!(whole.valid.len() == 14 && (whole.on_valid() - 14.0 / 512.0).abs() < 1e-6);
    }
}
