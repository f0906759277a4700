//! The two kinds of work that the worker threads do.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::run::Run;
use crate::data::Dataset;
use crate::history::{Pending, Wanted};
use crate::measure::{self, Estimator, GoOn, Job, Metric, Values};
use crate::train::{Inputs, Plan, Purpose, Snapshot};

/// Reading the clock after every batch would slow a tiny model.
const LINK_ROWS_BETWEEN_LOOKS: u64 = 100_000;

/// A stretch of training.
pub(super) struct Slice {
    pub run: Start,
    pub moments: u64,
    pub until: u64,
    pub threads: usize,
    pub longest: Duration,
    pub interrupt: Arc<AtomicBool>,
    pub wants_snapshot: bool,
}

pub(super) enum Start {
    Open(Box<Run>),
    New { plan: Arc<Plan>, inputs: Inputs, seed: u64, from: Option<Arc<Snapshot>> },
}

pub(super) struct Trained {
    pub run: Box<Run>,
    pub snapshot: Option<Arc<Snapshot>>,
    pub fault: Option<String>,
    /// The seconds of one thread for each row, if any were trained.
    pub seconds_per_row: Option<f64>,
}

impl Slice {
    pub fn train(self) -> Trained {
        let is_new = matches!(self.run, Start::New { .. });
        let mut run = match self.run {
            Start::Open(run) => run,
            Start::New { plan, inputs, seed, from } => {
                Box::new(Run::open(plan, &inputs, seed, from.as_deref(), self.moments))
            }
        };
        run.moments = self.moments;
        let (began, from) = (Instant::now(), run.state().rows);
        let between_looks = LINK_ROWS_BETWEEN_LOOKS / (run.state().rbm.hidden() * run.state().rbm.visible()) as u64;
        let mut next_look = from + between_looks;
        let threads = self.threads.min(run.useful_threads());
        let outcome = run.advance(self.until, threads, |state| {
            state.rows < next_look || {
                next_look = state.rows + between_looks;
                !self.interrupt.load(Ordering::Relaxed) && began.elapsed() < self.longest
            }
        });
        let trained = run.state().rows - from;
        let seconds_per_row = (trained > 0).then(|| began.elapsed().as_secs_f64() * threads as f64 / trained as f64);
        if outcome.is_ok() {
            run.apply_due();
        }
        let state = run.state();
        let same_moment =
            |moment: &&Arc<Snapshot>| (moment.rows, moment.steps_applied) == (state.rows, state.steps_applied);
        let copied =
            run.harvest.moments.last().or(run.harvest.due.last().map(|due| &due.snapshot)).filter(same_moment).cloned();
        let needed = self.wants_snapshot || is_new || run.is_finished();
        let snapshot = copied.or_else(|| needed.then(|| Arc::new(state.clone())));
        Trained { run, snapshot, fault: outcome.err().map(|diverged| diverged.to_string()), seconds_per_row }
    }
}

/// Returns `None` if it was stopped.
pub(super) fn measure(
    pending: &Pending,
    data: &Dataset,
    estimator: Option<Estimator>,
    go_on: GoOn<'_>,
) -> Option<Values> {
    match pending.wanted {
        Wanted::Basics(switches) => {
            let mut values = measure::basics(&pending.snapshot.rbm, data, switches);
            pending.snapshot.chosen_beta.inspect(|chosen| values.set(Metric::Beta, chosen.beta));
            Some(values)
        }
        Wanted::Likelihood => likelihood(&pending.snapshot, data, estimator?, false, go_on),
    }
}

pub(super) fn likelihood(
    snapshot: &Snapshot,
    data: &Dataset,
    estimator: Estimator,
    parallel: bool,
    go_on: GoOn<'_>,
) -> Option<Values> {
    let noise = Purpose::Measuring.noise(snapshot.seed, snapshot.rows);
    let estimate =
        Job { rbm: &snapshot.rbm, rows: Some(&data.train.bits), noise, parallel, go_on }.estimate(estimator)?;
    Some(measure::likelihood(&snapshot.rbm, data, &estimate))
}

/// Turns a panic into its message, so that it stops one run and not the program.
pub(super) fn guarded<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let message = panic.downcast_ref::<&str>().copied().or(panic.downcast_ref::<String>().map(String::as_str));
        format!("rbmscope made a mistake ({})", message.unwrap_or("no message"))
    })
}
