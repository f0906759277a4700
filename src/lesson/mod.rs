//! Lessons: files of steps whose text is filled in from the student's own run.

pub mod course;
mod error;
mod facts;
mod file;
pub mod glossary;
pub mod hand_in;
#[cfg(test)]
mod outcome_tests;
#[cfg(test)]
mod tests;
mod words;
mod work;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub use error::LessonError;
pub use facts::{ChainFacts, Facts, LandscapeFacts, StudentActivity};
pub use words::{OutcomeText, StepText};
pub use work::{Bookmark, StepWork, Work};

use rbmscope_core::settings::{Overrides, SamplerName, Setting};
use rbmscope_figures::Lens;
use rbmscope_lab::experiment::{Experiment, View};
use rbmscope_lab::store::link::{self, LinkError, ScreenState};
use rbmscope_lab::store::{self, StoreError};
use rbmscope_platform::fs;

macro_rules! built_in {
    ($($name:literal)*) => {
        &[$(($name, include_str!(concat!("../../assets/lessons/", $name, ".toml")))),*]
    };
}

/// The name and the text of each lesson in the program, in the order of the course.
pub static BUILT_IN: &[(&str, &str)] = built_in!["lesson-1" "lesson-2" "lesson-3" "lesson-4" "lesson-5" "lesson-6" "lesson-7" "lesson-8" "lesson-9" "lesson-10" "challenge" "homework"];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Origin {
    /// Holds the lesson's name.
    BuiltIn(String),
    /// Holds the folder that the lesson's relative paths start from.
    File(PathBuf),
    Link {
        inputs: PathBuf,
        data: PathBuf,
    },
}

#[derive(Debug)]
pub struct Lesson {
    text: String,
    pub origin: Origin,
    pub title: String,
    pub about: String,
    pub minutes: f64,
    /// True if training stops where the steps say, so that their text stays accurate.
    pub guided: bool,
    pub show_me: bool,
    pub seeds_from_name: bool,
    pub hand_in: bool,
    /// There is at least one step, and the first has an experiment.
    pub steps: Vec<Step>,
}

/// One step of a lesson. It shows text, and can set a task, ask for a prediction, train, and describe the result.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Step {
    pub title: String,
    pub say: String,
    /// Text in a collapsible section below `say`.
    pub equation: Option<String>,
    /// A question to answer in writing.
    pub write: Option<String>,
    /// If this is `None`, the step continues the previous step's run.
    #[serde(default, deserialize_with = "file::experiment")]
    pub experiment: Option<Experiment>,
    /// The views to show, of which the first is highlighted. An empty list keeps the previous step's views.
    #[serde(default)]
    pub views: Vec<View>,
    /// How filters are coloured. `None` picks a lens that suits the data.
    pub lens: Option<Lens>,
    /// How the chains of the Landscape view are set when the step begins.
    #[serde(default)]
    pub chains: ChainControls,
    /// The id of the arm to select.
    pub arm: Option<String>,
    /// The id of the arm that painted stencils are compared with.
    pub rival: Option<String>,
    #[serde(default, deserialize_with = "file::controls")]
    pub controls: Vec<&'static Setting>,
    pub task: Option<Task>,
    pub ask: Option<String>,
    #[serde(default)]
    pub choices: Vec<String>,
    pub train_to: Option<f64>,
    /// The first outcome whose condition holds is shown. The last has no condition, so one always applies.
    #[serde(default, rename = "outcome")]
    pub outcomes: Vec<Outcome>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Task {
    pub say: String,
    pub until: String,
    pub show_me: Option<HintAction>,
}

/// What the program does for a student who is stuck.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum HintAction {
    Dream,
    CutLink,
    PinLink,
    PinPixel,
    SlowMotion,
    Set(#[serde(deserialize_with = "file::assignment")] Overrides),
    Stencil(Vec<[i32; 2]>),
    Chains(ChainControls),
}

/// How the chains of the Landscape view are to be set.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct ChainControls {
    pub sampler: SamplerName,
    pub from_noise: bool,
    pub temperature: f32,
    pub paused: bool,
}

