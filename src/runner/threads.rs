//! Drives the scheduler with threads, channels and the system's clock.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, at, bounded, never, select_biased, unbounded};

use super::background::Wake;
use super::memory;
use super::messages::{Command, Event, Update};
use super::options::Options;
use super::scheduler::{Input, Output, Scheduler};
use super::side_threads::give_way_to_the_window;
use super::task::{TaskId, TaskResult, Worker};
use crate::data::Dataset;
use crate::history::Record;

/// A command, and for a capture where its answer goes.
type Request = (Command, Option<Sender<Arc<Record>>>);

/// The handle of the training threads. They stop when it is dropped.
pub struct Runner {
    requests: Sender<Request>,
    sent: std::cell::Cell<u64>,
    pub updates: Receiver<Update>,
    pub events: Receiver<Event>,
}

impl Runner {
    /// Starts paused.
    pub fn start(record: Record, options: Options, wake: Wake) -> std::io::Result<Self> {
        memory::check(&record, options).map_err(std::io::Error::other)?;
        let (requests, requests_in) = unbounded();
        let (updates_out, updates) = bounded(1);
        let (events_out, events) = unbounded();
        let driver = Driver {
            pool: pool(options)?,
            data: record.inputs.data.clone(),
            results: unbounded(),
            cancelled: HashMap::new(),
            captures: VecDeque::new(),
            updates: (updates_out, updates.clone()),
            events: events_out,
            wake,
        };
        let scheduler = Scheduler::new(record, options);
        let thread = std::thread::Builder::new().name("scheduler".to_owned());
        thread.spawn(move || driver.serve(scheduler, &requests_in))?;
        Ok(Self {
            requests,
            sent: 0.into(),
            updates,
            events,
        })
    }

    pub fn send(&self, command: Command) {
        self.request((command, None));
    }

    /// The record arrives within a batch or so.
    pub fn capture(&self) -> Receiver<Arc<Record>> {
        let (reply, record) = bounded(1);
        self.request((Command::Capture, Some(reply)));
        record
    }

    fn request(&self, request: Request) {
        self.sent.set(self.sent.get() + 1);
        // If the loop is gone, the listener learns it from `updates`.
        self.requests.send(request).ok();
    }

    /// Whether an update shows the effect of every command sent.
    pub fn is_current(&self, update: &Update) -> bool {
        update.commands_done == self.sent.get()
    }

    /// Blocks until an update that shows every command sent satisfies `wanted`.
    pub fn wait_for(&self, wanted: impl Fn(&Update) -> bool) -> Option<Update> {
        self.updates
            .iter()
            .find(|update| self.is_current(update) && wanted(update))
    }
}

/// Trains an experiment to its end, with nobody watching.
pub fn finish(record: Record, threads: usize) -> std::io::Result<Arc<Record>> {
    let runner = Runner::start(record, Options::unwatched(threads), Arc::new(|| {}))?;
    runner.send(Command::Play);
    let last = runner.wait_for(|update| !update.playing && !update.working);
    last.map(|update| update.record)
        .ok_or_else(|| std::io::Error::other("the training threads stopped"))
}

fn pool(options: Options) -> std::io::Result<rayon::ThreadPool> {
    let mut pool = rayon::ThreadPoolBuilder::new().num_threads(options.most_threads());
    if options.watched {
        pool = pool.start_handler(|_| give_way_to_the_window());
    }
    pool.thread_name(|index| format!("worker-{index}"))
        .build()
        .map_err(std::io::Error::other)
}

type Channel<T> = (Sender<T>, Receiver<T>);

struct Driver {
    pool: rayon::ThreadPool,
    data: Arc<Dataset>,
    results: Channel<(TaskId, TaskResult)>,
    /// A flag for each task that is running.
    cancelled: HashMap<TaskId, Arc<AtomicBool>>,
    /// Captures are answered in the order in which they were asked for.
    captures: VecDeque<Option<Sender<Arc<Record>>>>,
    /// The receiver is for taking back an update that nobody has read.
    updates: Channel<Update>,
    events: Sender<Event>,
    wake: Wake,
}

impl Driver {
    fn serve(mut self, mut scheduler: Scheduler, requests: &Receiver<Request>) {
        let began = Instant::now();
        let mut input = Some(Input::Tick);
        while let Some(next) = input {
            for output in scheduler.handle(next, began.elapsed()) {
                self.carry_out(output);
            }
            input = self.wait(requests, scheduler.next_tick().map(|time| began + time));
        }
        self.cancelled
            .values()
            .for_each(|flag| flag.store(true, Ordering::Relaxed));
    }

    /// Returns `None` once the runner has been dropped and its commands have been taken.
    fn wait(&mut self, requests: &Receiver<Request>, tick: Option<Instant>) -> Option<Input> {
        let tick = tick.map_or_else(never, at);
        let mut requests = requests.clone();
        loop {
            select_biased! {
                recv(requests) -> request => match request {
                    Ok((command, reply)) => {
                        if matches!(command, Command::Capture) {
                            self.captures.push_back(reply);
                        }
                        return Some(Input::Command(command));
                    }
                    // A save that was asked for before still gets its record.
                    Err(_) if !self.captures.is_empty() => requests = never(),
                    Err(_) => return None,
                },
                recv(self.results.1) -> finished => {
                    let (id, result) = finished.ok()?;
                    self.cancelled.remove(&id);
                    return Some(Input::Finished(id, result));
                }
                recv(tick) -> _ => return Some(Input::Tick),
            }
        }
    }

    fn carry_out(&mut self, output: Output) {
        match output {
            Output::Start(id, task) => {
                let cancelled = self.cancelled.entry(id).or_default().clone();
                let (data, results) = (self.data.clone(), self.results.0.clone());
                self.pool.spawn(move || {
                    let worker = Thread {
                        began: Instant::now(),
                        cancelled,
                    };
                    results.send((id, task.run(&data, &worker))).ok();
                });
            }
            Output::Cancel(id) => {
                if let Some(flag) = self.cancelled.get(&id) {
                    flag.store(true, Ordering::Relaxed);
                }
            }
            Output::Captured(record) => {
                if let Some(reply) = self.captures.pop_front().flatten() {
                    reply.send(record).ok();
                }
            }
            Output::Event(event) => _ = self.events.send(event),
            Output::Update(update) => {
                self.updates.1.try_recv().ok();
                self.updates.0.try_send(update).ok();
                self.wake.wake();
            }
        }
    }
}

struct Thread {
    began: Instant,
    cancelled: Arc<AtomicBool>,
}

impl Worker for Thread {
    fn elapsed(&self) -> Duration {
        self.began.elapsed()
    }

    fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }
}
