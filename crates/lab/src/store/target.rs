//! Opens whatever is named: a preset, an experiment file, a run folder, an archive, a model or data.

use std::io::Read;
use std::path::Path;

use rbmscope_core::settings::{Key, SourceName, is_named_source};
use rbmscope_data::{MODEL_ARRAYS, Schema};
use rbmscope_platform::fs;
use serde::{Deserialize, Serialize};

use super::npy::Npz;
use super::{At, RunFolder, StoreError, archive, extension, read_experiment, read_model};
use crate::experiment::Experiment;
use crate::experiment::presets::Preset;
use crate::history::Record;

#[derive(Serialize, Deserialize)]
pub struct Opened {
    pub record: Record,
    #[serde(skip)]
    pub folder: Option<RunFolder>,
}

/// Reads a run folder or an archive.
pub fn open_results(path: &Path, on_progress: &dyn Fn(f64) -> bool) -> Result<Opened, StoreError> {
    if archive::is_archive(path) {
        return archive::open(path, on_progress).map(|record| Opened {
            record,
            folder: None,
        });
    }
    RunFolder::open(path, on_progress).map(|(folder, record)| Opened {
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
            // A file with only some of a model's arrays counts as a model, so that the error names the missing ones.
            archive.has("weights") || MODEL_ARRAYS.iter().any(|name| archive.has(name))
        })
    };
    match extension(path).as_str() {
        _ if is_preset || !fs::exists(path) || RunFolder::is_run_folder(path) => false,
        "rbm" => false,
        "npz" => !is_model(),
        _ => !archive::is_archive(path) && !is_experiment_file(path),
    }
}

/// Whether `path` names a built-in source, such as `digits`, and not an existing file.
pub fn is_source_name(path: &Path) -> bool {
    path.to_str().is_some_and(is_named_source) && !fs::exists(path)
}

/// An experiment file has the extension `.toml`, or else is recognised by its `format` key.
fn is_experiment_file(path: &Path) -> bool {
    const BYTES_LOOKED_AT: u64 = 1 << 16;
    let mut head = Vec::new();
    _ = fs::File::open(path).and_then(|file| file.take(BYTES_LOOKED_AT).read_to_end(&mut head));
    let states_format = |line: &str| {
        let key = line.split_once('=').map(|(key, _)| key.trim());
        key.is_some_and(|key| key.eq_ignore_ascii_case("format"))
    };
    extension(path) == "toml"
        || rbmscope_data::lines(&rbmscope_data::decode(&head)).any(|(line, _)| states_format(line))
}

/// The data source of a preset, an experiment file or a run folder.
pub fn source_of(path: &Path) -> Option<String> {
    let experiment = match path.to_str().and_then(Preset::find) {
        _ if RunFolder::is_run_folder(path) => {
            read_experiment(&path.join(super::run_folder::layout::EXPERIMENT)).ok()?
        }
        Some(preset) if !fs::is_file(path) => preset.experiment(),
        _ if !fs::exists(path) => return Some(path.to_str()?.to_owned()),
        _ => read_experiment(Some(path).filter(|path| extension(path) == "toml")?).ok()?,
    };
    Some(experiment.shared_settings().source)
}

/// What a path or a name stands for.
pub enum Target {
    Results(Box<Opened>),
    /// An experiment whose data has not been read yet.
    Experiment(Box<Experiment>),
}

pub fn find(path: &Path, on_progress: &dyn Fn(f64) -> bool) -> Result<Target, StoreError> {
    let experiment = match path.to_str().and_then(Preset::find) {
        Some(preset) if !fs::is_file(path) && !RunFolder::is_run_folder(path) => {
            preset.experiment()
        }
        _ if is_data(path) || is_source_name(path) => around_data(path)?,
        _ if !fs::exists(path) => {
            return Err(StoreError::new(
                path,
                "there is no such file, folder or preset, and no such command",
            ));
        }
        _ if RunFolder::is_run_folder(path) || archive::is_archive(path) => {
            return open_results(path, on_progress).map(|opened| Target::Results(opened.into()));
        }
        _ if is_experiment_file(path) => read_experiment(path)?,
        _ => around_model(path)?,
    };
    Ok(Target::Experiment(experiment.into()))
}

/// Builds an experiment that compares three wirings on a file or a built-in source. Every other setting is left to be
/// chosen.
pub fn around_data(source: &Path) -> Result<Experiment, StoreError> {
    const COMPARISON: &str = "
        about = 'Three models learn your data. Dense has every link. Network Connectivity Gradient (NCG) starts with half of the links, and adds and cuts its own. Budget keeps the quarter that matters most.'
        view = 'overview'
        [[arm]]
        name = 'Dense'
        [[arm]]
        name = 'NCG'
        mask = { pattern = 'random', rule = 'ncg' }
        [[arm]]
        name = 'Budget'
        mask.rule = 'budget'";
    around(source, Key::Source, COMPARISON)
}

/// Builds a zero-epoch experiment to show a saved model, with built-in data if any suits the model.
fn around_model(path: &Path) -> Result<Experiment, StoreError> {
    let model = read_model(path)?;
    let layout = model.rbm.layout;
    let no_data = (
        "no data",
        "data.source = 'none'\nmeasure.nll = 'off'".to_owned(),
    );
    let (data, source) = match (layout.units(), layout.width) {
        _ if Schema::of(&model.schema).is_some_and(|schema| !schema.suits_built_in_data()) => {
            no_data
        }
        (784, _) => ("the built-in digits", "data.source = 'digits'".to_owned()),
        (794, _) => (
            "the built-in digits",
            "data = { source = 'digits', labels = true }".to_owned(),
        ),
        (visible, side @ 2..=12) if visible == side * side => (
            "bars and stripes",
            format!("data.source = '{}'", SourceName::Bars(side)),
        ),
        _ => no_data,
    };
    let rest = format!(
        "epochs = 0\nabout = 'A saved model, shown with {data}. Choose its own source under Data, then train it further.'\n\
         train = {{ sampler = 'pcd', steps = 10, rate = 0.01, decay = 0 }}\n{source}\n[[arm]]\nname = 'Saved model'"
    );
    around(path, Key::From, &rest)
}

/// An experiment named after a file or a built-in source, in which `key` names that file or source.
fn around(path: &Path, key: Key, rest: &str) -> Result<Experiment, StoreError> {
    let named = if fs::exists(path) {
        fs::absolute(path).at(path)?
    } else {
        path.to_owned()
    };
    let quoted = |text: &std::ffi::OsStr| toml::Value::from(text.to_string_lossy().as_ref());
    let name = quoted(named.file_name().unwrap_or_default());
    let value = quoted(named.as_os_str());
    Experiment::parse(&format!(
        "format = 2\nname = {name}\n{key} = {value}\n{rest}"
    ))
    .map_err(|error| StoreError::new(path, error.message()))
}
