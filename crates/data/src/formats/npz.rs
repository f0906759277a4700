//! Reads a NumPy `.npz` archive, and works out which arrays hold the rows and which hold the labels.

use std::io::BufReader;
use std::path::Path;

use super::array::{Element, Header};
use super::file::{Stream, TIGHTEST_PACKING, words};
use super::npy::read_header;
use super::other_formats::OtherFormat;
use super::{scipy, table};
use crate::Cause;
use crate::labels::Labels;
use crate::raw::{RawRows, RawSplits, ReadRequest};
use crate::text::quote;
use rbmscope_core::dataset::Finding;
use rbmscope_core::settings::Key;
use rbmscope_platform::fs::{self, File};

pub const IMAGE_WORDS: [&str; 9] = [
    "x", "image", "images", "img", "imgs", "data", "features", "inputs", "pixels",
];
pub const LABEL_WORDS: [&str; 7] = [
    "y", "label", "labels", "target", "targets", "class", "classes",
];
const MOST_ARRAYS: usize = 256;

#[derive(Clone, Copy, PartialEq)]
enum Use {
    Train,
    Test,
    Validation,
}

struct Entry {
    index: usize,
    name: String,
    /// An error is kept for later, because an unreadable array matters only if it is needed.
    header: Result<Header, Cause>,
}

impl Entry {
    fn has_word(&self, wanted: &[&str]) -> bool {
        words(&self.name)
            .iter()
            .any(|word| wanted.contains(&word.as_str()))
    }

    fn serves(&self) -> Use {
        match self.name.to_lowercase() {
            name if name.contains("test") => Use::Test,
            name if name.contains("valid") || self.has_word(&["val", "dev"]) => Use::Validation,
            _ => Use::Train,
        }
    }

    fn is_rows(&self) -> bool {
        let is_matrix = |header: &Header| {
            header.shape.len() > 1 && !matches!(header.element, Element::Letters(_))
        };
        !self.has_word(&LABEL_WORDS)
            && self
                .header
                .as_ref()
                .map_or(self.has_word(&IMAGE_WORDS), is_matrix)
    }
}

pub struct Archive<'a> {
    zip: zip::ZipArchive<BufReader<File>>,
    length: u64,
    request: ReadRequest<'a>,
}

/// An archive with one of these arrays is a model and not data. The first name is ours, and the second scikit-learn's.
pub const MODEL_ARRAYS: [&str; 2] = ["hidden_bias", "intercept_hidden_"];

/// An archive with this array holds probabilities, as hidden features are. They are read as grey levels.
pub const PROBABILITIES_ARRAY: &str = "are_probabilities";

pub fn read_archive(path: &Path, request: ReadRequest<'_>) -> Result<RawSplits, Cause> {
    let (mut archive, entries) = Archive::open(path, request)?;
    let has = |name: &str| entries.iter().any(|entry| entry.name == name);
    if MODEL_ARRAYS.into_iter().any(has) {
        return Err(Cause::IsModel);
    }
    if has("format") && has("shape") && has("data") {
        return Ok((scipy::read(&mut archive)?, None));
    }
    let all = || entries.iter().map(|entry| entry.name.clone()).collect();
    let named = |name: &str| {
        entries
            .iter()
            .find(|entry| entry.name.eq_ignore_ascii_case(name))
    };
    let rows_for = |wanted: Use| {
        let rows: Vec<&Entry> = entries
            .iter()
            .filter(|entry| entry.is_rows() && entry.serves() == wanted)
            .collect();
        // A column of labels is also a matrix, so prefer arrays with more than one value per row.
        prefer(rows, |entry| {
            entry
                .header
                .as_ref()
                .is_ok_and(|header| header.per_row() > 1)
        })
    };

    let (train, test) = match (
        request.settings.array.as_deref(),
        &rows_for(Use::Train)[..],
        &rows_for(Use::Test)[..],
    ) {
        (Some(name), _, tests) if request.training.is_none() || named(name).is_some() => {
            let train = named(name).ok_or_else(|| Cause::NoSuchArray {
                name: name.to_owned(),
                arrays: all(),
            })?;
            let twin = named(&train.name.to_lowercase().replace("train", "test"));
            let only = tests.first().copied().filter(|_| tests.len() == 1);
            (
                train,
                twin.into_iter()
                    .chain(only)
                    .find(|test| test.index != train.index),
            )
        }
        (_, [train], tests @ ([] | [_])) => (*train, tests.first().copied()),
        (_, [], [only]) => (*only, None),
        (_, [], []) => return Err(Cause::NoArrayOfRows { arrays: all() }),
        _ => return Err(Cause::WhichArray { arrays: all() }),
    };
    let mut raw = archive.read_part(train, &entries)?;
    raw.is_image |= has(PROBABILITIES_ARRAY);
    let tested = test.map_or(String::new(), |test| {
        format!(", and {} to test", quote(&test.name))
    });
    raw.findings.insert(
        0,
        Finding::new(
            Key::Array,
            format!("Rows are the array {}{tested}.", quote(&train.name)),
        ),
    );
    Ok((
        raw,
        test.map(|test| archive.read_part(test, &entries))
            .transpose()?,
    ))
}

/// Reads an archive that holds only labels.
pub fn read_labels(path: &Path, request: ReadRequest<'_>) -> Result<Labels, Cause> {
    let (mut archive, entries) = Archive::open(path, request)?;
    match prefer(entries.iter().collect(), |entry| {
        entry.has_word(&LABEL_WORDS)
    })[..]
    {
        [only] => archive.read(only.index, Header::read_labels),
        _ => Err(Cause::SeveralLabelColumns),
    }
}

