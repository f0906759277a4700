//! The page's side of its workers. They are started as they are needed, and then reused.

use std::any::Any;
use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;
use std::sync::{Arc, Weak};
use std::time::Duration;

use rbmscope_platform::host::{self, Port};
use rbmscope_platform::{cores, fs, later};
use wasm_bindgen::prelude::*;
use web_time::Instant;

use super::messages::{Head, Work, pack, post_shared, unpack};
use crate::transfer::{Received, SharedValue, Transfer, decode};

/// The number of extra workers, beyond those that train, for pictures, files and estimates.
const SPARE_WORKERS: usize = 4;
/// The page sends shared values for this long, and then lets the window draw.
const SENDING: Duration = Duration::from_millis(10);
/// A worker cannot be interrupted, only terminated. A cancelled job gets this long to finish by itself.
const PATIENCE: Duration = Duration::from_millis(250);
/// Above this total size, a worker keeps only the shared values that its current job uses.
const MOST_KEPT_BYTES: usize = 32 << 20;

pub enum Report<T> {
    Progress(f64),
    /// What the job passed to `worker::give`.
    Result(T),
    /// The job has finished or was cancelled.
    Over,
    Crashed(String),
}

type Packed = (Vec<u8>, BTreeMap<usize, Received>);
type Listener = Rc<RefCell<dyn FnMut(Report<Packed>)>>;

struct Job {
    work: Work,
    /// The encoded input, or `None` once it has been sent.
    body: Option<Vec<u8>>,
    parts: BTreeMap<usize, SharedValue>,
    is_cancelled: Box<dyn Fn() -> bool>,
    listener: Listener,
    began: Instant,
}

struct Worker {
    port: Port,
    job: Option<Job>,
    /// The shared values that the worker holds, with their sizes in bytes. The weak pointer keeps the address from
    /// being reused.
    kept: BTreeMap<usize, (Weak<dyn Any + Send + Sync>, usize)>,
    /// The shared values that have arrived for the worker's next result.
    received: BTreeMap<usize, Received>,
    files_version: Option<u64>,
}

#[derive(Default)]
struct Pool {
    workers: BTreeMap<u32, Worker>,
    started: u32,
    waiting: VecDeque<Job>,
    is_watching: bool,
}

thread_local! {
    static POOL: RefCell<Pool> = RefCell::default();
}

/// Runs `work` in a worker. `hear` is called later, on the page, and last with `Over` or `Crashed`.
pub(super) fn start<I: Transfer, T: Transfer>(
    work: Work,
    input: I,
    is_cancelled: impl Fn() -> bool + 'static,
    mut hear: impl FnMut(Report<T>) + 'static,
) {
    let (body, parts) = pack(&input);
    let listener = move |report: Report<Packed>| {
        hear(match report {
            Report::Progress(share) => Report::Progress(share),
            Report::Result((body, mut parts)) => Report::Result(unpack(&body, &mut parts)),
            Report::Over => Report::Over,
            Report::Crashed(cause) => Report::Crashed(cause),
        })
    };
    let job = Job {
        work,
        body: Some(body),
        parts,
        is_cancelled: Box::new(is_cancelled),
        listener: Rc::new(RefCell::new(listener)),
        began: Instant::now(),
    };
    POOL.with_borrow_mut(|pool| {
        pool.waiting.push_back(job);
        pool.dispatch();
    });
}

impl Pool {
    fn dispatch(&mut self) {
        while let Some(id) = self.free_worker()
            && let Some((worker, job)) = self.workers.get_mut(&id).zip(self.waiting.pop_front())
        {
            worker.job = Some(job);
            worker.send(id);
        }
        let is_busy = self.workers.values().any(|worker| worker.job.is_some());
        if is_busy && !std::mem::replace(&mut self.is_watching, true) {
            later(PATIENCE, end_cancelled);
        }
    }

