//! Storage in tiles of 64 columns.

use std::ops::{Deref, DerefMut};

use bytemuck::{Pod, Zeroable};
use fearless_simd::dispatch;
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::bits::{low_bits, ones_of_word};
use super::lanes::Isa;
use crate::serde_fields::as_bytes;

pub const TILE: usize = 64;

/// 64 numbers that start on a cache line.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Tile(pub [f32; TILE]);

/// One value for each of 64 hidden units.
pub trait Cell: Copy {
    type Value: Copy;
    const ZERO: Self;
    fn get(&self, lane: usize) -> Self::Value;
    fn set(&mut self, lane: usize, value: Self::Value);
}

impl Cell for Tile {
    type Value = f32;
    const ZERO: Self = Self([0.0; TILE]);
    #[inline]
    fn get(&self, lane: usize) -> f32 {
        self.0[lane]
    }
    #[inline]
    fn set(&mut self, lane: usize, value: f32) {
        self.0[lane] = value;
    }
}

impl Cell for u64 {
    type Value = bool;
    const ZERO: Self = 0;
    #[inline]
    fn get(&self, lane: usize) -> bool {
        self >> lane & 1 == 1
    }
    #[inline]
    fn set(&mut self, lane: usize, value: bool) {
        *self = *self & !(1 << lane) | u64::from(value) << lane;
    }
}

impl Cell for [u16; TILE] {
    type Value = u16;
    const ZERO: Self = [0; TILE];
    #[inline]
    fn get(&self, lane: usize) -> u16 {
        self[lane]
    }
    #[inline]
    fn set(&mut self, lane: usize, value: u16) {
        self[lane] = value;
    }
}

/// A value for each link. Each block of 64 hidden units is stored contiguously, pixel by pixel, so that a pass over one
/// block stays in cache. Lanes past the last hidden unit are always zero.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(bound = "C: Pod")]
pub struct Grid<C = Tile> {
    hidden: usize,
    visible: usize,
    #[serde(with = "as_bytes")]
    pub(super) cells: Vec<C>,
}

/// Which links are present.
pub type Mask = Grid<u64>;
/// How often each link has switched, up to `u16::MAX`.
pub type Counts = Grid<[u16; TILE]>;

impl<C: Cell> Grid<C> {
    pub fn zeros(hidden: usize, visible: usize) -> Self {
        Self {
            hidden,
            visible,
            cells: vec![C::ZERO; hidden.div_ceil(TILE) * visible],
        }
    }

    /// Calls `value(unit, pixel)` unit by unit, which is the order that files and random draws use.
    pub fn from_fn(
        hidden: usize,
        visible: usize,
        mut value: impl FnMut(usize, usize) -> C::Value,
    ) -> Self {
        let mut grid = Self::zeros(hidden, visible);
        for unit in 0..hidden {
            for pixel in 0..visible {
                grid.set(unit, pixel, value(unit, pixel));
            }
        }
        grid
    }

    pub fn from_array(array: ndarray::ArrayView2<'_, C::Value>) -> Self {
        Self::from_fn(array.nrows(), array.ncols(), |unit, pixel| {
            array[[unit, pixel]]
        })
    }

    pub fn to_array(&self) -> Array2<C::Value> {
        Array2::from_shape_fn((self.hidden, self.visible), |(unit, pixel)| {
            self.get(unit, pixel)
        })
    }

    pub fn hidden(&self) -> usize {
        self.hidden
    }

    pub fn visible(&self) -> usize {
        self.visible
    }

    #[inline]
    pub fn get(&self, unit: usize, pixel: usize) -> C::Value {
        self.cells[unit / TILE * self.visible + pixel].get(unit % TILE)
    }

    #[inline]
    pub fn set(&mut self, unit: usize, pixel: usize, value: C::Value) {
        self.cells[unit / TILE * self.visible + pixel].set(unit % TILE, value);
    }

    pub fn bytes(&self) -> usize {
        size_of_val(self.cells.as_slice())
    }
}

impl Grid {
    /// The values at one pixel of the block of 64 hidden units that holds `unit`.
    #[inline]
    pub fn tile(&self, unit: usize, pixel: usize) -> &Tile {
        &self.cells[unit / TILE * self.visible + pixel]
    }

    #[inline]
    pub fn tile_mut(&mut self, unit: usize, pixel: usize) -> &mut Tile {
        &mut self.cells[unit / TILE * self.visible + pixel]
    }

    /// All the values in memory order, with the zeros that pad the last block.
    pub fn values(&self) -> &[f32] {
        bytemuck::cast_slice(&self.cells)
    }

    pub fn values_mut(&mut self) -> &mut [f32] {
        bytemuck::cast_slice_mut(&mut self.cells)
    }

    /// Moves every value the fraction `share` of the way to its value in `other`, which must be of the same size.
    pub fn move_towards(&mut self, other: &Self, share: f32) {
        move_towards(
            bytemuck::cast_slice_mut(&mut self.cells),
            bytemuck::cast_slice(&other.cells),
            share,
        );
    }
}

pub fn move_towards(values: &mut [f32], targets: &[f32], share: f32) {
    values
        .iter_mut()
        .zip(targets)
        .for_each(|(value, target)| *value += share * (target - *value));
}

/// Every (unit, pixel) to the first `pixels` visible units, in the order in which grids store them.
pub fn links_in_memory_order(hidden: usize, pixels: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..hidden).step_by(TILE).flat_map(move |first| {
        (0..pixels)
            .flat_map(move |pixel| (first..hidden.min(first + TILE)).map(move |unit| (unit, pixel)))
    })
}

