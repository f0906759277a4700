//! Draws a lesson's text. A click on a term opens the glossary.

use egui::text::LayoutJob;
use egui::{Color32, CursorIcon, FontId, Label, RichText, Sense, Stroke, TextFormat, Ui};

use crate::gui::action::Dialog;
use crate::gui::scene::Scene;
use crate::gui::theme::ACCENT;
use crate::lesson::glossary::{Span, spans};

pub const TEXT_SIZE: f32 = 14.5;

pub struct Prose {
    /// The terms that the step has used so far.
    seen: Vec<&'static str>,
}

impl Prose {
    pub fn new() -> Self {
        Self { seen: Vec::new() }
    }

    /// Draws `text`. A blank line separates paragraphs, stars mark a *term* or emphasis, and a paragraph in
    /// backticks is a formula.
    pub fn ui(&mut self, ui: &mut Ui, scene: &Scene, text: &str) {
        for paragraph in text.replace('\r', "").trim().split("\n\n") {
            match paragraph.trim().strip_prefix('`') {
                Some(formula) => {
                    _ = ui.add(
                        Label::new(
                            RichText::new(formula.trim_end_matches('`'))
                                .monospace()
                                .size(13.0),
                        )
                        .wrap(),
                    )
                }
                None => {
                    let words = paragraph
                        .split_whitespace()
                        .collect::<Vec<_>>()
                        .join(" ")
                        .replace(" %", "\u{a0}%");
                    show(ui, scene, &spans(&words, &mut self.seen));
                }
            }
        }
    }
}

fn show(ui: &mut Ui, scene: &Scene, spans: &[Span<'_>]) {
    let (visuals, mut job) = (ui.visuals(), LayoutJob::default());
    let blue = if visuals.dark_mode {
        Color32::from_rgb(120, 195, 255)
    } else {
        ACCENT
    };
    for span in spans {
        let mut format = TextFormat {
            line_height: Some(19.0),
            ..TextFormat::simple(FontId::proportional(TEXT_SIZE), visuals.text_color())
        };
        match (span.term, span.is_starred) {
            (Some(_), true) => (format.color, format.underline) = (blue, Stroke::new(1.0, blue)),
            (Some(_), false) => format.underline = Stroke::new(1.0, blue.gamma_multiply(0.5)),
            (None, is_starred) => format.italics = is_starred,
        }
        job.append(span.text, 0.0, format);
    }
    job.wrap.max_width = ui.available_width();
    let galley = ui.painter().layout_job(job);
    // Terms respond only to clicks. Keyboard users reach the glossary through the Help menu.
    let response = ui.add(
        Label::new(galley.clone())
            .selectable(false)
            .sense(Sense::CLICK),
    );
    let Some(pointer) = response.interact_pointer_pos().or(response.hover_pos()) else {
        return;
    };
    let point = (pointer - response.rect.min).to_pos2();
    let mut places = galley.rows.iter().flat_map(|row| {
        row.glyphs
            .iter()
            .map(|glyph| glyph.logical_rect().translate(row.pos.to_vec2()))
    });
    let mut terms = spans
        .iter()
        .flat_map(|span| span.text.chars().map(|_| span.term));
    if let Some(term) = places
        .position(|place| place.expand(1.0).contains(point))
        .and_then(|place| terms.nth(place)?)
    {
        if response.clicked() {
            scene.show(Dialog::Glossary(Some(term)));
        }
        response.on_hover_cursor(CursorIcon::PointingHand);
    }
}
