//! What the gradient of one batch is summed from.

use super::bits::{BitRows, ones};
use super::grid::Matrix;

/// Both phases of a batch, sorted by pixel: `B·G[·, j]` is the sum of `value · hidden[row]` over the
/// terms of pixel `j`. The data's terms are positive and the chains' negative.
#[derive(Clone)]
pub struct Phases {
    pub(super) batch: usize,
    /// The data's hidden probabilities, then the chains'.
    pub(super) hidden: Matrix,
    /// The visible units that are not zero, in the same order.
    lit: BitRows,
    /// The data's values, if they are not all 0 or 1.
    grey: Matrix,
    terms: Vec<Term>,
    /// Pixel `j` has the terms from `bounds[j]` to `bounds[j + 1]`.
    bounds: Vec<usize>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Term {
    pub first_tile: u32,
    pub value: f32,
}

impl Phases {
    pub fn new(hidden: usize, visible: usize) -> Self {
        Self {
            batch: 0,
            hidden: Matrix::zeros(0, hidden),
            lit: BitRows::zeros(0, visible),
            grey: Matrix::zeros(0, visible),
            terms: Vec::new(),
            bounds: vec![0; visible + 2],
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

    /// Sorts the terms by pixel, once both phases are given.
    pub fn finish(&mut self) {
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
    pub(super) fn terms(&self, pixel: usize) -> &[Term] {
        &self.terms[self.bounds[pixel]..self.bounds[pixel + 1]]
    }

    /// Writes `mean(x − x̃)` and `mean(p − p̃)`.
    pub fn bias_gradients(&self, visible: &mut [f32], hidden: &mut [f32]) {
        let per_row = 1.0 / self.batch as f32;
        for (pixel, gradient) in visible.iter_mut().enumerate() {
            *gradient = self.terms(pixel).iter().map(|term| term.value).sum::<f32>() * per_row;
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
