//! The sizes of a data set, which stand in for it when stored results are opened without it.

use serde::{Deserialize, Serialize};

use super::Columns;
use super::Dataset;
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outline {
    pub width: usize,
    pub height: usize,
    pub class_names: Vec<String>,
    /// Training rows, which make an epoch.
    pub rows: usize,
    pub has_test: bool,
    /// Folders of format 1 do not store this.
    #[serde(default)]
    pub test_rows: Option<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub columns: Option<Arc<Columns>>,
}

impl Dataset {
    pub fn outline(&self) -> Outline {
        Outline {
            width: self.width,
            height: self.height,
            class_names: self.class_names.clone(),
            rows: self.rows_per_epoch,
            has_test: self.test_rows().is_some(),
            test_rows: self.test_rows(),
            columns: self.columns.clone(),
        }
    }

    /// Data of these sizes, without its rows.
    pub fn outlined(outline: Outline) -> Self {
        let empty = Self::without_rows(outline.width, outline.height, outline.class_names.len());
        Self {
            rows_per_epoch: outline.rows,
            // An unknown number counts as one row, so that no gap in accuracy is wrongly called clear.
            absent_test_rows: outline.has_test.then(|| outline.test_rows.unwrap_or(1)),
            class_names: outline.class_names,
            columns: outline.columns,
            ..empty
        }
    }
}
