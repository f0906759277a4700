//! The trainer: a snapshot, the caches that make it fast, and the step that trains one batch.

use std::ops::Range;

use rayon::prelude::*;

use super::batch_part::{Batch, BatchPart};
use super::choose_beta::HeldOut;
use super::trace::{Centered, Guess};
use super::{Inputs, Phase, Purpose, Snapshot, Timer, Trace, discriminative};
use super::{epoch_order, precision};
use crate::dataset::Columns;
use crate::kernel::{
    Centering, Discriminative, Isa, LinkUpdate, Matrix, Phases, Precision, Rates, Switches, Tables,
    Vector,
};
use crate::settings::{Edit, Objective};

/// A parameter past this size has diverged: `f32` can no longer resolve an input near zero.
const DIVERGED_AT: f32 = 1e6;
/// A thread's part of a batch, in rows × links × Gibbs steps, must outweigh the cost of waking it.
const WORK_PER_THREAD: usize = 8_000_000;
/// The fraction of the way that centering's `ν` moves towards each batch's mean activity.
const MEAN_STEP: f32 = 0.01;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "it diverged: a weight or a bias grew past a million. Lower the learning rate, the momentum or the decay"
)]
pub struct Diverged;

#[derive(Clone)]
pub struct Trainer {
    state: Snapshot,
    inputs: Inputs,
    tables: Tables,
    order: Vec<u32>,
    /// The epoch for which `order` was shuffled, and whether `order` leaves out the held-out rows.
    ordered_for: Option<(u64, bool)>,
    /// Present while β is being chosen.
    held_out: Option<HeldOut>,
    parts: Vec<BatchPart>,
    phases: Phases,
    /// The last batch's discriminative gradient and `P(c|x)`, if the objective has such a gradient.
    discriminative: Option<(Discriminative, Matrix)>,
    visible_gradient: Vector,
    hidden_gradient: Vector,
}

impl Trainer {
    pub fn new(state: Snapshot, inputs: Inputs) -> Self {
        Self::with_arithmetic(state, inputs, Isa::best(), Precision::Sampling)
    }

    /// The instruction set does not affect the result. With `Precision::Full` nothing is rounded to 16 bits.
    pub fn with_arithmetic(
        state: Snapshot,
        inputs: Inputs,
        isa: Isa,
        precision: Precision,
    ) -> Self {
        let (hidden, visible) = (state.rbm.hidden(), state.rbm.visible());
        Self {
            tables: Tables::new(
                isa,
                &state.rbm.weights,
                &state.rbm.mask_of_weights(),
                precision,
            ),
            order: Vec::new(),
            ordered_for: None,
            held_out: None,
            parts: Vec::new(),
            phases: Phases::new(hidden, visible),
            discriminative: None,
            visible_gradient: Vector::zeros(visible),
            hidden_gradient: Vector::zeros(hidden),
            state,
            inputs,
        }
    }

    pub fn state(&self) -> &Snapshot {
        &self.state
    }

    #[cfg(any(test, feature = "test-support"))]
    pub fn tables(&self) -> &Tables {
        &self.tables
    }

    pub fn inputs(&self) -> &Inputs {
        &self.inputs
    }

    /// Replaces the inputs, which is needed when an edit names a mask that was not loaded before.
    pub fn set_inputs(&mut self, inputs: Inputs) {
        self.inputs = inputs;
    }

    pub fn apply(&mut self, edit: &Edit) {
        self.state.apply(edit, &self.inputs);
        self.tables
            .refresh(&self.state.rbm.weights, &self.state.rbm.mask_of_weights());
    }

    /// Records that a measurement was taken, and returns the switches since the previous one.
    pub fn take_switches(&mut self) -> Switches {
        self.state.measured_at = self.state.rows;
        std::mem::take(&mut self.state.unreported)
    }

    /// Trains one batch.
    pub fn step(&mut self) -> Result<(), Diverged> {
        self.step_with(1, Timer::default())
    }

    /// Trains one batch, and returns all that it did.
    pub fn trace(mut self) -> Result<Trace, Diverged> {
        let before = self.state.clone();
        let (rates, progress) = (self.rates(), before.progress(&self.inputs));
        self.parts = vec![BatchPart::new(&before.rbm)];
        self.parts[0].trail = Some(Vec::new());
        self.step()?;
        let part = self.parts.remove(0);
        let centered = self.state.hidden_mean.clone().map(|hidden_mean| {
            self.phases
                .bias_gradients(&mut self.visible_gradient, &mut self.hidden_gradient);
            Centered {
                visible_mean: self.inputs.data.visible_means().to_vec(),
                hidden_mean,
                visible_gradient: self.visible_gradient,
                hidden_gradient: self.hidden_gradient,
            }
        });
        let guess = self
            .discriminative
            .map(|(gradient, posterior)| Guess::new(&part.p, &gradient, posterior));
        Ok(Trace {
            before,
            after: self.state,
            rates,
            progress,
            x: part.values(),
            p: part.p,
            steps: part.trail.unwrap_or_default(),
            chain_x: part.chains.visible.states,
            chain_p: part.chain_p,
            guess,
            centered,
        })
    }

