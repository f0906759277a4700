//! The presets as pictures, grouped by the question that they answer, each with its time on this computer.

use std::collections::HashMap;

use egui::{Align, Frame, Layout, RichText, Role, ScrollArea, Ui};
use rbmscope_lab::experiment::Experiment;
use rbmscope_lab::experiment::presets::{PRESETS, Variant};
use rbmscope_lab::runner::{Computation, Latest, Wake};
use rbmscope_platform::ABILITIES;

use super::card_picture::CardPicture;
use super::parts::Answer;
use crate::gui::action::Departure;
use crate::gui::models::speed::Speed;
use crate::gui::widgets::named;

const CARD_WIDTH: f32 = 270.0;
const CARD_MARGIN: f32 = 10.0;

pub struct Gallery {
    group: &'static str,
    variants: Vec<(Variant, Experiment)>,
    has_mnist: bool,
    on_digits: bool,
    threads: usize,
    speed: Latest<(), Option<Speed>>,
    pictures: HashMap<&'static str, CardPicture>,
}

impl Gallery {
    pub const WIDTH: f32 = 1160.0;

    pub fn new(threads: usize) -> Self {
        let variants = PRESETS
            .iter()
            .flat_map(|preset| preset.variants())
            .map(|variant| (variant, variant.experiment()));
        let has_mnist = rbmscope_data::is_at_hand("mnist");
        Self {
            group: PRESETS[0].group,
            variants: variants.collect(),
            has_mnist,
            on_digits: !has_mnist,
            threads,
            speed: Latest::default(),
            pictures: HashMap::new(),
        }
    }

