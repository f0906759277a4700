//! The thesis's Monte Carlo estimator: `Z = 2^X / mean exp(F(x))` over samples from the model.
//!
//! That is `1/Z = mean q(x)·exp(F(x))` for a uniform `q`. For a real column, `q` is a standard normal.

use super::EstimateRequest;
use crate::kernel::Vector;
use crate::kernel::{Activation, Precision, log_sum_exp};
use crate::rbm::IndependentUnits;

const CHAINS: usize = 10;
const BURN_IN: usize = 100;

pub(super) fn log_z(job: &EstimateRequest<'_>, samples: usize) -> Option<f64> {
    let (rbm, tables) = (job.rbm, job.rbm.tables(Precision::Full));
    let model = rbm.gibbs(&tables);
    let between = ((rbm.visible() as f64).ln() as usize).max(1);
    let mut chains = model.chains(CHAINS);
    let neutral = IndependentUnits {
        visible_bias: rbm.layout.neutral_bias(),
        hidden_bias: Vector::zeros(0),
    };
    let coin = Activation {
        gain: 0.0,
        bias: &neutral.visible_bias,
        ..model.visible()
    };
    model.sample_visible(coin.draw(job.stream, 0), &mut chains);
    chains.update_hidden_sums(&tables);
    let (mut total, mut taken) = (f64::NEG_INFINITY, 0);
    for step in 1.. {
        model.gibbs_step(&mut chains, job.stream.branch(step as u64), 0);
        if step >= BURN_IN && step % between == 0 {
            let count = CHAINS.min(samples - taken);
            let term = |chain: usize| {
                let state = chains.visible.states.row(chain);
                model.free_energy(&chains, chain)
                    + rbm.layout.bias_term(&neutral.visible_bias, state)
            };
            total = log_sum_exp((0..count).map(term).chain([total]));
            taken += count;
        }
        if taken == samples {
            break;
        }
        (job.on_progress)(taken as f64 / samples as f64).then_some(())?;
    }
    Some(neutral.log_z(&rbm.layout) - (total - (samples as f64).ln()))
}
