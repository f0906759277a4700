//! The table of every arm's metrics over its seeds. It shows paired differences, so that noise is not
//! mistaken for a win.

use egui::{
    Align, Button, Grid, Layout, Rect, RichText, ScrollArea, TextStyle, TextWrapMode, Ui,
    UiBuilder, WidgetText, vec2,
};
use rbmscope_core::measure::Metric;
use rbmscope_core::settings::show_number;
use rbmscope_figures::Content;
use rbmscope_figures::arm_table::{self, Cell, Row};
use rbmscope_figures::charts::metric_label;
use rbmscope_lab::history::Record;
use rbmscope_lab::history::summary::{Difference, is_rate};
use rbmscope_lab::runner::Latest;

use super::sweep::Sweep;
use super::{Pane, show_beside, show_metric};
use crate::gui::action::DisplayChange;
use crate::gui::scene::{ByIdentity, Scene};
use crate::gui::theme::arm_colour;
use crate::gui::widgets::{choose, dot};

const HEADING_HEIGHT: f32 = 20.0;

/// The record, the metric of the verdict, the rows shown and the baseline arm.
type RowsKey = (ByIdentity<Record>, Metric, u64, usize);

#[derive(Default)]
pub struct Table {
    all_metrics: bool,
    /// The table's rows, and the sentence that sums up the comparison.
    rows: Latest<RowsKey, (Vec<Row>, Option<String>)>,
    sweep: Sweep,
}

impl Pane for Table {
    fn show(&mut self, ui: &mut Ui, scene: &Scene) {
        let record = scene.record.clone();
        let arms = &record.experiment.arms;
        let mut baseline = scene.chosen_baseline().unwrap_or(0);
        let decisive = record.decisive_metric(scene.accuracy());
        let decisive = scene.sorted_by.map_or(decisive, |(metric, _)| metric);
        let key = (
            ByIdentity(record.clone()),
            decisive,
            scene.rows_shown(),
            baseline,
        );
        self.rows.update(
            key,
            &scene.wake,
            |(ByIdentity(record), decisive, rows, baseline)| {
                (
                    arm_table::rows(&record, Metric::ALL, rows, Some(baseline)),
                    arm_table::verdict(&record, decisive, rows, baseline),
                )
            },
        );
        ui.horizontal(|ui| {
            ui.label("Differences are from");
            if choose(
                ui,
                "The arm that differences are from",
                &mut baseline,
                arms.iter().map(|arm| arm.name.clone()).enumerate(),
            ) {
                scene.display(DisplayChange::Baseline(arms[baseline].id.clone()));
            }
            ui.checkbox(&mut self.all_metrics, "every metric");
        });
        ui.weak(match record.seeds() {
            1 => "Add seeds under Measuring to get intervals. Click a heading to sort.",
            _ => "Each cell: the mean over seeds, its quartiles, and the paired difference with its 95 % interval. Click a heading to sort.",
        });
        let mut rows: Vec<&Row> = self
            .rows
            .value()
            .into_iter()
            .flat_map(|(rows, _)| rows)
            .filter(|row| row.arm < arms.len())
            .collect();
        let main = arm_table::main_metrics(&record, &[scene.accuracy()]);
        let others = Metric::ALL.iter().copied().filter(|metric| {
            !main.contains(metric)
                && self.all_metrics
                && ![Metric::NllReliable, Metric::MixingReliable].contains(metric)
        });
        let metrics: Vec<Metric> = main
            .iter()
            .copied()
            .chain(others)
            .filter(|&metric| rows.iter().any(|row| row.cell(metric).is_some()))
            .collect();
        if let Some((metric, falling)) = scene.sorted_by {
            arm_table::sort(&mut rows, metric, falling);
        }
        if let Some((_, Some(verdict))) = self.rows.value() {
            ui.label(verdict);
        }
        scene.offer("Table", || {
            Content::Table(arm_table::as_csv(&record, &rows, baseline))
        });
        ScrollArea::both()
            .max_height(0.56 * ui.available_height())
            .auto_shrink([false, true])
            .show_viewport(ui, |ui, viewport| {
                let (mut places, mut names_at) = (Vec::new(), Vec::new());
                Grid::new("arms")
                    .striped(true)
                    .spacing([14.0, 6.0])
                    .show(ui, |ui| {
                        let names = metrics
                            .iter()
                            .map(|&metric| format!("{} ▼", metric_label(metric)));
                        for name in std::iter::once("Arm".to_owned()).chain(names) {
                            let text = WidgetText::from(name).into_galley(
                                ui,
                                Some(TextWrapMode::Extend),
                                f32::INFINITY,
                                TextStyle::Button,
                            );
                            places.push(ui.allocate_space(vec2(text.size().x, HEADING_HEIGHT)).1);
                        }
                        ui.end_row();
                        for row in &rows {
                            names_at.push(name_cell(ui, scene, row));
                            metrics.iter().for_each(|&metric| {
                                _ = ui.vertical(|ui| value_cell(ui, scene, row, metric))
                            });
                            ui.end_row();
                        }
                        simple_model_rows(ui, &record, &metrics);
                    });
                if viewport.left() > 0.0 {
                    pinned_names(ui, scene, &rows, &names_at, viewport.left());
                }
                headings(ui, &metrics, &places, viewport.top(), scene);
            });
        if !scene.is_plain() {
            ui.separator();
            self.sweep.ui(ui, scene, &metrics);
        }
    }

