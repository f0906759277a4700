//! Trains for a whole slice in a worker, since each return to the page leaves the worker idle.
//!
//! The worker does not return at a kept moment. A small model is measured in less time than a message takes, so the
//! worker also makes those measurements itself, before the scheduler asks for them.

use std::collections::HashMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::history::{MeasurementKind, Pending};
use crate::runner::task::{Measurement, RunState, Slice, Task, TaskResult, Trained, Worker};
use rbmscope_core::dataset::Dataset;
use rbmscope_core::measure::{Estimator, Values};
use rbmscope_core::train::Snapshot;

/// Within these limits, an exact NLL takes a few milliseconds.
const MOST_UNITS_SUMMED: usize = 16;
const MOST_LINK_ROWS: usize = 1 << 22;

#[derive(Serialize, Deserialize)]
pub struct EarlyMeasurement(Pending, Values);

fn is_small(snapshot: &Snapshot, data: &Dataset) -> bool {
    let (rbm, rows) = (
        &snapshot.rbm,
        data.parts().map(|(_, split)| split.len()).sum::<usize>(),
    );
    rbm.hidden().min(rbm.visible()) <= MOST_UNITS_SUMMED
        && (rbm.hidden() * rbm.visible()).saturating_mul(rows) <= MOST_LINK_ROWS
}

pub fn train(
    mut slice: Slice,
    data: &Arc<Dataset>,
    worker: &dyn Worker,
) -> (TaskResult, Vec<EarlyMeasurement>) {
    let (mut so_far, mut premade): (Option<Trained>, _) = (None, Vec::new());
    let from = slice.state.snapshot().map(|state| state.rows);
    loop {
        let next = Slice {
            state: RunState::NotBegun,
            plan: slice.plan.clone(),
            attachments: slice.attachments.clone(),
            ..slice
        };
        let mut trained = match Task::Train(slice).run(data, worker) {
            TaskResult::Trained(trained) => trained,
            failed => return (failed, Vec::new()),
        };
        // Workers share no memory, so they cannot share a batch.
        trained.useful_threads = 1;
        let is_small = trained
            .state
            .snapshot()
            .is_some_and(|state| is_small(state, data));
        for due in trained.output.due.iter().filter(|_| is_small) {
            let measurement = Measurement {
                due: due.clone(),
                estimator: Some(Estimator::Exact),
            };
            premade.extend(
                measurement
                    .make(data, &|_| true)
                    .map(|values| EarlyMeasurement(due.clone(), values)),
            );
        }
        let has_long_measurement = !is_small && !trained.output.due.is_empty();
        let has_moved = so_far
            .as_ref()
            .map(|earlier| earlier.rows)
            .or(from)
            .is_none_or(|rows| trained.rows > rows);
        if let Some(earlier) = so_far.take() {
            trained.output.moments.splice(..0, earlier.output.moments);
            trained.output.due.splice(..0, earlier.output.due);
            (trained.from, trained.seconds) = (earlier.from, earlier.seconds + trained.seconds);
        }
        let is_over = trained.is_finished || trained.fault.is_some() || trained.rows >= next.until;
        if has_long_measurement || !has_moved || is_over || worker.elapsed() >= next.longest {
            return (TaskResult::Trained(trained), premade);
        }
        slice = Slice {
            state: std::mem::take(&mut trained.state),
            ..next
        };
        so_far = Some(trained);
    }
}

/// Early measurements that the page holds until the scheduler asks for them, keyed by snapshot address and kind.
#[derive(Default)]
pub struct Waiting(HashMap<(usize, bool), EarlyMeasurement>);

fn key(due: &Pending) -> (usize, bool) {
    (
        Arc::as_ptr(&due.snapshot).addr(),
        due.wanted == MeasurementKind::Likelihood,
    )
}

impl Waiting {
    pub fn add(&mut self, premade: Vec<EarlyMeasurement>) {
        // Drop measurements whose snapshot is no longer used elsewhere, such as those of a removed arm.
        self.0
            .retain(|_, EarlyMeasurement(due, _)| Arc::strong_count(&due.snapshot) > 2);
        self.0.extend(
            premade
                .into_iter()
                .map(|premade| (key(&premade.0), premade)),
        );
    }

    /// Returns the early measurement, if there is one with exactly the kind and the estimator asked for.
    pub fn take(&mut self, asked: &Measurement) -> Option<Values> {
        let EarlyMeasurement(due, values) = self.0.remove(&key(&asked.due))?;
        let has_estimator =
            due.wanted != MeasurementKind::Likelihood || asked.estimator == Some(Estimator::Exact);
        (due.wanted == asked.due.wanted && has_estimator).then_some(values)
    }
}
