//! The views. Each is a small struct with a `ui` method.

mod against_links;
mod attempts;
mod chains;
mod curves;
mod data;
mod draw;
mod drawings;
mod evolution;
mod filters;
mod histograms;
mod inspector;
mod likelihood;
mod link;
mod look;
mod mask;
mod mistakes;
mod network;
mod overview;
mod paint_wiring;
mod samples;
mod side_by_side;
mod slow_motion;
mod sweep;
mod table;
mod valid_images;

pub use against_links::AgainstLinks;
pub use curves::Curves;
pub use data::DataView;
pub use draw::Draw;
pub use evolution::MaskEvolution;
pub use filters::Filters;
pub use histograms::Histograms;
pub use inspector::Inspector;
pub use likelihood::Likelihood;
pub use mask::MaskView;
pub use mistakes::Mistakes;
pub use network::Network;
pub use overview::Overview;
pub use paint_wiring::{PaintWiring, stencil_arm};
pub use samples::SamplesView;
pub use side_by_side::SideBySide;
pub use slow_motion::SlowMotion;
pub use table::Table;

use rbmscope_core::measure::Metric;

/// A metric's value in the unit and to the digits that people read it in.
fn show_metric(metric: Metric, value: f64) -> String {
    show_beside(metric, value, value) + if metric.is_accuracy() { " %" } else { "" }
}

/// A number without its unit, with as many decimals as the metric has at `level`.
fn show_beside(metric: Metric, value: f64, level: f64) -> String {
    match metric {
        _ if metric.is_accuracy() => format!("{:.1}", 100.0 * value),
        Metric::ReconstructionError => format!("{value:.4}"),
        _ if metric.is_recovery() => format!("{value:.2}"),
        Metric::SwapRate | Metric::SwapRateMin => format!("{value:.2}"),
        _ if (metric.is_nll() || metric.is_pseudo_likelihood()) && level.abs() < 30.0 => {
            format!("{value:.2}")
        }
        _ => format!("{value:.1}"),
    }
}
