use std::collections::BTreeSet;

use ndarray::Array1;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::kernel::{BitRows, Grid, Mask, RandomStream, Vector, log_sum_exp};
use crate::rbm::{VisibleLayer, random};
use crate::settings::Settings;

fn strip(width: usize, classes: usize, softmax: bool) -> VisibleLayer {
    VisibleLayer {
        columns: None,
        width,
        height: 1,
        classes,
        softmax: softmax && classes > 0,
    }
}

fn estimate(rbm: &Rbm, rows: Option<&BitRows>, estimator: Estimator) -> Estimate {
    EstimateRequest {
        rbm,
        rows,
        stream: RandomStream::new(5),
        parallel: false,
        on_progress: &|_| true,
    }
    .estimate(estimator)
    .unwrap()
}

fn bits(state: u64, units: usize) -> Array1<f64> {
    Array1::from_shape_fn(units, |unit| (state >> unit & 1) as f64)
}

/// ln Σ exp(−E) over both layers, straight from the energy.
fn brute_force(rbm: &Rbm, states: impl Iterator<Item = u64>) -> f64 {
    let (acting, d, b) = rbm.to_f64();
    let valid =
        |state: &u64| !rbm.layout.softmax || (state >> rbm.layout.pixels()).count_ones() == 1;
    log_sum_exp(states.filter(valid).map(|state| {
        let x = bits(state, d.len());
        let input = acting.dot(&x) + &b;
        log_sum_exp((0..1 << b.len()).map(|h| bits(h, b.len()).dot(&input) + x.dot(&d)))
    }))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Default::default() })]

    #[test]
    fn exact_equals_brute_force_and_ais_is_close(
        width in 1..8_usize, hidden in 1..8_usize, classes in 0..3_usize, softmax: bool, seed: u64,
        scale in prop::sample::select(vec![0.1, 1.0, 5.0, 30.0, 400.0_f32]),
    ) {
        let rbm = random(strip(width, classes, softmax), hidden, scale, seed);
        let truth = brute_force(&rbm, 0..1 << rbm.visible());
        prop_assert!((estimate(&rbm, None, Estimator::Exact).log_z - truth).abs() < 1e-9 * truth.abs().max(1.0));
        let ais = estimate(&rbm, None, Estimator::Ais(Effort::Quick));
        // Twenty chains are good for about two nats; the full estimate is slow, so a share of the cases get it.
        prop_assert!((ais.log_z - truth).abs() < 2.0, "{} for {truth}", ais.log_z);
        if seed % 4 == 0 {
            let full = estimate(&rbm, None, Estimator::Ais(Effort::Full));
            prop_assert!((full.log_z - truth).abs() < 0.5, "{} for {truth}", full.log_z);
        }
        prop_assert!(ais.modes.iter().all(|mode| mode.share(ais.log_z) <= 1.0 + 1e-9));
    }

    #[test]
    fn truncation_counts_each_state_once(rows in prop::collection::vec(0..1_u64 << 8, 1..40), seed: u64) {
        let rbm = random(strip(8, 0, false), 4, 2.0, seed);
        let states: BTreeSet<u64> = rows.iter().flat_map(|row| (0..=8).map(move |unit| (row ^ 1 << unit) & 0xff)).collect();
        let rows = BitRows::from_fn(rows.len(), 8, |row, unit| rows[row] >> unit & 1 == 1);
        let truncated = estimate(&rbm, Some(&rows), Estimator::Truncation);
        prop_assert_eq!((truncated.states, truncated.doubt), (Some(states.len()), Some(Doubt::Truncation)));
        prop_assert!((truncated.log_z - brute_force(&rbm, states.into_iter())).abs() < 1e-4);
    }
}

#[test]
fn ais_is_close_to_exact_on_a_model_large_enough_to_be_packed() {
    let rbm = random(strip(700, 0, false), 14, 0.7, 3);
    let ais = estimate(&rbm, None, Estimator::Ais(Effort::Quick));
    assert!((ais.log_z - estimate(&rbm, None, Estimator::Exact).log_z).abs() < 1.0);
}

