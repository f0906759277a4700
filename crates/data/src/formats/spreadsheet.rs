//! Excel's `.xlsx` files. One sheet is rewritten as text, and then read as any table is.

use super::table::TableText;
use crate::Cause;
use crate::raw::{RawRows, ReadRequest, check_size};
use crate::text::quote;
use calamine::{DataRef, Reader, SheetVisible, Xlsx};
use rbmscope_core::dataset::Finding;
use rbmscope_core::settings::Key;
use rbmscope_platform::fs::File;
use rbmscope_platform::memory;
use std::io::BufReader;
use std::path::Path;

const MOST_UNPACKED_BYTES: u64 = 2 << 30;

fn open(path: &Path) -> Result<zip::ZipArchive<BufReader<File>>, Cause> {
    zip::ZipArchive::new(BufReader::new(File::open(path)?)).map_err(Cause::ArchiveDamaged)
}

/// Whether a zip file is a spreadsheet.
pub fn is_one(path: &Path) -> bool {
    open(path).is_ok_and(|archive| archive.index_for_name("xl/workbook.xml").is_some())
}

/// Reads the sheet that `data.array` names, or else the visible sheet with the most cells.
pub fn read(path: &Path, request: ReadRequest<'_>) -> Result<RawRows, Cause> {
    let unpacked = open(path)?.decompressed_size().unwrap_or(0);
    if unpacked > MOST_UNPACKED_BYTES.into() {
        return Err(Cause::SpreadsheetTooLarge {
            megabytes: MOST_UNPACKED_BYTES >> 20,
        });
    }
    memory::check(unpacked as usize)?;
    let mut workbook = Xlsx::new(BufReader::new(File::open(path)?))?;
    let all = workbook.sheets_metadata().to_vec();
    let is_wanted = |sheet: &&calamine::Sheet| match &request.settings.array {
        Some(name) => sheet.name.to_lowercase() == name.to_lowercase(),
        None => {
            sheet.visible == SheetVisible::Visible && sheet.typ == calamine::SheetType::WorkSheet
        }
    };
    let mut best: Option<(usize, TableText, &str)> = None;
    for sheet in all.iter().filter(is_wanted) {
        let (cells, text) = text_of(&mut workbook, &sheet.name, request)?;
        if best.as_ref().is_none_or(|(most, ..)| cells > *most) {
            best = Some((cells, text, &sheet.name));
        }
    }
    let (cells, text, name) = best.ok_or_else(|| Cause::NoSuchSheet {
        name: request.settings.array.clone().unwrap_or_default(),
        sheets: all.iter().map(|sheet| sheet.name.clone()).collect(),
    })?;
    if cells == 0 {
        return Err(Cause::Empty);
    }
    let mut raw = text.read(request)?;
    raw.findings.insert(
        0,
        Finding::new(
            Key::Array,
            format!("Rows are from the sheet {}.", quote(name)),
        ),
    );
    Ok(raw)
}

/// A sheet's number of filled cells, and its text. Columns that are empty throughout are left out.
fn text_of(
    workbook: &mut Xlsx<BufReader<File>>,
    sheet: &str,
    request: ReadRequest<'_>,
) -> Result<(usize, TableText), Cause> {
    let (mut reader, mut cells) = (workbook.worksheet_cells_reader(sheet)?, Vec::new());
    while let Some(cell) = reader.next_cell()? {
        let text = match cell.get_value() {
            DataRef::Empty => continue,
            DataRef::Int(number) => number.to_string(),
            DataRef::Float(number) => number.to_string(),
            DataRef::Bool(truth) => truth.to_string().to_uppercase(),
            DataRef::SharedString(text) => (*text).to_owned(),
            DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
                text.clone()
            }
            DataRef::DateTime(time) => {
                let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
                format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
            }
            DataRef::Error(_) => "#N/A".to_owned(),
        };
        memory::push(&mut cells, (cell.get_position(), text))?;
        if cells.len() % 65_536 == 0 {
            request.progress.report(0, 1)?;
        }
    }
    cells.retain(|(_, text)| !text.trim().is_empty());
    cells.sort_by_key(|(position, _)| *position);
    let used = std::collections::BTreeSet::from_iter(cells.iter().map(|((_, column), _)| *column));
    let used = Vec::from_iter(used);
    let rows = || cells.chunk_by(|a, b| a.0.0 == b.0.0);
    check_size(rows().count().max(1), used.len().max(1))?;
    memory::check(2 * rows().count() * used.len())?;
    let mut text = TableText::default();
    for row in rows() {
        let mut values = vec![""; used.len()];
        row.iter().for_each(|((_, column), text)| {
            values[used.partition_point(|other| other < column)] = text
        });
        text.write_row(row[0].0.0.min(1 << 20) as usize + 1, values.into_iter());
    }
    Ok((cells.len(), text))
}
