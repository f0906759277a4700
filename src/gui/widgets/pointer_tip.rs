//! Tooltips that describe the place under the pointer, or under the last tap of a finger.

use egui::{Response, Tooltip, Ui};

/// The gap that keeps a tooltip clear of a finger.
const FINGER_GAP: f32 = 28.0;

pub trait PointerTip {
    fn tip_ui(&self, add: impl FnOnce(&mut Ui));

    fn tip(&self, text: impl Into<egui::WidgetText>) {
        self.tip_ui(|ui| _ = ui.label(text));
    }
}

impl PointerTip for Response {
    fn tip_ui(&self, add: impl FnOnce(&mut Ui)) {
        // egui hides a tooltip after a click, and a tap is always a click.
        let is_tapped = self.hovered() && crate::gui::touch::was_last_input(&self.ctx);
        let tooltip = if is_tapped {
            Tooltip::for_widget(self).gap(FINGER_GAP)
        } else {
            Tooltip::for_enabled(self).gap(12.0)
        };
        tooltip.at_pointer().show(add);
    }
}
