//! The Network view of a small model: both layers as a graph, an editable input image, and the probability of
//! every valid image.

use std::sync::Arc;

use egui::{Align2, Color32, Pos2, Rect, Role, Sense, Shape, Stroke, Ui, pos2, vec2};
use rbmscope_core::kernel::Precision;
use rbmscope_core::measure::exact_distribution::ExactDistribution;
use rbmscope_core::rbm::Rbm;
use rbmscope_core::train::{Purpose, Snapshot};
use rbmscope_figures::palette::{ABSENT, BLUE, DIVERGING, GREY, VERMILION};
use rbmscope_lab::experiment::View;
use rbmscope_lab::runner::{Computation, Latest};

use super::Pane;
use crate::gui::action::{Action, Departure, DisplayChange, Focus};
use crate::gui::models::probe::Probe;
use crate::gui::scene::{ByIdentity, Scene};
use crate::gui::theme::{HIGHLIGHT, colour};
use crate::gui::widgets::{
    PointerTip, TileGrid, caption, cells, grey, header, named, percent, place,
};
use rbmscope_core::dataset::Dataset;

const MOST_UNITS: usize = 40;
/// A weight of this size is drawn at full width.
const THICKEST_WEIGHT: f32 = 5.0;

#[derive(Default)]
pub struct Network {
    /// The image on the visible layer.
    pub image: Vec<bool>,
    /// The number of Gibbs steps that the user has taken by hand.
    pub dreams: u64,
    whole: Latest<ByIdentity<Snapshot>, Option<ExactDistribution>>,
}

impl Pane for Network {
    fn show_model(&mut self, ui: &mut Ui, scene: &Scene, snapshot: &Arc<Snapshot>) {
        header(
            ui,
            scene,
            View::Network,
            "The whole network",
            "orange: positive weight · blue: negative · click a link to switch it",
            |_, _| {},
        );
        if !Self::fits(scene) {
            ui.weak(format!("A graph is legible with up to {MOST_UNITS} units in a layer, and this model has more."));
            if ui.button("Open a small model").clicked() {
                scene
                    .actions
                    .push(Action::Leave(Departure::Open("see-network".into())));
            }
            return;
        }
        let (rbm, data) = (&snapshot.rbm, scene.record.inputs.data.clone());
        if self.image.is_empty() {
            self.image = (0..rbm.visible())
                .map(|pixel| {
                    data.training_bits()
                        .is_some_and(|rows| rows.get(2 % rows.len(), pixel))
                })
                .collect();
        }
        let has_bars = data.entropy.is_some();
        self.whole.update_in_worker(
            ByIdentity(snapshot.clone()),
            &scene.wake,
            |key| (key, ByIdentity(data)),
            SumAllStates,
        );
        let probe = self.probe(snapshot);
        let room = ui.available_rect_before_wrap();
        let (above, below) = room.split_top_bottom_at_fraction(if has_bars { 0.64 } else { 1.0 });
        let (left, right) =
            above.split_left_right_at_x(above.right() - (0.28 * above.width()).min(130.0));
        place(ui, left.with_max_x(left.right() - 10.0), "graph", |ui| {
            self.graph(ui, scene, rbm, &probe)
        });
        place(ui, right, "image", |ui| self.image(ui, scene, &probe));
        if let Some(Some(whole)) = self.whole.value().filter(|_| has_bars) {
            place(ui, below.with_min_y(below.top() + 6.0), "odds", |ui| {
                super::valid_images::probabilities(ui, scene.shape(), whole, &mut self.image)
            });
        }
    }

    fn applies(&self, scene: &Scene) -> bool {
        scene.columns().is_none() && Self::fits(scene)
    }
}

impl Network {
    pub fn fits(scene: &Scene) -> bool {
        let inputs = &scene.record.inputs;
        inputs
            .data
            .visible()
            .max(inputs.hidden(&scene.record.plans[scene.arm].start))
            <= MOST_UNITS
    }

    fn probe(&self, snapshot: &Snapshot) -> Probe {
        let tables = snapshot.rbm.tables(Precision::Full);
        Probe::of(
            snapshot.rbm.gibbs(&tables),
            &self.image,
            Purpose::Display.stream(snapshot.seed, self.dreams),
        )
    }

    /// Takes a Gibbs step from the image on screen.
    pub fn dream(&mut self, snapshot: &Snapshot) {
        self.image.resize(snapshot.rbm.visible(), false);
        (self.image, self.dreams) = (self.probe(snapshot).next, self.dreams + 1);
    }

