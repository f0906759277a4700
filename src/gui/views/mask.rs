//! The Mask view: the mask as a matrix, a summary in words, and maps of how other pixels relate to the marked one.

use std::sync::Arc;

use egui::{Label, Rect, Role, Sense, Stroke, StrokeKind, Ui, vec2};

use super::Pane;
use super::look::LinkStyle;
use crate::gui::action::Focus;
use crate::gui::scene::{ByIdentity, Scene};
use crate::gui::theme::HIGHLIGHT;
use crate::gui::widgets::legend;
use crate::gui::widgets::{Picture, SheetPicture, header, named, painted, place, point_at, sheet};
use rbmscope_core::measure::locality::Locality;
use rbmscope_core::measure::unit_order::UnitOrder;
use rbmscope_core::train::Snapshot;
use rbmscope_figures::Legend;
use rbmscope_figures::{Content, Image, Lens, LinkLayout, ViewOptions, sheets};
use rbmscope_lab::experiment::View;

const GAP: f32 = 12.0;

#[derive(Default)]
pub struct MaskView {
    with_weights: bool,
    /// The matrix picture, with the unit shown in each row, a description of the mask and the legend.
    matrix: Picture<LinkStyle, (Vec<usize>, String, Legend)>,
    /// The pixel maps, with the pixel that they refer to.
    maps: SheetPicture<(ByIdentity<Snapshot>, Option<usize>, ViewOptions), usize>,
}

impl Pane for MaskView {
    fn show_model(&mut self, ui: &mut Ui, scene: &Scene, snapshot: &Arc<Snapshot>) {
        let of_weights = [Lens::Weights, Lens::Effect].contains(&scene.lens);
        let lens = match scene.lens {
            Lens::Response => Lens::Mask,
            _ if of_weights && !self.with_weights => Lens::Mask,
            lens => lens,
        };
        let look = LinkStyle::new(ui, scene, snapshot, lens);
        // Omit the maps in lessons, which refer only to the matrix, and where the view is too short to read them.
        let has_maps = !scene.in_lesson && ui.available_height() >= 240.0;
        let note = "a row for each hidden unit, and a column for each pixel";
        header(ui, scene, View::Mask, "Mask", note, |ui, _| {
            if of_weights {
                ui.checkbox(&mut self.with_weights, "weights")
                    .on_hover_text("Colour the matrix by weight.");
            }
        });
        ui.add_space(-3.0);
        ui.add(
            Label::new(
                egui::RichText::new(self.matrix.about().map_or(" ", |(_, words, _)| words)).small(),
            )
            .wrap(),
        );
        if !has_maps {
            return self.matrix(ui, scene, look);
        }
        ui.horizontal(|ui| {
            self.matrix
                .about()
                .iter()
                .for_each(|(.., of_matrix)| legend(ui, of_matrix))
        });
        let room = ui.available_rect_before_wrap();
        let (matrix, maps) = if room.height() > 0.6 * room.width() {
            let (above, below) = room.split_top_bottom_at_y(
                room.bottom() - (room.width() / 3.0 + 40.0).min(0.45 * room.height()),
            );
            (above, below.with_min_y(below.top() + GAP))
        } else {
            let width = (3.0 * (room.height() - 36.0))
                .max(260.0)
                .min(0.56 * room.width());
            let (left, right) = room.split_left_right_at_x(room.right() - width - GAP);
            (left, right.with_min_x(right.left() + GAP))
        };
        place(ui, matrix, "matrix", |ui| self.matrix(ui, scene, look));
        place(ui, maps, "maps", |ui| {
            ui.small("How many units see each pixel, and which pixels go with the marked one");
            self.maps(ui, scene, snapshot)
        });
    }
}

impl MaskView {
    fn matrix(&mut self, ui: &mut Ui, scene: &Scene, look: LinkStyle) {
        let (snapshot, shape) = (look.snapshot.0.clone(), look.viewing.shape);
        look.offer(scene, "Mask", LinkLayout::Matrix, look.usual_order());
        let (rect, response) = ui.allocate_exact_size(ui.available_size(), Sense::click());
        let response = named(response, Role::Image, "Mask matrix");
        let paint = move |look: LinkStyle| {
            let rbm = &look.snapshot.0.rbm;
            let units = match look.usual_order() {
                UnitOrder::Place => look.viewing.in_reading_order(&look.steady.0.rbm),
                _ => (0..rbm.hidden()).collect(),
            };
            let pixels: Vec<usize> = (0..shape.pixels())
                .map(|place| shape.pixel_at(place))
                .collect();
            let (image, legend) = look.paint(|painter| {
                (
                    Image::from_fn(pixels.len(), units.len(), |place, row| {
                        painter.colour(units[row], pixels[place])
                    }),
                    painter.legend,
                )
            });
            (
                image,
                (
                    units,
                    Locality::of(&rbm.mask, shape).describe(shape),
                    legend,
                ),
            )
        };
        let Some(drawn) = self.matrix.update(ui, look, &scene.wake, paint) else {
            return;
        };
        drawn.fill(ui, rect);

        let (units, focus) = (&drawn.about.0, scene.focus());
        let cell = rect.size() / vec2(shape.pixels() as f32, units.len() as f32);
        let row = units
            .iter()
            .position(|&unit| Some(unit) == focus.unit)
            .map(|row| {
                Rect::from_min_size(
                    rect.min + vec2(0.0, row as f32 * cell.y),
                    vec2(rect.width(), cell.y),
                )
            });
        let column = focus.pixel.map(|pixel| {
            Rect::from_min_size(
                rect.min + vec2(shape.place_of(pixel) as f32 * cell.x, 0.0),
                vec2(cell.x, rect.height()),
            )
        });
        for line in row.into_iter().chain(column) {
            ui.painter()
                .rect_stroke(line, 0.0, Stroke::new(1.5, HIGHLIGHT), StrokeKind::Outside);
        }
        if let Some(at) = response
            .hover_pos()
            .map(|pointer| (pointer - rect.min) / cell)
        {
            let focus = Focus {
                unit: Some(units[(at.y as usize).min(units.len() - 1)]),
                pixel: Some(shape.pixel_at((at.x as usize).min(shape.pixels() - 1))),
            };
            point_at(response, scene, &snapshot, focus);
        }
    }

    fn maps(&mut self, ui: &mut Ui, scene: &Scene, snapshot: &Arc<Snapshot>) {
        let key = (
            ByIdentity(snapshot.clone()),
            scene.focus().pixel,
            scene.viewing(ui),
        );
        let paint = |(ByIdentity(snapshot), pixel, viewing): (
            ByIdentity<Snapshot>,
            Option<usize>,
            ViewOptions,
        )| {
            let pixel = pixel.unwrap_or_else(|| viewing.busiest_pixel());
            painted(sheets::pixel_maps(&snapshot.rbm, pixel, &viewing), pixel)
        };
        let Some(drawn) = self.maps.update(ui, key, &scene.wake, paint) else {
            return;
        };
        let (maps, pixel) = drawn.about;
        scene.offer("Pixel maps", || Content::Sheet(maps.clone()));
        let shown = sheet(ui, scene, "Pixel maps", &drawn);
        (1..maps.tiles.len()).for_each(|tile| shown.grid.mark_pixel(ui, tile, *pixel));
        shown.point_at(scene, snapshot, |_| None);
    }
}
