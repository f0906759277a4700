//! The description of one setting, and values that have been checked against it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use toml::Value;

use super::ColumnType;
use super::{SourceName, is_named_source};
use crate::formula::{Formula, FormulaKind};
use crate::settings::table::{Key, SETTINGS};

/// A key that is unknown or a value that is not allowed. The message says what is allowed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct SettingError(String);

#[derive(Debug)]
pub struct Setting {
    pub key: Key,
    /// The setting's name in plain words.
    pub label: &'static str,
    /// The symbol in the papers, or an empty string.
    pub symbol: &'static str,
    pub tip: &'static str,
    pub scope: Scope,
    pub kind: Kind,
    /// Whether `"auto"` is allowed too.
    pub auto: bool,
}

impl PartialEq for Setting {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// One value for the whole experiment.
    Shared,
    /// Each arm may have its own value, which is fixed when the arm starts.
    Start,
    /// Each arm may have its own value, which may change mid-run.
    Live,
}

#[derive(Debug)]
pub enum Kind {
    /// `usual` is the range that a slider covers.
    Number {
        allowed: [f64; 2],
        usual: [f64; 2],
    },
    Whole {
        allowed: [i64; 2],
        usual: [i64; 2],
    },
    /// The options, each as (word in the file, name in the window).
    Choice(&'static [(&'static str, &'static str)]),
    Flag,
    Path,
    /// A name or a number, kept as text.
    Text,
    /// `[row, column]` offsets from a hidden unit's anchor.
    Offsets,
    /// A type for each of some columns, by name.
    ColumnTypes,
    Formula(FormulaKind),
}

impl Setting {
    pub fn find(key: &str) -> Result<&'static Self, SettingError> {
        SETTINGS
            .iter()
            .find(|setting| setting.key.as_str().eq_ignore_ascii_case(key))
            .ok_or_else(|| unknown_key(key))
    }

    pub fn section(&self) -> &'static str {
        self.key
            .as_str()
            .rsplit_once('.')
            .map_or("", |(section, _)| section)
    }

    pub fn is_of_data(&self) -> bool {
        self.section() == "data"
    }

    pub fn name(&self) -> &'static str {
        self.key
            .as_str()
            .rsplit_once('.')
            .map_or(self.key.as_str(), |(_, name)| name)
    }

    /// The options of a `Kind::Choice`, each as (word, name). Empty for any other kind.
    pub fn choices(&self) -> &'static [(&'static str, &'static str)] {
        match self.kind {
            Kind::Choice(choices) => choices,
            _ => &[],
        }
    }

    #[cfg(any(test, feature = "test-support"))]
    pub fn words(&self) -> Vec<&'static str> {
        assert!(!self.choices().is_empty(), "{} is no choice", self.key);
        self.choices().iter().map(|(word, _)| *word).collect()
    }

    pub fn full_label(&self) -> String {
        format!("{} {}", self.label, self.symbol)
            .trim_end()
            .to_owned()
    }

    pub fn short_label(&self) -> &'static str {
        if self.symbol.is_empty() {
            self.label
        } else {
            self.symbol
        }
    }

    pub fn allowed(&self) -> String {
        let allowed = match self.kind {
            Kind::Number { allowed: [low, _], .. } if low < -1e9 => "a number".to_owned(),
            Kind::Number { allowed: [low, high], .. } if high > 1e9 => {
                format!("a number from {low} up to {high:e}")
            }
            Kind::Number { allowed: [low, high], .. } => format!("a number from {low} to {high}"),
            Kind::Whole { allowed: [low, high], .. } => format!("a whole number from {low} to {high}"),
            Kind::Choice(choices) => {
                format!(
                    "one of {}",
                    choices.iter().map(|(word, _)| format!("\"{word}\"")).collect::<Vec<_>>().join(", ")
                )
            }
            Kind::Flag => "true or false".to_owned(),
            Kind::Path if self.key == Key::Source => {
                "\"bas2\" to \"bas12\", \"digits\", \"mnist\", \"fashion-mnist\" or a path in quotes".to_owned()
            }
            Kind::Path => "a path in quotes".to_owned(),
            Kind::Formula(_) => "a formula in quotes".to_owned(),
            Kind::Text => "a name in quotes or a whole number".to_owned(),
            Kind::ColumnTypes => {
    let types = ColumnType::ALL.map(ColumnType::word).join(", ");
    format!("like {{ age = \"real\", town = \"category\" }}, with the types {types}")
}
Kind::Offsets => "a list of [row, column] offsets, such as [[0, 0], [0, 1], [-1, 0]]".to_owned(),
        };
        if self.auto {
            format!("{allowed}, or \"auto\"")
        } else {
            allowed
        }
    }

    /// The value in its canonical form, or `None` if it is not allowed.
    fn check(&self, value: &Value) -> Option<Value> {
        let word = value.as_str().map(|word| word.trim().to_ascii_lowercase());
        if self.auto && word.as_deref() == Some("auto") {
            return Some("auto".into());
        }
        match self.kind {
            Kind::Number {
                allowed: [low, high],
                ..
            } => number(value)
                .filter(|n| (low..=high).contains(n))
                .map(Value::Float),
            Kind::Whole {
                allowed: [low, high],
                ..
            } => whole(value)
                .filter(|n| (low..=high).contains(n))
                .map(Value::Integer),
            Kind::Choice(choices) => {
                let word = word.or(value
                    .as_bool()
                    .map(|yes| if yes { "yes" } else { "no" }.to_owned()));
                word.filter(|word| choices.iter().any(|(choice, _)| choice == word))
                    .map(Value::String)
            }
            Kind::Flag => value.as_bool().map(Value::Boolean),
            Kind::Formula(kind) => formula_text(value)
                .filter(|text| Formula::parse(text, kind).is_ok())
                .map(Value::String),
            Kind::Path => match word? {
                word if self.key == Key::Source && is_named_source(&word) => SourceName::of(&word)
                    .is_allowed()
                    .then_some(Value::String(word)),
                word => (!word.is_empty()).then(|| value.clone()),
            },
            Kind::Text => {
                let text = value.as_str().map(|text| text.trim().to_owned());
                text.or(whole(value).map(|number| number.to_string()))
                    .filter(|text| !text.is_empty())
                    .map(Value::String)
            }
            Kind::ColumnTypes => {
                let canonical = |(name, word): (&String, &Value)| {
                    let word = word
                        .as_str()?
                        .trim()
                        .to_ascii_lowercase()
                        .replace("gray", "grey");
                    let is_known = ColumnType::ALL.iter().any(|known| known.word() == word);
                    is_known.then(|| (name.clone(), word))
                };
                let types: Option<BTreeMap<String, String>> =
                    value.as_table()?.iter().map(canonical).collect();
                types.map(Value::from)
            }
            Kind::Offsets => value
                .clone()
                .try_into::<Vec<[i32; 2]>>()
                .ok()
                .map(|_| value.clone()),
        }
    }

    /// Formats a value for display.
    pub fn show(&self, value: &Value) -> String {
        match (&self.kind, value) {
            (Kind::Choice(choices), Value::String(word)) => choices
                .iter()
                .find(|(choice, _)| choice == word)
                .map_or(word.as_str(), |(_, name)| name)
                .to_owned(),
            (Kind::Path, Value::String(path)) => path
                .rsplit(['/', '\\'])
                .find(|part| !part.is_empty())
                .unwrap_or(path)
                .to_owned(),
            (Kind::Formula(_), Value::String(text)) if text.chars().count() > 60 => {
                format!("{text:.59}…")
            }
            (_, Value::String(word)) => word.clone(),
            (_, Value::Float(number)) => show_number(*number),
            (_, Value::Array(offsets)) => format!("of {}", show_links(offsets.len() as f64)),
            (_, Value::Boolean(on)) => if *on { "on" } else { "off" }.to_owned(),
            (_, value) => value.to_string(),
        }
    }
}

