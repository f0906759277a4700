//! The gradient and the update of the present links alone.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, mask16x32};

use super::SparseLinks;
use super::lists::Lists;
use crate::kernel::bits::{BitRows, ones_of_word, transpose_square};
use crate::kernel::fill::transpose_shorts;
use crate::kernel::grid::{Grid, Mask, TILE};
use crate::kernel::lanes::Line;
use crate::kernel::rounded_terms::Batch;
use crate::kernel::shorts::{SHORTS, Shorts};
use crate::kernel::table::Direction;
use crate::kernel::update::{NEGLIGIBLE, Rates};

/// A lane adds one term of at most 512 for each group of 32 rows, and must hold their sum in 16 bits.
const MOST_GROUPS: usize = 63;

/// A batch's rounded terms with a row of the batch in each lane. Every pair is the data's and the chains'.
#[derive(Clone, Default)]
pub(in crate::kernel) struct LinkTerms {
    groups: usize,
    /// For each hidden unit and then each group of 32 rows, the unit's probabilities.
    by_unit: Vec<[Line; 2]>,
    /// For each pixel and then each group, a bit for each row in which the pixel is on.
    by_pixel: Vec<[u32; 2]>,
}

impl LinkTerms {
    #[inline(always)]
    fn set<S: Simd>(&mut self, simd: S, batch: Batch<'_>) {
        let (groups, tiles) = (batch.rows().div_ceil(SHORTS), batch.tiles());
        self.groups = groups;
        self.by_unit.resize(tiles * TILE * groups, [Line::ZERO; 2]);
        self.by_pixel
            .resize(batch.lit.stride() * TILE * groups, [0; 2]);
        let mut squares = [[[Line::ZERO; SHORTS]; 2]; 2];
        for group in 0..groups {
            let rows = group * SHORTS..batch.rows().min((group + 1) * SHORTS);
            let lifts: [f32; SHORTS] = std::array::from_fn(|place| batch.lift(rows.start + place));
            for tile in 0..tiles {
                for (place, row) in rows.clone().enumerate() {
                    for (squares, halves) in
                        squares
                            .iter_mut()
                            .zip(batch.round(simd, row, tile, lifts[place]))
                    {
                        squares[0][place].store(halves[0]);
                        squares[1][place].store(halves[1]);
                    }
                }
                for (phase, squares) in squares.iter().enumerate() {
                    for (half, square) in squares.iter().enumerate() {
                        let first = (tile * TILE + half * SHORTS) * groups + group;
                        let lines = &mut self.by_unit[first..].as_flattened_mut()[phase..];
                        transpose_shorts(simd, (square, 1), (lines, 2 * groups));
                    }
                }
            }
            self.set_pixels(batch.lit, group, rows);
        }
    }

    /// Whether the pixel is on in any row of either phase. The links of other pixels have no gradient.
    #[inline(always)]
    fn is_lit(&self, pixel: usize) -> bool {
        let rows = self.by_pixel[pixel * self.groups..][..self.groups].as_flattened();
        rows.iter().fold(0, |any, rows| any | rows) != 0
    }

    /// Writes the sum of the terms of each entry of the lists by pixel. `states` is room for one pixel's states.
    #[inline(always)]
    fn sum<S: Simd>(&self, simd: S, lists: &Lists, states: &mut [[Line; 2]], sums: &mut [i32]) {
        let (groups, off) = (states.len(), Shorts::splat(simd, 0));
        for block in 0..lists.blocks() {
            let by_unit = &self.by_unit[block * lists.block_size * groups..];
            for pixel in 0..lists.targets {
                if !self.is_lit(pixel) {
                    continue;
                }
                let rows = self.by_pixel[pixel * groups..][..groups].as_flattened();
                for (line, &rows) in states.as_flattened_mut().iter_mut().zip(rows) {
                    line.store(mask16x32::from_bitmask(simd, rows.into()).select(!off, off));
                }
                // Without this, the compiler makes the states anew for each link.
                std::hint::black_box(&mut *states);
                let entries = lists.get(block, pixel).entries;
                for (sum, &unit) in sums[entries.clone()]
                    .iter_mut()
                    .zip(&lists.sources[entries])
                {
                    *sum = sum_terms(
                        simd,
                        states,
                        &by_unit[usize::from(unit) * groups..][..groups],
                    );
                }
            }
        }
    }

