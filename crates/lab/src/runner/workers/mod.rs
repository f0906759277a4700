//! Drives the scheduler on a page's thread, with Web Workers and the browser's timers.

mod messages;
mod pool;
pub(super) mod side;
mod whole_slices;
pub(super) mod worker;

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, VecDeque};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use web_time::Instant;

use self::messages::Work;
use self::pool::Report;
use self::whole_slices::{EarlyMeasurement, Waiting};
use super::handle::{Order, Outlets, Request};
use super::options::Options;
use super::scheduler::{Input, Scheduler};
use super::task::{Failure, Task, TaskId, TaskResult, Worker};
use crate::history::Record;
use crate::transfer::ByIdentity;
use rbmscope_core::dataset::Dataset;
use rbmscope_platform::later;

pub(super) struct Driver(Rc<RefCell<State>>);

struct State {
    scheduler: Scheduler,
    outlets: Outlets,
    data: Arc<Dataset>,
    began: Instant,
    /// A cancellation flag for each running measurement. Slices are short and their results are needed, so they are
    /// never cancelled.
    cancelled: HashMap<TaskId, Rc<Cell<bool>>>,
    premade: Waiting,
    awaits_tick: bool,
    is_dropped: bool,
}

impl Driver {
    pub fn start(record: Record, options: Options, outlets: Outlets) -> std::io::Result<Self> {
        let state = Rc::new(RefCell::new(State {
            data: record.inputs.data.clone(),
            scheduler: Scheduler::new(record, options),
            outlets,
            began: Instant::now(),
            cancelled: HashMap::new(),
            premade: Waiting::default(),
            awaits_tick: false,
            is_dropped: false,
        }));
        handle(&state, Input::Tick);
        Ok(Self(state))
    }

    pub fn send(&self, request: Request) {
        let input = self.0.borrow_mut().outlets.admit(request);
        handle(&self.0, input);
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        let mut state = self.0.borrow_mut();
        state.is_dropped = true;
        state.cancelled.values().for_each(|flag| flag.set(true));
    }
}

fn handle(shared: &Rc<RefCell<State>>, input: Input) {
    let state = &mut *shared.borrow_mut();
    if state.is_dropped && !state.outlets.owes_a_record() {
        return;
    }
    let now = state.began.elapsed();
    let mut inputs = VecDeque::from([input]);
    while let Some(input) = inputs.pop_front() {
        for output in state.scheduler.handle(input, now) {
            match state.outlets.pass_on(output) {
                Some(Order::Start(id, Task::Measure(asked)))
                    if let Some(values) = state.premade.take(&asked) =>
                {
                    inputs.push_back(Input::Finished(
                        id,
                        TaskResult::Measured(Some(values.into())),
                    ));
                }
                Some(Order::Start(id, task)) => start(shared.clone(), state, id, task),
                Some(Order::Cancel(id)) => state
                    .cancelled
                    .get(&id)
                    .into_iter()
                    .for_each(|flag| flag.set(true)),
                None => {}
            }
        }
    }
    if let Some(tick) = state.scheduler.next_tick().filter(|_| !state.awaits_tick) {
        state.awaits_tick = true;
        let shared = shared.clone();
        later(tick.saturating_sub(now), move || {
            shared.borrow_mut().awaits_tick = false;
            handle(&shared, Input::Tick);
        });
    }
}

fn start(shared: Rc<RefCell<State>>, state: &mut State, id: TaskId, task: Task) {
    let flag = Rc::new(Cell::new(false));
    if matches!(task, Task::Measure(_)) {
        state.cancelled.insert(id, flag.clone());
    }
    let mut result = None;
    let hear = move |report: Report<(TaskResult, Vec<EarlyMeasurement>)>| {
        let result = match report {
            Report::Progress(_) => return,
            Report::Result(of_task) => return result = Some(of_task),
            Report::Over => {
                let (result, premade) = result
                    .take()
                    .unwrap_or((TaskResult::Measured(None), Vec::new()));
                shared.borrow_mut().premade.add(premade);
                result
            }
            Report::Crashed(cause) => TaskResult::Failed(Failure(cause)),
        };
        shared.borrow_mut().cancelled.remove(&id);
        handle(&shared, Input::Finished(id, result));
    };
    pool::start(
        Work::Task,
        (task, ByIdentity(state.data.clone())),
        move || flag.get(),
        hear,
    );
}

/// Trains or measures in a worker.
fn run_task((task, ByIdentity(data)): (Task, ByIdentity<Dataset>)) {
    let worker = WebWorker(Instant::now());
    worker::give(&match task {
        Task::Train(slice) => whole_slices::train(slice, &data, &worker),
        measurement => (measurement.run(&data, &worker), Vec::new()),
    });
}

struct WebWorker(Instant);

impl Worker for WebWorker {
    fn elapsed(&self) -> Duration {
        self.0.elapsed()
    }

    fn is_cancelled(&self) -> bool {
        false
    }
}
