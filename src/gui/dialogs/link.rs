//! Makes a link to the open experiment or step, and copies it.

use std::sync::Arc;

use egui::{Label, RichText, Role, TextEdit, Ui};
use rbmscope_core::train::Inputs;
use rbmscope_lab::experiment::Experiment;
use rbmscope_lab::runner::{Background, Control, Job};
use rbmscope_lab::store::link::{self, ScreenState};
use rbmscope_lab::transfer::by_identity;
use serde::{Deserialize, Serialize};

use super::clipboard::Copying;
use super::parts::{Answer, question};
use crate::gui::scene::Scene;
use crate::gui::system::Clipping;
use crate::gui::widgets::named;
use crate::lesson::Lesson;

/// Some mail programs and course pages truncate URLs longer than this.
const SAFE_LETTERS: usize = 8000;

#[derive(Serialize, Deserialize)]
pub enum LinkTarget {
    Step(Arc<Lesson>, usize, u64),
    Experiment(
        Box<Experiment>,
        #[serde(with = "by_identity")] Inputs,
        Box<ScreenState>,
    ),
}

pub struct LinkDialog {
    is_lesson: bool,
    left_behind: Vec<String>,
    work: Background<String>,
    fragment: Option<Result<String, String>>,
    stops_early: bool,
    /// The address that was last given to the clipboard.
    copied: Option<(String, Copying)>,
}

impl LinkDialog {
    pub fn new(scene: &Scene, step: Option<(Arc<Lesson>, usize, u64)>) -> Self {
        let record = &scene.record;
        let is_lesson = step.is_some();
        let subject = match step {
            Some((lesson, place, round)) => LinkTarget::Step(lesson, place, round),
            None => {
                let experiment = Experiment {
                    view: scene.tab,
                    pace: scene.pace,
                    ..record.experiment.as_ref().clone()
                };
                LinkTarget::Experiment(
                    experiment.into(),
                    record.inputs.clone(),
                    scene.showing().into(),
                )
            }
        };
        let work = Background::spawn_unreported(&scene.wake, subject, MakeLink);
        Self {
            is_lesson,
            left_behind: link::data_left_behind(&record.experiment),
            work,
            fragment: None,
            stops_early: !is_lesson && !scene.showing().paused_at.is_empty(),
            copied: None,
        }
    }

    /// `site` is the base URL from the user's preferences. It is used unless the program is running on a website.
    pub fn ui(&mut self, ui: &mut Ui, site: &mut String) -> Option<Answer> {
        let detail = match self.is_lesson {
            true => {
                "It opens this lesson at this step, in a browser or pasted into the desktop program."
            }
            false if self.stops_early => {
                "It trains this experiment again as far as you have, with every change and mask, in a browser or pasted into the desktop program."
            }
            false => {
                "It trains this experiment again, with every change and mask, in a browser or pasted into the desktop program."
            }
        };
        question(ui, "Copy link", detail);
        let own_site = crate::gui::system::own_site();
        if own_site.is_none() {
            ui.label(
                "Students who have this program paste the link on its window. For students with only a browser, \
                 put rbmscope's site on a web host, as the guide to teaching explains, and type its address here.",
            );
            let field = TextEdit::singleline(site)
                .id_salt("site")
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
        let is_new = self
            .copied
            .as_ref()
            .is_none_or(|(copied, _)| *copied != address);
        if buttons.inner[1] || is_new {
            let copying = Copying::begin(ui.ctx(), Clipping::Text(address.clone()));
            self.copied = Some((address, copying));
        }
        buttons.inner[0].then_some(Answer::Closed)
    }

    /// What to tell the user, once the clipboard has taken or refused the link.
    pub fn copy_outcome(&self) -> Option<Result<String, String>> {
        let (_, copying) = self.copied.as_ref()?;
        Some(match copying.has_worked()? {
            true => Ok("Copied to the clipboard.".to_owned()),
            false => Err(
                "The browser did not let this page copy the link. “Copy again” shows it as text that you can copy yourself."
                    .to_owned(),
            ),
        })
    }

    fn describe(&self, ui: &mut Ui, address: &str) {
        ui.add(Label::new(RichText::new(format!("{address:.200}")).monospace()).truncate());
        let warn =
            |ui: &mut Ui, text: String| _ = ui.colored_label(ui.visuals().warn_fg_color, text);
        match self.copy_outcome() {
            Some(Ok(news)) => _ = ui.strong(news),
            Some(Err(refusal)) => warn(ui, refusal),
            None => _ = ui.weak("Copying…"),
        }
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

/// Packs an experiment, or a step of a lesson, into a link.
pub struct MakeLink;

impl Job for MakeLink {
    type Input = LinkTarget;
    type Output = String;

    fn run(subject: Self::Input, control: &Control<Self::Output>) -> anyhow::Result<()> {
        control.give(match subject {
            LinkTarget::Step(lesson, place, round) => lesson.link(place, round)?,
            LinkTarget::Experiment(experiment, inputs, showing) => {
                link::of_experiment(&experiment, &inputs, *showing)?
            }
        });
        Ok(())
    }
}
