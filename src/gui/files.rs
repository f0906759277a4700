//! Opening and saving, all in the background.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use super::dialogs::Dialog;
use super::session::Session;
use crate::data;
use crate::experiment::Experiment;
use crate::history::Record;
use crate::kernel::Mask;
use crate::lesson::Lesson;
use crate::runner::{Control, Task, Wake};
use crate::store::{self, Opened, RunFolder, StoreError, recovery};

/// Opening that takes less than this shows no bar.
const PATIENCE: Duration = Duration::from_millis(400);
const RECOVERY_EVERY: Duration = Duration::from_secs(10);
/// A recovery copy keeps every result, but only this much history.
const RECOVERY_HISTORY_BYTES: usize = 32 << 20;

/// What a path is asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Errand {
    Open,
    ChooseData,
    SaveFolder,
    SaveExperiment,
    SaveModel,
    SaveMask,
    SaveFeatures,
    LoadMask,
}

pub enum Outcome {
    /// A restart has no path.
    Opened {
        opened: Box<Opened>,
        path: Option<PathBuf>,
        recovered: bool,
    },
    Lesson {
        lesson: Lesson,
        path: PathBuf,
    },
    /// An experiment around data, which is previewed before it trains.
    Data {
        experiment: Box<Experiment>,
        path: PathBuf,
    },
    /// `is_work` if the experiment is in what was saved.
    Saved {
        path: PathBuf,
        is_work: bool,
    },
    Mask {
        path: String,
        mask: Arc<Mask>,
    },
    Failed(String),
}

type SharedFolder = Arc<Mutex<Option<RunFolder>>>;

pub struct Files {
    wake: Wake,
    opening: Option<(Task<Outcome>, Instant)>,
    /// What opening is downloading, if anything.
    download: Arc<OnceLock<String>>,
    saving: Option<Task<Outcome>>,
    /// The run folder that the open experiment came from or was last saved to.
    folder: SharedFolder,
    recovery_home: Option<PathBuf>,
    recovery: SharedFolder,
    /// The last copy: its task, when it began, and the version of the record.
    copied: Option<(Task<Outcome>, Instant, u64)>,
}

impl Files {
    pub fn new(wake: Wake, recovery_home: Option<PathBuf>) -> Self {
        Self {
            wake,
            opening: None,
            download: Arc::default(),
            saving: None,
            folder: Arc::default(),
            recovery_home,
            recovery: Arc::default(),
            copied: None,
        }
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
        let doing = self.download.get().map_or("Opening".to_owned(), |name| format!("Downloading {name}"));
        (began.elapsed() > PATIENCE).then(|| (doing, task.progress()))
    }

    pub fn cancel_opening(&mut self) {
        self.opening = None;
    }

    pub fn poll(&mut self) -> Option<Outcome> {
        let opened = self.opening.as_mut().and_then(|(task, _)| task.poll()).inspect(|_| self.opening = None);
        let finished = opened.or_else(|| self.saving.as_mut().and_then(Task::poll).inspect(|_| self.saving = None));
        let mut outcome = finished.or_else(|| self.copied.as_mut()?.0.poll())?.unwrap_or_else(Outcome::Failed);
        if let Outcome::Opened { opened, recovered, .. } = &mut outcome {
            self.discard_recovery_copy();
            let folder = Arc::new(Mutex::new(opened.folder.take()));
            (self.folder, self.recovery) = if *recovered { (Arc::default(), folder) } else { (folder, Arc::default()) };
        }
        Some(outcome)
    }

    fn spawn(&self, work: impl FnOnce(&Control<Outcome>) -> anyhow::Result<Outcome> + Send + 'static) -> Task<Outcome> {
        Task::spawn(&self.wake, |control| {
            work(control).map(|outcome| control.give(outcome)).map_err(|error| error.to_string())
        })
    }

    /// `work` is given a function to tell the data source to, before reading it.
    fn begin_opening(
        &mut self,
        work: impl FnOnce(&dyn Fn(String), &dyn Fn(f64) -> bool) -> anyhow::Result<Outcome> + Send + 'static,
    ) {
        self.download = Arc::default();
        let download = self.download.clone();
        let task = self.spawn(move |control| {
            let announce = |source: String| _ = data::needs_download(&source).then(|| download.set(source));
            work(&announce, &|share| control.go_on(share))
        });
        self.opening = Some((task, Instant::now()));
    }

    pub fn open(&mut self, path: PathBuf) {
        let recovered = self.recovery_home.as_ref().is_some_and(|home| path.starts_with(home));
        self.begin_opening(move |announce, go_on| {
            if let Some(lesson) = Lesson::open(&path)? {
                return Ok(Outcome::Lesson { lesson, path });
            }
            if store::is_data(&path) {
                return Ok(Outcome::Data { experiment: Box::new(store::around_data(&path)?), path });
            }
            store::source_of(&path).into_iter().for_each(announce);
            Ok(Outcome::Opened { opened: Box::new(store::open(&path, go_on)?), path: Some(path), recovered })
        });
    }

