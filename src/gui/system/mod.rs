//! System services, such as the file chooser and the clipboard. The browser and desktop modules export the same names.

#[cfg(target_family = "wasm")]
mod browser;
#[cfg(not(target_family = "wasm"))]
mod desktop;
#[cfg(target_os = "macos")]
pub mod dock;

#[cfg(target_family = "wasm")]
pub use browser::*;
#[cfg(not(target_family = "wasm"))]
pub use desktop::*;

/// What a file chooser is to ask for.
#[derive(Clone, Copy, PartialEq)]
pub enum ChooserKind {
    NewFile,
    File,
    Folder,
}

/// What is put on the clipboard.
pub enum Clipping {
    Text(String),
    Picture(egui::ColorImage),
}
