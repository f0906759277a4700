//! Sweeps in the experiment file: lists of values that make an arm for each combination.

use std::collections::{HashMap, HashSet};

use toml::Value;

use super::arm_names::unused_id;
use super::parse::arm_setting;
use super::{Arm, Change, Experiment, ExperimentError, Fork, MOST_RUNS};
use rbmscope_core::settings::{Kind, Overrides, Setting};

pub(super) const PREFIX: &str = "sweep.";
/// A sweep copies an arm's changes for every combination, so their total needs a limit.
const MOST_CHANGES: usize = 1_000_000;

/// The swept settings, each with its checked values.
#[derive(Clone, Default)]
pub(super) struct Sweep(Vec<(&'static Setting, Vec<Overrides>)>);

/// One combination of swept values for one arm.
#[derive(Clone, Default)]
struct Trial {
    id: String,
    /// The suffixes that the swept values add to the arm's id and name.
    id_end: String,
    name_end: String,
    overrides: Overrides,
    parent: Option<String>,
}

impl Sweep {
    /// Adds a swept setting. `key` excludes the `sweep.` prefix, and `mid_run` is true for a fork's sweep.
    pub fn add(&mut self, key: &str, values: &Value, mid_run: bool) -> Result<(), ExperimentError> {
        let setting = arm_setting(key, mid_run)?;
        let refusal = |wanted: &str| {
            ExperimentError::new(format!("`{PREFIX}{key}` must be {wanted}, not {values}"))
        };
        let list = values
            .as_array()
            .filter(|list| (1..=MOST_RUNS).contains(&list.len()));
        let list =
            list.ok_or_else(|| refusal("a list of values in brackets, such as [0.01, 0.1]"))?;
        let checked = list
            .iter()
            .map(|value| Overrides::of(setting.key, value.clone()));
        let checked: Vec<Overrides> = checked.collect::<Result<_, _>>()?;
        let different: HashSet<_> = checked
            .iter()
            .map(|of| of.get(setting.key).map(Value::to_string))
            .collect();
        if different.len() < checked.len() {
            return Err(refusal("a list of different values"));
        }
        self.0.push((setting, checked));
        Ok(())
    }
}

impl Trial {
    fn with(&self, value: &Overrides) -> Self {
        let mut trial = self.clone();
        trial.overrides.merge(value);
        for (setting, value) in value.iter() {
            let shown = setting.show(value);
            let word = match (&setting.kind, value) {
                (Kind::Choice(_), Value::String(word)) => word,
                _ => &shown,
            };
            trial.id_end += &format!(" {} {word}", setting.name());
            trial.name_end += &format!(", {} {shown}", setting.short_label());
        }
        trial
    }
}

impl Experiment {
    /// Replaces each arm with one arm per combination of swept values. `own` has the arms' sweeps in order. `shared`
    /// applies to every arm that is not a fork and does not set the key itself. A fork is repeated for each combination
    /// of its parent.
    pub(super) fn sweep(&mut self, shared: &Sweep, own: &[Sweep]) -> Result<(), ExperimentError> {
        if shared.0.is_empty() && own.iter().all(|sweep| sweep.0.is_empty()) {
            return Ok(());
        }
        let mut taken: HashSet<String> = self.arms.iter().map(|arm| arm.id.clone()).collect();
        let mut trials_of: HashMap<&str, Vec<Trial>> = HashMap::new();
        let mut arms = Vec::new();
        for (place, arm) in self.arms.iter().enumerate() {
            let own = own.get(place).map_or(&[][..], |sweep| &sweep.0);
            let reaches = |setting: &Setting| {
                arm.from.is_none()
                    && arm.overrides.get(setting.key).is_none()
                    && own.iter().all(|(swept, _)| *swept != setting)
            };
            let mut trials = match &arm.from {
                None => vec![Trial::default()],
                Some(fork) => trials_of[fork.arm.as_str()]
                    .iter()
                    .map(|parent| Trial {
                        overrides: Overrides::default(),
                        parent: Some(parent.id.clone()),
                        ..parent.clone()
                    })
                    .collect(),
            };
            for (_, values) in shared
                .0
                .iter()
                .filter(|(setting, _)| reaches(setting))
                .chain(own)
            {
                check_count(trials.len() * values.len(), MOST_RUNS, "arms")?;
                let combine = |trial| values.iter().map(move |value| Trial::with(trial, value));
                trials = trials.iter().flat_map(combine).collect();
            }
            check_count(arms.len() + trials.len(), MOST_RUNS, "arms")?;
            for trial in &mut trials {
                trial.id = match trial.id_end.as_str() {
                    "" => arm.id.clone(),
                    end => unused_id(&format!("{}{end}", arm.id), |id| taken.contains(id)),
                };
                taken.insert(trial.id.clone());
                arms.push(arm_of(trial, arm));
            }
            trials_of.insert(&arm.id, trials);
        }
        for (setting, _) in &shared.0 {
            self.check_reaches_an_arm(setting)?;
        }
        for (setting, _) in own.iter().chain([shared]).flat_map(|sweep| &sweep.0) {
            self.check_has_effect(setting, &arms)?;
        }
        let mut changes = Vec::new();
        for change in &self.changes {
            match &change.arm {
                None => changes.push(change.clone()),
                Some(arm) => changes.extend(trials_of[arm.as_str()].iter().map(|trial| Change {
                    arm: Some(trial.id.clone()),
                    ..change.clone()
                })),
            }
            check_count(changes.len(), MOST_CHANGES, "changes")?;
        }
        (self.arms, self.changes) = (arms, changes);
        Ok(())
    }

    fn check_reaches_an_arm(&self, setting: &Setting) -> Result<(), ExperimentError> {
        let is_reached = |arm: &Arm| arm.from.is_none() && arm.overrides.get(setting.key).is_none();
        if self.arms.iter().any(is_reached) {
            return Ok(());
        }
        Err(ExperimentError::new(format!(
            "`{PREFIX}{}` reaches no arm, since each has a value of its own",
            setting.key
        )))
    }

    /// Refuses a sweep of a setting that no arm uses. An experiment with a change or a fork always passes, since either
    /// may bring the setting into use later.
    fn check_has_effect(&self, setting: &Setting, arms: &[Arm]) -> Result<(), ExperimentError> {
        let shared = self.likely_settings();
        let may_use =
            |arm: &Arm| arm.from.is_some() || shared.clone().with(&arm.overrides).uses(setting);
        if !self.changes.is_empty() || arms.iter().any(may_use) {
            return Ok(());
        }
        Err(ExperimentError::new(format!(
            "`{PREFIX}{}` would make equal arms, since it has no effect under their other settings",
            setting.key
        )))
    }
}

fn arm_of(trial: &Trial, arm: &Arm) -> Arm {
    let mut overrides = arm.overrides.clone();
    overrides.merge(&trial.overrides);
    let from = arm.from.as_ref().zip(trial.parent.clone());
    Arm {
        id: trial.id.clone(),
        name: format!("{}{}", arm.name, trial.name_end),
        overrides,
        from: from.map(|(fork, arm)| Fork {
            arm,
            epoch: fork.epoch,
        }),
    }
}

fn check_count(count: usize, most: usize, what: &str) -> Result<(), ExperimentError> {
    if count > most {
        return Err(ExperimentError::new(format!(
            "the sweeps make more than the limit of {most} {what}"
        )));
    }
    Ok(())
}
