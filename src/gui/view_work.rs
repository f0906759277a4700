//! What the user has made in the views, outside the experiment. Saved results hold it as JSON.

use serde::{Deserialize, Serialize};

use super::models::trials::Estimates;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ViewWork {
    /// The id of the arm that the others are compared with, if one was chosen.
    pub baseline: Option<String>,
    pub sketch: Option<Sketch>,
    pub estimates: Vec<Estimates>,
    #[serde(skip_serializing_if = "are_none")]
    pub formulas: Formulas,
}

/// The text that was typed for each `FormulaKind`, if no arm has been given it.
pub type Formulas = [Option<String>; 2];

fn are_none(formulas: &Formulas) -> bool {
    formulas.iter().all(Option::is_none)
}

/// Each pixel is on, off or hidden.
pub type Sketch = Vec<Option<bool>>;

/// A summary of the work in the views. Two marks differ if a sketch, an estimate or a formula was made between them.
#[derive(Clone, Default, PartialEq)]
pub struct ViewMark {
    pub sketch: Option<Sketch>,
    /// How many estimates worth keeping have been made.
    pub estimates: usize,
    pub formulas: Formulas,
}

impl ViewWork {
    /// `None` if there is nothing to keep.
    pub fn to_json(&self) -> Option<String> {
        let is_empty = self.baseline.is_none()
            && self.sketch.is_none()
            && self.estimates.is_empty()
            && are_none(&self.formulas);
        serde_json::to_string(self).ok().filter(|_| !is_empty)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// If this test fails, saved run folders would lose their estimates. Add a migration, and never alter the fixture.
    #[test]
    fn the_text_of_format_2_is_read_and_written_again() {
        let stored = include_str!("../../tests/fixtures/format-2/view-work.json").trim();
        let work: ViewWork = serde_json::from_str(stored).unwrap();
        assert!(work.sketch.is_some() && work.estimates[0].trials.len() > 3);
        assert_eq!(work.to_json().unwrap(), stored);
    }
}
