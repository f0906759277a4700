//! The acting weights `C = W ⊙ A` in both orientations, ready for adding rows.
//!
//! The speed of adding rows is limited by the cache, so large models sample from rows of 16-bit integers, which add
//! twice as fast.

use std::borrow::Cow;
use std::ops::Range;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::bits::BitRows;
use super::fill::{fill_floats, fill_shorts};
use super::grid::{Grid, Mask, Matrix, TILE};
use super::lanes::{Floats, Isa, LANES, Line};
use super::shorts::{SHORTS, to_floats};
use super::sparse::SparseLinks;

/// Below this many links the `f32` rows fit in the L1 cache, and rounding would only cost time.
const ROUNDING_PAYS_FROM: usize = 8192;
/// A 16-bit sum takes rows from at most this many units, so that it needs no coarser step in a wider model.
pub(super) const LARGEST_BLOCK: usize = 1024;
/// The finest step is 2⁻²⁴. A model that needs one coarser than 2⁻⁶ keeps its `f32` rows.
const FRACTION_BITS: Range<u32> = 6..25;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// The weights as they are, for measuring.
    Full,
    /// For sampling: a large model's acting weights are rounded, if 16 bits can hold every sum of them.
    Sampling,
}

/// The number format of a table's rows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Format {
    Float,
    /// 16-bit multiples of a power of two.
    Fixed {
        step: f32,
    },
}

impl Format {
    /// The finest step at which no sum can overflow, if the weights of one sign add up to at most `reach`.
    fn finest(reach: f32) -> Self {
        // Rounding adds less than a step for each row. The further 64 steps allow for rounding error in `reach` itself.
        const ROOM: f32 = (i16::MAX as usize - LARGEST_BLOCK - 64) as f32;
        let mut steps = FRACTION_BITS.rev().map(|bits| 1.0 / (1 << bits) as f32);
        steps
            .find(|step| reach <= ROOM * step)
            .map_or(Self::Float, |step| Self::Fixed { step })
    }

    fn per_line(self) -> usize {
        match self {
            Self::Float => LANES,
            Self::Fixed { .. } => SHORTS,
        }
    }
}

/// The layer whose sums are wanted: `Up` for the hidden layer, and `Down` for the visible one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    Up,
    Down,
}

impl Direction {
    pub fn opposite(self) -> Self {
        if self == Self::Up {
            Self::Down
        } else {
            Self::Up
        }
    }
}

/// A row for each source unit, and then empty rows. A whole block of shorts can be read from any place in a row.
#[derive(Clone)]
pub(super) struct Table {
    sources: usize,
    /// The number of lines that a row fills.
    pub width: usize,
    /// Lines from one row to the next. It is odd, so that a column of lines spreads over the cache.
    pub stride: usize,
    pub lines: Vec<Line>,
}

impl Table {
    fn new(sources: usize, targets: usize, format: Format) -> Self {
        let width = targets.div_ceil(format.per_line());
        let stride = width | 1;
        Self {
            sources,
            width,
            stride,
            lines: vec![
                Line::ZERO;
                (sources.next_multiple_of(TILE) + 1) * stride + LARGEST_BLOCK / SHORTS
            ],
        }
    }

    pub fn blocks(&self) -> usize {
        self.sources.div_ceil(TILE).div_ceil(self.tiles_per_block())
    }

    pub fn tiles_per_block(&self) -> usize {
        tiles_per_block(self.sources)
    }
}

/// The source units are split into even blocks of this many tiles, and each block's rows are summed separately.
pub(super) fn tiles_per_block(sources: usize) -> usize {
    let tiles = sources.div_ceil(TILE);
    tiles.div_ceil(tiles.div_ceil(LARGEST_BLOCK / TILE))
}

/// A cache of the model: its content depends only on the weights and the mask.
#[derive(Clone)]
pub struct Tables {
    pub isa: Isa,
    pub(super) format: Format,
    /// From visible to hidden.
    pub(super) up: Table,
    pub(super) down: Table,
    /// Present if the rows are integers and the mask is sparse.
    pub(super) sparse: Option<SparseLinks>,
    may_round: bool,
    /// While the rows are floats, the size of the largest acting weight. It is NaN if any is NaN.
    largest: f32,
}

impl Tables {
    pub fn new(isa: Isa, weights: &Grid, mask: &Mask, precision: Precision) -> Self {
        let (hidden, visible) = (weights.hidden(), weights.visible());
        let may_round = precision == Precision::Sampling && hidden * visible >= ROUNDING_PAYS_FROM;
        let format = if may_round {
            Format::finest(0.0)
        } else {
            Format::Float
        };
        let mut tables = Self {
            isa,
            format,
            up: Table::new(visible, hidden, format),
            down: Table::new(hidden, visible, format),
            sparse: None,
            may_round,
            largest: 0.0,
        };
        tables.refresh(weights, mask);
        tables
    }

    /// Reads the weights and the mask again.
    pub fn refresh(&mut self, weights: &Grid, mask: &Mask) {
        self.fill_rows(weights, mask);
        let is_rounded = self.format != Format::Float;
        match &mut self.sparse {
            _ if !is_rounded => self.sparse = None,
            Some(sparse) if sparse.mask == *mask => {
                sparse.replaces_rows = false;
                sparse.forget_weights();
            }
            _ => self.sparse = SparseLinks::of(self.isa, mask, self.sparse.as_ref()),
        }
    }

