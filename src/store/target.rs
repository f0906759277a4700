//! Opens whatever is named: a preset, an experiment file, a run folder, an archive, a model or data.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::npy::Npz;
use super::{
    At, RunFolder, StoreError, archive, extension, load_inputs, read_experiment, read_model,
};
use crate::experiment::presets::Preset;
use crate::experiment::{Experiment, Key, SourceName};
use crate::history::Record;
use crate::platform::fs;

#[derive(Serialize, Deserialize)]
pub struct Opened {
    pub record: Record,
    #[serde(skip)]
    pub folder: Option<RunFolder>,
}

/// Reads a run folder or an archive.
pub fn open_results(path: &Path, go_on: &dyn Fn(f64) -> bool) -> Result<Opened, StoreError> {
    if archive::is_archive(path) {
        return archive::open(path, go_on).map(|record| Opened {
            record,
            folder: None,
        });
    }
    RunFolder::open(path, go_on).map(|(folder, record)| Opened {
        record,
        folder: Some(folder),
    })
}

/// Whether a path names data, and not a preset, an experiment, a run folder or a model.
pub fn is_data(path: &Path) -> bool {
    let is_preset = path.to_str().and_then(Preset::find).is_some() && !fs::is_file(path);
    let is_model = || {
        let archive = fs::File::open(path)
            .ok()
            .filter(|_| fs::is_file(path))
            .and_then(|file| Npz::open(file).ok());
        archive.is_some_and(|archive| {
            // A model that lacks its biases is told so, and not read as rows.
            archive.has("weights")
                || crate::data::MODEL_ARRAYS
                    .iter()
                    .any(|name| archive.has(name))
        })
    };
    match extension(path).as_str() {
        _ if is_preset || !fs::exists(path) || RunFolder::is_run_folder(path) => false,
        "toml" | "rbm" => false,
        "npz" => !is_model(),
        _ => !archive::is_archive(path),
    }
}

/// The data source of a preset, an experiment file or a run folder.
pub fn source_of(path: &Path) -> Option<String> {
    let experiment = match path.to_str().and_then(Preset::find) {
        _ if RunFolder::is_run_folder(path) => {
            read_experiment(&path.join(super::run_folder::layout::EXPERIMENT)).ok()?
        }
        Some(preset) if !fs::is_file(path) => preset.experiment(),
        _ => read_experiment(Some(path).filter(|path| extension(path) == "toml")?).ok()?,
    };
    Some(experiment.shared_settings().source)
}

pub fn open(path: &Path, go_on: &dyn Fn(f64) -> bool) -> Result<Opened, StoreError> {
    let experiment = match (
        path.to_str().and_then(Preset::find),
        extension(path).as_str(),
    ) {
        (Some(preset), _) if !fs::is_file(path) && !RunFolder::is_run_folder(path) => {
            preset.experiment()
        }
        _ if !fs::exists(path) => {
            return Err(StoreError::new(
                path,
                "there is no such file, folder or preset, and no such command",
            ));
        }
        _ if RunFolder::is_run_folder(path) || archive::is_archive(path) => {
            return open_results(path, go_on);
        }
        _ if is_data(path) => around_data(path)?,
        (_, "toml") => read_experiment(path)?,
        _ => around_model(path)?,
    };
    let inputs = load_inputs(&experiment, None, go_on)?;
    Ok(Opened {
        record: Record::new(experiment, inputs).at(path)?,
        folder: None,
    })
}

pub fn around_data(path: &Path) -> Result<Experiment, StoreError> {
    let rest = "epochs = 10\ntrain = { batch = 50, rate = 0.1 }\nmeasure.nll_points = 10\n\
        about = 'Your data, first on a dense model. “+ Add” brings in other wirings to compare.'";
    around(path, Key::Source, "Dense", rest)
}

/// An experiment of no epochs, on the built-in data of the model's size if there is any that it can read.
fn around_model(path: &Path) -> Result<Experiment, StoreError> {
    let model = read_model(path)?;
    let layout = model.rbm.layout;
    let no_data = (
        "no data",
        "data.source = 'none'\nmeasure.nll = 'off'".to_owned(),
    );
    let (data, source) = match (layout.visible(), layout.width) {
        _ if model
            .reading
            .is_some_and(|reading| !reading.suits_built_in_data()) =>
        {
            no_data
        }
        (784, _) => (
            "the built-in digits",
            "data.source = 'digits'\ntrain.batch = 50".to_owned(),
        ),
        (794, _) => (
            "the built-in digits",
            "data = { source = 'digits', labels = true }\ntrain.batch = 50".to_owned(),
        ),
        (visible, side @ 2..=12) if visible == side * side => (
            "bars and stripes",
            format!("data.source = '{}'", SourceName::Bars(side)),
        ),
        _ => no_data,
    };
    around(
        path,
        Key::From,
        "Saved model",
        &format!(
            "epochs = 0\nabout = 'A saved model, shown with {data}. Choose its own source under Data, then train it further.'\n{source}"
        ),
    )
}

/// An experiment named after a file, in which `key` names that file.
fn around(path: &Path, key: Key, arm: &str, rest: &str) -> Result<Experiment, StoreError> {
    let absolute = fs::absolute(path).at(path)?;
    let quoted = |text: &std::ffi::OsStr| toml::Value::from(text.to_string_lossy().as_ref());
    let name = quoted(absolute.file_name().unwrap_or_default());
    Experiment::parse(&format!(
        "format = 1\nname = {name}\n{key} = {}\n{rest}\n[[arm]]\nname = '{arm}'",
        quoted(absolute.as_os_str())
    ))
    .at(path)
}
