//! The state machine that owns the record. It starts no thread, reads no clock and never waits.

mod commands;
mod dispatch;
mod editing;
mod playback;
mod runs;
mod tasks;
mod undo;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use super::messages::{Command, Event, Update};
use super::options::Options;
use super::task::{Task, TaskId, TaskResult};
use crate::history::Record;
use playback::{Playback, TICK};
use runs::Runs;
use tasks::{Assignment, Tasks};
use undo::UndoList;

pub enum Input {
    Command(Command),
    Finished(TaskId, TaskResult),
    /// Only time has passed.
    Tick,
}

pub enum Output {
    Start(TaskId, Task),
    /// Asks the task to end soon. The driver must still deliver its result.
    Cancel(TaskId),
    Event(Event),
    Update(Update),
    /// The answer to `Command::Capture`.
    Captured(Arc<Record>),
}

pub struct Scheduler {
    runs: Runs,
    playback: Playback,
    tasks: Tasks,
    undo_list: UndoList,
    /// Commands wait here until the running slices have returned, or a change has been applied.
    commands: VecDeque<Command>,
    commands_taken: u64,
    /// How many of the commands taken have their full effect in the record.
    commands_done: u64,
    now: Duration,
    outputs: Vec<Output>,
}

impl Scheduler {
    /// Starts paused.
    pub fn new(record: Record, options: Options) -> Self {
        Self {
            runs: Runs::new(record, options),
            playback: Playback::default(),
            tasks: Tasks::default(),
            undo_list: UndoList::default(),
            commands: VecDeque::new(),
            commands_taken: 0,
            commands_done: 0,
            now: Duration::ZERO,
            outputs: Vec::new(),
        }
    }

    /// `now` is the time since the scheduler was made.
    pub fn handle(&mut self, input: Input, now: Duration) -> Vec<Output> {
        self.now = now;
        let done_before = self.commands_done;
        match input {
            Input::Command(command) => self.commands.push_back(command),
            Input::Finished(id, result) => self.take_result(id, result),
            Input::Tick => {}
        }
        let is_tick = self.playback.tick(now, || self.runs.slowest_epoch());
        self.obey_commands();
        self.dispatch();
        if !self.is_working() && !self.playback.waits_for_pace(&self.runs) {
            self.playback.pause();
            self.runs.refresh_snapshots();
        }
        if is_tick || self.commands_done > done_before || self.is_resting() {
            let update = self.update();
            self.outputs.push(Output::Update(update));
        }
        std::mem::take(&mut self.outputs)
    }

    /// When to send `Input::Tick`, if nothing else happens before.
    pub fn next_tick(&self) -> Option<Duration> {
        (!self.is_resting()).then(|| self.playback.last_tick + TICK)
    }

    fn take_result(&mut self, id: TaskId, result: TaskResult) {
        match (self.tasks.finish(id), result) {
            (Some(Assignment::Training { run, .. }), TaskResult::Trained(trained)) => {
                self.runs.take_slice(run, trained, self.now);
            }
            (Some(Assignment::Training { run, .. }), TaskResult::Failed(panic)) => {
                self.runs.stop(run, panic.to_string());
            }
            (Some(Assignment::Measuring(queued)), TaskResult::Measured(values)) => {
                self.runs.take_measurement(&queued, Ok(values.as_deref()));
            }
            (Some(Assignment::Measuring(queued)), TaskResult::Failed(panic)) => {
                self.runs.take_measurement(&queued, Err(panic));
            }
            _ => debug_assert!(
                false,
                "a result must be of a task that was started, and of its kind"
            ),
        }
    }

    fn is_working(&self) -> bool {
        !self.tasks.is_empty() || !self.runs.queue.is_empty()
    }

    fn is_resting(&self) -> bool {
        !self.is_working() && self.playback.is_paused()
    }

    fn update(&mut self) -> Update {
        let progress = self.runs.record.progress();
        Update {
            record: Arc::new(self.runs.record.clone()),
            playing: self.playback.is_playing(),
            working: self.is_working(),
            epoch: self.runs.slowest_epoch(),
            wave: self.runs.wave(),
            progress,
            seconds_left: self.playback.seconds_left(self.now, progress),
            commands_done: self.commands_done,
            version: self.runs.version,
        }
    }
}
