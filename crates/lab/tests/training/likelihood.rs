//! Chains, tempering, centering, fresh bits and the starting biases.

use ndarray::{Array1, Array2, Axis};

use super::{set, train, trainer};
use rbmscope_core::kernel::{BitRows, Grid, Matrix, log_sum_exp, plain};
use rbmscope_core::settings::Key;
use rbmscope_core::train::Trainer;

fn of_matrix(matrix: &Matrix) -> Array2<f64> {
    Array2::from_shape_fn((matrix.rows(), matrix.units()), |(row, unit)| {
        matrix.row(row)[unit].into()
    })
}

fn of_bits(bits: &BitRows) -> Array2<f64> {
    Array2::from_shape_fn((bits.len(), bits.units()), |(row, unit)| {
        bits.get(row, unit).into()
    })
}

/// Without centering both means are zero, and this is the plain update. A large model rounds its terms to 512ths.
#[test]
fn an_update_follows_its_definition_with_any_number_of_chains_centered_or_not() {
    let models = [("bas4", 16, 1e-5), ("digits", 70, 0.004)];
    for ((source, hidden, tolerance), chains, centering) in models
        .into_iter()
        .flat_map(|model| [3, 20, 150].map(|chains| (model, chains)))
        .flat_map(|(model, chains)| [false, true].map(|centering| (model, chains, centering)))
    {
        let mut trainer = trainer(&format!(
            "data.source = '{source}'\nmodel = {{ hidden = {hidden}, init_scale = 0.3 }}\nmask.pattern = 'random'\n\
             train = {{ batch = 20, rate = 0.1, steps = 1, sampler = 'pcd', chains = {chains}, centering = {centering} }}"
        ));
        train(&mut trainer, 2);
        let widen = |means: &[f32]| Array1::from_iter(means.iter().map(|&mean| f64::from(mean)));
        let mu = widen(trainer.inputs().data.visible_means()) * f64::from(centering);
        let trace = trainer.trace().unwrap();
        let nu = trace
            .after
            .hidden_mean
            .as_deref()
            .map_or(Array1::zeros(hidden), widen);
        let (x, p) = (of_matrix(&trace.x), of_matrix(&trace.p));
        let (chain_x, chain_p) = (of_bits(&trace.chain_x), of_matrix(&trace.chain_p));
        assert_eq!((x.nrows(), chain_x.nrows()), (20, chains));

        let phase =
            |p: &Array2<f64>, x: &Array2<f64>| (p - &nu).t().dot(&(x - &mu)) / x.nrows() as f64;
        let mean = |rows: &Array2<f64>| rows.mean_axis(Axis(0)).unwrap();
        let gradient = (phase(&p, &x) - phase(&chain_p, &chain_x))
            * trace.before.rbm.mask.to_array().mapv(f64::from);
        let (before, after) = (trace.before.rbm.to_f64(), trace.after.rbm.to_f64());
        let made = (&after.0 - &before.0) / 0.1;
        // The biases take up the gradient as it was rounded.
        let of_visible = mean(&x) - mean(&chain_x) - made.t().dot(&nu) - (after.1 - before.1) / 0.1;
        let of_hidden = mean(&p) - mean(&chain_p) - made.dot(&mu) - (after.2 - before.2) / 0.1;
        // The longer phase adds more rounded terms.
        let rounding = tolerance * (chains.max(20) as f64 / chains.min(20) as f64).sqrt();
        assert!(
            (made - gradient).iter().all(|error| error.abs() < rounding),
            "{source} {chains}"
        );
        assert!(
            of_visible
                .iter()
                .chain(&of_hidden)
                .all(|error| error.abs() < 1e-4),
            "{source} {chains}"
        );
    }
}

