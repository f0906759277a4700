//! RigL (Evci et al., 2020): every few batches the weights nearest zero are cut, and the absent links with the largest
//! gradients are added with weight 0. A link that was just cut can return, and keeps its weight. The fraction that is
//! swapped decays along a cosine.

use serde::{Deserialize, Serialize};

use crate::kernel::KeepGradient;
use crate::kernel::{Grid, LinkUpdate, NamedArrays, Phases, StateArray, StateSource, Switches};
use crate::mask::regrowth::{self, Regrowth, Swap};
use crate::mask::rule::{About, Change, LinkScores, Rule};
use crate::mask::thinning;
use crate::mask::wiring::Wiring;
use crate::mask::words::Words;
use crate::settings::{Key, Settings, show_number};

pub const ABOUT: About = About {
    label: "RigL",
    colour: Some(8),
    keys: &[Key::Budget, Key::Turnover],
    words: Some(&WORDS),
    needs_all_gradients: |_| false,
};

const MOST_BATCHES_BETWEEN_SWAPS: u64 = 100;
/// The fraction of the run after which the mask no longer changes.
const STOPS_AT: f64 = 0.75;
const CUT_OFF: &str = "rigl_cut_off";
const WAIT: &str = "rigl_wait";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rigl {
    regrowth: Regrowth,
    /// The number of batches to wait before the batch whose gradient decides the next swap.
    wait: u64,
    /// The gradient that decides the swap, kept from the batch's update until the swap.
    gradient: Option<Grid>,
}

impl Rule for Rigl {
    fn start(wiring: &mut Wiring<'_>, _: Option<&Grid>) -> Self {
        Self {
            regrowth: Regrowth::start(wiring),
            wait: wiring.batches_between(MOST_BATCHES_BETWEEN_SWAPS) - 1,
            gradient: None,
        }
    }

    fn restore(source: &mut dyn StateSource) -> Option<Self> {
        Some(Self {
            regrowth: Regrowth::restore(source, CUT_OFF)?,
            wait: source.counts(WAIT, 1)?[0],
            gradient: None,
        })
    }

    fn state(&self) -> NamedArrays<'_> {
        let mut arrays = self.regrowth.state(CUT_OFF);
        arrays.push((WAIT, StateArray::Counts(vec![self.wait])));
        arrays
    }

    fn update(&mut self, update: LinkUpdate<'_>, _: &Settings, progress: f64) -> Switches {
        if self.wait > 0 || progress >= STOPS_AT {
            return update.apply();
        }
        let zeros = Grid::zeros(update.mask.hidden(), update.mask.visible());
        update.apply_and_rescore(self.gradient.insert(zeros), KeepGradient)
    }

    fn after_batch(&mut self, wiring: &mut Wiring<'_>, _: &Phases) {
        let Some(gradient) = self.gradient.take() else {
            self.wait = self.wait.saturating_sub(1);
            return;
        };
        self.wait = wiring.batches_between(MOST_BATCHES_BETWEEN_SWAPS) - 1;
        let done = (wiring.rows as f64 / (STOPS_AT * wiring.end as f64)).min(1.0);
        let share = wiring.settings.turnover * (0.5 + 0.5 * libm::cos(std::f64::consts::PI * done));
        let swap = Swap {
            share,
            cuts_each_sign: false,
            merit: &|unit, pixel| gradient.get(unit, pixel),
            weight: &|_, _| 0.0,
            keeps_weight_on_return: true,
        };
        self.regrowth.swap(wiring, &swap);
    }

    fn after_change(&mut self, wiring: &mut Wiring<'_>, change: &Change<'_>) {
        self.regrowth.follow(wiring, change);
    }

    fn paint(&mut self, wiring: &mut Wiring<'_>, link: [usize; 2], present: bool) {
        self.regrowth.paint(wiring, link, present);
    }

    fn scores(&self, _: &Settings) -> Option<LinkScores<'_>> {
        Some(self.regrowth.scores(&WORDS))
    }
}

static WORDS: Words = Words {
    score: "score",
    line: "cut-off",
    about_scores: "RigL's score at its last swap: the size of a link's weight. A new link starts at the cut-off.",
    absent_weight: "unused",
    update_meaning: "Every few batches each link is scored by the size of its weight. The smallest go, and the absent \
                     links of largest gradient are added.",
    update_equation: ["", "score", " = |W|, or the cut-off if new"],
    update_numbers: thinning::update_numbers,
    switch_equation: ["present if ", "score ≥ cut-off", ""],
    why_switched: |switch| match switch.added {
        true => {
            "Its gradient was among the largest of the absent links, so it was added with weight 0."
                .to_owned()
        }
        false => regrowth::why_cut(switch),
    },
    summary: |settings, _| format!("RigL with {} %", show_number(100.0 * settings.budget)),
};
