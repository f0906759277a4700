//! The budget rule: every link learns, present or not, and only the share that matters most acts.
//!
//! ```text
//! W += α·G                          an absent link also fades a little
//! score = |w|·√(μⱼ(1 − μⱼ))         μⱼ is the pixel's mean; a present link gets a bonus
//! A ← 1 for the best D of all links
//! ```

use serde::{Deserialize, Serialize};

use crate::kernel::{Grid, Mask, Vector, links_in_memory_order};

/// An absent link loses this share of its weight each batch, for each unit of learning rate.
pub const FADE: f64 = 0.01;
/// Keeps links near the cut-off from flickering.
const PRESENT_BONUS: f32 = 1.1;
const MOST_BATCHES_BETWEEN_CHOICES: u64 = 50;
/// A short run still chooses this many times.
const FEWEST_CHOICES: u64 = 100;
/// The shares of the planned rows between which the mask thins out.
const RAMP: [f64; 2] = [0.1, 0.7];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Budget {
    /// As of the last choice.
    pub score: Grid,
    /// The lowest score that was kept.
    pub cut_off: f32,
    /// `ν`: each hidden unit's recent mean activity on the data.
    pub activity: Vector,
    pub batches: u64,
    /// The rows that the run is planned to have, or 0 if the budget holds at once.
    pub ramp_rows: u64,
    pub links_at_start: u64,
}

impl Budget {
    pub fn new(mask: &Mask, pixels: usize, ramp_rows: u64) -> Self {
        Self {
            score: Grid::zeros(mask.hidden(), mask.visible()),
            cut_off: 0.0,
            activity: vec![0.5; mask.hidden()].as_slice().into(),
            batches: 0,
            ramp_rows,
            links_at_start: mask.pixel_use(pixels).into_iter().map(u64::from).sum(),
        }
    }

    /// The share of the way that `activity` moves in this batch. It is a plain mean at first, which suits short runs.
    pub fn activity_rate(&self) -> f32 {
        (1.0 / (self.batches + 1) as f32).max(0.01)
    }

    pub fn is_due(&self, planned_batches: u64) -> bool {
        self.batches.is_multiple_of((planned_batches / FEWEST_CHOICES).clamp(1, MOST_BATCHES_BETWEEN_CHOICES))
    }

    /// The run's end has moved. A mask that has reached its budget stays there.
    pub fn replan(&mut self, rows: u64, end: u64) {
        let is_thinning = (rows as f64) < RAMP[1] * self.ramp_rows as f64;
        self.ramp_rows = if is_thinning && rows < end { end } else { 0 };
    }

    /// The links to keep after `rows`, on the way from those at the start to `wanted`.
    pub fn links_at(&self, rows: u64, wanted: f64) -> usize {
        let progress = if self.ramp_rows == 0 { 1.0 } else { rows as f64 / self.ramp_rows as f64 };
        let u = ((progress - RAMP[0]) / (RAMP[1] - RAMP[0])).clamp(0.0, 1.0);
        (wanted + (self.links_at_start as f64 - wanted) * (1.0 - u).powi(3)).round() as usize
    }

    /// Scores the links to pixels, and returns a mask of exactly the best `keep`. `means` are the pixels'.
    pub fn choose(&mut self, weights: &Grid, mask: &Mask, means: &[f32], keep: usize) -> Mask {
        let links = || links_in_memory_order(mask.hidden(), means.len());
        let spreads: Vec<f32> = means.iter().copied().map(spread).collect();
        let mut ranked = Vec::with_capacity(mask.hidden() * means.len());
        links().for_each(|(unit, pixel)| {
            let bonus = if mask.get(unit, pixel) { PRESENT_BONUS } else { 1.0 };
            let score = weights.get(unit, pixel).abs() * spreads[pixel] * bonus;
            self.score.set(unit, pixel, score);
            // Floats that are not negative sort as their bits do, which is faster.
            ranked.push(score.to_bits());
        });
        let last_kept = ranked.len() - keep.max(1);
        let (_, &mut cut_off, above) = ranked.select_nth_unstable(last_kept);
        let mut ties_wanted = keep - above.iter().filter(|&&score| score > cut_off).count();
        self.cut_off = f32::from_bits(cut_off);
        let mut chosen = mask.clone();
        links().for_each(|(unit, pixel)| {
            let score = self.score.get(unit, pixel).to_bits();
            let wins_tie = score == cut_off && ties_wanted > 0;
            ties_wanted -= usize::from(wins_tie);
            chosen.set(unit, pixel, score > cut_off || wins_tie);
        });
        chosen
    }

    /// The weight at which a painted link survives the next choice.
    pub fn painted(&self, weight: f32, mean: f32, present: bool) -> f32 {
        match spread(mean) {
            _ if !present => 0.0,
            0.0 => weight,
            spread => weight.abs().max(2.0 * self.cut_off / spread).copysign(weight),
        }
    }
}

fn spread(mean: f32) -> f32 {
    (mean * (1.0 - mean)).max(0.0).sqrt()
}
