//! Parses and validates a lesson file, so that its errors show up before it is used in class.

use rbmscope_core::settings::{Key, Overrides, Scope, Setting};
use rbmscope_lab::experiment::presets::Preset;
use rbmscope_lab::experiment::{Arm, Experiment, FORMAT};
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use toml::{Table, Value};

use super::{Lesson, LessonError, Origin, Step, words};

/// The size limit is that of experiment files, since a file must be read to tell a lesson from an experiment.
pub(super) const MOST_BYTES: u64 = 64 << 20;
/// The keys whose values are identifiers, which are not case-sensitive.
const NAMING_KEYS: [&str; 5] = ["views", "lens", "arm", "rival", "show_me"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Head {
    title: String,
    #[serde(default)]
    about: String,
    #[serde(default)]
    minutes: f64,
    #[serde(default)]
    guided: bool,
    show_me: Option<bool>,
    #[serde(default)]
    seeds_from_name: bool,
    hand_in: Option<bool>,
    step: Vec<Value>,
}

pub(super) fn has_steps(text: &str) -> bool {
    let (table, _faults) = toml::de::DeTable::parse_recoverable(text);
    table
        .get_ref()
        .keys()
        .any(|key| key.get_ref().eq_ignore_ascii_case("step"))
}

impl Lesson {
    pub fn parse(text: &str) -> Result<Self, LessonError> {
        let table = text.parse::<Table>().map_err(|error| {
            let line = text[..error.span().map_or(0, |span| span.start)]
                .matches('\n')
                .count()
                + 1;
            LessonError::Syntax {
                line,
                message: error.message().trim().to_owned(),
            }
        })?;
        let mut table = in_lower_case(table);
        match table
            .remove("format")
            .and_then(|format| format.as_integer())
        {
            // The formats differ only in the defaults of experiments, and each experiment states its own format.
            Some(1..=FORMAT) => {}
            Some(newer) if newer > FORMAT => return Err(LessonError::NewerFormat(newer)),
            _ => return Err(LessonError::NoFormat { expected: FORMAT }),
        }
        let Head {
            title,
            about,
            minutes,
            guided,
            show_me,
            seeds_from_name,
            hand_in,
            step,
        } = table.try_into()?;
        let mut lesson = Self {
            text: text.to_owned(),
            origin: Origin::File(Default::default()),
            title,
            about,
            minutes,
            guided,
            show_me: show_me.unwrap_or(true),
            seeds_from_name,
            hand_in: false,
            steps: Vec::new(),
        };
        for (number, step) in (1..).zip(step) {
            let step = step
                .try_into()
                .map_err(LessonError::Value)
                .map(|step| lesson.steps.push(step));
            step.and_then(|()| lesson.check_last())
                .map_err(|cause| LessonError::InStep {
                    number,
                    cause: Box::new(cause),
                })?;
        }
        lesson.hand_in = hand_in.unwrap_or(lesson.steps.iter().any(|step| step.write.is_some()));
        if lesson.steps.is_empty() {
            Err(LessonError::NoSteps)
        } else {
            Ok(lesson)
        }
    }

    fn check_last(&self) -> Result<(), LessonError> {
        let place = self.steps.len() - 1;
        let step @ Step {
            arm,
            ask,
            choices,
            train_to,
            outcomes,
            ..
        } = &self.steps[place];
        let experiment = self.steps[self.origin_of(place)].experiment.as_ref();
        let experiment = experiment.ok_or(LessonError::NoExperiment)?;
        let epochs = |arm: &Arm| experiment.shared_settings().with(&arm.overrides).epochs;
        let epochs = experiment.arms.iter().map(epochs).fold(0.0, f64::max);
        let ids = experiment
            .arms
            .iter()
            .map(|arm| arm.id.as_str())
            .collect::<Vec<_>>()
            .join(", ");
        let mut answers = outcomes.iter().filter_map(|outcome| outcome.answer);
        let rules = [
            (
                arm.iter()
                    .chain(&step.rival)
                    .all(|id| experiment.arm_index(id).is_some()),
                format!("`arm` and `rival` must be one of {ids}"),
            ),
            (
                train_to.is_none() || !experiment.leaves_out(Key::Epochs),
                "`train_to` needs an experiment that states its `epochs`".to_owned(),
            ),
            (
                train_to.is_none_or(|epoch| (0.0..=epochs).contains(&epoch)),
                format!("`train_to` must be from 0 to the experiment's {epochs} epochs"),
            ),
            (
                ask.is_some() != choices.is_empty(),
                "`ask` and `choices` go together".to_owned(),
            ),
            (
                answers.all(|answer| (1..=choices.len()).contains(&answer)),
                format!(
                    "`answer` must count, from 1, one of the {} `choices`",
                    choices.len()
                ),
            ),
            (
                outcomes.last().is_none_or(|last| last.when.is_none()),
                "the last outcome must have no `when`, so that something true is said on any seed"
                    .to_owned(),
            ),
        ];
        rules.into_iter().find(|(holds, _)| !holds).map_or_else(
            || words::check(step),
            |(_, rule)| Err(LessonError::Keys(rule)),
        )
    }
}

fn in_lower_case(table: Table) -> Table {
    fn lower(value: Value, is_name: bool) -> Value {
        match value {
            Value::Table(table) => Value::Table(in_lower_case(table)),
            Value::Array(items) => {
                Value::Array(items.into_iter().map(|item| lower(item, is_name)).collect())
            }
            Value::String(name) if is_name => Value::String(name.to_ascii_lowercase()),
            other => other,
        }
    }
    let entries = table
        .into_iter()
        .map(|(key, value)| (key.to_ascii_lowercase(), value));
    entries
        .map(|(key, value)| {
            (
                key.clone(),
                lower(value, NAMING_KEYS.contains(&key.as_str())),
            )
        })
        .collect()
}

/// Reads an experiment, given as a preset's name or as the text of an experiment file.
pub(super) fn experiment<'de, D: Deserializer<'de>>(
    from: D,
) -> Result<Option<Experiment>, D::Error> {
    let text = String::deserialize(from)?;
    match Preset::find(text.trim()) {
        Some(preset) => Ok(Some(preset.experiment())),
        None if !text.contains('=') => Err(Error::custom(format!(
            "there is no preset “{}”",
            text.trim()
        ))),
        None => Experiment::parse(&text).map(Some).map_err(Error::custom),
    }
}

pub(super) fn controls<'de, D: Deserializer<'de>>(
    from: D,
) -> Result<Vec<&'static Setting>, D::Error> {
    let control = |key: &String| match Setting::find(key).map_err(Error::custom)? {
        setting if setting.scope == Scope::Live => Ok(setting),
        _ => Err(Error::custom(format!(
            "`{key}` cannot change mid-run, so it cannot be a control"
        ))),
    };
    Vec::<String>::deserialize(from)?
        .iter()
        .map(control)
        .collect()
}

/// Reads `KEY = VALUE`, in the syntax of `--set`.
pub(super) fn assignment<'de, D: Deserializer<'de>>(from: D) -> Result<Overrides, D::Error> {
    let mut blank = Experiment::parse("format = 2").map_err(Error::custom)?;
    blank
        .set(&String::deserialize(from)?)
        .map_err(Error::custom)?;
    Ok(blank.shared)
}
