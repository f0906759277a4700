//! The tasks that workers are given, and their results. Both are plain values, so that they can be serialised
//! for a worker that shares no memory. A worker has the data already.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use rbmscope_core::dataset::Dataset;
use rbmscope_core::measure::{
    self, Doubt, Effort, EstimateRequest, Estimator, Metric, Mixing, OnProgress, Values,
};
use rbmscope_core::settings::rows_at;
use rbmscope_core::train::{Attachments, Inputs, Purpose, Snapshot, Trainer};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::run::{Run, RunOutput};
use crate::experiment::Plan;
use crate::history::{MeasurementKind, Pending, Place};
use crate::transfer::by_identity;

/// The work (links times rows) between checks of the clock. Checking after every batch would slow a tiny model.
const LINK_ROWS_BETWEEN_LOOKS: u64 = 100_000;

/// What a task may ask of the worker that runs it.
pub trait Worker: Sync {
    /// The time since the task began.
    fn elapsed(&self) -> Duration;
    fn is_cancelled(&self) -> bool;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TaskId(pub u64);

#[derive(Serialize, Deserialize)]
pub enum Task {
    Train(Slice),
    Measure(Measurement),
}

#[derive(Serialize, Deserialize)]
pub enum TaskResult {
    Trained(Trained),
    /// `None` if the measurement was cancelled.
    Measured(Option<Box<Values>>),
    Failed(Failure),
}

impl Task {
    pub fn run(self, data: &Arc<Dataset>, worker: &dyn Worker) -> TaskResult {
        let outcome = guarded(|| match self {
            Self::Train(slice) => TaskResult::Trained(slice.train(data, worker)),
            Self::Measure(measurement) => TaskResult::Measured(
                measurement
                    .make(data, &|_| !worker.is_cancelled())
                    .map(Box::new),
            ),
        });
        outcome.unwrap_or_else(TaskResult::Failed)
    }
}

/// A run between two slices.
#[derive(Default)]
pub enum RunState {
    #[default]
    NotBegun,
    Snapshot(Arc<Snapshot>),
    /// A live trainer with its caches. Serialising keeps only the snapshot.
    Trainer(Box<Trainer>),
}

impl RunState {
    pub fn snapshot(&self) -> Option<&Snapshot> {
        match self {
            Self::NotBegun => None,
            Self::Snapshot(snapshot) => Some(snapshot),
            Self::Trainer(trainer) => Some(trainer.state()),
        }
    }
}

impl From<Option<Arc<Snapshot>>> for RunState {
    fn from(snapshot: Option<Arc<Snapshot>>) -> Self {
        snapshot.map_or(Self::NotBegun, Self::Snapshot)
    }
}

impl Serialize for RunState {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.snapshot().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for RunState {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Option::<Arc<Snapshot>>::deserialize(deserializer).map(Self::from)
    }
}

/// A stretch of training. Cancelling it makes it end after the present batch.
#[derive(Serialize, Deserialize)]
pub struct Slice {
    pub state: RunState,
    pub plan: Arc<Plan>,
    #[serde(with = "crate::transfer::by_identity")]
    pub attachments: Attachments,
    pub seed: u64,
    /// How many moments to keep over the whole run.
    pub moments: u64,
    pub until: u64,
    pub threads: usize,
    pub longest: Duration,
    pub wants_snapshot: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Trained {
    pub state: RunState,
    pub rows: u64,
    pub output: RunOutput,
    #[serde(with = "by_identity")]
    pub snapshot: Option<Arc<Snapshot>>,
    pub is_finished: bool,
    /// Why the run cannot continue, if it diverged.
    pub fault: Option<String>,
    /// The row count at which the slice began, and the seconds that it took, summed over its threads.
    pub from: u64,
    pub seconds: f64,
    pub useful_threads: usize,
}

impl Slice {
    fn train(self, data: &Arc<Dataset>, worker: &dyn Worker) -> Trained {
        let inputs = Inputs {
            attachments: self.attachments,
            ..Inputs::new(data.clone())
        };
        let mut run = match self.state {
            RunState::Trainer(mut trainer) => {
                trainer.set_inputs(inputs);
                Run::resume(trainer, self.plan, self.moments)
            }
            state => Run::open(
                self.plan,
                &inputs,
                self.seed,
                state.snapshot(),
                self.moments,
            ),
        };
        let began = worker.elapsed();
        let from = run.state().rows;
        let threads = self.threads.min(run.useful_threads());
        let between_looks =
            LINK_ROWS_BETWEEN_LOOKS / (run.state().rbm.hidden() * run.state().rbm.visible()) as u64;
        let mut next_look = from + between_looks;
        let outcome = run.advance(self.until, threads, |state| {
            if state.rows < next_look {
                return true;
            }
            next_look = state.rows + between_looks;
            !worker.is_cancelled() && worker.elapsed() - began < self.longest
        });
        let rows = run.state().rows;
        let seconds = (worker.elapsed() - began).as_secs_f64() * threads as f64;
        if outcome.is_ok() {
            run.apply_due();
        }

        let output = std::mem::take(&mut run.output);
        let last_copy = output
            .moments
            .last()
            .or(output.due.last().map(|due| &due.snapshot));
        let copy = last_copy
            .filter(|copy| Place::of(copy) == Place::of(run.state()))
            .cloned();
        let is_needed = self.wants_snapshot || run.is_finished();
        Trained {
            rows,
            snapshot: copy.or_else(|| is_needed.then(|| Arc::new(run.state().clone()))),
            output,
            is_finished: run.is_finished(),
            fault: outcome.err().map(|diverged| diverged.to_string()),
            from,
            seconds,
            useful_threads: run.useful_threads(),
            state: RunState::Trainer(run.into_trainer()),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Measurement {
    pub due: Pending,
    pub estimator: Option<Estimator>,
}

impl Measurement {
    /// Returns `None` if the measurement was cancelled.
    pub(super) fn make(&self, data: &Dataset, on_progress: OnProgress<'_>) -> Option<Values> {
        let snapshot = &self.due.snapshot;
        match self.due.wanted {
            MeasurementKind::Basics(switches) => {
                let mut values = measure::basics(&snapshot.rbm, data, switches);
                if snapshot.settings.mixing {
                    let stream = Purpose::Mixing.stream(snapshot.seed, snapshot.rows);
                    Mixing::of(&snapshot.rbm, data, stream).write_to(&mut values);
                }
                if let Some(chosen) = snapshot.chosen_beta {
                    values.set(Metric::Beta, chosen.beta);
                }
                if let Some([mean, lowest]) = snapshot
                    .sampler
                    .tempering()
                    .and_then(|of| of.mean_and_lowest_rate())
                {
                    values.set(Metric::SwapRate, mean.into());
                    values.set(Metric::SwapRateMin, lowest.into());
                }
                Some(values)
            }
            MeasurementKind::Likelihood => {
                let is_last =
                    snapshot.rows >= rows_at(snapshot.settings.epochs, data.rows_per_epoch);
                let estimator = match self.estimator? {
                    Estimator::Ais(_) if is_last && snapshot.settings.refine => {
                        Estimator::Ais(Effort::Full)
                    }
                    estimator => estimator,
                };
                likelihood(snapshot, data, estimator, false, on_progress)
            }
        }
    }
}

pub(super) fn likelihood(
    snapshot: &Snapshot,
    data: &Dataset,
    estimator: Estimator,
    parallel: bool,
    on_progress: OnProgress<'_>,
) -> Option<Values> {
    let stream = Purpose::Measuring.stream(snapshot.seed, snapshot.rows);
    let job = EstimateRequest {
        rbm: &snapshot.rbm,
        rows: data.training_bits(),
        stream,
        parallel,
        on_progress,
    };
    let mut estimate = job.estimate(estimator)?;
    if snapshot.is_discriminative {
        estimate.doubt = Some(Doubt::Discriminative);
    }
    Some(measure::likelihood(&snapshot.rbm, data, &estimate))
}

/// A panic, or a worker that was lost.
#[derive(Debug, Serialize, Deserialize, thiserror::Error)]
#[error("{0}")]
pub struct Failure(pub(super) String);

/// Catches a panic, so that it stops one run and not the program.
pub(super) fn guarded<T>(work: impl FnOnce() -> T) -> Result<T, Failure> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let message = panic
            .downcast_ref::<&str>()
            .copied()
            .or(panic.downcast_ref::<String>().map(String::as_str));
        Failure(format!(
            "rbmscope made a mistake ({})",
            message.unwrap_or("no message")
        ))
    })
}
