//! Paths as people type them, and the system's own file chooser.

use std::path::PathBuf;

use crossbeam_channel::Receiver;
use egui::Ui;

use crate::gui::file_action::main_file;
use crate::gui::system::ChooserKind;
use rbmscope_lab::runner::Wake;
use rbmscope_platform::ABILITIES;

/// Reads a typed path as a shell would: strips quotes, and expands a leading `~`.
pub fn typed_path(text: &str) -> PathBuf {
    let text = text.trim().trim_matches(['"', '\'']);
    text.strip_prefix("~/")
        .or(text.strip_prefix("~\\"))
        .zip(std::env::home_dir())
        .map_or(PathBuf::from(text), |(rest, home)| home.join(rest))
}

#[derive(Clone, Copy, PartialEq)]
pub enum PathKind {
    NewFile,
    File,
    FileOrFolder,
}

#[derive(Default)]
pub struct Browser(Option<Receiver<Option<PathBuf>>>);

impl Browser {
    /// Shows buttons that open the file chooser. Returns true if a chosen path was written to `text`.
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        wake: &Wake,
        wanted: PathKind,
        text: &mut String,
        trouble: &mut Option<String>,
    ) -> bool {
        let chosen = self.0.as_ref().and_then(|chosen| chosen.try_recv().ok());
        match &chosen {
            Some(Some(path)) => (*text, *trouble) = (path.display().to_string(), None),
            Some(None) if ABILITIES.has_folders => {
                *trouble = Some(
                    "Nothing was chosen. If no file chooser appeared, type the path.".to_owned(),
                )
            }
            _ => {}
        }
        let choices: &[(ChooserKind, &str)] = match wanted {
            // A download needs only a name.
            PathKind::NewFile if !ABILITIES.has_folders => return false,
            PathKind::NewFile => &[(ChooserKind::NewFile, "Browse…")],
            PathKind::File => &[(ChooserKind::File, "Browse for a file…")],
            PathKind::FileOrFolder => &[
                (ChooserKind::File, "Browse for a file…"),
                (ChooserKind::Folder, "Browse for a folder…"),
            ],
        };
        ui.horizontal(|ui| {
            for &(choice, _) in choices
                .iter()
                .filter(|(_, name)| ui.button(*name).clicked())
            {
                let ((sender, chosen), wake) = (crossbeam_channel::bounded(1), wake.clone());
                let name = typed_path(text)
                    .file_name()
                    .unwrap_or_default()
                    .to_string_lossy()
                    .into_owned();
                crate::gui::system::choose(choice, &name, move |paths| {
                    sender.send(main_file(paths)).ok();
                    wake.wake();
                });
                self.0 = Some(chosen);
            }
        });
        chosen.flatten().is_some()
    }
}
