//! What was found about the training file's columns, which holds for the files that are read after it.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::Cause;
use super::raw::{End, Finding, Raw};
use super::text::quote_some;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Precedent {
    pub pixels: usize,
    /// The pixels' names, if there was a header.
    pub names: Vec<String>,
    pub label_name: Option<String>,
    pub label_end: Option<End>,
    /// For a sparse file.
    pub first_index: Option<usize>,
}

impl Precedent {
    pub fn of(raw: &Raw) -> Self {
        Self {
            pixels: raw.pixels,
            names: raw.names.clone(),
            label_name: raw.label_name.clone(),
            label_end: raw.label_end,
            first_index: raw.first_index,
        }
    }

    /// With what only an `earlier` file told.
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
        }
    }

    pub fn fits(&self, pixels: usize) -> bool {
        self.pixels == pixels
            && [0, pixels].contains(&self.names.len())
            && self.first_index.is_none_or(|first| first <= 1)
    }

    /// The names that a header of `raw` lacks.
    fn missing_from(&self, raw: &Raw) -> Vec<String> {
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

    /// Says so if columns had to be matched by their order, though both files name them.
    pub fn remark_on_names(&self, raw: &Raw, part: &str) -> Option<Finding> {
        let missing = quote_some(&self.missing_from(raw));
        let text = format!(
            "The {part} has no columns {missing}, so its columns are taken in their order."
        );
        (!missing.is_empty()).then(|| Finding::remark(text))
    }

    /// Refuses rows that cannot be a model's. Wholly other names are taken for another way to name the same columns.
    pub fn check(&self, raw: &Raw) -> Result<(), Cause> {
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
