//! Which of a table's columns are data, which is the label, and which are ignored.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::categories::is_missing_word;
use super::cells::{CellKind, Row, kind};
use super::declared::Declared;
use super::heading::Heading;
use crate::Cause;
use crate::raw::ReadRequest;
use crate::shape::is_square_image;
use crate::table::file_column::{FileColumn, Ignored, given_types, type_of_others};
use crate::table::pixels;
use crate::text::some_of;
use crate::training_columns::TrainingColumns;
use rbmscope_core::settings::ColumnType;
use rbmscope_core::settings::Key;

const LABEL_NAMES: [&str; 12] = [
    "label", "labels", "class", "classes", "target", "targets", "y", "digit", "category",
    "species", "outcome", "class_id",
];
const INDEX_NAMES: [&str; 8] = [
    "", "id", "index", "idx", "row", "rowname", "imageid", "image_id",
];

/// In fewer rows than this, words may all differ by chance.
const FEWEST_ROWS_OF_TEXT: usize = 8;

pub fn is_label_name(name: &str) -> bool {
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

/// True for a date or a time of day, in the spellings that programs write.
fn is_date(cell: &str) -> bool {
    const MONTHS: [&str; 12] = [
        "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec",
    ];
    const OTHER_WORDS: [&str; 9] = ["t", "z", "am", "pm", "utc", "st", "nd", "rd", "th"];
    let lower = cell.to_lowercase();
    let parts = |is_wanted: fn(&char) -> bool| {
        lower
            .split(move |letter| !is_wanted(&letter))
            .filter(|part| !part.is_empty())
    };
    let is_month = |word: &str| MONTHS.iter().any(|month| word.starts_with(month));
    let numbers: Vec<&str> = parts(char::is_ascii_digit).collect();
    let has_month = parts(char::is_ascii_alphabetic).any(is_month);
    let has_date_numbers = match numbers[..] {
        [_, _, _, ..] => true,
        [first, second] => {
            has_month
                || lower.contains(':')
                || [first.len(), second.len()] == [4, 2] && lower.len() == 7
        }
        [_] => has_month,
        [] => false,
    };
    has_date_numbers
        && parts(char::is_ascii_alphabetic)
            .all(|word| is_month(word) || OTHER_WORDS.contains(&word))
}

pub(super) enum Label {
    Column(usize),
    /// These columns are read with the data, and then moved to the labels.
    OneHot(Range<usize>),
    Absent,
    /// The label may be one of the columns of numbers. That can be decided only after all values are read.
    Undecided,
}

pub(super) struct Roles {
    /// Every column of the file. Only the types that are known before reading are set.
    pub columns: Vec<FileColumn>,
    pub label: Label,
    /// The columns that are read as data, in the model's order.
    pub data: Vec<usize>,
    /// For each column of the file, whether it is read as words.
    pub has_words: Vec<bool>,
}

/// The first rows of a table, from which the roles are inferred.
struct Sample<'a> {
    heading: &'a Heading,
    rows: &'a [&'a Row],
}

