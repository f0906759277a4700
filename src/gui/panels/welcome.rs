//! What stands beside the opening race in place of the settings: what the race is, and three next steps.

use egui::{Align, Button, Color32, Layout, RichText, Ui};
use rbmscope_core::formula::FormulaKind;

use crate::gui::action::{Action, Departure, Dialog, DisplayChange};
use crate::gui::file_action::FileAction;
use crate::gui::scene::Scene;
use crate::gui::theme::ACCENT;
use crate::lesson::course::SHORT_PATH;

fn next_steps() -> [(&'static str, &'static str, Action); 3] {
    [
        (
            "Take a lesson",
            "The first lesson takes four minutes, and explains what you see here.",
            Action::Leave(Departure::Open(SHORT_PATH[0].into())),
        ),
        (
            "Try your own wiring",
            "Type a rule or paint a pattern, and race it against these models.",
            Action::Display(DisplayChange::FormulaKind(FormulaKind::Score)),
        ),
        (
            "Bring your own data",
            "Open a table, a spreadsheet or images, or drop the file here.",
            Action::Show(Dialog::Path(FileAction::Open)),
        ),
    ]
}

fn button(name: &str) -> Button<'static> {
    Button::new(RichText::new(name).size(15.0).color(Color32::WHITE)).fill(ACCENT)
}

pub fn welcome(ui: &mut Ui, scene: &Scene) {
    ui.add_space(8.0);
    ui.label(
        RichText::new(&scene.record.experiment.name)
            .size(19.0)
            .strong(),
    );
    ui.label(&scene.record.experiment.about);
    for (name, words, action) in next_steps() {
        ui.add_space(12.0);
        let is_clicked = ui
            .add_sized([ui.available_width(), 30.0], button(name))
            .clicked();
        scene.actions.extend(is_clicked.then_some(action));
        ui.weak(words);
    }
    ui.add_space(16.0);
    ui.with_layout(Layout::top_down_justified(Align::Center), |ui| {
        if ui
            .button("Show the settings")
            .on_hover_text("List the five models, and change how each is wired and trained.")
            .clicked()
        {
            scene.display(DisplayChange::EndWelcome);
        }
    });
}

/// The same invitation for one column, where the settings have a button of their own.
pub fn short_welcome(ui: &mut Ui, scene: &Scene) {
    ui.horizontal_wrapped(|ui| {
        for (name, words, action) in next_steps() {
            scene.actions.extend(
                ui.add(button(name))
                    .on_hover_text(words)
                    .clicked()
                    .then_some(action),
            );
        }
    });
    ui.label(&scene.record.experiment.about);
}
