//! Gibbs sampling and reconstructions.

use super::Rbm;
use crate::kernel::{Activation, BitRows, Chains, Draw, Matrix, RandomStream, Tables};

/// The number of rows that are processed in one pass over the weights.
pub(super) const ROWS_AT_ONCE: usize = 64;

/// A model together with its acting weights in the form that the kernels read.
#[derive(Clone, Copy)]
pub struct Gibbs<'a> {
    pub rbm: &'a Rbm,
    pub tables: &'a Tables,
}

impl<'a> Gibbs<'a> {
    pub fn chains(&self, count: usize) -> Chains {
        Chains::new(self.rbm.layout.states(count), self.rbm.hidden())
    }

    pub fn hidden(&self) -> Activation<'a> {
        Activation::new(self.tables.isa, &self.rbm.hidden_bias)
    }

    pub fn visible(&self) -> Activation<'a> {
        Activation::new(self.tables.isa, &self.rbm.visible_bias)
    }

    /// Samples `h`, then `x`. The hidden sums must match the current `x`. Afterwards both layers' sums are up to date.
    pub fn gibbs_step(&self, chains: &mut Chains, stream: RandomStream, first_chain: usize) {
        chains.sample_hidden(self.hidden().draw(stream.branch(0), first_chain));
        chains.update_visible_sums(self.tables);
        self.sample_visible(self.visible().draw(stream.branch(1), first_chain), chains);
        chains.update_hidden_sums(self.tables);
    }

    /// A Gibbs step with any gains and biases. Afterwards only the hidden sums are sure to be up to date.
    pub fn step_with(
        &self,
        hidden: Activation<'_>,
        visible: Activation<'_>,
        chains: &mut Chains,
        stream: RandomStream,
        first_chain: usize,
    ) {
        chains.sample_hidden(hidden.draw(stream.branch(0), first_chain));
        self.redraw_visible(visible.draw(stream.branch(1), first_chain), chains);
        chains.update_hidden_sums(self.tables);
    }

    /// Samples `x` given `h`. The visible sums may be out of date afterwards.
    pub fn redraw_visible(&self, draw: Draw<'_>, chains: &mut Chains) {
        self.rbm
            .layout
            .sample_from_hidden(self.tables, draw, chains);
    }

    /// Samples `x` from the visible sums, which must be up to date.
    pub fn sample_visible(&self, draw: Draw<'_>, chains: &mut Chains) {
        self.rbm.layout.sample(draw, chains);
    }

    /// Calls `visit` with each group of rows, as chains whose hidden sums are up to date.
    pub fn for_groups(&self, rows: &BitRows, with_labels: bool, mut visit: impl FnMut(&Chains)) {
        let mut chains = self.chains(0);
        for first in (0..rows.len()).step_by(ROWS_AT_ONCE) {
            chains.reset(ROWS_AT_ONCE.min(rows.len() - first));
            for chain in 0..chains.visible.states.len() {
                chains
                    .visible
                    .states
                    .row_mut(chain)
                    .copy_from_slice(rows.row(first + chain));
                if !with_labels {
                    (self.rbm.layout.data_units()..rows.units())
                        .for_each(|unit| chains.visible.states.set(chain, unit, false));
                }
            }
            chains.update_hidden_sums(self.tables);
            visit(&chains);
        }
    }

    /// `C·x` and `P(h=1|x)` for real-valued rows.
    pub fn features(&self, rows: &Matrix) -> (Matrix, Matrix) {
        let (mut sums, mut hidden) = (
            Matrix::zeros(0, self.rbm.hidden()),
            Matrix::zeros(0, self.rbm.hidden()),
        );
        self.tables.multiply_up(rows, &mut sums);
        self.hidden().probabilities(&sums, &mut hidden);
        (sums, hidden)
    }

    /// `P(x | P(h|x))` for real-valued rows.
    pub fn reconstruct(&self, rows: &Matrix) -> Matrix {
        let (_, hidden) = self.features(rows);
        let (mut sums, mut visible) = (
            Matrix::zeros(0, rows.units()),
            Matrix::zeros(0, rows.units()),
        );
        self.tables.multiply_down(&hidden, &mut sums);
        self.rbm.layout.means(self.visible(), &sums, &mut visible);
        visible
    }
}
