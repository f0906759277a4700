//! `rbmscope run`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use rbmscope_core::settings::{Key, Overrides, Setting, is_named_source};
use rbmscope_core::train::Inputs;
use rbmscope_lab::experiment::presets::Preset;
use rbmscope_lab::experiment::{Arm, Change, Experiment, Plan};
use rbmscope_lab::history::{Record, Status};
use rbmscope_lab::runner::{Options, memory};
use rbmscope_lab::store::link::{self, Content, Link};
use rbmscope_lab::store::{self, RunFolder, Shard};

use super::{Progress, Threads, choosing, training, warn};

const EXAMPLES: &str = "Examples:
  rbmscope run train.csv --out results
  rbmscope run race --out results
  rbmscope run mine.toml --out results --set train.rate=0.1 --resume
  rbmscope run mine.toml --out shard-0 --shard 0/3";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// Data, the name of a source or of a preset, an experiment file, a run folder or its archive, or a link
    #[arg(value_name = "DATA or EXPERIMENT")]
    experiment: PathBuf,
    /// The folder for the results
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Act as if this line stood in the file's shared settings, such as train.rate=0.1
    #[arg(long, value_name = "KEY=VALUE", value_parser = assignment)]
    set: Vec<String>,
    #[command(flatten)]
    threads: Threads,
    /// Train only this share of the runs, with I from 0; `merge` joins the shares
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Continue from what the folder holds, with any more seeds, arms or epochs, and make again what is damaged
    #[arg(long)]
    resume: bool,
}

pub(super) fn assignment(text: &str) -> Result<String, &'static str> {
    text.contains('=')
        .then(|| text.to_owned())
        .ok_or("write KEY=VALUE, such as train.rate=0.1")
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let (mut experiment, known) = self.read_experiment()?;
        let mut new_arms = Vec::new();
        if !self.resume && experiment.needs_trials() {
            RunFolder::check_unused(&self.out)?;
        } else if self.resume
            && let Ok((stored, _)) = RunFolder::experiment_of(&self.out)
        {
            new_arms = experiment.take_choices_of(&stored);
        }
        let reading = Progress::reading(&experiment.shared_settings().source);
        let inputs = store::load_inputs(&experiment, known.as_ref(), &|share| reading.show(share))?;
        drop(reading);
        for arm in new_arms {
            experiment.suit_arm(arm, &inputs.data);
        }
        if !is_named_source(&experiment.shared_settings().source) {
            inputs
                .data
                .findings
                .iter()
                .for_each(|finding| eprintln!("{finding}"));
            if experiment.needs_trials() && inputs.data.has_unused_labels {
                eprintln!(
                    "The labels are not learned. To classify too, add --set data.labels=true."
                );
            }
        }
        let fresh = choosing::start(experiment, inputs, &self.threads)
            .with_context(|| self.experiment.display().to_string())?;
        for assignment in &self.set {
            unheeded(&fresh.experiment, assignment)
                .or_else(|| unused(&fresh, assignment))
                .into_iter()
                .for_each(warn);
        }
        unused_formulas(&fresh).into_iter().for_each(warn);
        let options = Options {
            releases_models: true,
            ..Options::unwatched(self.threads.count())
        };
        if !RunFolder::holds_results(&self.out) {
            memory::check(&fresh, options)?;
        }
        let (mut folder, record) = RunFolder::begin(&self.out, fresh, self.shard()?, self.resume)?;
        record.notices.iter().for_each(warn);
        let own_runs = record
            .runs
            .iter()
            .filter(|run| run.status != Status::Elsewhere)
            .count();
        if own_runs == 0 {
            eprintln!("There are more shards than runs, so this one has nothing to train.");
            return Ok(folder.save(&record)?);
        }
        let record = if record.is_done() && record.notices.is_empty() && !folder.is_outdated() {
            eprintln!("{} is already finished.", self.out.display());
            Arc::new(record)
        } else {
            if let Some(build) = record.other_build.as_ref().filter(|_| !record.is_done()) {
                eprintln!(
                    "These results were begun by {build}, so the rest will agree with an unbroken run only statistically."
                );
            }
            training::train(record, &mut folder, options)?
        };
        let stopped = record.stopped();
        stopped
            .iter()
            .for_each(|sentence| warn(format!("{sentence}.")));
        // A shard that failed would keep a scheduler from merging the others.
        let is_share = own_runs < record.runs.len();
        ensure!(
            stopped.len() < own_runs || is_share,
            "every run stopped early"
        );
        // A shard has too few of the runs for a comparison.
        if is_share {
            return super::print(&format!(
                "This shard holds {own_runs} of the {} runs. Join the shards with `rbmscope merge`, and compare the arms with `rbmscope table`.\n",
                record.runs.len()
            ));
        }
        super::print(&super::table::of_finished_run(&record))
    }

    /// A folder that is resumed from its own experiment knows its shard.
    fn shard(&self) -> Result<Option<Shard>> {
        let is_own =
            self.resume && self.experiment == self.out && RunFolder::is_run_folder(&self.out);
        Ok(if is_own && self.shard.is_none() {
            RunFolder::experiment_of(&self.out)?.1
        } else {
            self.shard
        })
    }

    /// With the masks and models of an archive, which are in no file.
    fn read_experiment(&self) -> Result<(Experiment, Option<Inputs>)> {
        let (path, mut known, mut is_in_file) = (&self.experiment, None, self.experiment.is_file());
        let mut experiment = match path.to_str().and_then(Preset::find) {
            _ if let Some(fragment) = link::fragment_of(path) => linked_experiment(fragment)?,
            _ if store::is_archive(path) => {
                let record = store::open_results(path, &|_| true)?.record;
                known = Some(record.inputs);
                Arc::unwrap_or_clone(record.experiment)
            }
            Some(preset) if !path.is_file() => preset.experiment(),
            _ if RunFolder::is_run_folder(path) => RunFolder::experiment_of(path)?.0,
            _ if store::is_data(path) || store::is_source_name(path) => {
                // Paths in --set then start from the present folder, as the data's own path does.
                is_in_file = false;
                store::around_data(path)?
            }
            _ if !path.exists() => bail!(
                "there is no file or preset `{}`; {}",
                path.display(),
                super::PRESET_ADVICE
            ),
            _ => store::read_experiment(path)?,
        };
        for assignment in &self.set {
            experiment
                .set(assignment)
                .with_context(|| format!("--set {assignment}"))?;
        }
        let file = std::path::absolute(if is_in_file {
            path
        } else {
            Path::new("preset")
        })?;
        experiment.anchor_paths(file.parent().unwrap_or(&file));
        Ok((experiment, known))
    }
}

