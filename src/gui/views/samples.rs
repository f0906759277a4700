//! The Samples view, which compares the model's samples with the data.

use std::sync::Arc;

use egui::{Label, RichText, Stroke, StrokeKind, Ui};
use rbmscope_core::dataset::Dataset;
use rbmscope_core::measure::samples::Method;
use rbmscope_core::train::Snapshot;
use rbmscope_figures::palette::{Colour, ORANGE};
use rbmscope_figures::{Content, Sheet, charts};
use rbmscope_lab::experiment::View;

use super::Pane;
use super::chains::{Chains, SheetLayout};
use crate::gui::scene::Scene;
use crate::gui::theme::colour;
use crate::gui::widgets::{
    FigurePlot, TileGrid, choose, header, place, sheet, warn_if_discriminative,
};
use rbmscope_figures::samples::{Recipe, Samples, rows};

const NAMES_WIDTH: f32 = 72.0;
const LARGEST_TILE: f32 = 92.0;
const MOST_COLUMNS: usize = 40;
/// The smallest height at which a lattice's histograms are shown.
const TALL: f32 = 300.0;

#[derive(Default)]
pub struct SamplesView {
    recipe: Recipe,
    chains: Chains,
}

impl Pane for SamplesView {
    fn show_model(&mut self, ui: &mut Ui, scene: &Scene, snapshot: &Arc<Snapshot>) {
        let data = &scene.record.inputs.data;
        let last = self.chains.last().map(|(_, chained)| chained.clone());
        let note = last.as_ref().map_or(String::new(), |(origin, samples)| {
            match samples.method {
                Method::Exact => "drawn exactly",
                Method::Annealing if origin.recipe.is_at_rest => "drawn by annealing",
                Method::Annealing | Method::PlainChains => "a rough draw",
            }
            .to_owned()
        });
        header(ui, scene, View::Samples, "Samples", &note, |ui, _| {
            self.controls(ui, data)
        });
        warn_if_discriminative(ui, snapshot, "samples mean");
        ui.add_space(-3.0);
        let finding = match &last {
            Some((origin, samples))
                if let Some(doubt) = samples.doubt.filter(|_| origin.recipe.is_at_rest) =>
            {
                RichText::new(doubt.sentence()).color(ui.visuals().warn_fg_color)
            }
            Some((_, samples)) => RichText::new(finding(samples, scene.shape().word()) + " "),
            None => RichText::new(" "),
        };
        ui.add(Label::new(finding.small()).wrap());
        let room = ui.available_rect_before_wrap();
        match last
            .as_ref()
            .and_then(|(_, samples)| samples.lattice.as_ref())
        {
            Some(lattice) if room.height() >= TALL => {
                let (above, below) = room.split_top_bottom_at_fraction(0.4);
                place(ui, above, "tiles", |ui| self.tiles(ui, scene, snapshot));
                place(ui, below.with_min_y(below.top() + 8.0), "lattice", |ui| {
                    histograms(ui, scene, snapshot, lattice)
                });
            }
            _ => self.tiles(ui, scene, snapshot),
        }
    }
}

impl SamplesView {
    fn tiles(&mut self, ui: &mut Ui, scene: &Scene, snapshot: &Arc<Snapshot>) {
        let data = &scene.record.inputs.data;
        let recipe = Recipe {
            is_checked: data.has_rows(),
            ..self.recipe
        };
        let (room, rows) = (ui.available_rect_before_wrap(), rows(recipe, data));
        let room = room.with_min_x(room.left() + NAMES_WIDTH);
        let blocks =
            ((room.height() / (rows.len() as f32 * LARGEST_TILE)).round() as usize).clamp(1, 4);
        let fewest = if scene.shape().is_strip() { 2 } else { 5 };
        let pitch = TileGrid::table(room, scene.shape(), [fewest, blocks * rows.len()])
            .pitch()
            .x;
        let columns = (((room.width() + 5.0) / pitch) as usize).clamp(fewest, MOST_COLUMNS);
        let Some(drawn) = self.chains.update(
            ui,
            scene,
            (scene.run, snapshot),
            recipe,
            [columns, blocks],
            SheetLayout::BesideData,
        ) else {
            return;
        };
        let (tiles, (origin, samples)) = drawn.about;
        scene.offer("Samples", || {
            Content::Sheet(Sheet {
                title: charts::moment_name(&scene.record, scene.run, snapshot),
                ..tiles.clone()
            })
        });
        let shown = sheet(ui, scene, "Sample tiles", &drawn);
        let (columns, a_block) = (tiles.columns(), tiles.tiles.len() / origin.recipe.count);
        let valid = samples.valid.iter().flatten().take(origin.recipe.count);
        for (chain, _) in valid.enumerate().filter(|(_, valid)| **valid) {
            let line = (chain / columns + 1) * a_block - 1;
            let tile = shown.grid.tile(line * columns + chain % columns);
            ui.painter().rect_stroke(
                tile.expand(1.0),
                0.0,
                Stroke::new(3.0, colour(ORANGE)),
                StrokeKind::Inside,
            );
        }
        shown.point_at(scene, snapshot, |_| None);
    }

