//! Detects a file's format from its content, and calls the reader for that format.

use std::io::{BufRead, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};

use flate2::bufread::MultiGzDecoder;
use rbmscope_core::dataset::Finding;
use rbmscope_core::settings::Key;
use rbmscope_platform::fs::{self, File};
use rbmscope_platform::memory;
use serde::{Deserialize, Serialize};

use super::array::Header;
use super::other_formats::OtherFormat;
use super::{arff, fasta, spreadsheet};
use super::{idx, image_folder, label_file, libsvm, npy, npz, table, thesis};
use crate::labels::Labels;
use crate::limits::MOST_TEXT_BYTES;
use crate::raw::{Progress, RawRows, RawSplits, ReadRequest};
use crate::text::{self, decode};
use crate::{At, Cause, DataError};

/// The format is detected from this many bytes at the start of a file.
const HEAD_BYTES: u64 = 4096;
/// The highest compression ratio that Deflate can reach.
pub const TIGHTEST_PACKING: u64 = 1032;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    BuiltIn,
    Idx,
    Npy,
    Npz,
    Table,
    Spreadsheet,
    Arff,
    Fasta,
    Libsvm,
    Thesis,
    Images,
}

impl Format {
    pub fn name(self) -> &'static str {
        match self {
            Self::BuiltIn => "built in",
            Self::Idx => "IDX",
            Self::Npy => "NumPy array",
            Self::Npz => "NumPy archive",
            Self::Table => "table",
            Self::Spreadsheet => "spreadsheet",
            Self::Arff => "ARFF",
            Self::Fasta => "FASTA",
            Self::Libsvm => "LIBSVM",
            Self::Thesis => "the thesis's .data",
            Self::Images => "folder of images",
        }
    }

    /// Whether a setting that corrects a guess has any effect on this format.
    pub fn uses_setting(self, key: Key) -> bool {
        match key {
            Key::Separator | Key::Decimal => self == Self::Table,
            Key::Header | Key::SkipColumns => matches!(self, Self::Table | Self::Spreadsheet),
            Key::LabelColumn => matches!(
                self,
                Self::Table | Self::Spreadsheet | Self::Arff | Self::Npy | Self::Npz
            ),
            Key::LabelFile | Key::TestLabelFile => self != Self::BuiltIn,
            Key::Array => matches!(self, Self::Npz | Self::Spreadsheet),
            Key::FirstIndex => self == Self::Libsvm,
            _ => true,
        }
    }

    fn of(head: &[u8]) -> Result<Self, Cause> {
        let text = decode(head);
        match head {
            [] => Err(Cause::Empty),
            [0, 0, 8 | 9 | 11..=14, ..] => Ok(Self::Idx),
            [0x93, b'N', b'U', b'M', ..] => Ok(Self::Npy),
            [b'P', b'K', 3 | 5, 4 | 6, ..] => Ok(Self::Npz),
            [0x89, b'P', b'N', b'G', ..] | [0xff, 0xd8, 0xff, ..] => Err(Cause::SingleImage),
            _ if let Some(other) = OtherFormat::of(head, &text) => Err(other.into()),
            _ if is_web_page(&text) => Err(Cause::WebPage),
            _ if text.starts_with("version https://git-lfs") => Err(Cause::GitLfsPointer),
            _ if 50
                * text
                    .chars()
                    .filter(|letter| letter.is_control() && !letter.is_whitespace())
                    .count()
                > text.len().max(200) =>
            {
                Err(Cause::UnknownFormat)
            }
            _ if fasta::is_like(&text) => Ok(Self::Fasta),
            _ if arff::is_like(&text) => Ok(Self::Arff),
            _ if thesis::is_like(&text) => Ok(Self::Thesis),
            _ if libsvm::is_like(&text) => Ok(Self::Libsvm),
            _ => Ok(Self::Table),
        }
    }
}

fn is_web_page(text: &str) -> bool {
    let start = text.trim_start().to_ascii_lowercase();
    [
        "<!", "<?xml", "<html", "<head", "<body", "<meta", "<script", "<h1", "<title",
    ]
    .iter()
    .any(|tag| start.starts_with(tag))
}

