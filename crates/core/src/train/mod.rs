//! One batch of learning, and the plain value that holds a run between batches.
//!
//! `plain_step.rs` shows one whole step in plain code. `trainer.rs` is the tuned version.

mod average;
mod batch_part;
mod choose_beta;
mod discriminative;
mod edit;
mod epoch_order;
mod inputs;
mod negative_phase;
mod phase;
#[cfg(any(test, feature = "test-support"))]
pub mod plain_step;
mod precision;
mod samplers;
mod snapshot;
mod trace;
mod trainer;
mod walk;

pub use average::Average;
pub use choose_beta::ChosenBeta;
pub use inputs::{Attachments, Inputs};
pub use phase::{Phase, Timer};
pub use samplers::Sampler;
pub use snapshot::{Parameters, Snapshot};
pub use trace::Trace;
pub use trainer::{Diverged, Trainer};
pub use walk::Walk;

use crate::kernel::RandomStream;

/// The version of the training arithmetic, which run folders store. Raise it whenever a change makes the same
/// experiment give a different model, so that stored runs are not replayed on the assumption that they will match.
pub const ARITHMETIC: u32 = 3;

/// Each purpose has a random stream of its own, so that none can disturb another.
#[derive(Clone, Copy)]
pub enum Purpose {
    Start,
    Order,
    Chains,
    Pattern,
    Rule,
    Measuring,
    Display,
    HoldingOut,
    Rounding,
    FreshBits,
    MissingCells,
    Mixing,
}

impl Purpose {
    /// In a run, `moment` is the number of rows seen, except for `Order` and `FreshBits`, where it is the epoch.
    pub fn stream(self, seed: u64, moment: u64) -> RandomStream {
        RandomStream::new(seed).branch(self as u64).branch(moment)
    }
}
