//! Random numbers addressed by position instead of drawn in sequence.
//!
//! What a unit of a chain draws depends only on a key, so it is the same whichever thread samples
//! it, and a checkpoint needs no generator state.

use fearless_simd::{prelude::*, u32x16};
use rand::{SeedableRng, rngs::Xoshiro256PlusPlus};

use super::lanes::{Floats, LANES};

const GOLDEN_64: u64 = 0x9e37_79b9_7f4a_7c15;
const GOLDEN_32: u32 = 0x9e37_79b9;

/// Draws are odd numbers below this.
pub(super) const DRAW_RANGE: f32 = 2_147_483_648.0;

const LANE_OFFSETS: [u32; 64] = {
    let mut offsets = [0; 64];
    let mut lane = 0;
    while lane < 64 {
        offsets[lane] = GOLDEN_32.wrapping_mul(lane as u32);
        lane += 1;
    }
    offsets
};

/// The key of a random stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RandomStream(u64);

impl RandomStream {
    pub fn new(seed: u64) -> Self {
        Self(0).branch(seed)
    }

    /// An independent stream for each `index`: that output of SplitMix64.
    #[inline(always)]
    pub fn branch(self, index: u64) -> Self {
        let mut z = self
            .0
            .wrapping_add(GOLDEN_64.wrapping_mul(index.wrapping_add(1)));
        z = (z ^ z >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        Self(z ^ z >> 31)
    }

    /// An ordinary generator, for work outside the inner loops.
    pub fn rng(self) -> Xoshiro256PlusPlus {
        Xoshiro256PlusPlus::seed_from_u64(self.0)
    }

    #[inline(always)]
    pub(super) fn for_tile(self, chain: usize, tile: usize) -> Self {
        self.branch((chain as u64) << 24 | tile as u64)
    }

    /// The number in (0, 1) that `unit` of `chain` draws.
    pub fn uniform(self, chain: usize, unit: usize) -> f64 {
        let key = self.for_tile(chain, unit / 64).0;
        let mut x = LANE_OFFSETS[unit % 64].wrapping_add(key as u32);
        x = (x ^ x >> 16).wrapping_mul(0x21f0_aaad);
        x = (x ^ x >> 15 ^ (key >> 32) as u32).wrapping_mul(0x735a_2d97);
        f64::from(x >> 1 | 1) / f64::from(DRAW_RANGE)
    }

    /// `uniform` for 16 units of a tile, times `DRAW_RANGE`.
    #[inline(always)]
    pub(super) fn draws<S: Simd>(self, simd: S, quarter: usize) -> Floats<S> {
        let mut x =
            u32x16::from_slice(simd, &LANE_OFFSETS[quarter * LANES..][..LANES]) + self.0 as u32;
        x = (x ^ (x >> 16)) * 0x21f0_aaad;
        x = (x ^ (x >> 15) ^ (self.0 >> 32) as u32) * 0x735a_2d97;
        ((x >> 1) | 1).cast_signed().to_float()
    }
}
