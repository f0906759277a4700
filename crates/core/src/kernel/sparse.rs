//! A layer's sums under a sparse mask, in time proportional to the links.
//!
//! `flips` puts units in a vector's lanes and adds whole rows of weights, so an absent link costs as much as a present
//! one. Here a lane is a chain. Each unit goes through a list of its own links, and a link adds its weight in the chains
//! where its other end is on. Both add the same integers, so either may compute any step.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, mask16x32};

use super::bits::{BitRows, transpose_square};
use super::fill::transpose_shorts;
use super::grid::{Mask, TILE};
use super::lanes::{Isa, Line};
use super::shorts::{LIST_SLACK, SHORTS, Shorts, append_ones};
use super::sums::Totals;
use super::table::{Direction, LARGEST_BLOCK, Table, Tables};

/// Above this share of links, the lists are seldom quicker.
const HIGHEST_DENSITY: f64 = 0.5;
/// Links are added this many at a time. A list is filled up with an absent link, whose weight is zero.
const BURST: usize = 4;

// The costs of the two ways, as measured with AVX2. They decide only the speed.
/// Adding one line of a whole row, in one chain.
pub(super) const DENSE_LINE_COST: usize = 10;
/// Adding one link, and turning one unit's states or sums round, in 32 chains.
const LINK_COST: usize = 8;
const UNIT_COST: usize = 40;
/// Making the lists: for each link, and for each byte of the mask.
const LISTING_COSTS: [usize; 2] = [10, 8];

/// The links of a sparse mask, listed by unit. The lists depend on the mask alone, so they outlast the weights.
pub(super) struct LinkLists {
    pub mask: Mask,
    links: usize,
    /// By `Direction`. Each is made when it first pays.
    lists: [OnceLock<Lists>; 2],
    /// By `Direction`, the cost that the list would have saved so far.
    forgone: [AtomicUsize; 2],
}

/// For each block of source units and then each target unit, the sources that the target is linked to.
struct Lists {
    /// Counted from the start of the block.
    sources: Vec<u16>,
    /// The burst at which each list begins. The last entry marks the end.
    bounds: Vec<u32>,
}

/// Room for the states of 64 chains, with two lines for each source unit of a block.
#[derive(Clone, Default)]
pub(super) struct StateLanes(Vec<Line>);

impl LinkLists {
    /// Returns `None` if the mask is too dense for lists.
    pub fn of(mask: &Mask) -> Option<Self> {
        let links = mask.count(mask.visible());
        let is_sparse = links as f64 <= HIGHEST_DENSITY * (mask.hidden() * mask.visible()) as f64;
        is_sparse.then(|| Self {
            mask: mask.clone(),
            links,
            lists: Default::default(),
            forgone: Default::default(),
        })
    }

    /// Whether to compute a step from the lists, given what it would cost with whole rows.
    ///
    /// A mask that a rule changes in every batch may never repay its lists. So they are made only once they would have
    /// saved what they cost to make.
    pub fn should_serve(&self, direction: Direction, chains: usize, dense_cost: usize) -> bool {
        let units = self.mask.hidden() + self.mask.visible();
        let cost = chains.div_ceil(SHORTS) * (self.links * LINK_COST + units * UNIT_COST);
        let saving = dense_cost.saturating_sub(cost);
        let has_repaid = || {
            let forgone = self.forgone[direction as usize].fetch_add(saving, Ordering::Relaxed);
            forgone + saving >= self.links * LISTING_COSTS[0] + self.mask.bytes() * LISTING_COSTS[1]
        };
        saving > 0 && (self.lists[direction as usize].get().is_some() || has_repaid())
    }

    /// Makes `totals` the sums that `states` give the other layer.
    pub fn sum(
        &self,
        tables: &Tables,
        direction: Direction,
        states: &BitRows,
        lanes: &mut StateLanes,
        totals: &mut Totals,
    ) {
        let table = tables.table(direction);
        let block_tiles = table.tiles_per_block();
        let lists = self.lists[direction as usize]
            .get_or_init(|| Lists::of(tables.isa, &self.mask, direction, block_tiles));
        totals.shape_for(table, states.len().next_multiple_of(SHORTS));
        lanes.0.resize(2 * LARGEST_BLOCK, Line::ZERO);
        let step = Step {
            lists,
            states,
            block_tiles,
            weights: tables.table(direction.opposite()),
        };
        dispatch!(tables.isa.0, simd => for first_chain in (0..states.len()).step_by(2 * SHORTS) {
            if states.len() - first_chain > SHORTS {
                step.sum::<_, 2>(simd, first_chain, &mut lanes.0, totals);
            } else {
                step.sum::<_, 1>(simd, first_chain, &mut lanes.0, totals);
            }
        });
    }
}

/// What one layer's sums are computed from.
struct Step<'a> {
    lists: &'a Lists,
    states: &'a BitRows,
    block_tiles: usize,
    /// The table of the opposite direction, in which each target unit has a row.
    weights: &'a Table,
}

