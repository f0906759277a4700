//! Annealed importance sampling (Salakhutdinov and Murray 2008) from several starts.
//!
//! An estimate exceeds the true ln Z by δ with probability at most e^−δ, but falls short by any
//! amount if its chains miss a mode. So among several starts the largest is the best.

use std::f64::consts::LN_2;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::{Doubt, Estimate, Estimator, Job, modes};
use crate::kernel::{Activation, BitRows, Noise, Precision, Vector, log_sum_exp, ones, softplus};
use crate::rbm::Sampler;

pub(super) const DATA_START: &str = "the data's pixel rates";
/// Two estimates this close, in nats, confirm each other.
const AGREEMENT: f64 = 1.0;
const MODES_KEPT: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// For live curves.
    Quick,
    /// The standard schedule.
    Full,
}

struct Budget {
    chains: usize,
    /// Stretches of evenly spaced β: where each ends, and its number of steps.
    stretches: &'static [(f64, usize)],
    search_chains: usize,
    search_steps: usize,
    mode_starts: usize,
}

impl Effort {
    fn budget(self) -> Budget {
        match self {
            Self::Quick => {
                Budget { chains: 20, stretches: &[(1.0, 1000)], search_chains: 100, search_steps: 400, mode_starts: 3 }
            }
            Self::Full => Budget {
                chains: 100,
                stretches: &[(0.5, 500), (0.9, 4000), (1.0, 10_000)],
                search_chains: 400,
                search_steps: 1000,
                mode_starts: 4,
            },
        }
    }

    /// The Gibbs steps of single chains that an estimate takes, without a repeat.
    pub(super) fn steps(self) -> usize {
        let budget = self.budget();
        budget.search_chains * budget.search_steps + (2 + budget.mode_starts) * budget.chains * budget.betas().len()
    }
}

impl Budget {
    fn betas(&self) -> Vec<f32> {
        let (mut betas, mut from) = (Vec::new(), 0.0);
        for &(to, steps) in self.stretches {
            betas.extend((1..=steps).map(|step| (from + (to - from) * step as f64 / steps as f64) as f32));
            from = to;
        }
        betas
    }
}

#[derive(Clone, Debug)]
pub struct StartEstimate {
    pub name: String,
    pub log_z: f64,
}

/// Independent pixels with biases `a`.
struct Start {
    name: String,
    a: Vector,
}

impl Start {
    fn from_rates(name: String, rates: impl Iterator<Item = f64>) -> Self {
        let logits: Vec<f32> = rates.map(|rate| (rate / (1.0 - rate)).ln() as f32).collect();
        Self { name, a: logits.as_slice().into() }
    }

    fn from_rows(name: &str, rows: &BitRows) -> Self {
        // As if a twentieth more rows had every pixel on, so that no pixel starts impossible.
        let extra = (0.05 * rows.len() as f64).max(1.0);
        let mut counts = vec![extra; rows.units()];
        rows.rows().flat_map(ones).for_each(|unit| counts[unit] += 1.0);
        Self::from_rates(name.to_owned(), counts.iter().map(|count| count / (rows.len() as f64 + 2.0 * extra)))
    }
}

