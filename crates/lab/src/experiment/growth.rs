//! Lets an experiment with more seeds, arms or epochs continue from the results of a smaller one.

use super::{Change, Experiment};
use rbmscope_core::settings::{Key, Overrides, Value};

impl Experiment {
    /// Returns this experiment cut down to the seeds, arms and epochs of `stored`. If the two differ in nothing else,
    /// the result equals `stored` except for names and paths.
    pub fn shrunk_to(&self, stored: &Self) -> Option<Self> {
        let has_seeds = stored.seeds.iter().all(|seed| self.seeds.contains(seed));
        let whole = self.with_past_of(stored).filter(|_| has_seeds)?;
        let arms = stored
            .arms
            .iter()
            .map(|arm| Some(whole.arms[whole.arm_index(&arm.id)?].clone()));
        let mut changes = whole.changes.clone();
        changes.retain(|change| stored.is_reached_by(change));
        Some(Self {
            seeds: stored.seeds.clone(),
            arms: arms.collect::<Option<_>>()?,
            changes,
            ..whole
        })
    }

    /// Returns this experiment with the arm ids and starting epochs of `stored`, and with the changes that have since
    /// extended the stored arms.
    pub fn with_past_of(&self, stored: &Self) -> Option<Self> {
        let mut whole = self.clone();
        copy_epochs(&stored.shared, &mut whole.shared);
        for arm in &stored.arms {
            let place = self.arm_index(&arm.id)?;
            copy_epochs(&arm.overrides, &mut whole.arms[place].overrides);
            whole.change_id(&self.arms[place].id, &arm.id);
        }
        for place in 0..whole.arms.len() {
            let epochs = self.first_epochs(place);
            if stored.arm_index(&whole.arms[place].id).is_none()
                && whole.first_epochs(place) != epochs
            {
                whole.arms[place]
                    .overrides
                    .insert(Key::Epochs.setting(), Value::Float(epochs));
            }
        }
        let own = whole
            .changes
            .iter()
            .filter(|change| stored.is_reached_by(change))
            .count();
        let extensions = stored.changes.get(own..)?;
        let is_extension =
            |change: &Change| change.edit.only_sets(Key::Epochs) && change.arm.is_some();
        whole.changes.extend_from_slice(extensions);
        extensions.iter().all(is_extension).then_some(whole)
    }

    /// The number of epochs that an arm is given at its start, before any change.
    pub fn first_epochs(&self, arm: usize) -> f64 {
        let parent = |arm: &usize| self.arm_index(&self.arms[*arm].from.as_ref()?.arm);
        let mut lineage = std::iter::successors(Some(arm), parent);
        let own = lineage.find_map(|arm| self.arms[arm].overrides.get(Key::Epochs)?.as_float());
        own.unwrap_or_else(|| self.shared_settings().epochs)
    }

    fn is_reached_by(&self, change: &Change) -> bool {
        change
            .arm
            .as_ref()
            .is_none_or(|id| self.arm_index(id).is_some())
    }

    fn change_id(&mut self, old: &str, new: &str) {
        let of_arms = self.arms.iter_mut().flat_map(|arm| {
            arm.from
                .iter_mut()
                .map(|fork| &mut fork.arm)
                .chain([&mut arm.id])
        });
        let of_changes = self
            .changes
            .iter_mut()
            .filter_map(|change| change.arm.as_mut());
        if old != new {
            of_arms
                .chain(of_changes)
                .filter(|id| *id == old)
                .for_each(|id| new.clone_into(id));
        }
    }
}

fn copy_epochs(from: &Overrides, to: &mut Overrides) {
    match from.get(Key::Epochs) {
        Some(epochs) => to.insert(Key::Epochs.setting(), epochs.clone()),
        None => to.remove(Key::Epochs.setting()),
    }
    if from.is_chosen(Key::Epochs) {
        to.mark_as_chosen(Key::Epochs);
    }
}
