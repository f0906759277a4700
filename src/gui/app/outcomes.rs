//! Handles the results of opening and saving in the background.

use std::path::PathBuf;

use egui::{Context, ViewportCommand};

use super::App;
use crate::gui::action::{Departure, Notice};
use crate::gui::dialogs::OpenDialog;
use crate::gui::file_action::FileAction;
use crate::gui::files::{Found, Loaded, Outcome, Saved};
use crate::gui::guide::Guide;
use crate::gui::session::Session;
use crate::gui::unsaved::Baseline;
use crate::gui::view_work::Sketch;
use crate::lesson::Bookmark;
use rbmscope_core::dataset::Dataset;
use rbmscope_core::settings::CORRECTIONS;
use rbmscope_lab::experiment::View;
use rbmscope_lab::experiment::presets::PRESETS;
use rbmscope_lab::history::Record;
use rbmscope_lab::runner::{Command, Options};
use rbmscope_lab::store::Opened;
use rbmscope_lab::store::link::ScreenState;
use rbmscope_lab::store::recovery::RecoveryCopy;
use rbmscope_platform::ABILITIES;

const RECENT_FILES: usize = 8;

impl App {
    pub(super) fn take(&mut self, outcome: Outcome, context: &Context) {
        if !matches!(
            outcome,
            Outcome::Failed(_) | Outcome::Found(Found::LacksData(_))
        ) {
            self.dialog
                .take_if(|dialog| matches!(dialog, OpenDialog::Path(dialog) if dialog.is_waiting));
        }
        let mut saved_whole = None;
        match outcome {
            Outcome::Failed(message) => self.fail(message),
            Outcome::Found(Found::LacksData(awaited)) => self.fail(format!(
                "A link carries no data. This one needs {}: drop that on the window, or open it.",
                awaited.names.join(" and ")
            )),
            Outcome::Found(Found::Loaded(loaded)) => {
                if let Some(departure) = self.confirm_departure() {
                    self.begin(*loaded, &departure, context);
                }
            }
            Outcome::Found(Found::Data { experiment, path }) => {
                self.dialog = Some(OpenDialog::preview(*experiment, Some(path)))
            }
            Outcome::Saved(saved) => {
                saved_whole = saved
                    .file_action
                    .saves_results()
                    .then(|| saved.edits.clone());
                self.note_save(saved);
            }
            Outcome::Mask { path, mask } => self
                .session
                .iter_mut()
                .for_each(|session| session.scene.use_mask(&path, mask.clone())),
        }
        if std::mem::take(&mut self.is_save_queued) {
            self.save();
        } else {
            self.leave_after_save(saved_whole);
        }
    }

    fn fail(&mut self, message: String) {
        self.gate.stay();
        match &mut self.dialog {
            Some(OpenDialog::Path(dialog)) if dialog.is_waiting => {
                dialog.is_waiting = false;
                dialog.trouble = Some(message);
            }
            Some(OpenDialog::Preview(dialog)) => dialog.trouble = Some(message),
            _ => self.notice = Some(Notice::Trouble(message)),
        }
    }

    fn note_save(&mut self, saved: Saved) {
        self.notice = Some(Notice::News(crate::gui::system::news_of_save(&saved.path)));
        let Some(session) = &mut self.session else {
            return;
        };
        if !ABILITIES.confirms_saves && session.unsaved().any() {
            self.recovery.keep_after_save();
        }
        if saved.file_action.saves_results() {
            session.saved_views = saved.edits.views;
        }
        if let Some(guide) = &mut self.guide
            && (saved.file_action.saves_results() || saved.file_action == FileAction::HandIn)
        {
            guide.saved_answers = saved.edits.answers;
        }
        match saved.file_action {
            // A hand-in holds links that reproduce the run, so the experiment counts as saved.
            FileAction::HandIn => {
                return session.baseline = Baseline::of(saved.record.experiment.clone());
            }
            FileAction::SaveFolder | FileAction::SaveArchive => {
                session.baseline.saved_as_folder(&saved.record)
            }
            FileAction::SaveExperiment => session.baseline.saved_as_experiment_file(&saved.record),
            _ => return,
        }
        self.remember(saved.canonical_path);
    }

    /// Works out which parts of a newly loaded experiment are already stored, and so need no saving.
    fn baseline_of(&self, opened: &Opened, departure: &Departure) -> Baseline {
        let experiment = &opened.record.experiment;
        let is_corrected = CORRECTIONS
            .iter()
            .any(|&key| experiment.shared.given(key).is_some());
        match (departure, &self.session, &self.guide) {
            (Departure::Open(path), ..) if self.recovery.is_copy(path) => Baseline::default(),
            (Departure::Data { .. }, ..) if is_corrected => Baseline::default(),
            (Departure::Restart(_), Some(session), _) => session.baseline.after_restart(),
            (Departure::Step { place, round, .. }, _, Some(guide)) => guide
                .given_experiment(*place, *round)
                .map(|given| Baseline::of(given.into()))
                .unwrap_or_default(),
            _ if opened.folder.is_some() || opened.record.runs.iter().any(|run| run.rows > 0) => {
                Baseline::of_folder(&opened.record)
            }
            _ => Baseline::of(experiment.clone()),
        }
    }

