//! The browser platform: a page and its Web Workers. `web/page.js` implements the functions that `host` declares.

pub mod fs;
pub mod host;

use std::path::{Path, PathBuf};
use std::time::Duration;

use wasm_bindgen::prelude::Closure;

use super::Abilities;

pub const ABILITIES: Abilities = Abilities {
    has_folders: false,
    confirms_saves: false,
    has_commands: false,
    // The mirrors may refuse requests from a web page, and the site makes no requests to other hosts.
    fetches_data: false,
    quits: false,
    // A tablet closes a page that uses much more memory than this.
    history_bytes: 192 << 20,
    // Slices are long, because each costs two messages and a rebuild of the trainer's tables.
    slice: Duration::from_millis(160),
};

/// Files written to this folder are given to the user as downloads, and the page does not keep them.
const DOWNLOADS: &str = "/downloads";

/// The number of workers to use. More than eight would cost too much memory for the time that they save.
pub fn cores() -> usize {
    host::cores().clamp(1, 8)
}

pub fn data_folder() -> PathBuf {
    "/data".into()
}

/// Returns the program's folder of this name. Only `recovery` outlasts the page, because it is stored in IndexedDB.
pub fn own_folder(name: &str) -> Option<PathBuf> {
    Some(Path::new("/").join(name))
}

pub fn output_path(name: &Path) -> PathBuf {
    Path::new(DOWNLOADS).join(name.file_name().unwrap_or_default())
}

pub fn shown_path(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

/// Always `None`, since a page cannot know how much memory is left. In a browser, an oversized allocation simply fails.
pub fn memory_left() -> Option<u64> {
    None
}

/// Runs `work` as a task of its own on the page's thread.
pub fn later(delay: Duration, work: impl FnOnce() + 'static) {
    host::later(delay.as_secs_f64() * 1e3, Closure::once_into_js(work));
}

/// Runs once in the page and once in each worker. WebAssembly cannot catch panics, so a hook reports them to the host.
pub fn main() -> std::process::ExitCode {
    std::panic::set_hook(Box::new(|panic| {
        let message = panic.payload_as_str().unwrap_or("no message");
        host::fail(&format!("rbmscope made a mistake ({message})"));
    }));
    std::process::ExitCode::SUCCESS
}