impl Step<'_> {
    /// Computes the totals of `N` times 32 chains.
    #[inline(always)]
    fn sum<S: Simd, const N: usize>(
        &self,
        simd: S,
        first_chain: usize,
        lanes: &mut [Line],
        totals: &mut Totals,
    ) {
        let Self {
            lists,
            states,
            block_tiles,
            weights,
        } = *self;
        let lanes = &mut lanes.as_chunks_mut::<N>().0[..LARGEST_BLOCK];
        let (bursts, chain_stride) = (
            lists.sources.as_chunks::<BURST>().0,
            totals.blocks * totals.width,
        );
        let mut squares = [[Line::ZERO; SHORTS]; N];
        for block in 0..totals.blocks {
            spread(
                simd,
                states,
                first_chain,
                block * block_tiles..states.stride().min((block + 1) * block_tiles),
                lanes,
            );
            for line in 0..totals.width {
                for place in 0..SHORTS {
                    let (target, list) = (
                        line * SHORTS + place,
                        (block * totals.width + line) * SHORTS + place,
                    );
                    let sources =
                        &bursts[lists.bounds[list] as usize..lists.bounds[list + 1] as usize];
                    let row = &weights.lines
                        [target * weights.stride + block * block_tiles * TILE / SHORTS..];
                    let sums = add_links(simd, sources, bytemuck::cast_slice(row), lanes);
                    for (square, sums) in squares.iter_mut().zip(sums) {
                        square[place].store(sums);
                    }
                }
                for (group, square) in squares.iter().enumerate() {
                    let first =
                        (first_chain + group * SHORTS) * chain_stride + block * totals.width + line;
                    transpose_shorts(
                        simd,
                        (square, 1),
                        (&mut totals.lines[first..], chain_stride),
                    );
                }
            }
        }
    }
}

impl Lists {
    fn of(isa: Isa, mask: &Mask, direction: Direction, block_tiles: usize) -> Self {
        let rows = links_by_target(mask, direction);
        let mut lists = Self {
            sources: Vec::new(),
            bounds: vec![0],
        };
        let mut end = 0;
        dispatch!(isa.0, simd => for first_tile in (0..rows.stride()).step_by(block_tiles) {
            for target in 0..rows.len().next_multiple_of(SHORTS) {
                let words = if target < rows.len() { &rows.row(target)[first_tile..rows.stride().min(first_tile + block_tiles)] } else { &[] };
                let room = end + words.len() * TILE + LIST_SLACK;
                if lists.sources.len() < room {
                    lists.sources.resize(2 * room, 0);
                }
                for (tile, &word) in words.iter().enumerate() {
                    end = append_ones(simd, &mut lists.sources, end, word, (tile * TILE) as u16);
                }
                // If no link of the block is absent, the list is a whole number of bursts already.
                if let Some(tile) = words.iter().position(|&word| word != u64::MAX) {
                    lists.sources[end..end + BURST].fill((tile * TILE) as u16 + words[tile].trailing_ones() as u16);
                }
                end = end.next_multiple_of(BURST);
                lists.bounds.push((end / BURST) as u32);
            }
        });
        lists
    }
}

/// A row for each target unit, with a bit for each source unit that it is linked to.
fn links_by_target(mask: &Mask, direction: Direction) -> BitRows {
    let (hidden, visible) = (mask.hidden(), mask.visible());
    let mut rows = match direction {
        Direction::Up => BitRows::zeros(hidden, visible),
        Direction::Down => BitRows::zeros(visible, hidden),
    };
    for (tile, block) in mask.cells.chunks(visible).enumerate() {
        if direction == Direction::Down {
            block
                .iter()
                .enumerate()
                .for_each(|(pixel, &word)| rows.row_mut(pixel)[tile] = word);
            continue;
        }
        for (place, words) in block.chunks(TILE).enumerate() {
            let mut square = [0; TILE];
            square[..words.len()].copy_from_slice(words);
            transpose_square(&mut square);
            (tile * TILE..hidden)
                .zip(square)
                .for_each(|(unit, word)| rows.row_mut(unit)[place] = word);
        }
    }
    rows
}

/// Gives each source unit of these tiles `N` lines, with all bits set in the lanes of the chains in which the unit is on.
#[inline(always)]
fn spread<S: Simd, const N: usize>(
    simd: S,
    states: &BitRows,
    first_chain: usize,
    tiles: Range<usize>,
    lanes: &mut [[Line; N]],
) {
    let (on, off) = (Shorts::splat(simd, -1), Shorts::splat(simd, 0));
    for (tile, lanes) in tiles.zip(lanes.chunks_mut(TILE)) {
        let mut square = [0; TILE];
        for (word, chain) in square[..N * SHORTS]
            .iter_mut()
            .zip(first_chain..states.len())
        {
            *word = states.row(chain)[tile];
        }
        transpose_square(&mut square);
        for (lines, chains) in lanes.iter_mut().zip(square) {
            for (group, line) in lines.iter_mut().enumerate() {
                line.store(
                    mask16x32::from_bitmask(simd, chains >> (group * SHORTS)).select(on, off),
                );
            }
        }
    }
}

