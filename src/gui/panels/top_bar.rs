//! Menus, presets, the transport and the epoch.

use egui::{Align, Button, Color32, DragValue, Layout, RichText, Role, Slider, Ui, vec2};

use crate::experiment::show_number;
use crate::gui::action::{Action, Departure, Dialog, DisplayChange};
use crate::gui::file_action::FileAction;
use crate::gui::preferences::Preferences;
use crate::gui::scene::Scene;
use crate::gui::theme::ACCENT;
use crate::gui::widgets::named;
use crate::history::Status;
use crate::lesson::course::COURSE;
use crate::platform::ABILITIES;
use crate::runner::Command;

pub fn top_bar(
    ui: &mut Ui,
    scene: Option<&Scene>,
    preferences: &mut Preferences,
    actions: &mut Vec<Action>,
) {
    ui.add_space(4.0);
    ui.horizontal(|ui| {
        ui.label(RichText::new("rbmscope").size(18.0).strong());
        ui.scope(|ui| {
            egui::containers::menu::menu_style(ui.style_mut());
            menu(ui, "File", actions, |ui, actions| {
                file_menu(ui, scene, preferences, actions)
            });
            menu(ui, "View", actions, |ui, actions| {
                view_menu(ui, preferences, actions)
            });
            menu(ui, "Lessons", actions, lessons_menu)
                .on_hover_text("New to this? Start with lesson 1.");
        });
        let title = scene
            .as_ref()
            .map_or("Presets", |scene| &scene.record.experiment.name);
        let size = vec2((0.2 * ui.available_width()).clamp(120.0, 330.0), 22.0);
        let presets = ui
            .allocate_ui(size, |ui| {
                ui.add(Button::new(title).right_text("▾").truncate().min_size(size))
            })
            .inner;
        let presets = named(presets, Role::Button, "Presets").on_hover_text(format!(
            "{title}\nClick for the gallery of presets, with every figure of both papers."
        ));
        actions.extend(presets.clicked().then_some(Action::Show(Dialog::Gallery)));
        if let Some(scene) = scene {
            ui.add_space(10.0);
            transport(ui, scene);
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                ui.add(egui::Label::new(status(scene)).truncate())
            });
        }
    });
    ui.add_space(4.0);
}

/// It closes once something is chosen, by the keyboard too.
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
    for (name, key, action) in [
        ("Presenter mode", "P", Action::TogglePresenter),
        ("Keys", "?", Action::Show(Dialog::Keys)),
    ] {
        actions.extend(
            named(
                ui.add(Button::new(name).shortcut_text(key)),
                Role::Button,
                name,
            )
            .clicked()
            .then_some(action),
        );
    }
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

fn lessons_menu(ui: &mut Ui, actions: &mut Vec<Action>) {
    ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
    for (name, lesson) in COURSE.iter() {
        let item = Button::new(&lesson.title)
            .right_text(RichText::new(format!("{} min", lesson.minutes)).weak());
        let item = named(ui.add(item), Role::Button, &lesson.title);
        actions.extend(
            item.on_hover_text(&lesson.about)
                .clicked()
                .then(|| Action::Leave(Departure::Open(name.into()))),
        );
    }
    ui.separator();
    let own = ui
        .button("Open a lesson file…")
        .on_hover_text("A lesson of your own, as docs/teaching.md describes.");
    actions.extend(
        own.clicked()
            .then_some(Action::Show(Dialog::Path(FileAction::Open))),
    );
}

fn is_trained(scene: &Scene) -> bool {
    scene
        .record
        .runs
        .iter()
        .all(|run| run.status != Status::Unfinished)
}

pub fn play_button(ui: &mut Ui, scene: &Scene) {
    let (name, tip) = match (scene.update.playing, is_trained(scene)) {
        (true, _) => ("Pause", "Stop training for now (Space)."),
        (false, false) => ("Play", "Go on training (Space)."),
        (false, true) => ("Train more", "Give every arm as many epochs again (Space)."),
    };
    if ui
        .add(
            Button::new(RichText::new(name).color(Color32::WHITE))
                .fill(ACCENT)
                .min_size(vec2(80.0, 22.0)),
        )
        .on_hover_text(tip)
        .clicked()
    {
        scene.actions.push(Action::TogglePlay);
    }
}

