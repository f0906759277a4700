//! Where each view goes.

use egui::{CentralPanel, Frame, Margin, Panel, Ui};
use rbmscope_lab::experiment::View;
use rbmscope_lab::history::Status;

use super::action::{Dialog, Focus};
use super::panels::{SettingsPanel, Thumbnails, Timeline, arms, tabs};
use super::scene::Scene;
use super::theme::HIGHLIGHT;
use super::views::{
    AgainstLinks, Curves, DataView, Draw, Filters, Histograms, Inspector, Likelihood,
    MaskEvolution, MaskView, Mistakes, Network, Overview, PaintWiring, SamplesView, SideBySide,
    SlowMotion, Table,
};
use super::widgets::place;

const GAP: f32 = 8.0;

#[derive(Default)]
pub struct Panels {
    pub settings: SettingsPanel,
    timeline: Timeline,
    pub thumbnails: Thumbnails,
    overview: Overview,
    /// Among the views of a lesson or a presentation.
    is_overview_shown: bool,
    evolution: MaskEvolution,
    filters: Filters,
    mask: MaskView,
    samples: SamplesView,
    pub curves: Curves,
    histograms: Histograms,
    inspector: Inspector,
    side_by_side: SideBySide,
    table: Table,
    pub wiring: PaintWiring,
    pub likelihood: Likelihood,
    mistakes: Mistakes,
    pub draw: Draw,
    data: DataView,
    against_links: AgainstLinks,
    pub network: Network,
    pub slow_motion: SlowMotion,
}

fn page(ui: &Ui) -> Frame {
    Frame::new()
        .fill(ui.visuals().extreme_bg_color)
        .inner_margin(Margin::symmetric(12, 8))
}

impl Panels {
    /// Besides the selected one.
    pub fn other_runs_on_screen(&self, scene: &Scene) -> Vec<usize> {
        let shown = match scene.tab {
            _ if scene.is_plain() && self.is_overview_shown => self.overview.on_screen.clone(),
            View::SideBySide => vec![self.side_by_side.other_run(scene)],
            View::Overview => self.overview.on_screen.clone(),
            _ => Vec::new(),
        };
        shown
            .into_iter()
            .filter(|&run| run < scene.record.runs.len() && run != scene.run)
            .collect()
    }

    /// Keeps up what goes on whether or not it is on screen.
    pub fn update(&mut self, scene: &Scene) {
        self.timeline.update(scene);
        self.curves.update(scene);
        self.likelihood.update();
    }

    /// The whole program.
    pub fn ui(&mut self, ui: &mut Ui, scene: &Scene) {
        Panel::bottom("timeline").show(ui, |ui| self.timeline.ui(ui, scene));
        if scene.enlarged.is_some() {
            return self.only(ui, scene, &[]);
        }
        Panel::left("settings")
            .default_size(264.0)
            .size_range(256.0..=420.0)
            .show(ui, |ui| {
                egui::ScrollArea::vertical()
                    .auto_shrink(false)
                    .show(ui, |ui| {
                        arms(ui, scene, &self.curves, &mut self.thumbnails);
                        self.settings.ui(ui, scene);
                    });
            });
        Panel::top("tabs")
            .frame(page(ui))
            .show(ui, |ui| tabs(ui, scene));
        // That tab is full of plots of its own.
        if scene.tab != View::MaskEvolution {
            self.curves_panel(ui, scene);
        }
        CentralPanel::default()
            .frame(page(ui))
            .show(ui, |ui| self.view(ui, scene, scene.tab));
    }

    fn curves_panel(&mut self, ui: &mut Ui, scene: &Scene) {
        let (width, widest) = (
            0.36 * ui.available_width(),
            (ui.available_width() - 440.0).max(330.0),
        );
        let data = &scene.record.inputs.data;
        let has_accuracy = data.classes > 0 || data.true_wiring().is_some();
        let views = [
            Some((View::Nll, if has_accuracy { 1.25 } else { 1.8 })),
            has_accuracy.then_some((View::Accuracy, 1.0)),
            Some((View::Links, 1.0)),
            // It is about one run.
            (scene.tab != View::Overview).then_some((View::Histogram, 0.8)),
        ];
        Panel::right("curves")
            .frame(page(ui))
            .default_size(width)
            .size_range(330.0..=widest)
            .show(ui, |ui| {
                self.stack(ui, scene, &Vec::from_iter(views.into_iter().flatten()))
            });
    }

    /// A lesson's views, of which the first is pointed at.
    pub fn for_lesson(&mut self, ui: &mut Ui, scene: &Scene, views: &[View]) {
        if !scene.presenting {
            Panel::bottom("timeline").show(ui, |ui| self.timeline.ui(ui, scene));
        }
        if let Some(first) = self.arrange(ui, scene, views) {
            ui.painter().rect_stroke(
                first.expand(5.0),
                6.0,
                (2.0, HIGHLIGHT),
                egui::StrokeKind::Middle,
            );
        }
    }

    /// Only these views: the first on the left, and the others stacked beside it.
    pub fn only(&mut self, ui: &mut Ui, scene: &Scene, views: &[View]) {
        self.arrange(ui, scene, views);
    }

