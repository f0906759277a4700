//! Data sets and their readers.

mod arrays;
mod baselines;
mod built_in;
pub mod defaults;
#[cfg_attr(target_family = "wasm", path = "no_download.rs")]
mod download;
mod draws;
mod error;
mod formats;
mod image_shape;
mod images;
mod labels;
mod limits;
pub mod memory;
mod numbers;
mod outline;
mod precedent;
mod raw;
mod reading;
mod scale;
mod shape;
mod source;
mod sparse;
mod split;
#[cfg(test)]
mod tests;
mod text;
mod values;

use std::sync::{Arc, OnceLock};

use sha2::{Digest, Sha256};

pub use arrays::check_levels;
pub use built_in::bars::is_bars_or_stripes;
pub use built_in::drawn::drawings_text;
pub use built_in::ising::energy_and_magnetisation;
pub use built_in::made::{MADE_SIZES, Truth};
use draws::Draws;
use error::At;
pub use error::{Cause, DataError};
pub use formats::file::{Format, Glance, glance};
pub use formats::label_file::companions;
pub use formats::npy::Npy;
pub use formats::npz::MODEL_ARRAYS;
pub use image_shape::ImageShape;
pub use images::Images;
pub use limits::{MOST_CLASSES, MOST_PIXELS, MOST_VALUES};
pub use outline::Outline;
use serde::{Deserialize, Serialize};

pub use raw::Finding;
pub use reading::{Reading, ReadingError};
pub use source::Source;
pub use split::{Part, Split};
pub use text::decode_lines;

use crate::experiment::{Binarize, Key, Settings, SourceName};
use crate::kernel::Mask;
pub use crate::platform::data_folder as home;
use crate::platform::fs;
use crate::platform::transfer::as_json;

