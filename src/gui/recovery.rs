//! Keeps a recovery copy for as long as there is unsaved work, and offers the copy that an earlier window left.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use rbmscope_lab::experiment::Revision;
use rbmscope_lab::history::Record;
use rbmscope_lab::runner::{Background, Control, Job, Wake};
use rbmscope_lab::store::recovery::{self, RecoveryCopy};
use rbmscope_platform::ABILITIES;
use web_time::Instant;

use super::session::{EditMark, Session};

/// The interval between writes during training. It is shorter after an edit. A tablet may close a page without warning.
const EVERY: Duration = Duration::from_secs(10);
const AFTER_AN_EDIT: Duration = Duration::from_secs(1);
/// A recovery copy keeps every result, but only this much history.
const HISTORY_BYTES: usize = ABILITIES.history_bytes / 16;

/// The last attempt to write the copy.
struct Attempt {
    began: Instant,
    /// The record's version and the user's edits.
    of: (u64, EditMark),
}

pub struct Recovery {
    wake: Wake,
    home: Option<PathBuf>,
    copy: Option<RecoveryCopy>,
    /// Copies of work that was saved or discarded. After a restart, the old copy is removed only once the new
    /// one is written.
    obsolete: Vec<RecoveryCopy>,
    /// The running write or removal, of which there is at most one. It returns the number of obsolete copies removed.
    task: Option<Background<usize>>,
    attempt: Option<Attempt>,
    /// Why the last task failed. Of consecutive failures, only the first is reported to the user.
    failure: Option<String>,
    /// True if the work was saved as a download, which may never have arrived. The recovery copy is then kept.
    outlasts_save: bool,
    offer: Option<PathBuf>,
    search: Option<Background<Option<PathBuf>>>,
}

impl Recovery {
    /// Without a `home`, no copies are kept.
    pub fn new(wake: Wake, home: Option<PathBuf>) -> Self {
        let mut recovery = Self {
            wake,
            home,
            copy: None,
            obsolete: Vec::new(),
            task: None,
            attempt: None,
            failure: None,
            outlasts_save: false,
            offer: None,
            search: None,
        };
        recovery.look_for_offer(None);
        recovery
    }

    pub fn is_copy(&self, path: &Path) -> bool {
        self.home
            .as_ref()
            .is_some_and(|home| path.starts_with(home))
    }

    /// An abandoned copy that the user can recover, left by a window that is no longer open.
    pub fn offer(&self) -> Option<&Path> {
        self.offer.as_deref()
    }

    /// Removes the copy on offer, and looks for another.
    pub fn discard_offer(&mut self) {
        let unwanted = self.offer.take();
        self.look_for_offer(unwanted);
    }

    fn look_for_offer(&mut self, unwanted: Option<PathBuf>) {
        let Some(home) = self.home.clone() else {
            return;
        };
        self.search = Some(Background::spawn(&self.wake, (home, unwanted), FindCopy));
    }

    /// Keeps the copy after a save, for platforms that cannot confirm that the saved file arrived.
    pub fn keep_after_save(&mut self) {
        self.outlasts_save = true;
    }

    /// Call this when the session's experiment is replaced. Its copy becomes obsolete, unless it must outlast a save.
    pub fn leave(&mut self, session: Option<&Session>) {
        if let Some(session) = session.filter(|_| self.outlasts_save) {
            // A write that is under way is cancelled, and this one takes its place.
            self.task = None;
            self.write(session);
            self.copy = None;
        }
        self.outlasts_save = false;
        self.obsolete.extend(self.copy.take());
        self.attempt = None;
    }

    /// Call this when the offered work has been recovered from the copy `recovered`.
    pub fn take_over(&mut self, recovered: RecoveryCopy) {
        self.offer = None;
        match recovered {
            // Another tab may have recovered this archive too, so each tab writes its own copy and then
            // removes this one.
            RecoveryCopy::Archive(_) => self.obsolete.push(recovered),
            RecoveryCopy::Folder(_) => self.copy = Some(recovered),
        }
    }

    pub fn is_busy(&self) -> bool {
        self.task.is_some() || self.search.is_some()
    }

    pub fn failure(&self) -> Option<&str> {
        self.failure.as_deref()
    }

    pub fn poll(&mut self) {
        if let Some(found) = self.search.as_mut().and_then(Background::poll) {
            self.search = None;
            self.offer = found.ok().flatten();
        }
        let Some(outcome) = self.task.as_mut().and_then(Background::poll) else {
            return;
        };
        self.task = None;
        match outcome {
            Ok(removed) => {
                self.obsolete.drain(..removed);
                self.failure = None;
            }
            Err(cause) => {
                let failure = failure_to_keep(cause);
                if self.failure.is_none() {
                    self.wake.report(&failure);
                }
                self.failure = Some(failure);
            }
        }
    }

