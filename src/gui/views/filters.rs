//! One tile for each hidden unit, in the image's shape.

use std::ops::Range;
use std::sync::Arc;

use egui::{Align, Layout, Role, ScrollArea, Sense, Ui, scroll_area::ScrollSource, vec2};

use crate::experiment::View;
use crate::gui::action::{DisplayChange, Focus};
use crate::gui::scene::{Same, Scene};
use crate::gui::widgets::{Picture, TileGrid, choose, header, legend, named, point_at, segmented};

use crate::measure::wiring::UnitOrder;
use crate::picture::{Content, Image, Legend, Lens, LinkPicture, Painter};
use crate::train::Snapshot;

/// Pixels smaller than this are hard to read, so by default the tiles scroll instead.
const SMALLEST_SCALE: f32 = 2.0;

/// All that the colour of a link depends on.
#[derive(Clone, PartialEq)]
pub struct Look {
    pub snapshot: Same<Snapshot>,
    pub since: Same<Snapshot>,
    pub lens: Lens,
    trial_threshold: Option<f64>,
    dark: bool,
}

impl Look {
    pub fn new(ui: &Ui, scene: &Scene, snapshot: &Arc<Snapshot>, lens: Lens) -> Self {
        let since = Same(scene.moment_at(scene.since).unwrap_or(snapshot).clone());
        Self {
            snapshot: Same(snapshot.clone()),
            since,
            lens,
            trial_threshold: scene.trial_threshold,
            dark: ui.visuals().dark_mode,
        }
    }

    /// `tiles` is the order of the filters, or `None` for the matrix.
    pub fn offer(&self, scene: &Scene, name: &str, tiles: Option<UnitOrder>) {
        scene.offer(name, || {
            let links = LinkPicture::of(&scene.record, scene.run, self.snapshot.0.clone());
            Content::Links(links.seen_as(tiles, self.lens).since(self.since.0.clone()))
        });
    }

    pub fn paint<T>(&self, paint: impl FnOnce(Painter<'_>) -> T) -> T {
        let snapshot = &self.snapshot.0;
        match self
            .trial_threshold
            .and_then(|threshold| snapshot.mask_at(threshold))
        {
            Some(after) => paint(Painter::change(
                &snapshot.rbm.mask,
                &after,
                ["would be added", "would be cut", "stays"],
                self.dark,
            )),
            None => paint(Painter::new(self.lens, snapshot, &self.since.0, self.dark)),
        }
    }
}

/// The tiles that a picture holds.
struct Sheet {
    first: usize,
    columns: usize,
    units: Vec<usize>,
    legend: Legend,
}

#[derive(Default)]
pub struct Filters {
    order: UnitOrder,
    /// Points for a pixel; `None` fits the room.
    scale: Option<f32>,
    picture: Picture<(Look, UnitOrder, Range<usize>, usize), Sheet>,
}

impl Filters {
    pub fn ui(&mut self, ui: &mut Ui, scene: &Scene, snapshot: &Arc<Snapshot>) {
        let note = format!("{}, seed {}", scene.arm_name(), scene.key().seed);
        header(ui, scene, View::Filters, "Filters", &note, |ui, scene| {
            let orders = [
                (UnitOrder::Number, "In order"),
                (UnitOrder::Degree, "By degree"),
                (UnitOrder::Size, "By size"),
                (UnitOrder::Change, "By change"),
            ];
            choose(
                ui,
                "Sort the units",
                &mut self.order,
                orders.map(|(order, name)| (order, name.to_owned())),
            );
            let words = snapshot.rule.words_or_usual();
            let title = words.title();
            let lenses = [
                (
                    Lens::Weights,
                    "Weights",
                    "Each unit's weights, with absent links in grey.",
                ),
                (Lens::Mask, "Links", "Which links are present."),
                (Lens::Strength, title.as_str(), words.about_scores),
                (
                    Lens::Change,
                    "Change",
                    "The links added and removed since a chosen moment.",
                ),
                (Lens::Flips, "Flips", "How often each link has switched."),
            ];
            let mut lens = scene.lens;
            segmented(ui, &mut lens, &lenses);
            if lens != scene.lens {
                scene.display(DisplayChange::Lens(lens));
            }
        });
        let (hidden, mut room) = (snapshot.rbm.hidden(), ui.available_rect_before_wrap());
        room.max -= vec2(6.0, 24.0);
        let fitting = TileGrid::fitting(room, scene.shape(), hidden).scale();
        let mut grid = TileGrid::new(
            room,
            scene.shape(),
            self.scale.unwrap_or(fitting.max(SMALLEST_SCALE)),
        );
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
            self.tiles(
                ui,
                scene,
                snapshot,
                grid,
                places,
                named(response, Role::Image, "Filter tiles"),
            );
        });
        ui.horizontal(|ui| {
            self.picture
                .about()
                .into_iter()
                .for_each(|sheet| legend(ui, &sheet.legend));
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                for (sign, name, factor) in [
                    ("+", "Larger tiles", 1.5),
                    ("−", "Smaller tiles", 1.0 / 1.5),
                ] {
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
                    .min(room.width() / scene.shape()[0] as f32)
                    .max(fitting.min(1.0)),
            );
        }
    }

    fn tiles(
        &mut self,
        ui: &Ui,
        scene: &Scene,
        snapshot: &Arc<Snapshot>,
        grid: TileGrid,
        places: Range<usize>,
        response: egui::Response,
    ) {
        let key = (
            Look::new(ui, scene, snapshot, scene.lens),
            self.order,
            places,
            grid.columns,
        );
        key.0.offer(scene, "Filters", Some(self.order));
        let drawn = self.picture.update(
            ui,
            key,
            &scene.wake,
            move |(look, order, places, columns)| {
                let units =
                    order.sort(&look.snapshot.0.rbm, &look.since.0.rbm)[places.clone()].to_vec();
                look.paint(|painter| {
                    let image = Image::tiles(grid.shape, units.len(), columns, |tile, pixel| {
                        painter.colour(units[tile], pixel)
                    });
                    (
                        image,
                        Sheet {
                            first: places.start,
                            columns,
                            units,
                            legend: painter.legend,
                        },
                    )
                })
            },
        );
        let Some(drawn) = drawn else { return };
        let (sheet, focus) = (drawn.about, scene.focus());
        drawn.tiles(ui, sheet.units.len(), sheet.columns, |tile| {
            grid.tile(sheet.first + tile)
        });
        for (&unit, place) in sheet.units.iter().zip(sheet.first..) {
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
            Some((sheet.units.get(place.checked_sub(sheet.first)?)?, pixel))
        }) {
            // A pixel too small to aim at stands for its unit.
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
        _ => format!("{} units · click one to inspect it", snapshot.rbm.hidden()),
    };
    ui.add(egui::Label::new(egui::RichText::new(note).small().weak()).truncate());
}
