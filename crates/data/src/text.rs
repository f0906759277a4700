//! Decodes bytes as text, and shortens text for quoting in messages.

use rbmscope_platform::memory::{self, OutOfMemory};
use std::borrow::Cow;

/// Decodes UTF-8, or UTF-16 with a byte order mark. Valid UTF-8 is not copied.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// Yields each line with its number from 1. Lines may end in LF, CRLF or CR.
pub fn lines(text: &str) -> impl Iterator<Item = (&str, usize)> + Clone {
    text.lines().flat_map(|line| line.split('\r')).zip(1..)
}

/// Returns the number of the first non-empty line at or after the byte `offset`.
pub(super) fn line_at(text: &str, offset: usize) -> usize {
    let (before, after) = text.as_bytes().split_at(offset.min(text.len()));
    let start = before.len()
        + after
            .iter()
            .take_while(|byte| b"\r\n".contains(byte))
            .count();
    let bytes = &text.as_bytes()[..start];
    let ends_line =
        |at: usize| bytes[at] == b'\n' || bytes[at] == b'\r' && bytes.get(at + 1) != Some(&b'\n');
    1 + (0..start).filter(|&at| ends_line(at)).count()
}

/// Quotes text for a message, shortening it and replacing control characters that a terminal would act on.
pub(super) fn quote(text: &str) -> String {
    let shown: String = text
        .chars()
        .take(40)
        .map(|letter| if letter.is_control() { '·' } else { letter })
        .collect();
    format!(
        "`{shown}{}`",
        if text.chars().nth(40).is_some() {
            "…"
        } else {
            ""
        }
    )
}

/// Keeps only as much of the text as `quote` needs.
pub(super) fn shorten(text: &str) -> String {
    text.chars().take(41).collect()
}

/// Joins the first few items of a list, and says how many more there are.
pub(super) fn some_of(items: impl ExactSizeIterator<Item = String>) -> String {
    const SHOWN: usize = 12;
    let more = items.len().saturating_sub(SHOWN);
    let list = items.take(SHOWN).collect::<Vec<_>>().join(", ");
    if more > 0 {
        format!("{list} and {more} more")
    } else {
        list
    }
}

pub(super) fn quote_some(names: &[String]) -> String {
    some_of(names.iter().map(|name| quote(name)))
}

/// Checks that there is memory to decode a text file of this length. An invalid byte becomes three bytes of text.
pub fn check_room_for_text(bytes: usize) -> Result<(), OutOfMemory> {
    memory::check(bytes.saturating_mul(3))
}
