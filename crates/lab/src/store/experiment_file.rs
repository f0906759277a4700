//! Experiment files, and the masks, models and data that they name.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use rbmscope_core::dataset::{Dataset, hex};
use rbmscope_core::kernel::Mask;
use rbmscope_core::settings::{Key, SEED, Setting, is_path_of};
use rbmscope_core::train::{Inputs, Snapshot};
use rbmscope_platform::fs;
use sha2::{Digest, Sha256};

use super::model_data::load_data;
use super::own_data::OwnData;
use super::staging::{Output, Written, write_whole};
use super::{
    At, StoreError, disk, fit_to_data, mask_file, model_file, protect_inputs, read_mask,
    read_model, read_text, unpacked,
};
use crate::experiment::Experiment;

const MOST_BYTES: u64 = 64 << 20;

/// Reads an experiment file, and makes its paths absolute.
pub fn read_experiment(path: &Path) -> Result<Experiment, StoreError> {
    parse_experiment(&read_text(path, MOST_BYTES)?, path)
}

/// Reads `text` as if it were the file at `path`.
pub(super) fn parse_experiment(text: &str, path: &Path) -> Result<Experiment, StoreError> {
    let mut experiment = Experiment::parse(text).at(path)?;
    experiment.anchor_paths(fs::absolute(path).at(path)?.parent().unwrap_or(path));
    // In a browser, resolve a path such as `/data.csv` now, so that it keeps referring to the same dropped file.
    experiment.map_paths(|_, named| {
        fs::absolute(named).map_or(named.to_owned(), |whole| {
            whole.to_string_lossy().into_owned()
        })
    });
    Ok(experiment)
}

/// Loads the data, masks and models that an experiment names. Masks and models in `known` are not read again.
pub fn load_inputs(
    experiment: &Experiment,
    known: Option<&Inputs>,
    on_progress: &dyn Fn(f64) -> bool,
) -> Result<Inputs, StoreError> {
    let known = known.filter(|known| known.missing.is_none());
    inputs_with(
        load_data(experiment, known, on_progress)?,
        experiment,
        known,
    )
}

/// Like `load_inputs`, for data that is already loaded.
pub fn inputs_with(
    data: Dataset,
    experiment: &Experiment,
    known: Option<&Inputs>,
) -> Result<Inputs, StoreError> {
    let mut inputs = Inputs::new(Arc::new(data));
    if let Some(known) = known {
        inputs.attachments = known.attachments.clone();
    }
    for (setting, path) in experiment.paths() {
        load_named(&mut inputs, experiment, setting, &path.to_string_lossy())?;
    }
    Ok(inputs)
}

/// Reads the mask or the model that a setting names, unless `inputs` has it.
pub(super) fn load_named(
    inputs: &mut Inputs,
    experiment: &Experiment,
    setting: &Setting,
    name: &str,
) -> Result<(), StoreError> {
    let path = Path::new(name);
    if setting.key == Key::MaskPath && !inputs.attachments.masks.contains_key(name) {
        let shared = experiment.shared_settings();
        let mut of_arms = experiment
            .arms
            .iter()
            .map(|arm| shared.clone().with(&arm.overrides));
        let user = of_arms.find(|settings| {
            settings
                .mask_path
                .as_ref()
                .is_some_and(|own| is_path_of(own, name))
        });
        let mask = read_mask(path, &inputs.data, user.unwrap_or(shared).hidden)?;
        inputs
            .attachments
            .masks
            .insert(name.to_owned(), Arc::new(mask));
    } else if setting.key == Key::From && !inputs.attachments.models.contains_key(name) {
        let mut saved = read_model(path)?;
        fit_to_data(&mut saved.rbm, &inputs.data).at(path)?;
        inputs
            .attachments
            .models
            .insert(name.to_owned(), Arc::new(saved));
    }
    Ok(())
}

/// The file name for a copy of a mask or a model, derived from a hash of its content.
pub(super) fn name_of_copy(setting: &Setting, path: &Path) -> Result<String, StoreError> {
    Ok(match setting.key {
        Key::MaskPath => Attachment::Mask(&mask_file::read_npy(path).at(path)?).file_name(),
        _ => Attachment::Model(&read_model(path)?).file_name(),
    })
}

/// The name that replaces `path`, given the hashed `names` of its files. If the path has `{seed}`, the files of all
/// seeds share one hash.
pub(super) fn name_of_copies(path: &str, names: &[String]) -> String {
    let (kind, rest) = names[0].split_once('-').unwrap_or_default();
    let (_, ending) = rest.split_once('.').unwrap_or_default();
    if path.contains(SEED) {
        format!(
            "{kind}-{}-{SEED}.{ending}",
            hex(&Sha256::digest(names.concat())[..6])
        )
    } else {
        names[0].clone()
    }
}

