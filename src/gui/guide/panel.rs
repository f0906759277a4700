//! The lesson's side panel, and the views beside it.

use egui::text::LayoutJob;
use egui::{
    Align, Button, Color32, FontId, Frame, Key, Layout, Margin, Panel, ProgressBar, RichText,
    ScrollArea, TextFormat, Ui,
};

use super::{Guide, deeds};
use crate::experiment::show_number;
use crate::gui::action::{Action, Departure};
use crate::gui::panels::{arm_rows, setting_row};
use crate::gui::session::Session;
use crate::gui::theme::{ACCENT, HIGHLIGHT};
use crate::lesson::Reading;
use crate::lesson::course::following;

const WIDTH: f32 = 370.0;
const TEXT_SIZE: f32 = 14.5;

impl Guide {
    pub fn ui(&mut self, ui: &mut Ui, session: &mut Session) {
        let frame = Frame::side_top_panel(ui.style()).inner_margin(Margin::symmetric(14, 8));
        let width = WIDTH.min(0.36 * ui.available_width());
        Panel::left("lesson")
            .frame(frame)
            .resizable(false)
            .exact_size(width)
            .show(ui, |ui| {
                Panel::bottom("turn")
                    .frame(Frame::new().inner_margin(Margin {
                        top: 8,
                        ..Margin::ZERO
                    }))
                    .show(ui, |ui| {
                        ui.horizontal(|ui| self.turn(ui, session));
                    });
                self.head(ui, session);
                ScrollArea::vertical()
                    .id_salt(self.place)
                    .auto_shrink(false)
                    .show(ui, |ui| self.body(ui, session));
            });
        let views = self.lesson.views_of(self.place);
        session.panels.for_lesson(ui, &session.scene, views);
    }

