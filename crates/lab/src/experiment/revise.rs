//! The ways in which an experiment is altered while it is open.

use rbmscope_core::settings::{Edit, Overrides, Scope, Setting, Value};

use super::arm_names::unused_id;
use super::parse::arm_setting;
use super::{Arm, Change, Experiment, ExperimentError, Fork, MOST_RUNS};

#[derive(Clone, Debug)]
pub enum Revision {
    /// A fresh arm, with these settings on top of the shared ones.
    Add {
        name: String,
        overrides: Overrides,
    },
    /// A copy of an arm with its changes.
    Duplicate {
        arm: String,
    },
    /// A new arm that branches from another. `changes` are the fork's own edits, each with its epoch.
    Fork {
        name: String,
        from: Fork,
        overrides: Overrides,
        changes: Vec<(f64, Edit)>,
    },
    Rename {
        arm: String,
        name: String,
    },
    Remove {
        arm: String,
    },
    /// Alters how an arm starts or, with no arm, the shared settings.
    SetStart {
        arm: Option<String>,
        overrides: Overrides,
    },
    SetSeeds(Vec<u64>),
    Record(Change),
    /// Restarts each arm from its entry in this list, and removes all changes and all links to parents.
    Flatten(Vec<Overrides>),
    All(Vec<Revision>),
}

impl Revision {
    /// An arm for each of the `values`, which are separated by spaces, commas or semicolons.
    pub fn sweep(
        name: &str,
        base: &Overrides,
        setting: &'static Setting,
        values: &str,
    ) -> Result<Self, ExperimentError> {
        // With semicolons between the values, a comma is a decimal mark.
        let values = if values.contains(';') {
            values.replace(',', ".")
        } else {
            values.to_owned()
        };
        let arm = |word: &str| -> Result<Self, ExperimentError> {
            let (mut overrides, value) = (
                base.clone(),
                word.parse::<f64>().map_or(word.into(), Value::Float),
            );
            overrides.set(setting, &value)?;
            Ok(Self::Add {
                name: format!("{name}, {} {}", setting.short_label(), setting.show(&value)),
                overrides,
            })
        };
        match values
            .split([' ', ',', ';'])
            .filter(|word| !word.is_empty())
            .map(arm)
            .collect::<Result<Vec<Self>, _>>()?
        {
            arms if arms.is_empty() => Err(ExperimentError::new(format!(
                "Type some values, each {}.",
                setting.allowed()
            ))),
            arms => Ok(Self::All(arms)),
        }
    }
}

impl Experiment {
    pub fn revise(&mut self, revision: Revision) -> Result<(), ExperimentError> {
        match revision {
            Revision::Add { name, overrides } => self.add_arm(name, overrides, None, Vec::new())?,
            Revision::Duplicate { arm } => {
                let own = self
                    .changes
                    .iter()
                    .filter(|change| change.arm.as_ref() == Some(&arm));
                let changes = own
                    .map(|change| (change.epoch, change.edit.clone()))
                    .collect();
                let original = self.arm_mut(&arm)?.clone();
                self.add_arm(
                    format!("{} copy", original.name),
                    original.overrides,
                    original.from,
                    changes,
                )?;
            }
            Revision::Fork {
                name,
                from,
                overrides,
                changes,
            } => {
                self.arm_mut(&from.arm)?;
                self.add_arm(name, overrides, Some(from), changes)?;
            }
            Revision::Rename { arm, name } if !name.trim().is_empty() => {
                let name = name.trim();
                if self
                    .arms
                    .iter()
                    .any(|other| other.name == name && other.id != arm)
                {
                    return Err(ExperimentError::new(format!(
                        "Another arm is named “{name}”."
                    )));
                }
                self.arm_mut(&arm)?.name = name.to_owned();
            }
            Revision::Rename { .. } => return Err(ExperimentError::new("An arm needs a name.")),
            Revision::Remove { arm } => self.remove_arm(&arm)?,
            Revision::SetStart {
                arm: None,
                overrides,
            } => self.give(&overrides),
            Revision::SetStart {
                arm: Some(id),
                overrides,
            } => {
                // A fork shares its start with its root ancestor, so a start-only setting is set on that ancestor.
                let mut arm = self.arm_mut(&id)?;
                while let Some(fork) = arm.from.clone().filter(|_| {
                    overrides
                        .iter()
                        .any(|(setting, _)| setting.scope == Scope::Start)
                }) {
                    arm = self.arm_mut(&fork.arm)?;
                }
                check_scope(&overrides, false)?;
                arm.overrides.merge(&overrides);
            }
            Revision::SetSeeds(seeds) => self.seeds = seeds,
            Revision::Record(change) => {
                check_scope(&change.edit.set, true)?;
                self.changes.push(change);
            }
            Revision::Flatten(starts) => {
                self.changes.clear();
                for (arm, overrides) in self.arms.iter_mut().zip(starts) {
                    (arm.overrides, arm.from) = (overrides, None);
                }
            }
            Revision::All(revisions) => revisions
                .into_iter()
                .try_for_each(|revision| self.revise(revision))?,
        }
        self.check_size()
    }

    pub(super) fn check_size(&self) -> Result<(), ExperimentError> {
        match (self.arms.len(), self.seeds.len()) {
            (arms, seeds) if (1..=MOST_RUNS).contains(&(arms * seeds)) => Ok(()),
            (arms, seeds) => Err(ExperimentError::new(format!(
                "{arms} arms with {seeds} `seeds` make {} runs; an experiment has 1 to {MOST_RUNS}",
                arms * seeds
            ))),
        }
    }

    fn arm_mut(&mut self, id: &str) -> Result<&mut Arm, ExperimentError> {
        self.arms
            .iter_mut()
            .find(|arm| arm.id == id)
            .ok_or_else(|| ExperimentError::new(format!("There is no arm `{id}`.")))
    }

    fn add_arm(
        &mut self,
        name: String,
        overrides: Overrides,
        from: Option<Fork>,
        changes: Vec<(f64, Edit)>,
    ) -> Result<(), ExperimentError> {
        check_scope(&overrides, from.is_some())?;
        let numbered = (2..).map(|number| format!("{name} {number}"));
        let mut names = std::iter::once(name.clone()).chain(numbered);
        let name = names
            .find(|name| self.arms.iter().all(|arm| arm.name != *name))
            .unwrap_or_default();
        let id = unused_id(&name, |id| self.arm_index(id).is_some());
        self.changes
            .extend(changes.into_iter().map(|(epoch, edit)| Change {
                epoch,
                arm: Some(id.clone()),
                edit,
            }));
        self.arms.push(Arm {
            id,
            name,
            overrides,
            from,
        });
        Ok(())
    }

    fn remove_arm(&mut self, id: &str) -> Result<(), ExperimentError> {
        if let Some(fork) = self
            .arms
            .iter()
            .find(|arm| arm.from.as_ref().is_some_and(|fork| fork.arm == id))
        {
            return Err(ExperimentError::new(format!(
                "“{}” was forked from this arm. Remove it first.",
                fork.name
            )));
        }
        if self.arms.len() == 1 {
            return Err(ExperimentError::new(
                "An experiment needs at least one arm.",
            ));
        }
        self.arms.retain(|arm| arm.id != id);
        self.changes
            .retain(|change| change.arm.as_deref() != Some(id));
        Ok(())
    }
}

fn check_scope(overrides: &Overrides, mid_run: bool) -> Result<(), ExperimentError> {
    overrides
        .iter()
        .try_for_each(|(setting, _)| arm_setting(setting.key.as_str(), mid_run).map(|_| ()))
}
