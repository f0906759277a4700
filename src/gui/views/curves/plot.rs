//! Draws one plot of curves, with its bands, its markers of changes and its values under the pointer.

use egui::{Align2, Color32, RichText, Ui};
use egui_plot::{FilledArea, HLine, Line, LineStyle, MarkerShape, PlotBounds, PlotPoint, PlotUi, Points, Text, VLine};

use super::Curves;
use crate::gui::scene::Scene;
use crate::gui::theme::{ACCENT, arm_colour};
use crate::gui::views::{plotted, show_metric};
use crate::gui::widgets::{dot, still_plot};
use crate::history::summary::CurvePoint;
use crate::measure::{Estimator, Metric};
use crate::picture::Content;
use crate::picture::charts::{self, Drawing, EARLY_SHARE};

/// A curve with more points than this is drawn from an even choice of them.
const MOST_POINTS: usize = 400;

impl Curves {
    pub(super) fn plot(&self, ui: &mut Ui, scene: &mut Scene, drawing: &Drawing) {
        let (record, weak) = (scene.record.clone(), ui.visuals().weak_text_color());
        scene.offer(drawing.solid.label(), || Content::Plot(charts::curves(&record, drawing, self.single_seeds)));
        let colours: Vec<Color32> = (0..record.plans.len()).map(|arm| arm_colour(ui, arm)).collect();
        if scene.enlarged.is_some() {
            ui.horizontal_wrapped(|ui| {
                for (arm, &colour) in record.experiment.arms.iter().zip(&colours) {
                    dot(ui, colour);
                    ui.label(&arm.name);
                }
                ui.weak("· by epoch");
            });
        }
        let page = ui.visuals().extreme_bg_color;
        let floor = record.inputs.data.entropy.filter(|_| drawing.solid.is_nll());
        let bounds = self.bounds(scene, drawing, floor);
        let label = |x: f64, y: f64, text: String, colour: Color32| {
            Text::new("", PlotPoint::new(x, y), RichText::new(text).small().background_color(page.gamma_multiply(0.8)))
                .color(colour)
        };
        let plot = still_plot(ui, drawing.solid.name()).show(ui, |plot| {
            plot.set_plot_bounds(bounds);
            // The selected arm goes on top.
            for arm in (0..colours.len()).filter(|&arm| arm != scene.arm).chain([scene.arm]) {
                self.draw_arm(plot, scene, arm, colours[arm], drawing);
            }
            if let Some(floor) = floor {
                plot.hline(HLine::new("", floor).color(weak).style(LineStyle::dashed_loose()));
                plot.text(label(0.0, floor, " the data's entropy".to_owned(), weak).anchor(Align2::LEFT_BOTTOM));
            }
            let mut names = Vec::new();
            for (arm, plan) in record.plans.iter().enumerate() {
                for (index, step) in plan.steps.iter().enumerate().skip(plan.inherited) {
                    let epoch = record.inputs.epoch_at(step.rows);
                    plot.vline(VLine::new("", epoch).color(colours[arm]).style(LineStyle::dotted_dense()));
                    // Only the selected arm's last few are named, or the names would pile up.
                    let age = plan.steps.len() - 1 - index;
                    if arm == scene.arm && age < 3 && drawing.solid == self.first_plotted(scene) {
                        let text = format!(" {} ", step.edit.describe(&plan.settings_after(index)));
                        let line_height = -14.0 * plot.transform().dvalue_dpos()[1];
                        let anchor = if epoch > 0.6 * bounds.max()[0] { Align2::RIGHT_TOP } else { Align2::LEFT_TOP };
                        names.push(
                            label(epoch, bounds.max()[1] - age as f64 * line_height, text, colours[arm]).anchor(anchor),
                        );
                    }
                }
            }
            names.into_iter().for_each(|name| plot.text(name));
            if !record.experiment.caveat.is_empty() {
                let corner = label(bounds.max()[0], bounds.min()[1], record.experiment.caveat.clone(), weak);
                plot.text(corner.anchor(Align2::RIGHT_BOTTOM));
            }
            if scene.rewound.is_some() {
                plot.vline(VLine::new("", record.inputs.epoch_at(scene.rows_shown())).color(ACCENT).width(2.0));
            }
            plot.pointer_coordinate().map(|pointer| record.inputs.rows_at(pointer.x.max(0.0)))
        });
        if let Some(rows) = plot.inner.filter(|_| plot.response.hovered()) {
            if plot.response.clicked() {
                scene.rewound =
                    scene.timeline.iter().map(|moment| moment.rows).min_by_key(|moment| moment.abs_diff(rows));
            }
            plot.response.on_hover_ui_at_pointer(|ui| self.values_near(ui, scene, drawing, rows));
        }
    }

