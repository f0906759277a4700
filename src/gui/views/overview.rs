//! Every arm at a glance: a few of its units' masks, their filters, and its samples.

use std::collections::HashMap;

use egui::{Align2, Label, Rect, RichText, Role, ScrollArea, Sense, TextStyle, Ui, Vec2, vec2};
use rbmscope_figures::palette::{Colour, Rgb};
use rbmscope_figures::{Content, Image, Lens, Sheet, ViewOptions, sheets};
use rbmscope_lab::experiment::View;

use super::chains::{Chains, SheetLayout};
use super::curves::Curves;
use crate::gui::action::DisplayChange;
use crate::gui::scene::{Scene, ShownRun};
use crate::gui::theme::{ACCENT, arm_colour};
use crate::gui::widgets::{
    Painting, SheetPicture, TileGrid, header_with_options, named, painted, place, sheet,
};
use rbmscope_figures::samples::Recipe;

const NAMES_WIDTH: f32 = 124.0;
const GAP: f32 = 10.0;
/// The smallest height of a row. If the rows do not fit at this height, they scroll.
const LOWEST_ROW: f32 = 62.0;
const HEADINGS: [(&str, &str); 3] = [
    ("Mask", "what a unit sees"),
    ("Filters", "red excites a unit"),
    ("Samples", "from the model"),
];

/// The key for a picture of a run's units. Without a lens, their links are drawn in the given colour. The array has the
/// numbers of columns and rows.
type Units = (ShownRun, Option<Lens>, Rgb, ViewOptions, [usize; 2]);

#[derive(Default)]
struct Row {
    /// The pictures of the mask and of the filters, each with the units shown and the fraction of links present.
    units: [SheetPicture<Units, (Vec<usize>, f64)>; 2],
    chains: Chains,
}

#[derive(Default)]
pub struct Overview {
    shows_effect: bool,
    /// The rows on screen, keyed by arm id.
    rows: HashMap<String, Row>,
    truth: SheetPicture<(ViewOptions, [usize; 2])>,
    /// The runs that the last frame drew.
    pub on_screen: Vec<usize>,
}

impl Overview {
    pub fn ui(&mut self, ui: &mut Ui, scene: &Scene, curves: &Curves) {
        let record = &scene.record;
        let note = if record.seeds() > 1 {
            format!("the pictures show seed {}", scene.key().seed)
        } else {
            String::new()
        };
        header_with_options(ui, scene, View::Overview, "Every wiring", &note, |ui, _| {
            ui.radio_value(
                &mut self.shows_effect,
                false,
                "Filters show the pixels that are on with a unit",
            );
            ui.radio_value(
                &mut self.shows_effect,
                true,
                "Filters show the effect of each link",
            );
        });
        // Reserve two lines, so that the pictures below do not move when the text changes.
        ui.allocate_ui(vec2(ui.available_width(), 38.0), |ui| {
            ui.set_min_height(38.0);
            ui.label(RichText::new(curves.headlines.standing()).size(14.5));
        });
        let has_truth = record.inputs.data.true_wiring().is_some();
        let count = record.plans.len() + usize::from(has_truth);
        let room = ui.available_rect_before_wrap();
        let width = (room.width() - NAMES_WIDTH - 6.0) / 3.0;
        let height =
            ((room.height() - 22.0) / count as f32).clamp(LOWEST_ROW, 1.2 * width.max(LOWEST_ROW));
        let group = |row: Rect, index: usize| {
            let corner = row.min + vec2(NAMES_WIDTH + index as f32 * width, GAP / 2.0);
            Rect::from_min_size(corner, vec2(width, row.height()) - Vec2::splat(GAP))
        };
        let (headings, _) = ui.allocate_exact_size(vec2(room.width(), 18.0), Sense::hover());
        for (index, words) in HEADINGS.into_iter().enumerate() {
            heading(
                ui,
                group(headings, index)
                    .with_min_y(headings.top())
                    .with_max_y(headings.bottom()),
                words,
            );
        }
        let size = columns_and_lines(
            group(Rect::from_min_size(room.min, vec2(width, height)), 0),
            scene,
        );
        let mut earlier = std::mem::take(&mut self.rows);
        self.on_screen.clear();
        ScrollArea::vertical()
            .auto_shrink(false)
            .show_viewport(ui, |ui, viewport| {
                let (all, _) = ui.allocate_exact_size(
                    vec2(room.width(), height * count as f32 - 1.0),
                    Sense::hover(),
                );
                let places = (viewport.top() / height) as usize
                    ..count.min((viewport.bottom() / height).ceil() as usize);
                for line in places {
                    let rect = Rect::from_min_size(
                        all.min + vec2(0.0, line as f32 * height),
                        vec2(room.width() - 4.0, height),
                    );
                    let groups = [0, 1, 2].map(|index| group(rect, index));
                    let Some(arm) = line.checked_sub(usize::from(has_truth)) else {
                        self.true_row(ui, scene, rect, groups, size);
                        continue;
                    };
                    let id = &record.experiment.arms[arm].id;
                    let mut row = earlier.remove(id).unwrap_or_default();
                    row.label(ui, scene, curves, arm, rect);
                    let lens = if self.shows_effect {
                        Lens::Effect
                    } else {
                        Lens::Response
                    };
                    row.pictures(ui, scene, arm, lens, groups, size);
                    self.rows.insert(id.clone(), row);
                    self.on_screen.push(scene.run_of(arm));
                }
            });
        if let Some(whole) = scene.offers.is_asked().then(|| self.whole(scene)).flatten() {
            scene.offer("Every wiring", || Content::Sheet(whole));
        }
    }

