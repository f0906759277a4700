//! The thesis's truncation: the sum of `exp(−F)` over the data rows and their one-bit neighbours,
//! each state once. It is a lower bound on Z.
//!
//! A point of a real column has no mass. So with categories or real columns, the sum is over hidden states instead:
//! the likeliest one for each row, and its one-bit neighbours.

use std::collections::HashMap;

use super::EstimateRequest;
use crate::kernel::{BitRows, Matrix, Precision, log_sum_exp, ones};
use crate::rbm::Gibbs;

/// Returns ln of the sum, and the number of states in it.
pub(super) fn log_z(job: &EstimateRequest<'_>) -> Option<(f64, usize)> {
    let (rbm, tables) = (job.rbm, job.rbm.tables(Precision::Full));
    let model = rbm.gibbs(&tables);
    if rbm.layout.mixed_columns().is_some() {
        return over_hidden_states(job, model);
    }
    let mut distinct: Vec<&[u64]> = job.rows.into_iter().flat_map(BitRows::rows).collect();
    distinct.sort_unstable();
    distinct.dedup();
    let counted_elsewhere = counted_elsewhere(&distinct, rbm.visible());
    let columns = Matrix::from_rows(rbm.visible(), rbm.hidden(), |pixel, column| {
        column
            .iter_mut()
            .enumerate()
            .for_each(|(unit, weight)| *weight = rbm.acting(unit, pixel));
    });

    let (mut total, mut states) = (f64::NEG_INFINITY, 0);
    let mut chain = model.chains(1);
    for (index, row) in distinct.iter().enumerate() {
        (job.on_progress)(index as f64 / distinct.len() as f64).then_some(())?;
        chain.reset(1);
        chain.visible.states.row_mut(0).copy_from_slice(row);
        chain.update_hidden_sums(&tables);
        let flips =
            (0..rbm.layout.binary_units()).filter(|&pixel| !counted_elsewhere.get(index, pixel));
        let neighbours = model.log_weights_of_flips(&chain, 0, &columns, flips);
        total = log_sum_exp(
            neighbours
                .chain([-model.free_energy(&chain, 0)])
                .inspect(|_| states += 1)
                .chain([total]),
        );
    }
    Some((total, states))
}

fn over_hidden_states(job: &EstimateRequest<'_>, model: Gibbs<'_>) -> Option<(f64, usize)> {
    let (rbm, hidden) = (job.rbm, job.rbm.hidden());
    let mut likeliest = BitRows::zeros(0, hidden);
    model.for_groups(job.rows.unwrap_or(&rbm.layout.states(0)), true, |chains| {
        for chain in 0..chains.visible.states.len() {
            let inputs = model.hidden().inputs(&chains.hidden.sums, chain);
            likeliest.push(BitRows::from_fn(1, hidden, |_, unit| inputs[unit] > 0.0).row(0));
        }
    });
    let mut distinct: Vec<&[u64]> = likeliest.rows().collect();
    distinct.sort_unstable();
    distinct.dedup();
    let counted_elsewhere = counted_elsewhere(&distinct, hidden);
    let (mut total, mut count) = (f64::NEG_INFINITY, 0);
    for (index, &row) in distinct.iter().enumerate() {
        (job.on_progress)(index as f64 / distinct.len() as f64).then_some(())?;
        let mut states = likeliest.with_rows([row]);
        for unit in (0..hidden).filter(|&unit| !counted_elsewhere.get(index, unit)) {
            states.push(row);
            states.flip(states.len() - 1, unit);
        }
        count += states.len();
        total = log_sum_exp([total, model.log_mass_of_hidden(&states)]);
    }
    Some((total, count))
}

/// For each row, the flips that lead to another row, or to a neighbour of an earlier row.
///
/// The units are split into three sets. Two rows at most two bits apart agree on at least one set, so only rows that
/// agree on a set are compared. Storing every state to find the duplicates would need gigabytes on MNIST.
fn counted_elsewhere(rows: &[&[u64]], units: usize) -> BitRows {
    let mut skipped = BitRows::zeros(rows.len(), units);
    for third in 0..3 {
        let mut alike = HashMap::<Vec<u64>, Vec<usize>>::new();
        for (index, row) in rows.iter().enumerate() {
            let earlier = alike
                .entry(
                    row.iter()
                        .map(|word| word & (0x9249_2492_4924_9249 << third))
                        .collect(),
                )
                .or_default();
            for &other in earlier.iter() {
                let difference = || row.iter().zip(rows[other]).map(|(a, b)| a ^ b);
                let distance: u32 = difference().map(u64::count_ones).sum();
                if distance <= 2 {
                    for unit in ones(&difference().collect::<Vec<u64>>()) {
                        skipped.set(index, unit, true);
                        skipped.set(other, unit, skipped.get(other, unit) || distance == 1);
                    }
                }
            }
            earlier.push(index);
        }
    }
    skipped
}
