//! A page and its Web Workers. `web/page.js` is the other side of `host`.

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
    // The mirrors may refuse a page, and the site asks nothing of other hosts.
    fetches_data: false,
    quits: false,
    // A tablet closes a page that takes much more.
    history_bytes: 192 << 20,
    // Each turn costs two messages and a rebuilding of the trainer's tables.
    slice: Duration::from_millis(160),
};

/// The page hands the files of this folder to the user, and keeps none.
const DOWNLOADS: &str = "/downloads";

/// More workers than this would cost more memory than they save time.
pub fn cores() -> usize {
    host::cores().clamp(1, 8)
}

pub fn data_folder() -> PathBuf {
    "/data".into()
}

/// Only `recovery` outlasts the page, in IndexedDB.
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

/// A page cannot tell. Here an allocation that is too large fails by itself.
pub fn memory_left() -> Option<u64> {
    None
}

/// Runs `work` as a task of its own on the page's thread.
pub fn later(delay: Duration, work: impl FnOnce() + 'static) {
    host::later(delay.as_secs_f64() * 1e3, Closure::once_into_js(work));
}

/// It runs once in the page and in each worker. A panic cannot be caught in WebAssembly, so the host is told of it.
pub fn main() -> std::process::ExitCode {
    std::panic::set_hook(Box::new(|panic| {
        let message = panic.payload_as_str().unwrap_or("no message");
        host::fail(&format!("rbmscope made a mistake ({message})"));
    }));
    std::process::ExitCode::SUCCESS
}
