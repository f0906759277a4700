//! Opening and saving, all in the background.

mod opening;
mod saving;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use web_time::Instant;

use self::opening::{AwaitedData, Opening, Report, ToOpen};
pub use self::opening::{Found, Loaded};
use super::scene::Scene;
use rbmscope_core::dataset::Dataset;
use rbmscope_core::kernel::Mask;
use rbmscope_lab::defaults::Trial;
use rbmscope_lab::experiment::Experiment;
use rbmscope_lab::history::Record;
use rbmscope_lab::runner::{Background, Control, Job, Wake};
use rbmscope_lab::store::{self, RunFolder, link};
use rbmscope_lab::transfer::ByIdentity;
use rbmscope_platform::fs;

use self::saving::{Claimed, Saving};
use super::file_action::FileAction;
use super::session::{EditMark, Session};

/// The progress bar appears only once opening has taken this long.
const PATIENCE: Duration = Duration::from_millis(400);

pub enum Outcome {
    Found(Found),
    Saved(Saved),
    Mask { path: String, mask: Arc<Mask> },
    Failed(String),
}

pub struct Saved {
    pub file_action: FileAction,
    pub path: PathBuf,
    pub canonical_path: Option<PathBuf>,
    /// The record and the user's edits as they were when the save began.
    pub record: Arc<Record>,
    pub edits: EditMark,
}

/// A file operation on the open experiment. Only one runs at a time.
enum Task {
    /// A save. Its background work returns the file's canonical path.
    Save {
        work: Background<Option<PathBuf>>,
        file_action: FileAction,
        path: PathBuf,
        record: Arc<OnceLock<Arc<Record>>>,
        edits: EditMark,
    },
    LoadMask(Background<(String, Mask)>),
}

pub struct Files {
    wake: Wake,
    opening: Option<(Background<Report>, Instant)>,
    /// The trials that choose settings for the experiment being opened or last opened. `None` until they begin.
    trials: Option<Vec<Trial>>,
    /// The name of the data set being downloaded for the experiment that is opening, if any.
    download: Arc<OnceLock<String>>,
    awaited: Option<AwaitedData>,
    task: Option<Task>,
    destination: Option<(FileAction, PathBuf)>,
    claimed: Claimed,
}

impl Files {
    pub fn new(wake: Wake) -> Self {
        Self {
            wake,
            opening: None,
            trials: None,
            download: Arc::default(),
            awaited: None,
            task: None,
            destination: None,
            claimed: Arc::default(),
        }
    }

    /// The run folder that the open experiment came from, or the folder or archive that it was last saved to.
    pub fn destination(&self) -> Option<(FileAction, PathBuf)> {
        self.destination.clone()
    }

    pub fn set_folder(&mut self, folder: Option<RunFolder>) {
        self.destination = folder
            .as_ref()
            .map(|folder| (FileAction::SaveFolder, folder.path().to_owned()));
        self.claimed = Arc::new(Mutex::new(folder.into_iter().collect()));
    }

    pub fn is_saving(&self) -> bool {
        self.task.is_some()
    }

    pub fn is_busy(&self) -> bool {
        self.opening.is_some() || self.is_saving()
    }

    /// If opening is slow, returns a label for the progress bar and the fraction done.
    pub fn slow_opening(&self, context: &egui::Context) -> Option<(String, f32)> {
        let (task, began) = self.opening.as_ref().filter(|_| self.trials.is_none())?;
        context.request_repaint_after(PATIENCE / 4);
        let doing = self
            .download
            .get()
            .map_or("Opening".to_owned(), |name| format!("Downloading {name}"));
        (began.elapsed() > PATIENCE).then(|| (doing, task.progress()))
    }

    /// While trials are choosing settings, returns the trials so far and the fraction done.
    pub fn trials_under_way(&self, context: &egui::Context) -> Option<(&[Trial], f32)> {
        let ((task, _), trials) = self.opening.as_ref().zip(self.trials.as_ref())?;
        context.request_repaint_after(PATIENCE / 2);
        Some((trials, task.progress()))
    }

    /// Takes the trials of the experiment that has just been opened.
    pub fn take_trials(&mut self) -> Vec<Trial> {
        self.trials.take().unwrap_or_default()
    }

    pub fn cancel_opening(&mut self) {
        self.opening = None;
    }

    /// Returns the next finished outcome. An opened experiment is held back until any running save ends, since that
    /// save belongs to the previous experiment.
    pub fn poll(&mut self) -> Option<Outcome> {
        let outcome = match &mut self.task {
            Some(task) => task.poll().inspect(|_| self.task = None)?,
            None => {
                let found = self.poll_opening().inspect(|_| self.opening = None)?;
                found.map(|found| self.take(found))
            }
        };
        let outcome = outcome.unwrap_or_else(|error| Outcome::Failed(error.to_string()));
        if let Outcome::Saved(Saved {
            file_action, path, ..
        }) = &outcome
            && file_action.saves_results()
        {
            self.destination = Some((*file_action, path.clone()));
        }
        Some(outcome)
    }

    fn poll_opening(&mut self) -> Option<anyhow::Result<Found>> {
        loop {
            match self.opening.as_mut()?.0.poll()? {
                Ok(Report::TrialsBegin) => self.trials = Some(Vec::new()),
                Ok(Report::Tried(trial)) => self.trials.get_or_insert_default().push(trial),
                Ok(Report::Found(found)) => return Some(Ok(found)),
                Err(error) => return Some(Err(error)),
            }
        }
    }

