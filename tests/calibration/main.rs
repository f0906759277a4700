//! Holds AIS's verdict to exact values: no estimate more than 1 nat off is called reliable, and at least 80 % of
//! those within 0.5 nat are. docs/findings/checks.md has the figures.

mod examples;
mod models;
mod samples;

use std::ops::Range;
use std::path::Path;

use models::Case;
use rbmscope_core::measure::{Effort, EstimateRequest, Estimator};
use rbmscope_core::train::Purpose;

struct Outcome {
    error: f64,
    is_reliable: bool,
}

/// Each seed with and without the data, as `rbmscope eval --seed` would estimate it.
fn outcomes(case: &Case, effort: Effort, seeds: Range<u64>) -> Vec<Outcome> {
    let mut outcomes = Vec::new();
    for seed in seeds {
        for rows in [None, Some(&case.rows)] {
            let stream = Purpose::Measuring.stream(seed, 0);
            let job = EstimateRequest {
                rbm: &case.rbm,
                rows,
                stream,
                parallel: false,
                on_progress: &|_| true,
            };
            let estimate = job.estimate(Estimator::Ais(effort)).unwrap();
            outcomes.push(Outcome {
                error: estimate.log_z - case.log_z,
                is_reliable: estimate.doubt.is_none(),
            });
        }
    }
    outcomes
}

struct Tally {
    all: usize,
    close: usize,
    close_and_reliable: usize,
    far: usize,
    far_and_reliable: usize,
    mean_error: f64,
    worst_reliable_error: f64,
}

impl Tally {
    fn of(outcomes: &[Outcome]) -> Self {
        let close = || outcomes.iter().filter(|outcome| outcome.error.abs() <= 0.5);
        let far = || {
            outcomes
                .iter()
                .filter(|outcome| outcome.error.abs() > 1.0 || outcome.error.is_nan())
        };
        let reliable = outcomes.iter().filter(|outcome| outcome.is_reliable);
        Self {
            all: outcomes.len(),
            close: close().count(),
            close_and_reliable: close().filter(|outcome| outcome.is_reliable).count(),
            far: far().count(),
            far_and_reliable: far().filter(|outcome| outcome.is_reliable).count(),
            mean_error: outcomes.iter().map(|outcome| outcome.error).sum::<f64>()
                / outcomes.len() as f64,
            worst_reliable_error: reliable
                .map(|outcome| outcome.error.abs())
                .fold(0.0, f64::max),
        }
    }

    fn print(&self, name: &str) {
        let Self {
            all,
            close,
            close_and_reliable,
            far,
            far_and_reliable,
            mean_error,
            worst_reliable_error,
        } = self;
        println!(
            "{name:<46} of {all}: {close:>3} close ({close_and_reliable:>3} reliable), {far:>2} far ({far_and_reliable} \
             reliable); mean error {mean_error:+.3}, worst reliable {worst_reliable_error:.2}"
        );
    }
}

fn calibrate(cases: &[Case], effort: Effort, seeds: Range<u64>) {
    let mut all = Vec::new();
    for case in cases {
        let outcomes = outcomes(case, effort, seeds.clone());
        Tally::of(&outcomes).print(&case.name);
        all.extend(outcomes);
    }
    let tally = Tally::of(&all);
    tally.print(&format!("{effort:?}, {} models", cases.len()));
    assert_eq!(tally.far_and_reliable, 0);
    assert!(5 * tally.close_and_reliable >= 4 * tally.close);
    // The verdict would be right about an estimator that is never close, too.
    assert!(5 * tally.close >= 4 * tally.all);
    assert!(tally.mean_error < 0.05, "the estimates are biased upward");
}

/// The estimator was tuned on the models of seeds 0 and 1, with other estimating seeds than these.
const MODEL_SEED: u64 = 2;
const SEEDS: Range<u64> = 10..20;

fn all_cases() -> Vec<Case> {
    let mut cases = models::small(MODEL_SEED);
    cases.extend(models::large(MODEL_SEED));
    if let Some(folder) = std::env::var_os("RBMSCOPE_REFERENCE") {
        cases.extend(models::published(Path::new(&folder)));
    }
    cases
}

#[test]
fn quick_estimates_of_small_models_are_calibrated() {
    calibrate(
        &models::small(MODEL_SEED),
        Effort::Quick,
        SEEDS.start..SEEDS.start + 3,
    );
}

#[test]
#[ignore = "takes a minute"]
fn quick_estimates_are_calibrated() {
    calibrate(&all_cases(), Effort::Quick, SEEDS);
}

#[test]
#[ignore = "takes ten minutes"]
fn full_estimates_are_calibrated() {
    calibrate(&all_cases(), Effort::Full, SEEDS);
}
