//! From a layer's summed weights to probabilities, samples and softplus.

use std::f32::consts::LOG2_E;

use fearless_simd::{dispatch, mask32x16, prelude::*};

use super::bits::{BitRows, low_bits};
use super::grid::{Matrix, TILE, Tile, Vector};
use super::lanes::{Floats, Isa, LANES, with_quarters};
use super::random::{DRAW_RANGE, RandomStream};

pub fn sigmoid(input: f64) -> f64 {
    1.0 / (1.0 + (-input).exp())
}

pub fn softplus(input: f64) -> f64 {
    input.max(0.0) + (-input.abs()).exp().ln_1p()
}

/// A unit's input is `gain · sum + bias_gain · bias`. The gains are 1 except while annealing.
#[derive(Clone, Copy)]
pub struct Activation<'a> {
    pub isa: Isa,
    pub bias: &'a Vector,
    pub gain: f32,
    pub bias_gain: f32,
}

impl<'a> Activation<'a> {
    pub fn new(isa: Isa, bias: &'a Vector) -> Self {
        Self {
            isa,
            bias,
            gain: 1.0,
            bias_gain: 1.0,
        }
    }

    /// Row `c` of `states` is sampled with the draws of chain `first_chain + c`.
    pub fn sample(
        &self,
        sums: &Matrix,
        stream: RandomStream,
        first_chain: usize,
        states: &mut BitRows,
    ) {
        dispatch!(self.isa.0, simd => for tile in 0..self.bias.tiles.len() {
            with_quarters!(sums.units() - tile * TILE, N => {
                self.sample_tile::<_, N>(simd, tile, sums, stream, first_chain, states)
            });
        });
    }

    pub fn probabilities(&self, sums: &Matrix, out: &mut Matrix) {
        out.resize(sums.rows());
        dispatch!(self.isa.0, simd => for tile in 0..self.bias.tiles.len() {
            with_quarters!(sums.units() - tile * TILE, N => self.sigmoid_tile::<_, N>(simd, tile, sums, out));
        });
    }

    /// Σ softplus(input) over the units of one row.
    pub fn softplus_sum(&self, sums: &Matrix, row: usize) -> f64 {
        let sums = &sums.tiles[row * sums.stride..][..self.bias.tiles.len()];
        dispatch!(self.isa.0, simd => self.softplus_row(simd, sums))
    }

    /// The bias term of `−input · log₂e`, the exponent of the odds against a unit.
    #[inline(always)]
    fn scaled_bias<S: Simd, const N: usize>(&self, simd: S, tile: usize) -> [Floats<S>; N] {
        let mut bias = [Floats::splat(simd, 0.0); N];
        for (quarter, bias) in bias.iter_mut().enumerate() {
            *bias = self.bias.tiles[tile].load(simd, quarter) * (-LOG2_E * self.bias_gain);
        }
        bias
    }

    #[inline(always)]
    fn sample_tile<S: Simd, const N: usize>(
        &self,
        simd: S,
        tile: usize,
        sums: &Matrix,
        stream: RandomStream,
        first_chain: usize,
        states: &mut BitRows,
    ) {
        let bias = self.scaled_bias::<S, N>(simd, tile);
        let (gain, real_units) = (-LOG2_E * self.gain, low_bits(sums.units() - tile * TILE));
        let (stride, words) = (states.stride(), states.words_mut());
        let mut chain = 0;
        while chain * stride < words.len() {
            let sum = &sums.tiles[chain * sums.stride + tile];
            let stream = stream.for_tile(first_chain + chain, tile);
            let mut word = 0;
            for (quarter, &bias) in bias.iter().enumerate() {
                // u < 1 / (1 + odds), without the division.
                let odds = exp2(sum.load(simd, quarter).mul_add(gain, bias));
                let draw = stream.draws(simd, quarter);
                word |=
                    draw.mul_add(odds, draw).simd_le(DRAW_RANGE).to_bitmask() << (quarter * LANES);
            }
            words[chain * stride + tile] = word & real_units;
            chain += 1;
        }
    }

    #[inline(always)]
    fn sigmoid_tile<S: Simd, const N: usize>(
        &self,
        simd: S,
        tile: usize,
        sums: &Matrix,
        out: &mut Matrix,
    ) {
        let bias = self.scaled_bias::<S, N>(simd, tile);
        // A numerator of zero keeps the padding, and so its gradient, at zero.
        let mut numerator = [Floats::splat(simd, 0.0); N];
        for (quarter, numerator) in numerator.iter_mut().enumerate() {
            let real_units = low_bits(sums.units() - tile * TILE) >> (quarter * LANES);
            *numerator = mask32x16::from_bitmask(simd, real_units)
                .select(Floats::splat(simd, 1.0), *numerator);
        }
        for index in (tile..sums.tiles.len()).step_by(sums.stride) {
            for quarter in 0..N {
                let odds = exp2(
                    sums.tiles[index]
                        .load(simd, quarter)
                        .mul_add(-LOG2_E * self.gain, bias[quarter]),
                );
                out.tiles[index].store(quarter, numerator[quarter] / (odds + 1.0));
            }
        }
    }

    /// softplus(z) = max(z, 0) + ln(1 + e^−|z|), and the logarithms add up as one logarithm of a product.
    #[inline(always)]
    fn softplus_row<S: Simd>(&self, simd: S, sums: &[Tile]) -> f64 {
        // Each factor is at most 2, so 512 of them fit an f64.
        const TILES_PER_PRODUCT: usize = 512 / TILE;
        let mut units_left = self.bias.len();
        let mut total = 0.0;
        for (sums, biases) in sums
            .chunks(TILES_PER_PRODUCT)
            .zip(self.bias.tiles.chunks(TILES_PER_PRODUCT))
        {
            let (mut linear, mut product) = (Floats::splat(simd, 0.0), Floats::splat(simd, 1.0));
            for (sum, bias) in sums.iter().zip(biases) {
                for quarter in 0..units_left.div_ceil(LANES).min(TILE / LANES) {
                    let mut input = sum
                        .load(simd, quarter)
                        .mul_add(self.gain, bias.load(simd, quarter) * self.bias_gain);
                    if units_left < LANES {
                        let real_units = mask32x16::from_bitmask(simd, low_bits(units_left));
                        input = real_units.select(input, Floats::splat(simd, f32::MIN));
                    }
                    linear += input.max(0.0);
                    product = product.mul_add(exp2(input.abs() * -LOG2_E), product);
                    units_left = units_left.saturating_sub(LANES);
                }
            }
            let mut whole_product = 1.0;
            for lane in 0..LANES {
                total += f64::from(linear[lane]);
                whole_product *= f64::from(product[lane]);
            }
            total += whole_product.ln();
        }
        total
    }
}

/// 2^x within 3 parts in a million. The clamp is far outside what a draw can resolve, and keeps
/// products of these away from subnormal numbers, which are slow.
#[inline(always)]
fn exp2<S: Simd>(x: Floats<S>) -> Floats<S> {
    // Adding 1.5·2²³ rounds to an integer and leaves it in the low bits.
    const ROUND: f32 = 12_582_912.0;
    let x = x.max(-60.0).min(60.0);
    let shifted = x + ROUND;
    let fraction = x - (shifted - ROUND);
    let power = fraction
        .mul_add(0.009_582_854, 0.055_906_43)
        .mul_add(fraction, 0.240_240_99)
        .mul_add(fraction, 0.693_124_2)
        .mul_add(fraction, 1.0);
    Floats::from_bits(power.to_bits() + (shifted.to_bits() << 23))
}
