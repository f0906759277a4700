//! Carries out what panels ask for and what dialogs answer.

use std::path::PathBuf;

use egui::Context;

use super::App;
use crate::gui::action::DisplayChange;
use crate::gui::action::{Action, Departure, Notice};
use crate::gui::dialogs::{Answer, OpenDialog};
use crate::gui::file_action::FileAction;
use crate::gui::guide::Guide;
use crate::gui::presenter::Presenter;
use rbmscope_lab::experiment::Revision;
use rbmscope_lab::history::Record;
use rbmscope_lab::runner::Command;
use rbmscope_platform::fs;

impl App {
    pub(super) fn act(&mut self, action: Action, context: &Context) {
        match (action, &mut self.session) {
            (Action::Show(dialog), session) => {
                let scene = session.as_ref().map(|session| &session.scene);
                self.dialog = OpenDialog::new(dialog, context, scene, self.threads);
            }
            (Action::Tell(Notice::Trouble(text)), _) if self.failures.is_showing(&text) => {}
            (Action::Tell(notice), _) => self.notice = Some(notice),
            (Action::Leave(departure), _) => self.leave(departure),
            (Action::Send(Command::Revise(Revision::Remove { arm })), Some(session))
                if has_results(&session.scene.record, &arm) =>
            {
                self.dialog = Some(OpenDialog::Remove)
            }
            (Action::DiscardResults(revision), Some(session)) => {
                session.send(Command::Revise(revision))
            }
            (Action::Send(command), Some(session)) => session.send(command),
            (Action::Display(change), Some(session)) => session.scene.apply(change),
            (Action::Change(edit), Some(session)) => session.change(edit, |command| command),
            (Action::UndoableChange(edit), Some(session)) => {
                session
                    .panels
                    .panes
                    .paint_wiring
                    .note_edit(session.scene.key().arm);
                session.change(edit, |command| Command::Undoable(command.into()))
            }
            (Action::EditFormula(kind), Some(session)) => {
                let scene = &mut session.scene;
                session
                    .panels
                    .panes
                    .formula
                    .take_from(scene, kind, &scene.settings());
                scene.apply(DisplayChange::FormulaKind(kind));
            }
            (Action::TogglePlay, Some(session)) => session.toggle_play(
                self.guide
                    .as_ref()
                    .and_then(|guide| guide.stop_for(session)),
            ),
            (Action::Play, Some(session)) => session.play(
                self.guide
                    .as_ref()
                    .and_then(|guide| guide.stop_for(session)),
            ),
            (Action::HandIn, _) => {
                self.dialog = self
                    .guide
                    .as_ref()
                    .map(|guide| OpenDialog::hand_in(guide.file_name()))
            }
            (Action::TogglePresenter, Some(session)) => match self.presenter.take() {
                Some(presenter) => presenter.end(context),
                None => self.presenter = Some(Presenter::begin(context, &session.scene)),
            },
            (Action::CopyLink, Some(session)) => {
                let step = self.guide.as_ref().map(Guide::step_to_link);
                self.dialog = Some(OpenDialog::link(&session.scene, step));
            }
            (Action::Save, _) => self.save(),
            (_, None) => {}
        }
    }

    /// Handles a dialog's answer. An open or save dialog stays up until the work ends, so that it can show an error
    /// beside the typed path.
    pub(super) fn answer(&mut self, answer: Answer) {
        match answer {
            Answer::Path(file_action, path) => self.use_path(file_action, path),
            Answer::StopOpening => self.files.cancel_opening(),
            Answer::Leave(departure) => {
                self.dialog
                    .take_if(|dialog| matches!(dialog, OpenDialog::Gallery(_)));
                self.leave(departure);
            }
            Answer::Closed => {
                self.dialog = None;
                self.gate.stay();
            }
        }
    }

    /// Saves where the results were saved before, or asks where.
    pub(super) fn save(&mut self) {
        let Some(session) = &self.session else { return };
        if self.files.is_saving() {
            self.is_save_queued = true;
        } else if let Some((file_action, path)) = self.files.destination() {
            self.use_path(file_action, path);
        } else {
            self.dialog = Some(OpenDialog::path(
                FileAction::USUAL_SAVE,
                Some(&session.scene),
            ));
        }
    }

    fn use_path(&mut self, file_action: FileAction, path: PathBuf) {
        match (file_action, &mut self.session) {
            (FileAction::Open, _) => self.leave(Departure::Open(path)),
            (_, None) => self.dialog = None,
            (FileAction::ChooseData, Some(session)) => {
                let path = fs::absolute(&path).unwrap_or(path);
                match session.scene.with_source(&path.to_string_lossy()) {
                    Ok(experiment) => self.dialog = Some(OpenDialog::preview(experiment, None)),
                    Err(error) => session.scene.trouble(error),
                }
            }
            (FileAction::LoadMask, Some(session)) => self.files.load_mask(path, &session.scene),
            (_, Some(session)) => {
                if self.gate.is_waiting_for_save() {
                    session.add_unused_stencil();
                }
                let site =
                    crate::gui::system::own_site().unwrap_or_else(|| self.preferences.site.clone());
                self.files.save(file_action, path, session, site);
            }
        }
    }
}

/// Whether any seed of the arm has trained.
fn has_results(record: &Record, arm: &str) -> bool {
    let runs = record
        .experiment
        .arm_index(arm)
        .map(|arm| &record.runs[record.runs_of(arm)]);
    runs.unwrap_or_default().iter().any(|run| run.rows > 0)
}
