//! The background threads. One loop schedules every run, for the window and the command line alike.

mod coordinator;
mod dispatch;
mod editing;
mod jobs;
pub mod link_story;
pub mod memory;
pub mod repair;
pub mod replay;
mod run;
mod task;
#[cfg(test)]
mod tests;
pub mod trials;

use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender, bounded, unbounded};

pub use task::{Control, Latest, Listener, Task};

use crate::experiment::{Edit, Revision};
use crate::history::{Record, RunKey};
use crate::kernel::Mask;
use crate::measure::Values;
use crate::train::{Plan, Snapshot};

pub const DEFAULT_HISTORY_BYTES: usize = 512 << 20;

/// How a background thread says that there is something new to look at.
pub type Wake = Arc<dyn Listener>;

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub threads: usize,
    /// Whether someone watches: arms then advance together, and more moments are kept.
    pub watched: bool,
    pub history_bytes: usize,
    /// Whether finished runs' models leave memory once they are saved.
    pub releases_models: bool,
}

impl Options {
    pub fn all_threads() -> usize {
        std::thread::available_parallelism().map_or(1, usize::from)
    }

    pub fn watched(threads: usize) -> Self {
        Self { threads, watched: true, history_bytes: DEFAULT_HISTORY_BYTES, releases_models: false }
    }

    pub fn unwatched(threads: usize) -> Self {
        Self { threads, watched: false, history_bytes: DEFAULT_HISTORY_BYTES / 2, releases_models: false }
    }
}

#[derive(Debug)]
pub enum Command {
    Play,
    /// Plays, and pauses once the present wave has reached this epoch.
    PlayUntil(f64),
    Pause,
    StepBatch,
    StepEpoch,
    /// The most epochs a second; `None` is as fast as possible.
    Pace(Option<f64>),
    /// The runs on screen. Their snapshots are kept fresh, and the first one's seed is favoured in history.
    Watch(Vec<RunKey>),
    HistoryBytes(usize),
    /// Lands on the same row count for every seed of the arm.
    Change {
        arm: String,
        edit: Edit,
    },
    Revise(Revision),
    /// Makes a mask available under this value of `mask.path`.
    AddMask {
        path: String,
        mask: Arc<Mask>,
    },
    Refined {
        run: RunKey,
        rows: u64,
        values: Box<Values>,
    },
    /// Moments that a replay under `plan` has made, in order.
    AddMoments {
        run: RunKey,
        plan: Arc<Plan>,
        moments: Vec<Arc<Snapshot>>,
    },
    /// Answers with a record whose every snapshot is up to date, fit for saving.
    Capture(Sender<Arc<Record>>),
    /// These finished runs are on disk, so their snapshots may go.
    Release(Vec<RunKey>),
}

/// Events are never dropped.
#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    Refused(String),
    /// The id of a new arm.
    Added(String),
    /// A change lay behind finished runs, so it made the arm with this id.
    Branched(String),
}

/// The state of things. A listener gets only the newest.
#[derive(Clone, Debug)]
pub struct Update {
    pub record: Arc<Record>,
    pub playing: bool,
    /// Whether anything is still being trained or measured.
    pub working: bool,
    /// The epoch that every run of the present wave has reached.
    pub epoch: f64,
    /// The places in the list of seeds of the present wave.
    pub wave: std::ops::Range<usize>,
    pub progress: f64,
    pub seconds_left: Option<f64>,
    /// How many commands have been carried out.
    pub commands_done: u64,
    /// Goes up whenever there is something new to save.
    pub version: u64,
}

impl Update {
    /// What to show until the first real one arrives.
    pub fn before_start(record: Arc<Record>) -> Self {
        let wave = 0..record.seeds();
        Self {
            record,
            playing: false,
            working: true,
            epoch: 0.0,
            wave,
            progress: 0.0,
            seconds_left: None,
            commands_done: 0,
            version: 0,
        }
    }
}

/// The handle of the training threads. They stop when it is dropped.
pub struct Runner {
    commands: Sender<Command>,
    sent: std::cell::Cell<u64>,
    pub updates: Receiver<Update>,
    pub events: Receiver<Event>,
}

impl Runner {
    /// Starts paused.
    pub fn start(record: Record, options: Options, wake: Wake) -> std::io::Result<Self> {
        let (commands, commands_in) = unbounded();
        let (updates_out, updates) = bounded(1);
        let (events_out, events) = unbounded();
        let outlet = coordinator::Outlet { updates: updates_out, stale: updates.clone(), events: events_out, wake };
        let coordinator = coordinator::Coordinator::new(record, options, outlet)?;
        std::thread::Builder::new().name("coordinator".to_owned()).spawn(move || coordinator.serve(&commands_in))?;
        Ok(Self { commands, sent: 0.into(), updates, events })
    }

    pub fn send(&self, command: Command) {
        self.sent.set(self.sent.get() + 1);
        // If the loop is gone, the listener learns it from `updates`.
        self.commands.send(command).ok();
    }

    /// Whether an update shows the effect of every command sent.
    pub fn is_current(&self, update: &Update) -> bool {
        update.commands_done == self.sent.get()
    }

    /// The record arrives within a batch or so.
    pub fn capture(&self) -> Receiver<Arc<Record>> {
        let (reply, record) = bounded(1);
        self.send(Command::Capture(reply));
        record
    }

    /// Blocks until an update that shows every command sent satisfies `wanted`.
    pub fn wait_for(&self, wanted: impl Fn(&Update) -> bool) -> Option<Update> {
        self.updates.iter().find(|update| self.is_current(update) && wanted(update))
    }
}

/// Trains an experiment to its end, with nobody watching.
pub fn finish(record: Record, threads: usize) -> std::io::Result<Arc<Record>> {
    let runner = Runner::start(record, Options::unwatched(threads), Arc::new(|| {}))?;
    runner.send(Command::Play);
    let last = runner.wait_for(|update| update.record.is_done());
    last.map(|update| update.record).ok_or_else(|| std::io::Error::other("the training threads stopped"))
}
