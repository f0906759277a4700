//! Sparse evolutionary training (Mocanu et al., 2018): after each epoch the same share of the positive and of the
//! negative weights is cut, those nearest zero. As many links are added at random, with small weights.

use serde::{Deserialize, Serialize};

use crate::kernel::{Grid, NamedArrays, Phases, StateSource};
use crate::mask::regrowth::{self, Regrowth, Swap};
use crate::mask::rule::{About, Change, LinkScores, Rule};
use crate::mask::thinning;
use crate::mask::wiring::Wiring;
use crate::mask::words::Words;
use crate::settings::{Key, Settings, show_number};

pub const ABOUT: About = About {
    label: "SET",
    colour: Some(7),
    keys: &[Key::Budget, Key::Turnover],
    words: Some(&WORDS),
    needs_all_gradients: |_| false,
};

/// The standard deviation of a new link's weight, as in the authors' code for RBMs.
const NEW_WEIGHT_SPREAD: f32 = 0.05;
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

    fn state(&self) -> NamedArrays<'_> {
        self.0.state(CUT_OFF)
    }

    fn after_batch(&mut self, wiring: &mut Wiring<'_>, _: &Phases) {
        // There is no swap after the last epoch, since the new links would never be trained.
        if wiring
            .rows
            .is_multiple_of(wiring.data.rows_per_epoch as u64)
            && wiring.rows < wiring.end
        {
            let stream = wiring.stream.branch(1);
            let swap = Swap {
                share: wiring.settings.turnover,
                cuts_each_sign: true,
                merit: &regrowth::by_chance(wiring),
                weight: &|unit, pixel| NEW_WEIGHT_SPREAD * stream.normal(unit, pixel) as f32,
                keeps_weight_on_return: false,
            };
            self.0.swap(wiring, &swap);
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
    about_scores: "SET's score at its last swap: the size of a link's weight. A link that is present has at least the cut-off.",
    absent_weight: "unused",
    update_meaning: "After each epoch every link is scored by the size of its weight. The smallest of each sign \
                     go, and as many are added at random.",
    update_equation: ["", "score", " = |W|, or the cut-off if new"],
    update_numbers: thinning::update_numbers,
    switch_equation: ["present if ", "score ≥ cut-off", ""],
    why_switched: |switch| match switch.added {
        true => "It was drawn at random to take the place of a link that was cut.".to_owned(),
        false => regrowth::why_cut(switch),
    },
    summary: |settings, _| format!("SET with {} %", show_number(100.0 * settings.budget)),
};
