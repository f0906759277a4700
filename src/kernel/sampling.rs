//! Sampling a layer: a unit is on if its draw is below its probability.
//!
//! A 16-bit sigmoid and the first 16 bits of the draw settle that for all but about one unit in 2,000. Those that
//! are too close to call are settled in `f64`, so the result is exact, however rare a pixel is.

use fearless_simd::{dispatch, prelude::*};

use super::activation::{Activation, sigmoid};
use super::bits::{BitRows, low_bits, ones_of_word};
use super::grid::{Matrix, TILE};
use super::lanes::{Floats, Line};
use super::random::RandomStream;
use super::shorts::{SHORTS, Shorts, fraction_product, truncate};
use super::sums::Sums;

/// Inputs are cut to steps of 2⁻¹¹, which spans ±16.
pub(super) const INPUT_STEPS: f32 = 2048.0;
/// `coarse_sigmoid` is never this far from the truth, in its own units.
pub(super) const MARGIN: i16 = 26;

/// How a layer is sampled once. Row `c` gets the draws of chain `first_chain + c`.
#[derive(Clone, Copy)]
pub struct Draw<'a> {
    pub activation: Activation<'a>,
    pub stream: RandomStream,
    pub first_chain: usize,
}

impl<'a> Activation<'a> {
    pub fn draw(self, stream: RandomStream, first_chain: usize) -> Draw<'a> {
        Draw {
            activation: self,
            stream,
            first_chain,
        }
    }
}

impl Draw<'_> {
    pub fn sample(&self, sums: &Matrix, states: &mut BitRows) {
        self.sample_from(sums, states);
    }

    pub(super) fn sample_from(&self, sums: &impl Sums, states: &mut BitRows) {
        dispatch!(self.activation.isa.0, simd => self.sample_rows(simd, sums, states));
    }

    /// Each row takes three short passes, since the steps of a long one would wait for each other.
    #[inline(always)]
    fn sample_rows<S: Simd>(&self, simd: S, sums: &impl Sums, states: &mut BitRows) {
        let layer = self.activation;
        let (lines, gain) = (
            states.units().div_ceil(SHORTS),
            INPUT_STEPS * sums.step() * layer.gain,
        );
        let mut scratch = vec![Line::ZERO; 3 * lines];
        let (chances, bias) = scratch.split_at_mut(lines);
        for (scaled, line) in bias.iter_mut().zip(Line::of(&layer.bias.tiles)) {
            scaled.store(line.load::<S, Floats<S>>(simd) * (INPUT_STEPS * layer.bias_gain));
        }
        let last_tile = states.stride() - 1;
        let real_units = low_bits(states.units() - last_tile * TILE);
        for (row, words) in states
            .words_mut()
            .chunks_exact_mut(last_tile + 1)
            .enumerate()
        {
            let summed = sums.row(row);
            for (line, (input, bias)) in chances.iter_mut().zip(bias.as_chunks().0).enumerate() {
                input.store(coarse_input(
                    simd,
                    sums.load(simd, summed, line),
                    gain,
                    bias,
                ));
            }
            for chance in &mut *chances {
                chance.store(coarse_sigmoid(simd, chance.load(simd)));
            }
            let mut draws = self.stream.coarse_draws(simd, self.first_chain + row);
            let halves: &mut [u32] = bytemuck::cast_slice_mut(words);
            for (line, (chance, on)) in chances.iter().zip(halves).enumerate() {
                let lead = chance
                    .load::<S, Shorts<S>>(simd)
                    .saturating_sub(draws.take());
                *on = lead.simd_gt(MARGIN).to_bitmask() as u32;
                let close = *on ^ lead.simd_gt(-MARGIN).to_bitmask() as u32;
                if close != 0 {
                    *on |= self.settle(sums, row, line * SHORTS, close);
                }
            }
            words[last_tile] &= real_units;
        }
    }

    /// Which of these units, counted from `first`, are on.
    #[cold]
    #[inline(never)]
    fn settle(&self, sums: &impl Sums, row: usize, first: usize, units: u32) -> u32 {
        let Activation {
            bias,
            gain,
            bias_gain,
            ..
        } = self.activation;
        let real_units = u64::from(units) & low_bits(bias.len() - first);
        ones_of_word(real_units).fold(0, |on, lane| {
            let unit = first + lane;
            let input = sums.get(row, unit) * gain + bias[unit] * bias_gain;
            let draw = self.stream.draw(self.first_chain + row, unit);
            on | u32::from(draw < sigmoid(input.into())) << lane
        })
    }
}

#[inline(always)]
fn coarse_input<S: Simd>(
    simd: S,
    mut sums: [Floats<S>; 2],
    gain: f32,
    bias: &[Line; 2],
) -> Shorts<S> {
    for (sum, bias) in sums.iter_mut().zip(bias) {
        *sum = (*sum * gain + bias.load::<S, Floats<S>>(simd)).min(32_767.0);
    }
    truncate(sums)
}

/// About `2¹⁶·σ(input / INPUT_STEPS) − 2¹⁵`.
#[inline(always)]
pub(super) fn coarse_sigmoid<S: Simd>(simd: S, input: Shorts<S>) -> Shorts<S> {
    /// Past an input of 10.5, σ is within 2 units of its limit.
    const LARGEST: u16 = 21_504;
    /// The tail `2σ(−|x|)` is the eighth power of this polynomial in `|x|/8 − ½`, highest term first.
    const ROOT: [i16; 5] = [-25_510, 3726, 10_645, -21_110, 21_610];
    let size = input.unsigned_abs().min(LARGEST);
    let place = (size + size - 16_384).cast_signed();
    let mut tail = Shorts::splat(simd, ROOT[0]);
    for &coefficient in &ROOT[1..] {
        tail = fraction_product(simd, tail, place) + coefficient;
    }
    for _ in 0..3 {
        tail = fraction_product(simd, tail, tail);
    }
    tail ^ i16::MAX ^ (input >> 15)
}