    /// The lanes past the batch's last row are off, so that their probabilities do not matter.
    #[inline(always)]
    fn set_pixels(&mut self, lit: &BitRows, group: usize, rows: std::ops::Range<usize>) {
        for tile in 0..lit.stride() {
            let mut square = [0; TILE];
            for (place, row) in rows.clone().enumerate() {
                square[place] = lit.row(row)[tile];
                square[SHORTS + place] = lit.row(lit.len() / 2 + row)[tile];
            }
            transpose_square(&mut square);
            for (pixel, word) in (tile * TILE..).zip(square) {
                self.by_pixel[pixel * self.groups + group] = [word as u32, (word >> SHORTS) as u32];
            }
        }
    }
}

impl SparseLinks {
    pub(in crate::kernel) fn should_update(&self, rows: usize) -> bool {
        self.replaces_rows && rows <= MOST_GROUPS * SHORTS && self.costs.update_saving(rows) > 0
    }

    /// Updates the present links as the dense kernel would. `scale` turns a sum of terms into the gradient.
    pub(in crate::kernel) fn update(
        &self,
        (batch, terms): (Batch<'_>, &mut LinkTerms),
        (rates, scale): (Rates, f32),
        weights: &mut Grid,
        velocity: Option<&mut Grid>,
    ) {
        let lists = self.lists(Direction::Down);
        let mut sums = vec![0; lists.sources.len()];
        dispatch!(self.isa.0, simd => {
            terms.set(simd, batch);
            // A constant number of groups keeps a pixel's states in registers.
            match terms.groups {
                1 => terms.sum(simd, lists, &mut [[Line::ZERO; 2]; 1], &mut sums),
                2 => terms.sum(simd, lists, &mut [[Line::ZERO; 2]; 2], &mut sums),
                groups => terms.sum(simd, lists, &mut vec![[Line::ZERO; 2]; groups], &mut sums),
            }
        });
        let (weights, factor) = (weights.values_mut(), rates.rate * scale);
        let mut velocity = velocity.map(Grid::values_mut);
        let places = &self.addresses().places;
        for list in lists.iter() {
            let links = places[list.entries.clone()].iter().zip(&sums[list.entries]);
            let links = links.map(|(&place, &sum)| (place as usize, sum as f32 * factor));
            if velocity.is_some() || rates.shrink != 0.0 {
                for (place, change) in links {
                    let mut change = change - weights[place] * rates.shrink;
                    if let Some(velocity) = &mut velocity {
                        change = without_dust(velocity[place] * rates.momentum + change);
                        velocity[place] = change;
                    }
                    weights[place] = without_dust(weights[place] + change);
                }
            } else if terms.is_lit(list.target) {
                links.for_each(|(place, change)| weights[place] += change);
            }
        }
    }
}

/// `Σ(x·p − x̃·p̃)` over the rows of the batch, for one link.
#[inline(always)]
fn sum_terms<S: Simd>(simd: S, states: &[[Line; 2]], probabilities: &[[Line; 2]]) -> i32 {
    let mut sums = Shorts::splat(simd, 0);
    for ([x, chain_x], [p, chain_p]) in states.iter().zip(probabilities) {
        sums += x.load::<S, Shorts<S>>(simd) & p.load::<S, Shorts<S>>(simd);
        sums -= chain_x.load::<S, Shorts<S>>(simd) & chain_p.load::<S, Shorts<S>>(simd);
    }
    sums.pairwise_widening_add().reduce_sum()
}

#[inline(always)]
fn without_dust(value: f32) -> f32 {
    if value.abs() < NEGLIGIBLE { 0.0 } else { value }
}

/// Whether an update may skip the absent links. The dense kernel sets their velocities to zero, and turns a weight
/// that is negligible or −0 into 0, so none of that may be left to do.
pub(super) fn can_skip(mask: &Mask, weights: &Grid, velocity: Option<&Grid>) -> bool {
    mask.cells.iter().enumerate().all(|(cell, &present)| {
        ones_of_word(!present).all(|lane| {
            let weight = weights.cells[cell].0[lane];
            without_dust(weight).to_bits() == weight.to_bits()
                && velocity.is_none_or(|velocity| velocity.cells[cell].0[lane].to_bits() == 0)
        })
    })
}