    /// Like `refresh`, after a batch of binary rows. While a sparse mask stays the same, it may round only the present
    /// links, and leave the rows out of date.
    pub fn refresh_after_batch(&mut self, weights: &Grid, mask: &Mask, velocity: Option<&Grid>) {
        /// Sums of a block's weights in two orders differ by less than this share.
        const DOUBT: f32 = 5e-4;
        if let (Format::Fixed { step }, Some(sparse)) = (self.format, &mut self.sparse)
            && sparse.mask == *mask
        {
            sparse.choose_layout(weights, velocity);
            if sparse.replaces_rows {
                let reach = sparse.round_weights(weights, step);
                let formats =
                    [1.0 - DOUBT, 1.0 + DOUBT].map(|factor| Format::finest(reach * factor));
                if formats != [self.format; 2] {
                    // Near a change of format, only the reach that `fill_shorts` gives may decide.
                    self.fill_rows(weights, mask);
                    match (self.format, &mut self.sparse) {
                        (Format::Fixed { step }, Some(sparse)) => {
                            _ = sparse.round_weights(weights, step)
                        }
                        _ => self.sparse = None,
                    }
                }
                return;
            }
        }
        self.refresh(weights, mask);
    }

    /// The links of a sparse mask, if they are listed.
    pub fn sparse(&self) -> Option<&SparseLinks> {
        self.sparse.as_ref()
    }

    /// The rows are out of date while the lists of a sparse mask replace them.
    pub(super) fn table(&self, direction: Direction) -> &Table {
        match direction {
            Direction::Up => &self.up,
            Direction::Down => &self.down,
        }
    }

    fn fill_rows(&mut self, weights: &Grid, mask: &Mask) {
        if self.may_round {
            // The format seldom changes, so fill the rows in the previous format while finding the reach, and fill
            // them again only if needed.
            let format = Format::finest(fill_shorts(self, weights, mask));
            if format.per_line() != self.format.per_line() {
                self.up = Table::new(weights.visible(), weights.hidden(), format);
                self.down = Table::new(weights.hidden(), weights.visible(), format);
            }
            if std::mem::replace(&mut self.format, format) != format && format != Format::Float {
                fill_shorts(self, weights, mask);
            }
        }
        if self.format == Format::Float {
            self.largest = fill_floats(self.isa, weights, mask, &mut self.up, &mut self.down);
        }
    }

    /// The step to which the acting weights are rounded, or `None` if they are floats.
    pub fn step(&self) -> Option<f32> {
        match self.format {
            Format::Float => None,
            Format::Fixed { step } => Some(step),
        }
    }

    /// True if no acting weight is NaN and all are smaller in size than `limit`. `limit` must exceed any weight that
    /// the 16-bit format can hold.
    pub fn are_below(&self, limit: f32) -> bool {
        self.format != Format::Float || self.largest < limit
    }

    /// Each row of `sums` becomes `C·x` for real-valued rows `x`.
    pub fn multiply_up(&self, visible: &Matrix, sums: &mut Matrix) {
        self.multiply(Direction::Up, visible, sums);
    }

    /// Like `multiply_up`, for packed rows that have real columns.
    pub fn multiply_states_up(&self, states: &BitRows, sums: &mut Matrix) {
        let write = |row: usize, values: &mut [f32]| states.write_values(row, values);
        self.multiply_up(
            &Matrix::from_rows(states.len(), states.units(), write),
            sums,
        );
    }

    /// Each row of `sums` becomes `Cᵀ·h` for real-valued rows `h`.
    pub fn multiply_down(&self, hidden: &Matrix, sums: &mut Matrix) {
        self.multiply(Direction::Down, hidden, sums);
    }

    fn multiply(&self, direction: Direction, values: &Matrix, sums: &mut Matrix) {
        let mut table = Cow::Borrowed(self.table(direction));
        if let Some(sparse) = self.sparse.as_ref().filter(|sparse| sparse.replaces_rows) {
            table.to_mut().lines.fill(Line::ZERO);
            sparse.write_rows(direction, table.to_mut());
        }
        let table = &*table;
        sums.resize(values.rows());
        dispatch!(self.isa.0, simd => match self.format {
            Format::Float => multiply::<_, false>(simd, table, 1.0, values, sums),
            Format::Fixed { step } => multiply::<_, true>(simd, table, step, values, sums),
        });
    }
}

#[inline(always)]
fn multiply<S: Simd, const FIXED: bool>(
    simd: S,
    table: &Table,
    step: f32,
    values: &Matrix,
    sums: &mut Matrix,
) {
    let lines_per_tile = if FIXED { 2 } else { 4 };
    // Listing the values that are not zero spares each tile a branch that cannot be predicted.
    let mut lit = vec![(0, 0.0); values.rows() * values.units() + 1];
    let mut bounds = vec![0; values.rows() + 1];
    for row in 0..values.rows() {
        let mut end = bounds[row];
        for (source, &value) in values.row(row).iter().enumerate() {
            lit[end] = (source as u32, value);
            end += usize::from(value != 0.0);
        }
        bounds[row + 1] = end;
    }
    for (tile, first) in (0..table.width).step_by(lines_per_tile).enumerate() {
        let lines = lines_per_tile.min(table.width - first);
        for row in 0..values.rows() {
            let mut totals = [Floats::splat(simd, 0.0); 4];
            for &(source, value) in &lit[bounds[row]..bounds[row + 1]] {
                let weights = &table.lines[source as usize * table.stride + first..][..lines];
                for (place, line) in (0..lines_per_tile).zip(weights) {
                    if FIXED {
                        let [low, high] = to_floats(line.load(simd));
                        totals[2 * place] += low * value;
                        totals[2 * place + 1] += high * value;
                    } else {
                        totals[place] += line.load::<S, Floats<S>>(simd) * value;
                    }
                }
            }
            for (quarter, total) in totals.into_iter().enumerate() {
                sums.tiles[row * sums.stride + tile].store(quarter, total * step);
            }
        }
    }
}
