//! The views. Each is a type that implements [`Pane`], and has one line in the list below.

mod against_links;
pub mod agreement;
mod attempts;
pub mod chains;
pub mod curves;
pub mod data;
pub mod draw;
mod drawings;
pub mod evolution;
pub mod filters;
pub mod formula;
mod histograms;
pub mod inspector;
pub mod landscape;
pub mod likelihood;
mod link;
mod look;
mod mask;
pub mod mistakes;
pub mod network;
pub mod overview;
mod own_wiring;
mod paint_wiring;
mod pane;
mod samples;
pub mod side_by_side;
mod slow_motion;
mod sweep;
mod table;
pub mod tables;
mod valid_images;

pub use curves::Curves;
pub use inspector::Inspector;
pub use overview::Overview;
pub use paint_wiring::stencil_arm;
pub use pane::{Pane, explain_missing_model};

use rbmscope_core::measure::Metric;
use rbmscope_lab::experiment::View;

macro_rules! panes {
    ($($view:ident => $file:ident::$pane:ident,)*) => {
        /// The state of each view.
        #[derive(Default)]
        pub struct Panes {
            $(pub $file: $file::$pane,)*
        }

        impl Panes {
            /// Returns `None` for Watch, which is a stack of other views, and for the views that are drawn from the
            /// shared `Curves`.
            pub fn get(&mut self, view: View) -> Option<&mut dyn Pane> {
                match view {
                    $(View::$view => Some(&mut self.$file),)*
                    View::Watch | View::Overview | View::Nll | View::Accuracy | View::Links => None,
                }
            }
        }
    };
}

panes! {
    AgainstLinks => against_links::AgainstLinks,
    Data => data::DataView,
    Draw => draw::Draw,
    Filters => filters::Filters,
    Formula => formula::FormulaEditor,
    Histogram => histograms::Histograms,
    Inspector => inspector::Inspector,
    Landscape => landscape::LandscapeView,
    Likelihood => likelihood::Likelihood,
    Mask => mask::MaskView,
    MaskEvolution => evolution::MaskEvolution,
    Mistakes => mistakes::Mistakes,
    Network => network::Network,
    PaintWiring => paint_wiring::PaintWiring,
    Samples => samples::SamplesView,
    SideBySide => side_by_side::SideBySide,
    SlowMotion => slow_motion::SlowMotion,
    Table => table::Table,
}

/// Formats a metric's value for display, with its unit and a suitable number of decimals.
fn show_metric(metric: Metric, value: f64) -> String {
    show_beside(metric, value, value) + if metric.is_accuracy() { " %" } else { "" }
}

/// Formats `value` without a unit, with the number of decimals that the metric would have at the value `level`.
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
