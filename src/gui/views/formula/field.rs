//! The text field of a formula, which underlines a mistake and explains it.

use egui::text::{LayoutJob, TextFormat};
use egui::{FontId, Label, RichText, Role, Stroke, TextBuffer, TextEdit, Ui};
use rbmscope_core::formula::Formula;

use super::draft::Draft;
use crate::gui::theme::ACCENT;
use crate::gui::widgets::named;

pub fn id() -> egui::Id {
    egui::Id::unique("the formula's field")
}

/// Returns true if Enter was pressed in the field.
pub fn ui(ui: &mut Ui, draft: &mut Draft) -> bool {
    let kind = draft.kind;
    let mut layout = |ui: &Ui, text: &dyn TextBuffer, _: f32| {
        let text = text.as_str();
        let place = Formula::parse(text, kind)
            .err()
            .map_or(0..0, |mistake| mistake.place);
        let plain = TextFormat::simple(FontId::monospace(16.0), ui.visuals().text_color());
        let error = ui.visuals().error_fg_color;
        let marked = TextFormat {
            color: error,
            underline: Stroke::new(2.0, error),
            ..plain.clone()
        };
        let mut job = LayoutJob::default();
        job.append(&text[..place.start], 0.0, plain.clone());
        job.append(&text[place.clone()], 0.0, marked);
        job.append(&text[place.end..], 0.0, plain);
        ui.painter().layout_job(job)
    };
    let field = TextEdit::singleline(&mut draft.text)
        .id(id())
        .font(FontId::monospace(16.0));
    let frame = egui::Frame::new()
        .stroke((1.5, ACCENT))
        .corner_radius(4)
        .inner_margin(5);
    let field = ui.add(
        field
            .desired_width(f32::INFINITY)
            .frame(frame)
            .layouter(&mut layout),
    );
    let field = named(field, Role::TextInput, "The formula");
    if field.changed() {
        draft.is_unused = true;
        draft.accept_text();
    }
    let remark = match draft.mistake() {
        Some(mistake) => RichText::new(format!(
            "⚠ At character {}, {}.",
            mistake.character, mistake.problem
        ))
        .color(ui.visuals().error_fg_color),
        None => RichText::new("+  -  *  /  ^  %  <  <=  ==  !=  >=  >  and  or  not")
            .font(FontId::monospace(12.0))
            .weak(),
    };
    ui.horizontal(|ui| ui.add(Label::new(remark).truncate()));
    let was_entered = field.lost_focus() && ui.input(|input| input.key_pressed(egui::Key::Enter));
    // Without the focus, the next letters typed would act as shortcuts.
    if was_entered {
        field.request_focus();
    }
    was_entered
}

/// Focuses the field with its text selected, so that typing replaces the text.
pub fn select_all(ui: &Ui, draft: &Draft) {
    let mut state = TextEdit::load_state(ui.ctx(), id()).unwrap_or_default();
    let [start, end] = [0, draft.text.chars().count()].map(egui::text::CCursor::new);
    state
        .cursor
        .set_char_range(Some(egui::text::CCursorRange::two(start, end)));
    state.store(ui.ctx(), id());
    ui.memory_mut(|memory| memory.request_focus(id()));
}

/// Puts a name or a function at the cursor, in place of any selected text.
pub fn insert(ui: &Ui, draft: &mut Draft, word: &str) {
    let mut state = TextEdit::load_state(ui.ctx(), id()).unwrap_or_default();
    let end = egui::text::CCursor::new(draft.text.chars().count());
    let selected = state
        .cursor
        .char_range()
        .unwrap_or(egui::text::CCursorRange::one(end));
    let mut cursor = draft.text.delete_selected(&selected);
    // Directly after a value, the word would run into it, so it becomes a factor.
    let before = draft.text.char_range(Default::default()..cursor.index);
    let follows_value = before.ends_with(|letter: char| letter.is_alphanumeric() || letter == ')');
    let ends_in_operator =
        ["and", "or", "not"].contains(&before.rsplit([' ', '(']).next().unwrap_or(""));
    let joint = if ends_in_operator {
        " "
    } else if follows_value {
        " * "
    } else {
        ""
    };
    draft
        .text
        .insert_text_at(&mut cursor, &format!("{joint}{word}"), usize::MAX);
    draft.is_unused = true;
    draft.accept_text();
    state
        .cursor
        .set_char_range(Some(egui::text::CCursorRange::one(cursor)));
    state.store(ui.ctx(), id());
    ui.memory_mut(|memory| memory.request_focus(id()));
}
