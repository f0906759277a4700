//! Paint a stencil or one unit's links, and load, save or reuse a mask.

use std::collections::BTreeSet;
use std::sync::Arc;

use egui::{Button, DragValue, Modifiers, Role, Stroke, Ui};
use rbmscope_core::mask::{Canvas, RuleName};
use rbmscope_core::settings::{Edit, Key, Overrides, PatternName, Settings};
use rbmscope_core::train::Snapshot;
use rbmscope_lab::experiment::Revision;
use rbmscope_lab::history::Record;
use rbmscope_lab::runner::Command;

use super::Pane;
use super::attempts::Ranking;
use super::look::LinkStyle;
use super::tables::units::{PaintWiringByName, Wiring};
use crate::gui::action::{Action, Dialog, DisplayChange, Focus};
use crate::gui::file_action::FileAction;
use crate::gui::scene::Scene;
use crate::gui::theme::HIGHLIGHT;
use crate::gui::widgets::{Brush, PointerTip, named};
use crate::gui::widgets::{Picture, heatmap};
use rbmscope_core::settings::show_links;

enum Undo {
    Stencil(BTreeSet<usize>),
    /// An edit to the arm with this id. The runner holds the details needed to undo it.
    Edit(String),
}

#[derive(Default)]
pub struct PaintWiring {
    /// The stencil's pixels, for a unit anchored at the middle of the image.
    stencil: Option<BTreeSet<usize>>,
    canvas: Option<Canvas>,
    /// Stencils that do not count as unsaved work, because the user did not paint them or they are already in
    /// the experiment.
    kept: Vec<BTreeSet<usize>>,
    unit: usize,
    brushes: [Brush; 2],
    undo: Vec<Undo>,
    ranking: Ranking,
    /// For a table, its links by name.
    by_name: Picture<LinkStyle, Wiring>,
}

impl Pane for PaintWiring {
    fn show_model(&mut self, ui: &mut Ui, scene: &Scene, snapshot: &Arc<Snapshot>) {
        if !scene.is_plain() {
            ui.horizontal(|ui| super::own_wiring::choose_way(ui, scene, None));
        }
        ui.horizontal_wrapped(|ui| {
            let undo = ui
                .add_enabled(!self.undo.is_empty(), Button::new("Undo"))
                .on_hover_text(crate::gui::keys::named(
                    ui.ctx(),
                    "Take back the last stroke, cut, “Use here” or loaded mask, for every seed (Ctrl + Z).",
                ));
            match (undo.clicked()
                || ui.input_mut(|input| input.consume_key(Modifiers::COMMAND, egui::Key::Z)))
            .then(|| self.undo.pop())
            .flatten()
            {
                Some(Undo::Stencil(before)) => self.stencil = Some(before),
                Some(Undo::Edit(arm)) => {
                    scene.send(Command::Undo);
                    scene.display(DisplayChange::SelectArm(arm));
                }
                None => {}
            }
            if scene.in_lesson {
                return;
            }
            for file_action in [FileAction::LoadMask, FileAction::SaveMask] {
                if ui
                    .button(format!("{}…", file_action.title()))
                    .on_hover_text(file_action.tip())
                    .clicked()
                {
                    scene.show(Dialog::Path(file_action));
                }
            }
            if ui
                .button("Train fresh weights on this mask")
                .on_hover_text("A new arm that starts afresh, with the mask on screen held fixed.")
                .clicked()
            {
                retrain(scene, snapshot);
            }
        });
        if scene.columns().is_some() {
            return self.by_name(ui, scene, snapshot);
        }
        let room = ui.available_rect_before_wrap();
        let sheets = if scene.in_lesson { 1 } else { 2 };
        let side = (0.48 * room.height()).min(room.width() / sheets as f32 - 16.0);
        ui.columns(sheets, |columns| {
            self.stencil(&mut columns[0], scene, snapshot, side);
            if !scene.in_lesson {
                self.one_unit(&mut columns[1], scene, snapshot, side);
            }
        });
        ui.separator();
        if let Some(arm) = self
            .ranking
            .ui(ui, scene)
            .filter(|&arm| arm < scene.record.plans.len())
        {
            self.show(middle_links(&scene.record, arm));
        }
    }
}

impl PaintWiring {
    /// Lets Undo take back the edit that is being made to this arm.
    pub fn note_edit(&mut self, arm: String) {
        self.undo.push(Undo::Edit(arm));
    }

    /// Shows a stencil that is being added as an arm.
    pub fn show_stencil(&mut self, canvas: Canvas, offsets: &[[i32; 2]]) {
        self.show(pixels(canvas, offsets));
    }

