//! Rows of data as the model sees them. Nothing here knows where the rows came from.

mod baselines;
mod columns;
mod correlation;
mod finding;
mod gaussian;
pub mod image_shape;
mod logistic;
pub mod numbers;
mod outline;
pub mod sparse;
mod split;
pub mod values;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock};

pub use columns::{Column, ColumnKind, Columns, GAP_LETTER};
pub use finding::Finding;
pub use image_shape::ImageShape;
pub use outline::Outline;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
pub use split::{Part, Split};

use crate::kernel::ones;
use crate::kernel::{BitRows, Mask};

#[derive(Debug, Serialize, Deserialize)]
pub struct Dataset {
    pub width: usize,
    pub height: usize,
    /// The number of label units.
    pub classes: usize,
    /// The label that each label unit stands for.
    pub class_names: Vec<String>,
    /// `None` if a saved model or stored results are opened without their data. Nothing can then be trained.
    pub train: Option<Split>,
    /// The number of training rows. Stored results know it even without their data.
    pub rows_per_epoch: usize,
    /// If the data is absent, the number of test rows that the stored results were measured on.
    absent_test_rows: Option<usize>,
    /// Rows of the training source that training never sees.
    pub validation: Option<Split>,
    pub test: Option<Split>,
    /// For bars and stripes, the lowest NLL that any model can reach.
    pub entropy: Option<f64>,
    pub truth: Option<Truth>,
    /// Notes for the user on how the source was read.
    pub findings: Vec<Finding>,
    /// For a table or an alignment, its `width` columns. Images have none.
    pub columns: Option<Arc<Columns>>,
    /// For pixels that were read from a table with a header, the name of each pixel's column.
    pub column_names: Vec<String>,
    /// Whether `data.shuffle_pixels` has moved the pixels.
    pub is_scrambled: bool,
    /// True if the source has labels but the model has no label units.
    pub has_unused_labels: bool,
    /// How the data file was read. Without rows, this is the schema of the model, if the model has one.
    pub schema: Option<Arc<StoredSchema>>,
    #[serde(skip)]
    visible_means: OnceLock<Vec<f32>>,
    #[serde(skip)]
    missing: OnceLock<[usize; 2]>,
    /// The pixels that formulas have asked about, each with the size of its correlation with every pixel.
    #[serde(skip)]
    pub(crate) correlation_sizes: Mutex<BTreeMap<usize, Arc<[f32]>>>,
    /// The cached baselines, indexed by `Part`. A worker is sent them, since fitting them can take seconds.
    #[serde(with = "crate::serde_fields::as_option")]
    baselines: OnceLock<[Option<baselines::Baselines>; 3]>,
}

/// How a data file was read. A model keeps this, so that other files can be read in the same way for it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StoredSchema {
    /// The label that each label unit stands for.
    pub label_names: Vec<String>,
    /// Only the crate `rbmscope-data` interprets this text.
    pub json: String,
}

/// The ground truth of a synthetic data set.
#[derive(Debug, Serialize, Deserialize)]
pub enum Truth {
    /// The true mask: a row for each hidden cause, linked to the pixels that the cause turns on.
    Wiring(Mask),
    /// The pixels are the spins of an Ising lattice.
    Lattice,
}

impl Dataset {
    /// Makes a data set with only training rows, and with classes named by number. Callers fill in the other fields.
    pub fn new(width: usize, height: usize, classes: usize, train: Split) -> Self {
        Self {
            rows_per_epoch: train.len(),
            columns: train.columns.clone(),
            train: Some(train),
            ..Self::without_rows(width, height, classes)
        }
    }

    /// Describes the units of a model that has no data.
    pub fn without_rows(width: usize, height: usize, classes: usize) -> Self {
        Self {
            width,
            height,
            classes,
            class_names: (0..classes).map(|class| class.to_string()).collect(),
            train: None,
            rows_per_epoch: 1,
            absent_test_rows: None,
            validation: None,
            test: None,
            entropy: None,
            truth: None,

            findings: Vec::new(),
            columns: None,
            column_names: Vec::new(),
            is_scrambled: false,
            has_unused_labels: false,
            schema: None,
            visible_means: OnceLock::new(),
            missing: OnceLock::new(),
            correlation_sizes: Mutex::default(),
            baselines: OnceLock::new(),
        }
    }

    pub fn has_rows(&self) -> bool {
        self.train.is_some()
    }

    /// The number of test rows, if there are or were any.
    pub fn test_rows(&self) -> Option<usize> {
        self.test.as_ref().map(Split::len).or(self.absent_test_rows)
    }

    pub fn training_bits(&self) -> Option<&BitRows> {
        self.train.as_ref().map(|train| &train.bits)
    }

    /// The rows to show as examples: the test rows, or else the training rows.
    pub fn examples(&self) -> Option<&Split> {
        self.test.as_ref().or(self.train.as_ref())
    }

    /// The training rows, for code that trains.
    ///
    /// # Panics
    /// If there are none. An experiment without data is refused before it can train.
    pub fn training_rows(&self) -> &Split {
        self.train
            .as_ref()
            .expect("nothing is trained without data")
    }

    /// A copy of the training rows, with the rows `held` set aside for validation.
    pub fn holding_out(&self, held: &[u32]) -> Self {
        let train = self.training_rows();
        let mut is_held = vec![false; train.len()];
        held.iter().for_each(|&row| is_held[row as usize] = true);
        let others: Vec<u32> = (0..train.len() as u32)
            .filter(|&row| !is_held[row as usize])
            .collect();
        Self {
            validation: Some(train.pick(held)),
            ..Self::new(self.width, self.height, self.classes, train.pick(&others))
        }
    }

