//! Brings what earlier releases stored up to date, as it is read. No other module knows an earlier format.
//!
//! `tests/fixtures/` keeps a sample of each released format.

pub mod arithmetic;
pub mod checkpoint;
pub mod experiment;
pub mod results;
