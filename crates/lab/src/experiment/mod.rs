//! Experiments: their arms, seeds and changes, and the file that holds them.

mod arm_names;
mod checks;
mod choices;
mod entries;
mod growth;
mod parse;
mod paths;
mod plan;
pub mod presets;
mod revise;
mod sweep;
#[cfg(test)]
mod tests;
mod view;
mod write;

pub use plan::{Plan, Step};
pub use revise::Revision;
pub use view::{Place, View};

use rbmscope_core::settings::{Edit, Overrides, SettingError, Settings};
use serde::{Deserialize, Serialize};

/// The version of the experiment file that this program writes.
pub const FORMAT: i64 = 2;
pub const MOST_RUNS: usize = 10_000;

/// An error in an experiment. The message names the key and the values allowed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{}{message}", line.map(|line| format!("line {line}: ")).unwrap_or_default())]
pub struct ExperimentError {
    line: Option<usize>,
    message: String,
}

impl ExperimentError {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self {
            line: None,
            message: message.into(),
        }
    }

    /// The message without its line number.
    pub fn message(&self) -> &str {
        &self.message
    }

    fn at(self, line: usize) -> Self {
        Self {
            line: self.line.or(Some(line)),
            ..self
        }
    }
}

impl From<SettingError> for ExperimentError {
    fn from(error: SettingError) -> Self {
        Self::new(error.to_string())
    }
}

/// A comparison of arms, each trained once for every seed. Every value in it has been checked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Experiment {
    /// The title.
    pub name: String,
    /// One sentence on what to watch.
    pub about: String,
    /// A note shown on every plot, for example that substitute data was used.
    pub caveat: String,
    /// The tab that the window opens on.
    pub view: View,
    /// Each arm is trained once for each of these.
    pub seeds: Vec<u64>,
    /// The window's speed limit, in epochs per second. It does not affect results.
    pub pace: Option<f64>,
    pub shared: Overrides,
    pub arms: Vec<Arm>,
    pub changes: Vec<Change>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Arm {
    pub id: String,
    pub name: String,
    /// The arm's own settings. For a fork, they take effect where it leaves its parent.
    pub overrides: Overrides,
    pub from: Option<Fork>,
}

/// Where an arm branches from its parent. It shares the parent's history up to `epoch`, excluding the parent's changes
/// at that epoch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fork {
    pub arm: String,
    pub epoch: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub epoch: f64,
    /// The id of the arm to change, or `None` for every arm.
    pub arm: Option<String>,
    pub edit: Edit,
}

impl Experiment {
    /// The settings that arms start from: data, measuring, and whatever an arm does not override.
    pub fn shared_settings(&self) -> Settings {
        Settings::default().with(&self.shared)
    }

    /// Every place where settings are given: the shared ones, each arm's, and each change's.
    pub fn all_overrides(&self) -> impl Iterator<Item = &Overrides> {
        let of_arms = self.arms.iter().map(|arm| &arm.overrides);
        let of_changes = self.changes.iter().map(|change| &change.edit.set);
        [&self.shared].into_iter().chain(of_arms).chain(of_changes)
    }

    pub fn arm_index(&self, id: &str) -> Option<usize> {
        let place = |id: &str| self.arms.iter().position(|arm| arm.id == id);
        place(id).or_else(|| place(&arm_names::in_place_of(id)?))
    }
}
