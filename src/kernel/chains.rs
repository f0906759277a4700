//! Gibbs chains that keep each layer's summed weights, and add or subtract only the rows of the
//! units that flipped.

use fearless_simd::{dispatch, prelude::*};

use super::bits::BitRows;
use super::grid::{Matrix, TILE};
use super::lanes::{prefetch, with_quarters};
use super::row::Row;
use super::table::{Direction, Form, Table, Tables};

/// Sums of `f32` rows drift, so they are rebuilt after this many steps. Packed rows add exactly.
const STEPS_BETWEEN_REBUILDS: usize = 64;

#[derive(Clone)]
pub struct Layer {
    pub states: BitRows,
    /// Each unit's input from the other layer, without its bias.
    pub sums: Matrix,
    /// The states that the other layer's sums account for.
    counted: BitRows,
    steps: usize,
}

impl Layer {
    fn new(chains: usize, units: usize) -> Self {
        let states = BitRows::zeros(chains, units);
        Self {
            counted: states.clone(),
            states,
            sums: Matrix::zeros(chains, units),
            steps: 0,
        }
    }
}

#[derive(Clone)]
pub struct Chains {
    pub visible: Layer,
    pub hidden: Layer,
    flips: Flips,
}

impl Chains {
    pub fn new(chains: usize, hidden: usize, visible: usize) -> Self {
        Self {
            visible: Layer::new(chains, visible),
            hidden: Layer::new(chains, hidden),
            flips: Flips::default(),
        }
    }

    /// Starts again with this many chains and all units off, keeping the allocations.
    pub fn reset(&mut self, chains: usize) {
        for layer in [&mut self.visible, &mut self.hidden] {
            layer.states.reset(chains);
            layer.counted.reset(chains);
            layer.sums.resize(chains);
        }
        self.forget_sums();
    }

    /// Must be called when the weights have changed, or the sums were written from outside.
    pub fn forget_sums(&mut self) {
        (self.visible.steps, self.hidden.steps) = (0, 0);
    }

    /// Makes the hidden sums `C·x`.
    pub fn sum_up(&mut self, tables: &Tables) {
        self.flips.propagate(
            tables,
            Direction::Up,
            &mut self.visible,
            &mut self.hidden.sums,
        );
    }

    /// Makes the visible sums `Cᵀ·h`.
    pub fn sum_down(&mut self, tables: &Tables) {
        self.flips.propagate(
            tables,
            Direction::Down,
            &mut self.hidden,
            &mut self.visible.sums,
        );
    }
}

/// The units that came on and went off in each chain, as two lists padded to equal length with the
/// empty row. One loop then serves both, and its end is the only branch that is hard to predict.
#[derive(Clone, Default)]
struct Flips {
    on: Vec<u32>,
    off: Vec<u32>,
    ends: Vec<usize>,
    /// When sums start from nothing, no unit goes off, and `off` holds half of those that are on.
    from_nothing: bool,
}

/// Indices are written this many at a time whether or not they exist, to spare branches.
const BURST: usize = 4;

impl Flips {
    fn propagate(
        &mut self,
        tables: &Tables,
        direction: Direction,
        from: &mut Layer,
        sums: &mut Matrix,
    ) {
        if from.steps == 0
            || from.steps >= STEPS_BETWEEN_REBUILDS && matches!(tables.form, Form::Float(_))
        {
            from.counted.words_mut().fill(0);
            from.steps = 0;
            sums.clear();
        }
        self.from_nothing = from.steps == 0;
        from.steps += 1;
        match &tables.form {
            Form::Float(both) => {
                dispatch!(tables.isa.0, simd => self.add_rows(simd, both.get(direction), from, sums))
            }
            Form::Packed(both) => {
                dispatch!(tables.isa.0, simd => self.add_rows(simd, both.get(direction), from, sums))
            }
        }
        from.counted
            .words_mut()
            .copy_from_slice(from.states.words());
    }

    #[inline(always)]
    fn add_rows<S: Simd, R: Row>(
        &mut self,
        simd: S,
        table: &Table<R>,
        from: &Layer,
        sums: &mut Matrix,
    ) {
        let one_word = table.empty_row == TILE;
        if !one_word {
            self.list(from, table.empty_row as u32);
        }
        // All chains pass over one tile of columns while its rows are in cache.
        for tile in 0..table.targets.div_ceil(TILE) {
            with_quarters!(table.targets - tile * TILE, N => if one_word {
                add_rows_of_word::<S, R, N>(simd, table.tile(tile), tile, from, sums);
            } else {
                self.add_listed_rows::<S, R, N>(simd, table, tile, sums);
            });
        }
    }

