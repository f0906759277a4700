//! What the runner is told, and what it tells.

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
    /// Trains each run to these rows and no further, in the order of the record.
    CatchUp(Vec<u64>),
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
    /// A change or a fork that `Undo` can take back.
    Undoable(Box<Command>),
    /// Takes back the last `Undoable` command, as if it had never been sent.
    Undo,
    /// Makes a mask available under this value of `mask.path`.
    AddMask {
        path: String,
        mask: Arc<Mask>,
    },
    /// An estimate that was made under `plan`.
    Refined {
        run: RunKey,
        plan: Arc<Plan>,
        rows: u64,
        values: Box<Values>,
    },
    /// Moments that a replay under `plan` has made, in order.
    AddMoments {
        run: RunKey,
        plan: Arc<Plan>,
        moments: Vec<Arc<Snapshot>>,
    },
    /// Asks for a record whose every snapshot is up to date, fit for saving.
    Capture,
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
    pub wave: Range<usize>,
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
