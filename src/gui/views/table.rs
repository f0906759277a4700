//! Every arm's figures over its seeds, with paired differences so that noise is not read as a win.

use egui::{Button, Grid, RichText, ScrollArea, Ui};

use super::sweep::Sweep;
use super::{show_beside, show_metric};
use crate::experiment::show_number;
use crate::gui::scene::{Same, Scene};
use crate::gui::theme::arm_colour;
use crate::gui::widgets::{choose, dot};
use crate::history::Record;
use crate::history::summary::{Difference, is_rate};
use crate::measure::Metric;
use crate::picture::Content;
use crate::picture::arm_table::{self, Cell, Row};
use crate::picture::charts::metric_label;
use crate::runner::Latest;

#[derive(Default)]
pub struct Table {
    baseline: usize,
    all_metrics: bool,
    /// The column that sorts, and whether it falls.
    order: Option<(Metric, bool)>,
    rows: Latest<(Same<Record>, u64, usize), Vec<Row>>,
    sweep: Sweep,
}

impl Table {
    pub fn ui(&mut self, ui: &mut Ui, scene: &Scene) {
        let record = scene.record.clone();
        let arms = &record.experiment.arms;
        self.baseline = self.baseline.min(arms.len() - 1);
        let key = (Same(record.clone()), scene.rows_shown(), self.baseline);
        self.rows
            .update(key, &scene.wake, |(Same(record), rows, baseline)| {
                arm_table::rows(&record, Metric::ALL, rows, Some(baseline))
            });
        ui.horizontal(|ui| {
            ui.label("Differences are from");
            choose(
                ui,
                "The arm that differences are from",
                &mut self.baseline,
                arms.iter().map(|arm| arm.name.clone()).enumerate(),
            );
            ui.checkbox(&mut self.all_metrics, "every metric");
        });
        ui.weak("Each cell: the mean over seeds, its quartiles, and the paired difference with its 95 % interval. Click a heading to sort.");
        let mut rows: Vec<&Row> = self
            .rows
            .value()
            .into_iter()
            .flatten()
            .filter(|row| row.arm < arms.len())
            .collect();
        let main = arm_table::main_metrics(&record, &[scene.accuracy()]);
        let others = Metric::ALL.iter().copied().filter(|metric| {
            !main.contains(metric) && self.all_metrics && *metric != Metric::NllReliable
        });
        let metrics: Vec<Metric> = main
            .iter()
            .copied()
            .chain(others)
            .filter(|&metric| rows.iter().any(|row| row.cell(metric).is_some()))
            .collect();
        if let Some((metric, falling)) = self.order {
            arm_table::sort(&mut rows, metric, falling);
        }
        let decisive = if record.inputs.data.classes > 0 {
            scene.accuracy()
        } else {
            Metric::Nll
        };
        let decisive = self
            .order
            .map_or(scene.judged(decisive), |(metric, _)| metric);
        if let Some(verdict) = arm_table::verdict(&record, &rows, decisive, self.baseline) {
            ui.label(verdict);
        }
        scene.offer("Table", || {
            Content::Table(arm_table::as_csv(&record, &rows, self.baseline))
        });
        ScrollArea::both()
            .max_height(0.56 * ui.available_height())
            .auto_shrink([false, true])
            .show(ui, |ui| {
                Grid::new("arms")
                    .striped(true)
                    .spacing([14.0, 6.0])
                    .show(ui, |ui| {
                        ui.strong("Arm");
                        for &metric in &metrics {
                            let falling = self
                                .order
                                .filter(|(sorted, _)| *sorted == metric)
                                .map(|(_, falling)| falling);
                            let arrow =
                                falling.map_or("", |falling| if falling { " ▼" } else { " ▲" });
                            if ui
                                .add(
                                    Button::new(
                                        RichText::new(format!("{}{arrow}", metric_label(metric)))
                                            .strong(),
                                    )
                                    .frame(false),
                                )
                                .clicked()
                            {
                                self.order = Some((
                                    metric,
                                    falling.map_or(metric.better_sign() == Some(1.0), |falling| {
                                        !falling
                                    }),
                                ));
                            }
                        }
                        ui.end_row();
                        for row in &rows {
                            name_cell(ui, scene, row);
                            metrics.iter().for_each(|&metric| {
                                _ = ui.vertical(|ui| value_cell(ui, scene, row, metric))
                            });
                            ui.end_row();
                        }
                    });
            });
        if !scene.is_plain() {
            ui.separator();
            self.sweep.ui(ui, scene, &metrics);
        }
    }
}

fn name_cell(ui: &mut Ui, scene: &Scene, row: &Row) {
    let record = &scene.record;
    ui.vertical(|ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
        ui.horizontal(|ui| {
            dot(ui, arm_colour(ui, row.arm));
            ui.label(&record.experiment.arms[row.arm].name);
        });
        if let Some((links, share)) = row.links(record) {
            ui.small(format!("{links:.0} links, {:.1} %", 100.0 * share));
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
            .label(format!("{mean} ×"))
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
    if let Some(difference) = cell.difference {
        show_difference(ui, scene, cell, difference);
    }
}

fn show_difference(ui: &mut Ui, scene: &Scene, cell: &Cell, difference: Difference) {
    let sign = if difference.mean < 0.0 { "−" } else { "+" };
    let mut text = format!("{sign}{}", bare(cell, difference.mean.abs()));
    match difference.margin {
        Some(margin) if difference.is_clear() => text += &format!(" ± {}", bare(cell, margin)),
        Some(margin) => text += &format!(" ± {}, noise", bare(cell, margin)),
        None => text += ", one seed",
    }
    if difference.pairs > 1 && difference.pairs != cell.point.seeds.counted {
        text += &format!(", {} seeds", difference.pairs);
    }
    let text = RichText::new(text).small();
    ui.label(if difference.is_clear() {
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

/// A number beside the cell's mean, without its unit.
fn bare(cell: &Cell, value: f64) -> String {
    if has_any_size(cell.metric) {
        show_number(value)
    } else {
        show_beside(cell.metric, value, cell.point.spread.mean)
    }
}
