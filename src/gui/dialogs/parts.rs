//! Types and widgets that all dialogs share.

use std::path::PathBuf;

use egui::{Context, Key, Modal, Role, TextEdit, Ui};

use crate::gui::action::Departure;
use crate::gui::file_action::FileAction;
use crate::gui::theme::ACCENT;
use crate::gui::widgets::named;
use rbmscope_platform::ABILITIES;

pub const WIDTH: f32 = 520.0;

/// The labels of the field that names a new file, and of the button that saves it.
pub const NEW_FILE: [&str; 2] = if ABILITIES.has_folders {
    ["Path", "Save here"]
} else {
    ["File name", "Download"]
};

pub enum Answer {
    Closed,
    Path(FileAction, PathBuf),
    StopOpening,
    Leave(Departure),
}

pub fn modal(context: &Context, name: &str) -> Modal {
    let frame = egui::Frame::popup(&context.global_style()).inner_margin(16.0);
    Modal::new(egui::Id::unique(name)).frame(frame)
}

pub fn question(ui: &mut Ui, title: &str, detail: &str) {
    ui.heading(title);
    ui.label(detail);
}

/// Shows the named buttons and then Cancel. Returns the index of the clicked button, where Cancel is `names.len()`.
pub fn buttons(ui: &mut Ui, names: &[&str]) -> Option<usize> {
    let clicks = ui.horizontal(|ui| {
        names
            .iter()
            .chain(&["Cancel"])
            .enumerate()
            .map(|(place, name)| {
                ui.add(egui::Button::new(*name).selected(place == 0 && !names.is_empty()))
                    .clicked()
            })
            .collect::<Vec<bool>>()
    });
    clicks.inner.into_iter().position(|clicked| clicked)
}

/// Shows a spinner and a stop button, which replace a dialog's buttons while something is being opened.
pub fn opening(ui: &mut Ui) -> Option<Answer> {
    let stopped = ui.horizontal(|ui| {
        ui.spinner();
        ui.button("Stop opening").clicked()
    });
    stopped.inner.then_some(Answer::StopOpening)
}

/// Shows a text field that takes the keyboard focus and selects its text. Returns true if Enter was pressed in it.
pub fn text_field(ui: &mut Ui, text: &mut String, name: &str) -> bool {
    let mut output = TextEdit::singleline(text)
        .id_salt(name)
        .desired_width(ui.available_width())
        .show(ui);
    let response = named(output.response.response, Role::TextInput, name);
    // The theme's focus outline is white, like selected text, and would be invisible on a light dialog.
    ui.painter()
        .rect_stroke(response.rect, 4.0, (1.0, ACCENT), egui::StrokeKind::Inside);
    let entered = response.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
    if !response.lost_focus()
        && ui.memory(|memory| memory.focused().is_none())
        && !egui::Popup::is_any_open(ui.ctx())
    {
        response.request_focus();
        output
            .state
            .cursor
            .set_char_range(Some(egui::text::CCursorRange::select_all(&output.galley)));
        output.state.store(ui.ctx(), response.id);
    }
    entered
}
