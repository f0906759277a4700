//! The list of arms, each with a thumbnail of its wiring and its latest value.

use egui::{Align, Atom, AtomExt, Button, Layout, RichText, Role, Ui, Vec2, vec2};

use super::thumbnails::Thumbnails;
use crate::gui::action::{Dialog, DisplayChange};
use crate::gui::scene::Scene;
use crate::gui::theme::ACCENT;
use crate::gui::views::Curves;
use crate::gui::widgets::{choose, named};
use rbmscope_core::settings::{Key, Overrides, Value};
use rbmscope_lab::experiment::{Revision, View};
use rbmscope_lab::runner::Command;

/// The arms that can be added: a name, a tip, the pattern and the rule.
const WIRINGS: [(&str, &str, &str, &str); 11] = [
    (
        "Dense",
        "Every unit is linked to every pixel.",
        "dense",
        "fixed",
    ),
    (
        "Line",
        "Each unit sees a few pixels in reading order.",
        "line",
        "fixed",
    ),
    ("Spiral", "Each unit sees a small patch.", "spiral", "fixed"),
    (
        "Stairs",
        "Each unit sees two pixels of every row.",
        "stairs",
        "fixed",
    ),
    (
        "Cross",
        "Each unit sees one row and one column.",
        "cross",
        "fixed",
    ),
    (
        "Random",
        "A random mask that stays as it is.",
        "random",
        "fixed",
    ),
    ("NCG", "A random mask that rewires itself.", "random", "ncg"),
    (
        "Budget",
        "Starts dense, and keeps the share of links that matters most.",
        "dense",
        "budget",
    ),
    (
        "Prune",
        "Starts dense, and cuts the smallest weights for good.",
        "dense",
        "prune",
    ),
    (
        "SET",
        "Swaps its smallest weights for random links after each epoch.",
        "dense",
        "set",
    ),
    (
        "RigL",
        "Swaps its smallest weights for the links of largest gradient.",
        "dense",
        "rigl",
    ),
];

pub fn arms(ui: &mut Ui, scene: &Scene, curves: &Curves, thumbnails: &mut Thumbnails) {
    ui.add_space(6.0);
    ui.horizontal(|ui| {
        ui.heading("Arms").on_hover_text(
            "An arm is one of the models that are compared. It is trained once for every seed.",
        );
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            ui.menu_button("+ Add", |ui| add_menu(ui, scene))
                .response
                .on_hover_text("Compare another wiring.");
            ui.menu_button("Edit ▾", |ui| edit_menu(ui, scene))
                .response
                .on_hover_text("Copy, fork, rename or remove the selected arm.");
            seed_list(ui, scene);
        });
    });
    arm_rows(ui, scene, curves, thumbnails);
    ui.spacing_mut().item_spacing.y = 4.0;
}

fn edit_menu(ui: &mut Ui, scene: &Scene) {
    ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
    let arm = scene.key().arm;
    if ui
        .button("Duplicate")
        .on_hover_text("A copy of this arm. Training pauses, so that you can alter it.")
        .clicked()
    {
        scene.send(Command::Pause);
        scene.revise(Revision::Duplicate { arm: arm.clone() });
    }
    super::timeline::fork_button(ui, scene);
    if ui
        .button("Rename")
        .on_hover_text("Give this arm another name.")
        .clicked()
    {
        scene.show(Dialog::Rename(scene.arm_name().to_owned()));
    }
    if ui
        .add_enabled(scene.record.plans.len() > 1, Button::new("Remove"))
        .on_hover_text("Remove this arm and its results.")
        .clicked()
    {
        scene.revise(Revision::Remove { arm });
    }
}

/// The menu that adds an arm. Adding pauses training, so that the new arm can be set up.
fn add_menu(ui: &mut Ui, scene: &Scene) {
    ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
    let pixels = scene.record.inputs.data.pixels();
    // The neighbourhood is about a twentieth of the image, rounded down to a square number.
    let neighbors = (pixels / 20).isqrt().pow(2).max(8).min(pixels);
    // After “Train more”, the shared epoch count would stop the new arm before the others, so it gets its own.
    let epochs = scene.record.plans[scene.arm].settings_at(u64::MAX).epochs;
    let own_epochs = (epochs != scene.record.experiment.shared_settings().epochs).then_some(epochs);
    for (name, tip, pattern, rule) in WIRINGS {
        if scene.shape().is_strip() && matches!(pattern, "spiral" | "stairs" | "cross") {
            continue;
        }
        if ui.button(name).on_hover_text(tip).clicked() {
            ui.close();
            let size = match pattern {
                "line" | "spiral" => Some((Key::Neighbors, Value::from(neighbors as i64))),
                _ => None,
            };
            let mut overrides = Overrides::default();
            let mut keys = [(Key::Pattern, pattern.into()), (Key::Rule, rule.into())]
                .into_iter()
                .chain(size)
                .chain(own_epochs.map(|epochs| (Key::Epochs, epochs.into())));
            match keys.try_for_each(|(key, value)| overrides.set(key.setting(), &value)) {
                Ok(()) => {
                    scene
                        .record
                        .experiment
                        .suit_rule(&mut overrides, &scene.record.inputs.data);
                    scene.send(Command::Pause);
                    scene.revise(Revision::Add {
                        name: unused_name(scene, name),
                        overrides,
                    });
                }
                Err(error) => scene.trouble(error),
            }
        }
    }
    ui.separator();
    if ui
        .button("Your own wiring…")
        .on_hover_text(View::Formula.tip())
        .clicked()
    {
        ui.close();
        scene.display(DisplayChange::Tab(View::Formula));
    }
}

