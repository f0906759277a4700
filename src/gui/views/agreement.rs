//! Where all the seeds of the selected arm agree on its links, against chance.

use std::sync::Arc;

use egui::Ui;
use rbmscope_core::measure::agreement::Agreement;
use rbmscope_core::measure::matching::MOST_MATCHED_UNITS;
use rbmscope_core::train::Snapshot;
use rbmscope_figures::palette::Colour;
use rbmscope_figures::{Content, Image, LinkMap, ViewOptions, charts};
use rbmscope_lab::runner::{Computation, Latest};
use serde::{Deserialize, Serialize};

use super::attempts::SEEDS_FOR_A_VERDICT;
use crate::gui::scene::{ByIdentity, Scene};
use crate::gui::widgets::{FigurePlot, Picture, link_map, percent, place, room_for_units};

/// One moment of each seed, with the selected seed first.
type Moments = Vec<ByIdentity<Snapshot>>;

#[derive(Serialize, Deserialize)]
pub struct MatchedSeeds {
    first: ByIdentity<Snapshot>,
    agreement: Agreement,
}

#[derive(Default)]
pub struct AgreementView {
    /// The match, with the index of the arm that it is for.
    matched: Latest<(Moments, usize), (Arc<MatchedSeeds>, usize)>,
    picture: Picture<(ByIdentity<MatchedSeeds>, ViewOptions, [usize; 2]), LinkMap>,
}

impl AgreementView {
    pub fn ui(&mut self, ui: &mut Ui, scene: &Scene, shown: &Arc<Snapshot>) {
        let (record, shown) = (&scene.record, scene.settled_snapshot().unwrap_or(shown));
        if record.seeds() == 1 {
            ui.label("This experiment has one seed. Train more to see which links they all find.");
            if ui
                .button(format!("Train {SEEDS_FOR_A_VERDICT} seeds"))
                .clicked()
            {
                scene.train_seeds(SEEDS_FOR_A_VERDICT);
            }
            return;
        }
        if shown.rbm.hidden() > MOST_MATCHED_UNITS {
            ui.label(format!(
                "Models of more than {MOST_MATCHED_UNITS} hidden units are not matched."
            ));
            return;
        }
        let others = record.runs_of(scene.arm).filter(|&run| run != scene.run);
        let others = others.filter_map(|run| Some(scene.run_at(run, shown.rows)?.shown));
        let moments = Vec::from_iter(
            std::iter::once(ByIdentity(shown.clone()))
                .chain(others.filter(|other| other.0.rows == shown.rows)),
        );
        if moments.len() > 1 {
            self.matched
                .update_in_worker((moments, scene.arm), &scene.wake, |key| key, MatchSeeds);
        }
        let Some((matched, _)) = self.matched.value().filter(|(_, arm)| *arm == scene.arm) else {
            ui.weak("The seeds are matched once two of them have a kept moment at this epoch.");
            return;
        };
        let (agreement, seeds) = (&matched.agreement, matched.agreement.shared.len());
        let title = format!(
            "{} at epoch {}",
            scene.arm_name(),
            scene.epoch_text(matched.first.0.rows)
        );
        let which = if seeds == record.seeds() {
            format!("all {seeds} seeds")
        } else {
            format!("all the {seeds} seeds that have a moment there")
        };
        ui.label(format!(
            "{title}: with the hidden units matched, {} of a seed's links are in {which}. Chance would give {}. The units that agree most come first.",
            percent(agreement.shared[seeds - 1]),
            percent(agreement.by_chance[seeds - 1])
        ));
        let (above, below) = ui
            .available_rect_before_wrap()
            .split_top_bottom_at_fraction(0.58);
        place(ui, above, "agreed links", |ui| {
            let key = (
                ByIdentity(matched.clone()),
                scene.viewing(ui),
                room_for_units(ui, scene),
            );
            if let Some(drawn) = self.picture.update(ui, key, &scene.wake, paint) {
                link_map(ui, scene, "Seeds that have each link", drawn.about, &drawn);
            }
        });
        place(
            ui,
            below.shrink2(egui::vec2(0.0, 6.0)),
            "against chance",
            |ui| {
                let figure =
                    charts::agreement(&title, agreement, Colour::of_arm(record, scene.arm));
                scene.offer("Agreement against chance", || Content::Plot(figure.clone()));
                ui.small("Share of the links, in %. The dashed line is chance.")
                    .on_hover_text(figure.note_text());
                FigurePlot::new(&figure, "agreement", scene).show(ui);
            },
        );
    }
}

fn paint(
    (ByIdentity(matched), viewing, [columns, lines]): (
        ByIdentity<MatchedSeeds>,
        ViewOptions,
        [usize; 2],
    ),
) -> (Image, LinkMap) {
    LinkMap::of_agreement(
        &matched.agreement,
        &matched.first.0.rbm,
        &viewing,
        [columns, lines],
    )
}

/// Matches the hidden units of all the seeds.
pub struct MatchSeeds;

impl Computation for MatchSeeds {
    type Input = (Moments, usize);
    type Output = (Arc<MatchedSeeds>, usize);

    fn compute((moments, arm): Self::Input) -> Self::Output {
        let masks = Vec::from_iter(moments.iter().map(|moment| &moment.0.rbm.mask));
        let agreement = Agreement::of(&masks, moments[0].0.rbm.layout.pixels());
        (
            Arc::new(MatchedSeeds {
                first: moments[0].clone(),
                agreement,
            }),
            arm,
        )
    }
}
