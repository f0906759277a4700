//! Drives the scheduler with threads, channels and the system's clock.

pub(super) mod side;

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, at, never, select_biased, unbounded};

use super::handle::{Order, Outlets, Request};
use super::options::Options;
use super::scheduler::{Input, Scheduler};
use super::task::{TaskId, TaskResult, Worker};
use crate::history::Record;
use rbmscope_core::dataset::Dataset;
use side::give_way_to_the_window;

pub(super) struct Driver(Sender<Request>);

impl Driver {
    pub fn start(record: Record, options: Options, outlets: Outlets) -> std::io::Result<Self> {
        let (requests, requests_in) = unbounded();
        let threads = Threads {
            pool: pool(options)?,
            data: record.inputs.data.clone(),
            results: unbounded(),
            cancelled: HashMap::new(),
            outlets,
        };
        let scheduler = Scheduler::new(record, options);
        let thread = std::thread::Builder::new().name("scheduler".to_owned());
        thread.spawn(move || threads.serve(scheduler, &requests_in))?;
        Ok(Self(requests))
    }

    pub fn send(&self, request: Request) {
        // If the scheduler's thread has ended, the caller finds out when `updates` disconnects.
        self.0.send(request).ok();
    }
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

struct Threads {
    pool: rayon::ThreadPool,
    data: Arc<Dataset>,
    results: Channel<(TaskId, TaskResult)>,
    /// A cancellation flag for each running task.
    cancelled: HashMap<TaskId, Arc<AtomicBool>>,
    outlets: Outlets,
}

impl Threads {
    fn serve(mut self, mut scheduler: Scheduler, requests: &Receiver<Request>) {
        let began = Instant::now();
        let mut input = Some(Input::Tick);
        while let Some(next) = input {
            for output in scheduler.handle(next, began.elapsed()) {
                if let Some(order) = self.outlets.pass_on(output) {
                    self.carry_out(order);
                }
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
                    Ok(request) => return Some(self.outlets.admit(request)),
                    Err(_) if self.outlets.owes_a_record() => requests = never(),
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

    fn carry_out(&mut self, order: Order) {
        match order {
            Order::Start(id, task) => {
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
            Order::Cancel(id) => {
                if let Some(flag) = self.cancelled.get(&id) {
                    flag.store(true, Ordering::Relaxed);
                }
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
