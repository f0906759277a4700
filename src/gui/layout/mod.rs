//! Where each view goes.

mod one_column;

use egui::{CentralPanel, Frame, Margin, Panel, Ui};
use rbmscope_lab::experiment::View;

use super::action::{Dialog, Focus};
use super::panels::{SettingsPanel, Thumbnails, Timeline, about, arms, tabs};
use super::scene::Scene;
use super::theme::HIGHLIGHT;
use super::views::tables::TableViews;
use super::views::{Curves, Inspector, Overview, Panes, explain_missing_model};
use super::widgets::place;

const GAP: f32 = 8.0;

#[derive(Default)]
pub struct Panels {
    pub settings: SettingsPanel,
    timeline: Timeline,
    pub thumbnails: Thumbnails,
    overview: Overview,
    /// True if Overview is among the views of a lesson or a presentation.
    is_overview_shown: bool,
    pub curves: Curves,
    pub panes: Panes,
    tables: TableViews,
    /// In one column, whether the drawer of settings is open.
    is_drawer_open: bool,
}

fn page(ui: &Ui) -> Frame {
    Frame::new()
        .fill(ui.visuals().extreme_bg_color)
        .inner_margin(Margin::symmetric(12, 8))
}

impl Panels {
    /// The indices of the runs on screen, other than the selected run.
    pub fn other_runs_on_screen(&mut self, scene: &Scene) -> Vec<usize> {
        let shown = match scene.tab {
            _ if scene.is_plain() && self.is_overview_shown => self.overview.on_screen.clone(),

            View::Overview => self.overview.on_screen.clone(),
            view => Vec::from_iter(self.panes.get(view).and_then(|pane| pane.second_run(scene))),
        };
        shown
            .into_iter()
            .filter(|&run| run < scene.record.runs.len() && run != scene.run)
            .collect()
    }

    /// Updates the panels that have background work, whether or not they are on screen.
    pub fn update(&mut self, scene: &Scene) {
        self.timeline.update(scene);
        self.curves.update(scene);
        self.panes.likelihood.update();
        self.panes.landscape.is_working = false;
    }

    /// Draws the full layout, which is used outside lessons and presenter mode.
    pub fn ui(&mut self, ui: &mut Ui, scene: &Scene) {
        Panel::bottom("timeline").show(ui, |ui| self.timeline.ui(ui, scene));
        if scene.enlarged.is_some() {
            return self.only(ui, scene, &[]);
        }
        if super::touch::is_one_column(ui.ctx()) {
            return self.in_one_column(ui, scene);
        }
        Panel::left("settings")
            .default_size(264.0)
            .size_range(256.0..=420.0)
            .show(ui, |ui| self.arms_and_settings(ui, scene));
        Panel::top("tabs").frame(page(ui)).show(ui, |ui| {
            tabs(ui, scene, &mut self.panes);
            about(ui, scene);
        });
        // These tabs have plots of their own, so they get no panel of curves.
        if ![View::MaskEvolution, View::Landscape].contains(&scene.tab) {
            self.curves_panel(ui, scene);
        }
        CentralPanel::default()
            .frame(page(ui))
            .show(ui, |ui| self.view(ui, scene, scene.tab));
    }

    fn arms_and_settings(&mut self, ui: &mut Ui, scene: &Scene) {
        egui::ScrollArea::vertical()
            .auto_shrink(false)
            .show(ui, |ui| {
                arms(ui, scene, &self.curves, &mut self.thumbnails);
                self.settings.ui(ui, scene);
            });
    }

    fn curves_panel(&mut self, ui: &mut Ui, scene: &Scene) {
        let (width, widest) = (
            0.36 * ui.available_width(),
            (ui.available_width() - 440.0).max(330.0),
        );
        Panel::right("curves")
            .frame(page(ui))
            .default_size(width)
            .size_range(330.0..=widest)
            .show(ui, |ui| self.stack(ui, scene, &curve_views(scene)));
    }

    /// Draws a lesson step's views. If there are several, the first is highlighted.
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

