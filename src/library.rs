//! The public face of the library: experiments in, metrics and models out.

use std::path::Path;
use std::sync::Arc;

use crate::history::{Record, RunKey, RunRecord};
use crate::measure::Metric;
use crate::runner::{self, Options};
use crate::store::{self, RunFolder};
use crate::train::Snapshot;

/// What went wrong, in words that name the cause.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

fn error(cause: impl ToString) -> Error {
    Error(cause.to_string())
}

/// Arms to compare, each trained once for every seed.
///
/// It parses from the text of an experiment file, and displays as one.
#[derive(Clone, Debug)]
pub struct Experiment(crate::experiment::Experiment);

impl std::str::FromStr for Experiment {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        crate::experiment::Experiment::parse(text)
            .map(Self)
            .map_err(error)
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
            .and_then(crate::experiment::presets::Preset::find)
            .filter(|_| !path.is_file())
        {
            Some(preset) => Ok(Self(preset.experiment())),
            None => store::read_experiment(path).map(Self).map_err(error),
        }
    }

    /// Alters a shared setting, given as `KEY=VALUE`. An arm's own value still wins.
    pub fn set(&mut self, assignment: &str) -> Result<(), Error> {
        let mut altered = self.0.clone();
        altered.set(assignment).map_err(error)?;
        self.0 = altered;
        Ok(())
    }

    /// Loads the data and trains every run to its end, on all cores.
    pub fn train(&self) -> Result<Results, Error> {
        let inputs = store::load_inputs(&self.0, None, &|_| true).map_err(error)?;
        let record = Record::new(self.0.clone(), inputs).map_err(error)?;
        runner::finish(record, Options::all_threads())
            .map(Results)
            .map_err(error)
    }
}

/// The metrics and the last models of an experiment's runs.
#[derive(Clone, Debug)]
pub struct Results(Arc<Record>);

impl Results {
    /// Reads a run folder, as far as it is whole: see [`Results::warnings`].
    pub fn open(folder: impl AsRef<Path>) -> Result<Self, Error> {
        RunFolder::open(folder.as_ref(), &|_| true)
            .map(|(_, record)| Self(record.into()))
            .map_err(error)
    }

    /// What was missing or damaged in the folder that these results were read from.
    pub fn warnings(&self) -> &[String] {
        &self.0.notices
    }

    /// Writes a run folder, which the window opens. A folder that already holds results is refused.
    pub fn save(&self, folder: impl AsRef<Path>) -> Result<(), Error> {
        RunFolder::create(folder.as_ref(), &self.0)
            .and_then(|mut folder| folder.save(&self.0))
            .map_err(error)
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
        let metric =
            Metric::from_name(name).ok_or_else(|| error(format!("there is no metric `{name}`")))?;
        let series = self.run(arm, seed)?.points.series(metric);
        Ok(series
            .map(|(rows, value)| (self.0.inputs.epoch_at(rows), value))
            .collect())
    }

    /// One run's last model. A run that diverged has none.
    pub fn model(&self, arm: &str, seed: u64) -> Result<Model, Error> {
        let latest = self.run(arm, seed)?.latest.clone();
        latest.map(Model).ok_or_else(|| {
            error(format!(
                "seed {seed} of `{arm}` has no model: it diverged, never began or was lost"
            ))
        })
    }

    fn run(&self, arm: &str, seed: u64) -> Result<&RunRecord, Error> {
        let run = self.0.find(&RunKey {
            arm: arm.to_owned(),
            seed,
        });
        run.map(|run| self.0.runs[run].as_ref())
            .ok_or_else(|| error(format!("there is no arm `{arm}` with seed {seed}")))
    }
}

/// A Restricted Boltzmann Machine with its mask.
#[derive(Clone, Debug)]
pub struct Model(Arc<Snapshot>);

impl Model {
    /// Reads an `.npz` model, or a `.rbm` file of the thesis's program.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        store::read_model(path.as_ref())
            .map(|snapshot| Self(snapshot.into()))
            .map_err(error)
    }

    /// Writes an `.npz` file that NumPy opens.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        store::save_model(path.as_ref(), &self.0).map_err(error)
    }

    /// The number of hidden units.
    pub fn hidden(&self) -> usize {
        self.0.rbm.hidden()
    }

    /// The number of visible units: the pixels, and then any label units.
    pub fn visible(&self) -> usize {
        self.0.rbm.visible()
    }

    /// The number of links to pixels.
    pub fn links(&self) -> usize {
        self.0
            .rbm
            .degrees()
            .into_iter()
            .map(|degree| degree as usize)
            .sum()
    }

    /// The weight between a hidden and a visible unit, or `None` if they have no link.
    pub fn weight(&self, hidden: usize, visible: usize) -> Option<f32> {
        let rbm = &self.0.rbm;
        (hidden < rbm.hidden() && visible < rbm.visible() && rbm.mask.get(hidden, visible))
            .then(|| rbm.weights.get(hidden, visible))
    }
}
