//! The terms of a free energy: the biases of the units that are on, and softplus over the other layer.

use std::f32::consts::LOG2_E;
use std::f64::consts::LN_2;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f64x8};

use super::activation::{Activation, exp2};
use super::grid::{Matrix, Vector};
use super::lanes::{Floats, Isa, LANES, Line, at_least};

/// Each factor is at most 2, so the product over this many lines fits in an `f64`.
const LINES_PER_PRODUCT: usize = 32;

impl Vector {
    /// The sum of the values whose bit is set.
    pub fn sum_where(&self, isa: Isa, bits: &[u64]) -> f32 {
        dispatch!(isa.0, simd => {
            let mut sums = [Floats::splat(simd, 0.0); 4];
            for (values, &word) in self.tiles.iter().zip(bits) {
                for (sum, value) in sums.iter_mut().zip(values.load_masked::<_, 4>(simd, word)) {
                    *sum += value;
                }
            }
            (sums[0] + sums[1] + (sums[2] + sums[3])).reduce_sum()
        })
    }
}

impl Activation<'_> {
    /// Σ softplus(input) over the units of one row.
    pub fn softplus_sum(&self, sums: &Matrix, row: usize) -> f64 {
        let lines = self.bias.len().div_ceil(LANES);
        // The padding has inputs of zero.
        let mut total = -LN_2 * (lines * LANES - self.bias.len()) as f64;
        dispatch!(self.isa.0, simd => for (part, sums) in parts(sums, row, lines) {
            let (linear, product) = self.softplus_lanes(simd, sums, part);
            total += sum_of(linear) + libm::log(product_of(product));
        });
        total
    }

    /// This activation's `softplus_sum` minus that of `before`. It is quicker than two calls, and loses less to
    /// rounding.
    pub fn softplus_rise(&self, before: &Self, sums: &Matrix, row: usize) -> f64 {
        let (lines, mut total) = (self.bias.len().div_ceil(LANES), 0.0);
        dispatch!(self.isa.0, simd => for (part, sums) in parts(sums, row, lines) {
            let (linear, product) = self.softplus_lanes(simd, sums, part);
            let (linear_before, product_before) = before.softplus_lanes(simd, sums, part);
            total += sum_of(linear - linear_before) + libm::log(product_of(product / product_before));
        });
        total
    }

    /// Uses softplus(z) = max(z, 0) + ln(1 + e^−|z|). Returns the sum of the first terms and the product of the
    /// logarithms' arguments, so that the caller takes only one logarithm.
    #[inline(always)]
    fn softplus_lanes<S: Simd>(
        &self,
        simd: S,
        sums: &[Line],
        part: usize,
    ) -> (Floats<S>, Floats<S>) {
        let biases = &Line::of(&self.bias.tiles)[part * LINES_PER_PRODUCT..];
        let (mut linear, mut product) = (Floats::splat(simd, 0.0), Floats::splat(simd, 1.0));
        for (sum, bias) in sums.iter().zip(biases) {
            let (sum, bias): (Floats<S>, Floats<S>) = (sum.load(simd), bias.load(simd));
            let input = sum * self.gain + bias * self.bias_gain;
            linear += at_least(input, 0.0);
            product *= exp2(at_least(input.abs() * -LOG2_E, -60.0)) + 1.0;
        }
        (linear, product)
    }
}

#[inline(always)]
fn parts(sums: &Matrix, row: usize, lines: usize) -> impl Iterator<Item = (usize, &[Line])> {
    Line::of(&sums.tiles[row * sums.stride..])[..lines]
        .chunks(LINES_PER_PRODUCT)
        .enumerate()
}

#[inline(always)]
fn sum_of<S: Simd>(lanes: Floats<S>) -> f64 {
    let (low, high): (f64x8<S>, f64x8<S>) = lanes.widen();
    (low + high).reduce_sum()
}

#[inline(always)]
fn product_of<S: Simd>(lanes: Floats<S>) -> f64 {
    let (low, high): (f64x8<S>, f64x8<S>) = lanes.widen();
    (low * high).reduce_product()
}
