//! The system's files.

pub use std::fs::{
    File, canonicalize, create_dir_all, read, remove_dir, remove_dir_all, remove_file, rename,
};
use std::io;
pub use std::path::absolute;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

pub fn exists(path: impl AsRef<Path>) -> bool {
    path.as_ref().exists()
}

pub fn is_file(path: impl AsRef<Path>) -> bool {
    path.as_ref().is_file()
}

pub fn is_dir(path: impl AsRef<Path>) -> bool {
    path.as_ref().is_dir()
}

pub fn length(path: impl AsRef<Path>) -> io::Result<u64> {
    Ok(path.as_ref().metadata()?.len())
}

pub fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|about| about.modified()).ok()
}

/// What a folder holds, in any order.
pub fn entries(folder: impl AsRef<Path>) -> io::Result<Vec<PathBuf>> {
    folder
        .as_ref()
        .read_dir()?
        .map(|entry| Ok(entry?.path()))
        .collect()
}

/// Makes a folder's new names outlast a power cut.
pub fn sync_folder(path: &Path) -> io::Result<()> {
    File::open(path)?.sync_all()
}

/// The lock lasts as long as the file is open. `None` if another program has it.
pub fn lock(path: &Path) -> io::Result<Option<File>> {
    let file = File::options().create(true).append(true).open(path)?;
    // Some network file systems have no locks, which is no reason to refuse.
    let is_taken = matches!(file.try_lock(), Err(std::fs::TryLockError::WouldBlock));
    Ok((!is_taken).then_some(file))
}

/// An empty file of a new name, with the user's usual permissions.
pub fn new_file_in(folder: &Path, prefix: &str) -> io::Result<PathBuf> {
    let file = tempfile::Builder::new()
        .prefix(prefix)
        .disable_cleanup(true)
        .make_in(folder, |path| File::create_new(path))?;
    Ok(file.path().to_owned())
}

pub fn new_folder_in(folder: &Path, prefix: &str) -> io::Result<PathBuf> {
    Ok(tempfile::Builder::new()
        .prefix(prefix)
        .tempdir_in(folder)?
        .keep())
}

pub fn temporary_files() -> PathBuf {
    std::env::temp_dir()
}
