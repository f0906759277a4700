//! The data, masks and starting models of an experiment.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use super::Snapshot;
use crate::data::Dataset;
use crate::experiment::{LabelUnits, Settings, epoch_at, rows_at};
use crate::kernel::Mask;
use crate::mask::{Canvas, Pattern};
use crate::rbm::Layout;

/// The content of everything that an experiment names.
#[derive(Clone, Debug)]
pub struct Inputs {
    pub data: Arc<Dataset>,
    /// By the value of `mask.path`.
    pub masks: BTreeMap<String, Arc<Mask>>,
    /// By the value of `model.from`.
    pub models: BTreeMap<String, Arc<Snapshot>>,
    /// Why something here only stands in for what stored results were made with. Nothing can then be trained.
    pub missing: Option<String>,
    pixel_means: Arc<OnceLock<Vec<f32>>>,
}

impl Inputs {
    pub fn new(data: Arc<Dataset>) -> Self {
        Self { data, masks: BTreeMap::new(), models: BTreeMap::new(), missing: None, pixel_means: Arc::default() }
    }

    /// Over the training rows.
    pub(super) fn pixel_means(&self) -> &[f32] {
        self.pixel_means.get_or_init(|| {
            let rows = &self.data.train;
            let (mut row, mut totals) = (vec![0.0; self.data.visible()], vec![0.0; self.data.pixels()]);
            for index in 0..rows.len() {
                rows.write_row(index, &mut row);
                totals.iter_mut().zip(&row).for_each(|(total, &value)| *total += f64::from(value));
            }
            totals.into_iter().map(|total| (total / rows.len() as f64) as f32).collect()
        })
    }

    pub fn epoch_at(&self, rows: u64) -> f64 {
        epoch_at(rows, self.data.train.len())
    }

    pub fn rows_at(&self, epoch: f64) -> u64 {
        rows_at(epoch, self.data.train.len())
    }

    pub(super) fn model(&self, settings: &Settings) -> Option<&Snapshot> {
        settings.from.as_ref().and_then(|path| self.models.get(path)).map(Arc::as_ref)
    }

    pub fn hidden(&self, settings: &Settings) -> usize {
        self.model(settings).map_or(settings.hidden_for(self.data.pixels()), |saved| saved.rbm.hidden())
    }

    pub fn layout(&self, settings: &Settings) -> Layout {
        let softmax =
            self.model(settings).map_or(settings.label_units == LabelUnits::Softmax, |saved| saved.rbm.layout.softmax);
        let Dataset { width, height, classes, .. } = *self.data;
        Layout { width, height, classes, softmax: softmax && classes > 0 }
    }

    pub fn pattern<'a>(&'a self, settings: &'a Settings, canvas: Canvas) -> Result<Pattern<'a>, String> {
        Pattern::of(
            settings,
            canvas,
            settings.mask_path.as_ref().and_then(|path| self.masks.get(path)).map(Arc::as_ref),
            (!self.data.is_blank).then_some(&self.data.train.bits),
        )
    }
}
