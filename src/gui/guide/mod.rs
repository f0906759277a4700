//! Leads a student through a lesson: which step is open, and what has been done in it.

mod hints;
mod panel;
mod prose;
pub mod report;

use std::sync::Arc;

use rbmscope_lab::experiment::{Experiment, View};
use rbmscope_lab::history::{Record, Status};
use rbmscope_lab::runner::{Command, Latest};

use super::action::{Action, Departure, Focus};
use super::scene::{ByIdentity, Scene};
use super::session::Session;
use crate::lesson::{
    Bookmark, Facts, Lesson, LessonError, Origin, Step, StepText, StepWork, StudentActivity,
};

/// What a step's text depends on: the record, the student's activity, and whether training is done.
type Key = (ByIdentity<Record>, StudentActivity, bool);

pub struct Guide {
    at: Bookmark,
    /// The record at the start of the step. It is `None` while the experiment is still training up to that point.
    began_with: Option<Arc<Record>>,
    /// The prediction chosen in the current attempt at the step, counted from 1.
    guess: Option<usize>,
    reading: Latest<Key, Result<StepText, LessonError>>,
    reports: report::Reports,
    /// The written answers as they were last saved or handed in.
    pub saved_answers: Vec<String>,
}

impl Guide {
    /// `is_saved` is true if the bookmark's answers are already in a file that the user saved.
    pub fn new(at: Bookmark, is_saved: bool) -> Self {
        Self {
            saved_answers: if is_saved {
                at.work.written()
            } else {
                vec![String::new(); at.work.steps.len()]
            },
            at,
            began_with: None,
            guess: None,
            reading: Latest::default(),
            reports: Default::default(),
        }
    }

    fn work(&mut self) -> &mut StepWork {
        &mut Arc::make_mut(&mut self.at.work).steps[self.at.step]
    }

    /// The lesson's name, if the lesson is built in and every step is complete.
    pub fn finished(&self) -> Option<&str> {
        let mut steps = self.at.lesson.steps.iter().zip(&self.at.work.steps);
        let is_done = steps.all(|(step, work)| work.completes(step));
        self.built_in_step()
            .filter(|_| is_done)
            .map(|(name, _)| name)
    }

    pub fn file_name(&self) -> String {
        let [title, name] = [&self.at.lesson.title, &self.at.work.name]
            .map(|text| rbmscope_lab::store::file_stem(text));
        format!("{title}-{name}.html")
    }

    fn awaits_name(&self) -> bool {
        self.at.lesson.seeds_from_name && !self.at.work.is_name_fixed
    }

    /// Leaves the lesson, and keeps its run.
    pub fn end(self, session: &mut Session) {
        (session.scene.in_lesson, session.scene.last_epoch) = (false, None);
        (session.bookmark, session.has_unsaved_answers) = (None, false);
        session.send(Command::Pace(session.scene.pace));
    }

    pub fn start_step_again(&mut self) {
        (self.at.before, self.at.told) = Default::default();
    }

    fn step(&self) -> &Step {
        &self.at.lesson.steps[self.at.step]
    }

    /// The text of the open step, or `None` until it is up to date.
    #[cfg(feature = "internals")]
    pub fn reading(&self) -> Option<&Result<StepText, LessonError>> {
        self.reading
            .value()
            .filter(|_| !self.reading.is_busy() && !self.reports.is_busy())
    }

    pub fn step_to_link(&self) -> (Arc<Lesson>, usize, u64) {
        // Whoever follows the link gets seeds from their own name, so this student's round is left out.
        let round = if self.at.lesson.seeds_from_name {
            0
        } else {
            self.at.round
        };
        (self.at.lesson.clone(), self.at.step, round)
    }

    /// The lesson's name and the index of the open step, if the lesson is built in.
    pub fn built_in_step(&self) -> Option<(&str, usize)> {
        let Origin::BuiltIn(name) = &self.at.lesson.origin else {
            return None;
        };
        Some((name, self.at.step))
    }

