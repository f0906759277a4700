//! Network Connectivity Gradient (de Oliveira and Figueiredo, 2025). Every possible link has a strength `S`, and
//! each batch does
//!
//! ```text
//! S ← clip(S + α_A · G ⊙ W, 0, 1)      W unmasked, so absent links get a gradient too
//! A ← 1 where S ≥ γ
//! ```

use fearless_simd::prelude::*;
use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::kernel::{
    Floats, Grid, LinkUpdate, LinkVector, Presence, Rescore, StateSource, Switches, at_least,
    at_most,
};
use crate::mask::rule::{About, Change, LineSetting, LinkScores, Rule};
use crate::mask::wiring::Wiring;
use crate::mask::words::{ScoreUpdate, Switch, Words, signed, term};
use crate::settings::{Key, Settings, show_number};

pub const ABOUT: About = About {
    label: "NCG",
    colour: Some(3),
    keys: &[
        Key::MaskRate,
        Key::Threshold,
        Key::Hysteresis,
        Key::MaskSchedule,
        Key::MaskFinalShare,
    ],
    words: Some(&WORDS),
    needs_all_gradients: |_| true,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ncg {
    /// `S`.
    strength: Grid,
}

/// The rule's parameters for one batch.
#[derive(Clone, Copy)]
pub struct Step {
    /// `α_A`.
    pub rate: f32,
    /// `γ` plus half the hysteresis. `off_below` is `γ` minus half.
    pub on_at: f32,
    pub off_below: f32,
}

impl Step {
    fn new(settings: &Settings, progress: f64) -> Self {
        Self {
            rate: (settings.rates_at(progress).1 * settings.alpha) as f32,
            on_at: (settings.threshold + settings.hysteresis / 2.0) as f32,
            off_below: (settings.threshold - settings.hysteresis / 2.0) as f32,
        }
    }

    /// One link's strength and presence after a batch. A test checks the SIMD version against this.
    #[cfg(test)]
    pub fn plain(
        self,
        (strength, present): (f64, bool),
        gradient: f64,
        weight: f64,
    ) -> (f64, bool) {
        let strength = (strength + f64::from(self.rate) * gradient * weight).clamp(0.0, 1.0);
        let threshold = if present { self.off_below } else { self.on_at };
        (strength, strength >= f64::from(threshold))
    }
}

/// The SIMD version of `Step::plain`, for 16 links at once. It runs inside the pass that updates the weights.
impl Rescore for Step {
    #[inline(always)]
    fn rescore<S: Simd>(self, simd: S, links: LinkVector<S>) -> (Floats<S>, Presence<S>) {
        let strength = at_most(
            at_least(links.score + links.pull * (self.rate * links.scale), 0.0),
            1.0,
        );
        let threshold = links.present.select(
            Floats::splat(simd, self.off_below),
            Floats::splat(simd, self.on_at),
        );
        (strength, strength.simd_ge(threshold))
    }
}

impl Rule for Ncg {
    fn start(wiring: &mut Wiring<'_>, inherited: Option<&Grid>) -> Self {
        let ncg = Self {
            strength: inherited.cloned().unwrap_or_else(|| draw_strengths(wiring)),
        };
        ncg.apply_threshold(wiring);
        ncg
    }

    fn restore(source: &mut dyn StateSource) -> Option<Self> {
        Some(Self {
            strength: source.links(WORDS.score)?,
        })
    }

    fn update(&mut self, update: LinkUpdate<'_>, settings: &Settings, progress: f64) -> Switches {
        update.apply_and_rescore(&mut self.strength, Step::new(settings, progress))
    }

    fn after_change(&mut self, wiring: &mut Wiring<'_>, change: &Change<'_>) {
        if change.has_new_pattern {
            self.strength = draw_strengths(wiring);
        }
        self.apply_threshold(wiring);
    }

    fn paint(&mut self, _: &mut Wiring<'_>, [unit, pixel]: [usize; 2], present: bool) {
        self.strength.set(unit, pixel, f32::from(present));
    }

    fn scores(&self, settings: &Settings) -> Option<LinkScores<'_>> {
        Some(LinkScores {
            values: &self.strength,
            line: settings.threshold as f32,
            hysteresis: settings.hysteresis,
            bottom: 0.0,
            top: 1.0,
            moved_by: LineSetting::Line(Key::Threshold),
            words: &WORDS,
        })
    }

    fn heritable(&self) -> Option<&Grid> {
        Some(&self.strength)
    }
}

impl Ncg {
    fn apply_threshold(&self, wiring: &mut Wiring<'_>) {
        if let Some(scores) = self.scores(wiring.settings) {
            let mask = scores.mask_at(
                wiring.settings.threshold,
                wiring.links.mask(),
                wiring.data.pixels(),
            );
            wiring.links.rewire(mask);
        }
    }
}

/// U(γ, 1) for present links and U(0, γ) for absent ones. Links to labels stay at 1.
fn draw_strengths(wiring: &Wiring<'_>) -> Grid {
    let (mask, pixels) = (wiring.links.mask(), wiring.data.pixels());
    let threshold = wiring.settings.threshold as f32;
    let mut rng = wiring.stream.rng();
    Grid::from_fn(mask.hidden(), mask.visible(), |unit, pixel| {
        match mask.get(unit, pixel) {
            _ if pixel >= pixels => 1.0,
            true => threshold + (1.0 - threshold) * rng.random::<f32>(),
            false => threshold * rng.random::<f32>(),
        }
    })
}

pub(super) static WORDS: Words = Words {
    score: "strength",
    line: "threshold",
    about_scores: "NCG's strength of every link, present or not.",
    absent_weight: "frozen",
    update_meaning: "A strength S rises if the gradient pulls its weight away from zero, and falls if towards zero. \
                     Absent links too.",
    update_equation: ["S ← S + ", "α_A·G·W", ", kept within 0…1"],
    update_numbers,
    switch_equation: ["present if ", "S ≥ γ", ""],
    why_switched,
    summary: |_, pattern| format!("{pattern}, then NCG"),
};

fn update_numbers(update: &ScoreUpdate<'_>) -> String {
    let rate = show_number(Step::new(update.settings, update.progress).rate.into());
    let (gradient, weight) = (term(update.gradient), term(update.weight));
    format!(
        "S ← {} + {rate}·{gradient}·{weight} = {}",
        signed(update.before),
        signed(update.after)
    )
}

fn why_switched(switch: &Switch) -> String {
    let weight = switch.weight_before;
    let pull = if (weight > 0.0) == switch.added {
        "up"
    } else {
        "down"
    };
    if switch.added {
        format!(
            "While it was absent, its weight was {weight:+.3}. Training wanted to move that weight further {pull}, \
             so its strength rose past the threshold."
        )
    } else {
        format!(
            "The gradient was pulling its weight, {weight:+.3}, {pull} towards zero, \
             so its strength fell below the threshold."
        )
    }
}
