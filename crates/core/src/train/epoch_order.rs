//! The rows of one epoch, in the order in which they are trained.

use crate::dataset::Split;
use crate::kernel::RandomStream;
use rand::seq::SliceRandom;

/// Every row once, shuffled. If rows have weights, each comes in proportion to its weight instead.
pub(super) fn shuffle(data: &Split, stream: RandomStream, order: &mut Vec<u32>) {
    order.clear();
    match &data.weights {
        None => order.extend(0..data.len() as u32),
        Some(weights) => {
            // Systematic sampling: evenly spaced points on the running total of the weights.
            let per_weight =
                data.len() as f64 / weights.iter().copied().map(f64::from).sum::<f64>();
            let mut reached = stream.uniform(0, 0);
            for (row, &weight) in (0..).zip(weights) {
                reached += per_weight * f64::from(weight);
                order.resize(reached as usize, row);
            }
            order.resize(data.len(), data.len() as u32 - 1);
        }
    }
    order.shuffle(&mut stream.rng());
}
