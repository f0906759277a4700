//! The loop that owns the record: it takes commands, collects finished work and publishes updates.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, after, never, select_biased, unbounded};

use super::jobs::Trained;
use super::run::Run;
use super::task::give_way_to_the_window;
use super::{Command, Event, Options, Update, Wake, memory};
use crate::history::{Pending, Record, RunKey, RunRecord, Status};
use crate::measure::Values;

/// The time between updates, and between steps of a limited pace.
pub(super) const TICK: Duration = Duration::from_millis(40);

pub(super) struct Outlet {
    pub updates: Sender<Update>,
    /// For taking back an update that nobody has read.
    pub stale: Receiver<Update>,
    pub events: Sender<Event>,
    pub wake: Wake,
}

/// A run's working state. A run that starts over gets a new slot.
#[derive(Default)]
pub(super) struct Slot {
    /// Absent while a worker has it, and before and after training.
    pub run: Option<Box<Run>>,
    pub busy: bool,
    /// Rows that it must reach even while paused.
    pub owed: u64,
    pub seconds_per_row: Option<f64>,
    pub snapshot_taken: Option<Instant>,
    pub ticket: Ticket,
}

/// Ties a measurement to its slot, and is torn when the slot goes.
#[derive(Clone, Default)]
pub(super) struct Ticket(Arc<AtomicBool>);

impl Ticket {
    pub fn is_torn(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.ticket.0.store(true, Ordering::Relaxed);
    }
}

pub(super) enum Done {
    /// Runs keep their places while any slice is out.
    Slice {
        index: usize,
        threads: usize,
        outcome: Result<Trained, String>,
    },
    Measurement {
        ticket: Ticket,
        pending: Pending,
        outcome: Result<Option<Box<Values>>, String>,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    Paused,
    Playing,
    /// Stepping ends with its wave, if that comes first.
    Until {
        epoch: f64,
        wave: usize,
    },
}

pub(super) struct Coordinator {
    pub record: Record,
    pub slots: Vec<Slot>,
    pub options: Options,
    pub outlet: Outlet,
    pub mode: Mode,
    pub pace: Option<f64>,
    /// The epoch that a limited pace allows by now.
    pub horizon: f64,
    /// The epoch at which playing pauses.
    pub stop_at: f64,
    pub watched: Vec<RunKey>,
    pub wave_size: usize,
    pub queue: VecDeque<(Ticket, Pending)>,
    pub pool: rayon::ThreadPool,
    pub done: (Sender<Done>, Receiver<Done>),
    pub interrupt: Arc<AtomicBool>,
    pub slices_out: usize,
    pub training_threads: usize,
    pub measuring_threads: usize,
    pub bytes_since_thinning: usize,
    pub version: u64,
    commands_done: u64,
    /// Recent (time, progress) pairs, for the time left.
    trail: VecDeque<(Instant, f64)>,
}

impl Coordinator {
    pub fn new(record: Record, options: Options, outlet: Outlet) -> std::io::Result<Self> {
        memory::check(&record, options).map_err(std::io::Error::other)?;
        // One thread more than asked for lets a change land while all the others measure.
        let pool = rayon::ThreadPoolBuilder::new().num_threads(options.threads + usize::from(options.watched));
        let pool = if options.watched { pool.start_handler(|_| give_way_to_the_window()) } else { pool };
        let mut coordinator = Self {
            slots: record.runs.iter().map(|_| Slot::default()).collect(),
            bytes_since_thinning: 0,
            record,
            options,
            outlet,
            mode: Mode::Paused,
            pace: None,
            horizon: 0.0,
            stop_at: f64::MAX,
            watched: Vec::new(),
            wave_size: 1,
            queue: VecDeque::new(),
            pool: pool.thread_name(|index| format!("worker-{index}")).build().map_err(std::io::Error::other)?,
            done: unbounded(),
            interrupt: Arc::default(),
            slices_out: 0,
            training_threads: 0,
            measuring_threads: 0,
            version: 0,
            commands_done: 0,
            trail: VecDeque::new(),
        };
        coordinator.wave_size = coordinator.choose_wave_size();
        let can_measure = coordinator.record.inputs.missing.is_none();
        for (run, slot) in coordinator.record.runs.iter().zip(&coordinator.slots).filter(|_| can_measure) {
            coordinator.queue.extend(run.pending.iter().map(|pending| (slot.ticket.clone(), pending.clone())));
        }
        Ok(coordinator)
    }