impl Sample<'_> {
    fn count(&self, column: usize, wanted: CellKind) -> usize {
        self.rows
            .iter()
            .filter(|row| kind(row.get(column)) == wanted)
            .count()
    }

    fn is_mostly_words(&self, column: usize) -> bool {
        self.count(column, CellKind::Word) > self.count(column, CellKind::Number)
    }

    fn known_cells(&self, column: usize) -> impl Iterator<Item = &str> {
        self.rows
            .iter()
            .map(move |row| row.get(column))
            .filter(|cell| !is_missing_word(cell))
    }

    fn different_cells(&self, column: usize) -> usize {
        self.known_cells(column).collect::<HashSet<_>>().len()
    }

    fn is_named(&self, column: usize, like: fn(&str) -> bool) -> bool {
        self.heading
            .names
            .get(column)
            .is_some_and(|name| like(name))
    }

    fn is_whole(&self, column: usize) -> bool {
        self.known_cells(column).all(|cell| {
            cell.parse()
                .map_or(true, |number: f64| number.fract() == 0.0)
        })
    }

    fn is_named_as_label(&self, column: usize) -> bool {
        self.is_named(column, is_label_name)
            && (self.is_whole(column) || !self.heading.names[column].eq_ignore_ascii_case("y"))
    }

    fn is_index(&self, column: usize) -> bool {
        let counts_up = |start: usize| {
            self.rows
                .iter()
                .zip(start..)
                .all(|(row, number)| row.get(0).parse() == Ok(number as f64))
        };
        self.is_named(column, is_index_name)
            || column == 0 && self.rows.len() > 10 && (counts_up(0) || counts_up(1))
    }

    /// Why a column should be ignored, if these rows show a reason. `finds_named_ids` includes names such as `userId`.
    fn reason_to_ignore(
        &self,
        column: usize,
        named: &FileColumn,
        finds_named_ids: bool,
    ) -> Option<Ignored> {
        let is_named_id = || {
            let is_varied = self.different_cells(column) > (self.rows.len() / 2).min(12);
            named.words().last().is_some_and(|word| word == "id")
                && self.is_whole(column)
                && is_varied
        };
        // A column that merely lacks its name is data. An index comes first, or has a value of its own in each row.
        let lacks_only_its_name = finds_named_ids
            && column > 0
            && self.is_named(column, str::is_empty)
            && self.different_cells(column) < self.known_cells(column).count();
        if self.is_named_as_label(column) {
            return None;
        } else if !lacks_only_its_name && self.is_index(column) || finds_named_ids && is_named_id()
        {
            return Some(Ignored::Id);
        } else if !self.is_mostly_words(column) {
            return None;
        }
        let (known, different) = (
            self.known_cells(column).count(),
            self.different_cells(column),
        );
        if 2 * self
            .known_cells(column)
            .filter(|cell| is_date(cell))
            .count()
            > known
        {
            Some(Ignored::Date)
        } else {
            (known >= FEWEST_ROWS_OF_TEXT && 10 * different > 9 * known)
                .then_some(Ignored::FreeText)
        }
    }
}

impl Roles {
    /// Chooses the roles for a training file, or for any file that is read as pixels.
    pub fn choose(
        heading: &Heading,
        rows: &[&Row],
        request: ReadRequest<'_>,
    ) -> Result<Self, Cause> {
        let (sample, settings) = (Sample { heading, rows }, request.settings);
        let mut roles = Self {
            columns: FileColumn::list(&heading.names, heading.width),
            label: Label::Undecided,
            data: Vec::new(),
            has_words: (0..heading.width)
                .map(|column| sample.is_mostly_words(column))
                .collect(),
        };
        let by_name = request.training.filter(|_| request.picks_by_name);
        if !by_name.is_some_and(|training| roles.pick_pixels_by_name(heading, training)) {
            roles.ignore_columns(&sample, request)?;
            roles.label = roles.choose_label(&sample, request)?;
            roles.ignore_beside_label(&sample, request);
        }
        if let Label::Column(label) = roles.label {
            roles.columns[label].set_type(ColumnType::Label);
        }
        roles.data = roles.in_training_order(heading, request);
        for (column, has_words) in roles.columns.iter().zip(&mut roles.has_words) {
            *has_words = match column
                .kind
                .or(type_of_others(settings).filter(|&kind| kind != ColumnType::Grey))
            {
                Some(kind) => matches!(kind, ColumnType::Binary | ColumnType::Category),
                None => *has_words,
            };
        }
        if let Some(training) = request
            .training
            .filter(|training| training.columns() == roles.data.len())
        {
            for (place, &column) in roles.data.iter().enumerate() {
                roles.has_words[column] = training
                    .categories
                    .get(place)
                    .is_some_and(|words| !words.is_empty());
            }
        }
        Ok(roles)
    }

