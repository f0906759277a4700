//! The sizes of a data set, which stand in for it when stored results are opened without it.

use serde::{Deserialize, Serialize};

use super::Dataset;
use crate::kernel::BitRows;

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
            rows: self.train.len(),
            has_test: self.test.is_some(),
        }
    }

    /// Blank data of these sizes.
    pub fn outlined(outline: Outline) -> Self {
        let blank = || Self::blank(outline.width, outline.height, outline.class_names.len());
        let mut data = blank();
        data.train.bits = BitRows::zeros(outline.rows, data.visible());
        data.train.labels = data.train.labels.repeat(outline.rows);
        data.test = outline.has_test.then(|| blank().train);
        data.class_names = outline.class_names;
        data
    }
}
