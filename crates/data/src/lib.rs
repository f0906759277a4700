//! Reads data files, generates the built-in data, and downloads MNIST and Fashion-MNIST. Nothing
//! here depends on training.
//!
//! [`Source::read`] gives a file's rows with everything that had to be guessed, and [`Source::prepare`] turns those
//! rows into a `Dataset`. [`load`] does both. A [`Schema`] records the guesses, so that data given to a model later is
//! read in the same way as its training data.

mod arrays;
mod built_in;
#[cfg_attr(target_family = "wasm", path = "no_download.rs")]
mod download;
mod draws;
mod error;
mod formats;
mod growing;

mod labels;
mod limits;
mod prepare;
mod raw;
mod scale;
mod schema;
mod shape;
mod source;
mod source_rows;
mod table;
#[cfg(test)]
mod tests;
mod text;
mod training_columns;

pub use arrays::check_levels;
pub use built_in::bars::is_bars_or_stripes;
pub use built_in::drawn::drawings_text;
pub use built_in::ising::{energy_and_magnetisation, images as ising_images};
pub use built_in::made::MADE_SIZES;
use error::At;
pub use error::{Cause, DataError};
pub use formats::file::{FilePreview, Format, preview};
pub use formats::label_file::companions;
pub use formats::npy::Npy;
pub use formats::npz::{MODEL_ARRAYS, PROBABILITIES_ARRAY};
pub use formats::table::{for_each_table_row, is_missing_word};
pub use labels::NO_LABEL;
pub use limits::{MOST_CLASSES, MOST_PIXELS, MOST_VALUES};
pub use prepare::load;
pub use raw::{FileText, Purpose};
use rbmscope_core::settings::SourceName;
pub use rbmscope_platform::data_folder as home;
pub use schema::{Schema, SchemaError};
pub use source::Source;
pub use source_rows::SourceRows;
pub use table::cells::Cells;
pub use table::file_column::{FileColumn, Ignored};
pub use text::{check_room_for_text, decode, lines};

/// The version of the readers, which run folders store. Increase it when a fix changes how some file is read.
pub const READING: u32 = 2;

/// Whether reading this source begins with a download.
pub fn needs_download(source: &str) -> bool {
    SourceName::of(source).is_remote() && !is_at_hand(source)
}

/// The folders in which downloaded data sets are stored.
pub fn downloaded_folders() -> [std::path::PathBuf; 2] {
    [SourceName::Mnist, SourceName::FashionMnist].map(|name| home().join(name.to_string()))
}

/// True if a downloadable data set is already on this computer.
pub fn is_at_hand(name: &str) -> bool {
    formats::idx::has_every_file(&home().join(name))
}
