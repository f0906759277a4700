//! Models with categories and real columns, against brute force and finite differences.

use super::{train, trainer};
use rbmscope_core::dataset::Split;
use rbmscope_core::kernel::{Grid, Isa, Precision, RandomStream, log_sum_exp, softplus};
use rbmscope_core::measure::samples::{self, Method, Request, TimeBudget};
use rbmscope_core::measure::{self, Effort, EstimateRequest, Estimator, Metric, missing_cells};
use rbmscope_core::rbm::Rbm;
use rbmscope_core::train::{Snapshot, Trainer};

/// The visible units are x and −x²/2, the three values of `kind`, `flag`, and two labels.
const ROWS: &str = "x,kind,flag,label\n1.5,a,yes,p\n2.25,b,no,q\n0.5,c,yes,q\n3.75,a,no,p\n2.5,a,yes,p\n1.25,b,no,q\n";
const UNITS: usize = 8;
const STEP: f64 = 0.05;

fn on(rows: &str, settings: &str) -> Trainer {
    let place = tempfile::tempdir().unwrap();
    let file = place.path().join("rows.csv");
    std::fs::write(&file, rows).unwrap();
    trainer(&format!(
        "data = {{ source = '{}', labels = true }}\nmodel = {{ hidden = 3, label_units = 'softmax', bias_start = 'data' }}\n{settings}",
        file.display()
    ))
}

/// Every visible state, with the real column on a fine grid.
fn grid() -> impl Iterator<Item = [f64; UNITS]> {
    let discrete = (0..12).map(|state| (2 + state % 3, state / 3 % 2, 6 + state / 6));
    discrete.flat_map(|(kind, flag, label)| {
        (-260..=260).map(move |point| {
            let (x, mut state) = (STEP * f64::from(point), [0.0; UNITS]);
            (state[0], state[1], state[kind], state[5], state[label]) =
                (x, -0.5 * x * x, 1.0, flag as f64, 1.0);
            state
        })
    })
}

/// The acting weights row by row, then the visible and the hidden biases.
fn parameters(rbm: &Rbm) -> Vec<f64> {
    let (acting, d, b) = rbm.to_f64();
    acting.iter().chain(&d).chain(&b).copied().collect()
}

fn minus_energy(parameters: &[f64], state: &[f64; UNITS]) -> f64 {
    let dot = |row: usize| {
        (0..UNITS)
            .map(|unit| parameters[row * UNITS + unit] * state[unit])
            .sum::<f64>()
    };
    dot(3)
        + (0..3)
            .map(|unit| softplus(dot(unit) + parameters[4 * UNITS + unit]))
            .sum::<f64>()
}

/// ln of the mass of the states that `is_wanted` accepts, with the real column in standard deviations.
fn log_mass(parameters: &[f64], is_wanted: impl Fn(&[f64; UNITS]) -> bool) -> f64 {
    log_sum_exp(
        grid()
            .filter(is_wanted)
            .map(|state| minus_energy(parameters, &state)),
    ) + STEP.ln()
}

fn state_of(split: &Split, row: usize) -> [f64; UNITS] {
    std::array::from_fn(|unit| split.bits.values(row)[unit].into())
}

/// The log weight of the cells that a row has. Either its real cell or its category may be missing.
fn log_weight(parameters: &[f64], split: &Split, row: usize) -> f64 {
    let own = state_of(split, row);
    match split.gaps(row).next() {
        None => minus_energy(parameters, &own),
        Some(0) => log_mass(parameters, |state| state[2..] == own[2..]),
        Some(_) => log_sum_exp((2..5).map(|kind| {
            let state = std::array::from_fn(|unit| {
                if (2..5).contains(&unit) {
                    f64::from(unit == kind)
                } else {
                    own[unit]
                }
            });
            minus_energy(parameters, &state)
        })),
    }
}

fn log_likelihood(parameters: &[f64], split: &Split) -> f64 {
    let rows = (0..split.len()).map(|row| log_weight(parameters, split, row));
    rows.sum::<f64>() / split.len() as f64 - log_mass(parameters, |_| true)
}

fn log_deviation(split: &Split) -> f64 {
    let columns = split.columns.as_ref().unwrap();
    let values = Vec::from_iter(
        (0..split.len())
            .filter(|&row| !split.is_missing(row, 0))
            .map(|row| f64::from(columns.cell(split.bits.row(row), 0))),
    );
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    0.5 * (values
        .iter()
        .map(|value| (value - mean).powi(2))
        .sum::<f64>()
        / values.len() as f64)
        .ln()
}

fn estimate(trainer: &Trainer, estimator: Estimator) -> measure::Estimate {
    let (rbm, rows) = (&trainer.state().rbm, trainer.inputs().data.training_bits());
    let job = EstimateRequest {
        rbm,
        rows,
        stream: RandomStream::new(3),
        parallel: false,
        on_progress: &|_| true,
    };
    job.estimate(estimator).unwrap()
}

