//! What a trained model says about rows, and its samples.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, ensure};
use pyo3::prelude::*;
use pyo3::types::PyByteArray;
use rbmscope_core::dataset::Dataset;
use rbmscope_core::kernel::{Precision, RandomStream};
use rbmscope_core::measure::samples::{self, Request, TimeBudget};
use rbmscope_core::measure::{self, Doubt, EstimateRequest, Estimator, couplings, missing_cells};
use rbmscope_core::settings::{Key, Overrides};
use rbmscope_core::train::{Purpose, Snapshot};
use rbmscope_lab::store;
use rbmscope_platform::memory;

use crate::work::{Progress, Watch, value_error};

const STOPPED: &str = "the work was stopped";

/// An image model's samples as one byte for each pixel, a table's as its cells' text, and why they are not reliable.
type Samples = (Vec<u8>, Vec<Vec<String>>, Option<String>);

/// A file of rows, and the `data.*` settings with which to read it.
#[derive(FromPyObject)]
pub struct Rows {
    path: String,
    reading: std::collections::BTreeMap<String, String>,
}

#[pyclass(frozen, module = "rbmscope._native")]
pub struct Model {
    snapshot: Arc<Snapshot>,
    /// The training data helps an estimate of `ln Z` to find the model's modes.
    training_data: Option<Arc<Dataset>>,
    /// `ln Z`, and why it is not reliable.
    log_z: OnceLock<(f64, Option<String>)>,
}

/// Numbers in the form that `numpy.frombuffer` reads.
fn buffer<'py, T: bytemuck::Pod>(py: Python<'py>, numbers: &[T]) -> Bound<'py, PyByteArray> {
    PyByteArray::new(py, bytemuck::cast_slice(numbers))
}

impl Model {
    pub fn new(snapshot: Arc<Snapshot>, training_data: Option<Arc<Dataset>>) -> Self {
        Self {
            snapshot,
            training_data,
            log_z: OnceLock::new(),
        }
    }

    /// Reads rows as the training rows were read. The model that is returned has the rows' image shape.
    fn read(&self, rows: &Rows, progress: &Progress) -> anyhow::Result<(Snapshot, Dataset)> {
        let (mut model, mut given) = (
            self.snapshot.as_ref().clone(),
            Overrides::of(Key::Source, rows.path.as_str())?,
        );
        for (key, word) in &rows.reading {
            given.set(
                rbmscope_core::settings::Setting::find(key)?,
                &word.as_str().into(),
            )?;
        }
        memory::check(2 * store::table_bytes(&model.rbm))?;
        let purpose = rbmscope_data::Purpose::Answers;
        let (_, data) = store::load_data_for_answers(
            &mut model,
            &given,
            purpose,
            &progress.of("Reading data"),
        )?;
        Ok((model, data))
    }

    fn estimate(
        &self,
        scored: &Dataset,
        progress: &Progress,
    ) -> anyhow::Result<(f64, Option<String>)> {
        if let Some(known) = self.log_z.get() {
            return Ok(known.clone());
        }
        let rbm = &self.snapshot.rbm;
        let rows = self
            .training_data
            .as_deref()
            .unwrap_or(scored)
            .training_bits();
        let request = EstimateRequest {
            rbm,
            rows: rows.filter(|rows| rows.units() == rbm.visible()),
            stream: Purpose::Measuring.stream(0, 0),
            parallel: true,
            on_progress: &progress.of("Estimating ln Z"),
        };
        let estimate = request
            .estimate(Estimator::best_for(rbm))
            .context(STOPPED)?;
        ensure!(estimate.log_z.is_finite(), Doubt::TooLarge);
        let doubt = self
            .snapshot
            .is_discriminative
            .then_some(Doubt::Discriminative)
            .or(estimate.doubt);
        Ok(self
            .log_z
            .get_or_init(|| (estimate.log_z, doubt.map(|doubt| doubt.to_string())))
            .clone())
    }

