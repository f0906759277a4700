//! Data rows, their reconstructions, and chains that keep running.

use std::sync::Arc;

use egui::{Align2, FontId, Stroke, StrokeKind, Ui, pos2, vec2};

use crate::experiment::View;
use crate::gui::models::samples::{Recipe, Samples};
use crate::gui::scene::{Same, Scene};
use crate::gui::theme::colour;
use crate::gui::widgets::{Picture, TileGrid, choose, header, only_classifies, segmented};
use crate::picture::palette::{ABSENT, ORANGE};
use crate::picture::{Content, Image, charts};
use crate::train::Snapshot;

/// Chains on a model that stands still take this many more pictures, and then rest.
const PICTURES_AT_REST: u64 = 20;
/// Chains drift into a few deep modes, so while the model trains they start afresh after this many pictures.
const PICTURES_A_ROUND: u64 = 20;

const FEWEST_COLUMNS: f32 = 5.0;

/// Chains from noise have far to go; from data, each step is worth seeing.
fn steps_a_picture(recipe: Recipe) -> u64 {
    if recipe.from_noise { 20 } else { 1 }
}

/// The last part counts the pictures made of one snapshot.
type Subject = (Same<Snapshot>, Recipe, u64);

#[derive(Default)]
pub struct SamplesView {
    recipe: Recipe,
    /// The snapshot last shown, and the pictures made of it.
    shown: Option<(Same<Snapshot>, u64)>,
    picture: Picture<Subject, (Recipe, Arc<Samples>)>,
}

