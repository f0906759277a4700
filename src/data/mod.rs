//! Data sets and their readers.

mod bars;
mod download;
mod idx;
mod images;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

pub use bars::is_bars_or_stripes;
use images::Images;

use crate::experiment::Settings;
use crate::kernel::{BitRows, ones};

pub const MOST_PIXELS: usize = 65_536;
pub const MOST_VALUES: usize = 1 << 31;

/// Why data could not be read.
#[derive(Debug, thiserror::Error)]
#[error("{place}: {cause}")]
pub struct DataError {
    place: String,
    cause: String,
}

impl DataError {
    fn new(place: impl AsRef<Path>, cause: impl ToString) -> Self {
        Self { place: place.as_ref().display().to_string(), cause: cause.to_string() }
    }
}

/// Rows as the visible layer sees them: the pixels, then a one-hot label if labels are on.
#[derive(Debug)]
pub struct Split {
    pub bits: BitRows,
    /// The pixels out of 255, if training leaves them grey.
    grey: Option<Vec<u8>>,
    /// Empty if labels are off.
    pub labels: Vec<u8>,
    pixels: usize,
}

#[derive(Debug)]
pub struct Dataset {
    pub width: usize,
    pub height: usize,
    /// The number of label units.
    pub classes: usize,
    pub train: Split,
    pub test: Option<Split>,
    /// For bars and stripes, the lowest NLL that any model can reach.
    pub entropy: Option<f64>,
    /// One empty row, standing in for data so that a saved model can be looked at by itself.
    pub is_blank: bool,
}

impl Dataset {
    /// `go_on` is told the share of a download that is done, and may stop it.
    pub fn load(settings: &Settings, go_on: &dyn Fn(f64) -> bool) -> Result<Self, DataError> {
        let source = &settings.source;
        let (train, mut test) = read(source, go_on)?;
        if let Some(path) = &settings.test {
            let (rows, own_test) = read(path, go_on)?;
            test = Some(own_test.unwrap_or(rows));
        }
        let shape = |images: &Images| format!("{}×{}", images.width, images.height);
        if let Some(test) = test.as_ref().filter(|test| shape(test) != shape(&train)) {
            let cause = format!("the test images are {}, but the training images {}", shape(test), shape(&train));
            return Err(DataError::new(settings.test.as_ref().unwrap_or(source), cause));
        }
        let mut classes = Vec::new();
        if settings.labels {
            for images in std::iter::once(&train).chain(&test) {
                let unlabelled = || DataError::new(source, "this data has no labels, so `data.labels` must be false");
                classes.extend(images.labels.as_ref().ok_or_else(unlabelled)?);
            }
            classes.sort_unstable();
            classes.dedup();
        }
        let prepare = |images: &Images, rows: Option<usize>, key: &str, stream: u64| match rows {
            Some(rows) if rows > images.len() => Err(DataError::new(
                source,
                format!("`{key}` must be at most the {} rows that there are, not {rows}", images.len()),
            )),
            _ => Ok(images.prepare(rows, &classes, settings.binarize, stream)),
        };
        let split = prepare(&train, settings.rows, "data.rows", 0)?;
        Ok(Self {
            width: train.width,
            height: train.height,
            classes: classes.len(),
            entropy: bars::side(source).map(|_| bars::entropy(&split.bits)),
            is_blank: false,
            train: split,
            test: test.map(|test| prepare(&test, settings.test_rows, "data.test_rows", 1)).transpose()?,
        })
    }

    pub fn blank(width: usize, height: usize, classes: usize) -> Self {
        let pixels = width * height;
        let train =
            Split { bits: BitRows::zeros(1, pixels + classes), grey: None, labels: vec![0; classes.min(1)], pixels };
        Self { width, height, classes, train, test: None, entropy: None, is_blank: true }
    }

    pub fn pixels(&self) -> usize {
        self.width * self.height
    }

    pub fn visible(&self) -> usize {
        self.pixels() + self.classes
    }

    /// SHA-256 of the rows as training and measuring see them.
    pub fn checksum(&self) -> String {
        let mut hash = Sha256::new();
        for split in std::iter::once(&self.train).chain(&self.test) {
            split.bits.words().iter().for_each(|word| hash.update(word.to_le_bytes()));
            hash.update(split.grey.as_deref().unwrap_or_default());
        }
        hex(&hash.finalize())
    }
}

impl Split {
    pub fn len(&self) -> usize {
        self.bits.len()
    }

    pub fn is_grey(&self) -> bool {
        self.grey.is_some()
    }

    /// Writes a row as training sees it, grey or binary.
    pub fn write_row(&self, row: usize, values: &mut [f32]) {
        values.fill(0.0);
        ones(self.bits.row(row)).for_each(|unit| values[unit] = 1.0);
        if let Some(grey) = &self.grey {
            for (value, &level) in values.iter_mut().zip(&grey[row * self.pixels..][..self.pixels]) {
                *value = f32::from(level) / 255.0;
            }
        }
    }
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Where downloaded data sets live.
pub fn home() -> PathBuf {
    let of_platform =
        || directories::ProjectDirs::from("", "", "rbmscope").map(|folders| folders.data_dir().to_owned());
    std::env::var_os("RBMSCOPE_DATA").map(PathBuf::from).or_else(of_platform).unwrap_or_default()
}

/// Whether a set that would be downloaded is already on this computer.
pub fn is_at_hand(name: &str) -> bool {
    home().join(name).read_dir().is_ok_and(|files| files.count() >= 4)
}

/// The training images, and the test images if the source has any.
fn read(source: &str, go_on: &dyn Fn(f64) -> bool) -> Result<(Images, Option<Images>), DataError> {
    if let Some(side) = bars::side(source) {
        return Ok((bars::images(side), None));
    }
    if source == "digits" {
        return idx::built_in_digits();
    }
    match download::SETS.iter().find(|set| set.name == source) {
        Some(set) => {
            let folder = home().join(set.name);
            set.fetch_missing(&folder, go_on)?;
            idx::read_folder(&folder)
        }
        None => idx::read_path(Path::new(source)),
    }
}
