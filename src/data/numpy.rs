//! NumPy's `.npy` headers, and which arrays of an `.npz` are the rows and their labels.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use ndarray_npy::npy::header::Header as NpyHeader;

use super::array::{Element, Header};
use super::file::{Stream, TIGHTEST_PACKING, cause, words};
use super::raw::{Finding, Parts, Raw, Request};
use super::table;
use super::text::{quote, some_of};

pub(super) const IMAGE_WORDS: [&str; 9] =
    ["x", "image", "images", "img", "imgs", "data", "features", "inputs", "pixels"];
pub(super) const LABEL_WORDS: [&str; 7] = ["y", "label", "labels", "target", "targets", "class", "classes"];
const LONGEST_HEADER: usize = 4096;
const MOST_ARRAYS: usize = 256;

/// The header's parser trusts the length that it is given, and takes exponential time on nested brackets.
pub fn read_npy_header(file: &mut impl Read) -> Result<NpyHeader, String> {
    let mut bytes = vec![0; 12];
    file.read_exact(&mut bytes).map_err(cause)?;
    let length = match bytes[..] {
        [0x93, b'N', b'U', b'M', b'P', b'Y', 1, _, a, b, _, _] => 10 + usize::from(u16::from_le_bytes([a, b])),
        [0x93, b'N', b'U', b'M', b'P', b'Y', _, _, a, b, c, d] => 12 + u32::from_le_bytes([a, b, c, d]) as usize,
        _ => return Err("this is not a NumPy array".to_owned()),
    };
    if !(12..=LONGEST_HEADER).contains(&length) {
        return Err("its header is damaged, or describes records; save a plain array of numbers".to_owned());
    }
    bytes.resize(length, 0);
    file.read_exact(&mut bytes[12..]).map_err(cause)?;
    if bytes[10..].iter().filter(|byte| b"([{".contains(byte)).count() > 3 {
        return Err("it holds records with named fields; save a plain array of numbers".to_owned());
    }
    // The parser's own message is a diagram of several lines.
    NpyHeader::from_reader(&mut bytes.as_slice()).map_err(|_| "its NumPy header is damaged".to_owned())
}

pub(super) fn read_header(file: &mut impl Read) -> Result<Header, String> {
    let header = read_npy_header(file)?;
    let descriptor = header.type_descriptor.as_string().map_or("", String::as_str);
    let mut letters = descriptor.trim_start_matches(['<', '>', '|', '=']).chars();
    let (element, size) = match (letters.next(), letters.as_str().parse()) {
        (Some('u' | 'b'), Ok(size @ (1 | 2 | 4 | 8))) => (Element::Unsigned, size),
        (Some('i'), Ok(size @ (1 | 2 | 4 | 8))) => (Element::Signed, size),
        (Some('f'), Ok(size @ (2 | 4 | 8))) => (Element::Float, size),
        (Some('S'), Ok(length @ 1..=1024)) => (Element::Letters(1), length),
        (Some('U'), Ok(length @ 1..=1024)) => (Element::Letters(4), 4 * length),
        (Some('O'), _) => return Err("it holds Python objects; save it with .astype(float) or .astype(str)".to_owned()),
        _ => return Err(format!("its type {} is not a float, an integer or a boolean", quote(descriptor))),
    };
    let (big_endian, fortran) = (descriptor.starts_with('>'), header.layout.is_fortran());
    Ok(Header { shape: header.shape, element, size, big_endian, fortran })
}

#[derive(Clone, Copy, PartialEq)]
enum Use {
    Train,
    Test,
    Validation,
}

struct Entry {
    index: usize,
    name: String,
    /// An array that cannot be read matters only if it is needed.
    header: Result<Header, String>,
}

impl Entry {
    fn has_word(&self, wanted: &[&str]) -> bool {
        let name =
            ["train", "test", "valid"].iter().fold(self.name.to_lowercase(), |name, part| name.replace(part, "_"));
        words(&name).iter().any(|word| wanted.contains(&word.as_str()))
    }

    fn serves(&self) -> Use {
        match self.name.to_lowercase() {
            name if name.contains("test") => Use::Test,
            name if name.contains("valid") || self.has_word(&["val", "dev"]) => Use::Validation,
            _ => Use::Train,
        }
    }

    fn is_rows(&self) -> bool {
        let is_matrix = |header: &Header| header.shape.len() > 1 && !matches!(header.element, Element::Letters(_));
        !self.has_word(&LABEL_WORDS) && self.header.as_ref().map_or(self.has_word(&IMAGE_WORDS), is_matrix)
    }
}

struct Archive<'a> {
    zip: zip::ZipArchive<BufReader<File>>,
    length: u64,
    request: Request<'a>,
}