    pub fn ui(&mut self, ui: &mut Ui, wake: &Wake) -> Option<Answer> {
        self.speed.update_in_worker((), wake, |()| (), MeasureSpeed);
        let mut answer = None;
        ui.horizontal_wrapped(|ui| {
            ui.heading(self.group);
            if self.group != PRESETS[0].group && ui.button(PRESETS[0].group).clicked() {
                self.group = PRESETS[0].group;
            }
            self.group_menu(ui, "More questions ▾", false);
            self.group_menu(ui, "The papers' figures ▾", true);
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                answer = ui.button("Close").clicked().then_some(Answer::Closed)
            });
        });
        self.offer_digits(ui);
        let height = (ui.ctx().content_rect().height() - 70.0 - ui.min_rect().height()).min(740.0);
        let cards = ScrollArea::vertical()
            .id_salt(self.group)
            .auto_shrink([false, true])
            .min_scrolled_height(height)
            .max_height(height);
        let chosen = cards.show(ui, |ui| self.cards(ui, wake)).inner;
        answer.or(chosen.map(|name| Answer::Leave(Departure::Open(name.into()))))
    }

    /// Lists the groups, after the first, that reproduce figures of the papers, or those that do not.
    fn group_menu(&mut self, ui: &mut Ui, title: &str, of_papers: bool) {
        ui.menu_button(title, |ui| {
            ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
            for presets in PRESETS.chunk_by(|a, b| a.group == b.group).skip(1) {
                if presets[0].makes.is_empty() != of_papers {
                    ui.selectable_value(&mut self.group, presets[0].group, presets[0].group);
                }
            }
        });
    }

    fn offer_digits(&mut self, ui: &mut Ui) {
        if !self.has_mnist
            && self
                .variants
                .iter()
                .any(|(variant, _)| variant.on_digits && variant.preset.group == self.group)
        {
            ui.horizontal_wrapped(|ui| {
                if !ABILITIES.fetches_data {
                    ui.label("Here the 5,000 built-in digits stand in for MNIST, which the desktop program downloads.");
                    return;
                }
                ui.label("MNIST is not on this computer.");
                ui.radio_value(&mut self.on_digits, true, "Use the 5,000 built-in digits");
                ui.radio_value(&mut self.on_digits, false, "Download it (11 MB)");
            });
        }
    }

    /// Returns the name of the variant that was chosen.
    fn cards(&mut self, ui: &mut Ui, wake: &Wake) -> Option<String> {
        let mut pictures = std::mem::take(&mut self.pictures);
        let presets = self
            .variants
            .chunk_by(|a, b| a.0.preset.name == b.0.preset.name);
        let presets: Vec<_> = presets
            .filter(|variants| variants[0].0.preset.group == self.group)
            .collect();
        let (columns, mut chosen) = (((ui.available_width() / CARD_WIDTH) as usize).max(1), None);
        ui.set_width(ui.available_width() - 10.0);
        for line in presets.chunks(columns) {
            // Every card in a row is given the height that the tallest had in the previous frame.
            let id = ui.scope_id().with(line[0][0].0.preset.name);
            let (height, mut tallest) = (ui.data(|data| data.get_temp(id)).unwrap_or(0.0), 0.0_f32);
            ui.columns(columns, |columns| {
                for (ui, variants) in columns.iter_mut().zip(line) {
                    let frame = Frame::new()
                        .fill(ui.visuals().extreme_bg_color)
                        .corner_radius(6.0)
                        .inner_margin(CARD_MARGIN);
                    frame.show(ui, |ui| {
                        ui.with_layout(Layout::top_down(Align::Min), |ui| {
                            let picture = pictures.entry(variants[0].0.preset.name).or_default();
                            let is_clicked = describe(ui, wake, picture, &variants[0]);
                            tallest = tallest.max(ui.min_rect().height());
                            ui.add_space((height - ui.min_rect().height()).max(0.0));
                            chosen = chosen.take().or(ui
                                .horizontal(|ui| self.buttons(ui, variants, is_clicked))
                                .inner);
                        })
                    });
                }
            });
            if (tallest - height).abs() > 0.5 {
                ui.data_mut(|data| data.insert_temp(id, tallest));
                ui.ctx().request_repaint();
            }
        }
        self.pictures = pictures;
        chosen
    }

    /// Shows a button for each variant, and returns the chosen variant's name. A click on the picture
    /// chooses the quickest.
    fn buttons(
        &self,
        ui: &mut Ui,
        variants: &[(Variant, Experiment)],
        is_picture_clicked: bool,
    ) -> Option<String> {
        let on_digits = self.on_digits && variants.iter().any(|(variant, _)| variant.on_digits);
        let mut chosen = None;
        for (variant, experiment) in variants
            .iter()
            .filter(|(variant, _)| variant.on_digits == on_digits)
        {
            if !ABILITIES.fetches_data
                && rbmscope_data::needs_download(&experiment.shared_settings().source)
            {
                ui.weak("Needs the desktop program, for its data.");
                break;
            }
            let kind = match (variant.quick, variant.preset.quick) {
                (true, _) => "Quick version",
                (false, []) => "Open",
                (false, _) => "In full",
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
                "The time is an estimate for this computer. Arms: {}. Seeds: {}. On the command line: {}",
                experiment.arms.len(),
                experiment.seeds.len(),
                variant.name()
            );
            let button = named(
                button,
                Role::Button,
                &format!("{kind}: {}", experiment.name),
            );
            if button.on_hover_text(size).clicked() || is_picture_clicked {
                chosen = Some(variant.name());
            }
        }
        chosen
    }
}

/// Returns whether the picture was clicked.
fn describe(
    ui: &mut Ui,
    wake: &Wake,
    picture: &mut CardPicture,
    (variant, experiment): &(Variant, Experiment),
) -> bool {
    ui.set_width(ui.available_width());
    ui.spacing_mut().item_spacing.y = 3.0;
    let picture = picture.ui(ui, wake, experiment);
    ui.add_space(3.0);
    ui.label(RichText::new(&experiment.name).size(15.0).strong());
    ui.label(RichText::new(&experiment.about).size(12.5));
    let (makes, notes) = (variant.preset.makes, variant.preset.notes());
    if !makes.is_empty() {
        ui.label(RichText::new(makes).small().weak());
    }
    if !notes.is_empty() && variant.preset.group != PRESETS[0].group {
        egui::CollapsingHeader::new(RichText::new("How it is set up").small())
            .id_salt(variant.preset.name)
            .show(ui, |ui| ui.small(notes));
    }
    picture.clicked()
}

fn duration(seconds: f64) -> String {
    match seconds {
        ..55.0 => format!(" · {:.0} s", (seconds / 5.0).ceil() * 5.0),
        ..5400.0 => format!(" · {:.0} min", seconds / 60.0),
        _ => format!(" · {:.1} h", seconds / 3600.0),
    }
}

/// Times a little training on this computer.
pub struct MeasureSpeed;

impl Computation for MeasureSpeed {
    type Input = ();
    type Output = Option<Speed>;

    fn compute((): Self::Input) -> Self::Output {
        Speed::measure()
    }
}
