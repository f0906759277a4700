//! A layer's inputs as 16-bit integers, for the first, approximate pass of sampling.

use fearless_simd::i32x16;
use fearless_simd::prelude::*;

use super::activation::Activation;
use super::lanes::{Floats, Line, at_most};
use super::shorts::{SHORTS, Shorts, fraction_product, truncate};
use super::sums::Sums;

/// Inputs are in steps of 2⁻¹¹, which spans ±16.
pub(super) const INPUT_STEPS: f32 = 2048.0;
/// An input of 12, in `INPUT_STEPS`. Beyond this size only the sign matters.
const CERTAIN: i16 = 24_576;

/// Converts sums to 16-bit inputs. Each input is within one step of the true one.
pub(super) struct CoarseInputs {
    gain: f32,
    scaling: Scaling,
    /// Two lines for each 32 units. Each kind of `Scaling` says what they hold.
    bias: Vec<[Line; 2]>,
}

#[derive(Clone, Copy)]
enum Scaling {
    /// The lines of biases hold floats.
    ThroughFloats,
    /// The sums' step is coarser than the inputs' by this many bits, or the same. The lines hold the biases in whole
    /// steps of the sums, and the remainders.
    Up(u32),
    /// The sums' step is this fraction of the inputs' step. The first line holds the biases.
    Down(i16),
}

impl CoarseInputs {
    #[inline(always)]
    pub fn new<S: Simd>(simd: S, layer: Activation<'_>, sums: &impl Sums) -> Self {
        let lines = layer.bias.len().div_ceil(SHORTS);
        let mut bias = Line::of(&layer.bias.tiles).as_chunks().0[..lines].to_vec();
        let mut largest = Floats::splat(simd, 0.0);
        for line in bias.as_flattened_mut() {
            let scaled = line.load::<S, Floats<S>>(simd) * (INPUT_STEPS * layer.bias_gain);
            largest = largest.max(scaled.abs());
            line.store(scaled);
        }
        let gain = INPUT_STEPS * sums.step() * layer.gain;
        let fits = sums.are_shorts()
            && layer.gain == 1.0
            && largest.reduce_max() < 32_000.0 * gain.max(1.0);
        let shift = (gain as u32).max(1).ilog2();
        let scaling = match fits {
            false => Scaling::ThroughFloats,
            true if gain >= 1.0 => Scaling::Up(shift),
            true => Scaling::Down((32_768.0 * gain) as i16),
        };
        if fits {
            for [first, second] in &mut bias {
                let low: i32x16<S> = first.load::<S, Floats<S>>(simd).round_ties_even().to_int();
                let high: i32x16<S> = second.load::<S, Floats<S>>(simd).round_ties_even().to_int();
                first.store((low >> shift).narrow(high >> shift));
                second.store(low.narrow(high) & ((1 << shift) - 1));
            }
        }
        Self {
            gain,
            scaling,
            bias,
        }
    }

    #[inline(always)]
    pub fn write_row<S: Simd>(&self, simd: S, sums: &impl Sums, row: usize, inputs: &mut [Line]) {
        let (row, lines) = (sums.row(row), inputs.iter_mut().zip(&self.bias));
        match self.scaling {
            Scaling::Up(shift) => {
                let certain = Shorts::splat(simd, CERTAIN >> shift);
                for ((input, [whole, rest]), sum) in lines.zip(row) {
                    let sum = sum
                        .load::<S, Shorts<S>>(simd)
                        .saturating_add(whole.load::<S, Shorts<S>>(simd));
                    // Multiplying is quicker than shifting by a count that is not a constant.
                    input.store(
                        sum.min(certain).max(-certain) * (1 << shift)
                            + rest.load::<S, Shorts<S>>(simd),
                    );
                }
            }
            Scaling::Down(fraction) => {
                let fraction = Shorts::splat(simd, fraction);
                for ((input, [bias, _]), sum) in lines.zip(row) {
                    let sum = fraction_product(simd, sum.load(simd), fraction);
                    input.store(sum.saturating_add(bias.load::<S, Shorts<S>>(simd)));
                }
            }
            Scaling::ThroughFloats => {
                for (line, (input, bias)) in lines.enumerate() {
                    let bias = [bias[0].load(simd), bias[1].load(simd)];
                    input.store(from_floats(sums.load(simd, row, line), self.gain, bias));
                }
            }
        }
    }
}

/// Converts float sums to 16-bit inputs. `gain` and `bias` must already be scaled by `INPUT_STEPS`.
#[inline(always)]
pub(super) fn from_floats<S: Simd>(
    mut sums: [Floats<S>; 2],
    gain: f32,
    bias: [Floats<S>; 2],
) -> Shorts<S> {
    for (sum, bias) in sums.iter_mut().zip(bias) {
        *sum = at_most(*sum * gain + bias, CERTAIN.into());
    }
    truncate(sums)
}
