//! A formula that is being typed, and the arm or the change that it makes.

use rbmscope_core::formula::{Formula, FormulaKind, Mistake, Name};
use rbmscope_core::mask::RuleName;
use rbmscope_core::settings::{Key, Overrides, PatternName, Settings, show_number};
use rbmscope_lab::experiment::Revision;

use super::help;
use crate::gui::scene::Scene;

pub struct Draft {
    pub kind: FormulaKind,
    pub text: String,
    /// True if the user has typed the text, and no arm has been given it since.
    pub is_unused: bool,
    /// Holds the last text that had no mistake, and the values of the sliders.
    pub settings: Settings,
}

impl Draft {
    /// Returns `None` if no formula can express the pattern or the rule.
    pub fn of(scene: &Scene, kind: FormulaKind, settings: &Settings) -> Option<Self> {
        let inputs = &scene.record.inputs;
        let settings = match kind {
            FormulaKind::Pattern => settings
                .with_pattern_as_formula(inputs.layout(settings).canvas(inputs.hidden(settings)))?,
            FormulaKind::Score => settings.with_rule_as_formula()?,
        };
        let text = if kind == FormulaKind::Pattern {
            &settings.formula
        } else {
            &settings.score
        };
        Some(Self {
            kind,
            text: text.clone(),
            is_unused: false,
            settings,
        })
    }

    /// The selected arm's own formula, or else the first example.
    pub fn first(scene: &Scene, kind: FormulaKind) -> Self {
        let settings = scene.settings();
        let (is_own, typed) = match kind {
            FormulaKind::Pattern => (
                settings.pattern == PatternName::Formula,
                Settings {
                    pattern: PatternName::Formula,
                    ..settings
                },
            ),
            FormulaKind::Score => (
                settings.rule == RuleName::Formula,
                Settings {
                    rule: RuleName::Formula,
                    ..settings
                },
            ),
        };
        let mut draft = Self::of(scene, kind, &typed).expect("a formula can express itself");
        if !is_own {
            help::examples_of(kind)[0].put_in(&mut draft);
        }
        draft
    }

    pub fn mistake(&self) -> Option<Mistake> {
        Formula::parse(&self.text, self.kind).err()
    }

    /// Makes the text the draft's formula, unless the text has a mistake.
    pub fn accept_text(&mut self) {
        let key = if self.kind == FormulaKind::Pattern {
            Key::Formula
        } else {
            Key::Score
        };
        if let Ok(formula) = Overrides::of(key, self.text.as_str()) {
            self.settings.apply(&formula);
        }
    }

    pub fn last_good_formula(&self) -> Formula {
        match self.kind {
            FormulaKind::Pattern => self.settings.pattern_formula(),
            FormulaKind::Score => self.settings.score_formula(),
        }
    }

    /// The settings that the draft decides, with their values.
    pub fn overrides(&self) -> Overrides {
        let own: &[Key] = match self.kind {
            FormulaKind::Pattern => &[Key::Pattern, Key::Formula],
            FormulaKind::Score => &[
                Key::Rule,
                Key::Score,
                Key::Budget,
                Key::Returns,
                Key::AdjustBiases,
            ],
        };
        let mut overrides = Overrides::default();
        for setting in own
            .iter()
            .copied()
            .chain(self.parameters())
            .map(Key::setting)
        {
            overrides.insert(
                setting,
                self.settings
                    .get(setting)
                    .expect("these settings always have values"),
            );
        }
        overrides
    }

    fn parameters(&self) -> impl Iterator<Item = Key> {
        let formula = self.last_good_formula();
        Name::PARAMETERS
            .into_iter()
            .filter(move |&(name, _)| formula.uses(name))
            .map(|(_, key)| key)
    }

    pub fn change_from(&self, settings: &Settings) -> Overrides {
        settings
            .clone()
            .with(&self.overrides())
            .differences_from(settings)
    }

    /// A new arm trains as the selected arm does. NCG's training suits no other rule, so another arm stands in for it.
    /// A pattern is held fixed, and a rule starts dense unless the arm already thins a pattern.
    fn settings_of_new_arm(&self, scene: &Scene) -> Settings {
        let mut arms = std::iter::once(scene.arm).chain(0..scene.record.plans.len());
        let arm = arms
            .find(|&arm| scene.record.plans[arm].start.rule != RuleName::Ncg)
            .unwrap_or(scene.arm);
        let mut settings = scene.record.plans[arm].settings_at(u64::MAX);
        match self.kind {
            FormulaKind::Pattern => settings.rule = RuleName::Fixed,
            FormulaKind::Score if settings.with_rule_as_formula().is_none() => {
                settings.pattern = PatternName::Dense
            }
            FormulaKind::Score => {}
        }
        settings.with(&self.overrides())
    }

    /// The id of an arm that already has the settings which a new arm would get.
    pub fn arm_like_it(&self, scene: &Scene) -> Option<String> {
        let settings = self.settings_of_new_arm(scene);
        let arm = scene
            .record
            .plans
            .iter()
            .position(|plan| plan.start == settings && plan.steps.is_empty())?;
        Some(scene.record.experiment.arms[arm].id.clone())
    }

    /// The new arm is named by its formula.
    pub fn new_arm(&self, scene: &Scene) -> Revision {
        let settings = self.settings_of_new_arm(scene);
        let shown = |key: Key| {
            settings
                .get(key.setting())
                .map_or(String::new(), |value| key.setting().show(&value))
        };
        let mut name = shown(if self.kind == FormulaKind::Pattern {
            Key::Formula
        } else {
            Key::Score
        });
        name.extend(
            self.parameters()
                .map(|key| format!(", {} = {}", key.setting().label, shown(key))),
        );
        if scene
            .record
            .experiment
            .arms
            .iter()
            .any(|arm| arm.name == name)
            && self.kind == FormulaKind::Score
        {
            name += &format!(", {} %", show_number(100.0 * settings.budget));
        }
        Revision::Add {
            name,
            overrides: settings.differences_from(&scene.record.experiment.shared_settings()),
        }
    }
}
