//! Metrics against epochs: the mean over seeds inside a band of quartiles.

mod headlines;
mod leaderboard;
mod measurements;
mod plot;
pub mod refine;

use egui::{RichText, Ui};
use headlines::Headlines;
use plot::{CurvePlot, PlotRequest};
use refine::Refine;

use crate::gui::action::DisplayChange;
use crate::gui::scene::Scene;
use crate::gui::widgets::{header, header_with_options};
use rbmscope_core::measure::{Estimator, Metric};
use rbmscope_figures::charts::CurveMetrics;
use rbmscope_lab::experiment::View;

/// The choices for the first plot: a metric, its name, and a hint to show while it has no measurements.
const CHOICES: [(Metric, &str, &str); 6] = [
    (Metric::Nll, "Negative log-likelihood", ""),
    (
        Metric::PseudoLikelihood,
        "Pseudo-likelihood",
        "It appears with the next measurement.",
    ),
    (
        Metric::ReconstructionError,
        "Reconstruction error",
        "It appears with the next measurement.",
    ),
    (
        Metric::MixingTime,
        "Mixing time, in Gibbs steps",
        "Turn on “Measure mixing” under Measuring to see it.",
    ),
    (
        Metric::SwapRate,
        "Swap rates",
        "Set Sampler to Tempering under Training to see how often its replicas swap.",
    ),
    (
        Metric::Beta,
        "Chosen β",
        "Set β to auto under Regularization to see it choose.",
    ),
];

#[derive(Default)]
pub struct Curves {
    pub headlines: Headlines,
    first_plot: CurvePlot,
    accuracy_plot: CurvePlot,
    links_plot: CurvePlot,
    single_seeds: bool,
    /// The metric that the user chose for the first plot, if any.
    first: Option<Metric>,
    switches: bool,
    refine: Refine,
}

impl Curves {
    pub fn update(&mut self, scene: &Scene) {
        self.headlines.update(scene);
        self.refine.update(scene);
    }

    /// The value shown beside an arm's name.
    pub fn headline(&self, scene: &Scene, arm: usize) -> String {
        self.headlines
            .of(scene, arm)
            .map(|headline| headline.text.clone())
            .unwrap_or_default()
    }

    fn wanted(&self, scene: &Scene, solid: Metric, dashed: Option<Metric>) -> PlotRequest {
        PlotRequest {
            metrics: CurveMetrics { solid, dashed },
            single_seeds: self.single_seeds,
            names_changes: solid == self.first_plotted(scene),
        }
    }

    /// Requests a plot of `solid`, with a dashed line for that metric on held-out rows, if there are any.
    fn with_held_out(&self, scene: &Scene, solid: Metric) -> PlotRequest {
        self.wanted(
            scene,
            solid,
            Some(scene.judged(solid)).filter(|&dashed| dashed != solid),
        )
    }

    pub fn nll(&mut self, ui: &mut Ui, scene: &Scene) {
        let record = scene.record.clone();
        let estimators: Vec<Estimator> = (0..record.plans.len())
            .filter_map(|arm| record.schedule(arm).estimator)
            .collect();
        let estimated = estimators
            .iter()
            .any(|&estimator| estimator != Estimator::Exact);
        let first = self.first_plotted(scene);
        if first != Metric::Nll {
            let name = CHOICES.iter().find(|(metric, ..)| *metric == first);
            let &(_, name, how_to_get) = name.unwrap_or(&CHOICES[0]);
            header_with_options(ui, scene, View::Nll, name, "", |ui, _| {
                self.choose_first(ui, first)
            });
            if !record.has_measured(first) {
                ui.weak(how_to_get);
                return;
            }
            let wanted = match first {
                Metric::SwapRate => self.wanted(scene, first, Some(Metric::SwapRateMin)),
                _ => self.with_held_out(scene, first),
            };
            return self.first_plot.ui(ui, scene, wanted);
        }
        header_with_options(
            ui,
            scene,
            View::Nll,
            "Negative log-likelihood (NLL)",
            &self.refine.note(ui),
            |ui, scene| {
                self.choose_first(ui, first);
                if estimated {
                    self.refine.ui(ui, scene);
                }
            },
        );
        if estimators.is_empty() {
            ui.weak("Turn Likelihood on under Measuring to see it.");
            return;
        }
        if scene.record.inputs.data.classes == 0 {
            self.warnings(ui, scene);
        }
        let wanted = self.with_held_out(scene, Metric::Nll);
        self.first_plot.ui(ui, scene, wanted);
    }

