//! Holding a mask at `mask.budget` while its smallest weights are swapped for absent links. SET and RigL do this, and
//! differ in when they swap, in how they cut, and in which links they add.

use serde::{Deserialize, Serialize};

use super::ranking::keep_best;
use super::rule::{Change, LinkScores};
use super::wiring::Wiring;
use super::words::{Switch, Words};
use crate::kernel::{Grid, Mask, NamedArrays, StateArray, StateSource, links_in_memory_order};
use crate::settings::Key;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Regrowth {
    /// `|w|` of each link that was present at the last swap. A link still present after that swap scores at least the
    /// cut-off.
    score: Grid,
    /// Every link that the last swap cut had a smaller weight than this.
    cut_off: f32,
}

/// How a rule swaps links.
pub struct Swap<'a> {
    /// The share of the budget's links that is cut.
    pub share: f64,
    /// True if positive and negative weights each lose `share` of their links. Otherwise only a weight's size counts.
    pub cuts_each_sign: bool,
    /// Ranks the absent links, of which the best are added to fill the budget. A link that was just cut can be among
    /// them.
    pub merit: &'a dyn Fn(usize, usize) -> f32,
    /// The weights of a link that is added, by hidden and visible unit.
    pub weight: &'a dyn Fn(usize, usize) -> f32,
    /// Whether a link that is cut and added in one swap keeps the weight that it had.
    pub keeps_weight_on_return: bool,
}

impl Regrowth {
    pub fn start(wiring: &mut Wiring<'_>) -> Self {
        let mask = wiring.links.mask();
        let mut regrowth = Self {
            score: Grid::zeros(mask.hidden(), mask.visible()),
            cut_off: 0.0,
        };
        if wiring.rows == 0 && wiring.settings.from.is_none() {
            draw_start(wiring);
        }
        regrowth.fit(wiring);
        regrowth
    }

    /// `name` is the name under which the rule stores its cut-off.
    pub fn restore(source: &mut dyn StateSource, name: &str) -> Option<Self> {
        Some(Self {
            cut_off: source.floats(name, 1)?[0],
            score: source.links("score")?,
        })
    }

