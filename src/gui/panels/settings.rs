//! The selected arm's settings, in sections.

use egui::collapsing_header::CollapsingState;
use egui::{Align, DragValue, Layout, RichText, Role, Ui};
use rbmscope_core::formula::FormulaKind;
use rbmscope_core::mask::RuleName;
use rbmscope_core::settings::{
    Key, Objective, Overrides, PatternName, SETTINGS, Scope, Setting, Settings, SourceName, Value,
    is_named_source, show_number,
};
use rbmscope_lab::experiment::{MOST_RUNS, Revision, View};
use rbmscope_platform::ABILITIES;

use crate::gui::action::{Action, Dialog, DisplayChange, Notice};
use crate::gui::file_action::FileAction;
use crate::gui::scene::Scene;
use crate::gui::widgets::{choose, control, named};

/// Each section's title, and the TOML table of the experiment file that holds its settings.
const SECTIONS: [(&str, &str); 6] = [
    ("Data", "data"),
    ("Model", "model"),
    ("Mask", "mask"),
    ("Training", "train"),
    ("Regularization", "regularize"),
    ("Measuring", "measure"),
];

/// These settings are hidden behind "More" while they have their default values.
const RARELY_SET: [Key; 20] = [
    Key::AdjustBiases,
    Key::RewireEvery,
    Key::ThinFrom,
    Key::ThinUntil,
    Key::ValidationRows,
    Key::BiasStart,
    Key::Turnover,
    Key::Objective,
    Key::Chains,
    Key::Centering,
    Key::Refine,
    Key::Mixing,
    Key::MaskRate,
    Key::Hysteresis,
    Key::MaskSchedule,
    Key::Sampler,
    Key::Momentum,
    Key::Decay,
    Key::Schedule,
    Key::Average,
];

/// These settings apply only once a rarely used setting is changed, and are then shown below that setting.
const DETAILS: [Key; 4] = [
    Key::GenerativeShare,
    Key::Replicas,
    Key::FinalShare,
    Key::MaskFinalShare,
];

#[derive(Default)]
pub struct SettingsPanel {
    /// The number of seeds while it is being dragged.
    seeds: Option<usize>,
}

