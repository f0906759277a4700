//! Guesses which character separates the cells of a table.

use std::borrow::Cow;

use super::cells::{CellKind, Row, Rows, commonest_length, kind, sign};
use rbmscope_core::settings::Separator;

/// Prepares text for the CSV reader. If the separator is a space, tabs become spaces. Otherwise, spaces between a
/// separator and an opening quote are removed.
pub(super) fn tidied(text: &str, separator: Separator) -> Cow<'_, str> {
    let by_spaces = separator == Separator::Space;
    if !text.contains(if by_spaces { "\t" } else { " \"" }) {
        return Cow::Borrowed(text);
    }

    if by_spaces {
        return Cow::Owned(text.replace('\t', " "));
    }
    let mut tidy = String::with_capacity(text.len());
    for piece in text.split_inclusive('"') {
        match piece
            .strip_suffix('"')
            .map(|before| before.trim_end_matches(' '))
        {
            Some(before) if before.ends_with(char::from(sign(separator))) => {
                tidy.extend([before, "\""])
            }
            _ => tidy.push_str(piece),
        }
    }
    Cow::Owned(tidy)
}

/// The first rows of a table, split with one candidate separator.
struct SeparatorGuess {
    separator: Separator,
    rows: Vec<Row>,
}

impl SeparatorGuess {
    fn new(start: &str, separator: Separator) -> Self {
        let start = tidied(start, separator);
        let mut rows = Rows::new(&start, separator)
            .sample(40, usize::MAX)
            .unwrap_or_default();
        rows.retain(|row| !row.is_comment());
        Self { separator, rows }
    }

    fn cells(&self) -> impl Iterator<Item = &str> {
        self.rows.iter().flat_map(Row::cells)
    }

    /// Scores the separator: first by whether it splits rows at all, then by giving many numbers and few words, then by
    /// giving rows of equal length.
    fn rank(&self) -> (bool, i64, usize, usize) {
        let worth = |cell: &str| match kind(cell) {
            CellKind::Number | CellKind::Missing => 4,
            CellKind::Empty => 0,
            // Such a word is several cells of another separator, cut at a decimal comma.
            CellKind::Word if cell.contains([';', '\t']) => -5,
            CellKind::Word => -1,
        };
        let width = commonest_length(self.rows.iter()).unwrap_or(0);
        let agreeing = self.rows.iter().filter(|row| row.len() == width).count();
        (
            width > 1,
            self.cells().map(worth).sum::<i64>().max(0),
            agreeing,
            width,
        )
    }

    /// True if this separator splits nothing, or leaves cells with spaces between several values. Spaces within a name
    /// such as "shape 2" do not count.
    fn leaves_values_joined(&self) -> bool {
        let is_joined = |cell: &str| {
            let pieces = || cell.split_whitespace();
            let numbers = pieces()
                .filter(|piece| kind(piece) == CellKind::Number)
                .count();
            let words = pieces().count() - numbers;
            numbers >= if words == 0 { 2 } else { (words + 1).max(3) }
        };
        !self.rank().0 || self.cells().any(is_joined)
    }
}

pub(super) fn guess(text: &str) -> Separator {
    let start = &text[..text.floor_char_boundary(1 << 18)];
    // In a tie, the last separator in this list wins.
    let signs = [
        Separator::Bar,
        Separator::Semicolon,
        Separator::Tab,
        Separator::Comma,
    ];
    let best = signs
        .into_iter()
        .map(|sign| SeparatorGuess::new(start, sign))
        .max_by_key(SeparatorGuess::rank);
    let spaces = SeparatorGuess::new(start, Separator::Space);
    let best = best.filter(|best| spaces.rank() <= best.rank() || !best.leaves_values_joined());
    best.unwrap_or(spaces).separator
}
