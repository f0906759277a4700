//! What runs have produced: their metrics, their kept moments, and summaries over seeds.

mod cost;
pub mod evolution;
mod forking;
mod judging;
mod moments;
mod points;
mod provenance;
pub mod ranking;
pub mod summary;
#[cfg(any(test, feature = "test-support"))]
pub mod test_records;
mod warnings;

use std::mem::discriminant;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use cost::{Cost, Times};
pub use judging::SimpleModel;
pub use moments::{next_moment, steady_moment};
pub use points::Points;
pub use provenance::{Build, MissingParts, Place};

use rbmscope_core::kernel::Switches;
use rbmscope_core::mask::RuleName;
use rbmscope_core::measure::{Schedule, Sizes, Values};
use rbmscope_core::settings::{PatternName, Settings};
use rbmscope_core::train::{Inputs, Snapshot};

use crate::experiment::{Experiment, ExperimentError, Plan};
use crate::transfer::by_identity;
use rbmscope_core::dataset::Part;
use rbmscope_core::measure::missing_cells;
use rbmscope_data::Schema;

/// An experiment and all its results so far. Cloning is cheap and shares the snapshots, so the same type is used for
/// display, for saving and for resuming.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub experiment: Arc<Experiment>,
    #[serde(with = "by_identity")]
    pub inputs: Inputs,
    pub plans: Vec<Arc<Plan>>,
    /// Ordered by arm, then by seed.
    pub runs: Vec<Arc<RunRecord>>,
    /// The build that made the stored part of these results, if it is not this one.
    pub other_build: Option<Build>,
    /// Sentences on any damage found in the folder that these results were read from.
    pub notices: Vec<String>,
    /// The lesson that was open when these results were saved, and the position in it, as encoded by the window.
    pub bookmark: Option<String>,
    /// The sketch and the estimates made in the window's views, as encoded by the window.
    pub view_work: Option<String>,
}

