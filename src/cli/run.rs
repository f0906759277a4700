//! `rbmscope run`.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::Args;

use super::summary::summary;
use super::{Progress, Threads};
use crate::experiment::presets::Preset;
use crate::experiment::{Experiment, is_named_source};
use crate::history::{Record, Status};
use crate::runner::{Command, Options, Runner};
use crate::store::{self, RunFolder, Shard};

const SAVE_EVERY: Duration = Duration::from_secs(3);

const EXAMPLES: &str = "Examples:
  rbmscope run race --out results
  rbmscope run mine.toml --out results --set train.rate=0.1 --resume
  rbmscope run mine.toml --out shard-0 --shard 0/3";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// An experiment file, or the name of a preset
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
    /// Continue from what the folder holds
    #[arg(long)]
    resume: bool,
}

pub(super) fn assignment(text: &str) -> Result<String, &'static str> {
    text.contains('=').then(|| text.to_owned()).ok_or("write KEY=VALUE, such as train.rate=0.1")
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let experiment = self.read_experiment()?;
        let reading = Progress::reading(&experiment.shared_settings().source);
        let inputs = store::load_inputs(&experiment, None, &|share| reading.show(share))?;
        drop(reading);
        if !is_named_source(&experiment.shared_settings().source) {
            inputs.data.findings.iter().for_each(|finding| eprintln!("{finding}"));
        }
        let fresh = Record::new(experiment, inputs).with_context(|| self.experiment.display().to_string())?;
        let (mut folder, record) = RunFolder::begin(&self.out, fresh, self.shard, self.resume)?;
        let own_runs = record.runs.iter().filter(|run| run.status != Status::Elsewhere).count();
        if own_runs == 0 {
            eprintln!("There are more shards than runs, so this one has nothing to train.");
            return Ok(folder.save(&record)?);
        }
        let record = if record.is_done() {
            eprintln!("{} is already finished.", self.out.display());
            Arc::new(record)
        } else {
            if let Some(build) = &record.other_build {
                eprintln!(
                    "These results were begun by {build}, so the rest will agree with an unbroken run only statistically."
                );
            }
            train(record, &mut folder, self.threads.count())?
        };
        let stopped = record.stopped();
        stopped.iter().for_each(|sentence| eprintln!("warning: {sentence}."));
        ensure!(stopped.len() < own_runs, "every run stopped early");
        super::print(&summary(&record))
    }

    fn read_experiment(&self) -> Result<Experiment> {
        let path = &self.experiment;
        let mut experiment = match path.to_str().and_then(Preset::find) {
            Some(preset) if !path.is_file() => preset.experiment(),
            _ if path.is_dir() => bail!(
                "{} is a folder; name an experiment file, such as the experiment.toml of a run folder",
                path.display()
            ),
            _ if !path.exists() => bail!("there is no file or preset `{}`; {}", path.display(), super::preset_names()),
            _ => store::read_experiment(path).map_err(|error| match store::is_data(path) {
                true => anyhow!("{error}\nIf this is data, name it as `data.source` in an experiment file."),
                false => error.into(),
            })?,
        };
        for assignment in &self.set {
            experiment.set(assignment).with_context(|| format!("--set {assignment}"))?;
        }
        let file = std::path::absolute(if path.is_file() { path } else { Path::new("preset") })?;
        experiment.anchor_paths(file.parent().unwrap_or(&file));
        Ok(experiment)
    }
}

fn train(record: Record, folder: &mut RunFolder, threads: usize) -> Result<Arc<Record>> {
    let interrupted = Arc::new(AtomicBool::new(false));
    let flag = interrupted.clone();
    ctrlc::set_handler(move || flag.store(true, Ordering::Relaxed))?;
    folder.save(&record)?;
    let runner = Runner::start(record, Options::unwatched(threads), Arc::new(|| {}))?;
    runner.send(Command::Play);
    let (bar, mut next_save) = (Progress::new("Training"), Instant::now() + SAVE_EVERY);
    for update in &runner.updates {
        bar.show(update.progress);
        let interrupted = interrupted.load(Ordering::Relaxed);
        if !interrupted && !update.record.is_done() && Instant::now() < next_save {
            continue;
        }
        let (began, record) = (Instant::now(), runner.capture().recv()?);
        folder.save(&record).context("cannot save; what was saved before is whole, and --resume continues from it")?;
        if record.is_done() {
            return Ok(record);
        }
        ensure!(!interrupted, "interrupted; the same command with --resume continues from here");
        let on_disk =
            (0..record.runs.len()).filter(|&run| record.runs[run].is_done() && record.runs[run].latest.is_some());
        runner.send(Command::Release(on_disk.map(|run| record.key(run)).collect()));
        // A slow disk or a huge experiment must not turn the run into saving.
        next_save = Instant::now() + SAVE_EVERY.max(10 * began.elapsed());
    }
    bail!("the training threads stopped")
}
