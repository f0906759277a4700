//! Where 16 bits could go wrong: overflow, rare events and tiny values.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::super::coarse_inputs::INPUT_STEPS;
use super::super::coarse_sigmoid::{MARGIN, coarse_sigmoid, coarse_sigmoids};
use super::super::lanes::Line;
use super::super::shorts::{SHORTS, Shorts};
use super::super::*;

fn tables(isa: Isa, weights: &Grid) -> Tables {
    let mask = Mask::full(weights.hidden(), weights.visible());
    Tables::new(isa, weights, &mask, Precision::Sampling)
}

/// The first unit's sum in each layer, when the whole other layer is on.
fn sums_with_all_on(tables: &Tables, hidden: usize, visible: usize) -> [f32; 2] {
    let mut chains = Chains::new(BitRows::zeros(1, visible), hidden);
    chains.visible.states = BitRows::from_fn(1, visible, |_, _| true);
    chains.hidden.states = BitRows::from_fn(1, hidden, |_, _| true);
    chains.update_hidden_sums(tables);
    chains.update_visible_sums(tables);
    [chains.hidden.sums.row(0)[0], chains.visible.sums.row(0)[0]]
}

#[test]
fn the_coarse_sigmoid_is_within_its_margin_for_every_input() {
    for isa in Isa::available() {
        for first in (i16::MIN..=i16::MAX).step_by(SHORTS) {
            let inputs: [i16; SHORTS] = std::array::from_fn(|lane| first + lane as i16);
            let chances = dispatch!(isa.0, simd => coarse_sigmoid(simd, Shorts::load_array(simd, inputs)).to_array());
            let mut line: [Line; 1] = bytemuck::cast(inputs);
            dispatch!(isa.0, simd => coarse_sigmoids(simd, &mut line));
            let of_line: [i16; SHORTS] = bytemuck::cast(line);
            for (input, chance) in inputs
                .into_iter()
                .cycle()
                .zip(chances.into_iter().chain(of_line))
            {
                // Inputs are within one step, and the largest stand for all beyond them.
                let ends = match f64::from(input) {
                    far if far.abs() > 24_000.0 => [far - far.signum(), far * 1e9],
                    near => [near - 1.0, near + 1.0],
                };
                for end in ends {
                    let truth = 65_536.0 * sigmoid(end / f64::from(INPUT_STEPS)) - 32_768.0;
                    assert!(
                        (truth - f64::from(chance)).abs() < f64::from(MARGIN - 1),
                        "at {input}"
                    );
                }
            }
        }
    }
}

#[test]
fn events_rarer_than_a_16_bit_draw_come_at_their_rate() {
    const UNITS: usize = 1000;
    const DRAWS: usize = 200_000_000;
    for input in [-13.0, 13.0] {
        let bias = Vector::from(&[input; UNITS][..]);
        let (sums, mut states) = (Matrix::zeros(100, UNITS), BitRows::zeros(100, UNITS));
        let mut on = 0;
        for round in 0..DRAWS / UNITS / 100 {
            let draw = Activation::new(Isa::best(), &bias).draw(RandomStream::new(round as u64), 0);
            draw.sample(&sums, &mut states);
            on += states
                .words()
                .iter()
                .map(|word| word.count_ones() as usize)
                .sum::<usize>();
        }
        // 452 are expected, where one draw in 65,536 would be 3,052.
        let (rare, expected) = (on.min(DRAWS - on) as f64, DRAWS as f64 * sigmoid(-13.0));
        assert!((rare - expected).abs() < 4.0 * expected.sqrt(), "{rare}");
    }
}

