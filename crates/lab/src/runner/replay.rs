//! Reconstructs moments that were not kept, by retraining from the previous checkpoint.
//!
//! A replay must reproduce what really happened. So it continues to the next kept snapshot, and is accepted only if it
//! matches that snapshot.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::run::{Run, WATCHED_MOMENTS};
use super::task;
use crate::history::{Place, Record, next_moment};
use rbmscope_core::measure::{Effort, Estimator, OnProgress, Values};
use rbmscope_core::settings::show_number;
use rbmscope_core::train::{ARITHMETIC, Snapshot};

#[derive(Clone, Debug, PartialEq, thiserror::Error, Serialize, Deserialize)]
pub enum ReplayError {
    #[error("the replay was cancelled")]
    Cancelled,
    #[error("training again does not give the model that was stored at epoch {0}")]
    Differs(String),
    #[error("it was trained by {0}, which this build cannot repeat")]
    OtherBuild(String),
    #[error("{0}")]
    Missing(String),
}

impl ReplayError {
    pub(super) fn differs(record: &Record, rows: u64) -> Self {
        Self::Differs(show_number(record.inputs.epoch_at(rows)))
    }
}

/// A part of a run between two kept snapshots.
#[derive(Clone)]
pub struct Stretch {
    /// `None` means the start of the run.
    pub from: Option<Arc<Snapshot>>,
    /// `None` if nothing later was kept.
    pub to: Option<Arc<Snapshot>>,
}

impl Stretch {
    /// The stretch that contains the state at `rows`, before any change at `rows` is applied.
    pub fn through(record: &Record, run: usize, rows: u64) -> Self {
        let to = record
            .timeline(run)
            .into_iter()
            .find(|moment| moment.rows >= rows);
        Self {
            from: record.checkpoint(run, rows),
            to,
        }
    }
}

/// Checks that a replay can be trusted. Another build's run needs the same arithmetic, and a later result to verify the
/// replay against.
pub(super) fn check_possible(record: &Record, can_be_checked: bool) -> Result<(), ReplayError> {
    match (&record.inputs.missing, &record.other_build) {
        (Some(cause), _) => Err(ReplayError::Missing(cause.clone())),
        (_, Some(build)) if build.arithmetic != ARITHMETIC || !can_be_checked => {
            Err(ReplayError::OtherBuild(build.to_string()))
        }
        _ => Ok(()),
    }
}

/// Calls `visit` after every batch and change in a stretch, until it returns false. A stretch without an end is
/// replayed to `rows`. The visited states are valid only if this returns `Ok`.
pub fn replay(
    record: &Record,
    run: usize,
    stretch: &Stretch,
    rows: u64,
    mut visit: impl FnMut(&Snapshot) -> bool,
) -> Result<(), ReplayError> {
    check_possible(record, stretch.to.is_some())?;
    let end = stretch.to.as_deref().map_or(
        Place {
            rows,
            steps_applied: 0,
        },
        Place::of,
    );
    let mut last_rows = None;
    let replayed = train_again(record, run, stretch.from.as_deref(), end, |replayed| {
        replayed.output.due.clear();
        let rows = replayed.state().rows;
        let is_after_batch = last_rows.replace(rows) != Some(rows);
        // Several changes at one row count are shown as one, and those at the end are left to the caller.
        let is_shown = is_after_batch || rows < end.rows && !replayed.has_change_due();
        if is_shown && !visit(replayed.state()) {
            Err(ReplayError::Cancelled)
        } else {
            Ok(())
        }
    })?;
    let state = replayed.state();
    let is_same = stretch.to.as_ref().is_none_or(|kept| kept.rbm == state.rbm);
    if state.rows >= end.rows && is_same {
        Ok(())
    } else {
        Err(ReplayError::differs(record, end.rows))
    }
}

/// Trains a run again from a checkpoint, or from its start. `visit` sees the run at first, and after every batch and
/// every change. Training stops at `end`, or earlier if the run finishes or diverges.
pub(super) fn train_again(
    record: &Record,
    run: usize,
    from: Option<&Snapshot>,
    end: Place,
    mut visit: impl FnMut(&mut Run) -> Result<(), ReplayError>,
) -> Result<Run, ReplayError> {
    let plan = record.plan_of(run).clone();
    let mut replayed = Run::open(plan, &record.inputs, record.key(run).seed, from, 0);
    let mut has_diverged = false;
    loop {
        visit(&mut replayed)?;
        let place = Place::of(replayed.state());
        if place < end && replayed.has_change_due() {
            replayed.apply_until(place.steps_applied + 1);
        } else if place.rows >= end.rows || has_diverged || replayed.is_finished() {
            return Ok(replayed);
        } else {
            has_diverged = replayed.advance(place.rows + 1, 1, |_| true).is_err();
        }
    }
}

