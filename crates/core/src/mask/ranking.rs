//! Choosing the links with the best scores.

use crate::kernel::{Grid, Mask, links_in_memory_order};

/// Sets `mask` to exactly the `keep` best-scoring links to the first `pixels` visible units, and returns the lowest
/// score kept. No score may be negative.
pub fn keep_best(scores: &Grid, keep: usize, pixels: usize, mask: &mut Mask) -> f32 {
    let links = || links_in_memory_order(scores.hidden(), pixels);
    let mut ranked = Vec::with_capacity(scores.hidden() * pixels);
    // Floats that are not negative sort as their bits do, which is faster.
    links().for_each(|(unit, pixel)| ranked.push(scores.get(unit, pixel).to_bits()));
    let last_kept = ranked.len() - keep.max(1);
    let (_, &mut cut_off, above) = ranked.select_nth_unstable(last_kept);
    let mut ties_wanted = keep - above.iter().filter(|&&score| score > cut_off).count();
    links().for_each(|(unit, pixel)| {
        let score = scores.get(unit, pixel).to_bits();
        let wins_tie = score == cut_off && ties_wanted > 0;
        ties_wanted -= usize::from(wins_tie);
        mask.set(unit, pixel, score > cut_off || wins_tie);
    });
    f32::from_bits(cut_off)
}
