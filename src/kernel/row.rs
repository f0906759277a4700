//! The two forms of 64 acting weights: `f32`, and 16-bit fixed point.
//!
//! Adding rows is bound by the cache, so rows of half the size add about twice as fast.

use fearless_simd::{f32x4, prelude::*, u32x4, u32x16};

use super::grid::{Cell, TILE, Tile};
use super::lanes::{Floats, LANES};

pub(super) trait Row: Copy + Send + Sync {
    const EMPTY: Self;
    /// Running totals of one tile, kept in registers.
    type Total<S: Simd>;

    fn encode<S: Simd, const N: usize>(&mut self, values: [Floats<S>; 4]);
    fn decode<S: Simd>(&self, simd: S, quarter: usize) -> Floats<S>;
    fn no_total<S: Simd>(simd: S) -> Self::Total<S>;
    /// `total += plus − minus`.
    fn add<S: Simd, const N: usize>(simd: S, total: &mut Self::Total<S>, plus: &Self, minus: &Self);
    /// `total += first + second`. Call `before_pairs` first.
    fn add_both<S: Simd, const N: usize>(
        simd: S,
        total: &mut Self::Total<S>,
        first: &Self,
        second: &Self,
    );
    /// The total from which this many calls of `add_both` give the right sum.
    fn before_pairs<S: Simd>(simd: S, pairs: usize) -> Self::Total<S>;
    fn add_total_to<S: Simd, const N: usize>(simd: S, total: Self::Total<S>, sum: &mut Tile);
    /// Transposes at least the first `rows` × `columns` of a square of weights.
    fn transpose<S: Simd>(
        simd: S,
        from: &[Self; TILE],
        to: &mut [Self; TILE],
        rows: usize,
        columns: usize,
    );
}

impl Row for Tile {
    const EMPTY: Self = Self::ZERO;
    type Total<S: Simd> = [Floats<S>; 4];

    #[inline(always)]
    fn encode<S: Simd, const N: usize>(&mut self, values: [Floats<S>; 4]) {
        for (quarter, &value) in values[..N].iter().enumerate() {
            self.store(quarter, value);
        }
    }

    #[inline(always)]
    fn decode<S: Simd>(&self, simd: S, quarter: usize) -> Floats<S> {
        self.load(simd, quarter)
    }

    #[inline(always)]
    fn no_total<S: Simd>(simd: S) -> Self::Total<S> {
        [Floats::splat(simd, 0.0); 4]
    }

    #[inline(always)]
    fn add<S: Simd, const N: usize>(
        simd: S,
        total: &mut Self::Total<S>,
        plus: &Self,
        minus: &Self,
    ) {
        for (quarter, total) in total[..N].iter_mut().enumerate() {
            *total += plus.load(simd, quarter) - minus.load(simd, quarter);
        }
    }

    #[inline(always)]
    fn add_both<S: Simd, const N: usize>(
        simd: S,
        total: &mut Self::Total<S>,
        first: &Self,
        second: &Self,
    ) {
        for (quarter, total) in total[..N].iter_mut().enumerate() {
            *total += first.load(simd, quarter) + second.load(simd, quarter);
        }
    }

    #[inline(always)]
    fn before_pairs<S: Simd>(simd: S, _: usize) -> Self::Total<S> {
        Self::no_total(simd)
    }

    #[inline(always)]
    fn add_total_to<S: Simd, const N: usize>(simd: S, total: Self::Total<S>, sum: &mut Tile) {
        for (quarter, &total) in total[..N].iter().enumerate() {
            sum.store(quarter, sum.load(simd, quarter) + total);
        }
    }

    #[inline(always)]
    fn transpose<S: Simd>(
        simd: S,
        from: &[Self; TILE],
        to: &mut [Self; TILE],
        rows: usize,
        columns: usize,
    ) {
        for row in (0..rows.min(TILE)).step_by(4) {
            for column in (0..columns.min(TILE)).step_by(4) {
                let mut square = [u32x4::splat(simd, 0); 4];
                for (k, line) in square.iter_mut().enumerate() {
                    *line = f32x4::from_slice(simd, &from[row + k].0[column..][..4]).to_bits();
                }
                for (k, line) in transpose_4x4(square).into_iter().enumerate() {
                    f32x4::from_bits(line).store_slice(&mut to[column + k].0[row..][..4]);
                }
            }
        }
    }
}

/// Weights in steps of 2⁻¹¹, each offset by 2¹⁵ to be unsigned. Word `16g + k` holds column
/// `32g + k` in its low half and column `32g + 16 + k` in its high half.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct Packed([u32; TILE / 2]);

impl Packed {
    /// Every weight must be smaller than this.
    pub const LIMIT: f32 = 15.99;
    const STEPS: f32 = 2048.0;
    const OFFSET: f32 = 32_768.0;

    #[inline(always)]
    fn words<S: Simd>(&self, simd: S, group: usize) -> u32x16<S> {
        u32x16::from_slice(simd, &self.0[group * LANES..][..LANES])
    }

    /// The weight's 16 bits in the low half of each lane; the high half is to be ignored.
    #[inline(always)]
    fn quantize<S: Simd>(weights: Floats<S>) -> u32x16<S> {
        // Adding 2²³ rounds to an integer and leaves it in the low bits.
        weights
            .mul_add(Self::STEPS, 8_388_608.0 + Self::OFFSET)
            .to_bits()
    }
}

