//! The acting weights `C = W ⊙ A` in both orientations, ready for adding rows.

use fearless_simd::{dispatch, mask32x16, prelude::*, u32x16};
use rayon::prelude::*;

use super::grid::{Grid, Mask, Matrix, TILE, Tile};
use super::lanes::{Floats, Isa, LANES, with_quarters};
use super::row::{Packed, Row};

/// Below this many links the `f32` rows fit the first cache, and packing would only cost time.
const PACKING_PAYS_FROM: usize = 8192;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// The weights as they are, for measuring.
    Full,
    /// For sampling: each acting weight of a large model may be rounded by up to 2⁻¹².
    Sampling,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    /// From visible to hidden.
    Up,
    Down,
}

/// For each tile of target units, a row for each source unit and then empty rows.
#[derive(Clone)]
pub(super) struct Table<R> {
    pub targets: usize,
    /// The index of a row that is always empty: the sources, rounded up to whole tiles.
    pub empty_row: usize,
    rows: Vec<R>,
}

impl<R: Row> Table<R> {
    fn new(sources: usize, targets: usize) -> Self {
        let empty_row = sources.next_multiple_of(TILE);
        Self {
            targets,
            empty_row,
            rows: vec![R::EMPTY; targets.div_ceil(TILE) * (empty_row + 1)],
        }
    }

    #[inline(always)]
    pub fn tile(&self, tile: usize) -> &[R] {
        &self.rows[tile * (self.empty_row + 1)..][..=self.empty_row]
    }

    /// The next tile's rows, or none after the last.
    #[inline(always)]
    pub fn tile_after(&self, tile: usize) -> &[R] {
        if (tile + 1) * TILE < self.targets {
            self.tile(tile + 1)
        } else {
            &[]
        }
    }
}

#[derive(Clone)]
pub(super) struct Both<R> {
    up: Table<R>,
    down: Table<R>,
}

#[derive(Clone)]
pub(super) enum Form {
    Float(Both<Tile>),
    Packed(Both<Packed>),
}

/// A cache of the model: its content depends only on the weights and the mask.
#[derive(Clone)]
pub struct Tables {
    pub isa: Isa,
    pub(super) form: Form,
    may_pack: bool,
    largest: f32,
}

impl Tables {
    pub fn new(isa: Isa, weights: &Grid, mask: &Mask, precision: Precision) -> Self {
        let may_pack = precision == Precision::Sampling
            && weights.hidden() * weights.visible() >= PACKING_PAYS_FROM;
        let mut tables = Self {
            isa,
            form: Form::empty(weights, may_pack),
            may_pack,
            largest: 0.0,
        };
        tables.refresh(weights, mask, false);
        tables
    }

    /// Reads the weights and the mask again. `parallel` does not affect the result.
    pub fn refresh(&mut self, weights: &Grid, mask: &Mask, parallel: bool) {
        self.largest = match &mut self.form {
            Form::Float(both) => both.fill(self.isa, weights, mask, parallel),
            Form::Packed(both) => both.fill(self.isa, weights, mask, parallel),
        };
        let pack = self.may_pack && self.largest < Packed::LIMIT;
        if pack != matches!(self.form, Form::Packed(_)) {
            self.form = Form::empty(weights, pack);
            self.refresh(weights, mask, parallel);
        }
    }

    /// The size of the largest acting weight; NaN if any is NaN.
    pub fn largest(&self) -> f32 {
        self.largest
    }

    /// Each row of `sums` becomes `C·x` for real-valued rows `x`.
    pub fn multiply_up(&self, visible: &Matrix, sums: &mut Matrix) {
        self.multiply(Direction::Up, visible, sums);
    }

    /// Each row of `sums` becomes `Cᵀ·h` for real-valued rows `h`.
    pub fn multiply_down(&self, hidden: &Matrix, sums: &mut Matrix) {
        self.multiply(Direction::Down, hidden, sums);
    }

    fn multiply(&self, direction: Direction, values: &Matrix, sums: &mut Matrix) {
        sums.resize(values.rows());
        match &self.form {
            Form::Float(both) => {
                dispatch!(self.isa.0, simd => multiply(simd, both.get(direction), values, sums))
            }
            Form::Packed(both) => {
                dispatch!(self.isa.0, simd => multiply(simd, both.get(direction), values, sums))
            }
        }
    }
}

