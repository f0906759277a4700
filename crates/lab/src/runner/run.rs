//! A trainer that follows its arm's plan and knows when it is due to be measured. No thread is involved.

use std::sync::Arc;

use crate::experiment::Plan;
use crate::history::{self, MeasurementKind, Pending, next_moment};
use crate::transfer::by_identity;
use rbmscope_core::measure::{Estimator, Schedule};
use rbmscope_core::train::{Diverged, Inputs, Snapshot, Timer, Trainer};

/// The snapshots that a run has taken: moments to keep, and measurements that are due.
#[derive(Default, serde::Serialize, serde::Deserialize)]
pub struct RunOutput {
    #[serde(with = "by_identity")]
    pub moments: Vec<Arc<Snapshot>>,
    pub due: Vec<Pending>,
}

/// The number of moments to keep over a whole run: for the seed on screen, and for the other seeds.
pub const WATCHED_MOMENTS: (u64, u64) = (240, 12);
pub const UNWATCHED_MOMENTS: (u64, u64) = (24, 0);

pub struct Run {
    trainer: Box<Trainer>,
    plan: Arc<Plan>,
    schedule: Schedule,
    /// How many moments to keep over the planned epochs.
    moments: u64,
    pub output: RunOutput,
}

impl Run {
    /// Resumes from a snapshot of this plan. Without one, starts the run and requests its first measurement.
    pub fn open(
        plan: Arc<Plan>,
        inputs: &Inputs,
        seed: u64,
        from: Option<&Snapshot>,
        moments: u64,
    ) -> Self {
        let state = from
            .cloned()
            .unwrap_or_else(|| Snapshot::start(&plan.start, inputs, seed));
        let mut run = Self::resume(Box::new(Trainer::new(state, inputs.clone())), plan, moments);
        if from.is_none() && run.plan.begins_at == 0 {
            run.take_snapshot(true, true, moments > 0);
        }
        run
    }

    /// The trainer's state must be one that `plan` leads to.
    pub fn resume(trainer: Box<Trainer>, plan: Arc<Plan>, moments: u64) -> Self {
        let schedule = history::schedule(&plan, trainer.state().settings.epochs, trainer.inputs());
        Self {
            trainer,
            plan,
            schedule,
            moments,
            output: RunOutput::default(),
        }
    }

    pub fn into_trainer(self) -> Box<Trainer> {
        self.trainer
    }

    pub fn state(&self) -> &Snapshot {
        self.trainer.state()
    }

    pub fn useful_threads(&self) -> usize {
        self.trainer.useful_threads()
    }

    pub fn estimator(&self) -> Option<Estimator> {
        self.schedule.estimator
    }

    pub fn is_finished(&self) -> bool {
        self.state().rows >= self.schedule.end().max(self.plan.begins_at)
    }

    pub fn has_change_due(&self) -> bool {
        let next = self.plan.steps.get(self.state().steps_applied);
        next.is_some_and(|step| step.rows <= self.state().rows)
    }

    /// Applies the changes that are due, and requests a new measurement if they alter the model.
    pub fn apply_due(&mut self) {
        self.apply_until(usize::MAX);
    }

    /// Applies the changes that are due, until `most_steps` of the plan are applied.
    pub fn apply_until(&mut self, most_steps: usize) {
        let (plan, rows) = (self.plan.clone(), self.state().rows);
        let due = |place: usize| plan.steps.get(place).filter(|step| step.rows <= rows);
        for place in self.state().steps_applied..most_steps {
            let Some(step) = due(place) else { return };
            let was_finished = self.is_finished();
            self.trainer.apply(&step.edit);
            let epochs = self.state().settings.epochs;
            self.schedule = history::schedule(&plan, epochs, self.trainer.inputs());
            if place < plan.inherited {
                // An inherited step needs no measurement, since the fork's parent has made it.
                if step.edit.is_of_mask() {
                    self.trainer.take_switches();
                }
                continue;
            }
            // Of several consecutive mask edits, only the last needs a measurement.
            let is_edited = step.edit.is_of_mask()
                && !due(place + 1).is_some_and(|next| next.edit.is_of_mask());
            // A run that a change ends early still gets a final measurement, of the model after that change.
            let is_cut_short = self.is_finished() && !was_finished && rows > plan.begins_at;
            if is_edited || is_cut_short {
                // Keep a moment at the fork's start, or its parent's model would be shown with these measurements.
                let begins_fork = self.moments > 0 && rows > 0 && rows == plan.begins_at;
                self.take_snapshot(true, true, begins_fork);
            }
        }
    }

    /// Trains until `until` rows, the end of the run or the next snapshot, or until `on_progress` returns false. It
    /// stops before the changes at that row count: call `apply_due` to see their effect.
    pub fn advance(
        &mut self,
        until: u64,
        threads: usize,
        mut on_progress: impl FnMut(&Snapshot) -> bool,
    ) -> Result<(), Diverged> {
        self.apply_due();
        if self.is_finished() {
            return Ok(());
        }
        let (from, end) = (self.state().rows, self.schedule.end());
        let (basics_at, nll_at) = (
            self.schedule.next_basics(from),
            self.schedule.next_nll(from),
        );
        let change_at = self
            .plan
            .steps
            .get(self.state().steps_applied)
            .map_or(u64::MAX, |step| step.rows);
        let kept_change_at = if self.keeps_next_change() {
            change_at
        } else {
            u64::MAX
        };
        let moment_at = next_moment(from, end, self.moments).min(kept_change_at);
        // A fork's results begin after the batch boundary at which it leaves its parent.
        let own_from = if from < self.plan.begins_at {
            self.plan.begins_at
        } else {
            u64::MAX
        };
        let stop_at = [
            until,
            end.max(self.plan.begins_at),
            basics_at,
            nll_at,
            change_at,
            moment_at,
            own_from,
        ];
        let stop_at = stop_at.into_iter().min().unwrap_or(until);
        while self.state().rows < stop_at {
            self.trainer.step_with(threads, Timer::default())?;
            if !on_progress(self.trainer.state()) {
                break;
            }
        }
        let rows = self.state().rows;
        if from >= self.plan.begins_at {
            self.take_snapshot(rows >= basics_at, rows >= nll_at, rows >= moment_at);
        } else if rows >= basics_at {
            self.trainer.take_switches();
        }
        Ok(())
    }

    /// Whether to keep a moment at the next change. Some changes are skipped if keeping all would more than double the
    /// number of moments.
    fn keeps_next_change(&self) -> bool {
        let between = (self.plan.steps.len() as u64).div_ceil(self.moments.max(1));
        self.moments > 0 && (self.state().steps_applied as u64).is_multiple_of(between)
    }

    fn take_snapshot(&mut self, basics: bool, nll: bool, moment: bool) {
        let basics = basics.then(|| MeasurementKind::Basics(self.trainer.take_switches()));
        let nll = (nll && self.schedule.estimator.is_some()).then_some(MeasurementKind::Likelihood);
        if basics.is_some() || nll.is_some() || moment {
            let snapshot = Arc::new(self.state().clone());
            self.output
                .due
                .extend(basics.into_iter().chain(nll).map(|wanted| Pending {
                    snapshot: snapshot.clone(),
                    wanted,
                }));
            self.output.moments.extend(moment.then_some(snapshot));
        }
    }
}