    #[inline(always)]
    fn list(&mut self, layer: &Layer, empty_row: u32) {
        self.ends.clear();
        let mut end = 0;
        for (now, before) in layer.states.rows().zip(layer.counted.rows()) {
            let room = end + empty_row as usize + BURST;
            if self.on.len() < room {
                self.on.resize(room, 0);
                self.off.resize(room, 0);
            }
            let (mut on_end, mut off_end) = (end, end);
            for (index, (&now, &before)) in now.iter().zip(before).enumerate() {
                on_end = append_ones(&mut self.on, on_end, now & !before, (index * TILE) as u32);
                off_end = append_ones(&mut self.off, off_end, before & !now, (index * TILE) as u32);
            }
            if self.from_nothing {
                let half = (on_end - end) / 2;
                (on_end, off_end) = (on_end - half, end + half);
                self.off[end..off_end].copy_from_slice(&self.on[on_end..on_end + half]);
            }
            end = on_end.max(off_end);
            self.on[on_end..end].fill(empty_row);
            self.off[off_end..end].fill(empty_row);
            self.ends.push(end);
        }
    }

    #[inline(always)]
    fn add_listed_rows<S: Simd, R: Row, const N: usize>(
        &self,
        simd: S,
        table: &Table<R>,
        tile: usize,
        sums: &mut Matrix,
    ) {
        let (rows, next) = (table.tile(tile), table.tile_after(tile));
        let mut ahead = next.chunks(next.len().div_ceil(self.ends.len().max(1)).max(1));
        let mut start = 0;
        for (chain, &end) in self.ends.iter().enumerate() {
            // Rows are read in no order that the processor could foresee, so each chain fetches a part of the next tile.
            prefetch(ahead.next().unwrap_or_default());
            let pairs = self.on[start..end].iter().zip(&self.off[start..end]);
            let mut total = R::before_pairs(simd, if self.from_nothing { end - start } else { 0 });
            if self.from_nothing {
                for (&first, &second) in pairs {
                    R::add_both::<S, N>(
                        simd,
                        &mut total,
                        &rows[first as usize],
                        &rows[second as usize],
                    );
                }
            } else {
                for (&on, &off) in pairs {
                    R::add::<S, N>(simd, &mut total, &rows[on as usize], &rows[off as usize]);
                }
            }
            R::add_total_to::<S, N>(simd, total, &mut sums.tiles[chain * sums.stride + tile]);
            start = end;
        }
    }
}

#[inline(always)]
fn append_ones(list: &mut [u32], start: usize, mut word: u64, first_unit: u32) -> usize {
    let end = start + word.count_ones() as usize;
    let mut next = start;
    loop {
        for slot in &mut list[next..next + BURST] {
            *slot = first_unit + word.trailing_zeros();
            word &= word.wrapping_sub(1);
        }
        next += BURST;
        if word == 0 {
            return end;
        }
    }
}

/// A layer of one word needs no list: a word with no bit left points at the empty row by itself.
#[inline(always)]
fn add_rows_of_word<S: Simd, R: Row, const N: usize>(
    simd: S,
    rows: &[R],
    tile: usize,
    from: &Layer,
    sums: &mut Matrix,
) {
    let rows = &rows[..=TILE];
    for (chain, (&now, &before)) in from
        .states
        .words()
        .iter()
        .zip(from.counted.words())
        .enumerate()
    {
        let (mut on, mut off) = (now & !before, before & !now);
        let mut total = R::no_total(simd);
        loop {
            for _ in 0..BURST {
                let (plus, minus) = (
                    &rows[on.trailing_zeros() as usize],
                    &rows[off.trailing_zeros() as usize],
                );
                R::add::<S, N>(simd, &mut total, plus, minus);
                on &= on.wrapping_sub(1);
                off &= off.wrapping_sub(1);
            }
            if on | off == 0 {
                break;
            }
        }
        R::add_total_to::<S, N>(simd, total, &mut sums.tiles[chain * sums.stride + tile]);
    }
}
