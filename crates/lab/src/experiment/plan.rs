//! What an arm does from its start to its end, checked against the data.

use std::collections::HashMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::checks::{MOST_STEPS, PlanError, check, check_seeds};
use crate::experiment::{Arm, Experiment, ExperimentError};
use rbmscope_core::settings::{Edit, Settings};
use rbmscope_core::train::{Inputs, Snapshot};

/// A plan caches the settings at this interval of steps, so that looking them up is always fast.
const STEPS_BETWEEN_SETTINGS: usize = 64;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// The edit takes effect at the first batch boundary at or after this many rows.
    pub rows: u64,
    pub edit: Edit,
}

/// An arm's starting settings and its changes by row count. A fork's plan includes its parent's past, so that the fork
/// can be trained without the parent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub start: Settings,
    pub steps: Vec<Arc<Step>>,
    /// The row count at which a fork leaves its parent and its own results begin.
    pub begins_at: u64,
    pub parent: Option<usize>,
    /// The number of steps that a fork shares with its parent.
    pub inherited: usize,
    end: u64,
    largest_batch: usize,
    kept_settings: Vec<Arc<Settings>>,
}

/// An experiment's changes, each with its index in the file, keyed by arm id. The key `None` means every arm.
type Changes<'a> = HashMap<Option<&'a str>, Vec<(usize, Arc<Step>)>>;

impl Plan {
    /// A plan for each arm.
    pub fn of(experiment: &Experiment, inputs: &Inputs) -> Result<Vec<Self>, ExperimentError> {
        check_seeds(experiment, inputs).map_err(|cause| ExperimentError::new(cause.to_string()))?;
        let mut changes = Changes::new();
        for (place, change) in experiment.changes.iter().enumerate() {
            let step = Step {
                rows: inputs.rows_at(change.epoch),
                edit: change.edit.clone(),
            };
            changes
                .entry(change.arm.as_deref())
                .or_default()
                .push((place, Arc::new(step)));
        }
        let shared = experiment.shared_settings();
        let mut plans: Vec<Self> = Vec::new();
        let mut places: HashMap<&str, usize> = HashMap::new();
        let mut all_steps = 0;
        for arm in &experiment.arms {
            let fault =
                |cause: PlanError| ExperimentError::new(format!("arm “{}”: {cause}", arm.name));
            let mut plan = match &arm.from {
                None => Self::starting_with(shared.clone().with(&arm.overrides)),
                Some(fork) => {
                    let parent = places.get(fork.arm.as_str()).copied();
                    let parent = parent.ok_or_else(|| fault(PlanError::NoParent))?;
                    plans[parent]
                        .fork(parent, arm, inputs.rows_at(fork.epoch), inputs)
                        .map_err(fault)?
                }
            };
            plan.add_changes(&changes, &arm.id, inputs).map_err(fault)?;
            all_steps += plan.steps.len();
            if all_steps > MOST_STEPS {
                return Err(fault(PlanError::TooManySteps));
            }
            plan.settle(inputs).map_err(fault)?;
            places.insert(&arm.id, plans.len());
            plans.push(plan);
        }
        Ok(plans)
    }

    fn starting_with(start: Settings) -> Self {
        Self {
            start,
            steps: Vec::new(),
            begins_at: 0,
            parent: None,
            inherited: 0,
            end: 0,
            largest_batch: 0,
            kept_settings: Vec::new(),
        }
    }

    fn fork(
        &self,
        place: usize,
        arm: &Arm,
        begins_at: u64,
        inputs: &Inputs,
    ) -> Result<Self, PlanError> {
        if begins_at >= self.end + self.settings_at(self.end.saturating_sub(1)).batch as u64 {
            return Err(PlanError::ForkAfterEnd {
                epochs: inputs.epoch_at(self.end),
            });
        }
        let inherited = self.steps.partition_point(|step| step.rows < begins_at);
        let mut steps = self.steps[..inherited].to_vec();
        let edit = Edit::from(arm.overrides.clone());
        if !edit.is_empty() {
            steps.push(Arc::new(Step {
                rows: begins_at,
                edit,
            }));
        }
        Ok(Self {
            steps,
            begins_at,
            parent: Some(place),
            inherited,
            largest_batch: if inherited > 0 { self.largest_batch } else { 0 },
            kept_settings: self.kept_settings[..inherited / STEPS_BETWEEN_SETTINGS].to_vec(),
            ..Self::starting_with(self.start.clone())
        })
    }

