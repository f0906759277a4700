//! How quickly a Gibbs chain forgets where it was.
//!
//! ```text
//! ρ(t) = 1 − D(t) / D(∞)        τ = 1 + 2 Σ ρ(t)
//! ```
//!
//! `D(t)` is the mean squared distance between a chain's visible states `t` steps apart, and `D(∞)` is that between
//! two chains. So `ρ` is the autocorrelation of the whole visible layer, and chains that are stuck in different modes
//! keep it high. The autocorrelation of the energy would miss modes of equal depth.

use serde::{Deserialize, Serialize};

use super::{Metric, Values, spread_rows};
use crate::dataset::Dataset;
use crate::kernel::{BitRows, Precision, RandomStream};
use crate::rbm::Rbm;

const CHAINS: usize = 32;
/// Chains are lengthened, from the first of these numbers of steps to the second, while the model's size allows.
const LENGTHS: [usize; 2] = [128, 8192];
/// The most steps times links that one chain may take, and the most words that all its states may fill.
const MOST_WORK: usize = 800_000_000;
const MOST_WORDS: usize = 1 << 17;
/// The sum ends where the autocorrelation falls below this, since noise would outweigh the later terms.
const FORGOTTEN: f64 = 0.01;
/// Chains this many times as long as `τ` give a reliable value, and a precise one.
const RELIABLE_LENGTH: f64 = 10.0;
const PRECISE_LENGTH: f64 = 100.0;
/// A mean distance is taken over at most this many steps of each chain.
const MOST_ORIGINS: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mixing {
    /// The integrated autocorrelation time `τ`: the Gibbs steps that give as much as one independent sample.
    pub time: f64,
    /// False if the chains were too short to tell. The true time is then probably longer.
    pub is_reliable: bool,
    /// The length of each chain.
    pub steps: usize,
}

impl Mixing {
    /// The chains start at training rows if there are any, and otherwise at noise.
    pub fn of(rbm: &Rbm, data: &Dataset, stream: RandomStream) -> Self {
        let tables = rbm.tables(Precision::Sampling);
        let model = rbm.gibbs(&tables);
        let mut chains = model.chains(CHAINS);
        chains.visible.states = match &data.train {
            Some(split) => {
                let rows = spread_rows(split, CHAINS);
                split.bits.with_rows(
                    rows.iter()
                        .cycle()
                        .take(CHAINS)
                        .map(|&row| split.bits.row(row)),
                )
            }
            None => rbm.layout.noise(CHAINS, stream.branch(u64::MAX)),
        };
        chains.update_hidden_sums(&tables);
        let longest = (MOST_WORK / (rbm.hidden() * rbm.visible()))
            .min(MOST_WORDS / chains.visible.states.stride())
            .min(LENGTHS[1]);
        let mut history = Vec::new();
        loop {
            for step in history.len()..(2 * history.len()).max(LENGTHS[0]) {
                model.step_with(
                    model.hidden(),
                    model.visible(),
                    &mut chains,
                    stream.branch(step as u64),
                    0,
                );
                history.push(chains.visible.states.clone());
            }
            // The first quarter is left out, since the chains are still leaving their starts.
            let (steps, settled) = (history.len(), &history[history.len() / 4..]);
            let (time, has_forgotten) = autocorrelation_time(settled);
            let lasts = |times: f64| has_forgotten && settled.len() as f64 >= times * time;
            if lasts(PRECISE_LENGTH) || 2 * steps > longest {
                return Self {
                    time,
                    is_reliable: lasts(RELIABLE_LENGTH),
                    steps,
                };
            }
        }
    }

    pub fn write_to(self, values: &mut Values) {
        values.set(Metric::MixingTime, self.time);
        values.set(Metric::MixingReliable, self.is_reliable.into());
    }
}

/// The mean distance from each chain's state to that of the chain `shift` places on, `lag` steps later.
fn mean_distance(history: &[BitRows], lag: usize, shift: usize) -> f64 {
    let origins = (0..history.len() - lag).step_by((history.len() - lag).div_ceil(MOST_ORIGINS));
    let of_step = |step: usize| {
        let (now, later) = (&history[step], &history[step + lag]);
        let other = |chain: usize| later.row((chain + shift * (1 + step % (CHAINS - 1))) % CHAINS);
        (0..CHAINS)
            .map(|chain| f64::from(now.distance(now.row(chain), other(chain))))
            .sum::<f64>()
    };
    origins.clone().map(of_step).sum::<f64>() / (origins.len() * CHAINS) as f64
}

/// Returns `τ`, and whether the autocorrelation died away within half the history.
fn autocorrelation_time(history: &[BitRows]) -> (f64, bool) {
    let between_chains = mean_distance(history, 0, 1);
    let (mut time, mut lag, mut correlation) = (0.0, 0, 1.0);
    // The lags grow further apart, and the trapezium rule sums the terms between them.
    while between_chains > 0.0 && lag < history.len() / 2 {
        let next = lag + 1 + lag / 4;
        let later = 1.0 - mean_distance(history, next, 0) / between_chains;
        time += (next - lag) as f64 * (correlation + later.max(0.0));
        if later < FORGOTTEN {
            return (time, true);
        }
        (lag, correlation) = (next, later);
    }
    (time.max(1.0), false)
}
