//! What a change does to a run.

use super::{ChosenBeta, Inputs, Parameters, Purpose, Snapshot};
use crate::experiment::{Edit, MaskRule, Sampler};
use crate::kernel::{Counts, Grid, Mask, Vector};
use crate::mask::budget::Budget;
use crate::mask::ncg;

impl Snapshot {
    /// `edit` must come from a plan made for these inputs.
    pub(super) fn apply(&mut self, edit: &Edit, inputs: &Inputs) {
        let earlier_end = inputs.rows_at(self.settings.epochs);
        self.settings.apply(&edit.set);
        self.steps_applied += 1;
        let shapes_pattern =
            |key: &str| ["mask.pattern", "mask.neighbors", "mask.density", "mask.path", "mask.stencil"].contains(&key);
        if edit.set.iter().any(|(setting, _)| shapes_pattern(setting.key) && self.settings.uses(setting)) {
            self.rewire(self.laid_pattern(inputs));
            self.strength = None;
        }
        if inputs.rows_at(self.settings.epochs) != earlier_end {
            self.follow_length(earlier_end, inputs);
        }
        self.follow_settings(inputs);
        // Whoever moves the budget wants to see it act, so the gradual thinning of the start is dropped.
        if let Some(budget) = self.budget.as_mut().filter(|_| edit.set.get("mask.budget").is_some()) {
            budget.ramp_rows = 0;
            self.keep_to_budget(inputs);
        }
        let mut mask = self.rbm.mask.clone();
        for (links, present) in [(&edit.add, true), (&edit.remove, false)] {
            for &[unit, pixel] in links {
                mask.set(unit, pixel, present);
                // Without the strength, the next batch of NCG would undo the painting.
                self.strength.iter_mut().for_each(|strength| strength.set(unit, pixel, f32::from(present)));
                if let Some(budget) = &self.budget {
                    let weight =
                        budget.painted(self.rbm.weights.get(unit, pixel), inputs.data.pixel_means()[pixel], present);
                    self.rbm.weights.set(unit, pixel, weight);
                }
            }
        }
        self.rewire(mask);
    }

    /// Whatever is spread over the run goes on as if it had been planned this long.
    fn follow_length(&mut self, earlier_end: u64, inputs: &Inputs) {
        let end = inputs.rows_at(self.settings.epochs);
        if let Some(chosen) = &mut self.chosen_beta {
            chosen.replan(self.rows, earlier_end, end);
        }
        if let Some(budget) = &mut self.budget {
            budget.replan(self.rows, end);
        }
        // A run that is cut short here has no last batch to end it.
        if self.rows >= end && self.rows < earlier_end {
            self.end_with_average();
            if self.settings.rule == MaskRule::Budget {
                self.keep_to_budget(inputs);
            }
        }
    }

    pub(super) fn laid_pattern(&self, inputs: &Inputs) -> Mask {
        let pattern = inputs.pattern(&self.settings, self.rbm.canvas()).expect("the plan has checked every pattern");
        pattern.lay(self.rbm.canvas(), Purpose::Pattern.noise(self.seed, self.rows))
    }

    /// Creates the state that the settings call for, and drops the rest.
    pub(super) fn follow_settings(&mut self, inputs: &Inputs) {
        let (hidden, visible, pixels) = (self.rbm.hidden(), self.rbm.visible(), self.rbm.layout.pixels());
        let strength = self.strength.take();
        if self.settings.rule == MaskRule::Ncg {
            let noise = Purpose::Strengths.noise(self.seed, self.rows);
            let strength = strength
                .unwrap_or_else(|| ncg::draw_strengths(&self.rbm.mask, pixels, self.settings.threshold as f32, noise));
            self.flips.get_or_insert_with(|| Counts::zeros(hidden, visible));
            self.rewire(ncg::thresholded(&self.rbm.mask, &strength, ncg::rule(&self.settings, pixels)));
            self.strength = Some(strength);
        }
        let end = inputs.rows_at(self.settings.epochs);
        if self.settings.rule != MaskRule::Budget {
            self.budget = None;
        } else if self.budget.is_none() {
            self.budget = Some(Budget::new(&self.rbm.mask, pixels, if self.rows == 0 { end } else { 0 }));
            self.flips.get_or_insert_with(|| Counts::zeros(hidden, visible));
            self.keep_to_budget(inputs);
        }
        let chosen = self.chosen_beta.unwrap_or(ChosenBeta::new(self.rows, end));
        self.chosen_beta = self.settings.beta.is_none().then_some(chosen);
        let at_rest = || Parameters {
            weights: Grid::zeros(hidden, visible),
            visible_bias: Vector::zeros(visible),
            hidden_bias: Vector::zeros(hidden),
        };
        let velocity = self.velocity.take();
        self.velocity = (self.settings.momentum > 0.0).then(|| velocity.unwrap_or_else(at_rest));
        self.chains.take_if(|_| self.settings.sampler != Sampler::Pcd);
    }
}
