//! Holding a mask at `mask.budget` while its smallest weights are swapped for absent links. SET and RigL do this, and
//! differ in when, and in which links they add.

use serde::{Deserialize, Serialize};

use super::ranking::keep_best;
use super::rule::{Change, LinkScores};
use super::wiring::Wiring;
use super::words::{Switch, Words};
use crate::experiment::Key;
use crate::kernel::{Grid, NamedArrays, StateArray, StateSource, links_in_memory_order};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Regrowth {
    /// As of the last swap: `|w|` of the links that were present, and the cut-off for those that it added.
    score: Grid,
    /// The lowest score that was kept.
    cut_off: f32,
}

/// A number for each unit and pixel.
pub type OfLink<'a> = &'a dyn Fn(usize, usize) -> f32;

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

    /// `name` is that of the array that tells the rule from the others.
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
        self.swap(wiring, 0.0, &by_chance(wiring), &|_, _| 0.0);
    }

    /// Cuts this share of the budget's links, and fills the budget with the absent links of highest `merit`, which get
    /// the `weight` given.
    pub fn swap(
        &mut self,
        wiring: &mut Wiring<'_>,
        share: f64,
        merit: OfLink<'_>,
        weight: OfLink<'_>,
    ) {
        let (before, pixels) = (wiring.links.mask(), wiring.data.pixels());
        let links = || links_in_memory_order(before.hidden(), pixels);
        let (budget, present) = (links_in_budget(wiring), before.count(pixels));
        let absent = before.hidden() * pixels - present;
        let swapped = ((share * budget as f64).round() as usize).min(absent);
        let kept = (budget - swapped).min(present);

        // Each choice has its own candidates, which rank above all other links even at zero.
        let rank = |value: f32, is_candidate: bool| {
            if is_candidate {
                value.abs().max(f32::MIN_POSITIVE)
            } else {
                0.0
            }
        };
        let mut merits = Grid::zeros(before.hidden(), before.visible());
        links().for_each(|(unit, pixel)| {
            let is_present = before.get(unit, pixel);
            self.score.set(
                unit,
                pixel,
                rank(wiring.weights.get(unit, pixel), is_present),
            );
            merits.set(unit, pixel, rank(merit(unit, pixel), !is_present));
        });
        let (mut mask, mut added) = (before.clone(), before.clone());
        self.cut_off = keep_best(&self.score, kept, pixels, &mut mask).max(f32::MIN_POSITIVE);
        keep_best(&merits, budget - kept, pixels, &mut added);
        links()
            .filter(|&(unit, pixel)| added.get(unit, pixel))
            .for_each(|(unit, pixel)| {
                mask.set(unit, pixel, true);
                wiring.weights.set(unit, pixel, weight(unit, pixel));
                self.score.set(unit, pixel, self.cut_off);
            });
        wiring.links.rewire(mask);
    }

    /// Gives a painted link a weight that the next swap will keep.
    pub fn paint(&self, wiring: &mut Wiring<'_>, [unit, pixel]: [usize; 2], present: bool) {
        if present {
            wiring.raise_weight(unit, pixel, 2.0 * self.cut_off);
        }
    }

    pub fn scores(&self, words: &'static Words) -> LinkScores<'_> {
        LinkScores::under_budget(&self.score, self.cut_off, words)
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

/// Starting weights say nothing, so chance takes the pattern to the budget, and every link keeps its weight.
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

/// For `Words::why_switched`, of a link that was cut.
pub fn why_cut(&Switch { weight, line, .. }: &Switch) -> String {
    format!("Its weight, {weight:+.3}, was nearer to zero than the cut-off of {line:.4}.")
}
