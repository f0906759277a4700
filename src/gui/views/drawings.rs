//! The user's own images, above the drawing pad.

use egui::{Button, Role, Sense, Ui, Vec2};

use crate::gui::action::{Action, Departure};
use crate::gui::scene::Scene;
use crate::gui::widgets::{cells, grey, named};
use rbmscope_core::settings::{Key, Overrides, SourceName};
use rbmscope_data::drawings_text;

const SIDE: f32 = 48.0;
const MOST_SHOWN: usize = 24;

/// Shows the drawings, and returns the index of one that was clicked. `pad` is the image on the pad, or `None` if any
/// pixel is hidden.
pub fn ui(ui: &mut Ui, scene: &Scene, pad: Option<Vec<bool>>) -> Option<usize> {
    let (data, settings) = (
        &scene.record.inputs.data,
        scene.record.experiment.shared_settings(),
    );
    if SourceName::of(&settings.source) != SourceName::Drawn {
        if !scene.is_plain() && ui.link("Train on drawings of your own").clicked() {
            scene
                .actions
                .push(Action::Leave(Departure::Open("own-drawings".into())));
        }
        return None;
    }
    // Drawings can be edited only if the training rows match them exactly. Otherwise writing the rows back would
    // alter the drawings.
    let is_whole = settings.rows.is_none()
        && settings.validation_rows == 0
        && !settings.shuffle_pixels
        && !settings.transpose;
    let rows = data.training_bits()?;
    let image = |row: usize| {
        (0..data.pixels())
            .map(|pixel| rows.get(row, pixel))
            .collect()
    };
    let mut images: Vec<Vec<bool>> = (0..data.rows_per_epoch).map(image).collect();
    let (mut clicked, mut removed, mut added) = (None, None, None);
    ui.horizontal_wrapped(|ui| {
        for (place, image) in images.iter().enumerate().take(MOST_SHOWN) {
            let (rect, response) = ui.allocate_exact_size(Vec2::splat(SIDE), Sense::click());
            cells(ui, rect, data.shape(), |pixel| grey(image[pixel].into()));
            let response = named(response, Role::Button, &format!("Drawing {}", place + 1));
            clicked = clicked.or(response
                .on_hover_text("Show it a part of this one.")
                .clicked()
                .then_some(place));
            if is_whole && images.len() > 1 {
                let remove = named(
                    ui.add(Button::new("×").frame(false)),
                    Role::Button,
                    &format!("Remove drawing {}", place + 1),
                );
                removed = removed.or(remove
                    .on_hover_text("Remove it, and train again.")
                    .clicked()
                    .then_some(place));
            }
        }
        let new = pad.filter(|pad| is_whole && pad.contains(&true) && !images.contains(pad));
        let add = ui.add_enabled(
            new.is_some(),
            Button::new("Add my drawing").selected(new.is_some()),
        );
        let add = add
            .on_hover_text("Train again, with this image too.")
            .on_disabled_hover_text("Press Clear, and draw a new image.");
        added = new.filter(|_| add.clicked());
    });
    if removed.is_some() || added.is_some() {
        removed.map(|place| images.remove(place));
        images.extend(added);
        match Overrides::of(Key::Drawings, drawings_text(&images, data.width)) {
            Ok(drawings) => scene.restart_with(drawings),
            Err(error) => scene.trouble(error),
        }
    }
    clicked
}
