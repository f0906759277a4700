//! The gradient of a batch of binary rows, summed in 16 bits.

use fearless_simd::prelude::*;

use super::bits::{BitRows, ones_of_word, transpose_square};
use super::grid::{Matrix, TILE, Tile};
use super::lanes::{Floats, Line};
use super::random::RandomStream;
use super::shorts::{LIST_SLACK, Shorts, append_ones, to_floats, truncate};

/// Probabilities are stored as whole multiples of `1 / PARTS`.
pub(super) const PARTS: f32 = 512.0;
/// The largest number of rows whose terms fit in a 16-bit sum.
const GROUP: usize = 63;
/// The offsets in `Values` of the three kinds of term: `p` for a pixel that is on in the data only, `−p̃` in the chain
/// only, and `p − p̃` in both. A row's term is at this offset plus the row's index in its group.
const KINDS: [usize; 3] = [0, 64, 128];
/// An index in `Values` that always holds zero. Lists of terms are padded with it to whole bursts, to avoid branches.
const NOTHING: u16 = GROUP as u16;
const BURST: usize = 4;

/// One group's terms for one tile of hidden units. With 256 entries, indexing by a byte needs no bounds check.
type Values = [[Line; 2]; 256];

#[derive(Clone, Default)]
pub(super) struct RoundedTerms {
    groups: usize,
    visible: usize,
    /// Ordered by tile, and then by group.
    values: Vec<Values>,
    places: Vec<u16>,
    /// The burst of `places` at which each pixel's list begins, ordered by group and then by pixel. The last entry
    /// marks the end.
    bounds: Vec<usize>,
    /// For each group and then each tile of pixels, the rows in which each pixel is on: of the data, and of the chains.
    rows_by_pixel: Vec<[[u64; TILE]; 2]>,
    /// `Σ(x − x̃)` for each pixel, with each phase weighted by its share.
    pub balances: Vec<f32>,
}

/// What a batch's terms are made from. `hidden` and `lit` hold the data's rows and then as many rows for the chains.
#[derive(Clone, Copy)]
pub(super) struct Batch<'a> {
    pub hidden: &'a Matrix,
    pub lit: &'a BitRows,
    /// The weights of the two phases, each at most 1.
    pub shares: [f32; 2],
    pub stream: RandomStream,
}

impl Batch<'_> {
    #[inline(always)]
    pub fn rows(self) -> usize {
        self.hidden.rows() / 2
    }

    #[inline(always)]
    pub fn tiles(self) -> usize {
        self.hidden.units().div_ceil(TILE)
    }

    /// What a row's probabilities get before they are rounded down. It is random, so that no probability is too small
    /// to count on average. Both phases of a row share it, so that equal probabilities cancel.
    #[inline(always)]
    pub fn lift(self, row: usize) -> f32 {
        // The draw has 14 bits, so that adding it to 512 is exact.
        f32::from((self.stream.uniform(row, 0) * 16_384.0) as u16) / 16_384.0
    }

    /// The probabilities of a tile of hidden units in `PARTS`: in a row of the data, and in its chain.
    #[inline(always)]
    pub fn round<S: Simd>(
        self,
        simd: S,
        row: usize,
        tile: usize,
        lift: f32,
    ) -> [[Shorts<S>; 2]; 2] {
        let (of_data, of_chains) = self.hidden.tiles.split_at(self.hidden.tiles.len() / 2);
        let place = row * self.hidden.stride + tile;
        [
            in_parts(simd, &of_data[place], self.shares[0], lift),
            in_parts(simd, &of_chains[place], self.shares[1], lift),
        ]
    }
}

impl RoundedTerms {
    /// Finds the rows in which each pixel is on, and the `balances`.
    #[inline(always)]
    pub fn count_pixels(&mut self, batch: Batch<'_>) {
        let (Batch { lit, shares, .. }, rows) = (batch, batch.rows());
        (self.groups, self.visible) = (rows.div_ceil(GROUP), lit.units());
        self.balances.clear();
        self.balances.resize(self.visible, 0.0);
        self.rows_by_pixel.clear();
        for first in (0..rows).step_by(GROUP) {
            for (tile, balances) in self.balances.chunks_mut(TILE).enumerate() {
                let (mut data, mut chains) = ([0; TILE], [0; TILE]);
                for row in 0..GROUP.min(rows - first) {
                    data[row] = lit.row(first + row)[tile];
                    chains[row] = lit.row(rows + first + row)[tile];
                }
                transpose_square(&mut data);
                transpose_square(&mut chains);
                for (balance, (data, chain)) in balances.iter_mut().zip(data.iter().zip(&chains)) {
                    *balance += shares[0] * data.count_ones() as f32
                        - shares[1] * chain.count_ones() as f32;
                }
                self.rows_by_pixel.push([data, chains]);
            }
        }
    }

