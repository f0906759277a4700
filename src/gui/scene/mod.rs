//! What every panel reads.

mod requests;

use std::sync::Arc;

pub use super::action::{Action, Focus, Notice};
use serde::{Deserialize, Serialize};

use super::action::{Actions, DisplayChange};
use super::offers::Offers;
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

/// A run at the moment shown, and at the one that its units' order is taken from.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct ShownRun {
    pub shown: ByIdentity<Snapshot>,
    pub steady: ByIdentity<Snapshot>,
}

pub struct Scene {
    pub update: Update,
    pub record: Arc<Record>,
    pub selected: RunKey,
    /// The places of the selected run and its arm in the record.
    pub run: usize,
    pub arm: usize,
    pub timeline: Vec<Arc<Snapshot>>,
    /// The rows that the timeline is dragged to; `None` is live.
    pub rewound: Option<u64>,
    /// The rows of the moment that change is measured from.
    pub since: u64,
    pub lens: Lens,
    /// Whether scrambled pixels are shown where they were.
    pub unscrambled: bool,
    /// While the threshold is dragged, where it is.
    pub trial_threshold: Option<f64>,
    /// What the pointer was over in the frame before, and is over in this one.
    pub hovered: Focus,
    pub pointing: Focus,
    pub pinned: Focus,
    pub tab: View,
    pub enlarged: Option<View>,
    /// Whether labels are predicted by the exact rule, and not by the thesis's.
    pub exact_rule: bool,
    /// The id of the arm that differences are taken from, once the user or a lesson has chosen one.
    pub baseline: Option<String>,
    /// The column that the table is sorted by, and whether its values fall.
    pub sorted_by: Option<(Metric, bool)>,
    /// The trials that chose its settings, if they ran in this window.
    pub trials: Vec<Trial>,

    pub presenting: bool,
    pub in_lesson: bool,
    /// In a guided lesson, the epoch beyond which its step does not train.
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
            pace: record.experiment.pace,
            offers: Offers::default(),
            wake,
            actions: Actions::default(),
            record,
        }
    }

    pub fn usual_lens(record: &Record) -> Lens {
        if ViewOptions::of(&record.inputs.data).has_large_images() {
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

    /// The place of the baseline, if one has been chosen and is still there.
    pub fn chosen_baseline(&self) -> Option<usize> {
        self.record.experiment.arm_index(self.baseline.as_ref()?)
    }

    /// The arm that painted stencils are compared with.
    pub fn rival(&self) -> usize {
        self.chosen_baseline()
            .unwrap_or_else(|| self.record.usual_rival())
    }

    /// Brings what follows from the update and the selection up to date, before a frame.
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

    /// An arm's run with the seed on screen.
    pub fn run_of(&self, arm: usize) -> usize {
        self.record.runs_of(arm).start + self.run % self.record.seeds()
    }

    /// The moment that the selected run's units take their order from.
    pub fn steady(&self) -> Option<&Arc<Snapshot>> {
        steady_moment(&self.timeline, self.record.plan_of(self.run).end())
    }

    /// Any run, at or before `rows`. `None` until it has begun.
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

    /// The rows up to which values count: all of them, or those of the moment rewound to.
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

    /// What a fresh arm needs to start with the settings shown.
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

    /// The same measure on the rows that judge a model.
    pub fn judged(&self, metric: Metric) -> Metric {
        metric.on(self.record.judged_on())
    }

    /// Whether views leave out the controls that a class does not need.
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

    /// What the width of a line is multiplied by.
    pub fn thickness(&self) -> f32 {
        if self.presenting { 1.7 } else { 1.0 }
    }
}
