//! The record, each run's working state, and the choice of which runs train now.

use std::collections::VecDeque;
use std::mem::discriminant;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use crate::history::{Pending, Place, Record, RunKey, RunRecord, Status};
use crate::runner::options::Options;
use crate::runner::task::{Failure, RunState, Trained};
use rbmscope_core::measure::Values;
use rbmscope_platform::ABILITIES;

/// A browser's clock may count whole milliseconds, so a slice can seem to take no time. It counts as taking this long.
const SHORTEST_SLICE_SECONDS: f64 = 1e-5;
/// The length of a round, in which every watched run gets one turn.
const ROUND_SECONDS: f64 = 0.75 * ABILITIES.slice.as_secs_f64();
/// A wave has as many seeds as can be trained for all arms within about these limits of time and memory.
const WAVE_SECONDS: f64 = 60.0;
const WAVE_LINKS: usize = 8 << 20;
const WAVE_RUNS: usize = 64;

/// Identifies a run until that run is restarted.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct SlotId(u64);

/// A run's working state.
#[derive(Default)]
pub(super) struct Slot {
    pub id: SlotId,
    /// `None` while a worker has the state, and before and after training.
    pub state: Option<RunState>,
    /// The row count that the run must reach even while paused.
    pub owed: u64,
    /// True if a change at the run's present row count must be applied at once, even if the run is finished.
    pub has_change_due: bool,
    pub seconds_per_row: Option<f64>,
    pub useful_threads: usize,
    pub snapshot_taken: Option<Duration>,
}

/// A queued measurement, with the slot of its run.
#[derive(Clone)]
pub(super) struct Queued {
    pub slot: SlotId,
    pub due: Pending,
}

pub(super) struct Runs {
    pub record: Record,
    pub slots: Vec<Slot>,
    pub options: Options,
    /// The measurements not yet given to a worker.
    pub queue: VecDeque<Queued>,
    /// The runs on screen.
    pub watched: Vec<RunKey>,
    /// Goes up whenever there is something new to save.
    pub version: u64,
    /// How many seeds train together.
    wave_size: usize,
    slots_made: u64,
    bytes_since_thinning: usize,
}

impl Runs {
    pub fn new(record: Record, options: Options) -> Self {
        let mut runs = Self {
            record,
            slots: Vec::new(),
            options,
            queue: VecDeque::new(),
            watched: Vec::new(),
            version: 0,
            wave_size: 1,
            slots_made: 0,
            bytes_since_thinning: 0,
        };
        runs.slots = (0..runs.record.runs.len())
            .map(|_| runs.new_slot())
            .collect();
        runs.choose_wave_size();
        if runs.record.inputs.missing.is_none() {
            (0..runs.slots.len()).for_each(|run| runs.queue_pending(run));
        }
        runs
    }

    /// Queues the measurements that a run's record says are due.
    pub fn queue_pending(&mut self, run: usize) {
        let (slot, pending) = (self.slots[run].id, &self.record.runs[run].pending);
        self.queue
            .extend(pending.iter().cloned().map(|due| Queued { slot, due }));
    }

    pub fn new_slot(&mut self) -> Slot {
        self.slots_made += 1;
        Slot {
            id: SlotId(self.slots_made),
            useful_threads: 1,
            ..Slot::default()
        }
    }

    pub fn place_of(&self, id: SlotId) -> Option<usize> {
        self.slots.iter().position(|slot| slot.id == id)
    }

    pub fn rows(&self, run: usize) -> u64 {
        self.record.runs[run].rows
    }

    /// Borrows a run for modification, and marks the record as having something new to save.
    pub fn run_mut(&mut self, run: usize) -> &mut RunRecord {
        self.version += 1;
        Arc::make_mut(&mut self.record.runs[run])
    }

    pub fn choose_wave_size(&mut self) {
        let record = &self.record;
        let arms = record.plans.len();
        let seconds: f64 = (0..arms).map(|arm| record.schedule(arm).seconds).sum();
        let hidden: usize = record
            .plans
            .iter()
            .map(|plan| record.inputs.hidden(&plan.start))
            .sum();
        let affordable = (WAVE_SECONDS * self.options.threads as f64 / seconds) as usize;
        let fitting = (WAVE_LINKS / (hidden * record.inputs.data.visible())).min(WAVE_RUNS / arms);
        self.wave_size = affordable
            .min(fitting)
            .max(self.options.threads.div_ceil(arms));
    }

    /// The runs that have training left, seed by seed.
    fn unfinished(&self) -> impl Iterator<Item = usize> {
        let (seeds, runs) = (self.record.seeds(), self.record.runs.len());
        (0..seeds)
            .flat_map(move |seed| (seed..runs).step_by(seeds))
            .filter(|&run| self.record.can_train(run))
    }

    /// The seed indices of the first unfinished wave, or of all seeds if every wave is finished.
    pub fn wave(&self) -> Range<usize> {
        let seeds = self.record.seeds();
        let first = self
            .unfinished()
            .next()
            .map(|run| run % seeds / self.wave_size * self.wave_size);
        first.map_or(0..seeds, |first| first..seeds.min(first + self.wave_size))
    }

    /// The runs whose turn it is.
    pub fn active(&self) -> Vec<usize> {
        if !self.options.watched {
            return self.unfinished().take(2 * self.options.threads).collect();
        }
        let wave = self.wave();
        // Arms added later make a wave larger, but only a huge sweep exceeds this limit and has to take turns.
        let most = (8 * WAVE_RUNS).max(2 * self.options.threads);
        self.unfinished()
            .take_while(|run| wave.contains(&(run % self.record.seeds())))
            .take(most)
            .collect()
    }

