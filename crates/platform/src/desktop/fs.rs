//! Access to the operating system's files.

use std::fs::TryLockError;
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

/// Lists a folder's entries, in no particular order.
pub fn entries(folder: impl AsRef<Path>) -> io::Result<Vec<PathBuf>> {
    folder
        .as_ref()
        .read_dir()?
        .map(|entry| Ok(entry?.path()))
        .collect()
}

/// Flushes a folder's entries to disk, so that new file names survive a power cut.
pub fn sync_folder(path: &Path) -> io::Result<()> {
    File::open(path)?.sync_all()
}

/// Locks a file for as long as the returned handle is open. Returns `None` if another program holds the lock.
pub fn lock(path: &Path) -> io::Result<Option<File>> {
    // Windows cannot lock a file that is open only for appending.
    let mut options = File::options();
    let file = options
        .read(true)
        .write(true)
        .create(true)
        .truncate(false)
        .open(path)?;
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) if !has_no_locks(&error) => Err(error),
        _ => Ok(Some(file)),
    }
}

/// Some network file systems have no locks, which is no reason to refuse to write.
fn has_no_locks(error: &io::Error) -> bool {
    #[cfg(unix)]
    let codes = [libc::ENOLCK, libc::ENOSYS, libc::ENOTSUP];
    // ERROR_INVALID_FUNCTION, ERROR_NOT_SUPPORTED and ERROR_CALL_NOT_IMPLEMENTED.
    #[cfg(windows)]
    let codes = [1, 50, 120];
    error.kind() == io::ErrorKind::Unsupported
        || error
            .raw_os_error()
            .is_some_and(|code| codes.contains(&code))
}

/// Returns the path to write in an experiment file in `folder`, or `None` if the file is outside that folder.
pub fn relative_to(path: &Path, folder: &Path) -> Option<PathBuf> {
    path.strip_prefix(folder).ok().map(Path::to_owned)
}

/// Creates an empty file with a unique name and the user's usual permissions.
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
