//! The list of arms, each with its colour and latest value.

use egui::{Align, Button, Layout, RichText, Role, Ui, vec2};

use crate::experiment::{Overrides, Revision};
use crate::gui::dialogs::Dialog;
use crate::gui::scene::Scene;
use crate::gui::theme::{ACCENT, arm_colour};
use crate::gui::views::Curves;
use crate::gui::widgets::{choose, named};
use crate::history::Status;

pub fn arms(ui: &mut Ui, scene: &mut Scene, curves: &Curves) {
    let record = scene.record.clone();
    ui.add_space(6.0);
    ui.horizontal(|ui| {
        ui.heading("Arms").on_hover_text("An arm is a set of settings. Each is trained once for every seed.");
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            if ui
                .button("+ Add")
                .on_hover_text(
                    "A new arm with the experiment's shared settings. Training pauses, so that you can set it up.",
                )
                .clicked()
            {
                scene.send(crate::runner::Command::Pause);
                scene.revise(Revision::Add { name: "New arm".to_owned(), overrides: Overrides::default() });
            }
            if record.seeds() > 1 {
                let mut seed = scene.key().seed;
                if choose(
                    ui,
                    "The seed on screen",
                    &mut seed,
                    record.experiment.seeds.iter().map(|&seed| (seed, format!("seed {seed}"))),
                ) {
                    scene.selected.seed = seed;
                }
            }
        });
    });
    arm_rows(ui, scene, curves);
    ui.spacing_mut().item_spacing.y = 4.0;
    ui.add_space(4.0);
    ui.horizontal(|ui| {
        let arm = scene.key().arm;
        if ui
            .small_button("Duplicate")
            .on_hover_text("A copy of this arm. Training pauses, so that you can alter it.")
            .clicked()
        {
            scene.send(crate::runner::Command::Pause);
            scene.revise(Revision::Duplicate { arm: arm.clone() });
        }
        if ui.small_button("Rename").on_hover_text("Give this arm another name.").clicked() {
            scene.show(Dialog::Rename(scene.arm_name().to_owned()));
        }
        if ui
            .add_enabled(record.plans.len() > 1, Button::new("Remove").small())
            .on_hover_text("Remove this arm and its results.")
            .clicked()
        {
            if record.runs[scene.run].rows == 0 {
                scene.revise(Revision::Remove { arm })
            } else {
                scene.show(Dialog::Remove)
            }
        }
    });
}

pub fn arm_rows(ui: &mut Ui, scene: &mut Scene, curves: &Curves) {
    let record = scene.record.clone();
    ui.spacing_mut().item_spacing.y = 1.0;
    for (index, arm) in record.experiment.arms.iter().enumerate() {
        let stopped = record.runs[record.runs_of(index)].iter().any(|run| matches!(run.status, Status::Stopped(_)));
        let value = if stopped { "⚠ stopped".to_owned() } else { curves.headline(scene, index) };
        let row = Button::new((RichText::new("●").color(arm_colour(ui, index)), arm.name.as_str()))
            .right_text(RichText::new(value).weak())
            .truncate();
        let fill = if index == scene.arm { ACCENT.gamma_multiply(0.2) } else { egui::Color32::TRANSPARENT };
        let row = ui.add(row.fill(fill).stroke(egui::Stroke::NONE).min_size(vec2(ui.available_width(), 23.0)));
        let tip = if stopped {
            record.stopped().join("\n")
        } else {
            format!("{}\n{}, as the mean over seeds.", arm.name, Curves::headline_metric(scene).label())
        };
        if named(row, Role::Button, &arm.name).on_hover_text(tip).clicked() {
            scene.selected.arm = arm.id.clone();
        }
    }
}
