//! A thumbnail for each arm, which shows one hidden unit's links in the arm's colour.

use egui::{Align2, Pos2, StrokeKind, Ui, Vec2};

use crate::gui::scene::{ByIdentity, Scene, ShownRun};
use crate::gui::theme::arm_colour;
use crate::gui::widgets::Picture;
use rbmscope_figures::palette::{Colour, Rgb, empty};
use rbmscope_figures::{Image, ViewOptions};

/// Arms beyond this number get a plain square of their colour.
const MOST_ARMS: usize = 24;

type ThumbnailKey = (Vec<(Option<ShownRun>, Rgb)>, ViewOptions);

#[derive(Default)]
pub struct Thumbnails(Picture<ThumbnailKey, usize>);

impl Thumbnails {
    pub const SIDE: f32 = 24.0;

    /// Paints the thumbnails. `places` has the midpoint of each thumbnail's left edge.
    pub fn paint(&mut self, ui: &Ui, scene: &Scene, places: &[Pos2]) {
        let (record, viewing) = (&scene.record, scene.viewing(ui));
        let subject = |arm: usize| {
            let mut run = scene.run_at(scene.run_of(arm), scene.rows_shown());
            // During training, use the last kept moment, since so small a picture need not follow every batch.
            let kept = record.runs[scene.run_of(arm)].moments.last();
            if let Some((run, kept)) = run
                .as_mut()
                .zip(kept)
                .filter(|_| scene.update.playing && scene.rewound.is_none())
            {
                run.shown = ByIdentity(kept.clone());
            }
            (run, Colour::of_arm(record, arm).rgb(viewing.dark))
        };
        let key = (
            (0..places.len().min(if scene.columns().is_some() {
                0
            } else {
                MOST_ARMS
            }))
                .map(subject)
                .collect(),
            viewing.clone(),
        );
        let rect =
            |arm: usize| Align2::LEFT_CENTER.anchor_size(places[arm], Vec2::splat(Self::SIDE));
        let drawn = self
            .0
            .update(ui, key, &scene.wake, paint)
            .filter(|drawn| *drawn.about <= places.len());
        let pictured = drawn.as_ref().map_or(0, |drawn| *drawn.about);
        drawn.inspect(|drawn| drawn.tiles(ui, pictured, 1, rect));
        for arm in 0..places.len() {
            let colour = arm_colour(ui, record, arm);
            let fill = if arm < pictured {
                egui::Color32::TRANSPARENT
            } else {
                colour
            };
            ui.painter()
                .rect(rect(arm), 0.0, fill, (2.0, colour), StrokeKind::Middle);
        }
    }
}

fn paint((arms, viewing): ThumbnailKey) -> (Image, usize) {
    let unit = |(run, _): &(Option<ShownRun>, Rgb)| {
        run.as_ref()
            .map_or(0, |run| viewing.telling_units(&run.steady.0.rbm, 1, 1)[0])
    };
    let units: Vec<usize> = arms.iter().map(unit).collect();
    let image = Image::tiles(viewing.shape, arms.len(), 1, |arm, pixel| {
        match &arms[arm] {
            (Some(run), _) if !run.shown.0.rbm.mask.get(units[arm], pixel) => empty(viewing.dark),
            (_, colour) => *colour,
        }
    });
    (image, arms.len())
}
