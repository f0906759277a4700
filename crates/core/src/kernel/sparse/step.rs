//! One layer's sums, link by link. A link adds its weight in the chains where its other end is on.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, mask16x32};

use super::lists::{BURST, Lists};
use crate::kernel::bits::{BitRows, transpose_square};
use crate::kernel::fill::transpose_shorts;
use crate::kernel::grid::TILE;
use crate::kernel::lanes::{Isa, Line};
use crate::kernel::shorts::{SHORTS, Shorts};
use crate::kernel::sums::Totals;
use crate::kernel::table::{LARGEST_BLOCK, Table};

/// A line for each source unit of a block. A lane's highest bit is the unit's state in one chain, and its lowest bit
/// is the state in the chain 32 places later. With two chains in a lane, a block nearly fits in the L1 cache.
#[derive(Clone, Default)]
pub(in crate::kernel) struct StateLanes(Vec<Line>);

/// What one layer's sums are computed from.
#[derive(Clone, Copy)]
pub(super) struct Step<'a> {
    pub lists: &'a Lists,
    pub weights: &'a [i16],
    pub states: &'a BitRows,
}

impl Step<'_> {
    /// Writes `totals` in the shape that adding the rows of `table` gives them.
    pub fn sum(self, isa: Isa, table: &Table, lanes: &mut StateLanes, totals: &mut Totals) {
        let chains = self.states.len();
        totals.shape_for(table, chains.next_multiple_of(SHORTS));
        lanes.0.resize(LARGEST_BLOCK, Line::ZERO);
        dispatch!(isa.0, simd => for first_chain in (0..chains).step_by(2 * SHORTS) {
            if chains - first_chain > SHORTS {
                self.sum_chains::<_, 2>(simd, first_chain, &mut lanes.0, totals);
            } else {
                self.sum_chains::<_, 1>(simd, first_chain, &mut lanes.0, totals);
            }
        });
    }

    /// Computes the totals of `N` times 32 chains.
    #[inline(always)]
    fn sum_chains<S: Simd, const N: usize>(
        self,
        simd: S,
        first_chain: usize,
        lanes: &mut [Line],
        totals: &mut Totals,
    ) {
        let Self { lists, states, .. } = self;
        let sources = lists.sources.as_chunks::<BURST>().0;
        let weights = &self.weights.as_chunks::<BURST>().0[..sources.len()];
        let (block_tiles, chain_stride) = (lists.block_size / TILE, totals.blocks * totals.width);
        let mut squares = [[Line::ZERO; SHORTS]; N];
        for block in 0..totals.blocks {
            let tiles = block * block_tiles..states.stride().min((block + 1) * block_tiles);
            spread(simd, states, first_chain, tiles, lanes);
            for line in 0..totals.width {
                for place in 0..SHORTS {
                    let entries = lists.get(block, line * SHORTS + place).entries;
                    let bursts = entries.start / BURST..entries.end.div_ceil(BURST);
                    let sums = add_links(simd, &sources[bursts.clone()], &weights[bursts], lanes);
                    for (square, sums) in squares.iter_mut().zip(sums) {
                        square[place].store(sums);
                    }
                }
                for (group, square) in squares.iter().enumerate() {
                    let first =
                        (first_chain + group * SHORTS) * chain_stride + block * totals.width + line;
                    transpose_shorts(
                        simd,
                        (square, 1),
                        (&mut totals.lines[first..], chain_stride),
                    );
                }
            }
        }
    }
}

/// Writes the line of each source unit of these tiles, as [`StateLanes`] describes it.
#[inline(always)]
fn spread<S: Simd>(
    simd: S,
    states: &BitRows,
    first_chain: usize,
    tiles: Range<usize>,
    lanes: &mut [Line],
) {
    let off = Shorts::splat(simd, 0);
    for (tile, lanes) in tiles.zip(lanes.chunks_mut(TILE)) {
        let mut square = [0; TILE];
        for (word, chain) in square.iter_mut().zip(first_chain..states.len()) {
            *word = states.row(chain)[tile];
        }
        transpose_square(&mut square);
        for (line, chains) in lanes.iter_mut().zip(square) {
            let first = mask16x32::from_bitmask(simd, chains).select(off | i16::MIN, off);
            let second = mask16x32::from_bitmask(simd, chains >> SHORTS).select(off | 1, off);
            line.store(first | second);
        }
    }
}

/// One target unit's sum in the first 32 chains, and in the second 32.
#[inline(always)]
fn add_links<S: Simd>(
    simd: S,
    sources: &[[u16; BURST]],
    weights: &[[i16; BURST]],
    lanes: &[Line],
) -> [Shorts<S>; 2] {
    let [mut first, mut second] = [Shorts::splat(simd, 0); 2];
    for (sources, weights) in sources.iter().zip(weights) {
        for (&source, weight) in sources.iter().zip(weights) {
            let weight = Shorts::splat(simd, *weight);
            let states: Shorts<S> = lanes[usize::from(source)].load(simd);
            first += (states >> 15) & weight;
            second += states * weight;
        }
    }
    // The highest bits have added 2¹⁵ times `first` to `second`.
    [first, second - (first << 15)]
}
