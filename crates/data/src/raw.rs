//! The request that a file reader takes, and the unscaled rows that it returns.

use std::path::Path;

use rbmscope_core::dataset::Finding;
use rbmscope_core::dataset::numbers::Numbers;
use rbmscope_core::dataset::values::Values;
use rbmscope_core::settings::Settings;

use super::formats::tone::Tone;
use super::labels::Labels;
use super::training_columns::TrainingColumns;
use super::{Cause, MOST_PIXELS, MOST_VALUES};

#[derive(Clone, Copy)]
pub(super) struct ReadRequest<'a> {
    pub settings: &'a Settings,
    /// When reading test rows or data for a saved model, the training file's columns, whose guesses apply here too.
    pub training: Option<&'a TrainingColumns>,
    /// If true, a table that has all the training file's column names is read by name, whatever other columns it has.
    pub picks_by_name: bool,
    /// The file of labels that the settings name for these rows.
    pub label_file: Option<&'a Path>,
    /// True if the labels are known to be in another file, so that no column is guessed to hold them.
    pub has_labels: bool,
    pub progress: Progress<'a>,
}

/// A callback that receives the completed fraction, and returns false to cancel.
#[derive(Clone, Copy)]
pub(super) struct Progress<'a>(pub &'a dyn Fn(f64) -> bool);

impl Progress<'_> {
    pub const UNWATCHED: Self = Self(&|_| true);

    pub fn report(&self, done: usize, all: usize) -> Result<(), Cause> {
        if (self.0)(done as f64 / all as f64) {
            Ok(())
        } else {
            Err(Cause::Cancelled)
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum End {
    First,
    Last,
}

/// Rows as read from a file, before scaling. There is at least one row and one column, and all values are finite.
pub(super) struct RawRows {
    pub pixels: usize,
    pub values: Values,
    /// Width and height, if the file says.
    pub shape: Option<[usize; 2]>,
    pub labels: Option<Labels>,
    /// True if the format is for images, whose values run from 0 to 255.
    pub is_image: bool,
    /// The header's names for the table columns that became pixels.
    pub names: Vec<String>,
    /// If any pixel column is categorical, the category values of each column. A numeric column has an empty list.
    pub categories: Vec<Vec<String>>,
    /// How image files were converted to grey, if they are 16-bit or transparent.
    pub tone: Option<Tone>,
    /// The name of a table's label column, and the end of the table that it was at.
    pub label_name: Option<String>,
    pub label_end: Option<End>,
    /// For a LIBSVM file, the index of the first pixel: 0 or 1. Such rows may end in zeros that the
    /// file never mentions.
    pub first_index: Option<usize>,
    pub findings: Vec<Finding>,
}

/// The training rows, and the test rows if the source has any.
pub(super) type RawSplits = (RawRows, Option<RawRows>);

impl RawRows {
    pub fn new(pixels: usize, values: Numbers) -> Self {
        Self::of(pixels, Values::Dense(values))
    }

    pub fn of(pixels: usize, values: Values) -> Self {
        Self {
            pixels,
            values,
            shape: None,
            labels: None,
            is_image: false,
            names: Vec::new(),
            categories: Vec::new(),
            tone: None,
            label_name: None,
            label_end: None,
            first_index: None,
            findings: Vec::new(),
        }
    }

    pub fn rows(&self) -> usize {
        self.values.len() / self.pixels
    }

    pub fn with_labels(mut self, labels: Labels) -> Result<Self, Cause> {
        self.set_labels(labels).map(|()| self)
    }

    pub fn set_labels(&mut self, labels: Labels) -> Result<(), Cause> {
        let (count, rows) = (labels.of_row.len(), self.rows());
        if count != rows {
            return Err(Cause::LabelCount { count, rows });
        }
        self.labels = Some(labels);
        Ok(())
    }
}

pub(super) fn check_size(rows: usize, pixels: usize) -> Result<(), Cause> {
    if rows == 0 {
        Err(Cause::NoRows)
    } else if pixels == 0 {
        Err(Cause::NoValues)
    } else if pixels > MOST_PIXELS {
        Err(Cause::TooManyPixels { pixels })
    } else if rows.saturating_mul(pixels) > MOST_VALUES {
        Err(Cause::TooManyValues { rows, pixels })
    } else {
        Ok(())
    }
}