    /// Replaces the open experiment with the loaded one. A restart keeps the view, and stays paused if
    /// training was paused.
    fn begin(&mut self, loaded: Loaded, departure: &Departure, context: &Context) {
        let baseline = self.baseline_of(&loaded.opened, departure);
        let Opened { record, folder } = loaded.opened;
        self.notice = notice_on_opening(&record);
        let stored = record
            .bookmark
            .as_deref()
            .map(|json| Bookmark::from_json(json, &record.experiment))
            .transpose()
            .unwrap_or_else(|cause| {
                self.notice = Some(Notice::Trouble(format!(
                    "The results are whole, but their lesson cannot be opened: {cause}."
                )));
                None
            });
        // The Slow motion view needs a paused run.
        let mut play = record.runs.iter().all(|run| run.rows == 0)
            && record.experiment.view != View::SlowMotion;
        let options = Options {
            history_bytes: self.preferences.history_megabytes << 20,
            ..Options::watched(self.threads)
        };
        let mut session = match Session::new(record, baseline, options, &self.wake) {
            Ok(session) => session,
            Err(error) => {
                return self.notice = Some(Notice::Trouble(format!("Cannot train: {error}.")));
            }
        };
        session.scene.restore(&loaded.showing);
        session.scene.trials = self.files.take_trials();
        if let Some(json) = session.scene.record.view_work.clone()
            && let Err(cause) = session.restore_view_work(&json)
        {
            self.notice = Some(Notice::Trouble(format!(
                "The results are whole, but their sketch and estimates cannot be read: {cause}."
            )));
        }
        self.recovery.leave(self.session.as_ref());
        if let Departure::Open(path) = departure
            && self.recovery.is_copy(path)
        {
            self.files.set_folder(None);
            self.recovery.take_over(RecoveryCopy::of(path, folder));
        } else {
            self.files.set_folder(folder);
            session.saved_views = session.edit_mark().views;
            self.remember(loaded.canonical_path);
        }
        match (departure, &mut self.guide) {
            (Departure::Step { place, round, .. }, Some(guide)) => guide.turn_to(*place, *round),
            (Departure::Restart(_), guide) => guide.iter_mut().for_each(Guide::start_step_again),
            _ => {
                let ScreenState { step, round, .. } = loaded.showing;
                let fresh = loaded
                    .lesson
                    .map(|lesson| Bookmark::new(lesson, step, round));
                let is_saved =
                    !matches!(departure, Departure::Open(path) if self.recovery.is_copy(path));
                self.guide = stored
                    .or(fresh)
                    .map(|bookmark| Guide::new(bookmark, is_saved));
                session.scene.has_welcome = loaded.fragment == PRESETS[0].name;
                self.fragment = loaded.fragment;
            }
        }
        if let Some(guide) = &mut self.guide {
            play = false;
            guide.enter(&mut session);
        } else if let (Some(Session { scene, panels, .. }), Departure::Restart(_)) =
            (&self.session, departure)
        {
            let data = &session.scene.record.inputs.data;
            let sketch = panels
                .panes
                .draw
                .own_sketch
                .clone()
                .filter(|sketch| !is_last_row(sketch, data));
            session.panels.panes.draw.restore(sketch, data.pixels());
            session.scene.baseline = scene.baseline.clone();
            // Trials pause the previous experiment, so its paused state may not be the user's choice.
            let was_tried = !session.scene.trials.is_empty();
            play = scene.update.playing || scene.record.is_done() || was_tried;
            if !was_tried && session.scene.record.experiment.has_choices() {
                session.scene.trials = scene.trials.clone();
            }
            session.scene.selected = scene.selected.clone();
            session.scene.lens = scene.lens;
            session.scene.tab = scene.tab;
            session.scene.has_welcome = scene.has_welcome;
            session.scene.formula_kind = scene.formula_kind;
            session.scene.pace = scene.pace;
            session.send(Command::Pace(scene.pace));
        }
        if !loaded.showing.paused_at.is_empty() {
            session.send(Command::CatchUp(loaded.showing.paused_at));
            let news = "This link stops where its sender had paused. Play trains on from there.";
            self.notice = Some(Notice::News(news.to_owned()));
        } else if play {
            session.send(Command::Play);
        }
        session.listen();
        self.dialog
            .take_if(|dialog| !matches!(dialog, OpenDialog::Keys | OpenDialog::Gallery(_)));
        self.session = Some(session);
        context.send_viewport_cmd(ViewportCommand::Title(self.title()));
    }

    fn remember(&mut self, path: Option<PathBuf>) {
        if let Some(path) = path.filter(|_| ABILITIES.has_folders) {
            let recent = &mut self.preferences.recent;
            recent.retain(|other| *other != path);
            recent.insert(0, path);
            recent.truncate(RECENT_FILES);
        }
    }
}

/// True if the sketch is the last training row, which means that it was just added to the drawings.
fn is_last_row(sketch: &Sketch, data: &Dataset) -> bool {
    let Some(rows) = data.training_bits() else {
        return false;
    };
    let last = (0..data.pixels()).map(|pixel| Some(rows.get(rows.len() - 1, pixel)));
    last.eq(sketch.iter().copied())
}

/// Reports problems in the stored results. If there are none, warns if another build made the results.
fn notice_on_opening(record: &Record) -> Option<Notice> {
    if !record.notices.is_empty() {
        return Some(Notice::Trouble(record.notices.join("\n")));
    }
    let build = record.other_build.as_ref()?;
    let news = format!(
        "These results were made by {build}. You can rewind to their kept moments and train on, but with other \
         random draws than that program would have made."
    );
    Some(Notice::News(news))
}
