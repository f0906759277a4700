//! Linux, Windows and macOS.

pub mod fs;
mod memory;
#[cfg_attr(unix, path = "signals/unix.rs")]
#[cfg_attr(windows, path = "signals/windows.rs")]
pub mod signals;

use std::path::{Path, PathBuf};
use std::time::Duration;

pub use memory::memory_left;

use super::Abilities;

pub const ABILITIES: Abilities = Abilities {
    has_folders: true,
    confirms_saves: true,
    has_commands: true,
    fetches_data: true,
    quits: true,
    history_bytes: 512 << 20,
    slice: Duration::from_millis(40),
};

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

fn own_folders() -> Option<directories::ProjectDirs> {
    directories::ProjectDirs::from("", "", "rbmscope")
}

/// Where downloaded data sets live.
pub fn data_folder() -> PathBuf {
    std::env::var_os("RBMSCOPE_DATA")
        .map(PathBuf::from)
        .or_else(|| Some(own_folders()?.data_dir().to_owned()))
        .unwrap_or_default()
}

/// Returns the folder called `name` in which the program keeps files from one launch to the next.
pub fn own_folder(name: &str) -> Option<PathBuf> {
    Some(own_folders()?.data_local_dir().join(name))
}

/// Returns the path at which to write a file that the user has called `name`.
pub fn output_path(name: &Path) -> PathBuf {
    name.to_owned()
}

/// Formats a path for the user to read or edit.
pub fn shown_path(path: &Path) -> String {
    std::path::absolute(path)
        .unwrap_or_default()
        .display()
        .to_string()
}
