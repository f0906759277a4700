//! Bringing sums up to date, by adding the rows of the units that came on and subtracting those that went off.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::bits::BitRows;
use super::grid::{Matrix, TILE};
use super::lanes::{Floats, Line, LineVector};
use super::shorts::{LIST_SLACK, SHORTS, Shorts, append_ones};
use super::sums::Totals;
use super::table::Table;

/// A layer's current states, and its states when the sums were last updated.
#[derive(Clone, Copy)]
pub(super) struct StateChange<'a> {
    pub now: &'a BitRows,
    /// None if there are no sums to build on.
    pub before: Option<&'a BitRows>,
}

impl StateChange<'_> {
    /// The number of rows that bringing the sums up to date would add or subtract, over all chains.
    #[inline(always)]
    pub fn rows_to_add(self) -> usize {
        let mut rows = 0;
        for chain in 0..self.now.len() {
            let [on, flipped] = self.on_and_flipped(chain);
            rows += on.min(flipped) as usize;
        }
        rows
    }

    /// The number of a chain's units that are on, and the number that have flipped. With no earlier states they are equal.
    #[inline(always)]
    fn on_and_flipped(self, chain: usize) -> [u32; 2] {
        let (mut on, mut flipped) = (0, 0);
        for (now, before) in self
            .now
            .row(chain)
            .iter()
            .zip(self.before.unwrap_or(self.now).row(chain))
        {
            on += now.count_ones();
            flipped += (now ^ before).count_ones();
        }
        [on, if self.before.is_some() { flipped } else { on }]
    }
}

/// The units of one block that flipped in each chain, counted from the start of the block.
#[derive(Clone, Default)]
pub(super) struct Flips {
    on: Vec<u16>,
    off: Vec<u16>,
    chains: Vec<ChainFlips>,
}

#[derive(Clone, Default)]
struct ChainFlips {
    on: Range<usize>,
    off: Range<usize>,
    /// True if the chain's sums are rebuilt from zero. `on` then lists every unit that is on.
    is_fresh: bool,
}

/// The distance in lines between the totals of consecutive chains, and between those of consecutive blocks.
#[derive(Clone, Copy)]
struct Strides {
    chain_stride: usize,
    block_stride: usize,
}

/// Runs `$body` with the constant `$n` equal to `$lines`, which is at most `$most`.
macro_rules! with_lines {
    ($lines:expr, $most:expr, $n:ident => $body:expr) => {
        with_lines!(@ $lines, $most, $n, $body, 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26)
    };
    (@ $lines:expr, $most:expr, $n:ident, $body:expr, $($count:literal)*) => {{
        $(if const { $count <= $most } && $lines == $count {
            const $n: usize = $count;
            $body
        })*
    }};
}

/// The largest number of lines whose totals fit in the registers.
const fn most_lines<S: Simd>() -> usize {
    match SHORTS / S::i16s::LEN {
        1 => 26,
        2 => 8,
        _ if cfg!(target_arch = "aarch64") => 7,
        _ => 3,
    }
}

/// The tiles of rows, and the lines of each row, in a patch of the table about as large as an L1 cache.
const PATCH: [usize; 2] = [3, 3];

/// Whether to take the table a patch at a time through all chains, given the number of `rows` to add. That pays if many
/// chains use each row. Otherwise wide strips are quickest, even if they outgrow the cache. The gain was measured with
/// AVX2 and WebAssembly. AVX-512 keeps whole rows of totals in its registers instead.
#[inline(always)]
fn is_quicker_in_patches<S: Simd>(change: StateChange<'_>, rows: usize) -> bool {
    let (chains, sources) = (change.now.len(), change.now.units());
    S::i16s::LEN < SHORTS && rows >= 4 * sources && 12 * rows >= chains * sources
}

impl Flips {
    /// Updates `sums` from a table of floats, which needs no separate totals.
    #[inline(always)]
    pub fn add_floats<S: Simd>(
        &mut self,
        simd: S,
        table: &Table,
        change: StateChange<'_>,
        sums: &mut Matrix,
    ) {
        let totals = Strides {
            chain_stride: 4 * sums.stride,
            block_stride: 0,
        };
        let sums: &mut [Line] = bytemuck::cast_slice_mut(&mut sums.tiles);
        if change.now.stride() == 1 && table.width <= 2 {
            with_lines!(table.width, 2, N => add_rows_of_word::<S, N>(simd, table, change, sums, totals.chain_stride));
        } else {
            self.add::<S, Floats<S>>(simd, table, change, sums, totals);
        }
    }

    /// Updates `totals` from a table of shorts. Each block has its own totals, so that none overflows.
    #[inline(always)]
    pub fn add_shorts<S: Simd>(
        &mut self,
        simd: S,
        table: &Table,
        change: StateChange<'_>,
        totals: &mut Totals,
    ) {
        totals.shape_for(table, change.now.len());
        let layout = Strides {
            chain_stride: totals.blocks * table.width,
            block_stride: table.width,
        };

        self.add::<S, Shorts<S>>(simd, table, change, &mut totals.lines, layout);
    }

