//! The data, masks and starting models of an experiment.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Snapshot;
use crate::dataset::Dataset;
use crate::kernel::Mask;
use crate::mask::{Canvas, Pattern, PatternError};
use crate::rbm::VisibleLayer;
use crate::settings::{LabelUnits, SEED, Settings, epoch_at, is_path_of, path_for_seed, rows_at};

/// The loaded data, masks and models that an experiment refers to.
#[derive(Clone, Debug)]
pub struct Inputs {
    pub data: Arc<Dataset>,
    pub attachments: Attachments,
    /// If present, the reason why some input is only a placeholder for the one that the stored results were made with.
    /// Nothing can then be trained.
    pub missing: Option<String>,
}

/// The inputs that are small enough to be carried along with an experiment.
#[derive(Clone, Debug, Default)]
pub struct Attachments {
    /// Masks, keyed by the value of `mask.path` with the seed in place of any `{seed}`.
    pub masks: BTreeMap<String, Arc<Mask>>,
    /// Starting models, keyed by the value of `model.from` with the seed in place of any `{seed}`.
    pub models: BTreeMap<String, Arc<Snapshot>>,
}

impl Inputs {
    pub fn new(data: Arc<Dataset>) -> Self {
        Self {
            data,
            attachments: Attachments::default(),
            missing: None,
        }
    }

    pub fn epoch_at(&self, rows: u64) -> f64 {
        epoch_at(rows, self.data.rows_per_epoch)
    }

    pub fn rows_at(&self, epoch: f64) -> u64 {
        rows_at(epoch, self.data.rows_per_epoch)
    }

    /// The saved model that `model.from` names. Without a seed, this returns the model of any seed, since all have the
    /// same size.
    pub fn model(&self, settings: &Settings, seed: Option<u64>) -> Option<&Snapshot> {
        find(&self.attachments.models, settings.from.as_ref()?, seed)
    }

    pub fn hidden(&self, settings: &Settings) -> usize {
        self.model(settings, None)
            .map_or(settings.hidden_for(self.data.pixels()), |saved| {
                saved.rbm.hidden()
            })
    }

    pub fn layout(&self, settings: &Settings) -> VisibleLayer {
        let softmax = self
            .model(settings, None)
            .map_or(settings.label_units == LabelUnits::Softmax, |saved| {
                saved.rbm.layout.softmax
            });
        let Dataset {
            width,
            height,
            classes,
            ..
        } = *self.data;
        VisibleLayer {
            width,
            height,
            classes,
            softmax: softmax && classes > 0,
            columns: self.data.columns.clone(),
        }
    }

    pub fn pattern<'a>(
        &'a self,
        settings: &'a Settings,
        canvas: Canvas,
        seed: Option<u64>,
    ) -> Result<Pattern<'a>, PatternError> {
        Pattern::of(
            settings,
            canvas,
            settings
                .mask_path
                .as_ref()
                .and_then(|path| find(&self.attachments.masks, path, seed)),
            Some(&self.data),
        )
    }
}

fn find<'a, T>(
    files: &'a BTreeMap<String, Arc<T>>,
    path: &str,
    seed: Option<u64>,
) -> Option<&'a T> {
    let file = match seed {
        _ if !path.contains(SEED) => files.get(path),
        Some(seed) => files.get(&path_for_seed(path, seed)),
        None => files
            .iter()
            .find(|(name, _)| is_path_of(path, name))
            .map(|(_, file)| file),
    };
    file.map(Arc::as_ref)
}
