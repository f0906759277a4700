//! Which links are present: starting patterns, and the rules that rewire them.

mod as_formula;
mod canvas;
mod correlated;
mod link_facts;
mod pattern;
mod ranking;
mod regrowth;
mod rule;
mod rules;
mod thinning;
mod wiring;
pub mod words;

pub use canvas::Canvas;
pub use pattern::{Pattern, PatternError};
pub use rule::{Change, LineSetting, LinkScores};
#[cfg(test)]
pub use rules::ncg::Step as NcgStep;
pub use rules::{MaskRule, RuleName};
pub use wiring::{CountedMask, Wiring};
