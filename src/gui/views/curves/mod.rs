//! Metrics against epochs: the mean over seeds inside a band of quartiles.

mod plot;
mod refine;

use std::collections::HashMap;

use egui::{RichText, Ui};
use refine::Refine;

use super::show_metric;
use crate::experiment::{Experiment, View};
use crate::gui::scene::{Same, Scene};
use crate::gui::widgets::{choose_rule, header, named};
use crate::history::summary::CurvePoint;
use crate::measure::{Estimator, Metric};
use crate::picture::charts::Drawing;
use crate::runner::Latest;

type ArmCurves = HashMap<Metric, Vec<CurvePoint>>;

#[derive(Default)]
pub struct Curves {
    /// Each arm's curves, by its id.
    curves: Latest<(Same<Experiment>, usize), HashMap<String, ArmCurves>>,
    single_seeds: bool,
    /// What the first plot shows, if it has been chosen.
    first: Option<Metric>,
    switches: bool,
    refine: Refine,
}

impl Curves {
    pub fn update(&mut self, scene: &mut Scene) {
        let record = scene.record.clone();
        let measured = record
            .runs
            .iter()
            .map(|run| run.points.additions() + run.refined.additions() + usize::from(run.is_done()))
            .sum();
        self.curves.update((Same(record.experiment.clone()), measured), &scene.wake, move |_| {
            let curves = |arm: usize| Metric::ALL.iter().map(|&metric| (metric, record.curve(arm, metric))).collect();
            record.experiment.arms.iter().enumerate().map(|(index, arm)| (arm.id.clone(), curves(index))).collect()
        });
        self.refine.update(scene);
    }

    fn curve(&self, scene: &Scene, arm: usize, metric: Metric) -> &[CurvePoint] {
        let of_arm = self.curves.value().and_then(|curves| curves.get(&scene.record.experiment.arms[arm].id));
        of_arm.and_then(|curves| curves.get(&metric)).map_or(&[], Vec::as_slice)
    }

    pub fn headline_metric(scene: &Scene) -> Metric {
        let data = &scene.record.inputs.data;
        match (data.classes > 0, data.test.is_some()) {
            (true, has_test) => scene.accuracies()[usize::from(has_test)],
            (false, _) => Metric::Nll,
        }
    }

    /// The value that stands beside an arm's name.
    pub fn headline(&self, scene: &Scene, arm: usize) -> String {
        let metric = Self::headline_metric(scene);
        let value = |metric: Metric| {
            let point = self.curve(scene, arm, metric).iter().rfind(|point| point.rows <= scene.rows_shown())?;
            Some(show_metric(metric, point.spread.mean))
        };
        // A lesson may speak of either NLL, and has room for both.
        match (value(metric), value(Metric::NllTest).filter(|_| scene.in_lesson)) {
            (Some(nll), Some(test)) if metric.is_nll() => format!("NLL {nll}, test {test}"),
            (Some(nll), None) if metric.is_nll() => format!("NLL {nll}"),
            (value, _) => value.unwrap_or_default(),
        }
    }

    pub fn nll(&mut self, ui: &mut Ui, scene: &mut Scene) {
        let record = scene.record.clone();
        let estimators: Vec<Estimator> =
            (0..record.plans.len()).filter_map(|arm| record.schedule(arm).estimator).collect();
        let estimated = estimators.iter().any(|&estimator| estimator != Estimator::Exact);
        let first = self.first_plotted(scene);
        if first != Metric::Nll {
            header(ui, scene, View::Nll, first.label(), "by epoch", |ui, _| self.choose_first(ui, first));
            if first == Metric::Beta && (0..record.plans.len()).all(|arm| self.curve(scene, arm, first).is_empty()) {
                ui.weak("Set β to auto under Regularization to see it choose.");
                return;
            }
            return self.plot(ui, scene, &Drawing { solid: first, dashed: None, edges: None });
        }
        header(ui, scene, View::Nll, "Negative log-likelihood", &self.refine.note(), |ui, scene| {
            self.choose_first(ui, first);
            if estimated {
                self.refine.ui(ui, scene);
            } else {
                ui.checkbox(&mut self.single_seeds, "seeds")
                    .on_hover_text("Draw every seed's own curve, in all plots.");
            }
        });
        if estimators.is_empty() {
            ui.weak("Turn Likelihood on under Measuring to see it.");
            return;
        }
        let has_test = record.inputs.data.test.is_some();
        let notes = [if estimated { "estimated" } else { "exact" }, "by epoch", "lower is better"].into_iter();
        let notes = notes.chain(has_test.then_some("dashed: test")).chain(estimated.then_some("× not reliable"));
        ui.add_space(-4.0);
        ui.add(egui::Label::new(RichText::new(notes.collect::<Vec<_>>().join(" · ")).small().weak()).truncate());
        self.plot(ui, scene, &Drawing { solid: Metric::Nll, dashed: has_test.then_some(Metric::NllTest), edges: None });
    }

    fn choose_first(&mut self, ui: &mut Ui, shown: Metric) {
        let menu = ui.menu_button("▾", |ui| {
            ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
            for (metric, name) in [
                (Metric::Nll, "Negative log-likelihood"),
                (Metric::ReconstructionError, "Reconstruction error"),
                (Metric::Beta, "Chosen β"),
            ] {
                if ui.selectable_label(metric == shown, name).clicked() {
                    self.first = Some(metric);
                    ui.close();
                }
            }
        });
        named(menu.response, egui::Role::Button, "Choose the curve")
            .on_hover_text("Show the reconstruction error, or the β that auto chooses.");
    }

    pub fn accuracy(&mut self, ui: &mut Ui, scene: &mut Scene) {
        let (has_labels, has_test) = (scene.record.inputs.data.classes > 0, scene.record.inputs.data.test.is_some());
        let rule = if scene.exact_rule { "exact rule" } else { "thesis rule" };
        let note = if has_labels {
            format!("{rule}{}", if has_test { " · dashed: test" } else { "" })
        } else {
            String::new()
        };
        header(ui, scene, View::Accuracy, "Accuracy, %", &note, |ui, scene| {
            if has_labels {
                choose_rule(ui, scene);
                ui.checkbox(&mut self.single_seeds, "seeds")
                    .on_hover_text("Draw every seed's own curve, in all plots.");
            }
        });
        if !has_labels {
            ui.small("Choose data with labels and turn on “Learn labels too” under Data.");
            return;
        }
        let [solid, test] = scene.accuracies();
        self.plot(ui, scene, &Drawing { solid, dashed: has_test.then_some(test), edges: None });
    }

    pub fn links(&mut self, ui: &mut Ui, scene: &mut Scene) {
        let (title, note) =
            if self.switches { ("Links added", "dashed: removed") } else { ("Links per unit", "min, mean, max") };
        header(ui, scene, View::Links, title, note, |ui, _| {
            ui.checkbox(&mut self.switches, "switches")
                .on_hover_text("Show the links added and removed since the measurement before.");
        });
        let drawing = match self.switches {
            true => Drawing { solid: Metric::LinksAdded, dashed: Some(Metric::LinksRemoved), edges: None },
            false => {
                Drawing { solid: Metric::DegreeMean, dashed: None, edges: Some([Metric::DegreeMin, Metric::DegreeMax]) }
            }
        };
        self.plot(ui, scene, &drawing);
    }

    /// What the topmost plot shows.
    fn first_plotted(&self, scene: &Scene) -> Metric {
        let has_nll = scene.record.schedule(scene.arm).estimator.is_some();
        self.first.unwrap_or(if has_nll { Metric::Nll } else { Metric::ReconstructionError })
    }
}
