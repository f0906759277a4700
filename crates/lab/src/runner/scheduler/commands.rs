//! Carries out commands in the order in which they came.

use std::sync::Arc;

use super::tasks::Assignment;
use super::{Output, Scheduler};
use crate::experiment::Plan;
use crate::history::RunKey;
use crate::runner::messages::{Command, Event};
use rbmscope_core::train::Snapshot;

impl Command {
    /// Whether the command must wait until no run is training, which takes about a batch.
    fn needs_all_runs(&self) -> bool {
        matches!(
            self,
            Self::Pause
                | Self::StepBatch
                | Self::Change { .. }
                | Self::Revise(_)
                | Self::Undoable(_)
                | Self::Undo
                | Self::Capture
        )
    }
}

impl Scheduler {
    pub(super) fn obey_commands(&mut self) {
        while !self.runs.slots.iter().any(|slot| slot.has_change_due) {
            self.commands_done = self.commands_taken;
            let is_ready = self.tasks.slices() == 0;
            let Some(command) = self
                .commands
                .pop_front_if(|command| is_ready || !command.needs_all_runs())
            else {
                if !self.commands.is_empty() {
                    self.cancel(|task| matches!(task, Assignment::Training { .. }));
                }
                return;
            };
            self.commands_taken += 1;
            self.obey(command);
        }
    }

    pub(super) fn cancel(&mut self, is_unwanted: impl Fn(&Assignment) -> bool) {
        self.outputs.extend(
            self.tasks
                .cancel(is_unwanted)
                .into_iter()
                .map(Output::Cancel),
        );
    }

    pub(super) fn obey(&mut self, command: Command) {
        let runs = &mut self.runs;
        match command {
            Command::Play => self.playback.play(f64::MAX, runs),
            Command::PlayUntil(epoch) => self.playback.play(epoch, runs),
            Command::CatchUp(rows) => {
                for (slot, rows) in runs.slots.iter_mut().zip(rows) {
                    slot.owed = rows;
                }
            }
            Command::Pause => self.pause(),
            Command::StepBatch => {
                self.pause();
                self.step_batch();
            }
            Command::StepEpoch => self.playback.step_epoch(runs),
            Command::Pace(pace) => self.playback.set_pace(pace, runs),
            Command::Watch(keys) => runs.watched = keys,
            Command::HistoryBytes(bytes) => {
                runs.options.history_bytes = bytes;
                runs.thin();
            }
            Command::Change { arm, edit } => self.change(arm, edit),
            Command::Revise(revision) => self.revise(revision, Event::Added),
            Command::AddMask { path, mask } => {
                _ = runs.record.inputs.attachments.masks.insert(path, mask)
            }
            Command::Undoable(command) => self.obey_undoably(*command),
            Command::Undo => self.undo(),
            Command::Refined {
                run,
                plan,
                rows,
                values,
            } => {
                let record = &runs.record;
                let is_same_model = |&run: &usize| {
                    let present = record.plan_of(run);
                    present.same_until(&plan, rows)
                        && present.mask_edits_at(rows).eq(plan.mask_edits_at(rows))
                };
                if let Some(run) = record.find(&run).filter(is_same_model) {
                    runs.run_mut(run).refined.add(rows, &values);
                }
            }
            Command::AddMoments { run, plan, moments } => self.add_moments(&run, &plan, moments),
            Command::Capture => {
                runs.refresh_snapshots();
                self.outputs
                    .push(Output::Captured(Arc::new(runs.record.clone())));
            }
            Command::Release(keys) => {
                for key in &keys {
                    if let Some(run) = runs.record.find(key) {
                        Arc::make_mut(&mut runs.record.runs[run]).latest = None;
                    }
                }
            }
        }
    }

    /// Pauses, and lets the runs that are a slice behind catch up, so that arms are compared at the same epoch.
    fn pause(&mut self) {
        if self.playback.is_paused() {
            return;
        }
        self.playback.pause();
        let runs = &mut self.runs;
        let active = runs.active();
        let near = runs
            .record
            .inputs
            .rows_at(runs.slowest_epoch() + 4.0 * runs.epochs_a_round(&active));
        let is_near = |run: usize| {
            let state = runs.slots[run]
                .state
                .as_ref()
                .and_then(|state| state.snapshot());
            runs.rows(run) <= near + state.map_or(0, |state| state.settings.batch as u64)
        };
        let level = active
            .iter()
            .filter(|&&run| is_near(run))
            .map(|&run| runs.rows(run))
            .max()
            .unwrap_or(0);
        for run in active {
            runs.slots[run].owed = level;
        }
    }

    /// Gives one more batch to the runs that are furthest behind.
    fn step_batch(&mut self) {
        let runs = &mut self.runs;
        let per_epoch = runs.record.inputs.data.rows_per_epoch as u64;
        let reached: Vec<(usize, u64)> = runs
            .active()
            .into_iter()
            .map(|run| (run, runs.rows(run).max(runs.slots[run].owed)))
            .collect();
        let least = reached.iter().map(|(_, rows)| *rows).min();
        for (run, rows) in reached.into_iter().filter(|(_, rows)| Some(*rows) == least) {
            let batch = runs.record.plan_of(run).settings_at(rows).batch as u64;
            runs.slots[run].owed = (rows + batch).min((rows / per_epoch + 1) * per_epoch);
        }
    }

    fn add_moments(&mut self, key: &RunKey, plan: &Plan, moments: Vec<Arc<Snapshot>>) {
        let record = &mut self.runs.record;
        let until = moments.last().map_or(0, |moment| moment.rows);
        let still_holds = |&run: &usize| {
            record.plan_of(run).same_until(plan, until) && record.runs[run].rows >= until
        };
        if let Some(run) = record.find(key).filter(still_holds) {
            // Replayed moments can be recomputed at any time, so they do not count as unsaved work.
            Arc::make_mut(&mut record.runs[run]).add_moments(moments);
            self.runs.thin();
        }
    }
}
