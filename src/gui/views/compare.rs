//! Two arms, or two moments of one, with their difference and the overlap of their masks.

use std::sync::Arc;

use egui::{DragValue, Role, Sense, Slider, Ui};

use super::filters::Look;
use crate::gui::scene::{Focus, Same, Scene};
use crate::gui::widgets::{Picture, TileGrid, choose, legend, named, place, point_at, segmented};
use crate::measure::wiring::Overlap;
use crate::picture::{Image, Legend, Lens, Painter};
use crate::train::Snapshot;

#[derive(Clone, PartialEq)]
struct Subject {
    a: Look,
    b: Same<Snapshot>,
    side: usize,
    units: std::ops::Range<usize>,
    columns: usize,
}

/// What a picture is of, its legend, and for the difference the overlap.
type Painted = (Subject, Legend, Option<Overlap>);

#[derive(Default)]
pub struct Compare {
    /// The id of the arm that the selected one is compared with.
    other: Option<String>,
    /// The rows of its moment; `None` follows the timeline.
    moment: Option<u64>,
    of_links: bool,
    first_unit: usize,
    pictures: [Picture<Subject, Painted>; 3],
}

impl Compare {
    pub fn other_run(&self, scene: &Scene) -> Option<usize> {
        let record = &scene.record;
        let arm = self
            .other
            .as_ref()
            .and_then(|id| record.experiment.arm_index(id));
        let arm = arm
            .or(record.plans[scene.arm].parent)
            .unwrap_or(usize::from(scene.arm == 0 && record.plans.len() > 1));
        record.runs_of(arm).nth(scene.run % record.seeds())
    }

    pub fn ui(&mut self, ui: &mut Ui, scene: &Scene, a: &Arc<Snapshot>) {
        let Some(b) = self.choose_other(ui, scene, a) else {
            return;
        };
        let comparable = a.rbm.hidden() == b.rbm.hidden();
        match self.pictures[2]
            .about()
            .and_then(|(_, _, overlap)| *overlap)
            .filter(|_| comparable)
        {
            Some(
                overlap @ Overlap {
                    only_a,
                    only_b,
                    both,
                    ..
                },
            ) => {
                let (shared, by_chance) = overlap.shared_and_by_chance();
                let (shared, by_chance) = (100.0 * shared, 100.0 * by_chance);
                ui.label(format!("{both} links are in both, {only_a} only in A and {only_b} only in B: an overlap of {shared:.1} %, where random masks of these sizes would have {by_chance:.1} %."))
            }
            None => ui.label(if comparable {
                ""
            } else {
                "These have different numbers of hidden units, so there is no difference to show."
            }),
        };
        let mut room = ui.available_rect_before_wrap();
        let height = room.height() / 3.0;
        for side in 0..2 + usize::from(comparable) {
            place(ui, room.with_max_y(room.top() + height - 4.0), side, |ui| {
                self.side(ui, scene, [a, &b], side)
            });
            room.min.y += height;
        }
    }

    fn choose_other(&mut self, ui: &mut Ui, scene: &Scene, a: &Snapshot) -> Option<Arc<Snapshot>> {
        let (record, run) = (&scene.record, self.other_run(scene)?);
        let (timeline, mut arm) = (record.timeline(run), record.arm_of(run));
        let mut place = timeline
            .partition_point(|moment| moment.rows <= self.moment.unwrap_or(scene.rows_shown()))
            .saturating_sub(1);
        ui.horizontal(|ui| {
            ui.label(format!(
                "A is the selected arm, at epoch {}. B is",
                scene.epoch_text(a.rows)
            ));
            if choose(
                ui,
                "The arm to compare with",
                &mut arm,
                record
                    .experiment
                    .arms
                    .iter()
                    .map(|arm| arm.name.clone())
                    .enumerate(),
            ) {
                (self.other, self.moment) = (
                    Some(record.experiment.arms[arm].id.clone()),
                    (arm == scene.arm).then_some(0),
                );
            }
            ui.spacing_mut().slider_width = (ui.available_width() - 70.0).clamp(40.0, 160.0);
            let slider = ui.add(
                Slider::new(&mut place, 0..=timeline.len().saturating_sub(1)).show_value(false),
            );
            if named(slider, Role::Slider, "The moment of B")
                .on_hover_text("The moment of B.")
                .changed()
            {
                self.moment = timeline.get(place).map(|moment| moment.rows);
            }
            if ui
                .add(egui::Button::new("as A").selected(self.moment.is_none()))
                .on_hover_text("B follows the timeline.")
                .clicked()
            {
                self.moment = None;
            }
        });
        ui.horizontal(|ui| {
            segmented(
                ui,
                &mut self.of_links,
                &[
                    (false, "Weights", "Compare the acting weights."),
                    (true, "Links", "Compare the masks."),
                ],
            );
            ui.label("from unit");
            named(
                ui.add(DragValue::new(&mut self.first_unit).range(0..=a.rbm.hidden() - 1)),
                Role::SpinButton,
                "The first unit shown",
            );
        });
        timeline.get(place).cloned()
    }

