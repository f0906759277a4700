//! Gradual thinning: keeps the best-scoring links, whose number falls on a cubic ramp to `mask.budget`. Several rules
//! do this, each with its own score.

use serde::{Deserialize, Serialize};

use super::ranking::keep_best;
use super::rule::{Change, LinkScores};
use super::wiring::Wiring;
use super::words::{ScoreUpdate, Switch, Words, signed};
use crate::kernel::{
    Grid, Mask, NamedArrays, Phases, StateArray, StateSource, links_in_memory_order,
};
use crate::settings::Key;

const MOST_BATCHES_BETWEEN_CHOICES: u64 = 50;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Thinning {
    /// Each link's score when the links were last chosen.
    score: Grid,
    /// The lowest score that was kept.
    pub cut_off: f32,
    pub batches: u64,
    /// The planned length of the run in rows, or 0 if the budget applies immediately.
    ramp_rows: u64,
    links_at_start: u64,
}

impl Thinning {
    /// Thinning is gradual only if the rule starts with the run. A rule chosen later applies its budget immediately.
    pub fn new(wiring: &Wiring<'_>) -> Self {
        let mask = wiring.links.mask();
        Self {
            score: Grid::zeros(mask.hidden(), mask.visible()),
            cut_off: 0.0,
            batches: 0,
            ramp_rows: if wiring.rows == 0 { wiring.end } else { 0 },
            links_at_start: mask.count(wiring.data.pixels()) as u64,
        }
    }

    /// `clock` is the name under which the rule stores its counters.
    pub fn restore(source: &mut dyn StateSource, clock: &str) -> Option<Self> {
        let clock = source.counts(clock, 3)?;
        let (score, cut_off) = (source.links("score")?, source.floats("cut_off", 1)?[0]);
        Some(Self {
            score,
            cut_off,
            batches: clock[0],
            ramp_rows: clock[1],
            links_at_start: clock[2],
        })
    }

    pub fn state(&self, clock: &'static str) -> NamedArrays<'_> {
        vec![
            (
                clock,
                StateArray::Counts(vec![self.batches, self.ramp_rows, self.links_at_start]),
            ),
            (
                "cut_off",
                StateArray::Floats(std::slice::from_ref(&self.cut_off)),
            ),
        ]
    }

    /// Counts a batch, and returns true if the links should be chosen now. They are always chosen after the last batch,
    /// so that a run ends on its budget.
    pub fn count_batch(&mut self, wiring: &Wiring<'_>) -> bool {
        self.batches += 1;
        if wiring.rows >= wiring.end {
            self.ramp_rows = 0;
            return true;
        }
        self.batches.is_multiple_of(batches_between_choices(wiring))
    }

    pub fn chooses_after_next_batch(&self, wiring: &Wiring<'_>) -> bool {
        let per_epoch = wiring.data.rows_per_epoch as u64;
        let batch = (wiring.settings.batch as u64).min(per_epoch - wiring.rows % per_epoch);
        wiring.rows + batch >= wiring.end
            || (self.batches + 1).is_multiple_of(batches_between_choices(wiring))
    }

    /// Moves each hidden unit's mean activity towards the batch's. Call this before `count_batch`.
    pub fn follow_activity(&self, activity: &mut [f32], batch: &Phases) {
        // This is a plain mean over the first batches, which suits short runs, and a moving average later.
        batch.follow_activity(activity, (1.0 / (self.batches + 1) as f32).max(0.01));
    }

    /// Adapts the ramp to an edit, and returns true if the links should be chosen immediately.
    pub fn follow(&mut self, wiring: &Wiring<'_>, change: &Change<'_>) -> bool {
        // A user who changes the budget wants to see the effect at once.
        let is_moved = change.set.get(Key::Budget).is_some();
        if is_moved {
            self.ramp_rows = 0;
        } else if wiring.end != change.earlier_end {
            // A mask that has reached its budget stays there.
            let is_thinning =
                (wiring.rows as f64) < wiring.settings.thin_until * self.ramp_rows as f64;
            self.ramp_rows = if is_thinning && wiring.rows < wiring.end {
                wiring.end
            } else {
                0
            };
        }
        is_moved || (wiring.end..change.earlier_end).contains(&wiring.rows)
    }

    /// The number of links to keep at this point of the ramp from the starting number to the budget.
    pub fn links_wanted(&self, wiring: &Wiring<'_>) -> usize {
        let budget = wiring.settings.budget * (self.score.hidden() * wiring.data.pixels()) as f64;
        let progress = if self.ramp_rows == 0 {
            1.0
        } else {
            wiring.rows as f64 / self.ramp_rows as f64
        };
        let (from, until) = (wiring.settings.thin_from, wiring.settings.thin_until);
        let done = if progress >= until {
            1.0
        } else if progress <= from {
            0.0
        } else {
            (progress - from) / (until - from)
        };
        (budget + (self.links_at_start as f64 - budget) * libm::pow(1.0 - done, 3.0)).round()
            as usize
    }

    /// Scores the links to pixels and returns a mask of exactly the best `keep`. No score may be NaN. Returns
    /// `None` at the start of the ramp, so that a run begins with its pattern and not with the largest of its random
    /// weights.
    pub fn choose(
        &mut self,
        wiring: &Wiring<'_>,
        keep: usize,
        score: impl Fn(usize, usize) -> f32,
    ) -> Option<Mask> {
        links_in_memory_order(self.score.hidden(), wiring.data.pixels())
            .for_each(|(unit, pixel)| self.score.set(unit, pixel, score(unit, pixel)));
        self.best(wiring, keep)
    }

    /// Like `choose`, for scores that have been computed already.
    pub fn choose_by(&mut self, wiring: &Wiring<'_>, keep: usize, scores: Grid) -> Option<Mask> {
        self.score = scores;
        self.best(wiring, keep)
    }

    fn best(&mut self, wiring: &Wiring<'_>, keep: usize) -> Option<Mask> {
        let mut chosen = wiring.links.mask().clone();
        self.cut_off = keep_best(&self.score, keep, wiring.data.pixels(), &mut chosen);
        (wiring.rows > 0 || self.ramp_rows == 0).then_some(chosen)
    }

    pub fn scores(&self, words: &'static Words) -> LinkScores<'_> {
        LinkScores::under_budget(&self.score, self.cut_off, words)
    }
}

fn batches_between_choices(wiring: &Wiring<'_>) -> u64 {
    wiring
        .settings
        .rewire_every
        .unwrap_or_else(|| wiring.batches_between(MOST_BATCHES_BETWEEN_CHOICES))
}

/// For `Words::update_numbers`.
pub fn update_numbers(update: &ScoreUpdate<'_>) -> String {
    let (before, after) = (signed(update.before), signed(update.after));
    if update.before == update.after {
        format!("No scoring is due in this batch, so it stays {before}")
    } else {
        format!("The score goes from {before} to {after}")
    }
}

/// For `Words::why_switched`.
pub fn why_switched(
    &Switch {
        added,
        weight,
        score,
        line,
        ..
    }: &Switch,
) -> String {
    let side = if added { "above" } else { "below" };
    format!(
        "Its weight, {weight:+.3}, gave it a score of {score:.4}, {side} the budget's cut-off of {line:.4}."
    )
}
