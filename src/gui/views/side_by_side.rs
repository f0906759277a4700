//! Two runs, or two moments of one, with their units matched, their difference and the overlap of their masks.

use std::sync::Arc;

use egui::{DragValue, Rect, Role, Slider, Ui, vec2};
use rbmscope_core::mask::RuleName;
use rbmscope_core::settings::PatternName;
use rbmscope_core::train::Snapshot;
use rbmscope_figures::palette::Colour;
use rbmscope_figures::{Content, Heatmap, Lens, Matched, Sheet, ViewOptions, charts};
use rbmscope_lab::runner::{Computation, Latest};

use super::Pane;
use super::agreement::AgreementView;
use crate::gui::scene::{ByIdentity, Scene, ShownRun};
use crate::gui::widgets::{Picture, heatmap};
use crate::gui::widgets::{SheetPicture, TileGrid, choose, named, painted, segmented, sheet};

const TILE: f32 = 62.0;
/// The hidden units on one page, for a table.
const UNITS_BY_NAME: usize = 50;

/// Models A and B, the colours of their arms, and true if their units are paired by number.
type Pair = (ShownRun, ByIdentity<Snapshot>, [Colour; 2], bool);
/// The `usize` is the page. The array has the numbers of columns and of three-row blocks.
type ComparisonKey = (ByIdentity<Matched>, Lens, ViewOptions, usize, [usize; 2]);

#[derive(Default)]
pub struct SideBySide {
    shows_all_seeds: bool,
    agreement: AgreementView,
    /// The id of the arm that the selected one is compared with.
    other: Option<String>,
    /// The seed of run B. `None` uses the selected seed.
    seed: Option<u64>,
    /// The moment of run B, in rows seen. `None` follows the timeline.
    moment: Option<u64>,
    by_number: bool,
    of_weights: bool,
    page: usize,
    matched: Latest<Pair, Arc<Matched>>,
    /// The comparison picture, with the unit of A shown in each column of each block.
    picture: SheetPicture<ComparisonKey, Vec<usize>>,
    /// For a table, the difference by name.
    by_name: Picture<ComparisonKey, Heatmap>,
}

impl Pane for SideBySide {
    fn show_model(&mut self, ui: &mut Ui, scene: &Scene, a: &Arc<Snapshot>) {
        let subjects = [
            (
                false,
                "Two runs",
                "Compare two runs, or two moments of one.",
            ),
            (
                true,
                "All seeds",
                "Show the links on which all the seeds of the selected arm agree.",
            ),
        ];
        ui.horizontal(|ui| segmented(ui, &mut self.shows_all_seeds, &subjects));
        if self.shows_all_seeds {
            return self.agreement.ui(ui, scene, a);
        }
        let (b, other) = (self.choose_other(ui, scene, a), self.other_run(scene));
        let Some((run, b)) = scene.run_at(scene.run, scene.rows_shown()).zip(b) else {
            ui.weak("B has not begun. Seeds train in waves, and its turn will come.");
            return;
        };
        let room = ui.available_rect_before_wrap();
        let room = Rect::from_min_size(room.min, room.size() - vec2(44.0, 90.0));
        let columns = if scene.columns().is_some() {
            UNITS_BY_NAME
        } else if scene.shape().is_strip() {
            2
        } else {
            ((room.width() / TILE) as usize).max(2)
        };
        let pitch = TileGrid::table(room, scene.shape(), [columns, 3]).pitch().y;
        let most_blocks = if scene.columns().is_some() {
            1
        } else {
            a.rbm.hidden().div_ceil(columns)
        };
        let blocks = ((room.height() / pitch / 3.0).round() as usize).clamp(1, most_blocks);
        self.controls(ui, a.rbm.hidden().div_ceil(columns * blocks));

        let colours =
            [scene.arm, scene.record.arm_of(other)].map(|arm| Colour::of_arm(&scene.record, arm));
        let key = (run, ByIdentity(b.clone()), colours, self.by_number);
        self.matched
            .update_in_worker(key, &scene.wake, |key| key, MatchUnits);
        let Some(matched) = self.matched.value() else {
            return;
        };
        ui.allocate_ui(vec2(ui.available_width(), 36.0), |ui| {
            ui.set_min_height(36.0);
            ui.label(&matched.words);
        });
        let lens = match self.of_weights {
            true if scene.viewing(ui).has_large_images() => Lens::Effect,
            true => Lens::Weights,
            false => Lens::Mask,
        };
        let key = (
            ByIdentity(matched.clone()),
            lens,
            scene.viewing(ui),
            self.page,
            [columns, blocks],
        );
        if scene.columns().is_some() {
            let difference_by_name =
                |(ByIdentity(matched), lens, viewing, page, [count, _]): ComparisonKey| {
                    let map = matched.by_name(lens, viewing.dark, page, count);
                    (map.image(), map)
                };
            if let Some(drawn) = self
                .by_name
                .update(ui, key, &scene.wake, difference_by_name)
            {
                scene.offer("Side by side", || Content::Heatmap(drawn.about.clone()));
                heatmap(ui, "Units side by side", drawn.about, &drawn);
            }
            return;
        }
        let paint = |(ByIdentity(matched), lens, viewing, page, size): ComparisonKey| {
            let (sheet, units) = matched.sheet(lens, &viewing, page, size);
            painted(sheet, units)
        };
        let Some(drawn) = self.picture.update(ui, key, &scene.wake, paint) else {
            return;
        };
        let (tiles, units) = drawn.about;
        scene.offer("Side by side", || {
            let [a, b] = [(scene.run, a), (other, &b)]
                .map(|(run, moment)| charts::moment_name(&scene.record, run, moment));
            Content::Sheet(Sheet {
                title: format!("A: {a}. B: {b}"),
                ..tiles.clone()
            })
        });
        let columns = tiles.columns();
        let unit_of = |tile: usize| {
            units
                .get(tile / (3 * columns) * columns + tile % columns)
                .copied()
        };
        let shown = sheet(ui, scene, "Units side by side", &drawn);
        shown.mark_unit(ui, scene, unit_of);
        shown.point_at(scene, a, unit_of);
    }

