//! The choice of an estimator of ln Z, and what it reports.

use serde::{Deserialize, Serialize};

use super::ais::{self, Effort, StartEstimate};
use super::modes::Mode;
use super::{GoOn, exact, monte_carlo, truncation};
use crate::kernel::{BitRows, Noise};
use crate::rbm::Rbm;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Estimator {
    Exact,
    Ais(Effort),
    MonteCarlo { samples: usize },
    Truncation,
}

impl Estimator {
    /// The most trustworthy estimator that ends within a minute or two.
    pub fn best_for(rbm: &Rbm) -> Self {
        let seconds = exact::seconds(rbm.layout, rbm.hidden());
        if seconds.is_some_and(|seconds| seconds < 60.0) { Self::Exact } else { Self::Ais(Effort::Full) }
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
    #[error("no second estimate came within 1 nat of the largest (the nearest is {0:.1} away)")]
    Unconfirmed(f64),
    #[error(
        "a single state proves ln Z to be {0:.1} nats more than any annealing found, so this is only a lower bound"
    )]
    Disproved(f64),
    #[error("Monte Carlo rests on the rarest states, which a trained model never visits")]
    MonteCarlo,
    #[error("truncation sums only the states near the data, so it is only a lower bound")]
    Truncation,
}

#[derive(Clone, Debug)]
pub struct Estimate {
    pub estimator: Estimator,
    pub log_z: f64,
    pub doubt: Option<Doubt>,
    /// For AIS, the estimate from each start.
    pub starts: Vec<StartEstimate>,
    /// For AIS, the deepest modes found, deepest first.
    pub modes: Vec<Mode>,
    /// For truncation, the states summed.
    pub states: Option<usize>,
}

impl Estimate {
    pub(super) fn new(estimator: Estimator, log_z: f64, doubt: Option<Doubt>) -> Self {
        Self { estimator, log_z, doubt, starts: Vec::new(), modes: Vec::new(), states: None }
    }

    /// How far AIS from the data's pixel rates fell short, if by enough to mean that it missed a mode.
    pub fn missed_by_data_start(&self) -> Option<f64> {
        let from_data = self.starts.iter().find(|start| start.name == ais::DATA_START)?;
        Some(self.log_z - from_data.log_z).filter(|&gap| gap > ais::BEYOND_NOISE)
    }

    pub fn remark(&self) -> Option<String> {
        let gap = self.missed_by_data_start()?;
        Some(format!("The data start missed a mode: by itself it would have made the NLL look {gap:.1} nats too good."))
    }
}

/// An estimate to be made.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub rbm: &'a Rbm,
    /// The training rows. Truncation sums nothing without them.
    pub rows: Option<&'a BitRows>,
    pub noise: Noise,
    /// Whether to spread over the current thread pool, which does not affect the result.
    pub parallel: bool,
    pub go_on: GoOn<'a>,
}

impl Job<'_> {
    /// Returns `None` if it was stopped. `Exact` needs a model that `check_exact` accepts.
    pub fn estimate(&self, estimator: Estimator) -> Option<Estimate> {
        match estimator {
            Estimator::Exact => Some(Estimate::new(estimator, exact::log_z(self.rbm, self.go_on)?, None)),
            Estimator::Ais(effort) => ais::estimate(self, effort),
            Estimator::MonteCarlo { samples } => {
                Some(Estimate::new(estimator, monte_carlo::log_z(self, samples)?, Some(Doubt::MonteCarlo)))
            }
            Estimator::Truncation => {
                let (log_z, states) = truncation::log_z(self)?;
                Some(Estimate { states: Some(states), ..Estimate::new(estimator, log_z, Some(Doubt::Truncation)) })
            }
        }
    }
}