    pub fn words(&self) -> String {
        let Some(Ok(StepText {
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
        self.at.step = place;
        self.at.round = round;
        self.start_step_again();
    }

    /// A step's experiment as the lesson defines it, without any arms that the student added.
    pub fn given_experiment(&self, place: usize, round: u64) -> Option<Experiment> {
        self.at.lesson.experiment_of(place, round)
    }

    /// Restarts the step with index `place`. If `keeps_arms` is true, the arms that the student added are kept.
    fn begin_step(&self, place: usize, round: u64, keeps_arms: bool, session: &Session) {
        let Some(mut experiment) = self.at.lesson.experiment_of(place, round) else {
            return;
        };
        let added = session
            .scene
            .record
            .experiment
            .arms
            .iter()
            .skip(experiment.arms.len());
        experiment.arms.extend(
            added
                .filter(|arm| keeps_arms && arm.from.is_none())
                .cloned(),
        );
        let step = Departure::Step {
            place,
            round,
            experiment: Box::new(experiment),
        };
        session.scene.actions.push(Action::Leave(step));
    }

    fn go_to(&mut self, place: usize, session: &mut Session) {
        let is_same_run = self.at.lesson.origin_of(place) == self.at.lesson.origin_of(self.at.step);
        if is_same_run && place > self.at.step {
            self.turn_to(place, self.at.round);
            self.enter(session);
        } else {
            self.begin_step(
                place,
                self.at.round,
                is_same_run && self.at.lesson.hand_in,
                session,
            );
        }
    }

    /// Sets up the scene for the open step. `session` must already be running the step's experiment.
    pub fn enter(&mut self, session: &mut Session) {
        (self.began_with, self.guess, self.reading) = (None, None, Latest::default());
        let scene = &mut session.scene;
        (scene.rewound, scene.enlarged, scene.pinned) = (None, None, Focus::default());
        scene.lens = self.step().lens.unwrap_or(Scene::usual_lens(&scene.record));
        let steps = &self.at.lesson.steps[self.at.lesson.origin_of(self.at.step)..=self.at.step];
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
        (
            session.panels.panes.network.dreams,
            session.panels.panes.slow_motion,
        ) = Default::default();
        let chains = &mut session.panels.panes.landscape.chains;
        *chains = Default::default();
        chains.set(&self.step().chains);
        session.scene.baseline = self.step().rival.clone();
        session.scene.in_lesson = true;
        self.inform(session);
        session.send(Command::Pace(None));
        session.send(Command::PlayUntil(
            self.at.lesson.epoch_before(self.at.step),
        ));
    }

    /// The epoch at which Play should pause, or `None` if the step has no training left to do.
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

    /// Tells the session how far it may train, and gives it the bookmark to include in saves.
    fn inform(&self, session: &mut Session) {
        let task = self
            .reading
            .value()
            .and_then(|reading| reading.as_ref().ok())
            .map(|reading| &reading.task);
        let is_ready = !self.awaits_name()
            && task.is_some_and(|task| task.as_ref().is_none_or(|(_, done)| *done));
        let before = self.at.lesson.epoch_before(self.at.step);
        let last = self
            .step()
            .train_to
            .filter(|_| is_ready)
            .unwrap_or(0.0)
            .max(before);
        session.scene.last_epoch = self.at.lesson.guided.then_some(last);
        session.bookmark = Some(self.at.clone());
        session.has_unsaved_answers = self.at.work.written() != self.saved_answers;
    }

    /// True if the step's task and its training are both finished.
    fn is_over(&self, session: &Session) -> bool {
        let Some(Ok(reading)) = self.reading.value() else {
            return false;
        };
        (reading.outcome.is_some()
            || self.step().outcomes.is_empty() && self.has_reached_its_epoch(session))
            && reading.task.as_ref().is_none_or(|(_, done)| *done)
    }

    pub fn update(&mut self, session: &mut Session) {
        let update = &session.scene.update;
        let rests = session.runner.is_current(update) && !update.playing && !update.working;
        if self.began_with.is_none() && rests {
            self.began_with = Some(session.scene.record.clone());
            session.send(Command::Pace(session.scene.pace));
        }
        self.read(session, rests);
        if rests && !self.reading.is_busy() && !self.awaits_name() && self.is_over(session) {
            self.note_result(session);
        }
        self.take_reports();
        self.inform(session);
    }

    /// Binds the step to its first outcome, so that nothing the student does later can change what it said.
    fn keep_outcome(&mut self, session: &Session) {
        let outcome = self
            .reading
            .value()
            .and_then(|reading| reading.as_ref().ok()?.outcome.as_ref());
        if let Some(outcome) =
            outcome.filter(|outcome| !outcome.is_provisional && self.at.told.is_none())
        {
            self.at.told = Some((
                outcome.clone(),
                session.scene.record.experiment.changes.len(),
            ));
        }
    }

    fn read(&mut self, session: &Session, rests: bool) {
        let Some(began_with) = self.began_with.clone() else {
            return;
        };
        let (scene, panels) = (&session.scene, &session.panels);
        // A lesson speaks of the newest model, even while the timeline is rewound.
        let newest = scene.timeline.last();
        let pinned = scene.pinned.unit.zip(scene.pinned.pixel).zip(newest);
        let activity = StudentActivity {
            dreams: panels.panes.network.dreams,
            saw_slow_motion: panels.panes.slow_motion.seen_to_the_end,
            pinned_switches: pinned.map(|((unit, pixel), snapshot)| snapshot.flips(unit, pixel)),
            pinned_pixel: scene.pinned.pixel,
            image: panels.panes.network.image.clone(),
            estimates: newest
                .map(|model| panels.panes.likelihood.values_for(&scene.key(), model))
                .unwrap_or_default(),
            landscape: newest.and_then(|model| panels.panes.landscape.facts(model)),
        };
        // A step that shows the landscape may speak of it, so its result waits for the map of the newest model.
        let awaits_map = activity.landscape.is_none()
            && self
                .at
                .lesson
                .views_of(self.at.step)
                .contains(&View::Landscape)
            && scene.record.inputs.data.has_rows();
        let is_trained = rests && !awaits_map && self.has_reached_its_epoch(session);
        let key = (ByIdentity(scene.record.clone()), activity, is_trained);
        // A result that has just come must be kept before the next reading starts, or that reading could replace it.
        self.reading.poll(&scene.wake);
        self.keep_outcome(session);
        let at = self.at.clone();
        self.reading.ask(
            key,
            &scene.wake,
            move |(ByIdentity(record), activity, is_trained)| {
                let before = at.before.get_or_init(|| Facts::of_arms(&began_with));
                let told = at.told.as_ref().map(|(outcome, _)| outcome);
                at.lesson.steps[at.step].read(
                    &Facts::of(&record, before, &activity),
                    is_trained,
                    told,
                )
            },
        );
    }
}
