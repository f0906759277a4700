//! Chooses the settings that an experiment leaves out, and shows the trials and the choices on standard error.

use std::io::Write;
use std::sync::Once;

use anyhow::Result;

use super::{Progress, Threads};
use rbmscope_core::train::Inputs;
use rbmscope_lab::defaults::{self, Trial, Watcher};
use rbmscope_lab::experiment::Experiment;
use rbmscope_lab::history::Record;

pub(super) fn start(experiment: Experiment, inputs: Inputs, threads: &Threads) -> Result<Record> {
    let (bar, heading) = (Progress::new("Trying settings"), Once::new());
    let say = |line: String| {
        let line = line.replace(char::is_control, " ");
        bar.0.suspend(|| writeln!(std::io::stderr(), "{line}").ok());
    };
    let tried = |trial: &Trial| {
        heading.call_once(|| say("Trying settings. A lower NLL is better.".to_owned()));
        let values = [
            ("training", trial.training_nll),
            ("held-out", trial.held_out_nll),
        ];
        let values = values.map(|(rows, nll)| nll.map(|nll| format!("{rows} NLL {nll:.2}, ")));
        let values: String = values.into_iter().flatten().collect();
        say(format!(
            "  {}: {}: {values}{}",
            trial.arm,
            trial.settings,
            trial.outcome.words()
        ));
    };
    let watcher = Watcher {
        on_progress: &|share| bar.show(share),
        tried: &tried,
    };
    let record = if experiment.needs_trials() {
        threads
            .pool()?
            .install(|| defaults::start(experiment, inputs, watcher))
    } else {
        defaults::start(experiment, inputs, watcher)
    }?;

    let choices = record.experiment.choices();
    for (arm, values) in &choices {
        let values = values
            .iter()
            .map(|(of, value)| format!("{}={value}", of.key));
        let whom = arm.map_or("every arm".to_owned(), |arm| format!("`{}`", arm.id));
        say(format!(
            "Chosen for {whom}: {}",
            Vec::from_iter(values).join(" ")
        ));
    }
    if !choices.is_empty() {
        say("--set KEY=VALUE overrides any of these.".to_owned());
    }
    Ok(record)
}
