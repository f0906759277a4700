//! Recomputes the lost parts of a stored run. Intact parts are kept, and used to verify the recomputed ones.

use std::sync::Arc;

use super::replay::{self, ReplayError, check_possible};
use super::run::Run;
use super::task::Measurement;
use crate::history::{MeasurementKind, Place, Record, RunRecord, Status};
use rbmscope_core::measure::{Metric, OnProgress};
use rbmscope_core::settings::show_number;
use rbmscope_core::train::Snapshot;

/// Repairs every run that has lost parts. Returns a warning for each run that could not be reproduced.
pub fn repair(record: &mut Record, on_progress: OnProgress<'_>) -> Vec<String> {
    let damaged: Vec<usize> = (0..record.runs.len())
        .filter(|&run| !record.runs[run].lost.is_empty())
        .collect();
    let mut warnings = Vec::new();
    for (done, &run) in damaged.iter().enumerate() {
        let on_progress = |share: f64| on_progress((done as f64 + share) / damaged.len() as f64);
        match mend(record, run, &on_progress) {
            Ok(()) => {}
            Err(ReplayError::Cancelled) => break,
            Err(cause) => {
                let (name, seed) = (
                    record.experiment.arms[record.arm_of(run)].name.clone(),
                    record.key(run).seed,
                );
                let outcome = give_up(record, run);
                warnings.push(format!(
                    "“{name}”, seed {seed}, cannot be made again: {cause}. {outcome}."
                ));
            }
        }
    }
    warnings
}

fn mend(record: &mut Record, run: usize, on_progress: OnProgress<'_>) -> Result<(), ReplayError> {
    let lost = record.runs[run].lost.clone();
    if lost.values || lost.latest.is_some() || !lost.moments.is_empty() {
        record.runs[run] = Arc::new(remake(record, run, on_progress)?);
    }
    let mut whole = RunRecord::clone(&record.runs[run]);
    if !lost.refined.is_empty() {
        replay::refine(record, run, &lost.refined, on_progress, |rows, values| {
            whole.refined.add(rows, &values)
        })?;
        whole.lost.refined.clear();
    }
    // The experiment may have been extended in the window while this run was unable to train.
    if whole.status == Status::Finished && whole.rows < record.plan_of(run).end() {
        whole.status = Status::Unfinished;
    }
    record.runs[run] = Arc::new(whole);
    Ok(())
}

/// Retrains from the last checkpoint before the first lost part to the first checkpoint after the last lost part.
fn remake(
    record: &Record,
    index: usize,
    on_progress: OnProgress<'_>,
) -> Result<RunRecord, ReplayError> {
    let stored = &record.runs[index];
    let lost = &stored.lost;
    let kept = record.timeline(index);
    let last_loss = lost
        .moments
        .iter()
        .chain(&lost.latest)
        .max()
        .filter(|_| !lost.values);
    let later = last_loss.and_then(|&loss| kept.iter().find(|kept| Place::of(kept) >= loss));
    let end = later.map_or(stored.rows, |later| later.rows);
    check_possible(
        record,
        kept.last().is_some_and(|last| last.rows >= end) || stored.points.at(end).is_some(),
    )?;

    // Lost measurements could be anywhere in the run, so in that case retrain from the start.
    let first_loss = lost
        .moments
        .iter()
        .chain(&lost.latest)
        .min()
        .filter(|_| !lost.values);
    let from = first_loss.and_then(|loss| record.checkpoint(index, loss.rows.checked_sub(1)?));
    let mut remaking = Remaking {
        record,
        stored,
        kept: &kept,
        made: RunRecord::default(),
    };
    let after_last_change = Place {
        rows: end,
        steps_applied: usize::MAX,
    };
    let run = replay::train_again(record, index, from.as_deref(), after_last_change, |run| {
        remaking.verify_or_recover(run.state())?;
        if !run.has_change_due() {
            remaking.measure(run)?;
        }
        on_progress(run.state().rows as f64 / end.max(1) as f64)
            .then_some(())
            .ok_or(ReplayError::Cancelled)
    })?;
    let reached = run.state().rows;
    remaking
        .finish()
        .filter(|_| reached == end)
        .ok_or_else(|| ReplayError::differs(record, reached))
}

struct Remaking<'a> {
    record: &'a Record,
    stored: &'a RunRecord,
    kept: &'a [Arc<Snapshot>],
    /// The lost parts that have been recomputed so far.
    made: RunRecord,
}

