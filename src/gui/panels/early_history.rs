//! Replays the start of a run that kept no moments there, such as a later seed of `rbmscope run`.

use std::sync::Arc;

use rbmscope_core::train::Snapshot;
use rbmscope_lab::experiment::Plan;
use rbmscope_lab::history::{Record, RunKey};
use rbmscope_lab::runner::replay::{self, ReplayError};
use rbmscope_lab::runner::{Background, Command, Control, Job};
use rbmscope_lab::transfer::ByIdentity;
use rbmscope_platform::ABILITIES;

use crate::gui::action::{Action, Notice};
use crate::gui::scene::Scene;

const MOST_BYTES: usize = ABILITIES.history_bytes / 4;

/// A run, the plan under which it was replayed, and the replayed moments.
type Moments = (RunKey, Arc<Plan>, Vec<ByIdentity<Snapshot>>);

#[derive(Default)]
pub struct EarlyHistory {
    /// The run for which a replay was started. A replay is tried only once each time a run is selected.
    tried: Option<RunKey>,
    task: Option<Background<Result<Moments, ReplayError>>>,
}

impl EarlyHistory {
    pub fn update(&mut self, scene: &Scene) {
        if self.tried.take_if(|run| *run != scene.key()).is_some() {
            self.task = None;
        }
        let is_missing =
            |first: &Arc<Snapshot>| first.rows > scene.record.plan_of(scene.run).begins_at;
        if self.tried.is_none() && scene.timeline.first().is_some_and(is_missing) {
            self.start(scene);
        }
        match self.task.as_mut().and_then(Background::poll) {
            Some(Ok(Ok((run, plan, moments)))) => {
                let moments = moments
                    .into_iter()
                    .map(|ByIdentity(moment)| moment)
                    .collect();
                scene.send(Command::AddMoments { run, plan, moments });
            }
            // The notice shown on opening has already reported what is missing.
            Some(Ok(Err(ReplayError::Missing(_)))) => {}
            Some(Ok(Err(cause))) => {
                let news = format!(
                    "Only the kept moments of “{}”, seed {}, can be shown: {cause}.",
                    scene.arm_name(),
                    scene.key().seed
                );
                scene.actions.push(Action::Tell(Notice::News(news)));
            }
            Some(Err(_)) | None => {}
        }
        self.task.take_if(|task| task.is_over());
    }

    fn start(&mut self, scene: &Scene) {
        let input = (scene.record.with_only([scene.run]), scene.run);
        self.tried = Some(scene.key());
        self.task = Some(Background::spawn(&scene.wake, input, ReplayEarlyMoments));
    }

    /// The fraction of the replay that is done, while it runs.
    pub fn progress(&self) -> Option<f32> {
        self.task.as_ref().map(Background::progress)
    }
}

/// Trains the start of a run again, to get the moments that were not kept.
pub struct ReplayEarlyMoments;

impl Job for ReplayEarlyMoments {
    type Input = (Record, usize);
    type Output = Result<Moments, ReplayError>;

    fn run((record, run): Self::Input, control: &Control<Self::Output>) -> anyhow::Result<()> {
        let moments = replay::early_moments(&record, run, MOST_BYTES, &|share| {
            control.on_progress(share)
        });
        let (run, plan) = (record.key(run), record.plan_of(run).clone());
        control.give(
            moments.map(|moments| (run, plan, moments.into_iter().map(ByIdentity).collect())),
        );
        Ok(())
    }
}
