//! Small parts that several panels use.

mod brush;
mod cells;
mod choice;
mod control;
mod export_button;
mod figure_plot;
mod header;
mod key_cursor;
mod name;
mod picture;
mod sheet;
mod tile_grid;

use egui::{Align, Color32, Layout, Rect, Sense, Ui, UiBuilder, vec2};
use egui_plot::Plot;

pub use brush::Brush;
pub use cells::{cells, grey};
pub use choice::{choose, segmented};
pub use control::control;
pub use export_button::export_button;
pub use figure_plot::FigurePlot;
pub use header::header;
pub use key_cursor::key_cursor;
pub use name::named;
pub use picture::{Drawn, Paint, Painting, Picture, colour_image, legend, point_at};
pub use sheet::{SheetPicture, painted, sheet};
pub use tile_grid::TileGrid;

use super::action::DisplayChange;
use super::scene::Scene;
use rbmscope_core::settings::show_number;
use rbmscope_core::train::Snapshot;

/// Lays contents out in `rect` and clips them to it.
pub fn place(
    ui: &mut Ui,
    rect: Rect,
    id: impl std::hash::Hash + std::fmt::Debug,
    add: impl FnOnce(&mut Ui),
) {
    let rect = Rect::from_min_size(rect.min, rect.size().max(vec2(40.0, 40.0)));
    let mut inner = ui.new_child(
        UiBuilder::new()
            .max_rect(rect)
            .id_salt(id)
            .layout(Layout::top_down(Align::Min)),
    );
    inner.set_clip_rect(rect.expand(3.0).intersect(ui.clip_rect()));
    add(&mut inner);
}

pub fn choose_rule(ui: &mut Ui, scene: &Scene) {
    let rules = [
        (false, "Thesis rule".to_owned()),
        (true, "Exact rule".to_owned()),
    ];
    let mut is_exact = scene.exact_rule;
    if choose(ui, "How the label is predicted", &mut is_exact, rules) {
        scene.display(DisplayChange::ExactRule(is_exact));
    }
}

/// Shows a warning if the model is purely discriminative. `subject` completes the sentence, as in "samples mean".
pub fn is_discriminative(ui: &mut Ui, snapshot: &Snapshot, subject: &str) {
    if snapshot.is_discriminative {
        let text = format!("This model is trained only to classify, so its {subject} nothing.");
        ui.colored_label(ui.visuals().warn_fg_color, text);
    }
}

/// Paints small text without allocating space in the layout.
pub fn caption(ui: &Ui, place: egui::Pos2, anchor: egui::Align2, text: impl ToString) {
    ui.painter().text(
        place,
        anchor,
        text,
        egui::FontId::proportional(12.0),
        ui.visuals().weak_text_color(),
    );
}

/// Formats a probability as a percentage.
pub fn percent(share: f64) -> String {
    match 100.0 * share {
        ..0.001 => "under 0.001 %".to_owned(),
        small @ ..1.0 => format!(
            "{} %",
            show_number(format!("{small:.1e}").parse().unwrap_or(small))
        ),
        percent => format!("{percent:.1} %"),
    }
}

pub fn dot(ui: &mut Ui, colour: Color32) {
    let (rect, _) = ui.allocate_exact_size(vec2(12.0, 12.0), Sense::hover());
    ui.painter().circle_filled(rect.center(), 5.5, colour);
}

/// A plot that fills the space left and that the pointer cannot move.
pub fn still_plot<'a>(ui: &Ui, id: &str) -> Plot<'a> {
    let plot = Plot::new(id)
        .min_size(vec2(30.0, 30.0))
        .height(ui.available_height().max(30.0))
        .show_background(false);
    let plot = plot
        .allow_drag(false)
        .allow_zoom(false)
        .allow_scroll(false)
        .allow_boxed_zoom(false)
        .allow_axis_zoom_drag(false);
    let axis = |axis: egui_plot::AxisHints<'a>, gap: f32| vec![axis.label_spacing(gap..=gap + 1.0)];
    let plot = plot
        .custom_x_axes(axis(
            egui_plot::AxisHints::new_x().formatter(|mark, _| show_number(mark.value)),
            30.0,
        ))
        .custom_y_axes(axis(
            egui_plot::AxisHints::new_y()
                .min_thickness(36.0)
                .formatter(|mark, _| show_number(mark.value)),
            12.0,
        ));
    let grid = ui
        .visuals()
        .widgets
        .noninteractive
        .bg_stroke
        .color
        .gamma_multiply(0.7);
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
    let step_size = [1.0, 2.0, 5.0, 10.0]
        .into_iter()
        .map(|factor| factor * power)
        .find(|&step| step >= least)
        .unwrap_or(least);
    // Stop short of the upper bound, where a label would be cut in half.
    let marks = (input.bounds.0 / step_size).ceil() as i64
        ..=((input.bounds.1 - 0.25 * least) / step_size).floor() as i64;
    marks
        .take(100)
        .map(|mark| egui_plot::GridMark {
            value: mark as f64 * step_size,
            step_size,
        })
        .collect()
}
