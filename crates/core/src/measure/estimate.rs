//! The choice of an estimator of ln Z, and what it reports.

use serde::{Deserialize, Serialize};

use super::ais::{self, Effort, StartEstimate};
use super::modes::Mode;
use super::{OnProgress, exact, monte_carlo, truncation};
use crate::kernel::{BitRows, RandomStream, links_in_memory_order};
use crate::rbm::Rbm;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Estimator {
    Exact,
    Ais(Effort),
    MonteCarlo { samples: usize },
    Truncation,
}

impl Estimator {
    /// The most trustworthy estimator that ends within a minute or two.
    pub fn best_for(rbm: &Rbm) -> Self {
        let seconds = exact::seconds(&rbm.layout, rbm.hidden());
        if seconds.is_some_and(|seconds| seconds < 60.0) {
            Self::Exact
        } else {
            Self::Ais(Effort::Full)
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Exact => "exact",
            Self::Ais(_) => "ais",
            Self::MonteCarlo { .. } => "monte-carlo",
            Self::Truncation => "truncation",
        }
    }
}

/// Why an estimate is not reliable.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
pub enum Doubt {
    /// Occurs only in stored runs, from when each estimate was checked against a second one.
    #[error("no second estimate came within 1 nat of the largest (the nearest is {0:.1} away)")]
    Unconfirmed(f64),
    #[error(
        "the modes found prove ln Z to be {0:.1} nats more than any annealing found, so this is only a lower bound"
    )]
    Disproved(f64),
    #[error("Monte Carlo rests on the rarest states, which a trained model never visits")]
    MonteCarlo,
    #[error("truncation sums only the states near the data, so it is only a lower bound")]
    Truncation,
    #[error(
        "a few chains carry most of the weight, which leaves a standard error of {0:.2} nats or more"
    )]
    Noisy(f64),
    #[error("one start by itself gave {0:.1} nats more, so the others may have missed a mode")]
    Contradicted(f64),
    #[error("the model's weights or biases are too large for the arithmetic")]
    TooLarge,
    #[error("the model is trained only to classify, so its NLL means nothing")]
    Discriminative,
    #[error("the chains were too short to tell, and the true time is probably longer")]
    ShortChains,
    #[error("it is a quick estimate, which on a model of this size can be several nats too good")]
    Quick,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Estimate {
    pub estimator: Estimator,
    pub log_z: f64,
    pub doubt: Option<Doubt>,
    /// For AIS, the standard error of `log_z`.
    pub error: Option<f64>,
    /// For AIS, the estimate from each start.
    pub starts: Vec<StartEstimate>,
    /// For AIS, the modes with the lowest free energy, lowest first.
    pub modes: Vec<Mode>,
    /// For truncation, the number of states summed.
    pub states: Option<usize>,
}

impl Estimate {
    pub(super) fn new(estimator: Estimator, log_z: f64, doubt: Option<Doubt>) -> Self {
        Self {
            estimator,
            log_z,
            doubt,
            error: None,
            starts: Vec::new(),
            modes: Vec::new(),
            states: None,
        }
    }

    /// How far AIS from the data's pixel rates fell short, if by enough to mean that it missed a mode.
    pub fn missed_by_data_start(&self) -> Option<f64> {
        let from_data = self
            .starts
            .iter()
            .find(|start| start.name == ais::DATA_START)?;
        Some(self.log_z - from_data.log_z).filter(|&gap| gap > ais::BEYOND_NOISE)
    }

    pub fn remark(&self) -> Option<String> {
        let gap = self.missed_by_data_start()?;
        Some(format!(
            "The data start missed a mode: by itself it would have made the NLL look {gap:.1} nats too good."
        ))
    }
}

/// An estimate to be made.
#[derive(Clone, Copy)]
pub struct EstimateRequest<'a> {
    pub rbm: &'a Rbm,
    /// The training rows. Without them, truncation has no states to sum.
    pub rows: Option<&'a BitRows>,
    pub stream: RandomStream,
    /// Whether to spread over the current thread pool, which does not affect the result.
    pub parallel: bool,
    pub on_progress: OnProgress<'a>,
}

impl EstimateRequest<'_> {
    /// Returns `None` if it was stopped. `Exact` needs a model that `check_exact` accepts.
    pub fn estimate(&self, estimator: Estimator) -> Option<Estimate> {
        let mut estimate = self.run(estimator)?;
        if !estimate.log_z.is_finite() || !fits_arithmetic(self.rbm) {
            estimate.doubt = Some(Doubt::TooLarge);
        }
        Some(estimate)
    }

    fn run(&self, estimator: Estimator) -> Option<Estimate> {
        match estimator {
            Estimator::Exact => Some(Estimate::new(
                estimator,
                exact::log_z(self.rbm, self.on_progress)?,
                None,
            )),
            Estimator::Ais(effort) => ais::estimate(self, effort),
            Estimator::MonteCarlo { samples } => Some(Estimate::new(
                estimator,
                monte_carlo::log_z(self, samples)?,
                Some(Doubt::MonteCarlo),
            )),
            Estimator::Truncation => {
                let (log_z, states) = truncation::log_z(self)?;
                Some(Estimate {
                    states: Some(states),
                    ..Estimate::new(estimator, log_z, Some(Doubt::Truncation))
                })
            }
        }
    }
}

/// True if rounding to `f32` leaves a free energy meaningful. Each hidden unit's rounding error is taken as
/// proportional to its largest possible input, and the errors of different units as independent.
pub(super) fn fits_arithmetic(rbm: &Rbm) -> bool {
    const LARGEST_ROUNDING: f64 = 0.25;
    let mut largest_inputs: Vec<f64> = rbm
        .hidden_bias
        .iter()
        .map(|bias| f64::from(bias.abs()))
        .collect();
    for (unit, pixel) in links_in_memory_order(rbm.hidden(), rbm.visible()) {
        largest_inputs[unit] += f64::from(rbm.acting(unit, pixel).abs());
    }
    let visible_biases = rbm.visible_bias.iter().map(|&bias| f64::from(bias));
    let squares: f64 = largest_inputs
        .into_iter()
        .chain(visible_biases)
        .map(|size| size * size)
        .sum();
    squares.sqrt() * f64::from(f32::EPSILON) <= LARGEST_ROUNDING
}
