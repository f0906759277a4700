//! The work of opening: a preset, a lesson, a link, a file or a folder, or a version of the open experiment.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Once, OnceLock};

use anyhow::{Context, Result, anyhow};
use serde::{Deserialize, Serialize};

use crate::lesson::{Lesson, Origin};
use rbmscope_core::train::Inputs;
use rbmscope_lab::defaults::{self, Trial, Watcher};
use rbmscope_lab::experiment::Experiment;
use rbmscope_lab::experiment::presets::Preset;
use rbmscope_lab::store::link::{self, Content, Link, ScreenState};
use rbmscope_lab::store::{self, Opened, Target};
use rbmscope_platform::fs;

/// An experiment that is ready to take the place of the open one.
#[derive(Serialize, Deserialize)]
pub struct Loaded {
    pub opened: Opened,
    /// The lesson that the experiment belongs to, if any.
    pub lesson: Option<Lesson>,
    pub showing: ScreenState,
    /// The path of the file or folder that was opened, if any.
    pub canonical_path: Option<PathBuf>,
    /// The URL fragment that opens the experiment again. It is empty unless the experiment is built in or
    /// came from a link.
    pub fragment: String,
}

#[derive(Serialize, Deserialize)]
pub enum Found {
    Loaded(Box<Loaded>),
    /// A new experiment for a data file. The data is previewed before training starts.
    Data {
        experiment: Box<Experiment>,
        path: PathBuf,
    },
    LacksData(AwaitedData),
}

/// A message from the background job that opens an experiment.
#[derive(Serialize, Deserialize)]
pub enum Report {
    TrialsBegin,
    Tried(Trial),
    /// The last report.
    Found(Found),
}

/// A link whose data files are missing. It opens once the user supplies one of the files that it names.
#[derive(Clone, Serialize, Deserialize)]
pub struct AwaitedData {
    pub fragment: String,
    pub names: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub enum ToOpen {
    Path(PathBuf),
    /// A link's fragment, and the folder in which to look for the data files that the link names.
    Link(String, PathBuf),
    /// An experiment on the data at `path`. `known` holds inputs that are already loaded, and a flag that is true if
    /// the data settings are unchanged.
    Experiment {
        experiment: Box<Experiment>,
        path: Option<PathBuf>,
        #[serde(with = "rbmscope_lab::transfer::by_identity")]
        known: Option<(Inputs, bool)>,
    },
}

#[derive(Serialize, Deserialize)]
pub struct Opening {
    pub subject: ToOpen,
    /// Receives the name of the data set being downloaded, if any.
    #[serde(skip)]
    pub download: Arc<OnceLock<String>>,
}

struct Reader<'a> {
    download: &'a OnceLock<String>,
    on_progress: &'a (dyn Fn(f64) -> bool + Sync),
    report: &'a (dyn Fn(Report) + Sync),
}

impl Opening {
    pub fn run(
        self,
        on_progress: &(dyn Fn(f64) -> bool + Sync),
        report: &(dyn Fn(Report) + Sync),
    ) -> Result<Found> {
        let reader = Reader {
            download: &self.download,
            on_progress,
            report,
        };
        match self.subject {
            ToOpen::Path(path) => reader.path(path),
            ToOpen::Link(fragment, data) => reader.link(fragment, data),
            ToOpen::Experiment {
                experiment,
                path,
                known,
            } => {
                let opened = match known {
                    // Data files are always read again: a file may have changed, and the preview showed its new rows.
                    Some((known, true)) if !store::has_data_files(&experiment) => {
                        reader.untrained(*experiment, known)?
                    }
                    known => {
                        reader.experiment(*experiment, known.as_ref().map(|(known, _)| known))?
                    }
                };
                let canonical_path = path.and_then(|path| fs::canonicalize(path).ok());
                Ok(Loaded {
                    canonical_path,
                    ..Loaded::of(opened)
                }
                .into())
            }
        }
    }
}

impl Loaded {
    fn of(opened: Opened) -> Self {
        Self {
            opened,
            lesson: None,
            showing: ScreenState::default(),
            canonical_path: None,
            fragment: String::new(),
        }
    }
}

impl From<Loaded> for Found {
    fn from(loaded: Loaded) -> Self {
        Self::Loaded(Box::new(loaded))
    }
}