/// A file's content, decompressed if the file is gzipped.
pub struct Stream<'a> {
    pub bytes: Box<dyn Read + 'a>,
    /// An upper bound on the length of the content.
    pub most_bytes: u64,
    pub progress: Progress<'a>,
}

impl Read for Stream<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.bytes.read(buffer)
    }
}

impl<'a> Stream<'a> {
    /// Returns the stream and a copy of its first bytes. The stream still starts at the beginning.
    pub fn new(
        mut file: impl BufRead + 'a,
        length: u64,
        progress: Progress<'a>,
    ) -> Result<(Self, Vec<u8>), Cause> {
        let (mut bytes, most_bytes): (Box<dyn Read>, u64) = match file.fill_buf()? {
            [0x1f, 0x8b, ..] => (
                Box::new(MultiGzDecoder::new(file)),
                length.saturating_mul(TIGHTEST_PACKING),
            ),
            _ => (Box::new(file), length),
        };
        let mut head = Vec::new();
        bytes.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
        Ok((
            Self {
                bytes: Box::new(Cursor::new(head.clone()).chain(bytes)),
                most_bytes,
                progress,
            },
            head,
        ))
    }

    fn open(path: &Path, progress: Progress<'a>) -> Result<(Self, Vec<u8>), Cause> {
        // Opening a pipe would wait for ever, and a device may never end.
        let length = fs::length(path)?;
        if !fs::is_file(path) {
            return Err(Cause::NotOrdinaryFile);
        }
        Self::new(BufReader::new(File::open(path)?), length, progress)
    }

    fn into_text_bytes(mut self, path: &Path) -> Result<Vec<u8>, Cause> {
        let too_long = || Err(Cause::TextTooLong);
        let length = fs::length(path)?;
        if length > MOST_TEXT_BYTES {
            return too_long();
        }
        let mut bytes = memory::with_capacity(length as usize)?;
        let mut block = vec![0; 1 << 18];
        while let count @ 1.. = self.read(&mut block)? {
            memory::grow(&mut bytes, count)?;
            bytes.extend_from_slice(&block[..count]);
            self.progress.report(0, 1)?;
            if bytes.len() as u64 > MOST_TEXT_BYTES {
                return too_long();
            }
        }
        text::check_room_for_text(bytes.len())?;
        Ok(bytes)
    }
}

/// Reads a text file whole, and gives its text to `parse`.
pub fn parse_text<T>(
    path: &Path,
    progress: Progress<'_>,
    parse: impl FnOnce(&str) -> Result<T, Cause>,
) -> Result<T, Cause> {
    let bytes = Stream::open(path, progress)?.0.into_text_bytes(path)?;
    parse(&decode(&bytes))
}

/// What can be learned about a file or folder without reading all of it.
#[derive(Serialize, Deserialize)]
pub struct FilePreview {
    pub format: Format,
    /// The start of each of the first few lines, if the file is text.
    pub lines: Vec<String>,
}

pub fn preview(path: &Path) -> Result<FilePreview, DataError> {
    if fs::is_dir(path) {
        let format = if idx::is_folder(path)? {
            Format::Idx
        } else {
            Format::Images
        };
        return Ok(FilePreview {
            format,
            lines: Vec::new(),
        });
    }

    let (stream, head) = Stream::open(path, Progress::UNWATCHED).at(path)?;
    let format = match Format::of(&head).at(path)? {
        Format::Npz if spreadsheet::is_one(path) => Format::Spreadsheet,
        format => format,
    };
    let mut start = Vec::new();
    if matches!(
        format,
        Format::Table | Format::Arff | Format::Fasta | Format::Libsvm | Format::Thesis
    ) {
        stream.take(1 << 18).read_to_end(&mut start).at(path)?;
    }
    let shown = |(line, _): (&str, usize)| {
        line.chars()
            .take(160)
            .collect::<String>()
            .replace(char::is_control, " ")
    };
    Ok(FilePreview {
        format,
        lines: text::lines(&decode(&start)).take(5).map(shown).collect(),
    })
}

