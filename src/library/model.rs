//! A model in the library's hands.

use std::path::Path;
use std::sync::Arc;

use ndarray::{Array1, Array2, ArrayView2};

use super::{Error, ErrorKind};
use rbmscope_core::kernel::{BitRows, Precision};
use rbmscope_core::measure::samples::{self, Request, TimeBudget};
use rbmscope_core::measure::{Doubt, EstimateRequest, Estimator};
use rbmscope_core::rbm::{Judgement, Sampling};
use rbmscope_core::train::{Purpose, Snapshot};
use rbmscope_data::check_levels;
use rbmscope_lab::store;
use rbmscope_platform::memory;

/// A Restricted Boltzmann Machine with its mask.
#[derive(Clone, Debug)]
pub struct Model(pub(super) Arc<Snapshot>);

impl Model {
    /// Reads an `.npz` model, or a `.rbm` file of the thesis's program.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        store::read_model(path.as_ref())
            .map(|snapshot| Self(snapshot.into()))
            .map_err(ErrorKind::File.because())
    }

    /// Writes an `.npz` file that NumPy opens.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        store::save_model(path.as_ref(), &self.0).map_err(ErrorKind::File.because())
    }

    /// The number of hidden units.
    pub fn hidden(&self) -> usize {
        self.0.rbm.hidden()
    }

    /// The number of visible units: the pixels, and then any label units.
    pub fn visible(&self) -> usize {
        self.0.rbm.visible()
    }

    /// The number of links to pixels.
    pub fn links(&self) -> usize {
        self.0
            .rbm
            .degrees()
            .into_iter()
            .map(|degree| degree as usize)
            .sum()
    }

    /// The weight between a hidden and a visible unit, or `None` if they have no link.
    pub fn weight(&self, hidden: usize, visible: usize) -> Option<f32> {
        let rbm = &self.0.rbm;
        (hidden < rbm.hidden()
            && visible < rbm.visible()
            && rbm.mask_of_weights().get(hidden, visible))
        .then(|| rbm.weights.get(hidden, visible))
    }

    /// `count` rows of pixels that follow the model. They are exact if a layer is small, and otherwise come from
    /// annealing, which may take a minute. It fails with [`ErrorKind::Unreliable`] if annealing does not succeed.
    pub fn draw(&self, count: usize, seed: u64) -> Result<Array2<u8>, Error> {
        self.check_room_for(count)?;
        let request = Request {
            count,
            class: None,
            temperature: 1.0,
            patience: TimeBudget::Minutes,
            stream: Purpose::Display.stream(seed, 0),
            parallel: true,
            on_progress: &|_| true,
        };
        let samples = samples::draw(&self.0.rbm, None, request).expect("nothing stops it");
        match samples.doubt {
            Some(doubt) => Err(ErrorKind::Unreliable.with(doubt)),
            None => self.pixels_of(&samples.rows),
        }
    }

    /// `count` rows of pixels, each the end of a chain of `steps` Gibbs steps from noise. Such chains can stay in a
    /// mode that the model finds unlikely, which [`Model::draw`] avoids.
    pub fn sample(&self, count: usize, steps: u64, seed: u64) -> Result<Array2<u8>, Error> {
        let rbm = &self.0.rbm;
        self.check_room_for(count)?;
        let sampling = Sampling {
            steps,
            class: None,
            temperature: 1.0,
            stream: Purpose::Display.stream(seed, 0),
        };
        let samples = rbm
            .gibbs(&rbm.tables(Precision::Sampling))
            .sample(count, sampling, &|_| {});
        self.pixels_of(&samples)
    }

    fn check_room_for(&self, samples: usize) -> Result<(), Error> {
        memory::check(samples.saturating_mul(2 * self.visible() + 64))
            .map_err(ErrorKind::Training.because())
    }

    fn pixels_of(&self, samples: &BitRows) -> Result<Array2<u8>, Error> {
        self.check_binary()?;
        let shape = (samples.len(), self.0.rbm.layout.pixels());
        Ok(Array2::from_shape_fn(shape, |(row, pixel)| {
            samples.get(row, pixel).into()
        }))
    }

    /// The rows that this type takes and gives have a value from 0 to 1 for each visible unit.
    fn check_binary(&self) -> Result<(), Error> {
        match self.0.rbm.layout.mixed_columns() {
        None => Ok(()),
        Some(_) => Err(ErrorKind::Data.with(
            "the model has categories or real columns, so its rows are not pixels; save it and use the commands `sample` and \
             `predict`, or train it with `data.columns = { \"*\" = \"grey\" }`",
        )),
    }
    }

    /// The likeliest class of each row of pixels from 0 to 1, counted from 0. The model needs label units.
    pub fn predict(&self, rows: ArrayView2<'_, f32>) -> Result<Array1<usize>, Error> {
        if self.0.rbm.layout.classes == 0 {
            return Err(
                ErrorKind::Data.with("the model was trained without labels, so it has no classes")
            );
        }
        Ok(self
            .judge(rows, false)?
            .iter()
            .filter_map(Judgement::class)
            .collect())
    }

    /// The log-likelihood of each row of 0 and 1, in nats, with any one label. It is exact if a layer is small.
    /// Otherwise it is estimated, which may take a minute.
    pub fn score(&self, rows: ArrayView2<'_, f32>) -> Result<Array1<f64>, Error> {
        let (rbm, judgements) = (&self.0.rbm, self.judge(rows, true)?);
        let is_on = |row: usize, unit: usize| match judgements[row].class() {
            Some(class) if unit >= rows.ncols() => unit == rows.ncols() + class,
            _ => rows[[row, unit]] == 1.0,
        };
        let starts = BitRows::from_fn(rows.nrows(), rbm.visible(), is_on);
        let job = EstimateRequest {
            rbm,
            rows: (rows.nrows() > 0).then_some(&starts),
            stream: Purpose::Measuring.stream(0, 0),
            parallel: true,
            on_progress: &|_| true,
        };
        let estimate = job
            .estimate(Estimator::best_for(rbm))
            .expect("nothing stops it");
        let doubts = [
            self.0.is_discriminative.then_some(Doubt::Discriminative),
            estimate.doubt,
            (!estimate.log_z.is_finite()).then_some(Doubt::TooLarge),
        ];
        match doubts.into_iter().flatten().next() {
            Some(doubt) => Err(ErrorKind::Unreliable.with(doubt)),
            None => Ok(judgements
                .iter()
                .map(|row| -row.free_energy - estimate.log_z)
                .collect()),
        }
    }

    fn judge(&self, rows: ArrayView2<'_, f32>, as_bits: bool) -> Result<Vec<Judgement>, Error> {
        self.check_binary()?;
        let (rbm, pixels) = (&self.0.rbm, self.0.rbm.layout.pixels());
        if rows.ncols() != pixels {
            return Err(ErrorKind::Data.with(format!(
                "the model has {pixels} pixels, but the rows have {}",
                rows.ncols()
            )));
        }
        check_levels(rows, as_bits).map_err(ErrorKind::Data.because())?;
        let write_row = |row: usize, values: &mut [f32]| rows.row(row).assign_to(values);
        Ok(rbm
            .gibbs(&rbm.tables(Precision::Full))
            .judge(rows.nrows(), write_row)
            .collect())
    }
}
