//! Annealed importance sampling (Salakhutdinov and Murray 2008), with the modes that it would miss measured apart.
//!
//! Chains that never enter a mode agree with each other on too small a ln Z. So modes are searched for by other
//! means, each is annealed to from its own mean field, and broad starts measure only the states that are left.
//! Short pilot annealings make every choice, and fresh chains the estimate, which is therefore not a maximum.

mod anneal;
mod mass;
mod mean_field;
mod search;
mod verdict;

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};

use rayon::prelude::*;

use self::anneal::{Annealing, Base, Sample};
use self::mass::{Mass, Region};
use self::mean_field::MeanField;
use self::search::Search;
use serde::{Deserialize, Serialize};

use super::modes::{self, Mode};
use super::{Estimate, Estimator, Job};
use crate::kernel::{BitRows, Precision, RandomStream, log_sum_exp};
use crate::rbm::{Gibbs, Rbm};

pub(super) const DATA_START: &str = "the data's pixel rates";
/// A gap of this many nats is more than the noise of an estimate.
pub(super) const BEYOND_NOISE: f64 = 2.0;
const MODES_REPORTED: usize = 12;
/// A mode with less of the pilots' total than this is left to the broad starts.
const SMALLEST_SHARE: f64 = 0.005;
const FEWEST_CHAINS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Effort {
    /// For live curves.
    Quick,
    /// The standard schedule.
    Full,
}

/// How much work each stage gets.
struct Workload {
    search: Search,
    /// The most modes that get a pilot after the first search. The second adds a third as many.
    modes: usize,
    mode_pilot: Annealing,
    /// Its chains are shared among the modes by their mass.
    mode_annealing: Annealing,
    /// Broad starts made from where the best pilot's chains ended.
    refits: usize,
    broad_pilot: Annealing,
    /// Its chains are shared equally among the broad starts that are chosen.
    broad_annealing: Annealing,
    /// The long annealings are repeated, up to this many rounds, until the standard error is below `target_error`.
    rounds: usize,
    target_error: f64,
}

impl Effort {
    fn workload(self) -> Workload {
        match self {
            Self::Quick => Workload {
                search: Search { chains: 16, steps: 100 },
                modes: 12,
                mode_pilot: Annealing { chains: 4, stretches: &[(1.0, 100)] },
                mode_annealing: Annealing { chains: 24, stretches: &[(1.0, 300)] },
                refits: 1,
                broad_pilot: Annealing { chains: 8, stretches: &[(1.0, 250)] },
                broad_annealing: Annealing { chains: 24, stretches: &[(1.0, 800)] },
                rounds: 2,
                target_error: 0.25,
            },
            Self::Full => Workload {
                search: Search { chains: 128, steps: 500 },
                modes: 48,
                mode_pilot: Annealing { chains: 8, stretches: &[(1.0, 400)] },
                mode_annealing: Annealing { chains: 64, stretches: &[(1.0, 3000)] },
                refits: 4,
                broad_pilot: Annealing { chains: 24, stretches: &[(1.0, 1000)] },
                broad_annealing: Annealing { chains: 100, stretches: &[(0.5, 500), (0.9, 4000), (1.0, 10_000)] },
                rounds: 4,
                target_error: 0.1,
            },
        }
    }

    /// About how many Gibbs steps of single chains an estimate takes, with two rounds.
    pub(super) fn steps(self) -> usize {
        let work = self.workload();
        let pilots = (3 + work.refits) * work.broad_pilot.steps() + work.modes * work.mode_pilot.steps();
        work.search.steps() + pilots + 2 * (work.broad_annealing.steps() + work.mode_annealing.steps())
    }
}

/// The ln Z that one start gives by itself.
#[derive(Clone, Debug)]
pub struct StartEstimate {
    pub name: String,
    pub log_z: f64,
    /// Whether it had a long annealing, and not only a pilot.
    pub is_long: bool,
}

/// A base distribution and what annealing from it has given.
struct Source {
    base: Base,
    pilot: Vec<Sample>,
    /// For a mode, the states that it measures. A broad start has none.
    region: Option<Region>,
    /// The chains that it gets in each round: none, unless the pilots chose it.
    chains: usize,
    samples: Vec<Sample>,
}

impl Source {
    fn is_broad(&self) -> bool {
        self.region.is_none()
    }

    fn contains(&self, visible: &[u64], hidden: &[u64]) -> bool {
        self.region.as_ref().is_some_and(|region| region.contains(visible, hidden))
    }

    fn by_itself(&self) -> StartEstimate {
        let is_long = !self.samples.is_empty();
        let samples = if is_long { &self.samples } else { &self.pilot };
        StartEstimate { name: self.base.name.clone(), log_z: Mass::of(samples).log, is_long }
    }
}

