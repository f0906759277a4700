//! Writes files under temporary names, and renames them only when all are on disk.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::{At, StoreError};

pub(super) const TEMPORARY_PREFIX: &str = ".rbmscope-";

pub(super) type Output<'a> = BufWriter<&'a mut File>;
pub(super) type Written = Result<(), Box<dyn std::error::Error>>;

/// Dropping it without a commit removes the temporary files.
#[derive(Default)]
pub(super) struct Staging(Vec<(TempPath, PathBuf)>);

impl Staging {
    /// The file's folder must exist.
    pub fn add(&mut self, path: &Path, write: impl FnOnce(&mut Output<'_>) -> Written) -> Result<(), StoreError> {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        // Opened as any other file is, so that it gets the user's usual permissions.
        let temporary =
            tempfile::Builder::new().prefix(TEMPORARY_PREFIX).make_in(folder, |path| File::create_new(path));
        let (mut file, temporary) = temporary.at(path)?.into_parts();
        let mut output = BufWriter::new(&mut file);
        write(&mut output).at(path)?;
        output.flush().at(path)?;
        output.get_ref().sync_all().at(path)?;
        self.0.push((temporary, path.to_owned()));
        Ok(())
    }

    /// Renames the files in the order in which they were added.
    pub fn commit(self) -> Result<(), StoreError> {
        self.0.into_iter().try_for_each(|(temporary, path)| temporary.persist(&path).at(&path))
    }
}

pub(super) fn write_whole(path: &Path, write: impl FnOnce(&mut Output<'_>) -> Written) -> Result<(), StoreError> {
    let mut staging = Staging::default();
    staging.add(path, write)?;
    staging.commit()
}
