//! One link through time: its weight, its strength, and each switch with its cause.

use std::sync::Arc;

use egui::{RichText, Ui};

use crate::gui::models::link_story::LinkStory;
use crate::gui::scene::{ByIdentity, Scene};
use crate::gui::theme::ACCENT;
use crate::gui::widgets::FigurePlot;
use rbmscope_core::train::Snapshot;
use rbmscope_figures::Content;
use rbmscope_figures::charts;
use rbmscope_figures::figure::Figure;
use rbmscope_lab::runner::tracing::LinkState;

const MOST_POINTS: usize = 1500;
/// The list of switches scrolls if it is higher than this, in points.
const LIST_HEIGHT: f32 = 66.0;

/// A link, a run's index, and the first snapshot on that run's timeline.
type LinkKey = ([usize; 2], usize, ByIdentity<Snapshot>);

#[derive(Default)]
pub struct LinkView {
    story: Option<(LinkStory, LinkKey)>,
}

impl LinkView {
    pub fn ui(&mut self, ui: &mut Ui, scene: &Scene, snapshot: &Arc<Snapshot>, link: [usize; 2]) {
        let (record, subject) = (
            &scene.record,
            (link, scene.run, ByIdentity(scene.timeline[0].clone())),
        );
        self.story.take_if(|(_, of)| *of != subject);
        let (story, _) = self
            .story
            .get_or_insert_with(|| (LinkStory::new(link), subject));
        story.update(record, scene.run, &scene.timeline, &scene.wake);
        list_switches(ui, scene, story, snapshot.rows);
        let replaying = story
            .replaying()
            .map(|done| format!(" · replaying between kept moments, {:.0} %", 100.0 * done))
            .unwrap_or_default();
        let switches = snapshot.flips(link[0], link[1]);
        ui.add(
            egui::Label::new(
                RichText::new(format!("Switches so far: {switches}{replaying}"))
                    .small()
                    .weak(),
            )
            .truncate(),
        );

        let words = snapshot.rule.words_or_usual();
        let (weights, scores) =
            charts::link_history(record, scene.run, link, words, &thinned(story));
        let moment = scene.rewound.map(|_| record.inputs.epoch_at(snapshot.rows));
        let plot = |ui: &mut Ui, figure: &Figure| {
            scene.offer(&figure.y.label, || Content::Plot(figure.clone()));
            FigurePlot::new(figure, &figure.y.label, scene)
                .cursor(moment, ACCENT)
                .show(ui);
        };
        ui.columns(2, |columns| {
            columns[0].small("Its weight (grey while absent)");
            plot(&mut columns[0], &weights);
            let Some(scores) = &scores else {
                columns[1]
                    .weak("A link has a strength or a score only under a mask rule, such as NCG.");
                return;
            };
            columns[1].small(format!("Its {} (dashed: {})", words.score, words.line));
            plot(&mut columns[1], scores);
        });
    }
}

/// Lists the link's switches with their causes, newest first.
fn list_switches(ui: &mut Ui, scene: &Scene, story: &LinkStory, rows: u64) {
    let switches = story.located_switches(&scene.record, scene.run, rows);
    if let Some(remark) = story.remark(&scene.record, scene.run, rows, switches.len()) {
        ui.label(remark);
    }
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 3.0;
        ui.spacing_mut().scroll = egui::style::ScrollStyle::solid();
        let list = egui::ScrollArea::vertical()
            .id_salt("switches")
            .auto_shrink([false, true]);
        list.min_scrolled_height(LIST_HEIGHT)
            .max_height(LIST_HEIGHT)
            .show(ui, |ui| {
                for switch in switches {
                    ui.small(story.describe(&scene.record, scene.run, switch));
                }
            });
    });
}

/// Subsamples the states evenly, but keeps those on both sides of every switch and every change.
fn thinned(story: &LinkStory) -> Vec<&LinkState> {
    let states: Vec<&LinkState> = story.states().collect();
    let step = states.len().div_ceil(MOST_POINTS).max(1);
    let kind = |state: &LinkState| (state.present, state.steps_applied);
    let mut kept = Vec::new();
    for stretch in states.chunk_by(|a, b| kind(a) == kind(b)) {
        let (last, before) = stretch.split_last().expect("no stretch is empty");
        kept.extend(before.iter().step_by(step).chain([last]));
    }
    kept
}