    fn add_changes(
        &mut self,
        changes: &Changes<'_>,
        id: &str,
        inputs: &Inputs,
    ) -> Result<(), PlanError> {
        let of = |arm: Option<&str>| {
            changes
                .get(&arm)
                .into_iter()
                .flatten()
                .cloned()
                .collect::<Vec<_>>()
        };
        let mut own = of(Some(id));
        if let Some((_, early)) = own.iter().find(|(_, step)| step.rows < self.begins_at) {
            return Err(PlanError::ChangeBeforeFork {
                epoch: inputs.epoch_at(early.rows),
            });
        }
        own.extend(of(None));
        own.retain(|(_, step)| step.rows >= self.begins_at && !step.edit.is_empty());
        own.sort_by_key(|(place, step)| (step.rows, *place));
        self.steps.extend(own.into_iter().map(|(_, step)| step));
        Ok(())
    }

    /// Checks the arm's own steps, and works out its end, its largest batch and its cached settings.
    fn settle(&mut self, inputs: &Inputs) -> Result<(), PlanError> {
        let mut settings = self.settings_after(self.inherited);
        let mut reached = self.begins_at;
        let mut end = None;
        let batch_of = |settings: &Settings| {
            let rows = settings.batch.min(inputs.data.rows_per_epoch);
            rows.max(settings.replicas_for(rows))
        };
        check(&settings, &Edit::default(), inputs)?;
        self.largest_batch = self.largest_batch.max(batch_of(&settings));
        for (index, step) in self.steps.iter().enumerate().skip(self.inherited) {
            // A run may pass its last epoch by part of a batch, and be extended there.
            let last = inputs.rows_at(settings.epochs);
            if step.rows > reached && step.rows >= last + settings.batch as u64 {
                end.get_or_insert(last.max(reached));
            }
            settings.apply(&step.edit.set);
            reached = step.rows;
            check(&settings, &step.edit, inputs)?;
            self.largest_batch = self.largest_batch.max(batch_of(&settings));
            if (index + 1).is_multiple_of(STEPS_BETWEEN_SETTINGS) {
                self.kept_settings.push(Arc::new(settings.clone()));
            }
        }
        self.end = end.unwrap_or(inputs.rows_at(settings.epochs).max(reached));
        if !inputs.data.has_rows() && inputs.missing.is_none() && self.end > 0 {
            return Err(PlanError::NoData);
        }
        Ok(())
    }

    pub fn settings_after(&self, steps: usize) -> Settings {
        let steps = steps.min(self.steps.len());
        let kept = steps / STEPS_BETWEEN_SETTINGS;
        let from = kept
            .checked_sub(1)
            .map_or(&self.start, |last| &self.kept_settings[last]);
        let later = &self.steps[kept * STEPS_BETWEEN_SETTINGS..steps];
        later
            .iter()
            .fold(from.clone(), |settings, step| settings.with(&step.edit.set))
    }

    /// The settings in force once the steps up to `rows` are applied.
    pub fn settings_at(&self, rows: u64) -> Settings {
        self.settings_after(self.steps.partition_point(|step| step.rows <= rows))
    }

    /// The row count of the last mask edit, among the steps from `first_step` on that are at or before `rows`.
    pub fn last_mask_edit(&self, first_step: usize, rows: u64) -> Option<u64> {
        let landed = self.steps.partition_point(|step| step.rows <= rows);
        let mut steps = self.steps.get(first_step..landed)?.iter();
        steps
            .rfind(|step| step.edit.is_of_mask())
            .map(|step| step.rows)
    }

    pub fn mask_edits_at(&self, rows: u64) -> impl Iterator<Item = &Edit> {
        let steps = self.steps.iter().filter(move |step| step.rows == rows);
        steps
            .map(|step| &step.edit)
            .filter(|edit| edit.is_of_mask())
    }

    /// The row count at which the run is planned to end.
    pub fn end(&self) -> u64 {
        self.end
    }

    /// The most rows, or chains with their replicas, that a batch of this arm can have.
    pub fn largest_batch(&self) -> usize {
        self.largest_batch
    }

    /// Whether a run that reached `snapshot` under `earlier` would have reached it under this plan too.
    pub fn continues(&self, earlier: &Self, snapshot: &Snapshot) -> bool {
        let applied = snapshot.steps_applied;
        self.start == earlier.start
            && self.begins_at == earlier.begins_at
            && self.steps.get(..applied) == earlier.steps.get(..applied)
            && self.steps.get(applied).is_none_or(|next| {
                next.rows >= snapshot.rows || Some(next) == earlier.steps.get(applied)
            })
    }

    /// Whether two plans agree on everything before `rows`.
    pub fn same_until(&self, other: &Self, rows: u64) -> bool {
        let before = |step: &&Arc<Step>| step.rows < rows;
        (&self.start, self.begins_at) == (&other.start, other.begins_at)
            && self
                .steps
                .iter()
                .take_while(before)
                .eq(other.steps.iter().take_while(before))
    }
}
