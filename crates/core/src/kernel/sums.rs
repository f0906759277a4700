//! A layer's summed weights in the two forms that kernels read: floats, or 16-bit totals for each block.

use fearless_simd::prelude::*;

use super::grid::Matrix;
use super::lanes::{Floats, Line};
use super::shorts::{SHORTS, Shorts, to_floats};
use super::table::Table;

/// A layer's summed weights, with a row for each chain.
pub(super) trait Sums {
    /// The factor that turns the numbers from `load` into the true sums.
    fn step(&self) -> f32;
    /// Whether a row is just a 16-bit number for each unit.
    fn are_shorts(&self) -> bool;
    fn row(&self, chain: usize) -> &[Line];
    /// Loads the sums of the 32 units that start at unit `32 · line`.
    fn load<S: Simd>(&self, simd: S, row: &[Line], line: usize) -> [Floats<S>; 2];
    fn get(&self, chain: usize, unit: usize) -> f32;
}

impl Sums for Matrix {
    #[inline(always)]
    fn step(&self) -> f32 {
        1.0
    }

    #[inline(always)]
    fn are_shorts(&self) -> bool {
        false
    }

    #[inline(always)]
    fn row(&self, chain: usize) -> &[Line] {
        Line::of(&self.tiles[chain * self.stride..][..self.stride])
    }

    #[inline(always)]
    fn load<S: Simd>(&self, simd: S, row: &[Line], line: usize) -> [Floats<S>; 2] {
        let [low, high] = &row.as_chunks().0[line];
        [low.load(simd), high.load(simd)]
    }

    fn get(&self, chain: usize, unit: usize) -> f32 {
        self.row(chain)[unit]
    }
}

/// For each chain and each block of the other layer, the total of the rows of the units that are on.
#[derive(Clone, Default)]
pub(super) struct Totals {
    pub step: f32,
    pub blocks: usize,
    /// The number of lines for one block of one chain.
    pub width: usize,
    pub lines: Vec<Line>,
}

impl Totals {
    /// Makes room for the sums of this many chains over the rows of `table`.
    #[inline(always)]
    pub fn shape_for(&mut self, table: &Table, chains: usize) {
        (self.blocks, self.width) = (table.blocks(), table.width);
        self.lines
            .resize(chains * self.blocks * self.width, Line::ZERO);
    }

    #[inline(always)]
    pub fn write<S: Simd>(&self, simd: S, sums: &mut Matrix) {
        for (chain, sums) in sums.tiles.chunks_exact_mut(sums.stride).enumerate() {
            let (row, sums): (_, &mut [Line]) = (self.row(chain), bytemuck::cast_slice_mut(sums));
            for (line, [low, high]) in (0..self.width).zip(sums.as_chunks_mut().0) {
                let steps = self.load(simd, row, line);
                low.store(steps[0] * self.step);
                high.store(steps[1] * self.step);
            }
        }
    }
}

impl Sums for Totals {
    #[inline(always)]
    fn step(&self) -> f32 {
        self.step
    }

    #[inline(always)]
    fn are_shorts(&self) -> bool {
        self.blocks == 1
    }

    #[inline(always)]
    fn row(&self, chain: usize) -> &[Line] {
        &self.lines[chain * self.blocks * self.width..][..self.blocks * self.width]
    }

    /// Whole numbers below 2²⁴ add exactly as floats.
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S, row: &[Line], mut line: usize) -> [Floats<S>; 2] {
        let mut sums = to_floats(row[line].load::<S, Shorts<S>>(simd));
        line += self.width;
        while line < row.len() {
            let [low, high] = to_floats(row[line].load::<S, Shorts<S>>(simd));
            sums = [sums[0] + low, sums[1] + high];
            line += self.width;
        }
        sums
    }

    fn get(&self, chain: usize, unit: usize) -> f32 {
        let totals: &[i16] = bytemuck::cast_slice(self.row(chain));
        let of_blocks = totals[unit..].iter().step_by(self.width * SHORTS);
        of_blocks.map(|&total| f32::from(total)).sum::<f32>() * self.step
    }
}