/// A formula on one line. A file or `--set` may give a constant formula without quotes.
fn formula_text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.trim().replace(char::is_whitespace, " ")),
        Value::Integer(_) | Value::Float(_) | Value::Boolean(_) => Some(value.to_string()),
        _ => None,
    }
}

/// Four significant digits, without trailing zeros.
pub fn show_number(number: f64) -> String {
    let rounded: f64 = format!("{number:.3e}").parse().unwrap_or(number);
    if number == 0.0 || (1e-5..1e7).contains(&number.abs()) {
        if number.abs() >= 1000.0 {
            number.round()
        } else {
            rounded
        }
        .to_string()
    } else {
        format!("{rounded:e}")
    }
}

/// A number of links with its noun, such as "1 link" or "9.7 links".
pub fn show_links(count: f64) -> String {
    format!(
        "{} link{}",
        show_number(count),
        if count == 1.0 { "" } else { "s" }
    )
}

/// A share as a percentage with two significant digits, so that a small share is never shown as 0 %, nor a large one as 100 %.
pub fn show_share(share: f64) -> String {
    match 100.0 * share {
        percent @ 99.5..100.0 => format!("{:.1} %", percent.min(99.9)),
        percent => format!(
            "{} %",
            show_number(format!("{percent:.1e}").parse().unwrap_or(percent))
        ),
    }
}

pub fn number(value: &Value) -> Option<f64> {
    value
        .as_float()
        .or(value.as_integer().map(|whole| whole as f64))
}

pub fn whole(value: &Value) -> Option<i64> {
    value.as_integer().or(value
        .as_float()
        .filter(|number| number.fract() == 0.0)
        .map(|number| number as i64))
}

