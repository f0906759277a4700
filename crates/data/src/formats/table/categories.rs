//! Categorical columns, which are one-hot encoded with one visible unit for each value.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::cells::{CellKind, Row, kind};
use crate::labels::identity;
use crate::training_columns::TrainingColumns;
use crate::{Cause, MOST_PIXELS};

/// In a column with more distinct numbers than this, a word is treated as a typing error and not as a category.
const MOST_NUMBERED_VALUES: usize = 20;

/// Words that are probably category values: the training file's categories and, if words outnumber numbers in the
/// table, any word that recurs in its column.
#[derive(Default)]
pub(super) struct KnownWords {
    known: HashSet<String>,
    recurring: HashSet<(usize, String)>,
}

impl KnownWords {
    pub fn of(sample: &[Row], training: Option<&TrainingColumns>) -> Self {
        let later = || {
            sample[sample.len() / 2..]
                .iter()
                .filter(|row| !row.is_comment())
                .flat_map(Row::cells)
        };
        let count = |wanted: CellKind| later().filter(|cell| kind(cell) == wanted).count();
        let mut familiar = Self::default();
        familiar.known.extend(
            training
                .iter()
                .flat_map(|training| training.categories.concat()),
        );
        if count(CellKind::Word) > count(CellKind::Number) {
            let mut seen = HashSet::new();
            let cells = sample.iter().flat_map(words);
            familiar
                .recurring
                .extend(cells.filter(|cell| !seen.insert(cell.clone())));
        }
        familiar
    }

    pub fn is_empty(&self) -> bool {
        self.known.is_empty() && self.recurring.is_empty()
    }

    pub fn count(&self, row: &Row) -> usize {
        if self.is_empty() {
            return 0;
        }
        words(row)
            .filter(|word| self.known.contains(&word.1) || self.recurring.contains(word))
            .count()
    }
}

fn words(row: &Row) -> impl Iterator<Item = (usize, String)> {
    let cells = row
        .cells()
        .enumerate()
        .filter(|(_, cell)| kind(cell) == CellKind::Word);
    cells.map(|(column, cell)| (column, value_of(cell)))
}

/// Returns the canonical spelling of a category value. An empty cell is a value of its own.
fn value_of(cell: &str) -> String {
    if cell.is_empty() {
        "?".to_owned()
    } else {
        identity(cell)
    }
}

/// Collects the distinct values in each column.
pub(super) struct CategoryCounter {
    columns: Vec<Seen>,
    spellings: usize,
}

#[derive(Clone, Default)]
struct Seen {
    spellings: HashSet<String>,
    numbers: usize,
    has_word: bool,
}

impl CategoryCounter {
    pub fn new(columns: usize) -> Self {
        Self {
            columns: vec![Seen::default(); columns],
            spellings: 0,
        }
    }

    pub fn add<'a>(&mut self, cells: impl Iterator<Item = &'a str>) -> Result<(), Cause> {
        for (seen, cell) in self.columns.iter_mut().zip(cells) {
            if seen.numbers <= MOST_NUMBERED_VALUES && !seen.spellings.contains(cell) {
                seen.spellings.insert(cell.to_owned());
                seen.numbers += usize::from(kind(cell) == CellKind::Number);
                seen.has_word |= kind(cell) == CellKind::Word;
                self.spellings += usize::from(kind(cell) != CellKind::Number);
            }
        }
        match self.spellings {
            ..=MOST_PIXELS => Ok(()),
            _ => Err(Cause::TooManyCategories),
        }
    }

    /// Returns the sorted category values of each column. The list is empty for a numeric column.
    pub fn values(self) -> Vec<Vec<String>> {
        let values = |seen: Seen| {
            let has_categories =
                seen.numbers == 0 || seen.has_word && seen.numbers <= MOST_NUMBERED_VALUES;
            let spellings = seen.spellings.iter().filter(|_| has_categories);
            Vec::from_iter(
                spellings
                    .map(|cell| value_of(cell))
                    .collect::<BTreeSet<String>>(),
            )
        };
        self.columns.into_iter().map(values).collect()
    }
}

/// Maps a cell to the index of its value among the column's categories.
pub(super) struct CategoryEncoder<'a> {
    pub values: &'a [String],
    places: HashMap<String, usize>,
}

impl<'a> CategoryEncoder<'a> {
    pub fn new(values: &'a [String]) -> Self {
        Self {
            values,
            places: HashMap::new(),
        }
    }

    pub fn place(&mut self, cell: &str) -> Option<usize> {
        if let Some(&place) = self.places.get(cell) {
            return Some(place);
        }
        let place = self.values.binary_search(&value_of(cell)).ok()?;
        self.places.insert(cell.to_owned(), place);
        Some(place)
    }
}
