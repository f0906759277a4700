//! What differs between the desktop and a browser. Both halves give the same names, so their users need no `cfg`.

#[cfg(target_family = "wasm")]
mod browser;
#[cfg(not(target_family = "wasm"))]
mod desktop;
pub mod memory;

#[cfg(target_family = "wasm")]
pub use browser::*;
#[cfg(not(target_family = "wasm"))]
pub use desktop::*;

/// What the window may offer here.
pub struct Abilities {
    /// Files have paths that can be typed and remembered. Otherwise they are chosen, and saved as downloads.
    pub has_folders: bool,
    /// Whether a save is known to have arrived. A page is never told what became of a download.
    pub confirms_saves: bool,
    pub has_commands: bool,
    pub fetches_data: bool,
    pub quits: bool,
    /// The usual memory for the timeline's moments.
    pub history_bytes: usize,
    /// The longest turn of one run at training, while someone watches.
    pub slice: std::time::Duration,
}
