//! One tile for each hidden unit, in the image's shape.

use std::ops::Range;
use std::sync::Arc;

use egui::scroll_area::ScrollSource;
use egui::{Align, Layout, Role, ScrollArea, Sense, Ui, vec2};
use rbmscope_core::measure::unit_order::UnitOrder;
use rbmscope_core::train::Snapshot;
use rbmscope_figures::{Image, Legend, Lens, LinkLayout};
use rbmscope_lab::experiment::View;
use serde::{Deserialize, Serialize};

use super::Pane;
use super::look::{LinkStyle, choose_lens};
use crate::gui::action::{DisplayChange, Focus};
use crate::gui::scene::Scene;
use crate::gui::widgets::{Painting, Picture, TileGrid, choose, header, legend, named, point_at};

/// Pixels smaller than this are hard to read, so by default the tiles scroll instead.
const SMALLEST_SCALE: f32 = 2.5;
/// The smallest pixel size in a lesson or a presentation.
const SMALLEST_PLAIN_SCALE: f32 = 3.5;

/// The range has the positions of the visible tiles. The array has the number of tiles on a screen and the
/// number of columns.
type FiltersKey = (LinkStyle, UnitOrder, Range<usize>, [usize; 2]);

/// The tiles that a picture holds.
#[derive(Serialize, Deserialize)]
pub struct Page {
    first: usize,
    columns: usize,
    units: Vec<usize>,
    legend: Legend,
}

#[derive(Default)]
pub struct Filters {
    /// The order of the units. `None` picks an order that suits the data.
    order: Option<UnitOrder>,
    /// Screen points for each pixel. `None` fits the tiles to the available space.
    scale: Option<f32>,
    picture: Picture<FiltersKey, Page>,
}

impl Pane for Filters {
    fn show_model(&mut self, ui: &mut Ui, scene: &Scene, snapshot: &Arc<Snapshot>) {
        let note = format!("{}, seed {}", scene.arm_name(), scene.key().seed);
        let look = LinkStyle::new(ui, scene, snapshot, scene.lens);
        let mut order = self.order.unwrap_or(look.usual_order());
        header(ui, scene, View::Filters, "Filters", &note, |ui, scene| {
            let orders = [
                (UnitOrder::Place, "By place"),
                (UnitOrder::Number, "In order"),
                (UnitOrder::Degree, "By degree"),
                (UnitOrder::Size, "By size"),
                (UnitOrder::Change, "By change"),
            ];
            if choose(
                ui,
                "Sort the units",
                &mut order,
                orders.map(|(order, name)| (order, name.to_owned())),
            ) {
                self.order = Some(order);
            }
            choose_lens(ui, scene, snapshot);
        });
        look.offer(scene, "Filters", LinkLayout::Tiles, order);
        let (hidden, mut room) = (snapshot.rbm.hidden(), ui.available_rect_before_wrap());
        room.max -= vec2(6.0, 24.0);
        let fitting = TileGrid::fitting(room, scene.shape(), hidden).scale();
        let smallest = if scene.is_plain() {
            SMALLEST_PLAIN_SCALE
        } else {
            SMALLEST_SCALE
        };
        let is_table = scene.shape().is_strip();
        let mut grid = match is_table {
            true => TileGrid::stacked(room, scene.shape(), hidden),
            false => TileGrid::new(
                room,
                scene.shape(),
                self.scale.unwrap_or(fitting.max(smallest)),
            ),
        };
        let mut zoom = if ui.rect_contains_pointer(room) {
            ui.input(|input| input.zoom_delta())
        } else {
            1.0
        };
        let area = ScrollArea::vertical()
            .max_height(room.height())
            .min_scrolled_height(10.0)
            .auto_shrink(false)
            .scroll_source(ScrollSource::ALL);
        area.show_viewport(ui, |ui, viewport| {
            let (rect, response) =
                ui.allocate_exact_size(vec2(room.width(), grid.height(hidden)), Sense::click());
            grid.origin = rect.min.round();
            let row_at = |y: f32| (y / grid.pitch().y).max(0.0) as usize;
            let places = (row_at(viewport.top()) * grid.columns).min(hidden - 1)
                ..((row_at(viewport.bottom()) + 1) * grid.columns).min(hidden);
            let key = (look, order, places, [grid.capacity(room), grid.columns]);
            self.tiles(
                ui,
                scene,
                key,
                grid,
                named(response, Role::Image, "Filter tiles"),
            );
        });
        ui.horizontal(|ui| {
            self.picture
                .about()
                .into_iter()
                .for_each(|page| legend(ui, &page.legend));
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                for (sign, name, factor) in [
                    ("+", "Larger tiles", 1.5),
                    ("−", "Smaller tiles", 1.0 / 1.5),
                ]
                .into_iter()
                .filter(|_| !is_table)
                {
                    zoom *= if named(ui.small_button(sign), Role::Button, name)
                        .on_hover_text(name)
                        .clicked()
                    {
                        factor
                    } else {
                        1.0
                    };
                }
                lens_note(ui, scene, snapshot);
            });
        });
        if zoom != 1.0 {
            self.scale = Some(
                (self.scale.unwrap_or(grid.scale()) * zoom)
                    .min(room.width() / scene.shape().width as f32)
                    .max(fitting.min(1.0)),
            );
        }
    }
}

