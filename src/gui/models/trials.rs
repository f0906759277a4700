//! Runs each estimator of ln Z on one snapshot, and times it.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use web_time::Instant;

use rbmscope_core::dataset::{Dataset, hex};
use rbmscope_core::measure::{self, Effort, Estimate, EstimateRequest, Estimator, Metric};
use rbmscope_core::rbm::Rbm;
use rbmscope_core::train::{Purpose, Snapshot};
use rbmscope_lab::history::RunKey;
use rbmscope_lab::runner::Control;

/// The random estimators are repeated, to show their spread.
const REPEATS: usize = 3;

/// Estimates that started automatically are worth saving once they have taken this many seconds.
const SECONDS_WORTH_KEEPING: f64 = 60.0;

fn is_zero(count: &usize) -> bool {
    *count == 0
}

/// The results of the estimators for one model.
#[derive(Clone, Serialize, Deserialize)]
pub struct Estimates {
    pub run: RunKey,
    pub rows: u64,
    /// The number of the arm's changes that the model had been through.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub steps_applied: usize,
    /// A checksum of the parameters, which distinguishes the model from an edited one with the same rows seen.
    pub checksum: String,
    /// The arm, the seed and the epoch, in words.
    pub title: String,
    /// True if the user requested these estimates with the button.
    pub were_asked_for: bool,
    pub trials: Vec<Trial>,
}

impl Estimates {
    pub fn are_worth_keeping(&self) -> bool {
        let seconds: f64 = self.trials.iter().map(|trial| trial.seconds).sum();
        self.were_asked_for && !self.trials.is_empty() || seconds > SECONDS_WORTH_KEEPING
    }
}

pub fn checksum(rbm: &Rbm) -> String {
    let (weights, visible_bias, hidden_bias) = rbm.to_f64();
    let values = weights.iter().chain(&visible_bias).chain(&hidden_bias);
    let bytes: Vec<u8> = values.flat_map(|value| value.to_le_bytes()).collect();
    hex(&Sha256::digest(bytes)[..8])
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Trial {
    pub estimate: Estimate,
    pub seconds: f64,
    /// The training NLL that this estimate gives or, with no data, ln Z.
    pub value: f64,
}

impl Trial {
    /// False if the trial has an infinity or a NaN, which JSON cannot hold. A model that is about to diverge
    /// can give those.
    pub fn can_be_stored(&self) -> bool {
        serde_json::to_value(self)
            .and_then(serde_json::from_value::<Self>)
            .is_ok()
    }
}

pub fn run_all(snapshot: &Snapshot, data: &Dataset, control: &Control<Trial>) {
    let (rbm, quick) = (&snapshot.rbm, Estimator::Ais(Effort::Quick));
    let mut estimators = vec![quick];
    estimators.extend(
        measure::check_exact(&rbm.layout, rbm.hidden())
            .is_ok()
            .then_some(Estimator::Exact),
    );
    // The thesis goes up to a million samples, which only a small model can afford.
    let sizes = [100, 1000, 10_000, 100_000]
        .into_iter()
        .chain((rbm.visible() <= 25).then_some(1_000_000));
    estimators.extend(sizes.flat_map(|samples| [Estimator::MonteCarlo { samples }; REPEATS]));
    estimators.extend([quick; REPEATS - 1]);
    estimators.extend(data.has_rows().then_some(Estimator::Truncation));
    estimators.push(Estimator::Ais(Effort::Full));

    let mut mean_free_energy = (!data.has_rows()).then_some(0.0);
    for (index, &estimator) in estimators.iter().enumerate() {
        // Full AIS runs last and takes most of the time, so it gets most of the progress bar.
        let (from, share) = if index + 1 < estimators.len() {
            (0.3 * index as f64 / estimators.len() as f64, 0.0)
        } else {
            (0.3, 0.7)
        };
        let job = EstimateRequest {
            rbm,
            rows: data.training_bits(),
            stream: Purpose::Measuring
                .stream(snapshot.seed, snapshot.rows)
                .branch(index as u64),
            parallel: false,
            on_progress: &|done| control.on_progress(from + share * done),
        };
        let began = Instant::now();
        let Some(estimate) = job.estimate(estimator) else {
            return;
        };
        let seconds = began.elapsed().as_secs_f64();
        let nll = || {
            measure::likelihood(rbm, data, &estimate)
                .get(Metric::Nll)
                .unwrap_or_default()
        };
        let value =
            *mean_free_energy.get_or_insert_with(|| nll() - estimate.log_z) + estimate.log_z;
        control.give(Trial {
            estimate,
            seconds,
            value,
        });
    }
}
