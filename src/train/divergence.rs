//! Contrastive divergence: the data's phase and the chains' phase for some rows of a batch.

use super::{Phase, Snapshot, Trace};
use crate::data::Split;
use crate::kernel::{BitRows, Chains, Matrix, Noise, Phases, Rule, Tables};

/// One thread's share of a batch.
#[derive(Clone)]
pub(super) struct Share {
    /// The place of its first row in the batch.
    first: usize,
    x: BitRows,
    /// The rows' values, if they are grey.
    grey: Matrix,
    p: Matrix,
    /// Ends as x̃.
    chains: Chains,
    chain_p: Matrix,
    /// If present, it gets `h` and `x̃` of each Gibbs step.
    pub trail: Option<Vec<(BitRows, BitRows)>>,
}

impl Share {
    pub fn new(hidden: usize, visible: usize) -> Self {
        Self {
            first: 0,
            x: BitRows::zeros(0, visible),
            grey: Matrix::zeros(0, visible),
            p: Matrix::zeros(0, hidden),
            chains: Chains::new(0, hidden, visible),
            chain_p: Matrix::zeros(0, hidden),
            trail: None,
        }
    }

    pub fn load(&mut self, first: usize, rows: &[u32], data: &Split) {
        self.first = first;
        self.x.reset(0);
        rows.iter().for_each(|&row| self.x.push(data.bits.row(row as usize)));
        if data.is_grey() {
            self.grey.resize(rows.len());
            rows.iter().enumerate().for_each(|(place, &row)| data.write_row(row as usize, self.grey.row_mut(place)));
        }
        self.chains.reset(rows.len());
    }

    pub fn run(&mut self, state: &Snapshot, tables: &Tables, noise: Noise, done: &mut impl FnMut(Phase)) {
        let (model, chains) = (state.rbm.sampler(tables), &mut self.chains);

        // p = P(h=1|x)
        chains.visible.states.copy_from(&self.x);
        if self.grey.rows() > 0 {
            tables.multiply_up(&self.grey, &mut chains.hidden.sums);
        } else {
            chains.sum_up(tables);
        }
        done(Phase::Up);
        model.hidden().probabilities(&chains.hidden.sums, &mut self.p);
        done(Phase::Sampling);

        // Persistent chains go on from where the last batch left them.
        if let Some(left) = &state.chains {
            for (chain, row) in left.rows().skip(self.first).take(self.x.len()).enumerate() {
                chains.visible.states.row_mut(chain).copy_from_slice(row);
            }
            chains.sum_up(tables);
            done(Phase::Up);
        }

        // k times: h ~ P(h|x̃), then x̃ ~ P(x|h)
        for step in 0..state.settings.steps as u64 {
            model.hidden().sample(&chains.hidden.sums, noise.branch(2 * step), self.first, &mut chains.hidden.states);
            done(Phase::Sampling);
            chains.sum_down(tables);
            done(Phase::Down);
            model.sample_visible(model.visible(), chains, noise.branch(2 * step + 1), self.first);
            done(Phase::Sampling);
            chains.sum_up(tables);
            done(Phase::Up);
            if let Some(trail) = &mut self.trail {
                trail.push((chains.hidden.states.clone(), chains.visible.states.clone()));
            }
        }

        // p̃ = P(h=1|x̃)
        model.hidden().probabilities(&chains.hidden.sums, &mut self.chain_p);
        done(Phase::Sampling);
    }

    pub fn add_to(&self, phases: &mut Phases) {
        phases.set_data(self.first, &self.x, (self.grey.rows() > 0).then_some(&self.grey), &self.p);
        phases.set_chains(self.first, &self.chains.visible.states, &self.chain_p);
    }

    pub fn into_trace(self, before: Snapshot, after: Snapshot, rule: Rule) -> Trace {
        let bits = |row: usize, values: &mut [f32]| values.copy_from_slice(&self.x.values(row));
        let x = if self.grey.rows() > 0 { self.grey } else { Matrix::from_rows(self.x.len(), self.x.units(), bits) };
        Trace { before, after, rule, x, p: self.p, steps: self.trail.unwrap_or_default(), chain_p: self.chain_p }
    }

    pub fn leave_chains(&self, left: &mut BitRows) {
        for (chain, row) in self.chains.visible.states.rows().enumerate() {
            match self.first + chain {
                place if place < left.len() => left.row_mut(place).copy_from_slice(row),
                _ => left.push(row),
            }
        }
    }
}