/// Identifies a run. Unlike an index, it stays valid when arms are added or removed.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RunKey {
    pub arm: String,
    pub seed: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RunRecord {
    pub rows: u64,
    pub status: Status,
    /// The newest snapshot, which may lag behind `rows` while the run trains.
    #[serde(with = "by_identity")]
    pub latest: Option<Arc<Snapshot>>,
    /// The kept moments, in order. If a moment's row count has a measurement, that measurement is of this model.
    #[serde(with = "by_identity")]
    pub moments: Vec<Arc<Snapshot>>,
    pub points: Points,
    /// Measurements that are due but not yet made.
    pub pending: Vec<Pending>,
    /// Estimates that the user asked for.
    pub refined: Points,
    pub lost: MissingParts,
    pub times: Times,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    #[default]
    Unfinished,
    Finished,
    /// The run diverged or panicked, for the reason given.
    Stopped(String),
    /// Another shard trains this run.
    Elsewhere,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pending {
    #[serde(with = "by_identity")]
    pub snapshot: Arc<Snapshot>,
    pub wanted: MeasurementKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum MeasurementKind {
    Basics(Switches),
    Likelihood,
}

impl RunRecord {
    /// Whether the run has no training and no measurements left.
    pub fn is_done(&self) -> bool {
        self.status != Status::Unfinished && self.pending.is_empty()
    }

    /// Adds a pending measurement. A second request at the same row count means that the model was edited. It replaces
    /// the first request, and counts the link switches of both.
    pub fn request(&mut self, mut due: Pending) -> Pending {
        let rows = due.snapshot.rows;
        self.refined.remove(rows);
        if let Some(moment) = self.moments.iter_mut().rfind(|kept| kept.rows == rows) {
            *moment = due.snapshot.clone();
        }
        let same_kind = |other: &Pending| discriminant(&other.wanted) == discriminant(&due.wanted);
        let replaced = self
            .pending
            .iter()
            .position(|other| other.snapshot.rows == rows && same_kind(other));
        let earlier = match replaced.map(|place| self.pending.remove(place).wanted) {
            Some(MeasurementKind::Basics(switches)) => switches,
            _ => self.points.switches_at(rows),
        };
        if let MeasurementKind::Basics(switches) = &mut due.wanted {
            *switches = *switches + earlier;
        }
        self.pending.push(due.clone());
        due
    }

    /// Records the result of a measurement, unless a later request has replaced it.
    pub fn complete(&mut self, done: &Pending, values: Option<&Values>) {
        // An undone edit and the next edit have the same `Place`, so only the snapshot's identity tells them apart.
        let is_it =
            |due: &Pending| Arc::ptr_eq(&due.snapshot, &done.snapshot) && due.wanted == done.wanted;
        if let Some(place) = self.pending.iter().position(is_it) {
            self.pending.remove(place);
            values
                .into_iter()
                .for_each(|values| self.points.add(done.snapshot.rows, values));
        }
    }
}

impl Record {
    /// Makes the record of an unstarted experiment. Use `defaults::start` to have unset settings chosen first.
    pub fn new(mut experiment: Experiment, inputs: Inputs) -> Result<Self, ExperimentError> {
        // Data settings taken from a starting model's schema are shown and saved as the experiment's own.
        if let Some(schema) = Schema::of(&inputs.data.schema) {
            schema.complete(&mut experiment.shared);
        }
        let plans = Plan::of(&experiment, &inputs)?
            .into_iter()
            .map(Arc::new)
            .collect();
        let runs = std::iter::repeat_n(
            Arc::default(),
            experiment.arms.len() * experiment.seeds.len(),
        )
        .collect();
        let record = Self {
            experiment: Arc::new(experiment),
            inputs,
            plans,
            runs,
            other_build: None,
            notices: Vec::new(),
            bookmark: None,
            view_work: None,
        };
        if record.inputs.data.columns.is_some() {
            // A table's baselines take time to fit. A record is first made while loading, so no frame has to wait for them.
            record.inputs.data.baselines(Part::Training);
        }
        for (arm, plan) in record.experiment.arms.iter().zip(&record.plans) {
            let schedule = Schedule::new(
                &plan.start,
                plan.start.epochs,
                &sizes(&plan.start, &record.inputs),
            );
            schedule.map_err(|cause| {
                ExperimentError::new(format!(
                    "arm “{}”: `measure.nll` must be \"auto\", \"ais\" or \"off\": {cause}",
                    arm.name
                ))
            })?;
        }
        Ok(record)
    }

    pub fn seeds(&self) -> usize {
        self.experiment.seeds.len()
    }

    pub fn arm_of(&self, run: usize) -> usize {
        run / self.seeds()
    }

    pub fn runs_of(&self, arm: usize) -> std::ops::Range<usize> {
        arm * self.seeds()..(arm + 1) * self.seeds()
    }

    pub fn key(&self, run: usize) -> RunKey {
        RunKey {
            arm: self.experiment.arms[self.arm_of(run)].id.clone(),
            seed: self.experiment.seeds[run % self.seeds()],
        }
    }

    pub fn find(&self, key: &RunKey) -> Option<usize> {
        let seed = self
            .experiment
            .seeds
            .iter()
            .position(|&seed| seed == key.seed)?;
        Some(self.experiment.arm_index(&key.arm)? * self.seeds() + seed)
    }

    pub fn plan_of(&self, run: usize) -> &Arc<Plan> {
        &self.plans[self.arm_of(run)]
    }

    /// The same seed's run of the arm that this run's arm was forked from.
    pub fn parent_of(&self, run: usize) -> Option<usize> {
        self.plan_of(run)
            .parent
            .map(|arm| arm * self.seeds() + run % self.seeds())
    }

    /// Returns a copy in which only the `wanted` runs and their ancestors have results, so that a worker is not sent
    /// every run.
    pub fn with_only(&self, wanted: impl IntoIterator<Item = usize>) -> Self {
        let mut runs: Vec<Arc<RunRecord>> = vec![Arc::default(); self.runs.len()];
        for run in wanted {
            for of_past in std::iter::successors(Some(run), |&run| self.parent_of(run)) {
                runs[of_past] = self.runs[of_past].clone();
            }
        }
        Self {
            runs,
            ..self.clone()
        }
    }

    /// The arm's schedule over all its planned epochs.
    pub fn schedule(&self, arm: usize) -> Schedule {
        let plan = &self.plans[arm];
        schedule(plan, self.inputs.epoch_at(plan.end()), &self.inputs)
    }

    /// Whether a rule or a change can have altered an arm's mask.
    pub fn may_rewire(&self, arm: usize) -> bool {
        let plan = &self.plans[arm];
        plan.start.rule != RuleName::Fixed || plan.steps.iter().any(|step| step.edit.is_of_mask())
    }

    pub fn is_painted(&self, arm: usize) -> bool {
        self.plans[arm].settings_at(u64::MAX).pattern == PatternName::Stencil
    }

    /// True if the arm's wiring is the user's own: a painted stencil, or a formula.
    pub fn is_attempt(&self, arm: usize) -> bool {
        let settings = self.plans[arm].settings_at(u64::MAX);
        self.is_painted(arm)
            || settings.pattern == PatternName::Formula
            || settings.rule == RuleName::Formula
    }

    /// The arm that attempts are compared with. That is the budget rule if the newest attempt is a rule, or else the
    /// spiral, or else the first arm that is not an attempt.
    pub fn usual_rival(&self) -> usize {
        let newest = (0..self.plans.len()).rfind(|&arm| self.is_attempt(arm));
        let is_rule = newest
            .is_some_and(|arm| self.plans[arm].settings_at(u64::MAX).rule == RuleName::Formula);
        let rank = |&arm: &usize| {
            let start = &self.plans[arm].start;
            let is_alike = if is_rule {
                start.rule == RuleName::Budget
            } else {
                start.pattern == PatternName::Spiral
            };
            (!is_alike, self.is_attempt(arm))
        };
        (0..self.plans.len()).min_by_key(rank).unwrap_or(0)
    }

    /// The last epoch of the longest arm.
    pub fn epochs(&self) -> f64 {
        self.inputs
            .epoch_at(self.plans.iter().map(|plan| plan.end()).max().unwrap_or(0))
    }

    pub fn is_done(&self) -> bool {
        self.runs.iter().all(|run| run.is_done())
    }

    /// The rows that each run has seen. The list is empty unless training has begun and is not over.
    pub fn rows_if_under_way(&self) -> Vec<u64> {
        let is_under_way = self.runs.iter().any(|run| run.rows > 0)
            && self.runs.iter().any(|run| run.status == Status::Unfinished);
        // One more row makes a diverged run attempt the batch on which it diverged.
        let rows = self
            .runs
            .iter()
            .map(|run| run.rows + u64::from(run.is_stopped()));
        rows.filter(|_| is_under_way).collect()
    }

    /// Whether a run is unfinished, and neither its checkpoint nor its inputs are missing.
    pub fn can_train(&self, run: usize) -> bool {
        let run = &self.runs[run];
        run.status == Status::Unfinished
            && run.lost.latest.is_none()
            && self.inputs.missing.is_none()
    }

    /// The share of the work that is done, weighted by each arm's cost.
    pub fn progress(&self) -> f64 {
        let (mut done, mut all) = (0.0, 0.0);
        for (arm, plan) in self.plans.iter().enumerate() {
            let (cost, end) = (self.schedule(arm).seconds, plan.end().max(1));
            for run in self.runs[self.runs_of(arm)]
                .iter()
                .filter(|run| run.status != Status::Elsewhere)
            {
                let measured = run
                    .pending
                    .iter()
                    .map(|pending| pending.snapshot.rows)
                    .min()
                    .unwrap_or(run.rows);
                done += cost
                    * if run.is_done() {
                        1.0
                    } else {
                        ((run.rows + measured) as f64 / (2 * end) as f64).min(0.99)
                    };
                all += cost;
            }
        }
        if all > 0.0 { done / all } else { 1.0 }
    }

    /// A sentence for each run that stopped early.
    pub fn stopped(&self) -> Vec<String> {
        let sentence = |(index, run): (usize, &Arc<RunRecord>)| {
            let Status::Stopped(reason) = &run.status else {
                return None;
            };
            let (name, epoch) = (
                &self.experiment.arms[self.arm_of(index)].name,
                self.inputs.epoch_at(run.rows),
            );
            Some(format!(
                "“{name}”, seed {}, stopped at epoch {}: {reason}",
                self.key(index).seed,
                rbmscope_core::settings::show_number(epoch)
            ))
        };
        self.runs.iter().enumerate().filter_map(sentence).collect()
    }
}

pub fn sizes(settings: &Settings, inputs: &Inputs) -> Sizes {
    let (rows, test_rows) = (
        inputs.data.rows_per_epoch,
        inputs.data.test_rows().unwrap_or(0),
    );
    Sizes {
        steps_for_missing_cells: missing_cells::steps_to_measure(&inputs.data),
        layout: inputs.layout(settings),
        hidden: inputs.hidden(settings),
        rows,
        test_rows,
    }
}

/// `plan` must come from a `Record`, which has checked its schedule. Otherwise this may panic.
pub fn schedule(plan: &Plan, epochs: f64, inputs: &Inputs) -> Schedule {
    Schedule::new(&plan.start, epochs, &sizes(&plan.start, inputs))
        .expect("a record has checked every schedule")
}