    /// A pixel has a name only in a table with a header, and only if the table's rows are not images.
    pub fn column_name(&self, pixel: usize) -> Option<String> {
        if let Some(columns) = &self.columns {
            let site = if columns.is_alignment { "site " } else { "" };
            return columns
                .get(pixel)
                .map(|column| format!("{site}{}", column.name));
        }
        let is_word = |name: &&String| !name.is_empty() && name.parse::<f64>().is_err();
        let name = self.column_names.get(pixel).filter(is_word);
        name.filter(|_| self.height == 1 && !self.is_scrambled)
            .cloned()
    }

    /// The shape that shows images as they were before any scrambling.
    pub fn unscrambled_shape(&self) -> ImageShape {
        ImageShape {
            unscrambles: self.is_scrambled,
            ..self.shape()
        }
    }

    pub fn pixel_name(&self, pixel: usize) -> String {
        self.column_name(pixel)
            .unwrap_or_else(|| format!("pixel {pixel}"))
    }

    pub fn pixels(&self) -> usize {
        self.width * self.height
    }

    /// The image shape as the model sees it, with any scrambling left in place.
    pub fn shape(&self) -> ImageShape {
        ImageShape::new(self.width, self.height)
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
        self.data_units() + self.classes
    }

    /// The number of visible units before the labels.
    pub fn data_units(&self) -> usize {
        self.columns
            .as_ref()
            .map_or(self.pixels(), |columns| columns.units())
    }

    /// The table's columns, if some are categories or real.
    #[inline]
    pub fn mixed_columns(&self) -> Option<&Columns> {
        self.columns
            .as_deref()
            .filter(|columns| columns.are_mixed())
    }

    /// For each pixel or column, the standard deviation of the input that a link of weight 1 gives.
    pub fn spreads(&self) -> Vec<f32> {
        match self.mixed_columns() {
            Some(columns) => (0..columns.len())
                .map(|column| columns.spread(column))
                .collect(),
            None => self
                .unit_means()
                .iter()
                .map(|mean| (mean * (1.0 - mean)).max(0.0).sqrt())
                .collect(),
        }
    }

    /// The size of an NLL, for judging whether a difference is small beside it. The NLL of real columns can be near zero
    /// or negative, depending on their units, so for them it is the number of columns.
    pub fn size_of_nll(&self, nll: f64) -> f64 {
        match &self.columns {
            Some(columns) if !columns.reals().is_empty() => columns.len() as f64,
            _ => nll,
        }
    }

    pub fn split(&self, part: Part) -> Option<&Split> {
        match part {
            Part::Training => self.train.as_ref(),
            Part::Validation => self.validation.as_ref(),
            Part::Test => self.test.as_ref(),
        }
    }

    /// The number of rows that have a missing cell, and the number of missing cells, in all splits.
    pub fn rows_and_cells_missing(&self) -> [usize; 2] {
        *self.missing.get_or_init(|| {
            let rows = self
                .parts()
                .flat_map(|(_, split)| split.missing.iter().flat_map(BitRows::rows));
            let gaps = rows.map(|row| ones(row).count()).filter(|&gaps| gaps > 0);
            gaps.fold([0, 0], |[rows, cells], gaps| [rows + 1, cells + gaps])
        })
    }

    /// The splits that this data set has.
    pub fn parts(&self) -> impl Iterator<Item = (Part, &Split)> {
        Part::ALL
            .into_iter()
            .filter_map(|part| Some((part, self.split(part)?)))
    }

    /// The mean over the training rows of each visible unit before the labels.
    pub fn unit_means(&self) -> &[f32] {
        &self.visible_means()[..self.data_units()]
    }

    /// Each visible unit's mean over the training rows, including the label units. It is 0 without rows.
    pub fn visible_means(&self) -> &[f32] {
        self.visible_means.get_or_init(|| {
            let mut row = vec![0.0; self.visible()];
            let Some(train) = &self.train else {
                return row;
            };
            let mut totals = vec![0.0; self.visible()];
            let mut weights = 0.0;
            for index in 0..train.len() {
                train.write_row(index, &mut row);
                let weight = train.weight(index);
                totals
                    .iter_mut()
                    .zip(&row)
                    .for_each(|(total, &value)| *total += weight * f64::from(value));
                weights += weight;
            }
            totals
                .into_iter()
                .map(|total| (total / weights) as f32)
                .collect()
        })
    }

    /// The biases that turn each visible unit on as often as in the training rows, smoothed by adding one row with the
    /// unit on and one with it off.
    pub fn independent_biases(&self) -> Vec<f32> {
        let rows = self.rows_per_epoch as f64;
        let log_odds = |&mean: &f32| {
            let on = f64::from(mean) * rows + 1.0;
            libm::log(on / (rows + 2.0 - on)) as f32
        };
        let mut biases: Vec<f32> = self.visible_means().iter().map(log_odds).collect();
        if let Some(columns) = self.mixed_columns() {
            columns.fit_biases(
                self.visible_means(),
                (2.0 / (rows + 2.0)) as f32,
                &mut biases,
            );
        }
        biases
    }

    /// SHA-256 of the rows as training and measuring see them.
    pub fn checksum(&self) -> String {
        let mut hash = Sha256::new();
        for split in self.train.iter().chain(&self.test).chain(&self.validation) {
            split.add_to_checksum(&mut hash);
        }
        hex(&hash.finalize())
    }
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
