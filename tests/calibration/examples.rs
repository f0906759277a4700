//! Single cases whose right estimate and verdict are plain.

use rbmscope_core::kernel::{BitRows, Grid, RandomStream};
use rbmscope_core::measure::{
    Doubt, Effort, Estimate, EstimateRequest, Estimator, Metric, likelihood,
};
use rbmscope_core::rbm::Rbm;
use rbmscope_core::settings::Settings;

use crate::models::dense;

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

fn irregular(visible: usize, hidden: usize) -> Rbm {
    let weight = |unit, pixel| 4.0 * RandomStream::new(0).uniform(unit, pixel) as f32 - 2.0;
    dense(&vec![0.0; visible], &vec![0.0; hidden], weight)
}

#[test]
fn separate_modes_add_up() {
    // Each hidden unit makes a quarter of the pixels one mode, and either all but shuts the others out.
    let rbm = dense(&[-6.0; 200], &[-280.0; 4], |unit, pixel| {
        if pixel % 4 == unit { 12.0 } else { -12.0 }
    });
    let ais = estimate(
        &rbm,
        Some(&BitRows::zeros(50, 200)),
        Estimator::Ais(Effort::Quick),
    );
    assert!((ais.log_z - estimate(&rbm, None, Estimator::Exact).log_z).abs() < 0.05);
    assert!(ais.starts.iter().all(|start| start.log_z < ais.log_z - 1.0));
    assert_eq!(ais.doubt, None);
}

#[test]
fn threads_do_not_change_an_estimate() {
    let rbm = irregular(30, 20);
    let quick = Estimator::Ais(Effort::Quick);
    let job = EstimateRequest {
        rbm: &rbm,
        rows: None,
        stream: RandomStream::new(5),
        parallel: true,
        on_progress: &|_| true,
    };
    assert_eq!(
        job.estimate(quick).unwrap().log_z,
        estimate(&rbm, None, quick).log_z
    );
}

#[test]
fn a_model_too_large_for_the_arithmetic_is_never_reliable() {
    let data = rbmscope_data::load(
        &Settings {
            source: "bas2".to_owned(),
            ..Settings::default()
        },
        &|_| true,
    )
    .unwrap();
    let estimators = [
        Estimator::Exact,
        Estimator::Ais(Effort::Quick),
        Estimator::MonteCarlo { samples: 10 },
        Estimator::Truncation,
    ];
    let ordinary = irregular(4, 3);
    for size in [1e9, 3e38, -3e38, f32::INFINITY, f32::NAN] {
        let mut models = [ordinary.clone(), ordinary.clone(), ordinary.clone()];
        models[0].weights = Grid::from_fn(3, 4, |_, _| size);
        models[1].visible_bias.fill(size);
        models[2].hidden_bias.fill(size);
        for rbm in &models {
            for estimator in estimators {
                let values =
                    likelihood(rbm, &data, &estimate(rbm, data.training_bits(), estimator));
                assert_eq!(
                    values.doubt,
                    Some(Doubt::TooLarge),
                    "{estimator:?} with {size}"
                );
                assert_eq!(values.get(Metric::NllReliable), Some(0.0));
            }
        }
    }
    let not_finite = Estimate {
        log_z: f64::INFINITY,
        ..estimate(&ordinary, None, Estimator::Exact)
    };
    assert_eq!(
        likelihood(&ordinary, &data, &not_finite).doubt,
        Some(Doubt::TooLarge)
    );
}

#[test]
fn released_doubts_are_still_read() {
    let stored = r#"[{"Unconfirmed":1.5},{"Disproved":2.5},"MonteCarlo","Truncation"]"#;
    let doubts: Vec<Doubt> = serde_json::from_str(stored).unwrap();
    assert_eq!(
        doubts,
        [
            Doubt::Unconfirmed(1.5),
            Doubt::Disproved(2.5),
            Doubt::MonteCarlo,
            Doubt::Truncation
        ]
    );
}
