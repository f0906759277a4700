//! Which of a table's columns are pixels, which is the label, and which are left out.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::cells::{CellKind, Row, kind};
use super::heading::Heading;
use crate::Cause;
use crate::raw::ReadRequest;
use crate::text::some_of;
use crate::training_columns::TrainingColumns;
use rbmscope_core::settings::Key;

const LABEL_NAMES: [&str; 12] = [
    "label", "labels", "class", "classes", "target", "targets", "y", "digit", "category",
    "species", "outcome", "class_id",
];
const INDEX_NAMES: [&str; 8] = [
    "", "id", "index", "idx", "row", "rowname", "imageid", "image_id",
];

pub(super) fn is_label_name(name: &str) -> bool {
    LABEL_NAMES
        .iter()
        .any(|known| known.eq_ignore_ascii_case(name))
}

/// Extracts the class from the name of a one-hot column, such as `cat` from `class_cat` or `3` from `y3`.
pub(super) fn class_in_name(name: &str) -> Option<&str> {
    let (start, rest) = name.split_at(name.find(|letter: char| !letter.is_alphabetic())?);
    let class = rest.trim_start_matches(['_', '.', ' ', '=', '-']);
    (is_label_name(start) && !class.is_empty()).then_some(class)
}

/// Parses a range of columns such as `37-39`. Returns `None` unless it spans several of the table's `columns`.
pub(super) fn range_in(choice: &str, columns: usize) -> Option<Range<usize>> {
    let (first, last) = choice.split_once(['-', '–', ':'])?;
    let [first, last] = [first, last].map(|end| end.trim().parse::<usize>().ok());
    Some(first?.checked_sub(1)?..last?).filter(|range| range.len() > 1 && range.end <= columns)
}

fn is_index_name(name: &str) -> bool {
    INDEX_NAMES
        .iter()
        .any(|known| known.eq_ignore_ascii_case(name))
        || name.starts_with("Unnamed: ")
}

pub(super) enum Label {
    Column(usize),
    /// These columns are read with the pixels, and then moved to the labels.
    OneHot(Range<usize>),
    Absent,
    /// The label may be one of the pixel columns. That can be decided only after all values are read.
    Undecided,
}

pub(super) struct Columns {
    pub label: Label,
    pub skipped: Vec<usize>,
    /// True if some of the pixel columns hold words.
    pub has_words: bool,
}

impl Columns {
    pub fn choose(
        heading: &Heading,
        data: &[&Row],
        request: ReadRequest<'_>,
    ) -> Result<Self, Cause> {
        let by_name = request.training.filter(|_| request.picks_by_name);
        if let Some(columns) = by_name.and_then(|training| Self::by_name(heading, training)) {
            return Ok(columns);
        }
        let mut columns = Self {
            label: Label::Undecided,
            skipped: Vec::new(),
            has_words: false,
        };
        let (all, settings) = (0..heading.width, request.settings);
        let count = |column: usize, wanted: CellKind| {
            data.iter()
                .filter(|row| kind(row.get(column)) == wanted)
                .count()
        };
        // A stray word in a column of numbers is a typing error, which is reported when the rows are read.
        let words: Vec<usize> = all
            .clone()
            .filter(|&column| count(column, CellKind::Word) > count(column, CellKind::Number))
            .collect();
        let counts_up = |start: usize| {
            data.iter()
                .zip(start..)
                .all(|(row, number)| row.get(0).parse() == Ok(number as f64))
        };
        let is_named = |column: usize, like: fn(&str) -> bool| {
            heading.names.get(column).is_some_and(|name| like(name))
        };
        let is_index = |column: usize| {
            is_named(column, is_index_name)
                || column == 0
                    && data.len() > 10
                    && (counts_up(0) || counts_up(1))
                    && !is_named(0, is_label_name)
        };

        let given = settings.skip_columns.as_deref();
        for name in given
            .filter(|list| !list.eq_ignore_ascii_case("none"))
            .into_iter()
            .flat_map(|list| list.split(','))
        {
            columns
                .skipped
                .push(heading.column_named(name.trim(), Key::SkipColumns)?);
        }
        if given.is_none() && heading.width > 1 {
            columns
                .skipped
                .extend(all.clone().filter(|&column| is_index(column)));
        }
        columns.skipped.sort_unstable();
        let kept: Vec<usize> = all
            .filter(|column| columns.skipped.binary_search(column).is_err())
            .collect();
        let words: Vec<usize> = words
            .into_iter()
            .filter(|column| kept.binary_search(column).is_ok())
            .collect();
        // A test file may come without the training file's labels.
        let is_bare = request
            .training
            .is_some_and(|training| training.columns() == kept.len());

        let is_whole = |column: usize| {
            data.iter().all(|row| {
                row.get(column)
                    .parse()
                    .map_or(true, |n: f64| n.fract() == 0.0)
            })
        };
        let is_label = |&column: &usize| {
            is_named(column, is_label_name)
                && (is_whole(column) || !heading.names[column].eq_ignore_ascii_case("y"))
        };
        let named: Vec<usize> = kept.iter().copied().filter(is_label).collect();
        columns.label = match (
            settings
                .label_column
                .as_deref()
                .map(str::to_lowercase)
                .as_deref(),
            &named[..],
            &words[..],
        ) {
            (Some("none"), ..) => Label::Absent,
            (Some(_), ..) if is_bare => Label::Absent,
            (Some("first"), ..) => kept.first().copied().map_or(Label::Absent, Label::Column),
            (Some("last"), ..) => kept.last().copied().map_or(Label::Absent, Label::Column),
            (Some(choice), ..) if let Some(range) = range_in(choice, heading.width) => {
                Label::OneHot(range)
            }
            (None, [], _) if is_bare => Label::Absent,
            (Some(name), ..) => Label::Column(heading.column_named(name, Key::LabelColumn)?),
            (None, &[column], _) | (None, [], &[column]) => Label::Column(column),
            (None, [], []) => Label::Undecided,
            (None, [], several) | (None, several, _) if 2 * words.len() <= kept.len() => {
                let several = some_of(several.iter().map(|&column| heading.describe(column)));
                return Err(Cause::WhichLabelColumn { several });
            }
            _ => Label::Absent,
        };
        let label = if let Label::Column(column) = columns.label {
            Some(column)
        } else {
            None
        };
        let other_words: Vec<usize> = words
            .into_iter()
            .filter(|&column| Some(column) != label)
            .collect();
        let had_categories = request
            .training
            .map(|training| !training.categories.is_empty());
        let are_many = had_categories.unwrap_or(2 * other_words.len() > kept.len());
        // A column whose words differ in nearly every row holds identifiers, not categories.
        let is_identifier = |&column: &usize| {
            let distinct: HashSet<&str> = data.iter().map(|row| row.get(column)).collect();
            10 * distinct.len() > 9 * data.len()
        };
        let pixels = kept.len() - usize::from(label.is_some());
        let are_all_needed = request
            .training
            .is_some_and(|training| training.columns() == pixels);
        let (left_out, stay): (Vec<usize>, Vec<usize>) =
            other_words.into_iter().partition(|column| {
                given.is_none() && (!are_many || !are_all_needed && is_identifier(column))
            });
        columns.has_words = !stay.is_empty();
        if given.is_none() {
            columns.skipped.extend(left_out.into_iter().chain(named));
        }
        columns.skipped.retain(|&column| Some(column) != label);
        columns.skipped.sort_unstable();
        columns.skipped.dedup();
        Ok(columns)
    }