    /// Returns where the first view is, if it has others beside it.
    fn arrange(&mut self, ui: &mut Ui, scene: &Scene, views: &[View]) -> Option<egui::Rect> {
        self.is_overview_shown = views.contains(&View::Overview);
        let arranged = CentralPanel::default().frame(page(ui)).show(ui, |ui| {
            match (scene.enlarged, views) {
                (Some(view), _) | (None, &[view]) => self.view(ui, scene, view),
                (None, []) => _ = ui.weak("Choose a view under Views."),
                (None, &[first, ref others @ ..]) => {
                    let share = if View::TABS.contains(&first) {
                        0.64
                    } else {
                        0.5
                    };
                    let (left, right) = ui
                        .available_rect_before_wrap()
                        .split_left_right_at_fraction(share);
                    let left = left.with_max_x(left.right() - GAP);
                    place(ui, left, first, |ui| self.view(ui, scene, first));
                    let others: Vec<(View, f32)> = others.iter().map(|&view| (view, 1.0)).collect();
                    place(ui, right.with_min_x(right.left() + GAP), "others", |ui| {
                        self.stack(ui, scene, &others)
                    });
                    return Some(left);
                }
            }
            None
        });
        arranged.inner
    }

    /// Shares the height out by weight.
    fn stack(&mut self, ui: &mut Ui, scene: &Scene, views: &[(View, f32)]) {
        let mut rest = ui.available_rect_before_wrap();
        ui.expand_to_include_rect(rest);
        let unit = (rest.height() - GAP * (views.len() - 1) as f32)
            / views.iter().map(|(_, weight)| weight).sum::<f32>();
        for &(view, weight) in views {
            place(
                ui,
                rest.with_max_y(rest.top() + weight * unit),
                view,
                |ui| self.view(ui, scene, view),
            );
            rest.min.y += weight * unit + GAP;
        }
    }

    fn view(&mut self, ui: &mut Ui, scene: &Scene, view: View) {
        let is_pinned = scene.pinned != Focus::default();
        let exported = scene
            .offers
            .begin(view)
            .then(|| ui.available_rect_before_wrap().expand(3.0));
        match (view, scene.snapshot().cloned()) {
            (View::Nll, _) => self.curves.nll(ui, scene),
            (View::Accuracy, _) => self.curves.accuracy(ui, scene),
            (View::Links, _) => self.curves.links(ui, scene),
            (View::Table, _) => self.table.ui(ui, scene),
            (View::AgainstLinks, _) => self.against_links.ui(ui, scene),
            (View::Overview, _) => self.overview.ui(ui, scene, &self.curves),
            (View::Data, _) => self.data.ui(ui, scene),
            (_, None) => waiting(ui, scene),
            (View::Watch, _) if is_pinned && scene.is_plain() => {
                self.stack(ui, scene, &[(View::Filters, 1.0), (View::Inspector, 1.0)])
            }
            (View::Watch, _) if is_pinned => {
                let above = (ui.available_height() - Inspector::HEIGHT - 2.0 * GAP).max(100.0);
                self.stack(
                    ui,
                    scene,
                    &[
                        (View::Filters, 0.6 * above),
                        (View::Mask, 0.4 * above),
                        (View::Inspector, Inspector::HEIGHT),
                    ],
                );
            }
            (View::Watch, _) => self.stack(
                ui,
                scene,
                &[
                    (View::Filters, 1.0),
                    (View::Mask, 0.66),
                    (View::Samples, 0.54),
                ],
            ),
            (View::Inspector, _) if !is_pinned => {
                _ = ui.weak("Click a unit or a link to inspect it here.")
            }
            (View::Inspector, Some(snapshot)) => self.inspector.ui(ui, scene, &snapshot),
            (View::Histogram, Some(snapshot)) => self.histograms.ui(ui, scene, &snapshot),
            (View::Filters, Some(snapshot)) => self.filters.ui(ui, scene, &snapshot),
            (View::Mask, Some(snapshot)) => self.mask.ui(ui, scene, &snapshot),
            (View::Samples, Some(snapshot)) => self.samples.ui(ui, scene, &snapshot),
            (View::MaskEvolution, Some(snapshot)) => self.evolution.ui(ui, scene, &snapshot),
            (View::SideBySide, Some(snapshot)) => self.side_by_side.ui(ui, scene, &snapshot),
            (View::PaintWiring, Some(snapshot)) => self.wiring.ui(ui, scene, &snapshot),
            (View::Likelihood, Some(snapshot)) => self.likelihood.ui(ui, scene, &snapshot),
            (View::Network, Some(snapshot)) => self.network.ui(ui, scene, &snapshot),
            (View::Draw, Some(snapshot)) => self.draw.ui(ui, scene, &snapshot),
            (View::Mistakes, Some(snapshot)) => self.mistakes.ui(ui, scene, &snapshot),
            (View::SlowMotion, Some(snapshot)) => self.slow_motion.ui(ui, scene, &snapshot),
        }
        if let Some(place) = exported {
            scene.show(Dialog::Export(scene.offers.finish(), place));
        }
    }
}

fn waiting(ui: &mut Ui, scene: &Scene) {
    ui.weak(match &scene.record.runs[scene.run].status {
        Status::Stopped(reason) => {
            format!("This run stopped, and none of its moments were kept: {reason}.")
        }
        _ => "This run has not begun. Seeds train in waves, and its turn will come.".to_owned(),
    });
}
