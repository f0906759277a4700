//! The weight of every hidden state, with a visible layer of any kinds of unit summed out.
//!
//! A state is split into its low and its high bits. A visible unit's input is the sum of a part from each, so the
//! exponentials and the squares of the low part are computed once, and all low states are handled side by side.

use super::OnProgress;
use crate::kernel::log_sum_exp;
use crate::rbm::{Rbm, UnitGroup, log_gaussian_mass};
use ndarray::{Array1, Array2};

const MOST_LOW_BITS: usize = 8;
/// The most that a running product may grow or shrink, as a logarithm. An `f64` overflows at 709.
const HEADROOM: f64 = 600.0;

pub(super) struct HiddenStates {
    acting: Array2<f64>,
    visible_bias: Array1<f64>,
    hidden_bias: Array1<f64>,
    low_bits: usize,
    /// For each low state, the terms of its log weight that do not depend on the high bits.
    low_terms: Vec<f64>,
    /// For each real column, its unit and that unit's input from each low state.
    reals: Vec<(usize, Vec<f64>)>,
    choices: Vec<Choice>,
}

/// A binary unit or a category.
struct Choice {
    /// The unit that each value turns on. A binary unit's first value turns on none.
    units: Vec<Option<usize>>,
    /// For each value and low state, `exp` of the input less the largest input among the values.
    factors: Vec<Vec<f64>>,
    /// A bound on the size of the logarithm of the sum over the values.
    reach: f64,
}

impl HiddenStates {
    pub fn of(rbm: &Rbm) -> Self {
        let (acting, visible_bias, hidden_bias) = rbm.to_f64();
        let largest_weight = acting
            .iter()
            .fold(1.0, |largest, weight| weight.abs().max(largest));
        let low_bits = rbm
            .hidden()
            .min(MOST_LOW_BITS)
            .min((0.25 * HEADROOM / largest_weight) as usize);
        let of_low = |weight: &dyn Fn(usize) -> f64| -> Vec<f64> {
            let total = |state: usize| {
                (0..low_bits)
                    .filter(|bit| state >> bit & 1 == 1)
                    .map(weight)
                    .sum()
            };
            (0..1 << low_bits).map(total).collect()
        };
        let mut low_terms = of_low(&|unit| hidden_bias[unit]);
        let (mut reals, mut choices) = (Vec::new(), Vec::new());
        for group in rbm.layout.groups() {
            let units = match group {
                UnitGroup::Binary(unit) => vec![None, Some(unit)],
                UnitGroup::Category(units) => units.map(Some).collect(),
                UnitGroup::Real { unit, deviation } => {
                    let (inputs, precision) = (
                        of_low(&|hidden| acting[[hidden, unit]]),
                        visible_bias[unit + 1],
                    );
                    for (term, input) in low_terms.iter_mut().zip(&inputs) {
                        *term += 0.5 * input * input / precision
                            + log_gaussian_mass(precision, deviation);
                    }
                    reals.push((unit, inputs));
                    continue;
                }
            };
            let inputs = |unit: &Option<usize>| {
                of_low(&|hidden| unit.map_or(0.0, |unit| acting[[hidden, unit]]))
            };
            let mut factors: Vec<Vec<f64>> = units.iter().map(inputs).collect();
            let mut reach = libm::log(units.len() as f64);
            for (state, term) in low_terms.iter_mut().enumerate() {
                let top = factors
                    .iter()
                    .map(|inputs| inputs[state])
                    .fold(f64::MIN, f64::max);
                *term += top;
                for inputs in &mut factors {
                    reach = reach.max(top - inputs[state]);
                    inputs[state] = libm::exp(inputs[state] - top);
                }
            }
            choices.push(Choice {
                units,
                factors,
                reach,
            });
        }
        Self {
            acting,
            visible_bias,
            hidden_bias,
            low_bits,
            low_terms,
            reals,
            choices,
        }
    }

    /// The number of states in a block. They differ only in their low bits.
    pub fn block_size(&self) -> usize {
        1 << self.low_bits
    }

    /// The logarithm of each block's total weight, in counting order. Returns `None` if it was stopped.
    pub fn log_sums_of_blocks(&self, on_progress: OnProgress<'_>) -> Option<Vec<f64>> {
        let blocks = 1_usize << (self.hidden_bias.len() - self.low_bits);
        let log_sum = |block: usize| {
            let goes_on = !block.is_multiple_of(64) || on_progress(block as f64 / blocks as f64);
            goes_on.then(|| log_sum_exp(self.log_weights(block)))
        };
        (0..blocks).map(log_sum).collect()
    }

    /// The log weight of each state in a block.
    pub fn log_weights(&self, block: usize) -> Vec<f64> {
        let (mut inputs, mut shared) = (self.visible_bias.clone(), 0.0);
        for unit in (self.low_bits..self.hidden_bias.len())
            .filter(|unit| block >> (unit - self.low_bits) & 1 == 1)
        {
            inputs += &self.acting.row(unit);
            shared += self.hidden_bias[unit];
        }
        let mut logs = self.low_terms.clone();
        for (unit, of_low) in &self.reals {
            let mean = inputs[*unit] / inputs[unit + 1];
            shared += 0.5 * mean * inputs[*unit];
            logs.iter_mut()
                .zip(of_low)
                .for_each(|(log, input)| *log += mean * input);
        }
        let (mut products, mut sums, mut room) =
            (vec![1.0; logs.len()], vec![0.0; logs.len()], HEADROOM);
        let take_logarithms = |logs: &mut [f64], products: &mut [f64]| {
            for (log, product) in logs.iter_mut().zip(products) {
                *log += libm::log(std::mem::replace(product, 1.0));
            }
        };
        for choice in &self.choices {
            if choice.reach > room {
                take_logarithms(&mut logs, &mut products);
                room = HEADROOM;
            }
            room -= choice.reach;
            let of_high = || {
                choice
                    .units
                    .iter()
                    .map(|unit| unit.map_or(0.0, |unit| inputs[unit]))
            };
            let top = of_high().fold(f64::MIN, f64::max);
            shared += top;
            sums.fill(0.0);
            for (input, of_low) in of_high().zip(&choice.factors) {
                let factor = libm::exp(input - top);
                sums.iter_mut()
                    .zip(of_low)
                    .for_each(|(sum, low)| *sum += factor * low);
            }
            products
                .iter_mut()
                .zip(&sums)
                .for_each(|(product, sum)| *product *= sum);
        }
        take_logarithms(&mut logs, &mut products);
        logs.iter().map(|log| log + shared).collect()
    }
}