    fn controls(&mut self, ui: &mut Ui, data: &Dataset) {
        let recipe = &mut self.recipe;
        if ui
            .button("Again")
            .on_hover_text("Start the chains afresh.")
            .clicked()
        {
            self.chains.start_afresh();
        }
        ui.checkbox(&mut recipe.as_bits, "as bits")
            .on_hover_text("Show the sampled bits in place of their probabilities.");
        if data.classes > 0 {
            let named =
                |(class, name): (usize, &String)| (Some(class), format!("Class {name:.20}"));
            let classes = data.class_names.iter().enumerate().map(named);
            choose(
                ui,
                "The class to generate",
                &mut recipe.class,
                std::iter::once((None, "Any class".to_owned())).chain(classes),
            );
        }
        if data.has_rows() && data.entropy.is_none() {
            ui.checkbox(&mut recipe.with_reconstructions, "reconstructions").on_hover_text("Also show data rows, and what one round trip through the hidden units makes of them.");
        }
    }
}

/// How the samples compare with the data, in a sentence.
fn finding(samples: &Samples, pixel: &str) -> String {
    if let Some(valid) = &samples.valid {
        let share = valid.iter().filter(|&&valid| valid).count() as f64 / valid.len() as f64;
        return format!(
            "{:.0} % of the samples are valid images. Those have a frame.",
            100.0 * share
        );
    }
    if let Some(lattice) = &samples.lattice {
        let [[energy, size], [own_energy, own_size]] = lattice.each_ref().map(|rows| {
            let mean = |value: fn(&[f64; 2]) -> f64| {
                rows.iter().map(value).sum::<f64>() / rows.len() as f64
            };
            [mean(|row| row[0]), mean(|row| row[1].abs())]
        });
        return format!("Energy per spin {own_energy:.2}, against the data's {energy:.2}. Size of the magnetisation {own_size:.2}, against {size:.2}.").replace('-', "−");
    }
    samples.nearest.as_ref().map_or(String::new(), |nearest| {
        let distance = format!(
            "A sample differs from the nearest training row in {:.1} {pixel}s on average",
            nearest.distance
        );
        match nearest.test_distance {
            Some(test) => {
                format!("{distance}. A real test row differs in {test:.1}, and a copy in 0.")
            }
            None => format!("{distance}. A copy would differ in 0."),
        }
    })
}

fn histograms(
    ui: &mut Ui,
    scene: &Scene,
    snapshot: &Snapshot,
    [data, samples]: &[Vec<[f64; 2]>; 2],
) {
    let title = charts::moment_name(&scene.record, scene.run, snapshot);
    let figures = charts::lattice_histograms(
        &title,
        data,
        samples,
        Colour::of_arm(&scene.record, scene.arm),
    );
    ui.columns(2, |columns| {
        for (ui, figure) in columns.iter_mut().zip(&figures) {
            scene.offer(&figure.x.label, || Content::Plot(figure.clone()));
            ui.strong(format!("{}, % of the images", figure.x.label));
            FigurePlot::new(figure, &figure.x.label, scene)
                .legend(true)
                .show(ui);
        }
    });
}
