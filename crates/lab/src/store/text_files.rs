//! Writes text files and tables. Cells are escaped so that a spreadsheet never runs a user's text as a formula.

use std::io::Write;
use std::path::Path;

use super::StoreError;
use super::staging::write_whole;

/// Turns a name into a file stem for use on any system.
pub fn file_stem(name: &str) -> String {
    let name = name.to_lowercase();
    let words: Vec<&str> = name
        .split(|letter: char| !letter.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    words.join("-").chars().take(48).collect()
}

/// Formats a table as tab-separated text, for pasting into a spreadsheet.
pub fn tabbed_text(rows: &[Vec<String>]) -> String {
    // A spreadsheet would strip a cell's double quotes, and could then find a formula inside.
    let cell = |cell: &String| as_text(&cell.replace('"', "'"));
    rows.iter()
        .map(|row| row.iter().map(cell).collect::<Vec<_>>().join("\t") + "\n")
        .collect()
}

/// Prefixes an apostrophe to a cell that a spreadsheet would take for a formula.
fn as_text(cell: &str) -> String {
    let cell = cell.replace(char::is_control, " ");
    let is_number = cell.parse::<f64>().is_ok_and(f64::is_finite);
    let is_formula = !is_number
        && cell.trim().chars().count() > 1
        && cell
            .trim_start()
            .starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    format!("{}{cell}", if is_formula { "'" } else { "" })
}

pub fn csv_text(rows: &[Vec<String>]) -> String {
    rows.iter().map(|row| csv_line(row)).collect()
}

pub(super) fn csv_line(cells: &[String]) -> String {
    const IN_MEMORY: &str = "text is written to memory";
    // Quotes keep a name in one cell where a spreadsheet expects semicolons.
    let mut writer = csv::WriterBuilder::new()
        .quote_style(csv::QuoteStyle::NonNumeric)
        .buffer_capacity(256)
        .from_writer(Vec::new());
    writer
        .write_record(cells.iter().map(|cell| as_text(cell)))
        .expect(IN_MEMORY);
    String::from_utf8(writer.into_inner().expect(IN_MEMORY)).expect(IN_MEMORY)
}

pub fn save_text(path: &Path, text: &str) -> Result<(), StoreError> {
    save_lines(path, |output| Ok(output.write_all(text.as_bytes())?))
}

/// Streams text to a file, so it need not be in memory. If `write` fails, no partial file is left.
pub fn save_lines(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> Result<(), super::Cause>,
) -> Result<(), StoreError> {
    write_whole(path, |output| write(output))
}
