//! The charts, one per file. The window, its exports and `rbmscope plot` all draw these same descriptions.

mod against_cost;
mod against_links;
mod agreement;
mod by_epoch;
mod chains;
mod columns;
mod confusion;
mod curves;
mod estimators;
mod evolution;
mod histogram;
mod landscape;
mod lattice;
mod link;
mod means;
mod sweep;
#[cfg(test)]
mod tests;

pub use against_cost::against_cost;
pub use against_links::{against_links, against_links_of};
pub use agreement::agreement;
pub use by_epoch::{links_of_pixel, links_of_unit};
pub use chains::{CHAIN_COLOURS, chain_energies};
pub use columns::{MOST_COLUMNS, column_use};
pub use confusion::confusion;
pub use curves::{CurveMetrics, curves, curves_of};
pub use estimators::{TimedEstimate, estimators};
pub use evolution::EvolutionChart;
pub use histogram::{Counted, histogram};
pub use landscape::landscape;
pub use lattice::lattice_histograms;
pub use link::link_history;
pub use means::{metric_label, plotted};
pub use sweep::{sweep, sweeps};

use rbmscope_core::settings::show_number;
use rbmscope_core::train::Snapshot;
use rbmscope_lab::history::Record;

pub fn run_name(record: &Record, run: usize) -> String {
    format!(
        "{}, seed {}",
        record.experiment.arms[record.arm_of(run)].name,
        record.key(run).seed
    )
}

pub fn moment_name(record: &Record, run: usize, moment: &Snapshot) -> String {
    format!(
        "{}, epoch {}",
        run_name(record, run),
        show_number(record.inputs.epoch_at(moment.rows))
    )
}
