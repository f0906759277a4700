//! An open experiment: its training threads, its scene, and the layout of its panels.

use std::time::{Duration, Instant};

use egui::{CentralPanel, Frame, Margin, Panel, Ui};

use super::panels::{Arms, SettingsPanel, Timeline};
use super::scene::{Action, Notice, Pane, Scene, Tab};
use super::views::{Compare, Curves, Filters, Histograms, Inspector, Likelihood, MaskView, SamplesView, Table, Wiring};
use super::widgets::{place, segmented};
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
    panels: Box<Panels>,
}

#[derive(Default)]
struct Panels {
    arms: Arms,
    settings: SettingsPanel,
    timeline: Timeline,
    filters: Filters,
    mask: MaskView,
    samples: SamplesView,
    curves: Curves,
    histograms: Histograms,
    inspector: Inspector,
    compare: Compare,
    table: Table,
    wiring: Wiring,
    likelihood: Likelihood,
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
        self.edited || self.worked > WORTH_KEEPING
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
        let other = self.panels.compare.other_run(scene).filter(|_| scene.tab == Tab::Compare);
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

    pub fn toggle_play(&mut self) {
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
        self.send(Command::Play);
    }

    pub fn ui(&mut self, ui: &mut Ui) {
        let (panels, scene) = (&mut *self.panels, &mut self.scene);
        let page = Frame::new().fill(ui.visuals().extreme_bg_color).inner_margin(Margin::symmetric(12, 8));
        panels.curves.update(scene);
        panels.likelihood.update();
        Panel::bottom("timeline").show(ui, |ui| panels.timeline.ui(ui, scene));
        if let Some(pane) = scene.enlarged {
            CentralPanel::default().frame(page).show(ui, |ui| panels.pane(ui, scene, pane));
            return;
        }
        Panel::left("settings").default_size(264.0).size_range(256.0..=420.0).show(ui, |ui| {
            egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
                panels.arms.ui(ui, scene, &panels.curves);
                panels.settings.ui(ui, scene);
            });
        });
        let (width, widest) = (0.36 * ui.available_width(), (ui.available_width() - 440.0).max(330.0));
        Panel::right("curves").frame(page).default_size(width).size_range(330.0..=widest).show(ui, |ui| {
            let accuracy = if scene.record.inputs.data.classes > 0 { 1.0 } else { 0.3 };
            panels.stack(
                ui,
                scene,
                &[(Pane::Nll, 1.25), (Pane::Accuracy, accuracy), (Pane::Links, 1.0), (Pane::Histogram, 0.8)],
            );
        });
        CentralPanel::default().frame(page).show(ui, |ui| panels.centre(ui, scene));
    }
}

impl Panels {
    fn centre(&mut self, ui: &mut Ui, scene: &mut Scene) {
        ui.horizontal(|ui| {
            let tabs = [
                (Tab::Watch, "Watch", "The filters, the mask and the samples of the selected run."),
                (Tab::Compare, "Side by side", "Two arms, or two moments of one, and their difference."),
                (Tab::Table, "Table", "Every arm's figures over its seeds, and sweeps of one setting."),
                (Tab::Wiring, "Paint wiring", "Paint a stencil or one unit's links; load, save and reuse masks."),
                (
                    Tab::Likelihood,
                    "Likelihood",
                    "Every estimator of the NLL on this moment, and where the probability lies.",
                ),
            ];
            segmented(ui, &mut scene.tab, &tabs);
        });
        if scene.tab == Tab::Watch && !scene.record.experiment.about.is_empty() {
            ui.weak(&scene.record.experiment.about);
        }
        ui.separator();
        match (scene.tab, scene.snapshot().cloned()) {
            (Tab::Table, _) => self.table.ui(ui, scene),
            (Tab::Watch, Some(snapshot)) if scene.pinned != Default::default() => {
                let (mut above, mut below) =
                    ui.available_rect_before_wrap().split_top_bottom_at_y(ui.max_rect().bottom() - Inspector::HEIGHT);
                (above.max.y, below.min.y) = (above.max.y - 4.0, below.min.y + 4.0);
                place(ui, above, "above", |ui| self.stack(ui, scene, &[(Pane::Filters, 1.0), (Pane::Mask, 0.65)]));
                place(ui, below, "inspector", |ui| self.inspector.ui(ui, scene, &snapshot));
            }
            (Tab::Watch, Some(_)) => {
                self.stack(ui, scene, &[(Pane::Filters, 1.0), (Pane::Mask, 0.52), (Pane::Samples, 0.42)])
            }
            (Tab::Compare, Some(snapshot)) => self.compare.ui(ui, scene, &snapshot),
            (Tab::Wiring, Some(snapshot)) => self.wiring.ui(ui, scene, &snapshot),
            (Tab::Likelihood, Some(snapshot)) => self.likelihood.ui(ui, scene, &snapshot),
            (_, None) => waiting(ui, scene),
        }
    }

    /// Shares the height out by weight.
    fn stack(&mut self, ui: &mut Ui, scene: &mut Scene, panes: &[(Pane, f32)]) {
        const GAP: f32 = 8.0;
        let mut rest = ui.available_rect_before_wrap();
        ui.expand_to_include_rect(rest);
        let unit =
            (rest.height() - GAP * (panes.len() - 1) as f32) / panes.iter().map(|(_, weight)| weight).sum::<f32>();
        for &(pane, weight) in panes {
            place(ui, rest.with_max_y(rest.top() + weight * unit), pane, |ui| self.pane(ui, scene, pane));
            rest.min.y += weight * unit + GAP;
        }
    }

    fn pane(&mut self, ui: &mut Ui, scene: &mut Scene, pane: Pane) {
        match (pane, scene.snapshot().cloned()) {
            (Pane::Nll, _) => self.curves.nll(ui, scene),
            (Pane::Accuracy, _) => self.curves.accuracy(ui, scene),
            (Pane::Links, _) => self.curves.links(ui, scene),
            (Pane::Histogram, Some(snapshot)) => self.histograms.ui(ui, scene, &snapshot),
            (Pane::Filters, Some(snapshot)) => self.filters.ui(ui, scene, &snapshot),
            (Pane::Mask, Some(snapshot)) => self.mask.ui(ui, scene, &snapshot),
            (Pane::Samples, Some(snapshot)) => self.samples.ui(ui, scene, &snapshot),
            (_, None) => waiting(ui, scene),
        }
    }
}

fn waiting(ui: &mut Ui, scene: &Scene) {
    ui.weak(match &scene.record.runs[scene.run].status {
        Status::Stopped(reason) => format!("This run stopped, and none of its moments were kept: {reason}."),
        _ => "This run has not begun. Seeds train in waves, and its turn will come.".to_owned(),
    });
}
