//! The top bar, with the menus, the presets button, the playback controls and the current epoch.

use egui::{Align, Button, Color32, Layout, RichText, Role, Slider, Ui, vec2};

use super::menus::menus;
use crate::gui::action::{Action, Dialog, DisplayChange};
use crate::gui::preferences::Preferences;
use crate::gui::scene::Scene;
use crate::gui::theme::ACCENT;
use crate::gui::widgets::named;
use rbmscope_core::settings::show_number;
use rbmscope_lab::history::Status;
use rbmscope_lab::runner::Command;

pub fn top_bar(
    ui: &mut Ui,
    scene: Option<&Scene>,
    preferences: &mut Preferences,
    actions: &mut Vec<Action>,
) {
    let is_one_column = crate::gui::touch::is_one_column(ui.ctx());
    ui.add_space(4.0);
    ui.horizontal(|ui| {
        if !is_narrow(ui) {
            ui.label(RichText::new("rbmscope").size(18.0).strong());
        }
        ui.scope(|ui| {
            egui::containers::menu::menu_style(ui.style_mut());
            menus(ui, scene, preferences, actions);
        });
        let title = scene
            .as_ref()
            .map_or("Presets", |scene| &scene.record.experiment.name);
        let width = if is_one_column {
            ui.available_width()
        } else {
            (0.2 * ui.available_width()).clamp(120.0, 330.0)
        };
        let size = vec2(width, 22.0);
        let presets = ui
            .allocate_ui(size, |ui| {
                ui.add(Button::new(title).right_text("▾").truncate().min_size(size))
            })
            .inner;
        let presets = named(presets, Role::Button, "Presets")
            .on_hover_text(format!("{title}\nClick to choose another experiment."));
        actions.extend(presets.clicked().then_some(Action::Show(Dialog::Gallery)));
        if let Some(scene) = scene.filter(|_| !is_one_column) {
            ui.add_space(10.0);
            transport(ui, scene);
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                ui.add(egui::Label::new(status(scene)).truncate())
            });
        }
    });
    if let Some(scene) = scene.filter(|_| is_one_column) {
        ui.horizontal_wrapped(|ui| {
            if scene.in_lesson {
                play_button(ui, scene);
            } else {
                transport(ui, scene);
            }
            // A line of its own keeps the bar's height the same while the words change.
            if !scene.in_lesson {
                ui.end_row();
            }
            ui.add(egui::Label::new(status(scene)).truncate());
        });
    }
    ui.add_space(4.0);
}

/// True on narrow screens such as tablets, where some labels are dropped to leave room for the epoch.
fn is_narrow(ui: &Ui) -> bool {
    ui.ctx().content_rect().width() < 1200.0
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
        _ if !scene.may_train() => ("Play", ""),
        (false, false) => ("Play", "Go on training (Space)."),
        (false, true) => ("Train more", "Give every arm as many epochs again (Space)."),
    };
    if ui
        .add_enabled(
            scene.update.playing || scene.may_train(),
            Button::new(RichText::new(name).color(Color32::WHITE))
                .fill(ACCENT)
                .min_size(vec2(80.0, 22.0)),
        )
        .on_hover_text(tip)
        .on_disabled_hover_text(
            "This step has nothing to train now. Leave the lesson to train freely.",
        )
        .clicked()
    {
        scene.actions.push(Action::TogglePlay);
    }
}

fn transport(ui: &mut Ui, scene: &Scene) {
    play_button(ui, scene);
    if ui
        .button("Restart")
        .on_hover_text("Train again from the start.")
        .clicked()
    {
        scene.show(Dialog::Restart);
    }
    ui.add_space(6.0);
    speed(ui, scene);
    if scene.update.playing || is_trained(scene) || !scene.may_train() {
        return;
    }
    ui.add_space(6.0);
    for (name, tip, command) in [
        ("+ Batch", "Train one batch (→).", Command::StepBatch),
        (
            "+ Epoch",
            "Train to the end of the epoch (Shift + →).",
            Command::StepEpoch,
        ),
    ] {
        if ui.button(name).on_hover_text(tip).clicked() {
            scene.display(DisplayChange::Rewind(None));
            scene.send(command);
        }
    }
}

fn speed(ui: &mut Ui, scene: &Scene) {
    let record = &scene.record;
    ui.weak("Speed");
    // The slider runs from one batch a second to the whole experiment in five seconds. Its right end means no limit.
    let slowest = (record.plans[scene.arm].start.batch as f64
        / record.inputs.data.rows_per_epoch as f64)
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
    if is_narrow(ui) {
        return;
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
