//! A model's samples as rows, and their histograms and correlations beside the data's.

use std::sync::Arc;

use egui::{Align2, Label, Rect, RichText, ScrollArea, Sense, Ui, Vec2, vec2};
use rbmscope_core::dataset::Columns;
use rbmscope_core::train::Snapshot;
use rbmscope_figures::tables::{Compared, Distribution, Logos};
use rbmscope_figures::{Content, Heatmap, Image, ViewOptions, charts};
use rbmscope_lab::experiment::View;

use crate::gui::scene::{ByIdentity, Scene};
use crate::gui::theme::arm_colour;
use crate::gui::widgets::{
    DistributionPlot, Drawn, Painting, Picture, PointerTip, header, heatmap, logo, place,
    short_text, site_numbers, text_rows, warn_if_discriminative,
};

/// The flag is true once the model has stopped changing. The number counts the presses of Again.
type Key = (ByIdentity<Snapshot>, ViewOptions, bool, u64);

#[derive(Default)]
pub struct Comparison {
    picture: Picture<Key, Compared>,
    round: u64,
}

impl Comparison {
    fn update(
        &mut self,
        ui: &mut Ui,
        scene: &Scene,
        snapshot: &Arc<Snapshot>,
    ) -> Option<Drawn<'_, Compared>> {
        let is_at_rest = !(scene.update.playing && scene.record.can_train(scene.run));
        let key = (
            ByIdentity(snapshot.clone()),
            scene.viewing(ui),
            is_at_rest,
            self.round,
        );
        let drawn = self
            .picture
            .update_in_worker(ui, key, &scene.wake, |key| key, CompareWithData);
        if drawn.is_none() {
            ui.weak("Drawing samples…");
        }
        drawn
    }

    pub fn samples(&mut self, ui: &mut Ui, scene: &Scene, snapshot: &Arc<Snapshot>) {
        header(
            ui,
            scene,
            View::Samples,
            "Samples",
            "rows that the model makes up",
            |ui, _| {
                self.round += u64::from(
                    ui.button("Again")
                        .on_hover_text("Draw other samples.")
                        .clicked(),
                );
            },
        );
        warn_if_discriminative(ui, snapshot, "samples mean");
        let Some(drawn) = self.update(ui, scene, snapshot) else {
            return;
        };
        if let Some(doubt) = drawn.about.doubt {
            ui.add(
                Label::new(
                    RichText::new(doubt.sentence())
                        .small()
                        .color(ui.visuals().warn_fg_color),
                )
                .truncate(),
            );
        }
        scene.offer("Samples", || Content::Table(drawn.about.rows.lines.clone()));
        text_rows(ui, "Sampled rows", &drawn.about.rows);
    }

    pub fn histograms(
        &mut self,
        ui: &mut Ui,
        scene: &Scene,
        snapshot: &Arc<Snapshot>,
        columns: &Columns,
    ) {
        let note = match (columns.is_alignment, scene.record.inputs.data.has_rows()) {
            (_, false) => "the model alone, since its data is not here",
            (true, _) => "a taller stack is a more conserved site",
            (false, _) => "grey bars are the data, and lines are the model",
        };
        header(
            ui,
            scene,
            View::Data,
            "The data and the model",
            note,
            |_, _| {},
        );
        let Some(drawn) = self.update(ui, scene, snapshot) else {
            return;
        };
        let Compared {
            distributions,
            correlations,
            ..
        } = drawn.about;
        let title = || charts::moment_name(&scene.record, scene.run, snapshot);
        scene.offer("The data and the model", || drawn.about.histograms(title()));
        if columns.is_alignment {
            return profiles(ui, distributions);
        }

        scene.offer("Correlations", || {
            Content::Heatmap(Heatmap {
                title: title(),
                ..correlations.map.clone()
            })
        });
        let room = ui.available_rect_before_wrap();
        let (first, second) = match room.height() > 0.6 * room.width() {
            true => room.split_top_bottom_at_fraction(0.45),
            false => room.split_left_right_at_fraction(0.54),
        };
        place(
            ui,
            first.with_max_y(first.bottom() - 4.0),
            "histograms",
            |ui| {
                let model_colour = arm_colour(ui, &scene.record, scene.arm);
                grid(ui, distributions.len(), |ui, column, rect| {
                    let of = &distributions[column];
                    short_text(
                        ui,
                        rect.left_top(),
                        Align2::LEFT_TOP,
                        &of.column.name,
                        rect.width(),
                    );
                    DistributionPlot {
                        of,
                        model_colour,
                        fixed: None,
                        is_clickable: false,
                    }
                    .show(ui, rect.with_min_y(rect.top() + 15.0));
                });
            },
        );
        place(
            ui,
            second.with_min_x(second.left() + 6.0),
            "correlations",
            |ui| {
                let line = |ui: &mut Ui, text: &str| {
                    _ = ui.add(Label::new(RichText::new(text).small()).truncate())
                };
                ui.spacing_mut().item_spacing.y = 2.0;
                line(ui, "Correlations. Below the diagonal: data. Above: model.");
                if let Some(([a, b], [data, model])) = correlations.worst {
                    line(
                        ui,
                        &format!(
                            "Largest miss: {:.2}, for {} and {}",
                            (data - model).abs(),
                            columns[a].name,
                            columns[b].name
                        ),
                    );
                }
                let shown = heatmap(ui, "Correlations", &correlations.map, &drawn);
                if let Some((a, b)) = shown.pointed.filter(|(a, b)| a != b) {
                    let [data, model] = [(a.max(b), a.min(b)), (a.min(b), a.max(b))]
                        .map(|(row, column)| correlations.map.cell(row, column).1);
                    let [data, model] = [data, model].map(|value| {
                        if value.is_nan() {
                            "unknown".to_owned()
                        } else {
                            format!("{value:.2}")
                        }
                    });
                    let tip = format!(
                        "{} and {}\n{data} in the data, and {model} in the model",
                        columns[a].name, columns[b].name
                    );
                    shown.response.tip(tip);
                }
            },
        );
    }
}

