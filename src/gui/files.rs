//! Opening and saving, all in the background.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Context as _;

use super::file_action::FileAction;
use super::session::{EditMark, Session};
use crate::data;
use crate::experiment::Experiment;
use crate::history::Record;
use crate::kernel::Mask;
use crate::lesson::Lesson;
use crate::runner::{Background, Control, Wake};
use crate::store::{self, Opened, RunFolder, StoreError};
use crate::train::Inputs;

/// Opening that takes less than this shows no bar.
const PATIENCE: Duration = Duration::from_millis(400);

pub enum Outcome {
    Loaded(Box<Loaded>),
    /// An experiment around data, which is previewed before it trains.
    Data {
        experiment: Box<Experiment>,
        path: PathBuf,
    },
    Saved(Saved),
    Mask {
        path: String,
        mask: Arc<Mask>,
    },
    Failed(String),
}

/// An experiment that is ready to take the place of the open one.
pub struct Loaded {
    pub opened: Opened,
    /// The lesson whose first experiment it is.
    pub lesson: Option<Lesson>,
    /// Of its file or folder, if it has one.
    pub canonical_path: Option<PathBuf>,
}

pub struct Saved {
    pub file_action: FileAction,
    pub path: PathBuf,
    pub canonical_path: Option<PathBuf>,
    /// The record and the user's edits as they were when the save began.
    pub record: Arc<Record>,
    pub edits: EditMark,
}

/// The run folders that this experiment has claimed. Only background threads lock it.
type Claimed = Arc<Mutex<Vec<RunFolder>>>;

pub struct Files {
    wake: Wake,
    opening: Option<(Background<Outcome>, Instant)>,
    /// What opening is downloading, if anything.
    download: Arc<OnceLock<String>>,
    saving: Option<Background<Outcome>>,
    folder: Option<PathBuf>,
    claimed: Claimed,
}

impl Files {
    pub fn new(wake: Wake) -> Self {
        Self {
            wake,
            opening: None,
            download: Arc::default(),
            saving: None,
            folder: None,
            claimed: Arc::default(),
        }
    }

    /// The run folder that the open experiment came from or was last saved to.
    pub fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    pub fn set_folder(&mut self, folder: Option<RunFolder>) {
        self.folder = folder.as_ref().map(|folder| folder.path().to_owned());
        self.claimed = Arc::new(Mutex::new(folder.into_iter().collect()));
    }

    pub fn is_saving(&self) -> bool {
        self.saving.is_some()
    }

    pub fn is_busy(&self) -> bool {
        self.opening.is_some() || self.is_saving()
    }

    /// What is being done, and the share that is done.
    pub fn slow_opening(&self, context: &egui::Context) -> Option<(String, f32)> {
        let (task, began) = self.opening.as_ref()?;
        context.request_repaint_after(PATIENCE / 4);
        let doing = self
            .download
            .get()
            .map_or("Opening".to_owned(), |name| format!("Downloading {name}"));
        (began.elapsed() > PATIENCE).then(|| (doing, task.progress()))
    }

    pub fn cancel_opening(&mut self) {
        self.opening = None;
    }

    /// What is opened waits for a save under way, which belongs to the experiment before it.
    pub fn poll(&mut self) -> Option<Outcome> {
        let outcome = match &mut self.saving {
            Some(saving) => saving.poll().inspect(|_| self.saving = None),
            None => self
                .opening
                .as_mut()?
                .0
                .poll()
                .inspect(|_| self.opening = None),
        };
        let outcome = outcome?.unwrap_or_else(|error| Outcome::Failed(error.to_string()));
        if let Outcome::Saved(Saved {
            file_action: FileAction::SaveFolder,
            path,
            ..
        }) = &outcome
        {
            self.folder = Some(path.clone());
        }
        Some(outcome)
    }

    fn spawn(
        &self,
        work: impl FnOnce(&Control<Outcome>) -> anyhow::Result<Outcome> + Send + 'static,
    ) -> Background<Outcome> {
        Background::spawn_unreported(&self.wake, |control| {
            work(control).map(|outcome| control.give(outcome))
        })
    }

    /// `work` is given a function to tell the data source to, before reading it.
    fn begin_opening(
        &mut self,
        work: impl FnOnce(&dyn Fn(String), &dyn Fn(f64) -> bool) -> anyhow::Result<Outcome>
        + Send
        + 'static,
    ) {
        self.download = Arc::default();
        let download = self.download.clone();
        let task = self.spawn(move |control| {
            let announce =
                |source: String| _ = data::needs_download(&source).then(|| download.set(source));
            work(&announce, &|share| control.go_on(share))
        });
        self.opening = Some((task, Instant::now()));
    }

