//! The scene: the state that every panel reads.

mod requests;

use rbmscope_core::formula::FormulaKind;
use std::cell::Cell;
use std::sync::Arc;

pub use super::action::{Action, Focus, Notice};
use serde::{Deserialize, Serialize};

use super::action::{Actions, DisplayChange};
use super::offers::Offers;
use rbmscope_core::dataset::Columns;
use rbmscope_core::dataset::ImageShape;
use rbmscope_core::measure::Metric;
use rbmscope_core::settings::{Overrides, Settings, show_number};
use rbmscope_core::train::Snapshot;
use rbmscope_figures::{Lens, ViewOptions};
use rbmscope_lab::defaults::Trial;
use rbmscope_lab::experiment::View;
use rbmscope_lab::history::{Record, RunKey, Status, steady_moment};
use rbmscope_lab::runner::{Update, Wake};
use rbmscope_lab::store::link::ScreenState;
pub use rbmscope_lab::transfer::ByIdentity;

/// Two snapshots of a run: `shown` is drawn, and `steady` decides the order of the units.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct ShownRun {
    pub shown: ByIdentity<Snapshot>,
    pub steady: ByIdentity<Snapshot>,
}

pub struct Scene {
    pub update: Update,
    pub record: Arc<Record>,
    pub selected: RunKey,
    /// The indices in the record of the selected run and of its arm.
    pub run: usize,
    pub arm: usize,
    pub timeline: Vec<Arc<Snapshot>>,
    /// The moment that the timeline is rewound to, in rows seen. `None` follows the newest moment.
    pub rewound: Option<u64>,
    /// The moment, in rows seen, that the Change lens compares with.
    pub since: u64,
    pub lens: Lens,
    /// True if scrambled pixels are shown in their original positions.
    pub unscrambled: bool,
    /// The previewed mask threshold, while its line is being dragged.
    pub trial_threshold: Option<f64>,
    /// `hovered` is what the pointer was over in the previous frame. `pointing` is what it is over in this frame.
    pub hovered: Focus,
    pub pointing: Focus,
    pub pinned: Focus,
    pub tab: View,
    pub enlarged: Option<View>,
    pub formula_kind: FormulaKind,
    /// True from opening the formula editor until its field has taken the keyboard's focus.
    pub focuses_formula: Cell<bool>,
    /// True for the opening race, until the user asks for its settings.
    pub has_welcome: bool,
    /// True from a request to play or stop the film until the timeline has acted on it.
    pub toggles_film: Cell<bool>,
    /// Whether labels are predicted by the exact rule, and not by the thesis's.
    pub exact_rule: bool,
    /// The id of the arm that the others are compared with, if the user or a lesson has chosen one.
    pub baseline: Option<String>,
    /// The metric that the table is sorted by, and true if the order is descending.
    pub sorted_by: Option<(Metric, bool)>,
    /// The trials that chose the experiment's settings, if they ran in this window.
    pub trials: Vec<Trial>,

    pub presenting: bool,
    pub in_lesson: bool,
    /// In a guided lesson, the last epoch to which the open step may train.
    pub last_epoch: Option<f64>,
    pub pace: Option<f64>,
    pub offers: Offers,
    pub wake: Wake,
    pub actions: Actions,
}

impl Scene {
    pub fn new(record: Arc<Record>, wake: Wake) -> Self {
        // The last arm is the most interesting one in the presets.
        let run = record.runs.len() - record.seeds();
        Self {
            update: Update::before_start(record.clone()),
            selected: record.key(run),
            run,
            arm: record.arm_of(run),
            timeline: Vec::new(),
            rewound: None,
            since: 0,
            lens: Self::usual_lens(&record),
            unscrambled: false,
            trial_threshold: None,
            hovered: Focus::default(),
            pointing: Focus::default(),
            pinned: Focus::default(),
            tab: record.experiment.view,
            exact_rule: record.accuracy() == Metric::AccuracyExact,
            baseline: None,
            sorted_by: None,
            trials: Vec::new(),
            presenting: false,
            in_lesson: false,
            last_epoch: None,
            enlarged: None,
            formula_kind: FormulaKind::default(),
            has_welcome: false,
            focuses_formula: Cell::new(false),
            toggles_film: Cell::new(false),
            pace: record.experiment.pace,
            offers: Offers::default(),
            wake,
            actions: Actions::default(),
            record,
        }
    }

    pub fn usual_lens(record: &Record) -> Lens {
        if record.inputs.data.columns.is_some()
            || ViewOptions::of(&record.inputs.data).has_large_images()
        {
            Lens::Effect
        } else {
            Lens::Weights
        }
    }