fn unknown_key(key: &str) -> SettingError {
    let (section, name) = key.rsplit_once('.').unwrap_or(("", key));
    let likeness = |setting: &Setting| {
        strsim::jaro_winkler(setting.key.as_str(), key)
            .max(0.99 * strsim::jaro_winkler(setting.name(), name))
    };
    let closest = SETTINGS
        .iter()
        .max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
        .filter(|setting| likeness(setting) > 0.88);
    let guess = closest
        .map(|setting| format!(" Did you mean `{}`?", setting.key))
        .unwrap_or_default();
    let siblings: Vec<&str> = SETTINGS
        .iter()
        .filter(|setting| setting.section() == section)
        .map(Setting::name)
        .collect();
    let allowed = if section.is_empty() || siblings.is_empty() {
        "The top level has format, name, about, caveat, view, seeds, epochs and pace; an arm has name, id, from, epochs and sweep; \
         the sections are data, model, mask, train, regularize, measure, sweep, arm and change."
            .to_owned()
    } else {
        format!("[{section}] has {}.", siblings.join(", "))
    };
    SettingError(format!("unknown key `{key}`.{guess} {allowed}"))
}

/// Checked values for some of the settings, in the order of the table.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Overrides {
    #[serde(with = "crate::serde_fields::as_json")]
    values: BTreeMap<Key, Value>,
    /// The values that the program filled in, because the user left them out.
    filled: BTreeMap<Key, Filled>,
}

/// Why a setting has a value that the user did not give.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Filled {
    /// The value was chosen to suit the data, and is chosen again if the data changes.
    Chosen,
    /// It was the default when the file was written.
    FormerDefault,
}

impl Overrides {
    pub fn of(key: Key, value: impl Into<Value>) -> Result<Self, SettingError> {
        let mut overrides = Self::default();
        overrides.set(key.setting(), &value.into())?;
        Ok(overrides)
    }

    pub fn set(&mut self, setting: &'static Setting, value: &Value) -> Result<(), SettingError> {
        if let (Kind::Formula(kind), Some(text)) = (&setting.kind, formula_text(value)) {
            Formula::parse(&text, *kind).map_err(|mistake| {
                SettingError(format!(
                    "`{}` = {} has a mistake: {mistake}",
                    setting.key,
                    Value::from(setting.show(&text.as_str().into()))
                ))
            })?;
        }
        let given = || {
            value
                .as_float()
                .map_or(value.to_string(), |number| format!("{number:?}"))
        };
        let refusal = || {
            SettingError(format!(
                "`{}` must be {}, not {}",
                setting.key,
                setting.allowed(),
                given()
            ))
        };
        self.insert(setting, setting.check(value).ok_or_else(refusal)?);
        Ok(())
    }

    pub fn insert(&mut self, setting: &'static Setting, value: Value) {
        self.values.insert(setting.key, value);
        self.filled.remove(&setting.key);
    }

    /// Gives a setting a value, unless the setting has one.
    pub fn fill(&mut self, key: Key, value: Value, reason: Filled) {
        if self.get(key).is_none() {
            let value = key.setting().check(&value);
            let value = value.expect("the program fills in only values that are allowed");
            self.values.insert(key, value);
            self.filled.insert(key, reason);
        }
    }

    /// Gives a setting a value that was chosen from the data, unless the setting has a value.
    pub fn choose(&mut self, key: Key, value: impl Into<Value>) {
        self.fill(key, value.into(), Filled::Chosen);
    }

    /// The value of a setting, if the user gave it.
    pub fn given(&self, key: Key) -> Option<&Value> {
        self.get(key).filter(|_| !self.filled.contains_key(&key))
    }

    pub fn is_chosen(&self, key: Key) -> bool {
        self.filled.get(&key) == Some(&Filled::Chosen)
    }

    pub fn chosen(&self) -> impl Iterator<Item = (&'static Setting, &Value)> {
        self.iter().filter(|(of, _)| self.is_chosen(of.key))
    }

    pub fn mark_as_chosen(&mut self, key: Key) {
        if self.values.contains_key(&key) {
            self.filled.insert(key, Filled::Chosen);
        }
    }

    /// Removes the chosen values of the settings that `is_outdated` picks.
    pub fn forget_chosen(&mut self, is_outdated: impl Fn(Key) -> bool) {
        let chosen: Vec<Key> = self.chosen().map(|(setting, _)| setting.key).collect();
        for key in chosen.into_iter().filter(|&key| is_outdated(key)) {
            self.remove(key.setting());
        }
    }

    pub fn remove(&mut self, setting: &Setting) {
        self.values.remove(&setting.key);
        self.filled.remove(&setting.key);
    }

    pub fn merge(&mut self, later: &Self) {
        for (setting, value) in later.iter() {
            self.insert(setting, value.clone());
        }
        self.filled.extend(&later.filled);
    }

    pub fn get(&self, key: Key) -> Option<&Value> {
        self.values.get(&key)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&'static Setting, &Value)> {
        self.values
            .iter()
            .map(|(key, value)| (key.setting(), value))
    }

    pub fn map_paths(&mut self, rewrite: &mut impl FnMut(&'static Setting, &str) -> String) {
        for (key, value) in &mut self.values {
            let setting = key.setting();
            if let (Kind::Path, Value::String(path)) = (&setting.kind, value)
                && !(setting.key == Key::Source && is_named_source(path))
            {
                *path = rewrite(setting, path);
            }
        }
    }
}
