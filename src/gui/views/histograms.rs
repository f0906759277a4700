//! Degrees, weights, and strengths or scores with a line that can be dragged.

use std::sync::Arc;

use egui::{Align2, Color32, RichText, Role, Ui};
use egui_plot::{Bar, BarChart, PlotBounds, PlotPoint, Text, VLine};

use crate::experiment::{Overrides, View};
use crate::gui::scene::{Action, Same, Scene};
use crate::gui::theme::{HIGHLIGHT, arm_colour};
use crate::gui::widgets::{choose, header, named, still_plot};
use crate::kernel::Grid;
use crate::measure::wiring::{Histogram, Overlap};
use crate::picture::Content;
use crate::picture::charts::{self, Counted};
use crate::runner::Latest;
use crate::train::Snapshot;

#[derive(Default)]
pub struct Histograms {
    counted: Counted,
    histogram: Latest<(Same<Snapshot>, Counted), Histogram>,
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
        self.histogram.update((Same(snapshot.clone()), self.counted), &scene.wake, |(Same(snapshot), counted)| {
            counted.histogram(&snapshot)
        });
        let would_switch = scene.trial_threshold.and_then(|threshold| self.would_switch(scene, snapshot, threshold));
        let Some(histogram) = self.histogram.value() else { return };
        let (colour, ink) = (arm_colour(ui, scene.arm), ui.visuals().text_color());
        let (span, top) = (
            histogram.width * histogram.counts.len() as f64,
            1.15 * histogram.counts.iter().copied().max().unwrap_or(1) as f64,
        );
        let margin = if self.counted == Counted::Degrees { (0.08 * span).max(2.0) } else { 0.04 * span };
        let plot = still_plot(ui, "histogram").show(ui, |plot| {
            plot.set_plot_bounds(PlotBounds::from_min_max(
                [histogram.from - margin, -0.02 * top],
                [histogram.from + span + margin, top],
            ));
            let bar = |(bin, &count): (usize, &usize)| {
                Bar::new(histogram.from + (bin as f64 + 0.5) * histogram.width, count as f64)
                    .fill(colour)
                    .stroke((0.0, Color32::TRANSPARENT))
            };
            plot.bar_chart(
                BarChart::new("", histogram.counts.iter().enumerate().map(bar).collect())
                    .width(0.9 * histogram.width)
                    .allow_hover(false),
            );
            let focus = scene.focus();
            let of_link =
                |values: &Grid| focus.unit.zip(focus.pixel).map(|(unit, pixel)| f64::from(values.get(unit, pixel)));
            let marked = match (self.counted, standing) {
                (_, Some(standing)) => of_link(standing.values),
                (Counted::Weights, _) => of_link(&snapshot.rbm.weights),
                _ => focus.unit.map(|unit| snapshot.rbm.degree(unit) as f64),
            };
            marked.into_iter().for_each(|value| plot.vline(VLine::new("", value).color(HIGHLIGHT).width(2.5)));
            if let Some(standing) = standing {
                let threshold = scene.trial_threshold.unwrap_or(standing.line.into());
                let counts = would_switch.map(|overlap| format!(": adds {}, cuts {}", overlap.only_a, overlap.only_b));
                let digits = if snapshot.budget.is_some() { 3 } else { 2 };
                let text = RichText::new(format!(
                    " {} {threshold:.digits$}{} ",
                    standing.line_name,
                    counts.unwrap_or_default()
                ))
                .small();
                plot.vline(VLine::new("", threshold).color(ink).width(2.5));
                plot.text(
                    Text::new("", PlotPoint::new(threshold, top), text).color(ink).anchor(if threshold > 0.5 * span {
                        Align2::RIGHT_TOP
                    } else {
                        Align2::LEFT_TOP
                    }),
                );
            }
            plot.pointer_coordinate().map(|pointer| ((pointer.x / span).clamp(0.0, 1.0) * 100.0).round() / 100.0 * span)
        });
        if standing.is_some() {
            let response = named(plot.response, Role::Slider, "Threshold line")
                .on_hover_cursor(egui::CursorIcon::ResizeHorizontal);
            if response.dragged() {
                scene.trial_threshold = plot.inner.or(scene.trial_threshold);
            } else if let Some(threshold) =
                scene.trial_threshold.take().filter(|_| !ui.input(|input| input.key_pressed(egui::Key::Escape)))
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
    }

    fn would_switch(&mut self, scene: &Scene, snapshot: &Arc<Snapshot>, threshold: f64) -> Option<Overlap> {
        self.trial.update((Same(snapshot.clone()), threshold), &scene.wake, |(Same(snapshot), threshold)| {
            Some(Overlap::of(&snapshot.mask_at(threshold)?, &snapshot.rbm.mask, snapshot.rbm.layout.pixels()))
        });
        *self.trial.value()?
    }
}
