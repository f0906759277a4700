//! The inner loops, tuned, each beside a plain version that defines it.
//!
//! States are bits, so a layer's input is a sum of weight rows rather than a matrix product. Columns
//! come in tiles of 64, which is one machine word of states and fits the vector registers.

mod activation;
mod bits;
mod chains;
mod enumerate;
mod grid;
mod lanes;
mod phases;
pub mod plain;
mod random;
mod row;
mod state;
mod table;
#[cfg(test)]
mod tests;
mod update;

pub use activation::{Activation, sigmoid, softplus};
pub use bits::{BitRows, ones};
pub use chains::Chains;
pub use enumerate::{Enumeration, log_sum_exp};
pub use grid::{
    Cell, Counts, Grid, Mask, Matrix, TILE, Vector, links_in_memory_order, move_towards,
};
pub use lanes::{Floats, Isa, Presence};
pub use phases::Phases;
pub use random::RandomStream;
pub use state::{NamedArrays, StateArray, StateSource};
pub use table::{Precision, Tables};
pub use update::{LinkUpdate, LinkVector, Rates, Rescore, Switches};
