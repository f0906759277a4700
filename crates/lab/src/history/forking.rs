//! Forks an arm from the moment on screen.

use rbmscope_core::settings::{Edit, Overrides};
use rbmscope_core::train::Snapshot;

use super::Record;
use crate::experiment::{Fork, Revision, Step};

impl Record {
    /// Returns a revision that adds an arm starting from a moment of `arm`, with `edit` applied. If the fork repeats
    /// the arm's later changes, they do not override the settings in `edit`.
    pub fn fork(
        &self,
        arm: usize,
        name: String,
        moment: &Snapshot,
        edit: Edit,
        repeats_later_changes: bool,
    ) -> Revision {
        let (steps, epoch) = (&self.plans[arm].steps, self.inputs.epoch_at(moment.rows));
        let (past, future) = steps.split_at(moment.steps_applied.min(steps.len()));
        let dated = |step: &Step| (self.inputs.epoch_at(step.rows), step.edit.clone());
        // A fork does not inherit changes at its own epoch, so it must repeat those already applied in `moment`.
        let shown = past.iter().filter(|step| step.rows >= moment.rows);
        let mut changes: Vec<(f64, Edit)> = shown.map(|step| dated(step)).collect();
        let mut later: Vec<(f64, Edit)> = future
            .iter()
            .filter(|step| repeats_later_changes && step.rows >= moment.rows)
            .map(|step| dated(step))
            .collect();
        for (_, change) in &mut later {
            edit.set
                .iter()
                .for_each(|(given, _)| change.set.remove(given));
        }
        later.retain(|(_, change)| !change.is_empty());

        // A fork's overrides are applied before any change at its epoch, which could undo them. If there is such a
        // change, or the edit alters links, record the edit as a change instead.
        let is_alone = steps.iter().all(|step| step.rows != moment.rows);
        let overrides = if is_alone && edit.add.is_empty() && edit.remove.is_empty() {
            edit.set
        } else {
            changes.extend((!edit.is_empty()).then_some((epoch, edit)));
            Overrides::default()
        };
        changes.extend(later);
        let arm = self.experiment.arms[arm].id.clone();
        Revision::Fork {
            name,
            from: Fork { arm, epoch },
            overrides,
            changes,
        }
    }
}