/// Returns the entries for which `better` is true, or all the entries if there are none.
fn prefer(entries: Vec<&Entry>, better: impl Fn(&Entry) -> bool) -> Vec<&Entry> {
    let (better, others): (Vec<&Entry>, Vec<&Entry>) =
        entries.into_iter().partition(|entry| better(entry));
    if better.is_empty() { others } else { better }
}

impl<'a> Archive<'a> {
    fn open(path: &Path, request: ReadRequest<'a>) -> Result<(Self, Vec<Entry>), Cause> {
        let file = File::open(path)?;
        let mut archive = Self {
            length: fs::length(path)?,
            zip: zip::ZipArchive::new(BufReader::new(file)).map_err(Cause::ArchiveDamaged)?,
            request,
        };
        let entries = archive.entries()?;
        Ok((archive, entries))
    }

    pub fn read_named<T>(
        &mut self,
        name: &str,
        read: impl FnOnce(&Header, &mut Stream<'_>) -> Result<T, Cause>,
    ) -> Result<T, Cause> {
        let index = self.zip.index_for_name(&format!("{name}.npy"));
        self.read(index.ok_or(Cause::SparseDamaged)?, read)
    }

    fn entries(&mut self) -> Result<Vec<Entry>, Cause> {
        let names: Vec<String> = self
            .zip
            .file_names()
            .flatten()
            .map(|name| name.into_owned())
            .collect();
        if let Some(other) = names
            .iter()
            .find_map(|name| OtherFormat::of_archive_with(name))
        {
            return Err(other.into());
        }
        let arrays = names
            .iter()
            .filter_map(|name| Some((self.zip.index_for_name(name)?, name.strip_suffix(".npy")?)));
        let arrays: Vec<(usize, &str)> = arrays.collect();
        if !(1..=MOST_ARRAYS).contains(&arrays.len()) {
            return Err(Cause::ArrayCount { most: MOST_ARRAYS });
        }
        let entry = |(index, name): (usize, &str)| Entry {
            index,
            name: name.to_owned(),
            header: self.read(index, |header, _| Ok(header.clone())),
        };
        Ok(arrays.into_iter().map(entry).collect())
    }

    fn read<T>(
        &mut self,
        index: usize,
        read: impl FnOnce(&Header, &mut Stream<'_>) -> Result<T, Cause>,
    ) -> Result<T, Cause> {
        let file = self.zip.by_index(index).map_err(Cause::Zip)?;
        let most_bytes = file
            .size()
            .min(self.length.saturating_mul(TIGHTEST_PACKING));
        let mut stream = Stream {
            bytes: Box::new(file),
            most_bytes,
            progress: self.request.progress,
        };
        read(&read_header(&mut stream)?, &mut stream)
    }

    fn read_part(&mut self, rows: &Entry, entries: &[Entry]) -> Result<RawRows, Cause> {
        let within = |entry: &Entry, cause: Cause| Cause::InArray {
            name: entry.name.clone(),
            cause: Box::new(cause),
        };
        let mut raw = self
            .read(rows.index, Header::read_rows)
            .map_err(|cause| within(rows, cause))?;
        let others = entries
            .iter()
            .filter(|entry| entry.index != rows.index && entry.serves() == rows.serves());
        let fits = |entry: &Entry| {
            entry
                .header
                .as_ref()
                .is_ok_and(|header| header.rows() == raw.rows())
        };
        let is_list = |entry: &Entry| {
            entry
                .header
                .as_ref()
                .is_ok_and(|header| header.per_row() == 1 && !header.shape.is_empty())
        };
        let candidates = match self.request.settings.label_column.as_deref() {
            Some(choice) if table::is_place(choice) && raw.shape.is_none() => {
                return table::take_labels(raw, self.request);
            }
            Some(choice) if choice.eq_ignore_ascii_case("none") => Vec::new(),
            Some(choice) => {
                let names = [
                    choice.to_lowercase(),
                    choice.to_lowercase().replace("train", "test"),
                ];
                let named: Vec<&Entry> = others
                    .filter(|entry| names.contains(&entry.name.to_lowercase()))
                    .collect();
                if named.is_empty() && rows.serves() == Use::Train {
                    return Err(Cause::NoSuchLabelArray {
                        name: choice.to_owned(),
                    });
                }
                named
            }
            None => {
                let likely = others
                    .filter(|entry| entry.has_word(&LABEL_WORDS) || is_list(entry) && fits(entry));
                // An array called "classes" or "names" without one entry per row lists class names,
                // and does not hold labels.
                let likely =
                    likely.filter(|entry| fits(entry) || !entry.has_word(&["classes", "names"]));
                prefer(prefer(likely.collect(), fits), |entry| {
                    entry.has_word(&LABEL_WORDS)
                })
            }
        };
        match candidates[..] {
            [] => Ok(raw),
            [entry] => {
                raw.findings.push(Finding::new(
                    Key::LabelColumn,
                    format!("Labels are the array {}.", quote(&entry.name)),
                ));
                let labels = self.read(entry.index, Header::read_labels);
                labels
                    .and_then(|labels| raw.with_labels(labels))
                    .map_err(|cause| within(entry, cause))
            }
            _ => Err(Cause::WhichLabelArray {
                arrays: candidates.iter().map(|entry| entry.name.clone()).collect(),
            }),
        }
    }
}
