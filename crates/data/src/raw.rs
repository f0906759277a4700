//! What a reader is asked, and the rows that it answers with.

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
    /// For test rows or a saved model's data: the training file, whose guesses hold here too.
    pub training: Option<&'a TrainingColumns>,
    /// Whether a table with all the training file's names is read by them, whatever else it holds.
    pub picks_by_name: bool,
    /// The file of labels that the settings name for these rows.
    pub label_file: Option<&'a Path>,
    /// Whether labels are known to lie elsewhere, so that no column is guessed to hold them.
    pub has_labels: bool,
    pub progress: Progress<'a>,
}

/// Is told the share that is done, and says whether to go on.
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

/// At least one row of at least one finite value, not yet scaled.
pub(super) struct RawRows {
    pub pixels: usize,
    pub values: Values,
    /// Width and height, if the file says.
    pub shape: Option<[usize; 2]>,
    pub labels: Option<Labels>,
    /// Whether the format's values are out of 255.
    pub is_image: bool,
    /// The names in a table's header of the columns that became pixels.
    pub names: Vec<String>,
    /// If some of those columns hold categories: the values of each, or none for a column of numbers.
    pub categories: Vec<Vec<String>>,
    /// Of image files that are deep or transparent.
    pub tone: Option<Tone>,
    /// The name of a table's labels, and where they stood.
    pub label_name: Option<String>,
    pub label_end: Option<End>,
    /// In a sparse file, whose rows may end in zeros that it never mentions: the index of the first pixel.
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
