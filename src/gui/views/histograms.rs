//! Degrees, weights, and strengths or scores with a line that can be dragged.

use std::sync::Arc;

use egui::{Role, Ui};

use crate::experiment::{Overrides, View, show_number};
use crate::gui::scene::{Action, Same, Scene};
use crate::gui::theme::HIGHLIGHT;
use crate::gui::widgets::{FigurePlot, choose, header, named};
use crate::kernel::Grid;
use crate::measure::wiring::Overlap;
use crate::picture::Content;
use crate::picture::charts::{self, Counted};
use crate::picture::figure::Figure;
use crate::runner::Latest;
use crate::train::Snapshot;

#[derive(Default)]
pub struct Histograms {
    counted: Counted,
    figure: Latest<(Same<Snapshot>, usize, Counted), (Counted, Figure)>,
    trial: Latest<(Same<Snapshot>, f64), Option<Overlap>>,
}

impl Histograms {
    pub fn ui(&mut self, ui: &mut Ui, scene: &mut Scene, snapshot: &Arc<Snapshot>) {
        let (standing, how) = match snapshot.budget {
            Some(_) => ("Scores", "drag the line to move the cut-off"),
            None => ("Strengths", "drag the line to move the threshold"),
        };
        let (title, note) = match self.counted {
            Counted::Degrees => ("Degrees", "units by their number of links"),
            Counted::Weights => ("Weights", "links by their weight"),
            Counted::Standing => (standing, how),
        };
        header(ui, scene, View::Histogram, title, note, |ui, _| {
            let kinds = [(Counted::Degrees, "Degrees"), (Counted::Weights, "Weights"), (Counted::Standing, standing)];
            choose(ui, "What to count", &mut self.counted, kinds.map(|(kind, name)| (kind, name.to_owned())));
        });
        let standing = snapshot.standing().filter(|_| self.counted == Counted::Standing);
        if self.counted == Counted::Standing && standing.is_none() {
            ui.weak("Set the mask's rule to NCG to see strengths.");
            return;
        }
        scene.offer("Histogram", || Content::Plot(charts::histogram(&scene.record, scene.run, snapshot, self.counted)));
        let record = scene.record.clone();
        let key = (Same(snapshot.clone()), scene.run, self.counted);
        self.figure.update(key, &scene.wake, move |(Same(snapshot), run, counted)| {
            (counted, charts::histogram(&record, run, &snapshot, counted))
        });
        let Some((_, figure)) = self.figure.value().filter(|(counted, _)| *counted == self.counted) else { return };
        let mut figure = figure.clone();
        let would_switch = scene.trial_threshold.and_then(|threshold| self.would_switch(scene, snapshot, threshold));
        if let Some((standing, threshold)) = standing.zip(scene.trial_threshold)
            && let Some(line) = figure.guides.first_mut()
        {
            let counts = would_switch.map(|overlap| format!(": adds {}, cuts {}", overlap.only_a, overlap.only_b));
            line.at = threshold;
            line.label = format!("{} {}{}", standing.line_name, show_number(threshold), counts.unwrap_or_default());
        }
        let shown =
            FigurePlot::new(&figure, "histogram", scene).cursor(self.focused(scene, snapshot), HIGHLIGHT).show(ui);
        let Some(standing) = standing else { return };
        let response =
            named(shown.response, Role::Slider, "Threshold line").on_hover_cursor(egui::CursorIcon::ResizeHorizontal);
        if response.dragged() {
            let top = f64::from(standing.top);
            let in_steps = shown.pointer_x.map(|x| ((x / top).clamp(0.0, 1.0) * 100.0).round() / 100.0 * top);
            scene.trial_threshold = in_steps.or(scene.trial_threshold);
        } else if let Some(threshold) = scene.trial_threshold.take()
            && !ui.input(|input| input.key_pressed(egui::Key::Escape))
        {
            let set = match (&snapshot.budget, would_switch) {
                (None, _) => Overrides::of("mask.threshold", threshold),
                (Some(_), Some(kept)) => {
                    Overrides::of("mask.budget", (kept.only_a + kept.both) as f64 / kept.possible as f64)
                }
                (Some(_), None) => return,
            };
            scene.actions.extend(set.map(|set| Action::Change(set.into())));
        }
    }

    /// Where the highlighted unit or link is counted.
    fn focused(&self, scene: &Scene, snapshot: &Snapshot) -> Option<f64> {
        let focus = scene.focus();
        let unit = focus.unit?;
        let of_link = |values: &Grid| Some(f64::from(values.get(unit, focus.pixel?)));
        match self.counted {
            Counted::Degrees => Some(snapshot.rbm.degree(unit) as f64),
            Counted::Weights => of_link(&snapshot.rbm.weights),
            Counted::Standing => of_link(snapshot.standing()?.values),
        }
    }

    fn would_switch(&mut self, scene: &Scene, snapshot: &Arc<Snapshot>, threshold: f64) -> Option<Overlap> {
        self.trial.update((Same(snapshot.clone()), threshold), &scene.wake, |(Same(snapshot), threshold)| {
            Some(Overlap::of(&snapshot.mask_at(threshold)?, &snapshot.rbm.mask, snapshot.rbm.layout.pixels()))
        });
        *self.trial.value()?
    }
}
