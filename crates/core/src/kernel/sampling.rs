//! Sampling a layer: a unit is on if its draw is below its probability.
//!
//! A 16-bit sigmoid and the first 16 bits of the draw settle that for all but about one unit in 1,200. Those that
//! are too close to call are settled in `f64`, so the result is exact, however rare a pixel is.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::activation::{Activation, sigmoid};
use super::bits::{BitRows, low_bits, ones_of_word};
use super::coarse_inputs::{CoarseInputs, INPUT_STEPS, from_floats};
use super::coarse_sigmoid::{MARGIN, coarse_sigmoid, coarse_sigmoids};
use super::grid::{Matrix, TILE};
use super::lanes::{LANES, Line};
use super::random::RandomStream;
use super::shorts::{SHORTS, Shorts};
use super::sums::Sums;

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
        if states.units() <= LANES {
            dispatch!(self.activation.isa.0, simd => self.sample_pairs_of_rows(simd, sums, states));
        } else if states.units() <= SHORTS {
            dispatch!(self.activation.isa.0, simd => self.sample_narrow_rows(simd, sums, states));
        } else {
            dispatch!(self.activation.isa.0, simd => self.sample_rows(simd, sums, states));
        }
    }

    /// Samples a layer that fills only half a vector, for two chains at a time.
    #[inline(always)]
    fn sample_pairs_of_rows<S: Simd>(&self, simd: S, sums: &impl Sums, states: &mut BitRows) {
        let Activation {
            bias,
            gain,
            bias_gain,
            ..
        } = self.activation;
        let real_units = low_bits(bias.len());
        let bias = [bias.tiles[0].load(simd, 0) * (INPUT_STEPS * bias_gain); 2];
        let gain = INPUT_STEPS * sums.step() * gain;
        for (pair, words) in states.words_mut().chunks_mut(2).enumerate() {
            // An odd last row fills both halves.
            let rows = [2 * pair, 2 * pair + words.len() - 1];
            let halves = [
                sums.load(simd, sums.row(rows[0]), 0)[0],
                sums.load(simd, sums.row(rows[1]), 0)[0],
            ];
            let draws = self.stream.coarse_draws_of_pair(
                simd,
                [self.first_chain + rows[0], self.first_chain + rows[1]],
            );
            let [on, close] = compare(simd, from_floats(halves, gain, bias), draws);
            for (half, word) in words.iter_mut().enumerate() {
                let close = u64::from(close >> (LANES * half)) & real_units;
                *word = u64::from(on >> (LANES * half)) & real_units;
                if close != 0 {
                    *word |= self.settle(sums, rows[half], 0, close);
                }
            }
        }
    }

    /// Samples a layer that fits in one vector, for which setting up the passes of `sample_rows` would cost more than
    /// the sampling.
    #[inline(always)]
    fn sample_narrow_rows<S: Simd>(&self, simd: S, sums: &impl Sums, states: &mut BitRows) {
        let Activation {
            bias,
            gain,
            bias_gain,
            ..
        } = self.activation;
        let (real_units, tile, scale) = (
            low_bits(bias.len()),
            &bias.tiles[0],
            INPUT_STEPS * bias_gain,
        );
        let bias = [tile.load(simd, 0) * scale, tile.load(simd, 1) * scale];
        let gain = INPUT_STEPS * sums.step() * gain;
        for (row, word) in states.words_mut().iter_mut().enumerate() {
            let input = from_floats(sums.load(simd, sums.row(row), 0), gain, bias);
            let draws = self
                .stream
                .coarse_draws(simd, self.first_chain + row)
                .take();
            let [on, close] = compare(simd, input, draws);
            let close = u64::from(close) & real_units;
            *word = u64::from(on) & real_units;
            if close != 0 {
                *word |= self.settle(sums, row, 0, close);
            }
        }
    }

    /// Samples each row in three short passes, since the steps of one long pass would stall waiting for each other.
    #[inline(always)]
    fn sample_rows<S: Simd>(&self, simd: S, sums: &impl Sums, states: &mut BitRows) {
        let inputs = CoarseInputs::new(simd, self.activation, sums);
        let (stride, words) = (states.stride(), states.words_mut());
        let (mut chances, mut close) = (vec![[Line::ZERO; 2]; stride], vec![0_u64; words.len()]);
        let rows = words
            .chunks_exact_mut(stride)
            .zip(close.chunks_exact_mut(stride));
        for (row, (on, close)) in rows.enumerate() {
            inputs.write_row(simd, sums, row, chances.as_flattened_mut());
            coarse_sigmoids(simd, chances.as_flattened_mut());
            let mut draws = self.stream.coarse_draws(simd, self.first_chain + row);
            for ([first, second], (on, close)) in chances.iter().zip(on.iter_mut().zip(close)) {
                let first = first
                    .load::<S, Shorts<S>>(simd)
                    .saturating_sub(draws.take());
                let second = second
                    .load::<S, Shorts<S>>(simd)
                    .saturating_sub(draws.take());
                let leads = first.saturating_narrow(second);
                *on = leads.simd_gt(MARGIN).to_bitmask();
                *close = leads.simd_gt(-MARGIN).to_bitmask() ^ *on;
            }
        }
        let real_units = low_bits(self.activation.bias.len() - (stride - 1) * TILE);
        for last in (stride - 1..words.len()).step_by(stride) {
            words[last] &= real_units;
            close[last] &= real_units;
        }
        for (index, &close) in close.iter().enumerate() {
            if close != 0 {
                words[index] |= self.settle(sums, index / stride, index % stride, close);
            }
        }
    }

    /// Samples the given `units` of a tile exactly, in `f64`, and returns those that are on.
    #[cold]
    #[inline(never)]
    fn settle(&self, sums: &impl Sums, row: usize, tile: usize, units: u64) -> u64 {
        let Activation {
            bias,
            gain,
            bias_gain,
            ..
        } = self.activation;
        ones_of_word(units).fold(0, |on, lane| {
            let unit = tile * TILE + lane;
            let input = sums.get(row, unit) * gain + bias[unit] * bias_gain;
            let draw = self.stream.draw(self.first_chain + row, unit);
            on | u64::from(draw < sigmoid(input.into())) << lane
        })
    }
}

/// The units that are surely on, and those that are too close to call.
#[inline(always)]
fn compare<S: Simd>(simd: S, inputs: Shorts<S>, draws: Shorts<S>) -> [u32; 2] {
    let (low, high) = coarse_sigmoid(simd, inputs).saturating_sub(draws).split();
    let leads = low.saturating_narrow(high);
    let on = leads.simd_gt(MARGIN).to_bitmask() as u32;
    [on, leads.simd_gt(-MARGIN).to_bitmask() as u32 ^ on]
}
