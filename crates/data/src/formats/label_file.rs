//! Reads labels from a separate file, which is either named in the settings or has a name like that of the data file.

use std::path::{Path, PathBuf};

use super::file::{self, Format, file_name, neighbours, words};
use super::npz::{self, IMAGE_WORDS, LABEL_WORDS};
use super::table;
use crate::labels::Labels;
use crate::raw::{RawRows, RawSplits, ReadRequest};
use crate::{At, Cause, DataError};
use rbmscope_core::dataset::Finding;
use rbmscope_core::settings::Key;
use rbmscope_platform::fs;

const TABLE_ENDINGS: [&str; 3] = ["csv", "tsv", "txt"];
/// Words in a file name that only indicate the format.
const FORMAT_WORDS: [&str; 6] = ["npy", "npz", "ubyte", "csv", "tsv", "txt"];

/// Reads the rows with `read`, and attaches the labels from their label file if there is one.
pub fn add_to(
    path: &Path,
    format: Format,
    request: ReadRequest<'_>,
    read: impl Fn(ReadRequest<'_>) -> Result<RawSplits, DataError>,
) -> Result<RawSplits, DataError> {
    let is_settled =
        request.settings.label_column.is_some() && format.uses_setting(Key::LabelColumn);
    let file = match request.label_file {
        Some(named) => Some(named.to_owned()),
        None if is_settled || fs::is_dir(path) => None,
        None => beside(path)?,
    };
    let Some(file) = file else {
        return read(request);
    };
    let (mut raw, test) = read(ReadRequest {
        has_labels: true,
        ..request
    })?;
    if raw.labels.is_some() && request.label_file.is_none() {
        return Ok((raw, test));
    }
    let Err(error) = attach(&mut raw, &file, request) else {
        return Ok((raw, test));
    };
    // A file may be named like a label file without being one, such as a list of classes or regression targets. So the
    // error is reported only if the settings name the file, or the two files are clearly a pair.
    let is_pair = matches!(format, Format::Idx | Format::Npy)
        && has_word(path, &IMAGE_WORDS)
        && path.extension() == file.extension()
        && !matches!(error.cause, Cause::NotOneHot { .. });
    if request.label_file.is_some() || is_pair || matches!(error.cause, Cause::Cancelled) {
        return Err(error);
    }
    drop((raw, test));
    let (mut raw, test) = read(request)?;
    let text = format!("Labels are not from {}: {}.", file_name(&file), error.cause);
    raw.findings.push(Finding::new(Key::LabelFile, text));
    Ok((raw, test))
}

/// Reads a label file, and assigns its labels to the rows in order.
pub fn attach(raw: &mut RawRows, path: &Path, request: ReadRequest<'_>) -> Result<(), DataError> {
    let labels = match file::preview(path)?.format {
        Format::Idx | Format::Npy => file::read_labels(path, request.progress),
        Format::Npz => npz::read_labels(path, request),
        _ => file::parse_text(path, request.progress, |text| {
            table::labels_in_order(text, raw.rows())
        }),
    };
    raw.set_labels(labels.at(path)?).at(path)?;
    raw.findings
        .retain(|finding| finding.key != Some(Key::LabelColumn));
    raw.findings.push(finding(path));
    Ok(())
}

/// Reads labels from the first table that names all the `images`. The table is either one of the other files in the
/// folder (`among`), or a file beside the folder with a matching name.
pub fn of_images(
    folder: &Path,
    images: &[PathBuf],
    among: &[PathBuf],
    request: ReadRequest<'_>,
) -> Result<Option<(Labels, Finding)>, DataError> {
    let read = |path: &Path| {
        let labels = file::parse_text(path, request.progress, |text| {
            table::labels_by_name(text, images)
        })?;
        Ok::<_, Cause>((labels, finding(path)))
    };
    if let Some(named) = request.label_file {
        return read(named).map(Some).at(named);
    }
    let outside = tables_beside(folder);
    let among = among.iter().filter(|path| has_word(path, &TABLE_ENDINGS));
    Ok(among.chain(&outside).find_map(|path| read(path).ok()))
}

fn tables_beside(folder: &Path) -> Vec<PathBuf> {
    let (own, mut tables) = (
        subject(folder, &IMAGE_WORDS),
        neighbours(folder).unwrap_or_default(),
    );
    tables.retain(|path| {
        has_word(path, &TABLE_ENDINGS)
            && (subject(path, &LABEL_WORDS) == own || has_word(path, &LABEL_WORDS))
    });
    tables
}

/// Lists the files beside a source from which its labels may be read.
pub fn companions(source: &Path) -> Vec<PathBuf> {
    if fs::is_dir(source) {
        tables_beside(source)
    } else {
        beside(source).ok().flatten().into_iter().collect()
    }
}

fn finding(path: &Path) -> Finding {
    Finding::new(
        Key::LabelFile,
        format!("Labels are from {}.", file_name(path)),
    )
}

fn has_word(path: &Path, wanted: &[&str]) -> bool {
    words(&file_name(path))
        .iter()
        .any(|word| wanted.contains(&word.as_str()))
}

/// Returns the words of a file name, without the words for a format and those in `content`.
fn subject(path: &Path, content: &[&str]) -> Vec<String> {
    let mut words = words(&file_name(path));
    words.retain(|word| {
        !word.starts_with("idx")
            && !FORMAT_WORDS
                .iter()
                .chain(content)
                .any(|known| known == word)
    });
    words
}

/// Finds the label file beside `path`: one with a word such as "labels" in an otherwise matching name. A file with the
/// same extension is preferred.
fn beside(path: &Path) -> Result<Option<PathBuf>, DataError> {
    let own = subject(path, &IMAGE_WORDS);
    let is_wanted = |other: &PathBuf| {
        has_word(other, &LABEL_WORDS) && subject(other, &LABEL_WORDS) == own && fs::is_file(other)
    };
    let found = neighbours(path)?.into_iter().filter(is_wanted);
    Ok(found.min_by_key(|other| other.extension() != path.extension()))
}