    /// Shows the warnings above the plot of the metric that they concern. They are hidden in lessons, which explain
    /// problems themselves.
    fn warnings(&self, ui: &mut Ui, scene: &Scene) {
        for warning in self
            .headlines
            .warnings()
            .iter()
            .filter(|_| !scene.in_lesson)
        {
            let text = RichText::new(format!("⚠ {warning}")).small();
            ui.label(text.color(ui.visuals().warn_fg_color));
        }
    }

    fn choose_first(&mut self, ui: &mut Ui, shown: Metric) {
        for (metric, name, _) in CHOICES {
            if ui.radio(metric == shown, name).clicked() {
                self.first = Some(metric);
            }
        }
        ui.separator();
        ui.checkbox(&mut self.single_seeds, "Draw every seed's own curve");
    }

    pub fn accuracy(&mut self, ui: &mut Ui, scene: &Scene) {
        if scene.record.inputs.data.true_wiring().is_some() {
            header(
                ui,
                scene,
                View::Accuracy,
                "True links found",
                "F1: 1 is all, and no others",
                |_, _| {},
            );
            let wanted = self.wanted(scene, Metric::WiringRecovered, None);
            return self.accuracy_plot.ui(ui, scene, wanted);
        }
        let has_labels = scene.record.inputs.data.classes > 0;
        let note = match scene.exact_rule {
            _ if !has_labels || scene.is_plain() => "",
            true => "by the exact rule",
            false => "by the thesis's rule",
        };
        header_with_options(
            ui,
            scene,
            View::Accuracy,
            "Accuracy, in %",
            note,
            |ui, scene| {
                for (is_exact, name) in [
                    (true, "Exact rule: the likeliest class"),
                    (false, "The thesis's rule: one pass up and down"),
                ] {
                    if ui.radio(scene.exact_rule == is_exact, name).clicked() {
                        scene.display(DisplayChange::ExactRule(is_exact));
                    }
                }
            },
        );
        if !has_labels {
            ui.small("Choose data with labels and turn on “Learn labels too” under Data.");
            return;
        }
        self.warnings(ui, scene);
        let wanted = self.with_held_out(scene, scene.accuracy());
        self.accuracy_plot.ui(ui, scene, wanted);
    }

    pub fn links(&mut self, ui: &mut Ui, scene: &Scene) {
        let titles = ["Links of a hidden unit", "Links added and cut per epoch"];
        header_with_options(
            ui,
            scene,
            View::Links,
            titles[usize::from(self.switches)],
            "",
            |ui, _| {
                for (switches, title) in [false, true].into_iter().zip(titles) {
                    ui.radio_value(&mut self.switches, switches, title);
                }
            },
        );
        let wanted = match self.switches {
            true => self.wanted(scene, Metric::LinksAdded, Some(Metric::LinksRemoved)),
            false => self.wanted(scene, Metric::DegreeMean, None),
        };
        self.links_plot.ui(ui, scene, wanted);
    }

    /// What the topmost plot shows.
    fn first_plotted(&self, scene: &Scene) -> Metric {
        let has_nll = scene.record.schedule(scene.arm).estimator.is_some();
        self.first.unwrap_or(if has_nll {
            Metric::Nll
        } else {
            Metric::ReconstructionError
        })
    }
}