    pub fn slowest_epoch(&self) -> f64 {
        let rows = |run: usize| self.rows(run).max(self.record.plan_of(run).begins_at);
        let slowest = self.active().into_iter().map(rows).min();
        self.record.inputs.epoch_at(
            slowest
                .or_else(|| (0..self.slots.len()).map(rows).max())
                .unwrap_or(0),
        )
    }

    /// The epochs that all active runs advance in a round.
    pub fn epochs_a_round(&self, active: &[usize]) -> f64 {
        let seconds_per_row: f64 = active
            .iter()
            .map(|&run| self.slots[run].seconds_per_row.unwrap_or(1e-3))
            .sum();
        ROUND_SECONDS * self.options.threads as f64
            / seconds_per_row
            / self.record.inputs.data.rows_per_epoch as f64
    }

    pub fn is_on_screen(&self, run: usize) -> bool {
        let arm = &self.record.experiment.arms[self.record.arm_of(run)].id;
        let seed = self.record.experiment.seeds[run % self.record.seeds()];
        self.watched
            .iter()
            .any(|key| key.seed == seed && key.arm == *arm)
    }

    /// Whether this is a run of the seed on screen.
    pub fn is_favoured(&self, run: usize) -> bool {
        let seeds = &self.record.experiment.seeds;
        seeds[run % seeds.len()] == self.watched.first().map_or(seeds[0], |key| key.seed)
    }

    pub fn take_slice(&mut self, run: usize, trained: Trained, now: Duration) {
        let slot = &mut self.slots[run];
        slot.has_change_due = false;
        slot.useful_threads = trained.useful_threads;
        let has_trained = trained.rows > trained.from;
        if has_trained {
            let seconds =
                trained.seconds.max(SHORTEST_SLICE_SECONDS) / (trained.rows - trained.from) as f64;
            slot.seconds_per_row = Some(
                slot.seconds_per_row
                    .map_or(seconds, |earlier| 0.8 * earlier + 0.2 * seconds),
            );
        }
        if trained.snapshot.is_some() {
            slot.snapshot_taken = Some(now);
        }
        let slot = slot.id;
        let new_snapshots = trained.output.moments.iter().chain(&trained.snapshot);
        self.bytes_since_thinning += new_snapshots
            .map(|snapshot| snapshot.bytes())
            .sum::<usize>();

        for moment in trained.output.moments {
            let kept = &mut self.run_mut(run).moments;
            kept.pop_if(|last| last.rows == moment.rows);
            kept.push(moment);
        }
        for due in trained.output.due {
            let due = self.run_mut(run).request(due);
            // Drop any queued measurement that this one replaces, since its result would be discarded.
            self.queue.retain(|queued| {
                queued.slot != slot
                    || queued.due.snapshot.rows != due.snapshot.rows
                    || discriminant(&queued.due.wanted) != discriminant(&due.wanted)
            });
            self.queue.push_back(Queued { slot, due });
        }

        let record = self.run_mut(run);
        record.rows = trained.rows;
        if has_trained {
            record
                .times
                .add([trained.from, trained.rows], trained.seconds);
        }
        match (trained.fault, record.status.clone()) {
            (Some(reason), _) | (None, Status::Stopped(reason)) => self.stop(run, reason),
            (None, _) => {
                record.latest = trained.snapshot.or(record.latest.take());
                record.status = if trained.is_finished {
                    Status::Finished
                } else {
                    Status::Unfinished
                };
                self.slots[run].state = (!trained.is_finished).then_some(trained.state);
            }
        }
        if self.bytes_since_thinning > self.options.history_bytes / 32 {
            self.thin();
        }
    }

    pub fn take_measurement(&mut self, queued: &Queued, outcome: Result<Option<&Values>, Failure>) {
        let Some(run) = self.place_of(queued.slot) else {
            return;
        };
        self.run_mut(run)
            .complete(&queued.due, *outcome.as_ref().unwrap_or(&None));
        if let Err(panic) = outcome {
            self.stop(run, panic.to_string());
        }
    }

    pub fn stop(&mut self, run: usize, reason: String) {
        let record = self.run_mut(run);
        record.status = Status::Stopped(reason);
        record.latest = None;
        self.slots[run].state = None;
        self.slots[run].has_change_due = false;
    }

    pub fn thin(&mut self) {
        let favoured: Vec<bool> = (0..self.slots.len())
            .map(|run| self.is_favoured(run))
            .collect();
        // Thin to slightly below the budget, to avoid thinning again for every new moment.
        let room = self
            .record
            .room_for_history(self.options.history_bytes / 32 * 31);
        self.record.thin(room, |run| favoured[run]);
        self.bytes_since_thinning = 0;
    }

    /// Updates the latest snapshot of every run that is not with a worker.
    pub fn refresh_snapshots(&mut self) {
        for (slot, record) in self.slots.iter().zip(&mut self.record.runs) {
            if let Some(state) = slot.state.as_ref().and_then(RunState::snapshot)
                && record.latest.as_deref().map(Place::of) != Some(Place::of(state))
            {
                Arc::make_mut(record).latest = Some(Arc::new(state.clone()));
            }
        }
    }
}
