//! The button that exports a view.

use egui::{Button, Role, Stroke, Ui, vec2};

use super::name::named;
use crate::gui::scene::Scene;
use rbmscope_lab::experiment::View;

pub fn export_button(ui: &mut Ui, scene: &Scene, view: View) {
    let (button, tip) = (
        ui.add(Button::new("").frame(false).min_size(vec2(16.0, 16.0))),
        format!("Export: {}", view.title()),
    );
    // The icon, an arrow into a tray, is drawn by hand because the fonts lack it.
    let (middle, ink) = (
        button.rect.center().round() + vec2(0.5, 0.5),
        ui.style().interact(&button).text_color(),
    );
    let strokes: [&[[f32; 2]]; 3] = [
        &[[0.0, -6.0], [0.0, 2.0]],
        &[[-3.0, -1.0], [0.0, 2.0], [3.0, -1.0]],
        &[[-5.0, 2.0], [-5.0, 5.0], [5.0, 5.0], [5.0, 2.0]],
    ];
    for stroke in strokes {
        ui.painter().line(
            stroke.iter().map(|&[x, y]| middle + vec2(x, y)).collect(),
            Stroke::new(1.3, ink),
        );
    }
    if named(button, Role::Button, &tip)
        .on_hover_text(&tip)
        .clicked()
    {
        scene.offers.ask(view);
        ui.ctx().request_repaint();
    }
}