    /// For each row, what `answer` makes of its judgement.
    fn judge(
        &self,
        (model, data): &(Snapshot, Dataset),
        progress: &Progress,
        answer: impl Fn(rbmscope_core::rbm::Judgement) -> Vec<f64>,
    ) -> anyhow::Result<Vec<f64>> {
        let (tables, split, goes_on) = (
            model.rbm.tables(Precision::Full),
            data.training_rows(),
            progress.of("Judging rows"),
        );
        let mut answers = Vec::new();
        for (row, judgement) in measure::judge_rows(model.rbm.gibbs(&tables), split).enumerate() {
            ensure!(goes_on(row as f64 / split.len() as f64), STOPPED);
            answers.extend(answer(judgement));
        }
        Ok(answers)
    }
}

#[pymethods]
impl Model {
    #[staticmethod]
    fn open(py: Python<'_>, path: PathBuf, watch: Watch) -> PyResult<Self> {
        watch.run(py, |_| {
            Ok(Self::new(store::read_model(&path)?.into(), None))
        })
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        py.detach(|| store::save_model(&path, &self.snapshot).map_err(value_error))
    }

    /// The names of a table's columns. An image has none.
    fn columns(&self) -> Option<Vec<String>> {
        let columns = self.snapshot.rbm.layout.columns.as_ref()?;
        Some(columns.iter().map(|column| column.name.clone()).collect())
    }

    /// If the table was an array, the number of its columns, with the ignored ones.
    fn array_width(&self) -> Option<usize> {
        rbmscope_data::Schema::of(&self.snapshot.schema)?.array_width()
    }

    fn classes(&self) -> Vec<String> {
        self.snapshot.class_names()
    }