impl Reader<'_> {
    fn announce(&self, source: String) {
        rbmscope_data::needs_download(&source).then(|| self.download.set(source));
    }

    fn experiment(&self, experiment: Experiment, known: Option<&Inputs>) -> Result<Opened> {
        self.announce(experiment.shared_settings().source);
        let inputs = store::load_inputs(&experiment, known, self.on_progress)?;
        self.untrained(experiment, inputs)
    }

    fn untrained(&self, experiment: Experiment, inputs: Inputs) -> Result<Opened> {
        let first_news = Once::new();
        let watcher = Watcher {
            on_progress: &|share| {
                first_news.call_once(|| (self.report)(Report::TrialsBegin));
                (self.on_progress)(share)
            },
            tried: &|trial| (self.report)(Report::Tried(trial.clone())),
        };
        Ok(Opened {
            record: defaults::start(experiment, inputs, watcher)?,
            folder: None,
        })
    }

    fn lesson(&self, lesson: Lesson, showing: ScreenState) -> Result<Loaded> {
        let steps = lesson.steps.len();
        let experiment = (showing.step < steps)
            .then(|| lesson.experiment_of(showing.step, showing.round))
            .flatten();
        let experiment =
            experiment.with_context(|| format!("“{}” has only {steps} steps.", lesson.title))?;
        Ok(Loaded {
            lesson: Some(lesson),
            showing,
            ..Loaded::of(self.experiment(experiment, None)?)
        })
    }

    fn path(&self, path: PathBuf) -> Result<Found> {
        let loaded = if let Some(lesson) = Lesson::open(&path)? {
            self.lesson(lesson, ScreenState::default())?
        } else if store::is_data(&path) {
            return Ok(Found::Data {
                experiment: Box::new(store::around_data(&path)?),
                path,
            });
        } else {
            store::source_of(&path)
                .into_iter()
                .for_each(|source| self.announce(source));
            Loaded::of(match store::find(&path, self.on_progress)? {
                Target::Results(opened) => *opened,
                Target::Experiment(experiment) => {
                    let inputs = store::load_inputs(&experiment, None, self.on_progress)?;
                    let opened = self.untrained(*experiment, inputs);
                    opened.map_err(|cause| anyhow!("{}: {cause}", path.display()))?
                }
            })
        };
        let canonical_path = fs::canonicalize(&path).ok();
        let fragment = canonical_path
            .as_ref()
            .map_or(path.display().to_string(), |_| String::new());
        Ok(Loaded {
            canonical_path,
            fragment,
            ..loaded
        }
        .into())
    }

    fn link(&self, fragment: String, data: PathBuf) -> Result<Found> {
        let Link { content, showing } = Link::read(&fragment)?;
        let faulty = |cause: &dyn std::fmt::Display| anyhow!("This link cannot be opened: {cause}");
        let (lesson, experiment) = match content {
            Content::Name(name) => match (Lesson::built_in(&name), Preset::find(&name)) {
                (None, None) => {
                    return Err(faulty(&format!("there is no lesson or preset “{name}”.")));
                }
                (lesson, preset) => (lesson, preset.map(|preset| preset.experiment())),
            },
            Content::Text(text, inputs) => {
                let origin = Origin::Link {
                    inputs: inputs.clone(),
                    data: data.clone(),
                };
                match Lesson::of_text(&text, origin).map_err(|cause| faulty(&cause))? {
                    Some(lesson) => (Some(lesson), None),
                    None => {
                        let mut experiment =
                            Experiment::parse(&text).map_err(|cause| faulty(&cause))?;
                        link::locate(&mut experiment, &inputs, &data);
                        (None, Some(experiment))
                    }
                }
            }
        };
        let all = lesson
            .iter()
            .flat_map(Lesson::experiments)
            .chain(&experiment);
        let names = lacking(all, &data);
        if !names.is_empty() {
            return Ok(Found::LacksData(AwaitedData { fragment, names }));
        }
        let loaded = match (lesson, experiment) {
            (Some(lesson), _) => self.lesson(lesson, showing)?,
            (None, experiment) => {
                let opened = self.experiment(experiment.context("This link is empty.")?, None)?;
                Loaded {
                    showing,
                    ..Loaded::of(opened)
                }
            }
        };
        Ok(Loaded { fragment, ..loaded }.into())
    }
}

fn lacking<'a>(experiments: impl Iterator<Item = &'a Experiment>, folder: &Path) -> Vec<String> {
    let names: std::collections::BTreeSet<String> =
        experiments.flat_map(link::data_left_behind).collect();
    names
        .into_iter()
        .filter(|name| !fs::exists(folder.join(name)))
        .collect()
}
