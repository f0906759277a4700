//! Sparse evolutionary training (Mocanu et al., 2018): after each epoch the weights nearest zero go, and as many
//! links are added at random, with small weights.

use serde::{Deserialize, Serialize};

use crate::experiment::{Settings, show_number};
use crate::kernel::{Grid, NamedArrays, Phases, StateSource};
use crate::mask::regrowth::{self, Regrowth};
use crate::mask::rule::{Change, LinkScores, Rule};
use crate::mask::thinning;
use crate::mask::wiring::Wiring;
use crate::mask::words::Words;

/// A new weight is uniform between this and its negative.
const NEW_WEIGHT: f32 = 0.01;
const CUT_OFF: &str = "set_cut_off";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Set(Regrowth);

impl Rule for Set {
    fn start(wiring: &mut Wiring<'_>, _: Option<&Grid>) -> Self {
        Self(Regrowth::start(wiring))
    }

    fn restore(source: &mut dyn StateSource) -> Option<Self> {
        Regrowth::restore(source, CUT_OFF).map(Self)
    }

    fn words() -> Option<&'static Words> {
        Some(&WORDS)
    }

    fn state(&self) -> NamedArrays<'_> {
        self.0.state(CUT_OFF)
    }

    fn after_batch(&mut self, wiring: &mut Wiring<'_>, _: &Phases) {
        // Links that were added after the last epoch would never learn.
        if wiring.rows.is_multiple_of(wiring.data.train.len() as u64) && wiring.rows < wiring.end {
            let stream = wiring.stream.branch(1);
            let weight =
                |unit, pixel| NEW_WEIGHT * (2.0 * stream.uniform(unit, pixel) as f32 - 1.0);
            let merit = regrowth::by_chance(wiring);
            self.0
                .swap(wiring, wiring.settings.turnover, &merit, &weight);
        }
    }

    fn after_change(&mut self, wiring: &mut Wiring<'_>, change: &Change<'_>) {
        self.0.follow(wiring, change);
    }

    fn paint(&mut self, wiring: &mut Wiring<'_>, link: [usize; 2], present: bool) {
        self.0.paint(wiring, link, present);
    }

    fn scores(&self, _: &Settings) -> Option<LinkScores<'_>> {
        Some(self.0.scores(&WORDS))
    }
}

static WORDS: Words = Words {
    score: "score",
    line: "cut-off",
    about_scores: "SET's score at its last swap: the size of a link's weight. A new link starts at the cut-off.",
    absent_weight: "unused",
    update_meaning: "After each epoch every link is scored by the size of its weight. The smallest go, and as many \
                     are added at random.",
    update_equation: ["", "score", " = |W|, or the cut-off if new"],
    update_numbers: thinning::update_numbers,
    switch_equation: ["present if ", "score ≥ cut-off", ""],
    why_switched: |switch| match switch.added {
        true => "It was drawn at random to take the place of a link that was cut.".to_owned(),
        false => regrowth::why_cut(switch),
    },
    summary: |settings, _| format!("SET with {} %", show_number(100.0 * settings.budget)),
};
