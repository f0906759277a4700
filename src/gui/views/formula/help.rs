//! The editor's examples, and its list of names and functions.

use egui::{Button, FontId, RichText, ScrollArea, Ui};
use rbmscope_core::formula::{FUNCTIONS, Formula, FormulaKind, Name};

use super::draft::Draft;
use super::field;
use crate::gui::scene::Scene;

/// The width of a name's button, in points.
const NAME_WIDTH: f32 = 74.0;

pub struct Example {
    title: &'static str,
    text: &'static str,
    /// The value of the parameter `a`.
    a: f64,
}

const fn example(title: &'static str, text: &'static str, a: f64) -> Example {
    Example { title, text, a }
}

const PATTERNS: [Example; 8] = [
    example("A disc", "dist <= a", 3.0),
    example("A ring", "dist > 1 and dist <= a", 3.0),
    example("A square", "max(abs(dx), abs(dy)) <= a", 2.0),
    example("A sieve", "dx % 2 == 0 and dy % 2 == 0 and dist <= a", 6.0),
    example(
        "A bar at the unit's own angle",
        "abs(dx * sin(unit) + dy * cos(unit)) < 1.5 and dist <= a",
        7.0,
    ),
    example("Mostly near, sometimes far", "random < exp(-dist / a)", 3.0),
    example("Only pixels that vary", "sd > 0.2 and random < a", 0.25),
    example("Pixels that go with the unit's own", "corr > a", 0.2),
];

const SCORES: [Example; 8] = [
    example("The input that a link gives", "abs(w) * sd", 1.0),
    example("The largest weights", "abs(w)", 1.0),
    example(
        "Weights of busy units",
        "abs(w) * sd * sqrt(activity * (1 - activity))",
        1.0,
    ),
    example("Long links cost more", "abs(w) * sd / (1 + dist / a)", 10.0),
    example(
        "Share the links among the units",
        "abs(w) * sd / (10 + unit_degree) ^ a",
        0.3,
    ),
    example(
        "Where a weight is heading",
        "abs(w + a * mean_grad) * sd",
        1.0,
    ),
    example(
        "Give new links time",
        "abs(w) * sd * if(present and age < a, 2, 1)",
        1.0,
    ),
    example("The worst links, as a control", "-abs(w) * sd", 1.0),
];

pub fn examples_of(kind: FormulaKind) -> &'static [Example] {
    match kind {
        FormulaKind::Pattern => &PATTERNS,
        FormulaKind::Score => &SCORES,
    }
}

impl Example {
    pub fn put_in(&self, draft: &mut Draft) {
        draft.is_unused = false;
        (draft.text, draft.settings.a) = (self.text.to_owned(), self.a);
        draft.accept_text();
    }
}

pub fn examples(ui: &mut Ui, draft: &mut Draft) {
    ui.menu_button("Examples ▾", |ui| {
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
        for example in examples_of(draft.kind) {
            let button = Button::new(example.title)
                .right_text(RichText::new(example.text).monospace().weak());
            if ui.add(button).clicked() {
                example.put_in(draft);
                ui.close();
            }
        }
    });
}

/// Lists what a formula can use. The names that `formula` uses are highlighted.
pub fn names(ui: &mut Ui, scene: &Scene, draft: &mut Draft, formula: &Formula) {
    ui.weak(match scene.columns() {
        Some(_) => "Click a name to insert it. For a table, read “pixel” as “column”.",
        None => "Click a name to insert it.",
    });
    ui.spacing_mut().scroll = egui::style::ScrollStyle::solid();
    ScrollArea::vertical()
        .id_salt(draft.kind as usize)
        .auto_shrink(false)
        .show(ui, |ui| {
            ui.spacing_mut().item_spacing = egui::vec2(5.0, 2.0);
            let kind = draft.kind;
            let names = Name::ALL.iter().filter(|name| name.is_allowed_in(kind));
            let names = names.map(|&name| {
                (
                    name.word(),
                    name.word().to_owned(),
                    name.meaning(),
                    formula.uses(name),
                )
            });
            let functions = FUNCTIONS
                .iter()
                .map(|of| (of.usage, format!("{}(", of.word), of.meaning, false));
            for (shown, inserted, meaning, is_used) in names.chain(functions) {
                ui.horizontal_top(|ui| {
                    if ui
                        .add(
                            Button::new(RichText::new(shown).font(FontId::monospace(11.5)))
                                .small()
                                .min_size(egui::vec2(NAME_WIDTH, 0.0))
                                .selected(is_used),
                        )
                        .clicked()
                    {
                        field::insert(ui, draft, &inserted);
                    }
                    ui.add(egui::Label::new(RichText::new(meaning).small()).wrap());
                });
            }
        });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_example_is_a_formula() {
        for kind in [FormulaKind::Pattern, FormulaKind::Score] {
            for example in examples_of(kind) {
                assert_eq!(
                    Formula::parse(example.text, kind).err(),
                    None,
                    "{}",
                    example.text
                );
            }
        }
    }
}
