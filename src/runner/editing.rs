//! Alters the experiment while it trains, keeping every result that the new version would also give.

use std::sync::Arc;

use super::coordinator::{Coordinator, Slot};
use super::{Event, memory};
use crate::experiment::{Change, Edit, Fork, Overrides, Revision};
use crate::history::{Record, Status};

impl Coordinator {
    /// Records an edit at the furthest point that the arm's present wave has reached.
    pub(super) fn change(&mut self, id: String, edit: Edit) {
        self.recall_slices();
        let Some(arm) = self.record.experiment.arm_index(&id) else { return };
        let (record, plan, wave) = (&self.record, &self.record.plans[arm], self.wave());
        let furthest = |runs: &mut dyn Iterator<Item = usize>| {
            runs.map(|run| record.runs[run].rows).fold(plan.begins_at, u64::max)
        };
        let of_all = furthest(&mut record.runs_of(arm));
        let paints = !edit.add.is_empty() || !edit.remove.is_empty();
        let only_length = !paints && edit.set.iter().all(|(setting, _)| setting.key == "epochs");
        let rows =
            if only_length { of_all } else { furthest(&mut record.runs_of(arm).skip(wave.start).take(wave.len())) };
        let epoch = record.inputs.epoch_at(rows);
        if of_all == 0 && !paints && plan.parent.is_none() {
            self.revise(Revision::SetStart { arm: Some(id), overrides: edit.set }, Event::Added);
        } else if rows < of_all {
            let name = format!("{}, {}", record.experiment.arms[arm].name, edit.describe(&plan.settings_at(rows)));
            let earlier = plan.steps.iter().filter(|step| step.rows == rows).map(|step| (epoch, step.edit.clone()));
            let changes = earlier.chain([(epoch, edit)]).collect();
            self.revise(
                Revision::Fork { name, from: Fork { arm: id, epoch }, overrides: Overrides::default(), changes },
                Event::Branched,
            );
        } else {
            self.revise(Revision::Record(Change { epoch, arm: Some(id), edit }), Event::Added);
            for run in self.record.runs_of(arm).skip(wave.start).take(wave.len()).filter(|_| !only_length) {
                self.slots[run].owed = self.slots[run].owed.max(rows);
            }
        }
    }

    /// `announce` makes the event for an arm that is new.
    pub(super) fn revise(&mut self, revision: Revision, announce: fn(String) -> Event) {
        self.recall_slices();
        let mut experiment = self.record.experiment.as_ref().clone();
        let revised = experiment.revise(revision).and_then(|()| Record::new(experiment, self.record.inputs.clone()));
        let revised = revised.map_err(|error| error.to_string()).and_then(|revised| match &revised.inputs.missing {
            Some(cause) => Err(format!("These results cannot be altered while {cause}.")),
            None => memory::check_growth(&self.record, &revised, self.options)
                .map(|()| revised)
                .map_err(|error| error.to_string()),
        });
        let revised = match revised {
            Ok(revised) => Record { other_build: self.record.other_build.clone(), ..revised },
            Err(reason) => {
                self.outlet.events.send(Event::Refused(reason)).ok();
                return;
            }
        };
        let new_arm = revised.experiment.arms.iter().rfind(|arm| self.record.experiment.arm_index(&arm.id).is_none());
        let new_arm = new_arm.map(|arm| arm.id.clone());
        self.adopt(revised);
        if let Some(id) = new_arm {
            self.outlet.events.send(announce(id)).ok();
        }
    }

    fn adopt(&mut self, revised: Record) {
        let earlier = std::mem::replace(&mut self.record, revised);
        let mut earlier_slots = std::mem::take(&mut self.slots);
        for index in 0..self.record.runs.len() {
            let plan = self.record.plan_of(index).clone();
            let kept = earlier.find(&self.record.key(index)).filter(|&old| {
                let state = earlier_slots[old].run.as_ref().map(|run| run.state());
                match state.or(earlier.runs[old].latest.as_deref()) {
                    Some(state) => plan.continues(earlier.plan_of(old), state),
                    // A run that stopped keeps its results for as long as its past is the same.
                    None => plan.same_until(earlier.plan_of(old), earlier.runs[old].rows),
                }
            });
            self.slots.push(kept.map_or_else(Slot::default, |old| std::mem::take(&mut earlier_slots[old])));
            let Some(old) = kept else { continue };
            self.record.runs[index] = earlier.runs[old].clone();
            if let Some(run) = &mut self.slots[index].run {
                run.replan(plan.clone(), &self.record.inputs);
            }
            if plan.steps != earlier.plan_of(old).steps {
                self.apply_due(index);
            }
        }
        self.version += 1;
        if self.record.seeds() != earlier.seeds() || self.record.runs.iter().all(|run| run.rows == 0) {
            self.wave_size = self.choose_wave_size();
        }
    }

    /// Shows a change at once in a run that stands at it, even a finished one.
    fn apply_due(&mut self, index: usize) {
        let run = Arc::clone(&self.record.runs[index]);
        let is_due = self.record.plan_of(index).steps.iter().any(|step| step.rows == run.rows);
        if is_due && run.latest.is_some() && run.lost.latest.is_none() && !matches!(run.status, Status::Stopped(_)) {
            let mut slice = self.slice(index, 0, 1);
            slice.wants_snapshot = true;
            self.take_back(index, slice.train());
        }
    }
}
