//! Choosing the links with the best scores.

use super::rule::LinkScores;
use crate::kernel::{Grid, Mask, links_in_memory_order};

/// Sets `mask` to exactly the `keep` best-scoring links to the first `pixels` visible units, and returns the lowest
/// score kept. No score may be NaN. Among equal scores, the links that come first in memory win.
pub fn keep_best(scores: &Grid, keep: usize, pixels: usize, mask: &mut Mask) -> f32 {
    let links = || links_in_memory_order(scores.hidden(), pixels);
    let mut ranked = Vec::with_capacity(scores.hidden() * pixels);
    // Integers sort faster than floats.
    let rank = |unit: usize, pixel: usize| in_float_order(scores.get(unit, pixel).to_bits() as i32);
    links().for_each(|(unit, pixel)| ranked.push(rank(unit, pixel)));
    let last_kept = ranked.len() - keep.max(1);
    let (_, &mut cut_off, above) = ranked.select_nth_unstable(last_kept);
    let mut ties_wanted = keep - above.iter().filter(|&&score| score > cut_off).count();
    links().for_each(|(unit, pixel)| {
        let score = rank(unit, pixel);
        let wins_tie = score == cut_off && ties_wanted > 0;
        ties_wanted -= usize::from(wins_tie);
        mask.set(unit, pixel, score > cut_off || wins_tie);
    });
    f32::from_bits(in_float_order(cut_off) as u32)
}

/// Turns a float's bits into an integer that sorts as the float does, and back.
#[inline]
fn in_float_order(bits: i32) -> i32 {
    bits ^ (bits >> 31 & i32::MAX)
}

/// Replaces the scores that cannot be ranked or plotted by values just beyond the others. From the lowest up, the order
/// is: links that `candidates` lacks, NaN, minus infinity, the ordinary scores, and infinity.
pub fn make_rankable(scores: &mut Grid, pixels: usize, candidates: Option<&Mask>) {
    /// A score of this size or more counts as infinite, so that differences of scores stay finite.
    const HUGE: f32 = 1e36;
    let links = links_in_memory_order(scores.hidden(), pixels);
    let (mut low, mut high, mut are_all_ordinary) = (0f32, 0f32, true);
    for score in scores.values_mut() {
        // This turns −0 into 0, so that the two rank alike.
        *score += 0.0;
        let is_ordinary = score.abs() < HUGE;
        are_all_ordinary &= is_ordinary;
        low = if is_ordinary && *score < low {
            *score
        } else {
            low
        };
        high = if is_ordinary && *score > high {
            *score
        } else {
            high
        };
    }
    if are_all_ordinary && candidates.is_none() {
        return;
    }
    let step = ((high - low) / 100.0).max(1e-30);
    links.for_each(|(unit, pixel)| {
        let score = match scores.get(unit, pixel) {
            _ if candidates.is_some_and(|mask| !mask.get(unit, pixel)) => low - 3.0 * step,
            score if score.is_nan() => low - 2.0 * step,
            score => score.clamp(low - step, high + step),
        };
        scores.set(unit, pixel, score);
    });
}

/// The ends of a scale that holds the cut-off, and all the scores but the lowest and the highest hundredth.
pub fn usual_range(scores: LinkScores<'_>, pixels: usize) -> [f32; 2] {
    const SAMPLED_LINKS: usize = 2000;
    let LinkScores { values, line, .. } = scores;
    let links = values.hidden() * pixels;
    let sampled = (0..links).step_by((links / SAMPLED_LINKS) | 1);
    let mut sample = Vec::from_iter(sampled.map(|link| values.get(link / pixels, link % pixels)));
    sample.sort_unstable_by(f32::total_cmp);
    let (outer, last) = (sample.len() / 100, sample.len() - 1);
    let (low, high) = (
        sample[outer].min(line) + 0.0,
        sample[last - outer].max(line) + 0.0,
    );
    if low < high {
        [low, high]
    } else {
        [low, high + high.abs().max(1.0)]
    }
}
