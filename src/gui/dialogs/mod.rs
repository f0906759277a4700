//! Questions that need an answer before anything else is done.

mod browse;
mod corrections;
mod export;
mod fork;
mod gallery;
mod path;
mod preview;
pub mod save_first;

use std::path::PathBuf;
use std::sync::Arc;

use egui::{Context, Grid, Key, Modal, Role, TextEdit, Ui};

use super::files::Errand;
use super::keys;
use super::offers::Offer;
use super::scene::{Action, Departure, Scene};
use super::widgets::named;
use crate::experiment::{Experiment, Overrides, Revision, Scope, Setting};
use crate::runner::Wake;
use crate::train::Snapshot;

const WIDTH: f32 = 520.0;

pub enum Dialog {
    Keys,
    Gallery(gallery::Gallery),
    Path(path::PathDialog),
    Preview(Box<preview::Preview>),
    Export(Box<export::Export>),
    Fork(Box<fork::ForkDialog>),
    /// A setting that cannot change mid-run was given a new value.
    FreshStart(&'static Setting, Overrides),
    Restart,
    Rename(String),
    Remove,
}

pub enum Answer {
    Closed,
    Path(Errand, PathBuf),
    StopOpening,
    Leave(Departure),
}

impl Dialog {
    pub fn open() -> Self {
        Self::Path(path::PathDialog::new(Errand::Open, None))
    }

    pub fn gallery(threads: usize) -> Self {
        Self::Gallery(gallery::Gallery::new(threads))
    }

    pub fn path(errand: Errand, scene: &Scene) -> Self {
        Self::Path(path::PathDialog::new(errand, Some(scene)))
    }

    pub fn preview(experiment: Experiment, path: Option<PathBuf>) -> Self {
        Self::Preview(Box::new(preview::Preview::new(experiment, path)))
    }

    /// `place` is where the view is on the screen.
    pub fn export(context: &Context, scene: &Scene, offers: Vec<Offer>, place: egui::Rect) -> Self {
        Self::Export(Box::new(export::Export::new(context, scene, offers, place)))
    }

    pub fn fork(scene: &Scene, moment: Arc<Snapshot>) -> Self {
        Self::Fork(Box::new(fork::ForkDialog::new(scene, moment)))
    }

    pub fn ui(&mut self, context: &Context, scene: Option<&mut Scene>, wake: &Wake, busy: bool) -> Option<Answer> {
        if let Self::Export(dialog) = self
            && dialog.awaits_screenshot(context)
        {
            return None;
        }
        let modal = modal(context, "dialog").show(context, |ui| {
            let width = match self {
                Self::Gallery(_) => gallery::Gallery::WIDTH,
                Self::Preview(_) | Self::Export(_) => 900.0,
                _ => WIDTH,
            };
            ui.set_width(width.min(context.content_rect().width() - 60.0));
            ui.spacing_mut().item_spacing.y = 8.0;
            match (&mut *self, scene) {
                (Self::Keys, _) => key_list(ui),
                (Self::Gallery(gallery), _) => gallery.ui(ui, wake),
                (Self::Path(dialog), _) => dialog.ui(ui, wake, busy),
                (Self::Preview(dialog), _) => dialog.ui(ui, wake, busy),
                (Self::Export(dialog), Some(scene)) => dialog.ui(ui, scene),
                (dialog, Some(scene)) => dialog.about_experiment(ui, scene).map(|()| Answer::Closed),
                (_, None) => Some(Answer::Closed),
            }
        });
        let dismissed = modal.should_close();
        modal.inner.or(dismissed.then_some(Answer::Closed))
    }

