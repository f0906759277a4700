//! A pad on which to draw or hide part of an image, which the model completes and classifies.

use std::sync::Arc;

use egui::{Align2, Color32, Pos2, Rect, Role, Sense, Ui, vec2};
use rbmscope_core::dataset::Dataset;
use rbmscope_core::kernel::Precision;
use rbmscope_core::rbm::Completion;
use rbmscope_core::train::{Purpose, Snapshot};
use rbmscope_figures::palette::SKY;
use rbmscope_lab::experiment::View;
use rbmscope_lab::runner::{Computation, Latest};

use super::Pane;
use crate::gui::scene::{ByIdentity, Scene};
use crate::gui::theme::{ACCENT, colour};
use crate::gui::view_work::Sketch;
use crate::gui::widgets::{
    TileGrid, caption, cells, grey, header, key_cursor, named, place, segmented,
};

const MOST_BARS: usize = 12;

#[derive(Clone, Copy, Default, PartialEq)]
enum Tool {
    #[default]
    Pen,
    Eraser,
    Cover,
}

#[derive(Default)]
pub struct Draw {
    sketch: Sketch,
    /// The sketch after the user's last stroke. It is `None` if the pad has since been cleared or given an example.
    pub own_sketch: Option<Sketch>,
    tool: Tool,
    examples_taken: usize,
    stroke_at: Option<Pos2>,
    completion: Latest<(ByIdentity<Snapshot>, Sketch), Completion>,
}

impl Pane for Draw {
    fn show_model(&mut self, ui: &mut Ui, scene: &Scene, snapshot: &Arc<Snapshot>) {
        let (data, shape) = (scene.record.inputs.data.clone(), scene.shape());
        if self.sketch.is_empty() {
            // Without data, the pad starts with every pixel hidden.
            self.sketch = vec![None; data.pixels()];
            self.take_example(&data);
        }
        let note = scene.moment_text(snapshot);
        header(
            ui,
            scene,
            View::Draw,
            "Draw, and let it finish",
            &note,
            |_, _| {},
        );
        if let Some(row) = super::drawings::ui(ui, scene, self.sketch.iter().copied().collect()) {
            self.show_part(&data, row);
        }
        ui.horizontal_wrapped(|ui| self.tools(ui, &data));
        self.completion.update_in_worker(
            (ByIdentity(snapshot.clone()), self.sketch.clone()),
            &scene.wake,
            |key| key,
            CompleteSketch,
        );
        let room = ui.available_rect_before_wrap();
        let below = if data.classes > 0 { 150.0 } else { 24.0 };
        let side = (room.width() / 2.0 - 8.0)
            .min(room.height() - below)
            .max(60.0);
        let [pad, completed] = [0.0, side + 16.0].map(|x| {
            TileGrid::fitting(
                Rect::from_min_size(room.min + vec2(x, 22.0), egui::Vec2::splat(side)),
                shape,
                1,
            )
        });
        for (grid, title) in [
            (pad, "Draw here, or Clear first. Blue is hidden"),
            (
                completed,
                if self.sketch.contains(&None) {
                    "Completed"
                } else {
                    "Nothing is hidden: use Hide, or Hide all"
                },
            ),
        ] {
            caption(ui, grid.origin - vec2(0.0, 4.0), Align2::LEFT_BOTTOM, title);
        }
        self.pad(ui, pad);
        let Some(completion) = self.completion.value() else {
            return;
        };
        cells(ui, completed.tile(0), shape, |pixel| {
            let behind = if self.sketch[pixel].is_none() {
                ACCENT.lerp_to_gamma(Color32::BLACK, 0.6)
            } else {
                Color32::BLACK
            };
            behind.lerp_to_gamma(Color32::WHITE, completion.pixels[pixel])
        });
        let rest = room
            .with_min_y(pad.tile(0).bottom() + 10.0)
            .with_max_x(completed.tile(0).right());
        place(
            ui,
            rest.with_max_y(rest.bottom().min(rest.top() + 200.0)),
            "votes",
            |ui| votes(ui, &completion.votes, &data.class_names),
        );
    }
}

impl Draw {
    /// Restores a saved sketch. A sketch with the wrong number of pixels is ignored.
    pub fn restore(&mut self, sketch: Option<Sketch>, pixels: usize) {
        self.own_sketch = sketch.filter(|sketch| sketch.len() == pixels);
        self.sketch = self.own_sketch.clone().unwrap_or_default();
    }

    fn tools(&mut self, ui: &mut Ui, data: &Dataset) {
        let tools = [
            (Tool::Pen, "Pen", "Turn pixels on."),
            (Tool::Eraser, "Eraser", "Turn pixels off."),
            (
                Tool::Cover,
                "Hide",
                "Hide pixels, and leave them for the model to fill in.",
            ),
        ];
        segmented(ui, &mut self.tool, &tools);
        if data.has_rows()
            && ui
                .button("Another example")
                .on_hover_text("An image from the data, half hidden.")
                .clicked()
        {
            self.take_example(data);
        }
        for (name, tip, pixel) in [
            ("Clear", "A blank image to draw on.", Some(false)),
            (
                "Hide all",
                "Draw a stroke, and let the model imagine the rest.",
                None,
            ),
        ] {
            if ui.button(name).on_hover_text(tip).clicked() {
                (self.sketch, self.tool) = (vec![pixel; data.pixels()], Tool::Pen);
                self.own_sketch = None;
            }
        }
    }

