//! From weighted samples to the mass of a region of states, with its standard error.

use super::anneal::{Base, ChainEnd};
use crate::kernel::log_sum_exp;
use crate::rbm::VisibleLayer;

/// An estimate of Z, or of a part of it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Mass {
    pub log: f64,
    /// The relative standard error, and so roughly that of `log`. It is 1 when one chain has all the weight.
    pub error: f64,
}

impl Mass {
    pub fn of(samples: &[ChainEnd]) -> Self {
        Self::within(samples, |_| true)
    }

    /// The mean weight, where a sample for which `counts` is false has weight zero.
    pub fn within<'a>(
        samples: impl IntoIterator<Item = &'a ChainEnd>,
        counts: impl Fn(&ChainEnd) -> bool,
    ) -> Self {
        let mark = |sample| (sample, counts(sample));
        Self::of_marked(&samples.into_iter().map(mark).collect::<Vec<_>>())
    }

    /// Like `within`, but each sample is paired with a flag that says whether it counts.
    pub fn of_marked(samples: &[(&ChainEnd, bool)]) -> Self {
        let log_weight = |&(sample, counts): &(&ChainEnd, bool)| {
            if counts {
                sample.log_weight
            } else {
                f64::NEG_INFINITY
            }
        };
        let log_weights: Vec<f64> = samples.iter().map(log_weight).collect();
        let total = log_sum_exp(log_weights.iter().copied());
        if total == f64::NEG_INFINITY {
            return Self {
                log: total,
                error: 0.0,
            };
        }
        let count = log_weights.len() as f64;
        let effective_count = 1.0
            / log_weights
                .iter()
                .map(|weight| (2.0 * (weight - total)).exp())
                .sum::<f64>();
        let variance = (count / effective_count - 1.0) / (count - 1.0);
        Self {
            log: total - count.ln(),
            error: variance.max(0.0).sqrt(),
        }
    }

    /// The log of (the mass minus two standard errors). It is −∞ for an estimate that rests on only a few chains.
    pub fn lower_limit(&self) -> f64 {
        self.log + (1.0 - 2.0 * self.error).max(0.0).ln()
    }

    /// The sum of independent estimates.
    pub fn sum(parts: &[Self]) -> Self {
        let log = log_sum_exp(parts.iter().map(|part| part.log));
        let variance: f64 = parts
            .iter()
            .map(|part| ((part.log - log).exp() * part.error).powi(2))
            .sum();
        Self {
            log,
            error: variance.sqrt(),
        }
    }
}

/// The states around a mode that an annealing from it reaches.
pub(super) struct Region {
    visible: Neighbourhood,
    hidden: Neighbourhood,
}

impl Region {
    pub fn around(layer: &VisibleLayer, base: &Base, reached: &[ChainEnd]) -> Self {
        Self {
            visible: Neighbourhood::new(
                layer.clone(),
                &base.units.visible_bias,
                reached.iter().map(|sample| &sample.visible[..]),
            ),
            hidden: Neighbourhood::new(
                VisibleLayer::of_pixels(base.units.hidden_bias.len(), 1),
                &base.units.hidden_bias,
                reached.iter().map(|sample| &sample.hidden[..]),
            ),
        }
    }

    pub fn contains(&self, visible: &[u64], hidden: &[u64]) -> bool {
        self.hidden.contains(hidden) && self.visible.contains(visible)
    }
}

/// The states of one layer that are not much less likely than some given typical states, under independent units with
/// these biases.
struct Neighbourhood {
    layer: VisibleLayer,
    bias: Vec<f32>,
    lowest_score: f64,
}

impl Neighbourhood {
    /// A state's log probability may fall short of the likeliest state's by this many times the median shortfall, plus
    /// `MARGIN` nats.
    const WIDENING: f64 = 1.5;
    const MARGIN: f64 = 5.0;

    fn new<'a>(
        layer: VisibleLayer,
        bias: &[f32],
        typical: impl Iterator<Item = &'a [u64]>,
    ) -> Self {
        let highest_score = layer.largest_bias_term(bias);
        let mut shortfalls: Vec<f64> = typical
            .map(|state| highest_score - layer.bias_term(bias, state))
            .collect();
        shortfalls.sort_by(f64::total_cmp);
        let median = shortfalls[shortfalls.len() / 2];
        Self {
            layer,
            bias: bias.to_vec(),
            lowest_score: highest_score - Self::WIDENING * median - Self::MARGIN,
        }
    }

    fn contains(&self, state: &[u64]) -> bool {
        self.layer.bias_term(&self.bias, state) >= self.lowest_score
    }
}