    fn head(&self, ui: &mut Ui, session: &mut Session) {
        let count = self.lesson.steps.len();
        ui.horizontal(|ui| {
            ui.weak(format!("Step {} of {count}", self.place + 1));
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                let leave = ui
                    .small_button("Leave the lesson")
                    .on_hover_text("Keep this run, with every control.");
                session
                    .scene
                    .actions
                    .extend(leave.clicked().then_some(Action::LeaveLesson));
            });
        });
        ui.add(
            ProgressBar::new((self.place + 1) as f32 / count as f32)
                .desired_height(3.0)
                .corner_radius(0.0),
        );
        ui.add_space(2.0);
        ui.label(RichText::new(&self.step().title).size(19.0).strong());
    }

    fn body(&mut self, ui: &mut Ui, session: &mut Session) {
        ui.spacing_mut().item_spacing.y = 7.0;
        let (lesson, scene) = (self.lesson.clone(), &session.scene);
        let step = &lesson.steps[self.place];
        let Reading { say, task, outcome } = match self.reading.value() {
            None => {
                ui.weak("Setting up…");
                return;
            }
            Some(Err(fault)) => {
                ui.colored_label(
                    ui.visuals().error_fg_color,
                    format!("⚠ This step has a fault {fault}"),
                );
                return;
            }
            Some(Ok(reading)) => reading,
        };
        prose(ui, say);
        if scene.record.plans.len() > 1 {
            ui.scope(|ui| {
                arm_rows(
                    ui,
                    scene,
                    &session.panels.curves,
                    &mut session.panels.thumbnails,
                )
            });
        }
        step.controls
            .iter()
            .for_each(|setting| setting_row(ui, scene, setting));
        if let Some((say, done)) = task {
            card(ui, HIGHLIGHT, |ui| {
                prose(
                    ui,
                    &format!("*{}* {say}", if *done { "Done." } else { "Your turn." }),
                );
                if let Some(deed) = step
                    .task
                    .as_ref()
                    .and_then(|task| task.show_me.as_ref())
                    .filter(|_| !done)
                    && ui
                        .button("Show me")
                        .on_hover_text("Let the program do it.")
                        .clicked()
                {
                    deeds::perform(deed, session);
                }
            });
        }
        let (is_ready, stop) = (
            task.as_ref().is_none_or(|(_, done)| *done),
            self.stop_for(session),
        );
        let is_open = outcome.is_none()
            && (stop.is_some() || step.train_to.is_none())
            && !session.scene.update.playing;
        if let Some(question) = step.ask.as_ref().filter(|_| is_open) {
            prose(ui, &format!("*Predict.* {question}"));
            ui.scope(|ui| {
                ui.spacing_mut().item_spacing.y = 2.0;
                for (number, choice) in (1..).zip(&step.choices) {
                    ui.radio_value(
                        &mut self.guess,
                        Some(number),
                        RichText::new(choice).size(TEXT_SIZE),
                    );
                }
            });
        }
        match (stop, outcome) {
            (_, Some(told)) => {
                let verdict = match self.guess.zip(told.answer) {
                    Some((guess, answer)) if guess == answer => "*As you predicted.*".to_owned(),
                    Some((guess, _)) => format!("You predicted “{}”.", step.choices[guess - 1]),
                    None => String::new(),
                };
                let rect = card(ui, ACCENT, |ui| {
                    prose(ui, format!("{verdict} {}", told.say).trim())
                });
                // A result below the fold is brought into view once.
                let id = ui.scope_id().with("told");
                if ui
                    .data_mut(|data| std::mem::replace(data.get_temp_mut_or(id, 0), told.say.len()))
                    != told.say.len()
                {
                    ui.scroll_to_rect(rect, None);
                }
            }
            (Some(epoch), _) if is_ready && !session.scene.update.playing => {
                let train = RichText::new(format!("Train to epoch {}", show_number(epoch)))
                    .color(Color32::WHITE);
                let train = ui.add(
                    Button::new(train)
                        .fill(ACCENT)
                        .min_size([ui.available_width(), 28.0].into()),
                );
                session
                    .scene
                    .actions
                    .extend(train.clicked().then_some(Action::TogglePlay));
            }
            _ if is_ready && step.train_to.is_some() => _ = ui.weak("Training and measuring…"),
            _ => {}
        }
    }

    fn turn(&mut self, ui: &mut Ui, session: &mut Session) {
        // These are the keys that a presenter's clicker sends.
        let [back, forward] =
            [Key::PageUp, Key::PageDown].map(|key| ui.input(|input| input.key_pressed(key)));
        let previous = ui
            .add_enabled(self.place > 0, Button::new("Previous"))
            .on_hover_text("Do the step before again (Page Up).");
        if previous.clicked() || back && self.place > 0 {
            self.go_to(self.place - 1, session);
        }
        if ui
            .button("Other seeds")
            .on_hover_text("Do this step again with other random numbers.")
            .clicked()
        {
            self.try_other_seeds(session);
        }
        let is_over = self.reading.value().is_some_and(|reading| {
            reading.as_ref().is_ok_and(|reading| {
                (reading.outcome.is_some() || self.step().outcomes.is_empty())
                    && reading.task.as_ref().is_none_or(|(_, done)| *done)
            })
        });
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            let mut button = |name: &str| {
                ui.add(
                    Button::new(name)
                        .selected(is_over)
                        .min_size([84.0, 24.0].into()),
                )
                .clicked()
                    || forward
            };
            if self.place + 1 < self.lesson.steps.len() {
                button("Next").then(|| self.go_to(self.place + 1, session));
                return;
            }
            let action = match following(&self.lesson) {
                Some(name) => {
                    button("Next lesson").then(|| Action::Leave(Departure::Open(name.into())))
                }
                None => button("Finish").then_some(Action::LeaveLesson),
            };
            session.scene.actions.extend(action);
        });
    }
}

fn card(ui: &mut Ui, tint: Color32, add: impl FnOnce(&mut Ui)) -> egui::Rect {
    let frame = Frame::new()
        .fill(tint.gamma_multiply(0.14))
        .corner_radius(6.0)
        .inner_margin(8.0);
    let card = frame.show(ui, |ui| {
        ui.set_width(ui.available_width());
        add(ui);
    });
    card.response.rect
}

/// A blank line parts paragraphs, and stars mark a new *term*.
fn prose(ui: &mut Ui, text: &str) {
    let plain = TextFormat::simple(FontId::proportional(TEXT_SIZE), ui.visuals().text_color());
    let accent = if ui.visuals().dark_mode {
        Color32::from_rgb(120, 195, 255)
    } else {
        ACCENT
    };
    for paragraph in text.replace('\r', "").trim().split("\n\n") {
        let (mut job, words) = (
            LayoutJob::default(),
            paragraph.split_whitespace().collect::<Vec<_>>().join(" "),
        );
        for (part, colour) in words
            .replace(" %", "\u{a0}%")
            .split('*')
            .zip([plain.color, accent].into_iter().cycle())
        {
            job.append(
                part,
                0.0,
                TextFormat {
                    color: colour,
                    line_height: Some(19.0),
                    ..plain.clone()
                },
            );
        }
        ui.label(job);
    }
}
