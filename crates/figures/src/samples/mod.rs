//! Gibbs chains for display, which keep running while the model under them changes.

mod nearest;
mod sheet;

use serde::{Deserialize, Serialize};

use nearest::Nearest;
use rbmscope_core::dataset::Dataset;
use rbmscope_core::dataset::Split;
use rbmscope_core::kernel::{BitRows, Matrix, Precision, RandomStream};
use rbmscope_core::measure::samples::{self, Method, Request, SampleDoubt, TimeBudget};
use rbmscope_core::train::{Purpose, Snapshot};
use rbmscope_data::{energy_and_magnetisation, is_bars_or_stripes};
pub use sheet::{rows, sheet};

/// The number of chains used to estimate the fraction of valid bars and stripes, and a lattice's statistics.
const COUNTED_CHAINS: usize = 200;
/// The number of Gibbs steps between pictures.
pub const STEPS_A_PICTURE: u64 = 20;
const LATTICE_ROWS: usize = 1000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recipe {
    pub count: usize,
    /// True if each sample is shown under a data row and its reconstruction, and not above its nearest training row.
    pub with_reconstructions: bool,
    /// True if the model has stopped changing, so it is worth spending more time on its samples.
    pub is_at_rest: bool,
    /// True if the samples are to be compared with the data.
    pub is_checked: bool,
    pub as_bits: bool,
    /// If set, the label units are clamped to this class.
    pub class: Option<usize>,
    /// Chains start afresh when this changes.
    pub round: u64,
}

/// Samples for display, with data rows and their reconstructions. All values are from 0 to 1.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Samples {
    pub data: Vec<Vec<f32>>,
    pub rebuilt: Vec<Vec<f32>>,
    pub generated: Vec<Vec<f32>>,
    /// On bars and stripes, whether each chain is at a valid image.
    pub valid: Option<Vec<bool>>,
    pub nearest: Option<Nearest>,
    /// On a lattice, the energy and the magnetisation of data rows, and of each chain.
    pub lattice: Option<[Vec<[f64; 2]>; 2]>,
    /// Gibbs steps since the chains started.
    pub steps: u64,
    /// How the chains' initial states were drawn. `doubt` says why they may not follow the model's distribution.
    pub method: Method,
    pub doubt: Option<SampleDoubt>,
    states: BitRows,
}

impl Recipe {
    /// Draws the chains' initial states from the model's distribution.
    fn first_states(
        self,
        snapshot: &Snapshot,
        data: &Dataset,
        count: usize,
        stream: RandomStream,
    ) -> samples::Samples {
        let request = Request {
            count,
            class: self.class,
            temperature: 1.0,
            patience: if self.is_at_rest {
                TimeBudget::Seconds
            } else {
                TimeBudget::Moment
            },
            stream: stream.branch(u64::MAX),
            parallel: false,
            on_progress: &|_| true,
        };
        samples::draw(&snapshot.rbm, data.training_bits(), request).expect("nothing stops it")
    }
}

impl Samples {
    /// Advances the chains of `earlier` by one picture's worth of steps, or starts new chains.
    pub fn draw(
        snapshot: &Snapshot,
        data: &Dataset,
        recipe: Recipe,
        earlier: Option<&Self>,
    ) -> Self {
        let (rbm, tables, split) = (
            &snapshot.rbm,
            snapshot.rbm.tables(Precision::Sampling),
            data.examples(),
        );
        let (model, visible) = (rbm.gibbs(&tables), rbm.visible());
        let stream = Purpose::Display.stream(snapshot.seed, recipe.round);
        let rows_of_class = |split: &Split| {
            let is_of_class = |row: &usize| {
                recipe
                    .class
                    .is_none_or(|class| split.labels.get(*row) == Some(&(class as u8)))
            };
            (0..split.len()).filter(is_of_class).collect()
        };
        let mut rows: Vec<usize> = split.map(rows_of_class).unwrap_or_default();
        rows.extend(rows.is_empty().then_some(0));
        // Bars and stripes are stored in counting order, so an odd stride is used to get varied rows.
        let row_of = |chain: usize| {
            rows[if data.entropy.is_some() {
                5 + 11 * chain
            } else {
                chain
            } % rows.len()]
        };

        let count = if (data.entropy.is_some() || data.is_lattice()) && recipe.is_checked {
            COUNTED_CHAINS.max(recipe.count)
        } else {
            recipe.count
        };
        let earlier = earlier
            .filter(|earlier| (earlier.states.len(), earlier.states.units()) == (count, visible));
        let (mut chains, first_step) = (
            model.chains(count),
            earlier.map_or(0, |earlier| earlier.steps),
        );
        let first = match earlier {
            Some(earlier) => samples::Samples {
                rows: earlier.states.clone(),
                method: earlier.method,
                doubt: earlier.doubt,
            },
            None => recipe.first_states(snapshot, data, count, stream),
        };
        chains.visible.states = first.rows;
        let steps = earlier.map_or(1, |_| STEPS_A_PICTURE);
        for step in first_step..first_step + steps {
            model.hold_class(&mut chains.visible.states, recipe.class);
            chains.update_hidden_sums(&tables);
            model.gibbs_step(&mut chains, stream.branch(step), 0);
        }
        let (states, mut probabilities) = (chains.visible.states, Matrix::zeros(0, visible));
        model
            .visible()
            .probabilities(&chains.visible.sums, &mut probabilities);

        let shown = Matrix::from_rows(recipe.count, visible, |chain, values| {
            if let Some(split) = split {
                split.write_row(row_of(chain), values);
            }
        });
        let to_rows = |matrix: &Matrix| {
            (0..recipe.count)
                .map(|row| matrix.row(row).to_vec())
                .collect()
        };
        let is_valid =
            |chain: usize| is_bars_or_stripes(data.width, |pixel| states.get(chain, pixel));
        let lattice = |rows: &BitRows| {
            let shape = data.unscrambled_shape();
            let of_row =
                |row: usize| energy_and_magnetisation(|place| rows.get(row, shape.pixel_at(place)));
            (0..rows.len().min(LATTICE_ROWS)).map(of_row).collect()
        };
        Self {
            nearest: recipe.is_checked.then(|| {
                Nearest::to(
                    &states,
                    recipe.count,
                    data,
                    earlier.and_then(|earlier| earlier.nearest.as_ref()),
                )
            }),
            lattice: split
                .filter(|_| data.is_lattice() && recipe.is_checked)
                .map(|split| [&split.bits, &states].map(lattice)),
            data: to_rows(&shown),
            rebuilt: to_rows(&model.reconstruct(&shown)),
            generated: if recipe.as_bits {
                (0..recipe.count)
                    .map(|chain| states.values(chain))
                    .collect()
            } else {
                to_rows(&probabilities)
            },
            valid: data.entropy.map(|_| (0..count).map(is_valid).collect()),
            steps: first_step + steps,
            method: first.method,
            doubt: first.doubt,
            states,
        }
    }
}
