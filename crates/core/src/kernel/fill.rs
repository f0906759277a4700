//! Writing the tables: one pass masks the weights, rounds them, transposes them and bounds their sums.

use std::slice::ChunksMut;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::grid::{Grid, Mask, TILE, Tile};
use super::lanes::{Floats, Isa, LANES, Line, ROUND, prefetch, with_quarters};
use super::shorts::{SHORTS, Shorts};
use super::table::{Format, Table, Tables};
use super::transpose::{transpose_floats, transpose_shorts};

/// The number of pixels that are written together, which is as many as a line of shorts holds.
const BAND: usize = SHORTS;

/// Added to each weight before it is rounded, in units of the rounding step. Without it, many small weights of one sign
/// would all be lost, or all be rounded the same way. It advances by the golden ratio (modulo 1) from unit to unit,
/// which spreads it evenly.
static DITHER: [f32; DITHER_PERIOD + TILE] = {
    let mut dither = [0.0; DITHER_PERIOD + TILE];
    let mut unit = 0;
    while unit < dither.len() {
        dither[unit] = ((unit * 633 % DITHER_PERIOD) as f32 + 0.5) / DITHER_PERIOD as f32 - 0.5;
        unit += 1;
    }
    dither
};
const DITHER_PERIOD: usize = 1024;
/// Each pixel starts this many entries further into `DITHER`, so that the dither advances by √2 (modulo 1) from pixel
/// to pixel.
const DITHER_SHIFT: usize = 177;

/// Fills tables of floats. Returns the size of the largest acting weight, or NaN if any is NaN.
pub(super) fn fill_floats(
    isa: Isa,
    weights: &Grid,
    mask: &Mask,
    up: &mut Table,
    down: &mut Table,
) -> f32 {
    dispatch!(isa.0, simd => copy_floats(simd, weights, mask, up, down))
}

#[inline(always)]
fn copy_floats<S: Simd>(
    simd: S,
    weights: &Grid,
    mask: &Mask,
    up: &mut Table,
    down: &mut Table,
) -> f32 {
    let visible = weights.visible();
    // As integers, the bits of sizes sort like the floats, with NaN highest.
    let mut largest = Floats::splat(simd, 0.0).to_bits();
    let blocks = weights
        .cells
        .chunks(visible)
        .zip(mask.cells.chunks(visible));
    for (tile, (weights, mask)) in blocks.enumerate() {
        let lines = 4 * tile..up.width.min(4 * tile + 4);
        for first in (0..visible).step_by(LANES) {
            with_quarters!(lines.len() * LANES, N => for pixel in first..visible.min(first + LANES) {
                let acting = weights[pixel].load_masked::<_, N>(simd, mask[pixel]);
                let row = &mut up.lines[pixel * up.stride..][lines.clone()];
                for (acting, line) in acting.into_iter().zip(row) {
                    largest = largest.max(acting.abs().to_bits());
                    line.store(acting);
                }
            });
            for line in lines.clone() {
                let from = &up.lines[first * up.stride + line..];
                let to = &mut down.lines[line * LANES * down.stride + first / LANES..];
                transpose_floats(simd, (from, up.stride), (to, down.stride));
            }
        }
    }
    f32::from_bits(largest.reduce_max())
}

/// Returns the reach: the most that the rows of one block can add to an input or subtract from it. If the tables hold
/// shorts, this also fills them, although their step may be too fine for these weights.
pub(super) fn fill_shorts(tables: &mut Tables, weights: &Grid, mask: &Mask) -> f32 {
    let (up, down) = (&mut tables.up, &mut tables.down);
    dispatch!(tables.isa.0, simd => match tables.format {
        Format::Float => fill_as::<_, false>(simd, 1.0, weights, mask, up, down),
        Format::Fixed { step } => fill_as::<_, true>(simd, step, weights, mask, up, down),
    })
}

/// Sums of weights and of their absolute values. Together they give the reach, which is the larger of the positive
/// weights' total and the negative weights' total.
#[derive(Clone, Copy)]
struct Totals<S: Simd> {
    signed: Floats<S>,
    sizes: Floats<S>,
}

impl<S: Simd> Totals<S> {
    #[inline(always)]
    fn add(&mut self, weights: Floats<S>) {
        self.signed += weights;
        self.sizes += weights.abs();
    }

    /// The bits of the largest reach, when each lane is a separate unit. As integers, the bits sort like the floats,
    /// with NaN highest.
    #[inline(always)]
    fn reach_of_lanes(self) -> u32 {
        let reach = (self.sizes + self.signed.abs()) * 0.5;
        reach.abs().to_bits().reduce_max()
    }

    /// The bits of the reach, when all lanes belong to one unit.
    #[inline(always)]
    fn reach_of_all(self) -> u32 {
        let reach = (self.sizes.reduce_sum() + self.signed.reduce_sum().abs()) * 0.5;
        reach.abs().to_bits()
    }
}

