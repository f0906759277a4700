//! The Likelihood view: each estimator's value against its running time for one snapshot, and the model's
//! likeliest states.

use std::sync::Arc;

use egui::{Align2, FontId, ProgressBar, Ui, vec2};
use rbmscope_core::dataset::{Dataset, ImageShape};
use rbmscope_core::measure::{Estimate, Estimator};
use rbmscope_core::train::Snapshot;
use rbmscope_figures::charts::{self, TimedEstimate};
use rbmscope_figures::{Content, Image};
use rbmscope_lab::runner::{Background, Control, Job};

use super::Pane;
use crate::gui::models::trials::{self, Estimates, Trial};
use crate::gui::scene::{ByIdentity, Scene};
use crate::gui::widgets::TextRows;
use crate::gui::widgets::{FigurePlot, Picture, TileGrid, place, warn_if_discriminative};
use rbmscope_core::dataset::Columns;
use rbmscope_core::rbm::VisibleLayer;

const MODES_SHOWN: usize = 8;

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
    modes: Picture<(Vec<Vec<f32>>, ImageShape), usize>,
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
                ui.add(
                    ProgressBar::new(progress)
                        .desired_width(100.0)
                        .show_percentage(),
                );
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
        let (above, below) = room.split_top_bottom_at_y(room.bottom() - 250.0);
        place(ui, above, "estimators", |ui| self.estimators(ui, scene));
        place(ui, below.with_min_y(below.top() + 8.0), "modes", |ui| {
            self.modes(ui, scene)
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

    /// The newest value from each estimator, keyed by the estimator's name with `-` replaced by `_`.
    pub fn latest_values(&self) -> std::collections::BTreeMap<String, f64> {
        self.trials()
            .iter()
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
            "{} by each estimator, against the time it took",
            if scene.record.inputs.data.has_rows() {
                "Training NLL"
            } else {
                "ln Z"
            }
        ));
        let estimates: Vec<TimedEstimate> = self.trials().iter().map(timed).collect();
        let quantity = if scene.record.inputs.data.has_rows() {
            "Training NLL (nats)"
        } else {
            "ln Z"
        };
        let figure = charts::estimators(self.title(), quantity, &estimates);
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

    fn modes(&mut self, ui: &mut Ui, scene: &Scene) {
        ui.heading("Where the probability lies");
        let trials = self
            .estimates
            .get(self.shown)
            .map_or(&[][..], |shown| &shown.trials);
        let estimates = || trials.iter().map(|trial| &trial.estimate);
        let Some(ais) = estimates().rfind(|estimate| !estimate.modes.is_empty()) else {
            ui.weak("Looking for the deepest modes…");
            return;
        };
        let log_z = estimates()
            .find(|estimate| estimate.estimator == Estimator::Exact)
            .unwrap_or(ais)
            .log_z;
        if let Some(columns) = scene.columns() {
            verdict(ui, ais);
            return likeliest_rows(
                ui,
                &scene.record.inputs.layout(&scene.settings()),
                columns,
                ais,
                log_z,
            );
        }
        ui.weak("The likeliest states found, each with its share. All black is the empty image, which often wins.");
        let (room, shape) = (ui.available_rect_before_wrap(), scene.shape());
        let grid = TileGrid::row(room, shape, MODES_SHOWN, 80.0);
        let states = ais.modes.iter().take(MODES_SHOWN).map(|mode| {
            (0..shape.pixels())
                .map(|pixel| {
                    mode.state
                        .get(pixel / 64)
                        .map_or(0, |word| word >> (pixel % 64) & 1) as f32
                })
                .collect()
        });
        let drawn = self.modes.update(
            ui,
            (states.collect(), shape),
            &scene.wake,
            move |(states, shape)| (Image::greys(shape, &states, MODES_SHOWN), states.len()),
        );
        drawn
            .into_iter()
            .for_each(|drawn| drawn.tiles(ui, *drawn.about, MODES_SHOWN, |tile| grid.tile(tile)));
        for (tile, mode) in ais.modes.iter().take(MODES_SHOWN).enumerate() {
            let share = mode.share(log_z);
            let text = if share >= 1e-3 {
                format!("{:.1} %", 100.0 * share)
            } else {
                format!(
                    "1 in 10^{:.0}",
                    (mode.free_energy + log_z) / std::f64::consts::LN_10
                )
            };
            ui.painter().text(
                grid.tile(tile).center_bottom() + vec2(0.0, 2.0),
                Align2::CENTER_TOP,
                text,
                FontId::proportional(12.0),
                ui.visuals().text_color(),
            );
        }
        ui.add_space(grid.size.y + 22.0);
        verdict(ui, ais);
    }
}

/// Lists the modes of a table's model as rows.
fn likeliest_rows(
    ui: &mut Ui,
    layer: &VisibleLayer,
    columns: &Columns,
    ais: &Estimate,
    log_z: f64,
) {
    let mut rows = TextRows::new(&["NLL"], columns);
    for mode in ais
        .modes
        .iter()
        .take(MODES_SHOWN)
        .filter(|mode| mode.state.len() == layer.states(0).stride())
    {
        rows.push(
            vec![format!("{:.1}", mode.free_energy + log_z)],
            columns.spell_row(&mode.state),
        );
    }
    rows.show(ui, "Likeliest rows");
}

fn timed(trial: &Trial) -> TimedEstimate {
    let Estimate {
        estimator, doubt, ..
    } = trial.estimate;
    TimedEstimate {
        estimator,
        seconds: trial.seconds,
        value: trial.value,
        doubt,
    }
}

fn verdict(ui: &mut Ui, ais: &Estimate) {
    let verdict = ais.doubt.map_or(
        "AIS is reliable here: it passed every check.".to_owned(),
        |doubt| format!("AIS is not reliable here: {doubt}."),
    );
    ui.label(format!("{verdict} {}", ais.remark().unwrap_or_default()));
    let starts: Vec<String> = ais
        .starts
        .iter()
        .take(6)
        .map(|start| {
            format!(
                "{}{} {:.1}",
                start.name,
                if start.is_long { "" } else { " (short)" },
                start.log_z
            )
        })
        .collect();
    ui.small(format!("ln Z from the best starts: {}", starts.join(" · ")));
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
        trials::run_all(&model, &data, control);
        Ok(())
    }
}