impl Default for ChainControls {
    fn default() -> Self {
        Self {
            sampler: SamplerName::Pcd,
            from_noise: false,
            temperature: 1.0,
            paused: false,
        }
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Outcome {
    pub when: Option<String>,
    /// The choice, counted from 1, that is the correct prediction if this outcome occurs.
    pub answer: Option<usize>,
    /// True if a later try may replace this outcome. Any other outcome stays as it was first told.
    #[serde(default)]
    pub provisional: bool,
    pub say: String,
}

impl Lesson {
    /// Opens a lesson. Returns `None` if the path names neither a built-in lesson nor a lesson file.
    pub fn open(path: &Path) -> Result<Option<Self>, StoreError> {
        let name = path.to_string_lossy().to_ascii_lowercase();
        if let Some(lesson) = Self::built_in(&name).filter(|_| !fs::exists(path)) {
            return Ok(Some(lesson));
        }
        if !fs::is_file(path) || store::extension(path) != "toml" {
            return Ok(None);
        }
        let text = store::read_text(path, file::MOST_BYTES)?;
        let folder = fs::absolute(path).map_err(|cause| StoreError::new(path, cause))?;
        Self::of_text(&text, Origin::File(folder.with_file_name("")))
            .map_err(|cause| StoreError::new(path, cause))
    }

    pub fn built_in(name: &str) -> Option<Self> {
        let (_, text) = BUILT_IN.iter().find(|(known, _)| *known == name)?;
        Self::of_text(text, Origin::BuiltIn(name.to_owned())).expect("a test walks every lesson")
    }

    /// Parses a lesson. Returns `None` if the text has no steps, as is the case for an experiment file.
    pub fn of_text(text: &str, origin: Origin) -> Result<Option<Self>, LessonError> {
        if !file::has_steps(text) {
            return Ok(None);
        }
        let mut lesson = Self::parse(text)?;
        for experiment in lesson
            .steps
            .iter_mut()
            .flat_map(|step| &mut step.experiment)
        {
            match &origin {
                Origin::BuiltIn(_) => {}
                Origin::File(folder) => experiment.anchor_paths(folder),
                Origin::Link { inputs, data } => link::locate(experiment, inputs, data),
            }
        }
        Ok(Some(Self { origin, ..lesson }))
    }

    pub fn experiments(&self) -> impl Iterator<Item = &Experiment> {
        self.steps.iter().flat_map(|step| &step.experiment)
    }

    /// The fragment of a link to a step.
    pub fn link(&self, step: usize, round: u64) -> Result<String, LinkError> {
        if let (Origin::BuiltIn(name), 0) = (&self.origin, round) {
            return Ok(link::of_name(name, step));
        }
        let paths = self.experiments().flat_map(Experiment::paths);
        let files: Vec<PathBuf> = paths
            .filter(|(setting, _)| !setting.is_of_data())
            .map(|(_, path)| path)
            .collect();
        link::of_text(
            self.text.clone(),
            &files,
            ScreenState {
                step,
                round,
                ..ScreenState::default()
            },
        )
    }

    /// The step whose experiment this step uses.
    pub fn origin_of(&self, step: usize) -> usize {
        self.steps[..=step]
            .iter()
            .rposition(|step| step.experiment.is_some())
            .unwrap_or(0)
    }

    /// The epoch that the steps before this one have trained its experiment to.
    pub fn epoch_before(&self, step: usize) -> f64 {
        self.steps[self.origin_of(step)..step]
            .iter()
            .filter_map(|step| step.train_to)
            .fold(0.0, f64::max)
    }

    pub fn views_of(&self, step: usize) -> &[View] {
        let mut so_far = self.steps[..=step].iter().map(|step| step.views.as_slice());
        so_far
            .rfind(|views| !views.is_empty())
            .unwrap_or(&[View::Watch, View::Nll])
    }

    /// The experiment for a step. Each `round` after 0 gets seeds that no earlier round had.
    pub fn experiment_of(&self, step: usize, round: u64) -> Option<Experiment> {
        let mut experiment = self.steps[self.origin_of(step)].experiment.clone()?;
        let span = experiment.seeds.iter().max()? + 1;
        experiment
            .seeds
            .iter_mut()
            .for_each(|seed| *seed = seed.wrapping_add(round.wrapping_mul(span)));
        Some(Experiment {
            name: self.title.clone(),
            ..experiment
        })
    }
}

/// A lesson is serialised as its source text and its origin, and is parsed again when deserialised.
impl Serialize for Lesson {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (&self.text, &self.origin).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Lesson {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (text, origin) = <(String, Origin)>::deserialize(deserializer)?;
        let lesson =
            Self::of_text(&text, origin).and_then(|lesson| lesson.ok_or(LessonError::NoSteps));
        lesson.map_err(serde::de::Error::custom)
    }
}
