//! A change to a run that is under way.

use serde::{Deserialize, Serialize};

use super::{Key, Overrides, Settings, show_links};

/// The old value of one of these is not worth showing, if no formula was in use.
const OF_FORMULAS: [Key; 5] = [Key::Formula, Key::Score, Key::A, Key::B, Key::C];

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

    /// True if the edit concerns the mask. Such an edit can alter the model at once, so the model is measured again.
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
                Some(old)
                    if old != *value
                        && (before.uses(setting) || !OF_FORMULAS.contains(&setting.key)) =>
                {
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
            if !links.is_empty() {
                parts.push(format!("{} {done}", show_links(links.len() as f64)));
            }
        }
        parts.join(", ")
    }
}
