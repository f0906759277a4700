//! What views, panels and dialogs ask the program to do.

use std::cell::RefCell;
use std::path::PathBuf;
use std::sync::Arc;

use super::file_action::FileAction;
use super::offers::Offer;
use crate::lesson::glossary::Term;
use rbmscope_core::measure::Metric;
use rbmscope_core::settings::{Edit, Overrides, Setting};
use rbmscope_core::train::Snapshot;
use rbmscope_figures::Lens;
use rbmscope_lab::experiment::{Experiment, Revision, View};
use rbmscope_lab::runner::Command;

/// The actions of this frame. They can be added through a shared reference, so that a view need only read the scene.
#[derive(Default)]
pub struct Actions(RefCell<Vec<Action>>);

impl Actions {
    pub fn push(&self, action: Action) {
        self.0.borrow_mut().push(action);
    }

    pub fn extend(&self, actions: impl IntoIterator<Item = Action>) {
        actions.into_iter().for_each(|action| self.push(action));
    }

    pub fn take(&self) -> Vec<Action> {
        self.0.take()
    }

    #[cfg(feature = "internals")]
    pub fn is_empty(&self) -> bool {
        self.0.borrow().is_empty()
    }
}

pub enum Action {
    Display(DisplayChange),
    Send(Command),
    /// Alters the selected arm from now on or, while rewound, forks it.
    Change(Edit),
    /// The same, for an edit that `Command::Undo` can take back.
    Paint(Edit),
    /// Plays or pauses; gives a finished experiment more epochs.
    TogglePlay,
    /// Plays, even if training has begun since the button was drawn.
    Play,
    /// A revision that throws away an arm's results, as the user has agreed to.
    DiscardResults(Revision),
    Show(Dialog),
    HandIn,
    TogglePresenter,
    /// Asks first if there is unsaved work.
    Leave(Departure),
    Save,
    CopyLink,
    Tell(Notice),
}

/// A change to what is shown, which leaves the experiment as it is.
pub enum DisplayChange {
    SelectArm(String),
    SelectSeed(u64),
    /// Where the threshold is while it is dragged.
    TryThreshold(Option<f64>),
    /// To these rows, or back to live.
    Rewind(Option<u64>),
    /// The rows of the moment that change is measured from.
    MeasureSince(u64),
    Lens(Lens),
    Unscramble(bool),
    /// It lasts for one frame.
    PointAt(Focus),
    Pin(Focus),
    Tab(View),
    Enlarge(Option<View>),
    ExactRule(bool),
    /// The id of the arm that differences are taken from.
    Baseline(String),
    /// With whether the values fall.
    SortBy(Metric, bool),
    Pace(Option<f64>),
}

/// Every way in which the open experiment is closed or replaced.
#[derive(Clone, Debug)]
pub enum Departure {
    /// A preset, a lesson, a link, a file, a run folder or a recovery copy.
    Open(PathBuf),
    /// Trains on the data at `path`, which has been opened and previewed.
    Data {
        experiment: Box<Experiment>,
        path: PathBuf,
    },
    /// Trains a version of the open experiment from its start.
    Restart(Box<Experiment>),
    /// Begins a step of the open lesson afresh. `round` chooses its seeds.
    Step {
        place: usize,
        round: u64,
        experiment: Box<Experiment>,
    },
    /// Keeps the run, with every control.
    LeaveLesson,
    Quit,
}

#[derive(Clone, Debug)]
pub enum Notice {
    News(String),
    Trouble(String),
}

/// A dialog to show, with what it is about.
pub enum Dialog {
    Keys,
    /// With the term that was clicked.
    Glossary(Option<&'static Term>),
    Gallery,
    Path(FileAction),
    /// Of an experiment's data. Without a path, that experiment is to take the place of the open one.
    Preview(Box<Experiment>, Option<PathBuf>),
    /// With the view's place on the screen.
    Export(Vec<Offer>, egui::Rect),
    Fork(Arc<Snapshot>),
    /// A setting that cannot change mid-run was given a new value.
    FreshStart(&'static Setting, Overrides),
    /// The settings that were chosen from the data.
    Choices,
    Restart,
    Rename(String),
    Remove,
}

/// A unit, a pixel, or with both a link.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Focus {
    pub unit: Option<usize>,
    pub pixel: Option<usize>,
}
