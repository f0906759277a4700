//! Every arm's accuracy and NLL against the share of links that it has.

use egui::{Ui, vec2};

use super::Pane;
use crate::gui::scene::{ByIdentity, Scene};
use crate::gui::widgets::{FigurePlot, header, place};
use rbmscope_core::measure::Metric;
use rbmscope_figures::figure::Figure;
use rbmscope_figures::{Content, charts};
use rbmscope_lab::experiment::View;
use rbmscope_lab::history::Record;
use rbmscope_lab::runner::Latest;

type ChartKey = (ByIdentity<Record>, u64, [Metric; 2]);

#[derive(Default)]
pub struct AgainstLinks {
    figures: Latest<ChartKey, Vec<(Metric, Figure)>>,
}

impl Pane for AgainstLinks {
    fn show(&mut self, ui: &mut Ui, scene: &Scene) {
        let metrics = [scene.accuracy(), Metric::Nll].map(|metric| scene.judged(metric));
        let key = (
            ByIdentity(scene.record.clone()),
            scene.rows_shown(),
            metrics,
        );
        self.figures
            .update(key, &scene.wake, |(ByIdentity(record), rows, metrics)| {
                let figure =
                    |metric: Metric| Some((metric, charts::against_links(&record, metric, rows)?));
                metrics.into_iter().filter_map(figure).collect()
            });
        let caveat = scene.record.experiment.caveat.clone();
        header(
            ui,
            scene,
            View::AgainstLinks,
            "Against the share of links",
            &caveat,
            |_, _| {},
        );
        let Some(figures) = self.figures.value() else {
            return;
        };
        if figures.is_empty() {
            ui.weak("Turn on labels under Data, or Likelihood under Measuring, to see this.");
        }
        let room = ui.available_rect_before_wrap();
        let size = vec2(room.width(), room.height() / figures.len() as f32);
        for (index, (metric, figure)) in figures.iter().enumerate() {
            let part = egui::Rect::from_min_size(
                room.min + vec2(0.0, index as f32 * size.y),
                size - vec2(0.0, 8.0),
            );
            place(ui, part, index, |ui| plot(ui, scene, *metric, figure));
        }
    }
}

fn plot(ui: &mut Ui, scene: &Scene, metric: Metric, figure: &Figure) {
    scene.offer(&format!("{} against links", metric.label()), || {
        Content::Plot(figure.clone())
    });
    let unit = if metric.is_accuracy() {
        ", %"
    } else {
        " (lower is better)"
    };
    ui.strong(format!("{}{unit}", metric.label()));
    FigurePlot::new(figure, metric.name(), scene)
        .names_points()
        .show_with_values(ui, "");
}
