//! The probability of each valid image of bars and stripes.

use crate::gui::theme::{ACCENT, colour};
use crate::gui::widgets::{PointerTip, caption, cells, grey, named, percent};
use egui::{Align2, Rect, Role, Sense, Ui, pos2, vec2};
use rbmscope_core::dataset::ImageShape;
use rbmscope_core::measure::exact_distribution::ExactDistribution;
use rbmscope_figures::palette::GREY;

/// Shows the total probability of the valid images, and a bar for each. A click on a bar puts its image on the
/// visible units.
pub(super) fn probabilities(
    ui: &mut Ui,
    shape: ImageShape,
    whole: &ExactDistribution,
    shown: &mut Vec<bool>,
) {
    let (count, on_valid) = (whole.valid.len(), whole.on_valid());
    let others = 2_f64.powi(shape.pixels() as i32) - count as f64;
    let others = if others < 1e5 {
        format!("the other {others}")
    } else {
        "all the rest".to_owned()
    };
    ui.strong(format!(
        "The {count} valid images get {} of the chance, and {others} get {}",
        percent(on_valid),
        percent((1.0 - on_valid).max(0.0))
    ));
    let (whole_bar, _) = ui.allocate_exact_size(vec2(ui.available_width(), 10.0), Sense::hover());
    ui.painter()
        .rect_filled(whole_bar, 0.0, colour(GREY).gamma_multiply(0.5));
    ui.painter().rect_filled(
        whole_bar.with_max_x(whole_bar.lerp_inside(vec2(on_valid as f32, 0.0)).x),
        0.0,
        ACCENT,
    );
    ui.add_space(6.0);
    let (room, response) = ui.allocate_exact_size(ui.available_size(), Sense::click());
    let response = named(response, Role::Image, "Probability of each valid image");
    let bars = room.with_min_x(room.left() + 48.0);
    let (columns, lines) = (count.min(32), count.div_ceil(32));
    let slot = vec2(bars.width() / columns as f32, bars.height() / lines as f32);
    let (side, top) = (
        (slot.x - 4.0).min(30.0),
        whole
            .valid
            .iter()
            .map(|(_, p)| *p)
            .fold(2.0 / count as f64, f64::max),
    );
    for line in 0..lines {
        let ceiling = bars.top() + line as f32 * slot.y;
        for (y, chance) in [(ceiling, top), (ceiling + slot.y - side - 6.0, 0.0)] {
            ui.painter().hline(
                bars.x_range(),
                y,
                ui.visuals().widgets.noninteractive.bg_stroke,
            );
            caption(
                ui,
                pos2(bars.left() - 4.0, y + 3.0),
                Align2::RIGHT_CENTER,
                if chance > 0.0 {
                    percent(chance)
                } else {
                    "0".to_owned()
                },
            );
        }
    }
    for (index, (image, probability)) in whole.valid.iter().enumerate() {
        let place = Rect::from_min_size(
            bars.min + vec2((index % columns) as f32, (index / columns) as f32) * slot,
            slot,
        );
        let tile = Rect::from_center_size(
            place.center_bottom() - vec2(0.0, side / 2.0 + 3.0),
            egui::Vec2::splat(side),
        );
        let column = tile.with_min_y(place.top()).with_max_y(tile.top() - 3.0);
        ui.painter().rect_filled(
            column.with_min_y(column.bottom() - 1.0 - (probability / top) as f32 * column.height()),
            0.0,
            ACCENT,
        );
        cells(ui, tile, shape, |pixel| grey(image[pixel]));
        if response
            .hover_pos()
            .is_some_and(|pointer| place.contains(pointer))
        {
            if response.clicked() {
                *shown = image.iter().map(|&value| value > 0.5).collect();
            }
            response.tip(format!("{}. Click to try it", percent(*probability)));
        }
    }
}
