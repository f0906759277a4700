//! The tuned trainer against the step that is written in plain code.

use ndarray::{Array1, Array2};
use rbmscope_core::kernel::{Isa, Precision};
use rbmscope_core::train::plain_step::{PlainModel, step};
use rbmscope_core::train::{Purpose, Snapshot, Trainer};

fn plain_copy(state: &Snapshot) -> PlainModel {
    let weights = state.rbm.weights.to_array().mapv(f64::from);
    let (_, visible_bias, hidden_bias) = state.rbm.to_f64();
    let strengths = state
        .scores()
        .map(|scores| scores.values.to_array().mapv(f64::from));
    PlainModel {
        mask: state.rbm.mask.to_array().mapv(f64::from),
        strengths: strengths.unwrap_or(0.0 * &weights),
        velocity: (0.0 * &weights, 0.0 * &visible_bias, 0.0 * &hidden_bias),
        chains: None,
        hidden_mean: None,
        weights,
        visible_bias,
        hidden_bias,
    }
}

fn parameters(model: &PlainModel) -> impl Iterator<Item = &f64> {
    model
        .weights
        .iter()
        .chain(&model.mask)
        .chain(&model.visible_bias)
        .chain(&model.hidden_bias)
}

#[test]
fn the_tuned_trainer_takes_the_steps_of_the_plain_code() {
    for choices in 0..16 {
        let pick = |bit: u32, options: [&'static str; 2]| options[choices >> bit & 1];
        let settings = format!(
            "model.hidden = 20\nmask = {{ pattern = 'random', rule = '{}' }}\n\
             train = {{ batch = 8, steps = 3, rate = 0.1, decay = 0.01, sampler = '{}', centering = {}, momentum = {} }}",
            pick(0, ["fixed", "ncg"]),
            pick(1, ["cd", "pcd"]),
            pick(2, ["false", "true"]),
            pick(3, ["0", "0.5"]),
        );
        let start = crate::trainer(&settings);
        let visible_mean = Array1::from_iter(
            start
                .inputs()
                .data
                .visible_means()
                .iter()
                .map(|&mean| f64::from(mean)),
        );
        for isa in Isa::available() {
            let mut tuned = Trainer::with_arithmetic(
                start.state().clone(),
                start.inputs().clone(),
                isa,
                Precision::Full,
            );
            let mut plain = plain_copy(tuned.state());
            for _ in 0..6 {
                let (batch, before) = (tuned.clone().trace().unwrap().x, tuned.state());
                let x =
                    Array2::from_shape_fn((8, 16), |(row, unit)| f64::from(batch.row(row)[unit]));
                let random = Purpose::Chains.stream(before.seed, before.rows);
                step(&mut plain, &x, &visible_mean, &before.settings, random);
                tuned.step().unwrap();
            }
            let tuned = plain_copy(tuned.state());
            let gaps = parameters(&plain)
                .zip(parameters(&tuned))
                .map(|(a, b)| (a - b).abs());
            let largest = gaps.fold(0.0, f64::max);
            assert!(
                largest < 1e-5,
                "{largest} on {} with\n{settings}",
                isa.name()
            );
            assert_eq!(
                tuned.mask != plain_copy(start.state()).mask,
                choices & 1 == 1
            );
        }
    }
}