    /// Picks a worker for the first waiting job: the idle worker that holds most of the job's shared values, or else a
    /// new worker if the pool has room.
    fn free_worker(&mut self) -> Option<u32> {
        let parts = &self.waiting.front()?.parts;
        let has = |worker: &Worker| -> usize {
            let kept = parts.keys().filter_map(|address| worker.kept.get(address));
            kept.map(|(_, bytes)| bytes).sum()
        };
        let idle = self
            .workers
            .iter()
            .filter(|(_, worker)| worker.job.is_none());
        if let Some((&id, _)) = idle.max_by_key(|(_, worker)| has(worker)) {
            return Some(id);
        }
        (self.workers.len() < cores() + SPARE_WORKERS).then(|| {
            self.started += 1;
            let worker = Worker {
                port: host::start_worker(self.started),
                job: None,
                kept: BTreeMap::new(),
                received: BTreeMap::new(),
                files_version: None,
            };
            self.workers.insert(self.started, worker);
            self.started
        })
    }
}

impl Worker {
    /// Sends the worker the shared values that it lacks, and then its job.
    fn send(&mut self, id: u32) {
        let (Some(job), began) = (&mut self.job, Instant::now()) else {
            return;
        };
        for (&address, part) in &job.parts {
            if self.kept.contains_key(&address) {
                continue;
            }
            if began.elapsed() > SENDING {
                let on_progress =
                    move |pool: &mut Pool| pool.workers.get_mut(&id).map(|worker| worker.send(id));
                return later(Duration::ZERO, move || {
                    _ = POOL.with_borrow_mut(on_progress)
                });
            }
            let bytes = post_shared(&self.port, address, part);
            self.kept
                .insert(address, (Arc::downgrade(&part.value), bytes));
        }
        self.kept.retain(|_, (part, _)| part.strong_count() > 0);
        if self.kept.values().map(|(_, bytes)| bytes).sum::<usize>() > MOST_KEPT_BYTES {
            self.kept
                .retain(|address, _| job.parts.contains_key(address));
        }
        let head = Head::Job {
            work: job.work.clone(),
            kept: self.kept.keys().copied().collect(),
        };
        head.post(
            &self.port,
            &job.body.take().unwrap_or_default(),
            fs::listing(&mut self.files_version),
        );
        job.parts.clear();
        job.began = Instant::now();
    }
}

/// Calls a listener. The pool must not be borrowed, since a listener may start jobs.
fn tell(listener: Option<Listener>, report: Report<Packed>) {
    listener
        .into_iter()
        .zip([report])
        .for_each(|(listener, report)| listener.borrow_mut()(report));
    POOL.with_borrow_mut(Pool::dispatch);
}

fn end_worker(id: u32, report: Report<Packed>) {
    let worker = POOL.with_borrow_mut(|pool| pool.workers.remove(&id));
    let job = worker
        .inspect(|worker| worker.port.stop())
        .and_then(|worker| worker.job);
    tell(job.map(|job| job.listener), report);
}

fn end_cancelled() {
    let is_late = |job: &Job| (job.is_cancelled)() && job.began.elapsed() > PATIENCE;
    let late: Vec<u32> = POOL.with_borrow_mut(|pool| {
        pool.is_watching = false;
        pool.dispatch();
        let late = pool
            .workers
            .iter()
            .filter(|(_, worker)| worker.job.as_ref().is_some_and(is_late));
        late.map(|(&id, _)| id).collect()
    });
    late.into_iter().for_each(|id| end_worker(id, Report::Over));
}

#[wasm_bindgen(js_name = hearWorker)]
pub fn hear_worker(id: u32, head: &[u8], body: Vec<u8>, files: Option<js_sys::Map>) {
    files.iter().for_each(fs::take_alterations);
    let heard = POOL.with_borrow_mut(|pool| {
        let worker = pool.workers.get_mut(&id)?;
        let listener = worker.job.as_ref()?.listener.clone();
        let report = match decode(head) {
            Head::Shared { address } => {
                worker.received.insert(address, Received::Encoded(body));
                return None;
            }
            Head::Progress(share) => Report::Progress(share),
            Head::Result => Report::Result((body, std::mem::take(&mut worker.received))),
            Head::Over | Head::Job { .. } => {
                worker.job = None;
                Report::Over
            }
        };
        Some((listener, report))
    });
    if let Some((listener, report)) = heard {
        tell(Some(listener), report);
    }
}

#[wasm_bindgen(js_name = loseWorker)]
pub fn lose_worker(id: u32, cause: String) {
    end_worker(id, Report::Crashed(cause));
}
