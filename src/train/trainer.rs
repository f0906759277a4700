//! The trainer: a snapshot, the caches that make it fast, and the step that trains one batch.

use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::choose_beta::HeldOut;
use super::divergence::Share;
use super::{Inputs, Purpose, Snapshot, Trace};
use crate::experiment::{Edit, Sampler};
use crate::kernel::{BitRows, Links, NcgRule, Phases, Precision, Rule, Switches, Tables, Vector};
use crate::mask::{budget, ncg};

/// A parameter past this size has run away: `f32` can no longer resolve an input near zero.
const DIVERGED_AT: f32 = 1e6;
/// A thread's share of a batch, in rows × links × Gibbs steps, must outweigh the cost of waking it.
const WORK_PER_THREAD: usize = 8_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("it diverged: a weight or a bias grew past a million. Lower the learning rate, the momentum or the decay")]
pub struct Diverged;

/// The parts of a batch, for timing them from outside.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    Up,
    Down,
    Sampling,
    Sorting,
    Update,
    Tables,
}

#[derive(Clone)]
pub struct Trainer {
    state: Snapshot,
    inputs: Inputs,
    tables: Tables,
    order: Vec<u32>,
    /// The epoch that `order` is of, and whether it leaves out held rows.
    ordered_for: Option<(u64, bool)>,
    /// Present while β is being chosen.
    held_out: Option<HeldOut>,
    shares: Vec<Share>,
    phases: Phases,
    visible_gradient: Vector,
    hidden_gradient: Vector,
}

impl Trainer {
    pub fn new(state: Snapshot, inputs: Inputs) -> Self {
        let (hidden, visible) = (state.rbm.hidden(), state.rbm.visible());
        Self {
            tables: state.rbm.tables(Precision::Sampling),
            order: Vec::new(),
            ordered_for: None,
            held_out: None,
            shares: Vec::new(),
            phases: Phases::new(hidden, visible),
            visible_gradient: Vector::zeros(visible),
            hidden_gradient: Vector::zeros(hidden),
            state,
            inputs,
        }
    }

    pub fn state(&self) -> &Snapshot {
        &self.state
    }

    pub fn inputs(&self) -> &Inputs {
        &self.inputs
    }

    /// For a change that names a mask which was not there before.
    pub fn set_inputs(&mut self, inputs: Inputs) {
        self.inputs = inputs;
    }

    pub fn apply(&mut self, edit: &Edit) {
        self.state.apply(edit, &self.inputs);
        self.tables.refresh(&self.state.rbm.weights, &self.state.rbm.mask, false);
    }

    /// Notes a measurement, and returns the switches since the one before.
    pub fn take_switches(&mut self) -> Switches {
        self.state.measured_at = self.state.rows;
        std::mem::take(&mut self.state.unreported)
    }

    /// Trains one batch.
    pub fn step(&mut self) -> Result<(), Diverged> {
        self.step_with(1, &mut |_| {})
    }

    /// Trains one batch, and returns all that it did.
    pub fn trace(mut self) -> Result<Trace, Diverged> {
        let (before, rule) = (self.state.clone(), self.rule());
        self.shares = vec![Share::new(before.rbm.hidden(), before.rbm.visible())];
        self.shares[0].trail = Some(Vec::new());
        self.step()?;
        Ok(self.shares.remove(0).into_trace(before, self.state, rule))
    }

    /// The threads that a batch can keep busy.
    pub fn useful_threads(&self) -> usize {
        let (rbm, settings) = (&self.state.rbm, &self.state.settings);
        let batch = settings.batch.min(self.inputs.data.train.len());
        (batch * rbm.hidden() * rbm.visible()).saturating_mul(settings.steps).div_ceil(WORK_PER_THREAD).min(batch)
    }

    /// Trains one batch on up to `threads` threads of the current pool, which does not affect the
    /// result. `done` hears of each phase as it ends.
    pub fn step_with(&mut self, threads: usize, done: &mut impl FnMut(Phase)) -> Result<(), Diverged> {
        let (rows, shares) = self.load_batch(threads);
        let (state, tables, parallel) = (&self.state, &self.tables, shares > 1);
        let shares = &mut self.shares[..shares];
        let noise = Purpose::Chains.noise(state.seed, state.rows);
        match shares {
            [share] => share.run(state, tables, noise, done),
            _ => shares.par_iter_mut().for_each(|share| share.run(state, tables, noise, &mut |_| {})),
        }

        self.phases.begin(rows);
        for share in shares {
            share.add_to(&mut self.phases);
            if self.state.settings.sampler == Sampler::Pcd {
                share
                    .leave_chains(self.state.chains.get_or_insert_with(|| BitRows::zeros(0, self.state.rbm.visible())));
            }
        }
        self.phases.finish();
        done(Phase::Sorting);

        self.update(parallel);
        self.state.rows += rows as u64;
        self.state.follow_average(&self.inputs);
        self.follow_budget();
        done(Phase::Update);
        self.tables.refresh(&self.state.rbm.weights, &self.state.rbm.mask, parallel);
        done(Phase::Tables);
        if let Some(held_out) = &self.held_out {
            held_out.revise(&mut self.state, rows as u64, &self.tables, &self.inputs.data.train);
        }

        let rbm = &self.state.rbm;
        let in_range = |values: &[f32]| values.iter().fold(true, |sound, value| sound & (value.abs() < DIVERGED_AT));
        let sound = in_range(&[self.tables.largest()]) && in_range(&rbm.visible_bias) && in_range(&rbm.hidden_bias);
        if sound { Ok(()) } else { Err(Diverged) }
    }

