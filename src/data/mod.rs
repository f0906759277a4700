//! Data sets and their readers.

mod array;
mod bars;
mod download;
mod draws;
mod error;
mod file;
mod idx;
mod image_folder;
mod images;
mod labels;
mod libsvm;
mod limits;
pub mod memory;
mod npy;
mod npz;
mod numbers;
mod outline;
mod precedent;
mod raw;
mod reading;
mod scale;
mod shape;
mod source;
mod sparse;
mod table;
#[cfg(test)]
mod tests;
mod text;
mod thesis;
mod values;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use sha2::{Digest, Sha256};

pub use bars::is_bars_or_stripes;
use draws::Draws;
use error::At;
pub use error::{Cause, DataError};
pub use file::{Format, Glance, glance};
pub use images::Images;
pub use limits::{MOST_CLASSES, MOST_PIXELS, MOST_VALUES};
pub use npy::Npy;
pub use outline::Outline;

pub use raw::Finding;
pub use reading::{Reading, ReadingError};
pub use source::Source;
pub use text::decode_lines;
use values::Values;

use crate::experiment::{Key, Settings, SourceName};
use crate::kernel::{BitRows, ones};

/// Rows as the visible layer sees them: the pixels, then a one-hot label if labels are on.
#[derive(Debug)]
pub struct Split {
    pub bits: BitRows,
    /// The pixels, if training leaves them grey. Bytes are out of 255.
    grey: Option<Values>,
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
    /// The label that each of them stands for.
    pub class_names: Vec<String>,
    pub train: Split,
    pub test: Option<Split>,
    /// For bars and stripes, the lowest NLL that any model can reach.
    pub entropy: Option<f64>,
    /// One empty row, standing in for data so that a saved model can be looked at by itself.
    pub is_blank: bool,
    /// How the source was read, for people.
    pub findings: Vec<Finding>,
    /// The same for models to keep. Blank data has that of its model, if that has one.
    pub reading: Option<Arc<Reading>>,
    pixel_means: OnceLock<Vec<f32>>,
}

impl Dataset {
    /// `go_on` is told the share of the present file or download that is done, and may stop it.
    pub fn load(settings: &Settings, go_on: &dyn Fn(f64) -> bool) -> Result<Self, DataError> {
        Self::prepare(&Source::read(settings, go_on)?, settings)
    }

    pub fn prepare(source: &Source, settings: &Settings) -> Result<Self, DataError> {
        let (place, test_place) = (
            &settings.source,
            settings.test.as_ref().unwrap_or(&settings.source),
        );
        let classes = if settings.labels {
            source.classes.len()
        } else {
            0
        };
        if classes > MOST_CLASSES {
            return Err(DataError::new(place, Cause::TooManyClasses { classes }));
        }
        let prepare = |images: &Images, rows: Option<usize>, key: Key, draws: Draws| match rows {
            _ if settings.labels && images.labels.is_none() => Err(Cause::NoLabels {
                can_be_named: source.format.heeds(Key::LabelColumn),
            }),
            Some(rows) if rows > images.rows() => Err(Cause::SubsetTooLarge {
                key,
                asked: rows,
                rows: images.rows(),
            }),
            _ => Ok(images.prepare(rows, classes, settings.binarize, draws)?),
        };
        let train = prepare(
            &source.train,
            settings.rows,
            Key::Rows,
            Draws::for_training(),
        )
        .at(place)?;
        let test = source
            .test
            .as_ref()
            .map(|test| prepare(test, settings.test_rows, Key::TestRows, Draws::for_test()));
        let reading = Reading {
            binarize: settings.binarize,
            classes: if source.classes.len() <= MOST_CLASSES {
                source.classes.clone()
            } else {
                Vec::new()
            },
            label_units: settings.labels,
            ..source.reading.clone()
        };
        Ok(Self {
            reading: Some(Arc::new(reading)),
            width: source.width,
            height: source.height,
            classes,
            class_names: source.classes[..classes].to_vec(),
            entropy: matches!(SourceName::of(place), SourceName::Bars(_))
                .then(|| bars::entropy(&train.bits)),
            is_blank: false,
            pixel_means: OnceLock::new(),
            findings: source.findings.clone(),
            train,
            test: test.transpose().at(test_place)?,
        })
    }

    pub fn blank(width: usize, height: usize, classes: usize) -> Self {
        let pixels = width * height;
        let train = Split {
            bits: BitRows::zeros(1, pixels + classes),
            grey: None,
            labels: vec![0; classes.min(1)],
            pixels,
        };
        let class_names = (0..classes).map(|class| class.to_string()).collect();
        Self {
            width,
            height,
            classes,
            class_names,
            train,
            test: None,
            entropy: None,
            is_blank: true,
            pixel_means: OnceLock::new(),
            findings: Vec::new(),
            reading: None,
        }
    }

    pub fn pixels(&self) -> usize {
        self.width * self.height
    }

    pub fn visible(&self) -> usize {
        self.pixels() + self.classes
    }

    /// Over the training rows.
    pub fn pixel_means(&self) -> &[f32] {
        self.pixel_means.get_or_init(|| {
            let mut row = vec![0.0; self.visible()];
            let mut totals = vec![0.0; self.pixels()];
            for index in 0..self.train.len() {
                self.train.write_row(index, &mut row);
                totals
                    .iter_mut()
                    .zip(&row)
                    .for_each(|(total, &value)| *total += f64::from(value));
            }
            totals
                .into_iter()
                .map(|total| (total / self.train.len() as f64) as f32)
                .collect()
        })
    }

    /// SHA-256 of the rows as training and measuring see them.
    pub fn checksum(&self) -> String {
        let mut hash = Sha256::new();
        for split in std::iter::once(&self.train).chain(&self.test) {
            split
                .bits
                .words()
                .iter()
                .for_each(|word| hash.update(word.to_le_bytes()));
            split.hash_grey(&mut hash);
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
            grey.read_levels(row, &mut values[..self.pixels]);
        }
    }

    fn hash_grey(&self, hash: &mut Sha256) {
        let Some(grey) = &self.grey else { return };
        let mut levels = vec![0.0; self.pixels];
        let mut bytes = Vec::new();
        for row in 0..self.len() {
            grey.read_row(row, &mut levels);
            bytes.clear();
            if grey.is_bytes() {
                bytes.extend(levels.iter().map(|&level| level as u8));
            } else {
                bytes.extend(levels.iter().flat_map(|level| level.to_le_bytes()));
            }
            hash.update(&bytes);
        }
    }
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Where downloaded data sets live.
pub fn home() -> PathBuf {
    let of_platform = || {
        directories::ProjectDirs::from("", "", "rbmscope")
            .map(|folders| folders.data_dir().to_owned())
    };
    std::env::var_os("RBMSCOPE_DATA")
        .map(PathBuf::from)
        .or_else(of_platform)
        .unwrap_or_default()
}

/// Whether reading this source begins with a download.
pub fn needs_download(source: &str) -> bool {
    download::RemoteSet::named(SourceName::of(source)).is_some() && !is_at_hand(source)
}

/// Whether a set that would be downloaded is already on this computer.
pub fn is_at_hand(name: &str) -> bool {
    home()
        .join(name)
        .read_dir()
        .is_ok_and(|files| files.count() >= 4)
}
