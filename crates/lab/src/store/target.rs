//! Opens whatever is named: a preset, an experiment file, a run folder, an archive, a model or data.

use std::io::Read;
use std::path::Path;

use rbmscope_core::settings::{Key, Overrides, is_named_source};
use rbmscope_data::MODEL_ARRAYS;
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

/// Builds a zero-epoch experiment to show a saved model. A model in a run folder is shown with that folder's data. Any
/// other model gets none, since data that merely has the right size would give it wrong scores and wrong training.
fn around_model(path: &Path) -> Result<Experiment, StoreError> {
    read_model(path)?;
    let own_data = data_of_run_folder(path);
    let (about, source) = match own_data {
        Some(_) => ("with the data that it was trained on", ""),
        None => (
            "without data. To score it or train it further, choose its source under Data",
            "data.source = 'none'",
        ),
    };
    let rest = format!(
        "epochs = 0\nabout = 'A saved model, shown {about}.'\n{source}\n\
         train = {{ sampler = 'pcd', steps = 10, rate = 0.01, decay = 0 }}\n[[arm]]\nname = 'Saved model'"
    );
    let mut experiment = around(path, Key::From, &rest)?;
    own_data.iter().for_each(|data| experiment.give(data));
    Ok(experiment)
}

/// The data settings of the run folder that holds this model, if there is one and its data is at hand.
fn data_of_run_folder(model: &Path) -> Option<Overrides> {
    let model = fs::absolute(model).ok()?;
    let folder = model
        .ancestors()
        .skip(3)
        .take(2)
        .find(|folder| RunFolder::is_run_folder(folder))?;
    let (experiment, mut data) = (
        read_experiment(&folder.join("experiment.toml")).ok()?,
        Overrides::default(),
    );
    for (setting, value) in experiment
        .shared
        .iter()
        .filter(|(setting, _)| setting.section() == "data")
    {
        data.insert(setting, value.clone());
    }
    let mut files = experiment
        .paths()
        .into_iter()
        .filter(|(setting, _)| setting.section() == "data");
    let is_at_hand = files.all(|(_, file)| fs::exists(file))
        && !rbmscope_data::needs_download(&experiment.shared_settings().source);
    is_at_hand.then_some(data)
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