    fn graph(&mut self, ui: &mut Ui, scene: &Scene, rbm: &Rbm, probe: &Probe) {
        let (room, response) = ui.allocate_exact_size(ui.available_size(), Sense::click());
        let response = named(response, Role::Image, "Network graph");
        let radius = (0.4 * room.width() / rbm.visible().max(rbm.hidden()) as f32).min(15.0);
        let at = |index: usize, count: usize, y: f32| {
            pos2(
                room.left() + room.width() * (index as f32 + 0.5) / count as f32,
                y,
            )
        };
        let (shape, slot) = (scene.shape(), room.width() / rbm.hidden() as f32);
        let pixel_size = ((slot - 6.0) / shape.width as f32)
            .min((0.2 * room.height()).min(60.0) / shape.height as f32);
        let filter = pixel_size * vec2(shape.width as f32, shape.height as f32);
        let unit_at = |unit: usize| at(unit, rbm.hidden(), room.top() + 26.0 + filter.y + radius);
        for unit in 0..rbm.hidden() {
            let middle = unit_at(unit) - vec2(0.0, radius + 5.0 + filter.y / 2.0);
            cells(ui, Rect::from_center_size(middle, filter), shape, |pixel| {
                let share = 0.5 + 0.5 * rbm.weights.get(unit, pixel) / THICKEST_WEIGHT;
                colour(if rbm.mask.get(unit, pixel) {
                    DIVERGING.at(share)
                } else {
                    ABSENT
                })
            });
        }
        let pixel_at = |pixel: usize| at(pixel, rbm.visible(), room.bottom() - 20.0 - radius);
        caption(
            ui,
            room.center_top(),
            Align2::CENTER_TOP,
            if room.width() < 450.0 {
                "Hidden units, each under its filter"
            } else {
                "Hidden units, each under its filter. A brighter circle is more likely to be on"
            },
        );
        caption(
            ui,
            room.center_bottom(),
            Align2::CENTER_BOTTOM,
            "Visible units: the pixels, row by row",
        );

        let links = || {
            (0..rbm.hidden())
                .flat_map(|unit| (0..rbm.layout.pixels()).map(move |pixel| (unit, pixel)))
        };
        // A finger is less exact than a mouse.
        let reach = if crate::gui::touch::was_last_input(ui.ctx()) {
            16.0
        } else {
            6.0
        };
        let pointed = response.hover_pos().map_or(Focus::default(), |pointer| {
            let near = |place: Pos2| place.distance(pointer) <= radius + 3.0;
            let node = Focus {
                unit: (0..rbm.hidden()).find(|&unit| near(unit_at(unit))),
                pixel: (0..rbm.layout.pixels()).find(|&pixel| near(pixel_at(pixel))),
            };
            let distance = |&(unit, pixel): &(usize, usize)| {
                distance_to(pointer, [unit_at(unit), pixel_at(pixel)])
            };
            let link = links()
                .min_by(|a, b| distance(a).total_cmp(&distance(b)))
                .filter(|link| distance(link) < reach && node == Focus::default());
            link.map_or(node, |(unit, pixel)| Focus {
                unit: Some(unit),
                pixel: Some(pixel),
            })
        });
        let focus = if pointed == Focus::default() {
            scene.focus()
        } else {
            pointed
        };
        let widest = scene.thickness() * (40.0 / (links().count() as f32).sqrt()).clamp(2.5, 7.0);
        for (unit, pixel) in
            (0..rbm.hidden()).flat_map(|unit| (0..rbm.visible()).map(move |pixel| (unit, pixel)))
        {
            let (ends, weight) = (
                [unit_at(unit), pixel_at(pixel)],
                rbm.weights.get(unit, pixel),
            );
            let in_focus =
                focus.unit.is_none_or(|of| of == unit) && focus.pixel.is_none_or(|of| of == pixel);
            let size = (weight.abs() / THICKEST_WEIGHT).min(1.0);
            if in_focus && focus.unit.is_some() && focus.pixel.is_some() {
                // A cut link gets a thin highlight, so that it does not look like a strong link.
                let width = if rbm.mask.get(unit, pixel) {
                    widest + 4.0
                } else {
                    2.0
                };
                ui.painter()
                    .line_segment(ends, Stroke::new(width, HIGHLIGHT));
            }
            if rbm.mask.get(unit, pixel) {
                let tint = colour(if weight > 0.0 { VERMILION } else { BLUE })
                    .gamma_multiply((0.4 + 0.5 * size) * if in_focus { 1.0 } else { 0.35 });
                ui.painter()
                    .line_segment(ends, Stroke::new(0.7 + widest * size, tint));
            } else if in_focus && (focus != Focus::default() || links().count() <= 64) {
                ui.painter().extend(Shape::dashed_line(
                    &ends,
                    Stroke::new(1.0, colour(GREY)),
                    4.0,
                    5.0,
                ));
            }
        }
        let outline = |marked: bool| {
            if marked {
                Stroke::new(3.0, HIGHLIGHT)
            } else {
                Stroke::new(1.5, Color32::GRAY)
            }
        };
        for (unit, &p) in probe.hidden.iter().enumerate() {
            ui.painter().circle(
                unit_at(unit),
                radius,
                grey(p),
                outline(focus.unit == Some(unit)),
            );
        }
        for (pixel, &on) in self.image.iter().enumerate() {
            let square = Rect::from_center_size(pixel_at(pixel), egui::Vec2::splat(2.0 * radius));
            ui.painter().rect(
                square,
                2.0,
                grey(on.into()),
                outline(focus.pixel == Some(pixel)),
                egui::StrokeKind::Middle,
            );
        }
        self.respond(response, scene, rbm, probe, pointed);
    }

