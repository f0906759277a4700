//! How the selected run's links are coloured, and the control that chooses it.

use std::sync::Arc;

use egui::Ui;
use serde::{Deserialize, Serialize};

use crate::gui::action::DisplayChange;
use crate::gui::scene::{ByIdentity, Scene};
use crate::gui::widgets::{choose, segmented};
use rbmscope_core::measure::unit_order::UnitOrder;
use rbmscope_core::train::Snapshot;
use rbmscope_figures::{Content, Lens, LinkLayout, LinkPicture, Painter, ViewOptions};

/// Everything that determines the colour and the position of a link in a picture.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct LinkStyle {
    pub snapshot: ByIdentity<Snapshot>,
    pub since: ByIdentity<Snapshot>,
    pub steady: ByIdentity<Snapshot>,
    pub viewing: ViewOptions,
    lens: Lens,
    trial_threshold: Option<f64>,
}

impl LinkStyle {
    pub fn new(ui: &Ui, scene: &Scene, snapshot: &Arc<Snapshot>, lens: Lens) -> Self {
        Self {
            snapshot: ByIdentity(snapshot.clone()),
            since: ByIdentity(scene.moment_at(scene.since).unwrap_or(snapshot).clone()),
            steady: ByIdentity(scene.steady().unwrap_or(snapshot).clone()),
            viewing: scene.viewing(ui),
            lens,
            trial_threshold: scene.trial_threshold,
        }
    }

    pub fn usual_order(&self) -> UnitOrder {
        if self.viewing.has_large_images() {
            UnitOrder::Place
        } else {
            UnitOrder::Number
        }
    }

    pub fn offer(&self, scene: &Scene, name: &str, layout: LinkLayout, order: UnitOrder) {
        scene.offer(name, || {
            let links = LinkPicture::of(&scene.record, scene.run, self.snapshot.0.clone());
            Content::Links(
                links
                    .seen_as(layout, order, self.lens, self.viewing.shape)
                    .since(self.since.0.clone()),
            )
        });
    }

    pub fn paint<T>(&self, paint: impl FnOnce(Painter<'_>) -> T) -> T {
        let snapshot = &self.snapshot.0;
        match self
            .trial_threshold
            .and_then(|threshold| snapshot.mask_at(threshold))
        {
            Some(after) => paint(Painter::change(
                &snapshot.rbm.mask,
                &after,
                ["would be added", "would be cut", "stays"],
                self.viewing.dark,
            )),
            None => paint(Painter::new(
                self.lens,
                snapshot,
                &self.since.0,
                &self.viewing,
            )),
        }
    }
}

/// The lenses that have something to show, each with its name and its tip.
pub fn lenses(scene: &Scene, snapshot: &Snapshot) -> Vec<(Lens, String, &'static str)> {
    let applies = |lens: Lens| match lens {
        _ if lens == scene.lens => true,
        Lens::Strength => snapshot.scores().is_some(),
        Lens::Change | Lens::Flips => scene.record.may_rewire(scene.arm),
        Lens::Density => !scene.shape().is_strip(),
        Lens::Response => scene.columns().is_none(),
        _ => true,
    };
    let words = snapshot.rule.words_or_usual();
    let lens = |lens: Lens, name: &str, tip: &'static str| (lens, name.to_owned(), tip);
    [
        lens(
            Lens::Effect,
            "Effect",
            "Each weight times how much its pixel or column varies, with absent links in grey.",
        ),
        lens(
            Lens::Response,
            "Response",
            "The pixels that are on (red) and off (blue) when the unit is on.",
        ),
        lens(Lens::Mask, "Links", "Which links are present."),
        lens(
            Lens::Weights,
            "Weights",
            "Each unit's weights, with absent links in grey.",
        ),
        lens(
            Lens::Density,
            "Density",
            "The share of the nearby pixels that a unit is linked to: where it looks.",
        ),
        lens(Lens::Strength, &words.title(), words.about_scores),
        lens(
            Lens::Change,
            "Change",
            "The links added and cut since a chosen moment.",
        ),
        lens(Lens::Flips, "Flips", "How often each link has switched."),
    ]
    .into_iter()
    .filter(|(lens, ..)| applies(*lens))
    .collect()
}

/// Shows the choice of lens as buttons, or as a drop-down list if the buttons would not fit.
pub fn choose_lens(ui: &mut Ui, scene: &Scene, snapshot: &Snapshot) {
    const BUTTON_WIDTH: f32 = 65.0;
    let (lenses, mut lens) = (lenses(scene, snapshot), scene.lens);
    if ui.available_width() >= BUTTON_WIDTH * lenses.len() as f32 {
        let buttons = lenses
            .iter()
            .map(|(lens, name, tip)| (*lens, name.as_str(), *tip));
        segmented(ui, &mut lens, &Vec::from_iter(buttons));
    } else {
        let names = lenses.into_iter().map(|(lens, name, _)| (lens, name));
        choose(ui, "What colours a link", &mut lens, names);
    }
    if lens != scene.lens {
        scene.display(DisplayChange::Lens(lens));
    }
}
