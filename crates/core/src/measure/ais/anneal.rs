//! One annealing, from independent units to the model.

use std::ops::Range;

use rayon::prelude::*;

use crate::kernel::{Activation, BitRows, RandomStream, Vector};
use crate::rbm::{Gibbs, IndependentUnits};

/// Each unit's rate is moved this fraction of the way to one half, so that no unit starts frozen.
const SMOOTHING: f32 = 0.05;
/// Rates are taken over at most about this many rows.
const MOST_ROWS: usize = 1000;
/// Each step has a fixed overhead, which would outweigh the gain from a thread with fewer chains.
const FEWEST_CHAINS_OF_A_THREAD: usize = 4;

/// The distribution that an annealing starts from, with its display name.
#[derive(Clone)]
pub(super) struct Base {
    pub name: String,
    pub units: IndependentUnits,
}

impl Base {
    pub fn uniform(name: &str, model: Gibbs<'_>) -> Self {
        Self {
            name: name.to_owned(),
            units: IndependentUnits {
                visible_bias: model.rbm.layout.neutral_bias(),
                hidden_bias: Vector::zeros(model.rbm.hidden()),
            },
        }
    }

    /// A base in which each visible unit is on as often as in `rows`. The hidden biases are only half the logits of the
    /// hidden rates on those rows, which leaves the chains free to find other states.
    pub fn from_rows(name: &str, model: Gibbs<'_>, rows: &BitRows, stream: RandomStream) -> Self {
        let mut chains = model.chains(rows.len().min(MOST_ROWS));
        chains.visible.states = some_rows(rows, MOST_ROWS, stream.branch(0));
        chains.update_hidden_sums(model.tables);
        chains.sample_hidden(model.hidden().draw(stream.branch(1), 0));
        let mut hidden = logits_of_rates(&chains.hidden.states);
        hidden.iter_mut().for_each(|logit| *logit /= 2.0);
        let mut visible_bias = logits_of_rates(&chains.visible.states);
        if let Some(columns) = model.rbm.layout.mixed_columns() {
            columns.fit_biases(&chains.visible.states.means(), SMOOTHING, &mut visible_bias);
        }
        Self {
            name: name.to_owned(),
            units: IndependentUnits {
                visible_bias,
                hidden_bias: hidden,
            },
        }
    }
}

/// Picks at most `count` rows, one at random from each equal interval. A fixed stride would be biased, since rows often
/// cycle through the classes.
pub(super) fn some_rows(rows: &BitRows, count: usize, stream: RandomStream) -> BitRows {
    let count = count.min(rows.len());
    let mut chosen = rows.blank(0);
    for place in 0..count {
        let from = place * rows.len() / count;
        let to = (place + 1) * rows.len() / count;
        let offset = stream.uniform(place, 0) * (to - from) as f64;
        chosen.push(rows.row(from + offset as usize));
    }
    chosen
}

fn logits_of_rates(rows: &BitRows) -> Vector {
    let mut logits = Vector::zeros(rows.units());
    for (unit, value) in (0..rows.len()).flat_map(|row| rows.entries(row)) {
        logits[unit] += value;
    }
    for value in logits.iter_mut() {
        let rate = (1.0 - SMOOTHING) * *value / rows.len().max(1) as f32 + SMOOTHING / 2.0;
        *value = (rate / (1.0 - rate)).ln();
    }
    logits
}

/// The number of chains in an annealing, and its schedule. Each stretch has evenly spaced β, and is given as (final β,
/// number of steps).
#[derive(Clone, Copy)]
pub(super) struct Annealing {
    pub chains: usize,
    pub stretches: &'static [(f64, usize)],
}

impl Annealing {
    fn betas(self) -> Vec<f32> {
        let mut betas = Vec::new();
        let mut from = 0.0;
        for &(to, steps) in self.stretches {
            betas.extend(
                (1..=steps).map(|step| (from + (to - from) * step as f64 / steps as f64) as f32),
            );
            from = to;
        }
        betas
    }

    /// The Gibbs steps of all its chains together.
    pub fn steps(self) -> usize {
        self.chains * self.stretches.iter().map(|(_, steps)| steps).sum::<usize>()
    }
}

/// Where a chain ended. The mean weight of an annealing's chains is an unbiased estimate of Z.
#[derive(Clone)]
pub(super) struct ChainEnd {
    pub log_weight: f64,
    pub visible: Vec<u64>,
    pub hidden: Vec<u64>,
}

/// What the annealings of one model share.
#[derive(Clone, Copy)]
pub(super) struct Target<'a> {
    /// The model that the chains run on. Its weights may be rounded.
    pub model: Gibbs<'a>,
    /// The unrounded model. A final factor in each importance weight corrects from `model` to this one.
    pub exact: Gibbs<'a>,
    /// Whether to use several threads, which does not affect the result.
    pub parallel: bool,
}

