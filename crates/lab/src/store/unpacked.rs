//! Keeps the files unpacked from an archive or a link, since the experiment refers to them by path from then on.
//!
//! An archive's data goes in a folder that the running program locks. The folder is removed once no program holds it
//! and no recovery copy refers to it. Every other kind of save makes its own copy of that data.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use sha2::{Digest, Sha256};

use super::disk::{self, Scratch};
use super::run_folder::layout::LOCK;
use super::run_folder::manifest::Manifest;
use super::{At, StoreError, recovery};
use rbmscope_core::dataset::hex;
use rbmscope_platform::ABILITIES;
use rbmscope_platform::fs::{self, File};

/// The name prefix of a folder that is locked by one running program.
const PREFIX: &str = "held-";

/// The folders that this program holds, each with its lock. New files are unpacked into the first.
static HELD: Mutex<Vec<(PathBuf, File)>> = Mutex::new(Vec::new());

fn held() -> MutexGuard<'static, Vec<(PathBuf, File)>> {
    HELD.lock().unwrap_or_else(PoisonError::into_inner)
}

fn home() -> PathBuf {
    rbmscope_platform::own_folder("unpacked")
        .unwrap_or_else(|| fs::temporary_files().join("rbmscope-unpacked"))
}

/// Whether a file came out of an archive, so that a save must not rely on it.
pub(super) fn is_unpacked(path: &Path) -> bool {
    ABILITIES.has_folders && path.starts_with(home())
}

/// Returns the folder named by a hash of `identity`, calling `fill` to write its files if it does not exist yet. The
/// folder is never removed, since a lesson that came in a link refers to its masks there.
pub(super) fn keep(
    identity: &[u8],
    fill: impl FnOnce(&Path) -> Result<(), StoreError>,
) -> Result<PathBuf, StoreError> {
    keep_in(&home(), identity, fill)
}

/// Like `keep`, but the files are removed when this program no longer needs them.
pub(super) fn keep_while_needed(
    identity: &[u8],
    fill: impl FnOnce(&Path) -> Result<(), StoreError>,
) -> Result<PathBuf, StoreError> {
    if !ABILITIES.has_folders {
        return keep(identity, fill);
    }
    let (home, mut held) = (home(), held());
    if held.is_empty() {
        // Clean up after any earlier program that was killed before it could remove its folder.
        remove_unused();
        disk::create_folder(&home)?;
        let folder = fs::new_folder_in(&home, PREFIX).at(&home)?;
        let lock = super::run_folder::writing::lock(&folder)?;
        held.push((folder, lock));
    }
    let folder = held[0].0.clone();
    drop(held);
    keep_in(&folder, identity, fill)
}

fn keep_in(
    home: &Path,
    identity: &[u8],
    fill: impl FnOnce(&Path) -> Result<(), StoreError>,
) -> Result<PathBuf, StoreError> {
    let folder = home.join(hex(&Sha256::digest(identity)[..8]));
    if !fs::exists(&folder) {
        disk::create_folder(home)?;
        let scratch = Scratch::inside(home)?;
        fill(&scratch.0)?;
        // Another program may have created the folder first.
        if let Err(cause) = fs::rename(&scratch.0, &folder)
            && !fs::exists(&folder)
        {
            return Err(cause).at(&folder);
        }
    }
    Ok(folder)
}

/// Takes over the folder of a file that an earlier program unpacked, such as the data of a recovery copy.
pub(super) fn hold(path: &Path) {
    let home = home();
    let folder = path
        .ancestors()
        .find(|folder| folder.parent() == Some(&home));
    if let Some(folder) = folder.filter(|folder| is_temporary(folder))
        && let Ok(Some(lock)) = fs::lock(&folder.join(LOCK))
    {
        held().push((folder.to_owned(), lock));
    }
}

fn is_temporary(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default();
    name.to_string_lossy().starts_with(PREFIX)
}

/// Releases this program's folders and removes all unused ones. Call it as the program exits.
#[cfg_attr(target_family = "wasm", expect(dead_code))]
pub fn remove_unpacked_data() {
    held().clear();
    remove_unused();
}

fn remove_unused() {
    let mut folders = fs::entries(home()).unwrap_or_default();
    // A folder that holds only its lock may be about to be locked by the program that has just made it.
    folders.retain(|folder| {
        is_temporary(folder) && fs::entries(folder).is_ok_and(|files| files.len() > 1)
    });
    for folder in folders {
        // The lock is given up at once, since Windows cannot remove an open file.
        let is_free = matches!(fs::lock(&folder.join(LOCK)), Ok(Some(_)));
        if is_free && !is_named_by_a_recovery_copy(&folder) {
            fs::remove_dir_all(&folder).ok();
        }
    }
}

fn is_named_by_a_recovery_copy(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let copies = recovery::home().and_then(|home| fs::entries(home).ok());
    let mut texts = copies
        .into_iter()
        .flatten()
        .filter_map(|copy| Manifest::read(&copy).ok()?.experiment);
    texts.any(|text| text.contains(&*name))
}