impl SamplesView {
    pub fn ui(&mut self, ui: &mut Ui, scene: &Scene, snapshot: &Arc<Snapshot>) {
        let (data, before) = (scene.record.inputs.data.clone(), self.recipe);
        let last = self.picture.about().cloned();
        let note = last
            .as_ref()
            .map_or(String::new(), |(recipe, samples)| match &samples.valid {
                Some(valid) => format!(
                    "{:.0} % are valid (framed)",
                    100.0 * valid.iter().filter(|&&valid| valid).count() as f64
                        / valid.len() as f64
                ),
                None => {
                    format!(
                        "{} Gibbs step{} from {}",
                        samples.steps,
                        if samples.steps == 1 { "" } else { "s" },
                        if recipe.from_noise {
                            "noise"
                        } else {
                            "the data"
                        }
                    )
                }
            });
        header(ui, scene, View::Samples, "Samples", &note, |ui, _| {
            self.controls(ui, &data.class_names, data.is_blank)
        });
        only_classifies(ui, snapshot, "samples mean");

        let names: &[&str] = if data.is_blank {
            &["Generated"]
        } else {
            &["Data", "Rebuilt", "Generated"]
        };
        let (room, shape) = (ui.available_rect_before_wrap(), scene.shape());
        let tiles = room
            .with_min_x(room.left() + 68.0)
            .with_max_y(room.bottom().min(room.top() + 400.0));
        let scale = TileGrid::fitting(
            tiles.with_max_y(tiles.top() + tiles.height() / names.len() as f32 - 5.0),
            shape,
            1,
        )
        .scale();
        let largest = if shape[1] == 1 {
            2.0
        } else {
            (tiles.width() / FEWEST_COLUMNS - 8.0) / shape[0] as f32
        };
        let grid = TileGrid::new(tiles, shape, scale.min(largest));
        self.recipe.count = grid.columns.min(40);
        self.recipe.from_noise |= data.is_blank;
        let mut pictures = self
            .shown
            .take()
            .filter(|(shown, _)| Arc::ptr_eq(&shown.0, snapshot) && self.recipe == before)
            .map_or(0, |(_, pictures)| pictures);
        if !self.picture.is_busy() {
            pictures = (pictures + 1).min(PICTURES_AT_REST);
            self.recipe.round += u64::from(
                pictures == 1
                    && last.as_ref().is_some_and(|(recipe, samples)| {
                        *recipe == self.recipe
                            && samples.steps >= PICTURES_A_ROUND * steps_a_picture(*recipe)
                    }),
            );
        }
        if pictures < PICTURES_AT_REST {
            scene.wake.wake();
        }
        self.shown = Some((Same(snapshot.clone()), pictures));

        let drawn = self.picture.update(
            ui,
            (Same(snapshot.clone()), self.recipe, pictures),
            &scene.wake,
            move |(Same(snapshot), recipe, _)| {
                let earlier = last.as_ref().filter(|(earlier, _)| {
                    Recipe {
                        as_bits: recipe.as_bits,
                        ..*earlier
                    } == recipe
                });
                let samples = Samples::draw(
                    &snapshot,
                    &data,
                    recipe,
                    earlier.map(|(_, samples)| samples.as_ref()),
                    steps_a_picture(recipe),
                );
                let rows = [
                    samples.data.as_slice(),
                    &samples.rebuilt,
                    &samples.generated,
                ][3 - names.len()..]
                    .concat();
                (
                    Image::greys(shape, &rows, recipe.count),
                    (recipe, Arc::new(samples)),
                )
            },
        );
        let Some(drawn) = drawn else { return };
        let (count, samples) = (drawn.about.0.count, &drawn.about.1);
        scene.offer("Samples", || {
            let rows = [&samples.data, &samples.rebuilt, &samples.generated];
            Content::Greys {
                title: charts::moment_name(&scene.record, scene.run, snapshot),
                shape,
                tiles: rows[3 - names.len()..]
                    .iter()
                    .flat_map(|row| row.iter().take(count).cloned())
                    .collect(),
                rows: names.iter().map(|&name| name.to_owned()).collect(),
            }
        });
        let grid = TileGrid {
            columns: count,
            ..grid
        };
        // Black and white tiles run together on a black or white page.
        ui.painter().rect_filled(
            grid.tile(0)
                .union(grid.tile(names.len() * count - 1))
                .expand(2.0),
            0.0,
            colour(ABSENT),
        );
        drawn.tiles(ui, names.len() * count, count, |tile| grid.tile(tile));
        for (row, name) in names.iter().enumerate() {
            let place = pos2(room.left(), grid.tile(row * count).center().y);
            ui.painter().text(
                place,
                Align2::LEFT_CENTER,
                name,
                FontId::proportional(12.0),
                ui.visuals().weak_text_color(),
            );
        }
        for (chain, _) in samples
            .valid
            .iter()
            .flatten()
            .take(count)
            .enumerate()
            .filter(|(_, valid)| **valid)
        {
            ui.painter().rect_stroke(
                grid.tile(2 * count + chain).expand2(vec2(1.0, 1.0)),
                0.0,
                Stroke::new(3.0, colour(ORANGE)),
                StrokeKind::Inside,
            );
        }
        scene.focus().pixel.into_iter().for_each(|pixel| {
            (0..names.len() * count).for_each(|tile| grid.mark_pixel(ui, tile, pixel))
        });
    }

    fn controls(&mut self, ui: &mut Ui, classes: &[String], no_data: bool) {
        let recipe = &mut self.recipe;
        recipe.round += u64::from(
            ui.button("Again")
                .on_hover_text("Start the chains afresh.")
                .clicked(),
        );
        ui.checkbox(&mut recipe.as_bits, "bits")
            .on_hover_text("Show the sampled bits in place of their probabilities.");
        if !classes.is_empty() {
            let choices = classes
                .iter()
                .enumerate()
                .map(|(class, name)| (Some(class), format!("Class {name:.20}")));
            choose(
                ui,
                "The class to generate",
                &mut recipe.class,
                std::iter::once((None, "Any class".to_owned())).chain(choices),
            );
        }
        if !no_data {
            let starts = [
                (false, "From data", "Start the chains at the data rows."),
                (true, "From noise", "Start the chains at random images."),
            ];
            segmented(ui, &mut recipe.from_noise, &starts);
        }
    }
}
