//! The slow, obvious version of each kernel. These define the results, and tests check the optimised kernels against
//! them.
//!
//! Matrices of states have a row for each chain, and `weights` a row for each hidden unit.

use ndarray::{Array1, Array2, Axis, Zip};

use super::activation::{sigmoid, softplus};
use super::enumerate::{Enumeration, log_sum_exp};
use super::random::RandomStream;
use super::update::Rates;

/// `C = W ⊙ A`.
pub fn acting(weights: &Array2<f64>, mask: &Array2<bool>) -> Array2<f64> {
    weights * &mask.mapv(f64::from)
}

/// `P(h = 1 | x) = σ(Cx + b)`. With `Cᵀ` and `d`, it is `P(x = 1 | h)`.
pub fn probabilities(
    acting: &Array2<f64>,
    states: &Array2<f64>,
    bias: &Array1<f64>,
) -> Array2<f64> {
    (states.dot(&acting.t()) + bias).mapv(sigmoid)
}

pub fn sample(probabilities: &Array2<f64>, stream: RandomStream) -> Array2<bool> {
    Zip::indexed(probabilities).map_collect(|(chain, unit), &p| stream.draw(chain, unit) < p)
}

/// `Σᵢ softplus(Cᵢx + bᵢ)` for each row.
pub fn softplus_sums(
    acting: &Array2<f64>,
    states: &Array2<f64>,
    bias: &Array1<f64>,
) -> Array1<f64> {
    (states.dot(&acting.t()) + bias)
        .mapv(softplus)
        .sum_axis(Axis(1))
}

/// `G = (pᵀx − p̃ᵀx̃) / B`.
pub fn gradient(
    x: &Array2<f64>,
    p: &Array2<f64>,
    chain_x: &Array2<f64>,
    chain_p: &Array2<f64>,
) -> Array2<f64> {
    (p.t().dot(x) - chain_p.t().dot(chain_x)) / x.nrows() as f64
}

/// One link's values.
#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub weight: f64,
    pub velocity: f64,
    pub present: bool,
}

/// A link after a batch. Everything is computed from the values that it had before.
pub fn update(link: Link, gradient: f64, rates: &Rates) -> Link {
    let (rate, momentum, shrink) = (
        f64::from(rates.rate),
        f64::from(rates.momentum),
        f64::from(rates.shrink),
    );
    let fade = rates.fade.filter(|_| !link.present).map_or(0.0, f64::from);
    let learns = link.present || rates.fade.is_some();
    let velocity = (momentum * link.velocity + rate * gradient - (shrink + fade) * link.weight)
        * f64::from(learns);
    Link {
        weight: link.weight + velocity,
        velocity,
        ..link
    }
}

/// The sum of an [`Enumeration`] in the log domain, which no weight can overflow.
pub fn log_partition(sum: &Enumeration<'_>, on_progress: &dyn Fn(f64) -> bool) -> Option<f64> {
    log_sums_of_blocks(sum, 1 << sum.bias.len(), on_progress).map(|sums| sums[0])
}

/// Like `log_partition`, but with a separate sum for each run of `block` states, in counting order.
pub fn log_sums_of_blocks(
    sum: &Enumeration<'_>,
    block: usize,
    on_progress: &dyn Fn(f64) -> bool,
) -> Option<Vec<f64>> {
    let states = 1_usize << sum.bias.len();
    let log_weight = |state: usize| {
        let state = Array1::from_shape_fn(sum.bias.len(), |unit| (state >> unit & 1) as f64);
        let inputs = state.dot(&sum.weights) + sum.other_bias;
        sum.bias.dot(&state) + inputs.mapv(softplus).sum()
    };
    let of_block = |first: usize| {
        let mut stopped = false;
        let wanted = (first..states.min(first + block)).take_while(|&state| {
            stopped = state % 1024 == 0 && !on_progress(state as f64 / states as f64);
            !stopped
        });
        let total = log_sum_exp(wanted.map(log_weight));
        (!stopped).then_some(total)
    };
    (0..states).step_by(block).map(of_block).collect()
}