    /// Selects columns by name. Returns `None` unless the header names each of the training file's pixel columns once.
    fn by_name(heading: &Heading, training: &TrainingColumns) -> Option<Self> {
        let wanted: HashSet<String> = training
            .names
            .iter()
            .map(|name| name.to_lowercase())
            .collect();
        let names: Vec<String> = heading
            .names
            .iter()
            .map(|name| name.to_lowercase())
            .collect();
        let (pixels, mut skipped): (Vec<usize>, Vec<usize>) =
            (0..names.len()).partition(|&column| wanted.contains(&names[column]));
        let found: HashSet<&String> = pixels.iter().map(|&column| &names[column]).collect();
        // One-hot labels span several columns, so they cannot be found by a single name.
        let has_one_hot =
            training.label_name.is_none() && training.label_end.is_some() && skipped.len() > 1;
        if pixels.len() != training.columns() || found.len() != pixels.len() || has_one_hot {
            return None;
        }
        let label_name = training.label_name.as_ref().map(|name| name.to_lowercase());
        let same_name = skipped
            .iter()
            .position(|&column| Some(&names[column]) == label_name.as_ref());
        let label = match same_name.or_else(|| {
            skipped
                .iter()
                .position(|&column| is_label_name(&names[column]))
        }) {
            Some(place) => Label::Column(skipped.remove(place)),
            None => Label::Absent,
        };
        Some(Self {
            label,
            skipped,
            has_words: false,
        })
    }

    /// Returns the pixel columns. If they have the same names as the training file's, they are put
    /// in that file's order.
    pub fn pixels(&self, heading: &Heading, request: ReadRequest<'_>) -> Vec<usize> {
        let is_pixel = |column: &usize| {
            self.skipped.binary_search(column).is_err()
                && !matches!(self.label, Label::Column(label) if label == *column)
        };
        let mut pixels: Vec<usize> = (0..heading.width).filter(is_pixel).collect();
        let names = request.training.map_or(&[][..], |training| &training.names);
        let places: HashMap<String, usize> = names
            .iter()
            .map(|name| name.to_lowercase())
            .zip(0..)
            .collect();
        let place = |column: &usize| places.get(&heading.names.get(*column)?.to_lowercase());
        let slots: Vec<usize> = (0..pixels.len())
            .filter(|&slot| place(&pixels[slot]).is_some())
            .collect();
        if slots.len() == places.len() {
            let mut known: Vec<usize> = slots.iter().map(|&slot| pixels[slot]).collect();
            known.sort_by_cached_key(place);
            slots
                .into_iter()
                .zip(known)
                .for_each(|(slot, column)| pixels[slot] = column);
        }
        pixels
    }
}
