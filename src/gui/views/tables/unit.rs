//! One hidden unit of a table's model, for the inspector.

use crate::gui::scene::{Focus, Scene};
use crate::gui::theme::{HIGHLIGHT, colour};
use crate::gui::widgets::{named, point_at, short_text};
use egui::{Align2, Rect, Role, ScrollArea, Sense, Ui, pos2, vec2};
use rbmscope_core::dataset::Columns;
use rbmscope_core::train::Snapshot;
use rbmscope_figures::palette::{ABOUT_THRESHOLD, BLUE, VERMILION};

const LINE: f32 = 15.0;

/// A bar for each column, the largest effect first.
pub fn inspect_unit(
    ui: &mut Ui,
    scene: &Scene,
    snapshot: &Snapshot,
    columns: &Columns,
    unit: usize,
) {
    let (rbm, data) = (&snapshot.rbm, &scene.record.inputs.data);
    let effect = |column: usize| rbm.acting_link(unit, column) * columns.spread(column);
    let mut ranked: Vec<(usize, f32)> = (0..columns.len())
        .map(|column| (column, effect(column)))
        .collect();
    ranked.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
    let largest = ranked[0].1.abs().max(0.1);
    ui.small("Each column's effect. Click one to follow its link");
    ui.spacing_mut().item_spacing.y = 0.0;
    ScrollArea::vertical()
        .auto_shrink(false)
        .show_rows(ui, LINE, ranked.len(), |ui, places| {
            for &(column, effect) in &ranked[places] {
                let (rect, response) =
                    ui.allocate_exact_size(vec2(ui.available_width() - 6.0, LINE), Sense::click());
                let (name, zero) = (data.pixel_name(column), rect.left() + 0.75 * rect.width());
                if scene.pinned.pixel == Some(column) {
                    ui.painter()
                        .rect_filled(rect, 2.0, HIGHLIGHT.gamma_multiply(0.35));
                }
                short_text(
                    ui,
                    rect.left_center(),
                    Align2::LEFT_CENTER,
                    &name,
                    0.5 * rect.width(),
                );
                let bar = Rect::from_two_pos(
                    pos2(zero, rect.top() + 3.0),
                    pos2(
                        zero + 0.24 * rect.width() * effect / largest,
                        rect.bottom() - 3.0,
                    ),
                );
                let fill = match rbm.layout.units_of(column).len() {
                    1 if effect < 0.0 => BLUE,
                    1 => VERMILION,
                    _ => ABOUT_THRESHOLD.at(0.9),
                };
                match rbm.mask.get(unit, column) {
                    true => {
                        _ = ui
                            .painter()
                            .rect_filled(bar.expand2(vec2(0.5, 0.0)), 0.0, colour(fill))
                    }
                    false => crate::gui::widgets::caption(
                        ui,
                        pos2(zero, rect.center().y),
                        Align2::CENTER_CENTER,
                        "no link",
                    ),
                }
                let response = named(response, Role::Button, &format!("Link to {name}"));
                if response.hovered() || response.clicked() {
                    point_at(
                        response,
                        scene,
                        snapshot,
                        Focus {
                            unit: Some(unit),
                            pixel: Some(column),
                        },
                    );
                }
            }
        });
}