/// Nine pixels that are nearly always all off or all on, the first far more often. The chains start half in each.
/// Returns the total variation between their last states and the exact distribution.
fn distance_from_two_modes(sampler: &str) -> f64 {
    let start = trainer(&format!(
        "data.source = 'bas3'\ntrain = {{ rate = 0, batch = 16, steps = 1, chains = 400, sampler = '{sampler}' }}"
    ));
    let mut state = start.state().clone();
    state.rbm.weights = Grid::from_fn(9, 9, |_, _| 1.0);
    state.rbm.hidden_bias.fill(-4.5);
    state.rbm.visible_bias.fill(-4.7);
    let (acting, d, b) = state.rbm.to_f64();
    let states = Array2::from_shape_fn((512, 9), |(state, unit)| (state >> unit & 1) as f64);
    let minus_energy = states.dot(&d) + plain::softplus_sums(&acting, &states, &b);
    let log_z = log_sum_exp(minus_energy.clone());
    let mut gaps = minus_energy.mapv(|value| libm::exp(value - log_z));
    assert!(gaps[0] > 0.7 && gaps[511] > 0.1);

    let mut trainer = Trainer::new(state, start.inputs().clone());
    train(&mut trainer, 200);
    for _ in 0..300 {
        train(&mut trainer, 1);
        for row in trainer.state().sampler.starts().unwrap().rows() {
            gaps[row[0] as usize] -= 1.0 / (300.0 * 400.0);
        }
    }
    gaps.mapv(f64::abs).sum() / 2.0
}

#[test]
fn tempering_samples_two_distant_modes_where_gibbs_sampling_fails() {
    let (tempered, plain) = (
        distance_from_two_modes("tempering"),
        distance_from_two_modes("pcd"),
    );
    println!("total variation: {tempered:.4} with tempering, {plain:.4} without");
    assert!(tempered < 0.015 && plain > 0.2);
}

#[test]
fn chains_and_replicas_change_in_number_mid_run() {
    let mut trainer = trainer("train = { sampler = 'tempering', rate = 0.3, steps = 1 }");
    for (chains, replicas) in [(5, 10), (9, 3), (2, 2), (4, 30)] {
        set(&mut trainer, Key::Chains, chains);
        set(&mut trainer, Key::Replicas, replicas);
        train(&mut trainer, 50);
        let tempering = trainer.state().sampler.tempering().unwrap();
        assert_eq!(
            tempering.replicas(chains as usize - 1).len(),
            replicas as usize
        );
        let rates: Vec<f32> = tempering.swap_rates().flatten().collect();
        assert!(
            rates.len() + 1 == replicas as usize
                && rates.iter().all(|rate| (0.0..=1.0).contains(rate))
        );
        assert!(replicas < 30 || rates.iter().all(|&rate| rate > 0.5));
    }
}

#[test]
fn fresh_bits_differ_each_epoch_and_average_to_the_grey_pixels() {
    let on = |binarize: &str| {
        trainer(&format!(
            "data = {{ source = 'digits', rows = 1, binarize = '{binarize}' }}\nmodel.hidden = 2"
        ))
    };
    let row = |trainer: &Trainer| of_matrix(&trainer.clone().trace().unwrap().x);
    let (mut fresh, mut total) = (on("fresh"), Array2::<f64>::zeros((1, 784)));
    assert!(
        fresh.inputs().data.training_rows().bits == on("sample").inputs().data.training_rows().bits
    );
    for _ in 0..400 {
        let bits = row(&fresh);
        assert!(bits.iter().all(|&bit| bit == 0.0 || bit == 1.0));
        total += &(bits / 400.0);
        train(&mut fresh, 1);
    }
    assert!(
        (total - row(&on("none")))
            .iter()
            .all(|error| error.abs() < 0.1)
    );
}

#[test]
fn biases_from_the_data_give_each_pixel_its_smoothed_rate() {
    let start = trainer(
        "data = { source = 'digits', rows = 98, labels = true }\nmodel.bias_start = 'data'",
    );
    let counts = of_bits(&start.inputs().data.training_rows().bits).sum_axis(Axis(0));
    for (&bias, count) in start.state().rbm.visible_bias.iter().zip(counts) {
        assert!((rbmscope_core::kernel::sigmoid(bias.into()) - (count + 1.0) / 100.0).abs() < 1e-6);
    }
}
