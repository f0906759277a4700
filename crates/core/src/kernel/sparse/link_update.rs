//! The gradient and the update of the present links alone.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, i32x4, i32x8, mask16x32};

use super::SparseLinks;
use super::lists::{BURST, Lists, SPACING, bursts};
use crate::kernel::bits::{BitRows, ones_of_word, transpose_square};
use crate::kernel::grid::{Grid, Mask, TILE};
use crate::kernel::lanes::Line;
use crate::kernel::rounded_terms::Batch;
use crate::kernel::shorts::{SHORTS, Shorts};
use crate::kernel::table::{Direction, LARGEST_BLOCK};
use crate::kernel::transpose::transpose_shorts;
use crate::kernel::update::{NEGLIGIBLE, Rates};

/// A lane adds two terms of at most 512 for each group of 32 rows, and must hold their sum in 16 bits.
const MOST_GROUPS: usize = 31;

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
                        transpose_shorts(simd, square, lines, 2 * groups);
                    }
                }
            }
            self.set_pixels(batch.lit, group, rows);
        }
    }

    /// Updates the links of the lists by pixel. `states` is room for one pixel's states.
    #[inline(always)]
    fn update<S: Simd>(
        &self,
        simd: S,
        lists: &Lists,
        states: &mut [[Line; 2]],
        links: &mut Links<'_>,
    ) {
        let (groups, off) = (states.len(), Shorts::splat(simd, 0));
        let sources = lists.sources.as_chunks::<BURST>().0;
        let mut sums = [[0; BURST]; LARGEST_BLOCK / BURST];
        for block in 0..lists.blocks() {
            let by_unit = &self.by_unit[block * lists.block_size * groups..];
            for (entries, rows) in lists
                .of_block(block)
                .iter()
                .zip(self.by_pixel.chunks_exact(groups))
            {
                let (rows, sums) = (rows.as_flattened(), &mut sums[..bursts(entries).len()]);
                let is_lit = rows.iter().fold(0, |any, rows| any | rows) != 0;
                if is_lit {
                    for (line, &rows) in states.as_flattened_mut().iter_mut().zip(rows) {
                        line.store(mask16x32::from_bitmask(simd, rows.into()).select(!off, off));
                    }
                    // Without this, the compiler makes the states anew for each link.
                    std::hint::black_box(&mut *states);
                    for (sums, units) in sums.iter_mut().zip(&sources[bursts(entries)]) {
                        sum_terms(simd, states, by_unit, units).store_array(sums);
                    }
                } else if links.only_follow_gradient() {
                    continue;
                } else {
                    sums.fill([0; BURST]);
                }
                links.update(entries, sums.as_flattened());
            }
        }
    }

    /// The lanes past the batch's last row are off, so that their probabilities do not matter.
    #[inline(always)]
    fn set_pixels(&mut self, lit: &BitRows, group: usize, rows: Range<usize>) {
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
        let links = &mut Links {
            places: &self.addresses().places,
            weights: weights.values_mut(),
            velocity: velocity.map(Grid::values_mut),
            rates,
            scale,
        };
        dispatch!(self.isa.0, simd => terms.set(simd, batch));
        // A constant number of groups keeps a pixel's states in registers.
        dispatch!(self.isa.0, simd => match terms.groups {
            1 => terms.update(simd, lists, &mut [[Line::ZERO; 2]; 1], links),
            2 => terms.update(simd, lists, &mut [[Line::ZERO; 2]; 2], links),
            groups => terms.update(simd, lists, &mut vec![[Line::ZERO; 2]; groups], links),
        });
    }
}

/// The values that an update changes.
struct Links<'a> {
    places: &'a [u32],
    weights: &'a mut [f32],
    velocity: Option<&'a mut [f32]>,
    rates: Rates,
    scale: f32,
}

impl Links<'_> {
    #[inline(always)]
    fn only_follow_gradient(&self) -> bool {
        self.velocity.is_none() && self.rates.shrink == 0.0
    }

    /// Updates the links of one list, given the sums of their terms.
    #[inline(always)]
    fn update(&mut self, entries: &Range<u32>, sums: &[i32]) {
        let (factor, is_plain) = (self.rates.rate * self.scale, self.only_follow_gradient());
        let weights = &mut *self.weights;
        for (&place, &sum) in self.places[entries.start as usize..entries.end as usize]
            .iter()
            .zip(sums)
        {
            let place = place as usize;
            let mut change = sum as f32 * factor;
            if is_plain {
                weights[place] += change;
                continue;
            }
            change -= weights[place] * self.rates.shrink;
            if let Some(velocity) = &mut self.velocity {
                change = without_dust(velocity[place] * self.rates.momentum + change);
                velocity[place] = change;
            }
            weights[place] = without_dust(weights[place] + change);
        }
    }
}

/// `Σ(x·p − x̃·p̃)` over the rows of the batch, for the links between one pixel and these hidden units.
#[inline(always)]
fn sum_terms<S: Simd>(
    simd: S,
    states: &[[Line; 2]],
    by_unit: &[[Line; 2]],
    units: &[u16; BURST],
) -> i32x4<S> {
    let mut parts = [i32x8::splat(simd, 0); BURST];
    for (parts, &unit) in parts.iter_mut().zip(units) {
        // An entry that fills up a list takes the first unit's terms, and its sum is not used.
        let unit = usize::from(unit) / SPACING % LARGEST_BLOCK;
        let mut sums = Shorts::splat(simd, 0);
        for ([x, chain_x], [p, chain_p]) in states
            .iter()
            .zip(&by_unit[unit * states.len()..][..states.len()])
        {
            sums += x.load::<S, Shorts<S>>(simd) & p.load::<S, Shorts<S>>(simd);
            sums -= chain_x.load::<S, Shorts<S>>(simd) & chain_p.load::<S, Shorts<S>>(simd);
        }
        let (low, high) = sums.split();
        *parts = (low + high).pairwise_widening_add();
    }
    let mut halves = [i32x4::splat(simd, 0); BURST];
    for (half, parts) in halves.iter_mut().zip(parts) {
        let (low, high) = parts.split();
        *half = low + high;
    }
    add_pairs(
        add_pairs(halves[0], halves[1]),
        add_pairs(halves[2], halves[3]),
    )
}

/// The sums of neighbouring lanes of `a`, and then of `b`.
#[inline(always)]
fn add_pairs<S: Simd>(a: i32x4<S>, b: i32x4<S>) -> i32x4<S> {
    a.unzip_low(b) + a.unzip_high(b)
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