#[test]
fn every_estimator_agrees_with_brute_force_in_the_datas_own_units() {
    let trainer = on(ROWS, "mask = { pattern = 'line', neighbors = 2 }");
    let split = trainer.inputs().data.training_rows();
    let truth = log_mass(&parameters(&trainer.state().rbm), |_| true) + log_deviation(split);
    for (estimator, tolerance) in [
        (Estimator::Exact, 1e-6),
        (Estimator::Ais(Effort::Quick), 0.1),
        (Estimator::Ais(Effort::Full), 0.03),
        (Estimator::MonteCarlo { samples: 50_000 }, 0.3),
    ] {
        let log_z = estimate(&trainer, estimator).log_z;
        assert!(
            (log_z - truth).abs() < tolerance,
            "{estimator:?}: {log_z} for {truth}"
        );
    }
    let bound = estimate(&trainer, Estimator::Truncation).log_z;
    assert!(
        truth - 0.5 < bound && bound < truth + 1e-4,
        "{bound} for {truth}"
    );
}

#[test]
fn ais_agrees_with_the_exact_sum_on_a_trained_table() {
    let mut trainer = trainer(
        "data.source = 'penguins'\nmodel = { hidden = 13, init_scale = 0.01, bias_start = 'data' }\n\
         train = { batch = 86, steps = 5, sampler = 'pcd', rate = 0.3, centering = true }",
    );
    train(&mut trainer, 1500);
    let [exact, ais] = [Estimator::Exact, Estimator::Ais(Effort::Full)]
        .map(|estimator| estimate(&trainer, estimator));
    assert!(
        (exact.log_z - ais.log_z).abs() < 0.1 && ais.doubt.is_none(),
        "{} for {}",
        ais.log_z,
        exact.log_z
    );
    let (rbm, data) = (&trainer.state().rbm, &trainer.inputs().data);
    let nll = measure::likelihood(rbm, data, &exact)
        .get(Metric::Nll)
        .unwrap();
    assert!(
        nll < data
            .baselines(rbmscope_core::dataset::Part::Training)
            .unwrap()
            .gaussian_nll
            .unwrap()
            - 0.5,
        "{nll}"
    );
}

fn with_gaps() -> String {
    ROWS.replace("2.25,b", ",b").replace("2.5,a", "2.5,?")
}

/// Long chains make the step the true gradient on average, also where missing cells are sampled.
#[test]
fn the_gradient_of_every_kind_of_unit_agrees_with_finite_differences() {
    const TRIALS: u64 = 20_000;
    const RATE: f64 = 0.01;
    for rows in [ROWS.to_owned(), with_gaps()] {
        let start = on(
            &rows,
            "mask = { pattern = 'line', neighbors = 2, rule = 'ncg', rate = 0.01 }\ntrain = { batch = 6, steps = 20, rate = 0.01 }",
        );
        let (mut before, inputs) = (start.state().clone(), start.inputs());
        let strengths = before
            .rbm
            .mask
            .to_array()
            .mapv(|present| if present { 0.75 } else { 0.25 });
        before.start_rule(inputs, Some(&Grid::from_array(strengths.view())));
        let (old, split) = (parameters(&before.rbm), inputs.data.training_rows());
        let (mut gradient, mut of_links) = (
            vec![0.0; old.len()],
            ndarray::Array2::<f64>::zeros(strengths.dim()),
        );
        for seed in 0..TRIALS {
            let mut trial = Trainer::new(
                Snapshot {
                    seed,
                    ..before.clone()
                },
                inputs.clone(),
            );
            trial.step().unwrap();
            for ((total, new), old) in gradient
                .iter_mut()
                .zip(parameters(&trial.state().rbm))
                .zip(&old)
            {
                *total += (new - old) / (RATE * TRIALS as f64);
            }
            of_links += &(trial.state().scores().unwrap().values.to_array() - &strengths)
                .mapv(|change| f64::from(change) / (RATE * TRIALS as f64));
        }
        let slope = |direction: &dyn Fn(usize) -> f64| {
            let at = |step: f64| {
                log_likelihood(
                    &Vec::from_iter(
                        old.iter()
                            .enumerate()
                            .map(|(place, old)| old + step * direction(place)),
                    ),
                    split,
                )
            };
            (at(1e-5) - at(-1e-5)) / 2e-5
        };
        // The standard error of a real unit's average is about 1.5 / √(6 · TRIALS) = 0.004.
        for (place, made) in gradient.iter().enumerate() {
            let learns = place >= 3 * UNITS || old[place] != 0.0;
            let expected = f64::from(learns) * slope(&|other| f64::from(other == place));
            assert!(
                (made - expected).abs() < 0.015,
                "parameter {place}: {made} for {expected}"
            );
        }
        assert!(gradient.iter().filter(|slope| slope.abs() > 0.05).count() > 8);
        for (unit, column) in (0..3).flat_map(|unit| (0..3).map(move |column| (unit, column))) {
            let is_of_link = |place: usize| {
                place / UNITS == unit
                    && before
                        .rbm
                        .layout
                        .units_of(column)
                        .contains(&(place % UNITS))
            };
            let expected = slope(&|place| {
                if is_of_link(place) {
                    before.rbm.weights.get(unit, place % UNITS).into()
                } else {
                    0.0
                }
            });
            assert!(
                (of_links[[unit, column]] - expected).abs() < 0.015,
                "link {unit}, {column}"
            );
        }
    }
}

