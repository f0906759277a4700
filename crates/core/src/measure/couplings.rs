//! How strongly a model ties each pair of columns together, to second order in its weights.
//!
//! ```text
//! J(a, b) = Σᵢ Cᵢₐ·Cᵢᵦ·mean(pᵢ(1 − pᵢ))        for the visible units a and b
//! ```
//!
//! Two columns have a block of these. In a table, the block's strength is the standard deviation of the energy that it
//! adds if the columns vary independently, which compares columns of every kind. An alignment follows direct
//! coupling analysis (Ekeberg et al., 2013): the gap letter is left out, and the average product of the two sites'
//! strengths is subtracted (Dunn, Wahl and Gloor, 2008). There a letter counts by the square root of its share. Equal
//! counts, as in the Frobenius norm, would let the poorly determined weights of rare letters decide.

use super::OnProgress;
use super::samples::{self, Request, TimeBudget};
use crate::dataset::{ColumnKind, GAP_LETTER};
use crate::kernel::{BitRows, Matrix, Precision};
use crate::rbm::Rbm;
use crate::train::Purpose;
use ndarray::{Array2, Axis, s};

/// The most columns or pixels whose pairs are computed. They make 12 million pairs.
pub const MOST_COUPLED_COLUMNS: usize = 5000;
const MOST_ROWS: usize = 4000;

/// Like `strengths`, with samples of the model as the typical states. Returns `None` if it was stopped.
pub fn of_model(rbm: &Rbm, on_progress: OnProgress<'_>) -> Option<Array2<f32>> {
    /// This many samples show how much each hidden unit varies.
    const SAMPLES: usize = 1000;
    let request = Request {
        count: SAMPLES,
        class: None,
        temperature: 1.0,
        patience: TimeBudget::Seconds,
        stream: Purpose::Display.stream(0, 0),
        parallel: true,
        on_progress,
    };
    Some(strengths(rbm, &samples::draw(rbm, None, request)?.rows))
}

/// The strength of each pair of columns or pixels. `rows` are typical states: training rows, or samples of the model.
pub fn strengths(rbm: &Rbm, rows: &BitRows) -> Array2<f32> {
    let count = rows.len().min(MOST_ROWS);
    let rows = rows.with_rows((0..count).map(|place| rows.row(place * rows.len() / count)));
    let (layout, columns) = (&rbm.layout, rbm.layout.pixels());
    let weights = centred_weights(rbm, &rows);
    let mut strengths = Array2::zeros((columns, columns));
    for a in 0..columns {
        let own = layout.units_of(a);
        let block = weights
            .slice(s![own.clone(), ..])
            .dot(&weights.slice(s![own.end.., ..]).t());
        let squares = block.mapv(|coupling| coupling * coupling).sum_axis(Axis(0));
        for b in a + 1..columns {
            let strength = layout
                .units_of(b)
                .map(|unit| squares[unit - own.end])
                .sum::<f32>()
                .sqrt();
            (strengths[[a, b]], strengths[[b, a]]) = (strength, strength);
        }
    }
    if layout
        .columns
        .as_ref()
        .is_some_and(|columns| columns.is_alignment)
    {
        subtract_average_product(&mut strengths);
    }
    strengths
}

/// A row for each visible unit, scaled so that the product of two rows is the entry of a block whose norm is wanted.
fn centred_weights(rbm: &Rbm, rows: &BitRows) -> Array2<f32> {
    let (layout, tables) = (&rbm.layout, rbm.tables(Precision::Full));
    let (mut sums, mut chances) = (
        Matrix::zeros(0, rbm.hidden()),
        Matrix::zeros(0, rbm.hidden()),
    );
    tables.multiply_states_up(rows, &mut sums);
    rbm.gibbs(&tables)
        .hidden()
        .probabilities(&sums, &mut chances);
    let slope = |unit: usize| {
        let of_rows = (0..rows.len()).map(|row| chances.row(row)[unit]);
        (of_rows.map(|p| p * (1.0 - p)).sum::<f32>() / rows.len().max(1) as f32).sqrt()
    };
    let slopes: Vec<f32> = (0..rbm.hidden()).map(slope).collect();
    let shape = (layout.data_units(), rbm.hidden());
    let mut weights = Array2::from_shape_fn(shape, |(visible, unit)| {
        slopes[unit] * rbm.acting(unit, visible)
    });
    let Some(columns) = &layout.columns else {
        for (mut weights, mean) in weights.rows_mut().into_iter().zip(rows.means()) {
            weights *= (mean * (1.0 - mean)).sqrt();
        }
        return weights;
    };
    for (index, column) in columns.iter().enumerate() {
        let mut block = weights.slice_mut(s![layout.units_of(index), ..]);
        let ColumnKind::Category { values, shares } = &column.kind else {
            block *= columns.spread(index);
            continue;
        };
        let mut shares = ndarray::Array1::from(shares.clone());
        if columns.is_alignment {
            shares.mapv_inplace(f32::sqrt);
            shares /= shares.sum().max(f32::MIN_POSITIVE);
        }
        let centre = shares.dot(&block);
        block -= &centre;
        for (mut weights, (value, share)) in
            block.rows_mut().into_iter().zip(values.iter().zip(shares))
        {
            let is_gap = columns.is_alignment && value == GAP_LETTER;
            weights *= if is_gap { 0.0 } else { share.sqrt() };
        }
    }
    weights
}

/// Removes what a pair's strength owes to its sites being strongly coupled to all others.
fn subtract_average_product(strengths: &mut Array2<f32>) {
    let totals = strengths.sum_axis(Axis(0));
    let (sites, total) = (totals.len() as f32, totals.sum().max(f32::MIN_POSITIVE));
    for ((a, b), strength) in strengths.indexed_iter_mut().filter(|((a, b), _)| a != b) {
        *strength -= totals[a] * totals[b] / total * sites / (sites - 1.0);
    }
}
