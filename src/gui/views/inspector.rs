//! The inspector for what is pinned: a unit's history, a link's history, or the number of units linked to a pixel.

use std::sync::Arc;

use egui::{Align, Align2, FontId, Layout, Role, Sense, Ui, vec2};
use rbmscope_core::dataset::{Dataset, ImageShape};
use rbmscope_core::measure::wiring::most_exciting;
use rbmscope_core::train::Snapshot;
use rbmscope_figures::figure::Figure;
use rbmscope_figures::{Content, Image, Lens, Painter, ViewOptions, charts};

use super::Pane;
use super::link::LinkView;
use super::look::LinkStyle;
use crate::gui::action::{DisplayChange, Focus};
use crate::gui::scene::{ByIdentity, Scene};
use crate::gui::widgets::{FigurePlot, Painting, Picture, TileGrid, named, place, point_at};
use rbmscope_core::kernel::BitRows;
use rbmscope_figures::tables::describe_unit;

const STRIP_TILES: usize = 8;

#[derive(Default)]
pub struct Inspector {
    tile: Picture<(LinkStyle, usize)>,
    through_time: Picture<(Vec<ByIdentity<Snapshot>>, usize, Lens, ViewOptions)>,
    exciting: Picture<(ByIdentity<Snapshot>, usize, ImageShape), usize>,
    link: LinkView,
}

impl Pane for Inspector {
    fn show_model(&mut self, ui: &mut Ui, scene: &Scene, snapshot: &Arc<Snapshot>) {
        if scene.pinned == Focus::default() {
            ui.weak("Click a unit or a link to inspect it here.");
            return;
        }
        let Focus { unit, pixel } = scene.pinned;
        let pixel_name = scene.record.inputs.data.pixel_name(pixel.unwrap_or(0));
        ui.horizontal(|ui| {
            ui.heading(match (unit, pixel) {
                (Some(unit), Some(_)) => format!("Link from unit {unit} to {pixel_name:.40}"),
                (Some(unit), None) => format!("Unit {unit}"),
                (None, _) => format!("Links to {pixel_name:.40}"),
            });
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                if ui
                    .button("Unpin")
                    .on_hover_text("Close the inspector (Esc).")
                    .clicked()
                {
                    scene.display(DisplayChange::Pin(Focus::default()));
                }
                if unit.is_some()
                    && pixel.is_some()
                    && ui
                        .button("Whole unit")
                        .on_hover_text("Inspect this link's hidden unit.")
                        .clicked()
                {
                    scene.display(DisplayChange::Pin(Focus { unit, pixel: None }));
                }
            });
        });
        let Some(unit) = unit else {
            let pixel = pixel.unwrap_or(0);
            ui.small("Hidden units linked to it");
            return over_time(
                ui,
                scene,
                charts::links_of_pixel(&scene.record, scene.run, &scene.timeline, pixel),
            );
        };
        let room = ui.available_rect_before_wrap();
        let (left, right) = room.split_left_right_at_x(
            room.left()
                + if scene.columns().is_some() {
                    0.42 * room.width()
                } else {
                    (room.height() - 20.0).min(0.28 * room.width())
                },
        );
        place(ui, left, "tile", |ui| match scene.columns() {
            Some(columns) => super::tables::inspect_unit(ui, scene, snapshot, columns, unit),
            None => self.large_tile(ui, scene, snapshot, unit),
        });
        place(
            ui,
            right.with_min_x(right.left() + 12.0),
            "story",
            |ui| match pixel {
                Some(pixel) => self.link.ui(ui, scene, snapshot, [unit, pixel]),
                None => {
                    match scene.columns() {
                        Some(columns) => {
                            _ = ui.label(format!(
                                "It turns on for: {}.",
                                describe_unit(&snapshot.rbm, columns, unit)
                            ))
                        }
                        None => self.unit(ui, scene, snapshot, unit),
                    }
                    ui.small(format!(
                        "Its links by epoch: {} now",
                        snapshot.rbm.degree(unit)
                    ));
                    over_time(
                        ui,
                        scene,
                        charts::links_of_unit(&scene.record, scene.run, &scene.timeline, unit),
                    );
                }
            },
        );
    }
}

impl Inspector {
    pub const HEIGHT: f32 = 264.0;

