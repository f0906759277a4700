//! Experiment files, and the masks, models and data that they name.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use sha2::{Digest, Sha256};

use super::staging::Staging;
use super::{At, StoreError, fit_to_data, mask_file, model_data, model_file, read_mask, read_model, read_text};
use crate::data::{Reading, hex};
use crate::experiment::Experiment;
use crate::kernel::Mask;
use crate::train::{Inputs, Snapshot};

const MOST_BYTES: u64 = 64 << 20;

/// The paths in it become absolute.
pub fn read_experiment(path: &Path) -> Result<Experiment, StoreError> {
    let mut experiment = Experiment::parse(&read_text(path, MOST_BYTES)?).at(path)?;
    experiment.anchor_paths(std::path::absolute(path).at(path)?.parent().unwrap_or(path));
    Ok(experiment)
}

/// Reads all that an experiment names. What `known` already holds is not read again, except the data.
pub fn load_inputs(
    experiment: &Experiment,
    known: Option<&Inputs>,
    go_on: &dyn Fn(f64) -> bool,
) -> Result<Inputs, StoreError> {
    let data = model_data::load_data(experiment, known, go_on)?;
    let mut inputs = Inputs::new(Arc::new(data));
    if let Some(known) = known {
        (inputs.masks, inputs.models) = (known.masks.clone(), known.models.clone());
    }
    let mut named = Vec::new();
    experiment.clone().map_paths(|setting, path| {
        named.push((setting.key, path.to_owned()));
        String::new()
    });
    for (key, name) in named {
        let path = Path::new(&name);
        if key == "mask.path" && !inputs.masks.contains_key(&name) {
            inputs.masks.insert(name.clone(), Arc::new(read_mask(path)?));
        } else if key == "model.from" && !inputs.models.contains_key(&name) {
            let mut saved = read_model(path)?;
            fit_to_data(&mut saved.rbm, &inputs.data).at(path)?;
            inputs.models.insert(name.clone(), Arc::new(saved));
        }
    }
    Ok(inputs)
}

/// Masks and starting models are copied into a folder beside the file, so that it replays by itself.
pub fn save_experiment(path: &Path, experiment: &Experiment, inputs: &Inputs) -> Result<(), StoreError> {
    let absolute = std::path::absolute(path).at(path)?;
    let copies = format!("{}-inputs", path.file_stem().unwrap_or_default().to_string_lossy());
    let mut staging = Staging::default();
    Portable::new(experiment, inputs, &copies).stage(&absolute, true, &mut staging)?;
    staging.commit()
}

enum Attachment<'a> {
    Mask(&'a Mask),
    Model(&'a Snapshot),
}

/// An experiment whose masks and models are named by their content.
pub(super) struct Portable<'a> {
    pub experiment: Experiment,
    attachments: BTreeMap<String, Attachment<'a>>,
}

impl<'a> Portable<'a> {
    pub fn new(experiment: &Experiment, inputs: &'a Inputs, folder: &str) -> Self {
        let (mut experiment, mut attachments) = (experiment.clone(), BTreeMap::new());
        experiment.map_paths(|setting, path| {
            let mask = inputs.masks.get(path).filter(|_| setting.key == "mask.path").map(|mask| Attachment::Mask(mask));
            let model =
                inputs.models.get(path).filter(|_| setting.key == "model.from").map(|model| Attachment::Model(model));
            let Some(attachment) = mask.or(model) else { return path.to_owned() };
            let name = format!("{folder}/{}", attachment.file_name());
            attachments.insert(name.clone(), attachment);
            name
        });
        Self { experiment, attachments }
    }

    /// With `data_nearby`, data in the file's own folder is named relative to it.
    pub fn stage(mut self, path: &Path, data_nearby: bool, staging: &mut Staging) -> Result<(), StoreError> {
        let folder = path.parent().unwrap_or(path);
        for (name, attachment) in &self.attachments {
            let copy = folder.join(name);
            if !copy.exists() {
                std::fs::create_dir_all(copy.parent().unwrap_or(folder)).at(&copy)?;
                staging.add(&copy, |output| match attachment {
                    Attachment::Mask(mask) => mask_file::write_npy(output, &mask.to_array().mapv(u8::from)),
                    Attachment::Model(model) => model_file::write(output, model, false),
                })?;
            }
        }
        self.experiment.map_paths(|_, named| match Path::new(named).strip_prefix(folder) {
            Ok(relative) if data_nearby => Path::new(".").join(relative).to_string_lossy().into_owned(),
            _ => named.to_owned(),
        });
        staging.add(path, |output| Ok(write!(output, "{}", self.experiment)?))
    }
}

impl Attachment<'_> {
    fn file_name(&self) -> String {
        let mut hash = Sha256::new();
        let (mask, kind, ending) = match self {
            Self::Mask(mask) => (*mask, "mask", "npy"),
            Self::Model(model) => (&model.rbm.mask, "model", "npz"),
        };
        hash.update((mask.hidden() as u64).to_le_bytes());
        hash.update(mask.to_array().iter().map(|&link| u8::from(link)).collect::<Vec<u8>>());
        if let Self::Model(Snapshot { rbm, strength, reading, .. }) = self {
            let grids = std::iter::once(&rbm.weights).chain(strength).flat_map(|grid| grid.to_array());
            let numbers = grids.chain(rbm.visible_bias.iter().chain(rbm.hidden_bias.iter()).copied());
            hash.update(numbers.flat_map(f32::to_le_bytes).collect::<Vec<u8>>());
            hash.update(reading.as_deref().map(Reading::to_json).unwrap_or_default());
        }
        format!("{kind}-{}.{ending}", hex(&hash.finalize()[..6]))
    }
}
