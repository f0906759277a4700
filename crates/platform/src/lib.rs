//! Everything that differs between the desktop and a browser. Both implementations export the same
//! names, so callers need no `cfg`.

#[cfg(target_family = "wasm")]
mod browser;
#[cfg(not(target_family = "wasm"))]
mod desktop;
pub mod memory;

#[cfg(target_family = "wasm")]
pub use browser::*;
#[cfg(not(target_family = "wasm"))]
pub use desktop::*;

/// The features that the window can offer on this platform.
pub struct Abilities {
    /// True if files have paths that can be typed and remembered. Otherwise files are opened with a
    /// picker, and saved as downloads.
    pub has_folders: bool,
    /// True if the program can tell that a save succeeded. A web page is never told what became of a download.
    pub confirms_saves: bool,
    pub has_commands: bool,
    pub fetches_data: bool,
    pub quits: bool,
    /// The default memory budget for the moments kept in the timeline.
    pub history_bytes: usize,
    /// The longest that one run trains at a stretch while someone is watching.
    pub slice: std::time::Duration,
}
