//! Asks for a path. It can always be typed, since some desktops have no file chooser.

use std::path::PathBuf;

use egui::Ui;

use super::browse::{Browser, Wanted, typed_path};
use super::parts::{Answer, buttons, opening, question, text_field};
use crate::gui::file_action::FileAction;
use crate::gui::scene::Scene;
use crate::runner::Wake;

pub struct PathDialog {
    file_action: FileAction,
    text: String,
    pub trouble: Option<String>,
    /// Whether a path has been given, so that the next outcome is this dialog's.
    pub is_waiting: bool,
    browser: Browser,
}

impl PathDialog {
    pub fn new(file_action: FileAction, scene: Option<&Scene>) -> Self {
        let arm = scene.map(|scene| scene.key().arm).unwrap_or_default();
        let name = match file_action {
            FileAction::SaveFolder => "results".to_owned(),
            FileAction::SaveExperiment => "experiment.toml".to_owned(),
            FileAction::SaveModel => format!("{arm}.npz"),
            FileAction::SaveFeatures => format!("{arm}-features.npz"),
            FileAction::SaveMask => format!("{arm}-mask.csv"),
            FileAction::Open | FileAction::ChooseData | FileAction::LoadMask => String::new(),
        };
        let text = std::path::absolute(name)
            .map(|path| path.display().to_string())
            .unwrap_or_default();
        Self {
            file_action,
            text,
            trouble: None,
            is_waiting: false,
            browser: Browser::default(),
        }
    }

    pub fn ui(&mut self, ui: &mut Ui, wake: &Wake, busy: bool) -> Option<Answer> {
        question(ui, self.file_action.title(), self.file_action.tip());
        let entered = text_field(ui, &mut self.text, "Path");
        let wanted = match self.file_action {
            FileAction::Open | FileAction::ChooseData => Wanted::FileOrFolder,
            FileAction::LoadMask => Wanted::File,
            _ => Wanted::NewFile,
        };
        self.browser
            .ui(ui, wake, wanted, &mut self.text, &mut self.trouble);
        if let Some(trouble) = &self.trouble {
            ui.colored_label(ui.visuals().error_fg_color, trouble);
        }
        let path = self.path();
        let replaces = self.file_action.writes() && path.is_file();
        if replaces {
            ui.colored_label(
                ui.visuals().warn_fg_color,
                "There is a file of this name already.",
            );
        }
        if busy && self.file_action == FileAction::Open {
            return opening(ui);
        } else if busy {
            ui.spinner();
            return None;
        }
        let verb = if replaces {
            "Replace it"
        } else if self.file_action.writes() {
            "Save here"
        } else {
            "Open it"
        };
        match buttons(ui, &[verb]).or((entered && !replaces).then_some(0))? {
            0 if self.text.trim().is_empty() => {
                self.trouble = Some("Type a path first.".to_owned())
            }
            0 => {
                self.is_waiting = true;
                return Some(Answer::Path(self.file_action, path));
            }
            _ => return Some(Answer::Closed),
        }
        None
    }

    /// What was typed, with the ending that the file needs to be opened again.
    fn path(&self) -> PathBuf {
        let path = typed_path(&self.text);
        match (self.file_action, crate::store::extension(&path).as_str()) {
            (FileAction::SaveExperiment, ending) if ending != "toml" => {
                path.with_added_extension("toml")
            }
            (FileAction::SaveModel | FileAction::SaveFeatures, ending) if ending != "npz" => {
                path.with_added_extension("npz")
            }
            _ => path,
        }
    }
}