impl Form {
    fn empty(weights: &Grid, packed: bool) -> Self {
        if packed {
            Self::Packed(Both::new(weights))
        } else {
            Self::Float(Both::new(weights))
        }
    }
}

impl<R: Row> Both<R> {
    fn new(weights: &Grid) -> Self {
        let (hidden, visible) = (weights.hidden(), weights.visible());
        Self {
            up: Table::new(visible, hidden),
            down: Table::new(hidden, visible),
        }
    }

    #[inline(always)]
    pub fn get(&self, direction: Direction) -> &Table<R> {
        match direction {
            Direction::Up => &self.up,
            Direction::Down => &self.down,
        }
    }

    /// Returns the largest size.
    fn fill(&mut self, isa: Isa, weights: &Grid, mask: &Mask, parallel: bool) -> f32 {
        let (hidden, visible) = (weights.hidden(), weights.visible());
        let (up_rows, down_rows) = (self.up.empty_row + 1, self.down.empty_row + 1);
        let fill_up = |(tile, rows): (usize, &mut [R])| {
            let weights = &weights.cells[tile * visible..][..visible];
            let mask = &mask.cells[tile * visible..][..visible];
            dispatch!(isa.0, simd => with_quarters!(hidden - tile * TILE, N => encode::<_, R, N>(simd, weights, mask, rows)))
        };
        let largest = if parallel {
            self.up
                .rows
                .par_chunks_mut(up_rows)
                .enumerate()
                .map(fill_up)
                .max()
        } else {
            self.up
                .rows
                .chunks_mut(up_rows)
                .enumerate()
                .map(fill_up)
                .max()
        };
        let up = &self.up;
        let fill_down = |(tile, rows): (usize, &mut [R])| {
            dispatch!(isa.0, simd => for (hidden_tile, to) in rows.as_chunks_mut().0.iter_mut().enumerate() {
                let from = &up.tile(hidden_tile).as_chunks().0[tile];
                R::transpose(simd, from, to, visible - tile * TILE, hidden - hidden_tile * TILE);
            });
        };
        if parallel {
            self.down
                .rows
                .par_chunks_mut(down_rows)
                .enumerate()
                .for_each(fill_down);
        } else {
            self.down
                .rows
                .chunks_mut(down_rows)
                .enumerate()
                .for_each(fill_down);
        }
        f32::from_bits(largest.unwrap_or(0))
    }
}

/// Returns the bits of the largest size: as integers they sort like the numbers, with NaN on top.
#[inline(always)]
fn encode<S: Simd, R: Row, const N: usize>(
    simd: S,
    weights: &[Tile],
    mask: &[u64],
    rows: &mut [R],
) -> u32 {
    let mut largest = u32x16::splat(simd, 0);
    for ((weights, &present), row) in weights.iter().zip(mask).zip(rows) {
        let mut acting = [Floats::splat(simd, 0.0); 4];
        for (quarter, acting) in acting[..N].iter_mut().enumerate() {
            let present = mask32x16::from_bitmask(simd, present >> (quarter * LANES));
            *acting = present.select(weights.load(simd, quarter), *acting);
            largest = largest.max(acting.abs().to_bits());
        }
        row.encode::<S, N>(acting);
    }
    largest.reduce_max()
}

#[inline(always)]
fn multiply<S: Simd, R: Row>(simd: S, table: &Table<R>, values: &Matrix, sums: &mut Matrix) {
    for tile in 0..table.targets.div_ceil(TILE) {
        for row in 0..values.rows() {
            let sum = &mut sums.tiles[row * sums.stride + tile];
            with_quarters!(table.targets - tile * TILE, N => {
                let mut total = [Floats::splat(simd, 0.0); N];
                for (weights, &value) in table.tile(tile).iter().zip(values.row(row)) {
                    if value != 0.0 {
                        for (quarter, total) in total.iter_mut().enumerate() {
                            *total = weights.decode(simd, quarter).mul_add(value, *total);
                        }
                    }
                }
                for (quarter, total) in total.into_iter().enumerate() {
                    sum.store(quarter, total);
                }
            });
        }
    }
}
