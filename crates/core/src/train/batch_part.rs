//! One thread's part of a batch: the positive phase, and then the negative phase.

use super::Purpose;
use super::negative_phase::{NegativePhase, Trail};
use super::phase::{Phase, Timer};
use super::samplers::{Ends, Replicas};
use super::snapshot::Snapshot;
use crate::dataset::{Dataset, Split};
use crate::kernel::{BitRows, Chains, Matrix, Phases, RandomStream, Tables};
use crate::rbm::{Gibbs, Rbm};
use crate::settings::Objective;

/// A missing cell starts at its column's value in another row, and these Gibbs steps suit it to its own row.
const STEPS_FOR_MISSING_CELLS: u64 = 10;

/// The rows of one batch.
#[derive(Clone, Copy)]
pub(super) struct Batch<'a> {
    pub data: &'a Split,
    pub rows: &'a [u32],
    pub chains: usize,
    pub fresh_bits: RandomStream,
}

#[derive(Clone)]
pub(super) struct BatchPart {
    /// The index in the batch of this part's first row. `first_chain` is the index of its first chain.
    first: usize,
    first_chain: usize,
    x: BitRows,
    /// The index in the data of each row.
    rows: Vec<u32>,
    /// The rows' values, if they are grey or real.
    values: Matrix,
    /// The rows' hidden sums, if a discriminative gradient needs them.
    pub sums: Matrix,
    pub p: Matrix,
    /// The data rows at which the chains start, if there is not exactly one chain for each row.
    chain_rows: Option<BitRows>,
    /// The Gibbs chains, whose visible states end as x̃.
    pub chains: Chains,
    pub chain_p: Matrix,
    replicas: Option<Replicas>,
    /// If present, this records the states of each Gibbs step.
    pub trail: Option<Trail>,
}

impl BatchPart {
    pub fn new(rbm: &Rbm) -> Self {
        let (hidden, visible) = (rbm.hidden(), rbm.visible());
        Self {
            first: 0,
            first_chain: 0,
            sums: Matrix::zeros(0, hidden),
            chain_rows: None,
            replicas: None,
            x: rbm.layout.states(0),
            rows: Vec::new(),
            values: Matrix::zeros(0, visible),
            p: Matrix::zeros(0, hidden),
            chains: Chains::new(rbm.layout.states(0), hidden),
            chain_p: Matrix::zeros(0, hidden),
            trail: None,
        }
    }

    /// Takes the `index`th of `parts` even shares of the batch's rows, and of its chains.
    pub fn load(&mut self, batch: Batch<'_>, index: usize, parts: usize) {
        let share = |count: usize| index * count / parts..(index + 1) * count / parts;
        let (own, chains) = (share(batch.rows.len()), share(batch.chains));
        (self.first, self.first_chain) = (own.start, chains.start);
        let (data, rows) = (batch.data, &batch.rows[own]);
        data.write_batch(rows, batch.fresh_bits, &mut self.x);
        self.chain_rows = (batch.chains != batch.rows.len()).then(|| {
            let mut starts = self.x.blank(0);
            for chain in chains {
                starts.push(data.bits.row(batch.rows[chain % batch.rows.len()] as usize));
            }
            starts
        });
        rows.clone_into(&mut self.rows);
        self.chains.reset(rows.len());
    }

    /// Replaces each missing cell with a sample of the model, given the row's other cells.
    fn sample_missing_cells(&mut self, model: Gibbs<'_>, data: &Split, stream: RandomStream) {
        let Some(columns) = &data.columns else { return };
        if !self.rows.iter().any(|&row| data.has_gaps(row as usize)) {
            return;
        }
        let chains = &mut self.chains;
        for step in 0..STEPS_FOR_MISSING_CELLS {
            let stream = stream.branch(step);
            chains.visible.states.copy_from(&self.x);
            chains.redraw_hidden(
                model.tables,
                model.hidden().draw(stream.branch(0), self.first),
            );
            model.redraw_visible(model.visible().draw(stream.branch(1), self.first), chains);
            for (place, &row) in self.rows.iter().enumerate() {
                for column in data.gaps(row as usize) {
                    columns.copy_cell(
                        chains.visible.states.row(place),
                        self.x.row_mut(place),
                        column,
                    );
                }
            }
        }
        chains.forget_sums();
    }

    fn write_values(&mut self, data: &Split) {
        self.values.resize(self.rows.len());
        for (place, &row) in self.rows.iter().enumerate() {
            self.x.write_values(place, self.values.row_mut(place));
            if data.is_grey() {
                data.lay_levels_over(row as usize, self.values.row_mut(place));
            }
        }
    }

    pub fn run(
        &mut self,
        state: &Snapshot,
        tables: &Tables,
        data: &Dataset,
        stream: RandomStream,
        mut timer: Timer<'_>,
    ) {
        let model = state.rbm.gibbs(tables);
        let train = data.training_rows();
        if train.missing.is_some() {
            self.sample_missing_cells(
                model,
                train,
                Purpose::MissingCells.stream(state.seed, state.rows),
            );
        }
        if train.is_grey() || self.x.has_reals() {
            self.write_values(train);
        }
        let chains = &mut self.chains;

        // p = P(h=1|x)
        chains.visible.states.copy_from(&self.x);
        if self.values.rows() > 0 {
            tables.multiply_up(&self.values, &mut chains.hidden.sums);
        } else {
            chains.update_hidden_sums(tables);
        }
        timer.ended(Phase::Up);
        model
            .hidden()
            .probabilities(&chains.hidden.sums, &mut self.p);
        timer.ended(Phase::Probabilities);
        if state.settings.objective != Objective::Generative {
            self.sums.clone_from(&chains.hidden.sums);
        }

        if let Some(rows) = &self.chain_rows {
            chains.reset(rows.len());
            chains.visible.states.copy_from(rows);
        }
        if chains.visible.states.len() == 0 {
            self.replicas = None;
            return self.chain_p.resize(0);
        }
        self.replicas = state.sampler.sample(&mut NegativePhase {
            model,
            chains,
            has_sums: self.chain_rows.is_none(),
            first: self.first_chain,
            settings: &state.settings,
            data,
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
            (self.values.rows() > 0).then_some(&self.values),
            &self.p,
        );
        phases.set_chains(self.first_chain, &self.chains.visible.states, &self.chain_p);
    }

    pub fn ends(&self) -> Ends<'_> {
        Ends {
            first: self.first_chain,
            chains: &self.chains.visible.states,
            replicas: self.replicas.as_ref(),
        }
    }

    /// The rows as training saw them.
    pub fn values(&self) -> Matrix {
        if self.values.rows() > 0 {
            return self.values.clone();
        }
        Matrix::from_rows(self.x.len(), self.x.units(), |row, values| {
            values.copy_from_slice(&self.x.values(row))
        })
    }
}
