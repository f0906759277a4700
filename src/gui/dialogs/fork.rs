//! Sets up a fork of the moment shown.

use std::sync::Arc;

use egui::Ui;

use super::parts::{buttons, question, text_field};
use crate::gui::panels::automatic;
use crate::gui::scene::Scene;
use crate::gui::widgets::control;
use rbmscope_core::settings::{Edit, Overrides, SETTINGS, Scope, Settings};
use rbmscope_core::train::Snapshot;
use rbmscope_lab::runner::Command;

pub struct ForkDialog {
    moment: Arc<Snapshot>,
    name: String,
    settings: Settings,
    with_later_changes: bool,
}

impl ForkDialog {
    pub fn new(scene: &Scene, moment: Arc<Snapshot>) -> Self {
        Self {
            name: format!("{} fork", scene.arm_name()),
            settings: moment.settings.clone(),
            moment,
            with_later_changes: false,
        }
    }

    pub fn ui(&mut self, ui: &mut Ui, scene: &Scene) -> Option<()> {
        let title = format!(
            "Fork “{}” at epoch {}",
            scene.arm_name(),
            scene.epoch_text(self.moment.rows)
        );
        question(
            ui,
            &title,
            "The new arm shares everything up to this moment, and goes on with these settings.",
        );
        let entered = text_field(ui, &mut self.name, "Name");
        ui.spacing_mut().item_spacing = [20.0, 4.0].into();
        ui.columns(2, |columns| {
            for setting in SETTINGS
                .iter()
                .filter(|setting| setting.scope == Scope::Live)
            {
                let ui = &mut columns[usize::from(
                    setting.section() == "train" || setting.section() == "regularize",
                )];
                ui.spacing_mut().item_spacing.x = 6.0;
                if self.settings.uses(setting)
                    && let Some(value) = control(
                        ui,
                        setting,
                        &self.settings,
                        automatic(scene, &self.settings, setting),
                    )
                {
                    Overrides::of(setting.key, value).map_or_else(
                        |error| scene.trouble(error),
                        |new| self.settings.apply(&new),
                    );
                }
            }
        });
        ui.spacing_mut().item_spacing = [6.0, 8.0].into();
        if scene.record.plans[scene.arm].steps.len() > self.moment.steps_applied {
            ui.checkbox(
                &mut self.with_later_changes,
                "Repeat the parent's later changes",
            )
            .on_hover_text("Settings that you alter here keep your values.");
        }
        if buttons(ui, &["Fork and train"]).or(entered.then_some(0))? == 0 {
            let edit = Edit::from(self.settings.differences_from(&self.moment.settings));
            let (name, repeats) = (self.name.clone(), self.with_later_changes);
            scene.revise(
                scene
                    .record
                    .fork(scene.arm, name, &self.moment, edit, repeats),
            );
            scene.send(Command::Play);
        }
        Some(())
    }
}
