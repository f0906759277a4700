//! Annealed importance sampling (Salakhutdinov and Murray 2008), with separate measurement of the modes that it would
//! miss.
//!
//! Chains that never enter a mode agree with each other on too small a ln Z. So the modes are found by a separate
//! search, and each is annealed to from its own mean-field approximation. "Broad" starts, which belong to no mode,
//! measure only the remaining states. Every choice is made from short pilot annealings and the estimate from fresh
//! chains, so the estimate is not biased by picking a maximum.

mod anneal;
mod choice;
mod effort;
mod mass;
mod mean_field;
mod resample;
mod search;
mod verdict;

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub(super) use self::anneal::anneal_from_independent;
use self::anneal::{Annealing, Base, ChainEnd, Target};
pub use self::effort::{Effort, quick_is_calibrated};
use self::effort::{Round, Workload};
use self::mass::{Mass, Region};
use self::mean_field::MeanField;
pub(super) use self::resample::resample;
use self::search::Search;
pub use self::verdict::LARGEST_ERROR;
use super::modes::{self, Mode};
use super::{Doubt, Estimate, EstimateRequest, Estimator};
use crate::kernel::{BitRows, Precision, RandomStream, Tables, log_sum_exp};
use crate::rbm::{Gibbs, Rbm};

/// Spare rounds run only up to this many hidden units. In a larger model, more short chains can come to agree on a
/// wrong value, which would only hide the doubt.
const MOST_UNITS_FOR_SPARE_ROUNDS: usize = 200;

pub(super) const DATA_START: &str = "the data's pixel rates";
/// A gap of this many nats is more than the noise of an estimate.
pub(super) const BEYOND_NOISE: f64 = 2.0;
const MODES_REPORTED: usize = 12;
const FEWEST_CHAINS: usize = 4;

/// The ln Z that one start gives by itself.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StartEstimate {
    pub name: String,
    pub log_z: f64,
    /// Whether it had a long annealing, and not only a pilot.
    pub is_long: bool,
}

/// A base distribution, and the results of annealing from it.
struct Start {
    base: Base,
    pilot: Vec<ChainEnd>,
    /// For a start at a mode, the states that it measures. `None` for a broad start.
    region: Option<Region>,
    /// Whether its base was fitted to where other chains ended.
    is_refit: bool,
    /// Its share of the chains of a round, if the pilots chose it.
    share: Option<f64>,
    samples: Vec<ChainEnd>,
}

impl Start {
    fn is_broad(&self) -> bool {
        self.region.is_none()
    }

    fn contains(&self, visible: &[u64], hidden: &[u64]) -> bool {
        self.region
            .as_ref()
            .is_some_and(|region| region.contains(visible, hidden))
    }

    fn by_itself(&self) -> StartEstimate {
        let is_long = !self.samples.is_empty();
        let samples = if is_long { &self.samples } else { &self.pilot };
        StartEstimate {
            name: self.base.name.clone(),
            log_z: Mass::of(samples).log,
            is_long,
        }
    }
}

/// The index of the first chosen mode whose region contains `sample`. `None` means that the broad starts measure it.
fn owner(starts: &[Start], sample: &ChainEnd) -> Option<usize> {
    starts
        .iter()
        .position(|start| start.share.is_some() && start.contains(&sample.visible, &sample.hidden))
}

pub(super) fn estimate(job: &EstimateRequest<'_>, effort: Effort) -> Option<Estimate> {
    let tables = [Precision::Sampling, Precision::Full].map(|of| job.rbm.tables(of));
    let annealer = Annealer::new(job, &tables, effort);
    let (mut starts, fields) = annealer.choose_starts(effort)?;
    for round in annealer.work.rounds {
        annealer.anneal_chosen(&mut starts, round)?;
        if verdict::is_settled(&starts) {
            break;
        }
    }
    let is_small = job.rbm.hidden() <= MOST_UNITS_FOR_SPARE_ROUNDS;
    for round in annealer.work.spare_rounds.iter().filter(|_| is_small) {
        if verdict::conclude(&starts, f64::MIN).1.is_none() {
            break;
        }
        annealer.anneal_chosen(&mut starts, round)?;
    }

    let (modes, bound) = modes_and_bound(annealer.target.exact, &fields, &starts);
    let (mass, doubt) = verdict::conclude(&starts, bound);
    let is_unproven =
        effort == Effort::Quick && !quick_is_calibrated(job.rbm.visible(), job.rbm.hidden());
    let doubt = doubt.or(is_unproven.then_some(Doubt::Quick));
    let mut starts: Vec<StartEstimate> = starts.iter().map(Start::by_itself).collect();
    starts.sort_by(|a, b| b.log_z.total_cmp(&a.log_z));
    Some(Estimate {
        error: Some(mass.error),
        starts,
        modes,
        ..Estimate::new(Estimator::Ais(effort), mass.log, doubt)
    })
}

