//! What the gradient of one batch is summed from.

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};

use super::bits::{BitRows, low_bits, ones, ones_of_word};
use super::grid::{Matrix, TILE, Tile};
use super::lanes::{Floats, prefetch};
use super::random::RandomStream;
use super::rounded_terms::{PARTS, RoundedTerms};
use super::table::Tables;

/// Pixels whose gradients are summed together, and then used while they are in the first cache.
pub(super) const BAND: usize = 32;

/// Both phases of a batch, sorted by pixel: `B·G[·, j]` is the sum of `value · hidden[row]` over the
/// terms of pixel `j`. The data's terms are positive and the chains' negative.
#[derive(Clone)]
pub struct Phases {
    batch: usize,
    /// The data's hidden probabilities, then the chains'.
    hidden: Matrix,
    /// The visible units that are not zero, in the same order.
    lit: BitRows,
    /// Those that are not zero in some row.
    ever_lit: Vec<u64>,
    /// The data's values, if they are not all 0 or 1.
    grey: Matrix,
    terms: Vec<Term>,
    /// Pixel `j` has the terms from `bounds[j]` to `bounds[j + 1]`.
    bounds: Vec<usize>,
    /// If present, it has the terms instead.
    rounded: Option<RoundedTerms>,
}

#[derive(Clone, Copy, Default)]
struct Term {
    first_tile: u32,
    value: f32,
}

impl Phases {
    pub fn new(hidden: usize, visible: usize) -> Self {
        Self {
            batch: 0,
            hidden: Matrix::zeros(0, hidden),
            lit: BitRows::zeros(0, visible),
            ever_lit: vec![0; visible.div_ceil(TILE)],
            grey: Matrix::zeros(0, visible),
            terms: Vec::new(),
            bounds: vec![0; visible + 2],
            rounded: None,
        }
    }

    pub fn begin(&mut self, batch: usize) {
        self.batch = batch;
        self.hidden.resize(2 * batch);
        self.lit.reset(2 * batch);
        self.grey.resize(0);
    }

    /// Gives the data's phase from row `first` on. `grey`, if given, is read in place of `visible`.
    pub fn set_data(
        &mut self,
        first: usize,
        visible: &BitRows,
        grey: Option<&Matrix>,
        hidden: &Matrix,
    ) {
        self.set(first, visible, hidden);
        let Some(grey) = grey else { return };
        self.grey.resize(self.batch);
        for row in 0..grey.rows() {
            self.grey
                .row_mut(first + row)
                .copy_from_slice(grey.row(row));
            for (pixel, &value) in grey.row(row).iter().enumerate() {
                self.lit.set(first + row, pixel, value != 0.0);
            }
        }
    }

    pub fn set_chains(&mut self, first: usize, visible: &BitRows, hidden: &Matrix) {
        self.set(self.batch + first, visible, hidden);
    }

    fn set(&mut self, first: usize, visible: &BitRows, hidden: &Matrix) {
        self.hidden.tiles[first * hidden.stride..][..hidden.tiles.len()]
            .copy_from_slice(&hidden.tiles);
        self.lit.words_mut()[first * visible.stride()..][..visible.words().len()]
            .copy_from_slice(visible.words());
    }

    /// Sorts the terms by pixel, once both phases are given. They are rounded, with draws from `stream`, if the
    /// weights that the chains ran on were and the data is binary.
    pub fn finish(&mut self, tables: &Tables, stream: RandomStream) {
        self.ever_lit.fill(0);
        for row in self.lit.rows() {
            self.ever_lit
                .iter_mut()
                .zip(row)
                .for_each(|(ever, lit)| *ever |= lit);
        }
        if tables.step().is_some() && self.grey.rows() == 0 {
            let rounded = self.rounded.get_or_insert_default();
            dispatch!(tables.isa.0, simd => rounded.set(simd, &self.hidden, &self.lit, stream));
        } else {
            self.rounded = None;
            self.sort();
        }
    }