pub fn read(path: &Path, request: ReadRequest<'_>) -> Result<(Format, RawSplits), DataError> {
    if !fs::exists(path) {
        return Err(DataError::new(path, Cause::NoSuchSource));
    }
    let format = preview(path)?.format;
    let parts = match format {
        Format::Images => image_folder::read(path, request)?,
        _ => label_file::add_to(path, format, request, |request| {
            read_rows(path, format, request)
        })?,
    };
    Ok((format, parts))
}

fn read_rows(
    path: &Path,
    format: Format,
    request: ReadRequest<'_>,
) -> Result<RawSplits, DataError> {
    let progress = request.progress;
    let prefers_last = file_name(path).to_lowercase().contains(".amat");
    let raw = match format {
        Format::Npz => return npz::read_archive(path, request).at(path),
        _ if fs::is_dir(path) => return idx::read_folder(path, request),
        Format::Table => parse_text(path, progress, |text| {
            table::read(text, prefers_last, request)
        }),
        Format::Spreadsheet => spreadsheet::read(path, request),
        Format::Arff => parse_text(path, progress, |text| arff::read(text, request)),
        Format::Fasta => parse_text(path, progress, |text| fasta::read(text, request)),
        Format::Libsvm => parse_text(path, progress, |text| libsvm::read(text, request)),
        Format::Thesis => parse_text(path, progress, |text| thesis::read(text, request)),
        _ => read_array(path, request),
    };
    Ok((raw.at(path)?, None))
}

fn open_array<'a>(
    path: &Path,
    progress: Progress<'a>,
) -> Result<(Stream<'a>, Header, Format), Cause> {
    let (mut stream, head) = Stream::open(path, progress)?;
    let format = Format::of(&head)?;
    let header = match format {
        Format::Idx => idx::read_header(&mut stream)?,
        Format::Npy => npy::read_header(&mut stream)?,
        _ => return Err(Cause::NotAnArray),
    };
    Ok((stream, header, format))
}

/// Reads the rows of an IDX or NumPy file.
pub fn read_array(path: &Path, request: ReadRequest<'_>) -> Result<RawRows, Cause> {
    let (mut stream, header, format) = open_array(path, request.progress)?;
    let mut raw = RawRows {
        is_image: format == Format::Idx,
        ..header.read_rows(&mut stream)?
    };
    if file_name(path).to_lowercase().starts_with("emnist") && !request.settings.transpose {
        raw.findings.push(Finding::new(
            Key::Transpose,
            "EMNIST's images are stored on their side, and were left so.",
        ));
    }
    if format == Format::Npy && raw.shape.is_none() && !request.has_labels {
        return table::take_labels(raw, request);
    }
    Ok(raw)
}

/// Reads an IDX or NumPy file of labels.
pub fn read_labels(path: &Path, progress: Progress<'_>) -> Result<Labels, Cause> {
    let (mut stream, header, _) = open_array(path, progress)?;
    header.read_labels(&mut stream)
}

pub fn file_name(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

/// Splits a file or array name into lower-case words, ignoring a final `.gz`.
pub fn words(name: &str) -> Vec<String> {
    let apart = |name: String, part: &&str| name.replace(part, &format!("_{part}_"));
    let name = ["train", "test", "valid"]
        .iter()
        .fold(name.to_lowercase(), apart);
    name.trim_end_matches(".gz")
        .split(['-', '.', '_', ' '])
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect()
}

/// Lists a folder's entries in sorted order, without hidden files.
pub fn entries(folder: &Path) -> Result<Vec<PathBuf>, DataError> {
    let mut paths = fs::entries(folder).at(folder)?;
    paths.retain(|path| !file_name(path).starts_with('.') && file_name(path) != "__MACOSX");
    paths.sort();
    Ok(paths)
}

/// Lists the entries of the folder that contains `path`.
pub fn neighbours(path: &Path) -> Result<Vec<PathBuf>, DataError> {
    let folder = path
        .parent()
        .filter(|folder| !folder.as_os_str().is_empty());
    entries(folder.unwrap_or(Path::new(".")))
}