    fn second_run(&self, scene: &Scene) -> Option<usize> {
        Some(self.other_run(scene))
    }
}

impl SideBySide {
    pub fn other_run(&self, scene: &Scene) -> usize {
        let record = &scene.record;
        let arm = self
            .other
            .as_ref()
            .and_then(|id| record.experiment.arm_index(id));
        // By default, prefer an arm that is not dense, since all units of a dense mask have the same links.
        let is_dense = |arm: &usize| {
            let start = &record.plans[*arm].start;
            (start.pattern, start.rule) == (PatternName::Dense, RuleName::Fixed)
        };
        let others = (0..record.plans.len())
            .rev()
            .filter(|&arm| arm != scene.arm);
        let arm = arm
            .or(record.plans[scene.arm].parent)
            .or(others.min_by_key(is_dense))
            .unwrap_or(scene.arm);
        let seed = record
            .experiment
            .seeds
            .iter()
            .position(|&seed| Some(seed) == self.seed);
        seed.map_or(scene.run_of(arm), |place| record.runs_of(arm).start + place)
    }

    fn choose_other(&mut self, ui: &mut Ui, scene: &Scene, a: &Snapshot) -> Option<Arc<Snapshot>> {
        let (record, run) = (&scene.record, self.other_run(scene));
        let (timeline, mut arm, mut seed) = (
            record.timeline(run),
            record.arm_of(run),
            record.key(run).seed,
        );
        let mut place = timeline
            .partition_point(|moment| moment.rows <= self.moment.unwrap_or(scene.rows_shown()))
            .saturating_sub(1);
        ui.horizontal_wrapped(|ui| {
            ui.label(format!(
                "A is {:.20} at epoch {}. B is",
                scene.arm_name(),
                scene.epoch_text(a.rows)
            ));
            let names = record.experiment.arms.iter().map(|arm| arm.name.clone());
            if choose(ui, "The arm to compare with", &mut arm, names.enumerate()) {
                self.other = Some(record.experiment.arms[arm].id.clone());
                self.moment = (arm == scene.arm && seed == a.seed).then_some(0);
            }
            let seeds = record
                .experiment
                .seeds
                .iter()
                .map(|&seed| (seed, format!("seed {seed}")));
            if record.seeds() > 1 && choose(ui, "The seed to compare with", &mut seed, seeds) {
                (self.seed, self.moment) = (Some(seed), None);
            }
            ui.spacing_mut().slider_width = 80.0;
            let slider = ui.add(
                Slider::new(&mut place, 0..=timeline.len().saturating_sub(1)).show_value(false),
            );
            if named(slider, Role::Slider, "The moment of B")
                .on_hover_text("The moment of B.")
                .changed()
            {
                self.moment = timeline.get(place).map(|moment| moment.rows);
            }
            ui.label(format!(
                "epoch {}",
                scene.epoch_text(timeline.get(place).map_or(0, |moment| moment.rows))
            ));
            if ui
                .add(egui::Button::new("at A's epoch").selected(self.moment.is_none()))
                .on_hover_text("B follows the timeline.")
                .clicked()
            {
                self.moment = None;
            }
        });
        timeline.get(place).cloned()
    }

    fn controls(&mut self, ui: &mut Ui, pages: usize) {
        ui.horizontal(|ui| {
            let shown = [
                (false, "Links", "Compare the masks."),
                (true, "Weights", "Compare the acting weights."),
            ];
            segmented(ui, &mut self.of_weights, &shown);
            let pairings = [
                (
                    false,
                    "Matched",
                    "Pair each unit of A with the unit of B that is most like it.",
                ),
                (
                    true,
                    "By number",
                    "Pair units of the same number, which suits two moments of one run.",
                ),
            ];
            segmented(ui, &mut self.by_number, &pairings);
            ui.label("page");
            let mut page = (self.page + 1).min(pages);
            named(
                ui.add(DragValue::new(&mut page).range(1..=pages).speed(0.05)),
                Role::SpinButton,
                "The page of units",
            );
            ui.label(format!("of {pages}"));
            self.page = page - 1;
        });
    }
}

/// Pairs the units of two models.
pub struct MatchUnits;

impl Computation for MatchUnits {
    type Input = Pair;
    type Output = Arc<Matched>;

    fn compute((a, ByIdentity(b), colours, by_number): Self::Input) -> Self::Output {
        Arc::new(Matched::new(
            [a.shown.0, a.steady.0],
            &b,
            colours,
            by_number,
        ))
    }
}
