//! The bars under the top bar: a recovery copy on offer, slow opening, news and trouble.

use egui::{Panel, ProgressBar, Ui};

use super::App;
use crate::gui::scene::{Action, Departure, Notice};
use crate::store::recovery;

impl App {
    pub(super) fn notices(&mut self, ui: &mut Ui, actions: &mut Vec<Action>) {
        let bar = |ui: &mut Ui, id: &'static str, add: &mut dyn FnMut(&mut Ui)| {
            _ = Panel::top(id).show(ui, |ui| ui.horizontal_wrapped(add))
        };
        if let Some(copy) = self.recoverable.clone() {
            bar(ui, "recovery", &mut |ui| {
                ui.label("rbmscope did not close properly last time, and kept a copy of the unsaved work.");
                if ui.button("Recover it").clicked() {
                    actions.push(Action::Leave(Departure::Open(copy.clone())));
                    self.recoverable = None;
                } else if ui.button("Discard it").clicked() {
                    recovery::discard(&copy);
                    self.recoverable = None;
                }
            });
        }
        if let Some((doing, progress)) = self.files.slow_opening(ui.ctx()) {
            bar(ui, "opening", &mut |ui| {
                ui.label(&doing);
                ui.add(ProgressBar::new(progress).desired_width(240.0).show_percentage());
                if ui.button("Cancel opening").clicked() {
                    self.files.cancel_opening();
                }
            });
        }
        if let Some(notice) = self.notice.clone() {
            bar(ui, "notice", &mut |ui| {
                match &notice {
                    Notice::News(text) => ui.label(text),
                    Notice::Trouble(text) => ui.colored_label(ui.visuals().error_fg_color, format!("⚠ {text}")),
                };
                if ui.button("Dismiss").clicked() {
                    self.notice = None;
                }
            });
        }
    }
}
