//! Experiments: how they are written, trained, compared and stored. Nothing here draws.
//!
//! An [`experiment::Experiment`] has arms, and each arm is trained once for every seed. [`defaults::start`] chooses the
//! settings that are left out and makes a [`history::Record`]. A [`runner::Runner`] fills the record with results, and
//! [`store`] saves and opens it.

pub mod defaults;
#[deny(clippy::disallowed_methods)]
pub mod experiment;
pub mod history;
mod migrations;
pub mod runner;
pub mod store;
pub mod transfer;
