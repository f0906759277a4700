//! The editor in which a pattern or a rule is typed, previewed and raced.

mod draft;
mod field;
mod help;
pub mod preview;

use std::sync::Arc;

use egui::{Button, Slider, SliderClamping, Ui};
use rbmscope_core::formula::{Formula, FormulaKind, Name};
use rbmscope_core::settings::{Key, Settings, show_number};
use rbmscope_core::train::Snapshot;
use rbmscope_lab::runner::Command;

use super::Pane;
use super::attempts::Ranking;
use crate::gui::action::{Action, DisplayChange};
use crate::gui::scene::Scene;
use crate::gui::view_work::Formulas;
use crate::gui::widgets::{named, place};
use draft::Draft;
use preview::Preview;

/// The width of the list of names, in points.
const HELP_WIDTH: f32 = 290.0;

#[derive(Default)]
pub struct FormulaEditor {
    /// The drafts of a pattern and of a score. Each begins as the selected arm's formula, or else as an example.
    drafts: [Option<Draft>; 2],
    preview: Preview,
    ranking: Ranking,
}

impl FormulaEditor {
    /// The pattern and the rule that were typed, and that no arm has been given.
    pub fn unused_formulas(&self) -> Formulas {
        self.drafts.each_ref().map(|draft| {
            draft
                .as_ref()
                .filter(|draft| draft.is_unused && !draft.text.trim().is_empty())
                .map(|draft| draft.text.clone())
        })
    }

    pub fn restore(&mut self, scene: &Scene, formulas: Formulas) {
        for kind in [FormulaKind::Pattern, FormulaKind::Score] {
            if let Some(text) = formulas[kind as usize].clone() {
                let mut draft = Draft {
                    text,
                    is_unused: true,
                    ..Draft::first(scene, kind)
                };
                draft.accept_text();
                self.drafts[kind as usize] = Some(draft);
            }
        }
    }

    /// Shows the pattern or the rule of `settings`, if a formula can express it. Otherwise the draft stays as it is.
    pub fn take_from(&mut self, scene: &Scene, kind: FormulaKind, settings: &Settings) {
        if let Some(draft) = Draft::of(scene, kind, settings) {
            self.drafts[kind as usize] = Some(draft);
        }
    }
}

impl Pane for FormulaEditor {
    fn show_model(&mut self, ui: &mut Ui, scene: &Scene, snapshot: &Arc<Snapshot>) {
        ui.spacing_mut().item_spacing.y = 4.0;
        let kind = scene.formula_kind;
        let draft = self.drafts[kind as usize].get_or_insert_with(|| Draft::first(scene, kind));
        ui.horizontal(|ui| {
            super::own_wiring::choose_way(ui, scene, Some(kind));
            ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
                help::examples(ui, draft)
            });
        });
        ui.label(match kind {
            FormulaKind::Pattern => "A link is present where this formula is true:",
            FormulaKind::Score => "Training keeps the links for which this formula is highest:",
        });
        if scene.focuses_formula.take() {
            field::select_all(ui, draft);
        }
        let was_entered = field::ui(ui, draft);
        let formula = draft.last_good_formula();
        ui.horizontal_wrapped(|ui| controls(ui, draft, &formula));
        ui.horizontal(|ui| buttons(ui, scene, draft, was_entered));
        ui.separator();

        let has_attempts = (0..scene.record.plans.len()).any(|arm| scene.record.is_attempt(arm));
        let room = ui.available_rect_before_wrap();
        let (above, below) = room.split_top_bottom_at_y(
            room.bottom()
                - if has_attempts {
                    0.5 * room.height()
                } else {
                    0.0
                },
        );
        let (left, right) = above
            .with_max_y(above.bottom() - 8.0)
            .split_left_right_at_x(room.right() - HELP_WIDTH);
        place(ui, left.with_max_x(left.right() - 10.0), "preview", |ui| {
            self.preview.ui(ui, scene, snapshot, draft)
        });
        place(ui, right, "names", |ui| {
            help::names(ui, scene, draft, &formula)
        });
        if !has_attempts {
            return;
        }
        place(ui, below, "ranking", |ui| {
            let clicked = self.ranking.ui(ui, scene);
            if let Some(plan) = clicked.and_then(|arm| scene.record.plans.get(arm)) {
                let settings = plan.settings_at(u64::MAX);
                let kind = if settings.with_rule_as_formula().is_some() {
                    FormulaKind::Score
                } else {
                    FormulaKind::Pattern
                };
                self.take_from(scene, kind, &settings);
                scene.display(DisplayChange::FormulaKind(kind));
            }
        });
    }
}