/// Runs the annealings of one estimate, each on random numbers of its own, and reports their progress.
struct Annealer<'a> {
    job: &'a EstimateRequest<'a>,
    target: Target<'a>,
    work: Workload,
    planned_steps: usize,
    steps_done: AtomicUsize,
    streams_used: AtomicU64,
}

impl<'a> Annealer<'a> {
    /// The first tables are for sampling, and the second have full precision.
    fn new(
        job: &'a EstimateRequest<'a>,
        [tables, exact_tables]: &'a [Tables; 2],
        effort: Effort,
    ) -> Self {
        Self {
            job,
            target: Target {
                model: job.rbm.gibbs(tables),
                exact: job.rbm.gibbs(exact_tables),
                parallel: job.parallel,
            },
            work: effort.workload(),
            planned_steps: effort.steps(),
            steps_done: AtomicUsize::new(0),
            streams_used: AtomicU64::new(0),
        }
    }

    /// Searches for modes, pilots every start, and gives the best starts their shares of the long annealings.
    fn choose_starts(&self, effort: Effort) -> Option<(Vec<Start>, Vec<MeanField>)> {
        let (job, work) = (self.job, &self.work);
        let on_progress = &|steps| self.advance(steps);
        let mut reached = work.search.wander(
            self.target.model,
            job.rows,
            self.fresh_stream(),
            on_progress,
        )?;
        let mut starts = self.pilot_broad_starts(&reached)?;
        search::append(&mut reached, &pilots_ends(job.rbm, &starts));
        let mut fields = self.find_modes(work.search, &reached)?;
        let broad_starts = starts.len();
        self.pilot_modes(&fields, work.modes, &mut starts)?;
        // A pilot that leaves its mode may fall into one that the search missed.
        let smaller_search = Search {
            chains: work.search.chains / 2,
            ..work.search
        };
        let further = self.find_modes(
            smaller_search,
            &pilots_ends(job.rbm, &starts[broad_starts..]),
        )?;
        self.pilot_modes(&further, work.modes / 3, &mut starts)?;
        fields.extend(further);

        choice::modes(&mut starts);
        // Chains from a mode's mean field may have found a wider basin than its region.
        starts.push(self.pilot_refit(&starts)?);
        choice::broad_starts(&mut starts, effort);
        Some((starts, fields))
    }

    fn advance(&self, steps: usize) -> bool {
        let done = self.steps_done.fetch_add(steps, Ordering::Relaxed);
        (self.job.on_progress)((done as f64 / self.planned_steps as f64).min(0.99))
    }

    /// Returns a new random stream. It must not be called from parallel work, whose order varies.
    fn fresh_stream(&self) -> RandomStream {
        self.job
            .stream
            .branch(self.streams_used.fetch_add(1, Ordering::Relaxed))
    }

    fn pilot(&self, base: Base, annealing: Annealing) -> Option<Start> {
        let pilot = anneal::anneal(
            self.target,
            &base,
            annealing,
            self.fresh_stream(),
            &|steps| self.advance(steps),
        )?;
        Some(Start {
            base,
            pilot,
            region: None,
            is_refit: false,
            share: None,
            samples: Vec::new(),
        })
    }

    /// Runs a pilot from each broad start. `wandered` holds the final states of the search's Gibbs chains.
    fn pilot_broad_starts(&self, wandered: &BitRows) -> Option<Vec<Start>> {
        let from_rows = |name: &str, rows: &BitRows| {
            Base::from_rows(name, self.target.model, rows, self.fresh_stream())
        };
        let mut bases = vec![
            Base::uniform("uniform pixels", self.target.model),
            from_rows("the model's own pixel rates", wandered),
        ];
        bases.extend(self.job.rows.map(|rows| from_rows(DATA_START, rows)));
        let mut starts = Vec::new();
        for base in bases {
            starts.push(self.pilot(base, self.work.broad_pilot)?);
        }
        for _ in 0..self.work.early_refits {
            starts.push(self.pilot_refit(&starts)?);
        }
        Some(starts)
    }

    /// Pilots a broad start that is fitted to the best pilot chains outside the chosen modes.
    fn pilot_refit(&self, starts: &[Start]) -> Option<Start> {
        let mut samples: Vec<&ChainEnd> = starts.iter().flat_map(|start| &start.pilot).collect();
        samples.retain(|sample| owner(starts, sample).is_none());
        samples.sort_by(|a, b| b.log_weight.total_cmp(&a.log_weight));
        samples.truncate(self.work.broad_pilot.chains);
        let round = 1 + starts.iter().filter(|start| start.is_refit).count();
        let name = format!("the best chains' ends, round {round}");
        let base = Base::from_rows(
            &name,
            self.target.model,
            &visible_states(self.job.rbm, samples),
            self.fresh_stream(),
        );
        Some(Start {
            is_refit: true,
            ..self.pilot(base, self.work.broad_pilot)?
        })
    }

