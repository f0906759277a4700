//! The positive and negative phases of one batch, from which its gradient is summed.

use std::ops::Range;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::bits::{BitRows, low_bits, ones, ones_of_word};
use super::grid::{Grid, Matrix, TILE, Tile};
use super::lanes::{Floats, Isa, prefetch};
use super::random::RandomStream;
use super::rounded_terms::{Batch, PARTS, RoundedTerms};
use super::sparse::{LinkTerms, SparseLinks};
use super::table::Tables;
use super::update::Rates;

/// The number of pixels whose gradients are summed together, and then used while they are still in the L1 cache.
pub(super) const BAND: usize = 32;

/// Within these limits, adding a term costs less than deciding whether to add it.
const MOST_TINY_UNITS: usize = 16;
const MOST_TINY_ROWS: usize = 32;

/// Both phases of a batch, sorted by pixel: `G[·, j]` is `scale` times the sum of `value · hidden[row]` over the
/// terms of pixel `j`. The data's terms are positive and the chains' negative.
#[derive(Clone)]
pub struct Phases {
    batch: usize,
    chains: usize,
    /// The weight in the gradient of one data row, and of one chain.
    weights: [f32; 2],
    /// The hidden probabilities of the data and then of the chains, both padded to the same number of rows. The rows of
    /// the discriminative gradient follow, if there is one.
    hidden: Matrix,
    /// Which visible units are not zero, for each data row and each chain.
    lit: BitRows,
    /// The visible units that are not zero in at least one row of `lit`.
    ever_lit: Vec<u64>,
    /// The data's values, if they are not all 0 or 1.
    data_values: Matrix,
    /// The chains' values, if some units are real.
    chain_values: Matrix,
    labels: Option<Labels>,
    terms: Vec<Term>,
    /// Pixel `j` has the terms from `bounds[j]` to `bounds[j + 1]`.
    bounds: Vec<usize>,
    /// The terms rounded to 16 bits. If present, they are used instead of `terms`.
    rounded: Option<RoundedTerms>,
    /// The random numbers with which the terms are rounded.
    stream: RandomStream,
    link_terms: LinkTerms,
}

/// A batch's discriminative gradient, multiplied by the number of rows. It includes the positive phase of any
/// generative share.
#[derive(Clone)]
pub struct Discriminative {
    /// For each data row, the hidden vector by which its pixels are multiplied to give the weight gradient.
    pub rows: Matrix,
    /// For each label unit, the gradient of its links.
    pub label_links: Matrix,
    pub label_biases: Vec<f32>,
    pub generative_share: f32,
}

