//! From a layer's summed weights to probabilities.

use std::f32::consts::LOG2_E;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, mask32x16};

use super::bits::low_bits;
use super::grid::{Matrix, TILE, Vector};
use super::lanes::{Floats, Isa, LANES, ROUND, at_least, at_most, with_quarters};

pub fn sigmoid(input: f64) -> f64 {
    1.0 / (1.0 + libm::exp(-input))
}

pub fn softplus(input: f64) -> f64 {
    input.max(0.0) + libm::log1p(libm::exp(-input.abs()))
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

    /// Each unit's sum plus its bias, for one row. The gains are not applied.
    pub fn inputs(&self, sums: &Matrix, row: usize) -> Vector {
        let mut inputs = self.bias.clone();
        for (input, sum) in inputs.iter_mut().zip(sums.row(row)) {
            *input += sum;
        }
        inputs
    }

    /// Writes each unit's input for one row, with the gains applied.
    pub fn write_inputs(&self, sums: &Matrix, row: usize, inputs: &mut [f32]) {
        dispatch!(self.isa.0, _simd => for ((input, sum), bias) in inputs.iter_mut().zip(sums.row(row)).zip(self.bias.iter()) {
            *input = self.gain * sum + self.bias_gain * bias;
        });
    }

    pub fn probabilities(&self, sums: &Matrix, out: &mut Matrix) {
        out.resize(sums.rows());
        dispatch!(self.isa.0, simd => for tile in 0..self.bias.tiles.len() {
            with_quarters!(sums.units() - tile * TILE, N => self.sigmoid_tile::<_, N>(simd, tile, sums, out));
        });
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
                let exponent =
                    sums.tiles[index].load(simd, quarter) * (-LOG2_E * self.gain) + bias[quarter];
                let odds = exp2(at_most(at_least(exponent, -60.0), 60.0));
                out.tiles[index].store(quarter, numerator[quarter] / (odds + 1.0));
            }
        }
    }
}

impl Vector {
    /// Replaces each value by its exponential. No value may be positive.
    pub fn exponentiate(&mut self, isa: Isa) {
        dispatch!(isa.0, simd => for tile in &mut self.tiles {
            for quarter in 0..TILE / LANES {
                tile.store(quarter, exp2(at_least(tile.load(simd, quarter) * LOG2_E, -60.0)));
            }
        });
    }
}

/// Computes 2^x to within 3 parts in a million. Callers keep `x` within ±60, so that products of the results do not
/// become subnormal numbers, which are slow.
#[inline(always)]
pub(super) fn exp2<S: Simd>(x: Floats<S>) -> Floats<S> {
    let shifted = x + ROUND;
    let fraction = x - (shifted - ROUND);
    let power = (fraction * 0.009_582_854 + 0.055_906_43) * fraction + 0.240_240_99;
    let power = (power * fraction + 0.693_124_2) * fraction + 1.0;
    Floats::from_bits(power.to_bits() + (shifted.to_bits() << 23))
}
