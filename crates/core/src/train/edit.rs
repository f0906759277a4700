//! What a change does to a run.

use super::{ChosenBeta, Inputs, Parameters, Purpose, Sampler, Snapshot};
use crate::formula::Name;
use crate::kernel::{Counts, Grid, Mask, Vector};
use crate::mask::{Change, CountedMask, MaskRule, Wiring};
use crate::settings::{Edit, Key, Overrides, PatternName};

const PATTERN_KEYS: [Key; 6] = [
    Key::Formula,
    Key::Pattern,
    Key::Neighbors,
    Key::Density,
    Key::MaskPath,
    Key::Stencil,
];

impl Snapshot {
    /// `edit` must come from a plan made for these inputs.
    pub fn apply(&mut self, edit: &Edit, inputs: &Inputs) {
        let earlier_end = inputs.rows_at(self.settings.epochs);
        self.settings.apply(&edit.set);
        self.steps_applied += 1;
        let has_new_pattern = self.shapes_pattern(&edit.set);
        if has_new_pattern {
            let mask = self.laid_pattern(inputs);
            self.wiring(inputs).1.links.rewire(mask);
        }
        let end = inputs.rows_at(self.settings.epochs);
        self.follow_length(earlier_end, end);

        let mut change = Change {
            set: &edit.set,
            has_new_pattern,
            earlier_end,
        };
        if self.rule.name() != self.settings.rule {
            self.start_rule(inputs, None);
            // The new rule started with the new pattern and length, so for it neither has changed.
            change = Change {
                has_new_pattern: false,
                earlier_end: end,
                ..change
            };
        }
        let (rule, mut wiring) = self.wiring(inputs);
        rule.after_change(&mut wiring, &change);
        paint(rule, &mut wiring, edit);
        self.follow_settings(inputs);
    }

    fn shapes_pattern(&self, set: &Overrides) -> bool {
        let settings = &self.settings;
        let is_in_formula = |&(name, key): &(Name, Key)| {
            set.get(key).is_some()
                && settings.pattern == PatternName::Formula
                && settings.pattern_formula().uses(name)
        };
        Name::PARAMETERS.iter().any(is_in_formula)
            || PATTERN_KEYS
                .into_iter()
                .any(|key| set.get(key).is_some() && settings.uses(key.setting()))
    }

    /// Adapts to a new length of the run: anything scheduled over the run continues as if this length had been planned.
    fn follow_length(&mut self, earlier_end: u64, end: u64) {
        if let Some(chosen) = self.chosen_beta.as_mut().filter(|_| end != earlier_end) {
            chosen.replan(self.rows, earlier_end, end);
        }
        // A run that is cut short here trains no final batch, so the average must be applied now.
        if (end..earlier_end).contains(&self.rows) {
            self.end_with_average();
        }
    }

    pub(super) fn laid_pattern(&self, inputs: &Inputs) -> Mask {
        let pattern = inputs
            .pattern(&self.settings, self.rbm.canvas(), Some(self.seed))
            .expect("the plan has checked every pattern");
        // A formula's random numbers stay the same, so that moving a parameter alters the mask gradually.
        let clock = if self.settings.pattern == PatternName::Formula {
            0
        } else {
            self.rows
        };
        pattern.lay(self.rbm.canvas(), Purpose::Pattern.stream(self.seed, clock))
    }

    /// The rule, and what it may alter.
    pub(super) fn wiring<'a>(&'a mut self, inputs: &'a Inputs) -> (&'a mut MaskRule, Wiring<'a>) {
        let wiring = Wiring {
            weights: &mut self.rbm.weights,
            visible_bias: &mut self.rbm.visible_bias,
            hidden_bias: &mut self.rbm.hidden_bias,
            links: CountedMask::new(&mut self.rbm.mask, &mut self.flips, &mut self.unreported),
            settings: &self.settings,
            data: &inputs.data,
            rows: self.rows,
            end: inputs.rows_at(self.settings.epochs),
            stream: Purpose::Rule.stream(self.seed, self.rows),
        };
        (&mut self.rule, wiring)
    }

    pub fn start_rule(&mut self, inputs: &Inputs, inherited: Option<&Grid>) {
        let (rule, mut wiring) = self.wiring(inputs);
        *rule = MaskRule::start(&mut wiring, inherited);
        if self.scores().is_some() {
            self.flips
                .get_or_insert_with(|| Counts::zeros(self.rbm.hidden(), self.rbm.mask.visible()));
        }
    }

    /// Creates the state that the settings call for, and drops the rest.
    pub(super) fn follow_settings(&mut self, inputs: &Inputs) {
        let end = inputs.rows_at(self.settings.epochs);
        let chosen = self.chosen_beta.unwrap_or(ChosenBeta::new(self.rows, end));
        self.chosen_beta = self.settings.beta.is_none().then_some(chosen);

        let (hidden, visible) = (self.rbm.hidden(), self.rbm.visible());
        let at_rest = || Parameters {
            weights: Grid::zeros(hidden, visible),
            visible_bias: Vector::zeros(visible),
            hidden_bias: Vector::zeros(hidden),
        };
        let velocity = self.velocity.take();
        self.velocity = (self.settings.momentum > 0.0).then(|| velocity.unwrap_or_else(at_rest));
        self.hidden_mean.take_if(|_| !self.settings.centering);
        self.follow_sampler();
    }

    pub(super) fn follow_sampler(&mut self) {
        if self.sampler.name() != self.settings.sampler {
            self.sampler = Sampler::new(self.settings.sampler);
        }
    }
}

fn paint(rule: &mut MaskRule, wiring: &mut Wiring<'_>, edit: &Edit) {
    let mut mask = wiring.links.mask().clone();
    for (links, present) in [(&edit.add, true), (&edit.remove, false)] {
        for &[unit, pixel] in links {
            mask.set(unit, pixel, present);
            rule.paint(wiring, [unit, pixel], present);
        }
    }
    wiring.links.rewire(mask);
}
