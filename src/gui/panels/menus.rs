//! The File, View, Lessons and Help menus.

use egui::{Button, DragValue, RichText, Role, Ui};

use crate::gui::action::DisplayChange;
use crate::gui::action::{Action, Departure, Dialog};
use crate::gui::file_action::FileAction;
use crate::gui::preferences::Preferences;
use crate::gui::scene::Scene;
use crate::gui::widgets::named;
use crate::lesson::course::{COURSE, SHORT_PATH};
use rbmscope_lab::runner::Command;
use rbmscope_platform::ABILITIES;

pub fn menus(
    ui: &mut Ui,
    scene: Option<&Scene>,
    preferences: &mut Preferences,
    actions: &mut Vec<Action>,
) {
    menu(ui, "File", actions, |ui, actions| {
        file_menu(ui, scene, preferences, actions)
    });
    menu(ui, "View", actions, |ui, actions| {
        view_menu(ui, preferences, actions)
    });
    menu(ui, "Lessons", actions, |ui, actions| {
        lessons_menu(ui, preferences, actions)
    });
    menu(ui, "Help", actions, |ui, actions| {
        actions.extend(with_key(
            ui,
            "Glossary",
            "",
            Action::Show(Dialog::Glossary(None)),
        ));
        actions.extend(with_key(ui, "Keys", "?", Action::Show(Dialog::Keys)));
    });
}

fn with_key(ui: &mut Ui, name: &str, key: &str, action: Action) -> Option<Action> {
    named(
        ui.add(Button::new(name).shortcut_text(key)),
        Role::Button,
        name,
    )
    .clicked()
    .then_some(action)
}

/// Shows a menu that closes once an item is chosen, whether by pointer or by keyboard.
fn menu(
    ui: &mut Ui,
    title: &str,
    actions: &mut Vec<Action>,
    add: impl FnOnce(&mut Ui, &mut Vec<Action>),
) -> egui::Response {
    let before = actions.len();
    let menu = ui.menu_button(title, |ui| {
        add(ui, actions);
        if actions.len() > before {
            ui.close();
        }
    });
    menu.response
}

fn file_menu(
    ui: &mut Ui,
    scene: Option<&Scene>,
    preferences: &Preferences,
    actions: &mut Vec<Action>,
) {
    ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
    let mut item = |ui: &mut Ui, name: &str, tip: &str, action: Action| {
        actions.extend(
            ui.button(name)
                .on_hover_text(tip)
                .clicked()
                .then_some(action),
        )
    };
    item(
        ui,
        "Open…",
        FileAction::Open.tip(),
        Action::Show(Dialog::Path(FileAction::Open)),
    );
    if !preferences.recent.is_empty() {
        ui.menu_button("Open recent", |ui| {
            ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
            for path in &preferences.recent {
                item(
                    ui,
                    &path.display().to_string(),
                    "Open it.",
                    Action::Leave(Departure::Open(path.clone())),
                );
            }
        });
    }
    if scene.is_some() {
        ui.separator();
        item(ui, "Save", "Settings, results and history.", Action::Save);
        let folder = ABILITIES.has_folders.then_some(FileAction::SaveFolder);
        for file_action in folder.into_iter().chain([
            FileAction::SaveArchive,
            FileAction::SaveExperiment,
            FileAction::SaveModel,
            FileAction::SaveFeatures,
        ]) {
            item(
                ui,
                &format!("{}…", file_action.title()),
                file_action.tip(),
                Action::Show(Dialog::Path(file_action)),
            );
        }
        ui.separator();
        item(
            ui,
            "Export a figure or a table…",
            "Any figure or table on this screen, with its numbers.",
            Action::Display(DisplayChange::Export),
        );
        item(
            ui,
            "Copy link",
            "An address that opens this experiment, or this step of the lesson.",
            Action::CopyLink,
        );
    }
    if ABILITIES.quits {
        ui.separator();
        item(
            ui,
            "Quit",
            "Close the window.",
            Action::Leave(Departure::Quit),
        );
    }
}

fn view_menu(ui: &mut Ui, preferences: &mut Preferences, actions: &mut Vec<Action>) {
    let mut theme = ui.ctx().options(|options| options.theme_preference);
    for (choice, name) in [
        (egui::ThemePreference::System, "Theme of the system"),
        (egui::ThemePreference::Light, "Light"),
        (egui::ThemePreference::Dark, "Dark"),
    ] {
        if ui.radio_value(&mut theme, choice, name).clicked() {
            ui.ctx().set_theme(theme);
        }
    }
    ui.separator();
    actions.extend(with_key(ui, "Presenter mode", "P", Action::TogglePresenter));
    actions.extend(with_key(
        ui,
        "Play the history as a film",
        "",
        Action::Display(DisplayChange::ToggleFilm),
    ));
    ui.separator();
    ui.label("Memory for history");
    let field = DragValue::new(&mut preferences.history_megabytes)
        .range(16..=(usize::MAX >> 21).min(1 << 18))
        .suffix(" MB")
        .update_while_editing(false);
    let field = named(ui.add(field), Role::SpinButton, "Memory for history")
        .on_hover_text("Past this, the timeline keeps fewer moments.");
    if field.drag_stopped() || field.changed() && !field.dragged() {
        actions.push(Action::Send(Command::HistoryBytes(
            preferences.history_megabytes << 20,
        )));
    }
}

fn lessons_menu(ui: &mut Ui, preferences: &Preferences, actions: &mut Vec<Action>) {
    ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
    for (heading, is_short) in [("In a quarter of an hour", true), ("With more time", false)] {
        ui.weak(heading);
        for (name, lesson) in COURSE
            .iter()
            .filter(|(name, _)| SHORT_PATH.contains(name) == is_short)
        {
            let is_finished = preferences.finished.contains(*name);
            let note = format!(
                "{}{} min",
                if is_finished { "✔  " } else { "" },
                lesson.minutes
            );
            let item = ui.add(Button::new(&lesson.title).right_text(RichText::new(note).weak()));
            let item = named(
                item,
                Role::Button,
                &format!(
                    "{}{}",
                    lesson.title,
                    if is_finished { ", finished" } else { "" }
                ),
            );
            actions.extend(
                item.on_hover_text(&lesson.about)
                    .clicked()
                    .then(|| Action::Leave(Departure::Open(name.into()))),
            );
        }
    }
    ui.separator();
    let own = ui
        .button("Open a lesson file…")
        .on_hover_text("A lesson of your own, or one from your teacher.");
    actions.extend(
        own.clicked()
            .then_some(Action::Show(Dialog::Path(FileAction::Open))),
    );
}
