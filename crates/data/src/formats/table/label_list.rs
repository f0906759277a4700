//! Reads a table that holds only labels, either in the order of the rows or beside the file names of images.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::cells::{CellKind, Row, Rows, kind};
use super::columns::is_label_name;
use super::label_columns::class_names;
use super::separator;
use crate::Cause;
use crate::labels::Labels;
use rbmscope_core::settings::Separator;
use rbmscope_platform::memory;

/// An upper bound on the memory that the cells take as strings, per byte of text.
const MEMORY_PER_BYTE: usize = 48;

type Cells = Vec<String>;

/// Splits the text into rows of cells. The flag is true if the separator is a space.
fn split(text: &str) -> Result<(Vec<Cells>, bool), Cause> {
    memory::check(MEMORY_PER_BYTE * text.len())?;
    let separator = separator::guess(text);
    let text = separator::tidied(text, separator);
    let (mut reader, mut row, mut rows) = (Rows::new(&text, separator), Row::default(), Vec::new());
    while reader.next_into(&mut row)? {
        if !row.is_comment() {
            rows.push(row.cells().map(str::to_owned).collect());
        }
    }
    Ok((rows, separator == Separator::Space))
}

pub fn labels_in_order(text: &str, count: usize) -> Result<Labels, Cause> {
    let (rows, by_spaces) = split(text)?;
    if let [only] = &rows[..]
        && only.len() == count
    {
        return Labels::of(only);
    }
    let (above, below) = rows.split_at(rows.len().saturating_sub(count));
    // pandas writes 0 as the header of an unnamed column.
    let is_heading = |row: &Cells| {
        let last = &row[row.len() - 1];
        above.len() == 1 && last == "0"
            || kind(last) == CellKind::Word && !below.iter().any(|row| row.last() == Some(last))
    };
    if above.len() > 5 || !above.iter().all(is_heading) {
        return Err(Cause::LabelCount {
            count: rows.len(),
            rows: count,
        });
    }
    labels_of(
        above.last(),
        &below.iter().collect::<Vec<_>>(),
        None,
        by_spaces,
    )
}

/// Looks up each image's label by file name. The table may give names with or without their folder and extension.
pub fn labels_by_name(text: &str, images: &[PathBuf]) -> Result<Labels, Cause> {
    let (rows, by_spaces) = split(text)?;
    let lowered =
        |name: Option<&std::ffi::OsStr>| name.unwrap_or_default().to_string_lossy().to_lowercase();
    let rows_by = |column: usize| {
        let name = |row: &Cells| Some(row.get(column)?.rsplit(['/', '\\']).next()?.to_lowercase());
        let places: HashMap<String, usize> = rows
            .iter()
            .zip(0..)
            .filter_map(|(row, place)| Some((name(row)?, place)))
            .collect();
        let place = |image: &Path| {
            places
                .get(&lowered(image.file_name()))
                .or(places.get(&lowered(image.file_stem())))
                .copied()
        };
        Some((
            column,
            images
                .iter()
                .map(|image| place(image))
                .collect::<Option<Vec<usize>>>()?,
        ))
    };
    let width = rows.last().map_or(0, Vec::len).min(8);
    let (column, places) = (0..width).find_map(rows_by).ok_or(Cause::ImagesNotNamed)?;
    let above = &rows[..places.iter().copied().min().unwrap_or(0)];
    let header = above.iter().find(|row| row.len() == rows[places[0]].len());
    let named: Vec<&Cells> = places.iter().map(|&place| &rows[place]).collect();
    labels_of(header, &named, Some(column), by_spaces)
}

fn labels_of(
    header: Option<&Cells>,
    rows: &[&Cells],
    key: Option<usize>,
    by_spaces: bool,
) -> Result<Labels, Cause> {
    let cell = |row: usize, column: usize| rows[row].get(column).map_or("", String::as_str);
    let width = rows.iter().map(|row| row.len()).max().unwrap_or(0);
    let names = header.map_or(&[][..], |header| header);
    let is_distinct = |column: usize| {
        (0..rows.len())
            .map(|row| cell(row, column))
            .collect::<HashSet<_>>()
            .len()
            == rows.len()
    };
    let key = key.or((width > 1 && is_distinct(0)).then_some(0));
    let columns: Vec<usize> = match names.iter().position(|name| is_label_name(name)) {
        Some(named) if names.len() == width => vec![named],
        _ => (0..width).filter(|&column| Some(column) != key).collect(),
    };
    let number = |row: usize, place: usize| cell(row, columns[place]).parse::<f64>().ok();
    let are_bits =
        |row: usize| (0..columns.len()).all(|place| matches!(number(row, place), Some(0.0 | 1.0)));
    if columns.len() > 1 && (0..rows.len()).all(are_bits) {
        let names: Vec<String> = columns
            .iter()
            .filter_map(|&column| names.get(column).cloned())
            .collect();
        return Labels::of_one_hot(
            rows.len(),
            &class_names(&names, columns.len()),
            |row, class| number(row, class) == Some(1.0),
        );
    }
    let is_phrase = || by_spaces && kind(cell(0, columns[0])) == CellKind::Word;
    if columns.len() > 1 && !is_phrase() {
        return Err(Cause::SeveralLabelColumns);
    }
    let mut labels = Labels::default();
    for row in 0..rows.len() {
        let label = columns
            .iter()
            .map(|&column| cell(row, column))
            .collect::<Vec<_>>()
            .join(" ");
        if label.trim().is_empty() {
            return Err(Cause::LabelOfRowMissing { row: row + 1 });
        }
        labels.push(label.trim())?;
    }
    Ok(labels)
}