    fn true_row(
        &mut self,
        ui: &mut Ui,
        scene: &Scene,
        rect: Rect,
        groups: [Rect; 3],
        size: [usize; 2],
    ) {
        place(
            ui,
            rect.with_max_x(rect.left() + NAMES_WIDTH)
                .shrink2(vec2(10.0, GAP / 2.0)),
            "truth",
            |ui| {
                ui.strong("True wiring");
            },
        );
        place(ui, groups[1].union(groups[2]), "about truth", |ui| {
            ui.weak("These patches made the data. Below, each place has the unit that matches that patch best.");
        });
        let paint = |(viewing, size): (ViewOptions, [usize; 2])| {
            let causes = viewing
                .data
                .true_wiring()
                .into_iter()
                .flat_map(|truth| (0..truth.hidden()).map(move |cause| (truth, cause)));
            let tiles = causes
                .map(|(truth, cause)| sheets::true_tile(truth, cause, &viewing))
                .collect();
            painted(Sheet::plain(&viewing, tiles, size), ())
        };
        if let Some(drawn) = self
            .truth
            .update(ui, (scene.viewing(ui), size), &scene.wake, paint)
        {
            place(ui, groups[0], "true tiles", |ui| {
                _ = sheet(ui, scene, "True wiring", &drawn)
            });
        }
    }

    /// Combines the rows on screen into one sheet, for export.
    fn whole(&self, scene: &Scene) -> Option<Sheet> {
        let of_arm = |arm: &rbmscope_lab::experiment::Arm| {
            let row = self.rows.get(&arm.id)?;
            let [wiring, filters] = row
                .units
                .each_ref()
                .map(|picture| picture.about().map(|(sheet, _)| sheet.clone()));
            Some((
                arm.name.clone(),
                [wiring?, filters?, row.chains.last()?.0.clone()],
            ))
        };
        let arms = Vec::from_iter(scene.record.experiment.arms.iter().filter_map(of_arm));
        sheets::overview(&scene.record.experiment.name, &arms)
    }
}