    pub fn showing(&self) -> ScreenState {
        ScreenState {
            arm: Some(self.key().arm),
            seed: Some(self.key().seed),
            lens: Some(self.lens.name().to_owned()),
            enlarged: self.enlarged,
            unscrambled: self.unscrambled,
            baseline: self.baseline.clone(),
            sorted_by: self
                .sorted_by
                .map(|(metric, falls)| (metric.name().to_owned(), falls)),
            exact_rule: Some(self.exact_rule),
            rewound: self.rewound,
            paused_at: match self.update.playing {
                true => Vec::new(),
                false => self.record.rows_if_under_way(),
            },
            ..ScreenState::default()
        }
    }

    pub fn restore(&mut self, showing: &ScreenState) {
        self.selected = RunKey {
            arm: showing.arm.clone().unwrap_or(self.key().arm),
            seed: showing.seed.unwrap_or(self.selected.seed),
        };
        self.lens = showing
            .lens
            .as_deref()
            .and_then(Lens::from_name)
            .unwrap_or(self.lens);
        (self.enlarged, self.unscrambled) = (showing.enlarged, showing.unscrambled);
        (self.baseline, self.rewound) = (showing.baseline.clone(), showing.rewound);
        let sorted_by = showing.sorted_by.as_ref();
        self.sorted_by =
            sorted_by.and_then(|(name, falls)| Some((Metric::from_name(name)?, *falls)));
        self.exact_rule = showing.exact_rule.unwrap_or(self.exact_rule);
    }

    /// The index of the baseline arm, if one has been chosen and still exists.
    pub fn chosen_baseline(&self) -> Option<usize> {
        self.record.experiment.arm_index(self.baseline.as_ref()?)
    }

    /// The arm that painted stencils are compared with.
    pub fn rival(&self) -> usize {
        self.chosen_baseline()
            .unwrap_or_else(|| self.record.usual_rival())
    }

    /// Recomputes the fields that depend on the latest update and the selection. Call this before each frame.
    pub fn refresh(&mut self) {
        self.record = self.update.record.clone();
        let record = &self.record;
        let seed = record
            .experiment
            .seeds
            .iter()
            .position(|&seed| seed == self.selected.seed)
            .unwrap_or(0);
        self.arm = record
            .experiment
            .arm_index(&self.selected.arm)
            .unwrap_or(self.arm.min(record.plans.len() - 1));
        self.run = record.runs_of(self.arm).start + seed;
        self.timeline = record.timeline(self.run);
        let hidden = record.inputs.hidden(&record.plans[self.arm].start);
        self.hovered = std::mem::take(&mut self.pointing);
        for focus in [&mut self.hovered, &mut self.pinned] {
            focus.unit = focus.unit.filter(|&unit| unit < hidden);
        }
    }

    pub fn apply(&mut self, change: DisplayChange) {
        match change {
            DisplayChange::SelectArm(arm) => self.selected.arm = arm,
            DisplayChange::SelectSeed(seed) => self.selected.seed = seed,
            DisplayChange::TryThreshold(threshold) => self.trial_threshold = threshold,
            DisplayChange::Rewind(rows) => self.rewound = rows,
            DisplayChange::MeasureSince(rows) => self.since = rows,
            DisplayChange::Lens(lens) => self.lens = lens,
            DisplayChange::Unscramble(unscrambled) => self.unscrambled = unscrambled,
            DisplayChange::PointAt(focus) => self.pointing = focus,
            DisplayChange::Pin(focus) => self.pinned = focus,
            DisplayChange::Tab(view) => self.tab = view,
            DisplayChange::Enlarge(view) => self.enlarged = view,
            DisplayChange::FormulaKind(kind) => {
                (self.formula_kind, self.tab) = (kind, View::Formula);
                self.focuses_formula.set(true);
            }
            DisplayChange::EndWelcome => self.has_welcome = false,
            DisplayChange::Export => self.offers.ask(),
            DisplayChange::ToggleFilm => self.toggles_film.set(true),
            DisplayChange::ExactRule(is_exact) => self.exact_rule = is_exact,
            DisplayChange::Baseline(arm) => self.baseline = Some(arm),
            DisplayChange::SortBy(metric, falls) => self.sorted_by = Some((metric, falls)),
            DisplayChange::Pace(pace) => self.pace = pace,
        }
    }

    pub fn key(&self) -> RunKey {
        self.record.key(self.run)
    }

    pub fn moment_at(&self, rows: u64) -> Option<&Arc<Snapshot>> {
        self.timeline
            .iter()
            .rfind(|moment| moment.rows <= rows)
            .or(self.timeline.first())
    }

    /// The snapshot that the views show.
    pub fn snapshot(&self) -> Option<&Arc<Snapshot>> {
        self.moment_at(self.rewound.unwrap_or(u64::MAX))
    }