#[test]
fn monte_carlo_is_near_on_an_untrained_model_and_still_not_reliable() {
    let rbm = random(strip(16, 0, false), 16, 0.3, 4);
    let sampled = estimate(&rbm, None, Estimator::MonteCarlo { samples: 10_000 });
    assert!((sampled.log_z - estimate(&rbm, None, Estimator::Exact).log_z).abs() < 0.1);
    assert_eq!(sampled.doubt, Some(Doubt::MonteCarlo));
}

#[test]
fn a_mode_that_the_data_start_misses_is_found() {
    // The data is empty images, but the one hidden unit makes the full image 40 nats likelier.
    let rbm = Rbm {
        layout: strip(200, 0, false),
        weights: Grid::from_fn(1, 200, |_, _| 8.0),
        mask: Mask::full(1, 200),
        visible_bias: Vector::from(&[-4.0; 200][..]),
        hidden_bias: Vector::from(&[-760.0][..]),
    };
    let ais = estimate(
        &rbm,
        Some(&BitRows::zeros(50, 200)),
        Estimator::Ais(Effort::Quick),
    );
    assert!((ais.log_z - estimate(&rbm, None, Estimator::Exact).log_z).abs() < 0.5);
    assert!((ais.missed_by_data_start().unwrap() - 40.0).abs() < 1.5);
    assert_eq!(ais.doubt, None);
}

#[test]
fn every_estimator_can_be_stopped() {
    let (rbm, rows) = (
        random(strip(16, 0, false), 16, 1.0, 0),
        BitRows::zeros(1, 16),
    );
    for estimator in [
        Estimator::Exact,
        Estimator::Ais(Effort::Full),
        Estimator::MonteCarlo { samples: 10_000 },
        Estimator::Truncation,
    ] {
        let job = EstimateRequest {
            rbm: &rbm,
            rows: Some(&rows),
            stream: RandomStream::new(0),
            parallel: true,
            on_progress: &|_| false,
        };
        assert!(job.estimate(estimator).is_none());
    }
}

#[test]
fn measurements_fall_on_each_interval_and_the_end() {
    let sizes = Sizes {
        steps_for_missing_cells: 0,
        layout: strip(16, 0, false),
        hidden: 16,
        rows: 30,
        test_rows: 0,
    };
    let points = |every: Option<f64>, epochs: f64| {
        let schedule = Schedule::new(
            &Settings {
                every,
                ..Settings::default()
            },
            epochs,
            &sizes,
        )
        .unwrap();
        std::iter::successors(Some(0), |&rows| {
            (rows < schedule.end()).then(|| schedule.next_basics(rows))
        })
        .collect::<Vec<u64>>()
    };
    assert_eq!(points(Some(0.1), 0.5), [0, 3, 6, 9, 12, 15]);
    assert_eq!(points(Some(2.0), 5.0), [0, 60, 120, 150]);
    let by_default = points(None, 10_000.0);
    assert!(by_default.len() > 100 && by_default[1] < 30 && by_default.last() == Some(&300_000));
}

#[test]
fn one_outlier_in_fifty_rows_is_capped() {
    use crate::kernel::{BitRows, Grid, Mask, Vector};

    let rbm = crate::rbm::Rbm {
        layout: crate::rbm::VisibleLayer::of_pixels(2, 1),
        weights: Grid::zeros(1, 2),
        mask: Mask::full(1, 2),
        visible_bias: [-1000.0, -1.0][..].into(),
        hidden_bias: Vector::zeros(1),
    };
    // Row 0 has the costly pixel, and rows 1 to 4 have the cheap one.
    let rows = crate::dataset::Split::of_bits(BitRows::from_fn(50, 2, |row, pixel| {
        [0..1, 1..5][pixel].contains(&row)
    }));
    let means = [
        super::mean_free_energy(&rbm, &rows),
        super::capped_mean_free_energy(&rbm, &rows),
    ];
    for (mean, expected) in means.into_iter().zip([20.08, 0.1]) {
        assert!((mean + 2f64.ln() - expected).abs() < 1e-4, "{mean}");
    }
}
