//! Multinomial logistic regression on a table's visible units, as a baseline. A missing cell has its column's mean.

use super::Split;
use ndarray::{Array2, ArrayView2, Axis, s};

/// The L2 penalties that cross-validation chooses from, for the summed loss. They are `1/C` in scikit-learn's terms.
const PENALTIES: [f32; 5] = [100.0, 10.0, 1.0, 0.1, 0.01];
const FOLDS: usize = 5;
const STEPS: usize = 150;
/// A table of more rows times units times classes gets no baseline, and one of a tenth as many gets one fold.
const MOST_WORK: usize = 20_000_000;

pub(super) struct Logistic {
    /// A row for each visible unit before the labels and one for the intercept, and a column for each class.
    weights: Array2<f32>,
}

impl Logistic {
    /// Returns `None` unless the rows are a table with labels that is small enough.
    pub fn fit(train: &Split, classes: usize) -> Option<Self> {
        let work = train
            .len()
            .saturating_mul(train.columns.as_ref()?.units() * classes);
        if classes < 2 || work > MOST_WORK {
            return None;
        }
        let (inputs, labels) = (inputs(train)?, &train.labels);
        let zeros = || Self {
            weights: Array2::zeros((inputs.ncols(), classes)),
        };
        let mut losses = [0.0; PENALTIES.len()];
        for fold in 0..if work > MOST_WORK / 10 { 1 } else { FOLDS } {
            let is_held = |row: &usize| {
                super::image_shape::split_mix(0, *row as u64) as usize % FOLDS == fold
            };
            let (held, kept): (Vec<usize>, Vec<usize>) = (0..train.len()).partition(is_held);
            let part = |rows: &[usize]| {
                (
                    inputs.select(Axis(0), rows),
                    Vec::from_iter(rows.iter().map(|&row| labels[row])),
                )
            };
            let (held, kept, mut model) = (part(&held), part(&kept), zeros());
            // Each fit starts from the one before, whose penalty was larger.
            for (loss, penalty) in losses.iter_mut().zip(PENALTIES) {
                model.descend(kept.0.view(), &kept.1, penalty);
                let chances = model.probabilities(held.0.view());
                let of_rows = held
                    .1
                    .iter()
                    .enumerate()
                    .map(|(row, &label)| chances[[row, label.into()]]);
                *loss -= of_rows
                    .map(|chance| f64::from(chance).max(1e-12).ln())
                    .sum::<f64>();
            }
        }
        let best = (0..losses.len()).min_by(|&a, &b| losses[a].total_cmp(&losses[b]))?;
        let mut model = zeros();
        PENALTIES[..=best]
            .iter()
            .for_each(|&penalty| model.descend(inputs.view(), labels, penalty));
        Some(model)
    }

    pub fn accuracy(&self, split: &Split) -> f64 {
        let scores = inputs(split).unwrap_or_default().dot(&self.weights);
        let is_right = |(row, &label): (usize, &u8)| {
            let best =
                (0..scores.ncols()).max_by(|&a, &b| scores[[row, a]].total_cmp(&scores[[row, b]]));
            f64::from(best == Some(label.into()))
        };
        split.labels.iter().enumerate().map(is_right).sum::<f64>() / split.len() as f64
    }

    fn probabilities(&self, inputs: ArrayView2<'_, f32>) -> Array2<f32> {
        let mut scores = inputs.dot(&self.weights);
        for mut row in scores.rows_mut() {
            let top = row.fold(f32::MIN, |top, &score| top.max(score));
            row.mapv_inplace(|score| (score - top).exp());
            row /= row.sum();
        }
        scores
    }

    /// Nesterov's accelerated gradient descent, with the step that the largest curvature allows.
    fn descend(&mut self, inputs: ArrayView2<'_, f32>, labels: &[u8], penalty: f32) {
        let mut direction =
            ndarray::Array1::from_shape_fn(inputs.ncols(), |unit| 1.0 + (unit % 7) as f32);
        let mut curvature = 1.0;
        for _ in 0..12 {
            direction = inputs.t().dot(&inputs.dot(&(direction / curvature)));
            curvature = direction.dot(&direction).sqrt().max(1.0);
        }
        let rate = 1.0 / (0.5 * curvature + penalty);
        let mut previous = self.weights.clone();
        for step in 0..STEPS {
            let mut errors = self.probabilities(inputs);
            labels
                .iter()
                .enumerate()
                .for_each(|(row, &label)| errors[[row, label.into()]] -= 1.0);
            let mut gradient = inputs.t().dot(&errors);
            gradient
                .slice_mut(s![..-1, ..])
                .scaled_add(penalty, &self.weights.slice(s![..-1, ..]));
            let next = &self.weights - &(gradient * rate);
            let momentum = if step + 1 < STEPS {
                step as f32 / (step as f32 + 3.0)
            } else {
                0.0
            };
            self.weights = &next + &((&next - &previous) * momentum);
            previous = next;
        }
    }
}

/// Each row's centred units, and a 1 for the intercept. The units `−x²/2` of real columns are left at zero.
fn inputs(split: &Split) -> Option<Array2<f32>> {
    let columns = split.columns.as_ref()?;
    let (means, mut values) = (columns.unit_means(), vec![0.0; split.bits.units()]);
    let mut inputs = Array2::zeros((split.len(), columns.units() + 1));
    for (row, mut inputs) in inputs.rows_mut().into_iter().enumerate() {
        split.write_levels(row, &mut values);
        for column in (0..columns.len()).filter(|&column| !split.is_missing(row, column)) {
            columns.spans()[column]
                .clone()
                .for_each(|unit| inputs[unit] = values[unit] - means[unit]);
        }
        inputs[columns.units()] = 1.0;
    }
    Some(inputs)
}
