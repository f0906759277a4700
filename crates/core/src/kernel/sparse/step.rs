//! One layer's sums, a burst of links at a time, for up to 64 chains at once.

use std::cell::RefCell;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, u8x16, u8x32, u16x16};

use super::lists::{BURST, Lists, SPACING, bursts};
use super::subset_sums::{ByteTable, SubsetSums};
use crate::kernel::bits::BitRows;
use crate::kernel::grid::TILE;
use crate::kernel::lanes::{Isa, Line};
use crate::kernel::shorts::{SHORTS, Shorts};
use crate::kernel::sums::Totals;
use crate::kernel::table::Table;
use crate::kernel::transpose::transpose_shorts;

/// One source unit's state in 64 chains, with four bits of room for each chain. Lane `l` has the chains `l`, `l + 16`,
/// `l + 32` and `l + 48`, at the bits `CHAIN_BITS`. Those of a whole block of sources fit in the L1 cache.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(32))]
struct Nibbles([u16; SPACING / 2]);

/// A byte holds a chain of the first 32 in its low half, and a chain of the second 32 in its high half.
const CHAIN_BITS: [u32; 4] = [0, 8, 4, 12];

/// Room for the states of a block of sources. It is larger than any 16-bit offset, so that no load needs a bounds check.
type Room = [Nibbles; ROOM];
const ROOM: usize = (1 << 16) / SPACING + 1;

thread_local! {
    static STATES: RefCell<Vec<Nibbles>> = RefCell::new(bytemuck::zeroed_vec(ROOM));
}

/// What one layer's sums are computed from.
#[derive(Clone, Copy)]
pub(super) struct Step<'a> {
    pub lists: &'a Lists,
    pub weights: &'a SubsetSums,
    pub states: &'a BitRows,
}

impl Step<'_> {
    /// Writes `totals` in the shape that adding the rows of `table` gives them.
    pub fn sum(self, isa: Isa, table: &Table, totals: &mut Totals) {
        let chains = self.states.len();
        totals.shape_for(table, chains.next_multiple_of(SHORTS));
        STATES.with_borrow_mut(|lanes| {
            let lanes = &mut lanes.as_chunks_mut().0[0];
            for first in (0..chains).step_by(2 * SHORTS) {
                if chains - first > SHORTS {
                    dispatch!(isa.0, simd => self.sum_chains::<_, 2>(simd, first, lanes, totals));
                } else {
                    dispatch!(isa.0, simd => self.sum_chains::<_, 1>(simd, first, lanes, totals));
                }
            }
        });
    }

    /// Computes the totals of `N` times 32 chains.
    #[inline(always)]
    fn sum_chains<S: Simd, const N: usize>(
        self,
        simd: S,
        first_chain: usize,
        lanes: &mut Room,
        totals: &mut Totals,
    ) {
        let Self { lists, states, .. } = self;
        let sources = lists.sources.as_chunks::<BURST>().0;
        let [low, high] = self.weights.bytes();
        let (low, high) = (&low[..sources.len()], &high[..sources.len()]);
        let (block_tiles, chain_stride) = (lists.block_size / TILE, totals.blocks * totals.width);
        let mut squares = [[Line::ZERO; SHORTS]; N];
        for block in 0..totals.blocks {
            let tiles = block * block_tiles..states.stride().min((block + 1) * block_tiles);
            spread(simd, states, first_chain, tiles, lanes);
            let lines = lists.of_block(block).as_chunks::<SHORTS>().0;
            for (line, entries) in lines.iter().enumerate() {
                for (place, entries) in entries.iter().enumerate() {
                    let bursts = bursts(entries);
                    let sums = add_links::<S, N>(
                        simd,
                        &sources[bursts.clone()],
                        [&low[bursts.clone()], &high[bursts]],
                        lanes,
                    );
                    for (square, sums) in squares.iter_mut().zip(sums) {
                        square[place].store(sums);
                    }
                }
                for (group, square) in squares.iter().enumerate() {
                    let first =
                        (first_chain + group * SHORTS) * chain_stride + block * totals.width + line;
                    transpose_shorts(simd, square, &mut totals.lines[first..], chain_stride);
                }
            }
        }
    }
}