pub(super) fn read_archive(path: &Path, request: Request<'_>) -> Result<Parts, String> {
    let file = File::open(path).map_err(cause)?;
    let length = file.metadata().map_err(cause)?.len();
    let zip = zip::ZipArchive::new(BufReader::new(file));
    let mut archive =
        Archive { zip: zip.map_err(|error| format!("the archive is cut off or damaged ({error})"))?, length, request };
    let entries = archive.entries()?;
    let all = some_of(entries.iter().map(|entry| quote(&entry.name)));
    let named = |name: &str| entries.iter().find(|entry| entry.name.eq_ignore_ascii_case(name));
    let rows_for = |wanted: Use| {
        let rows: Vec<&Entry> = entries.iter().filter(|entry| entry.is_rows() && entry.serves() == wanted).collect();
        // A column of labels is a matrix too.
        prefer(rows, |entry| entry.header.as_ref().is_ok_and(|header| header.per_row() > 1))
    };
    let ask = || format!("say which array holds the rows with `data.array`; there are {all}");
    let (train, test) = match (request.settings.array.as_deref(), &rows_for(Use::Train)[..], &rows_for(Use::Test)[..]) {
        (Some(name), _, tests) if request.training.is_none() || named(name).is_some() => {
            let train = named(name).ok_or_else(|| format!("it has no array {}; {}", quote(name), ask()))?;
            let twin = named(&train.name.to_lowercase().replace("train", "test"));
            let only = tests.first().copied().filter(|_| tests.len() == 1);
            (train, twin.into_iter().chain(only).find(|test| test.index != train.index))
        }
        (_, [train], tests @ ([] | [_])) => (*train, tests.first().copied()),
        (_, [], [only]) => (*only, None),
        (_, [], []) => return Err(format!("none of its arrays has rows of numbers; there are {all}")),
        _ => return Err(ask()),
    };
    let mut raw = archive.read_part(train, &entries)?;
    let tested = test.map_or(String::new(), |test| format!(", and {} to test", quote(&test.name)));
    raw.findings.insert(0, Finding::new("data.array", format!("Rows are the array {}{tested}.", quote(&train.name))));
    Ok((raw, test.map(|test| archive.read_part(test, &entries)).transpose()?))
}

/// Those that are `better`, if any are.
fn prefer(entries: Vec<&Entry>, better: impl Fn(&Entry) -> bool) -> Vec<&Entry> {
    let (better, others): (Vec<&Entry>, Vec<&Entry>) = entries.into_iter().partition(|entry| better(entry));
    if better.is_empty() { others } else { better }
}

impl Archive<'_> {
    fn entries(&mut self) -> Result<Vec<Entry>, String> {
        let names: Vec<String> = self.zip.file_names().flatten().map(|name| name.into_owned()).collect();
        if names.iter().any(|name| name == "xl/workbook.xml" || name == "content.xml") {
            return Err("this is a spreadsheet; save its rows as CSV".to_owned());
        }
        let arrays = names.iter().filter_map(|name| Some((self.zip.index_for_name(name)?, name.strip_suffix(".npy")?)));
        let arrays: Vec<(usize, &str)> = arrays.collect();
        if !(1..=MOST_ARRAYS).contains(&arrays.len()) {
            return Err(format!("this archive does not hold 1 to {MOST_ARRAYS} NumPy arrays; unpack it first"));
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
        read: impl FnOnce(&Header, &mut Stream<'_>) -> Result<T, String>,
    ) -> Result<T, String> {
        let file = self.zip.by_index(index).map_err(|error| error.to_string())?;
        let most_bytes = file.size().min(self.length.saturating_mul(TIGHTEST_PACKING));
        let mut stream = Stream { bytes: Box::new(file), most_bytes, request: self.request };
        read(&read_header(&mut stream)?, &mut stream)
    }

    fn read_part(&mut self, rows: &Entry, entries: &[Entry]) -> Result<Raw, String> {
        let within = |entry: &Entry, cause: String| format!("array {}: {cause}", quote(&entry.name));
        let mut raw = self.read(rows.index, Header::read_rows).map_err(|cause| within(rows, cause))?;
        let others = entries.iter().filter(|entry| entry.index != rows.index && entry.serves() == rows.serves());
        let fits = |entry: &Entry| entry.header.as_ref().is_ok_and(|header| header.rows() == raw.rows());
        let is_list =
            |entry: &Entry| entry.header.as_ref().is_ok_and(|header| header.per_row() == 1 && !header.shape.is_empty());
        let candidates = match self.request.settings.label_column.as_deref() {
            Some(choice) if table::is_place(choice) && raw.shape.is_none() => {
                return table::take_labels(raw, self.request);
            }
            Some(choice) if choice.eq_ignore_ascii_case("none") => Vec::new(),
            Some(choice) => {
                let names = [choice.to_lowercase(), choice.to_lowercase().replace("train", "test")];
                let named: Vec<&Entry> = others.filter(|entry| names.contains(&entry.name.to_lowercase())).collect();
                if named.is_empty() && rows.serves() == Use::Train {
                    return Err(format!("`data.label_column` is {}, but it has no such array", quote(choice)));
                }
                named
            }
            None => {
                let likely = others.filter(|entry| entry.has_word(&LABEL_WORDS) || is_list(entry) && fits(entry));
                // A short list of "classes" names them, and labels nothing.
                let likely = likely.filter(|entry| fits(entry) || !entry.has_word(&["classes", "names"]));
                prefer(prefer(likely.collect(), fits), |entry| entry.has_word(&LABEL_WORDS))
            }
        };
        match candidates[..] {
            [] => Ok(raw),
            [entry] => {
                raw.findings
                    .push(Finding::new("data.label_column", format!("Labels are the array {}.", quote(&entry.name))));
                let labels = self.read(entry.index, Header::read_labels);
                labels.and_then(|labels| raw.with_labels(labels)).map_err(|cause| within(entry, cause))
            }
            _ => Err(format!(
                "the labels could be any of {}; name the array with `data.label_column`, or set it to \"none\"",
                some_of(candidates.iter().map(|entry| quote(&entry.name)))
            )),
        }
    }
}