/// One target unit's sum in each chain.
#[inline(always)]
fn add_links<S: Simd, const N: usize>(
    simd: S,
    sources: &[[u16; BURST]],
    weights: &[i16],
    lanes: &[[Line; N]],
) -> [Shorts<S>; N] {
    // With equal lengths, one check of an index serves both.
    let (weights, lanes) = (&weights[..LARGEST_BLOCK], &lanes[..LARGEST_BLOCK]);
    let mut sums = [Shorts::splat(simd, 0); N];
    for burst in sources {
        for &source in burst {
            let weight = Shorts::splat(simd, weights[usize::from(source)]);
            for (sum, line) in sums.iter_mut().zip(&lanes[usize::from(source)]) {
                *sum += line.load::<S, Shorts<S>>(simd) & weight;
            }
        }
    }
    sums
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::{Activation, Chains, Grid, Precision, RandomStream, Vector};

    /// Hidden unit 1 and pixel 2 have no links. Unit 3 and the last pixel have all, as a label has.
    fn tables(isa: Isa, [hidden, visible]: [usize; 2], density: f64) -> Tables {
        let stream = RandomStream::new(0);
        let weights = Grid::from_fn(hidden, visible, |unit, pixel| {
            stream.uniform(unit, pixel) as f32 - 0.5
        });
        let mask = Mask::from_fn(hidden, visible, |unit, pixel| {
            unit == 3
                || pixel == visible - 1
                || unit != 1 && pixel != 2 && stream.branch(1).uniform(unit, pixel) < density
        });
        Tables::new(isa, &weights, &mask, Precision::Sampling)
    }

    #[test]
    fn lists_give_the_sums_that_whole_rows_give() {
        for isa in Isa::available() {
            for (sizes, count) in [
                ([70, 131], 1),
                ([128, 64], 32),
                ([33, 1101], 33),
                ([2050, 9], 97),
                ([97, 160], 130),
            ] {
                let tables = tables(isa, sizes, 0.1);
                let lists = tables.link_lists.as_ref().unwrap();
                for (direction, [targets, sources]) in [
                    (Direction::Up, sizes),
                    (Direction::Down, [sizes[1], sizes[0]]),
                ] {
                    let states = BitRows::from_fn(count, sources, |chain, unit| {
                        RandomStream::new(2).uniform(chain, unit) < 0.5
                    });
                    let mut totals = Totals {
                        step: 1.0,
                        ..Totals::default()
                    };
                    lists.sum(
                        &tables,
                        direction,
                        &states,
                        &mut StateLanes::default(),
                        &mut totals,
                    );
                    let table = tables.table(direction);
                    for (chain, target) in
                        (0..count).flat_map(|chain| (0..targets).map(move |target| (chain, target)))
                    {
                        let weight = |source: usize| {
                            f32::from(
                                bytemuck::cast_slice::<_, i16>(
                                    &table.lines[source * table.stride..],
                                )[target],
                            )
                        };
                        let expected: f32 =
                            crate::kernel::ones(states.row(chain)).map(weight).sum();
                        assert_eq!(
                            crate::kernel::sums::Sums::get(&totals, chain, target),
                            expected,
                            "{} {sizes:?}",
                            isa.name()
                        );
                    }
                }
            }
        }
    }

    #[test]
    fn chains_are_the_same_whichever_way_each_step_is_summed() {
        for isa in Isa::available() {
            let (mixed, biases) = (tables(isa, [150, 300], 0.05), [150, 300].map(Vector::zeros));
            let mut only_rows = mixed.clone();
            only_rows.link_lists = None;
            let run = |tables: &Tables| {
                let mut chains = Chains::new(BitRows::zeros(50, 300), 150);
                for step in 0..6 {
                    let draw = |layer: usize| {
                        Activation::new(isa, &biases[layer])
                            .draw(RandomStream::new(2 * step + layer as u64), 0)
                    };
                    chains.redraw_hidden(tables, draw(0));
                    chains.redraw_visible(tables, draw(1));
                    // After one flip whole rows are quicker, and they must go on from the lists' sums.
                    chains.update_hidden_sums(tables);
                    chains.visible.states.flip(7, 5);
                    chains.update_hidden_sums(tables);
                }
                (chains.visible.states, chains.hidden.sums.row(7).to_vec())
            };
            assert!(run(&mixed) == run(&only_rows));
            assert!(
                mixed
                    .link_lists
                    .unwrap()
                    .lists
                    .iter()
                    .all(|lists| lists.get().is_some())
            );
        }
    }
}
