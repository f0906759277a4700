//! Gibbs chains for display, which keep running while the model under them changes.

use crate::data::{Dataset, is_bars_or_stripes};
use crate::kernel::{BitRows, Matrix, Precision};
use crate::train::{Purpose, Snapshot};

/// On bars and stripes, the share of valid images is taken over this many chains.
const COUNTED_CHAINS: usize = 200;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Recipe {
    pub count: usize,
    pub from_noise: bool,
    pub as_bits: bool,
    /// The label units are held at this class.
    pub class: Option<usize>,
    /// Chains start afresh when this changes.
    pub round: u64,
}

/// Rows of values from 0 to 1.
#[derive(Clone, Debug)]
pub struct Samples {
    pub data: Vec<Vec<f32>>,
    pub rebuilt: Vec<Vec<f32>>,
    pub generated: Vec<Vec<f32>>,
    /// On bars and stripes, whether each chain is at a valid image.
    pub valid: Option<Vec<bool>>,
    /// Gibbs steps since the chains started.
    pub steps: u64,
    states: BitRows,
}

impl Samples {
    /// Takes the chains of `earlier`, or new ones, this many steps further.
    pub fn draw(
        snapshot: &Snapshot,
        data: &Dataset,
        recipe: Recipe,
        earlier: Option<&Self>,
        steps: u64,
    ) -> Self {
        let (rbm, tables, split) = (
            &snapshot.rbm,
            snapshot.rbm.tables(Precision::Sampling),
            data.test.as_ref().unwrap_or(&data.train),
        );
        let (model, pixels, visible) = (rbm.gibbs(&tables), rbm.layout.pixels(), rbm.visible());
        let stream = Purpose::Display.stream(snapshot.seed, recipe.round);
        let of_class = |row: &usize| {
            recipe
                .class
                .is_none_or(|class| split.labels.get(*row) == Some(&(class as u8)))
        };
        let mut rows: Vec<usize> = (0..split.len()).filter(of_class).collect();
        rows.extend(rows.is_empty().then_some(0));
        // Bars and stripes come in counting order, and an odd stride mixes them.
        let row_of = |chain: usize| {
            rows[if data.entropy.is_some() {
                5 + 11 * chain
            } else {
                chain
            } % rows.len()]
        };

        let count = if data.entropy.is_some() {
            COUNTED_CHAINS.max(recipe.count)
        } else {
            recipe.count
        };
        let start = |chain, unit| {
            if recipe.from_noise {
                stream.uniform(chain, unit) < 0.5
            } else {
                split.bits.get(row_of(chain), unit)
            }
        };
        let earlier = earlier
            .filter(|earlier| (earlier.states.len(), earlier.states.units()) == (count, visible));
        let (mut chains, first_step) = (
            model.chains(count),
            earlier.map_or(0, |earlier| earlier.steps),
        );
        chains.visible.states = earlier.map_or_else(
            || BitRows::from_fn(count, visible, start),
            |earlier| earlier.states.clone(),
        );
        for step in first_step..first_step + steps {
            for (chain, unit) in
                (0..count).flat_map(|chain| (pixels..visible).map(move |unit| (chain, unit)))
            {
                recipe.class.inspect(|class| {
                    chains
                        .visible
                        .states
                        .set(chain, unit, unit == pixels + class)
                });
            }
            chains.sum_up(&tables);
            model.gibbs_step(&mut chains, stream.branch(step), 0);
        }
        let (states, mut probabilities) = (chains.visible.states, Matrix::zeros(0, visible));
        model
            .visible()
            .probabilities(&chains.visible.sums, &mut probabilities);

        let shown = Matrix::from_rows(recipe.count, visible, |chain, values| {
            split.write_row(row_of(chain), values)
        });
        let to_rows = |matrix: &Matrix| {
            (0..recipe.count)
                .map(|row| matrix.row(row).to_vec())
                .collect()
        };
        let is_valid =
            |chain: usize| is_bars_or_stripes(data.width, |pixel| states.get(chain, pixel));
        Self {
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
            states,
        }
    }
}
