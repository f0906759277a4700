//! The value of `data.columns`.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// What a column of a file is taken for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ColumnType {
    Binary,
    Category,
    Real,
    Grey,
    Label,
    Ignore,
}

impl ColumnType {
    pub const ALL: [Self; 6] = [
        Self::Binary,
        Self::Category,
        Self::Real,
        Self::Grey,
        Self::Label,
        Self::Ignore,
    ];

    pub fn word(self) -> &'static str {
        match self {
            Self::Binary => "binary",
            Self::Category => "category",
            Self::Real => "real",
            Self::Grey => "grey",
            Self::Label => "label",
            Self::Ignore => "ignore",
        }
    }

    /// True if the column becomes visible units other than the labels.
    pub fn is_data(self) -> bool {
        !matches!(self, Self::Label | Self::Ignore)
    }
}

/// The types that the user gave, by a column's name or its number from 1.
pub type ColumnTypes = BTreeMap<String, ColumnType>;

/// As a name in `data.columns`, this stands for every column that has no type of its own. Given the type `grey`, it
/// makes the whole table pixels on one scale.
pub const OTHER_COLUMNS: &str = "*";
