//! The two rules for predicting a label.

use ndarray::ArrayView1;

use super::gibbs::ROWS_AT_ONCE;
use super::{Gibbs, Rbm};
use crate::kernel::{Activation, BitRows, Matrix, Vector, log_sum_exp};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Prediction {
    /// The thesis's rule: with every label unit set to 0.5, the label that gets the largest input from the hidden
    /// probabilities.
    pub thesis: usize,
    /// The label whose one-hot code gives the lowest free energy.
    pub exact: usize,
}

/// The free energy and the class probabilities that a model gives to a row of pixels.
pub struct Judgement {
    /// The row's free energy, with the label summed out over the classes if there are label units.
    pub free_energy: f64,
    /// The probability of each class. Empty if there are no label units.
    pub probabilities: Vec<f64>,
}

impl Judgement {
    /// The likeliest class, which is the exact rule's prediction.
    pub fn class(&self) -> Option<usize> {
        (0..self.probabilities.len())
            .min_by(|&a, &b| self.probabilities[b].total_cmp(&self.probabilities[a]))
    }
}

impl Rbm {
    /// The acting weights of each label unit.
    pub fn label_weights(&self) -> Vec<Vec<f32>> {
        let of_label = |label: usize| {
            (0..self.hidden())
                .map(|unit| self.acting(unit, label))
                .collect()
        };
        (self.layout.data_units()..self.visible())
            .map(of_label)
            .collect()
    }

    /// The hidden biases plus the input from label units that have the weights `held` and are clamped at `value`.
    pub fn hidden_bias_with(&self, held: &[Vec<f32>], value: f32) -> Vector {
        let mut bias = self.hidden_bias.clone();
        for weights in held {
            bias.iter_mut()
                .zip(weights)
                .for_each(|(bias, weight)| *bias += value * weight);
        }
        bias
    }
}

impl Gibbs<'_> {
    /// Predicts each row's label. The label units of `rows` are ignored.
    pub fn predict(&self, rows: &BitRows) -> Vec<Prediction> {
        self.predict_from_sums(|judge| {
            self.for_groups(rows, false, |chains| judge(&chains.hidden.sums))
        })
    }

    /// Like `predict`, for `count` real-valued rows.
    pub fn predict_grey(
        &self,
        count: usize,
        write_row: impl Fn(usize, &mut [f32]),
    ) -> Vec<Prediction> {
        self.predict_from_sums(|judge| {
            let mut sums = Matrix::zeros(0, self.rbm.hidden());
            for first in (0..count).step_by(ROWS_AT_ONCE) {
                let rows = Matrix::from_rows(
                    ROWS_AT_ONCE.min(count - first),
                    self.rbm.visible(),
                    |row, values| {
                        write_row(first + row, values);
                        values[self.rbm.layout.data_units()..].fill(0.0);
                    },
                );
                self.tables.multiply_up(&rows, &mut sums);
                judge(&sums);
            }
        })
    }

    /// Gives a [`Judgement`] for each of `count` rows, whose pixels `write_row` writes.
    pub fn judge(
        self,
        count: usize,
        mut write_row: impl FnMut(usize, &mut [f32]),
    ) -> impl Iterator<Item = Judgement> {
        let (rbm, pixels) = (self.rbm, self.rbm.layout.data_units());
        let of_labels = rbm.label_weights();
        let with_label =
            |(held, &own): (&[Vec<f32>], &f32)| (rbm.hidden_bias_with(held, 1.0), f64::from(own));
        let mut biases: Vec<(Vector, f64)> = of_labels
            .chunks(1)
            .zip(&rbm.visible_bias[pixels..])
            .map(with_label)
            .collect();
        biases.extend(biases.is_empty().then(|| (rbm.hidden_bias.clone(), 0.0)));
        (0..count).step_by(ROWS_AT_ONCE).flat_map(move |first| {
            let rows = Matrix::from_rows(
                ROWS_AT_ONCE.min(count - first),
                rbm.visible(),
                |row, values| {
                    write_row(first + row, &mut values[..pixels]);
                    values[pixels..].fill(0.0);
                },
            );
            let mut sums = Matrix::zeros(0, rbm.hidden());
            self.tables.multiply_up(&rows, &mut sums);
            let judge = |row: usize| {
                let score = |(bias, own): &(Vector, f64)| {
                    own + Activation::new(self.tables.isa, bias).softplus_sum(&sums, row)
                };
                let scores: Vec<f64> = biases.iter().map(score).collect();
                let total = log_sum_exp(scores.iter().copied());

                let chances = scores.iter().map(|score| libm::exp(score - total));
                Judgement {
                    free_energy: -total
                        - rbm
                            .layout
                            .bias_term_of_values(&rbm.visible_bias, rows.row(row)),
                    probabilities: chances.take(rbm.layout.classes).collect(),
                }
            };
            (0..rows.rows()).map(judge).collect::<Vec<_>>()
        })
    }

    /// `for_groups` hands over `C·x` of the pixels alone, a group of rows at a time.
    fn predict_from_sums(
        &self,
        for_groups: impl FnOnce(&mut dyn FnMut(&Matrix)),
    ) -> Vec<Prediction> {
        let (rbm, isa) = (self.rbm, self.tables.isa);
        let label_bias = &rbm.visible_bias[rbm.layout.data_units()..];
        let weights = rbm.label_weights();
        let undecided = rbm.hidden_bias_with(&weights, 0.5);
        let one_hot: Vec<Vector> = weights
            .chunks(1)
            .map(|held| rbm.hidden_bias_with(held, 1.0))
            .collect();
        let best = |from_hidden: &dyn Fn(usize) -> f64| {
            let scores = label_bias
                .iter()
                .enumerate()
                .map(|(class, &bias)| (class, f64::from(bias) + from_hidden(class)));
            scores
                .min_by(|a, b| b.1.total_cmp(&a.1))
                .map_or(0, |(class, _)| class)
        };

        let mut predictions = Vec::new();
        let mut hidden = Matrix::zeros(0, rbm.hidden());
        for_groups(&mut |sums| {
            Activation::new(isa, &undecided).probabilities(sums, &mut hidden);
            predictions.extend((0..sums.rows()).map(|row| Prediction {
                thesis: best(&|class| {
                    ArrayView1::from(&weights[class])
                        .dot(&ArrayView1::from(hidden.row(row)))
                        .into()
                }),
                exact: best(&|class| Activation::new(isa, &one_hot[class]).softplus_sum(sums, row)),
            }));
        });
        predictions
    }
}

