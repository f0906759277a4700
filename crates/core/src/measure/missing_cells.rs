//! What a model says about the missing cells of a row, given the row's other cells.
//!
//! With the known cells held, the missing columns are a small model of their own. Annealing that model gives weighted
//! samples of the missing cells, and its ln Z gives the likelihood of the known cells.

use super::ais::anneal_from_independent;
use crate::dataset::Dataset;
use crate::dataset::{ColumnKind, Columns, Split};
use crate::kernel::{BitRows, Matrix, Precision, RandomStream, log_sum_exp};
use crate::rbm::{IndependentUnits, Judgement, Rbm};

/// The chains for a likelihood or a class, which are measured again and again.
const CHAINS_TO_MEASURE: usize = 16;
/// The chains for the values that are written into a file.
const CHAINS_TO_FILL: usize = 128;
const STEPS_FOR_A_CELL: usize = 8;
const STEPS: std::ops::RangeInclusive<usize> = 24..=200;
/// This share of a starting column's probability is spread evenly, so that the chains try every value.
const SMOOTHING: f32 = 0.1;

/// Weighted samples of a row's missing cells.
pub struct Completions {
    /// The model of the missing columns, in their order, and of the label if that is unknown too.
    model: Rbm,
    states: BitRows,
    /// Each sample's share of the probability.
    shares: Vec<f64>,
    /// The row's free energy, with its missing cells summed out.
    free_energy: f64,
}

impl Completions {
    /// `values` has the value of each visible unit, of which the `missing` columns are disregarded. So is the label,
    /// unless `has_label`. Equal rows get equal results.
    pub fn of(
        rbm: &Rbm,
        values: &[f32],
        missing: &[usize],
        has_label: bool,
        chains: usize,
    ) -> Self {
        let mut known = values.to_vec();
        known.resize(rbm.visible(), 0.0);
        let columns = rbm
            .layout
            .columns
            .as_ref()
            .expect("only a table has missing cells");
        for &column in missing {
            let span = &columns.spans()[column];
            known[span.start..span.end + usize::from(columns[column].is_real())].fill(0.0);
        }
        if !has_label {
            known[columns.units()..].fill(0.0);
        }
        let model = rbm.given_values(&known, missing, !has_label);
        let mut start = IndependentUnits {
            visible_bias: model.layout.neutral_bias(),
            hidden_bias: model.hidden_bias.clone(),
        };
        let free = columns_of(&model);
        free.fit_biases(&free.unit_means(), SMOOTHING, &mut start.visible_bias);

        let stream = known.iter().fold(RandomStream::new(0), |stream, value| {
            stream.branch(value.to_bits().into())
        });
        let steps = (STEPS_FOR_A_CELL * missing.len()).clamp(*STEPS.start(), *STEPS.end());
        let tables = model.tables(Precision::Full);
        let (states, log_weights) =
            anneal_from_independent(model.gibbs(&tables), start, [chains, steps], stream);
        let total = log_sum_exp(log_weights.iter().copied());
        let log_z = total - libm::log(chains as f64);
        Self {
            model,
            states,
            shares: log_weights
                .iter()
                .map(|weight| libm::exp(weight - total))
                .collect(),
            free_energy: -log_z - rbm.layout.bias_term_of_values(&rbm.visible_bias, &known),
        }
    }

    fn of_row(rbm: &Rbm, split: &Split, row: usize, has_label: bool, chains: usize) -> Self {
        let mut values = vec![0.0; split.bits.units()];
        split.write_row(row, &mut values);
        Self::of(
            rbm,
            &values,
            &Vec::from_iter(split.gaps(row)),
            has_label,
            chains,
        )
    }

    /// The number of equally weighted samples that would be as precise.
    pub fn effective_chains(&self) -> f64 {
        1.0 / self.shares.iter().map(|share| share * share).sum::<f64>()
    }

    /// The probability of each class. The label must have been unknown.
    pub fn class_probabilities(&self) -> Vec<f64> {
        let tables = self.model.tables(Precision::Full);
        let model = self.model.gibbs(&tables);
        let write = |row: usize, values: &mut [f32]| {
            values.copy_from_slice(&self.states.values(row)[..values.len()])
        };
        let mut totals = vec![0.0; self.model.layout.classes];
        for (judgement, share) in model.judge(self.states.len(), write).zip(&self.shares) {
            totals
                .iter_mut()
                .zip(judgement.probabilities)
                .for_each(|(total, chance)| *total += share * chance);
        }
        totals
    }

