//! The program: the open experiment, its files, its dialogs and its notices.

mod actions;
mod leaving;
mod notices;
#[cfg(feature = "internals")]
mod observing;
mod outcomes;
mod outline;
mod pace;

use std::path::PathBuf;

use egui::{CentralPanel, Context, Panel, Ui};

use self::leaving::UnsavedWorkGuard;
use self::pace::Pace;
use super::action::{Action, Departure, DisplayChange, Notice};
use super::dialogs::{Answer, OpenDialog, choices};
use super::failures::Failures;
use super::file_action::main_file;
use super::files::Files;
use super::guide::Guide;
use super::preferences::Preferences;
use super::presenter::Presenter;
use super::recovery::Recovery;
use super::session::Session;
use super::{keys, panels, theme, touch};
use rbmscope_lab::experiment::presets::PRESETS;
use rbmscope_lab::runner::{Command, Wake};

pub struct Launch {
    /// What to open at launch. `None` opens the first preset.
    pub target: Option<PathBuf>,
    pub threads: usize,
    /// Where recovery copies are kept.
    pub recovery: Option<PathBuf>,
}

pub struct App {
    session: Option<Session>,
    guide: Option<Guide>,
    presenter: Option<Presenter>,
    files: Files,
    recovery: Recovery,
    gate: UnsavedWorkGuard,
    /// True if the user asked to save while another save was running.
    is_save_queued: bool,
    dialog: Option<OpenDialog>,
    notice: Option<Notice>,
    failures: Failures,
    preferences: Preferences,
    /// The URL fragment of a link that opens this experiment in its original state. It is empty if
    /// there is no such link.
    fragment: String,
    threads: usize,
    wake: Wake,
    pace: Pace,
}

impl App {
    pub fn new(context: &Context, storage: Option<&dyn eframe::Storage>, launch: Launch) -> Self {
        theme::install(context);
        let (reports, failures) = Failures::new();
        let pace = Pace::new(context, crate::gui::system::has_graphics_card(), reports);
        let wake = pace.wake();
        let preferences = storage
            .and_then(|storage| eframe::get_value(storage, eframe::APP_KEY))
            .unwrap_or_default();
        let mut app = Self {
            session: None,
            guide: None,
            presenter: None,
            files: Files::new(wake.clone()),
            recovery: Recovery::new(wake.clone(), launch.recovery),
            gate: UnsavedWorkGuard::default(),
            is_save_queued: false,
            dialog: None,
            notice: None,
            failures,
            preferences,
            fragment: String::new(),
            threads: launch.threads,
            wake,
            pace,
        };
        app.leave(Departure::Open(
            launch.target.unwrap_or_else(|| PRESETS[0].name.into()),
        ));
        app
    }

    pub fn open_dropped(&mut self, paths: Vec<PathBuf>) {
        if let Some(path) = main_file(paths) {
            self.leave(Departure::Open(path));
        }
    }

    pub fn title(&self) -> String {
        let name = self
            .session
            .as_ref()
            .map(|session| &session.scene.record.experiment.name);
        name.map_or("rbmscope".to_owned(), |name| format!("{name} – rbmscope"))
    }

    pub fn save_preferences(&self, storage: &mut dyn eframe::Storage) {
        eframe::set_value(storage, eframe::APP_KEY, &self.preferences);
    }

    /// Processes updates from background work. It runs even while the window is hidden.
    pub fn listen(&mut self, context: &Context) {
        if let Some(session) = &mut self.session {
            session.listen();
        }
        while let Some(outcome) = self.files.poll() {
            self.take(outcome, context);
        }
        if let Some(session) = &mut self.session {
            // Pause training, because the trials that choose settings need every core.
            if session.scene.update.playing && self.files.trials_under_way(context).is_some() {
                session.send(Command::Pause);
            }
            session.scene.presenting = self.presenter.is_some();
            if let Some(guide) = &mut self.guide {
                guide.update(session);
                self.preferences
                    .finished
                    .extend(guide.finished().map(str::to_owned));
            }
            self.pace.follow(session.scene.update.playing);
        }
        self.recovery.poll();
        self.failures.listen();
        self.attend_to_closing(context);
    }

    pub fn show(&mut self, ui: &mut Ui) {
        if self.gate.is_closing() {
            CentralPanel::default().show(ui, |ui| ui.weak("Closing…"));
            return;
        }
        let context = ui.ctx().clone();
        if touch::is_one_column(&context) {
            // Fingers need larger buttons.
            ui.spacing_mut().interact_size.y = 28.0;
        }
        self.open_dropped(ui.input(|input| {
            input
                .raw
                .dropped_files
                .iter()
                .map(|file| file.path().to_owned())
                .collect()
        }));
        let mut actions = Vec::from_iter(keys::quit(&context));
        keys::keep_place(&context);
        let is_trying = self.files.trials_under_way(&context).is_some();
        if self.dialog.is_none() && !self.gate.is_asking() && !is_trying {
            keys::read(
                &context,
                self.session.as_mut().map(|session| &mut session.scene),
                &mut actions,
            );
        } else if self.files.is_saving() {
            actions.extend(keys::save(&context));
        }
        match self.presenter.as_mut().zip(self.session.as_mut()) {
            Some((presenter, session)) => presenter.top_bar(ui, session),
            None => {
                let scene = self.session.as_ref().map(|session| &session.scene);
                Panel::top("top").show(ui, |ui| {
                    panels::top_bar(ui, scene, &mut self.preferences, &mut actions)
                });
            }
        }
        self.notices(ui, &mut actions);
        match &mut self.session {
            Some(session) => match (&mut self.guide, &self.presenter) {
                (Some(guide), _) => guide.ui(ui, session),
                (None, Some(presenter)) => {
                    session.panels.only(ui, &session.scene, presenter.views())
                }
                (None, None) => session.panels.ui(ui, &session.scene),
            },
            None => {
                _ = CentralPanel::default().show(ui, |ui| {
                    ui.weak("Choose a preset above, or open a file from the File menu.")
                })
            }
        }
        // An open dialog is hidden while the user is asked to save, so that cancelling returns to it unchanged.
        if self.gate.is_asking() {
            self.ask_to_save(&context);
        } else if let Some((trials, share)) = self.files.trials_under_way(&context) {
            if choices::progress(&context, trials, share) {
                self.answer(Answer::StopOpening);
            }
        } else if let Some(dialog) = &mut self.dialog {
            let scene = self.session.as_ref().map(|session| &session.scene);
            if let Some(answer) = dialog.ui(
                &context,
                scene,
                &mut self.preferences,
                &self.wake,
                self.files.is_busy(),
            ) {
                self.answer(answer);
            }
        }
        loop {
            actions.extend(
                self.session
                    .iter()
                    .flat_map(|session| session.scene.actions.take()),
            );
            if actions.is_empty() {
                break;
            }
            // A stationary pointer sends `PointAt` in every frame, so that action must not request another frame.
            if !actions
                .iter()
                .all(|action| matches!(action, Action::Display(DisplayChange::PointAt(_))))
            {
                context.request_repaint();
            }
            actions
                .drain(..)
                .for_each(|action| self.act(action, &context));
        }
    }
}

impl eframe::App for App {
    fn raw_input_hook(&mut self, context: &Context, input: &mut egui::RawInput) {
        touch::adapt_input(context, input);
    }

    fn logic(&mut self, context: &Context, _: &mut eframe::Frame) {
        self.listen(context);
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        self.show(ui);
    }

    fn save(&mut self, storage: &mut dyn eframe::Storage) {
        self.save_preferences(storage);
    }
}
