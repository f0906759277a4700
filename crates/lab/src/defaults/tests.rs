//! What is chosen, on data whose right answer is known.

use std::sync::{Arc, Mutex};

use ndarray::Array2;

use super::*;
use crate::experiment::presets::PRESETS;
use crate::{runner, store};
use rbmscope_core::dataset::Part;
use rbmscope_core::kernel::RandomStream;
use rbmscope_core::measure::Metric;
use rbmscope_data::Source;

/// Each column is a noisy copy of one of two coins. With `noise` at a half, the columns are independent.
fn rows(count: usize, columns: usize, noise: f64) -> Array2<f32> {
    let stream = RandomStream::new(7);
    Array2::from_shape_fn((count, columns), |(row, column)| {
        let coin = stream.branch(0).uniform(row, column % 2) < 0.5;
        f32::from(coin != (stream.branch(1).uniform(row, column) < noise))
    })
}

fn chosen(text: &str, rows: &Array2<f32>, threads: usize) -> (Record, Vec<Trial>) {
    let text = format!("format = 2\ndata.source = 'rows.npz'\n{text}");
    let experiment = Experiment::parse(&text).unwrap();
    let source = Source::of_rows(rows.view(), None, &experiment.shared_settings()).unwrap();
    let settings =
        crate::defaults::data::with_defaults(&source, &experiment, experiment.shared_settings());
    let inputs = Inputs::new(Arc::new(source.prepare(&settings).unwrap()));
    let trials = Mutex::new(Vec::new());
    let watcher = Watcher {
        tried: &|trial| trials.lock().unwrap().push(trial.clone()),
        ..Watcher::NOBODY
    };
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .build()
        .unwrap();
    let record = pool.install(|| start(experiment, inputs, watcher)).unwrap();
    (record, trials.into_inner().unwrap())
}

/// The run's last NLL on the validation rows, and that of independent columns.
fn held_out_nll(record: Record) -> (f64, f64) {
    let record = runner::finish(record, 1).unwrap();
    let last = record.point_at(0, Metric::NllValidation, u64::MAX).unwrap();
    let simple = record.simple_models(Metric::NllValidation)[0];
    (last.spread.mean, simple.value)
}

#[test]
fn the_chosen_settings_find_the_structure() {
    let (record, _) = chosen("", &rows(1000, 8, 0.1), 2);
    assert_eq!(record.judged_on(), Part::Validation);
    let held_out = &record.inputs.data.validation.as_ref().unwrap().bits;
    let true_nll = |row: usize, coin: usize| {
        let columns = (coin..8).step_by(2);
        let on = columns.filter(|&column| held_out.get(row, column)).count() as i32;
        let chance = |agreeing: i32| 0.9_f64.powi(agreeing) * 0.1_f64.powi(4 - agreeing);
        -(0.5 * chance(on) + 0.5 * chance(4 - on)).ln()
    };
    let total: f64 = (0..held_out.len())
        .map(|row| true_nll(row, 0) + true_nll(row, 1))
        .sum();
    let truth = total / held_out.len() as f64;
    let (nll, independent) = held_out_nll(record);

    assert!(
        nll < truth + 0.1 && independent > truth + 1.0,
        "{nll}, {truth}, {independent}"
    );
}

#[test]
fn the_rows_of_the_verdict_play_no_part_in_the_choice() {
    let (record, _) = chosen("epochs = 0", &rows(1000, 8, 0.1), 2);
    let data = &record.inputs.data;
    let scores = |trials: &[Trial]| Vec::from_iter(trials.iter().map(|trial| trial.held_out_nll));
    let run = |validation, test| {
        let (mut other, trials) = (
            data.holding_out(&Vec::from_iter(0..200)),
            Mutex::new(Vec::new()),
        );
        (other.validation, other.test) = (validation, test);
        let watcher = Watcher {
            tried: &|trial| trials.lock().unwrap().push(trial.clone()),
            ..Watcher::NOBODY
        };
        let experiment = Experiment::parse("format = 2\ndata.source = 'rows.npz'").unwrap();
        let record = start(experiment, Inputs::new(Arc::new(other)), watcher).unwrap();
        (record, trials.into_inner().unwrap())
    };
    let part = |from: u32| {
        data.holding_out(&Vec::from_iter(from..from + 100))
            .validation
    };
    assert_eq!(
        scores(&run(part(0), None).1),
        scores(&run(part(100), None).1)
    );

    // With test rows for the verdict, the trials use the validation rows, and the run repeats the best trial.
    let (record, trials) = run(part(0), part(100));
    let best = trials
        .iter()
        .rfind(|of| of.outcome == Outcome::BestSoFar)
        .unwrap();
    assert!((held_out_nll(record).0 - best.held_out_nll.unwrap()).abs() < 1e-9);
}