#[test]
fn no_sum_overflows_at_any_size_of_weights() {
    let (mut rounded, mut unrounded) = (0, 0);
    for (hidden, visible) in [(1024, 9), (9, 1024), (2500, 70), (70, 2500)] {
        for weight in (-40..40).map(|k| k as f32 * 0.0157) {
            let weights = Grid::from_fn(hidden, visible, |_, _| weight);
            let tables = tables(Isa::best(), &weights);
            *if tables.step().is_some() {
                &mut rounded
            } else {
                &mut unrounded
            } += 1;
            let sums = sums_with_all_on(&tables, hidden, visible);
            for (sum, terms) in sums.into_iter().zip([visible, hidden]) {
                let truth = weight * terms as f32;
                assert!((sum - truth).abs() < 0.1, "{sum} for {truth}");
            }
        }
    }
    assert!(rounded > 100 && unrounded > 10);
}

#[test]
fn weights_far_below_the_step_still_add_up() {
    let weights = Grid::from_fn(640, 640, |unit, pixel| {
        if unit == 9 && pixel == 9 {
            200.0
        } else {
            0.001
        }
    });
    let tables = tables(Isa::best(), &weights);
    assert_eq!(tables.step(), Some(1.0 / 128.0));
    for sum in sums_with_all_on(&tables, 640, 640) {
        // Plain rounding would give 0.
        assert!((sum - 0.64).abs() < 0.03, "{sum}");
    }
}

#[test]
fn the_step_depends_on_the_model_alone() {
    let model = |scale: f32| {
        Grid::from_fn(100, 100, |unit, pixel| {
            scale * ((unit * 7 + pixel * 13) % 10) as f32
        })
    };
    let scales = [0.0, 1e-5, 0.01, 0.9, 30.0];
    let steps = scales.map(|scale| tables(Isa::best(), &model(scale)).step());
    assert_eq!(
        steps,
        [24, 22, 12, 6, 0].map(|bits| (bits > 0).then(|| 1.0 / (1 << bits) as f32))
    );
    for (before, now) in scales
        .into_iter()
        .flat_map(|before| scales.map(|now| (before, now)))
    {
        let (mut reused, fresh) = (
            tables(Isa::best(), &model(before)),
            tables(Isa::best(), &model(now)),
        );
        reused.refresh(&model(now), &Mask::full(100, 100));
        assert_eq!(reused.step(), fresh.step());
        assert_eq!(
            sums_with_all_on(&reused, 100, 100),
            sums_with_all_on(&fresh, 100, 100)
        );
    }
}

/// The gradient of a link whose pixel is on in the data alone, where its unit has this probability.
fn rounded_gradient(batch: usize, probability: f32, seed: u64) -> f32 {
    let (mut weights, mut mask) = (Grid::zeros(100, 100), Mask::full(100, 100));
    let (isa, mut phases) = (Isa::best(), Phases::new(100, 100));
    let p = Matrix::from_rows(batch, 100, |_, row| row.fill(probability));
    phases.begin(batch, batch);
    phases.set_data(0, &BitRows::from_fn(batch, 100, |_, _| true), None, &p);
    phases.set_chains(0, &BitRows::zeros(batch, 100), &p);
    phases.finish(&tables(isa, &weights), RandomStream::new(seed));
    let update = LinkUpdate {
        spans: None,
        isa,
        phases: &mut phases,
        sparse: None,
        rates: Rates {
            rate: 1.0,
            momentum: 0.0,
            shrink: 0.0,
            fade: None,
        },
        centering: None,
        weights: &mut weights,
        velocity: None,
        mask: &mut mask,
        flips: &mut None,
        pixels: 100,
        parallel: false,
    };
    update.apply();
    weights.get(0, 0)
}

#[test]
fn a_large_batch_does_not_overflow_the_gradient() {
    for batch in [63, 64, 127, 1000] {
        assert!((rounded_gradient(batch, 1.0, 0) - 1.0).abs() < 1e-6);
    }
}

#[test]
fn a_probability_far_below_a_512th_counts_on_average() {
    let mean = (0..400)
        .map(|seed| rounded_gradient(100, 1e-4, seed))
        .sum::<f32>()
        / 400.0;
    // The standard error is 2.2 %.
    assert!((mean / 1e-4 - 1.0).abs() < 0.08, "{mean}");
}