impl Mask {
    /// The links between one pixel and the block of 64 hidden units that holds `unit`.
    #[inline]
    pub fn word(&self, unit: usize, pixel: usize) -> u64 {
        self.cells[unit / TILE * self.visible + pixel]
    }

    pub fn full(hidden: usize, visible: usize) -> Self {
        let blocks = (0..hidden).step_by(TILE);
        let cells = blocks.flat_map(|first| std::iter::repeat_n(low_bits(hidden - first), visible));
        Self {
            hidden,
            visible,
            cells: cells.collect(),
        }
    }

    /// For each hidden unit, the number of its links to the first `pixels` visible units.
    pub fn degrees(&self, pixels: usize) -> Vec<u32> {
        let mut degrees = vec![0; self.hidden];
        for (block, degrees) in self
            .cells
            .chunks(self.visible)
            .zip(degrees.chunks_mut(TILE))
        {
            for word in &block[..pixels] {
                ones_of_word(*word).for_each(|lane| degrees[lane] += 1);
            }
        }
        degrees
    }

    /// The number of links to the first `pixels` visible units.
    #[inline(always)]
    pub fn count(&self, pixels: usize) -> usize {
        let mut links = 0;
        for block in self.cells.chunks(self.visible) {
            for word in &block[..pixels] {
                links += word.count_ones() as usize;
            }
        }
        links
    }

    /// The (unit, pixel) of every link that only one of two masks of the same size has.
    pub fn differences<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = (usize, usize)> + 'a {
        self.cells
            .iter()
            .zip(&other.cells)
            .enumerate()
            .flat_map(move |(cell, (a, b))| {
                ones_of_word(a ^ b)
                    .map(move |lane| (cell / self.visible * TILE + lane, cell % self.visible))
            })
    }

    /// The number of hidden units that are linked to both pixels.
    pub fn units_in_common(&self, a: usize, b: usize) -> u32 {
        let blocks = self.cells.chunks(self.visible);
        blocks.map(|block| (block[a] & block[b]).count_ones()).sum()
    }

    /// For each of the first `pixels` visible units, the number of hidden units linked to it.
    pub fn pixel_use(&self, pixels: usize) -> Vec<u32> {
        let users = |pixel: usize| {
            self.cells
                .chunks(self.visible)
                .map(|block| block[pixel].count_ones())
                .sum()
        };
        (0..pixels).map(users).collect()
    }
}

/// One number for each unit of a layer, padded with zeros to whole tiles.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Vector {
    len: usize,
    #[serde(with = "as_bytes")]
    pub(super) tiles: Vec<Tile>,
}

impl Vector {
    pub fn zeros(len: usize) -> Self {
        Self {
            len,
            tiles: vec![Tile::ZERO; len.div_ceil(TILE)],
        }
    }
}

impl From<&[f32]> for Vector {
    fn from(values: &[f32]) -> Self {
        let mut vector = Self::zeros(values.len());
        vector.copy_from_slice(values);
        vector
    }
}

impl Deref for Vector {
    type Target = [f32];
    #[inline]
    fn deref(&self) -> &[f32] {
        &bytemuck::cast_slice(&self.tiles)[..self.len]
    }
}

impl DerefMut for Vector {
    #[inline]
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut bytemuck::cast_slice_mut(&mut self.tiles)[..self.len]
    }
}

/// A row of numbers for each chain or data row.
#[derive(Clone, Debug)]
pub struct Matrix {
    units: usize,
    /// Tiles from one row to the next. It is odd, so that a column of tiles spreads over the cache.
    pub(super) stride: usize,
    pub(super) tiles: Vec<Tile>,
}

impl Matrix {
    pub fn zeros(rows: usize, units: usize) -> Self {
        let stride = units.div_ceil(TILE) | 1;
        Self {
            units,
            stride,
            tiles: vec![Tile::ZERO; rows * stride],
        }
    }

    pub fn from_rows(rows: usize, units: usize, mut write: impl FnMut(usize, &mut [f32])) -> Self {
        let mut matrix = Self::zeros(rows, units);
        (0..rows).for_each(|row| write(row, matrix.row_mut(row)));
        matrix
    }

    pub fn rows(&self) -> usize {
        self.tiles.len() / self.stride
    }

    #[inline]
    pub fn units(&self) -> usize {
        self.units
    }

    /// Changes the number of rows. Rows that stay keep their values.
    pub fn resize(&mut self, rows: usize) {
        self.tiles.resize(rows * self.stride, Tile::ZERO);
    }

    #[inline]
    pub fn row(&self, row: usize) -> &[f32] {
        &bytemuck::cast_slice(&self.tiles[row * self.stride..])[..self.units]
    }

    #[inline]
    pub fn row_mut(&mut self, row: usize) -> &mut [f32] {
        &mut bytemuck::cast_slice_mut(&mut self.tiles[row * self.stride..])[..self.units]
    }

    /// `other` must have as many units.
    pub fn append(&mut self, other: &Self) {
        self.tiles.extend(&other.tiles);
    }

    /// Adds `factor` times `values` to a row.
    pub fn add_to_row(&mut self, isa: Isa, row: usize, factor: f32, values: &[f32]) {
        let row = self.row_mut(row);
        dispatch!(isa.0, _simd => for (sum, value) in row.iter_mut().zip(values) {
            *sum += factor * value;
        });
    }
}
