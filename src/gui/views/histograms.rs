//! Degrees, weights, and strengths or scores with a line that can be dragged.

use std::sync::Arc;

use egui::{Role, Ui};

use super::Pane;
use crate::gui::action::DisplayChange;
use crate::gui::scene::{Action, ByIdentity, Scene};
use crate::gui::theme::HIGHLIGHT;
use crate::gui::widgets::{FigurePlot, choose, header, named};
use rbmscope_core::kernel::Grid;
use rbmscope_core::mask::LineSetting;
use rbmscope_core::measure::wiring::Overlap;
use rbmscope_core::settings::{Overrides, show_number};
use rbmscope_core::train::Snapshot;
use rbmscope_figures::Content;
use rbmscope_figures::charts::{self, Counted};
use rbmscope_figures::figure::Figure;
use rbmscope_lab::experiment::View;
use rbmscope_lab::runner::Latest;

#[derive(Default)]
pub struct Histograms {
    counted: Counted,
    figure: Latest<(ByIdentity<Snapshot>, usize, Counted), (Counted, Figure)>,
    trial: Latest<(ByIdentity<Snapshot>, f64), Option<Overlap>>,
}

impl Pane for Histograms {
    fn show_model(&mut self, ui: &mut Ui, scene: &Scene, snapshot: &Arc<Snapshot>) {
        let words = snapshot.rule.words_or_usual();
        let (of_scores, how) = (
            format!("{}s", words.title()),
            format!("drag the line to move the {}", words.line),
        );
        let (title, note) = match self.counted {
            Counted::Degrees => ("Degrees", "units by their number of links"),
            Counted::Weights => ("Weights", "links by their weight"),
            Counted::Scores => (of_scores.as_str(), how.as_str()),
        };
        header(ui, scene, View::Histogram, title, note, |ui, _| {
            let kinds = [
                (Counted::Degrees, "Degrees"),
                (Counted::Weights, "Weights"),
                (Counted::Scores, of_scores.as_str()),
            ];
            choose(
                ui,
                "What to count",
                &mut self.counted,
                kinds.map(|(kind, name)| (kind, name.to_owned())),
            );
        });
        let scores = snapshot
            .scores()
            .filter(|_| self.counted == Counted::Scores);
        if self.counted == Counted::Scores && scores.is_none() {
            ui.weak("Set the mask's rule to NCG to see strengths.");
            return;
        }
        scene.offer("Histogram", || {
            Content::Plot(charts::histogram(
                &scene.record,
                scene.run,
                snapshot,
                self.counted,
            ))
        });
        let record = scene.record.clone();
        let key = (ByIdentity(snapshot.clone()), scene.run, self.counted);
        self.figure.update(
            key,
            &scene.wake,
            move |(ByIdentity(snapshot), run, counted)| {
                (counted, charts::histogram(&record, run, &snapshot, counted))
            },
        );
        let Some((_, figure)) = self
            .figure
            .value()
            .filter(|(counted, _)| *counted == self.counted)
        else {
            return;
        };
        let mut figure = figure.clone();
        let would_switch = scene
            .trial_threshold
            .and_then(|threshold| self.would_switch(scene, snapshot, threshold));
        if let Some(threshold) = scene.trial_threshold.filter(|_| scores.is_some())
            && let Some(line) = figure.guides.first_mut()
        {
            let counts = would_switch
                .map(|overlap| format!(": adds {}, cuts {}", overlap.only_a, overlap.only_b));
            line.at = threshold;
            line.label = format!(
                "{} {}{}",
                words.line,
                show_number(threshold),
                counts.unwrap_or_default()
            );
        }
        let shown = FigurePlot::new(&figure, "histogram", scene)
            .cursor(self.focused(scene, snapshot), HIGHLIGHT)
            .show(ui);
        let Some(scores) = scores else { return };
        let response = named(shown.response, Role::Slider, "Threshold line")
            .on_hover_cursor(egui::CursorIcon::ResizeHorizontal);
        if response.dragged() {
            let (bottom, span) = (
                f64::from(scores.bottom),
                f64::from(scores.top - scores.bottom),
            );
            let in_steps = shown.pointer_x.map(|x| {
                bottom + (((x - bottom) / span).clamp(0.0, 1.0) * 100.0).round() / 100.0 * span
            });
            scene.display(DisplayChange::TryThreshold(
                in_steps.or(scene.trial_threshold),
            ));
        } else if let Some(threshold) = scene.trial_threshold {
            scene.display(DisplayChange::TryThreshold(None));
            if ui.input(|input| input.key_pressed(egui::Key::Escape)) {
                return;
            }
            let set = match (scores.moved_by, would_switch) {
                (LineSetting::Line(key), _) => Overrides::of(key, threshold),
                (LineSetting::Share(key), Some(kept)) => Overrides::of(
                    key,
                    (kept.only_a + kept.both) as f64
                        / (snapshot.rbm.hidden() * snapshot.rbm.layout.pixels()) as f64,
                ),
                (LineSetting::Share(_), None) => return,
            };
            scene
                .actions
                .extend(set.map(|set| Action::Change(set.into())));
        }
    }
}

impl Histograms {
    /// The position of the highlighted unit or link on the histogram's x axis.
    fn focused(&self, scene: &Scene, snapshot: &Snapshot) -> Option<f64> {
        let focus = scene.focus();
        let unit = focus.unit?;
        let of_link = |values: &Grid| Some(f64::from(values.get(unit, focus.pixel?)));
        match self.counted {
            Counted::Degrees => Some(snapshot.rbm.degree(unit) as f64),
            Counted::Weights => Some(snapshot.rbm.link_weight(unit, focus.pixel?).into()),
            Counted::Scores => of_link(snapshot.scores()?.values),
        }
    }

    fn would_switch(
        &mut self,
        scene: &Scene,
        snapshot: &Arc<Snapshot>,
        threshold: f64,
    ) -> Option<Overlap> {
        self.trial.update(
            (ByIdentity(snapshot.clone()), threshold),
            &scene.wake,
            |(ByIdentity(snapshot), threshold)| {
                Some(Overlap::of(
                    &snapshot.mask_at(threshold)?,
                    &snapshot.rbm.mask,
                    snapshot.rbm.layout.pixels(),
                ))
            },
        );
        *self.trial.value()?
    }
}