    /// Returns `Some` when it is answered.
    fn about_experiment(&mut self, ui: &mut Ui, scene: &mut Scene) -> Option<()> {
        let arm = scene.key().arm;
        match self {
            Self::Fork(dialog) => return dialog.ui(ui, scene),
            Self::FreshStart(setting, overrides) => return fresh_start(ui, scene, setting, overrides),
            Self::Restart => return restart(ui, scene),
            Self::Rename(name) => {
                ui.heading("Rename the arm");
                let entered = text_field(ui, name, "Name");
                if buttons(ui, &["Use this name"]).or(entered.then_some(0))? == 0 {
                    scene.revise(Revision::Rename { arm, name: name.clone() });
                }
            }
            Self::Remove => {
                question(ui, &format!("Remove “{}”?", scene.arm_name()), "Its results go with it.");
                if buttons(ui, &["Remove it"])? == 0 {
                    scene.actions.push(Action::DiscardResults(Revision::Remove { arm }));
                }
            }
            Self::Keys | Self::Gallery(_) | Self::Path(_) | Self::Preview(_) | Self::Export(_) => {}
        }
        Some(())
    }
}

fn modal(context: &Context, name: &str) -> Modal {
    let frame = egui::Frame::popup(&context.global_style()).inner_margin(16.0);
    Modal::new(egui::Id::unique(name)).frame(frame)
}

fn key_list(ui: &mut Ui) -> Option<Answer> {
    ui.heading("Keys");
    Grid::new("keys").spacing([24.0, 4.0]).show(ui, |ui| {
        for (key, meaning) in keys::LIST {
            ui.strong(*key);
            ui.label(*meaning);
            ui.end_row();
        }
    });
    ui.button("Close").clicked().then_some(Answer::Closed)
}

fn fresh_start(ui: &mut Ui, scene: &mut Scene, setting: &'static Setting, overrides: &Overrides) -> Option<()> {
    let change = crate::experiment::Edit::from(overrides.clone()).describe(&scene.settings());
    let title = format!("Changing “{}” needs a fresh start", setting.label);
    if setting.scope == Scope::Shared {
        question(ui, &title, &format!("{change} applies to every arm. Restarting throws away the results so far."));
        if buttons(ui, &["Restart every arm"])? == 0 {
            scene.restart_with(overrides.clone());
        }
        return Some(());
    }
    question(
        ui,
        &title,
        &format!(
            "{change} cannot happen mid-run. A new arm keeps the results so far; restarting throws away this arm's."
        ),
    );
    match buttons(ui, &["Start a new arm", "Restart this arm"])? {
        0 => {
            let mut all = scene.as_overrides();
            all.merge(overrides);
            scene.revise(Revision::Add { name: format!("{}, {change}", scene.arm_name()), overrides: all });
        }
        1 => {
            let revision = Revision::SetStart { arm: Some(scene.key().arm), overrides: overrides.clone() };
            scene.actions.push(Action::DiscardResults(revision));
        }
        _ => {}
    }
    Some(())
}

fn restart(ui: &mut Ui, scene: &mut Scene) -> Option<()> {
    let record = scene.record.clone();
    let mut experiment = record.experiment.as_ref().clone();
    let has_changes = record.plans.iter().any(|plan| !plan.steps.is_empty());
    question(ui, "Train again from the start?", "The results so far are thrown away.");
    let choices: &[&str] =
        if has_changes { &["Replay the changes", "Start with the latest settings"] } else { &["Restart now"] };
    let choice = buttons(ui, choices)?;
    if has_changes && choice == 1 {
        let shared = experiment.shared_settings();
        let starts = record.plans.iter().map(|plan| plan.settings_at(u64::MAX).differences_from(&shared));
        experiment.revise(Revision::Flatten(starts.collect())).unwrap_or_else(|error| scene.trouble(error));
    }
    scene.actions.extend((choice < choices.len()).then(|| Action::Leave(Departure::Restart(Box::new(experiment)))));
    Some(())
}

fn question(ui: &mut Ui, title: &str, detail: &str) {
    ui.heading(title);
    ui.label(detail);
}

/// The place of the button that was clicked; Cancel comes after the others.
fn buttons(ui: &mut Ui, names: &[&str]) -> Option<usize> {
    let clicks = ui.horizontal(|ui| {
        names
            .iter()
            .chain(&["Cancel"])
            .enumerate()
            .map(|(place, name)| ui.add(egui::Button::new(*name).selected(place == 0)).clicked())
            .collect::<Vec<bool>>()
    });
    clicks.inner.into_iter().position(|clicked| clicked)
}

/// Stands in place of a dialog's buttons while what they asked for is being opened.
fn opening(ui: &mut Ui) -> Option<Answer> {
    let stopped = ui.horizontal(|ui| {
        ui.spinner();
        ui.button("Stop opening").clicked()
    });
    stopped.inner.then_some(Answer::StopOpening)
}

/// A field that takes the keyboard with its text selected. Returns whether Enter was pressed in it.
fn text_field(ui: &mut Ui, text: &mut String, name: &str) -> bool {
    let mut output = TextEdit::singleline(text).desired_width(ui.available_width()).show(ui);
    let response = named(output.response.response, Role::TextInput, name);
    // The theme's own outline is white, like selected text, and would be lost on a light dialog.
    ui.painter().rect_stroke(response.rect, 4.0, (1.0, super::theme::ACCENT), egui::StrokeKind::Inside);
    let entered = response.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
    if !response.lost_focus() && ui.memory(|memory| memory.focused().is_none()) && !egui::Popup::is_any_open(ui.ctx()) {
        response.request_focus();
        output.state.cursor.set_char_range(Some(egui::text::CCursorRange::select_all(&output.galley)));
        output.state.store(ui.ctx(), response.id);
    }
    entered
}
