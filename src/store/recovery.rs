//! The copy of unsaved work that outlives a crash: a run folder that is removed once the work is saved or given up.

use std::path::{Path, PathBuf};

use super::folder::lock;
use super::manifest::Manifest;
use super::{At, RunFolder, StoreError};
use crate::history::Record;

/// Where recovery copies live.
pub fn home() -> Option<PathBuf> {
    directories::ProjectDirs::from("", "", "rbmscope")
        .map(|folders| folders.data_local_dir().join("recovery"))
}

pub fn begin(home: &Path, record: &Record) -> Result<RunFolder, StoreError> {
    std::fs::create_dir_all(home).at(home)?;
    RunFolder::create(
        &tempfile::Builder::new()
            .prefix("copy-")
            .tempdir_in(home)
            .at(home)?
            .keep(),
        record,
    )
}

/// The newest copy whose program is no longer running.
pub fn abandoned(home: &Path) -> Option<PathBuf> {
    let copies = home.read_dir().ok()?.flatten().map(|entry| entry.path());
    let copies = copies.filter(|copy| {
        lock(copy).is_ok() && Manifest::read(copy).is_ok_and(|manifest| !manifest.runs.is_empty())
    });
    copies.max_by_key(|copy| {
        copy.metadata()
            .and_then(|metadata| metadata.modified())
            .ok()
    })
}

/// Removes a copy. One that cannot be removed is only offered again.
pub fn discard(copy: &Path) {
    std::fs::remove_dir_all(copy).ok();
}
