//! One plot of curves. Its figure is made in the background, and a click on it rewinds the timeline.

use egui::Ui;

use super::measurements::{Measurements, measurements};
use crate::gui::action::DisplayChange;
use crate::gui::scene::Scene;
use crate::gui::theme::ACCENT;
use crate::gui::widgets::FigurePlot;
use rbmscope_figures::Content;
use rbmscope_figures::charts::{self, CurveMetrics};
use rbmscope_figures::figure::Figure;
use rbmscope_lab::runner::Latest;

#[derive(Clone, Copy, PartialEq)]
pub struct PlotRequest {
    pub metrics: CurveMetrics,
    pub single_seeds: bool,
    pub names_changes: bool,
}

#[derive(Default)]
pub struct CurvePlot {
    figure: Latest<(Measurements, PlotRequest), (CurveMetrics, Figure)>,
}

impl CurvePlot {
    pub fn ui(&mut self, ui: &mut Ui, scene: &Scene, wanted: PlotRequest) {
        let record = scene.record.clone();
        offer(scene, wanted);
        let source = record.clone();
        self.figure.update(
            (measurements(&record), wanted),
            &scene.wake,
            move |(_, wanted)| {
                (
                    wanted.metrics,
                    charts::curves(&source, wanted.metrics, wanted.single_seeds),
                )
            },
        );
        // Ignore a figure left over from other metrics, which would appear under the wrong heading.
        let Some((_, figure)) = self
            .figure
            .value()
            .filter(|(metrics, _)| *metrics == wanted.metrics)
        else {
            return;
        };
        let moment = scene
            .rewound
            .map(|_| record.inputs.epoch_at(scene.rows_shown()));
        let shown = FigurePlot::new(figure, wanted.metrics.solid.name(), scene)
            .x_range([0.0, axis_length(scene, figure)])
            .legend(scene.enlarged.is_some() || scene.welcomes())
            .names_changes(wanted.names_changes)
            .caveat(&record.experiment.caveat)
            .cursor(moment, ACCENT)
            .show_with_values(ui, "Click to rewind here");
        if let Some(epoch) = shown.pointer_x.filter(|_| shown.response.clicked()) {
            let rows = record.inputs.rows_at(epoch.max(0.0));
            let nearest = scene
                .timeline
                .iter()
                .map(|moment| moment.rows)
                .min_by_key(|moment| moment.abs_diff(rows));
            scene.display(DisplayChange::Rewind(nearest));
        }
    }
}

/// Offers the plot for export as shown. If it has two metrics, also offers a plot of each alone.
fn offer(
    scene: &Scene,
    PlotRequest {
        metrics,
        single_seeds,
        ..
    }: PlotRequest,
) {
    let alone = metrics
        .dashed
        .into_iter()
        .flat_map(|dashed| [metrics.solid, dashed].map(CurveMetrics::only));
    for metrics in std::iter::once(metrics).chain(alone) {
        scene.offer(&metrics.name(), || {
            Content::Plot(charts::curves(&scene.record, metrics, single_seeds))
        });
    }
}

/// The length of the epoch axis. It doubles as training proceeds, so that short curves have room and all plots
/// share one scale.
fn axis_length(scene: &Scene, figure: &Figure) -> f64 {
    let record = &scene.record;
    let trained = record
        .inputs
        .epoch_at(record.runs.iter().map(|run| run.rows).max().unwrap_or(0));
    let reached = figure.points().map(|point| point.x).fold(trained, f64::max);
    let planned = record.epochs();
    let mut lengths = [0.125, 0.25, 0.5, 1.0]
        .into_iter()
        .map(|share| share * planned);
    lengths
        .find(|&length| length >= reached && length > 0.0)
        .unwrap_or(reached.max(1.0))
}
