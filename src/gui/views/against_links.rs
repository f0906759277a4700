//! Every arm's accuracy and NLL against the share of links that it has.

use egui::{Align2, RichText, Ui, vec2};
use egui_plot::{GridMark, Line, MarkerShape, PlotPoint, Points, Text};

use super::plotted;
use crate::experiment::{View, show_number};
use crate::gui::scene::{Same, Scene};
use crate::gui::theme::arm_colour;
use crate::gui::widgets::{header, place, still_plot};
use crate::history::Record;
use crate::history::summary::CurvePoint;
use crate::measure::Metric;
use crate::picture::{Content, charts};
use crate::runner::Latest;

/// With more arms, only the selected one is named.
const MOST_NAMED: usize = 7;

/// Each arm with its percentage of links and its point, fewest links first.
type Series = (Metric, Vec<(usize, f64, CurvePoint)>);

#[derive(Default)]
pub struct AgainstLinks {
    series: Latest<(Same<Record>, u64, [Metric; 2]), Vec<Series>>,
}

impl AgainstLinks {
    pub fn ui(&mut self, ui: &mut Ui, scene: &mut Scene) {
        let tested = usize::from(scene.record.inputs.data.test.is_some());
        let metrics = [scene.accuracies()[tested], [Metric::Nll, Metric::NllTest][tested]];
        self.series.update(
            (Same(scene.record.clone()), scene.rows_shown(), metrics),
            &scene.wake,
            |(Same(record), rows, metrics)| {
                metrics
                    .into_iter()
                    .map(|metric| (metric, record.against_links(metric, rows)))
                    .filter(|(_, points)| !points.is_empty())
                    .collect()
            },
        );
        let note = format!("means and quartiles. {}", scene.record.experiment.caveat);
        header(ui, scene, View::AgainstLinks, "Against the share of links", &note, |_, _| {});
        let all = self.series.value().map_or(&[][..], Vec::as_slice);
        if all.is_empty() {
            ui.weak("Turn on labels under Data, or Likelihood under Measuring, to see this.");
        }
        let room = ui.available_rect_before_wrap();
        let size = vec2(room.width(), room.height() / all.len() as f32);
        for (index, series) in all.iter().enumerate() {
            let part = egui::Rect::from_min_size(room.min + vec2(0.0, index as f32 * size.y), size - vec2(0.0, 8.0));
            place(ui, part, index, |ui| plot(ui, scene, series));
        }
    }
}

fn plot(ui: &mut Ui, scene: &Scene, (metric, points): &Series) {
    let figure = || Content::Plot(charts::against_links(&scene.record, *metric, scene.rows_shown()));
    scene.offer(&format!("{} against links", metric.label()), figure);
    let unit = if metric.is_accuracy() { ", %" } else { " (lower is better)" };
    let epoch = scene.epoch_text(points.iter().map(|(_, _, point)| point.rows).max().unwrap_or(0));
    ui.strong(format!("{}{unit}, at epoch {epoch}", metric.label()));
    let marks = |_| {
        [0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0_f64]
            .map(|share| GridMark { value: share.log10(), step_size: 1.0 })
            .to_vec()
    };
    let colours: Vec<_> = points.iter().map(|(arm, ..)| arm_colour(ui, *arm)).collect();
    let weak = ui.visuals().weak_text_color();
    let plot = still_plot(ui, metric.name())
        .set_margin_fraction(vec2(0.16, 0.18))
        .include_x(1.0)
        .include_x(2.0)
        .x_grid_spacer(marks);
    plot.x_axis_formatter(|mark, _| format!("{} %", show_number(10_f64.powf(mark.value)))).show(ui, |plot| {
        let at = |share: f64, value: f64| [share.log10(), plotted(*metric, value)];
        if scene.record.is_one_wiring() {
            let means = points.iter().map(|(_, share, point)| at(*share, point.spread.mean));
            plot.line(Line::new("", means.collect::<Vec<_>>()).color(weak));
        }
        for ((arm, share, point), colour) in points.iter().zip(colours) {
            let (spread, shape) =
                (point.spread, if point.doubts.is_some() { MarkerShape::Cross } else { MarkerShape::Circle });
            plot.line(Line::new("", vec![at(*share, spread.lower), at(*share, spread.upper)]).color(colour).width(2.0));
            plot.points(
                Points::new("", vec![at(*share, spread.mean)])
                    .color(colour)
                    .shape(shape)
                    .radius(5.0 * scene.thickness()),
            );
            if let Some(arm) =
                scene.record.experiment.arms.get(*arm).filter(|_| *arm == scene.arm || points.len() <= MOST_NAMED)
            {
                let name = RichText::new(format!("   {}", arm.name)).small();
                plot.text(
                    Text::new("", PlotPoint::from(at(*share, spread.mean)), name)
                        .color(colour)
                        .anchor(Align2::LEFT_TOP),
                );
            }
        }
    });
}