impl SettingsPanel {
    pub fn ui(&mut self, ui: &mut Ui, scene: &Scene) {
        let settings = scene.settings();
        // An experiment that opens on Overview is for watching masks, so its Training section starts collapsed.
        let shows_training = scene.record.experiment.view != View::Overview;
        if scene.record.experiment.has_choices() && !scene.is_plain() {
            ui.separator();
            let tip = "The settings that were chosen from your data, and the trials behind them.";
            if ui.button("What was chosen…").on_hover_text(tip).clicked() {
                scene.show(Dialog::Choices);
            }
        }
        for (title, section) in SECTIONS {
            ui.separator();
            let open = section == "mask" || section == "train" && shows_training;
            let id = ui.scope_id().with((title, open));
            let mut state = CollapsingState::load_with_default_open(ui.ctx(), id, open);
            ui.horizontal(|ui| {
                let arrow = if state.is_open() { "▾" } else { "▸" };
                let head = ui.add(
                    egui::Button::new(
                        RichText::new(format!("{arrow} {title}"))
                            .size(15.0)
                            .strong(),
                    )
                    .frame(false),
                );
                if named(head, Role::Button, &format!("{title} settings")).clicked() {
                    state.toggle(ui);
                }
                let summary = RichText::new(summary(scene, &settings, section))
                    .weak()
                    .small();
                ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                    ui.add(egui::Label::new(summary).truncate())
                });
            });
            state.show_body_unindented(ui, |ui| self.section(ui, scene, &settings, section));
        }
    }

    fn section(&mut self, ui: &mut Ui, scene: &Scene, settings: &Settings, section: &str) {
        if section == "mask" && keeps_saved_mask(settings) {
            ui.small("The saved model has its own mask. Choosing a pattern replaces it.");
        }
        let listed = SETTINGS
            .iter()
            .filter(|setting| setting.section() == section && settings.uses(setting))
            // These two are set elsewhere: the drawings in the Draw view, and the accuracy rule on the accuracy plot.
            .filter(|setting| ![Key::Drawings, Key::Accuracy].contains(&setting.key));
        let is_detail = |setting: &Setting| DETAILS.contains(&setting.key);
        let (rare, usual): (Vec<_>, Vec<_>) =
            listed.partition(|setting| RARELY_SET.contains(&setting.key) || is_detail(setting));
        for setting in usual
            .into_iter()
            .chain((section == "train").then(|| Key::Epochs.setting()))
        {
            row(ui, scene, settings, setting);
        }
        if section == "mask" {
            offer_formula(ui, scene, settings);
        }
        if !rare.is_empty() {
            let (id, altered) = (
                ui.scope_id().with(("more", section)),
                settings.differences_from(&Settings::default()),
            );
            let mut all = ui.data(|data| data.get_temp(id)).unwrap_or(false);
            for setting in rare
                .into_iter()
                .filter(|setting| all || is_detail(setting) || altered.get(setting.key).is_some())
            {
                row(ui, scene, settings, setting);
            }
            let more = egui::Button::new(
                RichText::new(if all { "Fewer" } else { "More…" })
                    .small()
                    .weak(),
            )
            .frame(false);
            all ^= named(
                ui.add(more),
                Role::Button,
                &format!("More {section} settings"),
            )
            .clicked();
            ui.data_mut(|data| data.insert_temp(id, all));
        }
        if section == "measure" {
            self.seed_count(ui, scene);
        }
    }

    fn seed_count(&mut self, ui: &mut Ui, scene: &Scene) {
        let (seeds, most) = (
            scene.record.experiment.seeds.clone(),
            MOST_RUNS / scene.record.plans.len(),
        );
        ui.horizontal(|ui| {
            ui.label("Seeds");
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                // Fewer seeds would throw results away, so that is only possible before training.
                let fewest = if scene.record.runs.iter().all(|run| run.rows == 0) {
                    1
                } else {
                    seeds.len()
                };
                let mut count = self.seeds.take().unwrap_or(seeds.len());
                let field = ui.add(
                    DragValue::new(&mut count)
                        .range(fewest..=most)
                        .speed(0.1)
                        .update_while_editing(false),
                );
                if named(field, Role::SpinButton, "Seeds")
                    .on_hover_text(
                        "How many times each arm is trained. More seeds tighten the bands.",
                    )
                    .dragged()
                {
                    self.seeds = Some(count);
                } else if count != seeds.len() {
                    scene.set_seed_count(count);
                }
            });
        });
    }
}

/// Shows the control for one setting of the selected arm, outside the settings panel.
pub fn setting_row(ui: &mut Ui, scene: &Scene, setting: &'static Setting) {
    let settings = scene.settings();
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 4.0;
        row(ui, scene, &settings, setting);
    });
}

fn row(ui: &mut Ui, scene: &Scene, settings: &Settings, setting: &'static Setting) {
    let value = match setting.key {
        Key::Source => source(ui, scene, settings),
        Key::Formula => return formula(ui, scene, FormulaKind::Pattern, &settings.formula),
        Key::Score => return formula(ui, scene, FormulaKind::Score, &settings.score),
        _ => control(ui, setting, settings, automatic(scene, settings, setting)),
    };
    match value.map(|value| Overrides::of(setting.key, value)) {
        Some(Ok(overrides)) => apply(scene, settings, setting, overrides),
        Some(Err(_)) => scene.trouble(format!("{} must be {}.", setting.label, setting.allowed())),
        None => {}
    }
}

fn ask_for_formula(scene: &Scene, kind: FormulaKind) {
    let advice =
        "Type the formula. The arm keeps its wiring until you press “Use in the selected arm”.";
    scene.actions.extend([
        Action::EditFormula(kind),
        Action::Tell(Notice::News(advice.to_owned())),
    ]);
}

