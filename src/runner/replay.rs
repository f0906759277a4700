//! Reaches the moments that history did not keep, by training again from the one before.

use std::sync::Arc;

use super::jobs;
use super::run::Run;
use crate::history::Record;
use crate::measure::{Effort, Estimator, GoOn, Values};
use crate::train::{Snapshot, Trace, Trainer};

/// Shows `visit` the run after every batch and change from `from` to `rows`, until it says no.
/// Returns the run at `rows`, before the changes there.
pub fn replay(
    record: &Record,
    run: usize,
    from: Option<&Snapshot>,
    rows: u64,
    mut visit: impl FnMut(&Snapshot) -> bool,
) -> Option<Snapshot> {
    let mut replayed = Run::open(record.plan_of(run).clone(), &record.inputs, record.key(run).seed, from, 0);
    let mut wanted = true;
    while wanted && replayed.state().rows < rows {
        replayed.apply_due();
        wanted = visit(replayed.state()) && !replayed.is_finished();
        let watch = |state: &Snapshot| {
            wanted &= visit(state);
            wanted
        };
        replayed.advance(rows, 1, watch).ok()?;
        replayed.harvest.due.clear();
    }
    wanted.then(|| replayed.state().clone())
}

/// Measures the likelihood at `rows` again with the full schedule. `None` if it was stopped.
pub fn refine(record: &Record, run: usize, rows: u64, go_on: GoOn<'_>) -> Option<Values> {
    let snapshot = replay(record, run, record.checkpoint(run, rows).as_deref(), rows, |_| go_on(0.0))?;
    jobs::likelihood(&snapshot, &record.inputs.data, Estimator::Ais(Effort::Full), true, go_on)
}

/// The batch that follows a snapshot of a run, trained on a copy.
pub fn trace_batch(record: &Record, run: usize, from: &Snapshot) -> Result<Trace, String> {
    const MOST_STATES: usize = 1 << 30;
    let mut trainer = Trainer::new(from.clone(), record.inputs.clone());
    let due = record.plan_of(run).steps.iter().skip(from.steps_applied).take_while(|step| step.rows <= from.rows);
    due.for_each(|step| trainer.apply(&step.edit));
    let (settings, units) = (&trainer.state().settings, from.rbm.hidden() + from.rbm.visible() + 128);
    if settings.steps * settings.batch.min(record.inputs.data.train.len()) * units > MOST_STATES {
        return Err("This batch has too many states to keep. Lower the Gibbs steps or the batch size.".to_owned());
    }
    trainer.trace().map_err(|error| format!("This batch cannot be shown: {error}."))
}

/// One link at one moment.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LinkState {
    pub rows: u64,
    pub steps_applied: usize,
    pub weight: f32,
    /// Its strength or score, and the threshold or cut-off.
    pub standing: Option<(f32, f32)>,
    pub present: bool,
    pub flips: u16,
}

impl LinkState {
    pub fn of(snapshot: &Snapshot, unit: usize, pixel: usize) -> Self {
        Self {
            rows: snapshot.rows,
            steps_applied: snapshot.steps_applied,
            weight: snapshot.rbm.weights.get(unit, pixel),
            standing: snapshot.standing().map(|standing| (standing.values.get(unit, pixel), standing.line)),
            present: snapshot.rbm.mask.get(unit, pixel),
            flips: snapshot.flips(unit, pixel),
        }
    }
}

/// A link between two snapshots of a run: both sides of every switch, and about `detail` more states.
pub fn trace_link(
    record: &Record,
    run: usize,
    [from, to]: &[Arc<Snapshot>; 2],
    [unit, pixel]: [usize; 2],
    detail: u64,
    go_on: impl Fn() -> bool,
) -> Option<Vec<LinkState>> {
    let mut states = vec![LinkState::of(from, unit, pixel)];
    let (mut previous, spacing) = (states[0], (to.rows - from.rows) / detail.max(1));
    let mut note = |snapshot: &Snapshot| {
        let (state, last) = (LinkState::of(snapshot, unit, pixel), states[states.len() - 1]);
        if state.present != previous.present || state.steps_applied != previous.steps_applied {
            states.extend([previous, state]);
        } else if state.rows > last.rows + spacing {
            states.push(state);
        }
        previous = state;
        go_on()
    };
    replay(record, run, Some(from), to.rows, &mut note)?;
    note(to);
    states.push(previous);
    states.dedup();
    Some(states)
}
