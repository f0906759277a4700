//! Draws the stages of a batch that have a value for each link, as one tile for each hidden unit.

use std::ops::Range;
use std::sync::Arc;

use egui::{Role, Sense, Ui};

use super::stage::Stage;
use crate::gui::scene::{ByIdentity, Scene};
use crate::gui::widgets::{Picture, TileGrid, legend, named};
use rbmscope_core::train::Trace;
use rbmscope_figures::{Image, Legend, Painter, ViewOptions};

const MOST_TILES: usize = 36;

pub type Tiles =
    Picture<(ByIdentity<Trace>, Stage, Range<usize>, ViewOptions), (Legend, Range<usize>)>;

/// The range of units on the page that contains `unit`, where a page has up to `most` units.
pub fn page(unit: usize, most: usize, hidden: usize) -> Range<usize> {
    let first = unit / most * most;
    first..hidden.min(first + most)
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
    let key = (ByIdentity(trace.clone()), stage, units, scene.viewing(ui));
    let drawn = picture.update(
        ui,
        key,
        &scene.wake,
        move |(ByIdentity(trace), stage, units, ViewOptions { dark, .. })| {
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
                Stage::GuessPhase => signed(Trace::guess_phase),
                Stage::Difference => signed(Trace::plain_gradient),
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