/// The chosen mode that measures the state of `sample`: the first that contains it. `None` leaves it to broad starts.
fn owner(sources: &[Source], sample: &Sample) -> Option<usize> {
    sources.iter().position(|source| source.chains > 0 && source.contains(&sample.visible, &sample.hidden))
}

pub(super) fn estimate(job: &Job<'_>, effort: Effort) -> Option<Estimate> {
    let tables = job.rbm.tables(Precision::Sampling);
    let annealer = Annealer {
        job,
        model: job.rbm.gibbs(&tables),
        work: effort.workload(),
        planned_steps: effort.steps(),
        steps_done: AtomicUsize::new(0),
        streams_used: AtomicU64::new(0),
    };
    let go_on = &|steps| annealer.advance(steps);
    let (model, work) = (annealer.model, &annealer.work);

    let mut reached = work.search.wander(model, job.rows, annealer.fresh_stream(), go_on)?;
    let mut sources = annealer.pilot_broad_starts(&reached)?;
    search::append(&mut reached, &pilots_ends(job.rbm, &sources));
    let mut fields = annealer.find_modes(work.search, &reached)?;
    let broad_starts = sources.len();
    annealer.pilot_modes(&fields, work.modes, &mut sources)?;
    // A pilot that leaves its mode may fall into one that the search missed.
    let smaller_search = Search { chains: work.search.chains / 2, ..work.search };
    let further = annealer.find_modes(smaller_search, &pilots_ends(job.rbm, &sources[broad_starts..]))?;
    annealer.pilot_modes(&further, work.modes / 3, &mut sources)?;
    fields.extend(further);

    choose_modes(&mut sources, work.mode_annealing.chains);
    choose_broad_starts(&mut sources, work.broad_annealing.chains, effort);
    for _ in 0..work.rounds {
        annealer.anneal_chosen(&mut sources)?;
        if verdict::is_settled(&sources, work.target_error) {
            break;
        }
    }

    let (modes, bound) = modes_and_bound(job.rbm, &fields, &sources);
    let (log_z, doubt) = verdict::conclude(&sources, bound);
    let mut starts: Vec<StartEstimate> = sources.iter().map(Source::by_itself).collect();
    starts.sort_by(|a, b| b.log_z.total_cmp(&a.log_z));
    Some(Estimate { starts, modes, ..Estimate::new(Estimator::Ais(effort), log_z, doubt) })
}

/// Runs the annealings of one estimate, each on random numbers of its own, and reports their progress.
struct Annealer<'a> {
    job: &'a Job<'a>,
    model: Gibbs<'a>,
    work: Workload,
    planned_steps: usize,
    steps_done: AtomicUsize,
    streams_used: AtomicU64,
}

impl Annealer<'_> {
    fn advance(&self, steps: usize) -> bool {
        let done = self.steps_done.fetch_add(steps, Ordering::Relaxed);
        (self.job.go_on)((done as f64 / self.planned_steps as f64).min(0.99))
    }

    /// Never called from parallel work, whose order varies.
    fn fresh_stream(&self) -> RandomStream {
        self.job.stream.branch(self.streams_used.fetch_add(1, Ordering::Relaxed))
    }

    fn pilot(&self, base: Base, annealing: Annealing) -> Option<Source> {
        let pilot = anneal::anneal(self.model, &base, annealing, self.fresh_stream(), &|steps| self.advance(steps))?;
        Some(Source { base, pilot, region: None, chains: 0, samples: Vec::new() })
    }

    /// `wandered` is where the search's Gibbs chains ended.
    fn pilot_broad_starts(&self, wandered: &BitRows) -> Option<Vec<Source>> {
        let from_rows = |name: &str, rows: &BitRows| Base::from_rows(name, self.model, rows, self.fresh_stream());
        let mut bases =
            vec![Base::uniform("uniform pixels", self.model), from_rows("the model's own pixel rates", wandered)];
        bases.extend(self.job.rows.map(|rows| from_rows(DATA_START, rows)));
        let mut sources = Vec::new();
        for base in bases {
            sources.push(self.pilot(base, self.work.broad_pilot)?);
        }
        for round in 1..=self.work.refits {
            let mut samples: Vec<&Sample> = sources.iter().flat_map(|source| &source.pilot).collect();
            samples.sort_by(|a, b| b.log_weight.total_cmp(&a.log_weight));
            samples.truncate(self.work.broad_pilot.chains);
            let base =
                from_rows(&format!("the best chains' ends, round {round}"), &visible_states(self.job.rbm, samples));
            sources.push(self.pilot(base, self.work.broad_pilot)?);
        }
        Some(sources)
    }

    /// The modes near these visible states, and near the maxima that `search` climbs to.
    fn find_modes(&self, search: Search, reached: &BitRows) -> Option<Vec<MeanField>> {
        let mut candidates = search.climb(self.model, reached, self.fresh_stream(), &|steps| self.advance(steps))?;
        search::append(&mut candidates, reached);
        Some(mean_field::fit(self.model, &search::distinct(&candidates), 2 * search.chains))
    }

    /// Adds a source for each of the `count` best modes that do not lie in the region of an earlier one.
    fn pilot_modes(&self, fields: &[MeanField], count: usize, sources: &mut Vec<Source>) -> Option<()> {
        let most_sources = sources.len() + count;
        for field in fields {
            let [visible, hidden] = field.likeliest();
            if sources.len() == most_sources || sources.iter().any(|source| source.contains(&visible, &hidden)) {
                continue;
            }
            let number = 1 + sources.iter().filter(|source| !source.is_broad()).count();
            let base = Base { name: format!("mode {number}"), ..field.base.clone() };
            let mut source = self.pilot(base, self.work.mode_pilot)?;
            source.region = Some(Region::around(&source.base, &source.pilot));
            sources.push(source);
        }
        Some(())
    }

    /// One round of long annealings.
    fn anneal_chosen(&self, sources: &mut [Source]) -> Option<()> {
        let stream = self.fresh_stream();
        let extend = |(index, source): (usize, &mut Source)| {
            if source.chains > 0 {
                let schedule = if source.is_broad() { self.work.broad_annealing } else { self.work.mode_annealing };
                let annealing = Annealing { chains: source.chains, ..schedule };
                let go_on = &|steps| self.advance(steps);
                source.samples.extend(anneal::anneal(
                    self.model,
                    &source.base,
                    annealing,
                    stream.branch(index as u64),
                    go_on,
                )?);
            }
            Some(())
        };
        if self.job.parallel {
            sources.par_iter_mut().enumerate().with_max_len(1).try_for_each(extend)
        } else {
            sources.iter_mut().enumerate().try_for_each(extend)
        }
    }
}

