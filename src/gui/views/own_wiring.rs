//! The choice among the three ways to make a wiring of your own.

use egui::Ui;
use rbmscope_core::formula::FormulaKind;
use rbmscope_lab::experiment::View;

use crate::gui::action::DisplayChange;
use crate::gui::scene::Scene;
use crate::gui::widgets::segmented;

const WAYS: [(Option<FormulaKind>, &str, &str); 3] = [
    (
        Some(FormulaKind::Score),
        "Type a rule",
        "A rule scores the links during training, and keeps the best.",
    ),
    (
        Some(FormulaKind::Pattern),
        "Type a pattern",
        "A pattern fixes the links before training.",
    ),
    (
        None,
        "Paint",
        "Paint links by hand. Load, save and reuse masks.",
    ),
];

/// `open` is the kind of formula that is being typed, or `None` while painting.
pub fn choose_way(ui: &mut Ui, scene: &Scene, open: Option<FormulaKind>) {
    let mut way = open;
    segmented(
        ui,
        &mut way,
        if scene.is_plain() { &WAYS[..2] } else { &WAYS },
    );
    if way != open {
        scene.display(way.map_or(
            DisplayChange::Tab(View::PaintWiring),
            DisplayChange::FormulaKind,
        ));
    }
}
