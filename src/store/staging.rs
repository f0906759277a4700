//! Writes a single file under a temporary name, and renames it only when it is on the disk.

use std::fs::File;
use std::path::Path;

pub(super) use super::disk::{Output, Written};
use super::{At, StoreError, disk, protection};

pub(super) const TEMPORARY_PREFIX: &str = ".rbmscope-";

/// Refuses to replace a part of a run folder.
pub(super) fn write_whole(
    path: &Path,
    write: impl FnOnce(&mut Output<'_>) -> Written,
) -> Result<(), StoreError> {
    protection::protect_run_folders(path)?;
    let folder = disk::folder_of(path);
    // Opened as any other file is, so that it gets the user's usual permissions.
    let temporary = tempfile::Builder::new()
        .prefix(TEMPORARY_PREFIX)
        .make_in(folder, |path| File::create_new(path));
    let temporary = temporary.at(path)?.into_temp_path();
    disk::write(&temporary, path, write)?;
    disk::rename(&temporary, path)?;
    disk::sync_folder(folder)
}
