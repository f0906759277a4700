//! Asks for a path. It can always be typed, since some desktops have no file chooser.

use std::path::PathBuf;

use egui::Ui;

use super::browse::{Browser, Wanted, typed_path};
use super::parts::{Answer, buttons, opening, question, text_field};
use crate::gui::errand::Errand;
use crate::gui::scene::Scene;
use crate::runner::Wake;

pub struct PathDialog {
    errand: Errand,
    text: String,
    pub trouble: Option<String>,
    /// Whether a path has been given, so that the next outcome is this dialog's.
    pub is_waiting: bool,
    browser: Browser,
}

impl PathDialog {
    pub fn new(errand: Errand, scene: Option<&Scene>) -> Self {
        let arm = scene.map(|scene| scene.key().arm).unwrap_or_default();
        let name = match errand {
            Errand::SaveFolder => "results".to_owned(),
            Errand::SaveExperiment => "experiment.toml".to_owned(),
            Errand::SaveModel => format!("{arm}.npz"),
            Errand::SaveFeatures => format!("{arm}-features.npz"),
            Errand::SaveMask => format!("{arm}-mask.csv"),
            Errand::Open | Errand::ChooseData | Errand::LoadMask => String::new(),
        };
        let text = std::path::absolute(name).map(|path| path.display().to_string()).unwrap_or_default();
        Self { errand, text, trouble: None, is_waiting: false, browser: Browser::default() }
    }

    pub fn ui(&mut self, ui: &mut Ui, wake: &Wake, busy: bool) -> Option<Answer> {
        question(ui, self.errand.title(), self.errand.tip());
        let entered = text_field(ui, &mut self.text, "Path");
        let wanted = match self.errand {
            Errand::Open | Errand::ChooseData => Wanted::FileOrFolder,
            Errand::LoadMask => Wanted::File,
            _ => Wanted::NewFile,
        };
        self.browser.ui(ui, wake, wanted, &mut self.text, &mut self.trouble);
        if let Some(trouble) = &self.trouble {
            ui.colored_label(ui.visuals().error_fg_color, trouble);
        }
        let path = self.path();
        let replaces = self.errand.writes() && path.is_file();
        if replaces {
            ui.colored_label(ui.visuals().warn_fg_color, "There is a file of this name already.");
        }
        if busy && self.errand == Errand::Open {
            return opening(ui);
        } else if busy {
            ui.spinner();
            return None;
        }
        let verb = if replaces {
            "Replace it"
        } else if self.errand.writes() {
            "Save here"
        } else {
            "Open it"
        };
        match buttons(ui, &[verb]).or((entered && !replaces).then_some(0))? {
            0 if self.text.trim().is_empty() => self.trouble = Some("Type a path first.".to_owned()),
            0 => {
                self.is_waiting = true;
                return Some(Answer::Path(self.errand, path));
            }
            _ => return Some(Answer::Closed),
        }
        None
    }

    /// What was typed, with the ending that the file needs to be opened again.
    fn path(&self) -> PathBuf {
        let path = typed_path(&self.text);
        match (self.errand, crate::store::extension(&path).as_str()) {
            (Errand::SaveExperiment, ending) if ending != "toml" => path.with_added_extension("toml"),
            (Errand::SaveModel | Errand::SaveFeatures, ending) if ending != "npz" => path.with_added_extension("npz"),
            _ => path,
        }
    }
}