impl Row {
    fn label(&self, ui: &mut Ui, scene: &Scene, curves: &Curves, arm: usize, rect: Rect) {
        let of_arm = &scene.record.experiment.arms[arm];
        if arm == scene.arm {
            ui.painter().rect_filled(
                rect.shrink2(vec2(0.0, 1.0)),
                4.0,
                ACCENT.gamma_multiply(0.1),
            );
        }
        let left = rect
            .with_max_x(rect.left() + NAMES_WIDTH - 4.0)
            .shrink2(vec2(0.0, GAP / 2.0));
        ui.painter().rect_filled(
            left.with_max_x(left.left() + 5.0),
            2.0,
            arm_colour(ui, &scene.record, arm),
        );
        place(
            ui,
            left.with_min_x(left.left() + 10.0),
            ("label", arm),
            |ui| {
                ui.spacing_mut().item_spacing.y = 0.0;
                let line = |ui: &mut Ui, text: RichText| {
                    _ = ui.add(Label::new(text).truncate().show_tooltip_when_elided(false))
                };
                ui.horizontal(|ui| {
                    ui.spacing_mut().item_spacing.x = 4.0;
                    if let Some(rank) = curves.headlines.rank(&of_arm.id) {
                        let colour = arm_colour(ui, &scene.record, arm);
                        line(ui, RichText::new(ordinal(rank)).size(15.0).color(colour));
                    }
                    line(ui, RichText::new(&of_arm.name).size(15.0).strong());
                });
                if let Some((_, (_, share))) = self.units[0].about() {
                    line(
                        ui,
                        RichText::new(format!(
                            "{} of the links",
                            rbmscope_core::settings::show_share(*share)
                        ))
                        .small()
                        .weak(),
                    );
                }
                for figure in curves.headline(scene, arm).split(", ") {
                    line(ui, RichText::new(figure));
                }
                // Show the value's epoch, since the last measurement may be older than the moment in the pictures.
                let has_room = ui.available_height() >= 14.0;
                if let Some(headline) = curves.headlines.of(scene, arm).filter(|_| has_room) {
                    let epoch = scene.epoch_text(headline.point.rows);
                    line(
                        ui,
                        RichText::new(format!("at epoch {epoch}")).small().weak(),
                    );
                }
            },
        );
        if scene.welcomes() {
            return;
        }
        let button = ui.interact(left, ui.scope_id().with(("select", arm)), Sense::click());
        if named(button, Role::Button, &format!("Select {}", of_arm.name))
            .on_hover_text(&of_arm.name)
            .clicked()
        {
            scene.display(DisplayChange::SelectArm(of_arm.id.clone()));
        }
    }

    fn pictures(
        &mut self,
        ui: &mut Ui,
        scene: &Scene,
        arm: usize,
        lens: Lens,
        groups: [Rect; 3],
        size: [usize; 2],
    ) {
        let (of_arm, viewing) = (&scene.record.experiment.arms[arm], scene.viewing(ui));
        let Some(run) = scene.run_at(scene.run_of(arm), scene.rows_shown()) else {
            return place(ui, groups[0].union(groups[2]), ("waiting", arm), |ui| {
                _ = ui.weak("This run has not begun.")
            });
        };
        let colour = Colour::of_arm(&scene.record, arm).rgb(viewing.dark);
        for (index, (picture, lens)) in self.units.iter_mut().zip([None, Some(lens)]).enumerate() {
            let key = (run.clone(), lens, colour, viewing.clone(), size);
            let Some(drawn) = picture.update_in_worker(ui, key, &scene.wake, |key| key, PaintUnits)
            else {
                continue;
            };
            let unit_of = |tile: usize| drawn.about.1.0.get(tile).copied();
            place(ui, groups[index], (index, arm), |ui| {
                let shown = sheet(
                    ui,
                    scene,
                    &format!("{} of {}", HEADINGS[index].0, of_arm.name),
                    &drawn,
                );
                // A click opens the unit in the inspector.
                if shown.response.clicked() {
                    scene.display(DisplayChange::SelectArm(of_arm.id.clone()));
                    scene.display(DisplayChange::Tab(View::Watch));
                }
                shown.point_at(scene, &run.shown.0, unit_of);
            });
        }
        if let Some(drawn) = self.chains.update(
            ui,
            scene,
            (scene.run_of(arm), &run.shown.0),
            Recipe::default(),
            size,
            SheetLayout::SamplesAlone,
        ) {
            place(ui, groups[2], (2, arm), |ui| {
                sheet(ui, scene, &format!("Samples of {}", of_arm.name), &drawn);
                let (_, (origin, samples)) = drawn.about;
                if let Some(doubt) = samples.doubt.filter(|_| origin.recipe.is_at_rest) {
                    let mark = RichText::new(" ⚠ not reliable ")
                        .small()
                        .color(ui.visuals().warn_fg_color);
                    let mark = Label::new(mark.background_color(ui.visuals().panel_fill));
                    ui.put(Rect::from_min_size(groups[2].min, vec2(88.0, 14.0)), mark)
                        .on_hover_text(doubt.sentence());
                }
            });
        }
    }
}

