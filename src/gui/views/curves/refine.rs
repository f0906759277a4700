//! Estimates points of the NLL curve again with the full AIS schedule.

use egui::Ui;
use rbmscope_core::measure::{Metric, Values};
use rbmscope_lab::experiment::Plan;
use rbmscope_lab::history::{Record, RunKey};
use rbmscope_lab::runner::{Background, Command, Control, Job, replay};

use crate::gui::scene::Scene;

/// A refined point: its run, the plan under which it was computed, its rows seen and its values.
type Refined = (RunKey, std::sync::Arc<Plan>, u64, Values);

#[derive(Default)]
pub struct Refine {
    task: Option<Background<Refined>>,
}

impl Refine {
    pub fn update(&mut self, scene: &Scene) {
        // The task reports its own failure.
        while let Some(Ok((run, plan, rows, values))) =
            self.task.as_mut().and_then(Background::poll)
        {
            scene.send(Command::Refined {
                run,
                plan,
                rows,
                values: Box::new(values),
            });
        }
        self.task.take_if(|task| task.is_over());
    }

    pub fn note(&self, ui: &Ui) -> String {
        self.task.as_ref().map_or(String::new(), |task| {
            ui.ctx().request_repaint_after_secs(0.3);
            format!("refining {:.0} %", 100.0 * task.progress())
        })
    }

    pub fn ui(&mut self, ui: &mut Ui, scene: &Scene) {
        if self.task.is_some() {
            self.task.take_if(|_| {
                ui.button("Stop refining")
                    .on_hover_text("The points done so far are kept.")
                    .clicked()
            });

            return;
        }
        let points: Vec<u64> = scene.record.runs[scene.run]
            .points
            .series(Metric::Nll)
            .map(|(rows, _)| rows)
            .collect();
        let Some(&nearest) = points
            .iter()
            .min_by_key(|rows| rows.abs_diff(scene.rows_shown()))
        else {
            return;
        };
        let (name, epoch) = (scene.arm_name(), scene.epoch_text(nearest));
        let tip = "Estimate the NLL again with more care, for every seed. It takes up to a minute a point. Click the plot to choose another point.";
        for (text, chosen) in [
            (format!("Refine “{name}” at epoch {epoch}"), vec![nearest]),
            (format!("Refine the whole curve of “{name}”"), points),
        ] {
            if ui.button(text).on_hover_text(tip).clicked() {
                self.start(scene, &chosen);
            }
        }
    }

    fn start(&mut self, scene: &Scene, points: &[u64]) {
        let (record, runs) = (&scene.record, scene.record.runs_of(scene.arm));
        let input = (record.with_only(runs.clone()), runs, points.to_vec());
        self.task = Some(Background::spawn(&scene.wake, input, RefinePoints));
    }
}

/// Estimates the given points of the given runs with the full AIS schedule.
pub struct RefinePoints;

impl Job for RefinePoints {
    type Input = (Record, std::ops::Range<usize>, Vec<u64>);
    type Output = Refined;

    fn run(
        (record, runs, points): Self::Input,
        control: &Control<Self::Output>,
    ) -> anyhow::Result<()> {
        for (done, index) in runs.clone().enumerate() {
            let run = &record.runs[index];
            let is_wanted =
                |&rows: &u64| run.points.at(rows).is_some() && run.refined.at(rows).is_none();
            let wanted: Vec<u64> = points.iter().copied().filter(is_wanted).collect();
            let on_progress =
                |share: f64| control.on_progress((done as f64 + share) / runs.len() as f64);
            let give = |rows, values| {
                control.give((
                    record.key(index),
                    record.plan_of(index).clone(),
                    rows,
                    values,
                ))
            };
            replay::refine(&record, index, &wanted, &on_progress, give).map_err(|cause| {
                anyhow::anyhow!("only kept moments can be refined, since {cause}")
            })?;
        }
        Ok(())
    }
}
