//! Writes an experiment file with every setting spelled out, except for those that are yet to be chosen.

use std::fmt::{Display, Formatter, Result};

use toml::Value;

use super::parse::CHOSEN;
use super::{Experiment, FORMAT, View};
use rbmscope_core::settings::{Key, Overrides, SETTINGS};

/// The text of an experiment file that reads back as the same experiment.
impl Display for Experiment {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        writeln!(
            out,
            "format = {FORMAT}\nname = {}",
            Value::from(self.name.as_str())
        )?;
        let view = if self.view == View::default() {
            ""
        } else {
            self.view.word()
        };
        for (key, text) in [
            ("about", self.about.as_str()),
            ("caveat", &self.caveat),
            ("view", view),
        ] {
            if !text.is_empty() {
                writeln!(out, "{key} = {}", Value::from(text))?;
            }
        }
        if self.seeds.iter().copied().eq(0..self.seeds.len() as u64) {
            writeln!(out, "seeds = {}", self.seeds.len())?;
        } else {
            writeln!(out, "seeds = {:?}", self.seeds)?;
        }
        if let Some(pace) = self.pace {
            writeln!(out, "pace = {}", Value::Float(pace))?;
        }
        write_chosen(out, &self.shared)?;
        let (settings, mut section) = (self.shared_settings(), "");
        for setting in SETTINGS {
            if std::mem::replace(&mut section, setting.section()) != section {
                writeln!(out, "\n[{section}]")?;
            }
            if let Some(value) = settings
                .get(setting)
                .filter(|_| !self.will_choose(setting.key))
            {
                write_value(out, setting.name(), &value)?;
            }
        }
        for arm in &self.arms {
            writeln!(
                out,
                "\n[[arm]]\nname = {}\nid = \"{}\"",
                Value::from(arm.name.as_str()),
                arm.id
            )?;
            if let Some(fork) = &arm.from {
                writeln!(
                    out,
                    "from = {{ arm = \"{}\", epoch = {} }}",
                    fork.arm,
                    Value::Float(fork.epoch)
                )?;
            }
            write_overrides(out, &arm.overrides)?;
            write_chosen(out, &arm.overrides)?;
        }
        for change in &self.changes {
            writeln!(out, "\n[[change]]\nepoch = {}", Value::Float(change.epoch))?;
            if let Some(arm) = &change.arm {
                writeln!(out, "arm = \"{arm}\"")?;
            }
            write_overrides(out, &change.edit.set)?;
            for (key, links) in [
                ("links.add", &change.edit.add),
                ("links.remove", &change.edit.remove),
            ] {
                if !links.is_empty() {
                    writeln!(out, "{key} = {links:?}")?;
                }
            }
        }
        Ok(())
    }
}

fn write_chosen(out: &mut Formatter<'_>, overrides: &Overrides) -> Result {
    let keys: Vec<&str> = overrides.chosen().map(|(of, _)| of.key.as_str()).collect();
    if keys.is_empty() {
        return Ok(());
    }
    writeln!(out, "{CHOSEN} = {keys:?}")
}

fn write_overrides(out: &mut Formatter<'_>, overrides: &Overrides) -> Result {
    overrides
        .iter()
        .try_for_each(|(setting, value)| write_value(out, setting.key.as_str(), value))
}

fn write_value(out: &mut Formatter<'_>, key: &str, value: &Value) -> Result {
    match value {
        Value::Float(epochs) if key == Key::Epochs.as_str() && epochs.fract() == 0.0 => {
            writeln!(out, "{key} = {epochs}")
        }
        Value::Float(number) => writeln!(out, "{key} = {number:?}"),
        value => writeln!(out, "{key} = {value}"),
    }
}