/// A slider for each parameter that the formula names, and a rule's main settings.
fn controls(ui: &mut Ui, draft: &mut Draft, formula: &Formula) {
    ui.spacing_mut().slider_width = 150.0;
    let slider = |ui: &mut Ui, key: Key, value: &mut f64, most: f64| {
        let setting = key.setting();
        ui.label(setting.label).on_hover_text(setting.tip);
        let slider = Slider::new(value, 0.01..=most)
            .logarithmic(true)
            .clamping(SliderClamping::Never)
            .max_decimals(8);
        let slider = slider
            .custom_formatter(|number, _| show_number(number))
            .custom_parser(|text| {
                text.trim()
                    .replace(',', ".")
                    .parse()
                    .ok()
                    .filter(|number: &f64| number.abs() < 1e30)
            });
        named(
            ui.add(slider),
            egui::Role::Slider,
            &format!("{} of the formula", setting.label),
        )
        .on_hover_text(setting.tip);
        ui.add_space(6.0);
    };
    let settings = &mut draft.settings;
    if draft.kind == FormulaKind::Score {
        slider(ui, Key::Budget, &mut settings.budget, 1.0);
        settings.budget = settings.budget.clamp(0.0, 1.0);
        let returns = Key::Returns.setting();
        ui.checkbox(&mut settings.returns, returns.label)
            .on_hover_text(returns.tip);
    }
    let values = [&mut settings.a, &mut settings.b, &mut settings.c];
    for ((name, key), value) in Name::PARAMETERS.into_iter().zip(values) {
        if formula.uses(name) {
            if ui.available_size_before_wrap().x < 240.0 {
                ui.end_row();
            }
            slider(ui, key, value, 100.0);
        }
    }
}

fn buttons(ui: &mut Ui, scene: &Scene, draft: &mut Draft, was_entered: bool) {
    let is_ready = draft.mistake().is_none();
    let race = ui.add_enabled(
        is_ready,
        Button::new("Race it as a new arm").selected(is_ready),
    );
    if race
        .on_hover_text("Train a new arm with this formula, and rank it below (Enter).")
        .clicked()
        || was_entered && is_ready
    {
        match draft.arm_like_it(scene) {
            Some(arm) => scene.display(DisplayChange::SelectArm(arm)),
            None => scene.revise(draft.new_arm(scene)),
        }
        scene.send(Command::Play);
        draft.is_unused = false;
    }
    let change = draft.change_from(&scene.settings());
    let is_finished = scene.rewound.is_none() && scene.record.runs[scene.run].is_done();
    let apply = ui.add_enabled(
        is_ready && !is_finished && change.iter().next().is_some(),
        Button::new("Use in the selected arm"),
    );
    let why_not = match is_finished {
        true => {
            "The selected arm has finished. Press Train more first, or race the formula as a new arm."
        }
        false => "The formula has a mistake, or the selected arm has it already.",
    };
    if apply
        .on_hover_text("Give the selected arm this formula from now on.")
        .on_disabled_hover_text(why_not)
        .clicked()
    {
        scene.actions.push(Action::UndoableChange(change.into()));
        draft.is_unused = false;
    }
}