    pub fn serve(mut self, commands: &Receiver<Command>) {
        let (mut last_tick, mut urgent) = (Instant::now(), true);
        let done = self.done.1.clone();
        loop {
            self.dispatch();
            let working = self.is_working();
            if !working
                && (self.mode != Mode::Playing || self.active().is_empty() || self.slowest_epoch() >= self.stop_at)
            {
                self.mode = Mode::Paused;
            }
            let resting = !working && self.mode == Mode::Paused;
            if resting {
                self.refresh_snapshots();
            }
            if last_tick.elapsed() >= TICK {
                self.move_horizon(std::mem::replace(&mut last_tick, Instant::now()).elapsed());
                self.publish();
                urgent = false;
                continue;
            }
            if resting || std::mem::take(&mut urgent) {
                self.publish();
            }
            let tick = if resting { never() } else { after(TICK.saturating_sub(last_tick.elapsed())) };
            select_biased! {
                recv(commands) -> command => {
                    let Ok(command) = command else { break };
                    self.obey(command);
                    self.commands_done += 1;
                    urgent = true;
                }
                recv(done) -> finished => finished.into_iter().for_each(|finished| self.collect(finished)),
                recv(tick) -> _ => {}
            }
        }
        self.interrupt.store(true, Ordering::Relaxed);
    }

    fn obey(&mut self, command: Command) {
        match command {
            Command::Play => self.play(f64::MAX),
            Command::PlayUntil(epoch) => self.play(epoch),
            Command::Pause => self.pause(),
            Command::StepBatch => {
                self.pause();
                self.step_batch();
            }
            Command::StepEpoch => {
                let from = if let Mode::Until { epoch, .. } = self.mode { epoch } else { self.slowest_epoch() };
                self.mode = Mode::Until { epoch: from.floor() + 1.0, wave: self.wave().start };
            }
            Command::Pace(pace) => {
                (self.pace, self.horizon) = (pace, self.slowest_epoch());
                self.trail.clear();
            }
            Command::Watch(runs) => self.watched = runs,
            Command::HistoryBytes(bytes) => {
                self.options.history_bytes = bytes;
                self.thin();
            }
            Command::Change { arm, edit } => self.change(arm, edit),
            Command::Revise(revision) => self.revise(revision, Event::Added),
            Command::AddMask { path, mask } => _ = self.record.inputs.masks.insert(path, mask),
            Command::Refined { run, rows, values } => {
                if let Some(run) = self.record.find(&run) {
                    self.run_mut(run).refined.add(rows, &values);
                }
            }
            Command::AddMoments { run, plan, moments } => {
                let until = moments.last().map_or(0, |moment| moment.rows);
                let run = self.record.find(&run).filter(|&run| self.record.plan_of(run).same_until(&plan, until));
                if let Some(run) = run.filter(|&run| self.record.runs[run].rows >= until) {
                    // They can be made again at any time, so they are nothing new to save.
                    Arc::make_mut(&mut self.record.runs[run]).add_moments(moments);
                    self.thin();
                }
            }
            Command::Capture(reply) => {
                self.recall_slices();
                self.refresh_snapshots();
                reply.send(Arc::new(self.record.clone())).ok();
            }
            Command::Release(runs) => {
                for run in runs.iter().filter_map(|key| self.record.find(key)).collect::<Vec<usize>>() {
                    Arc::make_mut(&mut self.record.runs[run]).latest = None;
                }
            }
        }
    }

    fn play(&mut self, stop_at: f64) {
        (self.mode, self.horizon, self.stop_at) = (Mode::Playing, self.slowest_epoch(), stop_at);
        self.trail.clear();
    }

    /// Gives one more batch to the runs that are furthest behind.
    fn step_batch(&mut self) {
        let (active, per_epoch) = (self.active(), self.record.inputs.data.train.len() as u64);
        let reached: Vec<u64> =
            active.iter().map(|&run| self.record.runs[run].rows.max(self.slots[run].owed)).collect();
        for (&run, &rows) in active.iter().zip(&reached).filter(|(_, rows)| Some(*rows) == reached.iter().min()) {
            let batch = self.record.plan_of(run).settings_at(rows).batch as u64;
            self.slots[run].owed = (rows + batch).min((rows / per_epoch + 1) * per_epoch);
        }
    }

    /// Stops, and lets the runs that are a slice behind draw level, so that arms are compared at one epoch.
    fn pause(&mut self) {
        self.recall_slices();
        if std::mem::replace(&mut self.mode, Mode::Paused) != Mode::Paused {
            let active = self.active();
            let near = self.record.inputs.rows_at(self.slowest_epoch() + 4.0 * self.lead(&active));
            let batch = |run: usize| self.slots[run].run.as_ref().map_or(0, |run| run.state().settings.batch as u64);
            let level = active.iter().filter(|&&run| self.record.runs[run].rows <= near + batch(run));
            let level = level.map(|&run| self.record.runs[run].rows).max().unwrap_or(0);
            active.into_iter().for_each(|run| self.slots[run].owed = level);
        }
    }

    /// Waits for every run to come back from the workers, which takes about a batch.
    pub fn recall_slices(&mut self) {
        self.interrupt.store(true, Ordering::Relaxed);
        while self.slices_out > 0
            && let Ok(finished) = self.done.1.recv()
        {
            self.collect(finished);
        }
        self.interrupt.store(false, Ordering::Relaxed);
    }

