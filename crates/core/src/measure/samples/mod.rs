//! Samples that follow the model. Plain Gibbs chains stay in the mode that they fall into first, however little
//! probability it has. So a small model is sampled exactly, and a large one by annealing and resampling.

pub(super) mod doubt;
mod exact;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

pub use self::doubt::SampleDoubt;
use super::estimate::fits_arithmetic;
use super::{Effort, EstimateRequest, OnProgress, ais};
use crate::kernel::{BitRows, Precision, RandomStream};
use crate::rbm::{Rbm, Sampling};

/// Resampling repeats states, and this many Gibbs steps let the copies move apart within their modes.
const STEPS_APART: u64 = 500;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Method {
    Exact,
    Annealing,
    PlainChains,
}

pub struct Samples {
    pub rows: BitRows,
    pub method: Method,
    pub doubt: Option<SampleDoubt>,
}

/// How long the samples may take.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TimeBudget {
    /// For a picture of a model that is still training.
    Moment,
    /// For a picture of a model at rest.
    Seconds,
    /// For a file.
    Minutes,
}

impl TimeBudget {
    fn seconds_for_exact(self) -> f64 {
        match self {
            Self::Moment => 0.05,
            Self::Seconds => 1.0,
            Self::Minutes => 60.0,
        }
    }

    /// The effort of the search for modes, and the most single-chain Gibbs steps to take after the search.
    fn annealing(self, rbm: &Rbm, count: usize) -> (Effort, usize) {
        // A step's cost is about proportional to the number of links, plus a small overhead.
        let steps_for =
            |links: f64| (links / (rbm.hidden() * rbm.visible() + 30_000) as f64) as usize;
        match self {
            Self::Moment => (Effort::Quick, 0),
            Self::Seconds => (Effort::Quick, steps_for(1.5e11)),
            Self::Minutes => (
                Effort::Full,
                steps_for(2e12).max(count.saturating_mul(10_000)),
            ),
        }
    }
}

/// Samples to be drawn.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub count: usize,
    /// The label units are held at this class.
    pub class: Option<usize>,
    /// The joint energy of both layers is divided by this temperature.
    pub temperature: f32,
    pub patience: TimeBudget,
    pub stream: RandomStream,
    /// Whether to spread over the current thread pool, which does not affect the result.
    pub parallel: bool,
    pub on_progress: OnProgress<'a>,
}

/// Returns `None` if it was stopped. `data` are rows like the model's training rows, which help to find its modes.
pub fn draw(rbm: &Rbm, data: Option<&BitRows>, request: Request<'_>) -> Option<Samples> {
    let rbm = rbm.at_temperature(request.temperature);
    let Some(class) = request.class else {
        return draw_freely(&rbm, data, request);
    };
    let samples = draw_freely(&rbm.given_class(class), None, request)?;
    let mut rows = rbm.layout.states(0);
    let label = (0..rbm.layout.classes).map(|label| f32::from(label == class));
    for row in 0..request.count {
        rows.push_values(&Vec::from_iter(
            samples.rows.values(row).into_iter().chain(label.clone()),
        ));
    }
    Some(Samples { rows, ..samples })
}

fn draw_freely(rbm: &Rbm, data: Option<&BitRows>, request: Request<'_>) -> Option<Samples> {
    let Request { count, stream, .. } = request;
    let plain_chains = Sampling {
        steps: STEPS_APART,
        class: None,
        temperature: 1.0,
        stream: stream.branch(1),
    };
    if !fits_arithmetic(rbm) {
        let tables = rbm.tables(Precision::Full);
        return Some(Samples {
            rows: rbm.gibbs(&tables).sample(count, plain_chains, &|_| {}),
            method: Method::PlainChains,
            doubt: Some(SampleDoubt::TooLarge),
        });
    }
    let seconds = super::exact::seconds(&rbm.layout, rbm.hidden());
    if seconds.is_some_and(|seconds| seconds < request.patience.seconds_for_exact()) {
        return Some(Samples {
            rows: exact::draw(rbm, count, stream, request.on_progress)?,
            method: Method::Exact,
            doubt: None,
        });
    }
    let job = EstimateRequest {
        rbm,
        rows: data,
        stream: stream.branch(0),
        parallel: request.parallel,
        on_progress: request.on_progress,
    };
    let (effort, most_steps) = request.patience.annealing(rbm, count);
    let (starts, doubt) = ais::resample(&job, effort, count, most_steps)?;
    let tables = rbm.tables(Precision::Sampling);
    Some(Samples {
        rows: rbm
            .gibbs(&tables)
            .sample_from(&starts, plain_chains, &|_| {}),
        method: Method::Annealing,
        doubt,
    })
}
