//! The glossary dialog, which lists every term with its definition. A clicked term is shown at the top.

use egui::{Frame, RichText, Role, ScrollArea, TextEdit, Ui};

use super::parts::Answer;
use crate::gui::theme::ACCENT;
use crate::gui::widgets::named;
use crate::lesson::glossary::{GLOSSARY, Term};

pub struct Glossary {
    pub clicked: Option<&'static Term>,
    pub search: String,
}

impl Glossary {
    pub fn ui(&mut self, ui: &mut Ui) -> Option<Answer> {
        ui.heading("Glossary");
        if let Some(term) = self.clicked {
            Frame::new()
                .fill(ACCENT.gamma_multiply(0.14))
                .corner_radius(6.0)
                .inner_margin(10.0)
                .show(ui, |ui| {
                    ui.set_width(ui.available_width());
                    define(ui, term, 17.0);
                });
        }
        let search = TextEdit::singleline(&mut self.search)
            .id_salt("search")
            .hint_text("Search")
            .desired_width(f32::INFINITY);
        named(ui.add(search), Role::TextInput, "Search the glossary");
        let height = (ui.ctx().content_rect().height() - 330.0).min(if self.clicked.is_some() {
            240.0
        } else {
            460.0
        });
        ScrollArea::vertical()
            .auto_shrink(false)
            .min_scrolled_height(height)
            .max_height(height)
            .show(ui, |ui| {
                let mut found: Vec<&Term> = GLOSSARY
                    .iter()
                    .filter(|term| term.mentions(&self.search))
                    .collect();
                let named = Term::find(self.search.trim());
                found.sort_by_key(|term| named.is_none_or(|named| named.name != term.name));
                if found.is_empty() {
                    ui.weak("No term has these words.");
                }
                found.into_iter().for_each(|term| define(ui, term, 14.5));
            });
        ui.button("Close").clicked().then_some(Answer::Closed)
    }
}

fn define(ui: &mut Ui, term: &Term, size: f32) {
    ui.vertical(|ui| {
        ui.spacing_mut().item_spacing.y = 1.0;
        ui.label(RichText::new(&term.name).size(size + 1.5).strong());
        ui.label(RichText::new(&term.means).size(size - 1.0));
    });
}