    /// The modes near these visible states, and near the maxima that `search` climbs to.
    fn find_modes(&self, search: Search, reached: &BitRows) -> Option<Vec<MeanField>> {
        let mut candidates =
            search.climb(self.target.model, reached, self.fresh_stream(), &|steps| {
                self.advance(steps)
            })?;
        search::append(&mut candidates, reached);
        Some(mean_field::fit(
            self.target.exact,
            &search::distinct(&candidates),
            2 * search.chains,
        ))
    }

    /// Adds a start for each of the `count` best modes that do not lie in the region of an earlier one.
    fn pilot_modes(
        &self,
        fields: &[MeanField],
        count: usize,
        starts: &mut Vec<Start>,
    ) -> Option<()> {
        let most_starts = starts.len() + count;
        for field in fields {
            let [visible, hidden] = field.likeliest(&self.job.rbm.layout);
            if starts.len() == most_starts
                || starts.iter().any(|start| start.contains(&visible, &hidden))
            {
                continue;
            }
            let number = 1 + starts.iter().filter(|start| !start.is_broad()).count();
            let base = Base {
                name: format!("mode {number}"),
                ..field.base.clone()
            };
            let mut start = self.pilot(base, self.work.mode_pilot)?;
            start.region = Some(Region::around(
                &self.job.rbm.layout,
                &start.base,
                &start.pilot,
            ));
            starts.push(start);
        }
        Some(())
    }

    fn anneal_chosen(&self, starts: &mut [Start], round: &Round) -> Option<()> {
        let stream = self.fresh_stream();
        let on_progress = &|steps| self.advance(steps);
        let extend = |(index, start): (usize, &mut Start)| {
            let Some(share) = start.share else {
                return Some(());
            };
            if round.starts_afresh {
                start.pilot.append(&mut start.samples);
            }
            let whole = if start.is_broad() {
                round.broad
            } else {
                round.modes
            };
            let chains = ((share * whole.chains as f64) as usize).max(FEWEST_CHAINS);
            let annealing = Annealing { chains, ..whole };
            let samples = anneal::anneal(
                self.target,
                &start.base,
                annealing,
                stream.branch(index as u64),
                on_progress,
            )?;
            start.samples.extend(samples);
            Some(())
        };
        if self.job.parallel {
            starts
                .par_iter_mut()
                .enumerate()
                .with_max_len(1)
                .try_for_each(extend)
        } else {
            starts.iter_mut().enumerate().try_for_each(extend)
        }
    }
}

/// The lowest-energy visible states found, and the best lower bound on ln Z that the states and mean fields found give.
fn modes_and_bound(model: Gibbs<'_>, fields: &[MeanField], starts: &[Start]) -> (Vec<Mode>, f64) {
    let rbm = model.rbm;
    let samples = || {
        starts
            .iter()
            .flat_map(|start| start.pilot.iter().chain(&start.samples))
    };
    let mut visible = visible_states(
        rbm,
        starts
            .iter()
            .flat_map(|start| start.samples.iter().take(FEWEST_CHAINS)),
    );
    let mut hidden =
        BitRows::zeros(0, rbm.hidden()).with_rows(samples().map(|sample| &sample.hidden[..]));
    for field in fields {
        let [likeliest_visible, likeliest_hidden] = field.likeliest(&rbm.layout);
        visible.push(&likeliest_visible);
        hidden.push(&likeliest_hidden);
    }
    let modes = modes::deepest(model, &visible, MODES_REPORTED);
    // A single state of real columns has no mass.
    let with_mass = modes.iter().filter(|_| !rbm.layout.has_reals());
    let of_visible = log_sum_exp(with_mass.map(|mode| -mode.free_energy));
    let of_hidden = model.log_mass_of_hidden(&search::distinct(&hidden));
    let bound = fields
        .iter()
        .map(|field| field.bound)
        .fold(of_visible.max(of_hidden), f64::max);
    (modes, bound)
}

fn pilots_ends(rbm: &Rbm, starts: &[Start]) -> BitRows {
    visible_states(rbm, starts.iter().flat_map(|start| &start.pilot))
}

fn visible_states<'a>(rbm: &Rbm, samples: impl IntoIterator<Item = &'a ChainEnd>) -> BitRows {
    rbm.layout
        .states(0)
        .with_rows(samples.into_iter().map(|sample| &sample.visible[..]))
}
