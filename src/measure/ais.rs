//! Annealed importance sampling (Salakhutdinov and Murray 2008) from several starts.
//!
//! An estimate exceeds the true ln Z by δ with probability at most e^−δ, but falls short by any
//! amount if its chains miss a mode. So among several starts the largest is the best.

use std::f64::consts::LN_2;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::modes::Mode;
use super::{Doubt, Estimate, Estimator, Job, modes};
use crate::kernel::{Activation, BitRows, Noise, Precision, Vector, log_sum_exp, ones, softplus};
use crate::rbm::Sampler;

pub(super) const DATA_START: &str = "the data's pixel rates";
/// Two estimates this close, in nats, confirm each other.
const AGREEMENT: f64 = 1.0;
/// A gap of this many nats is more than the noise of an estimate.
pub(super) const BEYOND_NOISE: f64 = 2.0;
const MODES_KEPT: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// For live curves.
    Quick,
    /// The standard schedule.
    Full,
}

/// The chains of one annealing, and its stretches of evenly spaced β: where each ends, and its steps.
#[derive(Clone, Copy)]
struct Annealing {
    chains: usize,
    stretches: &'static [(f64, usize)],
}

const GLANCE: Annealing = Annealing { chains: 6, stretches: &[(1.0, 400)] };
const QUICK: Annealing = Annealing { chains: 20, stretches: &[(1.0, 1000)] };
const STANDARD: Annealing = Annealing { chains: 100, stretches: &[(0.5, 500), (0.9, 4000), (1.0, 10_000)] };

impl Annealing {
    fn betas(self) -> Vec<f32> {
        let (mut betas, mut from) = (Vec::new(), 0.0);
        for &(to, steps) in self.stretches {
            betas.extend((1..=steps).map(|step| (from + (to - from) * step as f64 / steps as f64) as f32));
            from = to;
        }
        betas
    }

    fn steps(self) -> usize {
        self.chains * self.stretches.iter().map(|(_, steps)| steps).sum::<usize>()
    }
}

/// Every start gets a short annealing, and only the best few a long one.
struct Budget {
    search_chains: usize,
    search_steps: usize,
    mode_starts: usize,
    /// Starts made from where the best chains so far ended, which finds broad modes that hold no deep state.
    followed_starts: usize,
    heat: Annealing,
    finalists: usize,
    last: Annealing,
}

impl Effort {
    fn budget(self) -> Budget {
        let (search_chains, search_steps, mode_starts, followed_starts, heat, finalists, last) = match self {
            Self::Quick => (50, 200, 3, 0, GLANCE, 1, QUICK),
            Self::Full => (400, 1000, 8, 6, QUICK, 4, STANDARD),
        };
        Budget { search_chains, search_steps, mode_starts, followed_starts, heat, finalists, last }
    }

    /// The Gibbs steps of single chains that an estimate takes, with one repeat.
    pub(super) fn steps(self) -> usize {
        let budget = self.budget();
        let heats = (3 + budget.mode_starts + budget.followed_starts) * budget.heat.steps();
        budget.search_chains * budget.search_steps + heats + (budget.finalists + 1) * budget.last.steps()
    }
}

#[derive(Clone, Debug)]
pub struct StartEstimate {
    pub name: String,
    pub log_z: f64,
    /// Whether it had the long annealing.
    pub is_finalist: bool,
}

/// Independent pixels with biases `a`.
#[derive(Clone)]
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

/// A start with what annealing from it gave.
struct Entrant {
    start: Start,
    log_z: f64,
    is_finalist: bool,
    /// Where the better half of its chains ended.
    ends: BitRows,
}

pub(super) fn estimate(job: &Job<'_>, effort: Effort) -> Option<Estimate> {
    let (budget, tables) = (effort.budget(), job.rbm.tables(Precision::Sampling));
    let model = job.rbm.sampler(&tables);
    let (steps_done, all_steps) = (AtomicUsize::new(0), effort.steps() as f64);
    let advance =
        |steps: usize| (job.go_on)((steps_done.fetch_add(steps, Ordering::Relaxed) as f64 / all_steps).min(0.99));
    let mut rounds = 0;
    let mut enter = |entrants: &mut Vec<Entrant>, starts: Vec<Start>, is_finalist: bool| {
        rounds += 1;
        let (annealing, noise) = (if is_finalist { budget.last } else { budget.heat }, job.noise.branch(rounds));
        let run = |(index, start): (usize, Start)| {
            let (log_z, ends) =
                anneal(model, &start.a, annealing, noise.branch(index as u64), &|| advance(annealing.chains))?;
            Some(Entrant { start, log_z, is_finalist, ends })
        };
        let new: Option<Vec<Entrant>> = if job.parallel {
            starts.into_par_iter().enumerate().map(run).collect()
        } else {
            starts.into_iter().enumerate().map(run).collect()
        };
        entrants.extend(new?);
        entrants.sort_by(|a, b| b.log_z.total_cmp(&a.log_z));
        Some(())
    };

    let search = &|_| advance(budget.search_chains);
    let mut seen = modes::wander(model, budget.search_chains, budget.search_steps, job.noise.branch(0), search)?;
    let found = modes::deepest(model, &seen, MODES_KEPT);
    let mut entrants = Vec::new();
    enter(&mut entrants, first_starts(job, &seen, &found[..budget.mode_starts.min(found.len())]), false)?;
    for round in 1..=budget.followed_starts {
        let followed = Start::from_rows(&format!("the best chains' ends, round {round}"), &entrants[0].ends);
        enter(&mut entrants, vec![followed], false)?;
    }
    // The data start is what others would use, so the full estimate always says what it gives.
    let is_seeded = |entrant: &&Entrant| effort == Effort::Full && entrant.start.name == DATA_START;
    let ranked = entrants.iter().filter(is_seeded).chain(entrants.iter().filter(|entrant| !is_seeded(entrant)));
    let finalists: Vec<Start> = ranked.take(budget.finalists).map(|entrant| entrant.start.clone()).collect();
    // A short annealing may confirm a quick estimate. In a full one the long annealing replaces it.
    entrants.retain(|entrant| {
        effort == Effort::Quick || finalists.iter().all(|finalist| finalist.name != entrant.start.name)
    });
    enter(&mut entrants, finalists, true)?;
    if verdict(&entrants, effort).1 > AGREEMENT {
        let again = Start { name: format!("{}, repeated", entrants[0].start.name), ..entrants[0].start.clone() };
        enter(&mut entrants, vec![again], true)?;
    }

    // Any state x proves ln Z ≥ −F(x). Annealing may have ended deeper than the search did.
    seen.reset(0);
    found.iter().for_each(|mode| seen.push(&mode.state));
    entrants.iter().flat_map(|entrant| entrant.ends.rows()).for_each(|end| seen.push(end));
    let modes = modes::deepest(job.rbm.sampler(&job.rbm.tables(Precision::Full)), &seen, MODES_KEPT);
    let (proven, (log_z, gap)) = (log_sum_exp(modes.iter().map(|mode| -mode.free_energy)), verdict(&entrants, effort));
    let doubt = if proven - log_z > AGREEMENT {
        Some(Doubt::Disproved(proven - log_z))
    } else {
        (gap > AGREEMENT).then_some(Doubt::Unconfirmed(gap))
    };
    let starts = entrants.into_iter().map(|Entrant { start, log_z, is_finalist, .. }| StartEstimate {
        name: start.name,
        log_z,
        is_finalist,
    });
    Some(Estimate {
        starts: starts.collect(),
        modes,
        ..Estimate::new(Estimator::Ais(effort), log_z.max(proven), doubt)
    })
}