/// Writes the [`Nibbles`] of each source unit of these tiles.
#[inline(always)]
fn spread<S: Simd>(
    simd: S,
    states: &BitRows,
    first_chain: usize,
    tiles: Range<usize>,
    lanes: &mut [Nibbles],
) {
    let zero = u16x16::splat(simd, 0);
    for (tile, lanes) in tiles.zip(lanes.as_chunks_mut::<TILE>().0) {
        let mut words = [0_u64; 64];
        for (word, chain) in words.iter_mut().zip(first_chain..states.len()) {
            *word = states.row(chain)[tile];
        }
        // For each 16 units and then each 16 chains, a lane for each chain and a bit for each unit.
        let mut bits = [[zero; 4]; 4];
        let parts: &[[[u16; 16]; 4]; 4] = bytemuck::cast_ref(&words);
        for (chains, [a, b, c, d]) in parts.iter().enumerate() {
            let first =
                u16x16::load_array_ref(simd, a).deinterleave(u16x16::load_array_ref(simd, b));
            let second =
                u16x16::load_array_ref(simd, c).deinterleave(u16x16::load_array_ref(simd, d));
            (bits[0][chains], bits[2][chains]) = first.0.deinterleave(second.0);
            (bits[1][chains], bits[3][chains]) = first.1.deinterleave(second.1);
        }
        for (mut bits, lanes) in bits.into_iter().zip(lanes.as_chunks_mut::<16>().0) {
            for lanes in lanes.as_chunks_mut::<4>().0 {
                let mut four_units = zero;
                for (bits, place) in bits.iter_mut().zip(CHAIN_BITS) {
                    four_units |= (*bits & 0xf) << place;
                    *bits >>= 4;
                }
                for unit in lanes {
                    (four_units & 0x1111).store_array(&mut unit.0);
                    four_units >>= 1;
                }
            }
        }
    }
}

/// One target unit's sum in each 32 chains.
#[inline(always)]
fn add_links<S: Simd, const N: usize>(
    simd: S,
    sources: &[[u16; BURST]],
    [low_bytes, high_bytes]: [&[ByteTable]; 2],
    lanes: &Room,
) -> [Shorts<S>; N] {
    // A lane holds the bytes of two chains. The low bytes are added as whole lanes, and the second chain's also alone,
    // so that no carry is lost. The high bytes may wrap round.
    let zero = u16x16::splat(simd, 0);
    let (mut both_low, mut second_low, mut high) = ([zero; N], [zero; N], [zero.to_bytes(); N]);
    let lanes: &[u8] = bytemuck::cast_slice(lanes);
    for ((sources, low_bytes), high_bytes) in sources.iter().zip(low_bytes).zip(high_bytes) {
        let mut subsets = zero;
        for &source in sources.iter().rev() {
            let states = u8x32::from_slice(simd, &lanes[source.into()..][..SPACING]);
            subsets = subsets + subsets + states.bitcast::<u16x16<S>>();
        }
        for group in 0..N {
            let of_group = (subsets >> (4 * group as u32)) & 0x0f0f;
            let low: u16x16<S> = look_up(low_bytes, of_group.to_bytes()).bitcast();
            both_low[group] += low;
            second_low[group] += low >> 8;
            high[group] += look_up(high_bytes, of_group.to_bytes());
        }
    }
    let mut sums = [Shorts::splat(simd, 0); N];
    for group in 0..N {
        let high: u16x16<S> = high[group].bitcast();
        let first = both_low[group] + ((high - second_low[group]) << 8);
        let second = second_low[group] + (high & 0xff00);
        sums[group] = first.combine(second).bitcast();
    }
    sums
}

#[inline(always)]
fn look_up<S: Simd>(bytes: &ByteTable, subsets: u8x32<S>) -> u8x32<S> {
    u8x32::block_splat(u8x16::load_array_ref(subsets.simd, bytes))
        .swizzle_dyn_within_blocks(subsets)
}