#[cfg(test)]
mod tests {
    use ndarray::{Array2, s};

    use crate::kernel::{BitRows, Precision, RandomStream, plain};
    use crate::rbm::{VisibleLayer, random};

    #[test]
    fn both_rules_match_their_definitions() {
        let rbm = random(
            VisibleLayer {
                columns: None,
                width: 9,
                height: 8,
                classes: 4,
                softmax: false,
            },
            6,
            3.0,
            2,
        );
        let rows = BitRows::from_fn(200, 76, |row, unit| {
            RandomStream::new(2).uniform(row, unit) < row as f64 / 400.0
        });
        let (acting, d, b) = rbm.to_f64();
        let largest = |scores: Vec<f64>| {
            (0..4)
                .max_by(|&a, &b| scores[a].total_cmp(&scores[b]))
                .unwrap()
        };
        let predictions = rbm.gibbs(&rbm.tables(Precision::Full)).predict(&rows);
        for (row, prediction) in predictions.iter().enumerate() {
            let with_labels = |label: &dyn Fn(usize, usize) -> f64| {
                Array2::from_shape_fn((4, 76), |(class, unit)| {
                    if unit < 72 {
                        rows.get(row, unit).into()
                    } else {
                        label(class, unit - 72)
                    }
                })
            };
            let inputs =
                plain::probabilities(&acting, &with_labels(&|_, _| 0.5), &b).dot(&acting) + &d;
            assert_eq!(
                prediction.thesis,
                largest(inputs.slice(s![0, 72..]).to_vec())
            );
            let codes = with_labels(&|class, unit| f64::from(class == unit));
            assert_eq!(
                prediction.exact,
                largest((codes.dot(&d) + plain::softplus_sums(&acting, &codes, &b)).to_vec())
            );
        }
        assert!(
            predictions
                .iter()
                .any(|prediction| prediction.thesis != prediction.exact)
        );
    }
}
