//! What an arm does from its start to its end, checked against the data.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use super::Snapshot;
use crate::data::Dataset;
use crate::experiment::{Edit, Experiment, ExperimentError, LabelUnits, MOST_LINKS, Settings, epoch_at, rows_at};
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
    pixel_means: Arc<OnceLock<Vec<f32>>>,
}

impl Inputs {
    pub fn new(data: Arc<Dataset>) -> Self {
        Self { data, masks: BTreeMap::new(), models: BTreeMap::new(), pixel_means: Arc::default() }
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

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    /// It takes effect at the first batch boundary at or after this many rows.
    pub rows: u64,
    pub edit: Edit,
}

/// A fork's plan holds its parent's past, so that it can be trained without the parent.
#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    pub start: Settings,
    pub steps: Vec<Step>,
    /// Where a fork leaves its parent, and its own results begin.
    pub begins_at: u64,
    pub parent: Option<usize>,
    /// The steps that a fork shares with its parent.
    pub inherited: usize,
}

impl Plan {
    /// A plan for each arm.
    pub fn of(experiment: &Experiment, inputs: &Inputs) -> Result<Vec<Self>, ExperimentError> {
        let mut plans: Vec<Self> = Vec::new();
        let shared = experiment.shared_settings();
        for arm in &experiment.arms {
            let fault = |cause: String| ExperimentError::new(format!("arm “{}”: {cause}", arm.name));
            let mut plan = Self {
                start: shared.clone().with(&arm.overrides),
                steps: Vec::new(),
                begins_at: 0,
                parent: None,
                inherited: 0,
            };
            if let Some(fork) = &arm.from {
                plan.parent = experiment.arm_index(&fork.arm);
                let parent = plan.parent.and_then(|parent| plans.get(parent));
                let parent = parent.ok_or_else(|| fault("`from.arm` must be an arm above it".to_owned()))?;
                (plan.start, plan.begins_at) = (parent.start.clone(), inputs.rows_at(fork.epoch));
                let end = parent.end(inputs);
                if plan.begins_at >= end + parent.settings_at(end.saturating_sub(1)).batch as u64 {
                    return Err(fault(format!(
                        "`from.epoch` must be at most the parent's {} epochs",
                        inputs.epoch_at(end)
                    )));
                }
                plan.steps.extend(parent.steps.iter().filter(|step| step.rows < plan.begins_at).cloned());
                plan.inherited = plan.steps.len();
                plan.steps.push(Step { rows: plan.begins_at, edit: arm.overrides.clone().into() });
            }
            for change in experiment.changes_of(&arm.id) {
                match inputs.rows_at(change.epoch) {
                    rows if rows >= plan.begins_at => plan.steps.push(Step { rows, edit: change.edit.clone() }),
                    _ if change.arm.is_none() => {}
                    _ => return Err(fault(format!("a change at `epoch` {} lies before the fork", change.epoch))),
                }
            }
            plan.steps.retain(|step| !step.edit.is_empty());
            plan.steps.sort_by_key(|step| step.rows);
            plan.check(inputs).map_err(fault)?;
            plans.push(plan);
        }
        Ok(plans)
    }

    pub fn settings_after(&self, steps: usize) -> Settings {
        self.steps.iter().take(steps).fold(self.start.clone(), |settings, step| settings.with(&step.edit.set))
    }

    /// The settings in force once the steps up to `rows` are applied.
    pub fn settings_at(&self, rows: u64) -> Settings {
        self.settings_after(self.steps.partition_point(|step| step.rows <= rows))
    }

    /// The rows at which the run is planned to end.
    pub fn end(&self, inputs: &Inputs) -> u64 {
        let (mut settings, mut reached) = (self.start.clone(), self.begins_at);
        for step in &self.steps {
            // A run may pass its last epoch by part of a batch, and be extended there.
            if step.rows > reached && step.rows >= inputs.rows_at(settings.epochs) + settings.batch as u64 {
                break;
            }
            settings.apply(&step.edit.set);
            reached = reached.max(step.rows);
        }
        inputs.rows_at(settings.epochs).max(reached)
    }

    /// Whether a run that reached `snapshot` under `earlier` would have reached it under this plan too.
    pub fn continues(&self, earlier: &Self, snapshot: &Snapshot) -> bool {
        let applied = snapshot.steps_applied;
        self.start == earlier.start
            && self.begins_at == earlier.begins_at
            && self.steps.get(..applied) == earlier.steps.get(..applied)
            && self
                .steps
                .get(applied)
                .is_none_or(|next| next.rows >= snapshot.rows || Some(next) == earlier.steps.get(applied))
    }

    /// Whether two plans agree on everything before `rows`.
    pub fn same_until(&self, other: &Self, rows: u64) -> bool {
        let before = |step: &&Step| step.rows < rows;
        (&self.start, self.begins_at) == (&other.start, other.begins_at)
            && self.steps.iter().take_while(before).eq(other.steps.iter().take_while(before))
    }

    fn check(&self, inputs: &Inputs) -> Result<(), String> {
        let (hidden, visible) = (inputs.hidden(&self.start), inputs.data.visible());
        if let Some(saved) = inputs.model(&self.start).filter(|saved| saved.rbm.visible() != visible) {
            return Err(format!("`model.from` has {} visible units, but the data has {visible}", saved.rbm.visible()));
        }
        if inputs.data.is_blank && self.end(inputs) > 0 {
            return Err("there is nothing to train on; choose a source under Data (`data.source`) first".to_owned());
        }
        if hidden * visible > MOST_LINKS {
            let most = MOST_LINKS / visible;
            return Err(format!(
                "`model.hidden` must be at most {most} for this data, not {hidden}: a model has at most {MOST_LINKS} links"
            ));
        }
        let canvas = inputs.layout(&self.start).canvas(hidden);
        let mut settings = self.start.clone();
        inputs.pattern(&settings, canvas)?;
        for step in &self.steps {
            settings.apply(&step.edit.set);
            inputs.pattern(&settings, canvas)?;
            let mut links = step.edit.add.iter().chain(&step.edit.remove);
            if let Some(link) = links.find(|&&[unit, pixel]| unit >= hidden || pixel >= canvas.pixels()) {
                return Err(format!(
                    "`links` has {link:?}, but units go up to {} and pixels up to {}",
                    hidden - 1,
                    canvas.pixels() - 1
                ));
            }
        }
        Ok(())
    }
}
