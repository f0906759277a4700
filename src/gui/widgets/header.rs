//! The heading above a view, with the view's controls.

use egui::{
    Align, Button, Label, Layout, RichText, Role, Stroke, TextStyle, TextWrapMode, Ui, WidgetText,
    vec2,
};
use rbmscope_lab::experiment::View;

use super::named;
use crate::gui::action::DisplayChange;
use crate::gui::scene::Scene;

/// A view's title and note, with its controls laid out from the right. Lessons and presentations show no controls.
pub fn header(
    ui: &mut Ui,
    scene: &Scene,
    view: View,
    title: &str,
    note: &str,
    controls: impl FnOnce(&mut Ui, &Scene),
) {
    line(ui, title, note, |ui| {
        if scene.enlarged == Some(view) {
            back_and_export(ui, scene);
        } else {
            enlarge_icon(ui, scene, view, title);
        }
        if !scene.is_plain() {
            controls(ui, scene);
        }
    });
}

/// Like `header`, for a view whose controls are needed so seldom that they are in a menu.
pub fn header_with_options(
    ui: &mut Ui,
    scene: &Scene,
    view: View,
    title: &str,
    note: &str,
    options: impl FnOnce(&mut Ui, &Scene),
) {
    if scene.is_plain() {
        return header(ui, scene, view, title, note, options);
    }
    line(ui, title, note, |ui| {
        let is_enlarged = scene.enlarged == Some(view);
        if is_enlarged {
            back_and_export(ui, scene);
        }
        let menu = ui.menu_button(RichText::new("Options ▾").small(), |ui| {
            ui.style_mut().wrap_mode = Some(TextWrapMode::Extend);
            options(ui, scene);
            if !is_enlarged {
                ui.separator();
                if ui.button("Enlarge").clicked() {
                    scene.display(DisplayChange::Enlarge(Some(view)));
                }
            }
        });
        named(menu.response, Role::Button, &format!("Options: {title}"));
    });
}

/// The note stands after the title if there is room for it there, and otherwise on a line of its own.
fn line(ui: &mut Ui, title: &str, note: &str, controls: impl FnOnce(&mut Ui)) {
    let text = RichText::new(note).weak().small();
    let galley = WidgetText::from(text.clone()).into_galley(
        ui,
        Some(TextWrapMode::Extend),
        f32::INFINITY,
        TextStyle::Small,
    );
    let mut fits = note.is_empty();
    ui.horizontal(|ui| {
        ui.heading(RichText::new(title).strong());
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            controls(ui);
            if !fits && galley.size().x <= ui.available_width() {
                fits = true;
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| ui.label(galley));
            }
        });
    });
    if !fits {
        ui.add_space(-3.0);
        ui.add(Label::new(text).wrap());
    }
}

fn back_and_export(ui: &mut Ui, scene: &Scene) {
    if named(ui.button("Back"), Role::Button, "Back to all views").clicked() {
        scene.display(DisplayChange::Enlarge(None));
    }
    if !scene.presenting && ui.button("Export…").clicked() {
        scene.display(DisplayChange::Export);
    }
}

fn enlarge_icon(ui: &mut Ui, scene: &Scene, view: View, title: &str) {
    let (button, tip) = (
        ui.add(Button::new("").frame(false).min_size(vec2(16.0, 16.0))),
        format!("Enlarge: {title}"),
    );
    let (middle, ink) = (button.rect.center().round(), ui.visuals().weak_text_color());
    for [x, y] in [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]] {
        let corner = [[1.5, 5.5], [5.5, 5.5], [5.5, 1.5]]
            .map(|[across, down]| middle + vec2(x * across, y * down));
        ui.painter().line(corner.to_vec(), Stroke::new(1.2, ink));
    }
    if named(button, Role::Button, &tip)
        .on_hover_text(&tip)
        .clicked()
    {
        scene.display(DisplayChange::Enlarge(Some(view)));
    }
}
