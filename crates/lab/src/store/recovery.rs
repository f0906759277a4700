//! A copy of unsaved work, for recovery after a crash. It is removed once the work is saved or discarded.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use serde::{Deserialize, Serialize};

use super::run_folder::manifest::Manifest;
use super::run_folder::writing::lock;
use super::{At, RunFolder, StoreError, extension, save_archive};
use crate::history::Record;
use rbmscope_platform::{ABILITIES, fs};

const PREFIX: &str = "copy-";

/// Where recovery copies live.
pub fn home() -> Option<PathBuf> {
    rbmscope_platform::own_folder("recovery")
}

#[derive(Clone, Serialize, Deserialize)]
pub enum RecoveryCopy {
    /// A run folder, created at the first save. Later saves write only what is new. Only background threads lock the
    /// mutex.
    Folder(#[serde(skip)] Arc<Mutex<Option<RunFolder>>>),
    /// A zip archive, for platforms without folders.
    Archive(PathBuf),
}

impl RecoveryCopy {
    pub fn new(home: &Path) -> Self {
        match (!ABILITIES.has_folders).then(|| fs::new_file_in(home, PREFIX)) {
            Some(Ok(path)) => Self::Archive(path.with_extension("zip")),
            _ => Self::Folder(Arc::default()),
        }
    }

    /// Continues to use an existing copy that has been opened.
    pub fn of(path: &Path, folder: Option<RunFolder>) -> Self {
        folder.map_or_else(
            || Self::Archive(path.to_owned()),
            |folder| Self::Folder(Arc::new(Mutex::new(Some(folder)))),
        )
    }

    pub fn write(&self, home: &Path, record: &Record) -> Result<(), StoreError> {
        let mut folder = match self {
            Self::Archive(path) => return save_archive(path, record),
            Self::Folder(folder) => folder.lock().unwrap_or_else(PoisonError::into_inner),
        };
        if let Some(folder) = folder.as_mut().filter(|folder| fs::exists(folder.path())) {
            return folder.save(record);
        }
        let path = fs::create_dir_all(home)
            .and_then(|()| fs::new_folder_in(home, PREFIX))
            .at(home)?;
        folder
            .insert(RunFolder::create(&path, record)?)
            .save(record)
    }

    pub fn remove(&self) {
        let path = match self {
            Self::Archive(path) => Some(path.clone()),
            // The folder is dropped first, since Windows cannot remove its open lock file.
            Self::Folder(folder) => {
                let folder = folder.lock().unwrap_or_else(PoisonError::into_inner).take();
                folder.map(|folder| folder.path().to_owned())
            }
        };
        path.inspect(|path| discard(path));
    }
}

/// The newest copy whose program is no longer running. In a browser, only abandoned archives are listed, so they need
/// no check of the lock.
pub fn abandoned(home: &Path) -> Option<PathBuf> {
    let copies = fs::entries(home).ok()?.into_iter().filter(|copy| {
        extension(copy) == "zip"
            || lock(copy).is_ok()
                && Manifest::read(copy).is_ok_and(|manifest| !manifest.runs.is_empty())
    });
    copies.max_by_key(|copy| fs::modified(copy))
}

/// Removes a copy. Errors are ignored, since the copy is then merely offered again.
pub fn discard(copy: &Path) {
    fs::remove_file(copy)
        .or_else(|_| fs::remove_dir_all(copy))
        .ok();
}
