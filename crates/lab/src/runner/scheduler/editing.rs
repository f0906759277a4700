//! Alters the experiment while it trains, keeping every result that the new version would also give.

use std::collections::HashSet;

use super::runs::{Slot, SlotId};
use super::tasks::Assignment;
use super::{Output, Scheduler};
use crate::experiment::{Change, Experiment, ExperimentError, Fork, Revision};
use crate::history::{Record, Status};
use crate::runner::memory::{self, OutOfMemory};
use crate::runner::messages::Event;
use crate::runner::task::RunState;
use rbmscope_core::settings::{Edit, Key, Overrides};

#[derive(Debug, thiserror::Error)]
pub(super) enum Refusal {
    #[error(transparent)]
    Experiment(#[from] ExperimentError),
    #[error(transparent)]
    Memory(#[from] OutOfMemory),
    #[error("These results cannot be altered while {0}.")]
    Missing(String),
    #[error(
        "This edit cannot be undone, since its arm has been removed or restarted, or too many edits have followed."
    )]
    NothingToUndo,
    #[error("“{0}” was forked after this edit, and shares it. Remove that arm first.")]
    SharedByFork(String),
}

impl Scheduler {
    /// Records an edit at the furthest point that the arm's present wave has reached.
    pub(super) fn change(&mut self, id: String, edit: Edit) {
        let record = &self.runs.record;
        let Some(arm) = record.experiment.arm_index(&id) else {
            return;
        };
        let plan = &record.plans[arm];
        let paints = !edit.add.is_empty() || !edit.remove.is_empty();
        let only_length = edit.only_sets(Key::Epochs);
        let wave = self.runs.wave();
        let of_wave: Vec<usize> = record
            .runs_of(arm)
            .skip(wave.start)
            .take(wave.len())
            .collect();
        let furthest_of_all = record
            .runs_of(arm)
            .map(|run| self.runs.rows(run))
            .fold(plan.begins_at, u64::max);
        let furthest_of_wave = of_wave
            .iter()
            .map(|&run| self.runs.rows(run))
            .fold(plan.begins_at, u64::max);
        let rows = if only_length {
            furthest_of_all
        } else {
            furthest_of_wave
        };
        let epoch = record.inputs.epoch_at(rows);

        if furthest_of_all == 0 && !paints && plan.parent.is_none() {
            self.revise(
                Revision::SetStart {
                    arm: Some(id),
                    overrides: edit.set,
                },
                Event::Added,
            );
        } else if rows < furthest_of_all {
            let name = format!(
                "{}, {}",
                record.experiment.arms[arm].name,
                edit.describe(&plan.settings_at(rows))
            );
            let earlier = plan
                .steps
                .iter()
                .filter(|step| step.rows == rows)
                .map(|step| (epoch, step.edit.clone()));
            let changes = earlier.chain([(epoch, edit)]).collect();
            let fork = Revision::Fork {
                name,
                from: Fork { arm: id, epoch },
                overrides: Overrides::default(),
                changes,
            };
            self.revise(fork, Event::Branched);
        } else {
            self.revise(
                Revision::Record(Change {
                    epoch,
                    arm: Some(id),
                    edit,
                }),
                Event::Added,
            );
            for run in of_wave.into_iter().filter(|_| !only_length) {
                let slot = &mut self.runs.slots[run];
                slot.owed = slot.owed.max(rows);
            }
        }
    }

    /// Applies a revision. If it adds an arm, `announce` makes the event from that arm's id.
    pub(super) fn revise(&mut self, revision: Revision, announce: fn(String) -> Event) {
        let event = match self.revised(revision) {
            Ok(revised) => {
                let present = &self.runs.record.experiment;
                let new_arm = revised
                    .experiment
                    .arms
                    .iter()
                    .rfind(|arm| present.arm_index(&arm.id).is_none());
                let event = new_arm.map(|arm| announce(arm.id.clone()));
                self.adopt(revised);
                event
            }
            Err(refusal) => Some(Event::Refused(refusal.to_string())),
        };
        self.outputs.extend(event.map(Output::Event));
    }

    fn revised(&self, revision: Revision) -> Result<Record, Refusal> {
        let mut experiment = self.runs.record.experiment.as_ref().clone();
        experiment.revise(revision)?;
        self.record_of(experiment)
    }

    /// Builds a record, with no results yet, for another version of the experiment.
    pub(super) fn record_of(&self, experiment: Experiment) -> Result<Record, Refusal> {
        let present = &self.runs.record;
        if let Some(cause) = &present.inputs.missing {
            return Err(Refusal::Missing(cause.clone()));
        }
        let revised = Record::new(experiment, present.inputs.clone())?;
        memory::check_growth(present, &revised, self.runs.options)?;
        Ok(Record {
            other_build: present.other_build.clone(),
            ..revised
        })
    }

    pub(super) fn adopt(&mut self, revised: Record) {
        let runs = &mut self.runs;
        runs.refresh_snapshots();
        let earlier = std::mem::replace(&mut runs.record, revised);
        let mut earlier_slots = std::mem::take(&mut runs.slots);
        for index in 0..runs.record.runs.len() {
            let Some(old) = kept_run(&runs.record, index, &earlier, &earlier_slots) else {
                let slot = runs.new_slot();
                runs.slots.push(slot);
                continue;
            };
            let (plan, run) = (runs.record.plan_of(index), &earlier.runs[old]);
            let can_apply = run.latest.is_some()
                && run.lost.latest.is_none()
                && !matches!(run.status, Status::Stopped(_));
            let is_due = plan.steps != earlier.plan_of(old).steps
                && plan.steps.iter().any(|step| step.rows == run.rows);
            runs.slots.push(Slot {
                has_change_due: can_apply && is_due,
                ..std::mem::take(&mut earlier_slots[old])
            });
            runs.record.runs[index] = run.clone();
        }
        runs.version += 1;
        if runs.record.seeds() != earlier.seeds()
            || runs.record.runs.iter().all(|run| run.rows == 0)
        {
            runs.choose_wave_size();
        }

        let kept: HashSet<SlotId> = runs.slots.iter().map(|slot| slot.id).collect();
        runs.queue.retain(|queued| kept.contains(&queued.slot));
        self.cancel(
            |task| matches!(task, Assignment::Measuring(queued) if !kept.contains(&queued.slot)),
        );
    }
}

/// The index in `earlier` of the run at `index`, if its results are still valid under the revised plan.
fn kept_run(revised: &Record, index: usize, earlier: &Record, slots: &[Slot]) -> Option<usize> {
    let old = earlier.find(&revised.key(index))?;
    let plan = revised.plan_of(index);
    let state = slots[old].state.as_ref().and_then(RunState::snapshot);
    let is_kept = match state.or(earlier.runs[old].latest.as_deref()) {
        Some(state) => plan.continues(earlier.plan_of(old), state),
        // A run without a snapshot, such as a stopped one, keeps its results if the plans agree up to where it got.
        None => plan.same_until(earlier.plan_of(old), earlier.runs[old].rows),
    };
    is_kept.then_some(old)
}