#[inline(always)]
fn fill_as<S: Simd, const FIXED: bool>(
    simd: S,
    step: f32,
    weights: &Grid,
    mask: &Mask,
    up: &mut Table,
    down: &mut Table,
) -> f32 {
    let (visible, tiles) = (weights.visible(), weights.hidden().div_ceil(TILE));
    let (pixels_per_block, tiles_per_block) = (up.tiles_per_block() * TILE, down.tiles_per_block());
    let (per_step, zero) = (1.0 / step, Floats::splat(simd, 0.0));
    let nothing = Totals {
        signed: zero,
        sizes: zero,
    };
    let (mut reach, mut squares) = (0, [[Line::ZERO; BAND]; 2]);
    // Backwards, since the weights that were updated last are still in cache.
    for first_tile in (0..tiles).step_by(tiles_per_block).rev() {
        let block = first_tile..tiles.min(first_tile + tiles_per_block);
        let mut of_units = vec![[nothing; 4]; block.len()];
        for first in (0..visible).step_by(BAND) {
            let (pixels, mut of_pixels) = (BAND.min(visible - first), [nothing; BAND]);
            if FIXED && pixels < BAND {
                squares = [[Line::ZERO; BAND]; 2];
            }
            for (tile, of_units) in block.clone().zip(&mut of_units) {
                let cells = tile * visible + first..tile * visible + first + pixels;
                let next = if tile + 1 < block.end {
                    cells.start + visible
                } else {
                    first_tile * visible + first + BAND
                };
                let band = Band {
                    weights: &weights.cells[cells.clone()],
                    mask: &mask.cells[cells],
                    dither: first * DITHER_SHIFT + tile * TILE,
                    ahead: &weights.cells[next.min(weights.cells.len() - pixels)..][..pixels],
                };
                let first_line = 2 * tile;
                let rows = up.lines[first * up.stride + first_line..].chunks_mut(up.stride);
                let totals = (of_units, &mut of_pixels);
                // Only the last tile can be narrow. The others are quicker with a constant width.
                if up.width >= first_line + 2 {
                    band.write::<S, FIXED>(simd, per_step, (rows, &mut squares), 2, totals);
                } else {
                    band.write::<S, FIXED>(simd, per_step, (rows, &mut squares), 1, totals);
                }
                for (line, square) in (first_line..up.width).zip(&squares).filter(|_| FIXED) {
                    let columns = &mut down.lines[line * SHORTS * down.stride + first / SHORTS..];
                    transpose_shorts(simd, square, columns, down.stride);
                }
            }
            for totals in &of_pixels[..pixels] {
                reach = reach.max(totals.reach_of_all());
            }
            if (first + BAND).is_multiple_of(pixels_per_block) || first + BAND >= visible {
                for totals in of_units.as_flattened_mut() {
                    reach = reach.max(std::mem::replace(totals, nothing).reach_of_lanes());
                }
            }
        }
    }
    f32::from_bits(reach)
}

/// The links between a band of pixels and a tile of hidden units.
struct Band<'a> {
    weights: &'a [Tile],
    mask: &'a [u64],
    /// The weights to prefetch while this band is written.
    ahead: &'a [Tile],
    /// Where the first pixel's dither begins.
    dither: usize,
}

impl Band<'_> {
    /// Adds the weights to the totals of their units and pixels. If `FIXED`, it also rounds them into the first `lines`
    /// of each row, and into `squares`.
    #[inline(always)]
    fn write<S: Simd, const FIXED: bool>(
        &self,
        simd: S,
        per_step: f32,
        (rows, squares): (ChunksMut<'_, Line>, &mut [[Line; BAND]; 2]),
        lines: usize,
        (of_units, of_pixels): (&mut [Totals<S>; 4], &mut [Totals<S>; BAND]),
    ) {
        let mut units = *of_units;
        for (pixel, row) in (0..self.weights.len().min(BAND)).zip(rows) {
            prefetch(&self.ahead[pixel..=pixel]);
            let acting = self.weights[pixel].load_masked::<S, 4>(simd, self.mask[pixel]);
            let mut of_pixel = of_pixels[pixel];
            for (of_units, acting) in units.iter_mut().zip(acting) {
                of_units.add(acting);
                of_pixel.add(acting);
            }
            of_pixels[pixel] = of_pixel;
            if FIXED {
                let dither =
                    &DITHER[(self.dither + pixel * DITHER_SHIFT) % DITHER_PERIOD..][..TILE];
                for (half, line) in (0..2).zip(&mut row[..lines]) {
                    let rounded = round(simd, &acting, per_step, dither, half);
                    line.store(rounded);
                    squares[half][pixel].store(rounded);
                }
            }
        }
        *of_units = units;
    }
}

/// Rounds half a tile of weights to whole steps. A value that does not fit wraps round, but the reach then shows that
/// the step is too fine.
#[inline(always)]
#[allow(
    clippy::disallowed_methods,
    reason = "the product is exact, fused or not"
)]
fn round<S: Simd>(
    simd: S,
    weights: &[Floats<S>; 4],
    per_step: f32,
    dither: &[f32],
    half: usize,
) -> Shorts<S> {
    let (low, high) = dither[half * SHORTS..][..SHORTS].split_at(LANES);
    let low = weights[2 * half].mul_add(per_step, Floats::from_slice(simd, low)) + ROUND;
    let high = weights[2 * half + 1].mul_add(per_step, Floats::from_slice(simd, high)) + ROUND;
    low.bitcast::<Shorts<S>>()
        .unzip_low(high.bitcast::<Shorts<S>>())
}

/// The dither of one link.
pub(super) fn dither(unit: usize, pixel: usize) -> f32 {
    DITHER[(pixel * DITHER_SHIFT + unit) % DITHER_PERIOD]
}
