//! Which links are present: starting patterns, and the rules that rewire them.

pub mod budget;
mod correlated;
pub mod ncg;
mod pattern;

pub use pattern::{Canvas, Pattern};