fn transport(ui: &mut Ui, scene: &Scene) {
    let (record, trained) = (scene.record.clone(), is_trained(scene));
    play_button(ui, scene);
    for (name, tip, command) in [
        ("+ Batch", "Train one batch (→).", Command::StepBatch),
        (
            "+ Epoch",
            "Train to the end of the epoch (Shift + →).",
            Command::StepEpoch,
        ),
    ] {
        if ui
            .add_enabled(!trained, Button::new(name))
            .on_hover_text(tip)
            .clicked()
        {
            scene.display(DisplayChange::Rewind(None));
            scene.send(command);
        }
    }
    if ui
        .button("Restart")
        .on_hover_text("Train again from the start.")
        .clicked()
    {
        scene.show(Dialog::Restart);
    }
    ui.add_space(6.0);
    ui.weak("Speed");
    // From a batch a second up to the whole experiment in five; the end of the slider is no limit.
    let slowest = (record.plans[scene.arm].start.batch as f64
        / record.inputs.data.train.len() as f64)
        .min(1.0);
    let fastest = (record.epochs() / 5.0).max(20.0 * slowest);
    let mut pace = scene.pace.unwrap_or(fastest).clamp(slowest, fastest);
    ui.spacing_mut().slider_width = 80.0;
    let slider = Slider::new(&mut pace, slowest..=fastest)
        .logarithmic(true)
        .show_value(false)
        .handle_shape(egui::style::HandleShape::Circle);
    if named(ui.add(slider), Role::Slider, "Speed")
        .on_hover_text("Slow training down to watch it. Results are the same.")
        .changed()
    {
        let pace = (pace < fastest).then_some(pace);
        scene.display(DisplayChange::Pace(pace));
        scene.send(Command::Pace(pace));
    }
    ui.small(scene.pace.map_or("full".to_owned(), |pace| {
        format!(
            "{} epochs/s",
            show_number(format!("{pace:.1e}").parse().unwrap_or(pace))
        )
    }));
}

pub fn status(scene: &Scene) -> String {
    let (update, record) = (&scene.update, &scene.record);
    let digits = if !update.playing && update.epoch < 100.0 {
        3
    } else {
        usize::from(record.epochs() < 200.0)
    };
    let epoch = format!("{:.digits$}", update.epoch);
    let epoch = if update.playing || !epoch.contains('.') {
        &epoch
    } else {
        epoch.trim_end_matches('0').trim_end_matches('.')
    };
    let mut parts = vec![format!("Epoch {epoch} of {}", show_number(record.epochs()))];
    if update.wave.len() < record.seeds() {
        parts.push(format!(
            "seeds {}–{} of {}",
            update.wave.start + 1,
            update.wave.end,
            record.seeds()
        ));
    }
    let in_wave = record
        .runs
        .iter()
        .enumerate()
        .filter(|(run, _)| update.wave.contains(&(run % record.seeds())));
    let furthest = record.inputs.epoch_at(
        in_wave
            .filter(|(_, run)| run.status == Status::Unfinished)
            .map(|(_, run)| run.rows)
            .max()
            .unwrap_or(0),
    );
    parts.push(match update.seconds_left {
        _ if update.playing && furthest > 1.1 * update.epoch + 1.0 + 0.02 * record.epochs() => {
            "a new arm is catching up".to_owned()
        }
        _ if record.is_done() => "finished".to_owned(),
        Some(seconds) if seconds > 100.0 => format!("about {:.0} min left", seconds / 60.0),
        Some(seconds) => format!("about {:.0} s left", (seconds / 5.0).ceil() * 5.0),
        None if update.playing => "training".to_owned(),
        None if update.working => "paused, still measuring".to_owned(),
        None => "paused".to_owned(),
    });
    parts.join("  ·  ")
}
