//! Migrates what earlier releases stored, as it is read. No other module handles an earlier format.
//!
//! `tests/fixtures/` keeps a sample of each released format.

pub mod arithmetic;
pub mod checkpoint;
pub mod experiment;
pub mod reading;
pub mod results;