    /// The number of threads that a batch can keep busy.
    pub fn useful_threads(&self) -> usize {
        let (rbm, settings) = (&self.state.rbm, &self.state.settings);
        let batch = settings.batch.min(self.inputs.data.rows_per_epoch);
        let passes = (settings.replicas_for(batch).saturating_mul(settings.steps)).max(batch);
        (rbm.hidden() * rbm.visible())
            .saturating_mul(passes)
            .div_ceil(WORK_PER_THREAD)
            .min(batch)
    }

    /// Trains one batch on up to `threads` threads of the current pool, which does not affect the
    /// result.
    pub fn step_with(&mut self, threads: usize, mut timer: Timer<'_>) -> Result<(), Diverged> {
        let (batch, parts) = self.load_batch(threads);
        let (rows, parallel) = (batch.len(), parts > 1);
        let (state, tables, data) = (&self.state, &self.tables, &self.inputs.data);
        let stream = Purpose::Chains.stream(state.seed, state.rows);
        match &mut self.parts[..parts] {
            [part] => part.run(state, tables, data, stream, timer.reborrow()),
            parts => parts
                .par_iter_mut()
                .for_each(|part| part.run(state, tables, data, stream, Timer::default())),
        }

        let chains = self.state.settings.chains_for(rows);
        self.phases.begin(rows, chains);
        for part in &self.parts[..parts] {
            part.add_to(&mut self.phases);
        }
        if chains > 0 {
            let mut ends = self.parts[..parts].iter().map(BatchPart::ends);
            self.state.sampler.after_batch(&mut ends);
        }
        self.discriminative = self.discriminate(&self.order[batch], &self.parts[..parts]);
        if let Some((gradient, _)) = &self.discriminative {
            self.phases.set_discriminative(gradient);
        }
        let rounding = Purpose::Rounding.stream(self.state.seed, self.state.rows);
        self.phases.finish(&self.tables, rounding);
        timer.ended(Phase::Sorting);

        let precisions = precision::precisions(&self.state.rbm);
        self.update(parallel);
        precision::limit(&mut self.state.rbm, &precisions);
        self.state.rows += rows as u64;
        self.state.is_discriminative = chains == 0;
        self.state.follow_average(&self.inputs);
        let (rule, mut wiring) = self.state.wiring(&self.inputs);
        rule.after_batch(&mut wiring, &self.phases);
        timer.ended(Phase::Update);
        self.refresh_tables();
        timer.ended(Phase::Tables);
        if let Some(held_out) = &self.held_out {
            held_out.revise(
                &mut self.state,
                rows as u64,
                &self.tables,
                self.inputs.data.training_rows(),
            );
        }

        let rbm = &self.state.rbm;
        let in_range = |values: &[f32]| {
            values
                .iter()
                .fold(true, |sound, value| sound & (value.abs() < DIVERGED_AT))
        };
        let sound = self.tables.are_below(DIVERGED_AT)
            && in_range(&rbm.visible_bias)
            && in_range(&rbm.hidden_bias);
        if sound { Ok(()) } else { Err(Diverged) }
    }

    fn refresh_tables(&mut self) {
        let Snapshot { rbm, velocity, .. } = &self.state;
        let (mask, data) = (rbm.mask_of_weights(), self.inputs.data.training_rows());
        // Grey and real values are multiplied by whole rows of weights.
        if data.is_grey() || data.bits.has_reals() {
            return self.tables.refresh(&rbm.weights, &mask);
        }
        let velocity = velocity.as_ref().map(|velocity| &velocity.weights);
        self.tables
            .refresh_after_batch(&rbm.weights, &mask, velocity);
    }

    /// Divides the next batch's rows among the parts. Returns the rows' range in `order`, and the number of parts. An
    /// epoch's last batch may be short.
    fn load_batch(&mut self, threads: usize) -> (Range<usize>, usize) {
        let (data, rbm) = (self.inputs.data.training_rows(), &self.state.rbm);
        let (epoch, seen) = (
            self.state.rows / data.len() as u64,
            (self.state.rows % data.len() as u64) as usize,
        );
        let holds = self
            .state
            .chosen_beta
            .is_some_and(|chosen| self.state.rows < chosen.settled_at);
        if self.ordered_for.replace((epoch, holds)) != Some((epoch, holds)) {
            self.held_out = holds.then(|| {
                self.held_out
                    .take()
                    .unwrap_or_else(|| HeldOut::new(data.len(), self.state.seed))
            });
            epoch_order::shuffle(
                data,
                Purpose::Order.stream(self.state.seed, epoch),
                &mut self.order,
            );
            self.held_out
                .iter()
                .for_each(|held_out| held_out.replace_in(&mut self.order, epoch));
        }
        let places = seen..data.len().min(seen + self.state.settings.batch);
        let batch = Batch {
            data,
            rows: &self.order[places.clone()],
            chains: self.state.settings.chains_for(places.len()),
            fresh_bits: Purpose::FreshBits.stream(self.state.seed, epoch),
        };
        let parts = threads.clamp(1, places.len());
        self.parts
            .resize_with(parts.max(self.parts.len()), || BatchPart::new(rbm));
        for (index, part) in self.parts[..parts].iter_mut().enumerate() {
            part.load(batch, index, parts);
        }
        (places, parts)
    }

