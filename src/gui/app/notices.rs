//! Notices. Bars under the top bar offer a recovery copy, and show progress and errors. News
//! appears in a floating box.

use std::path::PathBuf;

use egui::{Align2, Area, Context, Frame, Id, Order, Panel, ProgressBar, Ui};

use super::App;
use crate::gui::action::{Action, Departure, Notice};
use crate::gui::theme::ACCENT;
use rbmscope_platform::ABILITIES;

impl App {
    pub(super) fn notices(&mut self, ui: &mut Ui, actions: &mut Vec<Action>) {
        let bar = |ui: &mut Ui, id: &'static str, add: &mut dyn FnMut(&mut Ui)| {
            _ = Panel::top(id).show(ui, |ui| ui.horizontal_wrapped(add))
        };
        if let Some(copy) = self.recovery.offer().map(PathBuf::from) {
            bar(ui, "recovery", &mut |ui| {
                ui.label(match ABILITIES.confirms_saves {
                    true => "rbmscope was stopped before some work was saved, and kept a copy of it.",
                    false => "This browser kept a copy of earlier work, which was not saved, or whose download may not have arrived.",
                });
                if ui.button("Recover it").clicked() {
                    actions.push(Action::Leave(Departure::Open(copy.clone())));
                } else if ui.button("Discard it").clicked() {
                    self.recovery.discard_offer();
                }
            });
        }

        if let Some((doing, progress)) = self.files.slow_opening(ui.ctx()) {
            bar(ui, "opening", &mut |ui| {
                ui.label(&doing);
                ui.add(
                    ProgressBar::new(progress)
                        .desired_width(240.0)
                        .show_percentage(),
                );
                if ui.button("Cancel opening").clicked() {
                    self.files.cancel_opening();
                }
            });
        }
        if self.gate.is_waiting_for_save() && self.files.is_saving() {
            bar(ui, "saving", &mut |ui| {
                ui.label("Finishing the save first…");
                if ui.button("Stay here").clicked() {
                    self.gate.stay();
                }
            });
        }
        if !self.failures.shown().is_empty() {
            bar(ui, "failures", &mut |ui| {
                let lines = self
                    .failures
                    .shown()
                    .iter()
                    .map(|failure| format!("⚠ Background work failed: {failure}"));
                ui.colored_label(
                    ui.visuals().error_fg_color,
                    lines.collect::<Vec<_>>().join("\n"),
                );
                if ui.button("Dismiss").clicked() {
                    self.failures.dismiss();
                }
            });
        }
        let is_over = match &self.notice {
            Some(Notice::News(text)) => news(ui.ctx(), text),
            Some(Notice::Trouble(text)) => {
                let mut is_dismissed = false;
                bar(ui, "trouble", &mut |ui| {
                    ui.colored_label(ui.visuals().error_fg_color, format!("⚠ {text}"));
                    is_dismissed = ui.button("Dismiss").clicked();
                });
                is_dismissed
            }
            None => false,
        };
        self.notice.take_if(|_| is_over);
    }
}

/// Shows news in a floating box, so that the layout does not shift under the pointer. Returns true once the news is
/// dismissed or there has been time to read it.
fn news(context: &Context, text: &str) -> bool {
    let (id, now) = (Id::unique(("news", text)), context.time());
    let area = Area::new(Id::unique("news"))
        .order(Order::Foreground)
        .anchor(Align2::CENTER_BOTTOM, [0.0, -56.0]);
    let shown = area.show(context, |ui| {
        let frame = Frame::popup(ui.style()).stroke((1.5, ACCENT));
        let line = |ui: &mut Ui| {
            ui.set_max_width(640.0_f32.min(context.content_rect().width() - 40.0));
            ui.label(text);
            ui.button("Dismiss").clicked()
        };
        frame.show(ui, |ui| ui.horizontal_wrapped(line).inner).inner
    });
    let since = context.data_mut(|data| *data.get_temp_mut_or(id, now));
    let left = since + 4.0 + 0.05 * text.len() as f64 - now;
    if left > 0.0 {
        context.request_repaint_after_secs(left as f32);
    }
    let is_over = shown.inner || left <= 0.0 && !shown.response.contains_pointer();
    if is_over {
        context.data_mut(|data| data.remove::<f64>(id));
        context.request_repaint();
    }
    is_over
}
