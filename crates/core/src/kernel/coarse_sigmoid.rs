//! A sigmoid in 16 bits, for the first, approximate pass of sampling.

use std::sync::LazyLock;

use fearless_simd::prelude::*;

use super::activation::sigmoid;
use super::coarse_inputs::INPUT_STEPS;
use super::lanes::Line;
use super::shorts::{Shorts, fraction_product};

/// A coarse sigmoid errs by less than this, in the units of its result, even if its input is a step off.
pub(super) const MARGIN: i8 = 30;

/// This many neighbouring inputs share an entry of `TABLE`.
const INPUTS_PER_ENTRY: usize = 4;

/// Indexed by the input's bits.
static TABLE: LazyLock<Vec<i16>> = LazyLock::new(|| {
    let firsts = (0..=u16::MAX)
        .step_by(INPUTS_PER_ENTRY)
        .map(|bits| f64::from(bits.cast_signed()));
    let middles = firsts.map(|first| first + (INPUTS_PER_ENTRY - 1) as f64 / 2.0);
    middles
        .map(|input| (65_536.0 * sigmoid(input / f64::from(INPUT_STEPS)) - 32_768.0).round() as i16)
        .collect()
});

/// Replaces each input by its coarse sigmoid.
#[inline(always)]
pub(super) fn coarse_sigmoids<S: Simd>(simd: S, lines: &mut [Line]) {
    // A product of fractions takes five instructions in a browser, and more without AVX2, so a table is quicker there.
    if S::i16s::LEN == 8 && !cfg!(target_arch = "aarch64") {
        let table = &TABLE[..(1 << 16) / INPUTS_PER_ENTRY];
        for line in bytemuck::cast_slice_mut::<_, [u16; 32]>(lines) {
            for value in line {
                *value = table[usize::from(*value) / INPUTS_PER_ENTRY].cast_unsigned();
            }
        }
        return;
    }
    for line in lines {
        line.store(coarse_sigmoid(simd, line.load(simd)));
    }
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