    /// Each sample's cell in the missing column at `place`, with the sample's share.
    pub fn cells(&self, place: usize) -> impl Iterator<Item = (f32, f64)> {
        let cells = self
            .states
            .rows()
            .map(move |state| columns_of(&self.model).cell(state, place));
        cells.zip(self.shares.iter().copied())
    }

    /// The best guess for each missing cell: the mean of a real or grey column, and else the likeliest value.
    pub fn best_cells(&self) -> Vec<f32> {
        // Averaging the means given each hidden state is less noisy than averaging the samples.
        let tables = self.model.tables(Precision::Full);
        let model = self.model.gibbs(&tables);
        let mut chains = model.chains(self.states.len());
        chains.visible.states.copy_from(&self.states);
        chains.redraw_hidden(&tables, model.hidden().draw(RandomStream::new(0), 0));
        chains.update_visible_sums(&tables);
        let mut of_chains = Matrix::zeros(0, self.model.visible());
        self.model
            .layout
            .means(model.visible(), &chains.visible.sums, &mut of_chains);
        let mean = |unit: usize| -> f64 {
            self.shares
                .iter()
                .enumerate()
                .map(|(chain, share)| share * f64::from(of_chains.row(chain)[unit]))
                .sum()
        };
        let columns = columns_of(&self.model);
        let best = columns
            .iter()
            .zip(columns.spans())
            .map(|(column, span)| match column.kind {
                ColumnKind::Real {
                    mean: centre,
                    deviation,
                    ..
                } => (centre + deviation * mean(span.start)) as f32,
                ColumnKind::Grey { .. } => mean(span.start) as f32,
                ColumnKind::Binary { .. } => (mean(span.start) > 0.5).into(),
                ColumnKind::Category { .. } => {
                    let chances = span.clone().map(mean).enumerate();
                    chances
                        .max_by(|a, b| a.1.total_cmp(&b.1))
                        .map_or(0.0, |(value, _)| value as f32)
                }
            });
        best.collect()
    }
}

fn columns_of(model: &Rbm) -> &Columns {
    model
        .layout
        .columns
        .as_ref()
        .expect("`given_values` keeps the columns")
}

/// The free energy of a row's known cells together with its label.
pub(super) fn free_energy(rbm: &Rbm, split: &Split, row: usize) -> f64 {
    Completions::of_row(rbm, split, row, true, CHAINS_TO_MEASURE).free_energy
}

/// The free energy and the class probabilities of a row's known cells.
pub(super) fn judge(rbm: &Rbm, split: &Split, row: usize) -> Judgement {
    let completions = Completions::of_row(rbm, split, row, false, CHAINS_TO_MEASURE);
    Judgement {
        free_energy: completions.free_energy,
        probabilities: completions.class_probabilities(),
    }
}

/// The best guess for each missing cell of a row, as (column, cell). `class` is the row's class, if that is known.
pub fn fill(rbm: &Rbm, split: &Split, row: usize, class: Option<usize>) -> Vec<(usize, f32)> {
    let missing = Vec::from_iter(split.gaps(row));
    if missing.is_empty() {
        return Vec::new();
    }
    let mut values = vec![0.0; split.bits.units()];
    split.write_row(row, &mut values);
    values.truncate(rbm.layout.data_units());
    values.extend((0..rbm.layout.classes).map(|label| f32::from(Some(label) == class)));
    let cells =
        Completions::of(rbm, &values, &missing, class.is_some(), CHAINS_TO_FILL).best_cells();
    missing.into_iter().zip(cells).collect()
}

/// About how many Gibbs steps one measurement spends on the rows that have missing cells.
pub fn steps_to_measure(data: &Dataset) -> usize {
    let [rows, cells] = data.rows_and_cells_missing();
    CHAINS_TO_MEASURE * (STEPS_FOR_A_CELL * cells).clamp(STEPS.start() * rows, STEPS.end() * rows)
}
