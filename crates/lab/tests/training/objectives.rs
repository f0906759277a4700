//! The discriminative and the hybrid gradient, against finite differences of their objectives.

use ndarray::{Array1, Array2, s};

use super::{log_likelihood, trainer};
use rbmscope_core::kernel::{log_sum_exp, plain};
use rbmscope_core::train::{Snapshot, Trainer};

const PIXELS: usize = 4;
const CLASSES: usize = 3;
const RATE: f64 = 0.5;
const BINARY: &str = "0,1,1,0,a\n1,1,0,0,b\n0,0,0,1,c\n1,0,1,1,a\n0,1,0,1,b";
const GREY: &str = "0,0.9,1,0.2,a\n1,0.5,0,0,b\n0.1,0,0,1,c\n0.7,0,1,0.4,a\n0,1,0.3,1,b";

/// One batch has all the rows.
fn on(rows: &str, train: &str) -> Trainer {
    let place = tempfile::tempdir().unwrap();
    let file = place.path().join("rows.csv");
    std::fs::write(&file, format!("p,q,r,s,label\n{rows}")).unwrap();
    trainer(&format!(
        "data = {{ source = '{}', labels = true, binarize = 'none', columns = {{ '*' = 'grey' }} }}\nmodel = {{ hidden = 3, init_scale = 1.5, bias_start = 'data' }}\n\
         mask = {{ pattern = 'line', neighbors = 3 }}\ntrain = {{ batch = 5, rate = {RATE}, {train} }}",
        file.display()
    ))
}

/// The acting weights row by row, then the visible and the hidden biases.
fn parameters(state: &Snapshot) -> Array1<f64> {
    let (acting, d, b) = state.rbm.to_f64();
    acting.iter().chain(&d).chain(&b).copied().collect()
}

/// `mean ln P(y|x) + share · mean ln P(x, y)`.
fn objective(rows: &Array2<f64>, parameters: &Array1<f64>, share: f64) -> f64 {
    let visible = PIXELS + CLASSES;
    let acting = Array2::from_shape_fn((3, visible), |(unit, pixel)| {
        parameters[unit * visible + pixel]
    });
    let d = parameters.slice(s![3 * visible..4 * visible]).to_owned();
    let b = parameters.slice(s![4 * visible..]).to_owned();
    let minus_energy = |rows: &Array2<f64>| rows.dot(&d) + plain::softplus_sums(&acting, rows, &b);
    let of_row = |row: usize| {
        let with_each_label =
            Array2::from_shape_fn((CLASSES, visible), |(class, unit)| match unit {
                ..PIXELS => rows[[row, unit]],
                _ => f64::from(unit - PIXELS == class),
            });
        minus_energy(rows)[row] - log_sum_exp(minus_energy(&with_each_label))
    };
    (0..rows.nrows()).map(of_row).sum::<f64>() / rows.nrows() as f64
        + share * log_likelihood(rows, &acting, &d, &b)
}

/// Holds the trainer's step, averaged over this many seeds of its chains, to the objective's slopes.
fn check(start: &Trainer, share: f64, seeds: u64, tolerance: f64) {
    let (state, data) = (start.state(), start.inputs().data.training_rows());
    let before = parameters(state);
    let mut gradient = Array1::<f64>::zeros(before.len());
    for seed in 0..seeds {
        let mut trial = Trainer::new(
            Snapshot {
                seed,
                ..state.clone()
            },
            start.inputs().clone(),
        );
        trial.step().unwrap();
        gradient += &((parameters(trial.state()) - &before) / (RATE * seeds as f64));
    }
    let mut rows = Array2::<f32>::zeros((data.len(), PIXELS + CLASSES));
    for (row, mut values) in rows.rows_mut().into_iter().enumerate() {
        data.write_row(row, values.as_slice_mut().unwrap());
    }
    let (rows, mask) = (rows.mapv(f64::from), state.rbm.mask.to_array());
    for (place, &made) in gradient.indexed_iter() {
        let at = |step: f64| {
            let mut moved = before.clone();
            moved[place] += step;
            objective(&rows, &moved, share)
        };
        let learns = mask.iter().nth(place).is_none_or(|&present| present);
        let slope = f64::from(learns) * (at(1e-5) - at(-1e-5)) / 2e-5;
        assert!(
            (made - slope).abs() < tolerance,
            "parameter {place}: {made} for {slope}"
        );
    }
    assert!(
        gradient
            .iter()
            .filter(|slope| slope.abs() > 3.0 * tolerance)
            .count()
            > 8
    );
}

#[test]
fn the_discriminative_gradient_agrees_with_finite_differences() {
    for rows in [BINARY, GREY] {
        check(&on(rows, "objective = 'discriminative'"), 0.0, 1, 1e-5);
    }
}

/// The standard error is at most 0.5 · 0.5 / √(chains · seeds), which is 0.0008.
#[test]
fn the_hybrid_gradient_agrees_with_finite_differences() {
    let hybrid = "objective = 'hybrid', generative_share = 0.5, steps = 20";
    check(&on(BINARY, hybrid), 0.5, 20_000, 0.003);
    check(
        &on(GREY, &format!("{hybrid}, sampler = 'pcd', chains = 100")),
        0.5,
        1000,
        0.003,
    );
}

#[test]
fn a_trace_holds_the_terms_of_every_objective() {
    for train in [
        "objective = 'discriminative'",
        "objective = 'hybrid', generative_share = 0.5, centering = true",
    ] {
        let trace = on(GREY, train).trace().unwrap();
        assert_eq!(trace.after.is_discriminative, trace.steps.is_empty());
        for (unit, pixel) in (0..3).flat_map(|unit| (0..PIXELS).map(move |pixel| (unit, pixel))) {
            let step = RATE as f32
                * trace.gradient(unit, pixel)
                * f32::from(trace.before.rbm.mask.get(unit, pixel));
            assert!(
                (trace.weight_change(unit, pixel) - step).abs() < 1e-5,
                "{train}"
            );
        }
    }
}