/// Calls `take` with the run's state at each of these row counts, before any change there, once the stretch has been
/// verified. The newest states come first, and states in one stretch share a replay as far as memory allows.
pub fn visit_moments(
    record: &Record,
    run: usize,
    rows: &[u64],
    on_progress: &dyn Fn() -> bool,
    mut take: impl FnMut(&Snapshot) -> Result<(), ReplayError>,
) -> Result<(), ReplayError> {
    /// The approximate memory limit for snapshots that await verification.
    const MOST_BYTES: usize = 256 << 20;
    let mut left: Vec<u64> = rows.to_vec();
    left.sort_unstable();
    while let Some(&last) = left.last() {
        let stretch = Stretch::through(record, run, last);
        if let Some(kept) = stretch.from.as_ref().filter(|kept| kept.rows == last) {
            take(kept)?;
            left.pop();
            continue;
        }
        let first = left
            .partition_point(|&rows| stretch.from.as_ref().is_some_and(|from| rows <= from.rows));
        let at_once = stretch
            .to
            .as_ref()
            .map_or(1, |kept| (MOST_BYTES / kept.bytes()).max(1));
        let wanted = left.split_off(first.max(left.len().saturating_sub(at_once)));
        let mut found: Vec<Snapshot> = Vec::new();
        replay(record, run, &stretch, last, |state| {
            if wanted
                .get(found.len())
                .is_some_and(|&rows| state.rows >= rows)
            {
                found.push(state.clone());
            }
            on_progress()
        })?;
        found.iter().rev().try_for_each(&mut take)?;
    }
    Ok(())
}

/// Measures the likelihood at these row counts again with the full schedule, and gives each result to `take`.
pub fn refine(
    record: &Record,
    run: usize,
    rows: &[u64],
    on_progress: OnProgress<'_>,
    mut take: impl FnMut(u64, Values),
) -> Result<(), ReplayError> {
    if let Some(cause) = &record.inputs.missing {
        return Err(ReplayError::Missing(cause.clone()));
    }
    let done = std::cell::Cell::new(0.0);
    visit_moments(
        record,
        run,
        rows,
        &|| on_progress(done.get() / rows.len() as f64),
        |snapshot| {
            let before = done.replace(done.get() + 1.0);
            let on_progress = |share: f64| on_progress((before + share) / rows.len() as f64);
            // A measurement at a row count is of the model after the changes at that row count.
            let plan = record.plan_of(run).clone();
            let mut changed = Run::open(plan, &record.inputs, snapshot.seed, Some(snapshot), 0);
            changed.apply_due();
            let values = task::likelihood(
                changed.state(),
                &record.inputs.data,
                Estimator::Ais(Effort::Full),
                true,
                &on_progress,
            );
            take(snapshot.rows, values.ok_or(ReplayError::Cancelled)?);
            Ok(())
        },
    )
}

/// Replays the moments before a run's first kept one, which a later seed of `rbmscope run`, for example, lacks. They
/// are spaced as in a watched run, and take at most about `most_bytes`.
pub fn early_moments(
    record: &Record,
    run: usize,
    most_bytes: usize,
    on_progress: &dyn Fn(f64) -> bool,
) -> Result<Vec<Arc<Snapshot>>, ReplayError> {
    let Some(first) = record.timeline(run).into_iter().next() else {
        return Ok(Vec::new());
    };
    let count = WATCHED_MOMENTS
        .0
        .min((most_bytes / first.bytes()).max(1) as u64);
    let (mut moments, mut next) = (Vec::new(), 0);
    replay(
        record,
        run,
        &Stretch {
            from: None,
            to: Some(first.clone()),
        },
        first.rows,
        |state| {
            let is_edited =
                |last: &mut Arc<Snapshot>| last.rows == state.rows && last.rbm != state.rbm;
            if moments.pop_if(is_edited).is_some() || (next..first.rows).contains(&state.rows) {
                moments.push(Arc::new(state.clone()));
                next = next_moment(state.rows, first.rows, count);
            }
            on_progress(state.rows as f64 / first.rows as f64)
        },
    )?;
    Ok(moments)
}
