//! Flattens a TOML file into dotted keys, each with its line number.

use super::ExperimentError;
use rbmscope_core::settings::Key;
use serde::Deserialize;
use toml::de::{DeTable, DeValue, ValueDeserializer};
use toml::{Spanned, Value};

type Result<T> = std::result::Result<T, ExperimentError>;

/// A value under its dotted key, however the file nests it.
pub(super) struct Entry<'a> {
    pub key: String,
    pub line: usize,
    pub value: &'a Spanned<DeValue<'a>>,
}

impl Entry<'_> {
    pub fn read<T>(&self, read: impl FnOnce(&Value) -> Result<T>) -> Result<T> {
        Value::deserialize(ValueDeserializer::from(self.value.clone()))
            .map_err(|error| ExperimentError::new(format!("`{}`: {}", self.key, error.message())))
            .and_then(|value| read(&value))
            .map_err(|error| error.at(self.line))
    }
}

/// The byte offset of each line's end.
pub(super) struct Lines(pub Vec<usize>);

impl Lines {
    pub fn at(&self, offset: usize) -> usize {
        self.0.partition_point(|&end| end < offset) + 1
    }

    pub fn entries<'a>(&self, table: &'a DeTable<'a>) -> Result<Vec<Entry<'a>>> {
        let mut entries = Vec::new();
        self.flatten("", table, &mut entries);
        entries.sort_by_key(|entry| entry.line);
        let mut seen = std::collections::HashSet::new();
        match entries.iter().find(|entry| !seen.insert(&entry.key)) {
            Some(entry) => {
                Err(ExperimentError::new(format!("`{}` is given twice", entry.key)).at(entry.line))
            }
            None => Ok(entries),
        }
    }

    fn flatten<'a>(&self, prefix: &str, table: &'a DeTable<'a>, entries: &mut Vec<Entry<'a>>) {
        for (name, value) in table {
            let key = format!("{prefix}{}", name.get_ref().to_ascii_lowercase());
            match value.get_ref() {
                DeValue::Table(inner)
                    if !["arm", "change", Key::Columns.as_str()].contains(&key.as_str()) =>
                {
                    self.flatten(&format!("{key}."), inner, entries)
                }
                _ => entries.push(Entry {
                    key,
                    line: self.at(name.span().start),
                    value,
                }),
            }
        }
    }

    /// Returns the first line number and the entries of each table in an array of tables.
    pub fn tables<'a>(&self, entry: &Entry<'a>) -> Result<Vec<(usize, Vec<Entry<'a>>)>> {
        let not_tables = || {
            ExperimentError::new(format!(
                "write `{0}` as [[{0}]], with double brackets",
                entry.key
            ))
            .at(entry.line)
        };
        let items = entry.value.get_ref().as_array().ok_or_else(not_tables)?;
        let read = |item: &'a Spanned<DeValue<'a>>| {
            Ok((
                self.at(item.span().start),
                self.entries(item.get_ref().as_table().ok_or_else(not_tables)?)?,
            ))
        };
        items.iter().map(read).collect()
    }
}
