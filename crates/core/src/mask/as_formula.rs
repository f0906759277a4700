//! The built-in patterns and rules, written as formulas that give the same masks.

use std::collections::BTreeSet;

use super::{Canvas, Pattern, RuleName};
use crate::formula::{MOST_CHARACTERS, Name};
use crate::settings::{PatternName, Settings};

impl Settings {
    /// These settings with their pattern written as a formula. Returns `None` for a pattern that comes from the data or
    /// a file, and for a stencil that is too ragged to fit in a formula.
    pub fn with_pattern_as_formula(&self, canvas: Canvas) -> Option<Self> {
        let mut written = Self {
            pattern: PatternName::Formula,
            ..self.clone()
        };
        // The pattern takes a parameter that the rule's score leaves free, or else writes the number out.
        let mut parameter = |value: f64| {
            let is_free =
                |name: Name| self.rule != RuleName::Formula || !self.score_formula().uses(name);
            let places = [
                (Name::A, &mut written.a),
                (Name::B, &mut written.b),
                (Name::C, &mut written.c),
            ];
            let Some((name, place)) = places.into_iter().find(|(name, _)| is_free(*name)) else {
                return value.to_string();
            };
            *place = value;
            name.word().to_owned()
        };
        let formula = match self.pattern {
            PatternName::Formula => self.formula.clone(),
            PatternName::Dense => "true".to_owned(),
            PatternName::Random => format!("random < {}", parameter(self.density)),
            PatternName::Line => {
                format!(
                    "(pixel - unit_row * width - unit_col) % pixels < {}",
                    parameter(self.neighbors as f64)
                )
            }
            PatternName::Stairs => "(dx - dy % height) % width <= 1".to_owned(),
            PatternName::Cross => "dx == 0 or dy == 0".to_owned(),
            PatternName::Spiral | PatternName::Stencil => rectangles(
                canvas,
                &Pattern::of(self, canvas, None, None)
                    .ok()?
                    .offsets(canvas)?,
            ),
            PatternName::Data | PatternName::File => return None,
        };
        (formula.len() <= MOST_CHARACTERS).then_some(Self { formula, ..written })
    }

    /// These settings with their rule written as a formula. Returns `None` for a rule that does not keep the best
    /// scores under a budget.
    pub fn with_rule_as_formula(&self) -> Option<Self> {
        let (score, returns, adjust_biases) = match self.rule {
            RuleName::Formula => return Some(self.clone()),
            RuleName::Budget => ("abs(w) * sd * if(present, 1.1, 1)", true, true),
            RuleName::Prune => ("abs(w)", false, false),
            _ => return None,
        };
        Some(Self {
            rule: RuleName::Formula,
            score: score.to_owned(),
            returns,
            adjust_biases,
            ..self.clone()
        })
    }
}

/// A formula for a stencil, with a clause for each of the rectangles that it is made of.
fn rectangles(canvas: Canvas, offsets: &[[i32; 2]]) -> String {
    let wrapped = offsets.iter().map(|&offset| {
        let pixel = canvas.pixel_at((0, 0), offset);
        canvas.offset((0, 0), (pixel / canvas.width, pixel % canvas.width))
    });
    let mut left: BTreeSet<[i32; 2]> = wrapped.collect();
    let mut clauses = Vec::new();
    while let Some(&[top, first]) = left.first() {
        let last = (first..)
            .take_while(|&across| left.contains(&[top, across]))
            .last()
            .unwrap_or(first);
        let is_full = |down: &i32| (first..=last).all(|across| left.contains(&[*down, across]));
        let bottom = (top..).take_while(is_full).last().unwrap_or(top);
        left.retain(|[down, across]| {
            !(top..=bottom).contains(down) || !(first..=last).contains(across)
        });
        let range = |name: &str, low: i32, high: i32| match low == high {
            true => format!("{name} == {low}"),
            false => format!("{low} <= {name} <= {high}"),
        };
        clauses.push(format!(
            "{} and {}",
            range("dy", top, bottom),
            range("dx", first, last)
        ));
    }
    match clauses.len() {
        0 => "false".to_owned(),
        1 => clauses.concat(),
        _ => format!("({})", clauses.join(") or (")),
    }
}
