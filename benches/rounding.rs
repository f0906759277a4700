//! What 16 bits cost in quality: `cargo bench --bench rounding [-- SEEDS]`.
//!
//! Each case trains 784×500 on MNIST for ten epochs of CD-10, once as rbmscope does and once wholly in `f32`.

use std::sync::Arc;

use anyhow::{Context, Result};
use rayon::prelude::*;
use rbmscope_core::kernel::{Isa, Precision, RandomStream, Switches};
use rbmscope_core::measure::{self, Effort, EstimateRequest, Estimator, Metric};
use rbmscope_core::train::{Inputs, Snapshot, Trainer};
use rbmscope_lab::experiment::Experiment;

const SHARED: &str = "format = 1\nepochs = 10\ndata = { source = 'mnist', labels = true }\n\
                      train = { steps = 10, batch = 50, rate = 0.1 }\nmodel.hidden = 500";
const STARTS: [(&str, &str); 2] = [
    ("U(−1, 1)", ""),
    (
        "N(0, 0.01²)",
        "model.init = 'normal'\nmodel.init_scale = 0.01",
    ),
];
const MASKS: [(&str, &str); 3] = [
    ("dense", ""),
    (
        "NCG",
        "mask = { pattern = 'random', density = 0.1, rule = 'ncg' }",
    ),
    ("budget", "mask = { rule = 'budget', budget = 0.1 }"),
];

/// The test accuracy in %, the test NLL, and 1 if that is reliable.
fn outcome(start: Snapshot, inputs: &Inputs, precision: Precision) -> Result<[f64; 3]> {
    let (data, stream) = (&inputs.data, RandomStream::new(start.seed));
    let mut trainer = Trainer::with_arithmetic(start, inputs.clone(), Isa::best(), precision);
    while trainer.state().rows < 10 * data.rows_per_epoch as u64 {
        trainer.step()?;
    }
    let rbm = &trainer.state().rbm;
    let job = EstimateRequest {
        rbm,
        rows: data.training_bits(),
        stream,
        parallel: false,
        on_progress: &|_| true,
    };
    let estimate = job
        .estimate(Estimator::Ais(Effort::Full))
        .context("AIS stopped")?;
    let likelihood = measure::likelihood(rbm, data, &estimate);
    let accuracy = measure::basics(rbm, data, Switches::default()).get(Metric::AccuracyTest);
    Ok([
        100.0 * accuracy.context("no test set")?,
        likelihood.get(Metric::NllTest).context("no test set")?,
        f64::from(estimate.doubt.is_none()),
    ])
}

fn mean_and_deviation(outcomes: &[[f64; 3]], column: usize) -> String {
    let (values, count) = (
        outcomes.iter().map(|outcome| outcome[column]),
        outcomes.len() as f64,
    );
    let mean = values.clone().sum::<f64>() / count;
    let variance = values.map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0);
    format!("{mean:6.2} ± {:.2}", variance.sqrt())
}

fn main() -> Result<()> {
    let seeds: u64 = std::env::args()
        .find_map(|argument| argument.parse().ok())
        .unwrap_or(4);
    for (start_name, start) in STARTS {
        for (mask_name, mask) in MASKS {
            let settings =
                Experiment::parse(&format!("{SHARED}\n{start}\n{mask}"))?.shared_settings();
            let inputs = Inputs::new(Arc::new(rbmscope_data::load(&settings, &|_| true)?));
            for (name, precision) in [("16 bits", Precision::Sampling), ("f32", Precision::Full)] {
                let of_seed = |seed| {
                    outcome(
                        Snapshot::start(&settings, &inputs, seed),
                        &inputs,
                        precision,
                    )
                };
                let outcomes = (0..seeds)
                    .into_par_iter()
                    .map(of_seed)
                    .collect::<Result<Vec<_>>>()?;
                let reliable: f64 = outcomes.iter().map(|outcome| outcome[2]).sum();
                println!(
                    "{start_name:<12}{mask_name:<7}{name:<8} accuracy {}   test NLL {}   reliable {reliable} of {seeds}",
                    mean_and_deviation(&outcomes, 0),
                    mean_and_deviation(&outcomes, 1)
                );
            }
        }
    }
    Ok(())
}
