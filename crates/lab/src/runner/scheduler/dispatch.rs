//! Chooses what each free worker does next. No choice made here can affect a result.

use std::time::Duration;

use super::playback::TICK;
use super::tasks::Assignment;
use super::{Output, Scheduler};
use crate::history::MeasurementKind;
use crate::runner::run::{UNWATCHED_MOMENTS, WATCHED_MOMENTS};
use crate::runner::task::{Measurement, RunState, Slice, Task};
use rbmscope_platform::ABILITIES;

const UNWATCHED_SLICE: Duration = Duration::from_millis(200);

enum NextTask {
    Train {
        run: usize,
        until: u64,
        threads: usize,
    },
    /// Makes the measurement at this index in the queue.
    Measure(usize),
}

impl Scheduler {
    pub(super) fn dispatch(&mut self) {
        let active = self.runs.active();
        while let Some(choice) = self.choose(&active) {
            match choice {
                NextTask::Train {
                    run,
                    until,
                    threads,
                } => self.train(run, until, threads),
                NextTask::Measure(place) => self.measure(place),
            }
        }
    }

    fn choose(&self, active: &[usize]) -> Option<NextTask> {
        let (tasks, queue, threads) = (&self.tasks, &self.runs.queue, self.runs.options.threads);
        let in_use = tasks.training_threads() + tasks.measuring_threads();
        // Start no training while a command is waiting for the runs to stop.
        let may_train = self.commands.is_empty() && self.commands_done == self.commands_taken;
        let has_room = queue.len() < 2 * active.len().max(threads);
        if in_use < self.runs.options.most_threads() {
            let urgent = if may_train {
                // A run that is far behind must not fill the memory with queued measurements as it catches up.
                let may_go = |&(run, _): &(usize, u64)| has_room || self.runs.rows(run) == 0;
                self.next_owed(active).filter(may_go)
            } else {
                self.next_change_due()
            };
            if let Some((run, until)) = urgent {
                return Some(NextTask::Train {
                    run,
                    until,
                    threads: 1,
                });
            }
        }
        if in_use >= threads {
            return None;
        }
        // Start no measurement while a slice uses several threads: a thread that waits for its helpers could steal the
        // long measurement, and stall the slice.
        let can_measure = !queue.is_empty() && tasks.training_threads() == tasks.slices();
        let quick = queue
            .iter()
            .position(|queued| queued.due.wanted != MeasurementKind::Likelihood);
        if can_measure && (quick.is_some() || tasks.measuring_threads() < threads.div_ceil(2)) {
            return Some(NextTask::Measure(quick.unwrap_or(0)));
        }
        match self.next_to_train(active).filter(|_| may_train && has_room) {
            Some((run, until)) => {
                let is_measuring = !queue.is_empty() || tasks.measuring_threads() > 0;
                let spare = if is_measuring {
                    1
                } else {
                    threads / active.len()
                };
                let threads = spare
                    .min(self.runs.slots[run].useful_threads)
                    .clamp(1, threads - in_use);
                Some(NextTask::Train {
                    run,
                    until,
                    threads,
                })
            }
            None => can_measure.then_some(NextTask::Measure(0)),
        }
    }

    fn next_change_due(&self) -> Option<(usize, u64)> {
        let is_due =
            |&run: &usize| self.runs.slots[run].has_change_due && !self.tasks.is_training(run);
        (0..self.runs.slots.len()).find(is_due).map(|run| (run, 0))
    }

    /// Picks a run that has yet to start, or to catch up with a step, a change or its fork point. Runs on screen go
    /// first.
    fn next_owed(&self, active: &[usize]) -> Option<(usize, u64)> {
        let runs = &self.runs;
        let owed = |run: usize| runs.slots[run].owed.max(runs.record.plan_of(run).begins_at);
        let is_behind =
            |&run: &usize| runs.slots[run].state.is_none() || runs.rows(run) < owed(run);
        // Once this wave has caught up, a run of a later wave may also need to catch up.
        let of_later_wave = || {
            (0..runs.slots.len()).find(|&run| {
                runs.rows(run) < runs.slots[run].owed
                    && runs.record.can_train(run)
                    && !self.tasks.is_training(run)
            })
        };
        let behind = self.idle(active).filter(is_behind);
        behind
            .min_by_key(|&run| !runs.is_on_screen(run))
            .or_else(of_later_wave)
            .filter(|_| runs.options.watched)
            .map(|run| (run, owed(run)))
    }

    fn next_to_train(&self, active: &[usize]) -> Option<(usize, u64)> {
        let runs = &self.runs;
        let limit = self.playback.limit(runs)?;
        if self.playback.is_playing() && !runs.options.watched {
            return self.idle(active).next().map(|run| (run, u64::MAX));
        }
        let inputs = &runs.record.inputs;
        let round = runs.epochs_a_round(active);
        let run = self.idle(active).min_by_key(|&run| runs.rows(run))?;
        let epoch = limit
            .min(inputs.epoch_at(runs.rows(run)) + round)
            .min(runs.slowest_epoch() + 2.0 * round);
        let until = inputs.rows_at(epoch);
        (until > runs.rows(run)).then_some((run, until))
    }

    fn idle(&self, active: &[usize]) -> impl Iterator<Item = usize> {
        active
            .iter()
            .copied()
            .filter(|&run| !self.tasks.is_training(run))
    }

    fn train(&mut self, run: usize, until: u64, threads: usize) {
        let open = self.runs.slots[run].state.take();
        let (runs, slot) = (&self.runs, &self.runs.slots[run]);
        let (record, plan) = (&runs.record, runs.record.plan_of(run));
        let (favoured, others) = if runs.options.watched {
            WATCHED_MOMENTS
        } else {
            UNWATCHED_MOMENTS
        };
        let is_stale = slot
            .snapshot_taken
            .is_none_or(|taken| self.now - taken >= TICK);
        let is_awaited = runs.is_on_screen(run) && (is_stale || until <= slot.owed);
        let from_parent = || {
            (plan.begins_at > 0)
                .then(|| record.checkpoint(run, plan.begins_at))
                .flatten()
        };
        let slice = Slice {
            wants_snapshot: open.is_none() || slot.has_change_due || is_awaited,
            state: open.unwrap_or_else(|| {
                RunState::from(record.runs[run].latest.clone().or_else(from_parent))
            }),
            plan: plan.clone(),
            attachments: record.inputs.attachments.clone(),
            seed: record.key(run).seed,
            moments: if runs.is_favoured(run) {
                favoured
            } else {
                others
            },
            until,
            threads,
            longest: if runs.options.watched {
                ABILITIES.slice
            } else {
                UNWATCHED_SLICE
            },
        };
        let id = self.tasks.start(Assignment::Training { run, threads });
        self.outputs.push(Output::Start(id, Task::Train(slice)));
    }

    fn measure(&mut self, place: usize) {
        let Some(queued) = self.runs.queue.remove(place) else {
            return;
        };
        let Some(run) = self.runs.place_of(queued.slot) else {
            return;
        };
        let record = &self.runs.record;
        let measurement = Measurement {
            due: queued.due.clone(),
            estimator: record.schedule(record.arm_of(run)).estimator,
        };
        let id = self.tasks.start(Assignment::Measuring(queued));
        self.outputs
            .push(Output::Start(id, Task::Measure(measurement)));
    }
}
