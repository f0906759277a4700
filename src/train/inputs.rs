//! The data, masks and starting models of an experiment.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Snapshot;
use crate::data::Dataset;
use crate::experiment::{LabelUnits, Settings, epoch_at, rows_at};
use crate::kernel::Mask;
use crate::mask::{Canvas, Pattern, PatternError};
use crate::rbm::Layout;

/// The content of everything that an experiment names.
#[derive(Clone, Debug)]
pub struct Inputs {
    pub data: Arc<Dataset>,
    pub attachments: Attachments,
    /// Why something here only stands in for what stored results were made with. Nothing can then be trained.
    pub missing: Option<String>,
}

/// The inputs that are small enough to travel with an experiment.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Attachments {
    /// By the value of `mask.path`.
    pub masks: BTreeMap<String, Arc<Mask>>,
    /// By the value of `model.from`.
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
        epoch_at(rows, self.data.train.len())
    }

    pub fn rows_at(&self, epoch: f64) -> u64 {
        rows_at(epoch, self.data.train.len())
    }

    pub(super) fn model(&self, settings: &Settings) -> Option<&Snapshot> {
        settings
            .from
            .as_ref()
            .and_then(|path| self.attachments.models.get(path))
            .map(Arc::as_ref)
    }

    pub fn hidden(&self, settings: &Settings) -> usize {
        self.model(settings)
            .map_or(settings.hidden_for(self.data.pixels()), |saved| {
                saved.rbm.hidden()
            })
    }

    pub fn layout(&self, settings: &Settings) -> Layout {
        let softmax = self
            .model(settings)
            .map_or(settings.label_units == LabelUnits::Softmax, |saved| {
                saved.rbm.layout.softmax
            });
        let Dataset {
            width,
            height,
            classes,
            ..
        } = *self.data;
        Layout {
            width,
            height,
            classes,
            softmax: softmax && classes > 0,
        }
    }

    pub fn pattern<'a>(
        &'a self,
        settings: &'a Settings,
        canvas: Canvas,
    ) -> Result<Pattern<'a>, PatternError> {
        Pattern::of(
            settings,
            canvas,
            settings
                .mask_path
                .as_ref()
                .and_then(|path| self.attachments.masks.get(path))
                .map(Arc::as_ref),
            (!self.data.is_blank).then_some(&self.data.train.bits),
        )
    }
}
