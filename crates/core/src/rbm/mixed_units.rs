//! A visible layer in which binary units, categories and real units are mixed.
//!
//! Every kind adds `−value · input` to the energy for each of its units, where `input = d + Cᵀh`. A real column has the
//! two units `x` and `−x²/2`. The second has no links, so its input is its bias `λ`, and
//!
//! ```text
//! x | h ~ N(input / λ, 1 / λ)        ln ∫ exp(input·x − λx²/2) = input² / 2λ + ½ ln(2π / λ)
//! ```
//!
//! So the variance is learned, averaged and annealed as every other bias is.

use crate::dataset::{ColumnKind, Columns};
use crate::kernel::{Activation, BitRows, Draw, Matrix, Vector, real_word};
use std::ops::Range;

/// Visible units that are sampled together.
#[derive(Clone, Debug, PartialEq)]
pub enum UnitGroup {
    Binary(usize),
    /// Exactly one of these units is on.
    Category(Range<usize>),
    /// `unit` holds the standardised value. `deviation` is its step in the data's own units.
    Real {
        unit: usize,
        deviation: f64,
    },
}

impl UnitGroup {
    pub(super) fn of_labels(
        first: usize,
        classes: usize,
        softmax: bool,
    ) -> impl Iterator<Item = Self> {
        let units = first..first + classes;
        let group = softmax.then(|| Self::Category(units.clone()));
        units
            .filter(move |_| !softmax)
            .map(Self::Binary)
            .chain(group)
    }
}

/// `ln ∫ exp(−λx²/2)` over a real column's values in the data's own units, so that a likelihood is in those units too.
pub fn log_gaussian_mass(precision: f64, deviation: f64) -> f64 {
    0.5 * libm::log(std::f64::consts::TAU * deviation * deviation / precision)
}

#[derive(Clone, Copy)]
pub(super) struct MixedUnits<'a> {
    pub columns: &'a Columns,
    pub classes: usize,
    pub softmax: bool,
}

/// The inputs of one row's units, and the relative weight of each binary unit's rarer state and of each category value.
struct Odds {
    inputs: Vec<f32>,
    weights: Vector,
}