fn paint_units((run, lens, colour, viewing, size): Units) -> (Image, (Sheet, (Vec<usize>, f64))) {
    let (snapshot, pixels) = (&run.shown.0, viewing.shape.pixels());
    let (sheet, units) =
        sheets::some_units([snapshot, &run.steady.0], lens, colour, &viewing, size);
    let share = snapshot.rbm.mask.count(pixels) as f64 / (pixels * snapshot.rbm.hidden()) as f64;
    painted(sheet, (units, share))
}

/// Chooses the numbers of columns and rows that best fill `room` with tiles large enough to read.
fn columns_and_lines(room: Rect, scene: &Scene) -> [usize; 2] {
    const SMALLEST_TILE: f32 = 44.0;
    if scene.shape().is_strip() {
        return [1, ((room.height() / 22.0) as usize).clamp(1, 6)];
    }
    let worth = |size: [usize; 2]| {
        let tile = TileGrid::table(room, scene.shape(), size).size;
        let area = (size[0] * size[1]) as f32 * (tile.x + 6.0) * (tile.y + 6.0);
        if tile.max_elem() >= SMALLEST_TILE {
            area
        } else {
            tile.x
        }
    };
    let sizes = (2..=4).flat_map(|columns| (1..=4).map(move |lines| [columns, lines]));
    sizes
        .max_by(|&a, &b| worth(a).total_cmp(&worth(b)))
        .unwrap_or([1, 1])
}

fn heading(ui: &Ui, rect: Rect, (name, meaning): (&str, &str)) {
    let (visuals, painter) = (ui.visuals(), ui.painter());
    let font = |style: TextStyle| style.resolve(ui.style());
    let name = painter.text(
        rect.left_bottom(),
        Align2::LEFT_BOTTOM,
        name,
        font(TextStyle::Body),
        visuals.strong_text_color(),
    );
    let meaning = painter.layout_no_wrap(
        meaning.to_owned(),
        font(TextStyle::Small),
        visuals.weak_text_color(),
    );
    let place =
        Align2::LEFT_BOTTOM.anchor_size(name.right_bottom() + vec2(5.0, 0.0), meaning.size());
    if place.right() <= rect.right() + GAP {
        painter.galley(place.min, meaning, visuals.weak_text_color());
    }
}

fn ordinal(rank: usize) -> String {
    let ending = match (rank % 10, rank % 100) {
        (_, 11..=13) => "th",
        (1, _) => "st",
        (2, _) => "nd",
        (3, _) => "rd",
        _ => "th",
    };
    format!("{rank}{ending}")
}

/// Paints an arm's masks or filters.
pub struct PaintUnits;

impl Painting for PaintUnits {
    type Input = Units;
    type About = (Sheet, (Vec<usize>, f64));

    fn paint(input: Self::Input) -> (Image, Self::About) {
        paint_units(input)
    }
}