    pub fn state(&self, name: &'static str) -> NamedArrays<'_> {
        vec![(
            name,
            StateArray::Floats(std::slice::from_ref(&self.cut_off)),
        )]
    }

    pub fn follow(&mut self, wiring: &mut Wiring<'_>, change: &Change<'_>) {
        if change.has_new_pattern || change.set.get(Key::Budget).is_some() {
            self.fit(wiring);
        }
    }

    /// Meets the budget by cutting the smallest weights, or by adding links at random with weight 0.
    fn fit(&mut self, wiring: &mut Wiring<'_>) {
        let swap = Swap {
            share: 0.0,
            cuts_each_sign: false,
            merit: &by_chance(wiring),
            weight: &|_, _| 0.0,
            keeps_weight_on_return: true,
        };
        self.swap(wiring, &swap);
    }

    /// Cuts the smallest weights, and then adds links until the budget is full.
    pub fn swap(&mut self, wiring: &mut Wiring<'_>, swap: &Swap<'_>) {
        let (before, pixels) = (&wiring.links.mask().clone(), wiring.data.pixels());
        let weights = wiring.link_weights();
        let links = || links_in_memory_order(before.hidden(), pixels);
        let budget = links_in_budget(wiring);
        let kept =
            (budget - (swap.share * budget as f64).round() as usize).min(before.count(pixels));
        links().for_each(|(unit, pixel)| {
            let size = rank(weights.get(unit, pixel), before.get(unit, pixel));
            self.score.set(unit, pixel, size);
        });
        let mut mask = before.clone();
        let cut_off = if swap.cuts_each_sign {
            self.keep_largest_of_each_sign(&weights, kept, pixels, &mut mask)
        } else {
            keep_best(&self.score, kept, pixels, &mut mask)
        };
        self.cut_off = cut_off.max(f32::MIN_POSITIVE);

        let mut merits = Grid::zeros(before.hidden(), before.visible());
        links().for_each(|(unit, pixel)| {
            let merit = rank((swap.merit)(unit, pixel), !mask.get(unit, pixel));
            merits.set(unit, pixel, merit);
        });
        let mut added = before.clone();
        keep_best(&merits, budget - kept, pixels, &mut added);
        links().for_each(|(unit, pixel)| {
            if added.get(unit, pixel) {
                mask.set(unit, pixel, true);
                if !(swap.keeps_weight_on_return && before.get(unit, pixel)) {
                    wiring.set_weights(unit, pixel, swap.weight);
                }
            }
            if mask.get(unit, pixel) {
                let score = self.score.get(unit, pixel).max(self.cut_off);
                self.score.set(unit, pixel, score);
            }
        });
        wiring.links.rewire(mask);
    }

    /// Keeps `kept` of the mask's links, with the same fraction kept of the negative weights as of the others. Returns
    /// the larger of the two cut-offs.
    fn keep_largest_of_each_sign(
        &self,
        weights: &Grid,
        kept: usize,
        pixels: usize,
        mask: &mut Mask,
    ) -> f32 {
        let links = || links_in_memory_order(weights.hidden(), pixels);
        let is_negative = |&(unit, pixel): &(usize, usize)| weights.get(unit, pixel) < 0.0;
        let is_present = |&(unit, pixel): &(usize, usize)| mask.get(unit, pixel);
        let negative = links().filter(is_present).filter(is_negative).count();
        let negative_share = negative as f64 / mask.count(pixels).max(1) as f64;
        let negative_kept = (negative_share * kept as f64).round() as usize;

        let mut cut_off = 0.0_f32;
        for (negative, kept) in [(true, negative_kept), (false, kept - negative_kept)] {
            let of_sign = || links().filter(|link| is_negative(link) == negative);
            let mut sizes = Grid::zeros(weights.hidden(), weights.visible());
            of_sign().for_each(|(unit, pixel)| sizes.set(unit, pixel, self.score.get(unit, pixel)));
            let mut best = mask.clone();
            cut_off = cut_off.max(keep_best(&sizes, kept, pixels, &mut best));
            of_sign().for_each(|(unit, pixel)| mask.set(unit, pixel, best.get(unit, pixel)));
        }
        cut_off
    }

    /// Gives a link that the user has painted a weight large enough to survive the next swap.
    pub fn paint(&self, wiring: &mut Wiring<'_>, [unit, pixel]: [usize; 2], present: bool) {
        if present {
            wiring.raise_weight(unit, pixel, 2.0 * self.cut_off);
        }
    }

    pub fn scores(&self, words: &'static Words) -> LinkScores<'_> {
        LinkScores::under_budget(&self.score, self.cut_off, words)
    }
}

/// A candidate ranks above every other link, even if its value is zero.
fn rank(value: f32, is_candidate: bool) -> f32 {
    if is_candidate {
        value.abs().max(f32::MIN_POSITIVE)
    } else {
        0.0
    }
}

/// A merit that puts the links in a random order.
pub fn by_chance(wiring: &Wiring<'_>) -> impl Fn(usize, usize) -> f32 + use<> {
    let stream = wiring.stream.branch(0);
    move |unit, pixel| stream.uniform(unit, pixel) as f32
}

fn links_in_budget(wiring: &Wiring<'_>) -> usize {
    (wiring.settings.budget * (wiring.weights.hidden() * wiring.data.pixels()) as f64).round()
        as usize
}

/// Brings the starting pattern to the budget by cutting or adding links at random, since starting weights carry no
/// information. Every link keeps its weight.
fn draw_start(wiring: &mut Wiring<'_>) {
    let (mut mask, chance) = (wiring.links.mask().clone(), by_chance(wiring));
    let order = Grid::from_fn(mask.hidden(), mask.visible(), |unit, pixel| {
        chance(unit, pixel) + f32::from(mask.get(unit, pixel))
    });
    keep_best(
        &order,
        links_in_budget(wiring),
        wiring.data.pixels(),
        &mut mask,
    );
    wiring.links.rewire(mask);
}

/// Explains why a link was cut, for `Words::why_switched`.
pub fn why_cut(&Switch { weight, line, .. }: &Switch) -> String {
    format!("Its weight, {weight:+.3}, was nearer to zero than the cut-off of {line:.4}.")
}