/// The parts of a [`Discriminative`] that the bias gradients need.
#[derive(Clone)]
struct Labels {
    biases: Vec<f32>,
    generative_share: f32,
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
            chains: 0,
            weights: [0.0; 2],
            labels: None,
            hidden: Matrix::zeros(0, hidden),
            lit: BitRows::zeros(0, visible),
            ever_lit: vec![0; visible.div_ceil(TILE)],
            data_values: Matrix::zeros(0, visible),
            chain_values: Matrix::zeros(0, visible),
            terms: Vec::new(),
            bounds: vec![0; visible + 2],
            rounded: None,
            stream: RandomStream::new(0),
            link_terms: LinkTerms::default(),
        }
    }

    pub fn begin(&mut self, batch: usize, chains: usize) {
        (self.batch, self.chains) = (batch, chains);
        let per_chain = if chains > 0 { 1.0 / chains as f32 } else { 0.0 };
        self.weights = [1.0 / batch as f32, per_chain];
        self.hidden.resize(2 * self.pairs());
        self.lit.reset(2 * self.pairs());
        self.data_values.resize(0);
        self.chain_values.resize(0);
        self.labels = None;
    }

    fn pairs(&self) -> usize {
        self.batch.max(self.chains)
    }

    /// The larger of the two phase weights, which is the unit in which terms are measured.
    fn unit(&self) -> f32 {
        self.weights[0].max(self.weights[1])
    }

    /// The phase weights divided by `unit()`, so that no term is above 1.
    fn shares(&self) -> [f32; 2] {
        self.weights.map(|weight| weight / self.unit())
    }

    /// The first row of `hidden` that the data's terms use.
    fn first_data_row(&self) -> usize {
        if self.labels.is_some() {
            2 * self.pairs()
        } else {
            0
        }
    }

    /// Sets the positive phase from row `first` on. `values` are read in place of `visible` if they are given, and must
    /// be given if some units are real.
    pub fn set_data(
        &mut self,
        first: usize,
        visible: &BitRows,
        values: Option<&Matrix>,
        hidden: &Matrix,
    ) {
        self.set(first, visible, hidden);
        let Some(values) = values else { return };
        self.data_values.resize(self.batch);
        for row in 0..values.rows() {
            self.data_values
                .row_mut(first + row)
                .copy_from_slice(values.row(row));
            for (pixel, &value) in values.row(row).iter().enumerate() {
                self.lit.set(first + row, pixel, value != 0.0);
            }
        }
    }

    pub fn set_chains(&mut self, first: usize, visible: &BitRows, hidden: &Matrix) {
        self.set(self.pairs() + first, visible, hidden);
        if !visible.has_reals() {
            return;
        }
        self.chain_values.resize(self.chains);
        for chain in 0..visible.len() {
            visible.write_values(chain, self.chain_values.row_mut(first + chain));
            let row = self.pairs() + first + chain;
            visible
                .entries(chain)
                .for_each(|(unit, _)| self.lit.set(row, unit, true));
        }
    }

    /// Replaces the positive phase with a discriminative gradient. `set_data` must have been called first.
    pub fn set_discriminative(&mut self, gradient: &Discriminative) {
        self.hidden.append(&gradient.rows);
        self.hidden.append(&gradient.label_links);
        self.weights[1] *= gradient.generative_share;
        let visible = self.lit.units();
        for row in 0..self.batch {
            for label in visible - gradient.label_biases.len()..visible {
                self.lit.set(row, label, false);
            }
        }
        self.labels = Some(Labels {
            biases: gradient.label_biases.clone(),
            generative_share: gradient.generative_share,
        });
    }

    fn label_units(&self) -> Range<usize> {
        let count = self.labels.as_ref().map_or(0, |labels| labels.biases.len());
        self.lit.units() - count..self.lit.units()
    }

    fn set(&mut self, first: usize, visible: &BitRows, hidden: &Matrix) {
        self.hidden.tiles[first * hidden.stride..][..hidden.tiles.len()]
            .copy_from_slice(&hidden.tiles);
        if !visible.has_reals() {
            self.lit.words_mut()[first * visible.stride()..][..visible.words().len()]
                .copy_from_slice(visible.words());
        }
    }

    /// Sorts the terms by pixel, once both phases are set. If the tables are rounded and the data is binary, the terms
    /// are rounded too, with draws from `stream`. A discriminative gradient is too small to round.
    pub fn finish(&mut self, tables: &Tables, stream: RandomStream) {
        for (tile, ever) in self.ever_lit.iter_mut().enumerate() {
            let words = self
                .lit
                .words()
                .iter()
                .skip(tile)
                .step_by(self.lit.stride());
            *ever = words.fold(0, |ever, lit| ever | lit);
        }
        for label in self.label_units() {
            self.ever_lit[label / TILE] |= 1 << (label % TILE);
        }
        if tables.step().is_some() && self.data_values.rows() == 0 && self.labels.is_none() {
            self.stream = stream;
            let mut rounded = self.rounded.take().unwrap_or_default();
            dispatch!(tables.isa.0, _simd => rounded.count_pixels(self.to_round()));
            self.rounded = Some(rounded);
        } else {
            self.rounded = None;
            let is_binary = self.data_values.rows() == 0 && self.chain_values.rows() == 0;
            let is_tiny = self.lit.units() <= TILE
                && self.hidden.units() <= MOST_TINY_UNITS
                && self.pairs() <= MOST_TINY_ROWS;
            if is_binary && self.labels.is_none() && is_tiny {
                self.list_every_row();
            } else {
                self.sort();
            }
        }
    }

    #[inline(always)]
    fn to_round(&self) -> Batch<'_> {
        Batch {
            hidden: &self.hidden,
            lit: &self.lit,
            shares: self.shares(),
            stream: self.stream,
        }
    }

    /// Makes the terms ready for `sum_band`.
    pub(super) fn list_terms(&mut self, isa: Isa) {
        if let Some(mut rounded) = self.rounded.take() {
            dispatch!(isa.0, simd => rounded.list_terms(simd, self.to_round()));
            self.rounded = Some(rounded);
        }
    }

    /// Whether `update_links` can apply this batch, and is the quicker way.
    pub(super) fn suits(&self, sparse: &SparseLinks) -> bool {
        self.rounded.is_some() && sparse.should_update(self.pairs())
    }

    /// Applies this batch to the present links alone.
    pub(super) fn update_links(
        &mut self,
        sparse: &SparseLinks,
        rates: Rates,
        weights: &mut Grid,
        velocity: Option<&mut Grid>,
    ) {
        let mut terms = std::mem::take(&mut self.link_terms);
        sparse.update(
            (self.to_round(), &mut terms),
            (rates, self.scale()),
            weights,
            velocity,
        );
        self.link_terms = terms;
    }

    /// Gives every pixel of a tiny model a term for every row, so that no loop has a length that is hard to predict.
    /// Where the pixel is off the term is −0, and adding that changes no bit.
    fn list_every_row(&mut self) {
        let ([of_data, of_chain], pairs) = (self.shares(), self.pairs());
        let (pixels, each) = (self.lit.units(), self.batch + self.chains);
        self.terms.resize(pixels * each, Term::default());
        let rows = (0..self.batch).chain(pairs..pairs + self.chains);
        for (place, row) in rows.enumerate() {
            let (first_tile, mut lit) = ((row * self.hidden.stride) as u32, self.lit.words()[row]);
            let values = [-0.0, if row < pairs { of_data } else { -of_chain }];
            for pixel in 0..pixels {
                self.terms[pixel * each + place] = Term {
                    first_tile,
                    value: values[(lit & 1) as usize],
                };
                lit >>= 1;
            }
        }
        for (pixel, bound) in self.bounds.iter_mut().enumerate() {
            *bound = pixel * each;
        }
    }

    fn sort(&mut self) {
        // A counting sort. Each count is stored two places up, so that filling in the terms leaves each bound at its
        // own index.
        self.bounds.fill(0);
        for row in self.lit.rows() {
            ones(row).for_each(|pixel| self.bounds[pixel + 2] += 1);
        }
        for label in self.label_units() {
            self.bounds[label + 2] += 1;
        }
        let mut total = 0;
        for bound in &mut self.bounds {
            total += *bound;
            *bound = total;
        }
        self.terms
            .resize(total.max(self.terms.len()), Term::default());
        let ([of_data, of_chain], pairs) = (self.shares(), self.pairs());
        let (first_data_row, labels) = (self.first_data_row(), self.label_units());
        let mut add = |pixel: usize, row: usize, value: f32| {
            let next = &mut self.bounds[pixel + 1];
            self.terms[*next] = Term {
                first_tile: (row * self.hidden.stride) as u32,
                value,
            };
            *next += 1;
        };
        for row in 0..self.batch {
            let values = (self.data_values.rows() > 0).then(|| self.data_values.row(row));
            ones(self.lit.row(row)).for_each(|pixel| {
                let value = values.map_or(1.0, |values| values[pixel]);
                add(pixel, first_data_row + row, of_data * value)
            });
        }
        for row in pairs..pairs + self.chains {
            let values = (self.chain_values.rows() > 0).then(|| self.chain_values.row(row - pairs));
            ones(self.lit.row(row)).for_each(|pixel| {
                add(
                    pixel,
                    row,
                    -of_chain * values.map_or(1.0, |values| values[pixel]),
                )
            });
        }
        for (row, label) in (first_data_row + self.batch..).zip(labels) {
            add(label, row, of_data);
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

    /// The factor that turns the output of `sum_band` into the gradient `G`.
    pub(super) fn scale(&self) -> f32 {
        let parts = if self.rounded.is_some() { PARTS } else { 1.0 };
        self.unit() / parts
    }

    /// Sums the terms of the links between the first `N` quarters of a tile and the chosen pixels of the band that
    /// begins at `first`. It also prefetches those pixels' tiles in `ahead`.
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

    /// Writes the gradients of the biases: for the likelihood, `mean x − mean x̃` and `mean p − mean p̃`.
    pub fn bias_gradients(&self, visible: &mut [f32], hidden: &mut [f32]) {
        let (unit, [of_data, of_chain]) = (self.unit(), self.shares());
        for (pixel, gradient) in visible.iter_mut().enumerate() {
            *gradient = self.balance(pixel, of_data) * unit;
        }
        hidden.fill(0.0);
        for row in 0..self.pairs() {
            // The phase with fewer rows is padded, and the padding gets no weight.
            let share = |share: f32, rows: usize| if row < rows { share } else { 0.0 };
            let (of_data, of_chain) = (share(of_data, self.batch), share(of_chain, self.chains));
            let data = self
                .hidden
                .row(self.first_data_row() + row.min(self.batch - 1));
            let pairs = data.iter().zip(self.hidden.row(self.pairs() + row));
            for (gradient, (data, chain)) in hidden.iter_mut().zip(pairs) {
                *gradient += (of_data * data - of_chain * chain) * unit;
            }
        }
    }

    /// A visible bias's gradient, divided by `unit()`.
    fn balance(&self, pixel: usize, of_data: f32) -> f32 {
        if let Some(rounded) = &self.rounded {
            return rounded.balances[pixel];
        }
        let sum = |terms: &[Term]| terms.iter().map(|term| term.value).sum::<f32>();
        let terms = self.terms(pixel);
        let Some(labels) = &self.labels else {
            return sum(terms);
        };
        // The data's terms come first, then the chains', and last the term of a label unit.
        let first_data_tile = (self.first_data_row() * self.hidden.stride) as u32;
        let is_of_data = |term: &&Term| term.first_tile >= first_data_tile;
        let (of_rows, rest) = terms.split_at(terms.iter().take_while(is_of_data).count());
        let of_chains = &rest[..rest.iter().take_while(|term| !is_of_data(term)).count()];
        let data = match pixel.checked_sub(self.label_units().start) {
            Some(class) => of_data * labels.biases[class],
            None => labels.generative_share * sum(of_rows),
        };
        data + sum(of_chains)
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
