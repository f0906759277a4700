//! The IDX format of MNIST, and folders of its four files.

use std::io::Read;
use std::path::{Path, PathBuf};

use rbmscope_digits::{TEST_IMAGES, TEST_LABELS, TRAINING_IMAGES, TRAINING_LABELS};
use rbmscope_platform::fs;

use super::array::{Element, Header};
use super::file::{self, Stream};
use super::label_file;
use crate::raw::{RawRows, RawSplits, ReadRequest};
use crate::{At, Cause, DataError};

#[derive(Clone, Copy)]
pub enum IdxPart {
    Train,
    Test,
}

pub fn built_in_digits(request: ReadRequest<'_>) -> Result<RawSplits, DataError> {
    let read = |images: &'static [u8], labels: &'static [u8]| {
        let open = |bytes: &'static [u8]| {
            Stream::new(bytes, bytes.len() as u64, request.progress).map(|(stream, _)| stream)
        };
        let (mut images, mut labels) = (open(images)?, open(labels)?);
        let raw = RawRows {
            is_image: true,
            ..read_header(&mut images)?.read_rows(&mut images)?
        };
        raw.with_labels(read_header(&mut labels)?.read_labels(&mut labels)?)
    };
    let training = read(TRAINING_IMAGES, TRAINING_LABELS).at("digits")?;
    Ok((training, Some(read(TEST_IMAGES, TEST_LABELS).at("digits")?)))
}

pub fn is_folder(folder: &Path) -> Result<bool, DataError> {
    Ok(find(folder, IdxPart::Train, "images")?.is_some())
}

pub fn read_folder(folder: &Path, request: ReadRequest<'_>) -> Result<RawSplits, DataError> {
    let read = |part: IdxPart| -> Result<Option<RawRows>, DataError> {
        let Some(images) = find(folder, part, "images")? else {
            return Ok(None);
        };
        let mut raw = file::read_array(&images, request).at(&images)?;
        if let Some(labels) = find(folder, part, "labels")? {
            label_file::attach(&mut raw, &labels, request)?;
        }
        Ok(Some(raw))
    };
    let missing = || DataError::new(folder, Cause::NoIdxFiles);
    Ok((
        read(IdxPart::Train)?.ok_or_else(missing)?,
        read(IdxPart::Test)?,
    ))
}

/// Finds the IDX file that holds `content`, which is "images" or "labels". Common variants of its name are accepted.
pub fn find(folder: &Path, part: IdxPart, content: &str) -> Result<Option<PathBuf>, DataError> {
    let parts: &[&str] = match part {
        IdxPart::Train => &["train"],
        IdxPart::Test => &["t10k", "test"],
    };
    let mut found = Vec::new();
    for path in file::entries(folder)? {
        let stem = file::words(&file::file_name(&path)).join("-");
        let fits = parts
            .iter()
            .any(|part| stem.contains(&format!("{part}-{content}-idx")));
        if fits && stem.ends_with("ubyte") && fs::is_file(&path) {
            found.push((stem, path));
        }
    }
    found.sort();
    found.dedup_by(|a, b| a.0 == b.0);
    if let [(first, _), (second, _), ..] = found.as_slice() {
        return Err(DataError::new(
            folder,
            Cause::TwoIdxFiles {
                first: first.clone(),
                second: second.clone(),
            },
        ));
    }
    Ok(found.pop().map(|(_, path)| path))
}

pub fn read_header(file: &mut impl Read) -> Result<Header, Cause> {
    let mut word = || {
        let mut bytes = [0; 4];
        file.read_exact(&mut bytes)
            .map(|()| bytes)
            .map_err(Cause::from)
    };
    let [_, _, code, dimensions] = word()?;
    let (element, size) = match code {
        0x08 => (Element::Unsigned, 1),
        0x09 => (Element::Signed, 1),
        0x0b => (Element::Signed, 2),
        0x0c => (Element::Signed, 4),
        0x0d => (Element::Float, 4),
        0x0e => (Element::Float, 8),
        _ => return Err(Cause::NotIdx),
    };
    let shape = (0..dimensions)
        .map(|_| Ok(u32::from_be_bytes(word()?) as usize))
        .collect::<Result<_, Cause>>()?;
    Ok(Header {
        shape,
        element,
        size,
        big_endian: true,
        fortran: false,
    })
}

/// True if the folder has images and labels for both training and testing.
pub fn has_every_file(folder: &Path) -> bool {
    let has =
        |part: IdxPart, content: &str| find(folder, part, content).is_ok_and(|file| file.is_some());
    [IdxPart::Train, IdxPart::Test]
        .into_iter()
        .all(|part| has(part, "images") && has(part, "labels"))
}
