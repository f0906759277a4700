//! The trait through which the window's layout draws a view.

use std::sync::Arc;

use egui::Ui;
use rbmscope_core::train::Snapshot;
use rbmscope_lab::history::Status;

use crate::gui::scene::Scene;

/// A view of one model implements `show_model`. A view of the whole experiment implements `show`.
pub trait Pane {
    fn show(&mut self, ui: &mut Ui, scene: &Scene) {
        match scene.snapshot().cloned() {
            Some(snapshot) => self.show_model(ui, scene, &snapshot),
            None => explain_missing_model(ui, scene),
        }
    }

    /// Draws the selected run at the moment that is shown.
    fn show_model(&mut self, _ui: &mut Ui, _scene: &Scene, _snapshot: &Arc<Snapshot>) {}

    /// False if the view has nothing to show in this experiment, so that it gets no tab.
    fn applies(&self, _scene: &Scene) -> bool {
        true
    }

    /// A run that the view shows besides the selected one. The runner keeps the runs on screen up to date.
    fn second_run(&self, _scene: &Scene) -> Option<usize> {
        None
    }
}

pub fn explain_missing_model(ui: &mut Ui, scene: &Scene) {
    ui.weak(match &scene.record.runs[scene.run].status {
        Status::Stopped(reason) => {
            format!("This run stopped, and none of its moments were kept: {reason}.")
        }
        _ => "This run has not begun. Seeds train in waves, and its turn will come.".to_owned(),
    });
}
