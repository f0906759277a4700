//! The exact partition function, by summing over every state of one layer.
//!
//! A state's bits are split in three parts, so that each `exp(input)` is a product of table entries
//! and the inner loop has no `exp` or `ln`. Products are kept as mantissa and exponent.

use std::f64::consts::LN_2;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f64x8, u64x8};
use ndarray::{ArrayView1, ArrayView2};

use super::lanes::Isa;
use super::plain;

/// All states of this many lowest bits are processed side by side in SIMD registers.
pub const LOW_BITS: usize = 5;
const LOW_STATES: usize = 1 << LOW_BITS;
const VECTORS: usize = LOW_STATES / 8;
const MIDDLE_BITS: usize = 7;
/// ln of the largest product that is formed; `f64` overflows at 709.
const HEADROOM: f64 = 650.0;

pub fn log_sum_exp(values: impl IntoIterator<Item = f64>) -> f64 {
    let (mut top, mut sum) = (f64::NEG_INFINITY, 0.0);
    for value in values {
        if value > top {
            (top, sum) = (value, sum * libm::exp(top - value) + 1.0);
        } else if value != f64::NEG_INFINITY {
            sum += libm::exp(value - top);
        }
    }
    top + libm::log(sum)
}

/// `ln Σ_s exp(bias·s) · Π_j (1 + exp(other_bias_j + weights[·, j]·s))`, over binary states `s`.
pub struct Enumeration<'a> {
    /// A row for each unit of the summed layer.
    pub weights: ArrayView2<'a, f64>,
    pub bias: ArrayView1<'a, f64>,
    pub other_bias: ArrayView1<'a, f64>,
}

impl Enumeration<'_> {
    /// Computes the sum. `on_progress` is given the fraction done; if it returns false, this stops and returns `None`.
    pub fn log_sum(&self, isa: Isa, on_progress: &dyn Fn(f64) -> bool) -> Option<f64> {
        let Some(groups) = self.groups().filter(|_| self.bias.len() >= LOW_BITS) else {
            return plain::log_partition(self, on_progress);
        };
        let mut total = Scaled::default();
        self.add_blocks(isa, &groups, on_progress, &mut total, |_| {})?;
        Some(total.log())
    }

    /// Like `log_sum`, but with a separate sum for each block of states that differ only in their `LOW_BITS` lowest
    /// units. The blocks are in counting order.
    pub fn log_sums_of_blocks(
        &self,
        isa: Isa,
        on_progress: &dyn Fn(f64) -> bool,
    ) -> Option<Vec<f64>> {
        let Some(groups) = self.groups().filter(|_| self.bias.len() >= LOW_BITS) else {
            return plain::log_sums_of_blocks(self, LOW_STATES, on_progress);
        };
        let mut sums = Vec::new();
        let keep = |block: &mut Scaled| sums.push(std::mem::take(block).log());
        self.add_blocks(isa, &groups, on_progress, &mut Scaled::default(), keep)?;
        Some(sums)
    }

    /// Adds each block of states to `total`, and calls `after_block` with `total` after each.
    fn add_blocks(
        &self,
        isa: Isa,
        groups: &[std::ops::Range<usize>],
        on_progress: &dyn Fn(f64) -> bool,
        total: &mut Scaled,
        mut after_block: impl FnMut(&mut Scaled),
    ) -> Option<()> {
        let units = self.bias.len();
        let top_from = (LOW_BITS + MIDDLE_BITS).min(units);
        let low: Vec<Vec<f64>> = (0..LOW_STATES)
            .map(|state| self.factors(0, state, false))
            .collect();
        let low: Vec<[f64; LOW_STATES]> = (0..low[0].len())
            .map(|j| std::array::from_fn(|state| low[state][j]))
            .collect();
        let middle: Vec<Vec<f64>> = (0..1 << (top_from - LOW_BITS))
            .map(|state| self.factors(LOW_BITS, state, false))
            .collect();
        let tops = 1 << (units - top_from);
        let mut high = vec![0.0; low.len()];
        for state in 0..tops {
            if !on_progress(state as f64 / tops as f64) {
                return None;
            }
            let top = self.factors(top_from, state, true);
            dispatch!(isa.0, simd => for middle in &middle {
                for ((high, middle), top) in high.iter_mut().zip(middle).zip(&top) {
                    *high = middle * top;
                }
                total.add_states(simd, &low, &high, groups);
                after_block(total);
            });
        }
        Some(())
    }

    /// For each unit of the other layer, `exp` of the input from the bits of `state`, whose lowest bit is unit `first`.
    /// The last entry is `exp` of the sum of those bits' own biases.
    fn factors(&self, first: usize, state: usize, with_other_bias: bool) -> Vec<f64> {
        let mut inputs = &self.other_bias * f64::from(with_other_bias);
        let mut own = 0.0;
        for unit in (first..self.bias.len()).filter(|unit| state >> (unit - first) & 1 == 1) {
            inputs += &self.weights.row(unit);
            own += self.bias[unit];
        }
        inputs
            .iter()
            .chain([&own])
            .map(|&input| libm::exp(input))
            .collect()
    }

    /// Runs of factors whose product cannot overflow; `None` if a single factor could.
    fn groups(&self) -> Option<Vec<std::ops::Range<usize>>> {
        let mut groups = Vec::new();
        let (mut start, mut room) = (0, HEADROOM);
        for (j, (weights, bias)) in self
            .weights
            .columns()
            .into_iter()
            .zip(self.other_bias)
            .enumerate()
        {
            let reach = weights.iter().map(|weight| weight.abs()).sum::<f64>() + bias.abs() + LN_2;
            if reach > HEADROOM {
                return None;
            }
            if reach > room {
                groups.push(start..j);
                (start, room) = (j, HEADROOM);
            }
            room -= reach;
        }
        groups.push(start..self.other_bias.len());
        (self.bias.iter().map(|bias| bias.abs()).sum::<f64>() <= HEADROOM).then_some(groups)
    }
}