    fn sort(&mut self) {
        // Counts go two places up, so that filling moves each bound into its own place.
        self.bounds.fill(0);
        for row in self.lit.rows() {
            ones(row).for_each(|pixel| self.bounds[pixel + 2] += 1);
        }
        let mut total = 0;
        for bound in &mut self.bounds {
            total += *bound;
            *bound = total;
        }
        self.terms
            .resize(total.max(self.terms.len()), Term::default());
        let grey_rows = self.grey.rows();
        for (row, lit) in self.lit.rows().enumerate() {
            let first_tile = (row * self.hidden.stride) as u32;
            let sign = if row < self.batch { 1.0 } else { -1.0 };
            let grey = (row < grey_rows).then(|| self.grey.row(row));
            ones(lit).for_each(|pixel| {
                let next = &mut self.bounds[pixel + 1];
                self.terms[*next] = Term {
                    first_tile,
                    value: grey.map_or(sign, |grey| grey[pixel]),
                };
                *next += 1;
            });
        }
    }

    #[inline(always)]
    fn terms(&self, pixel: usize) -> &[Term] {
        &self.terms[self.bounds[pixel]..self.bounds[pixel + 1]]
    }

    /// Which pixels of a band are on in any row of either phase. The links of the others have no gradient.
    #[inline(always)]
    pub(super) fn lit(&self, band: Range<usize>) -> u64 {
        self.ever_lit[band.start / TILE] >> (band.start % TILE) & low_bits(band.len())
    }

    /// Times this, `sums` are the gradient `G`.
    pub(super) fn scale(&self) -> f32 {
        let parts = if self.rounded.is_some() { PARTS } else { 1.0 };
        1.0 / (parts * self.batch as f32)
    }

    /// Sums the terms of the links between the first `N` quarters of a tile and the chosen pixels of the band that
    /// begins at `first`. Meanwhile it fetches those pixels' places in `ahead`.
    #[inline(always)]
    pub(super) fn sum_band<S: Simd, const N: usize>(
        &self,
        simd: S,
        tile: usize,
        first: usize,
        chosen: u64,
        ahead: [&[Tile]; 2],
        sums: &mut [Tile; BAND],
    ) {
        let fetch = |place: usize| {
            for tiles in ahead {
                prefetch(tiles.get(place..=place).unwrap_or_default());
            }
        };
        if let Some(rounded) = &self.rounded {
            return rounded.sum_band::<S, N>(simd, tile, first, chosen, fetch, sums);
        }
        let hidden = &self.hidden.tiles[tile..];
        for place in ones_of_word(chosen) {
            fetch(place);
            let mut totals = [Floats::splat(simd, 0.0); N];
            for term in self.terms(first + place) {
                let probabilities = &hidden[term.first_tile as usize];
                for (quarter, total) in totals.iter_mut().enumerate() {
                    *total += probabilities.load(simd, quarter) * term.value;
                }
            }
            for (quarter, total) in totals.into_iter().enumerate() {
                sums[place].store(quarter, total);
            }
        }
    }

    /// Writes `mean(x − x̃)` and `mean(p − p̃)`.
    pub fn bias_gradients(&self, visible: &mut [f32], hidden: &mut [f32]) {
        let per_row = 1.0 / self.batch as f32;
        for (pixel, gradient) in visible.iter_mut().enumerate() {
            let sum: f32 = match &self.rounded {
                Some(rounded) => rounded.balances[pixel] as f32,
                None => self.terms(pixel).iter().map(|term| term.value).sum(),
            };
            *gradient = sum * per_row;
        }
        hidden.fill(0.0);
        for row in 0..self.batch {
            let pairs = self
                .hidden
                .row(row)
                .iter()
                .zip(self.hidden.row(self.batch + row));
            for (gradient, (data, chain)) in hidden.iter_mut().zip(pairs) {
                *gradient += (data - chain) * per_row;
            }
        }
    }

    /// Moves each hidden unit's `activity` this share of the way to its mean probability on the data.
    pub fn follow_activity(&self, activity: &mut [f32], share: f32) {
        activity
            .iter_mut()
            .for_each(|activity| *activity *= 1.0 - share);
        let per_row = share / self.batch as f32;
        for row in 0..self.batch {
            activity
                .iter_mut()
                .zip(self.hidden.row(row))
                .for_each(|(activity, p)| *activity += per_row * p);
        }
    }
}
