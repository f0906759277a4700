//! An open experiment: its training threads, its scene and its panels.

use std::time::{Duration, Instant};

use super::layout::Panels;
use super::scene::{Action, Notice, Scene};
use crate::experiment::{Edit, Overrides};
use crate::history::{Record, RunKey, Status};
use crate::runner::{Command, Event, Options, Runner, Wake};

/// Results that took less than this to make, of an experiment that nobody altered, are not worth a question.
const WORTH_KEEPING: Duration = Duration::from_secs(120);

pub struct Session {
    pub runner: Runner,
    pub scene: Scene,
    /// Whether someone has altered the experiment since it was opened or saved.
    pub edited: bool,
    /// The time spent training since then.
    pub worked: Duration,
    last_update: Instant,
    watched: Vec<RunKey>,
    pub panels: Box<Panels>,
}

impl Session {
    pub fn new(record: Record, options: Options, wake: &Wake) -> std::io::Result<Self> {
        let scene = Scene::new(record.clone().into(), wake.clone());
        let runner = Runner::start(record, options, wake.clone())?;
        runner.send(Command::Pace(scene.pace));
        let (worked, last_update) = (Duration::ZERO, Instant::now());
        Ok(Self { runner, scene, edited: false, worked, last_update, watched: Vec::new(), panels: Box::default() })
    }

    pub fn has_unsaved_work(&self) -> bool {
        // A lesson's runs are made again in seconds.
        !self.scene.in_lesson && (self.edited || self.worked > WORTH_KEEPING)
    }

    /// Takes in what the training threads have to say.
    pub fn listen(&mut self) {
        let scene = &mut self.scene;
        for event in self.runner.events.try_iter() {
            match event {
                Event::Refused(reason) => scene.trouble(reason),
                Event::Added(ref arm) | Event::Branched(ref arm) => {
                    (scene.selected.arm, scene.rewound) = (arm.clone(), None);
                    if matches!(event, Event::Branched(_)) {
                        let news = "Earlier seeds were already past this epoch, so the change made a new arm.";
                        scene.actions.push(Action::Tell(Notice::News(news.to_owned())));
                    }
                }
            }
        }
        if let Ok(update) = self.runner.updates.try_recv() {
            let elapsed = std::mem::replace(&mut self.last_update, Instant::now()).elapsed();
            self.worked += if update.working && scene.update.working { elapsed } else { Duration::ZERO };
            let (before, now) = (scene.record.stopped(), update.record.stopped());
            now.iter()
                .filter(|sentence| !before.contains(sentence))
                .take(1)
                .for_each(|sentence| scene.trouble(format!("{sentence}.")));
            scene.update = update;
        }
        scene.refresh();
        self.panels.update(scene);
        let other = self.panels.other_run_on_screen(scene);
        let watched: Vec<RunKey> = std::iter::once(scene.key()).chain(other.map(|run| scene.record.key(run))).collect();
        if watched != self.watched {
            self.runner.send(Command::Watch(watched.clone()));
            self.watched = watched;
        }
    }

    pub fn send(&mut self, command: Command) {
        self.edited |= matches!(command, Command::Change { .. } | Command::Revise(_) | Command::Refined { .. });
        self.runner.send(command);
    }

    pub fn change(&mut self, edit: Edit) {
        let scene = &mut self.scene;
        match scene.rewound.and(scene.snapshot()).cloned() {
            Some(moment) => {
                scene.fork(format!("{}, {}", scene.arm_name(), edit.describe(&moment.settings)), &moment, edit, false);
                scene.actions.push(Action::Tell(Notice::News(
                    "The past is never rewritten, so the change made a new arm.".to_owned(),
                )));
            }
            None => scene.send(Command::Change { arm: scene.key().arm, edit }),
        }
    }

    /// `stop` is an epoch to pause at.
    pub fn toggle_play(&mut self, stop: Option<f64>) {
        let record = self.scene.record.clone();
        if self.scene.update.playing {
            return self.send(Command::Pause);
        }
        if record.runs.iter().all(|run| run.status != Status::Unfinished) {
            let epochs = if record.epochs() > 0.0 {
                2.0 * record.epochs()
            } else {
                (50_000.0 / record.inputs.data.train.len() as f64).ceil()
            };
            for (arm, more) in record.experiment.arms.iter().zip(std::iter::repeat(Overrides::of("epochs", epochs))) {
                more.into_iter().for_each(|more| self.send(Command::Change { arm: arm.id.clone(), edit: more.into() }));
            }
        }
        self.send(stop.map_or(Command::Play, Command::PlayUntil));
    }
}