    #[inline(always)]
    fn add<S: Simd, V: LineVector<S>>(
        &mut self,
        simd: S,
        table: &Table,
        change: StateChange<'_>,
        totals: &mut [Line],
        layout: Strides,
    ) {
        let (rows, block_tiles) = (self.choose_fresh(change), table.tiles_per_block());
        // Floats must always be added in the same order, so only integers may be added in patches.
        let is_busy = layout.block_stride > 0 && is_quicker_in_patches::<S>(change, rows);
        let [patch_tiles, most_lines_of_strip] = if is_busy {
            PATCH
        } else {
            [block_tiles, most_lines::<S>()]
        };
        let strip = table
            .width
            .div_ceil(table.width.div_ceil(most_lines_of_strip));
        for first_tile in
            (0..change.now.stride()).filter(|tile| (tile % block_tiles).is_multiple_of(patch_tiles))
        {
            let (block, within) = (first_tile / block_tiles, first_tile % block_tiles);
            self.list(
                simd,
                change,
                first_tile,
                patch_tiles.min(block_tiles - within),
            );
            let has_own_totals = within == 0 && (block == 0 || layout.block_stride > 0);
            for first in (0..table.width).step_by(strip) {
                let rows = (
                    &table.lines[first_tile * TILE * table.stride + first..],
                    table.stride,
                );
                with_lines!(strip.min(table.width - first), most_lines::<S>(), N => {
                    for (chain, flips) in self.chains.iter().enumerate() {
                        let start = chain * layout.chain_stride + block * layout.block_stride + first;
                        let is_fresh = flips.is_fresh && has_own_totals;
                        self.add_rows::<S, V, N>(simd, rows, flips, is_fresh, &mut totals[start..start + N]);
                    }
                });
            }
        }
    }

    /// Marks the chains to sum from zero, which is quicker when no more units are on than have flipped. Returns the
    /// number of rows to add.
    #[inline(always)]
    fn choose_fresh(&mut self, change: StateChange<'_>) -> usize {
        self.chains.resize(change.now.len(), ChainFlips::default());
        let mut rows = 0;
        for (chain, flips) in self.chains.iter_mut().enumerate() {
            let [on, flipped] = change.on_and_flipped(chain);
            flips.is_fresh = on <= flipped;
            rows += on.min(flipped) as usize;
        }
        rows
    }

    #[inline(always)]
    fn list<S: Simd>(&mut self, simd: S, change: StateChange<'_>, first_tile: usize, tiles: usize) {
        let tiles = first_tile..change.now.stride().min(first_tile + tiles);
        let (mut on, mut off) = (0, 0);
        for (chain, flips) in self.chains.iter_mut().enumerate() {
            let room = on.max(off) + tiles.len() * TILE + LIST_SLACK;
            if self.on.len() < room {
                self.on.resize(room, 0);
                self.off.resize(room, 0);
            }
            let (on_list, off_list) = (&mut self.on[..], &mut self.off[..]);
            let (on_start, off_start) = (on, off);
            let now = &change.now.row(chain)[tiles.clone()];
            match change.before {
                Some(before) if !flips.is_fresh => {
                    let before = &before.row(chain)[tiles.clone()];
                    for (tile, (&now, &before)) in now.iter().zip(before).enumerate() {
                        on = append_ones(simd, on_list, on, now & !before, (tile * TILE) as u16);
                        off = append_ones(simd, off_list, off, before & !now, (tile * TILE) as u16);
                    }
                }
                _ => {
                    for (tile, &now) in now.iter().enumerate() {
                        on = append_ones(simd, on_list, on, now, (tile * TILE) as u16);
                    }
                }
            }
            (flips.on, flips.off) = (on_start..on, off_start..off);
        }
    }

    /// Updates `N` lines of one chain's totals. `stride` is the number of lines from one row to the next.
    #[inline(always)]
    fn add_rows<S: Simd, V: LineVector<S>, const N: usize>(
        &self,
        simd: S,
        (rows, stride): (&[Line], usize),
        flips: &ChainFlips,
        is_fresh: bool,
        stored: &mut [Line],
    ) {
        let mut totals = [Line::ZERO.load::<S, V>(simd); N];
        if !is_fresh {
            for k in 0..N {
                totals[k] = stored[k].load(simd);
            }
        }
        for &unit in &self.on[flips.on.clone()] {
            let row = &rows[usize::from(unit) * stride..][..N];
            for k in 0..N {
                totals[k] += row[k].load::<S, V>(simd);
            }
        }
        for &unit in &self.off[flips.off.clone()] {
            let row = &rows[usize::from(unit) * stride..][..N];
            for k in 0..N {
                totals[k] -= row[k].load::<S, V>(simd);
            }
        }
        for k in 0..N {
            stored[k].store(totals[k]);
        }
    }
}

/// Updates the sums of a tiny model without listing the flips. Once a word has no bits left, its `trailing_zeros` is
/// 64, which indexes an empty row.
#[inline(always)]
fn add_rows_of_word<S: Simd, const N: usize>(
    simd: S,
    table: &Table,
    change: StateChange<'_>,
    sums: &mut [Line],
    stride: usize,
) {
    /// Rows are added this many at a time whether or not they are empty, to spare branches.
    const BURST: usize = 4;
    let rows = &table.lines[..(TILE + 1) * (N | 1)];
    for (chain, &now) in change.now.words().iter().enumerate() {
        let stored = &mut sums[chain * stride..][..N];
        let (mut totals, mut on, mut off) = ([Floats::splat(simd, 0.0); N], now, 0);
        if let Some(before) = change.before {
            let before = before.words()[chain];
            (on, off) = (now & !before, before & !now);
            for k in 0..N {
                totals[k] = stored[k].load(simd);
            }
        }
        loop {
            for _ in 0..BURST {
                for k in 0..N {
                    let plus: Floats<S> =
                        rows[on.trailing_zeros() as usize * (N | 1) + k].load(simd);
                    let minus: Floats<S> =
                        rows[off.trailing_zeros() as usize * (N | 1) + k].load(simd);
                    totals[k] += plus - minus;
                }
                on &= on.wrapping_sub(1);
                off &= off.wrapping_sub(1);
            }
            if on | off == 0 {
                break;
            }
        }
        for k in 0..N {
            stored[k].store(totals[k]);
        }
    }
}