impl Filters {
    fn tiles(
        &mut self,
        ui: &Ui,
        scene: &Scene,
        key: FiltersKey,
        grid: TileGrid,
        response: egui::Response,
    ) {
        let snapshot = &key.0.snapshot.0.clone();
        let drawn = self
            .picture
            .update_in_worker(ui, key, &scene.wake, |key| key, PaintFilters);
        let Some(drawn) = drawn else { return };
        let (page, focus) = (drawn.about, scene.focus());
        drawn.tiles(ui, page.units.len(), page.columns, |tile| {
            grid.tile(page.first + tile)
        });
        for (&unit, place) in page.units.iter().zip(page.first..) {
            if focus.unit == Some(unit) || scene.pinned.unit == Some(unit) {
                grid.mark_tile(ui, place);
            }
            if let Some(pixel) = focus
                .pixel
                .filter(|_| focus.unit.is_none_or(|focused| focused == unit))
            {
                grid.mark_pixel(ui, place, pixel);
            }
        }
        let hit = response.hover_pos().and_then(|pointer| grid.hit(pointer));
        if let Some((&unit, pixel)) = hit.and_then(|(place, pixel)| {
            Some((page.units.get(place.checked_sub(page.first)?)?, pixel))
        }) {
            // If pixels are too small to aim at, the pointer selects the whole unit.
            point_at(
                response,
                scene,
                snapshot,
                Focus {
                    unit: Some(unit),
                    pixel: (grid.scale() >= 4.0).then_some(pixel),
                },
            );
        }
    }
}

fn lens_note(ui: &mut Ui, scene: &Scene, snapshot: &Snapshot) {
    let note = match scene.lens {
        Lens::Change => {
            if ui
                .small_button("From here")
                .on_hover_text(
                    "Measure change from the moment shown. Rewind first to choose an earlier one.",
                )
                .clicked()
            {
                scene.display(DisplayChange::MeasureSince(snapshot.rows));
            }
            format!(
                "since epoch {}",
                scene.epoch_text(scene.moment_at(scene.since).map_or(0, |moment| moment.rows))
            )
        }
        Lens::Strength if snapshot.scores().is_none() => {
            "Set the mask's rule to NCG to see strengths".to_owned()
        }
        _ if scene.is_plain() => return,
        _ => "Click a hidden unit to inspect it".to_owned(),
    };
    ui.add(egui::Label::new(egui::RichText::new(note).small().weak()).truncate());
}

/// Paints one page of units.
pub struct PaintFilters;

impl Painting for PaintFilters {
    type Input = FiltersKey;
    type About = Page;

    fn paint((look, order, places, [page, columns]): Self::Input) -> (Image, Self::About) {
        let units = match order {
            UnitOrder::Place => look.viewing.in_pages(&look.steady.0.rbm, page, columns),
            _ => order.sort(&look.snapshot.0.rbm, &look.since.0.rbm),
        };
        let units = units[places.clone()].to_vec();
        look.paint(|painter| {
            let image = Image::tiles(look.viewing.shape, units.len(), columns, |tile, pixel| {
                painter.colour(units[tile], pixel)
            });
            (
                image,
                Page {
                    first: places.start,
                    columns,
                    units,
                    legend: painter.legend,
                },
            )
        })
    }
}
