//! The numeric core on real data. These tests are here because they read experiment files and data sets.

use std::sync::Arc;

use ndarray::{Array1, Array2, Axis};

mod arithmetic;
mod formulas;
mod likelihood;
mod metrics;
mod objectives;
mod pixel_maps;
mod plain_step;
mod prune;
mod regrowth;
mod small_models;
mod tables;

use rbmscope_core::kernel::{Grid, log_sum_exp, plain};
use rbmscope_core::settings::{Edit, Key, Overrides};
use rbmscope_core::train::*;
use rbmscope_lab::experiment::{Experiment, Plan};

fn trainer(settings: &str) -> Trainer {
    let experiment = Experiment::parse(&format!("format = 1\n{settings}")).unwrap();
    let inputs = Inputs::new(Arc::new(
        rbmscope_data::load(&experiment.shared_settings(), &|_| true).unwrap(),
    ));
    let plan = Plan::of(&experiment, &inputs).unwrap().remove(0);
    Trainer::new(Snapshot::start(&plan.start, &inputs, 0), inputs)
}

fn train(trainer: &mut Trainer, batches: usize) {
    (0..batches).for_each(|_| trainer.step().unwrap());
}

fn set(trainer: &mut Trainer, key: Key, value: impl Into<toml::Value>) {
    trainer.apply(&Overrides::of(key, value).unwrap().into());
}

fn log_likelihood(
    data: &Array2<f64>,
    acting: &Array2<f64>,
    d: &Array1<f64>,
    b: &Array1<f64>,
) -> f64 {
    let minus_energy = |rows: &Array2<f64>| rows.dot(d) + plain::softplus_sums(acting, rows, b);
    let states = Array2::from_shape_fn((1 << d.len(), d.len()), |(state, unit)| {
        (state >> unit & 1) as f64
    });
    minus_energy(data).mean_axis(Axis(0)).unwrap()[()] - log_sum_exp(minus_energy(&states))
}

/// Long chains make CD's step the true gradient on average, so the real trainer is averaged over
/// many seeds of its chains and held to finite differences of the exact likelihood.
#[test]
fn weight_and_link_gradients_agree_with_finite_differences() {
    const TRIALS: u64 = 20_000;
    const RATE: f64 = 0.01;
    let start = trainer(
        "data.source = 'bas2'\nmodel = { hidden = 3, init_scale = 2.0 }\ntrain = { batch = 8, steps = 20, rate = 0.01 }\n\
         mask = { pattern = 'line', neighbors = 3, rule = 'ncg', rate = 0.01 }",
    );
    let (mut before, inputs) = (start.state().clone(), start.inputs());
    let mask = before.rbm.mask.to_array().mapv(f64::from);
    before.start_rule(
        inputs,
        Some(&Grid::from_array(
            mask.mapv(|a| 0.25 + 0.5 * a as f32).view(),
        )),
    );
    let values = |state: &Snapshot| {
        [&state.rbm.weights, state.scores().unwrap().values]
            .map(|grid| grid.to_array().mapv(f64::from))
    };
    let [weights, strength] = values(&before);
    let (mut weight_gradient, mut link_gradient) =
        (Array2::<f64>::zeros((3, 4)), Array2::<f64>::zeros((3, 4)));
    for seed in 0..TRIALS {
        let mut trial = Trainer::new(
            Snapshot {
                seed,
                ..before.clone()
            },
            inputs.clone(),
        );
        trial.step().unwrap();
        let [new_weights, new_strength] = values(trial.state());
        weight_gradient += &((new_weights - &weights) / (RATE * TRIALS as f64));
        link_gradient += &((new_strength - &strength) / (RATE * TRIALS as f64));
    }

    let data = Array2::from_shape_fn((8, 4), |(row, pixel)| {
        f64::from(inputs.data.training_rows().bits.get(row, pixel))
    });
    let (_, d, b) = before.rbm.to_f64();
    let slope = |moved: &Array2<f64>, fixed: &Array2<f64>, link: (usize, usize)| {
        let at = |step: f64| {
            let mut moved = moved.clone();
            moved[link] += step;
            log_likelihood(&data, &(moved * fixed), &d, &b)
        };
        (at(1e-5) - at(-1e-5)) / 2e-5
    };
    for (link, _) in mask.indexed_iter() {
        // The standard error of the average is at most 0.5 / √(8 · TRIALS) = 0.00125, times the weight for a link.
        assert!(
            (weight_gradient[link] - slope(&weights, &mask, link)).abs() < 0.004,
            "weight {link:?}"
        );
        assert!(
            (link_gradient[link] - slope(&mask, &weights, link)).abs() < 0.008,
            "link {link:?}"
        );
    }
    assert!(
        link_gradient
            .iter()
            .zip(&mask)
            .any(|(gradient, &present)| present == 0.0 && gradient.abs() > 0.03)
    );
}