    fn large_tile(&mut self, ui: &mut Ui, scene: &Scene, snapshot: &Arc<Snapshot>, unit: usize) {
        let (room, shape) = (ui.available_rect_before_wrap(), scene.shape());
        let grid = TileGrid::fitting(room.with_max_y(room.bottom() - 18.0), shape, 1);
        let response = named(
            ui.allocate_rect(grid.tile(0), Sense::click()),
            Role::Image,
            "Pinned unit",
        );
        let paint = move |(look, unit): (LinkStyle, usize)| {
            (
                look.paint(|painter| {
                    Image::tiles(shape, 1, 1, |_, pixel| painter.colour(unit, pixel))
                }),
                (),
            )
        };
        let key = (LinkStyle::new(ui, scene, snapshot, scene.lens), unit);
        self.tile
            .update(ui, key, &scene.wake, paint)
            .into_iter()
            .for_each(|drawn| drawn.fill(ui, grid.tile(0)));
        [scene.pinned.pixel, scene.hovered.pixel]
            .into_iter()
            .flatten()
            .for_each(|pixel| grid.mark_pixel(ui, 0, pixel));
        ui.small("Click a link to follow it");
        if let Some((_, pixel)) = response.hover_pos().and_then(|pointer| grid.hit(pointer)) {
            point_at(
                response,
                scene,
                snapshot,
                Focus {
                    unit: Some(unit),
                    pixel: Some(pixel),
                },
            );
        }
    }

    fn unit(&mut self, ui: &mut Ui, scene: &Scene, snapshot: &Arc<Snapshot>, unit: usize) {
        let (shape, data) = (scene.shape(), scene.record.inputs.data.clone());
        let strip = |ui: &mut Ui, title: &str, extra: f32| {
            ui.small(title);
            let grid = TileGrid::row(ui.available_rect_before_wrap(), shape, STRIP_TILES, 42.0);
            ui.add_space(grid.size.y + extra);
            grid
        };
        ui.spacing_mut().item_spacing.y = 1.0;
        let grid = strip(ui, "Its filter by epoch", 15.0);
        let moments = (0..STRIP_TILES).map(|tile| {
            ByIdentity(
                scene.timeline[tile * (scene.timeline.len() - 1) / (STRIP_TILES - 1)].clone(),
            )
        });
        let moments: Vec<ByIdentity<Snapshot>> = moments.collect();
        for (tile, moment) in moments.iter().enumerate() {
            let place = grid.tile(tile).center_bottom() + vec2(0.0, 1.0);
            let epoch = scene.record.inputs.epoch_at(moment.0.rows);
            let text = if epoch < 10.0 {
                format!("{epoch:.1}")
            } else {
                format!("{epoch:.0}")
            };
            ui.painter().text(
                place,
                Align2::CENTER_TOP,
                text,
                FontId::proportional(10.0),
                ui.visuals().weak_text_color(),
            );
        }
        let drawn = self.through_time.update(
            ui,
            (moments, unit, scene.lens, scene.viewing(ui)),
            &scene.wake,
            move |(moments, unit, lens, viewing)| {
                let painters: Vec<Painter<'_>> = moments
                    .iter()
                    .map(|moment| Painter::new(lens, &moment.0, &moments[0].0, &viewing))
                    .collect();
                (
                    Image::tiles(shape, STRIP_TILES, STRIP_TILES, |tile, pixel| {
                        painters[tile].colour(unit, pixel)
                    }),
                    (),
                )
            },
        );
        drawn
            .into_iter()
            .for_each(|drawn| drawn.tiles(ui, STRIP_TILES, STRIP_TILES, |tile| grid.tile(tile)));

        if data.has_rows() {
            let grid = strip(ui, "The data rows that excite it most", 3.0);
            let drawn = self.exciting.update_in_worker(
                ui,
                (ByIdentity(snapshot.clone()), unit, shape),
                &scene.wake,
                |key| (key, ByIdentity(data)),
                PaintExcitingRows,
            );
            drawn.into_iter().for_each(|drawn| {
                drawn.tiles(ui, *drawn.about, STRIP_TILES, |tile| grid.tile(tile))
            });
        }
    }
}

/// A small plot of one number over the kept moments.
fn over_time(ui: &mut Ui, scene: &Scene, figure: Figure) {
    scene.offer(&figure.y.label, || Content::Plot(figure.clone()));
    ui.add_space(5.0);
    FigurePlot::new(&figure, "over time", scene).show(ui);
}

/// Paints the training rows that give a unit its largest input.
pub struct PaintExcitingRows;

impl Painting for PaintExcitingRows {
    type Input = (
        (ByIdentity<Snapshot>, usize, ImageShape),
        ByIdentity<Dataset>,
    );
    type About = usize;

    fn paint(
        ((ByIdentity(snapshot), unit, shape), ByIdentity(data)): Self::Input,
    ) -> (Image, Self::About) {
        let of_rows = |rows: &BitRows| {
            let exciting = most_exciting(&snapshot.rbm, unit, rows, STRIP_TILES).into_iter();
            exciting.map(|row| rows.values(row)).collect()
        };
        let rows: Vec<Vec<f32>> = data.training_bits().map(of_rows).unwrap_or_default();
        (Image::greys(shape, &rows, STRIP_TILES), rows.len())
    }
}
