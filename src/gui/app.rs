//! The program: the open experiment, its files, its dialogs and its notices.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use egui::{CentralPanel, Context, Panel, ProgressBar, Ui, ViewportCommand};
use serde::{Deserialize, Serialize};

use super::dialogs::{Answer, Dialog};
use super::files::{Errand, Files, Outcome};
use super::guide::Guide;
use super::presenter::Presenter;
use super::scene::{Action, Departure, Notice};
use super::session::Session;
use super::{keys, panels, theme};
use crate::experiment::presets::PRESETS;
use crate::runner::{Command, DEFAULT_HISTORY_BYTES, Options, Wake};
use crate::store::{Opened, recovery};

/// While training, frames that nobody's hand asks for come no faster than this.
const FRAME: Duration = Duration::from_millis(80);
/// Without a graphics card, each frame takes the cores away from training.
const SOFTWARE_FRAME: Duration = Duration::from_millis(220);
const RECENT_FILES: usize = 8;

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

    fn notices(&mut self, ui: &mut Ui, actions: &mut Vec<Action>) {
        let bar = |ui: &mut Ui, id: &'static str, add: &mut dyn FnMut(&mut Ui)| {
            _ = Panel::top(id).show(ui, |ui| ui.horizontal_wrapped(add))
        };
        if let Some(copy) = self.recoverable.clone() {
            bar(ui, "recovery", &mut |ui| {
                ui.label("rbmscope did not close properly last time, and kept a copy of the unsaved work.");
                if ui.button("Recover it").clicked() {
                    actions.push(Action::Leave(Departure::Open(copy.clone())));
                    self.recoverable = None;
                } else if ui.button("Discard it").clicked() {
                    recovery::discard(&copy);
                    self.recoverable = None;
                }
            });
        }
        if let Some((doing, progress)) = self.files.slow_opening(ui.ctx()) {
            bar(ui, "opening", &mut |ui| {
                ui.label(&doing);
                ui.add(ProgressBar::new(progress).desired_width(240.0).show_percentage());
                if ui.button("Cancel opening").clicked() {
                    self.files.cancel_opening();
                }
            });
        }
        if let Some(notice) = self.notice.clone() {
            bar(ui, "notice", &mut |ui| {
                match &notice {
                    Notice::News(text) => ui.label(text),
                    Notice::Trouble(text) => ui.colored_label(ui.visuals().error_fg_color, format!("⚠ {text}")),
                };
                if ui.button("Dismiss").clicked() {
                    self.notice = None;
                }
            });
        }
    }

    fn act(&mut self, action: Action, context: &Context) {
        match (action, &mut self.session) {
            (Action::Show(dialog), _) => self.dialog = Some(dialog),
            (Action::ShowGallery, _) => self.dialog = Some(Dialog::gallery(self.threads)),
            (Action::Tell(notice), _) => self.notice = Some(notice),
            (Action::Leave(departure), _) if self.files.is_saving() => self.after_saving = Some(departure),
            (Action::Leave(departure), Some(session)) if session.has_unsaved_work() => {
                self.dialog = Some(Dialog::Unsaved(departure))
            }
            (Action::Leave(departure), _) => self.leave(departure, context),
            (Action::Send(command), Some(session)) => session.send(command),
            (Action::Change(edit), Some(session)) => session.change(edit),
            (Action::TogglePlay, Some(session)) => {
                session.toggle_play(self.guide.as_ref().and_then(|guide| guide.stop_for(session)))
            }
            (Action::Restart(experiment), session) => {
                self.files.start(*experiment, None, session.as_ref().map(|session| session.scene.record.as_ref()))
            }
            (Action::LeaveLesson, Some(session)) => {
                (self.guide, session.scene.in_lesson, session.edited) = (None, false, false);
                session.send(Command::Pace(session.scene.pace));
            }
            (Action::TogglePresenter, Some(session)) => match self.presenter.take() {
                Some(presenter) => presenter.end(context),
                None => self.presenter = Some(Presenter::begin(context, &session.scene)),
            },
            (Action::Save, Some(session)) => {
                if !self.files.save_again(session) {
                    self.dialog = Some(Dialog::path(Errand::SaveFolder, &session.scene));
                }
            }
            (_, None) => {}
        }
    }

    fn answer(&mut self, answer: Answer, context: &Context) {
        match (answer, &mut self.session) {
            // The dialog stays until the outcome is known, to show a failure beside the path.
            (Answer::Path(errand, path), session) => return self.files.run(errand, path, session.as_mut()),
            (Answer::Start(experiment, path), session) => {
                return self.files.start(*experiment, path, session.as_ref().map(|session| &*session.scene.record));
            }
            (Answer::StopOpening, _) => return self.files.cancel_opening(),
            (Answer::SaveThen(departure), _) => {
                (self.dialog, self.after_saving) = (None, Some(departure));
                return self.act(Action::Save, context);
            }
            (Answer::Ask(departure), _) => {
                self.dialog = None;
                return self.act(Action::Leave(departure), context);
            }
            (Answer::Leave(departure), _) => self.leave(departure, context),
            (Answer::Closed, _) => self.after_saving = None,
        }
        self.dialog = None;
    }

    fn leave(&mut self, departure: Departure, context: &Context) {
        match departure {
            Departure::Open(path) => self.files.open(path),
            Departure::Browse => self.dialog = Some(Dialog::open()),
            Departure::Quit => {
                // The zoom is remembered for the next launch.
                self.presenter.take().into_iter().for_each(|presenter| presenter.end(context));
                self.quitting = true;
                self.files.discard_recovery_copy();
                context.send_viewport_cmd(ViewportCommand::Close);
            }
        }
    }

    fn take(&mut self, outcome: Outcome, context: &Context) {
        if let Outcome::Failed(message) = outcome {
            self.after_saving = None;
            match &mut self.dialog {
                Some(Dialog::Path(dialog)) => dialog.trouble = Some(message),
                Some(Dialog::Preview(dialog)) => dialog.trouble = Some(message),
                _ => self.notice = Some(Notice::Trouble(message)),
            }
            return;
        }
        self.dialog.take_if(|dialog| matches!(dialog, Dialog::Path(_)));
        match outcome {
            Outcome::Opened { opened, path, recovered } => {
                self.guide.take_if(|_| path.is_some());
                self.begin(*opened, path.is_none(), context);
                self.session.iter_mut().for_each(|session| session.edited |= recovered);
                path.filter(|_| !recovered).into_iter().for_each(|path| self.remember(path));
            }
            Outcome::Data { experiment, path } => self.dialog = Some(Dialog::preview(*experiment, Some(path))),
            Outcome::Lesson { lesson, path } => {
                let (guide, start) = Guide::new(lesson);
                self.guide = Some(guide);
                start.into_iter().for_each(|start| self.act(start, context));
                self.remember(path);
            }
            Outcome::Saved { path, is_work } => {
                self.notice = Some(Notice::News(format!("Saved {}.", path.display())));
                if is_work {
                    self.session
                        .iter_mut()
                        .for_each(|session| (session.edited, session.worked) = (false, Duration::ZERO));
                    self.remember(path);
                }
                self.after_saving.take().into_iter().for_each(|departure| self.act(Action::Leave(departure), context));
            }
            Outcome::Mask { path, mask } => {
                self.session.iter_mut().for_each(|session| session.scene.use_mask(&path, mask.clone()))
            }
            Outcome::Failed(_) => {}
        }
    }

    /// A restart keeps the view, and stays paused if it was.
    fn begin(&mut self, Opened { record, .. }: Opened, is_restart: bool, context: &Context) {
        context.send_viewport_cmd(ViewportCommand::Title(format!("{} – rbmscope", record.experiment.name)));
        let differs = |build: &String| {
            format!(
                "These results were made by {build}, so further training and forks agree with them only statistically."
            )
        };
        self.notice = record.other_build.as_ref().map(|build| Notice::News(differs(build)));
        let mut play = record.runs.iter().all(|run| run.rows == 0);
        let options =
            Options { history_bytes: self.preferences.history_megabytes << 20, ..Options::watched(self.threads) };
        let mut session = match Session::new(record, options, &self.wake) {
            Ok(session) => session,
            Err(error) => {
                return self.notice = Some(Notice::Trouble(format!("Cannot start the training threads: {error}")));
            }
        };
        if let Some(guide) = &mut self.guide {
            play = false;
            guide.enter(&mut session);
        } else if let Some(Session { scene, edited, .. }) = self.session.take().filter(|_| is_restart) {
            play = scene.update.playing || scene.record.is_done();
            let new = &mut session.scene;
            (new.selected, new.lens, new.tab, new.pace, session.edited) =
                (scene.selected, scene.lens, scene.tab, scene.pace, edited);
            session.send(Command::Pace(scene.pace));
        }
        if play {
            session.send(Command::Play);
        }
        self.dialog.take_if(|dialog| !matches!(dialog, Dialog::Keys | Dialog::Gallery(_)));
        self.session = Some(session);
    }

    fn remember(&mut self, path: PathBuf) {
        if let Ok(path) = path.canonicalize() {
            let recent = &mut self.preferences.recent;
            recent.retain(|other| *other != path);
            recent.insert(0, path);
            recent.truncate(RECENT_FILES);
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
