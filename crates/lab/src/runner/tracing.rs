//! Traces one batch or one link of a run step by step, on a copy of the run.

use super::replay::{ReplayError, Stretch, replay};
use crate::history::Record;
use rbmscope_core::train::{Diverged, Snapshot, Trace, Trainer};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

#[derive(Clone, Debug, thiserror::Error)]
pub enum TraceError {
    #[error("No batch can be shown while {0}.")]
    Missing(String),
    #[error("The checkpoint of this moment is damaged, so no batch can follow it.")]
    Damaged,
    #[error("This batch has too many states to keep. Lower the Gibbs steps or the batch size.")]
    TooLarge,
    #[error("This batch cannot be shown: {0}.")]
    Diverged(#[from] Diverged),
}

/// The batch that follows a snapshot of a run, trained on a copy.
pub fn trace_batch(record: &Record, run: usize, from: &Snapshot) -> Result<Trace, TraceError> {
    const MOST_STATES: usize = 1 << 30;
    if let Some(cause) = &record.inputs.missing {
        return Err(TraceError::Missing(cause.clone()));
    }
    if !record.is_checkpoint(run, from) {
        return Err(TraceError::Damaged);
    }
    let mut trainer = Trainer::new(from.clone(), record.inputs.clone());
    let due = record
        .plan_of(run)
        .steps
        .iter()
        .skip(from.steps_applied)
        .take_while(|step| step.rows <= from.rows);
    due.for_each(|step| trainer.apply(&step.edit));
    let (settings, units) = (
        &trainer.state().settings,
        from.rbm.hidden() + from.rbm.visible() + 128,
    );
    if settings.steps * settings.batch.min(record.inputs.data.rows_per_epoch) * units > MOST_STATES
    {
        return Err(TraceError::TooLarge);
    }
    Ok(trainer.trace()?)
}

/// One link at one moment.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LinkState {
    pub rows: u64,
    pub steps_applied: usize,
    pub weight: f32,
    /// The link's score under the mask rule, and the threshold at which the link switches.
    pub score: Option<(f32, f32)>,
    pub present: bool,
    pub flips: u16,
}

impl LinkState {
    pub fn of(snapshot: &Snapshot, unit: usize, pixel: usize) -> Self {
        Self {
            rows: snapshot.rows,
            steps_applied: snapshot.steps_applied,
            weight: snapshot.rbm.link_weight(unit, pixel),
            score: snapshot
                .scores()
                .map(|scores| (scores.values.get(unit, pixel), scores.line)),
            present: snapshot.rbm.mask.get(unit, pixel),
            flips: snapshot.flips(unit, pixel),
        }
    }
}

/// A link's states between two snapshots: just before and after every switch or change, and about `detail` more.
pub fn trace_link(
    record: &Record,
    run: usize,
    [from, to]: &[Arc<Snapshot>; 2],
    [unit, pixel]: [usize; 2],
    detail: u64,
    on_progress: impl Fn() -> bool,
) -> Result<Vec<LinkState>, ReplayError> {
    let mut states = vec![LinkState::of(from, unit, pixel)];
    let (mut previous, spacing) = (states[0], (to.rows - from.rows) / detail.max(1));
    let mut note = |snapshot: &Snapshot| {
        let (state, last) = (
            LinkState::of(snapshot, unit, pixel),
            states[states.len() - 1],
        );
        if state.present != previous.present || state.steps_applied != previous.steps_applied {
            states.extend([previous, state]);
        } else if state.rows > last.rows + spacing {
            states.push(state);
        }
        previous = state;
        on_progress()
    };
    replay(
        record,
        run,
        &Stretch {
            from: Some(from.clone()),
            to: Some(to.clone()),
        },
        to.rows,
        &mut note,
    )?;
    note(to);
    states.push(previous);
    states.dedup();
    Ok(states)
}