    pub fn run_mut(&mut self, index: usize) -> &mut RunRecord {
        self.version += 1;
        Arc::make_mut(&mut self.record.runs[index])
    }

    pub fn slot_of(&self, ticket: &Ticket) -> Option<usize> {
        self.slots.iter().position(|slot| Arc::ptr_eq(&slot.ticket.0, &ticket.0))
    }

    fn collect(&mut self, finished: Done) {
        match finished {
            Done::Slice { index, threads, outcome } => {
                (self.slices_out, self.training_threads) = (self.slices_out - 1, self.training_threads - threads);
                self.slots[index].busy = false;
                match outcome {
                    Ok(trained) => self.take_back(index, trained),
                    Err(reason) => self.stop(index, reason),
                }
            }
            Done::Measurement { ticket, pending, outcome } => {
                self.measuring_threads -= 1;
                let Some(index) = self.slot_of(&ticket) else { return };
                self.run_mut(index).complete(&pending, outcome.as_ref().ok().and_then(Option::as_deref));
                if let Err(reason) = outcome {
                    self.stop(index, reason);
                }
            }
        }
    }

    pub fn take_back(&mut self, index: usize, Trained { mut run, snapshot, fault, seconds_per_row }: Trained) {
        let harvest = std::mem::take(&mut run.harvest);
        let slot = &mut self.slots[index];
        if let Some(seconds) = seconds_per_row {
            slot.seconds_per_row = Some(slot.seconds_per_row.map_or(seconds, |earlier| 0.8 * earlier + 0.2 * seconds));
        }
        if snapshot.is_some() {
            slot.snapshot_taken = Some(Instant::now());
        }
        let ticket = slot.ticket.clone();
        for due in harvest.due {
            let due = self.run_mut(index).request(due);
            self.queue.push_back((ticket.clone(), due));
        }
        self.bytes_since_thinning +=
            harvest.moments.iter().chain(&snapshot).map(|moment| moment.bytes()).sum::<usize>();
        let record = self.run_mut(index);
        record.rows = run.state().rows;
        record.moments.extend(harvest.moments);
        match (fault, record.status.clone()) {
            (Some(reason), _) | (None, Status::Stopped(reason)) => self.stop(index, reason),
            (None, _) => {
                record.latest = snapshot.or(record.latest.take());
                record.status = if run.is_finished() { Status::Finished } else { Status::Unfinished };
                self.slots[index].run = (!run.is_finished()).then_some(run);
            }
        }
        if self.bytes_since_thinning > self.options.history_bytes / 32 {
            self.thin();
        }
    }

    fn stop(&mut self, index: usize, reason: String) {
        let run = self.run_mut(index);
        (run.status, run.latest) = (Status::Stopped(reason), None);
        self.slots[index].run = None;
    }

    /// Whether this is a run of the seed on screen.
    pub fn is_favoured(&self, run: usize) -> bool {
        let seeds = &self.record.experiment.seeds;
        seeds[run % seeds.len()] == self.watched.first().map_or(seeds[0], |key| key.seed)
    }

    fn thin(&mut self) {
        let favoured: Vec<bool> = (0..self.slots.len()).map(|run| self.is_favoured(run)).collect();
        // Going a little under spares doing this again for every new moment.
        let room = self.record.room_for_history(self.options.history_bytes / 32 * 31);
        self.record.thin(room, |run| favoured[run]);
        self.bytes_since_thinning = 0;
    }

    fn refresh_snapshots(&mut self) {
        for (slot, record) in self.slots.iter().zip(&mut self.record.runs) {
            if let Some(run) = &slot.run
                && record.latest.as_ref().is_none_or(|latest| latest.rows != run.state().rows)
            {
                Arc::make_mut(record).latest = Some(Arc::new(run.state().clone()));
            }
        }
    }

    fn is_working(&self) -> bool {
        self.slices_out + self.measuring_threads + self.queue.len() > 0
    }

    fn publish(&mut self) {
        const TRAIL: Duration = Duration::from_secs(10);
        let (progress, playing) = (self.record.progress(), self.mode == Mode::Playing);
        self.trail.push_back((Instant::now(), progress));
        while self.trail.front().is_some_and(|(time, earlier)| time.elapsed() > TRAIL || *earlier > progress) {
            self.trail.pop_front();
        }
        let known = self
            .trail
            .front()
            .filter(|(time, earlier)| playing && time.elapsed().as_secs() >= 2 && progress > *earlier);
        let update = Update {
            record: Arc::new(self.record.clone()),
            playing,
            working: self.is_working(),
            epoch: self.slowest_epoch(),
            wave: self.wave(),
            progress,
            seconds_left: known
                .map(|(time, earlier)| (1.0 - progress) * time.elapsed().as_secs_f64() / (progress - earlier)),
            commands_done: self.commands_done,
            version: self.version,
        };
        self.outlet.stale.try_recv().ok();
        self.outlet.updates.try_send(update).ok();
        self.outlet.wake.wake();
    }
}
