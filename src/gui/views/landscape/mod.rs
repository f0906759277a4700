//! The Landscape view: a map of the model's energy, chains that move over it, and how quickly they mix.

pub mod chains;
pub mod map;
mod states;

use std::sync::Arc;

use egui::{Rect, ScrollArea, Sense, Ui, vec2};
use rbmscope_core::dataset::Dataset;
use rbmscope_core::measure::{Metric, Mixing};
use rbmscope_core::settings::{Key, Overrides};
use rbmscope_core::train::{Purpose, Snapshot};
use rbmscope_lab::experiment::View;
use rbmscope_lab::runner::{Computation, Latest};

use self::chains::ChainsPanel;
use self::map::Map;
use super::Pane;
use crate::gui::action::DisplayChange;
use crate::gui::scene::{ByIdentity, Scene};
use crate::gui::widgets::{header, place, warn_if_discriminative};
use crate::lesson::LandscapeFacts;

/// In less room than this, the chains go under the map and the view scrolls.
pub const SIDE_BY_SIDE: egui::Vec2 = vec2(700.0, 400.0);
const CHAINS_HEIGHT: f32 = 470.0;

#[derive(Default)]
pub struct LandscapeView {
    map: Map,
    pub chains: ChainsPanel,
    mixing: Latest<ByIdentity<Snapshot>, (ByIdentity<Snapshot>, Mixing)>,
    /// True if the last frame drew this view with work under way.
    pub is_working: bool,
    was_working: bool,
}

impl Pane for LandscapeView {
    fn show_model(&mut self, ui: &mut Ui, scene: &Scene, snapshot: &Arc<Snapshot>) {
        let note = scene.moment_text(snapshot);
        header(
            ui,
            scene,
            View::Landscape,
            "The energy landscape",
            &note,
            |_, _| {},
        );
        warn_if_discriminative(ui, snapshot, "landscape means");
        let room = ui.available_rect_before_wrap();
        if room.width() >= SIDE_BY_SIDE.x && room.height() >= SIDE_BY_SIDE.y {
            let (left, right) =
                room.split_left_right_at_x(room.right() - (0.4 * room.width()).clamp(340.0, 460.0));
            return self.parts(
                ui,
                scene,
                snapshot,
                [left.with_max_x(left.right() - 16.0), right],
            );
        }
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            let width = ui.available_width() - 6.0;
            let parts = [(0.55 * width).min(260.0) + 190.0, CHAINS_HEIGHT];
            let parts = parts.map(|height| {
                ui.allocate_exact_size(vec2(width, height), Sense::hover())
                    .0
            });
            self.parts(ui, scene, snapshot, parts);
        });
    }
}

impl LandscapeView {
    fn parts(
        &mut self,
        ui: &mut Ui,
        scene: &Scene,
        snapshot: &Arc<Snapshot>,
        [map, chains]: [Rect; 2],
    ) {
        place(ui, map, "map", |ui| {
            if let Some(state) = self.map.ui(ui, scene, snapshot, &self.chains) {
                self.chains.start_at(state);
            }
        });
        let (chains, mixing) = chains.split_top_bottom_at_y(chains.bottom() - 58.0);
        if let Some(survey) = self.map.survey().cloned() {
            place(ui, chains, "chains", |ui| {
                self.chains.ui(ui, scene, snapshot, &survey)
            });
        }
        place(ui, mixing, "mixing", |ui| self.mixing(ui, scene, snapshot));
        self.is_working = self.map.is_busy() || self.chains.is_busy();
        // A lesson reads this view before it is drawn, so it needs one more frame to see that the work is over.
        if std::mem::replace(&mut self.was_working, self.is_working) && !self.is_working {
            ui.ctx().request_repaint();
        }
    }

    fn mixing(&mut self, ui: &mut Ui, scene: &Scene, snapshot: &Arc<Snapshot>) {
        let key = ByIdentity(snapshot.clone());
        if scene.update.playing && scene.rewound.is_none() {
            ui.weak("The mixing time is measured when training pauses.");
        } else {
            let data = ByIdentity(scene.record.inputs.data.clone());
            self.mixing.update_in_worker(
                key.clone(),
                &scene.wake,
                |key| (key, data),
                MeasureMixing,
            );
            ui.label(match self.mixing.value().filter(|(of, _)| *of == key) {
                None => "Measuring the mixing time…".to_owned(),
                Some((_, Mixing { time, is_reliable: true, .. })) => format!(
                    "Mixing time: at temperature 1, a chain needs {time:.*} Gibbs steps to forget where it was.",
                    usize::from(*time < 10.0)
                ),
                Some((_, Mixing { steps, .. })) => {
                    format!("The mixing time is too long to measure: after {steps} Gibbs steps, the chains still remember where they began.")
                }
            });
        }
        if scene.is_plain() {
            return;
        }
        let is_measured = scene.record.has_measured(Metric::MixingTime);
        let (name, tip) = match is_measured {
            true => (
                "Compare the arms' mixing",
                "Plot each arm's mixing time against its share of the links.",
            ),
            false => (
                "Train again, and measure every arm's mixing",
                "Restart with “Measure mixing” turned on.",
            ),
        };
        if ui.small_button(name).on_hover_text(tip).clicked() {
            match Overrides::of(Key::Mixing, true) {
                Ok(overrides) if !is_measured => scene.restart_with(overrides),
                _ => scene.display(DisplayChange::Tab(View::AgainstLinks)),
            }
        }
    }

    /// What a lesson may say about the landscape of this model. It is `None` while another model is shown.
    pub fn facts(&self, model: &Arc<Snapshot>) -> Option<LandscapeFacts> {
        let survey = self
            .map
            .survey()
            .filter(|survey| Arc::ptr_eq(&survey.of.0, model))?;
        let landscape = &survey.landscape;
        Some(LandscapeFacts {
            false_valleys: landscape.false_valleys().count(),
            false_energy: landscape
                .false_valleys()
                .next()
                .map(|valley| valley.mode.free_energy),
            data_energy: landscape.data_energy,
            chains: self.chains.facts(survey),
        })
    }
}

pub struct MeasureMixing;

impl Computation for MeasureMixing {
    type Input = (ByIdentity<Snapshot>, ByIdentity<Dataset>);
    type Output = (ByIdentity<Snapshot>, Mixing);

    fn compute((model, ByIdentity(data)): Self::Input) -> Self::Output {
        let mixing = Mixing::of(
            &model.0.rbm,
            &data,
            Purpose::Mixing.stream(model.0.seed, model.0.rows),
        );
        (model, mixing)
    }
}
