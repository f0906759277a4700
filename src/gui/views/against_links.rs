//! Every arm's accuracy and NLL against the share of links that it has, or against the cost of its training.

use egui::{Ui, vec2};

use super::Pane;
use crate::gui::scene::{ByIdentity, Scene};
use crate::gui::widgets::{FigurePlot, header, place, segmented};
use rbmscope_core::measure::Metric;
use rbmscope_figures::figure::Figure;
use rbmscope_figures::{Content, charts};
use rbmscope_lab::experiment::View;
use rbmscope_lab::history::{Cost, Record};
use rbmscope_lab::runner::Latest;

type ChartKey = (ByIdentity<Record>, u64, [Metric; 3], Option<Cost>);

const X_AXES: [(Option<Cost>, &str, &str); 3] = [
    (
        None,
        "Links",
        "Each arm's latest result against its share of the links.",
    ),
    (
        Some(Cost::Operations),
        "Operations",
        "Each arm's progress against the multiply-adds that its links have needed.",
    ),
    (
        Some(Cost::Seconds),
        "Time",
        "Each arm's progress against the time that its training has taken.",
    ),
];

#[derive(Default)]
pub struct AgainstLinks {
    /// What the x axis shows, if not the links.
    cost: Option<Cost>,
    figures: Latest<ChartKey, Vec<(Metric, Figure)>>,
}

impl Pane for AgainstLinks {
    fn show(&mut self, ui: &mut Ui, scene: &Scene) {
        let metrics =
            [Metric::MixingTime, scene.accuracy(), Metric::Nll].map(|metric| scene.judged(metric));
        let key = (
            ByIdentity(scene.record.clone()),
            scene.rows_shown(),
            metrics,
            self.cost,
        );
        self.figures.update(
            key,
            &scene.wake,
            |(ByIdentity(record), rows, metrics, cost)| {
                let arms = Vec::from_iter(0..record.plans.len());
                let figure = |metric: Metric| {
                    let figure = match cost {
                        Some(cost) => charts::against_cost(&record, &arms, metric, cost, rows),
                        None => charts::against_links_of(&record, &arms, metric, rows),
                    };
                    Some((metric, figure?))
                };
                metrics.into_iter().filter_map(figure).collect()
            },
        );
        let caveat = scene.record.experiment.caveat.clone();
        header(
            ui,
            scene,
            View::AgainstLinks,
            "Quality against cost",
            &caveat,
            |ui, _| segmented(ui, &mut self.cost, &X_AXES),
        );
        let Some(figures) = self.figures.value() else {
            return;
        };
        if figures.is_empty() {
            let has_quality = metrics
                .iter()
                .any(|&metric| scene.record.has_measured(metric));
            ui.weak(match self.cost {
                _ if !has_quality => {
                    "Turn on labels under Data, or Likelihood under Measuring, to see this."
                }
                Some(Cost::Seconds) => {
                    "No training has been timed yet. Results from earlier versions have no times."
                }
                _ => "This appears once the arms have been trained and measured.",
            });
        }
        let room = ui.available_rect_before_wrap();
        let size = vec2(room.width(), room.height() / figures.len() as f32);
        for (index, (metric, figure)) in figures.iter().enumerate() {
            let part = egui::Rect::from_min_size(
                room.min + vec2(0.0, index as f32 * size.y),
                size - vec2(0.0, 8.0),
            );
            let (part, x_title) = part.split_top_bottom_at_y(part.bottom() - 16.0);
            place(ui, part, index, |ui| plot(ui, scene, *metric, figure));
            ui.put(
                x_title,
                egui::Label::new(egui::RichText::new(&figure.x.label).small()),
            );
        }
    }
}

fn plot(ui: &mut Ui, scene: &Scene, metric: Metric, figure: &Figure) {
    scene.offer(&format!("{} against cost", metric.label()), || {
        Content::Plot(figure.clone())
    });
    let unit = match metric {
        _ if metric.is_accuracy() => ", %",
        Metric::MixingTime => ", in Gibbs steps (lower is faster)",
        _ => " (lower is better)",
    };
    ui.strong(format!("{}{unit}", metric.label()));
    let plot = FigurePlot::new(figure, metric.name(), scene);
    if figure
        .series
        .iter()
        .all(|series| series.name.is_empty() || series.points.len() == 1)
    {
        plot.names_points().show_with_values(ui, "");
    } else {
        plot.legend(true).show_with_values(ui, "");
    }
}