    /// Deals the next rows out to shares, and returns the number of each. An epoch's last batch may be short.
    fn load_batch(&mut self, threads: usize) -> (usize, usize) {
        let (data, rbm) = (&self.inputs.data.train, &self.state.rbm);
        let (epoch, seen) = (self.state.rows / data.len() as u64, (self.state.rows % data.len() as u64) as usize);
        let holds = self.state.chosen_beta.is_some_and(|chosen| self.state.rows < chosen.settled_at);
        if self.ordered_for.replace((epoch, holds)) != Some((epoch, holds)) {
            self.held_out =
                holds.then(|| self.held_out.take().unwrap_or_else(|| HeldOut::new(data.len(), self.state.seed)));
            self.order.clear();
            self.order.extend(0..data.len() as u32);
            self.order.shuffle(&mut Purpose::Order.noise(self.state.seed, epoch).rng());
            self.held_out.iter().for_each(|held_out| held_out.replace_in(&mut self.order, epoch));
        }
        let batch = &self.order[seen..data.len().min(seen + self.state.settings.batch)];
        let each = batch.len().div_ceil(threads.max(1));
        let shares = batch.len().div_ceil(each);
        self.shares.resize_with(shares.max(self.shares.len()), || Share::new(rbm.hidden(), rbm.visible()));
        for (index, (share, rows)) in self.shares.iter_mut().zip(batch.chunks(each)).enumerate() {
            share.load(index * each, rows, data);
        }
        (batch.len(), shares)
    }

    /// ```text
    /// G = (pᵀx − p̃ᵀx̃) / B
    /// V ← (μV + α·(α_R·G − λW)) ⊙ A        W += V        λ = decay + 2β_R / (X·H)
    /// ```
    /// The biases follow `mean(x − x̃)` and `mean(p − p̃)`, with momentum but no decay.
    fn rule(&self) -> Rule {
        let Snapshot { rbm, settings, strength, budget, rows, .. } = &self.state;
        let (rate, mask_rate) = settings.rates_at(self.inputs.epoch_at(*rows) / settings.epochs.max(f64::MIN_POSITIVE));
        let decay = settings.decay + 2.0 * self.state.beta() / (rbm.visible() * rbm.hidden()) as f64;
        let ncg = || NcgRule { rate: (mask_rate * settings.alpha) as f32, ..ncg::rule(settings, rbm.layout.pixels()) };
        Rule {
            rate: (rate * settings.alpha) as f32,
            momentum: settings.momentum as f32,
            shrink: (rate * decay) as f32,
            ncg: strength.is_some().then(ncg),
            fade: budget.is_some().then_some((rate * budget::FADE) as f32),
        }
    }

    fn update(&mut self, parallel: bool) {
        let rule = self.rule();
        let Snapshot { rbm, strength, flips, velocity, unreported, .. } = &mut self.state;
        let links = Links {
            weights: &mut rbm.weights,
            mask: &mut rbm.mask,
            velocity: velocity.as_mut().map(|velocity| &mut velocity.weights),
            strength: strength.as_mut(),
            flips: flips.as_mut(),
        };
        *unreported = *unreported + self.phases.update(self.tables.isa, &rule, links, parallel);

        self.phases.bias_gradients(&mut self.visible_gradient, &mut self.hidden_gradient);
        let (visible_velocity, hidden_velocity) =
            velocity.as_mut().map(|v| (&mut v.visible_bias, &mut v.hidden_bias)).unzip();
        update_bias(&mut rbm.visible_bias, &self.visible_gradient, visible_velocity, &rule);
        update_bias(&mut rbm.hidden_bias, &self.hidden_gradient, hidden_velocity, &rule);
    }

    /// The last batch always chooses, so that a run ends on its budget.
    fn follow_budget(&mut self) {
        let Snapshot { budget: Some(budget), settings, rows, .. } = &mut self.state else { return };
        let share = budget.activity_rate();
        self.phases.follow_activity(&mut budget.activity, share);
        budget.batches += 1;
        let end = self.inputs.rows_at(settings.epochs);
        if *rows >= end {
            budget.ramp_rows = 0;
        }
        if *rows >= end || budget.is_due(end / settings.batch.min(self.inputs.data.train.len()) as u64) {
            self.state.keep_to_budget(&self.inputs);
        }
    }
}

fn update_bias(bias: &mut [f32], gradient: &[f32], velocity: Option<&mut Vector>, rule: &Rule) {
    let Some(velocity) = velocity else {
        return bias.iter_mut().zip(gradient).for_each(|(bias, gradient)| *bias += rule.rate * gradient);
    };
    for ((bias, gradient), velocity) in bias.iter_mut().zip(gradient).zip(velocity.iter_mut()) {
        *velocity = rule.momentum * *velocity + rule.rate * gradient;
        *bias += *velocity;
    }
}
