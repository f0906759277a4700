//! Guards unsaved work. Every attempt to replace the open experiment or close the window passes through here.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use egui::{Context, ViewportCommand};

use super::App;
use crate::gui::action::Departure;
use crate::gui::dialogs::save_first::{self, SaveAnswer};
use crate::gui::session::{EditMark, Session};
use crate::gui::unsaved::Unsaved;
use rbmscope_lab::runner::Command;

#[derive(Default)]
pub(super) struct UnsavedWorkGuard {
    stage: Stage,
    /// The state of the edits when the user saved or discarded them for the current departure.
    agreed: Option<EditMark>,
    is_terminated: Arc<AtomicBool>,
    /// Shared with the closure that `quit_guard` returns.
    has_unsaved_work: Arc<AtomicBool>,
    is_asked_to_quit: Arc<AtomicBool>,
}

#[derive(Default)]
enum Stage {
    #[default]
    Staying,
    Asking(Departure),
    /// A save is running. The departure continues if the save succeeds.
    Saving(Departure),
    /// The open experiment stays until the next one is ready.
    Loading(Departure),
    /// The window is waiting for file writes to finish before it closes.
    Closing {
        keeps_copy: bool,
    },
    /// The recovery copy is being written or removed for the last time.
    SettlingCopy,
    Closed,
}

impl UnsavedWorkGuard {
    pub fn is_asking(&self) -> bool {
        matches!(self.stage, Stage::Asking(_))
    }

    pub fn is_waiting_for_save(&self) -> bool {
        matches!(self.stage, Stage::Saving(_))
    }

    pub fn is_closing(&self) -> bool {
        matches!(
            self.stage,
            Stage::Closing { .. } | Stage::SettlingCopy | Stage::Closed
        )
    }

    pub fn is_closed(&self) -> bool {
        matches!(self.stage, Stage::Closed)
    }

    /// Cancels a departure that is waiting for a save.
    pub fn stay(&mut self) {
        if self.is_waiting_for_save() {
            self.stage = Stage::Staying;
        }
    }
}

impl App {
    /// Leaves at once if no work would be lost. Otherwise asks the user whether to save.
    pub(super) fn leave(&mut self, departure: Departure) {
        if self.gate.is_closing() {
            return;
        }
        self.files.cancel_opening();
        // For previewed data, the user was already asked when the data file was opened.
        if !matches!(departure, Departure::Data { .. }) {
            self.gate.agreed = None;
        }
        if self.files.is_saving() {
            self.gate.stage = Stage::Saving(departure);
        } else if self.may_leave(&departure) {
            self.depart(departure);
        } else {
            self.gate.stage = Stage::Asking(departure);
        }
    }

    pub(super) fn ask_to_save(&mut self, context: &Context) {
        let Stage::Asking(departure) = &self.gate.stage else {
            return;
        };
        let departure = departure.clone();
        let lost = self.lost_by(&departure);
        // The runner may have refused the only unsaved edit since the dialog appeared.
        if !lost.any() {
            return self.depart(departure);
        }
        let Some(choice) = save_first::ask(context, lost) else {
            return;
        };
        match choice {
            SaveAnswer::Save => {
                self.gate.stage = Stage::Saving(departure);
                self.save();
            }
            SaveAnswer::Discard => {
                self.gate.agreed = self.session.as_ref().map(Session::edit_mark);
                self.depart(departure);
            }
            SaveAnswer::Cancel => self.gate.stage = Stage::Staying,
        }
    }

    /// Continues a departure that was waiting for a save. `saved_whole` marks the edits that the saved results hold.
    /// The user is not asked about training done during the save, or a playing run could never be left.
    pub(super) fn leave_after_save(&mut self, saved_whole: Option<EditMark>) {
        let Stage::Saving(departure) = &self.gate.stage else {
            return;
        };
        let departure = departure.clone();
        self.gate.agreed = saved_whole.filter(|_| !self.lost_by(&departure).stencil);
        if self.may_leave(&departure) {
            self.depart(departure);
        } else {
            self.gate.stage = Stage::Asking(departure);
        }
    }

    /// Returns the pending departure once the next experiment has loaded. If the user has done more work during
    /// loading, asks about that work and returns `None`.
    pub(super) fn confirm_departure(&mut self) -> Option<Departure> {
        let Stage::Loading(departure) = &self.gate.stage else {
            return None;
        };
        let departure = departure.clone();
        if !self.may_leave(&departure) {
            self.gate.stage = Stage::Asking(departure);
            return None;
        }
        self.gate.stage = Stage::Staying;
        self.gate.agreed = None;
        Some(departure)
    }

    fn may_leave(&self, departure: &Departure) -> bool {
        let is_agreed = self.gate.agreed == self.session.as_ref().map(Session::edit_mark);
        is_agreed || !self.lost_by(departure).any()
    }

