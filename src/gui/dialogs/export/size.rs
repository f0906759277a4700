//! The controls for the size of an exported figure.

use egui::{DragValue, Role, Ui};
use rbmscope_core::settings::show_number;
use rbmscope_figures::Size;

use crate::gui::widgets::{named, segmented};

pub fn choose_size(ui: &mut Ui, size: &mut Size) {
    ui.horizontal(|ui| {
        segmented(
            ui,
            size,
            &Size::NAMED.map(|(size, _, name)| (size, name, "A usual size.")),
        )
    });
    let sides = match size.dpi {
        Some(dpi) => format!(
            "{} by {} inches",
            show_number(size.width as f64 / dpi),
            show_number(size.height as f64 / dpi)
        ),
        None => format!("{} by {} pixels", size.width, size.height),
    };
    ui.weak(format!(
        "{sides}. The smallest letters have {:.0} points.",
        size.smallest_points()
    ));
    ui.collapsing("Another size, in pixels", |ui| {
        let mut sides = [size.width, size.height];
        ui.horizontal(|ui| {
            for (side, name) in sides.iter_mut().zip(["Width", "Height"]) {
                ui.label(name);
                named(
                    ui.add(
                        DragValue::new(side)
                            .range(Size::SIDES)
                            .update_while_editing(false),
                    ),
                    Role::SpinButton,
                    name,
                );
            }
        });
        if sides != [size.width, size.height] {
            *size = Size::new(sides[0], sides[1], None);
        }
        ui.horizontal(|ui| {
            ui.label("Text size");
            let largest = size.largest_text();
            let field = DragValue::new(&mut size.text)
                .range(4.0..=largest)
                .max_decimals(0)
                .update_while_editing(false);
            named(ui.add(field), Role::SpinButton, "Text size")
                .on_hover_text("The height of the letters, in pixels.");
        });
    });
}