    pub fn open(&mut self, path: PathBuf) {
        self.begin_opening(move |announce, go_on| {
            let canonical_path = path.canonicalize().ok();
            let lesson = Lesson::open(&path)?;
            let opened = if let Some(lesson) = &lesson {
                let experiment = lesson
                    .experiment_of(0, 0)
                    .context("The lesson has no experiment.")?;
                announce(experiment.shared_settings().source);
                let inputs = store::load_inputs(&experiment, None, go_on)?;
                untrained(experiment, inputs)?
            } else if store::is_data(&path) {
                return Ok(Outcome::Data {
                    experiment: Box::new(store::around_data(&path)?),
                    path,
                });
            } else {
                store::source_of(&path).into_iter().for_each(announce);
                store::open(&path, go_on)?
            };
            Ok(Outcome::Loaded(Box::new(Loaded {
                opened,
                lesson,
                canonical_path,
            })))
        });
    }

    /// Starts an experiment on the data at `path` or, without one, in place of the present experiment.
    pub fn start(
        &mut self,
        experiment: Experiment,
        path: Option<PathBuf>,
        present: Option<&Record>,
    ) {
        let present = present.filter(|_| path.is_none());
        let known = present.map(|present| {
            (
                present.inputs.clone(),
                experiment.shared == present.experiment.shared,
            )
        });
        self.begin_opening(move |announce, go_on| {
            announce(experiment.shared_settings().source);
            let inputs = match known {
                Some((known, true)) => known,
                known => {
                    store::load_inputs(&experiment, known.as_ref().map(|(known, _)| known), go_on)?
                }
            };
            let opened = untrained(experiment, inputs)?;
            let canonical_path = path.and_then(|path| path.canonicalize().ok());
            Ok(Outcome::Loaded(Box::new(Loaded {
                opened,
                lesson: None,
                canonical_path,
            })))
        });
    }

    /// It takes a save's turn, since it too belongs to the open experiment.
    pub fn load_mask(&mut self, path: PathBuf) {
        self.saving = Some(self.spawn(move |_| {
            let mask = Arc::new(store::read_mask(&path)?);
            Ok(Outcome::Mask {
                mask,
                path: std::path::absolute(&path)?.display().to_string(),
            })
        }));
    }

    /// No other save may be under way.
    pub fn save(&mut self, file_action: FileAction, path: PathBuf, session: &Session) {
        let captured = session.runner.capture();
        let snapshot = session.scene.snapshot().cloned();
        let edits = session.edit_mark();
        let claimed = self.claimed.clone();
        self.saving = Some(self.spawn(move |_| {
            let record = captured
                .recv()
                .context("Nothing was saved, since the training threads have stopped.")?;
            let snapshot = snapshot.context("This run has not begun.");
            // A mask is saved back to the file that it was loaded from, as any document is.
            if file_action != FileAction::SaveMask
                || !record
                    .inputs
                    .attachments
                    .masks
                    .contains_key(path.to_string_lossy().as_ref())
            {
                store::protect_inputs(
                    &path,
                    record
                        .experiment
                        .paths()
                        .into_iter()
                        .map(|(_, input)| input),
                )?;
            }
            match file_action {
                FileAction::SaveFolder => {
                    save_folder(&claimed, &std::path::absolute(&path)?, &record)?
                }
                FileAction::SaveExperiment => {
                    store::save_experiment(&path, &record.experiment, &record.inputs)?
                }
                FileAction::SaveModel => store::save_model(&path, snapshot?.as_ref())?,
                FileAction::SaveFeatures => {
                    store::save_features(&path, &snapshot?.rbm, &record.inputs.data)?
                }
                FileAction::SaveMask => {
                    store::save_mask(&path, &snapshot?.rbm.mask, record.inputs.data.pixels())?
                }
                FileAction::Open | FileAction::ChooseData | FileAction::LoadMask => {
                    anyhow::bail!("{file_action:?} saves nothing.")
                }
            }
            let canonical_path = path.canonicalize().ok();
            Ok(Outcome::Saved(Saved {
                file_action,
                path,
                canonical_path,
                record,
                edits,
            }))
        }));
    }
}

fn untrained(experiment: Experiment, inputs: Inputs) -> anyhow::Result<Opened> {
    Ok(Opened {
        record: Record::new(experiment, inputs)?,
        folder: None,
    })
}

/// Until a save succeeds, the folder before it stays claimed too, so that either can be tried again.
fn save_folder(claimed: &Claimed, path: &Path, record: &Record) -> Result<(), StoreError> {
    let mut claimed = claimed.lock().unwrap_or_else(PoisonError::into_inner);
    let known = claimed
        .iter()
        .rposition(|folder| folder.path() == path && RunFolder::is_run_folder(path));
    let place = known.unwrap_or(claimed.len());
    if known.is_none() {
        claimed.push(RunFolder::create(path, record)?);
    }
    claimed[place].save(record)?;
    *claimed = vec![claimed.swap_remove(place)];
    Ok(())
}
