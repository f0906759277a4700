//! Controls for correcting what was guessed about a data file. Each sets a key of the experiment file.

use std::collections::HashMap;

use egui::{Grid, Role, TextEdit, Ui};

use super::browse::{Browser, PathKind, typed_path};
use crate::gui::widgets::{choose, control, named};
use rbmscope_core::settings::{CORRECTIONS, Key, Kind, Overrides, Setting, Settings, Value};
use rbmscope_data::Format;
use rbmscope_lab::runner::Wake;
use rbmscope_platform::{ABILITIES, fs};
use std::collections::BTreeMap;

#[derive(Default)]
pub struct Corrections {
    /// The text in each field, which may not be a valid value yet.
    typed: HashMap<Key, String>,
    /// An error message for each field whose text is invalid.
    refusals: HashMap<Key, String>,
    browser: Browser,
    browsing_trouble: Option<String>,
}

impl Corrections {
    pub fn are_valid(&self) -> bool {
        self.refusals.is_empty()
    }

    pub fn ui(
        &mut self,
        ui: &mut Ui,
        wake: &Wake,
        format: Format,
        is_table: bool,
        shared: &mut Overrides,
    ) {
        let (settings, test) = (Settings::default().with(shared), Key::Test.setting());
        let applies = |&key: &Key| match key {
            _ if !format.uses_setting(key) => false,
            Key::Columns => !matches!(
                format,
                Format::Fasta | Format::Idx | Format::Images | Format::BuiltIn
            ),
            // Giving a table an image's width is the one correction of images that it needs.
            Key::Height
            | Key::Transpose
            | Key::Low
            | Key::High
            | Key::PerColumn
            | Key::SkipColumns
                if is_table =>
            {
                settings.uses(key.setting())
            }
            Key::Width => format != Format::Fasta,
            // Paths can be typed only on platforms with a file system.
            Key::LabelFile | Key::TestLabelFile if !ABILITIES.has_folders => false,
            // A table has no test rows of its own, so test labels matter only once test data or test labels are set.
            Key::TestLabelFile if format == Format::Table => {
                settings.test.is_some() || settings.test_label_file.is_some()
            }
            _ => true,
        };
        let keys: Vec<Key> = CORRECTIONS.into_iter().filter(applies).collect();
        Grid::new("corrections")
            .num_columns(2)
            .spacing([12.0, 4.0])
            .show(ui, |ui| {
                for key in keys.into_iter().chain([test.key]) {
                    self.row(ui, key.setting(), &settings, shared);
                    ui.end_row();
                }
            });
        let typed = self.typed.entry(test.key).or_default();
        if self.browser.ui(
            ui,
            wake,
            PathKind::FileOrFolder,
            typed,
            &mut self.browsing_trouble,
        ) {
            self.settle(test, shared);
        }
        for trouble in self.refusals.values().chain(&self.browsing_trouble) {
            ui.colored_label(ui.visuals().error_fg_color, trouble);
        }
    }

    fn row(
        &mut self,
        ui: &mut Ui,
        setting: &'static Setting,
        settings: &Settings,
        shared: &mut Overrides,
    ) {
        let (value, tip) = (
            settings.get(setting),
            format!("{} In a file: {}", setting.tip, setting.key),
        );
        let chosen: Option<Value> = match setting.kind {
            Kind::Flag => {
                ui.label("");
                control(ui, setting, settings, 0.0)
            }
            Kind::Choice(choices) => {
                ui.label(setting.label).on_hover_text(&tip);
                let mut word = value.as_ref().and_then(Value::as_str).unwrap_or_default();
                let choices = choices.iter().map(|&(word, name)| (word, name.to_owned()));
                choose(ui, setting.label, &mut word, choices).then(|| word.into())
            }
            _ => {
                ui.label(setting.label).on_hover_text(&tip);
                let typed = self
                    .typed
                    .entry(setting.key)
                    .or_insert_with(|| match value {
                        Some(Value::String(word)) if word != "auto" => word,
                        Some(number @ (Value::Integer(_) | Value::Float(_))) => number.to_string(),
                        _ => String::new(),
                    });
                let id = ui.scope_id().with(setting.key);
                let hint = match setting.kind {
                    Kind::ColumnTypes => {
                        // The list of columns changes this setting too.
                        if !ui.memory(|memory| {
                            memory.has_focus(id) || memory.had_focus_last_frame(id)
                        }) && !self.refusals.contains_key(&setting.key)
                        {
                            let types = settings
                                .columns
                                .iter()
                                .flatten()
                                .map(|(name, kind)| format!("{name} = {}", kind.word()));
                            *typed = Vec::from_iter(types).join("; ");
                        }
                        "age = real; id = ignore"
                    }
                    _ if setting.auto => "auto",
                    _ => "a path",
                };
                let field = TextEdit::singleline(typed).id(id).hint_text(hint);
                if named(ui.add(field), Role::TextInput, setting.label)
                    .on_hover_text(&tip)
                    .lost_focus()
                {
                    self.settle(setting, shared);
                }
                None
            }
        };
        chosen
            .into_iter()
            .for_each(|value| _ = shared.set(setting, &value));
    }

    fn settle(&mut self, setting: &'static Setting, shared: &mut Overrides) {
        self.refusals.remove(&setting.key);
        let typed = self.typed[&setting.key].trim();
        let value = match (&setting.kind, typed.replace(',', ".").parse::<f64>()) {
            _ if typed.is_empty() => return shared.remove(setting),
            (Kind::ColumnTypes, _) => {
                let pairs = typed
                    .split(';')
                    .filter(|pair| !pair.trim().is_empty())
                    .map(|pair| pair.rsplit_once('=').unwrap_or((pair, "")));
                Value::from(BTreeMap::from_iter(
                    pairs.map(|(name, kind)| (name.trim(), kind)),
                ))
            }
            (Kind::Path, _) => fs::absolute(typed_path(typed))
                .unwrap_or_default()
                .display()
                .to_string()
                .into(),
            (Kind::Number { .. } | Kind::Whole { .. }, Ok(number)) => Value::from(number),
            _ => typed.into(),
        };
        if shared.set(setting, &value).is_err() {
            self.refusals.insert(
                setting.key,
                format!("{} must be {}.", setting.label, setting.allowed()),
            );
        }
    }
}
