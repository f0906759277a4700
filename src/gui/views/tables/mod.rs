//! The views of a table or an alignment, which take the place of those that draw images.

pub mod comparison;
pub mod couplings;
mod unit;
pub mod units;
pub mod what_if;

use super::pane::explain_missing_model;
use crate::gui::scene::Scene;
use egui::Ui;
use rbmscope_lab::experiment::View;

pub use unit::inspect_unit;

#[derive(Default)]
pub struct TableViews {
    units: units::Units,
    couplings: couplings::CouplingsView,
    comparison: comparison::Comparison,
    what_if: what_if::WhatIf,
}

impl TableViews {
    /// Draws the view and returns true, if the data is a table and the view is one that differs for tables.
    pub fn show(&mut self, ui: &mut Ui, scene: &Scene, view: View) -> bool {
        let has_own_version = [
            View::Filters,
            View::Mask,
            View::Samples,
            View::Data,
            View::Draw,
        ]
        .contains(&view);
        let Some(columns) = scene
            .columns()
            .filter(|_| has_own_version || !suits(scene, view))
        else {
            return false;
        };
        let Some((snapshot, settled)) = scene.snapshot().zip(scene.settled_snapshot()) else {
            explain_missing_model(ui, scene);
            return true;
        };
        match view {
            View::Filters => self.units.show(ui, scene, snapshot, columns),
            View::Mask => self.couplings.show(ui, scene, settled, columns),
            View::Samples => self.comparison.samples(ui, scene, settled),
            View::Data => self.comparison.histograms(ui, scene, settled, columns),
            View::Draw => self.what_if.show(ui, scene, settled),
            _ => _ = ui.weak(
                "This view shows images, and the data is a table. Overview shows its wiring by name.",
            ),
        }
        true
    }
}

/// False for a view that only images have.
fn suits(scene: &Scene, view: View) -> bool {
    scene.columns().is_none() || ![View::Network, View::SlowMotion].contains(&view)
}

/// A tab's name and its tip.
pub fn tab_words(scene: &Scene, view: View) -> (&'static str, &'static str) {
    let of_table = match view {
        View::Overview => Some((
            "Overview",
            "What the selected run has learned, by the names of the columns.",
        )),
        View::Mask => Some((
            "Couplings",
            "The pairs of columns that the selected arm ties together.",
        )),
        View::Draw => Some((
            "What if",
            "Fix some columns, and watch what the model expects of the others.",
        )),
        View::Samples => Some(("Samples", "Rows that the model generates.")),

        _ => None,
    };
    of_table
        .filter(|_| scene.columns().is_some())
        .unwrap_or((view.title(), view.tip()))
}
