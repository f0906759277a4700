//! The Likelihood view: each estimator's value against its running time, for one snapshot.

use std::sync::Arc;

use egui::Ui;
use rbmscope_core::dataset::Dataset;
use rbmscope_core::measure::Estimator;
use rbmscope_core::train::Snapshot;
use rbmscope_figures::Content;
use rbmscope_lab::history::RunKey;
use rbmscope_lab::runner::{Background, Control, Job};

use super::Pane;
use crate::estimators::{self, Trial};
use crate::gui::models::trials::{self, Estimates};
use crate::gui::scene::{ByIdentity, Scene};
use crate::gui::widgets::{FigurePlot, percent, place, warn_if_discriminative};

#[derive(Default)]
pub struct Likelihood {
    /// The estimates for each model. `task` adds its trials to the last entry.
    estimates: Vec<Estimates>,
    shown: usize,
    /// The snapshot shown in the previous frame, and whether it was the final one of its run.
    seen: Option<(ByIdentity<Snapshot>, bool)>,
    /// A counter that increases with each trial worth saving, so that unsaved estimates can be detected.
    pub trials_to_keep: usize,
    task: Option<Background<Trial>>,
}

impl Pane for Likelihood {
    fn show_model(&mut self, ui: &mut Ui, scene: &Scene, snapshot: &Arc<Snapshot>) {
        ui.horizontal(|ui| {
            let again = ui.button("Estimate the moment shown").on_hover_text(
                "Run every estimator on the selected arm, at the timeline's moment.",
            );
            self.follow(scene, snapshot);
            if again.clicked() {
                self.estimate(scene, snapshot, true);
            }
            if let Some(progress) = self.task.as_ref().map(Background::progress) {
                ui.label(format!("Estimating, {:.0} % done", 100.0 * progress));
                self.task.take_if(|_| {
                    ui.button("Stop")
                        .on_hover_text("Stop estimating.")
                        .clicked()
                });
                ui.ctx()
                    .request_repaint_after(std::time::Duration::from_millis(300));
            }
            ui.add(egui::Label::new(self.title()).truncate());
        });
        warn_if_discriminative(ui, snapshot, "likelihood means");
        let room = ui.available_rect_before_wrap();
        let (above, below) = room.split_top_bottom_at_y(room.bottom() - 112.0);
        place(ui, above, "estimators", |ui| self.estimators(ui, scene));
        place(ui, below.with_min_y(below.top() + 8.0), "verdict", |ui| {
            self.verdict(ui, snapshot.rbm.layout.has_reals())
        });
    }
}

impl Likelihood {
    pub fn update(&mut self) {
        while let Some(Ok(trial)) = self.task.as_mut().and_then(Background::poll) {
            if let Some(newest) = self.estimates.last_mut() {
                newest.trials.push(trial);
                self.trials_to_keep += usize::from(newest.are_worth_keeping());
            }
        }
        self.task.take_if(|task| task.is_over());
    }

    /// The estimates to include in a save.
    pub fn to_keep(&self) -> Vec<Estimates> {
        let mut kept = self.estimates.clone();
        kept.retain(Estimates::are_worth_keeping);
        for estimates in &mut kept {
            estimates.trials.retain(Trial::can_be_stored);
        }
        kept
    }

    pub fn restore(&mut self, estimates: Vec<Estimates>) {
        self.trials_to_keep = estimates.len();
        self.shown = estimates.len().saturating_sub(1);
        self.estimates = estimates;
    }

    fn trials(&self) -> &[Trial] {
        self.estimates
            .get(self.shown)
            .map_or(&[], |shown| &shown.trials)
    }

    /// Shows the estimates for the model on screen, if there are any. Otherwise the previous estimates stay,
    /// under their own title. New ones start if there are none, if the run has finished, or if the estimated
    /// model has been edited.
    fn follow(&mut self, scene: &Scene, snapshot: &Arc<Snapshot>) {
        let has_finished = scene.rewound.is_none() && scene.record.runs[scene.run].is_done();
        let seen = Some((ByIdentity(snapshot.clone()), has_finished));
        if std::mem::replace(&mut self.seen, seen.clone()) == seen {
            return;
        }
        let is_of_moment = |of: &Estimates| of.rows == snapshot.rows && of.run == scene.key();
        let is_of_model =
            |of: &Estimates| is_of_moment(of) && of.checksum == trials::checksum(&snapshot.rbm);
        if let Some(place) = self.estimates.iter().rposition(is_of_model) {
            self.shown = place;
        } else if has_finished || self.estimates.get(self.shown).is_none_or(is_of_moment) {
            self.estimate(scene, snapshot, false);
        }
    }

