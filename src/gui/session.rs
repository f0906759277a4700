//! An open experiment: its training threads, its scene and its panels.

use web_time::Instant;

use crossbeam_channel::TryRecvError;

use super::action::{Action, Notice};
use super::layout::Panels;
use super::scene::Scene;
use super::unsaved::{Baseline, Unsaved};
use super::view_work::{ViewMark, ViewWork};
use super::views::stencil_arm;
use crate::lesson::Bookmark;
use rbmscope_core::settings::{Edit, Key, Overrides};
use rbmscope_lab::experiment::Revision;
use rbmscope_lab::history::{Record, RunKey, Status};
use rbmscope_lab::runner::{Command, Event, Options, Runner, Wake};

pub struct Session {
    pub runner: Runner,
    pub scene: Scene,
    pub baseline: Baseline,
    /// How many changes and revisions have been sent.
    edits: u64,
    /// Whether an edit has been sent that the record on screen may not show yet.
    is_edit_pending: bool,
    /// True if training will be playing once the runner has processed every command. The update on screen
    /// may lag behind.
    will_play: bool,
    has_lost_runner: bool,
    last_update: Instant,
    watched: Vec<RunKey>,
    pub panels: Box<Panels>,
    /// The guide keeps this field and the next up to date, for saving and for the prompt about unsaved work.
    pub bookmark: Option<Bookmark>,
    pub has_unsaved_answers: bool,
    /// The sketch and the estimates as they were last saved.
    pub saved_views: ViewMark,
}

/// A summary of the user's edits. Two marks differ if the user did any work between them.
#[derive(Clone, PartialEq)]
pub struct EditMark {
    edits: u64,
    stencil: Option<Vec<[i32; 2]>>,
    pub answers: Vec<String>,
    pub views: ViewMark,
}

impl Session {
    pub fn new(
        record: Record,
        baseline: Baseline,
        options: Options,
        wake: &Wake,
    ) -> std::io::Result<Self> {
        let scene = Scene::new(record.clone().into(), wake.clone());
        let runner = Runner::start(record, options, wake.clone())?;
        runner.send(Command::Pace(scene.pace));
        Ok(Self {
            runner,
            scene,
            baseline,
            edits: 0,
            is_edit_pending: false,
            will_play: false,
            has_lost_runner: false,
            last_update: Instant::now(),
            watched: Vec::new(),
            panels: Box::default(),
            bookmark: None,
            has_unsaved_answers: false,
            saved_views: ViewMark::default(),
        })
    }

    /// What would be lost if this session ended now.
    pub fn unsaved(&self) -> Unsaved {
        let Scene {
            record, in_lesson, ..
        } = &self.scene;
        let formulas = self.panels.panes.formula.unused_formulas();
        let (sketch, saved) = (&self.panels.panes.draw.own_sketch, &self.saved_views);
        Unsaved {
            // In a lesson, sketches and estimates are set tasks, so they do not count as unsaved work.
            sketch: !in_lesson && sketch.is_some() && *sketch != saved.sketch,
            estimates: !in_lesson && self.panels.panes.likelihood.trials_to_keep > saved.estimates,
            formula: !in_lesson
                && formulas
                    .iter()
                    .zip(&saved.formulas)
                    .any(|(typed, saved)| typed.is_some() && typed != saved),
            changes: self.is_edit_pending || self.baseline.lacks_changes(record, *in_lesson),
            results: self.baseline.lacks_results(record, *in_lesson),
            stencil: self.panels.panes.paint_wiring.unused_stencil().is_some(),
            answers: self.has_unsaved_answers,
        }
    }

    pub fn edit_mark(&self) -> EditMark {
        EditMark {
            edits: self.edits,
            stencil: self.panels.panes.paint_wiring.unused_stencil(),
            answers: self
                .bookmark
                .as_ref()
                .map(|bookmark| bookmark.work.written())
                .unwrap_or_default(),
            views: ViewMark {
                sketch: self.panels.panes.draw.own_sketch.clone(),
                estimates: self.panels.panes.likelihood.trials_to_keep,
                formulas: self.panels.panes.formula.unused_formulas(),
            },
        }
    }

    /// Returns a function that adds the window's current state to a record: the lesson bookmark and the
    /// work in the views.
    pub fn with_window_work(&self) -> impl FnOnce(Record) -> Record + Send + use<> {
        let bookmark = self.bookmark.clone();
        let work = ViewWork {
            baseline: self.scene.baseline.clone(),
            sketch: self.panels.panes.draw.own_sketch.clone(),
            estimates: self.panels.panes.likelihood.to_keep(),
            formulas: self.panels.panes.formula.unused_formulas(),
        };
        move |record| Record {
            bookmark: bookmark.as_ref().map(Bookmark::to_json),
            view_work: work.to_json(),
            ..record
        }
    }

    pub fn restore_view_work(&mut self, json: &str) -> serde_json::Result<()> {
        let work: ViewWork = serde_json::from_str(json)?;
        self.scene.baseline = work.baseline;
        self.panels
            .panes
            .draw
            .restore(work.sketch, self.scene.record.inputs.data.pixels());
        self.panels.panes.likelihood.restore(work.estimates);
        self.panels
            .panes
            .formula
            .restore(&self.scene, work.formulas);
        Ok(())
    }