/// Shares `chains` among the modes that matter, by their pilots.
fn choose_modes(sources: &mut [Source], chains: usize) {
    let masses: Vec<f64> = sources.iter().map(|source| Mass::of(&source.pilot).log).collect();
    let of_modes =
        log_sum_exp(sources.iter().zip(&masses).filter(|(source, _)| !source.is_broad()).map(|(_, &mass)| mass));
    let total = masses.iter().copied().fold(of_modes, f64::max);
    for (source, mass) in sources.iter_mut().zip(masses) {
        let share = (mass - total).exp();
        if !source.is_broad() && share >= SMALLEST_SHARE {
            source.chains = ((share * chains as f64) as usize).max(FEWEST_CHAINS);
        }
    }
}

/// Shares `chains` between the two broad starts with the best pilots, so that each checks the other.
fn choose_broad_starts(sources: &mut [Source], chains: usize, effort: Effort) {
    let mut broad: Vec<&mut Source> = sources.iter_mut().filter(|source| source.is_broad()).collect();
    broad.sort_by(|a, b| Mass::of(&b.pilot).log.total_cmp(&Mass::of(&a.pilot).log));
    for (rank, source) in broad.into_iter().enumerate() {
        // The data's start is what others would use, so the full estimate always says what it gives.
        if rank < 2 || effort == Effort::Full && source.base.name == DATA_START {
            source.chains = chains / 2;
        }
    }
}

/// The deepest visible states met, and the best lower bound on ln Z that anything met proves.
fn modes_and_bound(rbm: &Rbm, fields: &[MeanField], sources: &[Source]) -> (Vec<Mode>, f64) {
    let tables = rbm.tables(Precision::Full);
    let model = rbm.gibbs(&tables);
    let samples = || sources.iter().flat_map(|source| source.pilot.iter().chain(&source.samples));
    let mut visible = visible_states(rbm, sources.iter().flat_map(|source| source.samples.iter().take(FEWEST_CHAINS)));
    let mut hidden = search::collect(rbm.hidden(), samples().map(|sample| &sample.hidden[..]));
    for field in fields {
        let [likeliest_visible, likeliest_hidden] = field.likeliest();
        visible.push(&likeliest_visible);
        hidden.push(&likeliest_hidden);
    }
    let modes = modes::deepest(model, &visible, MODES_REPORTED);
    let of_visible = log_sum_exp(modes.iter().map(|mode| -mode.free_energy));
    let of_hidden = search::log_mass_of_hidden(model, &hidden);
    let bound = fields.iter().map(|field| field.bound).fold(of_visible.max(of_hidden), f64::max);
    (modes, bound)
}

fn pilots_ends(rbm: &Rbm, sources: &[Source]) -> BitRows {
    visible_states(rbm, sources.iter().flat_map(|source| &source.pilot))
}

fn visible_states<'a>(rbm: &Rbm, samples: impl IntoIterator<Item = &'a Sample>) -> BitRows {
    search::collect(rbm.visible(), samples.into_iter().map(|sample| &sample.visible[..]))
}