const RICH: &str = "data = { source = 'digits', rows = 230, labels = true, binarize = 'none' }\n\
    model = { hidden = 70, label_units = 'softmax' }\nmask = { pattern = 'random', rule = 'ncg', hysteresis = 0.1 }\n\
    train = { batch = 50, steps = 2, rate = 0.1, sampler = 'pcd', momentum = 0.5, decay = 0.001 }";

const BUDGET: &str = "epochs = 6\nmask = { rule = 'budget', budget = 0.3 }\nregularize.beta = 'auto'\n\
    train = { rate = 0.1, average = 5.5, schedule = 'cosine' }";

const TEMPERED: &str = "data = { source = 'digits', rows = 230, binarize = 'fresh' }\nmodel.hidden = 70\n\
    mask.rule = 'rigl'\ntrain = { batch = 50, steps = 3, sampler = 'tempering', chains = 7, replicas = 4, centering = true }";

const HYBRID: &str = "data = { source = 'digits', rows = 230, labels = true }\nmodel.hidden = 130\nmask.rule = 'set'\n\
    train = { batch = 50, steps = 1, sampler = 'pcd', chains = 2, objective = 'hybrid', centering = true }";

const TABLE: &str = "data = { source = 'penguins', labels = true }\nmodel = { hidden = 70, init_scale = 0.3 }\n\
    mask = { pattern = 'data', neighbors = 3, rule = 'ncg' }\ntrain = { batch = 150, steps = 2, sampler = 'pcd', centering = true }";

#[test]
fn a_snapshot_is_a_complete_checkpoint() {
    for settings in ["mask.rule = 'ncg'", RICH, BUDGET, TEMPERED, HYBRID, TABLE] {
        let mut original = trainer(settings);
        train(&mut original, 7);
        let mut resumed = Trainer::new(original.state().clone(), original.inputs().clone());
        train(&mut original, 9);
        train(&mut resumed, 9);
        assert!(original.state() == resumed.state());
    }
}

#[test]
fn threads_do_not_change_the_result() {
    for settings in [
        RICH,
        TEMPERED,
        HYBRID,
        TABLE,
        "data.source = 'digits'\nmodel.hidden = 130\ntrain.batch = 20",
    ] {
        let (mut alone, mut shared) = (trainer(settings), trainer(settings));
        for batch in 0..12 {
            alone.step().unwrap();
            shared.step_with(2 + batch % 3, Timer::default()).unwrap();
        }
        assert!(alone.state() == shared.state());
    }
}

#[test]
fn arms_with_one_seed_share_their_start_and_absent_links_keep_it() {
    let (dense, mut sparse) = (
        trainer(""),
        trainer("mask.pattern = 'spiral'\ntrain = { momentum = 0.5, decay = 0.1 }"),
    );
    train(&mut sparse, 7);
    let (start, rbm) = (&dense.state().rbm, &sparse.state().rbm);
    assert_eq!(sparse.state().rows, 32);
    for ((unit, pixel), present) in rbm.mask.to_array().indexed_iter() {
        assert_eq!(
            rbm.weights.get(unit, pixel) != start.weights.get(unit, pixel),
            *present
        );
    }
}