    /// Returns a revision that adds the painted but unused stencil as an arm, since files can hold a stencil
    /// only as an arm.
    pub fn unused_stencil_as_arm(&self) -> Option<Revision> {
        self.panels
            .panes
            .paint_wiring
            .unused_stencil()
            .map(|offsets| stencil_arm(&self.scene, offsets))
    }

    pub fn add_unused_stencil(&mut self) {
        if let Some(arm) = self.unused_stencil_as_arm() {
            self.send(Command::Revise(arm));
            self.panels.panes.paint_wiring.mark_stencil_used();
        }
    }

    /// Processes events and updates from the training threads.
    pub fn listen(&mut self) {
        let scene = &mut self.scene;
        for event in self.runner.events.try_iter() {
            match event {
                Event::Refused(reason) => scene.trouble(reason),
                Event::Added(ref arm) | Event::Branched(ref arm) => {
                    (scene.selected.arm, scene.rewound) = (arm.clone(), None);
                    if matches!(event, Event::Branched(_)) {
                        let news = "Earlier seeds were already past this epoch, so the change made a new arm.";
                        scene
                            .actions
                            .push(Action::Tell(Notice::News(news.to_owned())));
                    }
                }
            }
        }
        let update = self.runner.updates.try_recv();
        if matches!(update, Err(TryRecvError::Disconnected)) && !self.has_lost_runner {
            self.has_lost_runner = true;
            scene.wake.report("the training threads have stopped");
        }
        if let Ok(update) = update {
            if self.runner.is_current(&update) {
                (self.is_edit_pending, self.will_play) = (false, update.playing);
            }
            let elapsed = std::mem::replace(&mut self.last_update, Instant::now()).elapsed();
            if update.working && scene.update.working {
                self.baseline.add_training_time(elapsed);
            }
            let (before, now) = (scene.record.stopped(), update.record.stopped());
            now.iter()
                .filter(|sentence| !before.contains(sentence))
                .take(1)
                .for_each(|sentence| scene.trouble(format!("{sentence}.")));
            scene.update = update;
        }
        scene.refresh();
        self.panels.update(scene);
        let others = self.panels.other_runs_on_screen(scene);
        let watched: Vec<RunKey> = std::iter::once(scene.key())
            .chain(others.into_iter().map(|run| scene.record.key(run)))
            .collect();
        if watched != self.watched {
            self.runner.send(Command::Watch(watched.clone()));
            self.watched = watched;
        }
    }

    pub fn send(&mut self, command: Command) {
        let is_edit = match command {
            Command::Change { .. } => !self.scene.in_lesson,
            Command::Revise(_) | Command::Undoable(_) | Command::Undo => true,
            _ => false,
        };
        match command {
            Command::Play | Command::PlayUntil(_) => self.will_play = true,
            Command::Pause | Command::StepBatch | Command::StepEpoch => self.will_play = false,
            _ => {}
        }
        self.edits += u64::from(is_edit);
        self.is_edit_pending |= is_edit;
        self.runner.send(command);
    }

    /// Applies an edit to the selected arm, or forks the arm if rewound. `wrap` can wrap the command, such as to
    /// make it undoable.
    pub fn change(&mut self, edit: Edit, wrap: fn(Command) -> Command) {
        let scene = &mut self.scene;
        // A guided lesson's text refers to its own arms, so the change goes to the selected arm and never makes a fork.
        scene.rewound.take_if(|_| scene.last_epoch.is_some());
        let command = match scene.rewound.and(scene.snapshot()) {
            Some(moment) => {
                scene.actions.push(Action::Tell(Notice::News(
                    "The past is never rewritten, so the change made a new arm.".to_owned(),
                )));
                let name = format!("{}, {}", scene.arm_name(), edit.describe(&moment.settings));
                Command::Revise(scene.record.fork(scene.arm, name, moment, edit, false))
            }
            None => Command::Change {
                arm: scene.key().arm,
                edit,
            },
        };
        scene.send(wrap(command));
    }

    /// `stop` is an epoch to pause at.
    pub fn toggle_play(&mut self, stop: Option<f64>) {
        match self.will_play {
            true => self.send(Command::Pause),
            false => self.play(stop),
        }
    }

    /// Plays until the epoch `stop`, if there is one. A finished experiment gets more epochs.
    pub fn play(&mut self, stop: Option<f64>) {
        let record = self.scene.record.clone();
        if let Some(last) = self.scene.last_epoch {
            if self.scene.may_train() {
                self.send(Command::PlayUntil(last));
            }
            return;
        }
        if record
            .runs
            .iter()
            .all(|run| run.status != Status::Unfinished)
        {
            let epochs = if record.epochs() > 0.0 {
                2.0 * record.epochs()
            } else {
                (50_000.0 / record.inputs.data.rows_per_epoch as f64).ceil()
            };
            for (arm, more) in record
                .experiment
                .arms
                .iter()
                .zip(std::iter::repeat(Overrides::of(Key::Epochs, epochs)))
            {
                more.into_iter().for_each(|more| {
                    self.send(Command::Change {
                        arm: arm.id.clone(),
                        edit: more.into(),
                    })
                });
            }
        }
        self.send(stop.map_or(Command::Play, Command::PlayUntil));
    }
}
