//! Takes up what has been opened or saved in the background.

use std::path::PathBuf;
use std::time::Duration;

use egui::{Context, ViewportCommand};

use super::App;
use crate::gui::dialogs::Dialog;
use crate::gui::files::Outcome;
use crate::gui::guide::Guide;
use crate::gui::scene::{Action, Notice};
use crate::gui::session::Session;
use crate::runner::{Command, Options};
use crate::store::Opened;

const RECENT_FILES: usize = 8;

impl App {
    pub(super) fn take(&mut self, outcome: Outcome, context: &Context) {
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
        let differs = |build: &crate::history::Build| {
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
