//! The five places, and the views of the place that is open.

use egui::{Align, Button, Layout, RichText, Stroke, Ui, vec2};
use rbmscope_lab::experiment::{Place, View};
use rbmscope_lab::runner::Command;

use crate::gui::action::{Dialog, DisplayChange};
use crate::gui::file_action::FileAction;
use crate::gui::scene::Scene;
use crate::gui::theme::ACCENT;
use crate::gui::views::{Panes, tables};
use crate::gui::widgets::choose;

/// In less width than this, a place has a word in place of its question.
const QUESTIONS_WIDTH: f32 = 860.0;
/// In less width than this, the places are a drop-down list.
const WORDS_WIDTH: f32 = 520.0;

#[derive(Default)]
pub struct Places {
    /// The view that each place showed last.
    last: [Option<View>; Place::ALL.len()],
}

impl Places {
    /// Shows the row of places, with the Export button at its end.
    pub fn row(&mut self, ui: &mut Ui, scene: &Scene, panes: &mut Panes) {
        let (open, width) = (scene.tab.place(), ui.available_width());
        self.last[open as usize] = Some(scene.tab);
        let mut chosen = open;
        if width < WORDS_WIDTH {
            choose(
                ui,
                "Place",
                &mut chosen,
                Place::ALL.map(|(place, question, _)| (place, question.to_owned())),
            );
        } else {
            ui.spacing_mut().item_spacing.x = 4.0;
            for (place, question, word) in Place::ALL {
                let text = RichText::new(if width < QUESTIONS_WIDTH {
                    word
                } else {
                    question
                })
                .size(15.0);
                if ui
                    .add(
                        Button::new(text)
                            .selected(place == open)
                            .min_size(vec2(0.0, 28.0)),
                    )
                    .clicked()
                {
                    chosen = place;
                }
            }
        }
        if chosen != open {
            let views = views_of(chosen, scene, panes);
            let last =
                self.last[chosen as usize].filter(|&view| views.contains(&shown_as(scene, view)));
            open_view(scene, last.unwrap_or(views[0]));
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            export_button(ui, scene)
        });
    }
}

fn export_button(ui: &mut Ui, scene: &Scene) {
    if ui
        .button("Export…")
        .on_hover_text("Save any figure or table on this screen, with its numbers.")
        .clicked()
    {
        scene.display(DisplayChange::Export);
    }
}

fn open_view(scene: &Scene, view: View) {
    scene.display(DisplayChange::Tab(view));
    if view == View::SlowMotion {
        scene.send(Command::Pause);
    }
}

/// The view whose tab stands for `view`. Painting is one way to make your own wiring, and a table has one overview.
fn shown_as(scene: &Scene, view: View) -> View {
    match view {
        View::PaintWiring => View::Formula,
        View::Watch if scene.columns().is_some() => View::Overview,
        view => view,
    }
}

/// The views of a place that have something to show in this experiment.
fn views_of(place: Place, scene: &Scene, panes: &mut Panes) -> Vec<View> {
    let tabs = View::TABS
        .iter()
        .copied()
        .filter(|&view| view.place() == place && shown_as(scene, view) == view);
    tabs.filter(|&view| view == scene.tab || panes.get(view).is_none_or(|pane| pane.applies(scene)))
        .collect()
}

/// Shows a tab for each view of the open place.
pub fn tabs(ui: &mut Ui, scene: &Scene, panes: &mut Panes) {
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing.x = 16.0;
        if scene.tab.place() == Place::Data {
            data_buttons(ui, scene);
        } else {
            for view in views_of(scene.tab.place(), scene, panes) {
                let ((title, tip), is_open) = (
                    tables::tab_words(scene, view),
                    view == shown_as(scene, scene.tab),
                );
                let tab = ui
                    .add(Button::new(RichText::new(title).size(14.0)).frame(false))
                    .on_hover_text(tip);
                if is_open || tab.hovered() {
                    let stroke = Stroke::new(if is_open { 2.5 } else { 1.0 }, ACCENT);
                    ui.painter()
                        .hline(tab.rect.x_range(), tab.rect.bottom() + 1.0, stroke);
                }
                if tab.clicked() && !is_open {
                    open_view(scene, view);
                }
            }
        }
        unscramble_switch(ui, scene);
    });
}

fn data_buttons(ui: &mut Ui, scene: &Scene) {
    ui.spacing_mut().item_spacing.x = 6.0;
    if ui.button("Open your own data…").on_hover_text("Compare three wirings on a table, an array or images. You can also drop the file on the window.").clicked() {
        scene.show(Dialog::Path(FileAction::Open));
    }
    super::settings::offer_preview(ui, scene);
}

/// Shows the Unscramble tick box, if the data's pixels are scrambled.
pub fn unscramble_switch(ui: &mut Ui, scene: &Scene) {
    if scene.record.inputs.data.unscrambled_shape().unscrambles {
        let mut unscrambled = scene.unscrambled;
        let tip = "Show the pixels where they were. The models still see them scrambled.";
        if ui
            .checkbox(&mut unscrambled, "Unscramble")
            .on_hover_text(tip)
            .changed()
        {
            scene.display(DisplayChange::Unscramble(unscrambled));
        }
    }
}

/// Shows the experiment's description, on the view that it is written for.
pub fn about(ui: &mut Ui, scene: &Scene) {
    let experiment = &scene.record.experiment;
    if scene.tab == experiment.view && !experiment.about.is_empty() && !scene.welcomes() {
        ui.add_space(2.0);
        ui.label(&experiment.about);
    }
}
