//! The control for any setting, made from its description.

use egui::{Align, DragValue, Layout, Role, Slider, SliderClamping, Ui};

use super::choice::choose;
use super::name::named;
use rbmscope_core::settings::{Key, Kind, Setting, Settings, Value, show_number};

/// Shows a setting's control, and returns a new value once it is final, such as when a drag is released. `automatic` is
/// the value that "auto" currently stands for. Paths and stencils cannot be edited here.
pub fn control(
    ui: &mut Ui,
    setting: &'static Setting,
    settings: &Settings,
    automatic: f64,
) -> Option<Value> {
    let (value, label) = (settings.get(setting)?, setting.full_label());
    let row = |ui: &mut Ui, right: &mut dyn FnMut(&mut Ui)| {
        ui.horizontal(|ui| {
            ui.label(&label).on_hover_text(setting.tip);
            ui.with_layout(Layout::right_to_left(Align::Center), right);
        });
    };
    let (allowed, usual, whole) = match setting.kind {
        Kind::Flag => {
            let mut on = value.as_bool()?;
            return ui
                .checkbox(&mut on, &label)
                .on_hover_text(setting.tip)
                .changed()
                .then(|| on.into());
        }
        Kind::Choice(choices) => {
            let (mut word, mut chosen) = (value.as_str()?, false);
            row(ui, &mut |ui| {
                chosen = choose(
                    ui,
                    &label,
                    &mut word,
                    choices.iter().map(|&(word, name)| (word, name.to_owned())),
                )
            });
            // Choosing the current pattern again counts as a change, since it resets the mask to that pattern.
            return (chosen && (Some(word) != value.as_str() || setting.key == Key::Pattern))
                .then(|| word.into());
        }
        Kind::Path | Kind::Text | Kind::Offsets | Kind::ColumnTypes | Kind::Formula(_) => {
            row(ui, &mut |ui| {
                _ = ui.add(
                    egui::Label::new(egui::RichText::new(setting.show(&value)).weak()).truncate(),
                )
            });
            return None;
        }
        Kind::Number { allowed, usual } => (allowed, usual, false),
        Kind::Whole { allowed, usual } => (
            allowed.map(|end| end as f64),
            usual.map(|end| end as f64),
            true,
        ),
    };

    let (id, given) = (
        ui.scope_id().with(setting.key),
        value
            .as_float()
            .or(value.as_integer().map(|whole| whole as f64)),
    );
    let before = given.unwrap_or(automatic);
    let mut number = ui.data(|data| data.get_temp(id)).unwrap_or(before);
    let (mut responses, mut toggled) = (Vec::new(), false);
    row(ui, &mut |ui| {
        let speed = if whole {
            0.2
        } else {
            (number.abs() * 0.01).max(1e-4)
        };
        let field = DragValue::new(&mut number)
            .speed(speed)
            .update_while_editing(false)
            .custom_formatter(|number, _| show_number(number));
        let field = ui.add(field.custom_parser(|text| text.trim().replace(',', ".").parse().ok()));
        responses.push(named(field, Role::SpinButton, &label).on_hover_text(setting.tip));
        toggled = setting.auto
            && ui
                .add(egui::Button::new("auto").small().selected(given.is_none()))
                .on_hover_text(setting.tip)
                .clicked();
    });
    ui.add_space(-5.0);
    ui.spacing_mut().slider_width = ui.available_width();
    let slider = Slider::new(&mut number, usual[0]..=usual[1])
        .show_value(false)
        .clamping(SliderClamping::Never);
    let slider = slider
        .logarithmic(usual[0] > 0.0 || usual[1] != 1.0 && usual[1] / allowed[1] < 0.1)
        .smallest_positive(usual[1] * 1e-5);
    responses.push(
        named(
            ui.add(slider.handle_shape(egui::style::HandleShape::Circle)),
            Role::Slider,
            &format!("{label} slider"),
        )
        .on_hover_text(setting.tip),
    );

    let held = responses
        .iter()
        .any(|response| response.dragged() || response.is_pointer_button_down_on());
    if held {
        number = if whole { number.round() } else { number }.clamp(allowed[0], allowed[1]);
        ui.data_mut(|data| data.insert_temp(id, number));
        return None;
    }
    ui.data_mut(|data| data.remove::<f64>(id));
    // Arrow keys move a slider by less than one, so integers are rounded in the direction of the move.
    let number = if !whole {
        number
    } else if number > before {
        number.ceil()
    } else {
        number.floor()
    };
    match (toggled, given) {
        (true, Some(_)) => Some("auto".into()),
        _ => (toggled || show_number(number) != show_number(before) && !number.is_nan())
            .then(|| number.into()),
    }
}