/// The largest estimate, and its distance from the nearest other that may confirm it. `entrants` are
/// sorted. A short annealing is noisy, so it wins only by a clear margin.
fn verdict(entrants: &[Entrant], effort: Effort) -> (f64, f64) {
    let best_long = entrants.iter().position(|entrant| entrant.is_finalist).unwrap_or(0);
    let best = if entrants[0].log_z > entrants[best_long].log_z + BEYOND_NOISE { 0 } else { best_long };
    let others = entrants
        .iter()
        .enumerate()
        .filter(|(place, other)| *place != best && (other.is_finalist || effort == Effort::Quick));
    (entrants[best].log_z, others.map(|(_, other)| (other.log_z - entrants[best].log_z).abs()).fold(f64::MAX, f64::min))
}

/// `wandered` is where the search's chains ended.
fn first_starts(job: &Job<'_>, wandered: &BitRows, modes: &[Mode]) -> Vec<Start> {
    let mut starts = vec![Start { name: "uniform pixels".to_owned(), a: Vector::zeros(job.rbm.visible()) }];
    match job.rows {
        Some(rows) => starts.push(Start::from_rows(DATA_START, rows)),
        None => starts.extend([
            Start::from_rows("the model's own pixel rates", wandered),
            Start { name: "the visible biases".to_owned(), a: job.rbm.visible_bias.clone() },
        ]),
    }
    starts.extend(modes.iter().enumerate().map(|(rank, mode)| {
        Start::from_rates(
            format!("mode {}", rank + 1),
            mode.probabilities.iter().map(|&p| f64::from(p).clamp(0.02, 0.98)),
        )
    }));
    starts
}

/// Anneals through `ln f_β(x) = (1−β)·xᵀa + β·xᵀd + Σᵢ softplus(β·(Cᵢx + bᵢ))`. Returns ln Z, and
/// where the half of the chains with the largest weights ended.
fn anneal(
    model: Sampler<'_>,
    a: &Vector,
    annealing: Annealing,
    noise: Noise,
    go_on: &dyn Fn() -> bool,
) -> Option<(f64, BitRows)> {
    let rbm = model.rbm;
    let (pixels, labels) = a.split_at(rbm.layout.independent_units());
    let of_labels = if labels.is_empty() { 0.0 } else { log_sum_exp(labels.iter().copied().map(f64::from)) };
    let log_z0 = pixels.iter().map(|&a| softplus(a.into())).sum::<f64>() + of_labels + rbm.hidden() as f64 * LN_2;
    let towards_model: Vec<f32> = rbm.visible_bias.iter().zip(a.iter()).map(|(d, a)| d - a).collect();
    let hidden_at = |beta: f32| Activation { gain: beta, bias_gain: beta, ..model.hidden() };

    let mut chains = model.chains(annealing.chains);
    model.sample_visible(Activation { gain: 0.0, bias: a, ..model.visible() }, &mut chains, noise, 0);
    chains.sum_up(model.tables);
    let (mut log_weights, mut bias, mut previous) = (vec![0.0; annealing.chains], a.clone(), 0.0);
    for (step, beta) in annealing.betas().into_iter().enumerate() {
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
    let mut by_weight: Vec<usize> = (0..annealing.chains).collect();
    by_weight.sort_by(|&a, &b| log_weights[b].total_cmp(&log_weights[a]));
    let mut ends = BitRows::zeros(0, rbm.visible());
    by_weight[..annealing.chains / 2].iter().for_each(|&chain| ends.push(chains.visible.states.row(chain)));
    Some((log_z0 + log_sum_exp(log_weights) - (annealing.chains as f64).ln(), ends))
}
