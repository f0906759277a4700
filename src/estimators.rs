//! Runs each estimator of ln Z on one model, and times it. The window and `rbmscope plot` share this.

use rbmscope_core::dataset::Dataset;
use rbmscope_core::measure::{self, Effort, Estimate, EstimateRequest, Estimator, Metric};
use rbmscope_core::train::{Purpose, Snapshot};
use rbmscope_figures::charts::{self, TimedEstimate};
use rbmscope_figures::figure::Figure;
use serde::{Deserialize, Serialize};
use web_time::Instant;

/// The random estimators are repeated, to show their spread.
const REPEATS: usize = 3;

#[derive(Clone, Serialize, Deserialize)]
pub struct Trial {
    pub estimate: Estimate,
    pub seconds: f64,
    /// The training NLL that this estimate gives or, with no data, ln Z.
    pub value: f64,
}

/// `on_progress` gets the fraction done, and returns false to stop.
pub fn run_all(
    snapshot: &Snapshot,
    data: &Dataset,
    on_progress: &(dyn Fn(f64) -> bool + Sync),
    mut give: impl FnMut(Trial),
) {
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
            on_progress: &|done| on_progress(from + share * done),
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
        give(Trial {
            estimate,
            seconds,
            value,
        });
    }
}

pub fn figure(title: &str, data: &Dataset, trials: &[Trial]) -> Figure {
    let timed = |&Trial {
                     estimate:
                         Estimate {
                             estimator, doubt, ..
                         },
                     seconds,
                     value,
                 }: &Trial| TimedEstimate {
        estimator,
        seconds,
        value,
        doubt,
    };
    let quantity = if data.has_rows() {
        "Training NLL (nats)"
    } else {
        "ln Z"
    };
    charts::estimators(title, quantity, &Vec::from_iter(trials.iter().map(timed)))
}