/// Shows a formula, which a click opens in the editor.
fn formula(ui: &mut Ui, scene: &Scene, kind: FormulaKind, text: &str) {
    let button = egui::Button::new(RichText::new(text).monospace()).truncate();
    if ui
        .add(button.min_size(egui::vec2(ui.available_width(), 0.0)))
        .on_hover_text(format!("Edit the formula {text}"))
        .clicked()
    {
        scene.actions.push(Action::EditFormula(kind));
    }
}

/// Offers to edit the arm's built-in rule or its fixed pattern as a formula, if one can express it.
fn offer_formula(ui: &mut Ui, scene: &Scene, settings: &Settings) {
    let kind = match settings.with_rule_as_formula() {
        _ if settings.rule == RuleName::Formula => return,
        Some(_) => FormulaKind::Score,
        None if settings.rule != RuleName::Fixed => return,
        None if matches!(
            settings.pattern,
            PatternName::Formula | PatternName::Data | PatternName::File
        ) =>
        {
            return;
        }
        None => FormulaKind::Pattern,
    };
    let tip = match kind {
        FormulaKind::Score => "Open this rule as a formula that you can alter.",
        FormulaKind::Pattern => "Open this pattern as a formula that you can alter.",
    };
    if ui
        .small_button("Edit as formula")
        .on_hover_text(tip)
        .clicked()
    {
        scene.actions.push(Action::EditFormula(kind));
    }
}

fn source(ui: &mut Ui, scene: &Scene, settings: &Settings) -> Option<Value> {
    let setting = Key::Source.setting();
    let fixed = [
        SourceName::Digits,
        SourceName::Mnist,
        SourceName::FashionMnist,
        SourceName::Planted,
        SourceName::Ising,
        SourceName::Penguins,
    ];
    let named = fixed
        .into_iter()
        .filter(|name| ABILITIES.fetches_data || !name.is_remote())
        .chain(SourceName::BARS_SIDES.map(SourceName::Bars));
    let mut choices: Vec<(String, String)> =
        named.map(|name| (name.to_string(), name.title())).collect();
    if choices.iter().all(|(key, _)| *key != settings.source) {
        choices.insert(
            0,
            (
                settings.source.clone(),
                setting.show(&settings.source.as_str().into()),
            ),
        );
    }
    // "Other…" goes above the bars and stripes, whose many sizes make the list scroll.
    choices.insert(
        choices.len() - SourceName::BARS_SIDES.count(),
        (String::new(), "Other…".to_owned()),
    );
    let mut source = settings.source.clone();
    ui.horizontal(|ui| {
        ui.label(setting.label).on_hover_text(setting.tip);
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            choose(ui, setting.label, &mut source, choices)
        });
    });
    offer_preview(ui, scene);
    if source.is_empty() {
        scene.show(Dialog::Path(FileAction::ChooseData));
    }
    (!source.is_empty() && source != settings.source).then(|| source.into())
}

/// Offers to show again how the user's own data is read.
pub(super) fn offer_preview(ui: &mut Ui, scene: &Scene) {
    let (experiment, tip) = (
        &scene.record.experiment,
        "See the rows as they were read, correct a guess, or name test data.",
    );
    if !is_named_source(&experiment.shared_settings().source)
        && ui.button("How it is read…").on_hover_text(tip).clicked()
    {
        scene.show(Dialog::Preview(Box::new(experiment.as_ref().clone()), None));
    }
}

