//! Carries out what panels ask for and what dialogs answer.

use egui::{Context, ViewportCommand};

use super::App;
use crate::gui::dialogs::{Answer, Dialog};
use crate::gui::files::Errand;
use crate::gui::presenter::Presenter;
use crate::gui::scene::{Action, Departure};
use crate::runner::Command;

impl App {
    pub(super) fn act(&mut self, action: Action, context: &Context) {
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

    pub(super) fn answer(&mut self, answer: Answer, context: &Context) {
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
}
