//! Trains an experiment, or opens its results.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, bail};
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;
use rbmscope_lab::defaults::{self, Watcher};
use rbmscope_lab::experiment::Experiment;
use rbmscope_lab::history::{Record, RunKey};
use rbmscope_lab::runner::{Command, Options, Runner};
use rbmscope_lab::store::{self, RunFolder, Target};

use crate::model::Model;
use crate::work::{Progress, Watch, value_error};

#[pyclass(frozen, module = "rbmscope._native")]
pub struct Results(Arc<Record>);

/// An experiment's text, or the name of anything that `rbmscope run` takes.
fn experiment_of(source: &str, is_text: bool) -> anyhow::Result<Experiment> {
    if is_text {
        return Ok(Experiment::parse(source)?);
    }
    match store::find(Path::new(source), &|_| true)? {
        Target::Experiment(experiment) => Ok(*experiment),
        Target::Results(_) => bail!("{source} holds results already; use rbmscope.open"),
    }
}

/// Returns the record as far as it has got, once training is finished or stopped.
fn train(experiment: Experiment, progress: &Progress) -> anyhow::Result<Arc<Record>> {
    let inputs = store::load_inputs(&experiment, None, &progress.of("Reading data"))?;
    let watcher = Watcher {
        on_progress: &progress.of("Trying settings"),
        tried: &|_| {},
    };
    let record = defaults::start(experiment, inputs, watcher)?;
    let runner = Runner::start(
        record,
        Options::unwatched(progress.threads),
        Arc::new(|| {}),
    )?;
    runner.send(Command::Play);
    let goes_on = progress.of("Training");
    runner.wait_for(|update| !goes_on(update.progress) || !update.playing && !update.working);
    runner
        .capture()
        .recv()
        .context("the training threads stopped")
}

#[pymethods]
impl Results {
    /// Each of `assignments` is a `KEY=VALUE` as for `--set`. After Ctrl-C, the results so far are returned.
    #[staticmethod]
    fn train(
        py: Python<'_>,
        source: &str,
        is_text: bool,
        assignments: Vec<String>,
        watch: Watch,
    ) -> PyResult<Self> {
        let (outcome, interruption) = watch.run_until_interrupted(py, |progress| {
            let mut experiment = experiment_of(source, is_text)?;
            assignments
                .iter()
                .try_for_each(|assignment| experiment.set(assignment))?;
            experiment.anchor_paths(&std::env::current_dir()?);
            train(experiment, progress)
        });
        let has_trained = outcome
            .as_ref()
            .is_ok_and(|record| record.runs.iter().any(|run| run.rows > 0));
        match interruption {
            Some(error) if !has_trained || !error.is_instance_of::<PyKeyboardInterrupt>(py) => {
                Err(error)
            }
            _ => outcome.map(Self),
        }
    }

    #[staticmethod]
    fn open(py: Python<'_>, path: PathBuf, watch: Watch) -> PyResult<Self> {
        watch.run(py, |progress| {
            Ok(Self(
                store::open_results(&path, &progress.of("Reading results"))?
                    .record
                    .into(),
            ))
        })
    }

    /// Writes an archive if the path ends in `.zip`, and otherwise a run folder.
    fn save(&self, py: Python<'_>, path: PathBuf, watch: Watch) -> PyResult<()> {
        watch.run(py, |_| {
            store::protect_inputs(
                &path,
                self.0
                    .experiment
                    .paths()
                    .into_iter()
                    .map(|(_, input)| input),
            )?;
            Ok(match store::extension(&path).as_str() {
                "zip" => store::save_archive(&path, &self.0),
                _ => RunFolder::create(&path, &self.0).and_then(|mut folder| folder.save(&self.0)),
            }?)
        })
    }

    fn experiment(&self) -> String {
        self.0.experiment.to_string()
    }

    fn arms(&self) -> Vec<String> {
        self.0
            .experiment
            .arms
            .iter()
            .map(|arm| arm.id.clone())
            .collect()
    }

    fn seeds(&self) -> Vec<u64> {
        self.0.experiment.seeds.clone()
    }

    fn is_finished(&self) -> bool {
        self.0.is_done()
    }

    /// Sentences on damage in the files, and on runs that stopped early.
    fn faults(&self) -> Vec<String> {
        [self.0.notices.clone(), self.0.stopped()].concat()
    }

    /// Sentences on how the data was read.
    fn findings(&self) -> Vec<String> {
        self.0
            .inputs
            .data
            .findings
            .iter()
            .map(ToString::to_string)
            .collect()
    }

    /// The rows of `metrics.csv`.
    fn metrics(&self) -> Vec<(String, u64, f64, &'static str, f64)> {
        let mut rows = Vec::new();
        for (index, run) in self.0.runs.iter().enumerate() {
            let RunKey { arm, seed } = self.0.key(index);
            for (seen, values) in run.points.iter() {
                let epoch = self.0.inputs.epoch_at(seen);
                rows.extend(
                    values
                        .iter()
                        .map(|(metric, value)| (arm.clone(), seed, epoch, metric.name(), value)),
                );
            }
        }
        rows
    }

    fn table(&self, py: Python<'_>, options: Vec<String>, watch: Watch) -> PyResult<String> {
        watch.run(py, |_| rbmscope::table(&self.0, &options))
    }

    fn plot(&self, py: Python<'_>, options: Vec<String>, watch: Watch) -> PyResult<()> {
        watch.run(py, |_| rbmscope::plot(&self.0, &options))
    }

    /// One run's last model, and the epochs that it was trained for.
    fn model(&self, arm: String, seed: u64) -> PyResult<(Model, f64)> {
        let key = RunKey { arm, seed };
        let missing = || value_error(format!("there is no arm `{}` with seed {seed}", key.arm));
        let run = &self.0.runs[self.0.find(&key).ok_or_else(missing)?];
        let snapshot = run.latest.clone().ok_or_else(|| {
            value_error(format!(
                "this run has no model. {}",
                self.faults().join(" ")
            ))
        })?;
        let epochs = self.0.inputs.epoch_at(snapshot.rows);
        Ok((
            Model::new(snapshot, Some(self.0.inputs.data.clone())),
            epochs,
        ))
    }
}