pub(super) fn estimate(job: &Job<'_>, effort: Effort) -> Option<Estimate> {
    let (budget, tables) = (effort.budget(), job.rbm.tables(Precision::Sampling));
    let model = job.rbm.sampler(&tables);
    let steps_done = AtomicUsize::new(0);
    let advance = |steps: usize| {
        (job.go_on)((steps_done.fetch_add(steps, Ordering::Relaxed) as f64 / effort.steps() as f64).min(0.99))
    };

    let search = &|_| advance(budget.search_chains);
    let mut seen = modes::wander(model, budget.search_chains, budget.search_steps, job.noise.branch(0), search)?;
    let mut starts = vec![
        job.rows.map_or_else(
            || Start::from_rows("the model's own pixel rates", &seen),
            |rows| Start::from_rows(DATA_START, rows),
        ),
        Start { name: "uniform pixels".to_owned(), a: Vector::zeros(job.rbm.visible()) },
    ];
    let found = modes::deepest(model, &seen, MODES_KEPT);
    starts.extend(found.iter().take(budget.mode_starts).enumerate().map(|(rank, mode)| {
        Start::from_rates(
            format!("mode {}", rank + 1),
            mode.probabilities.iter().map(|&p| f64::from(p).clamp(0.02, 0.98)),
        )
    }));

    let run = |(index, start): (usize, &Start)| {
        let (log_z, ends) =
            anneal(model, &start.a, &budget, job.noise.branch(1 + index as u64), &|| advance(budget.chains))?;
        Some((StartEstimate { name: start.name.clone(), log_z }, ends))
    };
    let runs: Option<Vec<_>> = if job.parallel {
        starts.par_iter().enumerate().map(run).collect()
    } else {
        starts.iter().enumerate().map(run).collect()
    };
    let (mut estimates, ends): (Vec<StartEstimate>, Vec<BitRows>) = runs?.into_iter().unzip();
    if lead(&estimates).1 > AGREEMENT {
        let best = &starts[lead(&estimates).0];
        estimates.push(run((starts.len(), &Start { name: format!("{}, repeated", best.name), a: best.a.clone() }))?.0);
    }

    // Any state x proves ln Z ≥ −F(x). Annealing may have ended deeper than the search did.
    seen.reset(0);
    found.iter().for_each(|mode| seen.push(&mode.state));
    ends.iter().flat_map(BitRows::rows).for_each(|end| seen.push(end));
    let modes = modes::deepest(job.rbm.sampler(&job.rbm.tables(Precision::Full)), &seen, MODES_KEPT);
    let proven = log_sum_exp(modes.iter().map(|mode| -mode.free_energy));
    let (best, lead) = lead(&estimates);
    let log_z = estimates[best].log_z;
    let doubt = if proven - log_z > AGREEMENT {
        Some(Doubt::Disproved(proven - log_z))
    } else {
        (lead > AGREEMENT).then_some(Doubt::Unconfirmed(lead))
    };
    Some(Estimate { starts: estimates, modes, ..Estimate::new(Estimator::Ais(effort), log_z.max(proven), doubt) })
}

/// The largest estimate, and its lead over the next.
fn lead(estimates: &[StartEstimate]) -> (usize, f64) {
    let mut order: Vec<usize> = (0..estimates.len()).collect();
    order.sort_by(|&a, &b| estimates[b].log_z.total_cmp(&estimates[a].log_z));
    (order[0], estimates[order[0]].log_z - estimates[order[1]].log_z)
}

/// Anneals through `ln f_β(x) = (1−β)·xᵀa + β·xᵀd + Σᵢ softplus(β·(Cᵢx + bᵢ))`. Returns ln Z and the chains' ends.
fn anneal(
    model: Sampler<'_>,
    a: &Vector,
    budget: &Budget,
    noise: Noise,
    go_on: &dyn Fn() -> bool,
) -> Option<(f64, BitRows)> {
    let rbm = model.rbm;
    let (pixels, labels) = a.split_at(rbm.layout.independent_units());
    let of_labels = if labels.is_empty() { 0.0 } else { log_sum_exp(labels.iter().copied().map(f64::from)) };
    let log_z0 = pixels.iter().map(|&a| softplus(a.into())).sum::<f64>() + of_labels + rbm.hidden() as f64 * LN_2;
    let towards_model: Vec<f32> = rbm.visible_bias.iter().zip(a.iter()).map(|(d, a)| d - a).collect();
    let hidden_at = |beta: f32| Activation { gain: beta, bias_gain: beta, ..model.hidden() };

    let mut chains = model.chains(budget.chains);
    model.sample_visible(Activation { gain: 0.0, bias: a, ..model.visible() }, &mut chains, noise, 0);
    chains.sum_up(model.tables);
    let (mut log_weights, mut bias, mut previous) = (vec![0.0; budget.chains], a.clone(), 0.0);
    for (step, beta) in budget.betas().into_iter().enumerate() {
        go_on().then_some(())?;
        for (chain, log_weight) in log_weights.iter_mut().enumerate() {
            let from_bias: f32 = ones(chains.visible.states.row(chain)).map(|unit| towards_model[unit]).sum();
            *log_weight += f64::from((beta - previous) * from_bias)
                + hidden_at(beta).softplus_sum(&chains.hidden.sums, chain)
                - hidden_at(previous).softplus_sum(&chains.hidden.sums, chain);
        }
        bias.iter_mut().zip(a.iter()).zip(&towards_model).for_each(|((bias, a), towards)| *bias = a + beta * towards);
        let visible = Activation { gain: beta, bias: &bias, ..model.visible() };
        model.step_with(hidden_at(beta), visible, &mut chains, noise.branch(step as u64), 0);
        previous = beta;
    }
    Some((log_z0 + log_sum_exp(log_weights) - (budget.chains as f64).ln(), chains.visible.states))
}
