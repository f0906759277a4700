//! Which links are present: fixed patterns, and the rule that rewires them.

pub mod ncg;
mod pattern;

pub use pattern::{Canvas, Pattern};