impl MixedUnits<'_> {
    pub fn groups(self) -> impl Iterator<Item = UnitGroup> {
        let of_columns = self
            .columns
            .iter()
            .zip(self.columns.spans())
            .map(|(column, span)| match column.kind {
                ColumnKind::Binary { .. } | ColumnKind::Grey { .. } => {
                    UnitGroup::Binary(span.start)
                }
                ColumnKind::Category { .. } => UnitGroup::Category(span.clone()),
                ColumnKind::Real { deviation, .. } => UnitGroup::Real {
                    unit: span.start,
                    deviation,
                },
            });
        of_columns.chain(UnitGroup::of_labels(
            self.columns.units(),
            self.classes,
            self.softmax,
        ))
    }

    pub fn sample(self, draw: Draw<'_>, sums: &Matrix, states: &mut BitRows) {
        let (mut odds, groups) = (Odds::new(sums.units()), Vec::from_iter(self.groups()));
        for row in 0..states.len() {
            odds.set(&groups, draw.activation, sums, row);
            let (chain, state) = (draw.first_chain + row, states.row_mut(row));
            let mut next_real = state.len() - self.columns.reals().len();
            state.fill(0);
            for (index, group) in groups.iter().enumerate() {
                let on = match *group {
                    UnitGroup::Binary(unit) => (draw.stream.uniform(chain, index)
                        < odds.chance(unit).into())
                    .then_some(unit),
                    UnitGroup::Category(ref units) => Some(
                        units.start
                            + pick(
                                &odds.weights[units.clone()],
                                draw.stream.uniform(chain, index),
                            ),
                    ),
                    UnitGroup::Real { unit, .. } => {
                        let (mean, variance) = odds.gaussian(unit);
                        state[next_real] = real_word(
                            mean + variance.sqrt() * draw.stream.quick_normal(chain, index),
                        );
                        next_real += 1;
                        None
                    }
                };
                if let Some(unit) = on {
                    state[unit / 64] |= 1 << (unit % 64);
                }
            }
        }
    }

    pub fn means(self, activation: Activation<'_>, sums: &Matrix, means: &mut Matrix) {
        let (mut odds, groups) = (Odds::new(sums.units()), Vec::from_iter(self.groups()));
        means.resize(sums.rows());
        for row in 0..sums.rows() {
            odds.set(&groups, activation, sums, row);
            let means = means.row_mut(row);
            for group in &groups {
                match *group {
                    UnitGroup::Binary(unit) => means[unit] = odds.chance(unit),
                    UnitGroup::Category(ref units) => {
                        let total: f32 = odds.weights[units.clone()].iter().sum();
                        units
                            .clone()
                            .for_each(|unit| means[unit] = odds.weights[unit] / total);
                    }
                    UnitGroup::Real { unit, .. } => {
                        let (mean, variance) = odds.gaussian(unit);
                        (means[unit], means[unit + 1]) = (mean, -0.5 * (mean * mean + variance));
                    }
                }
            }
        }
    }

    /// `ln Σₓ exp(xᵀ·input)`, where the inputs are those of one row of `sums`.
    pub fn log_sum(self, activation: Activation<'_>, sums: &Matrix, row: usize) -> f64 {
        let (mut odds, groups) = (Odds::new(sums.units()), Vec::from_iter(self.groups()));
        odds.set(&groups, activation, sums, row);
        let relative = groups.iter().map(|group| match *group {
            UnitGroup::Binary(unit) => libm::log1p(odds.weights[unit].into()),
            UnitGroup::Category(ref units) => {
                libm::log(odds.weights[units.clone()].iter().sum::<f32>().into())
            }
            UnitGroup::Real { unit, deviation } => {
                log_gaussian_mass(odds.inputs[unit + 1].into(), deviation)
            }
        });
        self.largest_term(&odds.inputs) + relative.sum::<f64>()
    }

    /// The largest `xᵀ·inputs` of any state.
    pub fn largest_term(self, inputs: &[f32]) -> f64 {
        let largest = self.groups().map(|group| match group {
            UnitGroup::Binary(unit) => f64::from(inputs[unit].max(0.0)),
            UnitGroup::Category(units) => largest(&inputs[units]).into(),
            UnitGroup::Real { unit, .. } => {
                let input = f64::from(inputs[unit]);
                0.5 * input * input / f64::from(inputs[unit + 1])
            }
        });
        largest.sum()
    }

    /// Gives each category and each real column its likeliest value, given each unit's mean.
    pub fn choose_likeliest(self, means: &[f32], values: &mut [f32]) {
        for group in self.groups() {
            match group {
                UnitGroup::Binary(_) => {}
                UnitGroup::Category(units) => {
                    let best = units.clone().max_by(|&a, &b| means[a].total_cmp(&means[b]));
                    units.for_each(|unit| values[unit] = f32::from(Some(unit) == best));
                }
                UnitGroup::Real { unit, .. } => values[unit] = means[unit],
            }
        }
    }
}

impl Odds {
    fn new(units: usize) -> Self {
        Self {
            inputs: vec![0.0; units],
            weights: Vector::zeros(units),
        }
    }

    fn set(&mut self, groups: &[UnitGroup], activation: Activation<'_>, sums: &Matrix, row: usize) {
        activation.write_inputs(sums, row, &mut self.inputs);
        let (inputs, weights) = (&self.inputs, &mut self.weights[..]);
        // Each exponent is taken relative to the largest in its group, so that none can overflow.
        for group in groups {
            match *group {
                UnitGroup::Binary(unit) => weights[unit] = -inputs[unit].abs(),
                UnitGroup::Category(ref units) => {
                    let top = largest(&inputs[units.clone()]);
                    for (weight, input) in weights[units.clone()]
                        .iter_mut()
                        .zip(&inputs[units.clone()])
                    {
                        *weight = input - top;
                    }
                }
                UnitGroup::Real { unit, .. } => weights[unit..unit + 2].fill(0.0),
            }
        }
        self.weights.exponentiate(activation.isa);
    }

    /// The probability that a binary unit is on.
    fn chance(&self, unit: usize) -> f32 {
        let rarer = self.weights[unit];
        (if self.inputs[unit] > 0.0 { 1.0 } else { rarer }) / (1.0 + rarer)
    }

    /// The mean and the variance of a real unit.
    fn gaussian(&self, unit: usize) -> (f32, f32) {
        let variance = 1.0 / self.inputs[unit + 1];
        (self.inputs[unit] * variance, variance)
    }
}

fn largest(values: &[f32]) -> f32 {
    values.iter().fold(
        f32::MIN,
        |top, &value| if value > top { value } else { top },
    )
}

/// The index that a uniform number from 0 to 1 picks, in proportion to the weights.
fn pick(weights: &[f32], uniform: f64) -> usize {
    let target = uniform as f32 * weights.iter().sum::<f32>();
    let (mut reached, mut passed) = (0.0, 0);
    for weight in &weights[..weights.len() - 1] {
        reached += weight;
        passed += usize::from(reached < target);
    }
    passed
}
