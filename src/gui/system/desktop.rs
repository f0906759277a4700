//! The file chooser, the clipboard and other system services on the desktop.

use std::path::{Path, PathBuf};
use std::pin::Pin;

use crate::gui::system::{ChooserKind, Clipping};

/// Opens the system's file chooser, and gives `done` what was chosen, from another thread.
pub fn choose(choice: ChooserKind, name: &str, done: impl FnOnce(Vec<PathBuf>) + Send + 'static) {
    let chooser = rfd::AsyncFileDialog::new();
    // On macOS, the chooser must be started on the window's thread.
    let choosing: Pin<Box<dyn Future<Output = Option<rfd::FileHandle>> + Send>> = match choice {
        ChooserKind::NewFile => Box::pin(chooser.set_file_name(name).save_file()),
        ChooserKind::File => Box::pin(chooser.pick_file()),
        ChooserKind::Folder => Box::pin(chooser.pick_folder()),
    };
    let wait = || {
        done(
            pollster::block_on(choosing)
                .iter()
                .map(|file| file.path().to_owned())
                .collect(),
        )
    };
    std::thread::Builder::new().spawn(wait).ok();
}

pub fn has_graphics_card() -> bool {
    !cfg!(target_os = "linux") || Path::new("/dev/dri").exists()
}

/// The URL of the site that serves the program. A desktop program has none.
pub fn own_site() -> Option<String> {
    None
}

/// Copies to the clipboard, and calls `done` with whether that succeeded.
pub fn copy(context: &egui::Context, clipping: Clipping, done: impl FnOnce(bool) + 'static) {
    match clipping {
        Clipping::Text(text) => context.copy_text(text),
        Clipping::Picture(picture) => context.copy_image(picture),
    }
    done(true);
}

pub fn news_of_save(path: &Path) -> String {
    format!("Saved {}.", rbmscope_platform::shown_path(path))
}