/// Saves an experiment file. Masks, starting models and an archive's data are copied into a folder beside it, so that
/// it can be run without the originals. Data in the file's own folder gets a relative path.
pub fn save_experiment(
    path: &Path,
    experiment: &Experiment,
    inputs: &Inputs,
) -> Result<(), StoreError> {
    protect_inputs(path, experiment.paths().into_iter().map(|(_, input)| input))?;
    let absolute = fs::absolute(path).at(path)?;
    let folder = disk::folder_of(&absolute);
    let copies = format!(
        "{}-inputs",
        path.file_stem().unwrap_or_default().to_string_lossy()
    );
    let own_data = OwnData::of(experiment, &copies, unpacked::is_unpacked);
    for (name, source) in own_data.files()? {
        let copy = folder.join(name);
        disk::create_folder(disk::folder_of(&copy))?;
        write_whole(&copy, disk::copy_of(&source))?;
    }
    let mut portable = Portable::new(&own_data.experiment, inputs, &copies);
    for (name, (_, attachment)) in &portable.attachments {
        disk::create_folder(&folder.join(&copies))?;
        write_whole(&folder.join(name), |output| attachment.write(output))?;
    }
    portable
        .experiment
        .map_paths(|_, named| match fs::relative_to(Path::new(named), folder) {
            Some(relative) => Path::new(".").join(relative).to_string_lossy().into_owned(),
            None => named.to_owned(),
        });
    write_whole(&absolute, |output| {
        Ok(write!(output, "{}", portable.experiment)?)
    })
}

pub(super) enum Attachment<'a> {
    Mask(&'a Mask),
    Model(&'a Snapshot),
}

/// An experiment whose masks and models are renamed by a hash of their content.
pub(super) struct Portable<'a> {
    pub experiment: Experiment,
    /// Keyed by each copy's path. The value also has the path as the experiment writes it, which may contain `{seed}`.
    pub attachments: BTreeMap<String, (String, Attachment<'a>)>,
}

impl<'a> Portable<'a> {
    pub fn new(experiment: &Experiment, inputs: &'a Inputs, folder: &str) -> Self {
        let (mut portable, mut attachments) = (experiment.clone(), BTreeMap::new());
        portable.map_paths(|setting, path| {
            let attachment = |file: &String| match setting.key {
                // A substitute for a missing file must not be saved as if it were that file.
                _ if inputs.missing.is_some() => None,
                Key::MaskPath => Some(Attachment::Mask(inputs.attachments.masks.get(file)?)),
                Key::From => Some(Attachment::Model(inputs.attachments.models.get(file)?)),
                _ => None,
            };
            let files = experiment.files_of(setting, path);
            let Some(found) = files.iter().map(attachment).collect::<Option<Vec<_>>>() else {
                return path.to_owned();
            };
            let names: Vec<String> = found.iter().map(Attachment::file_name).collect();
            let written = format!("{folder}/{}", name_of_copies(path, &names));
            for (name, attachment) in experiment
                .files_of(setting, &written)
                .into_iter()
                .zip(found)
            {
                attachments.insert(name, (written.clone(), attachment));
            }
            written
        });
        Self {
            experiment: portable,
            attachments,
        }
    }
}

impl Attachment<'_> {
    pub fn write(&self, output: &mut Output<'_>) -> Written {
        match self {
            Self::Mask(mask) => mask_file::write_npy(output, &mask.to_array().mapv(u8::from)),
            Self::Model(model) => model_file::write(output, model, false),
        }
    }

    fn file_name(&self) -> String {
        let mut hash = Sha256::new();
        let (mask, kind, ending) = match self {
            Self::Mask(mask) => (*mask, "mask", "npy"),
            Self::Model(model) => (&model.rbm.mask, "model", "npz"),
        };
        hash.update((mask.hidden() as u64).to_le_bytes());
        hash.update(
            mask.to_array()
                .iter()
                .map(|&link| u8::from(link))
                .collect::<Vec<u8>>(),
        );
        if let Self::Model(Snapshot {
            rbm, rule, schema, ..
        }) = self
        {
            let grids = std::iter::once(&rbm.weights)
                .chain(rule.heritable())
                .flat_map(|grid| grid.to_array());
            let numbers = grids.chain(
                rbm.visible_bias
                    .iter()
                    .chain(rbm.hidden_bias.iter())
                    .copied(),
            );
            hash.update(numbers.flat_map(f32::to_le_bytes).collect::<Vec<u8>>());
            hash.update(schema.as_ref().map_or("", |schema| &schema.json));
        }
        format!("{kind}-{}.{ending}", hex(&hash.finalize()[..6]))
    }
}