#[test]
fn ncg_switches_on_and_off_without_a_jump() {
    let mut trainer = trainer("mask.pattern = 'line'\ntrain.rate = 0.1");
    let line = trainer.state().rbm.mask.clone();
    set(&mut trainer, Key::Rule, "ncg");
    assert!(trainer.state().rbm.mask == line);
    train(&mut trainer, 300);
    let (learned, switches) = (trainer.state().rbm.mask.clone(), trainer.take_switches());
    assert!(learned != line);
    assert_eq!(
        u64::from(learned.degrees(16).iter().sum::<u32>()),
        128 + switches.added - switches.removed
    );
    set(&mut trainer, Key::Rule, "fixed");
    train(&mut trainer, 300);
    assert!(trainer.state().rbm.mask == learned);
    set(&mut trainer, Key::Pattern, "line");
    assert!(trainer.state().rbm.mask == line);
}

#[test]
fn painted_links_survive_the_next_batch_of_ncg() {
    let mut trainer = trainer("mask = { pattern = 'line', rule = 'ncg' }");
    trainer.apply(&Edit {
        add: vec![[0, 12]],
        remove: vec![[0, 0]],
        ..Edit::default()
    });
    train(&mut trainer, 1);
    let state = trainer.state();
    assert_eq!(
        (
            state.rbm.mask.get(0, 12),
            state.rbm.mask.get(0, 0),
            state.flips(0, 12)
        ),
        (true, false, 1)
    );
}

#[test]
fn bayesian_regularization_is_a_scaled_gradient_and_a_decay() {
    let mut regularized = trainer("train.rate = 0.2\nregularize = { alpha = 0.5, beta = 8.0 }");
    let mut decayed = trainer("train = { rate = 0.1, decay = 0.125 }");
    train(&mut regularized, 20);
    train(&mut decayed, 20);
    assert!(regularized.state().rbm == decayed.state().rbm);
}

#[test]
fn a_runaway_is_reported() {
    let mut trainer = trainer("train = { rate = 10.0, decay = 1.0 }");
    assert_eq!((0..100).try_for_each(|_| trainer.step()), Err(Diverged));
}

fn links(trainer: &Trainer) -> u32 {
    trainer.state().rbm.degrees().iter().sum()
}

#[test]
fn a_budget_thins_gradually_and_ends_exact_however_short_the_run() {
    for epochs in [1, 3, 200] {
        let mut trainer = trainer(&format!(
            "epochs = {epochs}\nmask = {{ rule = 'budget', budget = 0.3 }}"
        ));
        let mut counts = vec![links(&trainer)];
        for _ in 0..7 * epochs {
            train(&mut trainer, 1);
            counts.push(links(&trainer));
        }
        assert_eq!((counts[0], counts[7 * epochs]), (256, 77));
        assert!(
            counts.is_sorted_by(|a, b| a >= b)
                && counts.iter().any(|count| (100..230).contains(count))
        );
    }
}

#[test]
fn a_budget_moves_both_ways_at_once_and_keeps_the_mean_inputs() {
    let mut trainer = trainer("mask.rule = 'budget'\ntrain.rate = 0.1");
    train(&mut trainer, 100);
    let mean_inputs = |trainer: &Trainer| {
        let (acting, _, b) = trainer.state().rbm.to_f64();
        0.5 * acting.sum_axis(Axis(1)) + b
    };
    let before = mean_inputs(&trainer);
    for (budget, expected) in [(0.125, 32), (0.75, 192), (0.0, 0), (1.0, 256)] {
        set(&mut trainer, Key::Budget, budget);
        assert_eq!(links(&trainer), expected);
        assert!(
            (mean_inputs(&trainer) - &before)
                .iter()
                .all(|shift| shift.abs() < 1e-4)
        );
    }
}

