//! Steps through one real training batch, term by term. The batch is trained on a copy, so the run is unaffected.

mod pictures;
mod stage;
mod strips;

use std::sync::Arc;

use egui::text::LayoutJob;
use egui::{Button, Color32, FontId, Frame, Label, RichText, Role, Slider, TextFormat, Ui};
use stage::{Equation, Stage};

use super::Pane;
use crate::gui::scene::{ByIdentity, Scene};
use crate::gui::theme::HIGHLIGHT;
use crate::gui::widgets::{header, named};
use rbmscope_core::train::{Snapshot, Trace};
use rbmscope_lab::experiment::View;
use rbmscope_lab::runner::{Command, Latest, tracing};

/// A trace of the batch, and the most informative link to follow as (unit, pixel).
type Traced = Result<(Arc<Trace>, (usize, usize)), tracing::TraceError>;

#[derive(Default)]
pub struct SlowMotion {
    trace: Latest<ByIdentity<Snapshot>, Traced>,
    place: usize,
    /// The link that was clicked.
    followed: Option<(usize, usize)>,
    tiles: pictures::Tiles,
    /// True once the last stage has been shown.
    pub seen_to_the_end: bool,
}

impl Pane for SlowMotion {
    fn applies(&self, scene: &Scene) -> bool {
        scene.columns().is_none()
    }

    fn show_model(&mut self, ui: &mut Ui, scene: &Scene, snapshot: &Arc<Snapshot>) {
        let note = format!(
            "{}: the batch after epoch {}",
            scene.arm_name(),
            scene.epoch_text(snapshot.rows)
        );
        header(ui, scene, View::SlowMotion, "Slow motion", &note, |_, _| {});
        if !scene.record.inputs.data.has_rows() {
            ui.weak("Choose a source under Data to see a batch of it.");
            return;
        }
        if scene.update.playing && scene.rewound.is_none() {
            if ui
                .button("Pause, and step through the next batch")
                .clicked()
            {
                scene.send(Command::Pause);
            }
            return;
        }
        let (record, run) = (scene.record.clone(), scene.run);
        self.trace.update(
            ByIdentity(snapshot.clone()),
            &scene.wake,
            move |ByIdentity(snapshot)| {
                tracing::trace_batch(&record, run, &snapshot)
                    .map(|trace| (most_telling(&trace), trace))
                    .map(|(link, trace)| (Arc::new(trace), link))
            },
        );
        let (trace, telling) = match self.trace.value().cloned() {
            Some(Ok(traced)) => traced,
            Some(Err(trouble)) => {
                ui.colored_label(ui.visuals().error_fg_color, trouble.to_string());
                return;
            }
            None => return,
        };
        let link = self
            .followed
            .filter(|(unit, _)| *unit < trace.before.rbm.hidden())
            .unwrap_or(telling);
        let stages = Stage::all(&trace);
        self.transport(ui, scene, stages.len() - 1);
        let stage = stages[self.place];
        Frame::new()
            .fill(ui.visuals().panel_fill)
            .corner_radius(6.0)
            .inner_margin(8.0)
            .show(ui, |ui| {
                ui.set_width(ui.available_width());
                ui.horizontal_wrapped(|ui| {
                    ui.label(RichText::new(stage.title(&trace)).size(15.0).strong());
                    ui.add_space(12.0);
                    ui.label(highlighted(ui, stage.equation(&trace)));
                });
                // Reserve two lines, so that the pictures below do not move when the text changes.
                ui.allocate_ui(egui::vec2(ui.available_width(), 34.0), |ui| {
                    ui.set_min_height(34.0);
                    ui.label(stage.meaning(&trace));
                });
                ui.horizontal_wrapped(|ui| {
                    ui.label(
                        RichText::new(format!(
                            "Marked: unit {}, pixel {} (counted from 0)",
                            link.0, link.1
                        ))
                        .small()
                        .weak(),
                    );
                    ui.add(
                        Label::new(RichText::new(stage.numbers(&trace, link)).monospace()).wrap(),
                    );
                });
            });
        match stage {
            Stage::Data | Stage::Hidden | Stage::Gibbs(_) => {
                strips::rows(ui, scene, &trace, stage, link)
            }
            Stage::Guess => strips::guesses(ui, scene, &trace),
            Stage::Swaps => strips::replicas(ui, scene, &trace),
            _ => {
                self.followed = pictures::tiles(ui, scene, &mut self.tiles, &trace, stage, link)
                    .or(self.followed)
            }
        }
    }
}

impl SlowMotion {
    pub fn go_to_the_end(&mut self) {
        self.place = usize::MAX;
    }

    fn transport(&mut self, ui: &mut Ui, scene: &Scene, last: usize) {
        self.place = self.place.min(last);
        self.seen_to_the_end |= self.place == last;
        ui.horizontal(|ui| {
            self.place -= usize::from(
                ui.add_enabled(self.place > 0, Button::new("Earlier"))
                    .on_hover_text("The stage before.")
                    .clicked(),
            );
            if self.place < last {
                self.place += usize::from(
                    ui.add(Button::new("Forward").selected(true))
                        .on_hover_text("The next stage.")
                        .clicked(),
                );
            } else if ui
                .add_enabled(
                    scene.rewound.is_none() && !scene.record.runs[scene.run].is_done(),
                    Button::new("Next batch"),
                )
                .on_hover_text("Train this batch for real, and look at the one after it.")
                .clicked()
            {
                scene.send(Command::StepBatch);
                self.place = 0;
            }
            ui.spacing_mut().slider_width = (ui.available_width() - 70.0).clamp(40.0, 260.0);
            named(
                ui.add(Slider::new(&mut self.place, 0..=last).show_value(false)),
                Role::Slider,
                "Stage of the batch",
            );
            ui.weak(format!("{} of {}", self.place + 1, last + 1));
        });
    }
}

/// Picks a link to follow: one that switches, or else a present link with a large gradient among the first units. A
/// pixel that is on in the first row is preferred, or the sums on screen would all be zero.
fn most_telling(trace: &Trace) -> (usize, usize) {
    let rbm = &trace.before.rbm;
    let is_lit = |pixel: usize| trace.x.row(0)[pixel] >= 0.5;
    let worth = |&(unit, pixel): &(usize, usize)| {
        let first_term = trace.data_terms(unit, pixel).next().unwrap_or(0.0);
        (
            rbm.mask.get(unit, pixel) && is_lit(pixel),
            first_term * trace.gradient(unit, pixel).abs(),
        )
    };
    let by_worth = |a: &(usize, usize), b: &(usize, usize)| {
        let (a, b) = (worth(a), worth(b));
        a.0.cmp(&b.0).then(a.1.total_cmp(&b.1))
    };
    let of_first_units = (0..rbm.hidden().min(64))
        .flat_map(|unit| (0..rbm.layout.pixels()).map(move |pixel| (unit, pixel)));
    let switched = trace
        .switched()
        .filter(|&(_, pixel)| is_lit(pixel))
        .take(1000);
    switched
        .max_by(by_worth)
        .or_else(|| of_first_units.max_by(by_worth))
        .unwrap_or_default()
}

fn highlighted(ui: &Ui, [before, term, after]: Equation) -> LayoutJob {
    let plain = TextFormat::simple(FontId::monospace(16.0), ui.visuals().text_color());
    let mut job = LayoutJob::default();
    job.append(before, 0.0, plain.clone());
    job.append(
        term,
        0.0,
        TextFormat {
            background: HIGHLIGHT,
            color: Color32::BLACK,
            ..plain.clone()
        },
    );
    job.append(after, 0.0, plain);
    job
}
