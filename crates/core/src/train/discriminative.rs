//! The gradient of `ln P(y|x)` (Larochelle, Mandel, Pascanu and Bengio, 2012). It is exact, and needs no sampling.
//!
//! ```text
//! P(c|x) ∝ exp(d_c + Σᵢ softplus(Cᵢx + bᵢ + U_ic))        U are the weights of the label units
//! G = mean Σ_c e_c·P(h|x, c)·(x, c)ᵀ                      e_c = (1 + s)·[c = y] − P(c|x)
//! ```
//!
//! `s` is the generative share, whose positive phase this includes.

use crate::kernel::{Activation, Discriminative, Matrix, Vector};
use crate::rbm::Gibbs;

/// A class whose error is below this is skipped, since it would add nothing but slow subnormal numbers.
const NEGLIGIBLE_ERROR: f32 = 1e-8;

/// Returns the gradient, and `P(c|x)` for each row. `sums` are the hidden sums of the rows with their `labels` on.
pub(super) fn gradient(
    model: Gibbs<'_>,
    mut sums: Matrix,
    labels: &[u8],
    generative_share: f32,
) -> (Discriminative, Matrix) {
    let (rbm, isa) = (model.rbm, model.tables.isa);
    let weights = rbm.label_weights();
    for (row, &label) in labels.iter().enumerate() {
        sums.add_to_row(isa, row, -1.0, &weights[usize::from(label)]);
    }
    let biases: Vec<Vector> = weights
        .chunks(1)
        .map(|held| rbm.hidden_bias_with(held, 1.0))
        .collect();
    let label_bias = &rbm.visible_bias[rbm.layout.data_units()..];
    let posterior = Matrix::from_rows(labels.len(), biases.len(), |row, chances| {
        let score = |(bias, &own): (&Vector, &f32)| {
            f64::from(own) + Activation::new(isa, bias).softplus_sum(&sums, row)
        };
        softmax(biases.iter().zip(label_bias).map(score).collect(), chances);
    });

    let mut gradient = Discriminative {
        rows: Matrix::zeros(labels.len(), rbm.hidden()),
        label_links: Matrix::zeros(biases.len(), rbm.hidden()),
        label_biases: vec![0.0; biases.len()],
        generative_share,
    };
    let (mut input, mut p) = (
        Matrix::zeros(1, rbm.hidden()),
        Matrix::zeros(1, rbm.hidden()),
    );
    for (row, &label) in labels.iter().enumerate() {
        input.row_mut(0).copy_from_slice(sums.row(row));
        for (class, bias) in biases.iter().enumerate() {
            let wanted = f32::from(class == usize::from(label)) * (1.0 + generative_share);
            let error = wanted - posterior.row(row)[class];
            if error.abs() < NEGLIGIBLE_ERROR {
                continue;
            }
            Activation::new(isa, bias).probabilities(&input, &mut p);
            gradient.rows.add_to_row(isa, row, error, p.row(0));
            gradient.label_links.add_to_row(isa, class, error, p.row(0));
            gradient.label_biases[class] += error;
        }
    }
    (gradient, posterior)
}

fn softmax(mut scores: Vec<f64>, chances: &mut [f32]) {
    let best = scores.iter().copied().fold(f64::MIN, f64::max);
    for score in &mut scores {
        *score = libm::exp(*score - best);
    }
    let total: f64 = scores.iter().sum();
    for (chance, odds) in chances.iter_mut().zip(scores) {
        *chance = (odds / total) as f32;
    }
}