    fn side(&mut self, ui: &mut Ui, scene: &Scene, [a, b]: [&Arc<Snapshot>; 2], side: usize) {
        let (shown, shape, dark) = (
            if side == 1 { b } else { a },
            scene.shape(),
            ui.visuals().dark_mode,
        );
        ui.horizontal(|ui| {
            let other = self.other_run(scene).map_or("", |run| {
                &scene.record.experiment.arms[scene.record.arm_of(run)].name
            });
            let title = |letter: char, name: &str| {
                format!(
                    "{letter}: {name:.24}, epoch {}",
                    scene.epoch_text(shown.rows)
                )
            };
            ui.strong(
                [
                    title('A', scene.arm_name()),
                    title('B', other),
                    "A − B".to_owned(),
                ][side]
                    .as_str(),
            );
            ui.add_space(10.0);
            self.pictures[side]
                .about()
                .into_iter()
                .for_each(|(_, key, _)| legend(ui, key));
        });
        let (room, hidden) = (ui.available_rect_before_wrap(), shown.rbm.hidden());
        let grid = TileGrid::new(
            room,
            shape,
            TileGrid::fitting(room, shape, hidden).scale().max(2.0),
        );

        let first = self.first_unit.min(hidden - 1);
        let look = Look::new(
            ui,
            scene,
            a,
            if self.of_links {
                Lens::Mask
            } else {
                Lens::Weights
            },
        );
        let key = Subject {
            a: look,
            b: Same(b.clone()),
            side,
            units: first..hidden.min(first + grid.capacity(room)),
            columns: grid.columns,
        };
        let drawn = self.pictures[side].update(ui, key, &scene.wake, move |key| {
            let (a, b, lens) = (key.a.snapshot.0.clone(), key.b.0.clone(), key.a.lens);
            let painter = match (side, lens) {
                (0, _) => Painter::new(lens, &a, &a, dark),
                (1, _) => Painter::new(lens, &b, &b, dark),
                (_, Lens::Weights) => Painter::difference(&a, &b),
                _ => Painter::change(
                    &b.rbm.mask,
                    &a.rbm.mask,
                    ["only in A", "only in B", "in both"],
                    dark,
                ),
            };
            let image = Image::tiles(shape, key.units.len(), key.columns, |tile, pixel| {
                painter.colour(key.units.start + tile, pixel)
            });
            (
                image,
                (
                    key,
                    painter.legend.clone(),
                    (side == 2).then(|| Overlap::of(&a.rbm.mask, &b.rbm.mask, shape[0] * shape[1])),
                ),
            )
        });
        let Some(drawn) = drawn else { return };
        let units = drawn.about.0.units.clone();
        drawn.tiles(ui, units.len(), drawn.about.0.columns, |tile| {
            grid.tile(tile)
        });
        scene
            .focus()
            .unit
            .filter(|unit| units.contains(unit))
            .into_iter()
            .for_each(|unit| grid.mark_tile(ui, unit - units.start));
        let response = ui.allocate_rect(room, Sense::hover());
        if let Some((tile, pixel)) = response
            .hover_pos()
            .and_then(|pointer| grid.hit(pointer))
            .filter(|(tile, _)| *tile < units.len())
        {
            point_at(
                response,
                scene,
                shown,
                Focus {
                    unit: Some(units.start + tile),
                    pixel: Some(pixel),
                },
            );
        }
    }
}
