//! Names for controls that show no text of their own.

use egui::{Response, WidgetInfo};

/// Gives a control the name that screen readers announce.
pub fn named(response: Response, role: egui::Role, name: &str) -> Response {
    response.widget_info(|| WidgetInfo::labeled(role, true, name));
    response
}
