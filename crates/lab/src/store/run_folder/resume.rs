//! Resumes a run folder, with its own experiment or with one that has more seeds, arms or epochs.

use std::path::Path;
use std::sync::Arc;

use rbmscope_core::settings::{Key, Overrides, show_number};
use rbmscope_core::train::Inputs;
use rbmscope_platform::fs;

use super::checksum;
use super::contents::Contents;
use super::layout::{EXPERIMENT, INPUTS, LOCK};
use super::reading::Models;
use super::writing::IN_USE;
use crate::experiment::{Change, Experiment};
use crate::history::Record;
use crate::store::experiment_file::Portable;
use crate::store::{At, RunFolder, Shard, StoreError};

pub fn resume(
    root: &Path,
    mut fresh: Record,
    shard: Option<Shard>,
) -> Result<(RunFolder, Record), StoreError> {
    // Only another program's lock is an error here. A finished folder may be read-only, and resuming it writes nothing.
    let lock = fs::lock(&root.join(LOCK))
        .ok()
        .map(|lock| lock.ok_or(IN_USE).at(root))
        .transpose()?;
    let mut contents = Contents::open(root)?;
    let expected = contents.manifest.experiment_checksum.clone();
    let as_stored = |experiment: &Experiment, inputs: &Inputs| {
        let portable = Portable::new(experiment, inputs, INPUTS).experiment;
        checksum::matches(&portable, &expected).then_some(portable)
    };
    // Damage to the folder's own files is only noted here, and the next save rewrites them.
    let has_begun = !contents.manifest.runs.is_empty();
    let mut portable = as_stored(&fresh.experiment, &fresh.inputs);
    let stored = (has_begun || portable.is_none())
        .then(|| contents.experiment().ok())
        .flatten();
    if let Some(stored) = stored.filter(|_| portable.is_none()) {
        let shrunk = fresh.experiment.shrunk_to(&stored);
        portable = shrunk.and_then(|shrunk| as_stored(&shrunk, &fresh.inputs));
        if portable.is_some() {
            fresh = grown(fresh, &stored, root)?;
        }
    }
    let other = format!(
        "this folder holds another experiment; its settings are in {EXPERIMENT}, and only more seeds, arms or epochs can be added"
    );
    let portable = portable.ok_or(other).at(root)?;
    check_share_and_data(&contents, &fresh, shard).at(root)?;
    if let Some(data) = Arc::get_mut(&mut fresh.inputs.data) {
        contents.restore_shape(data);
    }
    if has_begun {
        contents.copies(&portable);
    }
    let (mut folder, record) = RunFolder::read(contents, fresh, Models::Needed, &|_| true)?;
    folder.lock = lock;
    Ok((folder, record))
}

/// Turns additional epochs into a change at each arm's present end, so that the training so far stays valid.
fn grown(wanted: Record, stored: &Experiment, root: &Path) -> Result<Record, StoreError> {
    let mut experiment = wanted
        .experiment
        .with_past_of(stored)
        .expect("it has been shrunk to this one");
    let past = Record::new(experiment.clone(), wanted.inputs.clone()).at(root)?;
    for (arm, plan) in past.plans.iter().enumerate() {
        let (epochs, id) = (
            wanted.experiment.first_epochs(arm),
            experiment.arms[arm].id.clone(),
        );
        let (rows, end) = (
            wanted.inputs.rows_at(epochs),
            wanted.inputs.epoch_at(plan.end()),
        );
        let is_as_before = epochs == experiment.first_epochs(arm) || rows == plan.end();
        if is_as_before || change_sets_length(&past, arm) {
            continue;
        }
        if rows < plan.end() {
            let [end, epochs] = [end, epochs].map(show_number);
            let cause = format!(
                "`{id}` has {end} epochs here, so it cannot go on with {epochs}; choose another folder"
            );
            return Err(StoreError::new(root, cause));
        }
        let edit = Overrides::of(Key::Epochs, epochs).at(root)?.into();
        experiment.changes.push(Change {
            epoch: end,
            arm: Some(id),
            edit,
        });
    }
    Record::new(experiment, wanted.inputs).at(root)
}

/// Whether a mid-run change sets the arm's length. If so, the arm's starting `epochs` do not decide its end, even in a
/// fresh run. A change at the arm's end does not count, since it is only an earlier extension.
fn change_sets_length(record: &Record, mut arm: usize) -> bool {
    let mut shared_steps = usize::MAX;
    loop {
        let (plan, overrides) = (&record.plans[arm], &record.experiment.arms[arm].overrides);
        // A fork's own settings are its first step.
        let first_change = plan.inherited
            + usize::from(plan.parent.is_some() && overrides.iter().next().is_some());
        let sets_length = |place: usize| {
            let step = &plan.steps[place];
            step.edit.set.get(Key::Epochs).is_some()
                && step.rows < record.inputs.rows_at(plan.settings_after(place).epochs)
        };
        if (first_change..plan.steps.len().min(shared_steps)).any(sets_length) {
            return true;
        }
        match plan.parent.filter(|_| overrides.get(Key::Epochs).is_none()) {
            Some(parent) => (arm, shared_steps) = (parent, shared_steps.min(plan.inherited)),
            None => return false,
        }
    }
}

fn check_share_and_data(
    contents: &Contents,
    fresh: &Record,
    shard: Option<Shard>,
) -> Result<(), String> {
    let manifest = &contents.manifest;
    let name = |shard: Option<Shard>| {
        shard.map_or("the whole experiment".to_owned(), |shard| {
            format!("shard {shard}")
        })
    };
    let mut places = manifest
        .runs
        .iter()
        .filter_map(|run| fresh.find(&run.key()));
    if manifest.shard != shard {
        Err(format!(
            "this folder holds {}, not {}",
            name(manifest.shard),
            name(shard)
        ))
    } else if shard.is_some_and(|shard| !places.all(|run| shard.holds(run))) {
        Err("with these seeds and arms its runs would belong to other shards; merge the shards first, and resume the result".to_owned())
    } else if fresh.inputs.data.checksum() != manifest.data_checksum {
        let source = fresh.experiment.shared_settings().source;
        Err(format!(
            "these results were made with other data than {source} now holds{}",
            contents.hint_on_misreading()
        ))
    } else {
        Ok(())
    }
}
