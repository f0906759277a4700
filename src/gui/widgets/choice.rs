//! Controls for choosing one of a few values.

use egui::{Button, Ui};

use super::name::named;

/// A row of buttons of which one is on. Each choice has a value, a name and a tip.
pub fn segmented<T: Copy + PartialEq>(ui: &mut Ui, value: &mut T, choices: &[(T, &str, &str)]) {
    let mut choices = choices.to_vec();
    if ui.layout().prefer_right_to_left() {
        choices.reverse();
    }
    let spacing = std::mem::replace(&mut ui.spacing_mut().item_spacing.x, 2.0);
    for (choice, name, tip) in choices {
        if ui
            .add(Button::new(name).selected(*value == choice))
            .on_hover_text(tip)
            .clicked()
        {
            *value = choice;
        }
    }
    ui.spacing_mut().item_spacing.x = spacing;
    ui.add_space(4.0);
}

/// A drop-down list. Returns true if an item was chosen, even the one that was already selected.
pub fn choose<T: PartialEq>(
    ui: &mut Ui,
    name: &str,
    value: &mut T,
    choices: impl IntoIterator<Item = (T, String)>,
) -> bool {
    let choices: Vec<(T, String)> = choices.into_iter().collect();
    let shown = choices
        .iter()
        .find(|(choice, _)| choice == value)
        .map_or(String::new(), |(_, text)| text.clone());
    let mut chosen = false;
    let list = egui::ComboBox::from_id_salt(name)
        .width(20.0)
        .height(500.0)
        .selected_text(shown)
        .show_ui(ui, |ui| {
            for (choice, text) in choices {
                if ui.selectable_label(*value == choice, text).clicked() {
                    (*value, chosen) = (choice, true);
                    // egui closes the list after a click, but not after a choice by keyboard.
                    ui.close();
                }
            }
        });
    named(list.response, egui::Role::ComboBox, name).on_hover_text(name);
    chosen
}