#[test]
fn painted_links_survive_the_next_choice_of_a_budget() {
    let mut trainer = trainer("epochs = 10\nmask.rule = 'budget'");
    set(&mut trainer, Key::Budget, 0.5);
    let find = |present: bool| {
        (0..16)
            .find(|&pixel| trainer.state().rbm.mask.get(0, pixel) == present)
            .unwrap()
    };
    let (absent, present) = (find(false), find(true));
    trainer.apply(&Edit {
        add: vec![[0, absent]],
        remove: vec![[0, present]],
        ..Edit::default()
    });
    train(&mut trainer, 3);
    assert!(trainer.state().rbm.mask.get(0, absent) && !trainer.state().rbm.mask.get(0, present));
}

#[test]
fn a_run_ends_with_the_mean_of_its_last_epochs() {
    let (mut plain, mut averaged) = (
        trainer("epochs = 3"),
        trainer("epochs = 3\ntrain.average = 2"),
    );
    train(&mut plain, 7);
    let mut total = Array2::<f32>::zeros((16, 16));
    for _ in 0..14 {
        train(&mut plain, 1);
        total += &plain.state().rbm.weights.to_array();
    }
    train(&mut averaged, 21);
    assert!(
        (averaged.state().rbm.weights.to_array() - total / 14.0)
            .iter()
            .all(|error| error.abs() < 1e-6)
    );
    assert!(averaged.state().rbm != plain.state().rbm);
}

#[test]
fn schedules_scale_both_rates() {
    let rule_at_half = |settings: &str| {
        let mut trainer = trainer(&format!(
            "epochs = 2\nmask.rule = 'ncg'\ntrain.rate = 0.1\n{settings}"
        ));
        train(&mut trainer, 7);
        let trace = trainer.trace().unwrap();
        [
            trace.rates.rate,
            trace.before.settings.rates_at(trace.progress).1 as f32,
        ]
        .map(|rate| (rate * 1e4).round() / 1e4)
    };
    assert_eq!(
        rule_at_half("train.schedule = 'linear'\ntrain.final_share = 0.2"),
        [0.06, 0.3]
    );
    assert_eq!(
        rule_at_half("train.schedule = 'exponential'\nmask.rate = 1"),
        [0.01, 1.0]
    );
    assert_eq!(
        rule_at_half("mask.schedule = 'cosine'\nmask.final_share = 0"),
        [0.1, 0.25]
    );
}

#[test]
fn an_automatic_beta_grows_as_data_gets_scarce_and_never_sees_the_test_rows() {
    let chosen = |rows: usize, test_rows: usize| {
        let mut trainer = trainer(&format!(
            "epochs = {}\ndata = {{ source = 'digits', rows = {rows}, test_rows = {test_rows} }}\nregularize.beta = 'auto'\n\
model = {{ hidden = 14, init_scale = 0.01 }}\ntrain = {{ batch = 20, rate = 0.05, steps = 1 }}",
            40_000 / rows
        ));
        train(&mut trainer, 1100);
        trainer.state().beta()
    };
    let scarce = chosen(100, 1000);
    assert!(scarce > 3.0 * chosen(2000, 1000) && scarce == chosen(100, 5));
}

#[test]
fn a_trace_holds_the_numbers_that_made_the_update() {
    let mut trainer = trainer(
        "mask = { pattern = 'random', rule = 'ncg', rate = 0.5 }\ntrain = { rate = 0.1, steps = 3 }",
    );
    train(&mut trainer, 5);
    let trace = trainer.clone().trace().unwrap();
    train(&mut trainer, 1);
    assert!(trace.after == *trainer.state() && trace.steps.len() == 3 && trace.rows() == 5);
    for ((unit, pixel), &present) in trace.before.rbm.mask.to_array().indexed_iter() {
        let (gradient, weight) = (
            trace.gradient(unit, pixel),
            trace.before.rbm.weights.get(unit, pixel),
        );
        assert!(
            (trace.weight_change(unit, pixel) - 0.1 * gradient * f32::from(present)).abs() < 1e-6
        );
        let strength = trace.before.scores().unwrap().values.get(unit, pixel);
        assert!(
            (strength + trace.score_change(unit, pixel)
                - (strength + 0.5 * gradient * weight).clamp(0.0, 1.0))
            .abs()
                < 1e-6
        );
    }
}
