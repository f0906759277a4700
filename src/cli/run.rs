//! `rbmscope run`.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;

use super::{Progress, Threads};
use crate::experiment::presets::Preset;
use crate::experiment::{Experiment, show_number};
use crate::history::Record;
use crate::measure::Metric;
use crate::runner::{Command, Options, Runner};
use crate::store::{self, RunFolder};

const SAVE_EVERY: Duration = Duration::from_secs(3);

#[derive(Args)]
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
    /// Continue from what the folder holds
    #[arg(long)]
    resume: bool,
}

fn assignment(text: &str) -> Result<String, &'static str> {
    text.contains('=').then(|| text.to_owned()).ok_or("write KEY=VALUE, such as train.rate=0.1")
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let experiment = self.read_experiment()?;
        let reading = Progress::new("Downloading");
        let inputs = store::load_inputs(&experiment, None, &|share| reading.show(share))?;
        drop(reading);
        let fresh = Record::new(experiment, inputs).with_context(|| self.experiment.display().to_string())?;
        let (mut folder, record) = if self.resume {
            RunFolder::resume(&self.out, fresh)?
        } else {
            (RunFolder::create(&self.out, &fresh)?, fresh)
        };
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
        ensure!(stopped.len() < record.runs.len(), "every run stopped early");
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
            _ => store::read_experiment(path)?,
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

/// Each arm's last values, as means over its seeds.
fn summary(record: &Record) -> String {
    let last = |arm: usize, metric: Metric| record.point_at(arm, metric, u64::MAX);
    let metrics = [
        Metric::Nll,
        Metric::NllTest,
        Metric::Accuracy,
        Metric::AccuracyTest,
        Metric::AccuracyExactTest,
        Metric::DegreeMean,
    ];
    let metrics: Vec<Metric> = metrics.into_iter().filter(|&metric| last(0, metric).is_some()).collect();
    let width = record.experiment.arms.iter().map(|arm| arm.id.len()).fold(3, usize::max);
    let mut table = format!("{:width$}  {:>8}", "arm", "epoch");
    metrics.iter().for_each(|metric| _ = write!(table, "  {:>19}", metric.name()));
    for (index, arm) in record.experiment.arms.iter().enumerate() {
        let epoch = last(index, Metric::DegreeMean).map_or(0.0, |point| record.inputs.epoch_at(point.rows));
        _ = write!(table, "\n{:width$}  {:>8}", arm.id, show_number(epoch));
        for point in metrics.iter().map(|&metric| last(index, metric)) {
            let cell = point.map(|point| {
                format!("{}{}", show_number(point.spread.mean), if point.doubts.is_some() { "?" } else { "" })
            });
            _ = write!(table, "  {:>19}", cell.unwrap_or_default());
        }
    }
    let note =
        if table.contains('?') { "\n? marks a mean that includes an estimate which is not reliable." } else { "" };
    format!("{table}{note}\n")
}
