//! One batch of learning, and the plain value that holds a run between batches.

mod divergence;
mod edit;
mod plan;
mod snapshot;
#[cfg(test)]
mod tests;
mod trainer;

pub use plan::{Inputs, Plan, Step};
pub use snapshot::{Snapshot, Velocity};
pub use trainer::{Diverged, Phase, Trainer};

use crate::kernel::Noise;

/// Each purpose has a random stream of its own, so that none can disturb another.
#[derive(Clone, Copy)]
pub enum Purpose {
    Start,
    Order,
    Chains,
    Pattern,
    Strengths,
    Measuring,
    Display,
}

impl Purpose {
    /// `moment` is the run's clock, or for the order of rows the epoch.
    pub fn noise(self, seed: u64, moment: u64) -> Noise {
        Noise::new(seed).branch(self as u64).branch(moment)
    }
}
