//! Every arm's figures over its seeds, with paired differences so that noise is not read as a win.

use egui::{Button, Grid, RichText, ScrollArea, Ui};

use super::sweep::Sweep;
use super::{show_beside, show_metric};
use crate::gui::scene::{Same, Scene};
use crate::gui::theme::arm_colour;
use crate::gui::widgets::{choose, dot};
use crate::history::Record;
use crate::history::summary::{CurvePoint, Difference};
use crate::measure::Metric;
use crate::picture::Content;
use crate::runner::Latest;

/// One arm's point and its difference from the baseline, for each metric.
pub struct Row {
    pub arm: usize,
    pub cells: Vec<(Metric, CurvePoint, Option<Difference>)>,
}

impl Row {
    pub fn point(&self, metric: Metric) -> Option<&CurvePoint> {
        self.cells.iter().find(|(of, ..)| *of == metric).map(|(_, point, _)| point)
    }
}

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
    pub fn ui(&mut self, ui: &mut Ui, scene: &mut Scene) {
        let record = scene.record.clone();
        let arms = &record.experiment.arms;
        self.baseline = self.baseline.min(arms.len() - 1);
        self.rows.update(
            (Same(record.clone()), scene.rows_shown(), self.baseline),
            &scene.wake,
            |(Same(record), rows, baseline)| {
                let cell = |arm: usize, metric: Metric| {
                    Some((
                        metric,
                        record.point_at(arm, metric, rows)?,
                        record.paired_difference(arm, baseline, metric, rows),
                    ))
                };
                (0..record.plans.len())
                    .map(|arm| Row { arm, cells: Metric::ALL.iter().filter_map(|&metric| cell(arm, metric)).collect() })
                    .collect()
            },
        );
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
        let mut rows: Vec<&Row> = self.rows.value().into_iter().flatten().filter(|row| row.arm < arms.len()).collect();
        let main = [Metric::Nll, Metric::NllTest, scene.accuracies()[1], Metric::DegreeMean];
        let others = Metric::ALL
            .iter()
            .copied()
            .filter(|metric| !main.contains(metric) && self.all_metrics && *metric != Metric::NllReliable);
        let metrics: Vec<Metric> = main
            .into_iter()
            .chain(others)
            .filter(|&metric| rows.iter().any(|row| row.point(metric).is_some()))
            .collect();
        if let Some((metric, falling)) = self.order {
            let value = |row: &Row| {
                row.point(metric).map_or(f64::MAX, |point| if falling { -point.spread.mean } else { point.spread.mean })
            };
            rows.sort_by(|a, b| value(a).total_cmp(&value(b)));
        }
        scene.offer("Table", || Content::Table(as_table(&record, &rows, self.baseline)));
        ScrollArea::both().max_height(0.56 * ui.available_height()).auto_shrink([false, true]).show(ui, |ui| {
            Grid::new("arms").striped(true).spacing([14.0, 6.0]).show(ui, |ui| {
                ui.strong("Arm");
                for &metric in &metrics {
                    let falling = self.order.filter(|(sorted, _)| *sorted == metric).map(|(_, falling)| falling);
                    let arrow = falling.map_or("", |falling| if falling { " ▼" } else { " ▲" });
                    if ui
                        .add(Button::new(RichText::new(format!("{}{arrow}", metric.label())).strong()).frame(false))
                        .clicked()
                    {
                        self.order = Some((metric, falling.map_or(metric.is_accuracy(), |falling| !falling)));
                    }
                }
                ui.end_row();
                for row in &rows {
                    name_cell(ui, scene, row);
                    metrics.iter().for_each(|&metric| {
                        _ = ui.vertical(|ui| value_cell(ui, scene, row, metric, row.arm == self.baseline))
                    });
                    ui.end_row();
                }
            });
        });
        if !scene.is_plain() {
            ui.separator();
            self.sweep.ui(ui, scene, &rows, &metrics);
        }
    }
}

/// A line for each arm and metric. Accuracies are fractions, as in `metrics.csv`.
fn as_table(record: &Record, rows: &[&Row], baseline: usize) -> Vec<Vec<String>> {
    let header = "arm metric epoch seeds mean lower upper reliable baseline difference margin";
    let mut table = vec![header.split(' ').map(str::to_owned).collect()];
    let number = |number: Option<f64>| number.map(|number| number.to_string()).unwrap_or_default();
    for Row { arm, cells } in rows {
        for (metric, CurvePoint { rows, spread, doubts, .. }, difference) in cells {
            let difference = difference.filter(|_| *arm != baseline);
            let mut line = vec![record.experiment.arms[*arm].name.clone(), metric.name().to_owned()];
            let figures = [record.inputs.epoch_at(*rows), spread.count as f64, spread.mean, spread.lower, spread.upper];
            line.extend(figures.map(|figure| figure.to_string()));
            line.extend([u8::from(doubts.is_none()).to_string(), record.experiment.arms[baseline].name.clone()]);
            line.extend([difference.map(|of| of.mean), difference.and_then(|of| of.margin)].map(number));
            table.push(line);
        }
    }
    table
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
        if let Some(point) = row.point(Metric::DegreeMean) {
            let (links, pixels) = (
                point.spread.mean * record.inputs.hidden(&record.plans[row.arm].start) as f64,
                record.inputs.data.pixels() as f64,
            );
            ui.small(format!("{links:.0} links, {:.1} %", 100.0 * point.spread.mean / pixels));
            ui.small(format!("epoch {}, seeds: {}", scene.epoch_text(point.rows), point.spread.count));
        }
    });
}

fn value_cell(ui: &mut Ui, scene: &Scene, row: &Row, metric: Metric, is_baseline: bool) {
    let Some((_, point, difference)) = row.cells.iter().find(|(of, ..)| *of == metric) else { return };
    let bare = |value: f64| show_beside(metric, value, point.spread.mean);
    ui.spacing_mut().item_spacing.y = 0.0;
    ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
    match point.doubts {
        Some((_, doubt)) => ui
            .label(format!("{} ×", show_metric(metric, point.spread.mean)))
            .on_hover_text(format!("Not reliable: {doubt}.")),
        None => ui.label(show_metric(metric, point.spread.mean)),
    };
    ui.label(RichText::new(format!("{} to {}", bare(point.spread.lower), bare(point.spread.upper))).small().weak());
    if let Some(difference) = difference.filter(|_| !is_baseline) {
        let mean = format!("{}{}", if difference.mean < 0.0 { "−" } else { "+" }, bare(difference.mean.abs()));
        ui.label(match difference.margin {
            Some(margin) if difference.is_clear() => {
                RichText::new(format!("{mean} ± {}", bare(margin))).small().strong()
            }
            Some(margin) => RichText::new(format!("{mean} ± {}, noise", bare(margin))).small().weak(),
            None => RichText::new(format!("{mean}, one seed")).small().weak(),
        });
        if let Some(rows) = difference.taken_at {
            ui.label(RichText::new(format!("as of epoch {}", scene.epoch_text(rows))).small().weak());
        }
    }
}
