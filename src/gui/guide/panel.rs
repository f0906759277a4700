//! The lesson's side panel, and the views beside it.

use std::sync::Arc;

use egui::{
    Align, Button, CentralPanel, Color32, Frame, Key, Layout, Margin, Panel, ProgressBar, RichText,
    Role, ScrollArea, TextEdit, Ui,
};
use rbmscope_core::settings::show_number;
use rbmscope_lab::experiment::View;

use super::prose::{Prose, TEXT_SIZE};
use super::{Guide, hints};
use crate::gui::action::{Action, Departure, DisplayChange};
use crate::gui::panels::{arm_rows, setting_row, unscramble_switch};
use crate::gui::scene::Scene;
use crate::gui::session::Session;
use crate::gui::theme::{ACCENT, HIGHLIGHT};
use crate::gui::widgets::named;
use crate::lesson::StepText;
use crate::lesson::course::following;

const WIDTH: f32 = 370.0;
const MOST_LETTERS: usize = 20_000;

impl Guide {
    pub fn ui(&mut self, ui: &mut Ui, session: &mut Session) {
        let frame = Frame::side_top_panel(ui.style()).inner_margin(Margin::symmetric(14, 8));
        if crate::gui::touch::is_one_column(ui.ctx()) {
            if session.scene.enlarged.is_some() {
                return session.panels.only(ui, &session.scene, &[]);
            }
            return self.in_one_column(ui, session, frame);
        }
        let width = WIDTH.min(0.36 * ui.available_width());
        Panel::left("lesson")
            .frame(frame)
            .resizable(false)
            .exact_size(width)
            .show(ui, |ui| {
                if self.awaits_name() {
                    return self.welcome(ui, session);
                }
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
                    .id_salt(self.at.step)
                    .auto_shrink(false)
                    .show(ui, |ui| self.body(ui, session));
            });
        let views = self.at.lesson.views_of(self.at.step);
        session.panels.for_lesson(ui, &session.scene, views);
    }

    /// The step's text and then its views, which scroll together above the buttons that turn the steps.
    fn in_one_column(&mut self, ui: &mut Ui, session: &mut Session, frame: Frame) {
        if self.awaits_name() {
            CentralPanel::default()
                .frame(frame)
                .show(ui, |ui| self.welcome(ui, session));
            return;
        }
        Panel::bottom("turn")
            .frame(frame)
            .show(ui, |ui| ui.horizontal(|ui| self.turn(ui, session)));
        CentralPanel::default()
            .frame(frame.fill(ui.visuals().extreme_bg_color))
            .show(ui, |ui| {
                ScrollArea::vertical()
                    .id_salt(self.at.step)
                    .auto_shrink(false)
                    .show(ui, |ui| {
                        self.head(ui, session);
                        ui.scope(|ui| self.body(ui, session));
                        ui.separator();
                        let views = self.at.lesson.views_of(self.at.step);
                        session.panels.column(ui, &session.scene, views);
                    });
            });
    }

