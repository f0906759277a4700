//! The sizes of a data set, which stand in for it when stored results are opened without it.

use serde::{Deserialize, Serialize};

use super::Dataset;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outline {
    pub width: usize,
    pub height: usize,
    pub class_names: Vec<String>,
    /// Training rows, which make an epoch.
    pub rows: usize,
    pub has_test: bool,
}

impl Dataset {
    pub fn outline(&self) -> Outline {
        Outline {
            width: self.width,
            height: self.height,
            class_names: self.class_names.clone(),
            rows: self.rows_per_epoch,
            has_test: self.has_test(),
        }
    }

    /// Data of these sizes, without its rows.
    pub fn outlined(outline: Outline) -> Self {
        let empty = Self::without_rows(outline.width, outline.height, outline.class_names.len());
        Self {
            rows_per_epoch: outline.rows,
            had_test: outline.has_test,
            class_names: outline.class_names,
            ..empty
        }
    }
}
