//! The optimised inner loops, and the plain versions that define their results.
//!
//! States are bits, so a layer's input is a sum of weight rows rather than a matrix product. Large models add those
//! rows, and sum the gradient, in 16-bit integers.

mod activation;
mod bits;
mod centering;
mod chains;
mod coarse_inputs;
mod coarse_sigmoid;
mod column_links;
mod energy;
mod enumerate;
mod fill;
mod flips;
mod grid;
mod lanes;
mod phases;
pub mod plain;
mod random;
mod rounded_terms;
mod sampling;
mod shorts;
mod sparse;
mod state;
mod sums;
mod table;
#[cfg(test)]
mod tests;
mod transpose;
mod update;

pub use activation::{Activation, sigmoid, softplus};
pub use bits::{BitRows, entries, ones, real_word, word_values};
pub use centering::Centering;
pub use chains::Chains;
pub use enumerate::{Enumeration, LOW_BITS, log_sum_exp};
pub use grid::{
    Cell, Counts, Grid, Mask, Matrix, TILE, Tile, Vector, links_in_memory_order, move_towards,
};
pub use lanes::{Floats, Isa, Presence, at_least, at_most};
pub use phases::{Discriminative, Phases};
pub use random::RandomStream;
pub use sampling::Draw;
pub use sparse::SparseLinks;
pub use state::{NamedArrays, StateArray, StateSource};
pub use table::{Precision, Tables};
pub use update::{AddGradient, KeepGradient, LinkUpdate, LinkVector, Rates, Rescore, Switches};