    fn estimate(&mut self, scene: &Scene, snapshot: &Arc<Snapshot>, were_asked_for: bool) {
        let (epoch, checksum) = (
            scene.epoch_text(snapshot.rows),
            trials::checksum(&snapshot.rbm),
        );
        let is_repeated = |of: &Estimates| of.checksum == checksum && of.run == scene.key();
        self.estimates
            .retain(|of| of.are_worth_keeping() && !is_repeated(of));
        self.shown = self.estimates.len();
        self.estimates.push(Estimates {
            run: scene.key(),
            rows: snapshot.rows,
            steps_applied: snapshot.steps_applied,
            checksum,
            title: format!(
                "{}, seed {}, epoch {epoch}",
                scene.arm_name(),
                snapshot.seed
            ),
            were_asked_for,
            trials: Vec::new(),
        });
        let input = (
            ByIdentity(snapshot.clone()),
            ByIdentity(scene.record.inputs.data.clone()),
        );
        self.task = Some(Background::spawn(&scene.wake, input, RunEstimators));
    }

    fn title(&self) -> &str {
        self.estimates
            .get(self.shown)
            .map_or("", |shown| &shown.title)
    }

    /// Each estimator's last value for this model, keyed by the estimator's name with `-` replaced by `_`. There are
    /// none until the estimators have finished.
    pub fn values_for(
        &self,
        run: &RunKey,
        model: &Snapshot,
    ) -> std::collections::BTreeMap<String, f64> {
        let is_of_model = |of: &&Estimates| {
            (&of.run, of.rows) == (run, model.rows) && of.steps_applied == model.steps_applied
        };
        let estimates = self
            .estimates
            .iter()
            .rfind(is_of_model)
            .filter(|_| self.task.is_none());
        estimates
            .into_iter()
            .flat_map(|estimates| &estimates.trials)
            .map(|trial| {
                (
                    trial.estimate.estimator.name().replace('-', "_"),
                    trial.value,
                )
            })
            .collect()
    }

    fn estimators(&self, ui: &mut Ui, scene: &Scene) {
        ui.heading(format!(
            "{} by each estimator",
            if scene.record.inputs.data.has_rows() {
                "Training NLL"
            } else {
                "ln Z"
            }
        ));
        let figure = estimators::figure(self.title(), &scene.record.inputs.data, self.trials());
        let latest = figure
            .series
            .iter()
            .filter_map(|series| Some(format!("{} {:.2}", series.name, series.points.last()?.y)));
        ui.label(latest.collect::<Vec<_>>().join("  ·  "));
        scene.offer("Estimators", || Content::Plot(figure.clone()));
        FigurePlot::new(&figure, "estimators", scene)
            .legend(true)
            .show_with_values(ui, "");
    }

    fn verdict(&self, ui: &mut Ui, has_reals: bool) {
        let estimates = || self.trials().iter().map(|trial| &trial.estimate);
        let Some((ais, deepest)) = estimates()
            .rev()
            .find_map(|ais| Some((ais, ais.modes.first()?)))
        else {
            return;
        };
        let exact = estimates().find(|estimate| estimate.estimator == Estimator::Exact);
        let verdict = ais.doubt.map_or(
            "AIS is reliable here: it passed every check.".to_owned(),
            |doubt| format!("AIS is not reliable here: {doubt}."),
        );
        ui.label(format!("{verdict} {}", ais.remark().unwrap_or_default()));
        if !has_reals {
            ui.label(format!(
                "The likeliest state that AIS found has {} of all the probability.",
                percent(deepest.share(exact.unwrap_or(ais).log_z))
            ));
        }
        ui.collapsing("Diagnostics: ln Z from each start of AIS", |ui| {
            let starts = ais.starts.iter().take(6).map(|start| {
                format!(
                    "{}{} {:.1}",
                    start.name,
                    if start.is_long { "" } else { " (short)" },
                    start.log_z
                )
            });
            ui.small(Vec::from_iter(starts).join(" · "));
        });
    }
}

/// Runs every estimator on a model.
pub struct RunEstimators;

impl Job for RunEstimators {
    type Input = (ByIdentity<Snapshot>, ByIdentity<Dataset>);
    type Output = Trial;

    fn run(
        (ByIdentity(model), ByIdentity(data)): Self::Input,
        control: &Control<Self::Output>,
    ) -> anyhow::Result<()> {
        estimators::run_all(
            &model,
            &data,
            &|share| control.on_progress(share),
            |trial| control.give(trial),
        );
        Ok(())
    }
}
