//! Random numbers addressed by position instead of drawn in sequence.
//!
//! What a unit of a chain draws depends only on a key, so it is the same whichever thread samples
//! it, and a checkpoint needs no generator state.

use fearless_simd::prelude::*;
use fearless_simd::u32x16;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

use super::lanes::LANES;
use super::shorts::Shorts;

const GOLDEN_64: u64 = 0x9e37_79b9_7f4a_7c15;
const GOLDEN_32: u32 = 0x9e37_79b9;
/// The multipliers of Wellons's 32-bit hash.
const MIXERS: [u32; 2] = [0x21f0_aaad, 0x735a_2d97];

/// The key of a random stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RandomStream(u64);

impl RandomStream {
    pub fn new(seed: u64) -> Self {
        Self(0).branch(seed)
    }

    /// Derives an independent stream for each `index`. Its key is output number `index` of SplitMix64.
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

    /// A number in (0, 1) for each row and column.
    pub fn uniform(self, row: usize, column: usize) -> f64 {
        let word = self
            .branch((row as u64) << 24 | (column / 64) as u64)
            .word(column % 64);
        f64::from(word >> 1 | 1) / 2_147_483_648.0
    }

    /// A standard normal number for each row and column, by Box and Muller's method.
    pub fn normal(self, row: usize, column: usize) -> f64 {
        let [radius, turn] = [0, 1].map(|part| self.branch(part).uniform(row, column));
        libm::sqrt(-2.0 * libm::log(radius)) * libm::cos(std::f64::consts::TAU * turn)
    }

    /// Like `normal`, but quicker and in single precision.
    pub fn quick_normal(self, row: usize, column: usize) -> f32 {
        const PER_STEP: f32 = 1.0 / (1 << 24) as f32;
        let bits = self.branch((row as u64) << 32 | column as u64 | 1 << 63).0;
        let [radius, turn] =
            [(bits >> 40) + 1, bits & 0xff_ffff].map(|steps| steps as f32 * PER_STEP);
        (-2.0 * libm::logf(radius)).sqrt() * libm::cosf(std::f32::consts::TAU * turn)
    }

    /// Gumbel noise. Adding it to log weights and taking the largest draws an option in proportion to its weight.
    pub fn gumbel(self, row: usize, column: usize) -> f64 {
        -libm::log(-libm::log(self.uniform(row, column)))
    }

    /// The number in (0, 1) that `unit` of `chain` draws when it is sampled. Its first 16 bits are cheap, and nearly
    /// always decide the unit's state. The next 31 bits resolve rare events.
    pub fn draw(self, chain: usize, unit: usize) -> f64 {
        let stream = self.branch(chain as u64);
        let word = stream.word(unit / 2);
        let coarse = ((word ^ word >> 15) >> (16 * (unit % 2))) as i16;
        (f64::from(coarse) + 32_768.0 + stream.uniform(0, unit)) / 65_536.0
    }

    fn word(self, index: usize) -> u32 {
        let x = GOLDEN_32
            .wrapping_mul(index as u32)
            .wrapping_add(self.0 as u32);
        let x = (x ^ x >> 16).wrapping_mul(MIXERS[0]);
        (x ^ x >> 15 ^ (self.0 >> 32) as u32).wrapping_mul(MIXERS[1])
    }

    #[inline(always)]
    pub(super) fn coarse_draws<S: Simd>(self, simd: S, chain: usize) -> CoarseDraws<S> {
        let key = self.branch(chain as u64).0;
        CoarseDraws {
            counters: u32x16::from_fn(simd, |lane| GOLDEN_32.wrapping_mul(lane as u32))
                + key as u32,
            key: u32x16::splat(simd, (key >> 32) as u32),
        }
    }

    /// The coarse draws of the first 16 units of two chains.
    #[inline(always)]
    pub(super) fn coarse_draws_of_pair<S: Simd>(self, simd: S, chains: [usize; 2]) -> Shorts<S> {
        let (first, second) = (
            self.coarse_draws(simd, chains[0]),
            self.coarse_draws(simd, chains[1]),
        );
        let mut both = CoarseDraws {
            counters: first.counters.split().0.combine(second.counters.split().0),
            key: first.key.split().0.combine(second.key.split().0),
        };
        both.take()
    }
}

/// `⌊2¹⁶·draw⌋ − 2¹⁵` for the units of one chain, in order.
pub(super) struct CoarseDraws<S: Simd> {
    counters: u32x16<S>,
    key: u32x16<S>,
}

impl<S: Simd> CoarseDraws<S> {
    #[inline(always)]
    pub fn take(&mut self) -> Shorts<S> {
        let x = self.counters;
        self.counters += GOLDEN_32.wrapping_mul(LANES as u32);
        let x = (x ^ (x >> 16)) * MIXERS[0];
        let x = (x ^ (x >> 15) ^ self.key) * MIXERS[1];
        (x ^ (x >> 15)).bitcast()
    }
}