    fn head(&self, ui: &mut Ui, session: &mut Session) {
        let count = self.at.lesson.steps.len();
        ui.horizontal(|ui| {
            ui.weak(format!("Step {} of {count}", self.at.step + 1));
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                let leave = ui
                    .small_button("Leave the lesson")
                    .on_hover_text("Keep this run, with every control.");
                session.scene.actions.extend(
                    leave
                        .clicked()
                        .then_some(Action::Leave(Departure::LeaveLesson)),
                );
            });
        });
        ui.add(
            ProgressBar::new((self.at.step + 1) as f32 / count as f32)
                .desired_height(3.0)
                .corner_radius(0.0),
        );
        ui.add_space(2.0);
        ui.label(RichText::new(&self.step().title).size(19.0).strong());
    }

    /// Asks for the name that the seeds are taken from.
    fn welcome(&mut self, ui: &mut Ui, session: &mut Session) {
        ui.spacing_mut().item_spacing.y = 8.0;
        ui.label(RichText::new(&self.at.lesson.title).size(19.0).strong());
        let words = "Your name chooses your seeds, so your results will be your own. It is sent nowhere, and cannot be changed later.";
        Prose::new().ui(
            ui,
            &session.scene,
            &format!("{}\n\n{words}", self.at.lesson.about),
        );
        let field = self.name_field(ui);
        let is_entered = field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
        if !field.lost_focus()
            && ui.memory(|memory| memory.focused().is_none() && memory.top_modal_layer().is_none())
            && !egui::Popup::is_any_open(ui.ctx())
        {
            field.request_focus();
        }
        let has_name = !self.at.work.name.trim().is_empty();
        if (ui.add_enabled(has_name, wide_button(ui, "Begin")).clicked() || is_entered) && has_name
        {
            Arc::make_mut(&mut self.at.work).is_name_fixed = true;
            self.begin_step(self.at.step, self.at.work.own_round(), false, session);
        }
        let leaves = ui.small_button("Leave the lesson").clicked();
        session
            .scene
            .actions
            .extend(leaves.then_some(Action::Leave(Departure::LeaveLesson)));
    }

    fn name_field(&mut self, ui: &mut Ui) -> egui::Response {
        let mut name = self.at.work.name.clone();
        let field = TextEdit::singleline(&mut name)
            .id_salt("name")
            .hint_text("Your name")
            .char_limit(200)
            .desired_width(f32::INFINITY);
        let field = named(ui.add(field), Role::TextInput, "Your name");
        if field.changed() {
            Arc::make_mut(&mut self.at.work).name = name;
        }
        field
    }

    fn body(&mut self, ui: &mut Ui, session: &mut Session) {
        ui.spacing_mut().item_spacing.y = 7.0;
        let reading = match self.reading.value() {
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
            Some(Ok(reading)) => reading.clone(),
        };
        let (lesson, scene, prose) = (self.at.lesson.clone(), &session.scene, &mut Prose::new());
        let step = &lesson.steps[self.at.step];
        note_on_rewinding(ui, scene);
        prose.ui(ui, scene, &reading.say);
        if let Some(equation) = &reading.equation {
            ui.collapsing("The equation", |ui| prose.ui(ui, scene, equation));
        }
        // Overview lists the arms itself, and Data looks the same for every arm, so neither needs this list.
        let is_listed = lesson
            .views_of(self.at.step)
            .iter()
            .any(|view| [View::Overview, View::Data].contains(view));
        if scene.record.plans.len() > 1 && !is_listed {
            ui.scope(|ui| {
                arm_rows(
                    ui,
                    scene,
                    &session.panels.curves,
                    &mut session.panels.thumbnails,
                )
            });
        }
        unscramble_switch(ui, scene);
        step.controls
            .iter()
            .for_each(|setting| setting_row(ui, scene, setting));
        self.task(ui, prose, session, &reading);
        self.prediction(ui, prose, session, &reading);
        self.result(ui, prose, session, &reading);
        if let Some(question) = &step.write {
            prose.ui(ui, &session.scene, &format!("*Write.* {question}"));
            let mut written = self.at.work.steps[self.at.step].written.clone();
            let field = TextEdit::multiline(&mut written)
                .id_salt("answer")
                .desired_rows(4)
                .char_limit(MOST_LETTERS)
                .desired_width(f32::INFINITY);
            if named(ui.add(field), Role::MultilineTextInput, "Your answer").changed() {
                self.work().written = written;
            }
        }
        if self.at.step + 1 == lesson.steps.len() {
            self.ending(ui, &session.scene);
        }
    }

    fn task(&mut self, ui: &mut Ui, prose: &mut Prose, session: &mut Session, reading: &StepText) {
        let (Some((say, done)), lesson) = (&reading.task, self.at.lesson.clone()) else {
            return;
        };
        let step = &lesson.steps[self.at.step];
        card(ui, HIGHLIGHT, |ui| {
            prose.ui(
                ui,
                &session.scene,
                &format!("*{}* {say}", if *done { "Done." } else { "Your turn." }),
            );
            let hint = step.task.as_ref().and_then(|task| task.show_me.as_ref());
            if let Some(hint) = hint.filter(|_| lesson.show_me && !done)
                && ui
                    .button("Show me")
                    .on_hover_text("Let the program do it.")
                    .clicked()
            {
                self.work().times_shown += 1;
                // The task refers to the newest moment of the step's arm, whatever the student has been looking at.
                session.scene.rewound = None;
                step.arm
                    .iter()
                    .for_each(|arm| session.scene.selected.arm = arm.clone());
                session.scene.refresh();
                hints::perform(hint, session);
            }
        });
    }

    fn prediction(
        &mut self,
        ui: &mut Ui,
        prose: &mut Prose,
        session: &Session,
        reading: &StepText,
    ) {
        let lesson = self.at.lesson.clone();
        let step = &lesson.steps[self.at.step];
        let is_open = reading.outcome.is_none()
            && (self.stop_for(session).is_some() || step.train_to.is_none())
            && !session.scene.update.playing;
        // With seeds from the student's name, repeating the step gives the same result, so the recorded
        // prediction stands.
        let work = &self.at.work.steps[self.at.step];
        if lesson.seeds_from_name && !work.told.is_empty() {
            return self.guess = work
                .prediction
                .filter(|&choice| (1..=step.choices.len()).contains(&choice));
        }
        let Some(question) = step.ask.as_ref().filter(|_| is_open) else {
            return;
        };
        prose.ui(ui, &session.scene, &format!("*Predict.* {question}"));
        ui.scope(|ui| {
            ui.spacing_mut().item_spacing.y = 2.0;
            for (number, choice) in (1..).zip(&step.choices) {
                let is_chosen = ui
                    .radio_value(
                        &mut self.guess,
                        Some(number),
                        RichText::new(choice).size(TEXT_SIZE),
                    )
                    .clicked();
                // A choice made after seeing the result is not recorded as a prediction.
                if is_chosen && self.at.work.steps[self.at.step].told.is_empty() {
                    self.work().prediction = Some(number);
                }
            }
        });
    }

    fn result(&self, ui: &mut Ui, prose: &mut Prose, session: &Session, reading: &StepText) {
        let (scene, step) = (&session.scene, self.step());
        let is_ready = reading.task.as_ref().is_none_or(|(_, done)| *done);
        match (self.stop_for(session), &reading.outcome) {
            (_, Some(told)) => {
                let verdict = match self.guess.zip(told.answer) {
                    Some((guess, answer)) if guess == answer => "*As you predicted.*".to_owned(),
                    Some((guess, _)) => format!("You predicted “{}”.", step.choices[guess - 1]),
                    None => String::new(),
                };
                let rect = card(ui, ACCENT, |ui| {
                    prose.ui(ui, scene, format!("{verdict} {}", told.say).trim());
                    let changes = scene.record.experiment.changes.len();
                    if self
                        .at
                        .told
                        .as_ref()
                        .is_some_and(|(_, then)| *then != changes)
                    {
                        ui.weak("You have changed the model since this result, so the pictures may now differ from it.");
                    }
                });
                // Scroll a new result into view, but only once.
                let id = ui.scope_id().with("told");
                if ui
                    .data_mut(|data| std::mem::replace(data.get_temp_mut_or(id, 0), told.say.len()))
                    != told.say.len()
                {
                    ui.scroll_to_rect(rect, None);
                }
            }
            (Some(epoch), _) if is_ready && !scene.update.playing => {
                let train = ui.add(wide_button(
                    ui,
                    &format!("Train to epoch {}", show_number(epoch)),
                ));
                scene
                    .actions
                    .extend(train.clicked().then_some(Action::Play));
            }
            (stop, _)
                if is_ready
                    && step.train_to.is_some()
                    && (stop.is_some() || scene.update.working) =>
            {
                _ = ui.weak("Training and measuring…")
            }
            _ => {}
        }
    }

    /// Shows the end of the last step: a suggested lesson, any unfinished steps and the hand-in button.
    fn ending(&mut self, ui: &mut Ui, scene: &Scene) {
        if let [_, (name, title)] = following(&self.at.lesson)[..]
            && ui
                .link(format!("Optional: take “{title}” before you go on."))
                .clicked()
        {
            scene
                .actions
                .push(Action::Leave(Departure::Open(name.into())));
        }
        let hands_in = self.at.lesson.hand_in;
        if hands_in {
            ui.separator();
        }
        let steps = (1..).zip(self.at.lesson.steps.iter().zip(&self.at.work.steps));
        // The last step is on screen, so it is listed as unfinished only if a hand-in would make it final.
        let open: Vec<String> = steps
            .take(self.at.step + usize::from(hands_in))
            .filter(|(_, (step, work))| !work.completes(step))
            .map(|(number, _)| number.to_string())
            .collect();
        if !open.is_empty() {
            ui.colored_label(
                ui.visuals().warn_fg_color,
                format!("Not yet done or answered: step {}.", open.join(", ")),
            );
        }
        if !hands_in {
            return;
        }
        if !self.at.work.is_name_fixed {
            self.name_field(ui);
        }
        let has_name = !self.at.work.name.trim().is_empty();
        let is_ready = has_name && !self.reports.is_busy();
        let button = ui
            .add_enabled(is_ready, wide_button(ui, "Hand in…"))
            .on_disabled_hover_text(if has_name {
                "The figures are being drawn."
            } else {
                "Type your name first."
            });
        scene
            .actions
            .extend(button.clicked().then_some(Action::HandIn));
    }

    fn turn(&mut self, ui: &mut Ui, session: &mut Session) {
        // These are the keys that a presenter's clicker sends.
        let [back, forward] =
            [Key::PageUp, Key::PageDown].map(|key| ui.input(|input| input.key_pressed(key)));
        let previous = ui
            .add_enabled(self.at.step > 0, Button::new("Previous"))
            .on_hover_text("Do the step before again (Page Up).");
        if previous.clicked() || back && self.at.step > 0 {
            self.go_to(self.at.step - 1, session);
        }
        if !self.at.lesson.seeds_from_name
            && ui
                .button("Run again")
                .on_hover_text("Do this step again with other random numbers.")
                .clicked()
        {
            self.work().other_seeds += 1;
            self.begin_step(self.at.step, self.at.round + 1, true, session);
        }
        let is_over = self.is_over(session);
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
            if self.at.step + 1 < self.at.lesson.steps.len() {
                button("Next").then(|| self.go_to(self.at.step + 1, session));
                return;
            }
            let action = match following(&self.at.lesson).first() {
                Some(&(name, _)) => {
                    button("Next lesson").then(|| Action::Leave(Departure::Open(name.into())))
                }
                // A Finish button would be mistaken for the way to hand in.
                None if self.at.lesson.hand_in => None,
                None => button("Finish").then_some(Action::Leave(Departure::LeaveLesson)),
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

fn wide_button(ui: &Ui, name: &str) -> Button<'static> {
    Button::new((
        egui::Atom::grow(),
        RichText::new(name).color(Color32::WHITE),
        egui::Atom::grow(),
    ))
    .fill(ACCENT)
    .min_size([ui.available_width(), 28.0].into())
}

/// While the timeline is rewound, warns that the text describes the newest moment but the pictures show an earlier one.
fn note_on_rewinding(ui: &mut Ui, scene: &Scene) {
    let [shown, newest] = [scene.snapshot(), scene.timeline.last()]
        .map(|moment| scene.epoch_text(moment.map_or(0, |of| of.rows)));
    if scene.rewound.is_some() && shown != newest {
        card(ui, Color32::GRAY, |ui| {
            ui.label(format!(
                "The pictures show epoch {shown}, and these words are about epoch {newest}."
            ));
            if ui.button("Back to the present").clicked() {
                scene.display(DisplayChange::Rewind(None));
            }
        });
    }
}
