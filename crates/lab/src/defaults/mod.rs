//! Chooses the settings that an experiment leaves out. The window, the command line and the library all start an
//! experiment here, so they all choose alike.
//!
//! `first_guess` derives settings from the data's size. `search` then tries a few variations of them, and `trial`
//! trains and scores each one on held-out rows. The chosen values are written into the experiment, so a saved
//! experiment replays without any trial. No choice depends on a clock, on the number of threads or on the test rows.

pub mod data;
mod first_guess;
mod search;
#[cfg(test)]
mod tests;
mod trial;

use std::sync::atomic::{AtomicU64, Ordering};

pub use trial::{Outcome, Trial};

use self::search::Search;
use self::trial::Folds;
use crate::experiment::{Experiment, ExperimentError};
use crate::history::Record;
use crate::runner::{Options, memory};
use rbmscope_core::settings::{Key, Overrides, Settings};
use rbmscope_core::train::Inputs;

/// At most this many kinds of arm (see `kinds_of_arms`) get trials. The rest train with the shared choices.
const MOST_KINDS_TRIED: usize = 8;

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error(transparent)]
    Experiment(#[from] ExperimentError),
    #[error(transparent)]
    Memory(#[from] memory::OutOfMemory),
    #[error(transparent)]
    DataMemory(#[from] rbmscope_platform::memory::OutOfMemory),
    #[error("choosing the settings was cancelled")]
    Cancelled,
}

/// Callbacks for following the trials as they run.
#[derive(Clone, Copy)]
pub struct Watcher<'a> {
    /// Called with the fraction done. Returning false cancels the trials.
    pub on_progress: &'a (dyn Fn(f64) -> bool + Sync),
    /// Called with each trial once its outcome is known.
    pub tried: &'a (dyn Fn(&Trial) + Sync),
}

impl Watcher<'_> {
    pub const NOBODY: Watcher<'static> = Watcher {
        on_progress: &|_| true,
        tried: &|_| {},
    };
}

/// Chooses a value for every setting left out, and returns the record of the unstarted experiment. Trials use the
/// current thread pool.
pub fn start(
    mut experiment: Experiment,
    inputs: Inputs,
    watcher: Watcher<'_>,
) -> Result<Record, StartError> {
    data::note_defaults(&inputs.data, &mut experiment);
    let given = experiment.clone();
    first_guess::fill_in(&mut experiment, &inputs);
    experiment.close_choices();
    // Building the record checks the experiment, so errors are found before any time goes into trials.
    let guessed = Record::new(experiment, inputs)?;
    if !given.needs_trials() || guessed.epochs() == 0.0 {
        return Ok(guessed);
    }
    // Trials keep no models, so the number of seeds does not count here.
    let of_trials = Options {
        releases_models: true,
        ..Options::unwatched(search::TRIALS_AT_ONCE)
    };
    memory::check(&guessed, of_trials)?;
    let chosen = try_settings(&given, &guessed, watcher)?;
    Ok(Record::new(chosen, guessed.inputs)?)
}

/// The first arm's trials choose the shared settings. Each other kind of arm then gets a few trials of its own.
fn try_settings(
    given: &Experiment,
    guessed: &Record,
    watcher: Watcher<'_>,
) -> Result<Experiment, StartError> {
    let mut experiment = guessed.experiment.as_ref().clone();
    let folds = Folds::of(&guessed.inputs, &experiment)?;
    let kinds = kinds_of_arms(guessed);
    let is_open = |arm: usize, key: Key| {
        given.shared.get(key).is_none() && given.arms[arm].overrides.get(key).is_none()
    };
    // Changes and forks are placed at given epochs, so an experiment that has any must keep its length.
    let has_free_length = given.last_epoch_named() == 0.0;

    let first = kinds[0][0];
    let may_vary = |key: Key| is_open(first, key) && (key != Key::Epochs || has_free_length);
    let start = guessed.plans[first].start.clone();
    let search = Search::of_shared(
        &experiment.arms[first].name,
        &folds,
        start.clone(),
        &may_vary,
    );
    let progress = Progress {
        watcher,
        planned_seconds: search.budget + (kinds.len() - 1) as f64 * search::BUDGET_OF_A_KIND,
        done_microseconds: AtomicU64::new(0),
    };
    let best = search.run(&progress).ok_or(StartError::Cancelled)?;
    choose_anew(&mut experiment.shared, &best.differences_from(&start));

    for arms in &kinds[1..] {
        arms.iter()
            .for_each(|&arm| experiment.suit_arm(arm, &guessed.inputs.data));
        let arm = &experiment.arms[arms[0]];
        let start = experiment.shared_settings().with(&arm.overrides);
        let may_vary = |key: Key| arms.iter().all(|&arm| is_open(arm, key));
        let best = Search::of_own(&arm.name, &folds, start.clone(), &may_vary)
            .run(&progress)
            .ok_or(StartError::Cancelled)?;
        for &arm in arms {
            choose_anew(
                &mut experiment.arms[arm].overrides,
                &best.differences_from(&start),
            );
        }
    }
    Ok(experiment)
}

fn choose_anew(overrides: &mut Overrides, better: &Overrides) {
    for (setting, value) in better.iter() {
        overrides.remove(setting);
        overrides.choose(setting.key, value.clone());
    }
}

/// Groups the arms, except forks, by the settings that call for a separate learning rate. Arms that differ only in
/// other settings, as in a sweep, get the same choices, so that their comparison stays fair.
fn kinds_of_arms(record: &Record) -> Vec<Vec<usize>> {
    let kind = |of: &Settings| (of.pattern, of.rule, of.objective, record.inputs.hidden(of));
    let mut kinds: Vec<Vec<usize>> = Vec::new();
    for (arm, plan) in record.plans.iter().enumerate() {
        let is_alike = |arms: &Vec<usize>| kind(&record.plans[arms[0]].start) == kind(&plan.start);
        match kinds.iter().position(is_alike) {
            _ if plan.parent.is_some() => {}
            Some(place) => kinds[place].push(arm),
            None if kinds.len() < MOST_KINDS_TRIED => kinds.push(vec![arm]),
            None => {}
        }
    }
    kinds
}

/// Adds up the nominal seconds of all trials, for the watcher.
struct Progress<'a> {
    watcher: Watcher<'a>,
    planned_seconds: f64,
    done_microseconds: AtomicU64,
}

impl Progress<'_> {
    /// Adds `seconds` to the work done. Returns false if the watcher has cancelled.
    fn advance(&self, seconds: f64) -> bool {
        let step = (1e6 * seconds) as u64;
        let done = self.done_microseconds.fetch_add(step, Ordering::Relaxed) + step;
        (self.watcher.on_progress)((1e-6 * done as f64 / self.planned_seconds).min(0.99))
    }
}
