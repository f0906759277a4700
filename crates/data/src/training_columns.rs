//! What was learned about the training file's columns. Files that are read later are interpreted in the same way.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::Cause;
use super::formats::tone::Tone;
use super::raw::{End, RawRows};
use super::text::quote_some;
use crate::table::TableSchema;
use rbmscope_core::dataset::Finding;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct TrainingColumns {
    pub pixels: usize,
    /// The columns' names, if there was a header.
    pub names: Vec<String>,
    pub label_name: Option<String>,
    pub label_end: Option<End>,
    /// For a LIBSVM file, the index of the first pixel: 0 or 1.
    pub first_index: Option<usize>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub categories: Vec<Vec<String>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tone: Option<Tone>,
    /// The types of the columns, unless the rows are pixels.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub table: Option<TableSchema>,
}

/// Counts the pixels: one for each value of a categorical column, and one for each numeric column.
pub(super) fn pixels_of(categories: &[Vec<String>]) -> usize {
    categories.iter().map(|values| values.len().max(1)).sum()
}

impl TrainingColumns {
    pub fn of(raw: &RawRows) -> Self {
        Self {
            pixels: raw.pixels,
            names: raw.names.clone(),
            label_name: raw.label_name.clone(),
            label_end: raw.label_end,
            first_index: raw.first_index,
            categories: raw.categories.clone(),
            tone: raw.tone,
            table: None,
        }
    }

    /// The number of table columns that the pixels came from.
    pub fn columns(&self) -> usize {
        match self.categories.len() {
            0 => self.pixels,
            columns => columns,
        }
    }

    /// Names each pixel after its column. A pixel of a categorical column is named `column = value`.
    pub fn pixel_names(&self) -> Vec<String> {
        let mut names = Vec::new();
        for (column, name) in self.names.iter().enumerate() {
            match self
                .categories
                .get(column)
                .filter(|values| !values.is_empty())
            {
                Some(values) => {
                    names.extend(values.iter().map(|value| format!("{name} = {value}")))
                }
                None => names.push(name.clone()),
            }
        }
        names
    }

    /// Fills in whatever is unknown from an `earlier` file. The categories always come from the earlier file.
    pub fn or(self, earlier: &Self) -> Self {
        Self {
            pixels: self.pixels,
            names: if self.names.is_empty() {
                earlier.names.clone()
            } else {
                self.names
            },
            label_name: self.label_name.or_else(|| earlier.label_name.clone()),
            label_end: self.label_end.or(earlier.label_end),
            first_index: self.first_index.or(earlier.first_index),
            categories: earlier.categories.clone(),
            tone: self.tone.or(earlier.tone),
            table: earlier.table.clone(),
        }
    }

    pub fn fits(&self, pixels: usize) -> bool {
        if let Some(table) = &self.table {
            return table.fits(pixels);
        }
        self.pixels == pixels
            && [0, self.columns()].contains(&self.names.len())
            && [0, pixels].contains(&pixels_of(&self.categories))
            && self.tone.is_none_or(Tone::is_valid)
            && self.first_index.is_none_or(|first| first <= 1)
    }

    /// Returns the training column names that the header of `raw` lacks, or none if `raw` has no header.
    fn missing_from(&self, raw: &RawRows) -> Vec<String> {
        if raw.names.is_empty() {
            return Vec::new();
        }
        let present: HashSet<String> = raw.names.iter().map(|name| name.to_lowercase()).collect();
        self.names
            .iter()
            .filter(|name| !present.contains(&name.to_lowercase()))
            .cloned()
            .collect()
    }

    /// Returns a remark if columns had to be matched by position although both files name them.
    pub fn remark_on_names(&self, raw: &RawRows, part: &str) -> Option<Finding> {
        let missing = quote_some(&self.missing_from(raw));
        let text = format!(
            "The {part} has no columns {missing}, so its columns are taken in their order."
        );
        (!missing.is_empty()).then(|| Finding::remark(text))
    }

    /// Returns an error if the rows do not fit the model's columns. If every column name differs, the columns are
    /// assumed to be the same ones under other names.
    pub fn check(&self, raw: &RawRows) -> Result<(), Cause> {
        let missing = self.missing_from(raw);
        if (1..self.names.len()).contains(&missing.len()) {
            return Err(Cause::ColumnsMissing { missing });
        }
        let may_end_in_zeros = raw.first_index.is_some() && raw.pixels < self.pixels;
        if raw.pixels != self.pixels && !may_end_in_zeros {
            return Err(Cause::OtherPixels {
                model: self.pixels,
                data: raw.pixels,
            });
        }
        Ok(())
    }
}
