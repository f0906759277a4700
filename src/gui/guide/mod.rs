//! Leads a student through a lesson: which step is open, and what has been done in it.

mod deeds;
mod panel;

use std::sync::Arc;

use super::action::{Action, Departure, Focus};
use super::scene::Same;
use super::session::Session;
use crate::experiment::Experiment;
use crate::history::{Record, Status};
use crate::lesson::{Doings, Facts, Lesson, LessonError, Origin, Reading, Step};
use crate::runner::{Command, Latest};

/// The record, the student's doings, and whether training is done.
type Key = (Same<Record>, Doings, bool);

pub struct Guide {
    lesson: Arc<Lesson>,
    place: usize,
    /// How often other seeds have been asked for.
    round: u64,
    progress: Progress,
    guess: Option<usize>,
    reading: Latest<Key, Result<Reading, LessonError>>,
}

enum Progress {
    /// The step's experiment is being trained to where the step begins.
    CatchingUp,
    /// With the record as the step began.
    Begun(Arc<Record>),
}

impl Guide {
    pub fn new(lesson: Lesson, place: usize, round: u64) -> Self {
        Self {
            lesson: Arc::new(lesson),
            place,
            round,
            progress: Progress::CatchingUp,
            guess: None,
            reading: Latest::default(),
        }
    }

    fn step(&self) -> &Step {
        &self.lesson.steps[self.place]
    }

    /// What is on screen, once it is up to date.
    #[cfg(feature = "internals")]
    pub fn reading(&self) -> Option<&Result<Reading, LessonError>> {
        self.reading.value().filter(|_| !self.reading.is_busy())
    }

    pub fn step_to_link(&self) -> (Arc<Lesson>, usize, u64) {
        (self.lesson.clone(), self.place, self.round)
    }

    /// The lesson's name, and the open step.
    pub fn built_in_step(&self) -> Option<(&str, usize)> {
        let Origin::BuiltIn(name) = &self.lesson.origin else {
            return None;
        };
        Some((name, self.place))
    }

    pub fn words(&self) -> String {
        let Some(Ok(Reading {
            say, task, outcome, ..
        })) = self.reading.value()
        else {
            return String::new();
        };
        let parts = [
            Some(say),
            task.as_ref().map(|(say, _)| say),
            outcome.as_ref().map(|told| &told.say),
        ];
        parts
            .into_iter()
            .flatten()
            .fold(self.step().title.clone(), |words, part| {
                format!("{words}\n{}", part.replace('*', ""))
            })
    }

    /// Moves to a step whose experiment has been loaded.
    pub fn turn_to(&mut self, place: usize, round: u64) {
        self.place = place;
        self.round = round;
    }

    /// A step's experiment, without the student's arms.
    pub fn given_experiment(&self, place: usize, round: u64) -> Option<Experiment> {
        self.lesson.experiment_of(place, round)
    }

    /// Does the step again with new random numbers. Arms that the student added come along.
    fn try_other_seeds(&self, session: &mut Session) {
        let round = self.round + 1;
        let Some(mut experiment) = self.lesson.experiment_of(self.place, round) else {
            return;
        };
        let added = session
            .scene
            .record
            .experiment
            .arms
            .iter()
            .skip(experiment.arms.len());
        experiment
            .arms
            .extend(added.filter(|arm| arm.from.is_none()).cloned());
        let step = Departure::Step {
            place: self.place,
            round,
            experiment: Box::new(experiment),
        };
        session.scene.actions.push(Action::Leave(step));
    }

    fn go_to(&mut self, place: usize, session: &mut Session) {
        let goes_on =
            place > self.place && self.lesson.origin_of(place) == self.lesson.origin_of(self.place);
        if goes_on {
            self.place = place;
            self.enter(session);
        } else if let Some(experiment) = self.lesson.experiment_of(place, self.round) {
            let step = Departure::Step {
                place,
                round: self.round,
                experiment: Box::new(experiment),
            };
            session.scene.actions.push(Action::Leave(step));
        }
    }

    /// Sets the scene for the step, in a session on its experiment.
    pub fn enter(&mut self, session: &mut Session) {
        (self.progress, self.guess, self.reading) = (Progress::CatchingUp, None, Latest::default());
        let scene = &mut session.scene;
        (scene.rewound, scene.enlarged, scene.pinned) = (None, None, Focus::default());
        let steps = &self.lesson.steps[self.lesson.origin_of(self.place)..=self.place];
        let is_students_own = steps[0]
            .experiment
            .as_ref()
            .is_some_and(|given| scene.arm >= given.arms.len());
        let earlier = steps
            .iter()
            .rev()
            .find_map(|step| step.arm.clone())
            .filter(|_| !is_students_own);
        if let Some(arm) = self.step().arm.clone().or(earlier) {
            scene.selected.arm = arm;
        }
        (session.panels.network.dreams, session.panels.slow_motion) = Default::default();
        session.scene.in_lesson = true;
        session.send(Command::Pace(None));
        session.send(Command::PlayUntil(self.lesson.epoch_before(self.place)));
    }

    /// Where Play stops, while the step has training left to do.
    pub fn stop_for(&self, session: &Session) -> Option<f64> {
        self.step()
            .train_to
            .filter(|_| !self.has_reached_its_epoch(session))
    }

    fn has_reached_its_epoch(&self, session: &Session) -> bool {
        let update = &session.scene.update;
        let is_over = || {
            update
                .record
                .runs
                .iter()
                .all(|run| run.status != Status::Unfinished)
        };
        self.step()
            .train_to
            .is_none_or(|epoch| update.epoch >= epoch || is_over())
    }

    pub fn update(&mut self, session: &mut Session) {
        let update = &session.scene.update;
        let rests = session.runner.is_current(update) && !update.playing && !update.working;
        if matches!(self.progress, Progress::CatchingUp) && rests {
            self.progress = Progress::Begun(session.scene.record.clone());
            session.send(Command::Pace(session.scene.pace));
        }
        let Progress::Begun(before) = &self.progress else {
            return;
        };
        let (scene, panels) = (&session.scene, &session.panels);
        let pinned = scene
            .pinned
            .unit
            .zip(scene.pinned.pixel)
            .zip(scene.snapshot());
        let doings = Doings {
            dreams: panels.network.dreams,
            saw_slow_motion: panels.slow_motion.seen_to_the_end,
            pinned_switches: pinned.map(|((unit, pixel), snapshot)| snapshot.flips(unit, pixel)),
            estimates: panels.likelihood.latest_values(),
        };
        let key = (
            Same(scene.record.clone()),
            doings,
            rests && self.has_reached_its_epoch(session),
        );
        let (lesson, place, before) = (self.lesson.clone(), self.place, before.clone());
        self.reading.update(
            key,
            &scene.wake,
            move |(Same(record), doings, is_trained)| {
                lesson.steps[place].read(&Facts::of(&record, &before, &doings), is_trained)
            },
        );
    }
}
