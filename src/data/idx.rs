//! The IDX format of MNIST, gzipped or not.

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use flate2::bufread::MultiGzDecoder;

use super::images::Images;
use super::{DataError, MOST_PIXELS, MOST_VALUES};

const UNSIGNED_BYTES: u8 = 0x08;

#[derive(Clone, Copy)]
pub(super) enum Part {
    Train,
    Test,
}

pub(super) fn built_in_digits() -> Result<(Images, Option<Images>), DataError> {
    macro_rules! part {
        ($part:literal) => {{
            let images = include_bytes!(concat!("../../data/digits/", $part, "-images-idx3-ubyte.gz"));
            let labels = include_bytes!(concat!("../../data/digits/", $part, "-labels-idx1-ubyte.gz"));
            read_array(&images[..])
                .and_then(|images| to_images(images, Some(read_array(&labels[..])?)))
                .map_err(|cause| DataError::new("digits", cause))?
        }};
    }
    Ok((part!("train"), Some(part!("t10k"))))
}

/// A folder of IDX files, or one file of images with its labels beside it.
pub(super) fn read_path(path: &Path) -> Result<(Images, Option<Images>), DataError> {
    if path.is_dir() {
        return read_folder(path);
    }
    if !path.exists() {
        return Err(DataError::new(
            path,
            "no such file or folder; the named sources are bas2 to bas12, digits, mnist and fashion-mnist",
        ));
    }
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let labels = path.with_file_name(name.replace("images", "labels").replace("idx3", "idx1"));
    Ok((read_pair(path, Some(labels).filter(|labels| labels != path && labels.is_file()))?, None))
}

pub(super) fn read_folder(folder: &Path) -> Result<(Images, Option<Images>), DataError> {
    let read = |part: Part| -> Result<Option<Images>, DataError> {
        let images = find(folder, part, "images")?;
        images.map(|images| read_pair(&images, find(folder, part, "labels")?)).transpose()
    };
    let missing =
        || DataError::new(folder, "this folder has no file like train-images-idx3-ubyte, with or without .gz");
    Ok((read(Part::Train)?.ok_or_else(missing)?, read(Part::Test)?))
}

/// The file of `content`, "images" or "labels", however its name is spelled.
pub(super) fn find(folder: &Path, part: Part, content: &str) -> Result<Option<PathBuf>, DataError> {
    let parts: &[&str] = match part {
        Part::Train => &["train"],
        Part::Test => &["t10k", "test"],
    };
    let mut found = Vec::new();
    for entry in folder.read_dir().map_err(|error| DataError::new(folder, error))? {
        let path = entry.map_err(|error| DataError::new(folder, error))?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let stem = name.trim_end_matches(".gz").replace(['.', '_'], "-");
        let fits = parts.iter().any(|part| stem.contains(&format!("{part}-{content}-idx")));
        if fits && stem.ends_with("ubyte") && !name.starts_with('.') && path.is_file() {
            found.push((stem, path));
        }
    }
    found.sort();
    found.dedup_by(|a, b| a.0 == b.0);
    if let [(first, _), (second, _), ..] = found.as_slice() {
        return Err(DataError::new(
            folder,
            format!("both {first} and {second} are here; name the file of images to use"),
        ));
    }
    Ok(found.pop().map(|(_, path)| path))
}

fn read_pair(images: &Path, labels: Option<PathBuf>) -> Result<Images, DataError> {
    let read = |path: &Path| {
        let file = std::fs::File::open(path).map_err(|error| DataError::new(path, error))?;
        read_array(BufReader::new(file)).map_err(|cause| DataError::new(path, cause))
    };
    to_images(read(images)?, labels.as_deref().map(read).transpose()?).map_err(|cause| DataError::new(images, cause))
}

struct Array {
    shape: Vec<usize>,
    values: Vec<u8>,
}

fn read_array(mut file: impl BufRead) -> Result<Array, String> {
    let cause = |error: std::io::Error| match error.kind() {
        std::io::ErrorKind::UnexpectedEof => "the file is cut off".to_owned(),
        _ => error.to_string(),
    };
    let gzipped = file.fill_buf().map_err(cause)?.starts_with(&[0x1f, 0x8b]);
    let mut file: Box<dyn Read> = if gzipped { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
    let mut word = || {
        let mut bytes = [0; 4];
        file.read_exact(&mut bytes).map(|()| bytes).map_err(cause)
    };
    let dimensions = match word()? {
        [0, 0, UNSIGNED_BYTES, dimensions @ 1..=3] => dimensions,
        [0, 0, _, _] => return Err("only IDX files of unsigned bytes, in 1 to 3 dimensions, can be read".to_owned()),
        [b'<', ..] => return Err("this is a web page, not an IDX file; download it again".to_owned()),
        _ => return Err("this is not an IDX file".to_owned()),
    };
    let shape =
        (0..dimensions).map(|_| Ok(u32::from_be_bytes(word()?) as usize)).collect::<Result<Vec<_>, String>>()?;
    let size = |shape: &[usize]| shape.iter().fold(1_usize, |size, &length| size.saturating_mul(length));
    let (promised, pixels) = (size(&shape), size(&shape[1..]));
    if pixels > MOST_PIXELS || promised > MOST_VALUES {
        return Err(format!("its shape {shape:?} is past the limits of {MOST_PIXELS} pixels and {MOST_VALUES} values"));
    }
    // Grows with what is really there. Asking for one byte more makes gzip check its sum.
    let mut values = Vec::new();
    file.take(promised as u64 + 1).read_to_end(&mut values).map_err(cause)?;
    match values.len() {
        held if held < promised => {
            Err(format!("the file is cut off: its header promises {promised} values, and it holds {held}"))
        }
        held if held > promised => {
            Err(format!("the file holds more than the {promised} values that its header promises"))
        }
        0 => Err("the file has no rows".to_owned()),
        _ => Ok(Array { shape, values }),
    }
}

fn to_images(mut images: Array, labels: Option<Array>) -> Result<Images, String> {
    let (rows, height, width) = match images.shape[..] {
        [rows, height, width] => (rows, height, width),
        [rows, width] => (rows, 1, width),
        _ => return Err("this file holds labels, not images".to_owned()),
    };
    if let Some(labels) = labels.as_ref().filter(|labels| labels.values.len() != rows) {
        return Err(format!("it has {rows} images, but the file beside it has {} labels", labels.values.len()));
    }
    if images.values.iter().all(|&value| value <= 1) {
        images.values.iter_mut().for_each(|value| *value *= 255);
    }
    Ok(Images { width, height, levels: images.values, labels: labels.map(|labels| labels.values) })
}
