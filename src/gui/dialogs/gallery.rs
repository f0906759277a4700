//! The presets, grouped by their source, each with its time on this computer.

use egui::{Align, Button, Frame, Layout, RichText, Role, ScrollArea, Ui, vec2};

use super::parts::Answer;
use crate::experiment::Experiment;
use crate::experiment::presets::{PRESETS, Variant};
use crate::gui::action::Departure;
use crate::gui::models::speed::Speed;
use crate::gui::widgets::named;
use crate::runner::{Latest, Wake};

pub struct Gallery {
    group: &'static str,
    variants: Vec<(Variant, Experiment)>,
    has_mnist: bool,
    on_digits: bool,
    threads: usize,
    speed: Latest<(), Option<Speed>>,
}

impl Gallery {
    pub const WIDTH: f32 = 900.0;

    pub fn new(threads: usize) -> Self {
        let variants = PRESETS
            .iter()
            .flat_map(|preset| preset.variants())
            .map(|variant| (variant, variant.experiment()));
        let has_mnist = crate::data::is_at_hand("mnist");
        Self {
            group: PRESETS[0].group,
            variants: variants.collect(),
            has_mnist,
            on_digits: !has_mnist,
            threads,
            speed: Latest::default(),
        }
    }

    pub fn ui(&mut self, ui: &mut Ui, wake: &Wake) -> Option<Answer> {
        self.speed.update((), wake, |()| Speed::measure());
        let mut answer = None;
        ui.horizontal(|ui| {
            ui.heading("Presets");
            ui.weak(
                "They redo a thesis on wiring, and Pan et al.'s paper on regularization. Times are for this computer.",
            );
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                answer = ui.button("Close").clicked().then_some(Answer::Closed)
            });
        });
        let height = (ui.ctx().content_rect().height() - 140.0).min(640.0);
        ui.allocate_ui_with_layout(
            vec2(ui.available_width(), height),
            Layout::left_to_right(Align::Min),
            |ui| {
                ui.vertical(|ui| {
                    ui.set_width(210.0);
                    for group in PRESETS
                        .chunk_by(|a, b| a.group == b.group)
                        .map(|presets| presets[0].group)
                    {
                        let button = Button::selectable(group == self.group, group)
                            .right_text("")
                            .min_size(vec2(210.0, 26.0));
                        if named(ui.add(button), Role::Button, group).clicked() {
                            self.group = group;
                        }
                    }
                });
                ui.vertical(|ui| {
                    self.offer_digits(ui);
                    ScrollArea::vertical()
                        .id_salt(self.group)
                        .auto_shrink(false)
                        .show(ui, |ui| {
                            for variants in self
                                .variants
                                .chunk_by(|a, b| a.0.preset.name == b.0.preset.name)
                            {
                                if variants[0].0.preset.group == self.group
                                    && let Some(name) = self.card(ui, variants)
                                {
                                    answer = Some(Answer::Leave(Departure::Open(name.into())));
                                }
                            }
                        });
                });
            },
        );
        answer
    }

    fn offer_digits(&mut self, ui: &mut Ui) {
        if !self.has_mnist
            && self
                .variants
                .iter()
                .any(|(variant, _)| variant.on_digits && variant.preset.group == self.group)
        {
            ui.horizontal_wrapped(|ui| {
                ui.label("MNIST is not on this computer.");
                ui.radio_value(&mut self.on_digits, true, "Use the 5,000 built-in digits");
                ui.radio_value(&mut self.on_digits, false, "Download it (11 MB)");
            });
        }
    }

    /// Returns the name of the variant that was chosen.
    fn card(&self, ui: &mut Ui, variants: &[(Variant, Experiment)]) -> Option<String> {
        let (preset, experiment) = (variants[0].0.preset, &variants[0].1);
        let on_digits = self.on_digits && variants.iter().any(|(variant, _)| variant.on_digits);
        let mut chosen = None;
        Frame::new()
            .fill(ui.visuals().extreme_bg_color)
            .corner_radius(6.0)
            .inner_margin(10.0)
            .show(ui, |ui| {
                ui.set_width(ui.available_width() - 8.0);
                ui.spacing_mut().item_spacing.y = 3.0;
                ui.horizontal(|ui| {
                    ui.label(RichText::new(&experiment.name).size(15.0).strong());
                    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                        ui.weak(preset.makes)
                    });
                });
                ui.label(&experiment.about);
                let notes = preset.notes();
                if !notes.is_empty() {
                    ui.label(RichText::new(notes).small().weak());
                }
                ui.horizontal(|ui| {
                    for (variant, experiment) in variants
                        .iter()
                        .filter(|(variant, _)| variant.on_digits == on_digits)
                    {
                        let kind = if variant.quick {
                            "Quick version"
                        } else if preset.quick.is_empty() {
                            "Open"
                        } else {
                            "In full"
                        };
                        let seconds = self
                            .speed
                            .value()
                            .and_then(|speed| speed.as_ref()?.seconds(experiment, self.threads));
                        let button = ui.button(format!(
                            "{kind}{}",
                            seconds.map(duration).unwrap_or_default()
                        ));
                        let size = format!(
                            "Arms: {}. Seeds: {}. On the command line: {}",
                            experiment.arms.len(),
                            experiment.seeds.len(),
                            variant.name()
                        );
                        if named(
                            button,
                            Role::Button,
                            &format!("{kind}: {}", experiment.name),
                        )
                        .on_hover_text(size)
                        .clicked()
                        {
                            chosen = Some(variant.name());
                        }
                    }
                });
            });
        chosen
    }
}

fn duration(seconds: f64) -> String {
    match seconds {
        ..55.0 => format!(" · {:.0} s", (seconds / 5.0).ceil() * 5.0),
        ..5400.0 => format!(" · {:.0} min", seconds / 60.0),
        _ => format!(" · {:.1} h", seconds / 3600.0),
    }
}
