//! What a change does to a run.

use super::snapshot::Velocity;
use super::{Inputs, Purpose, Snapshot};
use crate::experiment::{Edit, MaskRule, Sampler};
use crate::kernel::{Counts, Grid, Mask, Vector};
use crate::mask::ncg;

impl Snapshot {
    /// `edit` must come from a plan made for these inputs.
    pub(super) fn apply(&mut self, edit: &Edit, inputs: &Inputs) {
        self.settings.apply(&edit.set);
        self.steps_applied += 1;
        let shapes_pattern =
            |key: &str| ["mask.pattern", "mask.neighbors", "mask.density", "mask.path", "mask.stencil"].contains(&key);
        if edit.set.iter().any(|(setting, _)| shapes_pattern(setting.key) && self.settings.uses(setting)) {
            self.rewire(self.laid_pattern(inputs));
            self.strength = None;
        }
        self.follow_settings();
        let mut mask = self.rbm.mask.clone();
        for (links, present) in [(&edit.add, true), (&edit.remove, false)] {
            for &[unit, pixel] in links {
                mask.set(unit, pixel, present);
                // Without the strength, the next batch of NCG would undo the painting.
                self.strength.iter_mut().for_each(|strength| strength.set(unit, pixel, f32::from(present)));
            }
        }
        self.rewire(mask);
    }

    pub(super) fn laid_pattern(&self, inputs: &Inputs) -> Mask {
        let pattern = inputs.pattern(&self.settings, self.rbm.canvas()).expect("the plan has checked every pattern");
        pattern.lay(self.rbm.canvas(), Purpose::Pattern.noise(self.seed, self.rows))
    }

    /// Creates the state that the settings call for, and drops the rest.
    pub(super) fn follow_settings(&mut self) {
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
        let at_rest = || Velocity {
            weights: Grid::zeros(hidden, visible),
            visible_bias: Vector::zeros(visible),
            hidden_bias: Vector::zeros(hidden),
        };
        let velocity = self.velocity.take();
        self.velocity = (self.settings.momentum > 0.0).then(|| velocity.unwrap_or_else(at_rest));
        self.chains.take_if(|_| self.settings.sampler != Sampler::Pcd);
    }

    /// Replaces the mask, counting every switch.
    fn rewire(&mut self, mask: Mask) {
        for (unit, pixel) in mask.differences(&self.rbm.mask) {
            let flips = self.flips.get_or_insert_with(|| Counts::zeros(mask.hidden(), mask.visible()));
            flips.set(unit, pixel, flips.get(unit, pixel).saturating_add(1));
            *if mask.get(unit, pixel) { &mut self.unreported.added } else { &mut self.unreported.removed } += 1;
        }
        self.rbm.mask = mask;
    }
}
