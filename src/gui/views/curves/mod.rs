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

use crate::gui::scene::Scene;
use crate::gui::widgets::{choose_rule, header, named};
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
            header(ui, scene, View::Nll, name, "by epoch", |ui, _| {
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
        header(
            ui,
            scene,
            View::Nll,
            "Negative log-likelihood",
            &self.refine.note(),
            |ui, scene| {
                self.choose_first(ui, first);
                if estimated {
                    self.refine.ui(ui, scene);
                } else {
                    ui.checkbox(&mut self.single_seeds, "seeds")
                        .on_hover_text("Draw every seed's own curve, in all plots.");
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
        let menu = ui.menu_button("▾", |ui| {
            ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
            for (metric, name, _) in CHOICES {
                if ui.selectable_label(metric == shown, name).clicked() {
                    self.first = Some(metric);
                    ui.close();
                }
            }
        });
        named(menu.response, egui::Role::Button, "Choose the curve")
            .on_hover_text("Show the pseudo-likelihood, the reconstruction error, the mixing time, tempering's swap rates, or the β that auto chooses.");
    }

    pub fn accuracy(&mut self, ui: &mut Ui, scene: &Scene) {
        if scene.record.inputs.data.true_wiring().is_some() {
            header(
                ui,
                scene,
                View::Accuracy,
                "Wiring recovered",
                "F1 against the true links",
                |_, _| {},
            );
            let wanted = self.wanted(scene, Metric::WiringRecovered, None);
            return self.accuracy_plot.ui(ui, scene, wanted);
        }
        let has_labels = scene.record.inputs.data.classes > 0;
        let rule = if scene.exact_rule {
            "exact rule"
        } else {
            "thesis rule"
        };
        let note = if has_labels { rule } else { "" };
        header(
            ui,
            scene,
            View::Accuracy,
            "Accuracy, %",
            note,
            |ui, scene| {
                if has_labels {
                    choose_rule(ui, scene);
                    ui.checkbox(&mut self.single_seeds, "seeds")
                        .on_hover_text("Draw every seed's own curve, in all plots.");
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
        let (title, note) = if self.switches {
            ("Switches per epoch", "")
        } else {
            ("Degrees by epoch", "links per unit: min, mean, max")
        };
        header(ui, scene, View::Links, title, note, |ui, _| {
            ui.checkbox(&mut self.switches, "switches")
                .on_hover_text("Show the links added and cut per epoch.");
        });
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
