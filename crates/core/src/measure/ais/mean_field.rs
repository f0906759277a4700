//! Modes as fixed points of the mean-field equations, each with a lower bound on its whole mass.

use super::anneal::Base;
use crate::kernel::{BitRows, Matrix};
use crate::rbm::VisibleLayer;
use crate::rbm::{Gibbs, IndependentUnits};

/// Every state gets `FIRST_ITERATIONS`, and the best results then get `LATER_ITERATIONS` more.
const FIRST_ITERATIONS: usize = 3;
const LATER_ITERATIONS: usize = 10;

/// Independent units that imitate the model around one mode.
pub(super) struct MeanField {
    pub base: Base,
    /// The variational lower bound on ln Z.
    pub bound: f64,
    visible_rates: Vec<f32>,
    hidden_rates: Vec<f32>,
}

impl MeanField {
    /// The likeliest state of the visible and of the hidden layer.
    pub fn likeliest(&self, layer: &VisibleLayer) -> [Vec<u64>; 2] {
        let hidden = VisibleLayer::of_pixels(self.hidden_rates.len(), 1);
        [
            layer.likeliest_state(&self.visible_rates),
            hidden.likeliest_state(&self.hidden_rates),
        ]
    }

    fn resembles(&self, other: &Self) -> bool {
        let is_near = |ours: &[f32], theirs: &[f32]| {
            let distance: f32 = ours.iter().zip(theirs).map(|(a, b)| (a - b).abs()).sum();
            distance < 0.5 + 0.01 * ours.len() as f32
        };
        is_near(&self.hidden_rates, &other.hidden_rates)
            && is_near(&self.visible_rates, &other.visible_rates)
    }
}

/// Iterates from each visible state, and returns at most `count` different results, the largest bound first.
pub(super) fn fit(model: Gibbs<'_>, states: &BitRows, count: usize) -> Vec<MeanField> {
    let units = model.rbm.visible();
    let rates = Matrix::from_rows(states.len(), units, |row, rates| {
        rates.copy_from_slice(&states.values(row))
    });
    let rough = best_distinct(iterate(model, rates, FIRST_ITERATIONS), count);
    let rates = Matrix::from_rows(rough.len(), units, |row, rates| {
        rates.copy_from_slice(&rough[row].visible_rates)
    });
    best_distinct(iterate(model, rates, LATER_ITERATIONS), count)
}

fn best_distinct(mut fields: Vec<MeanField>, count: usize) -> Vec<MeanField> {
    fields.sort_by(|a, b| b.bound.total_cmp(&a.bound));
    let mut kept: Vec<MeanField> = Vec::new();
    for field in fields {
        if kept.len() < count && !kept.iter().any(|other| other.resembles(&field)) {
            kept.push(field);
        }
    }
    kept
}

fn iterate(model: Gibbs<'_>, mut visible_rates: Matrix, iterations: usize) -> Vec<MeanField> {
    let rbm = model.rbm;
    let mut hidden_rates = Matrix::zeros(0, rbm.hidden());
    let mut hidden_sums = Matrix::zeros(0, rbm.hidden());
    let mut visible_sums = Matrix::zeros(0, rbm.visible());
    for _ in 0..iterations {
        model.tables.multiply_up(&visible_rates, &mut hidden_sums);
        model
            .hidden()
            .probabilities(&hidden_sums, &mut hidden_rates);
        model.tables.multiply_down(&hidden_rates, &mut visible_sums);
        rbm.layout
            .means(model.visible(), &visible_sums, &mut visible_rates);
    }
    let field = |row: usize| {
        let base = Base {
            name: String::new(),
            units: IndependentUnits {
                visible_bias: model.visible().inputs(&visible_sums, row),
                hidden_bias: model.hidden().inputs(&hidden_sums, row),
            },
        };
        // With the visible layer summed out, the bound is the base's ln Z less the coupling that it counts twice.
        let coupling = hidden_rates.row(row).iter().zip(hidden_sums.row(row));
        let coupling: f64 = coupling
            .map(|(&rate, &sum)| f64::from(rate) * f64::from(sum))
            .sum();
        let of_hidden = model.hidden().softplus_sum(&hidden_sums, row);
        MeanField {
            bound: rbm
                .layout
                .log_sum(of_hidden, model.visible(), &visible_sums, row)
                - coupling,
            base,
            visible_rates: visible_rates.row(row).to_vec(),
            hidden_rates: hidden_rates.row(row).to_vec(),
        }
    };
    (0..visible_rates.rows()).map(field).collect()
}