    fn show(&mut self, shown: BTreeSet<usize>) {
        self.kept.push(shown.clone());
        self.undo
            .extend(self.stencil.replace(shown).map(Undo::Stencil));
    }

    /// The offsets of the painted stencil, unless it is empty or already used in an arm.
    pub fn unused_stencil(&self) -> Option<Vec<[i32; 2]>> {
        let stencil = self
            .stencil
            .as_ref()
            .filter(|stencil| !stencil.is_empty() && !self.kept.contains(stencil))?;
        Some(offsets(self.canvas?, stencil))
    }

    pub fn mark_stencil_used(&mut self) {
        self.kept.extend(self.stencil.clone());
    }

    fn by_name(&mut self, ui: &mut Ui, scene: &Scene, snapshot: &Arc<Snapshot>) {
        ui.label("Click a cell to cut or restore the link from that hidden unit to that column.");
        let look = LinkStyle::new(ui, scene, snapshot, scene.lens);
        let Some(drawn) =
            self.by_name
                .update_in_worker(ui, look, &scene.wake, |key| key, PaintWiringByName)
        else {
            return;
        };
        let shown = heatmap(ui, "Links to cut or restore", &drawn.about.map, &drawn);
        if let Some((column, place)) = shown.pointed {
            shown.mark(ui, Some(column), Some(place));
            let (unit, name) = (
                drawn.about.units[place],
                scene.record.inputs.data.pixel_name(column),
            );
            shown.response.tip(format!("Unit {unit} to {name}"));
            if shown.response.clicked() {
                scene.toggle_link(unit, column);
            }
        }
    }

    fn stencil(&mut self, ui: &mut Ui, scene: &Scene, snapshot: &Snapshot, side: f32) {
        let (canvas, settings) = (snapshot.rbm.canvas(), scene.settings());
        self.canvas = Some(canvas);
        let of_arm = || {
            scene
                .record
                .inputs
                .pattern(&settings, canvas, None)
                .ok()?
                .offsets(canvas)
        };
        let stencil = self.stencil.get_or_insert_with(|| {
            let given = pixels(canvas, &of_arm().unwrap_or_default());
            self.kept.push(given.clone());
            given
        });
        ui.horizontal(|ui| ui.heading("A stencil for every unit"));
        ui.small(format!(
            "{}, around each unit's own place (the ring)",
            show_links(stencil.len() as f64)
        ));
        let (grid, stroke) = self.brushes[0].sheet(
            ui,
            scene.record.inputs.data.shape(),
            side,
            "Stencil sheet",
            |pixel| stencil.contains(&pixel),
        );
        ui.painter().circle_stroke(
            grid.cell(0, canvas.pixel_at(middle(canvas), [0, 0]))
                .center(),
            (0.3 * grid.scale()).max(3.0),
            Stroke::new(2.0, HIGHLIGHT),
        );
        if let Some((_, flipped)) = stroke {
            self.undo.push(Undo::Stencil(stencil.clone()));
            *stencil = &*stencil ^ &flipped;
        }
        ui.horizontal_wrapped(|ui| {
            let button = |ui: &mut Ui, name: &str, tip: &str| {
                ui.add_enabled(!stencil.is_empty(), Button::new(name))
                    .on_hover_text(tip)
                    .clicked()
            };
            if button(
                ui,
                "Train as a new arm",
                "A new arm with this stencil as its fixed mask.",
            ) {
                self.kept.push(stencil.clone());
                scene.revise(stencil_arm(scene, offsets(canvas, stencil)));
                scene.send(Command::Play);
            }
            if !scene.in_lesson
                && button(
                    ui,
                    "Use here",
                    "Replace the selected arm's mask with this stencil, from now on.",
                )
            {
                self.kept.push(stencil.clone());
                let offsets = Some(offsets(canvas, stencil));
                let painted = Settings {
                    pattern: PatternName::Stencil,
                    stencil: offsets,
                    ..settings.clone()
                };
                let mut set = painted.differences_from(&settings);
                Overrides::of(Key::Pattern, "stencil")
                    .iter()
                    .for_each(|pattern| set.merge(pattern));

                scene.actions.push(Action::UndoableChange(set.into()));
            }
            if button(ui, "Clear", "Erase the stencil.") {
                self.undo.push(Undo::Stencil(std::mem::take(stencil)));
            }
        });
    }