    fn respond(
        &mut self,
        response: egui::Response,
        scene: &Scene,
        rbm: &Rbm,
        probe: &Probe,
        pointed: Focus,
    ) {
        let tip = match (pointed.unit, pointed.pixel) {
            (None, None) => return,
            (Some(unit), None) => {
                format!(
                    "Hidden unit {unit} turns on with probability {}",
                    percent(probe.hidden[unit].into())
                )
            }
            (None, Some(pixel)) => {
                self.image[pixel] ^= response.clicked();
                format!("Pixel {pixel}. Click to switch it")
            }
            (Some(unit), Some(pixel)) => {
                let present = rbm.mask.get(unit, pixel);
                if response.clicked() {
                    scene.toggle_link(unit, pixel);
                }
                format!(
                    "Unit {unit} to {}, weight {:+.2}. Click to {} it",
                    scene.record.inputs.data.pixel_name(pixel),
                    rbm.weights.get(unit, pixel),
                    if present { "cut" } else { "restore" }
                )
            }
        };
        scene.display(DisplayChange::PointAt(pointed));
        response.tip(tip);
    }

    fn image(&mut self, ui: &mut Ui, scene: &Scene, probe: &Probe) {
        ui.small("Click to change it");
        let room = ui.available_rect_before_wrap();
        let grid = TileGrid::fitting(
            room.with_max_y(room.bottom() - 84.0)
                .with_max_x(room.right() - 6.0),
            scene.shape(),
            1,
        );
        let response = named(
            ui.allocate_rect(grid.tile(0), Sense::click()),
            Role::Image,
            "Image on the visible units",
        );
        if let Some((0, pixel)) = response.hover_pos().and_then(|pointer| grid.hit(pointer)) {
            self.image[pixel] ^= response.clicked();
            scene.display(DisplayChange::PointAt(Focus {
                unit: None,
                pixel: Some(pixel),
            }));
        }
        cells(ui, grid.tile(0), grid.shape, |pixel| {
            grey(self.image[pixel].into())
        });
        ui.label(format!("Energy {:.1}", probe.energy))
            .on_hover_text("The free energy F(x). The lower it is, the likelier the image.");
        if let Some(Some(whole)) = self.whole.value() {
            ui.small(format!(
                "Chance {}",
                percent((-probe.energy - whole.log_z).exp().min(1.0))
            ));
        }
        if ui
            .button("Dream a step")
            .on_hover_text("One Gibbs step: sample the hidden units, and then the pixels.")
            .clicked()
        {
            (self.image, self.dreams) = (probe.next.clone(), self.dreams + 1);
        }
    }
}

fn distance_to(point: Pos2, [from, to]: [Pos2; 2]) -> f32 {
    let along = ((point - from).dot(to - from) / from.distance_sq(to)).clamp(0.0, 1.0);
    point.distance(from.lerp(to, along))
}

/// Computes the exact probabilities of a small model.
pub struct SumAllStates;

impl Computation for SumAllStates {
    type Input = (ByIdentity<Snapshot>, ByIdentity<Dataset>);
    type Output = Option<ExactDistribution>;

    fn compute((ByIdentity(snapshot), ByIdentity(data)): Self::Input) -> Self::Output {
        ExactDistribution::of(&snapshot.rbm, &data)
    }
}