#[test]
fn noise_is_not_memorised() {
    let (record, trials) = chosen("", &rows(60, 14, 0.5), 2);
    assert!(
        trials
            .iter()
            .any(|trial| trial.outcome == Outcome::Overfits)
    );
    let (nll, independent) = held_out_nll(record);
    assert!(nll < 1.01 * independent, "{nll}, {independent}");
}

#[test]
fn given_settings_stay_and_threads_change_nothing() {
    let text = "epochs = 6\ntrain.steps = 2\n[[arm]]\nid = 'a'\n[[arm]]\nmask.rule = 'ncg'\n\
                [[arm]]\nid = 'b'\ntrain.rate = 0.001";
    let [(one, trials), (three, _)] =
        [1, 3].map(|threads| chosen(text, &rows(300, 8, 0.1), threads));
    assert!(one.experiment == three.experiment);
    assert!(
        trials
            .iter()
            .all(|trial| trial.settings.starts_with("epochs 6, PCD-2,"))
    );
    let [a, ncg, b] = [0, 1, 2].map(|arm| &one.plans[arm].start);
    assert!(a.rate > 0.1 && b.rate == 0.001 && a.decay == b.decay);
    assert!(one.experiment.arms[1].overrides.is_chosen(Key::InitScale) && ncg.epochs == 6.0);

    let saved = Experiment::parse(&one.experiment.to_string()).unwrap();
    assert!(!saved.needs_trials() && saved.shared.is_chosen(Key::Rate));
    assert!(Record::new(saved, one.inputs.clone()).unwrap().plans == one.plans);
}

#[test]
fn a_given_value_wins_over_chosen_ones_and_other_data_is_chosen_for_anew() {
    let text = "epochs = 2\n[[arm]]\nid = 'a'\n[[arm]]\nmask.rule = 'ncg'";
    let mut experiment = Arc::unwrap_or_clone(chosen(text, &rows(50, 4, 0.1), 1).0.experiment);
    experiment.set("model.init_scale=0.7").unwrap();
    assert!(
        experiment.arms[1].overrides.get(Key::InitScale).is_none() && !experiment.needs_trials()
    );
    experiment.set("data.source=other.csv").unwrap();
    assert!(experiment.needs_trials() && experiment.choices().is_empty());
    assert_eq!(experiment.shared_settings().init_scale, 0.7);
}

#[test]
fn a_preset_states_all_its_settings() {
    for variant in PRESETS.iter().flat_map(|preset| preset.variants()) {
        if variant.on_digits || !variant.preset.needs_mnist() {
            let experiment = variant.experiment();
            let inputs = store::load_inputs(&experiment, None, &|_| true).unwrap();
            let record = start(experiment, inputs, Watcher::NOBODY).unwrap();
            assert!(!record.experiment.has_choices(), "{}", variant.name());
        }
    }
}

#[test]
fn trials_can_be_cancelled() {
    let experiment = Experiment::parse("format = 2").unwrap();
    let inputs = store::load_inputs(&experiment, None, &|_| true).unwrap();
    let impatient = Watcher {
        on_progress: &|_| false,
        ..Watcher::NOBODY
    };
    let outcome = start(experiment, inputs, impatient);
    assert!(matches!(outcome, Err(StartError::Cancelled)));
}
