//! Reads CSV and similar delimited text, whether written by a program or typed by hand.

mod categories;
mod cells;
mod columns;
mod heading;
mod label_columns;
mod label_guess;
mod label_list;
mod layout;
mod numbers;
mod rows;
mod separator;

use cells::Rows;
use columns::Label;
use heading::Heading;
pub use label_columns::{is_place, take_labels};
pub use label_list::{labels_by_name, labels_in_order};
use layout::TableLayout;

use rbmscope_core::settings::{HeaderRow, Separator};

use crate::Cause;
use crate::raw::{End, RawRows, ReadRequest, check_size};

/// Infers the table's layout, reads the rows by it, and then separates the labels from the pixels.
pub fn read(text: &str, prefers_last: bool, request: ReadRequest<'_>) -> Result<RawRows, Cause> {
    let separator = match request.settings.separator {
        Separator::Auto => separator::guess(text),
        given => given,
    };
    let text = &separator::tidied(text, separator);
    let layout = TableLayout::infer(text, separator, request)?;
    let mut raw = rows::read(text, &layout, request.progress)?;
    let name = |&column: &usize| layout.heading.names.get(column).cloned();
    raw.names = layout.pixels.iter().filter_map(name).collect();

    let place = |column: usize| layout.pixels.iter().position(|&pixel| pixel == column);
    let moved = match &layout.columns.label {
        Label::Column(_) | Label::Absent => None,
        Label::OneHot(range) => {
            let start = place(range.start).filter(|start| {
                raw.categories.is_empty() && place(range.end - 1) == Some(start + range.len() - 1)
            });
            start
                .map(|start| Some(start..start + range.len()))
                .ok_or(Cause::LabelRangeBroken)?
        }
        Label::Undecided => label_guess::guess(&mut raw, prefers_last, request)?,
    };
    let ends = match (&layout.columns.label, moved) {
        (&Label::Column(column), _) => {
            raw.label_end = Some(if column <= layout.pixels[0] {
                End::First
            } else {
                End::Last
            });
            raw.label_name = name(&column);
            Some([column; 2])
        }
        (_, Some(moved)) => {
            label_columns::move_to_labels(&mut raw, moved.clone())?;
            Some([moved.start, moved.end - 1].map(|place| layout.pixels[place]))
        }
        (_, None) => None,
    };
    check_size(raw.rows(), raw.pixels)?;
    raw.findings.extend(layout.findings(ends));
    Ok(raw)
}

/// Gives `visit` the line number and the cells of each row below any title and header. Masks are read with this.
pub fn for_each_table_row<E: From<Cause>>(
    text: &str,
    mut visit: impl FnMut(usize, &[&str]) -> Result<(), E>,
) -> Result<(), E> {
    let separator = separator::guess(text);
    let text = &separator::tidied(text, separator);
    let heading = Heading::find(
        text,
        &layout::sample(text, separator)?,
        separator,
        HeaderRow::Auto,
        None,
    )?;
    // Each row's line is counted from the row before it, so that the text is scanned once.
    let (mut line, mut counted) = (1, 0);
    Rows::new(text, separator).for_each_after(heading.rows, |row| {
        let rest = text[row.offset()..].trim_start_matches(['\r', '\n']);
        let start = text.len() - rest.len();
        line += crate::text::line_at(&text[counted..], start - counted) - 1;
        counted = start;
        visit(line, &Vec::from_iter(row.cells()))
    })
}
