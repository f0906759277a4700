//! The confusion matrix of a model's predicted classes.

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::dataset::Split;
use crate::kernel::Precision;
use crate::rbm::Rbm;

#[derive(Serialize, Deserialize)]
pub struct Confusion {
    /// By true class, then predicted class.
    pub counts: Array2<usize>,
    /// The true and the predicted class of each row.
    pub rows: Vec<(usize, usize)>,
}

impl Confusion {
    pub fn of(rbm: &Rbm, split: &Split, exact_rule: bool) -> Self {
        let predictions = super::predictions(rbm.gibbs(&rbm.tables(Precision::Full)), split);
        let predicted = predictions.iter().map(|prediction| {
            if exact_rule {
                prediction.exact
            } else {
                prediction.thesis
            }
        });
        let rows: Vec<(usize, usize)> = split
            .labels
            .iter()
            .map(|&label| usize::from(label))
            .zip(predicted)
            .collect();
        let mut counts = Array2::zeros((rbm.layout.classes, rbm.layout.classes));
        rows.iter().for_each(|&cell| counts[cell] += 1);
        Self { counts, rows }
    }

    pub fn mistakes(&self) -> usize {
        self.rows.len() - self.counts.diag().sum()
    }

    /// The rows in the given cell or, if `cell` is `None`, all misclassified rows.
    pub fn rows_in(&self, cell: Option<(usize, usize)>) -> Vec<usize> {
        let wanted = |row: &usize| {
            cell.map_or(self.rows[*row].0 != self.rows[*row].1, |cell| {
                self.rows[*row] == cell
            })
        };
        (0..self.rows.len()).filter(wanted).collect()
    }
}
