//! Chooses what each free worker does next. No choice made here can affect a result.

use std::ops::Range;
use std::time::Duration;

use super::coordinator::{Coordinator, Done, Mode, TICK};
use super::jobs::{self, Slice, Start, guarded};
use crate::history::Wanted;

/// In this time every watched run gets a turn.
const ROUND_SECONDS: f64 = 0.03;
const UNWATCHED_SLICE: Duration = Duration::from_millis(200);
/// A wave holds as many seeds as make a complete comparison within about this much work and memory.
const WAVE_SECONDS: f64 = 60.0;
const WAVE_LINKS: usize = 8 << 20;
const WAVE_RUNS: usize = 64;

/// Moments over a whole run, for the seed on screen and for the others.
pub(super) const WATCHED_MOMENTS: (u64, u64) = (240, 12);
pub(super) const UNWATCHED_MOMENTS: (u64, u64) = (24, 0);

impl Coordinator {
    pub(super) fn choose_wave_size(&self) -> usize {
        let (record, arms) = (&self.record, self.record.plans.len());
        let seconds: f64 = (0..arms).map(|arm| record.schedule(arm).seconds).sum();
        let links: usize =
            record.plans.iter().map(|plan| record.inputs.hidden(&plan.start) * record.inputs.data.visible()).sum();
        let affordable = (WAVE_SECONDS * self.options.threads as f64 / seconds) as usize;
        affordable.min(WAVE_LINKS / links).min(WAVE_RUNS / arms).max(self.options.threads.div_ceil(arms))
    }

    /// The unfinished runs, seed by seed.
    fn unfinished(&self) -> impl Iterator<Item = usize> {
        let (seeds, runs) = (self.record.seeds(), &self.record.runs);
        (0..seeds).flat_map(move |seed| (seed..runs.len()).step_by(seeds)).filter(|&run| self.record.can_train(run))
    }

    /// The places in the list of seeds of the first wave that is not finished, or else all of them.
    pub(super) fn wave(&self) -> Range<usize> {
        let seeds = self.record.seeds();
        let first = self.unfinished().next().map(|run| run % seeds / self.wave_size * self.wave_size);
        first.map_or(0..seeds, |first| first..seeds.min(first + self.wave_size))
    }

    pub(super) fn active(&self) -> Vec<usize> {
        if !self.options.watched {
            return self.unfinished().take(2 * self.options.threads).collect();
        }
        let wave = self.wave();
        // Arms that are added later swell a wave, but only a huge sweep must take turns within one.
        let most = (8 * WAVE_RUNS).max(2 * self.options.threads);
        self.unfinished().take_while(|run| wave.contains(&(run % self.record.seeds()))).take(most).collect()
    }

    pub(super) fn slowest_epoch(&self) -> f64 {
        let rows = |run: usize| self.record.runs[run].rows.max(self.record.plan_of(run).begins_at);
        let slowest = self.active().into_iter().map(rows).min();
        self.record.inputs.epoch_at(slowest.or((0..self.slots.len()).map(rows).max()).unwrap_or(0))
    }

    /// The epochs that all active runs advance in a round.
    pub(super) fn lead(&self, active: &[usize]) -> f64 {
        let seconds_per_row: f64 = active.iter().map(|&run| self.slots[run].seconds_per_row.unwrap_or(1e-3)).sum();
        ROUND_SECONDS * self.options.threads as f64 / seconds_per_row / self.record.inputs.data.train.len() as f64
    }

    pub(super) fn move_horizon(&mut self, elapsed: Duration) {
        if let Some(pace) = self.pace {
            // A pace that the machine cannot keep must not be made up for later.
            self.horizon =
                (self.horizon + pace * elapsed.min(2 * TICK).as_secs_f64()).min(self.slowest_epoch() + pace * 0.2);
        }
    }

    pub(super) fn dispatch(&mut self) {
        self.queue.retain(|(ticket, _)| !ticket.is_torn());
        let (active, threads) = (self.active(), self.options.threads);
        loop {
            let in_use = self.training_threads + self.measuring_threads;
            if self.options.watched
                && in_use <= threads
                && let Some((run, until)) = self.next_owed(&active)
            {
                self.train(run, until, 1);
                continue;
            }
            if in_use >= threads {
                return;
            }
            // A thread that waits for its helpers might take up a long measurement meanwhile.
            let can_measure = !self.queue.is_empty() && self.training_threads == self.slices_out;
            let quick = self.queue.iter().position(|(_, pending)| pending.wanted != Wanted::Likelihood);
            let queue_is_full = self.queue.len() >= 2 * active.len().max(threads);
            let measuring_first = quick.is_some() || self.measuring_threads < threads.div_ceil(2);
            match self.next_to_train(&active).filter(|_| !queue_is_full) {
                _ if can_measure && measuring_first => self.measure(quick.unwrap_or(0)),
                Some((run, until)) => {
                    let spare =
                        if self.queue.is_empty() && self.measuring_threads == 0 { threads / active.len() } else { 1 };
                    let useful = self.slots[run].run.as_ref().map_or(1, |run| run.useful_threads());
                    self.train(run, until, spare.min(useful).clamp(1, threads - in_use));
                }
                None if can_measure => self.measure(0),
                None => return,
            }
        }
    }

