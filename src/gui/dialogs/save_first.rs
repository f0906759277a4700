//! The question that is asked before unsaved work is left.

use egui::Context;

use super::parts::{WIDTH, buttons, modal, question};
use crate::gui::unsaved::Unsaved;

#[derive(Clone, Copy)]
pub enum SaveAnswer {
    Save,
    Discard,
    Cancel,
}

/// Asks whether to save. `lost` is the work that leaving would lose.
pub fn ask(context: &Context, lost: Unsaved) -> Option<SaveAnswer> {
    let modal = modal(context, "save first").show(context, |ui| {
        ui.set_width(WIDTH.min(ui.ctx().content_rect().width() - 60.0));
        ui.spacing_mut().item_spacing.y = 8.0;
        question(ui, "Save this experiment first?", &describe(lost));
        buttons(ui, &["Save", "Don't save"])
    });
    let dismissed = modal.should_close().then_some(SaveAnswer::Cancel);
    modal
        .inner
        .map(|place| [SaveAnswer::Save, SaveAnswer::Discard, SaveAnswer::Cancel][place])
        .or(dismissed)
}

fn describe(lost: Unsaved) -> String {
    let of_experiment = match (lost.changes, lost.results) {
        (true, true) => Some("Its changes and results have not been saved."),
        (true, false) => Some("Its changes have not been saved."),
        (false, true) => {
            Some("Its results have not been saved. A run folder or an archive keeps them.")
        }
        (false, false) => None,
    };
    let of_stencil = lost
        .stencil
        .then_some("The stencil that you painted is in no arm yet. Saving adds it as one.");
    of_experiment
        .into_iter()
        .chain(of_stencil)
        .chain(lost.formula.then_some(
            "The formula that you typed is in no arm yet. A run folder or an archive keeps it.",
        ))
        .chain(
            lost.answers
                .then_some("Your written answers have been neither handed in nor saved."),
        )
        .chain(
            lost.sketch
                .then_some("Your sketch on the pad has not been saved."),
        )
        .chain(
            lost.estimates
                .then_some("Your estimates under Likelihood have not been saved."),
        )
        .collect::<Vec<_>>()
        .join(" ")
}
