//! Every estimator on one snapshot, value against time, and where the probability really lies.

use std::sync::Arc;

use egui::{Align2, FontId, ProgressBar, Ui, vec2};

use crate::data::ImageShape;
use crate::gui::models::trials::{self, Trial};
use crate::gui::scene::{Same, Scene};
use crate::gui::widgets::{FigurePlot, Picture, TileGrid, only_classifies, place};
use crate::measure::{Estimate, Estimator};
use crate::picture::charts::{self, TimedEstimate};
use crate::picture::{Content, Image};
use crate::runner::Background;
use crate::train::Snapshot;

const MODES_SHOWN: usize = 8;

#[derive(Default)]
pub struct Likelihood {
    /// The snapshot that the trials are of, and its name.
    subject: Option<(Same<Snapshot>, String)>,
    trials: Vec<Trial>,
    task: Option<Background<Trial>>,
    modes: Picture<(Vec<Vec<f32>>, ImageShape), usize>,
}

impl Likelihood {
    pub fn update(&mut self) {
        while let Some(Ok(trial)) = self.task.as_mut().and_then(Background::poll) {
            self.trials.push(trial);
        }
        self.task.take_if(|task| task.is_over());
    }

    /// The newest value of each estimator, by its name with `_` for `-`.
    pub fn latest_values(&self) -> std::collections::BTreeMap<String, f64> {
        self.trials
            .iter()
            .map(|trial| {
                (
                    trial.estimate.estimator.name().replace('-', "_"),
                    trial.value,
                )
            })
            .collect()
    }

    pub fn ui(&mut self, ui: &mut Ui, scene: &Scene, snapshot: &Arc<Snapshot>) {
        ui.horizontal(|ui| {
            let again = ui.button("Estimate the moment shown").on_hover_text(
                "Run every estimator on the selected arm, at the timeline's moment.",
            );
            // What was estimated on the way gives place to the finished model.
            let has_finished = scene.rewound.is_none() && scene.record.runs[scene.run].is_done();
            let is_stale = |(subject, _): &(Same<Snapshot>, String)| {
                has_finished && !Arc::ptr_eq(&subject.0, snapshot)
            };
            if again.clicked() || self.subject.as_ref().is_none_or(is_stale) {
                let input = (
                    Same(snapshot.clone()),
                    Same(scene.record.inputs.data.clone()),
                );
                self.trials.clear();
                self.subject = Some((
                    Same(snapshot.clone()),
                    format!(
                        "{}, seed {}, epoch {}",
                        scene.arm_name(),
                        snapshot.seed,
                        scene.epoch_text(snapshot.rows)
                    ),
                ));
                self.task = Some(Background::spawn(
                    &scene.wake,
                    input,
                    |(Same(model), Same(data)), control| {
                        trials::run_all(&model, &data, control);
                        Ok(())
                    },
                ));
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
            self.subject
                .iter()
                .for_each(|(_, name)| _ = ui.add(egui::Label::new(name).truncate()));
        });
        only_classifies(ui, snapshot, "likelihood means");
        let room = ui.available_rect_before_wrap();
        let (above, below) = room.split_top_bottom_at_y(room.bottom() - 250.0);
        place(ui, above, "estimators", |ui| self.estimators(ui, scene));
        place(ui, below.with_min_y(below.top() + 8.0), "modes", |ui| {
            self.modes(ui, scene)
        });
    }

    fn estimators(&self, ui: &mut Ui, scene: &Scene) {
        ui.heading(format!(
            "{} by each estimator, against the time it took",
            if scene.record.inputs.data.is_blank {
                "ln Z"
            } else {
                "Training NLL"
            }
        ));
        let estimates: Vec<TimedEstimate> = self.trials.iter().map(timed).collect();
        let title = self.subject.as_ref().map_or("", |(_, name)| name);
        let quantity = if scene.record.inputs.data.is_blank {
            "ln Z"
        } else {
            "Training NLL (nats)"
        };
        let figure = charts::estimators(title, quantity, &estimates);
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
        let estimates = || self.trials.iter().map(|trial| &trial.estimate);
        let Some(ais) = estimates().rfind(|estimate| !estimate.modes.is_empty()) else {
            ui.weak("Looking for the deepest modes…");
            return;
        };
        let log_z = estimates()
            .find(|estimate| estimate.estimator == Estimator::Exact)
            .unwrap_or(ais)
            .log_z;
        ui.weak("The likeliest states found, each with its share. All black is the empty image, which often wins.");
        let (room, shape) = (ui.available_rect_before_wrap(), scene.shape());
        let grid = TileGrid::row(room, shape, MODES_SHOWN, 80.0);
        let states = ais.modes.iter().take(MODES_SHOWN).map(|mode| {
            (0..shape.pixels())
                .map(|pixel| (mode.state[pixel / 64] >> (pixel % 64) & 1) as f32)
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