impl Remaking<'_> {
    /// Compares a state with the checkpoint that was kept of it, or keeps the state if its checkpoint was lost.
    fn verify_or_recover(&mut self, state: &Snapshot) -> Result<(), ReplayError> {
        let (place, lost) = (Place::of(state), &self.stored.lost);
        let kept = self
            .kept
            .binary_search_by_key(&place, |kept| Place::of(kept));
        if kept.is_ok_and(|kept| self.kept[kept].rbm != state.rbm) {
            return Err(ReplayError::differs(self.record, state.rows));
        }
        let (is_moment, is_latest) = (lost.moments.contains(&place), lost.latest == Some(place));
        if is_moment || is_latest {
            let snapshot = Arc::new(state.clone());
            self.made
                .moments
                .extend(is_moment.then(|| snapshot.clone()));
            if is_latest {
                self.made.latest = Some(snapshot);
            }
        }
        Ok(())
    }

    /// Makes the missing measurements. The last stored one is also repeated, to verify a run that has no checkpoint.
    fn measure(&mut self, run: &mut Run) -> Result<(), ReplayError> {
        for due in std::mem::take(&mut run.output.due) {
            self.made.request(due);
        }
        for due in std::mem::take(&mut self.made.pending) {
            let (rows, lost) = (due.snapshot.rows, &self.stored.lost);
            let stored = |metric: Metric| {
                self.stored
                    .points
                    .at(rows)
                    .and_then(|values| values.get(metric))
            };
            let is_wanted = match due.wanted {
                MeasurementKind::Basics(_) => lost.values || rows == self.stored.rows,
                // A truncated file can end partway through an estimate's values. The reconstruction error is written
                // after them, so its presence shows that they are complete.
                MeasurementKind::Likelihood => {
                    lost.values
                        && [Metric::Nll, Metric::ReconstructionError]
                            .iter()
                            .any(|&of| stored(of).is_none())
                }
            };
            let measurement = Measurement {
                due,
                estimator: run.estimator(),
            };
            let measure = || measurement.make(&self.record.inputs.data, &|_| true);
            let Some(values) = is_wanted.then(measure).flatten() else {
                continue;
            };
            let error = values
                .get(Metric::ReconstructionError)
                .zip(stored(Metric::ReconstructionError));
            if error.is_some_and(|(made, stored)| (made - stored).abs() > 1e-9) {
                return Err(ReplayError::differs(self.record, rows));
            }
            self.made.points.add(rows, &values);
        }
        Ok(())
    }

    /// Returns `None` if a lost checkpoint was never reached.
    fn finish(self) -> Option<RunRecord> {
        let mut whole = self.stored.clone();
        whole.add_moments(self.made.moments.iter().cloned());
        if whole.lost.latest.take().is_some() {
            whole.latest = Some(self.made.latest.clone()?);
        }
        if !whole.lost.moments.is_empty() {
            return None;
        }
        if std::mem::take(&mut whole.lost.values) {
            self.made
                .points
                .iter()
                .for_each(|(rows, values)| whole.points.add(rows, values));
            whole.pending.clear();
        }
        Some(whole)
    }
}

/// The fallback when a run cannot be replayed. Salvages what it can, and returns a sentence on the outcome.
fn give_up(record: &mut Record, index: usize) -> String {
    let checkpoint = record.runs[index].moments.last().cloned();
    let epoch = show_number(
        record
            .inputs
            .epoch_at(checkpoint.as_ref().map_or(0, |moment| moment.rows)),
    );
    let run = Arc::make_mut(&mut record.runs[index]);
    run.lost.moments.clear();
    run.lost.refined.clear();
    let has_its_result = run.status == Status::Finished && run.latest.is_some();
    if run.lost.latest.is_none() || has_its_result {
        return "What is whole stays as it is".to_owned();
    }
    let Some(checkpoint) = checkpoint else {
        *run = RunRecord::default();
        return "It starts again".to_owned();
    };
    run.rows = checkpoint.rows;
    run.status = Status::Unfinished;
    run.points.truncate(run.rows);
    run.refined.truncate(run.rows);
    run.pending
        .retain(|due| due.snapshot.rows <= checkpoint.rows);
    run.latest = Some(checkpoint);
    run.lost.latest = None;
    format!("It goes on from epoch {epoch}")
}
