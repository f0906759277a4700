//! Vectors of 16-bit integers, and the operations on them that `fearless_simd` lacks.

use fearless_simd::prelude::*;
use fearless_simd::{i16x32, i32x16, u8x64};

use super::lanes::Floats;

/// 32 numbers: one register with AVX-512, two with AVX2, four with NEON.
pub(super) type Shorts<S> = i16x32<S>;
pub(super) const SHORTS: usize = 32;
/// `append_ones` may write this many places past its last entry.
pub(super) const LIST_SLACK: usize = SHORTS;

#[inline(always)]
pub(super) fn to_floats<S: Simd>(shorts: Shorts<S>) -> [Floats<S>; 2] {
    let (low, high) = shorts.widen();
    [low.to_float(), high.to_float()]
}

/// Rounds towards zero, and saturates. No value may be above `i32::MAX`.
#[inline(always)]
pub(super) fn truncate<S: Simd>([low, high]: [Floats<S>; 2]) -> Shorts<S> {
    low.to_int::<i32x16<S>>().saturating_narrow(high.to_int())
}

/// `a·b / 2¹⁵`, rounded: the product of two fractions. They must not both be −1.
#[inline(always)]
pub(super) fn fraction_product<S: Simd>(simd: S, a: Shorts<S>, b: Shorts<S>) -> Shorts<S> {
    #[cfg(target_arch = "x86_64")]
    if let Some(product) = x86::fraction_product(simd, a, b) {
        return product;
    }
    #[cfg(target_feature = "simd128")]
    if let Some(product) = wasm::fraction_product(simd, a, b) {
        return product;
    }
    #[cfg(target_arch = "aarch64")]
    if let Some(product) = neon::fraction_product(simd, a, b) {
        return product;
    }
    let ((low, high), half) = (a.widening_mul(b), i32x16::splat(simd, 1 << 14));
    ((low + half) >> 15).narrow((high + half) >> 15)
}

/// Interleaves each block of eight lanes of `a` with that of `b`. Returns the blocks' first halves, and their second.
#[inline(always)]
pub(super) fn interleave_blocks<S: Simd>(simd: S, a: Shorts<S>, b: Shorts<S>) -> [Shorts<S>; 2] {
    #[cfg(target_arch = "x86_64")]
    if let Some(both) = x86::interleave_blocks(simd, a, b) {
        return both;
    }
    let (a, b, mut both) = (a.to_array(), b.to_array(), [[0; SHORTS]; 2]);
    for (half, lanes) in both.iter_mut().enumerate() {
        for (lane, value) in lanes.iter_mut().enumerate() {
            *value = [&a, &b][lane % 2][lane / 8 * 8 + 4 * half + lane % 8 / 2];
        }
    }
    [
        Shorts::load_array(simd, both[0]),
        Shorts::load_array(simd, both[1]),
    ]
}

/// Writes `first` plus the place of each set bit of `word` into `list` from `start` on, and returns where they end.
#[inline(always)]
pub(super) fn append_ones<S: Simd>(
    simd: S,
    list: &mut [u16],
    start: usize,
    mut word: u64,
    first: u16,
) -> usize {
    /// Entries are written this many at a time whether or not they exist, to spare branches.
    const BURST: usize = 8;
    let end = start + word.count_ones() as usize;
    // Only AVX-512 has a compress instruction.
    if S::i16s::LEN == SHORTS {
        let places = u8x64::from_fn(simd, |place| place as u8);
        // Lanes past the last entry may hold anything. With zeros there, Bochs 2.7 gets a full word wrong.
        let (low, high) = places
            .compress_merge(SimdMask::from_bitmask(simd, word), places)
            .widen();
        (low + first).store_slice(&mut list[start..start + SHORTS]);
        if end - start > SHORTS {
            (high + first).store_slice(&mut list[start + SHORTS..][..SHORTS]);
        }
        return end;
    }
    let mut next = start;
    loop {
        for entry in &mut list[next..next + BURST] {
            *entry = first + word.trailing_zeros() as u16;
            word &= word.wrapping_sub(1);
        }
        next += BURST;
        if word == 0 {
            return end;
        }
    }
}

