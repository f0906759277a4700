//! Holds the default samples to the exact chance of every visible unit. docs/findings/checks.md has the figures.

use rbmscope_core::kernel::RandomStream;
use rbmscope_core::measure::samples::{Method, Request, TimeBudget, draw};
use rbmscope_core::rbm::Rbm;

use crate::MODEL_SEED;
use crate::models::{self, Case, dense, exact};

const COUNT: usize = 1000;
/// Standard deviations. Among some thousands of units, chance alone reaches about 4.
const NOISE: f64 = 4.5;

/// Raising a unit's bias by ln 2 doubles the weight of the states in which it is on, so Z grows by its chance.
fn chances(rbm: &Rbm) -> Vec<f64> {
    let before = exact(rbm);
    let chance = |pixel: usize| {
        let mut raised = rbm.clone();
        raised.visible_bias[pixel] += 2_f32.ln();
        (exact(&raised) - before).exp_m1().clamp(0.0, 1.0)
    };
    (0..rbm.visible()).map(chance).collect()
}

/// With unlinked units added to both layers, so that neither can be summed over and annealing must be used.
fn padded(rbm: &Rbm) -> Rbm {
    let pad = |bias: &[f32]| [bias, &vec![0.0; 26_usize.saturating_sub(bias.len())]].concat();
    dense(
        &pad(&rbm.visible_bias),
        &pad(&rbm.hidden_bias),
        |unit, pixel| {
            let is_own = unit < rbm.hidden() && pixel < rbm.visible();
            if is_own { rbm.acting(unit, pixel) } else { 0.0 }
        },
    )
}

/// Returns how many of the draws were called reliable, and how many there were.
fn check(case: &Case) -> [usize; 2] {
    let chances = chances(&case.rbm);
    let models = [case.rbm.clone(), padded(&case.rbm)];
    let mut reliable = 0;
    for (place, rbm) in models.iter().enumerate() {
        let request = Request {
            count: COUNT,
            class: None,
            temperature: 1.0,
            patience: TimeBudget::Minutes,
            stream: RandomStream::new(11),
            parallel: true,
            on_progress: &|_| true,
        };
        let samples = draw(rbm, None, request).unwrap();
        assert_eq!(samples.method == Method::Exact, place == 0);
        let deviations = |(unit, chance): (usize, &f64)| {
            let on = (0..COUNT)
                .filter(|&row| samples.rows.get(row, unit))
                .count();
            // The added 1 allows for the skew of the count of a unit that is hardly ever on.
            let variance = COUNT as f64 * chance * (1.0 - chance) + 1.0;
            (on as f64 - COUNT as f64 * chance).abs() / variance.sqrt()
        };
        let worst = chances
            .iter()
            .enumerate()
            .map(deviations)
            .fold(0.0, f64::max);
        println!(
            "{:<46} {:?}: at most {worst:.1} deviations, doubt {:?}",
            case.name, samples.method, samples.doubt
        );
        assert!(samples.doubt.is_some() || worst < NOISE, "{}", case.name);
        reliable += usize::from(samples.doubt.is_none());
    }
    [reliable, models.len()]
}

#[test]
#[ignore = "takes a few minutes"]
fn default_samples_are_within_sampling_noise() {
    let cases = models::small(MODEL_SEED);
    let counts: Vec<[usize; 2]> = cases.iter().map(check).collect();
    let [reliable, all] = [0, 1].map(|side| counts.iter().map(|of| of[side]).sum::<usize>());
    println!("{reliable} of {all} draws are called reliable");
    assert!(5 * reliable >= 4 * all);
}
