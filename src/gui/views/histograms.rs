//! The degrees now, and NCG's strengths with a threshold that can be dragged.

use std::sync::Arc;

use egui::{Align2, Color32, RichText, Role, Ui};
use egui_plot::{Bar, BarChart, PlotBounds, PlotPoint, Text, VLine};

use crate::experiment::Overrides;
use crate::gui::scene::{Action, Pane, Same, Scene};
use crate::gui::theme::{HIGHLIGHT, arm_colour};
use crate::gui::widgets::{header, named, segmented, still_plot};
use crate::mask::ncg;
use crate::measure::wiring::{Histogram, Overlap};
use crate::runner::Latest;
use crate::train::Snapshot;

#[derive(Default)]
pub struct Histograms {
    of_strengths: bool,
    histogram: Latest<(Same<Snapshot>, bool), Histogram>,
    trial: Latest<(Same<Snapshot>, f64), Option<Overlap>>,
}

impl Histograms {
    pub fn ui(&mut self, ui: &mut Ui, scene: &mut Scene, snapshot: &Arc<Snapshot>) {
        let note = if self.of_strengths { "drag the threshold" } else { "units by their links" };
        header(ui, scene, Pane::Histogram, "Now", note, |ui, _| {
            let kinds = [
                (false, "Degrees", "How many hidden units have each number of links."),
                (true, "Strengths", "How many links have each strength under NCG."),
            ];
            segmented(ui, &mut self.of_strengths, &kinds);
        });
        if self.of_strengths && snapshot.strength.is_none() {
            ui.weak("Set the mask's rule to NCG to see strengths.");
            return;
        }
        self.histogram.update(
            (Same(snapshot.clone()), self.of_strengths),
            &scene.wake,
            |(Same(snapshot), of_strengths)| match snapshot.strength.as_ref().filter(|_| of_strengths) {
                Some(strength) => Histogram::of_strengths(strength, snapshot.rbm.layout.pixels()),
                None => Histogram::of_degrees(&snapshot.rbm.degrees()),
            },
        );
        let would_switch = scene.trial_threshold.and_then(|threshold| self.would_switch(scene, snapshot, threshold));
        let Some(histogram) = self.histogram.value() else { return };
        let (colour, ink) = (arm_colour(ui, scene.arm), ui.visuals().text_color());
        let (span, top) = (
            histogram.width * histogram.counts.len() as f64,
            1.15 * histogram.counts.iter().copied().max().unwrap_or(1) as f64,
        );
        let margin = if self.of_strengths { 0.04 } else { (0.08 * span).max(2.0) };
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
            let marked = match snapshot.strength.as_ref().filter(|_| self.of_strengths) {
                Some(strength) => focus.unit.zip(focus.pixel).map(|(unit, pixel)| f64::from(strength.get(unit, pixel))),
                None => focus.unit.map(|unit| snapshot.rbm.degree(unit) as f64),
            };
            marked.into_iter().for_each(|value| plot.vline(VLine::new("", value).color(HIGHLIGHT).width(2.5)));
            if self.of_strengths {
                let threshold = scene.trial_threshold.unwrap_or(snapshot.settings.threshold);
                let text = RichText::new(format!(" γ {threshold:.2}{} ", would_switch.unwrap_or_default())).small();
                plot.vline(VLine::new("", threshold).color(ink).width(2.5));
                plot.text(Text::new("", PlotPoint::new(threshold, top), text).color(ink).anchor(if threshold > 0.5 {
                    Align2::RIGHT_TOP
                } else {
                    Align2::LEFT_TOP
                }));
            }
            plot.pointer_coordinate().map(|pointer| (pointer.x.clamp(0.0, 1.0) * 100.0).round() / 100.0)
        });
        if self.of_strengths {
            let response = named(plot.response, Role::Slider, "Threshold line")
                .on_hover_cursor(egui::CursorIcon::ResizeHorizontal);
            if response.dragged() {
                scene.trial_threshold = plot.inner.or(scene.trial_threshold);
            } else if let Some(threshold) =
                scene.trial_threshold.take().filter(|_| !ui.input(|input| input.key_pressed(egui::Key::Escape)))
            {
                scene.actions.extend(Overrides::of("mask.threshold", threshold).map(|set| Action::Change(set.into())));
            }
        }
    }

    fn would_switch(&mut self, scene: &Scene, snapshot: &Arc<Snapshot>, threshold: f64) -> Option<String> {
        self.trial.update((Same(snapshot.clone()), threshold), &scene.wake, |(Same(snapshot), threshold)| {
            let (mask, pixels) = (&snapshot.rbm.mask, snapshot.rbm.layout.pixels());
            Some(Overlap::of(
                &ncg::at_threshold(mask, snapshot.strength.as_ref()?, &snapshot.settings, threshold, pixels),
                mask,
                pixels,
            ))
        });
        self.trial.value()?.map(|overlap| format!(": adds {}, cuts {}", overlap.only_a, overlap.only_b))
    }
}
