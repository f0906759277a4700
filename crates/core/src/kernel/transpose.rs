//! Transposing squares of numbers that are one line wide.
//!
//! Vector instructions shuffle quickly only within blocks of 16 bytes. So the blocks are put in their places as they
//! are loaded, and interleaving does the rest.

use fearless_simd::prelude::*;
use fearless_simd::{f32x4, i16x8};

use super::lanes::{LANES, Line};
use super::shorts::{SHORTS, Shorts, interleave_blocks};

/// Writes column `k` of `square` to the line `k · stride` of `to`.
#[inline(always)]
pub(super) fn transpose_shorts<S: Simd>(
    simd: S,
    square: &[Line; SHORTS],
    to: &mut [Line],
    stride: usize,
) {
    const SIDE: usize = 8;
    let blocks: &[[[[i16; SIDE]; 4]; SIDE]; 4] = bytemuck::cast_ref(square);
    for column in 0..4 {
        let to = &mut to[SIDE * column * stride..];
        if S::i16s::LEN == SIDE {
            for (part, rows) in blocks.iter().enumerate() {
                let mut vectors = [i16x8::splat(simd, 0); SIDE];
                for (vector, row) in vectors.iter_mut().zip(rows) {
                    *vector = i16x8::load_array_ref(simd, &row[column]);
                }
                interleave(&mut vectors);
                for (k, vector) in vectors.into_iter().enumerate() {
                    vector.store_array(
                        &mut bytemuck::cast_mut::<_, [_; 4]>(&mut to[k * stride])[part],
                    );
                }
            }
            continue;
        }
        let mut vectors = [Shorts::splat(simd, 0); SIDE];
        for (row, vector) in vectors.iter_mut().enumerate() {
            let mut parts = [i16x8::splat(simd, 0); 4];
            for (part, rows) in parts.iter_mut().zip(blocks) {
                *part = i16x8::load_array_ref(simd, &rows[row][column]);
            }
            *vector = parts[0]
                .combine(parts[1])
                .combine(parts[2].combine(parts[3]));
        }
        for _ in 0..SIDE.ilog2() {
            let before = vectors;
            for k in 0..SIDE / 2 {
                [vectors[2 * k], vectors[2 * k + 1]] =
                    interleave_blocks(simd, before[k], before[k + SIDE / 2]);
            }
        }
        for (k, vector) in vectors.into_iter().enumerate() {
            to[k * stride].store(vector);
        }
    }
}

/// Transposes a square of floats. Lines come with their stride.
#[inline(always)]
pub(super) fn transpose_floats<S: Simd>(
    simd: S,
    (from, from_stride): (&[Line], usize),
    (to, to_stride): (&mut [Line], usize),
) {
    const SIDE: usize = 4;
    for part in 0..LANES / SIDE {
        let mut rows: [&[[f32; SIDE]; 4]; SIDE] = [bytemuck::cast_ref(&Line::ZERO); SIDE];
        for (k, row) in rows.iter_mut().enumerate() {
            *row = bytemuck::cast_ref(&from[(SIDE * part + k) * from_stride]);
        }
        for column in 0..LANES / SIDE {
            let mut vectors = [f32x4::splat(simd, 0.0); SIDE];
            for (vector, row) in vectors.iter_mut().zip(rows) {
                *vector = f32x4::load_array_ref(simd, &row[column]);
            }
            interleave(&mut vectors);
            for (k, vector) in vectors.into_iter().enumerate() {
                let line = &mut to[(SIDE * column + k) * to_stride];
                vector.store_array(&mut bytemuck::cast_mut::<_, [_; 4]>(line)[part]);
            }
        }
    }
}

/// Interleaves the vectors: the first element of each, then the second of each, and so on.
#[inline(always)]
fn interleave<S: Simd, V: SimdBase<S>, const N: usize>(vectors: &mut [V; N]) {
    for _ in 0..N.ilog2() {
        let before = *vectors;
        for k in 0..N / 2 {
            (vectors[2 * k], vectors[2 * k + 1]) = before[k].interleave(before[k + N / 2]);
        }
    }
}
