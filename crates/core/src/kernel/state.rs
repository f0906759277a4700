//! The state of a mask rule or a sampler as named arrays, which is the only form that a checkpoint sees.

use super::bits::BitRows;
use super::grid::Grid;

pub enum StateArray<'a> {
    Floats(&'a [f32]),
    Counts(Vec<u64>),
    /// A value for each link.
    Links(&'a Grid),
    /// Rows of the visible layer.
    Rows(&'a BitRows),
}

pub type NamedArrays<'a> = Vec<(&'static str, StateArray<'a>)>;

/// Supplies the stored arrays by name, or `None` for a missing one. The source itself must report an array of the wrong
/// shape.
pub trait StateSource {
    fn hidden(&self) -> usize;
    /// A value for each link.
    fn links(&mut self, name: &str) -> Option<Grid>;
    fn floats(&mut self, name: &str, count: usize) -> Option<Vec<f32>>;
    fn counts(&mut self, name: &str, count: usize) -> Option<Vec<u64>>;
    fn rows(&mut self, name: &str) -> Option<BitRows>;
}
