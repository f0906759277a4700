//! Switching links in a run, and how near each link is to switching.

use super::{Inputs, Snapshot};
use crate::experiment::Settings;
use crate::kernel::{Counts, Grid, Mask};
use crate::mask::ncg;

/// What decides whether links are present: NCG's strengths, or the budget rule's scores.
#[derive(Clone, Copy)]
pub struct Standing<'a> {
    pub values: &'a Grid,
    /// Links from this value up are present.
    pub line: f32,
    /// The end of a scale that shows both sides of the line.
    pub top: f32,
    pub name: &'static str,
    pub line_name: &'static str,
}

impl Snapshot {
    pub fn standing(&self) -> Option<Standing<'_>> {
        let of_ncg = self.strength.as_ref().map(|values| Standing {
            values,
            line: self.settings.threshold as f32,
            top: 1.0,
            name: "strength",
            line_name: "threshold",
        });
        of_ncg.or(self.budget.as_ref().map(|budget| Standing {
            values: &budget.score,
            line: budget.cut_off,
            top: (4.0 * budget.cut_off).max(0.05),
            name: "score",
            line_name: "cut-off",
        }))
    }

    /// The mask that moving the threshold or the cut-off would give.
    pub fn mask_at(&self, line: f64) -> Option<Mask> {
        let hysteresis = if self.budget.is_some() { 0.0 } else { self.settings.hysteresis };
        let settings = Settings { threshold: line, hysteresis, ..self.settings.clone() };
        Some(ncg::thresholded(&self.rbm.mask, self.standing()?.values, ncg::rule(&settings, self.rbm.layout.pixels())))
    }

    /// Keeps the links with the best scores. Biases take up what the switches would do to the mean inputs:
    /// `bᵢ −= ΔC·μⱼ` and `dⱼ −= ΔC·νᵢ`.
    pub(super) fn keep_to_budget(&mut self, inputs: &Inputs) {
        let Some(budget) = &mut self.budget else { return };
        let (rbm, means) = (&mut self.rbm, inputs.data.pixel_means());
        let keep = budget.links_at(self.rows, self.settings.budget * (rbm.hidden() * means.len()) as f64);
        let mask = budget.choose(&rbm.weights, &rbm.mask, means, keep);
        // A run starts with its pattern, and not with the largest of its random weights.
        if self.rows == 0 && budget.ramp_rows > 0 {
            return;
        }
        for (unit, pixel) in mask.differences(&rbm.mask) {
            let change = rbm.weights.get(unit, pixel) * if mask.get(unit, pixel) { 1.0 } else { -1.0 };
            rbm.hidden_bias[unit] -= change * means[pixel];
            rbm.visible_bias[pixel] -= change * budget.activity[unit];
        }
        self.rewire(mask);
    }

    /// Replaces the mask, counting every switch.
    pub(super) fn rewire(&mut self, mask: Mask) {
        for (unit, pixel) in mask.differences(&self.rbm.mask) {
            let flips = self.flips.get_or_insert_with(|| Counts::zeros(mask.hidden(), mask.visible()));
            flips.set(unit, pixel, flips.get(unit, pixel).saturating_add(1));
            *if mask.get(unit, pixel) { &mut self.unreported.added } else { &mut self.unreported.removed } += 1;
        }
        self.rbm.mask = mask;
    }
}
