//! The choice of instruction set, and the vector type that every kernel is written in.
//!
//! Code that runs under `dispatch!` must be `#[inline(always)]` and free of closures, or it is compiled without the
//! chosen instructions.
//!
//! Every instruction set must train the same model. So nothing that training depends on uses `mul_add`, which only some
//! sets fuse, and the order of a float sum never depends on the width of a register.

#[cfg(target_feature = "simd128")]
use std::arch::wasm32::v128;

use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;
use fearless_simd::{Level, f32x16, mask32x16, u8x64};

use super::grid::Tile;

/// 16 numbers: one register with AVX-512, two with AVX2, four with NEON.
pub type Floats<S> = f32x16<S>;
/// Which of 16 links are present.
pub type Presence<S> = mask32x16<S>;
pub(super) const LANES: usize = 16;
/// Adding 1.5·2²³ rounds a float to an integer, and leaves that in the low bits.
pub(super) const ROUND: f32 = 12_582_912.0;

/// The larger of each value and `low`. What NaN gives depends on the processor.
#[inline(always)]
pub fn at_least<S: Simd>(values: Floats<S>, low: f32) -> Floats<S> {
    #[cfg(target_feature = "simd128")]
    return limit(values, low, std::arch::wasm32::f32x4_pmax);
    #[cfg(not(target_feature = "simd128"))]
    values.max(low)
}

#[inline(always)]
pub fn at_most<S: Simd>(values: Floats<S>, high: f32) -> Floats<S> {
    #[cfg(target_feature = "simd128")]
    return limit(values, high, std::arch::wasm32::f32x4_pmin);
    #[cfg(not(target_feature = "simd128"))]
    values.min(high)
}

/// On x86, a browser takes eight instructions for WebAssembly's `min` or `max`, and one for `pmin` or `pmax`.
#[cfg(target_feature = "simd128")]
#[inline(always)]
fn limit<S: Simd>(values: Floats<S>, bound: f32, choose: fn(v128, v128) -> v128) -> Floats<S> {
    let bound = std::arch::wasm32::f32x4_splat(bound);
    let parts: [v128; 4] = bytemuck::cast(values.to_array());
    Floats::load_array(
        values.simd,
        bytemuck::cast(parts.map(|part| choose(bound, part))),
    )
}

/// An instruction set that this processor has.
#[derive(Clone, Copy, Debug)]
pub struct Isa(pub(super) Level);

impl Isa {
    pub fn best() -> Self {
        Self(Level::new())
    }

    /// Every instruction set that this processor supports, narrowest first. Only tests include the portable fallback.
    pub fn available() -> Vec<Self> {
        let best = Level::new();
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        let vector = [
            best.as_sse2().map(Level::Sse2),
            best.as_sse4_2().map(Level::Sse4_2),
            best.as_avx2().map(Level::Avx2),
            best.as_avx512().map(Level::Avx512),
        ];
        #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
        let vector = [Some(best)];
        #[cfg(any(test, feature = "test-support"))]
        let vector = std::iter::once(Some(Level::fallback())).chain(vector);
        vector.into_iter().flatten().map(Self).collect()
    }

    pub fn name(self) -> &'static str {
        match self.0 {
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Level::Avx512(_) => "AVX-512",
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Level::Avx2(_) => "AVX2",
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Level::Sse4_2(_) => "SSE4.2",
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Level::Sse2(_) => "SSE2",
            #[cfg(target_arch = "aarch64")]
            Level::Neon(_) => "NEON",
            #[cfg(target_family = "wasm")]
            Level::WasmSimd128(_) => "WebAssembly SIMD",
            #[allow(unreachable_patterns)]
            _ => "portable",
        }
    }
}

/// A cache line of 16 floats or 32 shorts.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(super) struct Line([u8; 64]);

/// A vector that fills a [`Line`].
pub(super) trait LineVector<S: Simd>: SimdBase<S, ByteVector = u8x64<S>> {}
impl<S: Simd, V: SimdBase<S, ByteVector = u8x64<S>>> LineVector<S> for V {}

impl Line {
    pub const ZERO: Self = Self([0; 64]);

    #[inline(always)]
    pub fn of(tiles: &[Tile]) -> &[Self] {
        bytemuck::cast_slice(tiles)
    }

    #[inline(always)]
    pub fn load<S: Simd, V: LineVector<S>>(&self, simd: S) -> V {
        V::from_bytes(u8x64::load_array_ref(simd, &self.0))
    }

    #[inline(always)]
    pub fn store<S: Simd, V: LineVector<S>>(&mut self, value: V) {
        value.to_bytes().store_array(&mut self.0);
    }
}

impl Tile {
    #[inline(always)]
    pub(super) fn load<S: Simd>(&self, simd: S, quarter: usize) -> Floats<S> {
        Floats::from_slice(simd, &self.0[quarter * LANES..][..LANES])
    }

    /// Loads the first `N` quarters of the tile, with zero in each lane whose bit in `present` is clear.
    #[inline(always)]
    pub(super) fn load_masked<S: Simd, const N: usize>(
        &self,
        simd: S,
        present: u64,
    ) -> [Floats<S>; N] {
        let zero = Floats::splat(simd, 0.0);
        let mut values = [zero; N];
        for (quarter, value) in values.iter_mut().enumerate() {
            *value = self.load(simd, quarter);
        }
        // A full mask needs no masking. With AVX-512 a masked load costs no more, so the test is left out.
        if S::f32s::LEN == LANES || present != u64::MAX {
            for (quarter, value) in values.iter_mut().enumerate() {
                *value =
                    Presence::from_bitmask(simd, present >> (quarter * LANES)).select(*value, zero);
            }
        }
        values
    }

    #[inline(always)]
    pub(super) fn store<S: Simd>(&mut self, quarter: usize, value: Floats<S>) {
        value.store_slice(&mut self.0[quarter * LANES..][..LANES]);
    }
}

/// Prefetches these values into the L2 cache. It does nothing except on x86-64.
#[inline(always)]
pub(super) fn prefetch<T>(values: &[T]) {
    #[cfg(target_arch = "x86_64")]
    for offset in (0..size_of_val(values)).step_by(64) {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        // SAFETY: every x86-64 processor has SSE, and a prefetch neither reads nor faults.
        #[allow(unsafe_code)]
        unsafe {
            _mm_prefetch::<_MM_HINT_T1>(values.as_ptr().cast::<i8>().wrapping_add(offset));
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = values;
}

/// Runs `$body` with the constant `$n` set to the quarters of a tile that `$columns` columns need,
/// so that a narrow last tile, or a tiny model, does not pay for 64 columns.
macro_rules! with_quarters {
    ($columns:expr, $n:ident => $body:expr) => {
        match $columns {
            ..=16 => {
                const $n: usize = 1;
                $body
            }
            ..=32 => {
                const $n: usize = 2;
                $body
            }
            _ => {
                const $n: usize = 4;
                $body
            }
        }
    };
}
pub(super) use with_quarters;