/// Applies a new value. Depending on the setting's scope, this changes the arm mid-run, restarts it or opens a dialog.
fn apply(scene: &Scene, settings: &Settings, setting: &'static Setting, overrides: Overrides) {
    let untrained =
        |runs: std::ops::Range<usize>| scene.record.runs[runs].iter().all(|run| run.rows == 0);
    let pattern = overrides.get(Key::Pattern).and_then(Value::as_str);
    // Use the exact rule. The thesis rule reads labels from the generative model, which the other
    // objectives hardly train.
    if setting.key == Key::Objective
        && settings.clone().with(&overrides).objective != Objective::Generative
    {
        scene.display(DisplayChange::ExactRule(true));
    }
    match setting.scope {
        Scope::Live if pattern == Some("file") => scene.show(Dialog::Path(FileAction::LoadMask)),
        Scope::Live if pattern == Some("stencil") && settings.stencil.is_none() => {
            scene.display(DisplayChange::Tab(View::PaintWiring))
        }
        Scope::Live if pattern == Some("formula") => ask_for_formula(scene, FormulaKind::Pattern),
        Scope::Live if overrides.get(Key::Rule).and_then(Value::as_str) == Some("formula") => {
            ask_for_formula(scene, FormulaKind::Score)
        }
        Scope::Live => scene.actions.push(Action::Change(overrides.into())),
        Scope::Start if untrained(scene.record.runs_of(scene.arm)) => {
            scene.revise(Revision::SetStart {
                arm: Some(scene.key().arm),
                overrides,
            })
        }
        Scope::Shared if untrained(0..scene.record.runs.len()) => scene.restart_with(overrides),
        Scope::Start | Scope::Shared => scene.show(Dialog::FreshStart(setting, overrides)),
    }
}

/// The value that "auto" currently stands for, or a reasonable starting value for the control.
pub fn automatic(scene: &Scene, settings: &Settings, setting: &Setting) -> f64 {
    let (inputs, data) = (&scene.record.inputs, &scene.record.inputs.data);
    match setting.key {
        Key::MaskRate => settings.mask_rate(),
        Key::Beta => scene.snapshot().map_or(0.0, |snapshot| snapshot.beta()),
        Key::Hidden => inputs.hidden(settings) as f64,
        Key::Rows => data.rows_per_epoch as f64,
        Key::TestRows => data.test_rows().unwrap_or(1) as f64,
        Key::Chains => settings.batch as f64,
        Key::NllPoints => 5.0,
        Key::RewireEvery => 50.0,
        _ => (settings.epochs / 10.0).max(0.1),
    }
}

fn keeps_saved_mask(settings: &Settings) -> bool {
    settings.from.is_some() && settings.pattern == PatternName::Dense
}

fn summary(scene: &Scene, settings: &Settings, section: &str) -> String {
    let shown = |key: Key| {
        settings
            .get(key.setting())
            .map(|value| key.setting().show(&value))
            .unwrap_or_default()
    };
    match section {
        "data" => format!(
            "{}{}",
            match SourceName::of(&settings.source) {
                SourceName::Bars(side) => format!("bars and stripes {side}"),
                _ => shown(Key::Source),
            },
            if settings.labels { ", with labels" } else { "" }
        ),
        "model" => format!("{} hidden units", scene.record.inputs.hidden(settings)),
        "mask" if keeps_saved_mask(settings) => "as saved with the model".to_owned(),
        "mask" => match settings.rule.about().words {
            Some(words) => (words.summary)(settings, &shown(Key::Pattern)),
            None => shown(Key::Pattern),
        },
        "train" => {
            let method = settings.method_name();

            format!("{method}, rate {}", shown(Key::Rate))
        }
        "regularize" if (settings.alpha, settings.beta) == (1.0, Some(0.0)) => {
            if settings.decay > 0.0 {
                "only weight decay"
            } else {
                "off"
            }
            .to_owned()
        }
        "regularize" => match settings.beta {
            Some(beta) => format!("α {}, β {}", show_number(settings.alpha), show_number(beta)),
            None => format!(
                "β auto: {}",
                show_number(automatic(scene, settings, Key::Beta.setting()))
            ),
        },
        _ => format!(
            "{} seed{}",
            scene.record.seeds(),
            if scene.record.seeds() == 1 { "" } else { "s" }
        ),
    }
}