    /// A run that has yet to start, or to catch up with a step, a change or its fork. Those on screen go first.
    fn next_owed(&self, active: &[usize]) -> Option<(usize, u64)> {
        let owed = |run: usize| self.slots[run].owed.max(self.record.plan_of(run).begins_at);
        let behind = |&&run: &&usize| {
            !self.slots[run].busy && (self.slots[run].run.is_none() || self.record.runs[run].rows < owed(run))
        };
        active.iter().filter(behind).min_by_key(|&&run| !self.is_on_screen(run)).map(|&run| (run, owed(run)))
    }

    fn next_to_train(&self, active: &[usize]) -> Option<(usize, u64)> {
        let mut idle = active.iter().copied().filter(|&run| !self.slots[run].busy);
        let limit = match self.mode {
            Mode::Paused => return None,
            Mode::Playing if !self.options.watched => return idle.next().map(|run| (run, u64::MAX)),
            Mode::Playing => self.pace.map_or(f64::MAX, |_| self.horizon).min(self.stop_at),
            Mode::Until { epoch, wave } => (wave == self.wave().start).then_some(epoch)?,
        };
        let (inputs, lead) = (&self.record.inputs, self.lead(active));
        let run = idle.min_by_key(|&run| self.record.runs[run].rows)?;
        let rows = self.record.runs[run].rows;
        let until = inputs.rows_at(limit.min(inputs.epoch_at(rows) + lead).min(self.slowest_epoch() + 2.0 * lead));
        (until > rows).then_some((run, until))
    }

    fn is_on_screen(&self, run: usize) -> bool {
        self.watched.iter().any(|key| self.record.find(key) == Some(run))
    }

    /// The open run of a slot, or how to open it.
    pub(super) fn start_of(&mut self, index: usize) -> Start {
        self.slots[index].run.take().map(Start::Open).unwrap_or_else(|| {
            let (record, plan) = (&self.record, self.record.plan_of(index).clone());
            let from_parent = || record.checkpoint(index, plan.begins_at).filter(|_| plan.begins_at > 0);
            let from = record.runs[index].latest.clone().or_else(from_parent);
            Start::New { plan, inputs: record.inputs.clone(), seed: record.key(index).seed, from }
        })
    }

    pub(super) fn slice(&mut self, index: usize, until: u64, threads: usize) -> Slice {
        let (favoured, others) = if self.options.watched { WATCHED_MOMENTS } else { UNWATCHED_MOMENTS };
        let stale = self.slots[index].snapshot_taken.is_none_or(|taken| taken.elapsed() >= TICK);
        Slice {
            run: self.start_of(index),
            moments: if self.is_favoured(index) { favoured } else { others },
            until,
            threads,
            longest: if self.options.watched { TICK } else { UNWATCHED_SLICE },
            interrupt: self.interrupt.clone(),
            wants_snapshot: self.is_on_screen(index) && (stale || until <= self.slots[index].owed),
        }
    }

    fn train(&mut self, index: usize, until: u64, threads: usize) {
        let (slice, done) = (self.slice(index, until, threads), self.done.0.clone());
        self.slots[index].busy = true;
        (self.slices_out, self.training_threads) = (self.slices_out + 1, self.training_threads + threads);
        self.pool.spawn(move || _ = done.send(Done::Slice { index, threads, outcome: guarded(|| slice.train()) }));
    }

    fn measure(&mut self, place: usize) {
        let Some((ticket, pending)) = self.queue.remove(place) else { return };
        let Some(index) = self.slot_of(&ticket) else { return };
        let estimator = self.record.schedule(self.record.arm_of(index)).estimator;
        let (data, done) = (self.record.inputs.data.clone(), self.done.0.clone());
        self.measuring_threads += 1;
        self.pool.spawn(move || {
            let outcome = guarded(|| jobs::measure(&pending, &data, estimator, &|_| !ticket.is_torn()).map(Box::new));
            done.send(Done::Measurement { ticket, pending, outcome }).ok();
        });
    }
}
