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
use crate::table::file_column::FileColumn;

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
    pub purpose: Purpose,
    pub progress: Progress<'a>,
}

/// What rows are read for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// To train or to judge a model. An alignment's repeated sequences are dropped.
    Learning,
    /// To give an answer for every row.
    Answers,
    /// To write every row again with its gaps filled, for which the text of its cells is kept.
    Completion,
}

/// A table's cells as text.
#[derive(Default)]
pub struct FileText {
    pub names: Vec<String>,
    pub rows: Vec<Vec<String>>,
    /// For each of the model's columns, its index in a row.
    pub places: Vec<usize>,
    pub label_place: Option<usize>,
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

/// Rows as read from a file, before scaling. There is at least one row and one column, and a value is finite or, for a
/// missing number, NaN.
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
    /// If any column holds words, the different words of each column, which its values are indices of. A column of
    /// numbers has an empty list.
    pub categories: Vec<Vec<String>>,
    /// Every column of the file. It may be empty until `list_columns` is called.
    pub columns: Vec<FileColumn>,
    /// For each value of a row, its index in `columns`.
    pub positions: Vec<usize>,
    /// Where a number is first missing, as the error to give if the rows are pixels.
    pub first_gap: Option<Cause>,
    pub is_alignment: bool,
    pub text: Option<FileText>,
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
            columns: Vec::new(),
            positions: Vec::new(),
            first_gap: None,
            is_alignment: false,
            text: None,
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

    /// Lists the columns by number, if the reader has not listed them.
    pub fn list_columns(&mut self) {
        if self.columns.is_empty() {
            (self.columns, self.positions) = (
                FileColumn::list(&[], self.pixels),
                (0..self.pixels).collect(),
            );
        }
    }

    /// The listed columns that have values in a row.
    pub fn data_columns(&self) -> impl Iterator<Item = &FileColumn> {
        self.positions
            .iter()
            .map(|&position| &self.columns[position])
    }

    /// Ends sparse rows with zeros, up to this many values.
    pub fn widen_sparse_rows(&mut self, pixels: usize) {
        if let Values::Sparse(sparse) = &mut self.values {
            sparse.move_columns(pixels, |column| column);
            self.pixels = pixels;
        }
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
