//! Gives each column of a table a type, and turns the rows that a reader returns into cells of those types.
//!
//! `inference` chooses the types for a training file. `cells` then reads any file by them, and guesses nothing.

pub(super) mod alignment;
pub(super) mod cells;
pub(super) mod file_column;
pub(super) mod inference;
pub(super) mod pixels;

use file_column::FileColumn;
use rbmscope_core::dataset::Columns;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// The types of a training file's columns.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct TableSchema {
    /// Every column of the file, in order.
    pub file: Vec<FileColumn>,
    /// Those of them that are neither the label nor ignored.
    pub columns: Arc<Columns>,
}

impl TableSchema {
    pub fn fits(&self, pixels: usize) -> bool {
        let in_file = self.file.iter().filter(|column| column.is_data()).count();
        in_file == pixels && self.columns.len() == pixels && self.columns.are_sound()
    }
}
