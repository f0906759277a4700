//! Small parts that several panels use.

mod brush;
mod cells;
mod choice;
mod control;
mod distribution;
mod figure_plot;
mod header;
mod heatmap;
mod key_cursor;
mod link_map;
mod logo;
mod name;
mod picture;
mod pointer_tip;
mod rows;
mod sheet;
mod tile_grid;

use egui::{Align, Color32, Layout, Rect, Sense, Ui, UiBuilder, vec2};

pub use brush::Brush;
pub use cells::{cells, grey};
pub use choice::{choose, segmented};
pub use control::control;
pub use distribution::DistributionPlot;
pub use figure_plot::FigurePlot;
pub use header::{header, header_with_options};
pub use heatmap::{heatmap, short_text};
pub use key_cursor::key_cursor;
pub use link_map::{link_map, room_for_units};
pub use logo::{logo, site_numbers};
pub use name::named;
pub use picture::{Drawn, Paint, Painting, Picture, colour_image, legend, point_at};
pub use pointer_tip::PointerTip;
pub use rows::text_rows;
pub use sheet::{SheetPicture, painted, sheet, sheet_of};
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
pub fn warn_if_discriminative(ui: &mut Ui, snapshot: &Snapshot, subject: &str) {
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
        0.0 => "0 %".to_owned(),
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
