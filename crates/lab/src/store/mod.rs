//! Reads and writes experiments, models, masks and run folders. Each is written completely or not at all.

mod archive;
mod checkpoint;
mod completed;
mod couplings;
mod disk;
mod experiment_file;
mod features;
mod graph;
pub mod link;
mod mask_file;
mod model_arrays;
mod model_data;
mod model_error;
mod model_file;
mod npy;
mod own_data;
mod predictions;
mod protection;
mod rbm_text;
pub mod recovery;
pub(crate) mod run_folder;
mod samples;
mod staging;
mod target;
#[cfg(test)]
mod tests;
mod text_files;
mod unpacked;

use std::path::{Path, PathBuf};

use rbmscope_data::DataError;
use rbmscope_platform::fs;

pub use archive::{is_archive, save_archive};
pub use completed::save_completed;
pub use couplings::{check_room_for_couplings, save_couplings};
pub use experiment_file::{inputs_with, load_inputs, read_experiment, save_experiment};
pub use features::{features, save_features};
pub use graph::{GraphError, save_edges, save_ising};
pub use mask_file::{read_mask, save_mask};
pub use model_data::{
    fit_to_data, load_data_for, load_data_for_answers, read_source, undrawn_rows,
};
pub use model_error::ModelError;
pub use model_file::{read_model, save_model, table_bytes};
pub use own_data::has_data_files;
pub use predictions::save_predictions;
pub use protection::protect_inputs;
pub use run_folder::merge::merge;
pub use run_folder::shard::Shard;
pub use run_folder::writing::RunFolder;
pub use samples::{label_column, save_samples};
pub use target::{
    Opened, Target, around_data, find, is_data, is_source_name, open_results, source_of,
};
pub use text_files::{csv_text, file_stem, save_lines, save_text, tabbed_text};
#[cfg(not(target_family = "wasm"))]
pub use unpacked::remove_unpacked_data;

/// Why a file could not be read or written.
pub type Cause = Box<dyn std::error::Error + Send + Sync>;

/// What went wrong with a file.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error(transparent)]
    Data(#[from] Box<DataError>),
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: Cause },
    /// An error with what follows from it, or what to do about it.
    #[error("{error}. {advice}")]
    Advised {
        error: Box<Self>,
        advice: &'static str,
    },
    /// An error in a folder that was unpacked from an archive. The message names the archive instead.
    #[error("{}", error.describe_as_if(folder, archive))]
    InArchive {
        archive: PathBuf,
        folder: PathBuf,
        error: Box<Self>,
    },
    /// An error that concerns one or more whole folders. The message names the files.
    #[error("{0}")]
    Folder(String),
}

impl StoreError {
    fn with_advice(self, advice: &'static str) -> Self {
        Self::Advised {
            error: self.into(),
            advice,
        }
    }

    /// The error's message, with a file in the folder `real` named as if that folder were `shown`.
    fn describe_as_if(&self, real: &Path, shown: &Path) -> String {
        match self {
            Self::File { path, cause } if let Ok(name) = path.strip_prefix(real) => {
                format!(
                    "{}: {cause}",
                    PathBuf::from_iter(shown.iter().chain(name)).display()
                )
            }
            Self::Advised { error, advice } => {
                format!("{}. {advice}", error.describe_as_if(real, shown))
            }
            _ => self.to_string(),
        }
    }

    pub fn new(path: &Path, cause: impl Into<Cause>) -> Self {
        Self::File {
            path: path.to_owned(),
            cause: cause.into(),
        }
    }
}

impl From<DataError> for StoreError {
    fn from(error: DataError) -> Self {
        Self::Data(error.into())
    }
}

/// Attaches a file's path to an error.
trait At<T> {
    fn at(self, path: &Path) -> Result<T, StoreError>;
}

impl<T, E: Into<Cause>> At<T> for Result<T, E> {
    fn at(self, path: &Path) -> Result<T, StoreError> {
        self.map_err(|cause| StoreError::new(path, cause))
    }
}

fn present(path: &Path) -> Result<(), StoreError> {
    fs::exists(path)
        .then_some(())
        .ok_or("the file is missing")
        .at(path)
}

/// Reads a text file of at most `most_bytes`, with any style of line ending.
pub fn read_text(path: &Path, most_bytes: u64) -> Result<String, StoreError> {
    if fs::length(path).at(path)? > most_bytes {
        return Err(StoreError::new(
            path,
            format!(
                "the file is past the limit of {} MB for its kind",
                most_bytes >> 20
            ),
        ));
    }
    let bytes = fs::read(path).at(path)?;
    rbmscope_data::check_room_for_text(bytes.len()).at(path)?;
    Ok(rbmscope_data::decode(&bytes)
        .replace("\r\n", "\n")
        .replace('\r', "\n"))
}

/// A file's extension, in lower case.
pub fn extension(path: &Path) -> String {
    path.extension()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase()
}