/// AVX2 and AVX-512 have single instructions for these operations.
#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use bytemuck::cast;
    use fearless_simd::prelude::*;
    use fearless_simd::{Level, kernel};

    use super::{SHORTS, Shorts};

    kernel!(
        #[inline(always)]
        fn product_avx512(avx512: Avx512, a: __m512i, b: __m512i) -> __m512i {
            _mm512_mulhrs_epi16(a, b)
        }
    );

    kernel!(
        #[inline(always)]
        fn product_avx2(avx2: Avx2, a: [__m256i; 2], b: [__m256i; 2]) -> [__m256i; 2] {
            [
                _mm256_mulhrs_epi16(a[0], b[0]),
                _mm256_mulhrs_epi16(a[1], b[1]),
            ]
        }
    );

    kernel!(
        #[inline(always)]
        fn unpack_avx512(avx512: Avx512, a: __m512i, b: __m512i) -> [__m512i; 2] {
            [_mm512_unpacklo_epi16(a, b), _mm512_unpackhi_epi16(a, b)]
        }
    );

    kernel!(
        #[inline(always)]
        fn unpack_avx2(avx2: Avx2, a: [__m256i; 2], b: [__m256i; 2]) -> [__m256i; 4] {
            [
                _mm256_unpacklo_epi16(a[0], b[0]),
                _mm256_unpacklo_epi16(a[1], b[1]),
                _mm256_unpackhi_epi16(a[0], b[0]),
                _mm256_unpackhi_epi16(a[1], b[1]),
            ]
        }
    );

    #[inline(always)]
    pub fn interleave_blocks<S: Simd>(
        simd: S,
        a: Shorts<S>,
        b: Shorts<S>,
    ) -> Option<[Shorts<S>; 2]> {
        let (a, b) = (a.to_array(), b.to_array());
        let [first, second]: [[i16; SHORTS]; 2] = match simd.level() {
            Level::Avx512(avx512) => cast(unpack_avx512(avx512, cast(a), cast(b))),
            Level::Avx2(avx2) => cast(unpack_avx2(avx2, cast(a), cast(b))),
            _ => return None,
        };
        Some([
            Shorts::load_array(simd, first),
            Shorts::load_array(simd, second),
        ])
    }

    #[inline(always)]
    pub fn fraction_product<S: Simd>(simd: S, a: Shorts<S>, b: Shorts<S>) -> Option<Shorts<S>> {
        let (a, b) = (a.to_array(), b.to_array());
        let product = match simd.level() {
            Level::Avx512(avx512) => cast(product_avx512(avx512, cast(a), cast(b))),
            Level::Avx2(avx2) => cast(product_avx2(avx2, cast(a), cast(b))),
            _ => return None,
        };
        Some(Shorts::load_array(simd, product))
    }
}

/// WebAssembly also has a single instruction for the product.
#[cfg(target_feature = "simd128")]
mod wasm {
    use std::arch::wasm32::i16x8_q15mulr_sat;

    use fearless_simd::i16x8;
    use fearless_simd::prelude::*;

    use super::Shorts;

    #[inline(always)]
    pub fn fraction_product<S: Simd>(simd: S, a: Shorts<S>, b: Shorts<S>) -> Option<Shorts<S>> {
        let (a, b, mut product) = (a.to_array(), b.to_array(), [0; super::SHORTS]);
        for start in [0, 8, 16, 24] {
            let a = i16x8::from_slice(simd, &a[start..start + 8]);
            let b = i16x8::from_slice(simd, &b[start..start + 8]);
            let part: i16x8<S> = i16x8_q15mulr_sat(a.into(), b.into()).simd_into(simd);
            part.store_slice(&mut product[start..start + 8]);
        }
        Some(Shorts::load_array(simd, product))
    }
}

/// NEON also has a single instruction for the product.
#[cfg(target_arch = "aarch64")]
mod neon {
    use std::arch::aarch64::{int16x8_t, vqrdmulhq_s16};

    use fearless_simd::prelude::*;
    use fearless_simd::{i16x8, kernel};

    use super::Shorts;

    kernel!(
        #[inline(always)]
        fn product_neon(neon: Neon, a: int16x8_t, b: int16x8_t) -> int16x8_t {
            vqrdmulhq_s16(a, b)
        }
    );

    #[inline(always)]
    pub fn fraction_product<S: Simd>(simd: S, a: Shorts<S>, b: Shorts<S>) -> Option<Shorts<S>> {
        let neon = simd.level().as_neon()?;
        let (a, b, mut product) = (a.to_array(), b.to_array(), [0; super::SHORTS]);
        for start in [0, 8, 16, 24] {
            let a = i16x8::from_slice(neon, &a[start..start + 8]);
            let b = i16x8::from_slice(neon, &b[start..start + 8]);
            let part: i16x8<_> = product_neon(neon, a.into(), b.into()).simd_into(neon);
            part.store_slice(&mut product[start..start + 8]);
        }
        Some(Shorts::load_array(simd, product))
    }
}