    fn is_prominent(&self, _: &Scene) -> bool {
        true
    }
}

fn simple_model_rows(ui: &mut Ui, record: &Record, metrics: &[Metric]) {
    for (name, values) in arm_table::simple_models(record, metrics) {
        ui.weak(name)
            .on_hover_text("A model must beat this to have learned anything.");
        for (&metric, value) in metrics.iter().zip(values) {
            ui.weak(
                value
                    .map(|value| show_metric(metric, value))
                    .unwrap_or_default(),
            );
        }
        ui.end_row();
    }
}

/// Draws the column headings over the rows, shifted down from `places` by `scrolled`, so that they stay visible.
fn headings(ui: &mut Ui, metrics: &[Metric], places: &[Rect], scrolled: f32, scene: &Scene) {
    let at = |place: &Rect| place.translate(vec2(0.0, scrolled));
    let band = Rect::from_x_y_ranges(
        ui.clip_rect().x_range(),
        at(&places[0]).y_range().expand(3.0),
    );
    ui.painter()
        .rect_filled(band, 0.0, ui.visuals().extreme_bg_color);
    let mut cell = |place: &Rect| {
        ui.new_child(
            UiBuilder::new()
                .max_rect(at(place))
                .layout(Layout::left_to_right(Align::Center)),
        )
    };
    cell(&places[0]).strong("Arm");
    for (&metric, place) in metrics.iter().zip(&places[1..]) {
        let falling = scene
            .sorted_by
            .filter(|(sorted, _)| *sorted == metric)
            .map(|(_, falling)| falling);
        let arrow = falling.map_or("", |falling| if falling { " ▼" } else { " ▲" });
        let text = RichText::new(format!("{}{arrow}", metric_label(metric))).strong();
        if cell(place)
            .add(
                Button::new(text)
                    .frame(false)
                    .wrap_mode(TextWrapMode::Extend),
            )
            .clicked()
        {
            let falls = falling.map_or(metric.better_sign() == Some(1.0), |falling| !falling);
            scene.display(DisplayChange::SortBy(metric, falls));
        }
    }
}

/// Draws the arms' names over the cells, shifted right from `places` by `scrolled`, so that they stay visible.
fn pinned_names(ui: &mut Ui, scene: &Scene, rows: &[&Row], places: &[Rect], scrolled: f32) {
    let all = places
        .iter()
        .fold(Rect::NOTHING, |all, place| all.union(*place));
    let shift = vec2(scrolled, 0.0);
    ui.painter().rect_filled(
        all.translate(shift).expand(6.0),
        0.0,
        ui.visuals().extreme_bg_color,
    );
    for (row, place) in rows.iter().zip(places) {
        name_cell(
            &mut ui.new_child(UiBuilder::new().max_rect(place.translate(shift))),
            scene,
            row,
        );
    }
}