    /// The index of the run that has this arm and the selected seed.
    pub fn run_of(&self, arm: usize) -> usize {
        self.record.runs_of(arm).start + self.run % self.record.seeds()
    }

    /// The snapshot that decides the order in which the selected run's units are shown.
    pub fn steady(&self) -> Option<&Arc<Snapshot>> {
        steady_moment(&self.timeline, self.record.plan_of(self.run).end())
    }

    /// The snapshots to show for any run, at or before `rows`. It is `None` until the run has begun.
    pub fn run_at(&self, run: usize, rows: u64) -> Option<ShownRun> {
        let timeline = self.record.timeline(run);
        let shown = timeline
            .iter()
            .rfind(|moment| moment.rows <= rows)
            .or(timeline.first())?;
        Some(ShownRun {
            shown: ByIdentity(shown.clone()),
            steady: ByIdentity(steady_moment(&timeline, self.record.plan_of(run).end())?.clone()),
        })
    }

    /// The limit, in rows seen, on the measurements to show. It is `u64::MAX` unless the timeline is rewound.
    pub fn rows_shown(&self) -> u64 {
        self.rewound
            .and(self.snapshot())
            .map_or(u64::MAX, |snapshot| snapshot.rows)
    }

    /// The selected arm's settings at the moment shown.
    pub fn settings(&self) -> Settings {
        let (record, plan) = (&self.record, &self.record.plans[self.arm]);
        let furthest = record
            .runs_of(self.arm)
            .map(|run| record.runs[run].rows)
            .fold(plan.begins_at, u64::max);
        self.rewound.and(self.snapshot()).map_or_else(
            || plan.settings_at(furthest),
            |snapshot| snapshot.settings.clone(),
        )
    }

    /// The overrides that give a new arm the settings shown.
    pub fn as_overrides(&self) -> Overrides {
        self.settings()
            .differences_from(&self.record.experiment.shared_settings())
    }

    /// What is highlighted: whatever is pointed at, or else what is pinned.
    pub fn focus(&self) -> Focus {
        if self.hovered == Focus::default() {
            self.pinned
        } else {
            self.hovered
        }
    }

    pub fn arm_name(&self) -> &str {
        &self.record.experiment.arms[self.arm].name
    }

    /// The selected arm and this moment of it, for the note beside a view's title.
    pub fn moment_text(&self, snapshot: &Snapshot) -> String {
        format!(
            "{}, epoch {}",
            self.arm_name(),
            self.epoch_text(snapshot.rows)
        )
    }

    /// True if the welcome is on screen.
    pub fn welcomes(&self) -> bool {
        self.has_welcome && self.tab == View::Overview && !self.is_plain()
    }

    pub fn epoch_text(&self, rows: u64) -> String {
        show_number(self.record.inputs.epoch_at(rows))
    }

    pub fn shape(&self) -> ImageShape {
        let data = &self.record.inputs.data;
        if self.unscrambled {
            data.unscrambled_shape()
        } else {
            data.shape()
        }
    }

    /// The columns of a table or an alignment. Images have none.
    pub fn columns(&self) -> Option<&Arc<Columns>> {
        self.record.inputs.data.columns.as_ref()
    }

    /// Like `snapshot`, but during training it is the last kept moment, for views that are slow to compute.
    pub fn settled_snapshot(&self) -> Option<&Arc<Snapshot>> {
        let is_training =
            self.update.playing && self.rewound.is_none() && self.record.can_train(self.run);
        self.record.runs[self.run]
            .moments
            .last()
            .filter(|_| is_training)
            .or(self.snapshot())
    }

    pub fn viewing(&self, ui: &egui::Ui) -> ViewOptions {
        ViewOptions {
            data: self.record.inputs.data.clone(),
            shape: self.shape(),
            dark: ui.visuals().dark_mode,
        }
    }

    /// The accuracy on the training rows, by the chosen rule.
    pub fn accuracy(&self) -> Metric {
        if self.exact_rule {
            Metric::AccuracyExact
        } else {
            Metric::Accuracy
        }
    }

    /// The counterpart of `metric` on the part of the data that models are evaluated on.
    pub fn judged(&self, metric: Metric) -> Metric {
        metric.on(self.record.judged_on())
    }

    /// True in a lesson or a presentation, where views hide the controls that students do not need.
    pub fn is_plain(&self) -> bool {
        self.presenting || self.in_lesson
    }

    pub fn may_train(&self) -> bool {
        let has_work = || {
            self.record
                .runs
                .iter()
                .any(|run| run.status == Status::Unfinished)
        };
        self.last_epoch
            .is_none_or(|last| self.update.epoch < last && has_work())
    }

    /// The factor by which line widths are multiplied.
    pub fn thickness(&self) -> f32 {
        if self.presenting { 1.7 } else { 1.0 }
    }
}