/// Anneals through `(1−β)·(xᵀa + hᵀc) − β·E(x, h)`, where `a` and `c` are the biases of `base`. The importance weights
/// have `h` summed out. `on_progress` is given the number of Gibbs steps since its last call.
pub(super) fn anneal(
    target: Target<'_>,
    base: &Base,
    annealing: Annealing,
    stream: RandomStream,
    on_progress: &(dyn Fn(usize) -> bool + Sync),
) -> Option<Vec<ChainEnd>> {
    let betas = annealing.betas();
    let of_chains =
        |chains: Range<usize>| anneal_chains(target, base, &betas, chains, stream, on_progress);
    if !target.parallel {
        return of_chains(0..annealing.chains);
    }
    let each = annealing
        .chains
        .div_ceil(rayon::current_num_threads())
        .max(FEWEST_CHAINS_OF_A_THREAD);
    let firsts = (0..annealing.chains).into_par_iter().step_by(each);
    let groups = firsts.map(|first| of_chains(first..annealing.chains.min(first + each)));
    Some(
        groups
            .collect::<Option<Vec<_>>>()?
            .into_iter()
            .flatten()
            .collect(),
    )
}

/// One plain annealing of a small model, from independent units. It returns the chains' visible states and their log
/// weights, whose mean weight estimates Z.
pub(in crate::measure) fn anneal_from_independent(
    model: Gibbs<'_>,
    units: IndependentUnits,
    [chains, steps]: [usize; 2],
    stream: RandomStream,
) -> (BitRows, Vec<f64>) {
    let target = Target {
        model,
        exact: model,
        parallel: false,
    };
    let betas: Vec<f32> = (1..=steps).map(|step| step as f32 / steps as f32).collect();
    let base = Base {
        name: String::new(),
        units,
    };
    let ends = anneal_chains(target, &base, &betas, 0..chains, stream, &|_| true)
        .expect("nothing stops it");
    let states = model
        .rbm
        .layout
        .states(0)
        .with_rows(ends.iter().map(|end| &end.visible[..]));
    (states, ends.iter().map(|end| end.log_weight).collect())
}

fn anneal_chains(
    Target { model, exact, .. }: Target<'_>,
    base: &Base,
    betas: &[f32],
    numbers: Range<usize>,
    stream: RandomStream,
    on_progress: &dyn Fn(usize) -> bool,
) -> Option<Vec<ChainEnd>> {
    let rbm = model.rbm;
    let mut towards_model = rbm.visible_bias.clone();
    for (d, a) in towards_model.iter_mut().zip(base.units.visible_bias.iter()) {
        *d -= a;
    }
    let mut visible_bias = base.units.visible_bias.clone();
    let mut hidden_bias = base.units.hidden_bias.clone();
    let mut previous_hidden_bias = base.units.hidden_bias.clone();
    let mut previous_beta = 0.0;

    let mut chains = model.chains(numbers.len());
    let at_start = Activation {
        gain: 0.0,
        bias: &base.units.visible_bias,
        ..model.visible()
    };
    model.sample_visible(at_start.draw(stream.branch(0), numbers.start), &mut chains);
    chains.update_hidden_sums(model.tables);
    let mut log_weights = vec![base.units.log_z(&rbm.layout); numbers.len()];
    for (&beta, step) in betas.iter().zip(1..) {
        on_progress(numbers.len()).then_some(())?;
        std::mem::swap(&mut hidden_bias, &mut previous_hidden_bias);
        interpolate(
            &mut hidden_bias,
            &base.units.hidden_bias,
            &rbm.hidden_bias,
            beta,
        );
        interpolate(
            &mut visible_bias,
            &base.units.visible_bias,
            &rbm.visible_bias,
            beta,
        );
        let hidden = Activation {
            gain: beta,
            bias: &hidden_bias,
            ..model.hidden()
        };
        let previous_hidden = Activation {
            gain: previous_beta,
            bias: &previous_hidden_bias,
            ..model.hidden()
        };
        let visible = Activation {
            gain: beta,
            bias: &visible_bias,
            ..model.visible()
        };
        for (chain, log_weight) in log_weights.iter_mut().enumerate() {
            let state = chains.visible.states.row(chain);
            let bias_term = rbm
                .layout
                .quick_bias_term(model.tables.isa, &towards_model, state);
            *log_weight += model.log_weight_rise(
                beta - previous_beta,
                bias_term,
                [&previous_hidden, &hidden],
                &chains,
                chain,
            );
        }
        model.step_with(
            hidden,
            visible,
            &mut chains,
            stream.branch(step),
            numbers.start,
        );
        previous_beta = beta;
    }
    let exact_energies = exact.free_energies(&chains.visible.states);
    for (chain, (log_weight, energy)) in log_weights.iter_mut().zip(exact_energies).enumerate() {
        *log_weight += model.free_energy(&chains, chain) - energy;
    }
    let samples = log_weights
        .into_iter()
        .enumerate()
        .map(|(chain, log_weight)| ChainEnd {
            log_weight,
            visible: chains.visible.states.row(chain).to_vec(),
            hidden: chains.hidden.states.row(chain).to_vec(),
        });
    Some(samples.collect())
}

fn interpolate(values: &mut [f32], from: &[f32], to: &[f32], share: f32) {
    for ((value, from), to) in values.iter_mut().zip(from).zip(to) {
        *value = from + share * (to - from);
    }
}