    /// Draws only these views: the first on the left, and the others stacked beside it.
    pub fn only(&mut self, ui: &mut Ui, scene: &Scene, views: &[View]) {
        self.arrange(ui, scene, views);
    }

    /// Lays out the views. Returns the first view's rectangle if other views are beside it.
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

    /// Stacks the views vertically, with heights in proportion to their weights.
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

    /// Draws the Watch tab: the filters and the mask, above the samples or, if something is pinned, the inspector.
    fn watch(&mut self, ui: &mut Ui, scene: &Scene) {
        if scene.snapshot().is_none() {
            return explain_missing_model(ui, scene);
        }
        let above = (ui.available_height() - Inspector::HEIGHT - 2.0 * GAP).max(100.0);
        let views: &[(View, f32)] = if scene.columns().is_some() {
            let below = if scene.pinned == Focus::default() {
                View::Mask
            } else {
                View::Inspector
            };
            &[(View::Filters, 1.0), (below, 1.0)]
        } else if scene.pinned == Focus::default() {
            &[
                (View::Filters, 1.0),
                (View::Mask, 0.66),
                (View::Samples, 0.54),
            ]
        } else if scene.is_plain() {
            &[(View::Filters, 1.0), (View::Inspector, 1.0)]
        } else {
            &[
                (View::Filters, 0.6 * above),
                (View::Mask, 0.4 * above),
                (View::Inspector, Inspector::HEIGHT),
            ]
        };
        self.stack(ui, scene, views);
    }

    /// Draws the Overview of a table or an alignment. If something is pinned, the inspector takes the lower part.
    fn table_overview(&mut self, ui: &mut Ui, scene: &Scene, is_alignment: bool) {
        if scene.snapshot().is_none() {
            return explain_missing_model(ui, scene);
        }
        let standing = self.curves.headlines.standing();
        ui.add(egui::Label::new(if standing.is_empty() { " " } else { standing }).truncate());
        let views: &[(View, f32)] = match is_alignment {
            _ if scene.pinned != Focus::default() => {
                &[(View::Filters, 1.0), (View::Inspector, 1.0)]
            }
            true => &[(View::Filters, 1.0), (View::Mask, 1.0)],
            false => &[
                (View::Filters, 1.0),
                (View::Data, 1.1),
                (View::Samples, 0.5),
            ],
        };
        self.stack(ui, scene, views);
    }

    fn view(&mut self, ui: &mut Ui, scene: &Scene, view: View) {
        let exported = scene
            .offers
            .begin(view)
            .then(|| ui.available_rect_before_wrap().expand(3.0));
        let is_drawn = self.tables.show(ui, scene, view);
        match (view, self.panes.get(view)) {
            _ if is_drawn => {}
            (View::Overview, _) if let Some(columns) = scene.columns() => {
                self.table_overview(ui, scene, columns.is_alignment)
            }
            (_, Some(pane)) => pane.show(ui, scene),
            (View::Nll, _) => self.curves.nll(ui, scene),
            (View::Accuracy, _) => self.curves.accuracy(ui, scene),
            (View::Links, _) => self.curves.links(ui, scene),
            (View::Overview, _) => self.overview.ui(ui, scene, &self.curves),
            _ => self.watch(ui, scene),
        }
        if let Some(place) = exported {
            scene.show(Dialog::Export(scene.offers.finish(), place));
        }
    }
}

/// The plots that go with the open tab, each with its share of the height.
fn curve_views(scene: &Scene) -> Vec<(View, f32)> {
    let data = &scene.record.inputs.data;
    let has_accuracy = data.classes > 0 || data.true_wiring().is_some();
    let views = [
        Some((View::Nll, if has_accuracy { 1.25 } else { 1.8 })),
        has_accuracy.then_some((View::Accuracy, 1.0)),
        Some((View::Links, 1.0)),
        // The histogram shows a single run, while Overview compares all arms.
        (scene.tab != View::Overview).then_some((View::Histogram, 0.8)),
    ];
    views.into_iter().flatten().collect()
}
