//! The slow, obvious version of each kernel. These define the results; tests hold the tuned ones to them.
//!
//! Matrices of states have a row for each chain, and `weights` a row for each hidden unit.

#![cfg_attr(not(feature = "internals"), expect(dead_code, reason = "tests hold the tuned kernels to these"))]

use ndarray::{Array1, Array2, Axis, Zip};

use super::activation::{sigmoid, softplus};
use super::enumerate::{Enumeration, log_sum_exp};
use super::noise::Noise;
use super::update::Rule;

/// `C = W ⊙ A`.
pub fn acting(weights: &Array2<f64>, mask: &Array2<bool>) -> Array2<f64> {
    weights * &mask.mapv(f64::from)
}

/// `P(h = 1 | x) = σ(Cx + b)`. With `Cᵀ` and `d`, it is `P(x = 1 | h)`.
pub fn probabilities(acting: &Array2<f64>, states: &Array2<f64>, bias: &Array1<f64>) -> Array2<f64> {
    (states.dot(&acting.t()) + bias).mapv(sigmoid)
}

pub fn sample(probabilities: &Array2<f64>, noise: Noise) -> Array2<bool> {
    Zip::indexed(probabilities).map_collect(|(chain, unit), &p| noise.uniform(chain, unit) < p)
}

/// `Σᵢ softplus(Cᵢx + bᵢ)` for each row.
pub fn softplus_sums(acting: &Array2<f64>, states: &Array2<f64>, bias: &Array1<f64>) -> Array1<f64> {
    (states.dot(&acting.t()) + bias).mapv(softplus).sum_axis(Axis(1))
}

/// `G = (pᵀx − p̃ᵀx̃) / B`.
pub fn gradient(x: &Array2<f64>, p: &Array2<f64>, chain_x: &Array2<f64>, chain_p: &Array2<f64>) -> Array2<f64> {
    (p.t().dot(x) - chain_p.t().dot(chain_x)) / x.nrows() as f64
}

/// One link's values.
#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub weight: f64,
    pub velocity: f64,
    pub strength: f64,
    pub present: bool,
}

/// A link after a batch. Everything is computed from the values that it had before.
pub fn update(link: Link, pixel: usize, gradient: f64, rule: &Rule) -> Link {
    let (rate, momentum, shrink) = (f64::from(rule.rate), f64::from(rule.momentum), f64::from(rule.shrink));
    let fade = rule.fade.filter(|_| !link.present).map_or(0.0, f64::from);
    let learns = link.present || rule.fade.is_some();
    let velocity = (momentum * link.velocity + rate * gradient - (shrink + fade) * link.weight) * f64::from(learns);
    let mut next = Link { weight: link.weight + velocity, velocity, ..link };
    if let Some(ncg) = rule.ncg.filter(|ncg| pixel < ncg.pixels) {
        next.strength = (link.strength + f64::from(ncg.rate) * gradient * link.weight).clamp(0.0, 1.0);
        next.present = next.strength >= f64::from(if link.present { ncg.off_below } else { ncg.on_at });
    }
    next
}

/// The sum of an [`Enumeration`] in the log domain, which no weight can overflow.
pub fn log_partition(sum: &Enumeration<'_>, go_on: &dyn Fn(f64) -> bool) -> Option<f64> {
    let states = 1_usize << sum.bias.len();
    let mut stopped = false;
    let wanted = (0..states).take_while(|&state| {
        stopped = state % 1024 == 0 && !go_on(state as f64 / states as f64);
        !stopped
    });
    let total = log_sum_exp(wanted.map(|state| {
        let state = Array1::from_shape_fn(sum.bias.len(), |unit| (state >> unit & 1) as f64);
        sum.bias.dot(&state) + (state.dot(&sum.weights) + sum.other_bias).mapv(softplus).sum()
    }));
    (!stopped).then_some(total)
}
