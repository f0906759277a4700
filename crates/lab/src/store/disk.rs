//! Every disk operation that a save performs, gathered here so that a test can make each one fail in turn.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use super::{At, StoreError};
use rbmscope_platform::fs::{self, File};

pub(super) type Output<'a> = BufWriter<&'a mut File>;
pub(super) type Written = Result<(), super::Cause>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operation {
    CreateFolder,
    Create,
    Write,
    Sync,
    Rename,
    SyncFolder,
    Remove,
}

#[cfg(test)]
use super::tests::faults::attempt;

#[cfg(not(test))]
fn attempt(_: Operation, _: &Path) -> io::Result<()> {
    Ok(())
}

/// Writes a file and waits until its content is on the disk. Errors name `shown`.
pub(super) fn write(
    path: &Path,
    shown: &Path,
    write: impl FnOnce(&mut Output<'_>) -> Written,
) -> Result<(), StoreError> {
    let mut file = attempt(Operation::Create, path)
        .and_then(|()| File::create(path))
        .at(shown)?;
    let mut output = BufWriter::new(&mut file);
    write(&mut output).at(shown)?;
    output
        .flush()
        .and_then(|()| attempt(Operation::Write, path))
        .at(shown)?;
    attempt(Operation::Sync, path)
        .and_then(|()| output.get_ref().sync_all())
        .at(shown)
}

/// Returns a callback for `write` that copies the file at `path`.
pub(super) fn copy_of(path: &Path) -> impl FnOnce(&mut Output<'_>) -> Written {
    move |output| Ok(io::copy(&mut File::open(path)?, output).map(drop)?)
}

pub(super) fn create_folder(path: &Path) -> Result<(), StoreError> {
    if fs::is_dir(path) {
        return Ok(());
    }
    attempt(Operation::CreateFolder, path)
        .and_then(|()| fs::create_dir_all(path))
        .at(path)
}

pub(super) fn rename(from: &Path, to: &Path) -> Result<(), StoreError> {
    attempt(Operation::Rename, to)
        .and_then(|()| fs::rename(from, to))
        .at(to)
}

/// Syncs a folder, so that its new entries survive a power cut.
pub(super) fn sync_folder(path: &Path) -> Result<(), StoreError> {
    use io::ErrorKind::{InvalidInput, PermissionDenied, Unsupported};
    match attempt(Operation::SyncFolder, path).and_then(|()| fs::sync_folder(path)) {
        // Windows and some network file systems cannot sync a folder.
        Err(error) if matches!(error.kind(), InvalidInput | PermissionDenied | Unsupported) => {
            Ok(())
        }
        outcome => outcome.at(path),
    }
}

/// Errors are ignored, since a file that cannot be removed only wastes space.
pub(super) fn remove(path: &Path) {
    attempt(Operation::Remove, path)
        .and_then(|()| fs::remove_file(path))
        .ok();
}

/// The folder that holds a file, or `.` for a bare file name.
pub(super) fn folder_of(path: &Path) -> &Path {
    path.parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

/// A temporary folder that is removed when this value is dropped.
pub(super) struct Scratch(pub PathBuf);

impl Scratch {
    pub fn new() -> Result<Self, StoreError> {
        Self::inside(&fs::temporary_files())
    }

    pub fn inside(folder: &Path) -> Result<Self, StoreError> {
        fs::new_folder_in(folder, "rbmscope-").map(Self).at(folder)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        fs::remove_dir_all(&self.0).ok();
    }
}