    fn lost_by(&self, departure: &Departure) -> Unsaved {
        let Some(session) = &self.session else {
            return Unsaved::default();
        };
        let has_worked_long = session.baseline.has_worked_long();
        session
            .unsaved()
            .lost_by(departure, &session.scene.record.experiment, has_worked_long)
    }

    fn depart(&mut self, departure: Departure) {
        self.gate.stage = Stage::Loading(departure.clone());
        let present = self
            .session
            .as_ref()
            .map(|session| session.scene.record.as_ref());
        match departure {
            Departure::Open(path) => self.files.open(path),
            Departure::Data { experiment, path } => {
                self.files.start(experiment, Some(path), present)
            }
            Departure::Restart(experiment) | Departure::Step { experiment, .. } => {
                self.files.start(experiment, None, present)
            }
            Departure::LeaveLesson => {
                (self.gate.stage, self.gate.agreed) = (Stage::Staying, None);
                self.guide
                    .take()
                    .zip(self.session.as_mut())
                    .into_iter()
                    .for_each(|(guide, session)| guide.end(session));
                self.fragment.clear();
            }
            Departure::Quit => self.begin_closing(false),
        }
    }

    fn begin_closing(&mut self, keeps_copy: bool) {
        self.files.cancel_opening();
        self.session
            .iter_mut()
            .for_each(|session| session.send(Command::Pause));
        self.gate.stage = Stage::Closing { keeps_copy };
    }

    /// Returns a function, callable from any thread, that closes the window without asking. Unsaved work is left in the
    /// recovery copy.
    #[cfg(not(target_family = "wasm"))]
    pub fn terminator(&self) -> impl Fn() + Send + use<> {
        let is_terminated = self.gate.is_terminated.clone();
        let wake = self.wake.clone();
        move || {
            is_terminated.store(true, Ordering::Relaxed);
            wake.wake();
        }
    }

    /// Returns a function that tells the operating system whether the program may end at once. If it may not, the
    /// window asks about the unsaved work and then quits, as for Ctrl + Q.
    #[cfg(any(target_os = "macos", feature = "internals"))]
    pub fn quit_guard(&self) -> impl Fn() -> bool + Send + Sync + use<> {
        let has_unsaved_work = self.gate.has_unsaved_work.clone();
        let (is_asked_to_quit, wake) = (self.gate.is_asked_to_quit.clone(), self.wake.clone());
        move || {
            is_asked_to_quit.store(true, Ordering::Relaxed);
            wake.wake();
            !has_unsaved_work.load(Ordering::Relaxed)
        }
    }

    pub fn has_unsaved_work(&self) -> bool {
        let session = self.session.as_ref();
        self.files.is_saving() || session.is_some_and(|session| session.unsaved().any())
    }

    /// Keeps the recovery copy up to date, and advances the closing sequence. It never blocks.
    pub(super) fn attend_to_closing(&mut self, context: &Context) {
        if context.input(|input| input.viewport().close_requested()) && !self.gate.is_closed() {
            context.send_viewport_cmd(ViewportCommand::CancelClose);
            self.leave(Departure::Quit);
        }
        self.gate
            .has_unsaved_work
            .store(self.has_unsaved_work(), Ordering::Relaxed);
        if self.gate.is_asked_to_quit.swap(false, Ordering::Relaxed) {
            self.leave(Departure::Quit);
        }
        if self.gate.is_terminated.load(Ordering::Relaxed) && !self.gate.is_closing() {
            self.begin_closing(true);
        }
        let is_writing = self.files.is_saving() || self.recovery.is_busy();
        match self.gate.stage {
            Stage::Closing { keeps_copy } if !is_writing => {
                match self
                    .session
                    .as_ref()
                    .filter(|session| keeps_copy && session.unsaved().any())
                {
                    Some(session) => self.recovery.write(session),
                    None => self.recovery.remove(),
                }
                self.gate.stage = Stage::SettlingCopy;
                context.request_repaint();
            }
            Stage::SettlingCopy if !is_writing => self.close(context),
            Stage::Closing { .. } | Stage::SettlingCopy | Stage::Closed => {}
            _ => {
                let wait = self
                    .session
                    .as_ref()
                    .and_then(|session| self.recovery.follow(session));
                wait.into_iter()
                    .for_each(|wait| context.request_repaint_after(wait));
            }
        }
    }

    fn close(&mut self, context: &Context) {
        if let Some(failure) = self
            .recovery
            .failure()
            .filter(|_| self.gate.is_terminated.load(Ordering::Relaxed))
        {
            // The terminal may be gone.
            writeln!(std::io::stderr(), "rbmscope: {failure}").ok();
        }
        // End presenter mode first, or its zoom would be remembered for the next launch.
        self.presenter
            .take()
            .into_iter()
            .for_each(|presenter| presenter.end(context));
        self.gate.stage = Stage::Closed;
        context.send_viewport_cmd(ViewportCommand::Close);
    }
}
