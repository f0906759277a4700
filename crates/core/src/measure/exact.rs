//! The exact ln Z, by summing over the states of the smaller layer.

use ndarray::s;

use super::OnProgress;
use super::hidden_states::HiddenStates;
use crate::kernel::{Enumeration, Isa, log_sum_exp};
use crate::rbm::{Rbm, VisibleLayer};

const MOST_UNITS: usize = 25;

/// A rough cost, or `None` if the model is too large.
pub(super) fn seconds(layout: &VisibleLayer, hidden: usize) -> Option<f64> {
    if layout.mixed_columns().is_some() {
        return (hidden <= MOST_UNITS)
            .then(|| (layout.units() + 50) as f64 * ((hidden as f64).exp2() * 3e-10 + 1e-6));
    }
    let visible = layout.binary_units();
    let sums = layout.category_states();
    let (smaller, larger) = (hidden.min(visible), hidden.max(visible));
    (smaller <= MOST_UNITS)
        .then(|| (sums * (larger + 20)) as f64 * ((smaller as f64).exp2() * 1e-10 + 1e-6))
}

#[derive(Debug, thiserror::Error)]
#[error(
    "an exact likelihood needs {layer} of at most {MOST_UNITS} units, and this model has {visible} visible and {hidden} hidden"
)]
pub struct TooLargeForExact {
    layer: &'static str,
    visible: usize,
    hidden: usize,
}

pub fn check_exact(layout: &VisibleLayer, hidden: usize) -> Result<(), TooLargeForExact> {
    seconds(layout, hidden).map(|_| ()).ok_or(TooLargeForExact {
        layer: layout
            .mixed_columns()
            .map_or("a layer", |_| "a hidden layer"),
        visible: layout.units(),
        hidden,
    })
}

pub(super) fn log_z(rbm: &Rbm, on_progress: OnProgress<'_>) -> Option<f64> {
    if rbm.layout.mixed_columns().is_some() {
        return HiddenStates::of(rbm)
            .log_sums_of_blocks(on_progress)
            .map(log_sum_exp);
    }
    let (acting, d, b) = rbm.to_f64();
    let free = rbm.layout.binary_units();
    let (weights, free_bias) = (acting.slice(s![.., ..free]), d.slice(s![..free]));
    // A softmax label is summed over class by class. Given the class, the label only adds to the hidden biases.
    let mut cases: Vec<_> = (free..rbm.visible())
        .map(|label| (d[label], &b + &acting.column(label)))
        .collect();
    if cases.is_empty() {
        cases.push((0.0, b));
    }
    let mut sums = Vec::new();
    for (label_bias, b) in &cases {
        let sum = if rbm.hidden() <= free {
            Enumeration {
                weights,
                bias: b.view(),
                other_bias: free_bias,
            }
        } else {
            Enumeration {
                weights: weights.t(),
                bias: free_bias,
                other_bias: b.view(),
            }
        };
        sums.push(
            label_bias
                + sum.log_sum(Isa::best(), &|done| {
                    on_progress((sums.len() as f64 + done) / cases.len() as f64)
                })?,
        );
    }
    Some(log_sum_exp(sums))
}
