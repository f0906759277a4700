//! Draws the stages of a batch that sample or predict labels, with one line for each of the batch's first rows.

use egui::{Align2, Rect, Ui, pos2, vec2};

use super::pictures::page;
use super::stage::Stage;
use crate::gui::scene::Scene;
use crate::gui::widgets::{TileGrid, caption, cells, grey};
use rbmscope_core::dataset::ImageShape;
use rbmscope_core::train::Trace;

const MOST_ROWS: usize = 5;
const MOST_UNITS_IN_A_STRIP: usize = 32;
const MOST_REPLICAS: usize = 12;
/// The height of a line of captions.
const CAPTION: f32 = 20.0;

/// Draws one line for each row of the batch: the image, its hidden units, and the Gibbs sample.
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
        // There may be fewer chains than rows.
        if stage == Stage::Data || step.is_some_and(|(_, x)| row >= x.len()) {
            continue;
        }
        let strip = TileGrid {
            origin: strip.min + down,
            shape: ImageShape::new(units.len(), 1),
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

/// Draws each image beside the predicted probability of every label, and marks the true label.
pub fn guesses(ui: &mut Ui, scene: &Scene, trace: &Trace) {
    let Some(guess) = &trace.guess else { return };
    let (room, shape) = (ui.available_rect_before_wrap(), scene.shape());
    let room = room.with_min_y(room.top() + 2.0 * CAPTION);
    let count = trace
        .rows()
        .min(MOST_ROWS)
        .min((room.height() / 34.0).max(1.0) as usize);
    let height = (room.height() / count as f32 - 6.0).min(84.0);
    let first = Rect::from_min_size(room.min + vec2(2.0, 0.0), vec2(0.22 * room.width(), height));
    let image = TileGrid::fitting(first, shape, 1);
    let names = &scene.record.inputs.data.class_names;
    let cell = ((room.width() - image.size.x - 50.0) / names.len() as f32).min(40.0);
    let strip = TileGrid {
        origin: pos2(
            image.tile(0).right() + 40.0,
            image.tile(0).center().y - 11.0,
        ),
        shape: ImageShape::new(names.len(), 1),
        size: vec2(cell * names.len() as f32, 22.0),
        ..image
    };
    let title = "The chance of each label: white is certain, and the true one is marked";
    caption(
        ui,
        pos2(image.origin.x, room.top() - CAPTION),
        Align2::LEFT_BOTTOM,
        title,
    );
    for (class, name) in names.iter().enumerate().filter(|_| cell >= 14.0) {
        let place = pos2(
            strip.origin.x + (class as f32 + 0.5) * cell,
            strip.origin.y - 4.0,
        );
        let short: String = name.chars().take((cell / 7.0) as usize).collect();
        caption(ui, place, Align2::CENTER_BOTTOM, short);
    }
    for row in 0..count {
        let down = vec2(0.0, row as f32 * (image.size.y.max(22.0) + 6.0));
        cells(ui, image.tile(0).translate(down), shape, |pixel| {
            grey(trace.x.row(row)[pixel])
        });
        let strip = TileGrid {
            origin: strip.origin + down,
            ..strip
        };
        cells(ui, strip.tile(0), strip.shape, |class| {
            grey(guess.classes.row(row)[class])
        });
        if let Some(label) = trace.label(row) {
            strip.mark_pixel(ui, 0, label);
        }
    }
}

/// Draws the first chains' tempering replicas from hot to cold, under their inverse temperatures and swap rates.
pub fn replicas(ui: &mut Ui, scene: &Scene, trace: &Trace) {
    let Some(tempering) = trace.after.sampler.tempering() else {
        return;
    };
    let rates: Vec<Option<f32>> = tempering.swap_rates().collect();
    let shown = (rates.len() + 1).min(MOST_REPLICAS);
    let (room, shape) = (ui.available_rect_before_wrap(), scene.shape());
    let title = "β of each replica, and how often it swaps with the next. The last is the dream";
    caption(
        ui,
        room.min + vec2(2.0, CAPTION - 4.0),
        Align2::LEFT_BOTTOM,
        title,
    );
    let room = room.with_min_y(room.top() + 3.0 * CAPTION);
    let width = room.width() / shown as f32;
    let first = Rect::from_min_size(
        room.min + vec2(2.0, 0.0),
        vec2(width - 6.0, room.height().min(84.0)),
    );
    let first = TileGrid::fitting(first, shape, 1).tile(0);
    let chains = (room.height() / (first.height() + 6.0)).max(1.0) as usize;
    for column in 0..shown {
        let (place, across) = (column * rates.len() / (shown - 1), column as f32 * width);
        let label = |line: f32, text: String| {
            let place = pos2(
                first.center().x + across,
                room.top() - 4.0 - line * (CAPTION - 4.0),
            );
            caption(ui, place, Align2::CENTER_BOTTOM, text)
        };
        label(1.0, format!("{:.2}", place as f32 / rates.len() as f32));
        if let Some(Some(rate)) = rates.get(place) {
            label(0.0, format!("{:.0} % →", 100.0 * rate));
        }
        for chain in 0..chains.min(MOST_ROWS).min(trace.chain_x.len()) {
            let row = tempering.replicas(chain)[place];
            let rect = first.translate(vec2(across, chain as f32 * (first.height() + 6.0)));
            cells(ui, rect, shape, |pixel| {
                grey((row[pixel / 64] >> (pixel % 64) & 1) as f32)
            });
        }
    }
}