    /// Starts an experiment on the data at `path` or, without one, in place of the present experiment.
    pub fn start(&mut self, experiment: Experiment, path: Option<PathBuf>, present: Option<&Record>) {
        let present = present.filter(|_| path.is_none());
        let known = present.map(|present| (present.inputs.clone(), experiment.shared == present.experiment.shared));
        self.begin_opening(move |announce, go_on| {
            announce(experiment.shared_settings().source);
            let inputs = match known {
                Some((known, true)) => known,
                known => store::load_inputs(&experiment, known.as_ref().map(|(known, _)| known), go_on)?,
            };
            let opened = Box::new(Opened { record: Record::new(experiment, inputs)?, folder: None });
            Ok(Outcome::Opened { opened, path, recovered: false })
        });
    }

    /// Saves to the experiment's run folder. Returns false if it has none.
    pub fn save_again(&mut self, session: &mut Session) -> bool {
        let path = self.folder.try_lock().ok().and_then(|folder| Some(folder.as_ref()?.path().to_owned()));
        self.is_saving() || path.map(|path| self.run(Errand::SaveFolder, path, Some(session))).is_some()
    }

    pub fn run(&mut self, errand: Errand, path: PathBuf, session: Option<&mut Session>) {
        let Some(session) = session.filter(|_| errand != Errand::Open) else { return self.open(path) };
        if errand == Errand::ChooseData {
            return match session.scene.with_source(&std::path::absolute(&path).unwrap_or(path).to_string_lossy()) {
                Ok(experiment) => session.scene.show(Dialog::preview(experiment, None)),
                Err(error) => session.scene.trouble(error),
            };
        }
        let (captured, folder, snapshot) =
            (session.runner.capture(), self.folder.clone(), session.scene.snapshot().cloned());
        self.saving = Some(self.spawn(move |_| {
            let (record, snapshot) = (captured.recv()?, snapshot.ok_or(anyhow::anyhow!("This run has not begun.")));
            match errand {
                Errand::SaveFolder => {
                    let is_this =
                        |folder: &RunFolder| std::path::absolute(&path).is_ok_and(|path| path == folder.path());
                    save_in(&folder, &record, is_this, || RunFolder::create(&path, &record))?;
                }
                Errand::SaveExperiment => store::save_experiment(&path, &record.experiment, &record.inputs)?,
                Errand::SaveModel => store::save_model(&path, snapshot?.as_ref())?,
                Errand::SaveFeatures => store::save_features(&path, &snapshot?.rbm, &record.inputs.data)?,
                Errand::SaveMask => store::save_mask(&path, &snapshot?.rbm.mask, record.inputs.data.pixels())?,
                _ => {
                    return Ok(Outcome::Mask {
                        mask: Arc::new(store::read_mask(&path)?),
                        path: std::path::absolute(&path)?.display().to_string(),
                    });
                }
            }
            Ok(Outcome::Saved { path, is_work: matches!(errand, Errand::SaveFolder | Errand::SaveExperiment) })
        }));
    }

    /// Keeps a copy of unsaved work, and removes it once there is none.
    pub fn keep_recovery_copy(&mut self, session: &Session) {
        let (version, copy) = (session.scene.update.version, self.recovery.clone());
        let Some(home) = self.recovery_home.clone().filter(|_| session.has_unsaved_work()) else {
            return if self.copied.is_some() {
                self.discard_recovery_copy()
            };
        };
        if let Some((task, began, copied)) = &self.copied
            && (*copied == version
                || !task.is_over()
                || began.elapsed() < RECOVERY_EVERY && session.scene.update.working)
        {
            return;
        }
        let captured = session.runner.capture();
        let task = Task::spawn(&self.wake, move |_| {
            let Ok(record) = captured.recv() else { return Ok(()) };
            let mut record = record.as_ref().clone();
            record.thin(RECOVERY_HISTORY_BYTES, |_| false);
            save_in(&copy, &record, |_| true, || recovery::begin(&home, &record))
                .map_err(|error| format!("Cannot keep a recovery copy: {error}"))
        });
        self.copied = Some((task, Instant::now(), version));
    }

    /// Waits for a copy that is being written, so that none is left behind.
    pub fn discard_recovery_copy(&mut self) {
        while let Some((task, ..)) = self.copied.as_mut().filter(|(task, ..)| !task.is_over()) {
            task.poll();
            std::thread::sleep(Duration::from_millis(1));
        }
        self.copied = None;
        if let Some(copy) = self.recovery.lock().ok().and_then(|mut copy| copy.take()) {
            let path = copy.path().to_owned();
            drop(copy);
            recovery::discard(&path);
        }
    }
}

/// Saves to the folder that is held if it is the one wanted and still there, and otherwise to a new one.
fn save_in(
    held: &SharedFolder,
    record: &Record,
    is_wanted: impl Fn(&RunFolder) -> bool,
    create: impl FnOnce() -> Result<RunFolder, StoreError>,
) -> Result<(), StoreError> {
    let mut held = held.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
    match held.as_mut().filter(|folder| is_wanted(folder) && folder.path().exists()) {
        Some(folder) => folder.save(record),
        None => held.insert(create()?).save(record),
    }
}
