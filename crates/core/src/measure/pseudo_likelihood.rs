//! How well a model tells each pixel from all the others. It needs no ln Z, and higher is better.
//!
//! ```text
//! X · mean ln σ(F(x′) − F(x))        x′ is x with one pixel flipped
//! ```

use crate::dataset::Split;
use crate::kernel::{Activation, Matrix, log_sum_exp};
use crate::kernel::{RandomStream, softplus};
use crate::rbm::Gibbs;
use crate::rbm::UnitGroup;

/// The total number of flips, shared among the rows. One flip for each row would be too noisy for comparing arms.
const FLIPS: usize = 20_000;
/// Like `FLIPS`, for the cells of a table with categories or real columns.
const CELLS: usize = 3000;
const MOST_POINTS: usize = 10_000;
const ROWS_AT_ONCE: usize = 64;

/// The pseudo-likelihood over these `rows` of the split. Every model gets the same flips.
pub(super) fn of(model: Gibbs<'_>, split: &Split, rows: &[usize]) -> f64 {
    if model.rbm.layout.mixed_columns().is_some() {
        return of_columns(model, split, rows);
    }
    let pixels = model.rbm.layout.pixels();
    let flips = (FLIPS / rows.len()).clamp(1, pixels);
    // A row's flips are evenly spaced from a random start, so if there are as many flips as pixels, each pixel is
    // flipped once.
    let pixel_of = |row: usize, flip: usize| {
        let start = (RandomStream::new(1).uniform(row, 0) * pixels as f64) as usize;
        (start + flip * pixels / flips) % pixels
    };
    let (mut chains, mut total) = (model.chains(0), 0.0);
    for rows in rows.chunks(ROWS_AT_ONCE) {
        chains.reset(rows.len());
        for (chain, &row) in rows.iter().enumerate() {
            let state = chains.visible.states.row_mut(chain);
            state.copy_from_slice(split.bits.row(row));
        }
        chains.update_hidden_sums(model.tables);
        let unflipped: Vec<f64> = (0..rows.len())
            .map(|chain| model.hidden_term(&chains, chain))
            .collect();
        for flip in 0..flips {
            for (chain, &row) in rows.iter().enumerate() {
                chains.visible.states.flip(chain, pixel_of(row, flip));
            }
            chains.update_hidden_sums(model.tables);
            for (chain, &row) in rows.iter().enumerate() {
                let pixel = pixel_of(row, flip);
                total -= softplus(model.fall_by_flip(&chains, chain, pixel, unflipped[chain]));
                chains.visible.states.flip(chain, pixel);
            }
        }
    }
    pixels as f64 * total / (rows.len() * flips) as f64
}

/// With categories or real columns, a cell is compared with all the values that its column could have.
fn of_columns(model: Gibbs<'_>, split: &Split, rows: &[usize]) -> f64 {
    let (rbm, columns) = (model.rbm, model.rbm.layout.pixels());
    let (groups, cells) = (rbm.layout.groups(), (CELLS / rows.len()).clamp(1, columns));
    let weights = Matrix::from_rows(rbm.visible(), rbm.hidden(), |visible, weights| {
        weights
            .iter_mut()
            .enumerate()
            .for_each(|(unit, weight)| *weight = rbm.acting(unit, visible));
    });
    let picked = split
        .bits
        .with_rows(rows.iter().map(|&row| split.bits.row(row)));
    let mut sums = Matrix::zeros(0, rbm.hidden());
    model.tables.multiply_states_up(&picked, &mut sums);
    let mut total = 0.0;
    for (place, &row) in rows.iter().enumerate() {
        let (values, start) = (
            picked.values(place),
            (RandomStream::new(1).uniform(row, 0) * columns as f64) as usize,
        );
        for column in (0..cells).map(|cell| (start + cell * columns / cells) % columns) {
            let span = rbm.layout.units_of(column);
            let own = span
                .clone()
                .find(|&unit| values[unit] != 0.0)
                .unwrap_or(span.start);
            let mut others = model.hidden().inputs(&sums, place);
            others
                .iter_mut()
                .zip(weights.row(own))
                .for_each(|(input, weight)| *input -= values[own] * weight);
            // The log weight of the row if this unit had this value, and the column's other units were zero.
            let log_weight = |unit: usize, value: f32| {
                let hidden = Activation {
                    gain: value,
                    ..Activation::new(model.tables.isa, &others)
                };
                f64::from(value * rbm.visible_bias[unit]) + hidden.softplus_sum(&weights, unit)
            };
            total += match groups[column] {
                UnitGroup::Binary(_) => {
                    log_weight(own, values[own])
                        - log_sum_exp([0.0, 1.0].map(|on| log_weight(own, on)))
                }
                UnitGroup::Category(_) => {
                    log_weight(own, 1.0) - log_sum_exp(span.map(|unit| log_weight(unit, 1.0)))
                }
                UnitGroup::Real { deviation, .. } => {
                    let precision = rbm.visible_bias[own + 1];
                    let log_density =
                        |x: f32| log_weight(own, x) - f64::from(0.5 * precision * x * x);
                    // A sum at steps of one σ integrates Gaussians of that σ almost exactly.
                    let step = precision.sqrt().recip();
                    let [low, high] = [values[own].min(-2.0) - 4.0, values[own].max(2.0) + 4.0];
                    let points = (0..MOST_POINTS)
                        .map(|point| low + step * point as f32)
                        .take_while(|&x| x <= high);
                    let width = f64::from(step) * deviation;
                    log_density(values[own]) - log_sum_exp(points.map(log_density)) - width.ln()
                }
            };
        }
    }
    columns as f64 * total / (rows.len() * cells) as f64
}