#[test]
fn a_row_with_gaps_is_judged_and_filled_by_the_cells_that_it_has() {
    let trainer = on(&with_gaps(), "");
    let (rbm, data) = (&trainer.state().rbm, &trainer.inputs().data);
    let (split, all) = (data.training_rows(), parameters(rbm));
    let nll = measure::likelihood(rbm, data, &estimate(&trainer, Estimator::Exact))
        .get(Metric::Nll)
        .unwrap();
    let truth = 5.0 / 6.0 * log_deviation(split) - log_likelihood(&all, split);
    assert!((nll - truth).abs() < 0.03, "{nll} for {truth}");

    let own = state_of(split, 1);
    let alike = || grid().filter(|state| state[2..] == own[2..]);
    let total = log_sum_exp(alike().map(|state| minus_energy(&all, &state)));
    let expected: f64 = alike()
        .map(|state| state[0] * (minus_energy(&all, &state) - total).exp())
        .sum();
    let [(0, cell)] = missing_cells::fill(rbm, split, 1, Some(1))[..] else {
        panic!("one cell is missing")
    };
    let mut filled = split.bits.blank(1);
    split
        .columns
        .as_ref()
        .unwrap()
        .set_cell(filled.row_mut(0), 0, cell);
    assert!(
        (f64::from(filled.values(0)[0]) - expected).abs() < 0.15,
        "{cell}"
    );
}

#[test]
fn exact_and_annealed_samples_have_the_models_means() {
    let trainer = on(ROWS, "");
    let (rbm, all) = (&trainer.state().rbm, parameters(&trainer.state().rbm));
    let total = log_mass(&all, |_| true) - STEP.ln();
    let mean = |unit: usize| {
        grid()
            .map(|state| state[unit] * (minus_energy(&all, &state) - total).exp())
            .sum::<f64>()
    };
    // Hidden units without links change no probability, but they put the exact sum out of reach.
    let padded = Rbm {
        weights: Grid::from_fn(30, UNITS, |unit, visible| {
            if unit < 3 {
                rbm.weights.get(unit, visible)
            } else {
                0.0
            }
        }),
        mask: Grid::full(30, 5),
        hidden_bias: Vec::from_iter(rbm.hidden_bias.iter().copied().chain([0.0; 27]))[..].into(),
        ..rbm.clone()
    };
    for (rbm, method) in [(rbm, Method::Exact), (&padded, Method::Annealing)] {
        let request = Request {
            count: 4000,
            class: None,
            temperature: 1.0,
            patience: TimeBudget::Moment,
            stream: RandomStream::new(1),
            parallel: false,
            on_progress: &|_| true,
        };
        let samples = samples::draw(rbm, None, request).unwrap();
        assert_eq!(samples.method, method);
        for (unit, sampled) in samples.rows.means().into_iter().enumerate() {
            assert!(
                (f64::from(sampled) - mean(unit)).abs() < 0.04 + 0.05 * mean(unit).abs(),
                "{method:?}, unit {unit}: {sampled} for {}",
                mean(unit)
            );
        }
    }
}

#[test]
fn every_instruction_set_trains_the_same_model_of_a_table() {
    let start = trainer(super::TABLE);
    let trained = |isa: Isa| {
        let mut trainer = Trainer::with_arithmetic(
            start.state().clone(),
            start.inputs().clone(),
            isa,
            Precision::Sampling,
        );
        train(&mut trainer, 20);
        trainer.state().clone()
    };
    let first = trained(Isa::best());
    assert!(
        Isa::available()
            .into_iter()
            .all(|isa| trained(isa) == first)
    );
}

#[test]
fn a_variance_stays_above_the_resolution_of_a_column_whose_values_repeat() {
    let rows = Vec::from_iter((0..60).map(|row| {
        format!(
            "{0},{1},p{1}",
            [0.5, 10.5, 0.5, 10.5, 1.5][row % 5],
            row % 5 % 2
        )
    }))
    .join("\n");
    let mut trainer = on(
        &format!("x,flag,label\n{rows}"),
        "train = { batch = 60, steps = 1, rate = 1 }",
    );
    let mut eager = trainer.state().clone();
    eager.rbm.visible_bias[1] = 1e5;
    trainer = Trainer::new(eager, trainer.inputs().clone());
    train(&mut trainer, 1);
    let deviation = log_deviation(trainer.inputs().data.training_rows()).exp();
    let sigma = deviation / f64::from(trainer.state().rbm.visible_bias[1]).sqrt();
    assert!((sigma - 1.0).abs() < 1e-3, "{sigma}");
}
