//! Makes a link to the open experiment or step, and copies it.

use std::sync::Arc;

use egui::{Label, RichText, Role, TextEdit, Ui};
use serde::{Deserialize, Serialize};

use super::parts::{Answer, question};
use crate::experiment::Experiment;
use crate::gui::scene::Scene;
use crate::gui::widgets::named;
use crate::lesson::Lesson;
use crate::platform;
use crate::runner::Background;
use crate::store::link::{self, Showing};
use crate::train::Inputs;

/// Some mail programs and course pages cut a longer address.
const SAFE_LETTERS: usize = 8000;

#[derive(Serialize, Deserialize)]
enum Subject {
    Step(Arc<Lesson>, usize, u64),
    Experiment(Box<Experiment>, Inputs, Showing),
}

pub struct LinkDialog {
    is_lesson: bool,
    left_behind: Vec<String>,
    work: Background<String>,
    fragment: Option<Result<String, String>>,
    /// What is on the clipboard.
    copied: String,
}

impl LinkDialog {
    pub fn new(scene: &Scene, step: Option<(Arc<Lesson>, usize, u64)>) -> Self {
        let record = &scene.record;
        let is_lesson = step.is_some();
        let subject = match step {
            Some((lesson, place, round)) => Subject::Step(lesson, place, round),
            None => {
                let experiment = Experiment {
                    view: scene.tab,
                    pace: scene.pace,
                    ..record.experiment.as_ref().clone()
                };
                Subject::Experiment(experiment.into(), record.inputs.clone(), scene.showing())
            }
        };
        let work = Background::spawn_unreported(&scene.wake, subject, |subject, control| {
            control.give(match subject {
                Subject::Step(lesson, place, round) => lesson.link(place, round)?,
                Subject::Experiment(experiment, inputs, showing) => {
                    link::of_experiment(&experiment, &inputs, showing)?
                }
            });
            Ok(())
        });
        Self {
            is_lesson,
            left_behind: link::data_left_behind(&record.experiment),
            work,
            fragment: None,
            copied: String::new(),
        }
    }

    /// `site` is the user's preference, for a program that is not running on one.
    pub fn ui(&mut self, ui: &mut Ui, site: &mut String) -> Option<Answer> {
        let detail = match self.is_lesson {
            true => {
                "It opens this lesson at this step, in a browser or pasted into the desktop program."
            }
            false => {
                "It trains this experiment again, with every change and mask, in a browser or pasted into the desktop program."
            }
        };
        question(ui, "Copy link", detail);
        let own_site = platform::own_site();
        if own_site.is_none() {
            ui.label(
                "For a link that opens in a browser, give the address of a site: the script web/build makes one for any web host. \
                 Without one, students paste the link on this program's window.",
            );
            let field = TextEdit::singleline(site)
                .hint_text("https://…")
                .desired_width(f32::INFINITY);
            named(ui.add(field), Role::TextInput, "Site");
        }
        if let Some(outcome) = self.work.poll() {
            self.fragment = Some(outcome.map_err(|error| error.to_string()));
        }
        let address = match &self.fragment {
            Some(Ok(fragment)) => link::address(own_site.as_ref().unwrap_or(site), fragment),
            Some(Err(trouble)) => {
                ui.colored_label(ui.visuals().error_fg_color, trouble);
                return ui.button("Close").clicked().then_some(Answer::Closed);
            }
            None => {
                ui.spinner();
                return None;
            }
        };
        self.describe(ui, &address);
        let buttons = ui.horizontal(|ui| {
            [
                ui.button("Close").clicked(),
                ui.button("Copy again").clicked(),
            ]
        });
        // Safari lets a page copy only during a click.
        if buttons.inner.contains(&true) || self.copied != address {
            ui.ctx().copy_text(address.clone());
            self.copied = address;
        }
        buttons.inner[0].then_some(Answer::Closed)
    }

    fn describe(&self, ui: &mut Ui, address: &str) {
        ui.add(Label::new(RichText::new(format!("{address:.200}")).monospace()).truncate());
        ui.strong(format!("Copied: {} letters.", address.len()));
        let warn =
            |ui: &mut Ui, text: String| _ = ui.colored_label(ui.visuals().warn_fg_color, text);
        if address.len() > SAFE_LETTERS {
            warn(
                ui,
                "Some mail programs cut a link this long. An archive always arrives whole."
                    .to_owned(),
            );
        }
        if !self.left_behind.is_empty() {
            let names = self.left_behind.join(" and ");
            warn(
                ui,
                format!("Your data is not in it. Whoever opens it is asked for {names}."),
            );
        }
    }
}
