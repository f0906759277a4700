//! The program: the open experiment, its files, its dialogs and its notices.

mod actions;
mod notices;
mod outcomes;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use egui::{CentralPanel, Context, Panel, Ui, ViewportCommand};
use serde::{Deserialize, Serialize};

use super::dialogs::Dialog;
use super::files::Files;
use super::guide::Guide;
use super::presenter::Presenter;
use super::scene::{Action, Departure, Notice};
use super::session::Session;
use super::{keys, panels, theme};
use crate::experiment::presets::PRESETS;
use crate::runner::{DEFAULT_HISTORY_BYTES, Wake};
use crate::store::recovery;

/// While training, frames that nobody's hand asks for come no faster than this.
const FRAME: Duration = Duration::from_millis(80);
/// Without a graphics card, each frame takes the cores away from training.
const SOFTWARE_FRAME: Duration = Duration::from_millis(220);

pub struct Launch {
    /// `None` is the opening race.
    pub target: Option<PathBuf>,
    pub threads: usize,
    /// Where recovery copies are kept.
    pub recovery: Option<PathBuf>,
}

/// What the window remembers, besides its size and theme.
#[derive(Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Preferences {
    pub recent: Vec<PathBuf>,
    pub history_megabytes: usize,
}

impl Default for Preferences {
    fn default() -> Self {
        Self { recent: Vec::new(), history_megabytes: DEFAULT_HISTORY_BYTES >> 20 }
    }
}

pub struct App {
    session: Option<Session>,
    guide: Option<Guide>,
    presenter: Option<Presenter>,
    files: Files,
    dialog: Option<Dialog>,
    notice: Option<Notice>,
    preferences: Preferences,
    /// A crash's recovery copy that has yet to be accepted or declined.
    recoverable: Option<PathBuf>,
    /// Where to go once the save under way is done.
    after_saving: Option<Departure>,
    quitting: bool,
    threads: usize,
    wake: Wake,
    playing: Arc<AtomicBool>,
}

impl App {
    pub fn new(context: &Context, storage: Option<&dyn eframe::Storage>, launch: Launch) -> Self {
        theme::install(context);
        let playing = Arc::new(AtomicBool::new(false));
        let no_graphics_card = cfg!(target_os = "linux") && !std::path::Path::new("/dev/dri").exists();
        let frame = if no_graphics_card { SOFTWARE_FRAME } else { FRAME };
        let (to_wake, is_playing) = (context.clone(), playing.clone());
        let wake: Wake = Arc::new(move || {
            to_wake.request_repaint_after(if is_playing.load(Ordering::Relaxed) { frame } else { FRAME / 16 })
        });
        let recoverable = launch.recovery.as_deref().and_then(recovery::abandoned);
        let mut files = Files::new(wake.clone(), launch.recovery);
        files.open(launch.target.unwrap_or_else(|| PRESETS[0].name.into()));
        let preferences = storage.and_then(|storage| eframe::get_value(storage, eframe::APP_KEY)).unwrap_or_default();
        let (session, dialog, notice, after_saving) = (None, None, None, None);
        Self {
            session,
            guide: None,
            presenter: None,
            files,
            dialog,
            notice,
            preferences,
            recoverable,
            after_saving,
            quitting: false,
            threads: launch.threads,
            wake,
            playing,
        }
    }

    /// The state of training, once it shows the effect of everything that was asked.
    #[cfg(feature = "internals")]
    pub fn update(&self) -> Option<&crate::runner::Update> {
        let session =
            self.session.as_ref().filter(|session| session.scene.actions.is_empty() && !self.files.is_busy())?;
        Some(&session.scene.update).filter(|update| session.runner.is_current(update))
    }

    /// The open step of a lesson, once it is up to date.
    #[cfg(feature = "internals")]
    pub fn lesson_reading(&self) -> Option<&Result<crate::lesson::Reading, String>> {
        self.update().and(self.guide.as_ref()?.reading())
    }

    /// The rows seen by the snapshot on screen.
    #[cfg(feature = "internals")]
    pub fn rows_on_screen(&self) -> Option<u64> {
        Some(self.session.as_ref()?.scene.snapshot()?.rows)
    }

    /// Takes in news from the background. It runs even while the window is hidden.
    pub fn listen(&mut self, context: &Context) {
        while let Some(outcome) = self.files.poll() {
            self.take(outcome, context);
        }
        if let Some(session) = &mut self.session {
            session.listen();
            session.scene.presenting = self.presenter.is_some();
            self.guide.iter_mut().for_each(|guide| guide.update(session));
            self.playing.store(session.scene.update.playing, Ordering::Relaxed);
            self.files.keep_recovery_copy(session);
        }
        if context.input(|input| input.viewport().close_requested()) && !self.quitting {
            context.send_viewport_cmd(ViewportCommand::CancelClose);
            self.act(Action::Leave(Departure::Quit), context);
        }
    }

    pub fn show(&mut self, ui: &mut Ui) {
        let context = ui.ctx().clone();
        let dropped = ui.input(|input| input.raw.dropped_files.first().map(|file| file.path().to_owned()));
        let mut actions: Vec<Action> = dropped.map(|path| Action::Leave(Departure::Open(path))).into_iter().collect();
        if self.dialog.is_none() {
            keys::read(&context, self.session.as_mut().map(|session| &mut session.scene), &mut actions);
        }
        match self.presenter.as_mut().zip(self.session.as_mut()) {
            Some((presenter, session)) => presenter.top_bar(ui, session),
            None => {
                let scene = self.session.as_mut().map(|session| &mut session.scene);
                Panel::top("top").show(ui, |ui| panels::top_bar(ui, scene, &mut self.preferences, &mut actions));
            }
        }
        self.notices(ui, &mut actions);
        match &mut self.session {
            Some(session) => match (&mut self.guide, &self.presenter) {
                (Some(guide), _) => guide.ui(ui, session),
                (None, Some(presenter)) => session.panels.only(ui, &mut session.scene, presenter.views()),
                (None, None) => session.panels.ui(ui, &mut session.scene),
            },
            None => {
                _ = CentralPanel::default()
                    .show(ui, |ui| ui.weak("Choose a preset above, or open a file from the File menu."))
            }
        }
        let scene = self.session.as_mut().map(|session| &mut session.scene);
        if let Some(answer) =
            self.dialog.as_mut().and_then(|dialog| dialog.ui(&context, scene, &self.wake, self.files.is_busy()))
        {
            self.answer(answer, &context);
        }
        loop {
            actions.extend(self.session.iter_mut().flat_map(|session| session.scene.actions.drain(..)));
            if actions.is_empty() {
                break;
            }
            actions.drain(..).for_each(|action| self.act(action, &context));
            context.request_repaint();
        }
    }
}

impl eframe::App for App {
    fn logic(&mut self, context: &Context, _: &mut eframe::Frame) {
        self.listen(context);
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        self.show(ui);
    }

    fn save(&mut self, storage: &mut dyn eframe::Storage) {
        eframe::set_value(storage, eframe::APP_KEY, &self.preferences);
    }
}
