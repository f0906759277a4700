//! One thread's part of a batch: the data's phase, and then the sampler's.

use super::negative_phase::{NegativePhase, Trail};
use super::phase::{Phase, Timer};
use super::snapshot::Snapshot;
use crate::data::Split;
use crate::kernel::{BitRows, Chains, Matrix, Phases, RandomStream, Tables};

#[derive(Clone)]
pub(super) struct BatchPart {
    /// The place of its first row in the batch.
    pub first: usize,
    x: BitRows,
    /// The rows' values, if they are grey.
    grey: Matrix,
    pub p: Matrix,
    /// Ends as x̃.
    pub chains: Chains,
    pub chain_p: Matrix,
    /// Filled only if it is there.
    pub trail: Option<Trail>,
}

impl BatchPart {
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
        rows.iter()
            .for_each(|&row| self.x.push(data.bits.row(row as usize)));
        if data.is_grey() {
            self.grey.resize(rows.len());
            rows.iter()
                .enumerate()
                .for_each(|(place, &row)| data.write_row(row as usize, self.grey.row_mut(place)));
        }
        self.chains.reset(rows.len());
    }

    pub fn run(
        &mut self,
        state: &Snapshot,
        tables: &Tables,
        stream: RandomStream,
        mut timer: Timer<'_>,
    ) {
        let model = state.rbm.gibbs(tables);
        let chains = &mut self.chains;

        // p = P(h=1|x)
        chains.visible.states.copy_from(&self.x);
        if self.grey.rows() > 0 {
            tables.multiply_up(&self.grey, &mut chains.hidden.sums);
        } else {
            chains.sum_up(tables);
        }
        timer.ended(Phase::Up);
        model
            .hidden()
            .probabilities(&chains.hidden.sums, &mut self.p);
        timer.ended(Phase::Probabilities);

        state.sampler.sample(&mut NegativePhase {
            model,
            chains,
            first: self.first,
            steps: state.settings.steps,
            stream,
            trail: self.trail.as_mut(),
            timer: timer.reborrow(),
        });

        // p̃ = P(h=1|x̃)
        model
            .hidden()
            .probabilities(&chains.hidden.sums, &mut self.chain_p);
        timer.ended(Phase::Probabilities);
    }

    pub fn add_to(&self, phases: &mut Phases) {
        phases.set_data(
            self.first,
            &self.x,
            (self.grey.rows() > 0).then_some(&self.grey),
            &self.p,
        );
        phases.set_chains(self.first, &self.chains.visible.states, &self.chain_p);
    }

    /// The rows as training saw them.
    pub fn values(&self) -> Matrix {
        if self.grey.rows() > 0 {
            return self.grey.clone();
        }
        Matrix::from_rows(self.x.len(), self.x.units(), |row, values| {
            values.copy_from_slice(&self.x.values(row))
        })
    }
}