    fn take_example(&mut self, data: &Dataset) {
        let Some(split) = data.examples() else { return };
        // Start from the last row, which is the newest if the rows are drawings. A prime stride mixes rows that are
        // sorted by class.
        let back = if data.entropy.is_some() { 3 } else { 0 } + 101 * self.examples_taken;
        self.show_part(data, split.len() - 1 - back % split.len());
        self.examples_taken += 1;
    }

    fn show_part(&mut self, data: &Dataset, row: usize) {
        let Some(split) = data.examples() else { return };
        let shown =
            (data.pixels() * 4 / 7).next_multiple_of(if data.height > 1 { data.width } else { 1 });
        self.own_sketch = None;
        self.sketch = (0..data.pixels())
            .map(|pixel| (pixel < shown).then(|| split.bits.get(row % split.len(), pixel)))
            .collect();
    }

    fn pad(&mut self, ui: &mut Ui, grid: TileGrid) {
        let response = named(
            ui.allocate_rect(grid.tile(0), Sense::click_and_drag()),
            Role::Image,
            "Drawing pad",
        );
        let (value, width) = match self.tool {
            Tool::Pen => (Some(true), 0.04),
            Tool::Eraser => (Some(false), 0.06),
            Tool::Cover => (None, 0.1),
        };
        let (radius, pointer) = (width * grid.size.x, response.interact_pointer_pos());
        if let Some(to) = pointer {
            // A fast pointer skips pixels between frames, so interpolate along its path.
            let from = self
                .stroke_at
                .or(ui.input(|input| input.pointer.press_origin()))
                .unwrap_or(to);
            let steps = (from.distance(to) / 3.0).ceil().max(1.0);
            for point in (0..=steps as usize).map(|step| from.lerp(to, step as f32 / steps)) {
                for (pixel, on) in self.sketch.iter_mut().enumerate() {
                    let cell = grid.cell(0, pixel);
                    if cell.contains(point) || cell.center().distance(point) <= radius {
                        *on = value;
                    }
                }
            }
        }
        self.stroke_at = pointer.filter(|_| response.is_pointer_button_down_on());
        if pointer.is_some() && self.stroke_at.is_none() {
            self.own_sketch = Some(self.sketch.clone());
        }
        cells(ui, grid.tile(0), grid.shape, |pixel| {
            self.sketch[pixel].map_or(colour(SKY), |on| grey(on.into()))
        });
        if let Some(pixel) = key_cursor(ui, &response, &grid) {
            self.sketch[pixel] = value;
            self.own_sketch = Some(self.sketch.clone());
        }
        if let Some(pointer) = response.hover_pos() {
            ui.painter()
                .circle_stroke(pointer, radius, (1.0, Color32::GRAY));
        }
    }
}

fn votes(ui: &mut Ui, votes: &[f32], names: &[String]) {
    let mut classes: Vec<usize> = (0..votes.len()).collect();
    classes.sort_by(|&a, &b| votes[b].total_cmp(&votes[a]));
    let Some(&best) = classes.first() else { return };
    ui.horizontal(|ui| {
        ui.heading(format!("It reads class {:.20}", names[best]));
        ui.weak(format!(
            "in {:.0} % of its completions",
            100.0 * votes[best]
        ));
    });
    classes.truncate(MOST_BARS);
    classes.sort_unstable();
    let room = ui.available_rect_before_wrap();
    let (width, floor) = (room.width() / classes.len() as f32, room.bottom() - 18.0);
    for (place, class) in classes.into_iter().enumerate() {
        let middle = room.left() + (place as f32 + 0.5) * width;
        let bar = Rect::from_x_y_ranges(
            middle - 0.35 * width..=middle + 0.35 * width,
            room.top()..=floor,
        );
        ui.painter().rect_filled(bar, 2.0, ui.visuals().panel_fill);
        ui.painter().rect_filled(
            bar.with_min_y(floor - votes[class] * bar.height()),
            2.0,
            ACCENT,
        );
        caption(
            ui,
            bar.center_bottom() + vec2(0.0, 2.0),
            Align2::CENTER_TOP,
            format!("{:.6}", names[class]),
        );
    }
}

/// Fills in the hidden pixels of a sketch.
pub struct CompleteSketch;

impl Computation for CompleteSketch {
    type Input = (ByIdentity<Snapshot>, Sketch);
    type Output = Completion;

    fn compute((ByIdentity(snapshot), sketch): Self::Input) -> Self::Output {
        let tables = snapshot.rbm.tables(Precision::Sampling);
        snapshot
            .rbm
            .gibbs(&tables)
            .complete(&sketch, Purpose::Display.stream(snapshot.seed, 0))
    }
}
