//! The budget rule: every link learns, present or not, and only the share that matters most acts.
//!
//! ```text
//! W += α·G                          an absent link also fades a little
//! score = |w|·√(μⱼ(1 − μⱼ))         μⱼ is the pixel's mean; a present link gets a bonus
//! A ← 1 for the best D of all links
//! ```
//!
//! The score is the standard deviation of the input that the link gives, and that is also the score of a table's column.

use serde::{Deserialize, Serialize};

use crate::kernel::{Grid, NamedArrays, Phases, StateArray, StateSource};
use crate::mask::rule::{About, Change, LinkScores, Rule};
use crate::mask::thinning::{self, Thinning};
use crate::mask::wiring::Wiring;
use crate::mask::words::Words;
use crate::settings::{Key, Settings, show_number};

pub const ABOUT: About = About {
    label: "Budget",
    colour: Some(5),
    keys: &[Key::Budget, Key::RewireEvery, Key::ThinFrom, Key::ThinUntil],
    words: Some(&WORDS),
    needs_all_gradients: |_| true,
};

pub(super) const FADE: f64 = 0.01;
/// Keeps links near the cut-off from flickering.
const PRESENT_BONUS: f32 = 1.1;
const CLOCK: &str = "budget_clock";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Budget {
    thinning: Thinning,
    /// `ν`: each hidden unit's recent mean activity on the data.
    activity: Vec<f32>,
}

impl Rule for Budget {
    fn start(wiring: &mut Wiring<'_>, _: Option<&Grid>) -> Self {
        let mut budget = Self {
            thinning: Thinning::new(wiring),
            activity: vec![0.5; wiring.weights.hidden()],
        };
        budget.choose(wiring);
        budget
    }

    fn restore(source: &mut dyn StateSource) -> Option<Self> {
        let thinning = Thinning::restore(source, CLOCK)?;
        Some(Self {
            thinning,
            activity: source.floats("activity", source.hidden())?,
        })
    }

    fn state(&self) -> NamedArrays<'_> {
        let mut arrays = self.thinning.state(CLOCK);
        arrays.push(("activity", StateArray::Floats(&self.activity)));
        arrays
    }

    fn fade(&self, _: &Settings) -> Option<f64> {
        Some(FADE)
    }

    fn after_batch(&mut self, wiring: &mut Wiring<'_>, batch: &Phases) {
        self.thinning.follow_activity(&mut self.activity, batch);
        if self.thinning.count_batch(wiring) {
            self.choose(wiring);
        }
    }

    fn after_change(&mut self, wiring: &mut Wiring<'_>, change: &Change<'_>) {
        if self.thinning.follow(wiring, change) {
            self.choose(wiring);
        }
    }

    fn paint(&mut self, wiring: &mut Wiring<'_>, [unit, pixel]: [usize; 2], present: bool) {
        match wiring.data.spreads()[pixel] {
            _ if !present => wiring.set_weights(unit, pixel, |_, _| 0.0),
            0.0 => {}
            spread => wiring.raise_weight(unit, pixel, 2.0 * self.thinning.cut_off / spread),
        }
    }

    fn scores(&self, _: &Settings) -> Option<LinkScores<'_>> {
        Some(self.thinning.scores(&WORDS))
    }
}

impl Budget {
    /// Keeps the links with the best scores.
    fn choose(&mut self, wiring: &mut Wiring<'_>) {
        let standard_deviations = wiring.data.spreads();
        let (weights, present) = (wiring.link_weights(), wiring.links.mask());
        let score = |unit: usize, pixel: usize| {
            let bonus = if present.get(unit, pixel) {
                PRESENT_BONUS
            } else {
                1.0
            };
            weights.get(unit, pixel).abs() * standard_deviations[pixel] * bonus
        };
        let keep = self.thinning.links_wanted(wiring);
        let Some(mask) = self.thinning.choose(wiring, keep, score) else {
            return;
        };
        wiring.adjust_biases_for(&mask, &self.activity);
        wiring.links.rewire(mask);
    }
}

static WORDS: Words = Words {
    score: "score",
    line: "cut-off",
    about_scores: "The budget rule's score of every link, present or not.",
    absent_weight: "idle",
    update_meaning: "Every few batches each link is scored by its weight and by how much its pixel varies.",
    update_equation: ["", "score", " = |W|·the pixel's spread"],
    update_numbers: thinning::update_numbers,
    switch_equation: ["present if ", "score ≥ cut-off", ""],
    why_switched: thinning::why_switched,
    summary: |settings, _| format!("a budget of {} %", show_number(100.0 * settings.budget)),
};
