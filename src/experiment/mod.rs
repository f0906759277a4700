//! Experiments: their arms, seeds and changes, and the file that holds them.

mod arm_names;
mod choices;
mod entries;
mod format_1;
mod growth;
mod parse;
mod paths;
pub mod presets;
mod revise;
mod setting;
mod settings;
mod source_name;
mod sweep;
#[cfg(test)]
mod tests;
mod view;
mod write;

pub use paths::{SEED, is_path_of, path_for_seed};
pub use revise::Revision;
pub use setting::{Kind, Overrides, Scope, Setting, show_number};
pub use settings::{
    AccuracyRule, BiasStart, Binarize, Init, LabelUnits, NllMethod, Objective, PatternName,
    RuleName, SETTINGS, SamplerName, Settings,
};
pub use settings::{DecimalMark, HeaderRow, Key, Separator};
pub use source_name::{SourceName, is_named_source};
pub use toml::Value;
pub use view::View;

use serde::{Deserialize, Serialize};

/// The version of the experiment file that this program writes.
pub const FORMAT: i64 = 2;
pub const MOST_RUNS: usize = 10_000;
pub const MOST_LINKS: usize = 1 << 26;
/// The settings that correct a guess about a data file, and so belong to that file alone.
pub const CORRECTIONS: [Key; 15] = [
    Key::Separator,
    Key::Decimal,
    Key::Header,
    Key::Array,
    Key::LabelColumn,
    Key::LabelFile,
    Key::TestLabelFile,
    Key::SkipColumns,
    Key::FirstIndex,
    Key::Width,
    Key::Height,
    Key::Transpose,
    Key::Low,
    Key::High,
    Key::PerColumn,
];

/// What is wrong with an experiment, in words that name the key and what is allowed.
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

    /// Without the line.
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

/// A comparison of arms, each trained once for every seed. Every value in it has been checked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Experiment {
    /// The title.
    pub name: String,
    /// One sentence on what to watch.
    pub about: String,
    /// A line that every plot carries, such as that other data stands in for the data meant.
    pub caveat: String,
    /// The tab that the window opens on.
    pub view: View,
    /// Each arm is trained once for each of these.
    pub seeds: Vec<u64>,
    /// The most epochs a second that the window trains. It does not affect results.
    pub pace: Option<f64>,
    pub shared: Overrides,
    pub arms: Vec<Arm>,
    pub changes: Vec<Change>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Arm {
    pub id: String,
    pub name: String,
    /// For a fork, these take effect where it leaves its parent.
    pub overrides: Overrides,
    pub from: Option<Fork>,
}

/// A fork shares its parent's past, up to but without the parent's changes at `epoch`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fork {
    pub arm: String,
    pub epoch: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub epoch: f64,
    /// `None` is every arm.
    pub arm: Option<String>,
    pub edit: Edit,
}

/// What a change does: new settings first, then painted links, each as `[hidden unit, pixel]`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Edit {
    pub set: Overrides,
    pub add: Vec<[usize; 2]>,
    pub remove: Vec<[usize; 2]>,
}

impl From<Overrides> for Edit {
    fn from(set: Overrides) -> Self {
        Self {
            set,
            ..Self::default()
        }
    }
}

impl Edit {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn only_sets(&self, key: Key) -> bool {
        self.add.is_empty()
            && self.remove.is_empty()
            && self.set.iter().all(|(setting, _)| setting.key == key)
    }

    /// Such an edit can alter the model at once, so the model is measured again.
    pub fn is_of_mask(&self) -> bool {
        let mut sections = self.set.iter().map(|(setting, _)| setting.section());
        !self.add.is_empty() || !self.remove.is_empty() || sections.any(|name| name == "mask")
    }

    /// What changed, short enough for a marker on a curve.
    pub fn describe(&self, before: &Settings) -> String {
        let mut parts: Vec<String> = self
            .set
            .iter()
            .map(|(setting, value)| match before.get(setting) {
                Some(old) if old != *value => {
                    format!(
                        "{} {} → {}",
                        setting.short_label(),
                        setting.show(&old),
                        setting.show(value)
                    )
                }
                _ => format!("{} {}", setting.short_label(), setting.show(value)),
            })
            .collect();
        for (links, done) in [(&self.add, "painted"), (&self.remove, "cut")] {
            match links.len() {
                0 => {}
                1 => parts.push(format!("1 link {done}")),
                count => parts.push(format!("{count} links {done}")),
            }
        }
        parts.join(", ")
    }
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

/// The rows seen at `epoch`. An epoch computed from a row count gives that count back.
pub fn rows_at(epoch: f64, rows_per_epoch: usize) -> u64 {
    let rows = epoch * rows_per_epoch as f64;
    (rows - rows * 1e-14).ceil() as u64
}

pub fn epoch_at(rows: u64, rows_per_epoch: usize) -> f64 {
    rows as f64 / rows_per_epoch as f64
}