fn unused_name(scene: &Scene, name: &str) -> String {
    let mut names = std::iter::once(name.to_owned())
        .chain(('B'..='Z').map(|letter| format!("{name} {letter}")));
    let arms = &scene.record.experiment.arms;
    names
        .find(|name| arms.iter().all(|arm| arm.name != *name))
        .unwrap_or_else(|| name.to_owned())
}

#[derive(PartialEq)]
enum SeedChoice {
    Show(u64),
    GrowTo(usize),
}

fn seed_list(ui: &mut Ui, scene: &Scene) {
    let experiment = scene.record.experiment.clone();
    let shown = experiment
        .seeds
        .iter()
        .map(|&seed| (SeedChoice::Show(seed), format!("seed {seed}")));
    let counts = [5, 10, 25]
        .into_iter()
        .filter(|&count| count > experiment.seeds.len());
    let more = counts.map(|count| (SeedChoice::GrowTo(count), format!("Train {count} seeds")));
    let mut choice = SeedChoice::Show(scene.key().seed);
    if choose(ui, "The seed on screen", &mut choice, shown.chain(more)) {
        match choice {
            SeedChoice::Show(seed) => scene.display(DisplayChange::SelectSeed(seed)),
            SeedChoice::GrowTo(count) => {
                scene.set_seed_count(count);
                scene.send(Command::Play);
            }
        }
    }
}

pub fn arm_rows(ui: &mut Ui, scene: &Scene, curves: &Curves, thumbnails: &mut Thumbnails) {
    let (record, mut places) = (scene.record.clone(), Vec::new());
    ui.spacing_mut().item_spacing.y = 1.0;
    for (index, arm) in record.experiment.arms.iter().enumerate() {
        let value = match record.stopped_seeds(index) {
            0 => curves.headline(scene, index),
            _ if record.has_stopped(index) => "⚠ stopped".to_owned(),
            _ => format!("⚠ {}", curves.headline(scene, index)),
        };
        let row = Button::new((
            Atom::default().atom_size(Vec2::new(Thumbnails::SIDE + 5.0, Thumbnails::SIDE)),
            arm.name.as_str(),
        ))
        .right_text(RichText::new(value).weak())
        .truncate();
        let fill = if index == scene.arm {
            ACCENT.gamma_multiply(0.2)
        } else {
            egui::Color32::TRANSPARENT
        };
        let row = ui.add(
            row.fill(fill)
                .stroke(egui::Stroke::NONE)
                .min_size(vec2(ui.available_width(), 23.0)),
        );
        let row = named(row, Role::Button, &arm.name)
            .on_hover_ui(|ui| _ = ui.label(tip(scene, curves, index)));
        places.push(row.rect.left_center() + vec2(ui.spacing().button_padding.x, 0.0));
        if row.clicked() {
            scene.display(DisplayChange::SelectArm(arm.id.clone()));
        }
    }
    thumbnails.paint(ui, scene, &places);
    if let Some(headline) = (0..record.plans.len()).find_map(|arm| curves.headlines.of(scene, arm))
    {
        let mean = if record.seeds() > 1 {
            format!(", as the mean of {} seeds", record.seeds())
        } else {
            String::new()
        };
        let text = RichText::new(format!("{}{mean}", headline.metric.label()))
            .small()
            .weak();
        ui.with_layout(Layout::top_down(Align::Max), |ui| ui.label(text));
    }
}

fn tip(scene: &Scene, curves: &Curves, arm: usize) -> String {
    let record = &scene.record;
    let mut lines = vec![record.experiment.arms[arm].name.clone()];
    if let Some(headline) = curves.headlines.of(scene, arm) {
        let epoch = scene.epoch_text(headline.point.rows);
        lines.push(format!(
            "{} at epoch {epoch}, as the mean over {}.",
            headline.metric.label(),
            headline.point.seeds
        ));
        if headline.point.is_old {
            lines.push("The model has been edited since then, and is measured again.".to_owned());
        }
    }
    if record.stopped_seeds(arm) > 0 {
        lines.extend(record.stopped());
    }
    lines.join("\n")
}