fn name_cell(ui: &mut Ui, scene: &Scene, row: &Row) -> Rect {
    let record = &scene.record;
    let cell = ui.vertical(|ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
        ui.horizontal(|ui| {
            dot(ui, arm_colour(ui, record, row.arm));
            ui.label(&record.experiment.arms[row.arm].name);
        });
        if let Some((links, share)) = row.links(record) {
            let noun = if links.round() == 1.0 {
                "link"
            } else {
                "links"
            };
            ui.small(format!("{links:.0} {noun}, {:.1} %", 100.0 * share));
        }
        if let Some(point) = row.heading() {
            let planned = if point.seeds.is_all() {
                String::new()
            } else {
                format!(" of {}", point.seeds.planned)
            };
            ui.small(format!(
                "epoch {}, seeds: {}{planned}",
                scene.epoch_text(point.rows),
                point.seeds.counted
            ));
        }
        if let stopped @ 1.. = record.stopped_seeds(row.arm) {
            ui.label(
                RichText::new(format!("⚠ {stopped} stopped early"))
                    .small()
                    .color(ui.visuals().error_fg_color),
            );
        }
    });
    cell.response.rect
}

fn value_cell(ui: &mut Ui, scene: &Scene, row: &Row, metric: Metric) {
    let Some(cell) = row.cell(metric) else { return };
    let spread = cell.point.spread;
    ui.spacing_mut().item_spacing.y = 0.0;
    ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
    let mean = if has_any_size(metric) {
        show_number(spread.mean)
    } else {
        show_metric(metric, spread.mean)
    };
    match cell.point.doubts {
        Some((_, doubt)) => ui
            .label(format!("{mean}?"))
            .on_hover_text(format!("Not reliable: {doubt}.")),
        None => ui.label(mean),
    };
    if let Some(exception) = row.exception(&scene.record, cell) {
        ui.small(exception);
    }
    if spread.count > 1 {
        let quartiles = format!(
            "{} to {}",
            bare(cell, spread.lower),
            bare(cell, spread.upper)
        );
        ui.label(RichText::new(quartiles).small().weak());
    }
    if let Some(comparison) = cell.comparison {
        show_difference(ui, scene, cell, comparison.difference);
    }
}

fn show_difference(ui: &mut Ui, scene: &Scene, cell: &Cell, difference: Difference) {
    let sign = if difference.mean < 0.0 { "−" } else { "+" };
    let mut text = format!("{sign}{}", bare(cell, difference.mean.abs()));
    match difference.margin {
        Some(margin) => text += &format!(" ± {}", bare(cell, margin)),
        None if cell.qualifier().is_none() => text += ", one seed",
        None => {}
    }
    if let Some(word) = cell.qualifier() {
        text += &format!(", {word}");
    }
    if difference.pairs > 1 && difference.pairs != cell.point.seeds.counted {
        text += &format!(", {} seeds", difference.pairs);
    }
    let text = RichText::new(text).small();
    ui.label(if difference.is_clear() && cell.qualifier().is_none() {
        text.strong()
    } else {
        text.weak()
    });
    if let Some(rows) = difference.taken_at {
        ui.label(
            RichText::new(format!("as of epoch {}", scene.epoch_text(rows)))
                .small()
                .weak(),
        );
    }
}

/// Whether a fixed number of decimals could show the metric as zero.
fn has_any_size(metric: Metric) -> bool {
    metric == Metric::Beta || is_rate(metric)
}

/// Formats a value without its unit, to the same precision as the cell's mean.
fn bare(cell: &Cell, value: f64) -> String {
    if has_any_size(cell.metric) {
        show_number(value)
    } else {
        show_beside(cell.metric, value, cell.point.spread.mean)
    }
}