/// `sum · 2^exponent`.
struct Scaled {
    sum: f64,
    exponent: i64,
}

impl Default for Scaled {
    fn default() -> Self {
        Self {
            sum: 0.0,
            exponent: i64::MIN / 2,
        }
    }
}

impl Scaled {
    fn log(&self) -> f64 {
        libm::log(self.sum) + self.exponent as f64 * LN_2
    }

    #[inline(always)]
    fn add_states<S: Simd>(
        &mut self,
        simd: S,
        low: &[[f64; LOW_STATES]],
        high: &[f64],
        groups: &[std::ops::Range<usize>],
    ) {
        let own = low.len() - 1;
        let mut products = [f64x8::splat(simd, high[own]); VECTORS];
        let mut exponents = [u64x8::splat(simd, 0); VECTORS];
        for (v, product) in products.iter_mut().enumerate() {
            *product *= f64x8::from_slice(simd, &low[own][8 * v..][..8]);
        }
        normalize(&mut products, &mut exponents);
        for group in groups {
            for (low, &high) in low[group.clone()].iter().zip(&high[group.clone()]) {
                for (v, product) in products.iter_mut().enumerate() {
                    *product *= f64x8::from_slice(simd, &low[8 * v..][..8]) * high + 1.0;
                }
            }
            normalize(&mut products, &mut exponents);
        }
        let mut top = exponents[0].cast_signed();
        for exponents in exponents {
            top = top.max(exponents.cast_signed());
        }
        let top = top.reduce_max();
        if top > self.exponent {
            self.sum *= libm::exp2((self.exponent - top) as f64);
            self.exponent = top;
        }
        let mut sum = f64x8::splat(simd, 0.0);
        for (product, exponents) in products.into_iter().zip(exponents) {
            let biased = (exponents.cast_signed() + (1023 - self.exponent)).max(0);
            sum += product * f64x8::from_bits(biased.cast_unsigned() << 52);
        }
        self.sum += sum.reduce_sum();
    }
}

/// Moves each product's power of two into its exponent.
#[inline(always)]
fn normalize<S: Simd>(products: &mut [f64x8<S>; VECTORS], exponents: &mut [u64x8<S>; VECTORS]) {
    for (product, exponent) in products.iter_mut().zip(exponents) {
        let bits = product.to_bits();
        *exponent += (bits >> 52) - 1023;
        *product = f64x8::from_bits((bits & ((1 << 52) - 1)) | 1.0_f64.to_bits());
    }
}