/// Its data is looked for in the present folder.
fn linked_experiment(fragment: &str) -> Result<Experiment> {
    const LESSON: &str = "only the window opens a link to a lesson";
    match Link::read(fragment)?.content {
        Content::Name(name) => Ok(Preset::find(&name)
            .with_context(|| format!("the link names no preset; {LESSON}"))?
            .experiment()),
        Content::Text(text, inputs) => {
            let mut experiment = Experiment::parse(&text)
                .with_context(|| format!("the link holds no experiment ({LESSON})"))?;
            link::locate(&mut experiment, &inputs, &std::env::current_dir()?);
            Ok(experiment)
        }
    }
}

/// A warning for each arm that is given a formula, but never has the pattern or the rule that would use it.
fn unused_formulas(record: &Record) -> Vec<String> {
    let (experiment, mut warnings) = (&record.experiment, Vec::new());
    for (key, switch) in [(Key::Formula, Key::Pattern), (Key::Score, Key::Rule)] {
        let uses_it = |plan: &Arc<Plan>| {
            let mut later = plan
                .steps
                .iter()
                .filter_map(|step| step.edit.set.get(switch));
            plan.start.uses(key.setting()) || later.any(|value| value.as_str() == Some("formula"))
        };
        let is_shared_in_vain =
            experiment.shared.given(key).is_some() && !record.plans.iter().any(uses_it);
        for (arm, plan) in experiment.arms.iter().zip(&record.plans) {
            if is_shared_in_vain || arm.overrides.given(key).is_some() && !uses_it(plan) {
                warnings.push(format!(
                    "the arm `{}` does not use `{key}`. Add {switch} = \"formula\".",
                    arm.id
                ));
            }
        }
    }
    warnings
}

/// Why a `--set` leaves some arms as they were, if it does.
fn unheeded(experiment: &Experiment, assignment: &str) -> Option<String> {
    let setting = Setting::find(assignment.split_once('=')?.0.trim()).ok()?;
    let sets_it = |overrides: &Overrides| overrides.given(setting.key).is_some();
    let own = |arm: &&Arm| {
        let at_start = |change: &Change| {
            change.epoch == 0.0 && change.arm.as_ref().is_none_or(|id| *id == arm.id)
        };
        sets_it(&arm.overrides)
            || experiment
                .changes
                .iter()
                .any(|change| at_start(change) && sets_it(&change.edit.set))
    };
    let ids: Vec<String> = experiment
        .arms
        .iter()
        .filter(own)
        .map(|arm| format!("`{}`", arm.id))
        .collect();
    let (arms, set) = if ids.len() == 1 {
        ("arm", "sets")
    } else {
        ("arms", "set")
    };
    let (key, list) = (setting.key, ids.join(", "));
    (!ids.is_empty()).then(|| {
        format!("--set {assignment} does not win in the {arms} {list}, which {set} `{key}` too.")
    })
}

/// Whether a `--set` names a setting that no arm uses at any time, such as a budget with no budget rule.
fn unused(record: &Record, assignment: &str) -> Option<String> {
    let setting = Setting::find(assignment.split_once('=')?.0.trim())
        .ok()
        .filter(|of| !of.is_of_data())?;
    let uses = |plan: &Arc<Plan>| {
        (0..=plan.steps.len()).any(|steps| plan.settings_after(steps).uses(setting))
    };
    let message = format!(
        "--set {assignment} does nothing: with the other settings, no arm uses `{}`.",
        setting.key
    );
    (!record.plans.iter().any(uses)).then_some(message)
}
