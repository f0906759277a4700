//! Completing a damaged image: hold the known pixels, and run Gibbs sampling on the rest.

use serde::{Deserialize, Serialize};

use super::Gibbs;
use crate::kernel::{BitRows, Matrix, RandomStream};

const CHAINS: usize = 64;
/// Chains settle for this many steps, and are then averaged over as many again.
const SETTLING_STEPS: u64 = 30;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Completion {
    /// Each pixel's probability of being on.
    pub pixels: Vec<f32>,
    /// For each class, the share of the completed images that the exact rule gives to it.
    pub votes: Vec<f32>,
}

impl Gibbs<'_> {
    /// `known` has an entry for each pixel.
    pub fn complete(&self, known: &[Option<bool>], stream: RandomStream) -> Completion {
        let (mut chains, mut probabilities) =
            (self.chains(CHAINS), Matrix::zeros(0, self.rbm.visible()));
        let hold = |states: &mut BitRows| {
            for (pixel, on) in known
                .iter()
                .enumerate()
                .filter_map(|(pixel, on)| Some((pixel, (*on)?)))
            {
                (0..CHAINS).for_each(|chain| states.set(chain, pixel, on));
            }
        };
        let mut totals = vec![0.0; known.len()];
        hold(&mut chains.visible.states);
        for step in 0..2 * SETTLING_STEPS {
            chains.update_hidden_sums(self.tables);
            self.gibbs_step(&mut chains, stream.branch(step), 0);
            hold(&mut chains.visible.states);
            if step >= SETTLING_STEPS {
                self.visible()
                    .probabilities(&chains.visible.sums, &mut probabilities);
                for chain in 0..CHAINS {
                    totals
                        .iter_mut()
                        .zip(probabilities.row(chain))
                        .for_each(|(total, p)| *total += p);
                }
            }
        }
        let mean = |(known, total): (&Option<bool>, f32)| {
            known.map_or(total / (CHAINS as u64 * SETTLING_STEPS) as f32, f32::from)
        };
        let mut votes = vec![0.0; self.rbm.layout.classes];
        if !votes.is_empty() {
            self.predict(&chains.visible.states)
                .iter()
                .for_each(|prediction| votes[prediction.exact] += 1.0 / CHAINS as f32);
        }
        Completion {
            pixels: known.iter().zip(totals).map(mean).collect(),
            votes,
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::kernel::{BitRows, Precision, RandomStream};
    use crate::rbm::{VisibleLayer, random};

    #[test]
    fn completion_gives_the_conditional_probabilities() {
        let rbm = random(
            VisibleLayer {
                columns: None,
                width: 4,
                height: 1,
                classes: 0,
                softmax: false,
            },
            3,
            2.0,
            5,
        );
        let tables = rbm.tables(Precision::Full);
        let model = rbm.gibbs(&tables);
        let ways = BitRows::from_fn(4, 4, |way, pixel| {
            [true, way & 1 == 1, false, way & 2 == 2][pixel]
        });
        let odds: Vec<f64> = model
            .free_energies(&ways)
            .iter()
            .map(|energy| libm::exp(-energy))
            .collect();
        let total: f64 = odds.iter().sum();
        let exact = [
            1.0,
            (odds[1] + odds[3]) / total,
            0.0,
            (odds[2] + odds[3]) / total,
        ];
        let completion =
            model.complete(&[Some(true), None, Some(false), None], RandomStream::new(0));
        assert!(
            completion
                .pixels
                .iter()
                .zip(exact)
                .all(|(&p, exact)| (f64::from(p) - exact).abs() < 0.03)
        );
    }
}