    fn one_unit(&mut self, ui: &mut Ui, scene: &Scene, snapshot: &Snapshot, side: f32) {
        self.unit = scene
            .pinned
            .unit
            .unwrap_or(self.unit)
            .min(snapshot.rbm.hidden() - 1);
        ui.horizontal(|ui| {
            ui.heading("The links of unit");
            if named(
                ui.add(
                    DragValue::new(&mut self.unit)
                        .range(0..=snapshot.rbm.hidden() - 1)
                        .speed(0.2),
                ),
                Role::SpinButton,
                "The unit to paint",
            )
            .changed()
            {
                let unit = scene.pinned.unit.map(|_| self.unit);
                scene.display(DisplayChange::Pin(Focus {
                    unit,
                    ..scene.pinned
                }));
            }
        });
        ui.small("Each stroke pauses, and changes the selected arm.");
        let (_, stroke) = self.brushes[1].sheet(ui, scene.shape(), side, "Unit sheet", |pixel| {
            snapshot.rbm.mask.get(self.unit, pixel)
        });
        ui.small(show_links(snapshot.rbm.degree(self.unit) as f64));
        if let Some((paints, pixels)) = stroke {
            let links: Vec<[usize; 2]> =
                pixels.into_iter().map(|pixel| [self.unit, pixel]).collect();
            let (add, remove) = if paints {
                (links, Vec::new())
            } else {
                (Vec::new(), links)
            };

            scene.send(Command::Pause);
            scene.actions.push(Action::UndoableChange(Edit {
                add,
                remove,
                ..Edit::default()
            }));
        }
    }
}

fn middle(canvas: Canvas) -> (usize, usize) {
    (canvas.height / 2, canvas.width / 2)
}

fn pixels(canvas: Canvas, offsets: &[[i32; 2]]) -> BTreeSet<usize> {
    offsets
        .iter()
        .map(|&offset| canvas.pixel_at(middle(canvas), offset))
        .collect()
}

/// The pixels that the arm's stencil links to a unit at the centre of the image. If the arm has no fixed stencil,
/// returns the links of its middle hidden unit.
pub(super) fn middle_links(record: &Record, arm: usize) -> BTreeSet<usize> {
    let (inputs, settings) = (&record.inputs, record.plans[arm].settings_at(u64::MAX));
    let canvas = inputs.layout(&settings).canvas(inputs.hidden(&settings));
    let pattern = inputs
        .pattern(&settings, canvas, None)
        .ok()
        .filter(|_| settings.rule == RuleName::Fixed);
    if let Some(offsets) = pattern.and_then(|pattern| pattern.offsets(canvas)) {
        return pixels(canvas, &offsets);
    }
    let model = record.runs[record.runs_of(arm).start]
        .latest
        .as_ref()
        .map(|latest| &latest.rbm);
    (0..canvas.pixels())
        .filter(|&pixel| model.is_some_and(|rbm| rbm.mask.get(rbm.hidden() / 2, pixel)))
        .collect()
}

fn offsets(canvas: Canvas, pixels: &BTreeSet<usize>) -> Vec<[i32; 2]> {
    let (row, column) = middle(canvas);
    let offset = |pixel: &usize| {
        [
            (pixel / canvas.width) as i32 - row as i32,
            (pixel % canvas.width) as i32 - column as i32,
        ]
    };
    pixels.iter().map(offset).collect()
}

/// A new arm with the settings shown, and this stencil as its fixed mask.
pub fn stencil_arm(scene: &Scene, offsets: Vec<[i32; 2]>) -> Revision {
    let earlier = (0..scene.record.plans.len()).filter(|&arm| scene.record.is_painted(arm));
    let name = format!("Attempt {}", earlier.count() + 1);
    let painted = Settings {
        pattern: PatternName::Stencil,
        stencil: Some(offsets),
        rule: RuleName::Fixed,
        ..scene.settings()
    };
    Revision::Add {
        name,
        overrides: painted.differences_from(&scene.record.experiment.shared_settings()),
    }
}

fn retrain(scene: &Scene, snapshot: &Snapshot) {
    let start = scene.record.plans[scene.arm].start.clone();
    let path = format!(
        "mask {} of {}",
        scene.record.inputs.attachments.masks.len() + 1,
        scene.key().arm
    );
    scene.send(Command::AddMask {
        path: path.clone(),
        mask: Arc::new(snapshot.rbm.mask.clone()),
    });
    let fresh = Settings {
        pattern: PatternName::File,
        mask_path: Some(path),
        rule: RuleName::Fixed,
        hidden: Some(snapshot.rbm.hidden()),
        from: None,
        ..start
    };
    let overrides = fresh.differences_from(&scene.record.experiment.shared_settings());
    scene.revise(Revision::Add {
        name: format!("Mask of {}", scene.arm_name()),
        overrides,
    });
    scene.send(Command::Play);
}