    /// The discriminative gradient of the rows that the parts have run, if the objective has one, and `P(c|x)`.
    fn discriminate(&self, rows: &[u32], parts: &[BatchPart]) -> Option<(Discriminative, Matrix)> {
        let Snapshot { rbm, settings, .. } = &self.state;
        let generative_share = match settings.objective {
            Objective::Generative => return None,
            Objective::Discriminative => 0.0,
            Objective::Hybrid => settings.generative_share as f32,
        };
        let labels = &self.inputs.data.training_rows().labels;
        let labels: Vec<u8> = rows.iter().map(|&row| labels[row as usize]).collect();
        let mut sums = Matrix::zeros(0, rbm.hidden());
        parts.iter().for_each(|part| sums.append(&part.sums));
        let model = rbm.gibbs(&self.tables);
        Some(discriminative::gradient(
            model,
            sums,
            &labels,
            generative_share,
        ))
    }

    /// ```text
    /// G = mean p·xᵀ − mean p̃·x̃ᵀ
    /// V ← (μV + α·(α_R·G − λW)) ⊙ A        W += V        λ = decay + 2β_R / (X·H)
    /// ```
    /// The biases follow `mean x − mean x̃` and `mean p − mean p̃`, with momentum but no decay.
    fn rates(&self) -> Rates {
        let Snapshot {
            rbm,
            settings,
            rule,
            ..
        } = &self.state;
        let (rate, _) = settings.rates_at(self.state.progress(&self.inputs));
        let decay =
            settings.decay + 2.0 * self.state.beta() / (rbm.visible() * rbm.hidden()) as f64;
        Rates {
            rate: (rate * settings.alpha) as f32,
            momentum: settings.momentum as f32,
            shrink: (rate * decay) as f32,
            fade: rule.fade(settings).map(|fade| (rate * fade) as f32),
        }
    }

    fn update(&mut self, parallel: bool) {
        let (rates, progress) = (self.rates(), self.state.progress(&self.inputs));
        let Snapshot {
            rbm,
            rule,
            settings,
            flips,
            velocity,
            hidden_mean,
            unreported,
            ..
        } = &mut self.state;
        self.phases
            .bias_gradients(&mut self.visible_gradient, &mut self.hidden_gradient);
        let centering = settings.centering.then(|| {
            let step = if hidden_mean.is_some() {
                MEAN_STEP
            } else {
                1.0
            };
            let hidden_mean = hidden_mean.get_or_insert_with(|| Vector::zeros(rbm.hidden()));
            self.phases.follow_activity(hidden_mean, step);
            Centering {
                visible_mean: self.inputs.data.visible_means(),
                hidden_mean,
                visible_gradient: &mut self.visible_gradient,
                hidden_gradient: &mut self.hidden_gradient,
            }
        });
        let update = LinkUpdate {
            isa: self.tables.isa,
            phases: &mut self.phases,
            sparse: self.tables.sparse(),
            rates,
            centering,
            weights: &mut rbm.weights,
            velocity: velocity.as_mut().map(|velocity| &mut velocity.weights),
            mask: &mut rbm.mask,
            flips,
            pixels: rbm.layout.pixels(),
            spans: rbm.layout.mixed_columns().map(Columns::spans),
            parallel,
        };
        *unreported = *unreported + rule.update(update, settings, progress);

        let (visible_velocity, hidden_velocity) = velocity
            .as_mut()
            .map(|v| (&mut v.visible_bias, &mut v.hidden_bias))
            .unzip();
        update_bias(
            &mut rbm.visible_bias,
            &self.visible_gradient,
            visible_velocity,
            &rates,
        );
        update_bias(
            &mut rbm.hidden_bias,
            &self.hidden_gradient,
            hidden_velocity,
            &rates,
        );
    }
}

fn update_bias(bias: &mut [f32], gradient: &[f32], velocity: Option<&mut Vector>, rates: &Rates) {
    let Some(velocity) = velocity else {
        return bias
            .iter_mut()
            .zip(gradient)
            .for_each(|(bias, gradient)| *bias += rates.rate * gradient);
    };
    for ((bias, gradient), velocity) in bias.iter_mut().zip(gradient).zip(velocity.iter_mut()) {
        *velocity = rates.momentum * *velocity + rates.rate * gradient;
        *bias += *velocity;
    }
}
