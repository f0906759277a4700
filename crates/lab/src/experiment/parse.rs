//! Parses an experiment file, and reports errors with their line numbers.

use rbmscope_core::settings::{Edit, Overrides, Scope, Setting, number, whole};
use toml::Value;
use toml::de::DeTable;

use super::arm_names::{is_id, tell_apart, unused_id};
use super::entries::{Entry, Lines};
use super::sweep::{self, Sweep};
use super::{Arm, Change, Experiment, ExperimentError, FORMAT, Fork, MOST_RUNS, View};
use crate::migrations;
use rbmscope_core::settings::Key;

type Result<T> = std::result::Result<T, ExperimentError>;

/// The key that lists the settings whose values the program chose.
pub(super) const CHOSEN: &str = "chosen";

impl Experiment {
    /// Reads the text of an experiment file.
    pub fn parse(text: &str) -> Result<Self> {
        let lines = Lines(text.match_indices('\n').map(|(at, _)| at).collect());
        let table = DeTable::parse(text).map_err(|error| {
            let at = error.span().map_or(0, |span| span.start);
            let line = lines.at(at);
            let quoted: String = text
                .lines()
                .nth(line - 1)
                .unwrap_or_default()
                .trim()
                .chars()
                .take(60)
                .collect();
            // Text pasted from a web page often has no-break spaces, which are invisible.
            let cause = if quoted.contains('\u{a0}') {
                "it has a no-break space"
            } else if text
                .get(..at + 1)
                .is_some_and(|read| read.chars().rev().take(3).any(|letter| letter == '\\'))
            {
                "write a path with / in place of each backslash, or put it in single quotes"
            } else {
                error.message().trim()
            };
            ExperimentError::new(format!("`{quoted}` is not valid TOML: {cause}")).at(line)
        })?;
        let entries = lines.entries(table.get_ref())?;
        let format = entries.iter().find(|entry| entry.key == "format");
        let format = format
            .ok_or(ExperimentError::new(
                "the key `format` is missing: begin the file with `format = 2`",
            ))?
            .read(check_format)?;

        let mut experiment = Self {
            name: "Untitled".to_owned(),
            about: String::new(),
            caveat: String::new(),
            view: View::default(),
            seeds: vec![0],
            pace: None,
            shared: Overrides::default(),
            arms: Vec::new(),
            changes: Vec::new(),
        };
        let (mut arms, mut changes) = (Vec::new(), Vec::new());
        let mut shared_sweep = Sweep::default();
        for entry in &entries {
            match entry.key.as_str() {
                "arm" => arms = lines.tables(entry)?,
                "change" => changes = lines.tables(entry)?,
                CHOSEN => {}
                key => entry.read(|value| match key.strip_prefix(sweep::PREFIX) {
                    Some(key) => shared_sweep.add(key, value, false),
                    None => experiment.set_value(key, value),
                })?,
            }
        }
        mark_chosen(&entries, &mut experiment.shared)?;
        let sweeps = experiment.read_arms(&arms)?;
        for (line, entries) in &changes {
            let change = experiment
                .read_change(entries)
                .map_err(|error| error.at(*line))?;
            experiment.changes.push(change);
        }
        if format == 1 {
            migrations::experiment::from_format_1(&mut experiment);
        }
        experiment.sweep(&shared_sweep, &sweeps)?;
        experiment.check_size()?;
        tell_apart(&mut experiment.arms);
        Ok(experiment)
    }

    /// Acts as if the line `KEY=VALUE` stood among the shared settings. Text needs no quotes.
    pub fn set(&mut self, assignment: &str) -> Result<()> {
        let Some((key, text)) = assignment.split_once('=') else {
            return Err(ExperimentError::new(format!(
                "`{assignment}` must have the form KEY=VALUE, such as train.rate=0.1"
            )));
        };
        let value = text
            .trim()
            .parse::<Value>()
            .unwrap_or_else(|_| text.trim().into());
        let key = key.trim().to_lowercase();
        if let Some(column) = key.strip_prefix("data.columns.") {
            let mut types = self
                .shared
                .given(Key::Columns)
                .and_then(Value::as_table)
                .cloned()
                .unwrap_or_default();
            types.insert(column.trim_matches(['"', '\'']).to_owned(), value);
            self.give(&Overrides::of(Key::Columns, types)?);
        } else if let Some(key) = key.strip_prefix(sweep::PREFIX) {
            let mut shared = Sweep::default();
            shared.add(key, &value, false)?;
            let swept = Setting::find(key)?.key;
            for arm in &mut self.arms {
                arm.overrides.forget_chosen(|key| key == swept);
            }
            self.sweep(&shared, &[])?;
        } else if let Ok(setting) = Setting::find(&key) {
            self.give(&Overrides::of(setting.key, value)?);
        } else {
            self.set_value(&key, &value)?;
        }
        self.check_size()
    }

