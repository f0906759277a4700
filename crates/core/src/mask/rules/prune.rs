//! Gradual magnitude pruning (Zhu and Gupta, 2017): the smallest weights go for good, down to `mask.budget`.
//!
//! ```text
//! score = |w|                       and 0 once a link is cut
//! A ← 1 for the best links, of which a cubic ramp leaves fewer and fewer
//! ```

use serde::{Deserialize, Serialize};

use crate::kernel::{Grid, NamedArrays, Phases, StateSource};
use crate::mask::rule::{About, Change, LinkScores, Rule};
use crate::mask::thinning::{self, Thinning};
use crate::mask::wiring::Wiring;
use crate::mask::words::Words;
use crate::settings::{Key, Settings, show_number};

pub const ABOUT: About = About {
    label: "Prune",
    colour: Some(6),
    keys: &[Key::Budget, Key::RewireEvery, Key::ThinFrom, Key::ThinUntil],
    words: Some(&WORDS),
    needs_all_gradients: |_| false,
};

const CLOCK: &str = "prune_clock";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Prune(Thinning);

impl Rule for Prune {
    fn start(wiring: &mut Wiring<'_>, _: Option<&Grid>) -> Self {
        let mut prune = Self(Thinning::new(wiring));
        prune.cut(wiring);
        prune
    }

    fn restore(source: &mut dyn StateSource) -> Option<Self> {
        Thinning::restore(source, CLOCK).map(Self)
    }

    fn state(&self) -> NamedArrays<'_> {
        self.0.state(CLOCK)
    }

    fn after_batch(&mut self, wiring: &mut Wiring<'_>, _: &Phases) {
        if self.0.count_batch(wiring) {
            self.cut(wiring);
        }
    }

    fn after_change(&mut self, wiring: &mut Wiring<'_>, change: &Change<'_>) {
        if self.0.follow(wiring, change) {
            self.cut(wiring);
        }
    }

    fn paint(&mut self, wiring: &mut Wiring<'_>, [unit, pixel]: [usize; 2], present: bool) {
        if present {
            wiring.raise_weight(unit, pixel, 2.0 * self.0.cut_off);
        }
    }

    fn scores(&self, _: &Settings) -> Option<LinkScores<'_>> {
        Some(self.0.scores(&WORDS))
    }
}

impl Prune {
    fn cut(&mut self, wiring: &mut Wiring<'_>) {
        let (weights, present) = (wiring.link_weights(), wiring.links.mask());
        let keep = self
            .0
            .links_wanted(wiring)
            .min(present.count(wiring.data.pixels()));
        // Even a weight of zero ranks above a link that is cut, so that none comes back.
        let score = |unit: usize, pixel: usize| {
            if present.get(unit, pixel) {
                weights.get(unit, pixel).abs().max(f32::MIN_POSITIVE)
            } else {
                0.0
            }
        };
        if let Some(mask) = self.0.choose(wiring, keep, score) {
            wiring.links.rewire(mask);
        }
    }
}

static WORDS: Words = Words {
    score: "score",
    line: "cut-off",
    about_scores: "Pruning's score: the size of a link's weight, and 0 once it is cut.",
    absent_weight: "frozen",
    update_meaning: "Every few batches each link is scored by the size of its weight. One that is cut never returns.",
    update_equation: ["", "score", " = |W|"],
    update_numbers: thinning::update_numbers,
    switch_equation: ["present if ", "score ≥ cut-off", ""],
    why_switched: thinning::why_switched,
    summary: |settings, _| {
        format!(
            "pruned to at most {} %",
            show_number(100.0 * settings.budget)
        )
    },
};
