//! Reads CSV and similar delimited text, whether written by a program or typed by hand.

mod categories;
mod cells;
mod columns;
mod declared;
mod follow;
mod heading;
mod label_columns;
mod label_guess;
mod label_list;
mod layout;
mod numbers;
mod rows;
mod separator;
mod written;

pub use categories::is_missing_word;
use cells::Rows;
use columns::Label;
pub use columns::is_label_name;
pub use declared::INFERRED;
use heading::Heading;
pub use label_columns::{is_place, move_to_labels, take_labels};
pub use label_list::{labels_by_name, labels_in_order};
use layout::TableLayout;
pub use numbers::plain_number;
pub use written::TableText;

use rbmscope_core::settings::{HeaderRow, Separator};

use crate::Cause;
use crate::raw::{End, RawRows, ReadRequest, check_size};
use crate::table::file_column::type_of_others;

/// Infers the table's layout, reads the rows by it, and then separates the labels from the pixels.
pub fn read(text: &str, prefers_last: bool, request: ReadRequest<'_>) -> Result<RawRows, Cause> {
    let separator = match request.settings.separator {
        Separator::Auto => separator::guess(text),
        given => given,
    };
    let text = &separator::tidied(text, separator);
    let mut layout = TableLayout::infer(text, separator, request)?;
    if let Some(apart) = bits_apart(text, &layout, request)? {
        return apart.read(request);
    }
    let mut raw = rows::read(text, &mut layout, request)?;
    let name = |&column: &usize| layout.heading.names.get(column).cloned();
    raw.names = layout.roles.data.iter().filter_map(name).collect();

    let place = |column: usize| layout.roles.data.iter().position(|&pixel| pixel == column);
    let moved = match &layout.roles.label {
        Label::Column(_) | Label::Absent => None,
        Label::OneHot(range) => {
            let start = place(range.start)
                .filter(|start| place(range.end - 1) == Some(start + range.len() - 1));
            start
                .map(|start| Some(start..start + range.len()))
                .ok_or(Cause::LabelRangeBroken)?
        }
        Label::Undecided => label_guess::guess(&mut raw, prefers_last, request)?,
    };
    let ends = match (&layout.roles.label, moved) {
        (&Label::Column(column), _) => {
            raw.label_end = Some(if column <= layout.roles.data[0] {
                End::First
            } else {
                End::Last
            });
            raw.label_name = name(&column);
            Some([column; 2])
        }
        (_, Some(moved)) => {
            label_columns::move_to_labels(&mut raw, moved.clone())?;
            Some([moved.start, moved.end - 1].map(|place| layout.roles.data[place]))
        }
        (_, None) => None,
    };
    check_size(raw.rows(), raw.pixels)?;
    raw.findings.extend(layout.findings(ends));
    Ok(raw)
}

/// If each row is one word of 0 and 1, such as `0110`, returns the table with a column for each digit.
fn bits_apart(
    text: &str,
    layout: &TableLayout,
    request: ReadRequest<'_>,
) -> Result<Option<TableText>, Cause> {
    const FEWEST_BITS: usize = 3;
    let is_number = request
        .training
        .is_some_and(|training| training.pixels == 1)
        || type_of_others(request.settings).is_some();
    let &[column] = &layout.roles.data[..] else {
        return Ok(None);
    };
    let (mut length, mut are_bits, mut apart) = (None, !is_number, TableText::default());
    layout.for_each_row(text, request.progress, |row| {
        let word = row.get(column);
        are_bits &= word.len() >= FEWEST_BITS
            && *length.get_or_insert(word.len()) == word.len()
            && word.bytes().all(|digit| b"01".contains(&digit));
        if are_bits {
            let label = if let Label::Column(label) = layout.roles.label {
                Some(row.get(label))
            } else {
                None
            };
            apart.write_row(0, (0..word.len()).map(|at| &word[at..=at]).chain(label));
        }
        Ok(())
    })?;
    Ok(are_bits.then_some(apart))
}

/// Gives `visit` the line number and the cells of each row that is no comment. Masks are read with this.
pub fn for_each_table_row<E: From<Cause>>(
    text: &str,
    skips_title_and_header: bool,
    mut visit: impl FnMut(usize, &[&str]) -> Result<(), E>,
) -> Result<(), E> {
    let separator = separator::guess(text);
    let text = &separator::tidied(text, separator);
    let skipped = match skips_title_and_header {
        true => {
            Heading::find(
                text,
                &layout::sample(text, separator)?,
                separator,
                HeaderRow::Auto,
                None,
            )?
            .rows
        }
        false => 0,
    };
    // Each row's line is counted from the row before it, so that the text is scanned once.
    let (mut line, mut counted) = (1, 0);
    Rows::new(text, separator).for_each_after(skipped, |row| {
        let rest = text[row.offset()..].trim_start_matches(['\r', '\n']);
        let start = text.len() - rest.len();
        line += crate::text::line_at(&text[counted..], start - counted) - 1;
        counted = start;
        visit(line, &Vec::from_iter(row.cells()))
    })
}
