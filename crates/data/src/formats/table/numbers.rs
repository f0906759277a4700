//! Reads the numbers in a table's cells, and infers their decimal mark.

use rbmscope_core::settings::{DecimalMark, Separator};

use super::cells::Row;
use crate::Cause;
use crate::text::{line_at, quote};

/// Reads a finite number that is written with this decimal mark. With `Auto`, a number can have no comma.
#[inline]
pub(super) fn parse(cell: &str, mark: DecimalMark) -> Option<f32> {
    // Nearly every cell of an image is an integer of up to three digits.
    let digit = |byte: u8| f32::from(byte - b'0');
    match *cell.as_bytes() {
        [a @ b'0'..=b'9'] => Some(digit(a)),
        [a @ b'0'..=b'9', b @ b'0'..=b'9'] => Some(10.0 * digit(a) + digit(b)),
        [a @ b'0'..=b'9', b @ b'0'..=b'9', c @ b'0'..=b'9'] => {
            Some(100.0 * digit(a) + 10.0 * digit(b) + digit(c))
        }
        _ => parse_any(cell, mark).filter(|number| number.is_finite()),
    }
}

fn parse_any(cell: &str, mark: DecimalMark) -> Option<f32> {
    let joined = if cell.contains(',') {
        unspaced(cell)
    } else {
        None
    };
    let cell = joined.as_deref().unwrap_or(cell);
    match mark {
        DecimalMark::Auto => plain_number(cell),
        DecimalMark::Point => {
            plain_number(cell).or_else(|| ungrouped(cell, ',', '.')?.parse().ok())
        }
        DecimalMark::Comma => plain_number(&ungrouped(cell, '.', ',')?.replace(',', ".")),
    }
}

/// Which decimal marks occur in a table's numbers.
pub(super) struct DecimalEvidence {
    /// The first number with a point and the first with a comma, each with the byte offset of its row.
    with_point: Option<(String, usize)>,
    with_comma: Option<(String, usize)>,
    /// True if commas are known to be decimal marks and not thousands separators.
    comma_is_decimal: bool,
    /// The decimal mark of the first number that has both marks, such as `1,694.87`.
    of_both: Option<DecimalMark>,
}

impl DecimalEvidence {
    pub fn new(separator: Separator) -> Self {
        Self {
            with_point: None,
            with_comma: None,
            of_both: None,
            comma_is_decimal: separator == Separator::Semicolon,
        }
    }

    pub fn add(&mut self, cell: &str, row: &Row) {
        if self.with_point.is_none() && cell.contains('.') && plain_number(cell).is_some() {
            self.with_point = Some((quote(cell), row.offset()));
        }
        if !cell.contains(',') {
            return;
        }
        if self.of_both.is_none() && cell.contains('.') {
            let marks = [DecimalMark::Point, DecimalMark::Comma];
            self.of_both = marks.into_iter().find(|&mark| parse(cell, mark).is_some());
        }
        let joined = unspaced(cell);
        let cell = joined.as_deref().unwrap_or(cell);
        if cell.replacen(',', ".", 1).parse::<f32>().is_ok() {
            self.with_comma
                .get_or_insert_with(|| (quote(cell), row.offset()));
            self.comma_is_decimal = self.comma_is_decimal || ungrouped(cell, ',', '.').is_none();
        }
    }

    /// Returns `Auto` if no number has a comma. Fails if the marks are mixed or ambiguous.
    pub fn mark(&self, text: &str) -> Result<DecimalMark, Cause> {
        let place = |(cell, offset): &(String, usize)| {
            format!("line {} has {cell}", line_at(text, *offset))
        };
        match (&self.with_comma, &self.with_point) {
            _ if let Some(mark) = self.of_both => Ok(mark),
            (Some(comma), Some(point)) => Err(Cause::BothDecimalMarks {
                comma: place(comma),
                point: place(point),
            }),
            (Some(comma), None) if !self.comma_is_decimal => Err(Cause::AmbiguousComma {
                comma: place(comma),
            }),
            (Some(_), None) => Ok(DecimalMark::Comma),
            (None, _) => Ok(DecimalMark::Auto),
        }
    }
}

pub(super) fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

pub fn plain_number(cell: &str) -> Option<f32> {
    let truth = || {
        ["false", "true"]
            .iter()
            .position(|word| word.eq_ignore_ascii_case(cell))
            .map(|bit| bit as f32)
    };
    cell.parse()
        .ok()
        .or_else(truth)
        .or_else(|| unspaced(cell)?.parse().ok())
}

/// Removes the spaces or apostrophes that separate a number's thousands. Returns `None` if it is not grouped so.
pub(super) fn unspaced(cell: &str) -> Option<String> {
    let mark = cell
        .chars()
        .find(|letter| [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'].contains(letter))?;
    ungrouped(cell, mark, if cell.contains(',') { ',' } else { '.' })
}

/// Removes the thousands separator `mark` from a number. Returns `None` if a separator is in an impossible position.
fn ungrouped(cell: &str, mark: char, decimal: char) -> Option<String> {
    let (whole, fraction) = cell.split_once(decimal).unwrap_or((cell, ""));
    let mut groups = whole.trim_start_matches(['-', '+']).split(mark);
    let leads = groups
        .next()
        .is_some_and(|first| is_digits(first) && first.len() <= 3 && !first.starts_with('0'));
    let fits = leads
        && groups.all(|group| is_digits(group) && group.len() == 3)
        && !fraction.contains(mark);
    (fits || !cell.contains(mark)).then(|| cell.replace(mark, ""))
}
