//! Writes a single file under a temporary name, and renames it only once it is synced to the disk.

use std::path::Path;

pub(super) use super::disk::{Output, Written};
use super::{At, StoreError, disk, protection};
use rbmscope_platform::fs;

pub(super) const TEMPORARY_PREFIX: &str = ".rbmscope-";

/// Writes a file atomically. Refuses to replace a part of a run folder.
pub(super) fn write_whole(
    path: &Path,
    write: impl FnOnce(&mut Output<'_>) -> Written,
) -> Result<(), StoreError> {
    protection::protect_run_folders(path)?;
    let folder = disk::folder_of(path);
    let temporary = fs::new_file_in(folder, TEMPORARY_PREFIX).at(path)?;
    disk::write(&temporary, path, write)
        .and_then(|()| disk::rename(&temporary, path))
        .inspect_err(|_| _ = fs::remove_file(&temporary))?;
    disk::sync_folder(folder)
}
