//! The sums of all 16 subsets of each burst's four weights.
//!
//! The states of a burst's four sources in one chain are the number of a subset. One byte shuffle looks that number up
//! for 32 chains, which is about twice as fast as adding each weight where its source is on.

use fearless_simd::prelude::*;
use fearless_simd::{i32x16, u8x64, u16x32};

use super::lists::BURST;
use crate::kernel::lanes::Line;

/// One byte of each subset's sum. Bit `k` of a subset's number stands for the burst's link `k`.
pub(super) type ByteTable = [u8; 1 << BURST];

/// The sums of all bursts of one direction's lists. A line holds four bursts.
#[derive(Clone, Default)]
pub(super) struct SubsetSums {
    low: Vec<Line>,
    high: Vec<Line>,
}

impl SubsetSums {
    /// Makes room for this many lines, and returns the low and the high bytes of each.
    #[inline(always)]
    pub fn lines(&mut self, count: usize) -> impl Iterator<Item = (&mut Line, &mut Line)> {
        self.low.resize(count, Line::ZERO);
        self.high.resize(count, Line::ZERO);
        self.low.iter_mut().zip(&mut self.high)
    }

    /// The low bytes of each burst, and the high bytes.
    #[inline(always)]
    pub fn bytes(&self) -> [&[ByteTable]; 2] {
        [
            bytemuck::cast_slice(&self.low),
            bytemuck::cast_slice(&self.high),
        ]
    }

    pub fn weight(&self, entry: usize) -> i16 {
        i16::from_le_bytes(
            self.bytes()
                .map(|bytes| bytes[entry / BURST][1 << (entry % BURST)]),
        )
    }
}

/// For each link of a burst, the shuffle that puts its weight in the lanes of the even subsets that have it, and zero
/// in the others. The odd subsets are the even ones with link 0 added, so that link is put in every lane.
pub(super) struct Shuffles<S: Simd>([u8x64<S>; BURST]);

impl<S: Simd> Shuffles<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        /// `write` clears the high half of each weight, so this byte is always zero.
        const ZERO_BYTE: usize = 2;
        let mut places = [[0; 64]; BURST];
        for (link, places) in places.iter_mut().enumerate() {
            for (byte, place) in places.iter_mut().enumerate() {
                let has_link = ((byte % 16) | 1) & (1 << link) != 0;
                *place = if has_link {
                    4 * link + byte % 2
                } else {
                    ZERO_BYTE
                } as u8;
            }
        }
        // The compiler would replace a known shuffle by several slower instructions.
        let [a, b, c, d] = std::hint::black_box(&places);
        Self([
            u8x64::load_array_ref(simd, a),
            u8x64::load_array_ref(simd, b),
            u8x64::load_array_ref(simd, c),
            u8x64::load_array_ref(simd, d),
        ])
    }

    /// Writes the sums of four bursts. Only the low 16 bits of each weight count.
    #[inline(always)]
    pub fn write(&self, weights: i32x16<S>, (low, high): (&mut Line, &mut Line)) {
        let weights: u16x32<S> = (weights & 0xffff).bitcast();
        let [first, second, third, fourth] = self.0;
        let even = weights.swizzle_dyn_within_blocks(second)
            + weights.swizzle_dyn_within_blocks(third)
            + weights.swizzle_dyn_within_blocks(fourth);
        let odd = even + weights.swizzle_dyn_within_blocks(first);
        low.store((even & 0x00ff) | (odd << 8));
        high.store((even >> 8) | (odd & 0xff00));
    }
}
