//! Labels as they are spelled in files, and their grouping into classes.

use std::cmp::Ordering;
use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

use super::Cause;
use super::text::quote;
use rbmscope_platform::memory::{self, OutOfMemory};

/// In place of a row's label or class, this says that the row has none.
pub const NO_LABEL: u32 = u32::MAX;

#[derive(Clone, Debug, Default)]
pub(super) struct Labels {
    /// For each row, the index of its label in `names`.
    pub of_row: Vec<u32>,
    pub names: Vec<String>,
    places: HashMap<String, u32>,
    /// `bytes` estimates the memory that the names use. Memory is checked again once it exceeds `checked_bytes`.
    bytes: usize,
    checked_bytes: usize,
}

impl Labels {
    pub fn push(&mut self, label: &str) -> Result<(), Cause> {
        let place = match self.places.get(label) {
            Some(&place) => place,
            // Replacing invalid UTF-8 could have made different labels identical.
            None if label.contains(char::REPLACEMENT_CHARACTER) => {
                return Err(Cause::LabelNotUtf8 {
                    label: label.to_owned(),
                });
            }
            None => {
                self.check_memory(label)?;
                self.places
                    .insert(label.to_owned(), self.names.len() as u32);
                self.names.push(label.to_owned());
                self.names.len() as u32 - 1
            }
        };
        Ok(memory::push(&mut self.of_row, place)?)
    }

    /// Checks memory in advance, because names make many small allocations, here and when they are
    /// grouped into classes.
    fn check_memory(&mut self, label: &str) -> Result<(), OutOfMemory> {
        const BYTES_PER_NAME: usize = 128;
        self.bytes += BYTES_PER_NAME + 2 * label.len();
        if self.bytes > self.checked_bytes {
            self.checked_bytes = self.bytes + self.bytes / 4;
            memory::check(4 * self.bytes)?;
        }
        Ok(())
    }

    pub fn of(labels: impl IntoIterator<Item = impl ToString>) -> Result<Self, Cause> {
        let mut all = Self::default();
        labels
            .into_iter()
            .try_for_each(|label| all.push(&label.to_string()))
            .map(|()| all)
    }

    /// Builds labels from one-hot rows. In each row, `is_set(row, class)` must be true for exactly
    /// one class in `names`.
    pub fn of_one_hot(
        rows: usize,
        names: &[String],
        is_set: impl Fn(usize, usize) -> bool,
    ) -> Result<Self, Cause> {
        let mut labels = Self::default();
        for row in 0..rows {
            let mut set = (0..names.len()).filter(|&class| is_set(row, class));
            let only = set.next().filter(|_| set.next().is_none());
            labels.push(&names[only.ok_or(Cause::NotOneHot { row: row + 1 })?])?;
        }
        Ok(labels)
    }
}

/// Returns the class names "0", "1", "2" and so on.
pub(super) fn numbered(classes: usize) -> Vec<String> {
    (0..classes).map(|class| class.to_string()).collect()
}

/// Returns the canonical form shared by all spellings of a class. Single letters keep their case, as EMNIST needs.
pub(super) fn identity(label: &str) -> String {
    let plain: String = label.nfkc().filter(|letter| !letter.is_control()).collect();
    let plain = plain.trim();
    match plain.replace(',', ".").parse::<f64>() {
        Ok(number) if number.is_finite() => (number + 0.0).to_string(),
        _ if plain.chars().count() == 1 => plain.to_owned(),
        _ => plain.strip_suffix('.').unwrap_or(plain).to_lowercase(),
    }
}

/// Orders numbers by value, followed by words in alphabetical order.
pub(super) fn order(a: &str, b: &str) -> Ordering {
    let number = |label: &str| {
        label
            .parse()
            .ok()
            .filter(|number: &f64| number.is_finite())
            .unwrap_or(f64::INFINITY)
    };
    number(a).total_cmp(&number(b)).then_with(|| a.cmp(b))
}

/// The classes of the training and the test rows together, the smallest label first.
#[derive(Clone, Debug, Default)]
pub(super) struct Classes {
    pub names: Vec<String>,
    identities: Vec<String>,
    /// Pairs of different spellings that were merged into one class.
    pub merged: Vec<[String; 2]>,
}

impl Classes {
    pub fn of<'a>(parts: impl Iterator<Item = &'a Labels>) -> Self {
        let mut spellings: Vec<(String, &String)> = parts
            .flat_map(|labels| &labels.names)
            .map(|name| (identity(name), name))
            .collect();
        spellings.sort_by(|a, b| order(&a.0, &b.0));
        let mut classes = Self::default();
        for same in spellings.chunk_by(|a, b| a.0 == b.0) {
            let (identity, first) = &same[0];
            let is_number = identity.parse::<f64>().is_ok();
            let other = same
                .iter()
                .find(|(_, name)| name != first)
                .filter(|_| !is_number);
            classes
                .merged
                .extend(other.map(|(_, other)| [first, other].map(|name| quote(name))));
            classes.names.push(if is_number {
                identity.clone()
            } else {
                first.replace(char::is_control, " ")
            });
            classes.identities.push(identity.clone());
        }
        classes
    }

    /// Returns the class index of each row.
    pub fn number(&self, mut labels: Labels) -> Vec<u32> {
        let class = |name: &String| {
            let wanted = identity(name);
            self.identities
                .partition_point(|other| order(other, &wanted).is_lt()) as u32
        };
        let of_name: Vec<u32> = labels.names.iter().map(class).collect();
        labels
            .of_row
            .iter_mut()
            .filter(|place| **place != NO_LABEL)
            .for_each(|place| *place = of_name[*place as usize]);
        labels.of_row
    }
}

/// For each class in `names`, returns its index in `known`, if it is there.
pub(super) fn places_among(names: &[String], known: &[String]) -> Vec<Option<u32>> {
    let places: HashMap<String, u32> = known.iter().map(|name| identity(name)).zip(0..).collect();
    names
        .iter()
        .map(|name| places.get(&identity(name)).copied())
        .collect()
}