impl Row for Packed {
    const EMPTY: Self = Self([0x8000_8000; TILE / 2]);
    /// For each group, the total of whole words and the total of their high halves. The offsets
    /// cancel, since rows are added and subtracted in pairs.
    type Total<S: Simd> = [[u32x16<S>; 2]; 2];

    #[inline(always)]
    fn encode<S: Simd, const N: usize>(&mut self, values: [Floats<S>; 4]) {
        for group in 0..N.div_ceil(2) {
            let (low, high) = (
                Self::quantize(values[2 * group]),
                Self::quantize(values[2 * group + 1]),
            );
            ((low & 0xffff) | (high << 16)).store_slice(&mut self.0[group * LANES..][..LANES]);
        }
    }

    #[inline(always)]
    fn decode<S: Simd>(&self, simd: S, quarter: usize) -> Floats<S> {
        let words = self.words(simd, quarter / 2);
        let half = if quarter.is_multiple_of(2) {
            words & 0xffff
        } else {
            words >> 16
        };
        half.cast_signed()
            .to_float::<Floats<S>>()
            .mul_add(1.0 / Self::STEPS, -Self::OFFSET / Self::STEPS)
    }

    #[inline(always)]
    fn no_total<S: Simd>(simd: S) -> Self::Total<S> {
        [[u32x16::splat(simd, 0); 2]; 2]
    }

    #[inline(always)]
    fn add<S: Simd, const N: usize>(
        simd: S,
        total: &mut Self::Total<S>,
        plus: &Self,
        minus: &Self,
    ) {
        for (group, [whole, high]) in total[..N.div_ceil(2)].iter_mut().enumerate() {
            let (plus, minus) = (plus.words(simd, group), minus.words(simd, group));
            *whole += plus - minus;
            *high += (plus >> 16) - (minus >> 16);
        }
    }

    #[inline(always)]
    fn add_both<S: Simd, const N: usize>(
        simd: S,
        total: &mut Self::Total<S>,
        first: &Self,
        second: &Self,
    ) {
        for (group, [whole, high]) in total[..N.div_ceil(2)].iter_mut().enumerate() {
            let (first, second) = (first.words(simd, group), second.words(simd, group));
            *whole += first + second;
            *high += (first >> 16) + (second >> 16);
        }
    }

    #[inline(always)]
    fn before_pairs<S: Simd>(simd: S, pairs: usize) -> Self::Total<S> {
        let (minus_rows, offsets) = ((2 * pairs as u32).wrapping_neg(), Self::EMPTY.0[0]);
        [[
            u32x16::splat(simd, minus_rows.wrapping_mul(offsets)),
            u32x16::splat(simd, minus_rows.wrapping_mul(offsets >> 16)),
        ]; 2]
    }

    #[inline(always)]
    fn add_total_to<S: Simd, const N: usize>(simd: S, total: Self::Total<S>, sum: &mut Tile) {
        for quarter in 0..N {
            let [whole, high] = total[quarter / 2];
            let steps = if quarter.is_multiple_of(2) {
                whole - (high << 16)
            } else {
                high
            };
            let steps: Floats<S> = steps.cast_signed().to_float();
            sum.store(
                quarter,
                steps.mul_add(1.0 / Self::STEPS, sum.load(simd, quarter)),
            );
        }
    }

    #[inline(always)]
    fn transpose<S: Simd>(simd: S, from: &[Self; TILE], to: &mut [Self; TILE], _: usize, _: usize) {
        // Words `4q..4q + 4` hold the four columns from this one, and the four that are 16 further.
        const FIRST_COLUMN: [usize; 8] = [0, 4, 8, 12, 32, 36, 40, 44];
        for (to_quad, row) in FIRST_COLUMN.into_iter().enumerate() {
            for (from_quad, column) in FIRST_COLUMN.into_iter().enumerate() {
                let (mut low, mut high) = ([u32x4::splat(simd, 0); 4], [u32x4::splat(simd, 0); 4]);
                for k in 0..4 {
                    let near = u32x4::from_slice(simd, &from[row + k].0[4 * from_quad..][..4]);
                    let far =
                        u32x4::from_slice(simd, &from[row + LANES + k].0[4 * from_quad..][..4]);
                    low[k] = (near & 0xffff) | (far << 16);
                    high[k] = (near >> 16) | (far & 0xffff_0000);
                }
                let (low, high) = (transpose_4x4(low), transpose_4x4(high));
                for k in 0..4 {
                    low[k].store_slice(&mut to[column + k].0[4 * to_quad..][..4]);
                    high[k].store_slice(&mut to[column + LANES + k].0[4 * to_quad..][..4]);
                }
            }
        }
    }
}

#[inline(always)]
fn transpose_4x4<S: Simd>([a, b, c, d]: [u32x4<S>; 4]) -> [u32x4<S>; 4] {
    let ((ac_low, ac_high), (bd_low, bd_high)) = (a.interleave(c), b.interleave(d));
    let ((first, second), (third, fourth)) =
        (ac_low.interleave(bd_low), ac_high.interleave(bd_high));
    [first, second, third, fourth]
}
