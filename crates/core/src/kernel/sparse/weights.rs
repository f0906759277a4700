//! The rounded weights of the listed links.
//!
//! Each pass over the links does one small thing, since a processor then works on many links at once.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x4, i32x16};

use super::SparseLinks;
use super::lists::{BURST, Lists, SPACING, bursts};
use super::subset_sums::{Shuffles, SubsetSums};
use crate::kernel::fill::dither;
use crate::kernel::grid::{Grid, TILE};
use crate::kernel::lanes::{Floats, Isa, ROUND};
use crate::kernel::shorts::SHORTS;
use crate::kernel::table::{Direction, Table};

/// Picks the weights out of `by_target`, the table in which each target unit has a row.
pub(super) fn from_rows(isa: Isa, lists: &Lists, by_target: &Table) -> SubsetSums {
    let mut weights = vec![0; lists.sources.len()];
    for list in lists.iter() {
        let first_line = list.target * by_target.stride + list.first_source / SHORTS;
        let row: &[i16] = bytemuck::cast_slice(&by_target.lines[first_line..]);
        let sources = &lists.sources[list.entries.clone()];
        for (weight, &source) in weights[list.entries].iter_mut().zip(sources) {
            *weight = row[usize::from(source) / SPACING].into();
        }
    }
    let mut sums = SubsetSums::default();
    dispatch!(isa.0, simd => {
        let (shuffles, weights) = (Shuffles::new(simd), weights.as_chunks().0);
        for (weights, lines) in weights.iter().zip(sums.lines(weights.len())) {
            shuffles.write(i32x16::load_array_ref(simd, weights), lines);
        }
    });
    sums
}

/// Where the entries of the lists find their weights in the model.
#[derive(Clone)]
pub(super) struct Addresses {
    /// For each entry of `Direction::Down`, its link's index among the values of a `Grid`.
    pub places: Vec<u32>,
    /// For each entry of `Direction::Up`, its link's entry in `Direction::Down`.
    twins: Vec<u32>,
    /// By `Direction`, each entry's dither.
    dithers: [Vec<f32>; 2],
    /// By `Direction`, the entries that only fill up a list.
    fillers: [Vec<u32>; 2],
}

impl Addresses {
    pub fn of(up: &Lists, down: &Lists, visible: usize) -> Self {
        let fillers = |lists: &Lists| {
            let ends = lists.entries.iter().map(|entries| entries.end);
            ends.flat_map(|end| end..end.next_multiple_of(BURST as u32))
                .collect()
        };
        let mut addresses = Self {
            places: vec![0; down.sources.len()],
            twins: vec![0; up.sources.len()],
            dithers: [up, down].map(|lists| vec![0.0; lists.sources.len()]),
            fillers: [up, down].map(fillers),
        };
        let mut next_twins: Vec<u32> = up.entries.iter().map(|entries| entries.start).collect();
        for list in down.iter().filter(|list| !list.entries.is_empty()) {
            let pixel = list.target;
            let next_twins = &mut next_twins[pixel / up.block_size * up.targets..];
            for entry in list.entries {
                let unit = list.first_source + down.source(entry);
                let twin = next_twins[unit] as usize;
                next_twins[unit] += 1;
                addresses.places[entry] =
                    ((unit / TILE * visible + pixel) * TILE + unit % TILE) as u32;
                addresses.twins[twin] = entry as u32;
                let [upward, downward] = &mut addresses.dithers;
                [upward[twin], downward[entry]] = [dither(unit, pixel); 2];
            }
        }
        addresses
    }
}

impl SparseLinks {
    /// Rounds the present links' weights into the lists of both directions. Returns the reach, which can differ in
    /// its last digits from the one that `fill_shorts` gives.
    pub(in crate::kernel) fn round_weights(&mut self, weights: &Grid, step: f32) -> f32 {
        let addresses = self.addresses();
        let downward = gather(weights.values(), &addresses.places, &addresses.fillers[1]);
        let upward = gather(&downward, &addresses.twins, &addresses.fillers[0]);
        let (per_step, mut reach) = (1.0 / step, 0);
        for (direction, values) in [(Direction::Up, upward), (Direction::Down, downward)] {
            let mut sums = self.weights[direction as usize].take().unwrap_or_default();
            let (lists, dithers) = (
                self.lists(direction),
                &self.addresses().dithers[direction as usize],
            );
            dispatch!(self.isa.0, simd => {
                reach = reach.max(reach_of(simd, lists, &values));
                round(simd, &values, per_step, dithers, &mut sums);
            });
            self.weights[direction as usize] = sums.into();
        }
        f32::from_bits(reach)
    }

    /// Writes the listed weights into a table of this direction that has only zeros.
    pub(in crate::kernel) fn write_rows(&self, direction: Direction, table: &mut Table) {
        let by_row = direction.opposite();
        let weights = self.weights[by_row as usize].get();
        let (lists, weights) = (self.lists(by_row), weights.expect("lists replace the rows"));
        for list in lists.iter() {
            let row: &mut [i16] =
                bytemuck::cast_slice_mut(&mut table.lines[list.target * table.stride..]);
            for entry in list.entries {
                row[list.first_source + lists.source(entry)] = weights.weight(entry);
            }
        }
    }
}

/// Rounds the weights to whole steps as `fill_shorts` does, and writes their sums.
#[inline(always)]
fn round<S: Simd>(simd: S, weights: &[f32], per_step: f32, dithers: &[f32], sums: &mut SubsetSums) {
    let (shuffles, weights) = (Shuffles::new(simd), weights.as_chunks().0);
    let links = weights.iter().zip(dithers.as_chunks().0);
    for ((weights, dithers), lines) in links.zip(sums.lines(weights.len())) {
        let steps = Floats::load_array_ref(simd, weights) * per_step
            + Floats::load_array_ref(simd, dithers);
        shuffles.write((steps + ROUND).bitcast(), lines);
    }
}

/// The values at these places, with zero for the fillers.
fn gather(values: &[f32], places: &[u32], fillers: &[u32]) -> Vec<f32> {
    let mut gathered: Vec<f32> = places.iter().map(|&place| values[place as usize]).collect();
    fillers
        .iter()
        .for_each(|&entry| gathered[entry as usize] = 0.0);
    gathered
}

/// The bits of the largest reach of any list. As integers, the bits sort like the floats, with NaN highest.
#[inline(always)]
fn reach_of<S: Simd>(simd: S, lists: &Lists, values: &[f32]) -> u32 {
    let (values, mut largest) = (values.as_chunks::<BURST>().0, 0);
    for entries in &lists.entries {
        let [mut signed, mut sizes] = [f32x4::splat(simd, 0.0); 2];
        for burst in &values[bursts(entries)] {
            let weights = f32x4::load_array_ref(simd, burst);
            signed += weights;
            sizes += weights.abs();
        }
        let reach = (sizes.reduce_sum() + signed.reduce_sum().abs()) * 0.5;
        largest = largest.max(reach.abs().to_bits());
    }
    largest
}