    /// Applies the types that the header and the settings give, and ignores ids, dates and free text.
    fn ignore_columns(
        &mut self,
        sample: &Sample<'_>,
        request: ReadRequest<'_>,
    ) -> Result<(), Cause> {
        let (heading, settings) = (sample.heading, request.settings);
        let trained: HashSet<String> = request
            .training
            .iter()
            .flat_map(|training| &training.names)
            .map(|name| name.to_lowercase())
            .collect();
        for (place, column) in self.columns.iter_mut().enumerate() {
            let finds_named_ids = type_of_others(settings).is_none()
                && !trained.contains(&column.name.to_lowercase());
            match heading.declared.get(place) {
                Some(Declared::Class) if settings.label_column.is_none() => {
                    column.set_type(ColumnType::Label)
                }
                Some(Declared::Class | Declared::Discrete) => self.has_words[place] = true,
                Some(Declared::Text) => column.ignore(Ignored::FreeText),
                Some(Declared::Time) => column.ignore(Ignored::Date),
                Some(Declared::Unused) => column.ignore(Ignored::Asked),
                _ if settings.skip_columns.is_some() && !self.has_words[place]
                    || heading.width == 1 => {}
                _ if settings.skip_columns.is_some() && pixels::are_asked_for(settings) => {}
                _ => sample
                    .reason_to_ignore(place, column, finds_named_ids)
                    .into_iter()
                    .for_each(|reason| column.ignore(reason)),
            }
        }
        let skipped = settings
            .skip_columns
            .as_deref()
            .filter(|list| !list.eq_ignore_ascii_case("none"));
        for name in skipped.into_iter().flat_map(|list| list.split(',')) {
            self.columns[heading.column_named(name.trim(), Key::SkipColumns)?]
                .ignore(Ignored::Asked);
        }
        let given = given_types(&self.columns, settings)?;
        if given.iter().any(|&(_, kind)| kind == ColumnType::Label) {
            self.columns
                .iter_mut()
                .for_each(|column| _ = column.kind.take_if(|kind| *kind == ColumnType::Label));
        }
        given
            .into_iter()
            .for_each(|(column, kind)| self.columns[column].set_type(kind));
        Ok(())
    }

    fn choose_label(&self, sample: &Sample<'_>, request: ReadRequest<'_>) -> Result<Label, Cause> {
        let (heading, all) = (sample.heading, 0..self.columns.len());
        match Vec::from_iter(
            all.clone()
                .filter(|&column| self.columns[column].kind == Some(ColumnType::Label)),
        )[..]
        {
            [] => {}
            [column] => return Ok(Label::Column(column)),
            _ => return Err(Cause::SeveralLabelTypes),
        }
        let kept: Vec<usize> = all
            .filter(|&column| self.columns[column].is_data())
            .collect();
        let open = || {
            kept.iter()
                .copied()
                .filter(|&column| self.columns[column].kind.is_none())
        };
        let named: Vec<usize> = open()
            .filter(|&column| sample.is_named_as_label(column))
            .collect();
        let words: Vec<usize> = kept
            .iter()
            .copied()
            .filter(|&column| self.has_words[column])
            .collect();
        // A test file may come without the training file's labels.
        let is_bare = request
            .training
            .is_some_and(|training| training.columns() == kept.len());
        let choice = request
            .settings
            .label_column
            .as_deref()
            .map(str::to_lowercase);
        Ok(match (choice.as_deref(), &named[..], &words[..]) {
            (Some("none"), ..) => Label::Absent,
            (Some(_), ..) | (None, [], _) if is_bare => Label::Absent,
            (Some("first"), ..) => kept.first().copied().map_or(Label::Absent, Label::Column),
            (Some("last"), ..) => kept.last().copied().map_or(Label::Absent, Label::Column),
            (Some(choice), ..) if let Some(range) = range_in(choice, heading.width) => {
                Label::OneHot(range)
            }
            (Some(name), ..) => Label::Column(heading.column_named(name, Key::LabelColumn)?),
            (None, &[column], _) => Label::Column(column),
            (None, [_, _, ..], _) if 2 * words.len() <= kept.len() => {
                let several = some_of(named.iter().map(|&column| heading.describe(column)));
                return Err(Cause::WhichLabelColumn { several });
            }
            _ if !heading.declared.is_empty() => Label::Absent,
            (None, [], &[column]) if self.columns[column].kind.is_none() && kept.len() > 1 => {
                Label::Column(column)
            }
            (None, [], []) if open().count() == kept.len() => Label::Undecided,
            _ => Label::Absent,
        })
    }

