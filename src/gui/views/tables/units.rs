//! The hidden units of a table's model: a map of their links with a sentence for each, or a sequence logo for each.

use crate::gui::action::DisplayChange;
use crate::gui::scene::{Focus, Scene};
use crate::gui::theme::HIGHLIGHT;
use crate::gui::views::look::{LinkStyle, choose_lens};
use crate::gui::widgets::{
    Painting, Picture, header, heatmap, logo, place, point_at, short_text, site_numbers,
};
use egui::{Align2, Label, Rect, RichText, ScrollArea, Sense, Ui, vec2};
use rbmscope_core::dataset::Columns;
use rbmscope_core::train::Snapshot;
use rbmscope_figures::tables::{self, Logo};
use rbmscope_figures::{Content, Heatmap, Image, charts};
use rbmscope_lab::experiment::View;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// Only the strongest units are shown, up to this many.
const MOST_UNITS: usize = 200;
const LOGO_HEIGHT: f32 = 58.0;
const NAMES_WIDTH: f32 = 52.0;
const NARROWEST_SITE: f32 = 7.0;

/// A model's links by name.
#[derive(Serialize, Deserialize)]
pub struct Wiring {
    pub map: Heatmap,
    /// The hidden unit in each column of the map.
    pub units: Vec<usize>,
    sentences: Vec<String>,
}

#[derive(Default)]
pub struct Units {
    picture: Picture<LinkStyle, Wiring>,
    /// For an alignment, whether the map is shown in place of the logos.
    shows_map: bool,
}

impl Units {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        scene: &Scene,
        snapshot: &Arc<Snapshot>,
        columns: &Columns,
    ) {
        let has_logos = columns.is_alignment && !self.shows_map;
        let note = if has_logos {
            "letters above the line turn a unit on"
        } else {
            "the strongest unit first"
        };
        header(
            ui,
            scene,
            View::Filters,
            "What each unit ties together",
            note,
            |ui, scene| {
                if columns.is_alignment {
                    ui.checkbox(&mut self.shows_map, "as a map")
                        .on_hover_text("Show every link as a cell, in place of the logos.");
                }
                if !has_logos {
                    choose_lens(ui, scene, snapshot);
                }
            },
        );
        let look = LinkStyle::new(ui, scene, snapshot, scene.lens);
        let Some(drawn) =
            self.picture
                .update_in_worker(ui, look, &scene.wake, |key| key, PaintWiringByName)
        else {
            return;
        };
        let wiring = drawn.about;
        scene.offer("Wiring by name", || {
            Content::Heatmap(Heatmap {
                title: charts::moment_name(&scene.record, scene.run, snapshot),
                ..wiring.map.clone()
            })
        });
        let units = Vec::from_iter(
            wiring
                .units
                .iter()
                .copied()
                .filter(|&unit| unit < snapshot.rbm.hidden()),
        );
        if has_logos {
            let all = || {
                Vec::from_iter(
                    units
                        .iter()
                        .map(|&unit| Logo::of_unit(&snapshot.rbm, columns, unit)),
                )
            };
            scene.offer("Logos", || {
                Content::Logos(tables::Logos {
                    title: charts::moment_name(&scene.record, scene.run, snapshot),
                    logos: all(),
                })
            });
            return logos(ui, scene, snapshot, columns, &units);
        }
        let room = ui.available_rect_before_wrap();
        let (left, right) = room.split_left_right_at_fraction(0.54);
        place(ui, left, "map", |ui| {
            let (shown, focus) = (
                heatmap(ui, "Wiring by name", &wiring.map, &drawn),
                scene.focus(),
            );
            shown.mark(
                ui,
                focus.pixel,
                wiring
                    .units
                    .iter()
                    .position(|&unit| Some(unit) == focus.unit),
            );
            if let Some((column, place)) = shown.pointed {
                point_at(
                    shown.response,
                    scene,
                    snapshot,
                    Focus {
                        unit: Some(wiring.units[place]),
                        pixel: Some(column),
                    },
                );
            }
        });
        place(
            ui,
            right.with_min_x(right.left() + 6.0),
            "sentences",
            |ui| sentences(ui, scene, wiring),
        );
    }
}

fn sentences(ui: &mut Ui, scene: &Scene, wiring: &Wiring) {
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 3.0;
        for (&unit, sentence) in wiring.units.iter().zip(&wiring.sentences) {
            let mut text = RichText::new(format!("Unit {unit}: {sentence}")).size(12.0);
            if scene.focus().unit == Some(unit) {
                text = text.background_color(HIGHLIGHT.gamma_multiply(0.35));
            }
            let (line, focus) = (
                ui.add(Label::new(text).sense(Sense::click())),
                Focus {
                    unit: Some(unit),
                    pixel: None,
                },
            );
            if line.hovered() {
                scene.display(DisplayChange::PointAt(focus));
            }
            if line
                .on_hover_text("What turns this unit on. Click to inspect it.")
                .clicked()
            {
                scene.display(DisplayChange::Pin(focus));
            }
        }
    });
}

fn logos(ui: &mut Ui, scene: &Scene, snapshot: &Arc<Snapshot>, columns: &Columns, units: &[usize]) {
    let width =
        (ui.available_width() - NAMES_WIDTH - 8.0).max(NARROWEST_SITE * columns.len() as f32);
    ScrollArea::horizontal().auto_shrink(false).show(ui, |ui| {
        let (numbers, _) = ui.allocate_exact_size(vec2(NAMES_WIDTH + width, 12.0), Sense::hover());
        site_numbers(
            ui,
            numbers.with_min_x(numbers.left() + NAMES_WIDTH),
            columns.len(),
        );
        ScrollArea::vertical().auto_shrink(false).show_rows(
            ui,
            LOGO_HEIGHT,
            units.len(),
            |ui, places| {
                for &unit in &units[places] {
                    let (rect, _) = ui.allocate_exact_size(
                        vec2(NAMES_WIDTH + width, LOGO_HEIGHT),
                        Sense::hover(),
                    );
                    let of_unit = Logo::of_unit(&snapshot.rbm, columns, unit);
                    short_text(
                        ui,
                        rect.left_center(),
                        Align2::LEFT_CENTER,
                        &of_unit.name,
                        NAMES_WIDTH,
                    );
                    let letters = Rect::from_min_max(rect.min + vec2(NAMES_WIDTH, 0.0), rect.max);
                    if let (response, Some(site)) = logo(
                        ui,
                        letters,
                        &of_unit,
                        of_unit.reach().map(|reach| reach.max(0.5)),
                    ) {
                        point_at(
                            response,
                            scene,
                            snapshot,
                            Focus {
                                unit: Some(unit),
                                pixel: Some(site),
                            },
                        );
                    }
                }
            },
        );
    });
}

/// Paints a model's links by the names of its columns.
pub struct PaintWiringByName;

impl Painting for PaintWiringByName {
    type Input = LinkStyle;
    type About = Wiring;

    fn paint(look: Self::Input) -> (Image, Self::About) {
        let rbm = &look.snapshot.0.rbm;
        let columns = tables::columns_of(rbm);
        let mut units = tables::strongest_first(&look.steady.0.rbm, columns);
        units.truncate(MOST_UNITS);
        let map = look.paint(|painter| tables::wiring(rbm, columns, &units, &painter));
        let sentences = units
            .iter()
            .map(|&unit| tables::describe_unit(rbm, columns, unit))
            .collect();
        (
            map.image(),
            Wiring {
                map,
                units,
                sentences,
            },
        )
    }
}
