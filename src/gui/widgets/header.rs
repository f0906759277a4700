//! The heading above a view. Its controls appear only when the pointer or the focus is in the view, to reduce clutter.

use egui::{
    Align, Button, Label, Layout, Popup, Rect, RichText, Role, TextStyle, TextWrapMode, Ui,
    UiBuilder, WidgetText,
};
use rbmscope_lab::experiment::View;

use super::export_button::export_button;
use super::name::named;
use crate::gui::action::DisplayChange;
use crate::gui::scene::Scene;

/// The opacity of the enlarge and export icons while the pointer and the focus are elsewhere.
const FAINT: f32 = 0.45;

/// A view's title and note, with its controls on the right, laid out from the right.
pub fn header(
    ui: &mut Ui,
    scene: &Scene,
    pane: View,
    title: &str,
    note: &str,
    controls: impl FnOnce(&mut Ui, &Scene),
) {
    let enlarged = scene.enlarged == Some(pane);
    let is_near = enlarged || is_approached(ui, pane);
    let shows_controls = is_near || pane == View::Filters || View::TABS.contains(&pane);
    ui.horizontal(|ui| {
        ui.heading(RichText::new(title).strong());
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            let opacity = ui.opacity();
            ui.multiply_opacity(if is_near { 1.0 } else { FAINT });
            let (sign, tip) = if enlarged {
                ("Back", "Back to all views".to_owned())
            } else {
                ("⛶", format!("Enlarge: {title}"))
            };
            if named(
                ui.add(Button::new(sign).frame(enlarged)),
                Role::Button,
                &tip,
            )
            .on_hover_text(&tip)
            .clicked()
            {
                scene.display(DisplayChange::Enlarge((!enlarged).then_some(pane)));
            }
            if !scene.presenting {
                export_button(ui, scene, pane);
            }
            let whole = ui.available_rect_before_wrap();
            // Invisible controls are still laid out, so that Tab and screen readers can reach them.
            ui.set_opacity(if shows_controls { opacity } else { 0.0 });
            if !scene.is_plain() {
                controls(ui, scene);
            }
            ui.set_opacity(opacity);
            let room = if shows_controls {
                ui.available_rect_before_wrap()
            } else {
                whole
            };
            show_note(ui, note, room, room == whole);
        });
    });
}

/// Whether the pointer or the keyboard's focus is in the view, or in a menu that was opened from there.
fn is_approached(ui: &Ui, pane: View) -> bool {
    let (id, view) = (
        ui.scope_id().with(("approached", pane)),
        ui.max_rect().expand(3.0),
    );
    let focused = ui
        .memory(|memory| memory.focused())
        .and_then(|widget| ui.ctx().read_response(widget));
    let is_near = if Popup::is_any_open(ui.ctx()) {
        ui.data(|data| data.get_temp(id)).unwrap_or(false)
    } else {
        ui.rect_contains_pointer(view)
            || focused.is_some_and(|widget| view.contains(widget.rect.center()))
    };
    ui.data_mut(|data| data.insert_temp(id, is_near));
    is_near
}

/// Shows the note. If controls leave too little room, the note is hidden, since a truncated stub would say nothing.
fn show_note(ui: &mut Ui, note: &str, room: Rect, may_shorten: bool) {
    let text = WidgetText::from(RichText::new(note).weak().small());
    let width = text
        .clone()
        .into_galley(
            ui,
            Some(TextWrapMode::Extend),
            f32::INFINITY,
            TextStyle::Small,
        )
        .size()
        .x;
    if width <= room.width() || may_shorten && room.width() > 80.0 {
        let place = UiBuilder::new()
            .max_rect(room)
            .layout(Layout::left_to_right(Align::Center));
        ui.new_child(place).add(Label::new(text).truncate());
    }
}