    fn set_value(&mut self, key: &str, value: &Value) -> Result<()> {
        match key {
            "format" => _ = check_format(value)?,
            "name" => self.name = text(key, value)?,
            "about" => self.about = text(key, value)?,
            "caveat" => self.caveat = text(key, value)?,
            "view" => {
                let named = |view: &&View| {
                    value
                        .as_str()
                        .is_some_and(|word| view.word().eq_ignore_ascii_case(word))
                };
                let words: Vec<&str> = View::TABS.iter().map(|view| view.word()).collect();
                self.view = *View::TABS
                    .iter()
                    .find(named)
                    .ok_or_else(|| must_be(key, &format!("one of {}", words.join(", ")), value))?;
            }
            "seeds" => self.seeds = seeds(value)?,
            "pace" => {
                let pace = number(value).filter(|pace| *pace > 0.0 && pace.is_finite());
                self.pace =
                    Some(pace.ok_or_else(|| {
                        must_be(key, "a number of epochs a second, above 0", value)
                    })?);
            }
            _ => self.shared.set(Setting::find(key)?, value)?,
        }
        Ok(())
    }

    /// Returns each arm's sweep.
    fn read_arms(&mut self, tables: &[(usize, Vec<Entry<'_>>)]) -> Result<Vec<Sweep>> {
        if tables.len() > MOST_RUNS {
            return Err(ExperimentError::new(format!(
                "{} arms are more than the limit of {MOST_RUNS} runs",
                tables.len()
            )));
        }
        // Reserve the explicit ids first, so that a generated id never takes one of them.
        let mut taken = std::collections::HashSet::new();
        for entry in tables
            .iter()
            .flat_map(|(_, entries)| entries)
            .filter(|entry| entry.key == "id")
        {
            entry.read(|value| match value.as_str().filter(|id| is_id(id)) {
                None => Err(must_be(
                    "id",
                    "at most 64 of a-z, digits and inner hyphens",
                    value,
                )),
                Some(id) if !taken.insert(id.to_owned()) => {
                    Err(must_be("id", "different for each arm", value))
                }
                Some(_) => Ok(()),
            })?;
        }
        let mut sweeps = vec![Sweep::default(); tables.len()];
        for ((line, entries), sweep) in tables.iter().zip(&mut sweeps) {
            let mut arm = Arm {
                id: String::new(),
                name: String::new(),
                overrides: Overrides::default(),
                from: None,
            };
            let is_fork = entries.iter().any(|entry| entry.key.starts_with("from."));
            let (mut parent, mut epoch) = (None, None);
            for entry in entries {
                entry.read(|value| {
                    match entry.key.as_str() {
                        "id" => arm.id = text("id", value)?,
                        "name" => arm.name = text("name", value)?,
                        CHOSEN => {}
                        "from" => {
                            return Err(must_be(
                                "from",
                                "like { arm = \"ncg\", epoch = 3.5 }",
                                value,
                            ));
                        }
                        "from.arm" => parent = Some(self.known_arm("from.arm", value)?),
                        "from.epoch" => epoch = Some(moment("from.epoch", value)?),
                        key => match key.strip_prefix(sweep::PREFIX) {
                            Some(key) => sweep.add(key, value, is_fork)?,
                            None => arm.overrides.set(arm_setting(key, is_fork)?, value)?,
                        },
                    }
                    Ok(())
                })?;
            }
            mark_chosen(entries, &mut arm.overrides)?;
            if is_fork {
                let (arm_id, epoch) = parent
                    .zip(epoch)
                    .ok_or(ExperimentError::new("`from` needs both `arm` and `epoch`").at(*line))?;
                arm.from = Some(Fork { arm: arm_id, epoch });
            }
            if arm.name.is_empty() {
                arm.name = if arm.id.is_empty() {
                    format!("Arm {}", self.arms.len() + 1)
                } else {
                    arm.id.clone()
                };
            }
            if arm.id.is_empty() {
                arm.id = unused_id(&arm.name, |id| taken.contains(id));
                taken.insert(arm.id.clone());
            }
            self.arms.push(arm);
        }
        if self.arms.is_empty() {
            self.arms.push(Arm {
                id: "main".to_owned(),
                name: "main".to_owned(),
                overrides: Overrides::default(),
                from: None,
            });
        }
        Ok(sweeps)
    }

    fn read_change(&self, entries: &[Entry<'_>]) -> Result<Change> {
        let (mut epoch, mut arm, mut edit) = (None, None, Edit::default());
        for entry in entries {
            entry.read(|value| {
                let links = || {
                    value
                        .clone()
                        .try_into()
                        .map_err(|_| must_be(&entry.key, "a list of [hidden unit, pixel]", value))
                };
                match entry.key.as_str() {
                    "epoch" => epoch = Some(moment("epoch", value)?),
                    "arm" => arm = Some(self.known_arm("arm", value)?),
                    "links.add" => edit.add = links()?,
                    "links.remove" => edit.remove = links()?,
                    key => edit.set.set(arm_setting(key, true)?, value)?,
                }
                Ok(())
            })?;
        }
        Ok(Change {
            epoch: epoch.ok_or(ExperimentError::new("a [[change]] needs the key `epoch`"))?,
            arm,
            edit,
        })
    }

    fn known_arm(&self, key: &str, value: &Value) -> Result<String> {
        let arm = value
            .as_str()
            .and_then(|id| self.arm_index(&id.to_ascii_lowercase()));
        arm.map(|arm| self.arms[arm].id.clone()).ok_or_else(|| {
            let ids: Vec<&str> = self.arms.iter().map(|arm| arm.id.as_str()).collect();
            let which = if key == "arm" {
                "an arm"
            } else {
                "an arm above this one"
            };
            must_be(
                key,
                &format!("the id of {which} ({})", ids.join(", ")),
                value,
            )
        })
    }
}

pub(super) fn arm_setting(key: &str, mid_run: bool) -> Result<&'static Setting> {
    let setting = Setting::find(key)?;
    match setting.scope {
        Scope::Shared => Err(ExperimentError::new(format!(
            "`{key}` is the same for the whole experiment; an arm or a change may set epochs and the keys of model, mask, train and regularize"
        ))),
        Scope::Start if mid_run => Err(ExperimentError::new(format!(
            "`{key}` needs a fresh start; a change or a fork may set epochs and the keys of mask, train and regularize"
        ))),
        Scope::Start | Scope::Live => Ok(setting),
    }
}

fn must_be(key: &str, allowed: &str, value: &Value) -> ExperimentError {
    ExperimentError::new(format!("`{key}` must be {allowed}, not {value}"))
}

/// Marks the settings listed under `chosen` as chosen by the program.
fn mark_chosen(entries: &[Entry<'_>], overrides: &mut Overrides) -> Result<()> {
    let Some(entry) = entries.iter().find(|entry| entry.key == CHOSEN) else {
        return Ok(());
    };
    entry.read(|value| {
        let keys: Vec<String> = value
            .clone()
            .try_into()
            .map_err(|_| must_be(CHOSEN, "a list of keys in quotes", value))?;
        for key in keys {
            overrides.mark_as_chosen(Setting::find(&key)?.key);
        }
        Ok(())
    })
}

fn check_format(value: &Value) -> Result<i64> {
    match whole(value) {
        Some(format @ 1..=FORMAT) => Ok(format),
        Some(newer) if newer > FORMAT => Err(ExperimentError::new(format!(
            "`format` is {newer}, which needs a newer rbmscope; this one reads formats up to {FORMAT}"
        ))),
        _ => Err(must_be("format", "2", value)),
    }
}

fn text(key: &str, value: &Value) -> Result<String> {
    value
        .as_str()
        .map(str::to_owned)
        .ok_or_else(|| must_be(key, "text in quotes", value))
}

fn moment(key: &str, value: &Value) -> Result<f64> {
    number(value)
        .filter(|epoch| (0.0..=1e9).contains(epoch))
        .ok_or_else(|| must_be(key, "a number from 0 to 1000000000", value))
}

fn seeds(value: &Value) -> Result<Vec<u64>> {
    let seeds = match value {
        Value::Array(list) => list
            .iter()
            .map(|seed| whole(seed)?.try_into().ok())
            .collect(),
        count => whole(count)
            .filter(|count| (1..=MOST_RUNS as i64).contains(count))
            .map(|count| (0..count as u64).collect()),
    };
    let distinct = |seeds: &Vec<u64>| {
        !seeds.is_empty()
            && seeds.iter().collect::<std::collections::HashSet<_>>().len() == seeds.len()
    };
    let allowed =
        format!("a count from 1 to {MOST_RUNS}, or a list of different whole numbers from 0 up");
    seeds
        .filter(distinct)
        .ok_or_else(|| must_be("seeds", &allowed, value))
}