    /// Ignores other columns that are named like a label, and a few columns of words beside the pixels of images.
    fn ignore_beside_label(&mut self, sample: &Sample<'_>, request: ReadRequest<'_>) {
        if request.settings.skip_columns.is_some() {
            return;
        }
        let is_open = |column: &usize| {
            self.columns[*column].kind.is_none()
                && !matches!(self.label, Label::Column(label) if label == *column)
        };
        let open: Vec<usize> = (0..self.columns.len()).filter(is_open).collect();
        let words = open
            .iter()
            .filter(|&&column| self.has_words[column])
            .count();
        let numbers = open.len() - words;
        let are_pixels = request.training.is_some()
            || pixels::are_asked_for(request.settings)
            || numbers >= pixels::MANY_COLUMNS && is_square_image(numbers);
        let had_words = request
            .training
            .map(|training| !training.categories.is_empty());
        let leaves_words_out = are_pixels
            && !had_words.unwrap_or(
                2 * words > open.len() + usize::from(matches!(self.label, Label::Column(_))),
            );
        for column in open {
            if are_pixels && sample.is_named_as_label(column) {
                self.columns[column].ignore(Ignored::OtherLabel);
            } else if leaves_words_out && self.has_words[column] {
                self.columns[column].ignore(Ignored::WordsAmongPixels);
            }
        }
    }

    /// Selects pixels by name. Returns false unless the header names each of the training file's pixel columns once.
    fn pick_pixels_by_name(&mut self, heading: &Heading, training: &TrainingColumns) -> bool {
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
        let (pixels, others): (Vec<usize>, Vec<usize>) =
            (0..names.len()).partition(|&column| wanted.contains(&names[column]));
        let found: HashSet<&String> = pixels.iter().map(|&column| &names[column]).collect();
        // One-hot labels span several columns, so they cannot be found by a single name.
        let has_one_hot =
            training.label_name.is_none() && training.label_end.is_some() && others.len() > 1;
        if pixels.len() != training.columns() || found.len() != pixels.len() || has_one_hot {
            return false;
        }
        others
            .iter()
            .for_each(|&column| self.columns[column].ignore(Ignored::Asked));
        self.label =
            label_among(&others, &heading.names, training).map_or(Label::Absent, Label::Column);
        true
    }

    /// The columns of data. If they have the same names as the training file's, they are put in that file's order.
    fn in_training_order(&self, heading: &Heading, request: ReadRequest<'_>) -> Vec<usize> {
        let mut pixels: Vec<usize> = (0..heading.width)
            .filter(|&column| self.columns[column].is_data())
            .collect();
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

/// The one of these columns that is named as the training file's label is, or else like any label.
pub(super) fn label_among(
    columns: &[usize],
    names: &[String],
    training: &TrainingColumns,
) -> Option<usize> {
    let label_name = training.label_name.as_ref().map(|name| name.to_lowercase());
    let same_name = columns
        .iter()
        .find(|&&column| Some(names[column].to_lowercase()) == label_name);
    same_name
        .or_else(|| {
            columns
                .iter()
                .find(|&&column| is_label_name(&names[column]))
        })
        .copied()
}