    /// Rounds the terms, and lists them by pixel. `count_pixels` must have been called first.
    #[inline(always)]
    pub fn list_terms<S: Simd>(&mut self, simd: S, batch: Batch<'_>) {
        self.round(simd, batch);
        self.bounds.clear();
        self.bounds.push(0);
        for square in 0..self.rows_by_pixel.len() {
            let pixels = self.visible - square % batch.lit.stride() * TILE;
            self.list(simd, square, pixels.min(TILE));
        }
    }

    #[inline(always)]
    fn round<S: Simd>(&mut self, simd: S, batch: Batch<'_>) {
        self.values
            .resize(batch.tiles() * self.groups, [[Line::ZERO; 2]; 256]);
        for row in 0..batch.rows() {
            let lift = batch.lift(row);
            for tile in 0..batch.tiles() {
                let values = &mut self.values[tile * self.groups + row / GROUP];
                let [data, chain] = batch.round(simd, row, tile, lift);
                let kinds = [
                    data,
                    [-chain[0], -chain[1]],
                    [data[0] - chain[0], data[1] - chain[1]],
                ];
                for (kind, halves) in KINDS.into_iter().zip(kinds) {
                    let [low, high] = &mut values[kind + row % GROUP];
                    low.store(halves[0]);
                    high.store(halves[1]);
                }
            }
        }
    }

    /// Lists the terms of the first `pixels` pixels of one square of `rows_by_pixel`.
    #[inline(always)]
    fn list<S: Simd>(&mut self, simd: S, square: usize, pixels: usize) {
        let [data, chains] = &self.rows_by_pixel[square];
        let mut end = BURST * self.bounds[self.bounds.len() - 1];
        let room = end + TILE * (GROUP + 1) + LIST_SLACK;
        self.places.resize(room.max(self.places.len()), NOTHING);
        let places = &mut self.places[..];
        for (&data, &chain) in data[..pixels].iter().zip(chains) {
            if data | chain != 0 {
                for (kind, rows) in
                    KINDS
                        .into_iter()
                        .zip([data & !chain, chain & !data, data & chain])
                {
                    end = append_ones(simd, places, end, rows, kind as u16);
                }
                places[end..end + BURST].fill(NOTHING);
                end = end.next_multiple_of(BURST);
            }
            self.bounds.push(end / BURST);
        }
    }

    /// Writes the sums of the terms, in `PARTS`, for the links between the first `N` quarters of a tile and the chosen
    /// pixels from `first` on. `fetch` is called with each chosen pixel's offset from `first`.
    #[inline(always)]
    pub fn sum_band<S: Simd, const N: usize>(
        &self,
        simd: S,
        tile: usize,
        first: usize,
        chosen: u64,
        fetch: impl Fn(usize),
        sums: &mut [Tile],
    ) {
        let places = self.places.as_chunks::<BURST>().0;
        for group in 0..self.groups {
            let values = &self.values[tile * self.groups + group];
            let bounds = &self.bounds[group * self.visible + first..];
            for pixel in ones_of_word(chosen) {
                fetch(pixel);
                let mut totals = [Shorts::splat(simd, 0); 2];
                for burst in &places[bounds[pixel]..bounds[pixel + 1]] {
                    for &place in burst {
                        for half in 0..N.div_ceil(2) {
                            totals[half] +=
                                values[usize::from(place as u8)][half].load::<S, Shorts<S>>(simd);
                        }
                    }
                }
                let sums = &mut sums[pixel];
                for (half, &total) in totals[..N.div_ceil(2)].iter().enumerate() {
                    let [mut low, mut high] = to_floats(total);
                    if group > 0 {
                        low += sums.load(simd, 2 * half);
                        high += sums.load(simd, 2 * half + 1);
                    }
                    sums.store(2 * half, low);
                    sums.store(2 * half + 1, high);
                }
            }
        }
    }
}

#[inline(always)]
fn in_parts<S: Simd>(simd: S, probabilities: &Tile, share: f32, lift: f32) -> [Shorts<S>; 2] {
    let mut parts = [Floats::splat(simd, lift); 4];
    for (quarter, parts) in parts.iter_mut().enumerate() {
        *parts += probabilities.load(simd, quarter) * (share * PARTS);
    }
    [
        truncate([parts[0], parts[1]]),
        truncate([parts[2], parts[3]]),
    ]
}