    /// The acting weights, the two biases and the mask, as `f32` and without label units. Matrices go unit by unit.
    fn parameters<'py>(&self, py: Python<'py>) -> [Bound<'py, PyByteArray>; 4] {
        let rbm = &self.snapshot.rbm;
        let matrix = |width: usize, value: &dyn Fn(usize, usize) -> f32| {
            Vec::from_iter(
                (0..rbm.hidden() * width).map(|index| value(index / width, index % width)),
            )
        };
        let units = rbm.layout.data_units();
        let weights = matrix(units, &|unit, visible| rbm.acting(unit, visible));
        let mask = matrix(rbm.layout.pixels(), &|unit, pixel| {
            rbm.mask.get(unit, pixel).into()
        });
        [
            &weights[..],
            &rbm.visible_bias[..units],
            &rbm.hidden_bias,
            &mask,
        ]
        .map(|numbers| buffer(py, numbers))
    }

    /// Each row's hidden probabilities, as `f32`.
    fn features<'py>(
        &self,
        py: Python<'py>,
        rows: Rows,
        watch: Watch,
    ) -> PyResult<Bound<'py, PyByteArray>> {
        let features = watch.run(py, |progress| {
            let (model, data) = self.read(&rows, progress)?;
            let (tables, split, hidden) = (
                model.rbm.tables(Precision::Full),
                data.training_rows(),
                model.rbm.hidden(),
            );
            memory::check(2 * size_of::<f32>() * split.len() * hidden)?;
            let (mut features, goes_on) = (Vec::new(), progress.of("Computing features"));
            while features.len() < split.len() * hidden {
                let first = features.len() / hidden;
                ensure!(goes_on(first as f64 / split.len() as f64), STOPPED);
                features.extend(store::features(model.rbm.gibbs(&tables), split, first));
            }
            Ok(features)
        })?;
        Ok(buffer(py, &features))
    }

    /// Each row's log-probability as `f64`, and why it is not reliable.
    fn scores<'py>(
        &self,
        py: Python<'py>,
        rows: Rows,
        watch: Watch,
    ) -> PyResult<(Bound<'py, PyByteArray>, Option<String>)> {
        let (scores, doubt) = watch.run(py, |progress| {
            let read = self.read(&rows, progress)?;
            let (log_z, doubt) = self.estimate(&read.1, progress)?;
            Ok((
                self.judge(&read, progress, |row| vec![-row.free_energy - log_z])?,
                doubt,
            ))
        })?;
        Ok((buffer(py, &scores), doubt))
    }

    /// Each row's probability of each class, as `f64`.
    fn class_probabilities<'py>(
        &self,
        py: Python<'py>,
        rows: Rows,
        watch: Watch,
    ) -> PyResult<Bound<'py, PyByteArray>> {
        let chances = watch.run(py, |progress| {
            self.judge(&self.read(&rows, progress)?, progress, |row| {
                row.probabilities
            })
        })?;
        Ok(buffer(py, &chances))
    }

    /// For a table, the row, the column's name and the best guess of each missing cell.
    fn missing_cells(
        &self,
        py: Python<'_>,
        rows: Rows,
        watch: Watch,
    ) -> PyResult<Vec<(usize, String, String)>> {
        watch.run(py, |progress| {
            let (model, data) = self.read(&rows, progress)?;
            let (columns, split) = (
                model
                    .rbm
                    .layout
                    .columns
                    .as_ref()
                    .context("the model has no columns")?,
                data.training_rows(),
            );
            let (mut cells, goes_on) = (Vec::new(), progress.of("Completing"));
            for row in (0..split.len()).filter(|&row| split.has_gaps(row)) {
                ensure!(goes_on(row as f64 / split.len() as f64), STOPPED);
                for (column, cell) in missing_cells::fill(&model.rbm, split, row, None) {
                    cells.push((
                        row,
                        columns[column].name.clone(),
                        columns[column].spell(cell),
                    ));
                }
            }
            Ok(cells)
        })
    }

    /// For an image model, each pixel's chance of being on, given the pixels that are not `None`.
    fn missing_pixels(
        &self,
        py: Python<'_>,
        images: Vec<Vec<Option<bool>>>,
        watch: Watch,
    ) -> PyResult<Vec<Vec<f32>>> {
        watch.run(py, |progress| {
            let (rbm, goes_on) = (&self.snapshot.rbm, progress.of("Completing"));
            let tables = rbm.tables(Precision::Sampling);
            let complete = |(row, known): (usize, &Vec<Option<bool>>)| {
                ensure!(goes_on(row as f64 / images.len() as f64), STOPPED);
                Ok(rbm
                    .gibbs(&tables)
                    .complete(known, RandomStream::new(0))
                    .pixels)
            };
            images.iter().enumerate().map(complete).collect()
        })
    }

    fn samples(
        &self,
        py: Python<'_>,
        count: usize,
        seed: u64,
        class: Option<usize>,
        watch: Watch,
    ) -> PyResult<Samples> {
        watch.run(py, |progress| {
            let (rbm, layout) = (&self.snapshot.rbm, &self.snapshot.rbm.layout);
            let bytes_a_cell = if layout.columns.is_some() { 200 } else { 3 };
            memory::check(
                count
                    .saturating_mul(bytes_a_cell * rbm.visible() + 64)
                    .saturating_add(4 * store::table_bytes(rbm)),
            )?;
            let request = Request {
                count,
                class,
                temperature: 1.0,
                patience: TimeBudget::Minutes,
                stream: Purpose::Display.stream(seed, 0),
                parallel: true,
                on_progress: &progress.of("Sampling"),
            };
            let drawn = samples::draw(rbm, None, request).context(STOPPED)?;
            let (rows, doubt) = (&drawn.rows, drawn.doubt.map(|doubt| doubt.to_string()));
            let pixels = (0..count).flat_map(|row| {
                (0..layout.pixels()).map(move |pixel| u8::from(rows.get(row, pixel)))
            });
            Ok(match &layout.columns {
                Some(columns) => (
                    Vec::new(),
                    rows.rows().map(|row| columns.spell_row(row)).collect(),
                    doubt,
                ),
                None => (pixels.collect(), Vec::new(), doubt),
            })
        })
    }

    /// The strength of each pair of columns, as `f32`.
    fn couplings<'py>(&self, py: Python<'py>, watch: Watch) -> PyResult<Bound<'py, PyByteArray>> {
        let strengths = watch.run(py, |progress| {
            store::check_room_for_couplings(&self.snapshot.rbm)?;
            couplings::of_model(&self.snapshot.rbm, &progress.of("Sampling")).context(STOPPED)
        })?;
        Ok(buffer(py, &Vec::from_iter(strengths)))
    }
}
