//! The public face of the library: experiments in, metrics and models out.

mod error;
mod model;

use std::path::Path;
use std::sync::Arc;

use ndarray::ArrayView2;

pub use error::{Error, ErrorKind};
pub use model::Model;

use rbmscope_core::measure::Metric;
use rbmscope_core::settings::{CORRECTIONS, Key, Overrides};
use rbmscope_core::train::Inputs;
use rbmscope_data::{Source, check_levels};
use rbmscope_lab::defaults::{self, StartError, Watcher};
use rbmscope_lab::experiment::presets::Preset;
use rbmscope_lab::history::{Record, RunKey, RunRecord};
use rbmscope_lab::runner::{self, Options};
use rbmscope_lab::store::{self, RunFolder};
use rbmscope_platform::fs;

/// Arms to compare, each trained once for every seed.
///
/// It parses from the text of an experiment file, and displays as one.
#[derive(Clone, Debug)]
pub struct Experiment(rbmscope_lab::experiment::Experiment);

impl std::str::FromStr for Experiment {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        rbmscope_lab::experiment::Experiment::parse(text)
            .map(Self)
            .map_err(ErrorKind::Experiment.because())
    }
}

impl std::fmt::Display for Experiment {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(out)
    }
}

impl Experiment {
    /// Reads an experiment file, or else the preset of this name.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        match path
            .to_str()
            .and_then(Preset::find)
            .filter(|_| !fs::is_file(path))
        {
            Some(preset) => Ok(Self(preset.experiment())),
            None => store::read_experiment(path).map(Self).map_err(
                if fs::is_file(path) {
                    ErrorKind::Experiment
                } else {
                    ErrorKind::File
                }
                .because(),
            ),
        }
    }

    /// Alters a shared setting, given as `KEY=VALUE`. An arm's own value still wins.
    pub fn set(&mut self, assignment: &str) -> Result<(), Error> {
        let mut altered = self.0.clone();
        altered
            .set(assignment)
            .map_err(ErrorKind::Experiment.because())?;
        self.0 = altered;
        Ok(())
    }

    /// The experiment that `rbmscope run DATA` trains: the arms `dense`, `ncg` and `budget` on a data file or a
    /// built-in source, with every other setting left to be chosen.
    pub fn on_data(source: impl AsRef<Path>) -> Result<Self, Error> {
        store::around_data(source.as_ref())
            .map(Self)
            .map_err(ErrorKind::Experiment.because())
    }

    /// Loads the data, chooses the settings that were left out, and trains every run to its end, on all cores.
    pub fn train(&self) -> Result<Results, Error> {
        let inputs =
            store::load_inputs(&self.0, None, &|_| true).map_err(ErrorKind::Data.because())?;
        Self::finish(self.0.clone(), inputs)
    }

    /// The same on these rows of values from 0 to 1, in place of `data.source`. With `classes`, which count from 0,
    /// the models get label units.
    ///
    /// Saved results name their data `rows.npz`. Put the arrays `x` and `y` in the folder under that name to train further.
    pub fn train_on(
        &self,
        rows: ArrayView2<'_, f32>,
        classes: Option<&[usize]>,
    ) -> Result<Results, Error> {
        check_levels(rows, false).map_err(ErrorKind::Data.because())?;
        let mut experiment = self.0.clone();
        let of_files = CORRECTIONS
            .into_iter()
            .filter(|key| ![Key::Width, Key::Height].contains(key));
        of_files
            .chain([Key::Test])
            .for_each(|key| experiment.shared.remove(key.setting()));
        for given in [
            Overrides::of(Key::Source, "rows.npz"),
            Overrides::of(Key::Labels, classes.is_some()),
        ] {
            experiment.give(&given.map_err(ErrorKind::Experiment.because())?);
        }
        experiment.read_as_pixels();
        let settings = experiment.shared_settings();
        let data = Source::of_rows(rows, classes, &settings).and_then(|source| {
            source.prepare(&rbmscope_lab::defaults::data::with_defaults(
                &source,
                &experiment,
                settings.clone(),
            ))
        });
        let inputs =
            store::inputs_with(data.map_err(ErrorKind::Data.because())?, &experiment, None);
        Self::finish(experiment, inputs.map_err(ErrorKind::File.because())?)
    }

    fn finish(
        experiment: rbmscope_lab::experiment::Experiment,
        inputs: Inputs,
    ) -> Result<Results, Error> {
        let record =
            defaults::start(experiment, inputs, Watcher::NOBODY).map_err(|error| match error {
                StartError::Experiment(cause) => ErrorKind::Experiment.with(cause),
                other => ErrorKind::Training.with(other),
            })?;
        runner::finish(record, Options::all_threads())
            .map(Results)
            .map_err(ErrorKind::Training.because())
    }
}

/// The metrics and the last models of an experiment's runs.
#[derive(Clone, Debug)]
pub struct Results(Arc<Record>);

impl Results {
    /// Reads a run folder or an archive of one, as far as it is whole: see [`Results::warnings`].
    pub fn open(folder: impl AsRef<Path>) -> Result<Self, Error> {
        store::open_results(folder.as_ref(), &|_| true)
            .map(|opened| Self(opened.record.into()))
            .map_err(ErrorKind::File.because())
    }

    /// What was missing or damaged in the folder that these results were read from.
    pub fn warnings(&self) -> &[String] {
        &self.0.notices
    }

    /// Writes a run folder, which the window opens. A folder that already holds results is refused.
    pub fn save(&self, folder: impl AsRef<Path>) -> Result<(), Error> {
        RunFolder::create(folder.as_ref(), &self.0)
            .and_then(|mut folder| folder.save(&self.0))
            .map_err(ErrorKind::File.because())
    }

    /// The experiment with every setting that was chosen for it. Training it gives these results again.
    pub fn experiment(&self) -> Experiment {
        Experiment(self.0.experiment.as_ref().clone())
    }

    /// The ids of the arms, in the file's order.
    pub fn arms(&self) -> impl Iterator<Item = &str> {
        self.0.experiment.arms.iter().map(|arm| arm.id.as_str())
    }

    /// The seeds that every arm was trained with.
    pub fn seeds(&self) -> &[u64] {
        &self.0.experiment.seeds
    }

    /// One run's `(epoch, value)` pairs of a metric, named as in `metrics.csv`. It is empty if that was not measured.
    pub fn metric(&self, arm: &str, seed: u64, name: &str) -> Result<Vec<(f64, f64)>, Error> {
        let metric = Metric::from_name(name)
            .ok_or_else(|| ErrorKind::NotFound.with(format!("there is no metric `{name}`")))?;
        let series = self.run(arm, seed)?.points.series(metric);
        Ok(series
            .map(|(rows, value)| (self.0.inputs.epoch_at(rows), value))
            .collect())
    }

    /// One run's last model. A run that diverged has none.
    pub fn model(&self, arm: &str, seed: u64) -> Result<Model, Error> {
        let latest = self.run(arm, seed)?.latest.clone();
        latest.map(Model).ok_or_else(|| {
            ErrorKind::NotFound.with(format!(
                "seed {seed} of `{arm}` has no model: it diverged, never began or was lost"
            ))
        })
    }

    fn run(&self, arm: &str, seed: u64) -> Result<&RunRecord, Error> {
        let run = self.0.find(&RunKey {
            arm: arm.to_owned(),
            seed,
        });
        run.map(|run| self.0.runs[run].as_ref()).ok_or_else(|| {
            ErrorKind::NotFound.with(format!("there is no arm `{arm}` with seed {seed}"))
        })
    }
}
