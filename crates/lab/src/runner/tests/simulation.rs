//! Drives the scheduler with no thread and no clock. A seed decides which task ends next, and when.

use std::collections::BTreeSet;
use std::time::Duration;

use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::*;
use crate::runner::scheduler::{Input, Output, Scheduler};
use crate::runner::task::{self, TaskId, Worker};
use rbmscope_core::kernel::RandomStream;

pub struct Simulation {
    scheduler: Scheduler,
    options: Options,
    pub rng: Xoshiro256PlusPlus,
    pub now: Duration,
    running: Vec<(TaskId, task::Task)>,
    cancelled: BTreeSet<TaskId>,
    /// The share of tasks and results that are serialised and read back.
    pub serialised: f64,
    /// True if every task seems to take no time, as quick tasks do on a browser's coarse clock.
    pub has_coarse_clock: bool,
    sent: u64,
    pub update: Update,
    pub events: Vec<Event>,
    pub captures: Vec<Arc<Record>>,
}

/// Its clock moves whenever it is read.
struct FakeWorker {
    readings: std::sync::atomic::AtomicU32,
    each: Duration,
    is_cancelled: bool,
}

impl Worker for FakeWorker {
    fn elapsed(&self) -> Duration {
        self.each
            * self
                .readings
                .fetch_add(1, std::sync::atomic::Ordering::Relaxed)
    }

    fn is_cancelled(&self) -> bool {
        self.is_cancelled
    }
}

impl Simulation {
    pub fn new(record: Record, options: Options, seed: u64) -> Self {
        let mut simulation = Self {
            update: Update::before_start(Arc::new(record.clone())),
            scheduler: Scheduler::new(record, options),
            options,
            rng: RandomStream::new(seed).rng(),
            now: Duration::ZERO,
            running: Vec::new(),
            cancelled: BTreeSet::new(),
            serialised: 0.0,
            has_coarse_clock: false,
            sent: 0,
            events: Vec::new(),
            captures: Vec::new(),
        };
        simulation.give(Input::Tick);
        simulation
    }

    pub fn send(&mut self, command: Command) {
        self.sent += 1;
        self.give(Input::Command(command));
    }

    /// Ends one task, or else lets a tick pass. Returns false if the scheduler is at rest.
    pub fn step(&mut self) -> bool {
        if self.running.is_empty() {
            let Some(tick) = self.scheduler.next_tick() else {
                return false;
            };
            self.now = self.now.max(tick);
            self.give(Input::Tick);
            return true;
        }
        let (id, task) = self
            .running
            .swap_remove(self.rng.random_range(0..self.running.len()));
        let each = Duration::from_micros(self.rng.random_range(1..300));
        let worker = FakeWorker {
            readings: 0.into(),
            each: each * u32::from(!self.has_coarse_clock),
            is_cancelled: self.cancelled.remove(&id),
        };
        let result = self
            .carried(task)
            .run(&self.update.record.inputs.data, &worker);
        let result = self.carried(result);
        self.now += worker.elapsed();
        self.give(Input::Finished(id, result));
        true
    }

    /// Sends the commands, and goes on until the scheduler is at rest.
    pub fn settle(&mut self, commands: impl IntoIterator<Item = Command>) -> Arc<Record> {
        commands.into_iter().for_each(|command| self.send(command));
        assert!(
            (0..1_000_000).any(|_| !self.step()),
            "the scheduler never came to rest"
        );
        assert!(
            self.update.commands_done == self.sent && !self.update.working && !self.update.playing
        );
        self.update.record.clone()
    }

    fn carried<T: Serialize + DeserializeOwned>(&mut self, value: T) -> T {
        if !self.rng.random_bool(self.serialised) {
            return value;
        }
        postcard::from_bytes(&postcard::to_allocvec(&value).unwrap()).unwrap()
    }

    fn give(&mut self, input: Input) {
        for output in self.scheduler.handle(input, self.now) {
            match output {
                Output::Start(id, task) => self.running.push((id, task)),
                Output::Cancel(id) => assert!(self.cancelled.insert(id)),
                Output::Event(event) => self.events.push(event),
                Output::Update(update) => self.update = update,
                Output::Captured(record) => self.captures.push(record),
            }
        }
        let threads = self.running.iter().map(|(_, task)| match task {
            task::Task::Train(slice) => slice.threads,
            task::Task::Measure(_) => 1,
        });
        assert!(threads.sum::<usize>() <= self.options.most_threads());
    }
}
