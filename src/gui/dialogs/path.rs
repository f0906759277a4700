//! Asks for a path. It can always be typed, since some desktops have no file chooser.

use std::path::PathBuf;

use egui::Ui;

use super::browse::{Browser, PathKind, typed_path};
use super::parts::{Answer, NEW_FILE, buttons, opening, question, text_field};
use crate::gui::file_action::FileAction;
use crate::gui::scene::Scene;
use rbmscope_lab::runner::Wake;
use rbmscope_platform::{ABILITIES, fs};

pub struct PathDialog {
    file_action: FileAction,
    text: String,
    pub trouble: Option<String>,
    /// True once a path has been submitted, so the next result of opening or saving belongs to this dialog.
    pub is_waiting: bool,
    browser: Browser,
}

impl PathDialog {
    pub fn new(file_action: FileAction, scene: Option<&Scene>) -> Self {
        let arm = scene.map(|scene| scene.key().arm).unwrap_or_default();
        let name = match file_action {
            FileAction::SaveFolder => "results".to_owned(),
            FileAction::SaveArchive => {
                let stem = scene
                    .map(|scene| rbmscope_lab::store::file_stem(&scene.record.experiment.name));
                format!(
                    "{}.zip",
                    stem.filter(|stem| !stem.is_empty())
                        .as_deref()
                        .unwrap_or("results")
                )
            }
            FileAction::HandIn => "hand-in.html".to_owned(),
            FileAction::SaveExperiment => "experiment.toml".to_owned(),
            FileAction::SaveModel => format!("{arm}.npz"),
            FileAction::SaveFeatures => format!("{arm}-features.npz"),
            FileAction::SaveMask => format!("{arm}-mask.csv"),
            FileAction::Open | FileAction::ChooseData | FileAction::LoadMask => String::new(),
        };
        Self::named(file_action, name)
    }

    pub fn named(file_action: FileAction, name: String) -> Self {
        let text = if name.is_empty() {
            name
        } else {
            rbmscope_platform::shown_path(name.as_ref())
        };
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
        let is_typed = ABILITIES.has_folders || self.file_action.writes();
        let mut entered = is_typed && text_field(ui, &mut self.text, NEW_FILE[0]);
        let wanted = match self.file_action {
            FileAction::Open | FileAction::ChooseData => PathKind::FileOrFolder,
            FileAction::LoadMask => PathKind::File,
            _ => PathKind::NewFile,
        };
        entered |= self
            .browser
            .ui(ui, wake, wanted, &mut self.text, &mut self.trouble)
            && !is_typed;
        if let Some(trouble) = &self.trouble {
            ui.colored_label(ui.visuals().error_fg_color, trouble);
        }
        let path = self.path();
        let replaces = self.file_action.writes() && fs::is_file(&path);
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
            NEW_FILE[1]
        } else {
            "Open it"
        };
        if !is_typed && !entered {
            ui.weak("Your files stay on this computer.");
            return buttons(ui, &[]).map(|_| Answer::Closed);
        }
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

    /// The typed path, with the extension that the file needs in order to be opened again.
    fn path(&self) -> PathBuf {
        let mut path = typed_path(&self.text);
        if self.file_action.writes() {
            path = rbmscope_platform::output_path(&path);
        }
        match (
            self.file_action,
            rbmscope_lab::store::extension(&path).as_str(),
        ) {
            (FileAction::SaveExperiment, ending) if ending != "toml" => {
                path.with_added_extension("toml")
            }
            (FileAction::SaveModel | FileAction::SaveFeatures, ending) if ending != "npz" => {
                path.with_added_extension("npz")
            }
            (FileAction::SaveArchive, ending) if ending != "zip" => {
                path.with_added_extension("zip")
            }
            (FileAction::HandIn, ending) if !ending.starts_with("htm") => {
                path.with_added_extension("html")
            }
            _ => path,
        }
    }
}
