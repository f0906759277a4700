//! One atomic save of a run folder.
//!
//! Everything is written and synced first, with replacement files under temporary names that include the save's number.
//! Renaming `run.json` commits the save, and the replacements are renamed afterwards. Until then, [`current`] finds
//! them under their temporary names.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::layout::{MANIFEST, MANIFEST_COPY};
use super::manifest::Manifest;
use crate::store::StoreError;
use crate::store::disk::{self, Output, Written};
use crate::store::staging::TEMPORARY_PREFIX;
use rbmscope_platform::fs;

/// A save in progress. Dropping it before the commit removes the files that it has written.
pub struct Transaction<'a> {
    root: &'a Path,
    number: u64,
    written: Vec<PathBuf>,
    replaced: Vec<PathBuf>,
}

/// A committed save whose replacement files have yet to be renamed into place.
#[must_use]
pub struct Committed<'a>(Transaction<'a>);

fn staged(path: &Path, number: u64) -> PathBuf {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    path.with_file_name(format!("{TEMPORARY_PREFIX}{number}-{name}"))
}

/// The file that holds what the save of this number wrote for `path`.
pub fn current(path: &Path, number: u64) -> PathBuf {
    Some(staged(path, number))
        .filter(|staged| fs::exists(staged))
        .unwrap_or_else(|| path.to_owned())
}

impl<'a> Transaction<'a> {
    pub fn new(root: &'a Path, number: u64) -> Self {
        Self {
            root,
            number,
            written: Vec::new(),
            replaced: Vec::new(),
        }
    }

    /// Writes a file directly under its final name. The previous save must not depend on that file.
    pub fn add(
        &mut self,
        path: &Path,
        write: impl FnOnce(&mut Output<'_>) -> Written,
    ) -> Result<(), StoreError> {
        self.write(path.to_owned(), path, write)
    }

    pub fn replace(
        &mut self,
        path: &Path,
        write: impl FnOnce(&mut Output<'_>) -> Written,
    ) -> Result<(), StoreError> {
        self.replaced.push(path.to_owned());
        self.write(staged(path, self.number), path, write)
    }

    fn write(
        &mut self,
        path: PathBuf,
        shown: &Path,
        write: impl FnOnce(&mut Output<'_>) -> Written,
    ) -> Result<(), StoreError> {
        disk::create_folder(disk::folder_of(&path))?;
        self.written.push(path.clone());
        disk::write(&path, shown, write)
    }

    /// `manifest.saves` must be this save's number.
    pub fn commit(mut self, manifest: &Manifest) -> Result<Committed<'a>, StoreError> {
        let write = |output: &mut Output<'_>| Ok(serde_json::to_writer_pretty(output, manifest)?);
        let path = self.root.join(MANIFEST);
        self.replace(&self.root.join(MANIFEST_COPY), write)?;
        self.write(staged(&path, self.number), &path, write)?;
        self.sync_folders_of(&self.written)?;
        disk::rename(&staged(&path, self.number), &path)?;
        self.written.clear();
        Ok(Committed(self))
    }

    fn sync_folders_of(&self, files: &[PathBuf]) -> Result<(), StoreError> {
        let folders = files.iter().flat_map(|file| file.ancestors().skip(1));
        let folders: BTreeSet<&Path> = folders
            .filter(|folder| folder.starts_with(self.root))
            .collect();
        folders.into_iter().try_for_each(disk::sync_folder)
    }
}

impl Committed<'_> {
    /// Renames the replacements into place. If one fails, for example because another program has the file open, the
    /// rest are still renamed.
    pub fn finish(self) -> Result<(), StoreError> {
        let save = &self.0;
        disk::sync_folder(save.root)?;
        let renames = save
            .replaced
            .iter()
            .map(|path| disk::rename(&staged(path, save.number), path));
        let outcomes: Vec<Result<(), StoreError>> = renames.collect();
        save.sync_folders_of(&save.replaced)?;
        outcomes.into_iter().collect()
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        self.written.iter().for_each(|path| disk::remove(path));
    }
}
