//! The commands that a runner takes, and the events and updates that it sends.

use std::ops::Range;
use std::sync::Arc;

use rbmscope_core::kernel::Mask;
use rbmscope_core::measure::Values;
use rbmscope_core::settings::Edit;
use rbmscope_core::train::Snapshot;

use crate::experiment::{Plan, Revision};
use crate::history::{Record, RunKey};

#[derive(Debug)]
pub enum Command {
    Play,
    /// Plays, and pauses once the present wave has reached this epoch.
    PlayUntil(f64),
    /// Trains each run to its row count in this list, and no further. The list is in the order of `Record::runs`.
    CatchUp(Vec<u64>),
    Pause,
    StepBatch,
    StepEpoch,
    /// Limits the speed, in epochs per second. `None` removes the limit.
    Pace(Option<f64>),
    /// Names the runs on screen. Their snapshots are kept fresh, and runs with the first one's seed keep more moments.
    Watch(Vec<RunKey>),
    HistoryBytes(usize),
    /// Applies an edit at the same row count in every seed of the arm.
    Change {
        arm: String,
        edit: Edit,
    },
    Revise(Revision),
    /// A change or a fork that `Undo` can take back.
    Undoable(Box<Command>),
    /// Takes back the last `Undoable` command, as if it had never been sent.
    Undo,
    /// Makes a mask available under this value of `mask.path`.
    AddMask {
        path: String,
        mask: Arc<Mask>,
    },
    /// Adds a refined estimate that was made under `plan`.
    Refined {
        run: RunKey,
        plan: Arc<Plan>,
        rows: u64,
        values: Box<Values>,
    },
    /// Adds moments, in order, that were replayed under `plan`.
    AddMoments {
        run: RunKey,
        plan: Arc<Plan>,
        moments: Vec<Arc<Snapshot>>,
    },
    /// Asks for a record whose every snapshot is up to date, fit for saving.
    Capture,
    /// Frees the latest snapshots of these finished runs, which have been saved.
    Release(Vec<RunKey>),
}

/// Something that happened in the runner. Unlike updates, events are never dropped.
#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    Refused(String),
    /// The id of a new arm.
    Added(String),
    /// Some seeds were already past the point of a change, so the change made a fork with this id.
    Branched(String),
}

/// The runner's current state. A listener gets only the newest update.
#[derive(Clone, Debug)]
pub struct Update {
    pub record: Arc<Record>,
    pub playing: bool,
    /// Whether anything is still being trained or measured.
    pub working: bool,
    /// The epoch that every run of the present wave has reached.
    pub epoch: f64,
    /// The indices of the seeds in the present wave.
    pub wave: Range<usize>,
    pub progress: f64,
    pub seconds_left: Option<f64>,
    /// How many commands have been carried out.
    pub commands_done: u64,
    /// Goes up whenever there is something new to save.
    pub version: u64,
}

impl Update {
    /// A placeholder to show until the runner's first update arrives.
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
