//! What every panel reads, and the actions that panels send.

use std::sync::Arc;

pub use super::action::{Action, Focus, Notice};
use serde::{Deserialize, Serialize};

use super::action::{Actions, Departure, Dialog, DisplayChange};
use super::offers::Offers;
use crate::data::ImageShape;
use crate::experiment::{
    CORRECTIONS, Edit, Experiment, ExperimentError, Fork, Key, Objective, Overrides, Revision,
    Settings, SourceName, Value, View, show_number,
};
use crate::history::{Record, RunKey, Status, steady_moment};
use crate::kernel::Mask;
use crate::measure::Metric;
use crate::picture::{Content, Exhibit, Lens, Viewing};
pub use crate::platform::transfer::Same;
use crate::runner::{Command, Update, Wake};
use crate::store::link::Showing;
use crate::train::Snapshot;

/// A run at the moment shown, and at the one that its units' order is taken from.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct ShownRun {
    pub shown: Same<Snapshot>,
    pub steady: Same<Snapshot>,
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
            exact_rule: record.inputs.layout(&record.plans[0].start).softmax
                || record
                    .plans
                    .iter()
                    .flat_map(|plan| [plan.start.objective, plan.settings_at(u64::MAX).objective])
                    .any(|objective| objective != Objective::Generative),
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
        if Viewing::of(&record.inputs.data).has_large_images() {
            Lens::Effect
        } else {
            Lens::Weights
        }
    }

    pub fn showing(&self) -> Showing {
        Showing {
            arm: Some(self.key().arm),
            seed: Some(self.key().seed),
            lens: Some(self.lens),
            enlarged: self.enlarged,
            unscrambled: self.unscrambled,
            ..Showing::default()
        }
    }

    pub fn restore(&mut self, showing: &Showing) {
        self.selected = RunKey {
            arm: showing.arm.clone().unwrap_or(self.key().arm),
            seed: showing.seed.unwrap_or(self.selected.seed),
        };
        self.lens = showing.lens.unwrap_or(self.lens);
        (self.enlarged, self.unscrambled) = (showing.enlarged, showing.unscrambled);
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
            shown: Same(shown.clone()),
            steady: Same(steady_moment(&timeline, self.record.plan_of(run).end())?.clone()),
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

    pub fn viewing(&self, ui: &egui::Ui) -> Viewing {
        Viewing {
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
        metric.on(self.record.inputs.data.judged_on())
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

    /// Asks for the change, which is made once this frame is drawn.
    pub fn display(&self, change: DisplayChange) {
        self.actions.push(Action::Display(change));
    }

    pub fn send(&self, command: Command) {
        self.actions.push(Action::Send(command));
    }

    pub fn set_seed_count(&self, count: usize) {
        let seeds = &self.record.experiment.seeds;
        let unused = seeds.iter().max().map_or(0, |last| last + 1)..;
        self.revise(Revision::SetSeeds(
            seeds.iter().copied().chain(unused).take(count).collect(),
        ));
    }

    pub fn revise(&self, revision: Revision) {
        self.send(Command::Revise(revision));
    }

    pub fn show(&self, dialog: Dialog) {
        self.actions.push(Action::Show(dialog));
    }

    /// `content` is called only when the view is being exported.
    pub fn offer(&self, name: &str, content: impl FnOnce() -> Content) {
        self.offers
            .add(name, || Exhibit::new(&self.record, content()));
    }

    pub fn trouble(&self, message: impl ToString) {
        self.actions
            .push(Action::Tell(Notice::Trouble(message.to_string())));
    }

    /// Cuts a link of the moment shown, or restores it.
    pub fn toggle_link(&self, unit: usize, pixel: usize) {
        let Some(rbm) = self
            .snapshot()
            .map(|snapshot| &snapshot.rbm)
            .filter(|rbm| unit < rbm.hidden())
        else {
            return;
        };
        let mut edit = Edit::default();
        if rbm.mask.get(unit, pixel) {
            &mut edit.remove
        } else {
            &mut edit.add
        }
        .push([unit, pixel]);
        self.actions.push(Action::Change(edit));
    }

    /// The experiment on other data. Settings that only suited the old data go.
    pub fn with_source(&self, source: &str) -> Result<Experiment, ExperimentError> {
        let mut experiment = self.record.experiment.as_ref().clone();
        CORRECTIONS
            .iter()
            .for_each(|key| experiment.shared.remove(key.setting()));
        let settings = Settings {
            rows: None,
            test_rows: None,
            validation_rows: 0,
            test: None,
            drawings: None,
            ..experiment.shared_settings()
        };
        let mut settings = settings.with(&Overrides::of(Key::Source, source)?);
        settings.labels &= !SourceName::of(&settings.source).lacks_labels();
        if !settings.labels {
            settings.objective = Objective::Generative;
        }
        experiment.shared = settings.differences_from(&Settings::default());
        (experiment.about, experiment.caveat) = Default::default();
        Ok(experiment)
    }

    /// Trains every arm again with other shared settings.
    pub fn restart_with(&self, overrides: Overrides) {
        let source = overrides
            .get(Key::Source)
            .and_then(|source| source.as_str());
        let experiment = source.map_or_else(
            || Ok(self.record.experiment.as_ref().clone()),
            |source| self.with_source(source),
        );
        match experiment.and_then(|mut experiment| {
            experiment
                .revise(Revision::SetStart {
                    arm: None,
                    overrides,
                })
                .map(|()| experiment)
        }) {
            Ok(experiment) => self
                .actions
                .push(Action::Leave(Departure::Restart(Box::new(experiment)))),
            Err(error) => self.trouble(error),
        }
    }

    /// Starts a new arm from a moment of the selected one, and may repeat that one's later changes.
    pub fn fork(&self, name: String, moment: &Snapshot, edit: Edit, with_later_changes: bool) {
        let (record, plan) = (&self.record, &self.record.plans[self.arm]);
        let epoch = record.inputs.epoch_at(moment.rows);
        let steps = plan
            .steps
            .iter()
            .enumerate()
            .filter(|(_, step)| step.rows >= moment.rows);
        let (applied, later): (Vec<_>, Vec<_>) =
            steps.partition(|(index, _)| *index < moment.steps_applied);
        let dated = |(_, step): (usize, &Arc<crate::train::Step>)| {
            (record.inputs.epoch_at(step.rows), step.edit.clone())
        };
        // A fork's own settings come before its changes, so they can hold the edit only if nothing precedes it.
        let is_plain = applied.is_empty() && edit.add.is_empty() && edit.remove.is_empty();
        let (overrides, edit) = if is_plain {
            (edit.set, None)
        } else {
            (Overrides::default(), Some((epoch, edit)))
        };
        let changes = applied
            .into_iter()
            .map(dated)
            .chain(edit)
            .chain(later.into_iter().filter(|_| with_later_changes).map(dated));
        let fork = Revision::Fork {
            name,
            from: Fork {
                arm: self.key().arm,
                epoch,
            },
            overrides,
            changes: changes.collect(),
        };
        self.revise(fork);
    }

    /// Gives the selected arm a mask that was read from a file.
    pub fn use_mask(&self, path: &str, mask: Arc<Mask>) {
        // A file may have been edited since it was last loaded, and the past must keep the mask that it had.
        let taken = |name: &String| {
            self.record
                .inputs
                .attachments
                .masks
                .get(name)
                .is_some_and(|earlier| *earlier != mask)
        };
        let name = std::iter::once(path.to_owned())
            .chain((2..).map(|version| format!("{path} ({version})")))
            .find(|name| !taken(name))
            .unwrap_or_default();
        self.send(Command::AddMask {
            path: name.clone(),
            mask,
        });
        let mut set = Overrides::default();
        for (key, value) in [
            (Key::Pattern, Value::from("file")),
            (Key::MaskPath, name.into()),
        ] {
            Overrides::of(key, value)
                .iter()
                .for_each(|one| set.merge(one));
        }
        self.actions.push(Action::Change(set.into()));
    }
}
