//! State as named arrays, which is all that a checkpoint knows of a mask rule or a sampler.

use super::bits::BitRows;
use super::grid::Grid;

pub enum StateArray<'a> {
    Floats(&'a [f32]),
    Counts(Vec<u64>),
    /// Rows of the visible layer.
    Rows(&'a BitRows),
}

pub type NamedArrays<'a> = Vec<(&'static str, StateArray<'a>)>;

/// Gives `None` for an array that it lacks. One of the wrong shape is for the source to report.
pub trait StateSource {
    fn hidden(&self) -> usize;
    /// A value for each link.
    fn links(&mut self, name: &str) -> Option<Grid>;
    fn floats(&mut self, name: &str, count: usize) -> Option<Vec<f32>>;
    fn counts(&mut self, name: &str, count: usize) -> Option<Vec<u64>>;
    fn rows(&mut self, name: &str) -> Option<BitRows>;
}
