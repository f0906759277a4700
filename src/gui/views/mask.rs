//! The mask as a matrix, and the map of how many units use each pixel.

use std::sync::Arc;

use egui::{Rect, Role, Sense, Stroke, StrokeKind, Ui, vec2};

use super::filters::Look;
use crate::experiment::View;
use crate::gui::action::Focus;
use crate::gui::scene::{Same, Scene};
use crate::gui::theme::HIGHLIGHT;
use crate::gui::widgets::{Picture, TileGrid, header, named, place, point_at};
use crate::picture::palette::AMOUNT;
use crate::picture::{Image, Lens};
use crate::train::Snapshot;

#[derive(Default)]
pub struct MaskView {
    with_weights: bool,
    matrix: Picture<Look>,
    /// With the fewest and the most units at a pixel, and the share of links present.
    usage: Picture<Same<Snapshot>, (u32, u32, f64)>,
}

impl MaskView {
    pub fn ui(&mut self, ui: &mut Ui, scene: &Scene, snapshot: &Arc<Snapshot>) {
        let room = ui.available_rect_before_wrap();
        let side = (room.height() - 40.0).min(0.35 * room.width()).max(116.0);
        // A narrow matrix needs all the room.
        let has_room = room.width() > 460.0 || !scene.is_plain();
        let (left, right) =
            room.split_left_right_at_x(room.right() - if has_room { side } else { 0.0 });
        place(ui, left.with_max_x(left.right() - 14.0), "matrix", |ui| {
            let share = self.usage.about().map_or(String::new(), |(_, _, share)| {
                format!(" · {:.1} % of links", 100.0 * share)
            });
            header(
                ui,
                scene,
                View::Mask,
                "Mask",
                &format!("a row for each unit, a column for each pixel{share}"),
                |ui, scene| {
                    if scene.lens == Lens::Weights {
                        ui.checkbox(&mut self.with_weights, "weights")
                            .on_hover_text("Colour the matrix by weight.");
                    }
                },
            );
            self.matrix(ui, scene, snapshot);
        });
        if has_room {
            place(ui, right, "usage", |ui| self.usage(ui, scene, snapshot));
        }
    }

    fn matrix(&mut self, ui: &mut Ui, scene: &Scene, snapshot: &Arc<Snapshot>) {
        let (hidden, pixels) = (snapshot.rbm.hidden(), snapshot.rbm.layout.pixels());
        let look = Look::new(
            ui,
            scene,
            snapshot,
            if scene.lens == Lens::Weights && !self.with_weights {
                Lens::Mask
            } else {
                scene.lens
            },
        );
        look.offer(scene, "Mask", None);
        let (rect, response) = ui.allocate_exact_size(ui.available_size(), Sense::click());
        let response = named(response, Role::Image, "Mask matrix");
        let paint = move |look: Look| {
            (
                look.paint(|painter| {
                    Image::from_fn(pixels, hidden, |pixel, unit| painter.colour(unit, pixel))
                }),
                (),
            )
        };
        self.matrix
            .update(ui, look, &scene.wake, paint)
            .into_iter()
            .for_each(|drawn| drawn.fill(ui, rect));

        let (cell, focus) = (
            rect.size() / vec2(pixels as f32, hidden as f32),
            scene.focus(),
        );
        let row = focus.unit.map(|unit| {
            Rect::from_min_size(
                rect.min + vec2(0.0, unit as f32 * cell.y),
                vec2(rect.width(), cell.y),
            )
        });
        let column = focus.pixel.map(|pixel| {
            Rect::from_min_size(
                rect.min + vec2(pixel as f32 * cell.x, 0.0),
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
            point_at(
                response,
                scene,
                snapshot,
                Focus {
                    unit: Some((at.y as usize).min(hidden - 1)),
                    pixel: Some((at.x as usize).min(pixels - 1)),
                },
            );
        }
    }

    fn usage(&mut self, ui: &mut Ui, scene: &Scene, snapshot: &Arc<Snapshot>) {
        ui.horizontal(|ui| ui.small("Units using each pixel"));
        let (shape, room) = (scene.shape(), ui.available_rect_before_wrap());
        let grid = TileGrid::fitting(room.with_max_y(room.bottom() - 16.0), shape, 1);
        let response = named(
            ui.allocate_rect(grid.tile(0), Sense::click()),
            Role::Image,
            "Pixel use",
        );
        let drawn = self.usage.update(
            ui,
            Same(snapshot.clone()),
            &scene.wake,
            move |Same(snapshot)| {
                let users = snapshot.rbm.mask.pixel_use(shape[0] * shape[1]);
                let (low, high) = (
                    users.iter().copied().min().unwrap_or(0),
                    users.iter().copied().max().unwrap_or(0),
                );
                let share = users.iter().copied().map(f64::from).sum::<f64>()
                    / (users.len() * snapshot.rbm.hidden()) as f64;
                let level = |pixel: usize| {
                    if high == low {
                        0.5
                    } else {
                        (users[pixel] - low) as f32 / (high - low) as f32
                    }
                };
                (
                    Image::tiles(shape, 1, 1, |_, pixel| AMOUNT.at(level(pixel))),
                    (low, high, share),
                )
            },
        );
        if let Some(drawn) = drawn {
            drawn.fill(ui, grid.tile(0));
            let (low, high, _) = *drawn.about;
            ui.small(if low == high {
                format!("{low} at every pixel")
            } else {
                format!("dark {low}, bright {high}")
            });
        }
        scene
            .focus()
            .pixel
            .into_iter()
            .for_each(|pixel| grid.mark_pixel(ui, 0, pixel));
        if let Some((_, pixel)) = response.hover_pos().and_then(|pointer| grid.hit(pointer)) {
            point_at(
                response,
                scene,
                snapshot,
                Focus {
                    unit: None,
                    pixel: Some(pixel),
                },
            );
        }
    }
}