    fn take(&mut self, found: Found) -> Outcome {
        self.awaited = match &found {
            Found::LacksData(awaited) => Some(awaited.clone()),
            _ => None,
        };
        Outcome::Found(found)
    }

    fn begin_opening(&mut self, subject: ToOpen) {
        (self.download, self.trials) = (Arc::default(), None);
        let opening = Opening {
            subject,
            download: self.download.clone(),
        };
        let task = Background::spawn_unreported(&self.wake, opening, Open);
        self.opening = Some((task, Instant::now()));
    }

    pub fn open(&mut self, path: PathBuf) {
        let is_awaited =
            |awaited: &&AwaitedData| awaited.names.iter().any(|name| path.ends_with(name));
        let folder_of = |path: &Path| fs::absolute(path).unwrap_or_default().with_file_name("");
        let subject = match (
            link::fragment_of(&path),
            self.awaited.as_ref().filter(is_awaited),
        ) {
            (Some(fragment), _) => ToOpen::Link(fragment.to_owned(), folder_of(Path::new("link"))),
            (None, Some(awaited)) => ToOpen::Link(awaited.fragment.clone(), folder_of(&path)),
            (None, None) => ToOpen::Path(path),
        };
        self.begin_opening(subject);
    }

    /// Starts an experiment on the data at `path`. Without a path, it restarts the open experiment and may
    /// reuse its inputs.
    pub fn start(
        &mut self,
        experiment: Box<Experiment>,
        path: Option<PathBuf>,
        present: Option<&Record>,
    ) {
        // Data that was missing is looked for again. If it is still missing, the present results stay open.
        let known = present.filter(|present| path.is_none() && present.inputs.missing.is_none());
        let known = known.map(|present| {
            (
                present.inputs.clone(),
                experiment.shared == present.experiment.shared && !experiment.needs_trials(),
            )
        });
        self.begin_opening(ToOpen::Experiment {
            experiment,
            path,
            known,
        });
    }

    pub fn load_mask(&mut self, path: PathBuf, scene: &Scene) {
        let inputs = &scene.record.inputs;
        let input = (
            path,
            ByIdentity(inputs.data.clone()),
            inputs.hidden(&scene.settings()),
        );
        self.task = Some(Task::LoadMask(Background::spawn_unreported(
            &self.wake, input, ReadMask,
        )));
    }

    /// Starts a save. No other save may be running. `site` is the base URL for the links in a hand-in.
    pub fn save(
        &mut self,
        file_action: FileAction,
        path: PathBuf,
        session: &Session,
        site: String,
    ) {
        let with_window_work = session.with_window_work();
        let work = session
            .bookmark
            .clone()
            .filter(|_| file_action == FileAction::HandIn)
            .map(|of| (of.lesson, of.work, site));
        let (snapshot, claimed) = (
            session.scene.snapshot().cloned().map(ByIdentity),
            self.claimed.clone(),
        );
        let record = Arc::new(OnceLock::new());
        let (captured, out) = (record.clone(), path.clone());
        let saving = move |record: Arc<Record>| {
            let record = captured.get_or_init(|| record);
            let record = if file_action.saves_results() {
                with_window_work(record.as_ref().clone()).into()
            } else {
                record.with_only([]).into()
            };
            Saving {
                file_action,
                path: out,
                record,
                snapshot,
                work,
                claimed,
            }
        };
        let work = Background::spawn_after(&self.wake, session.runner.capture(), saving, WriteFile);
        self.task = Some(Task::Save {
            work,
            file_action,
            path,
            record,
            edits: session.edit_mark(),
        });
    }
}

impl Task {
    fn poll(&mut self) -> Option<anyhow::Result<Outcome>> {
        Some(match self {
            Self::LoadMask(work) => work.poll()?.map(|(path, mask)| Outcome::Mask {
                path,
                mask: mask.into(),
            }),
            Self::Save {
                work,
                file_action,
                path,
                record,
                edits,
            } => work.poll()?.map(|canonical_path| {
                Outcome::Saved(Saved {
                    file_action: *file_action,
                    path: path.clone(),
                    canonical_path,
                    record: record.get().expect("a save begins with its record").clone(),
                    edits: edits.clone(),
                })
            }),
        })
    }
}

/// Opens a file, a folder, a link or a preset.
pub struct Open;

impl Job for Open {
    type Input = Opening;
    type Output = Report;

    fn run(opening: Self::Input, control: &Control<Self::Output>) -> anyhow::Result<()> {
        opening
            .run(&|share| control.on_progress(share), &|report| {
                control.give(report)
            })
            .map(|found| control.give(Report::Found(found)))
    }
}

/// Reads a mask from a file.
pub struct ReadMask;

impl Job for ReadMask {
    /// The file, the data, and the model's number of hidden units.
    type Input = (PathBuf, ByIdentity<Dataset>, usize);
    type Output = (String, Mask);

    fn run(
        (path, ByIdentity(data), hidden): Self::Input,
        control: &Control<Self::Output>,
    ) -> anyhow::Result<()> {
        control.give((
            fs::absolute(&path)?.display().to_string(),
            store::read_mask(&path, &data, Some(hidden))?,
        ));
        Ok(())
    }
}

/// Saves a file or a folder.
pub struct WriteFile;

impl Job for WriteFile {
    type Input = Saving;
    type Output = Option<PathBuf>;

    fn run(saving: Self::Input, control: &Control<Self::Output>) -> anyhow::Result<()> {
        let path = saving.path.clone();
        saving
            .run()
            .map(|()| control.give(fs::canonicalize(path).ok()))
    }
}
