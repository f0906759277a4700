//! Where each view goes.

mod one_column;

use egui::{CentralPanel, Frame, Margin, Panel, Rect, Ui, vec2};
use rbmscope_lab::experiment::View;

use super::action::{Dialog, Focus};
use super::panels::{Places, SettingsPanel, Thumbnails, Timeline, about, arms, tabs, welcome};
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
    places: Places,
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
            .show(ui, |ui| match scene.welcomes() {
                true => {
                    _ = egui::ScrollArea::vertical()
                        .auto_shrink(false)
                        .show(ui, |ui| welcome(ui, scene))
                }
                false => self.arms_and_settings(ui, scene),
            });
        Panel::top("places").frame(page(ui)).show(ui, |ui| {
            ui.horizontal(|ui| self.places.row(ui, scene, &mut self.panes));
            tabs(ui, scene, &mut self.panes);
            about(ui, scene);
        });
        CentralPanel::default().frame(page(ui)).show(ui, |ui| {
            let room = ui.available_rect_before_wrap();
            self.tab_and_curves(ui, scene, room);
            offer_export(scene, room);
        });
    }

    fn tab_and_curves(&mut self, ui: &mut Ui, scene: &Scene, room: Rect) {
        let curves = curve_views(scene);
        if curves.is_empty() {
            return self.tab(ui, scene);
        }
        // The table needs the whole width, so its curves go under it.
        if scene.tab == View::Table {
            let (above, below) = room.split_top_bottom_at_y(
                room.top()
                    + (0.6 * room.height()).min(210.0 + 21.0 * scene.record.plans.len() as f32),
            );
            place(ui, above.with_max_y(above.bottom() - GAP), "tab", |ui| {
                self.tab(ui, scene)
            });
            let width = (room.width() + 2.0 * GAP) / curves.len() as f32;
            for (index, &(view, _)) in curves.iter().enumerate() {
                let corner = below.min + vec2(index as f32 * width, 0.0);
                place(
                    ui,
                    Rect::from_min_size(corner, vec2(width - 2.0 * GAP, below.height())),
                    view,
                    |ui| self.view(ui, scene, view),
                );
            }
            return;
        }
        let (left, right) =
            room.split_left_right_at_x(room.right() - (0.36 * room.width()).max(320.0));
        ui.painter().vline(
            left.right(),
            room.y_range(),
            ui.visuals().widgets.noninteractive.bg_stroke,
        );
        place(ui, left.with_max_x(left.right() - 1.5 * GAP), "tab", |ui| {
            self.tab(ui, scene)
        });
        place(
            ui,
            right.with_min_x(right.left() + 1.5 * GAP),
            "curves",
            |ui| self.stack(ui, scene, &curves),
        );
    }

    /// Draws the open tab. Under Mask, whatever is pinned takes the lower part.
    fn tab(&mut self, ui: &mut Ui, scene: &Scene) {
        match scene.tab {
            View::Mask if scene.pinned != Focus::default() => {
                self.stack(ui, scene, &[(View::Mask, 1.0), (View::Inspector, 1.0)])
            }
            view => self.view(ui, scene, view),
        }
    }

    fn arms_and_settings(&mut self, ui: &mut Ui, scene: &Scene) {
        egui::ScrollArea::vertical()
            .auto_shrink(false)
            .show(ui, |ui| {
                arms(ui, scene, &self.curves, &mut self.thumbnails);
                self.settings.ui(ui, scene);
            });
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
        offer_export(scene, arranged.response.rect);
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
        let views: &[(View, f32)] = if scene.pinned == Focus::default() {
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
        // Two lines are reserved, so that the pictures do not move when the text changes.
        ui.allocate_ui(vec2(ui.available_width(), 34.0), |ui| {
            ui.set_min_height(34.0);
            ui.label(standing);
        });
        let below = match is_alignment {
            _ if scene.pinned != Focus::default() => View::Inspector,
            true => View::Mask,
            false => return self.stack(ui, scene, &[(View::Filters, 1.0)]),
        };
        self.stack(ui, scene, &[(View::Filters, 1.0), (below, 1.15)]);
    }

    fn view(&mut self, ui: &mut Ui, scene: &Scene, view: View) {
        let is_drawn = self.tables.show(ui, scene, view);
        match (view, self.panes.get(view)) {
            _ if is_drawn => {}
            (View::Overview | View::Watch, _) if let Some(columns) = scene.columns() => {
                self.table_overview(ui, scene, columns.is_alignment)
            }
            (_, Some(pane)) => pane.show(ui, scene),
            (View::Nll, _) => self.curves.nll(ui, scene),
            (View::Accuracy, _) => self.curves.accuracy(ui, scene),
            (View::Links, _) => self.curves.links(ui, scene),
            (View::Overview, _) => self.overview.ui(ui, scene, &self.curves),
            _ => self.watch(ui, scene),
        }
    }
}

/// Opens the Export dialog if it was asked for. Call this once the views in `room` have been drawn.
fn offer_export(scene: &Scene, room: Rect) {
    if let Some(offers) = scene.offers.finish() {
        scene.show(Dialog::Export(offers, room.expand(3.0)));
    }
}

/// The plots that go with the open tab, each with its share of the height.
fn curve_views(scene: &Scene) -> Vec<(View, f32)> {
    let data = &scene.record.inputs.data;
    let mut quality = vec![(View::Nll, 1.3)];
    quality.extend(
        (data.classes > 0 || data.true_wiring().is_some()).then_some((View::Accuracy, 1.1)),
    );
    match scene.tab {
        View::Overview | View::Table | View::Mistakes | View::Network | View::SlowMotion => quality,
        View::Watch | View::Formula | View::PaintWiring => {
            [quality, vec![(View::Links, 1.0)]].concat()
        }
        View::Mask => vec![(View::Links, 1.0), (View::Histogram, 1.0)],
        View::Likelihood => vec![(View::Nll, 1.0)],
        _ => Vec::new(),
    }
}
