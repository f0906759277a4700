//! Presenter mode: large type, thick lines, and only the chosen views.

use egui::containers::menu::{MenuButton, MenuConfig};
use egui::{Align, Button, Context, Layout, Panel, PopupCloseBehavior, RichText, Role, Ui};

use super::action::{Action, DisplayChange};
use super::panels::{play_button, status, unscramble_switch};
use super::scene::Scene;
use super::session::Session;
use super::theme::{ACCENT, arm_colour};
use super::views::Curves;
use super::widgets::named;
use rbmscope_lab::experiment::View;

const ZOOM: f32 = 1.4;
/// The zoom grows with the screen, so that the window stays about this many points high.
const POINTS_HIGH: f32 = 620.0;
const MOST_VIEWS: usize = 3;

pub struct Presenter {
    views: Vec<View>,
    zoom_before: f32,
}

impl Presenter {
    /// Starts presenter mode with the current main view. Watch and Overview get their main curves beside them.
    pub fn begin(context: &Context, scene: &Scene) -> Self {
        let zoom_before = context.zoom_factor();
        context.set_zoom_factor(
            (zoom_before * context.content_rect().height() / POINTS_HIGH).max(ZOOM),
        );
        let views = match scene.enlarged.unwrap_or(scene.tab) {
            View::Watch if scene.record.inputs.data.classes > 0 => {
                vec![View::Filters, View::Nll, View::Accuracy]
            }
            View::Watch => vec![View::Filters, View::Nll],
            View::Overview => vec![View::Overview, View::Nll],
            view => vec![view],
        };
        Self { views, zoom_before }
    }

    pub fn end(self, context: &Context) {
        context.set_zoom_factor(self.zoom_before);
    }

    pub fn top_bar(&mut self, ui: &mut Ui, session: &mut Session) {
        let Session { scene, panels, .. } = session;
        Panel::top("presenter").show(ui, |ui| {
            ui.add_space(3.0);
            ui.horizontal(|ui| {
                play_button(ui, scene);
                ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                    let leave = ui
                        .button("Stop presenting")
                        .on_hover_text("Back to the whole window (P).");
                    scene
                        .actions
                        .extend(leave.clicked().then_some(Action::TogglePresenter));
                    if !scene.in_lesson {
                        let stays_open = MenuConfig::new()
                            .close_behavior(PopupCloseBehavior::CloseOnClickOutside);
                        MenuButton::new("Views ▾")
                            .config(stays_open)
                            .ui(ui, |ui| self.choose_views(ui));
                    }
                    ui.label(status(scene));
                    ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                        ui.add(
                            egui::Label::new(
                                RichText::new(&scene.record.experiment.name).heading(),
                            )
                            .truncate(),
                        );
                    });
                });
            });
            if !scene.in_lesson {
                ui.horizontal_wrapped(|ui| {
                    legend(ui, scene, &panels.curves);
                    unscramble_switch(ui, scene);
                });
            }
            ui.add_space(2.0);
        });
    }

    pub fn views(&self) -> &[View] {
        &self.views
    }

    fn choose_views(&mut self, ui: &mut Ui) {
        ui.weak(format!("Up to {MOST_VIEWS}. The first is the largest."));
        egui::Grid::new("views").show(ui, |ui| {
            for row in View::ALL.chunks(2) {
                for &view in row {
                    let mut shown = self.views.contains(&view);
                    let allowed = shown || self.views.len() < MOST_VIEWS;
                    if ui
                        .add_enabled(allowed, egui::Checkbox::new(&mut shown, view.title()))
                        .on_hover_text(view.tip())
                        .changed()
                    {
                        self.views.retain(|other| *other != view);
                        self.views.extend(shown.then_some(view));
                    }
                }
                ui.end_row();
            }
        });
    }
}

fn legend(ui: &mut Ui, scene: &Scene, curves: &Curves) {
    for (index, arm) in scene.record.clone().experiment.arms.iter().enumerate() {
        let value = RichText::new(curves.headline(scene, index)).weak();
        let entry = Button::new((
            RichText::new("●").color(arm_colour(ui, &scene.record, index)),
            arm.name.as_str(),
            value,
        ));
        let fill = if index == scene.arm {
            ACCENT.gamma_multiply(0.2)
        } else {
            egui::Color32::TRANSPARENT
        };
        if named(
            ui.add(entry.fill(fill).stroke(egui::Stroke::NONE)),
            Role::Button,
            &arm.name,
        )
        .clicked()
        {
            scene.display(DisplayChange::SelectArm(arm.id.clone()));
        }
    }
}
