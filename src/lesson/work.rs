//! Where a student is in a lesson, and what the student has predicted, written and found.

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use unicode_normalization::UnicodeNormalization;

use super::hand_in::Evidence;
use super::{Lesson, OutcomeText, Step};
use rbmscope_core::settings::Setting;
use rbmscope_lab::experiment::Experiment;
use rbmscope_lab::store::link;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Work {
    pub name: String,
    /// True once the seeds have been derived from the name, which then cannot change.
    pub is_name_fixed: bool,
    /// One for each step.
    pub steps: Vec<StepWork>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct StepWork {
    /// The choice, counted from 1, that was made before any result was seen.
    pub prediction: Option<usize>,
    pub written: String,
    /// How often “Show me” and “Run again” were pressed.
    pub times_shown: u32,
    pub other_seeds: u32,
    /// True if the step's task and training have been completed in any attempt.
    pub is_done: bool,
    /// The text of the latest outcome. `borne_out` is the choice that the outcome confirms.
    pub told: String,
    pub borne_out: Option<usize>,
    pub evidence: Option<Evidence>,
}

impl StepWork {
    /// True if this work completes `step`. A step that only trains always counts as complete, since the next step
    /// trains at least as far.
    pub fn completes(&self, step: &Step) -> bool {
        (step.task.is_none() && step.ask.is_none() && step.write.is_none())
            || self.is_done && (step.write.is_none() || !self.written.trim().is_empty())
    }
}

impl Work {
    pub fn written(&self) -> Vec<String> {
        self.steps
            .iter()
            .map(|step| step.written.trim().to_owned())
            .collect()
    }

    /// The round of seeds derived from the student's name. Letter case and spaces in the name do not matter.
    pub fn own_round(&self) -> u64 {
        let name: String = self
            .name
            .to_lowercase()
            .nfc()
            .filter(|letter| !letter.is_whitespace())
            .collect();
        let hash = Sha256::digest(name);
        u32::from_le_bytes([hash[0], hash[1], hash[2], 0]).into()
    }
}

/// Everything needed to resume a lesson, apart from its run. Saved results hold it as JSON.
#[derive(Clone, Serialize, Deserialize)]
pub struct Bookmark {
    pub lesson: Arc<Lesson>,
    pub step: usize,
    /// Selects the seeds. It is the number of times other seeds were requested, or a number derived from the
    /// student's name.
    pub round: u64,
    /// The facts about the arms at the start of the step, once they have been computed.
    #[serde(with = "once")]
    pub before: Arc<OnceLock<serde_json::Value>>,
    /// The step's outcome, with the number of changes that the experiment had when it was first told.
    #[serde(default)]
    pub told: Option<(OutcomeText, usize)>,
    pub work: Arc<Work>,
}

impl Bookmark {
    pub fn new(lesson: Lesson, step: usize, round: u64) -> Self {
        let work = Work {
            steps: vec![StepWork::default(); lesson.steps.len()],
            ..Work::default()
        };
        Self {
            lesson: lesson.into(),
            step,
            round,
            before: Arc::default(),
            told: None,
            work: work.into(),
        }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("it has no maps whose keys could fail")
    }

    /// Reads a bookmark. `saved` is the experiment in the saved results. Its data files may have moved with the
    /// results, so the lesson's paths are updated to match.
    pub fn from_json(json: &str, saved: &Experiment) -> Result<Self, serde_json::Error> {
        let mut bookmark: Self = serde_json::from_str(json)?;
        let data: Vec<_> = saved
            .written_paths()
            .into_iter()
            .filter(|(setting, _)| setting.is_of_data())
            .collect();
        let steps = Arc::get_mut(&mut bookmark.lesson)
            .into_iter()
            .flat_map(|lesson| &mut lesson.steps);
        for experiment in steps.flat_map(|step| &mut step.experiment) {
            experiment.map_paths(|setting, path| {
                let is_it = |(of, other): &&(&Setting, String)| {
                    *of == setting && link::file_name(other) == link::file_name(path)
                };
                data.iter()
                    .find(is_it)
                    .map_or(path, |(_, moved)| moved)
                    .to_owned()
            });
        }
        let steps = bookmark.lesson.steps.len();
        let fits = bookmark.step < steps && bookmark.work.steps.len() == steps;
        fits.then_some(bookmark)
            .ok_or_else(|| serde::de::Error::custom("its steps are not the lesson's"))
    }
}

mod once {
    use serde::{Deserializer, Serializer};
    use serde_json::Value;

    use super::*;

    pub fn serialize<S: Serializer>(
        cell: &OnceLock<Value>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        cell.get().serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Arc<OnceLock<Value>>, D::Error> {
        Option::<Value>::deserialize(deserializer)
            .map(|value| value.map(OnceLock::from).unwrap_or_default().into())
    }
}
