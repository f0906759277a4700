//! Dialogs for the trials that choose settings automatically: their progress, and a summary of what they chose.

use egui::{Context, Grid, ProgressBar, RichText, ScrollArea, Ui};

use super::parts::{modal, question};
use crate::gui::scene::Scene;
use rbmscope_lab::defaults::{Outcome, Trial};

pub const WIDTH: f32 = 860.0;

/// Returns whether the user has cancelled the trials.
pub fn progress(context: &Context, trials: &[Trial], share: f32) -> bool {
    let modal = modal(context, "trials").show(context, |ui| {
        ui.set_width(WIDTH.min(context.content_rect().width() - 60.0));
        ui.spacing_mut().item_spacing.y = 8.0;
        question(
            ui,
            "Choosing settings for your data",
            "Each trial trains a model, and measures its NLL: its surprise at rows that it has not seen. Lower is better.",
        );
        let height = (context.content_rect().height() - 260.0).clamp(80.0, 330.0);
        let list = ScrollArea::both().auto_shrink(false).stick_to_bottom(true);
        list.min_scrolled_height(height).max_height(height).show(ui, |ui| table(ui, trials));
        let buttons = ui.horizontal(|ui| {
            ui.add(ProgressBar::new(share).desired_width(300.0));
            ui.button("Cancel").clicked()
        });
        buttons.inner
    });
    modal.inner || context.input(|input| input.key_pressed(egui::Key::Escape))
}

/// Lists the chosen settings and their trials. Returns `Some` when the user closes the dialog.
pub fn summary(ui: &mut Ui, scene: &Scene) -> Option<()> {
    question(
        ui,
        "What was chosen",
        "These settings were chosen from your data. You can change any of them in the panel on the left.",
    );
    let height = (ui.ctx().content_rect().height() - 220.0).max(80.0);
    ScrollArea::vertical().max_height(height).show(ui, |ui| {
        for (arm, values) in scene.record.experiment.choices() {
            let shown = values
                .iter()
                .map(|(setting, value)| format!("{}: {}", setting.label, setting.show(value)));
            ui.strong(arm.map_or("Every arm, unless it has its own value below", |arm| &arm.name));
            ui.label(Vec::from_iter(shown).join("  ·  "));
        }
        if !scene.trials.is_empty() {
            ui.separator();
            ui.weak(
                "The trials are scored on other rows than the finished models, so their NLLs can differ. \
                 With labels, a trial's accuracy counts too.",
            );
            table(ui, &scene.trials);
        }
    });
    ui.button("Close").clicked().then_some(())
}

fn table(ui: &mut Ui, trials: &[Trial]) {
    let grid = Grid::new("trials").striped(true).spacing([16.0, 3.0]);
    grid.show(ui, |ui| {
        for heading in [
            "Model",
            "Settings tried",
            "Training NLL",
            "Held-out NLL",
            "",
        ] {
            ui.strong(heading);
        }
        ui.end_row();
        for (place, trial) in trials.iter().enumerate() {
            let is_better =
                |later: &Trial| later.arm == trial.arm && later.outcome == Outcome::BestSoFar;
            let is_outdone = trials[place + 1..].iter().any(is_better);
            ui.label(format!("{:.20}", trial.arm));
            ui.label(&trial.settings);
            for nll in [trial.training_nll, trial.held_out_nll] {
                ui.label(nll.map(|nll| format!("{nll:.2}")).unwrap_or_default());
            }
            ui.label(match trial.outcome {
                Outcome::BestSoFar if is_outdone => RichText::new(""),
                Outcome::BestSoFar => RichText::new("the best").strong(),
                outcome => RichText::new(outcome.words()).weak(),
            });
            ui.end_row();
        }
    });
}
