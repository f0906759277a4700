//! Exact samples of a model with a small layer. A state of that layer is drawn from the probabilities of all its
//! states, and then the other layer from that state.

use crate::kernel::{BitRows, Enumeration, Isa, LOW_BITS, Precision, RandomStream, log_sum_exp};
use crate::measure::hidden_states::HiddenStates;
use crate::measure::{OnProgress, exact};
use crate::rbm::Rbm;

const SAMPLES_AT_ONCE: usize = 256;

/// The model must be one that `check_exact` accepts.
pub(super) fn draw(
    rbm: &Rbm,
    count: usize,
    stream: RandomStream,
    on_progress: OnProgress<'_>,
) -> Option<BitRows> {
    if rbm.layout.mixed_columns().is_some() {
        return draw_hidden_first(rbm, count, stream, on_progress);
    }
    if rbm.layout.softmax {
        return draw_by_class(rbm, count, stream, on_progress);
    }
    if rbm.visible() <= rbm.hidden() {
        return draw_visible(rbm, count, stream, on_progress);
    }
    let swapped = rbm.transposed();
    let hidden = draw_visible(&swapped, count, stream.branch(0), on_progress)?;
    let tables = swapped.tables(Precision::Full);
    let (model, mut samples) = (swapped.gibbs(&tables), BitRows::zeros(0, rbm.visible()));
    for first in (0..count).step_by(SAMPLES_AT_ONCE) {
        let mut chains = model.chains(SAMPLES_AT_ONCE.min(count - first));
        for chain in 0..chains.visible.states.len() {
            let state = chains.visible.states.row_mut(chain);
            state.copy_from_slice(hidden.row(first + chain));
        }
        chains.update_hidden_sums(&tables);
        chains.sample_hidden(model.hidden().draw(stream.branch(1), first));
        chains
            .hidden
            .states
            .rows()
            .for_each(|row| samples.push(row));
    }
    Some(samples)
}

/// For categories and real columns, where the hidden layer is the small one.
fn draw_hidden_first(
    rbm: &Rbm,
    count: usize,
    stream: RandomStream,
    on_progress: OnProgress<'_>,
) -> Option<BitRows> {
    let states = HiddenStates::of(rbm);
    let blocks = Categorical::new(states.log_sums_of_blocks(on_progress)?);
    let tables = rbm.tables(Precision::Full);
    let (model, mut samples) = (rbm.gibbs(&tables), rbm.layout.states(0));
    for first in (0..count).step_by(SAMPLES_AT_ONCE) {
        let mut chains = model.chains(SAMPLES_AT_ONCE.min(count - first));
        for chain in 0..chains.hidden.states.len() {
            let block = blocks.at(stream.uniform(first + chain, 0));
            let within =
                Categorical::new(states.log_weights(block)).at(stream.uniform(first + chain, 1));
            chains.hidden.states.row_mut(chain)[0] = (block * states.block_size() + within) as u64;
        }
        model.redraw_visible(model.visible().draw(stream.branch(0), first), &mut chains);
        chains
            .visible
            .states
            .rows()
            .for_each(|row| samples.push(row));
    }
    Some(samples)
}

/// Draws each sample's class from the classes' exact probabilities, and then its pixels.
fn draw_by_class(
    rbm: &Rbm,
    count: usize,
    stream: RandomStream,
    on_progress: OnProgress<'_>,
) -> Option<BitRows> {
    let (pixels, classes) = (rbm.layout.pixels(), rbm.layout.classes);
    let is_wanted = |passes_done: usize| {
        move |share: f64| on_progress((passes_done as f64 + share) / (2 * classes) as f64)
    };
    let log_weight = |class: usize| {
        let of_pixels = exact::log_z(&rbm.given_class(class), &is_wanted(class))?;
        Some(f64::from(rbm.visible_bias[pixels + class]) + of_pixels)
    };
    let choice = Categorical::new((0..classes).map(log_weight).collect::<Option<_>>()?);
    let mut samples = BitRows::zeros(count, rbm.visible());
    for class in 0..classes {
        let has_class = |&row: &usize| choice.at(stream.uniform(row, 0)) == class;
        let rows: Vec<usize> = (0..count).filter(has_class).collect();
        let (model, stream) = (rbm.given_class(class), stream.branch(class as u64));
        let drawn = draw(&model, rows.len(), stream, &is_wanted(classes + class))?;
        for (row, words) in rows.into_iter().zip(drawn.rows()) {
            samples.row_mut(row)[..words.len()].copy_from_slice(words);
            samples.set(row, pixels + class, true);
        }
    }
    Some(samples)
}

/// The visible layer must be the small one. Each sample first gets a block of states, and then a state within it.
fn draw_visible(
    rbm: &Rbm,
    count: usize,
    stream: RandomStream,
    on_progress: OnProgress<'_>,
) -> Option<BitRows> {
    let (acting, visible_bias, hidden_bias) = rbm.to_f64();
    let states = Enumeration {
        weights: acting.t(),
        bias: visible_bias.view(),
        other_bias: hidden_bias.view(),
    };
    let blocks = Categorical::new(states.log_sums_of_blocks(Isa::best(), on_progress)?);
    let mut by_block: Vec<(usize, usize)> = (0..count)
        .map(|row| (blocks.at(stream.uniform(row, 0)), row))
        .collect();
    by_block.sort_unstable();

    let (units, tables) = (rbm.visible(), rbm.tables(Precision::Full));
    let mut samples = BitRows::zeros(count, units);
    for rows in by_block.chunk_by(|a, b| a.0 == b.0) {
        let first_state = rows[0].0 << LOW_BITS;
        let block = BitRows::from_fn(1 << LOW_BITS.min(units), units, |place, unit| {
            (first_state + place) >> unit & 1 == 1
        });
        let energies = rbm.gibbs(&tables).free_energies(&block);
        let within = Categorical::new(energies.into_iter().map(|energy| -energy).collect());
        for &(_, row) in rows {
            let state = block.row(within.at(stream.uniform(row, 1)));
            samples.row_mut(row).copy_from_slice(state);
        }
    }
    Some(samples)
}

/// A choice among options, as their cumulative probabilities.
struct Categorical(Vec<f64>);

impl Categorical {
    fn new(mut log_weights: Vec<f64>) -> Self {
        let (total, mut reached) = (log_sum_exp(log_weights.iter().copied()), 0.0);
        for weight in &mut log_weights {
            reached += libm::exp(*weight - total);
            *weight = reached;
        }
        Self(log_weights)
    }

    /// The option that a uniform number from 0 to 1 picks.
    fn at(&self, uniform: f64) -> usize {
        let place = self.0.partition_point(|&reached| reached <= uniform);
        place.min(self.0.len() - 1)
    }
}
