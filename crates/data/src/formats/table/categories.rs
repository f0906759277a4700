//! Columns of words: telling them from a header, and numbering their words.

use std::collections::{HashMap, HashSet};

use super::cells::{CellKind, Row, kind};
use crate::labels::identity;
use crate::table::inference::MOST_CATEGORY_VALUES;
use crate::training_columns::TrainingColumns;
use rbmscope_core::dataset::Column;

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
        let tables = training
            .iter()
            .filter_map(|training| training.table.as_ref());
        familiar.known.extend(
            tables
                .flat_map(|table| table.columns.iter())
                .flat_map(Column::values)
                .map(|value| identity(value)),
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

/// True if a cell among words is missing. There `none`, `-` and `.` are words like any other.
pub fn is_missing_word(cell: &str) -> bool {
    match kind(cell) {
        CellKind::Empty => true,
        CellKind::Missing => !["none", "-", ".", "inf", "infinity"]
            .iter()
            .any(|word| word.eq_ignore_ascii_case(cell)),
        CellKind::Number | CellKind::Word => false,
    }
}

/// Numbers a column's words in the order in which they come. Spellings of one word share its number.
#[derive(Default)]
pub(super) struct Vocabulary {
    /// The first spelling of each word.
    pub words: Vec<String>,
    by_spelling: HashMap<String, usize>,
    by_identity: HashMap<String, usize>,
}

impl Vocabulary {
    /// Past the limit of a category's values, every further word gets the last number. No type accepts that column.
    pub fn number(&mut self, cell: &str) -> usize {
        if let Some(&number) = self.by_spelling.get(cell) {
            return number;
        } else if self.words.len() > MOST_CATEGORY_VALUES + 16 {
            return self.words.len() - 1;
        }
        let number = *self
            .by_identity
            .entry(identity(cell))
            .or_insert(self.words.len());
        if number == self.words.len() {
            self.words.push(cell.replace(char::is_control, " "));
        }
        self.by_spelling.insert(cell.to_owned(), number);
        number
    }
}
