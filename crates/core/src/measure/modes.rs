//! The likeliest visible states, which show where a model's probability lies.

use serde::{Deserialize, Serialize};

use crate::kernel::{Activation, BitRows, Matrix, RandomStream};
use crate::rbm::Gibbs;

/// Each round of the descent can only lower the free energy, and a few reach the bottom.
const DESCENT_ROUNDS: usize = 4;

/// A visible state at a local minimum of the free energy.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mode {
    pub state: Vec<u64>,
    pub free_energy: f64,
}

impl Mode {
    /// The probability of this one state. With real columns it is a density.
    pub fn share(&self, log_z: f64) -> f64 {
        (-self.free_energy - log_z).exp()
    }
}

/// Descends the free energy from each state, and returns up to `count` of the lowest results, lowest first and without
/// near-copies.
pub fn deepest(model: Gibbs<'_>, states: &BitRows, count: usize) -> Vec<Mode> {
    let layout = &model.rbm.layout;
    let mut chains = model.chains(states.len());
    let mut hidden = Matrix::zeros(0, model.rbm.hidden());
    chains.visible.states.copy_from(states);
    // At this gain, sampling picks the likeliest state. For given hidden probabilities, that lowers a tight bound on F.
    let frozen = Activation {
        gain: 1e4,
        bias_gain: 1e4,
        ..model.visible()
    };
    for _ in 0..DESCENT_ROUNDS {
        chains.update_hidden_sums(model.tables);
        model
            .hidden()
            .probabilities(&chains.hidden.sums, &mut hidden);
        model
            .tables
            .multiply_down(&hidden, &mut chains.visible.sums);
        model.sample_visible(frozen.draw(RandomStream::new(0), 0), &mut chains);
    }
    let bottoms = &chains.visible.states;
    let mut by_depth: Vec<(usize, f64)> = model
        .free_energies(bottoms)
        .into_iter()
        .enumerate()
        .collect();
    by_depth.sort_by(|a, b| a.1.total_cmp(&b.1));

    let mut modes: Vec<Mode> = Vec::new();
    for (row, free_energy) in by_depth {
        let values = bottoms.values(row);
        let distance = |mode: &Mode| {
            let of_mode = bottoms.with_rows([&mode.state[..]]).values(0);
            of_mode
                .iter()
                .zip(&values)
                .map(|(a, b)| (a - b).abs())
                .sum::<f32>()
        };
        if modes.len() < count
            && modes
                .iter()
                .all(|mode| distance(mode) as usize > layout.units() / 20)
        {
            modes.push(Mode {
                state: bottoms.row(row).to_vec(),
                free_energy,
            });
        }
    }
    modes
}
