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
    /// `Σ(x − x̃)` for each pixel, with each phase weighted by its share.
    pub balances: Vec<f32>,
}

impl RoundedTerms {
    /// Rounds and lists a batch's terms. `hidden` and `lit` hold the data's rows and then as many rows for the chains.
    /// `shares` are the weights of the two phases, each at most 1.
    #[inline(always)]
    pub fn set<S: Simd>(
        &mut self,
        simd: S,
        hidden: &Matrix,
        lit: &BitRows,
        shares: [f32; 2],
        stream: RandomStream,
    ) {
        let batch = hidden.rows() / 2;
        (self.groups, self.visible) = (batch.div_ceil(GROUP), lit.units());
        self.round(simd, hidden, shares, stream);
        self.balances.clear();
        self.balances.resize(self.visible, 0.0);
        self.bounds.clear();
        self.bounds.push(0);
        for first in (0..batch).step_by(GROUP) {
            for tile in 0..lit.stride() {
                let (mut data, mut chains) = ([0; TILE], [0; TILE]);
                for row in 0..GROUP.min(batch - first) {
                    data[row] = lit.row(first + row)[tile];
                    chains[row] = lit.row(batch + first + row)[tile];
                }
                transpose_square(&mut data);
                transpose_square(&mut chains);
                self.list(simd, tile, [&data, &chains], shares);
            }
        }
    }

    /// Rounds up or down at random, so that no probability is too small to count on average. Both phases of a row
    /// share the draw, so that equal probabilities cancel.
    #[inline(always)]
    fn round<S: Simd>(&mut self, simd: S, hidden: &Matrix, shares: [f32; 2], stream: RandomStream) {
        let (batch, tiles) = (hidden.rows() / 2, hidden.units().div_ceil(TILE));
        self.values
            .resize(tiles * self.groups, [[Line::ZERO; 2]; 256]);
        for row in 0..batch {
            // The draw has 14 bits, so that adding it to 512 is exact.
            let draw = (stream.uniform(row, 0) * 16_384.0) as u16;
            let lift = f32::from(draw) / 16_384.0;
            for tile in 0..tiles {
                let values = &mut self.values[tile * self.groups + row / GROUP];
                let of_data = &hidden.tiles[row * hidden.stride + tile];
                let of_chain = &hidden.tiles[(batch + row) * hidden.stride + tile];
                let data = in_parts(simd, of_data, shares[0], lift);
                let chain = in_parts(simd, of_chain, shares[1], lift);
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

    /// Lists the terms of a tile of pixels. For each pixel, `data` and `chains` have a bit for each row of the group in
    /// which the pixel is on.
    #[inline(always)]
    fn list<S: Simd>(
        &mut self,
        simd: S,
        tile: usize,
        [data, chains]: [&[u64; TILE]; 2],
        shares: [f32; 2],
    ) {
        let mut end = BURST * self.bounds[self.bounds.len() - 1];
        let room = end + TILE * (GROUP + 1) + LIST_SLACK;
        self.places.resize(room.max(self.places.len()), NOTHING);
        let places = &mut self.places[..];
        let balances = self.balances[tile * TILE..].iter_mut();
        for (balance, (&data, &chain)) in balances.zip(data.iter().zip(chains)) {
            if data | chain != 0 {
                *balance +=
                    shares[0] * data.count_ones() as f32 - shares[1] * chain.count_ones() as f32;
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
