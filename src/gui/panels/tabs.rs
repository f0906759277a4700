//! The row of tabs, and the experiment's description.

use egui::{Align, Button, Layout, Ui};

use crate::gui::action::DisplayChange;
use crate::gui::scene::Scene;
use crate::gui::touch;
use crate::gui::views::Panes;
use crate::gui::views::tables;
use crate::gui::widgets::export_button;
use rbmscope_lab::experiment::View;
use rbmscope_lab::runner::Command;

/// These views have no heading, so their export button is in the row of tabs. Other views have it in their heading.
const WITHOUT_HEADING: [View; 6] = [
    View::Formula,
    View::Watch,
    View::Table,
    View::PaintWiring,
    View::SideBySide,
    View::Likelihood,
];

/// Shows the Unscramble tick box, if the data's pixels are scrambled.
pub fn unscramble_switch(ui: &mut Ui, scene: &Scene) {
    if scene.record.inputs.data.unscrambled_shape().unscrambles {
        ui.add_space(10.0);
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

pub fn tabs(ui: &mut Ui, scene: &Scene, panes: &mut Panes) {
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        buttons(ui, scene, panes);
        unscramble_switch(ui, scene);
        if WITHOUT_HEADING.contains(&scene.tab) {
            ui.with_layout(Layout::right_to_left(Align::Min), |ui| {
                export_button(ui, scene, scene.tab)
            });
        }
    });
}

/// Shows the experiment's description, on the tabs that it is written for.
pub fn about(ui: &mut Ui, scene: &Scene) {
    let experiment = &scene.record.experiment;
    if [View::Overview, View::Watch, experiment.view].contains(&scene.tab)
        && !experiment.about.is_empty()
    {
        ui.label(&experiment.about);
    }
}

/// Shows the tabs that suit this experiment in a row, and the others in a menu.
fn buttons(ui: &mut Ui, scene: &Scene, panes: &mut Panes) {
    let (in_row, in_menu): (Vec<View>, Vec<View>) = View::TABS
        .iter()
        .filter(|&&view| tables::suits(scene, view))
        .partition(|&&view| {
            if touch::is_one_column(ui.ctx()) {
                return view == scene.tab;
            }

            [scene.tab, scene.record.experiment.view].contains(&view)
                || scene.columns().is_some() && [View::Draw, View::Data].contains(&view)
                || panes.get(view).is_none_or(|pane| pane.is_prominent(scene))
        });
    let offer = |ui: &mut Ui, views: Vec<View>| {
        for view in views {
            let (title, tip) = tables::tab_words(scene, view);
            let button = ui.add(Button::new(title).selected(view == scene.tab));
            if button.on_hover_text(tip).clicked() && view != scene.tab {
                scene.display(DisplayChange::Tab(view));
                if view == View::SlowMotion {
                    scene.send(Command::Pause);
                }
                if egui::containers::menu::is_in_menu(ui) {
                    ui.close();
                }
            }
        }
    };
    offer(ui, in_row);
    ui.menu_button("More ▾", |ui| offer(ui, in_menu))
        .response
        .on_hover_text("More views.");
}