/// Fills the available space with `count` cells, which scroll if they would be too small to read.
pub(super) fn grid(ui: &mut Ui, count: usize, mut draw: impl FnMut(&mut Ui, usize, Rect)) {
    const SMALLEST: Vec2 = vec2(82.0, 50.0);
    const LARGEST_HEIGHT: f32 = 150.0;
    let room = ui.available_size() - vec2(4.0, 0.0);
    let size_with = |across: usize| room / vec2(across as f32, count.div_ceil(across) as f32);
    let most = ((room.x / SMALLEST.x) as usize).clamp(1, count.max(1));
    let fit = |across: &usize| (size_with(*across) / SMALLEST).min_elem();
    let across = (1..=most)
        .max_by(|a, b| fit(a).total_cmp(&fit(b)))
        .filter(|across| fit(across) >= 1.0)
        .unwrap_or(most);
    let size = vec2(
        size_with(across).x,
        size_with(across)
            .y
            .clamp(SMALLEST.y, LARGEST_HEIGHT)
            .floor(),
    );
    ui.spacing_mut().item_spacing.y = 0.0;
    ScrollArea::vertical().auto_shrink(false).show_rows(
        ui,
        size.y,
        count.div_ceil(across),
        |ui, lines| {
            for line in lines {
                let (rect, _) = ui.allocate_exact_size(vec2(room.x, size.y), Sense::hover());
                for (place, index) in (line * across..count).take(across).enumerate() {
                    draw(
                        ui,
                        index,
                        Rect::from_min_size(
                            rect.min + vec2(size.x * place as f32, 0.0),
                            size - vec2(10.0, 3.0),
                        ),
                    );
                }
            }
        },
    );
}

/// The logos of the data's letters and of the model's.
fn profiles(ui: &mut Ui, sites: &[Distribution]) {
    let Logos { logos, .. } = Logos::of_frequencies(String::new(), sites);
    let size = vec2(
        (ui.available_width() - 4.0).max(7.0 * sites.len() as f32),
        (0.5 * ui.available_height() - 44.0).clamp(20.0, 160.0),
    );
    let most_bits = (sites[0].data.len() as f32).log2();
    ScrollArea::horizontal().auto_shrink(false).show(ui, |ui| {
        for of in &logos {
            ui.small(&of.name);
            let (rect, _) = ui.allocate_exact_size(size + vec2(0.0, 14.0), Sense::hover());
            logo(
                ui,
                rect.with_max_y(rect.bottom() - 14.0),
                of,
                [0.0, most_bits],
            );
            site_numbers(ui, rect.with_min_y(rect.bottom() - 14.0), sites.len());
        }
    });
}

/// Draws samples of a model, and compares them with its data.
pub struct CompareWithData;

impl Painting for CompareWithData {
    type Input = Key;
    type About = Compared;

    fn paint(
        (ByIdentity(snapshot), viewing, is_at_rest, round): Self::Input,
    ) -> (Image, Self::About) {
        let compared = Compared::of(&snapshot, &viewing, is_at_rest, round);
        (compared.correlations.map.image(), compared)
    }
}
