//! Every estimator in turn on one snapshot, each with the time that it took.

use serde::{Deserialize, Serialize};
use web_time::Instant;

use crate::data::Dataset;
use crate::measure::{self, Effort, Estimate, Estimator, Job, Metric};
use crate::runner::Control;
use crate::train::{Purpose, Snapshot};

/// The random estimators are repeated, to show their spread.
const REPEATS: usize = 3;

#[derive(Serialize, Deserialize)]
pub struct Trial {
    pub estimate: Estimate,
    pub seconds: f64,
    /// The training NLL that this estimate gives or, with no data, ln Z.
    pub value: f64,
}

pub fn run_all(snapshot: &Snapshot, data: &Dataset, control: &Control<Trial>) {
    let (rbm, quick) = (&snapshot.rbm, Estimator::Ais(Effort::Quick));
    let mut estimators = vec![quick];
    estimators.extend(
        measure::check_exact(rbm.layout, rbm.hidden())
            .is_ok()
            .then_some(Estimator::Exact),
    );
    // The thesis goes up to a million samples, which only a small model can afford.
    let sizes = [100, 1000, 10_000, 100_000]
        .into_iter()
        .chain((rbm.visible() <= 25).then_some(1_000_000));
    estimators.extend(sizes.flat_map(|samples| [Estimator::MonteCarlo { samples }; REPEATS]));
    estimators.extend([quick; REPEATS - 1]);
    estimators.extend((!data.is_blank).then_some(Estimator::Truncation));
    estimators.push(Estimator::Ais(Effort::Full));

    let mut mean_free_energy = data.is_blank.then_some(0.0);
    for (index, &estimator) in estimators.iter().enumerate() {
        // The full schedule comes last and takes most of the time, so it gets most of the bar.
        let (from, share) = if index + 1 < estimators.len() {
            (0.3 * index as f64 / estimators.len() as f64, 0.0)
        } else {
            (0.3, 0.7)
        };
        let job = Job {
            rbm,
            rows: (!data.is_blank).then_some(&data.train.bits),
            stream: Purpose::Measuring
                .stream(snapshot.seed, snapshot.rows)
                .branch(index as u64),
            parallel: false,
            go_on: &|done| control.go_on(from + share * done),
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
