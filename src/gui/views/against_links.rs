//! Trade-offs: every arm's quality against its share of the links, the cost of its training, or a swept setting.

use egui::{Ui, vec2};

use super::Pane;
use super::sweep::Sweep;
use crate::gui::scene::{ByIdentity, Scene};
use crate::gui::widgets::{FigurePlot, header, place, segmented};
use rbmscope_core::measure::Metric;
use rbmscope_figures::figure::Figure;
use rbmscope_figures::{Content, charts};
use rbmscope_lab::experiment::View;
use rbmscope_lab::history::{Cost, Record};
use rbmscope_lab::runner::Latest;

type ChartKey = (ByIdentity<Record>, u64, [Metric; 3], Option<Cost>);

#[derive(Clone, Copy, Default, PartialEq)]
enum Across {
    #[default]
    Links,
    Cost(Cost),
    Setting,
}

const X_AXES: [(Across, &str, &str); 4] = [
    (
        Across::Links,
        "Links",
        "Each arm's latest result against its share of the links.",
    ),
    (
        Across::Cost(Cost::Operations),
        "Operations",
        "Each arm's progress against the multiply-adds that its links have needed.",
    ),
    (
        Across::Cost(Cost::Seconds),
        "Time",
        "Each arm's progress against the time that its training has taken.",
    ),
    (
        Across::Setting,
        "A setting",
        "Make an arm for each value of a setting, and see which value is best.",
    ),
];

#[derive(Default)]
pub struct AgainstLinks {
    across: Across,
    sweep: Sweep,
    figures: Latest<ChartKey, Vec<(Metric, Figure)>>,
}

impl Pane for AgainstLinks {
    fn show(&mut self, ui: &mut Ui, scene: &Scene) {
        header(
            ui,
            scene,
            View::AgainstLinks,
            "Trade-offs",
            &scene.record.experiment.caveat,
            |ui, _| {
                segmented(ui, &mut self.across, &X_AXES);
                ui.label("Quality against");
            },
        );
        let cost = match self.across {
            Across::Setting => return self.sweep.ui(ui, scene),
            Across::Cost(cost) => Some(cost),
            Across::Links => None,
        };
        let metrics =
            [Metric::MixingTime, scene.accuracy(), Metric::Nll].map(|metric| scene.judged(metric));
        let key = (
            ByIdentity(scene.record.clone()),
            scene.rows_shown(),
            metrics,
            cost,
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

        let Some(figures) = self.figures.value() else {
            return;
        };
        if figures.is_empty() {
            let has_quality = metrics
                .iter()
                .any(|&metric| scene.record.has_measured(metric));
            let has_trained = scene.record.runs.iter().any(|run| run.rows > 0);
            let has_times = (0..scene.record.plans.len())
                .any(|arm| scene.record.costs(arm, Cost::Seconds, &[1])[0].is_some());
            ui.weak(match cost {
                _ if !has_quality => "Turn on labels under Data, or Likelihood under Measuring, to see this.",
                Some(Cost::Seconds) if has_trained && !has_times => "These results were saved without times.",
                _ => "The plot needs a measurement after epoch 0. Keep training, or move the timeline forward.",
            });
        }
        let room = ui.available_rect_before_wrap();
        let step = if room.width() > room.height() {
            vec2(room.width(), 0.0)
        } else {
            vec2(0.0, room.height())
        };
        let size = room.size() - step + step / figures.len() as f32;
        for (index, (metric, figure)) in figures.iter().enumerate() {
            let part = egui::Rect::from_min_size(
                room.min + step * index as f32 / figures.len() as f32,
                size - vec2(12.0, 4.0),
            );
            place(ui, part, index, |ui| plot(ui, scene, *metric, figure));
        }
    }
}

fn plot(ui: &mut Ui, scene: &Scene, metric: Metric, figure: &Figure) {
    scene.offer(
        &format!(
            "{} against {}",
            metric.label(),
            figure.x.label.to_lowercase()
        ),
        || Content::Plot(figure.clone()),
    );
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
