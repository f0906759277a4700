//! Paths as people type them, and the desktop's own file chooser.

use std::path::PathBuf;
use std::pin::Pin;

use egui::Ui;

use crate::runner::{Background, Wake};

/// As a shell would read it.
pub fn typed_path(text: &str) -> PathBuf {
    let text = text.trim().trim_matches(['"', '\'']);
    text.strip_prefix("~/")
        .zip(std::env::home_dir())
        .map_or(PathBuf::from(text), |(rest, home)| home.join(rest))
}

#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    NewFile,
    File,
    FileOrFolder,
}

#[derive(Default)]
pub struct Browser(Option<Background<Option<PathBuf>>>);

impl Browser {
    /// Buttons that fill `text` in. Returns whether they did.
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        wake: &Wake,
        wanted: Wanted,
        text: &mut String,
        trouble: &mut Option<String>,
    ) -> bool {
        type Choosing = Pin<Box<dyn Future<Output = Option<rfd::FileHandle>> + Send>>;
        let chosen = self
            .0
            .as_mut()
            .and_then(Background::poll)
            .map(|chosen| chosen.ok().flatten());
        match &chosen {
            Some(Some(path)) => (*text, *trouble) = (path.display().to_string(), None),
            Some(None) => {
                *trouble = Some(
                    "Nothing was chosen. If no file chooser appeared, type the path.".to_owned(),
                )
            }
            None => {}
        }
        ui.horizontal(|ui| {
            let chooser = rfd::AsyncFileDialog::new();
            let name = typed_path(text)
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned();
            let choosing: Choosing = if wanted == Wanted::NewFile && ui.button("Browse…").clicked()
            {
                Box::pin(chooser.set_file_name(name).save_file())
            } else if wanted != Wanted::NewFile && ui.button("Browse for a file…").clicked() {
                Box::pin(chooser.pick_file())
            } else if wanted == Wanted::FileOrFolder && ui.button("Browse for a folder…").clicked()
            {
                Box::pin(chooser.pick_folder())
            } else {
                return;
            };
            self.0 = Some(Background::spawn(wake, |control| {
                control.give(pollster::block_on(choosing).map(|file| file.path().to_owned()));
                Ok(())
            }));
        });
        chosen.flatten().is_some()
    }
}
