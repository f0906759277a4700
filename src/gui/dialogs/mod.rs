//! Modal dialogs.

mod browse;
pub mod card_picture;
pub mod choices;
mod clipboard;
mod column_list;
mod corrections;
pub mod export;
mod fork;
pub mod gallery;
mod glossary;
pub mod link;
mod parts;
mod path;
pub mod preview;
pub mod save_first;

use std::path::PathBuf;
use std::sync::Arc;

use egui::{Context, Grid, Ui};

pub use self::parts::Answer;
use self::parts::{WIDTH, buttons, modal, question, text_field};
pub use super::action::Dialog;
use rbmscope_core::settings::{Edit, Overrides, Scope, Setting};
use rbmscope_lab::experiment::{Experiment, Revision};
use rbmscope_lab::runner::Wake;

use super::action::{Action, Departure};
use super::file_action::FileAction;
use super::keys;
use super::preferences::Preferences;
use super::scene::Scene;
use crate::lesson::Lesson;

/// A dialog on screen, with its state.
pub enum OpenDialog {
    Keys,
    Glossary(glossary::Glossary),
    Gallery(gallery::Gallery),
    Path(path::PathDialog),
    Link(link::LinkDialog),
    Preview(Box<preview::Preview>),
    Export(Box<export::Export>),
    Fork(Box<fork::ForkDialog>),
    FreshStart(&'static Setting, Overrides),
    Choices,
    Restart,
    Rename(String),
    Remove,
}

impl OpenDialog {
    /// Returns `None` if the dialog needs an open experiment and there is none.
    pub fn new(
        dialog: Dialog,
        context: &Context,
        scene: Option<&Scene>,
        threads: usize,
    ) -> Option<Self> {
        Some(match dialog {
            Dialog::Keys => Self::Keys,
            Dialog::Glossary(clicked) => Self::Glossary(glossary::Glossary {
                clicked,
                search: String::new(),
            }),
            Dialog::Gallery => Self::Gallery(gallery::Gallery::new(threads)),
            Dialog::Path(file_action) => Self::path(file_action, scene),
            Dialog::Preview(experiment, path) => Self::preview(*experiment, path),
            Dialog::Export(offers, place) => Self::Export(Box::new(export::Export::new(
                context, scene?, offers, place,
            ))),
            Dialog::Fork(moment) => Self::Fork(Box::new(fork::ForkDialog::new(scene?, moment))),
            Dialog::FreshStart(setting, overrides) => Self::FreshStart(setting, overrides),
            Dialog::Choices => Self::Choices,
            Dialog::Restart => Self::Restart,
            Dialog::Rename(name) => Self::Rename(name),
        })
    }

    pub fn path(file_action: FileAction, scene: Option<&Scene>) -> Self {
        Self::Path(path::PathDialog::new(file_action, scene))
    }

    /// Opens the link dialog for `step` (a lesson, a step index and a round) or, without one, for the experiment.
    pub fn link(scene: &Scene, step: Option<(Arc<Lesson>, usize, u64)>) -> Self {
        Self::Link(link::LinkDialog::new(scene, step))
    }

    /// Opens the hand-in dialog, with `name` as the suggested file name.
    pub fn hand_in(name: String) -> Self {
        Self::Path(path::PathDialog::named(FileAction::HandIn, name))
    }

    pub fn preview(experiment: Experiment, path: Option<PathBuf>) -> Self {
        Self::Preview(Box::new(preview::Preview::new(experiment, path)))
    }

    /// Describes the dialog for a screen reader.
    pub fn summary(&self) -> Option<String> {
        match self {
            Self::Preview(dialog) => Some(dialog.heading()),
            Self::Link(dialog) => dialog.copy_outcome().map(|(Ok(text) | Err(text))| text),
            _ => None,
        }
    }

