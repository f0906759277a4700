//! What each stage of a batch looks like: its rows while they are sampled, and then a tile for each hidden unit.

use std::ops::Range;
use std::sync::Arc;

use egui::{Align2, Rect, Role, Sense, Ui, pos2, vec2};

use super::stage::Stage;
use crate::gui::scene::{Same, Scene};
use crate::gui::widgets::{Picture, TileGrid, caption, cells, grey, legend, named};
use crate::picture::{Image, Legend, Painter};
use crate::train::Trace;

const MOST_ROWS: usize = 5;
const MOST_UNITS_IN_A_STRIP: usize = 32;
const MOST_TILES: usize = 36;

pub type Tiles = Picture<(Same<Trace>, Stage, Range<usize>, bool), (Legend, Range<usize>)>;

/// A page of `most` units that holds `unit`.
fn page(unit: usize, most: usize, hidden: usize) -> Range<usize> {
    let first = unit / most * most;
    first..hidden.min(first + most)
}

/// Each row of the batch is a line: the image, its hidden units, and its dream.
pub fn rows(
    ui: &mut Ui,
    scene: &Scene,
    trace: &Trace,
    stage: Stage,
    (unit, pixel): (usize, usize),
) {
    let (room, shape) = (ui.available_rect_before_wrap(), scene.shape());
    let room = room.with_min_y(room.top() + 20.0);
    let count = trace
        .rows()
        .min(MOST_ROWS)
        .min((room.height() / 34.0).max(1.0) as usize);
    let height = (room.height() / count as f32 - 6.0).min(84.0);
    let image = TileGrid::fitting(
        Rect::from_min_size(room.min + vec2(2.0, 0.0), vec2(0.22 * room.width(), height)),
        shape,
        1,
    );
    let units = page(unit, MOST_UNITS_IN_A_STRIP, trace.before.rbm.hidden());
    let cell = ((room.width() - 2.0 * image.size.x - 100.0) / units.len() as f32).min(26.0);
    let strip = Rect::from_min_size(
        pos2(
            image.tile(0).right() + 40.0,
            image.tile(0).center().y - 11.0,
        ),
        vec2(cell * units.len() as f32, 22.0),
    );
    let dream = TileGrid {
        origin: pos2(strip.right() + 40.0, image.origin.y),
        ..image
    };
    let step = if let Stage::Gibbs(step) = stage {
        trace.steps.get(step)
    } else {
        None
    };
    let title =
        |x: f32, text: &str| caption(ui, pos2(x, room.top() - 4.0), Align2::LEFT_BOTTOM, text);
    title(image.origin.x, "Data x");
    for row in 0..count {
        let down = vec2(0.0, row as f32 * (image.size.y.max(22.0) + 6.0));
        let show = |grid: TileGrid, value: &dyn Fn(usize) -> f32| {
            let grid = TileGrid {
                origin: grid.origin + down,
                ..grid
            };
            cells(ui, grid.tile(0), shape, |pixel| grey(value(pixel)));
            grid.mark_pixel(ui, 0, pixel);
        };
        show(image, &|pixel| trace.x.row(row)[pixel]);
        if stage == Stage::Data {
            continue;
        }
        let strip = TileGrid {
            origin: strip.min + down,
            shape: [units.len(), 1],
            size: strip.size(),
            ..image
        };
        let hidden =
            |unit: usize| step.map_or(trace.p.row(row)[unit], |(h, _)| h.get(row, unit).into());
        cells(ui, strip.tile(0), strip.shape, |place| {
            grey(hidden(units.start + place))
        });
        strip.mark_pixel(ui, 0, unit - units.start);
        caption(
            ui,
            strip.tile(0).left_center() - vec2(20.0, 0.0),
            Align2::CENTER_CENTER,
            if matches!(stage, Stage::Gibbs(1..)) {
                "…"
            } else {
                "→"
            },
        );
        if let Some((_, x)) = step {
            caption(
                ui,
                strip.tile(0).right_center() + vec2(20.0, 0.0),
                Align2::CENTER_CENTER,
                "→",
            );
            show(dream, &|pixel| x.get(row, pixel).into());
        }
    }
    match stage {
        Stage::Hidden => title(strip.left(), "Hidden units' chances p"),
        Stage::Gibbs(_) => {
            title(strip.left(), "Hidden units h");
            title(dream.origin.x, "Dream x′");
        }
        _ => {}
    }
}

/// Returns a link that was clicked.
pub fn tiles(
    ui: &mut Ui,
    scene: &Scene,
    picture: &mut Tiles,
    trace: &Arc<Trace>,
    stage: Stage,
    (unit, pixel): (usize, usize),
) -> Option<(usize, usize)> {
    ui.horizontal(|ui| {
        picture
            .about()
            .into_iter()
            .for_each(|(key, _)| legend(ui, key));
        ui.add(
            egui::Label::new(
                egui::RichText::new("· a tile for each hidden unit; click a link to follow it")
                    .small()
                    .weak(),
            )
            .truncate(),
        );
    });
    let (shape, units) = (
        scene.shape(),
        page(unit, MOST_TILES, trace.before.rbm.hidden()),
    );
    let key = (Same(trace.clone()), stage, units, ui.visuals().dark_mode);
    let drawn = picture.update(
        ui,
        key,
        &scene.wake,
        move |(Same(trace), stage, units, dark)| {
            let (before, after) = (&trace.before, &trace.after);
            let signed = |value: fn(&Trace, usize, usize) -> f32| {
                let trace = &trace;
                Painter::signed(before, move |unit, pixel| Some(value(trace, unit, pixel)))
                    .without_keys()
            };
            let learns =
                |unit, pixel| before.rbm.mask.get(unit, pixel) || trace.rates.fade.is_some();
            let painter = match stage {
                Stage::DataPhase => signed(Trace::data_phase),
                Stage::ModelPhase => signed(Trace::model_phase),
                Stage::Weights => Painter::signed(before, |unit, pixel| {
                    learns(unit, pixel).then(|| trace.weight_change(unit, pixel))
                }),
                Stage::Strengths => signed(Trace::score_change),
                Stage::Switches => Painter::change(
                    &before.rbm.mask,
                    &after.rbm.mask,
                    ["added", "cut", "kept"],
                    dark,
                ),
                _ => signed(Trace::gradient),
            };
            let image = Image::tiles(shape, units.len(), 6, |tile, pixel| {
                painter.colour(units.start + tile, pixel)
            });
            (image, (painter.legend.clone(), units.clone()))
        },
    )?;
    let (room, units) = (ui.available_rect_before_wrap().shrink(3.0), &drawn.about.1);
    let grid = TileGrid::fitting(room, shape, units.len());
    drawn.tiles(ui, units.len(), 6, |tile| grid.tile(tile));
    if units.contains(&unit) {
        grid.mark_pixel(ui, unit - units.start, pixel);
    }
    let response = named(
        ui.allocate_rect(room, Sense::click()),
        Role::Image,
        "Links of the batch",
    );
    let (tile, pixel) = grid.hit(
        response
            .interact_pointer_pos()
            .filter(|_| response.clicked())?,
    )?;
    (tile < units.len()).then_some((units.start + tile, pixel))
}