/// The version of the readers, which run folders store. Raise it when a file that was misread comes to be read otherwise.
pub const READING: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub struct Dataset {
    pub width: usize,
    pub height: usize,
    /// The number of label units.
    pub classes: usize,
    /// The label that each of them stands for.
    pub class_names: Vec<String>,
    pub train: Split,
    /// Rows of the training source that training never sees.
    pub validation: Option<Split>,
    pub test: Option<Split>,
    /// For bars and stripes, the lowest NLL that any model can reach.
    pub entropy: Option<f64>,
    pub truth: Option<Truth>,
    /// One empty row, standing in for data so that a saved model can be looked at by itself.
    pub is_blank: bool,
    /// How the source was read, for people.
    pub findings: Vec<Finding>,
    /// The same for models to keep. Blank data has that of its model, if that has one.
    #[serde(with = "as_json")]
    pub reading: Option<Arc<Reading>>,
    #[serde(skip)]
    visible_means: OnceLock<Vec<f32>>,
    /// In the order of `Part`.
    #[serde(skip)]
    baselines: OnceLock<[Option<baselines::Baselines>; 3]>,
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
        let prepare = |images: &Images, rows: &[u32], binarize: Binarize, draws: Draws| {
            if settings.labels && images.labels.is_none() {
                return Err(Cause::NoLabels {
                    can_be_named: source.format.heeds(Key::LabelColumn),
                });
            }
            Ok(images.prepare(rows, classes, binarize, draws)?)
        };
        // Only training draws its pixels anew.
        let to_measure = match settings.binarize {
            Binarize::Fresh => Binarize::Sample,
            other => other,
        };
        let draws = Draws::for_training();
        let (held, left) =
            split::hold_out(source.train.rows(), settings.validation_rows).at(place)?;
        let trained = split::subset(left, settings.rows, Key::Rows, draws).at(place)?;
        let train = prepare(&source.train, &trained, settings.binarize, draws).at(place)?;
        let validation =
            (!held.is_empty()).then(|| prepare(&source.train, &held, to_measure, draws));
        let test = source.test.as_ref().map(|test| {
            let (_, all) = split::hold_out(test.rows(), 0)?;
            let rows = split::subset(all, settings.test_rows, Key::TestRows, Draws::for_test())?;
            prepare(test, &rows, to_measure, Draws::for_test())
        });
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
                .then(|| built_in::bars::entropy(&train.bits)),
            truth: Truth::of(settings, source.width, source.height),
            is_blank: false,
            visible_means: OnceLock::new(),
            baselines: OnceLock::new(),
            findings: source.findings.clone(),
            train,
            validation: validation.transpose().at(place)?,
            test: test.transpose().at(test_place)?,
        })
    }

    pub fn blank(width: usize, height: usize, classes: usize) -> Self {
        let class_names = labels::numbered(classes);
        Self {
            width,
            height,
            classes,
            class_names,
            train: Split::blank(width * height, classes),
            validation: None,
            test: None,
            entropy: None,
            truth: None,
            is_blank: true,
            visible_means: OnceLock::new(),
            baselines: OnceLock::new(),
            findings: Vec::new(),
            reading: None,
        }
    }

    /// The training rows alone, with these of them held out for validation.
    pub fn holding_out(&self, held: &[u32]) -> Result<Self, memory::OutOfMemory> {
        let mut is_held = vec![false; self.train.len()];
        held.iter().for_each(|&row| is_held[row as usize] = true);
        let others: Vec<u32> = (0..self.train.len() as u32)
            .filter(|&row| !is_held[row as usize])
            .collect();
        Ok(Self {
            train: self.train.pick(&others)?,
            validation: Some(self.train.pick(held)?),
            is_blank: false,
            ..Self::blank(self.width, self.height, self.classes)
        })
    }

    /// Only a table with a header has any, and only if its rows are not images.
    pub fn column_name(&self, pixel: usize) -> Option<String> {
        let reading = self.reading.as_ref()?;
        let name = reading.columns.name_of(pixel);
        let is_word = |name: &String| !name.is_empty() && name.parse::<f64>().is_err();
        name.filter(|name| self.height == 1 && !reading.shuffle_pixels && is_word(name))
    }

    /// Whether the source has labels, which get no units.
    pub fn has_unused_labels(&self) -> bool {
        self.classes == 0
            && self
                .reading
                .as_ref()
                .is_some_and(|of| !of.classes.is_empty())
    }

    pub fn pixel_name(&self, pixel: usize) -> String {
        self.column_name(pixel)
            .unwrap_or_else(|| format!("pixel {pixel}"))
    }

    /// To as many pixels.
    pub fn reshape(&mut self, width: usize, height: usize) {
        (self.width, self.height) = (width, height);
        if let Some(reading) = self.reading.as_mut().map(Arc::make_mut) {
            (reading.width, reading.height) = (width, height);
        }
    }

    pub fn pixels(&self) -> usize {
        self.width * self.height
    }

    /// As a model sees its images.
    pub fn shape(&self) -> ImageShape {
        ImageShape::new(self.width, self.height)
    }

    /// As they were before any scrambling.
    pub fn unscrambled_shape(&self) -> ImageShape {
        ImageShape {
            unscrambles: self
                .reading
                .as_ref()
                .is_some_and(|reading| reading.shuffle_pixels),
            ..self.shape()
        }
    }

    pub fn true_wiring(&self) -> Option<&Mask> {
        match &self.truth {
            Some(Truth::Wiring(mask)) => Some(mask),
            _ => None,
        }
    }

    pub fn is_lattice(&self) -> bool {
        matches!(self.truth, Some(Truth::Lattice))
    }

    pub fn visible(&self) -> usize {
        self.pixels() + self.classes
    }

    pub fn split(&self, part: Part) -> Option<&Split> {
        match part {
            Part::Training => Some(&self.train),
            Part::Validation => self.validation.as_ref(),
            Part::Test => self.test.as_ref(),
        }
    }

    /// The splits that it has.
    pub fn parts(&self) -> impl Iterator<Item = (Part, &Split)> {
        Part::ALL
            .into_iter()
            .filter_map(|part| Some((part, self.split(part)?)))
    }

    /// Over the training rows.
    pub fn pixel_means(&self) -> &[f32] {
        &self.visible_means()[..self.pixels()]
    }

    /// The same with the label units.
    pub fn visible_means(&self) -> &[f32] {
        self.visible_means.get_or_init(|| {
            let mut row = vec![0.0; self.visible()];
            let mut totals = vec![0.0; self.visible()];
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

    /// The biases that turn each visible unit on as often as the training rows do, had they one more row with it on
    /// and one with it off.
    pub fn independent_biases(&self) -> impl Iterator<Item = f32> {
        let rows = self.train.len() as f64;
        self.visible_means().iter().map(move |&mean| {
            let on = f64::from(mean) * rows + 1.0;
            libm::log(on / (rows + 2.0 - on)) as f32
        })
    }

    /// SHA-256 of the rows as training and measuring see them.
    pub fn checksum(&self) -> String {
        let mut hash = Sha256::new();
        for split in std::iter::once(&self.train)
            .chain(&self.test)
            .chain(&self.validation)
        {
            split.hash(&mut hash);
        }
        hex(&hash.finalize())
    }
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Whether reading this source begins with a download.
pub fn needs_download(source: &str) -> bool {
    SourceName::of(source).is_remote() && !is_at_hand(source)
}

/// Where the sets that are downloaded lie, once they have been.
pub fn downloaded_folders() -> [std::path::PathBuf; 2] {
    [SourceName::Mnist, SourceName::FashionMnist].map(|name| home().join(name.to_string()))
}

/// Whether a set that would be downloaded is already on this computer.
pub fn is_at_hand(name: &str) -> bool {
    fs::entries(home().join(name)).is_ok_and(|files| files.len() >= 4)
}
