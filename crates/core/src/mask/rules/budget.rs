//! The budget rule: every link learns, present or not, and only the share that matters most acts.
//!
//! ```text
//! W += α·G                          an absent link also fades a little
//! score = |w|·√(μⱼ(1 − μⱼ))         μⱼ is the pixel's mean; a present link gets a bonus
//! A ← 1 for the best D of all links
//! ```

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
    keys: &[Key::Budget],
    words: Some(&WORDS),
};

const FADE: f64 = 0.01;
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

    fn fade(&self) -> Option<f64> {
        Some(FADE)
    }

    fn after_batch(&mut self, wiring: &mut Wiring<'_>, batch: &Phases) {
        // This is a plain mean over the first batches, which suits short runs, and a moving average later.
        let share = (1.0 / (self.thinning.batches + 1) as f32).max(0.01);
        batch.follow_activity(&mut self.activity, share);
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
        let weight = wiring.weights.get(unit, pixel);
        let surviving = match spread(wiring.data.pixel_means()[pixel]) {
            _ if !present => 0.0,
            0.0 => weight,
            spread => weight
                .abs()
                .max(2.0 * self.thinning.cut_off / spread)
                .copysign(weight),
        };
        wiring.weights.set(unit, pixel, surviving);
    }

    fn scores(&self, _: &Settings) -> Option<LinkScores<'_>> {
        Some(self.thinning.scores(&WORDS))
    }
}

impl Budget {
    /// Keeps the links with the best scores. The biases are adjusted so that the switches leave the mean inputs
    /// unchanged: `bᵢ −= ΔC·μⱼ` and `dⱼ −= ΔC·νᵢ`.
    fn choose(&mut self, wiring: &mut Wiring<'_>) {
        let means = wiring.data.pixel_means();
        let standard_deviations: Vec<f32> = means.iter().copied().map(spread).collect();
        let (weights, present) = (&*wiring.weights, wiring.links.mask());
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
        for (unit, pixel) in mask.differences(present) {
            let change = weights.get(unit, pixel) * if mask.get(unit, pixel) { 1.0 } else { -1.0 };
            wiring.hidden_bias[unit] -= change * means[pixel];
            wiring.visible_bias[pixel] -= change * self.activity[unit];
        }
        wiring.links.rewire(mask);
    }
}

fn spread(mean: f32) -> f32 {
    (mean * (1.0 - mean)).max(0.0).sqrt()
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
