//! What views, panels and dialogs ask the program to do.

use std::cell::RefCell;
use std::path::PathBuf;
use std::sync::Arc;

use super::file_action::FileAction;
use super::offers::Offer;
use crate::lesson::glossary::Term;
use rbmscope_core::formula::FormulaKind;
use rbmscope_core::measure::Metric;
use rbmscope_core::settings::{Edit, Overrides, Setting};
use rbmscope_core::train::Snapshot;
use rbmscope_figures::Lens;
use rbmscope_lab::experiment::{Experiment, Revision, View};
use rbmscope_lab::runner::Command;

/// The actions requested in this frame. They are added through a shared reference, so a view needs only read
/// access to the scene.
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
    /// Changes the selected arm from now on. If the timeline is rewound, forks the arm instead.
    Change(Edit),
    /// Like `Change`, but `Command::Undo` can take the edit back.
    UndoableChange(Edit),
    /// Opens the formula editor, with the selected arm's pattern or rule if a formula can express it.
    EditFormula(FormulaKind),
    /// Plays or pauses. A finished experiment is given more epochs.
    TogglePlay,
    /// Starts training. Unlike `TogglePlay`, it does not pause training that has begun since the button was drawn.
    Play,
    /// Applies a revision that discards an arm's results. The user has already confirmed it.
    DiscardResults(Revision),
    Show(Dialog),
    HandIn,
    TogglePresenter,
    /// Closes or replaces the experiment, after asking about any unsaved work.
    Leave(Departure),
    Save,
    CopyLink,
    Tell(Notice),
}

/// A change to what is shown, which leaves the experiment as it is.
pub enum DisplayChange {
    SelectArm(String),
    SelectSeed(u64),
    /// Previews the mask threshold while its line is dragged. `None` ends the preview.
    TryThreshold(Option<f64>),
    /// Rewinds to the moment at this number of rows seen. `None` returns to the newest moment.
    Rewind(Option<u64>),
    /// Sets the moment, in rows seen, that the Change lens compares with.
    MeasureSince(u64),
    Lens(Lens),
    Unscramble(bool),
    /// Highlights the unit, pixel or link under the pointer, for one frame.
    PointAt(Focus),
    Pin(Focus),
    Tab(View),
    Enlarge(Option<View>),
    /// Opens the formula editor on a pattern or on a rule.
    FormulaKind(FormulaKind),
    /// Shows the settings in place of the welcome.
    EndWelcome,
    /// Asks the views on screen for what they can export.
    Export,
    /// Plays the history from the moment shown, or from its start. If it is playing already, stops it.
    ToggleFilm,
    ExactRule(bool),
    /// Sets the baseline: the id of the arm that the other arms are compared with.
    Baseline(String),
    /// Sorts the table by this metric. The flag is true for descending order.
    SortBy(Metric, bool),
    Pace(Option<f64>),
}

/// Every way in which the open experiment is closed or replaced.
#[derive(Clone, Debug)]
pub enum Departure {
    /// Opens a preset, a lesson, a link, a file, a run folder or a recovery copy.
    Open(PathBuf),
    /// Trains on the data at `path`, which has been opened and previewed.
    Data {
        experiment: Box<Experiment>,
        path: PathBuf,
    },
    /// Trains a version of the open experiment from its start.
    Restart(Box<Experiment>),
    /// Restarts the open lesson at the step with index `place`. `round` selects the step's seeds.
    Step {
        place: usize,
        round: u64,
        experiment: Box<Experiment>,
    },
    /// Ends the lesson but keeps its run, and shows all the controls.
    LeaveLesson,
    Quit,
}

#[derive(Clone, Debug)]
pub enum Notice {
    News(String),
    Trouble(String),
}

/// A dialog to show, with the data that it needs.
pub enum Dialog {
    Keys,
    /// Holds the term that was clicked, if any.
    Glossary(Option<&'static Term>),
    Gallery,
    Path(FileAction),
    /// Previews an experiment's data. If there is no path, the experiment is a restart of the open one.
    Preview(Box<Experiment>, Option<PathBuf>),
    /// Holds what a view can export, and the view's rectangle on the screen.
    Export(Vec<Offer>, egui::Rect),
    Fork(Arc<Snapshot>),
    /// Asks how to restart, because a setting that cannot change mid-run was given a new value.
    FreshStart(&'static Setting, Overrides),
    /// Lists the settings that were chosen automatically from the data.
    Choices,
    Restart,
    Rename(String),
}

/// Identifies a hidden unit or a pixel. If both are set, it identifies the link between them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Focus {
    pub unit: Option<usize>,
    pub pixel: Option<usize>,
}