    fn bounds(&self, scene: &Scene, drawing: &Drawing, floor: Option<f64>) -> PlotBounds {
        let metrics = std::iter::once(drawing.solid).chain(drawing.dashed).chain(drawing.edges.into_iter().flatten());
        let curves =
            metrics.flat_map(|metric| (0..scene.record.plans.len()).map(move |arm| self.curve(scene, arm, metric)));
        let points: Vec<&CurvePoint> = curves.flatten().collect();
        let newest = points.iter().map(|point| point.rows).max().unwrap_or(0);
        let is_early = |point: &CurvePoint| (point.rows as f64) < EARLY_SHARE * newest as f64;
        let skips_early =
            drawing.solid.is_nll() || drawing.solid.is_accuracy() || drawing.solid == Metric::ReconstructionError;
        let kept = points.iter().filter(|point| !(skips_early && is_early(point)));
        let values = kept
            .flat_map(|point| [point.spread.lower, point.spread.mean, point.spread.upper])
            .map(|value| plotted(drawing.solid, value));
        let (low, high) = values
            .chain(floor)
            .chain((!skips_early).then_some(0.0))
            .fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)));
        let (low, high) = if low > high { (0.0, 100.0) } else { (low, high) };
        let (margin, epochs) = (
            (0.07 * (high - low)).max(0.01 * high.abs()).max(if drawing.solid == Metric::ReconstructionError {
                1e-4
            } else {
                0.1
            }),
            axis_length(scene, newest),
        );
        PlotBounds::from_min_max([-0.015 * epochs, low - margin], [1.07 * epochs, high + margin])
    }

    fn draw_arm(&self, plot: &mut PlotUi<'_>, scene: &Scene, arm: usize, colour: Color32, drawing: &Drawing) {
        let (record, metric) = (&scene.record, drawing.solid);
        let points = |metric: Metric| {
            let curve = self.curve(scene, arm, metric);
            curve.iter().rev().step_by(curve.len().div_ceil(MOST_POINTS).max(1)).rev()
        };
        let place = |rows: u64, value: f64| [record.inputs.epoch_at(rows), plotted(metric, value)];
        let mean = |point: &CurvePoint| place(point.rows, point.spread.mean);
        let line = |metric: Metric| {
            Line::new("", points(metric).map(mean).collect::<Vec<_>>()).color(colour).allow_hover(false)
        };
        let column = |of: Metric, value: fn(&CurvePoint) -> f64| {
            points(of).map(|point| plotted(metric, value(point))).collect::<Vec<f64>>()
        };
        let (lower, upper) = match drawing.edges {
            Some([low, high]) => (column(low, |point| point.spread.mean), column(high, |point| point.spread.mean)),
            None => (column(metric, |point| point.spread.lower), column(metric, |point| point.spread.upper)),
        };
        let epochs: Vec<f64> = points(metric).map(|point| mean(point)[0]).collect();
        if epochs.len() > 1 && lower.len() == epochs.len() && upper.len() == epochs.len() {
            plot.add(
                FilledArea::new("", &epochs, &lower, &upper).fill_color(colour.gamma_multiply(0.2)).allow_hover(false),
            );
        }
        for run in record.runs[record.runs_of(arm)].iter().filter(|_| self.single_seeds).take(50) {
            let series = run
                .best_series(metric)
                .filter(|(_, value, _)| value.is_finite())
                .map(|(rows, value, _)| place(rows, value));
            plot.line(
                Line::new("", series.collect::<Vec<_>>())
                    .color(colour.gamma_multiply(0.5))
                    .width(0.7)
                    .allow_hover(false),
            );
        }
        drawing
            .dashed
            .into_iter()
            .for_each(|dashed| plot.line(line(dashed).width(1.2 * scene.thickness()).style(LineStyle::dashed_dense())));
        plot.line(line(metric).width(scene.thickness() * if arm == scene.arm { 2.6 } else { 1.6 }));
        let estimated = metric.is_nll() && record.schedule(arm).estimator != Some(Estimator::Exact);
        for point in points(metric).filter(|_| estimated || epochs.len() == 1) {
            let (shape, radius) = match point {
                CurvePoint { doubts: Some(_), .. } => (MarkerShape::Cross, 5.5),
                CurvePoint { refined: true, .. } => (MarkerShape::Diamond, 5.5),
                _ => (MarkerShape::Circle, 3.0),
            };
            plot.points(
                Points::new("", vec![mean(point)]).shape(shape).radius(radius).color(colour).allow_hover(false),
            );
        }
    }

    fn values_near(&self, ui: &mut Ui, scene: &Scene, drawing: &Drawing, rows: u64) {
        ui.set_max_width(420.0);
        for (index, arm) in scene.record.experiment.arms.iter().enumerate().take(16) {
            let nearest =
                |metric: Metric| self.curve(scene, index, metric).iter().min_by_key(|point| point.rows.abs_diff(rows));
            let Some(point) = nearest(drawing.solid) else { continue };
            let dashed = drawing.dashed.and_then(|metric| {
                Some(format!(
                    ", {} {}",
                    metric.label().to_lowercase().replace("nll", "NLL"),
                    show_metric(metric, nearest(metric)?.spread.mean)
                ))
            });
            let (value, refined) =
                (show_metric(drawing.solid, point.spread.mean), if point.refined { " (refined)" } else { "" });
            ui.horizontal(|ui| {
                dot(ui, arm_colour(ui, index));
                ui.label(format!(
                    "{} at epoch {}: {value}{}{refined}",
                    arm.name,
                    scene.epoch_text(point.rows),
                    dashed.unwrap_or_default()
                ));
            });
            if let Some((count, doubt)) = point.doubts {
                ui.label(
                    RichText::new(format!("Not reliable in {count} of {} seeds: {doubt}.", point.spread.count))
                        .small()
                        .weak(),
                );
            }
        }
        ui.weak("Click to rewind here");
    }
}

/// The epoch axis doubles as the run goes, so that young curves have room and all plots agree.
fn axis_length(scene: &Scene, newest_point: u64) -> f64 {
    let record = &scene.record;
    let reached = record.inputs.epoch_at(record.runs.iter().map(|run| run.rows).fold(newest_point, u64::max));
    let lengths = [0.125, 0.25, 0.5, 1.0].into_iter().map(|share| share * record.epochs());
    lengths.into_iter().find(|&length| length >= reached).filter(|&length| length > 0.0).unwrap_or(reached.max(1.0))
}