    /// Writes or removes the copy to match the session, if that is due. Returns how soon to call this again.
    pub fn follow(&mut self, session: &Session) -> Option<Duration> {
        if self.task.is_some() {
            return None;
        }
        if !session.unsaved().any() && !self.outlasts_save {
            self.remove();
            return None;
        }
        if let Some(attempt) = &self.attempt {
            let has_failed = self.failure.is_some();
            if !has_failed && attempt.of == state_of(session) {
                return None;
            }
            let is_edited = !has_failed && attempt.of.1 != session.edit_mark();
            let pause = if is_edited { AFTER_AN_EDIT } else { EVERY };
            let wait = pause.saturating_sub(attempt.began.elapsed());
            let is_training = session.scene.update.working || session.scene.update.playing;
            if (has_failed || is_training) && !wait.is_zero() {
                return Some(wait);
            }
        }
        self.write(session);
        None
    }

    /// Writes the copy now. No write or removal may be running.
    pub fn write(&mut self, session: &Session) {
        let Some(home) = self.home.clone() else {
            return;
        };
        let stencil = session.unused_stencil_as_arm();
        let copy = self
            .copy
            .get_or_insert_with(|| RecoveryCopy::new(&home))
            .clone();
        self.attempt = Some(Attempt {
            began: Instant::now(),
            of: state_of(session),
        });
        let (obsolete, with_window_work) = (self.obsolete.clone(), session.with_window_work());
        let input = move |record: Arc<Record>| {
            let with_stencil = stencil.and_then(|arm| with_new_arm(&record, arm));
            let mut record = with_stencil.unwrap_or_else(|| Arc::unwrap_or_clone(record));
            record.thin(HISTORY_BYTES, |_| false);
            (copy, home, with_window_work(record), obsolete)
        };
        let captured = session.runner.capture();
        self.task = Some(Background::spawn_after(
            &self.wake, captured, input, WriteCopy,
        ));
    }

    /// Removes the copy now. No write or removal may be running.
    pub fn remove(&mut self) {
        self.leave(None);
        if !self.obsolete.is_empty() {
            self.task = Some(Background::spawn_unreported(
                &self.wake,
                self.obsolete.clone(),
                RemoveCopies,
            ));
        }
    }
}

pub fn failure_to_keep(cause: impl std::fmt::Display) -> String {
    format!("no recovery copy could be kept ({cause})")
}

fn remove_all(copies: Vec<RecoveryCopy>, control: &Control<usize>) -> anyhow::Result<()> {
    copies.iter().for_each(RecoveryCopy::remove);
    control.give(copies.len());
    Ok(())
}

fn state_of(session: &Session) -> (u64, EditMark) {
    (session.scene.update.version, session.edit_mark())
}

/// Returns the record with an untrained arm added, or `None` if the experiment rejects the arm. The caller then still
/// writes a copy without it.
fn with_new_arm(record: &Record, arm: Revision) -> Option<Record> {
    let mut experiment = record.experiment.as_ref().clone();
    experiment.revise(arm).ok()?;
    let untrained = Record::new(experiment, record.inputs.clone()).ok()?;
    let mut extended = Record {
        experiment: untrained.experiment,
        plans: untrained.plans,
        ..record.clone()
    };
    extended
        .runs
        .resize_with(untrained.runs.len(), Arc::default);
    Some(extended)
}

/// Removes a copy that is no longer wanted, and finds the newest one that was abandoned.
pub struct FindCopy;

impl Job for FindCopy {
    type Input = (PathBuf, Option<PathBuf>);
    type Output = Option<PathBuf>;

    fn run((home, unwanted): Self::Input, control: &Control<Self::Output>) -> anyhow::Result<()> {
        unwanted.as_deref().inspect(|copy| recovery::discard(copy));
        control.give(recovery::abandoned(&home).filter(|copy| Some(copy) != unwanted.as_ref()));
        Ok(())
    }
}

/// Writes the recovery copy, and then removes the obsolete ones.
pub struct WriteCopy;

impl Job for WriteCopy {
    type Input = (RecoveryCopy, PathBuf, Record, Vec<RecoveryCopy>);
    type Output = usize;

    fn run(
        (copy, home, record, obsolete): Self::Input,
        control: &Control<Self::Output>,
    ) -> anyhow::Result<()> {
        copy.write(&home, &record)?;
        remove_all(obsolete, control)
    }
}

/// Removes obsolete copies.
pub struct RemoveCopies;

impl Job for RemoveCopies {
    type Input = Vec<RecoveryCopy>;
    type Output = usize;

    fn run(copies: Self::Input, control: &Control<Self::Output>) -> anyhow::Result<()> {
        remove_all(copies, control)
    }
}
