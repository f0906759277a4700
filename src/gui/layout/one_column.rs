//! The layout of a phone or an upright tablet: one column that scrolls, with the settings in a drawer.

use egui::{Button, CentralPanel, Panel, ScrollArea, Sense, Ui, vec2};
use rbmscope_lab::experiment::View;

use super::{GAP, Panels, curve_views, offer_export, page};
use crate::gui::panels::{about, short_welcome, tabs};
use crate::gui::scene::Scene;
use crate::gui::widgets::place;

const DRAWER_WIDTH: f32 = 300.0;
/// Below this width the open drawer takes the whole screen.
const PHONE_BELOW: f32 = 600.0;
const PLOT_HEIGHT: f32 = 240.0;
/// These views have parts side by side that need this width, so on a phone they scroll sideways.
const WIDE_VIEWS: [View; 5] = [
    View::Formula,
    View::SlowMotion,
    View::SideBySide,
    View::MaskEvolution,
    View::Mistakes,
];
const WIDE: f32 = 680.0;

fn height_of(view: View, width: f32) -> f32 {
    match view {
        View::Nll | View::Accuracy | View::Links | View::Histogram => PLOT_HEIGHT,
        View::Samples | View::Filters => 300.0,
        View::Landscape if width < crate::gui::views::landscape::SIDE_BY_SIDE.x => {
            0.55 * width.min(470.0) + 710.0
        }
        View::Watch => 700.0,
        _ if WIDE_VIEWS.contains(&view) => 560.0,
        _ if width < PHONE_BELOW => 470.0,
        _ => 540.0,
    }
}

impl Panels {
    pub(super) fn in_one_column(&mut self, ui: &mut Ui, scene: &Scene) {
        let is_phone = ui.available_width() < PHONE_BELOW;
        Panel::top("tabs").frame(page(ui)).show(ui, |ui| {
            ui.horizontal(|ui| {
                let drawer = ui.add(Button::new("Settings").selected(self.is_drawer_open));
                self.is_drawer_open ^= drawer
                    .on_hover_text("Open or close the arms and their settings.")
                    .clicked();
                self.places.row(ui, scene, &mut self.panes);
            });
            tabs(ui, scene, &mut self.panes);
        });
        if self.is_drawer_open && is_phone {
            CentralPanel::default().show(ui, |ui| self.arms_and_settings(ui, scene));
            return;
        }
        if self.is_drawer_open {
            let drawer = Panel::left("drawer")
                .resizable(false)
                .exact_size(DRAWER_WIDTH);
            drawer.show(ui, |ui| self.arms_and_settings(ui, scene));
        }
        let pinned = (scene.tab == View::Mask && scene.pinned != Default::default())
            .then_some(View::Inspector);
        let views = std::iter::once(scene.tab)
            .chain(pinned)
            .chain(curve_views(scene).into_iter().map(|(view, _)| view));
        CentralPanel::default().frame(page(ui)).show(ui, |ui| {
            ScrollArea::vertical()
                .id_salt(scene.tab)
                .auto_shrink(false)
                .show(ui, |ui| {
                    if scene.welcomes() {
                        short_welcome(ui, scene);
                    }
                    about(ui, scene);
                    self.column(ui, scene, &Vec::from_iter(views));
                });
        });
    }

    /// Draws the views one under another, in an area that scrolls.
    pub fn column(&mut self, ui: &mut Ui, scene: &Scene, views: &[View]) {
        self.is_overview_shown = views.contains(&View::Overview);
        let width = ui.available_width() - 6.0;
        for &view in views {
            let own_width = if WIDE_VIEWS.contains(&view) {
                width.max(WIDE)
            } else {
                width
            };
            ScrollArea::new([own_width > width, false])
                .id_salt(view)
                .show(ui, |ui| {
                    let (rect, _) = ui.allocate_exact_size(
                        vec2(own_width, height_of(view, width)),
                        Sense::hover(),
                    );
                    place(ui, rect, view, |ui| self.view(ui, scene, view));
                });
            ui.add_space(GAP);
        }
        offer_export(scene, ui.clip_rect());
    }
}