    pub fn ui(
        &mut self,
        context: &Context,
        scene: Option<&Scene>,
        preferences: &mut Preferences,
        wake: &Wake,
        busy: bool,
    ) -> Option<Answer> {
        if let Self::Export(dialog) = self
            && dialog.awaits_screenshot(context)
        {
            return None;
        }
        let modal = modal(context, "dialog").show(context, |ui| {
            let width = match self {
                Self::Gallery(_) => gallery::Gallery::WIDTH,
                Self::Preview(_) | Self::Export(_) => 900.0,
                Self::Choices => choices::WIDTH,
                _ => WIDTH,
            };
            ui.set_width(width.min(context.content_rect().width() - 60.0));
            ui.spacing_mut().item_spacing.y = 8.0;
            match (&mut *self, scene) {
                (Self::Keys, _) => key_list(ui),
                (Self::Glossary(glossary), _) => glossary.ui(ui),
                (Self::Gallery(gallery), _) => gallery.ui(ui, wake),
                (Self::Path(dialog), _) => dialog.ui(ui, wake, busy),
                (Self::Link(dialog), _) => dialog.ui(ui, &mut preferences.site),
                (Self::Preview(dialog), _) => dialog.ui(ui, wake, busy),
                (Self::Export(dialog), Some(scene)) => dialog.ui(ui, scene),
                (dialog, Some(scene)) => {
                    dialog.about_experiment(ui, scene).map(|()| Answer::Closed)
                }
                (_, None) => Some(Answer::Closed),
            }
        });
        let dismissed = modal.should_close();
        modal.inner.or(dismissed.then_some(Answer::Closed))
    }

    /// Shows a dialog that acts on the open experiment. Returns `Some` once the user has answered.
    fn about_experiment(&mut self, ui: &mut Ui, scene: &Scene) -> Option<()> {
        let arm = scene.key().arm;
        match self {
            Self::Fork(dialog) => return dialog.ui(ui, scene),
            Self::FreshStart(setting, overrides) => {
                return fresh_start(ui, scene, setting, overrides);
            }
            Self::Choices => return choices::summary(ui, scene),
            Self::Restart => return restart(ui, scene),
            Self::Rename(name) => {
                ui.heading("Rename the arm");
                let entered = text_field(ui, name, "Name");
                if buttons(ui, &["Use this name"]).or(entered.then_some(0))? == 0 {
                    scene.revise(Revision::Rename {
                        arm,
                        name: name.clone(),
                    });
                }
            }
            Self::Remove => {
                question(
                    ui,
                    &format!("Remove “{}”?", scene.arm_name()),
                    "Its results go with it.",
                );
                if buttons(ui, &["Remove it"])? == 0 {
                    scene
                        .actions
                        .push(Action::DiscardResults(Revision::Remove { arm }));
                }
            }
            Self::Keys
            | Self::Glossary(_)
            | Self::Gallery(_)
            | Self::Path(_)
            | Self::Link(_)
            | Self::Preview(_)
            | Self::Export(_) => {}
        }
        Some(())
    }
}

fn key_list(ui: &mut Ui) -> Option<Answer> {
    ui.heading("Keys");
    Grid::new("keys").spacing([24.0, 4.0]).show(ui, |ui| {
        for (key, meaning) in keys::list(ui.ctx()) {
            ui.strong(key);
            ui.label(meaning);
            ui.end_row();
        }
    });
    ui.button("Close").clicked().then_some(Answer::Closed)
}

fn fresh_start(
    ui: &mut Ui,
    scene: &Scene,
    setting: &'static Setting,
    overrides: &Overrides,
) -> Option<()> {
    let change = Edit::from(overrides.clone()).describe(&scene.settings());
    let title = format!("Changing “{}” needs a fresh start", setting.label);
    if setting.scope == Scope::Shared {
        question(
            ui,
            &title,
            &format!("{change} applies to every arm. Restarting throws away the results so far."),
        );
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
            scene.revise(Revision::Add {
                name: format!("{}, {change}", scene.arm_name()),
                overrides: all,
            });
        }
        1 => {
            let revision = Revision::SetStart {
                arm: Some(scene.key().arm),
                overrides: overrides.clone(),
            };
            scene.actions.push(Action::DiscardResults(revision));
        }
        _ => {}
    }
    Some(())
}

fn restart(ui: &mut Ui, scene: &Scene) -> Option<()> {
    let record = scene.record.clone();
    let mut experiment = record.experiment.as_ref().clone();
    let has_changes = record.plans.iter().any(|plan| !plan.steps.is_empty());
    question(
        ui,
        "Train again from the start?",
        "The results so far are thrown away.",
    );
    let choices: &[&str] = if has_changes {
        &["Replay the changes", "Start with the latest settings"]
    } else {
        &["Restart now"]
    };
    let choice = buttons(ui, choices)?;
    if has_changes && choice == 1 {
        let shared = experiment.shared_settings();
        let starts = record
            .plans
            .iter()
            .map(|plan| plan.settings_at(u64::MAX).differences_from(&shared));
        experiment
            .revise(Revision::Flatten(starts.collect()))
            .unwrap_or_else(|error| scene.trouble(error));
    }
    scene.actions.extend(
        (choice < choices.len()).then(|| Action::Leave(Departure::Restart(Box::new(experiment)))),
    );
    Some(())
}
