//! The trainer: a snapshot, the caches that make it fast, and the step that trains one batch.

use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::divergence::Share;
use super::{Inputs, Purpose, Snapshot};
use crate::experiment::{Edit, Sampler};
use crate::kernel::{BitRows, Links, Phases, Precision, Rule, Switches, Tables, Vector};
use crate::mask::ncg;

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
    ordered_epoch: Option<u64>,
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
            ordered_epoch: None,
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
        done(Phase::Update);

        let rbm = &self.state.rbm;
        self.tables.refresh(&rbm.weights, &rbm.mask, parallel);
        self.state.rows += rows as u64;
        done(Phase::Tables);

        let in_range = |values: &[f32]| values.iter().fold(true, |sound, value| sound & (value.abs() < DIVERGED_AT));
        let sound = in_range(&[self.tables.largest()]) && in_range(&rbm.visible_bias) && in_range(&rbm.hidden_bias);
        if sound { Ok(()) } else { Err(Diverged) }
    }

    /// Deals the next rows out to shares, and returns the number of each. An epoch's last batch may be short.
    fn load_batch(&mut self, threads: usize) -> (usize, usize) {
        let (data, rbm) = (&self.inputs.data.train, &self.state.rbm);
        let (epoch, seen) = (self.state.rows / data.len() as u64, (self.state.rows % data.len() as u64) as usize);
        if self.ordered_epoch.replace(epoch) != Some(epoch) {
            self.order.clear();
            self.order.extend(0..data.len() as u32);
            self.order.shuffle(&mut Purpose::Order.noise(self.state.seed, epoch).rng());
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
    fn update(&mut self, parallel: bool) {
        let Snapshot { rbm, settings, strength, flips, velocity, unreported, .. } = &mut self.state;
        let decay = settings.decay + 2.0 * settings.beta / (rbm.visible() * rbm.hidden()) as f64;
        let rule = Rule {
            rate: (settings.rate * settings.alpha) as f32,
            momentum: settings.momentum as f32,
            shrink: (settings.rate * decay) as f32,
            ncg: strength.is_some().then(|| ncg::rule(settings, rbm.layout.pixels())),
        };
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
