//! A column as its file has it: its name, its type, and why it is ignored if it is.

use crate::Cause;
use rbmscope_core::settings::{ColumnType, Key, OTHER_COLUMNS, Settings};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileColumn {
    pub name: String,
    /// `None` until the type has been inferred.
    #[serde(rename = "type")]
    pub kind: Option<ColumnType>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ignored_as: Option<Ignored>,
}

/// Why a column is ignored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ignored {
    Id,
    Date,
    Constant,
    Empty,
    FreeText,
    WordsAmongPixels,
    OtherLabel,
    Asked,
}

impl Ignored {
    pub fn reason(self) -> &'static str {
        match self {
            Self::Id => "it identifies the row",
            Self::Date => "it holds dates or times",
            Self::Constant => "it has only one value",
            Self::Empty => "it has no values",
            Self::FreeText => "it has too many different words",
            Self::WordsAmongPixels => "it holds words among pixels",
            Self::OtherLabel => "it is named like a label",
            Self::Asked => "it is marked so",
        }
    }
}

impl FileColumn {
    /// A column of no type yet for each of `count` columns. One without a name is called by its number, and one whose
    /// name is taken gets a number added.
    pub(crate) fn list(names: &[String], count: usize) -> Vec<Self> {
        let mut uses: HashMap<String, usize> = HashMap::new();
        let named = |column: usize| {
            let given = names.get(column).filter(|name| !name.is_empty());
            let name = given.map_or_else(
                || format!("column {}", column + 1),
                |name| name.replace(char::is_control, " "),
            );
            let name = match *uses
                .entry(name.to_lowercase())
                .and_modify(|uses| *uses += 1)
                .or_insert(1)
            {
                1 => name,
                uses => format!("{name} ({uses})"),
            };
            Self {
                name,
                kind: None,
                ignored_as: None,
            }
        };
        (0..count).map(named).collect()
    }

    /// True unless the column is the label or is ignored.
    pub fn is_data(&self) -> bool {
        self.kind.is_none_or(ColumnType::is_data)
    }

    pub(crate) fn ignore(&mut self, reason: Ignored) {
        (self.kind, self.ignored_as) = (Some(ColumnType::Ignore), Some(reason));
    }

    pub(crate) fn set_type(&mut self, kind: ColumnType) {
        (self.kind, self.ignored_as) = (
            Some(kind),
            (kind == ColumnType::Ignore).then_some(Ignored::Asked),
        );
    }

    /// The words of the name in lower case. `userId` and `user_id` both have two.
    pub(crate) fn words(&self) -> Vec<String> {
        let (mut apart, mut previous) = (String::new(), ' ');
        for letter in self.name.chars() {
            apart.extend((previous.is_lowercase() && letter.is_uppercase()).then_some(' '));
            apart.extend(letter.to_lowercase());
            previous = letter;
        }
        let words = apart.split(|letter: char| !letter.is_alphanumeric());
        words
            .filter(|word| !word.is_empty())
            .map(str::to_owned)
            .collect()
    }
}

/// The columns that `data.columns` names, each with the type that it gives them.
pub(crate) fn given_types(
    columns: &[FileColumn],
    settings: &Settings,
) -> Result<Vec<(usize, ColumnType)>, Cause> {
    let named = settings
        .columns
        .iter()
        .flatten()
        .filter(|(name, _)| *name != OTHER_COLUMNS);
    let places: HashMap<String, usize> = columns
        .iter()
        .map(|column| column.name.to_lowercase())
        .zip(0..)
        .collect();
    let find = |name: &String| {
        let by_number = || {
            name.trim()
                .parse::<usize>()
                .ok()?
                .checked_sub(1)
                .filter(|&place| place < columns.len())
        };
        places
            .get(&name.trim().to_lowercase())
            .copied()
            .or_else(by_number)
            .ok_or_else(|| Cause::NoSuchColumn {
                key: Key::Columns,
                name: name.clone(),
                width: columns.len(),
                names: columns.iter().map(|column| column.name.clone()).collect(),
            })
    };
    named.map(|(name, &kind)| Ok((find(name)?, kind))).collect()
}

/// The type that `data.columns` gives to the columns that it does not name.
pub(crate) fn type_of_others(settings: &Settings) -> Option<ColumnType> {
    settings.columns.as_ref()?.get(OTHER_COLUMNS).copied()
}
