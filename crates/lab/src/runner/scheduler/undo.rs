//! Undoes an edit by removing it from the experiment and restoring the earlier state of every seed of its arm.
//!
//! An opposite edit could not do this. Seeds have different masks, and painting a link also alters its weight or score.

use std::collections::VecDeque;
use std::sync::Arc;

use rbmscope_core::settings::{Overrides, SETTINGS};

use super::editing::Refusal;
use super::{Output, Scheduler};
use crate::experiment::{Change, Experiment, Plan, Revision};
use crate::history::{Record, RunKey, RunRecord};
use crate::runner::messages::{Command, Event};

/// The saved states may take the history's memory budget divided by this. Beyond that, the oldest edits are dropped.
const SHARE_OF_HISTORY: usize = 2;

/// The edits that can be taken back, the newest last. `None` is a command that was refused or altered nothing.
#[derive(Default)]
pub(super) struct UndoList(VecDeque<Option<Done>>);

struct Done {
    before: Arc<Experiment>,
    /// The id of the arm that was altered or added.
    arm: String,
    effect: Effect,
    /// The runs of that arm before the edit, without their earlier moments, each with its plan.
    runs: Vec<(RunKey, Arc<Plan>, RunRecord)>,
}

enum Effect {
    /// The command added an arm, as an edit of a past moment does by forking.
    AddedArm,
    AddedChange(Change),
    /// The arm had not trained, so the edit changed its starting settings to these.
    AlteredStart(Overrides),
}

impl Done {
    fn between(before: &Record, after: &Experiment) -> Option<Self> {
        let earlier = &before.experiment;
        let (arm, effect) = if let Some(added) = after.arms.get(earlier.arms.len()) {
            (added.id.clone(), Effect::AddedArm)
        } else if let Some(change) = after.changes.get(earlier.changes.len()) {
            (change.arm.clone()?, Effect::AddedChange(change.clone()))
        } else {
            let mut arms = earlier.arms.iter().zip(&after.arms);
            let (_, altered) = arms.find(|(earlier, later)| earlier != later)?;
            let start = Effect::AlteredStart(altered.overrides.clone());
            (altered.id.clone(), start)
        };
        let saved = |run: usize| {
            let mut state = before.runs[run].as_ref().clone();
            state.moments.retain(|moment| moment.rows == state.rows);
            (before.key(run), before.plan_of(run).clone(), state)
        };
        let runs = earlier.arm_index(&arm).map(|arm| before.runs_of(arm));
        Some(Self {
            before: earlier.clone(),
            arm,
            effect,
            runs: runs.into_iter().flatten().map(saved).collect(),
        })
    }

    fn bytes(&self) -> usize {
        let models = self.runs.iter().filter_map(|(.., run)| run.latest.as_ref());
        models.map(|latest| latest.bytes()).sum()
    }

    /// The experiment without this edit, but with whatever else has been done since.
    fn taken_out_of(&self, present: &Experiment) -> Result<Experiment, Refusal> {
        let mut experiment = present.clone();
        let place = present.arm_index(&self.arm).ok_or(Refusal::NothingToUndo)?;
        let shares_edit = |epoch: f64| match &self.effect {
            Effect::AddedChange(change) => epoch > change.epoch,
            _ => true,
        };
        for arm in &present.arms {
            if let Some(fork) = arm.from.as_ref().filter(|fork| fork.arm == self.arm)
                && shares_edit(fork.epoch)
                && self.before.arm_index(&arm.id).is_none()
            {
                return Err(Refusal::SharedByFork(arm.name.clone()));
            }
        }
        match &self.effect {
            Effect::AddedArm => experiment.revise(Revision::Remove {
                arm: self.arm.clone(),
            })?,
            Effect::AddedChange(change) => {
                let last = present.changes.iter().rposition(|other| other == change);
                experiment
                    .changes
                    .remove(last.ok_or(Refusal::NothingToUndo)?);
            }
            Effect::AlteredStart(after) => {
                let earlier = self
                    .before
                    .arm_index(&self.arm)
                    .ok_or(Refusal::NothingToUndo)?;
                let earlier = &self.before.arms[earlier].overrides;
                let overrides = &mut experiment.arms[place].overrides;
                for setting in SETTINGS.iter() {
                    if earlier.get(setting.key) == after.get(setting.key) {
                        continue;
                    }
                    overrides.remove(setting);
                    if let Some(value) = earlier.get(setting.key) {
                        overrides.insert(setting, value.clone());
                    }
                }
            }
        }
        Ok(experiment)
    }
}

impl Scheduler {
    pub(super) fn obey_undoably(&mut self, command: Command) {
        self.runs.refresh_snapshots();
        let before = self.runs.record.clone();
        self.obey(command);
        let list = &mut self.undo_list.0;
        list.push_back(Done::between(&before, &self.runs.record.experiment));
        let room = self.runs.options.history_bytes / SHARE_OF_HISTORY;
        while list.len() > 1 && list.iter().flatten().map(Done::bytes).sum::<usize>() > room {
            list.pop_front();
        }
    }

    pub(super) fn undo(&mut self) {
        let outcome = match self.undo_list.0.pop_back() {
            Some(Some(done)) => self.take_back(done),
            Some(None) => Ok(()),
            None => Err(Refusal::NothingToUndo),
        };
        if let Err(refusal) = outcome {
            let event = Event::Refused(refusal.to_string());
            self.outputs.push(Output::Event(event));
        }
    }

    fn take_back(&mut self, done: Done) -> Result<(), Refusal> {
        let edited = self.runs.record.clone();
        let revised = self.record_of(done.taken_out_of(&edited.experiment)?)?;
        let edited_at = match &done.effect {
            Effect::AddedChange(change) => edited.inputs.rows_at(change.epoch),
            _ => 0,
        };
        // This resets every run that had applied the edit. The loop below restores those that have a saved state.
        self.adopt(revised);
        for (key, earlier_plan, mut state) in done.runs {
            let runs = &mut self.runs;
            let Some((run, old)) = runs.record.find(&key).zip(edited.find(&key)) else {
                continue;
            };
            let (plan, present) = (runs.record.plan_of(run).clone(), &edited.runs[old]);
            // A seed that was behind may not have reached the edit, so it was not reset. It no longer needs to catch
            // up.
            if Arc::ptr_eq(&runs.record.runs[run], present) {
                runs.slots[run].owed = 0;
                if present.rows == state.rows {
                    continue;
                }
                let outdated = runs.slots[run].id;
                runs.queue.retain(|queued| queued.slot != outdated);
                runs.slots[run] = runs.new_slot();
            }
            // A run that trained past the edit retrains to the same row count. A run that only reached the edit does
            // not.
            if present.rows > edited_at {
                runs.slots[run].owed = present.rows;
            }
            let Some(latest) = state.latest.clone() else {
                continue;
            };
            if !plan.continues(&earlier_plan, &latest) {
                continue;
            }
            let earlier_moments = present.moments.iter().filter(|kept| kept.rows < state.rows);
            state.moments.splice(..0, earlier_moments.cloned());
            let next_step = plan.steps.get(latest.steps_applied);
            runs.slots[run].has_change_due = next_step.is_some_and(|step| step.rows <= state.rows);
            *runs.run_mut(run) = state;
            runs.queue_pending(run);
        }
        Ok(())
    }
}
