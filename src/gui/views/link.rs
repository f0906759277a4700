//! One link through time: its weight, its strength, each switch, and why it last switched.

use std::sync::Arc;

use egui::{RichText, Ui, vec2};
use egui_plot::{Line, LineStyle, MarkerShape, PlotUi, Points, VLine};

use crate::gui::scene::{Same, Scene};
use crate::gui::theme::{ACCENT, colour};
use crate::gui::widgets::still_plot;
use crate::picture::palette::{ABSENT, BLUE, VERMILION};
use crate::picture::{Content, charts};
use crate::runner::link_story::LinkStory;
use crate::runner::replay::LinkState;
use crate::train::Snapshot;

const MOST_POINTS: usize = 1500;

/// A link, a run's place, and the snapshot that the run began with.
type Subject = ([usize; 2], usize, Same<Snapshot>);

#[derive(Default)]
pub struct LinkView {
    story: Option<(LinkStory, Subject)>,
}

impl LinkView {
    pub fn ui(&mut self, ui: &mut Ui, scene: &Scene, snapshot: &Arc<Snapshot>, link: [usize; 2]) {
        let (record, subject) = (&scene.record, (link, scene.run, Same(scene.timeline[0].clone())));
        self.story.take_if(|(_, of)| *of != subject);
        let (story, _) = self.story.get_or_insert_with(|| (LinkStory::new(link), subject));
        story.update(record, scene.run, &scene.timeline, &scene.wake);
        ui.label(story.explain(record, scene.run, snapshot.rows));
        let replaying = story
            .replaying()
            .map(|done| format!(" · replaying between kept moments, {:.0} %", 100.0 * done))
            .unwrap_or_default();
        let switches = snapshot.flips(link[0], link[1]);
        ui.add(
            egui::Label::new(
                RichText::new(format!("Switches so far: {switches} · ▲ added  ▼ cut{replaying}")).small().weak(),
            )
            .truncate(),
        );

        let epoch = |state: &LinkState| record.inputs.epoch_at(state.rows);
        let states: Vec<&LinkState> =
            story.states().step_by(story.states().count().div_ceil(MOST_POINTS).max(1)).collect();
        let offer = |what: &str, value: fn(&LinkState) -> Option<f32>| {
            let label = format!("{what}, unit {} to pixel {}", link[0], link[1]);
            let points = states.iter().filter_map(|state| Some([epoch(state), value(state)?.into()]));
            scene.offer(&label, || {
                Content::Plot(charts::by_epoch(record, scene.run, &label, &points.collect::<Vec<_>>()))
            });
        };
        offer("Weight", |state| Some(state.weight));
        if snapshot.standing().is_some() {
            offer(if snapshot.budget.is_some() { "Score" } else { "Strength" }, |state| Some(state.standing?.0));
        }
        let ink = ui.visuals().text_color();
        let marks = |plot: &mut PlotUi<'_>, value: &dyn Fn(&LinkState) -> Option<f32>| {
            for (added, shape, tint) in [(true, MarkerShape::Up, BLUE), (false, MarkerShape::Down, VERMILION)] {
                let switched =
                    story.switches().map(|(_, after)| after).filter(|after| after.present == added).take(MOST_POINTS);
                let points: Vec<[f64; 2]> =
                    switched.filter_map(|state| Some([epoch(state), value(state)?.into()])).collect();
                plot.points(
                    Points::new("", points)
                        .shape(shape)
                        .radius(if switches > 30 { 2.0 } else { 5.0 })
                        .color(colour(tint)),
                );
            }
            if scene.rewound.is_some() {
                plot.vline(VLine::new("", record.inputs.epoch_at(snapshot.rows)).color(ACCENT));
            }
        };
        ui.columns(2, |columns| {
            columns[0].small("Weight by epoch (grey: absent)");
            still_plot(&columns[0], "weight").include_y(0.0).set_margin_fraction(vec2(0.03, 0.1)).show(
                &mut columns[0],
                |plot| {
                    for stretch in states.chunk_by(|a, b| a.present == b.present) {
                        let points: Vec<[f64; 2]> =
                            stretch.iter().map(|state| [epoch(state), state.weight.into()]).collect();
                        plot.line(
                            Line::new("", points)
                                .color(if stretch[0].present { ink } else { colour(ABSENT) })
                                .width(1.8),
                        );
                    }
                    marks(plot, &|state| Some(state.weight));
                },
            );
            if states.iter().all(|state| state.standing.is_none()) {
                columns[1].weak("A link has a strength only under NCG, and a score under the budget rule.");
                return;
            }
            let (name, line_name) = snapshot.standing().map_or(("strength", "threshold"), |of| (of.name, of.line_name));
            columns[1].small(format!("Its {name} (dashed: {line_name})"));
            still_plot(&columns[1], "strength").set_margin_fraction(vec2(0.03, 0.1)).show(&mut columns[1], |plot| {
                for stretch in states.chunk_by(|a, b| a.steps_applied == b.steps_applied) {
                    let line = |part: fn((f32, f32)) -> f32| {
                        let points =
                            stretch.iter().filter_map(|state| Some([epoch(state), part(state.standing?).into()]));
                        Line::new("", points.collect::<Vec<[f64; 2]>>())
                    };
                    plot.line(line(|(_, line)| line).color(colour(ABSENT)).style(LineStyle::dashed_dense()));
                    plot.line(line(|(value, _)| value).color(ink).width(1.8));
                }
                marks(plot, &|state| Some(state.standing?.0));
            });
        });
    }
}
