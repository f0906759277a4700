//! Two runs, or two moments of one, with their units matched, their difference and the overlap of their masks.

use std::sync::Arc;

use egui::{DragValue, Rect, Role, Slider, Ui, vec2};
use rbmscope_core::mask::RuleName;
use rbmscope_core::measure::matching::{MOST_MATCHED_UNITS, Matching, random_like};
use rbmscope_core::measure::wiring::Overlap;
use rbmscope_core::settings::PatternName;
use rbmscope_core::train::Snapshot;
use rbmscope_figures::palette::{BLUE, VERMILION};
use rbmscope_figures::{Content, Lens, Painter, Sheet, Tile, ViewOptions, charts};
use rbmscope_lab::runner::{Computation, Latest};
use serde::{Deserialize, Serialize};

use super::Pane;
use super::agreement::AgreementView;
use crate::gui::scene::{ByIdentity, Scene, ShownRun};
use crate::gui::widgets::{Picture, heatmap};
use crate::gui::widgets::{SheetPicture, TileGrid, choose, named, painted, segmented, sheet};
use rbmscope_figures::Image;
use rbmscope_figures::{Heatmap, tables};

const TILE: f32 = 62.0;
/// The hidden units on one page, for a table.
const UNITS_BY_NAME: usize = 50;

/// Models A and B, with B's units reordered to line up with their matches in A.
#[derive(Serialize, Deserialize)]
pub struct Matched {
    a: ShownRun,
    b: Snapshot,
    words: String,
}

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
    matched: Latest<(ShownRun, ByIdentity<Snapshot>, bool), Arc<Matched>>,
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

        let key = (run, ByIdentity(b.clone()), self.by_number);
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
            if let Some(drawn) = self
                .by_name
                .update(ui, key, &scene.wake, difference_by_name)
            {
                scene.offer("Side by side", || Content::Heatmap(drawn.about.clone()));
                heatmap(ui, "Units side by side", drawn.about, &drawn);
            }
            return;
        }
        let paint = |subject: ComparisonKey| {
            let (sheet, units) = arrange(subject);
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

impl Matched {
    fn new(run: ShownRun, b: &Snapshot, by_number: bool) -> Self {
        let (a, pixels) = (&run.shown.0.rbm, b.rbm.layout.pixels());
        let is_too_large = a.hidden().max(b.rbm.hidden()) > MOST_MATCHED_UNITS;
        let in_order = || Matching::in_order(a.hidden(), b.rbm.hidden());
        let is_matched = !by_number && !is_too_large;
        let matching = if is_matched {
            Matching::of_models(a, &b.rbm)
        } else {
            in_order()
        };
        let overlap @ Overlap {
            only_a,
            only_b,
            both,
        } = matching.overlap(&a.mask, &b.rbm.mask, pixels);
        let random = random_like(&b.rbm.mask, pixels);
        let by_chance = if is_matched {
            Matching::of_masks(&a.mask, &random, pixels)
        } else {
            in_order()
        };
        let pairing = match is_matched {
            true => "With their units matched".to_owned(),
            false if by_number => "Unit by unit".to_owned(),
            false => format!("Unit by unit, since more than {MOST_MATCHED_UNITS} are not matched"),
        };
        Self {
            words: format!(
                "{pairing}, they share {:.1} % of their links; a random B would share {:.1} %. {both} links are in both, {only_a} only in A and {only_b} only in B.",
                100.0 * overlap.shared(),
                100.0 * by_chance.overlap(&a.mask, &random, pixels).shared(),
            ),
            b: Snapshot::of(matching.reorder(&b.rbm), b.settings.clone(), b.seed),
            a: run,
        }
    }
}

fn difference<'a>(a: &'a Snapshot, b: &'a Snapshot, lens: Lens, dark: bool) -> Painter<'a> {
    match lens {
        Lens::Mask => Painter::change(
            &b.rbm.mask,
            &a.rbm.mask,
            ["only in A", "only in B", "in both"],
            dark,
        ),
        _ => Painter::difference(a, b),
    }
}

/// For a table, a page of A's units with how each differs from its match in B.
fn difference_by_name(
    (ByIdentity(matched), lens, viewing, page, [count, _]): ComparisonKey,
) -> (Image, Heatmap) {
    let (a, b) = (matched.a.shown.0.as_ref(), &matched.b);
    let columns = super::tables::columns_of(&a.rbm);
    let units = tables::strongest_first(&matched.a.steady.0.rbm, columns);
    let units = units
        .chunks(count)
        .take(page + 1)
        .next_back()
        .unwrap_or_default();
    let painter = difference(a, b, lens, viewing.dark);
    let map = tables::wiring_with_values(columns, units, &painter, |unit, column| {
        a.rbm.acting_link(unit, column) - b.rbm.acting_link(unit, column)
    });
    (
        map.image(),
        Heatmap {
            title: "A − B".to_owned(),
            ..map
        },
    )
}

/// Arranges the tiles in blocks of three rows: units of A, their matches in B, and the difference.
fn arrange(
    (ByIdentity(matched), lens, viewing, page, [columns, blocks]): ComparisonKey,
) -> (Sheet, Vec<usize>) {
    let (a, b, count) = (matched.a.shown.0.as_ref(), &matched.b, columns * blocks);
    let units = viewing.in_pages(&matched.a.steady.0.rbm, count, columns);
    let units: Vec<usize> = units.into_iter().skip(page * count).take(count).collect();
    let difference = difference(a, b, lens, viewing.dark);
    let [of_a, of_b] = [(a, BLUE), (b, VERMILION)].map(|(snapshot, colour)| match lens {
        Lens::Mask => Painter::links(&snapshot.rbm.mask, colour, viewing.dark),
        _ => Painter::new(lens, snapshot, snapshot, &viewing),
    });
    let (painters, mut tiles) = ([of_a, of_b, difference], Vec::new());
    for (block, line) in (0..blocks).flat_map(|block| (0..3).map(move |line| (block, line))) {
        tiles.extend((0..columns).map(|column| {
            let Some(&unit) = units.get(block * columns + column) else {
                return Tile::blank(&viewing);
            };
            let mut tile = painters[line].tile(if line == 1 { &b.rbm } else { &a.rbm }, unit);
            for (pixel, value) in tile.values.iter_mut().enumerate().filter(|_| line == 2) {
                *value = a.rbm.acting_link(unit, pixel) - b.rbm.acting_link(unit, pixel);
            }
            tile
        }));
    }
    let sheet = Sheet {
        rows: ["A", "B", "A − B"]
            .iter()
            .cycle()
            .take(3 * blocks)
            .map(|&name| name.to_owned())
            .collect(),
        legend: painters[2].legend.clone(),
        ..Sheet::plain(&viewing, tiles, [columns, 3 * blocks])
    };
    (sheet, units)
}

/// Pairs the units of two models.
pub struct MatchUnits;

impl Computation for MatchUnits {
    type Input = (ShownRun, ByIdentity<Snapshot>, bool);
    type Output = Arc<Matched>;

    fn compute((a, ByIdentity(b), by_number): Self::Input) -> Self::Output {
        Arc::new(Matched::new(a, &b, by_number))
    }
}
