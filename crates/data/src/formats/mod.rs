//! The readers for each file format. `file` detects the format from the content, and chooses the reader.

pub(super) mod arff;
pub(super) mod array;
pub(super) mod fasta;
pub(super) mod file;
pub(super) mod idx;
pub(super) mod image_folder;
pub(super) mod label_file;
pub(super) mod libsvm;
pub(super) mod npy;
pub(super) mod npz;
pub(super) mod other_formats;
pub(super) mod scipy;
pub(super) mod spreadsheet;
pub(super) mod table;
pub(super) mod thesis;
pub(super) mod tone;
