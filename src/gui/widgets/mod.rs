//! Small parts that several panels use.

mod cells;
mod control;
mod header;
mod key_cursor;
mod picture;

use egui::{Align, Button, Color32, Layout, Rect, Response, Sense, Ui, UiBuilder, WidgetInfo, vec2};
use egui_plot::Plot;

pub use cells::{cells, grey};
pub use control::control;
pub use header::header;
pub use key_cursor::key_cursor;
pub use picture::{Picture, TileGrid, legend, point_at};

use super::scene::Scene;
use crate::experiment::show_number;

/// Lays contents out in `rect` and clips them to it.
pub fn place(ui: &mut Ui, rect: Rect, id: impl std::hash::Hash + std::fmt::Debug, add: impl FnOnce(&mut Ui)) {
    let rect = Rect::from_min_size(rect.min, rect.size().max(vec2(40.0, 40.0)));
    let mut inner = ui.new_child(UiBuilder::new().max_rect(rect).id_salt(id).layout(Layout::top_down(Align::Min)));
    inner.set_clip_rect(rect.expand(3.0).intersect(ui.clip_rect()));
    add(&mut inner);
}

/// A row of buttons of which one is on. Each choice has a value, a name and a tip.
pub fn segmented<T: Copy + PartialEq>(ui: &mut Ui, value: &mut T, choices: &[(T, &str, &str)]) {
    let mut choices = choices.to_vec();
    if ui.layout().prefer_right_to_left() {
        choices.reverse();
    }
    let spacing = std::mem::replace(&mut ui.spacing_mut().item_spacing.x, 2.0);
    for (choice, name, tip) in choices {
        if ui.add(Button::new(name).selected(*value == choice)).on_hover_text(tip).clicked() {
            *value = choice;
        }
    }
    ui.spacing_mut().item_spacing.x = spacing;
    ui.add_space(4.0);
}

/// A drop-down list. Returns whether something was chosen, even the same again.
pub fn choose<T: PartialEq>(
    ui: &mut Ui,
    name: &str,
    value: &mut T,
    choices: impl IntoIterator<Item = (T, String)>,
) -> bool {
    let choices: Vec<(T, String)> = choices.into_iter().collect();
    let shown = choices.iter().find(|(choice, _)| choice == value).map_or(String::new(), |(_, text)| text.clone());
    let mut chosen = false;
    let list = egui::ComboBox::from_id_salt(name).width(20.0).height(500.0).selected_text(shown).show_ui(ui, |ui| {
        for (choice, text) in choices {
            if ui.selectable_label(*value == choice, text).clicked() {
                (*value, chosen) = (choice, true);
                // By itself a list closes only for the pointer.
                ui.close();
            }
        }
    });
    named(list.response, egui::Role::ComboBox, name).on_hover_text(name);
    chosen
}

/// Gives a control the name that screen readers announce.
pub fn named(response: Response, role: egui::Role, name: &str) -> Response {
    response.widget_info(|| WidgetInfo::labeled(role, true, name));
    response
}

pub fn choose_rule(ui: &mut Ui, scene: &mut Scene) {
    let rules = [(false, "Thesis rule".to_owned()), (true, "Exact rule".to_owned())];
    choose(ui, "How the label is predicted", &mut scene.exact_rule, rules);
}

/// Small text that is painted and takes no room.
pub fn caption(ui: &Ui, place: egui::Pos2, anchor: egui::Align2, text: impl ToString) {
    ui.painter().text(place, anchor, text, egui::FontId::proportional(12.0), ui.visuals().weak_text_color());
}

/// A probability as people read it.
pub fn percent(share: f64) -> String {
    match 100.0 * share {
        ..0.001 => "under 0.001 %".to_owned(),
        small @ ..1.0 => format!("{} %", show_number(format!("{small:.1e}").parse().unwrap_or(small))),
        percent => format!("{percent:.1} %"),
    }
}

pub fn dot(ui: &mut Ui, colour: Color32) {
    let (rect, _) = ui.allocate_exact_size(vec2(12.0, 12.0), Sense::hover());
    ui.painter().circle_filled(rect.center(), 5.5, colour);
}

/// A plot that fills the space left and that the pointer cannot move.
pub fn still_plot<'a>(ui: &Ui, id: &str) -> Plot<'a> {
    let plot = Plot::new(id).min_size(vec2(30.0, 30.0)).height(ui.available_height().max(30.0)).show_background(false);
    let plot = plot
        .allow_drag(false)
        .allow_zoom(false)
        .allow_scroll(false)
        .allow_boxed_zoom(false)
        .allow_axis_zoom_drag(false);
    let axis = |axis: egui_plot::AxisHints<'a>, gap: f32| vec![axis.label_spacing(gap..=gap + 1.0)];
    let plot = plot
        .custom_x_axes(axis(egui_plot::AxisHints::new_x().formatter(|mark, _| show_number(mark.value)), 30.0))
        .custom_y_axes(axis(
            egui_plot::AxisHints::new_y().min_thickness(36.0).formatter(|mark, _| show_number(mark.value)),
            12.0,
        ));
    let grid = ui.visuals().widgets.noninteractive.bg_stroke.color.gamma_multiply(0.7);
    plot.grid_color(grid)
        .grid_fade(0.0)
        .show_crosshair(false)
        .x_grid_spacer(|input| ticks(input, 7.0))
        .y_grid_spacer(|input| ticks(input, 3.0))
}

/// Marks at round numbers, at least `spacing` times egui's smallest step apart.
fn ticks(input: egui_plot::GridInput, spacing: f64) -> Vec<egui_plot::GridMark> {
    let least = input.base_step_size * spacing;
    let power = 10_f64.powf(least.log10().floor());
    let step_size =
        [1.0, 2.0, 5.0, 10.0].into_iter().map(|factor| factor * power).find(|&step| step >= least).unwrap_or(least);
    // A label at the very end would be cut in half.
    let marks =
        (input.bounds.0 / step_size).ceil() as i64..=((input.bounds.1 - 0.25 * least) / step_size).floor() as i64;
    marks.take(100).map(|mark| egui_plot::GridMark { value: mark as f64 * step_size, step_size }).collect()
}
