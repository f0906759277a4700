//! The tuned kernels against the plain ones, on every instruction set that this machine has.

use ndarray::{Array1, Array2, Axis};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;

mod rounding;

use super::*;
use crate::mask::NcgStep;

struct Case {
    weights: Grid,
    mask: Mask,
    visible_bias: Vector,
    hidden_bias: Vector,
    rng: Xoshiro256PlusPlus,
}

impl Case {
    fn new(hidden: usize, visible: usize, scale: f32, seed: u64) -> Self {
        let mut rng = RandomStream::new(seed).rng();
        let mut bias = |len| {
            Vector::from(
                &(0..len)
                    .map(|_| rng.random_range(-scale..scale))
                    .collect::<Vec<_>>()[..],
            )
        };
        let (visible_bias, hidden_bias) = (bias(visible), bias(hidden));
        let weights = Grid::from_fn(hidden, visible, |_, _| rng.random_range(-scale..scale));
        let mask = Mask::from_fn(hidden, visible, |_, pixel| {
            pixel % 7 != 3 && rng.random_bool(0.7)
        });
        Self {
            weights,
            mask,
            visible_bias,
            hidden_bias,
            rng,
        }
    }

    fn acting(&self) -> Array2<f64> {
        plain::acting(
            &self.weights.to_array().mapv(f64::from),
            &self.mask.to_array(),
        )
    }

    fn bits(&mut self, rows: usize, units: usize) -> BitRows {
        let density = [0.0, 0.1, 0.5, 1.0][self.rng.random_range(0..4)];
        BitRows::from_fn(rows, units, |_, _| self.rng.random_bool(density))
    }

    fn grey(&mut self, rows: usize, units: usize) -> Matrix {
        let mut matrix = Matrix::zeros(rows, units);
        for row in 0..rows {
            matrix
                .row_mut(row)
                .fill_with(|| self.rng.random_range(-1.0..1.0_f32).max(0.0));
        }
        matrix
    }
}

fn of_bits(bits: &BitRows) -> Array2<f64> {
    Array2::from_shape_fn((bits.len(), bits.units()), |(row, unit)| {
        f64::from(bits.get(row, unit))
    })
}

fn of_matrix(matrix: &Matrix) -> Array2<f64> {
    Array2::from_shape_fn((matrix.rows(), matrix.units()), |(row, unit)| {
        f64::from(matrix.row(row)[unit])
    })
}

fn of_slice(values: &[f32]) -> Array1<f64> {
    values.iter().copied().map(f64::from).collect()
}

#[track_caller]
fn assert_close<'a>(
    tuned: impl IntoIterator<Item = &'a f64>,
    plain: impl IntoIterator<Item = &'a f64>,
    within: f64,
) {
    let (tuned, plain): (Vec<_>, Vec<_>) =
        (tuned.into_iter().collect(), plain.into_iter().collect());
    assert_eq!(tuned.len(), plain.len());
    for (tuned, plain) in tuned.into_iter().zip(plain) {
        assert!(
            (tuned - plain).abs() <= within,
            "{tuned} is not within {within} of {plain}"
        );
    }
}

fn size() -> impl Strategy<Value = usize> {
    prop::sample::select(vec![
        1, 3, 16, 17, 32, 33, 63, 64, 65, 80, 97, 128, 196, 530, 1100,
    ])
}

fn scale() -> impl Strategy<Value = f32> {
    prop::sample::select(vec![1e-6, 0.01, 1.0, 4.0, 17.0, 1e4])
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn sums_follow_the_flips(hidden in size(), visible in size(), scale in scale(), seed: u64, full: bool) {
        for isa in Isa::available() {
            let mut case = Case::new(hidden, visible, scale, seed);
            let acting = case.acting();
            let precision = if full { Precision::Full } else { Precision::Sampling };
            let tables = Tables::new(isa, &case.weights, &case.mask, precision);
            // Six standard deviations of the dithered rounding of 16-bit weights, and the rounding of f32 sums.
            let rounding = tables.step().map_or(0.0, |step| 6.0 * f64::from(step) / 6_f64.sqrt());
            let within = |terms: usize| (rounding + 2e-5 * f64::from(scale)) * (terms as f64).sqrt();
            // With 20 chains, rows may be added in patches.
            let count = if seed % 2 == 0 { 3 } else { 20 };
            let mut chains = Chains::new(BitRows::zeros(count, visible), hidden);
            for _ in 0..4 {
                chains.visible.states = case.bits(count, visible);
                chains.hidden.states = case.bits(count, hidden);
                chains.update_hidden_sums(&tables);
                chains.update_visible_sums(&tables);
                assert_close(&of_matrix(&chains.hidden.sums), &of_bits(&chains.visible.states).dot(&acting.t()), within(visible));
                assert_close(&of_matrix(&chains.visible.sums), &of_bits(&chains.hidden.states).dot(&acting), within(hidden));
            }
            let (x, h) = (case.grey(3, visible), case.grey(3, hidden));
            tables.multiply_up(&x, &mut chains.hidden.sums);
            tables.multiply_down(&h, &mut chains.visible.sums);
            assert_close(&of_matrix(&chains.hidden.sums), &of_matrix(&x).dot(&acting.t()), within(visible));
            assert_close(&of_matrix(&chains.visible.sums), &of_matrix(&h).dot(&acting), within(hidden));
        }
    }

    #[test]
    fn activations_match(units in size(), scale in scale(), seed: u64) {
        for isa in Isa::available() {
            let mut case = Case::new(units, 5, scale, seed);
            let mut chains = Chains::new(BitRows::zeros(9, 5), units);
            chains.visible.states = case.bits(9, 5);
            chains.update_hidden_sums(&Tables::new(isa, &case.weights, &case.mask, Precision::Full));
            let (acting, x, bias) = (case.acting(), of_bits(&chains.visible.states), of_slice(&case.hidden_bias));
            let hidden_bias = case.hidden_bias.clone();
            let activation = Activation::new(isa, &hidden_bias);
            let within = 2e-6 + 2e-7 * f64::from(scale);

            let expected = plain::probabilities(&acting, &x, &bias);
            let mut probabilities = Matrix::zeros(0, units);
            activation.probabilities(&chains.hidden.sums, &mut probabilities);
            assert_close(&of_matrix(&probabilities), &expected, within);

            let softplus: Vec<f64> = (0..9).map(|row| activation.softplus_sum(&chains.hidden.sums, row)).collect();
            assert_close(&softplus, &plain::softplus_sums(&acting, &x, &bias), 2.0 * within * units as f64);
            let cooler = Activation { gain: 0.5, ..activation };
            for (row, softplus) in softplus.iter().enumerate() {
                let rise = softplus - cooler.softplus_sum(&chains.hidden.sums, row);
                assert_close([&activation.softplus_rise(&cooler, &chains.hidden.sums, row)], [&rise], within * units as f64);
            }
            let bits = case.bits(1, units);
            let sum = f64::from(case.hidden_bias.sum_where(isa, bits.row(0)));
            assert_close([&sum], &of_bits(&bits).dot(&bias), within * units as f64);

            let stream = RandomStream::new(seed);
            chains.sample_hidden(activation.draw(stream, 0));
            let inputs = Array2::from_shape_fn((9, units), |(chain, unit)| {
                f64::from(chains.hidden.sums.row(chain)[unit] + case.hidden_bias[unit])
            });
            prop_assert_eq!(of_bits(&chains.hidden.states), plain::sample(&inputs.mapv(sigmoid), stream).mapv(f64::from));
            prop_assert!(chains.hidden.states.rows().all(|row| ones(row).all(|unit| unit < units)));
        }
    }

    #[test]
    fn redrawing_a_layer_is_summing_and_then_sampling(hidden in size(), visible in size(), scale in scale(), seed: u64, far_bias: bool) {
        for isa in Isa::available() {
            let mut case = Case::new(hidden, visible, scale, seed);
            let tables = Tables::new(isa, &case.weights, &case.mask, Precision::Sampling);
            if far_bias {
                case.visible_bias[0] = -1e3 * scale;
            }
            let mut quick = Chains::new(BitRows::zeros(7, visible), hidden);
            quick.visible.states = case.bits(7, visible);
            let mut slow = quick.clone();
            for (step, gain) in (0..).zip([1.0, 0.7, 1.0]) {
                let [up, down] = [&case.hidden_bias, &case.visible_bias].map(|bias| {
                    Activation { gain, bias_gain: 0.9, isa, bias }.draw(RandomStream::new(seed).branch(step), 2)
                });
                quick.redraw_hidden(&tables, up);
                quick.redraw_visible(&tables, down);
                slow.update_hidden_sums(&tables);
                slow.sample_hidden(up);
                slow.update_visible_sums(&tables);
                down.sample(&slow.visible.sums, &mut slow.visible.states);
                prop_assert!(quick.hidden.states == slow.hidden.states && quick.visible.states == slow.visible.states);
            }
        }
    }

    #[test]
    fn updates_match(
        hidden in size(), pixels in size(), labels in 0..3_usize, batch in prop::sample::select(vec![1, 2, 7, 63, 64, 130]), scale in scale(), seed: u64,
        [grey, ncg, momentum, decay, parallel, fade] in any::<[bool; 6]>(),
    ) {
        let visible = pixels + labels;
        let rates = Rates {
            rate: 0.1,
            momentum: if momentum { 0.5 } else { 0.0 },
            shrink: if decay { 0.01 } else { 0.0 },
            fade: (fade && !ncg).then_some(0.001),
        };
        for isa in Isa::available() {
            let mut case = Case::new(hidden, visible, scale, seed);
            let (bits, chain_x) = (case.bits(batch, visible), case.bits(batch, visible));
            let (values, p, chain_p) = (case.grey(batch, visible), case.grey(batch, hidden), case.grey(batch, hidden));
            let x = if grey { of_matrix(&values) } else { of_bits(&bits) };
            let mut phases = Phases::new(hidden, visible);
            phases.begin(batch, batch);
            phases.set_data(0, &bits, grey.then_some(&values), &p);
            phases.set_chains(0, &chain_x, &chain_p);
            let tables = Tables::new(isa, &case.weights, &case.mask, Precision::Sampling);
            phases.finish(&tables, RandomStream::new(seed));

            let (mut of_visible, mut of_hidden) = (case.visible_bias.clone(), case.hidden_bias.clone());
            phases.bias_gradients(&mut of_visible, &mut of_hidden);
            assert_close(&of_slice(&of_visible), &(&x - of_bits(&chain_x)).mean_axis(Axis(0)).unwrap(), 1e-6);
            assert_close(&of_slice(&of_hidden), &(of_matrix(&p) - of_matrix(&chain_p)).mean_axis(Axis(0)).unwrap(), 1e-6);

            let strength: Grid = Grid::from_fn(hidden, visible, |unit, pixel| {
                case.rng.random_range(0.0..0.5) + 0.5 * f32::from(case.mask.get(unit, pixel))
            });
            let velocity: Grid = Grid::from_fn(hidden, visible, |_, _| case.rng.random_range(-0.1..0.1));
            let (mut w, mut a, mut s, mut v) = (case.weights.clone(), case.mask.clone(), strength.clone(), velocity.clone());
            let mut flips = Some(Counts::zeros(hidden, visible));
            let update = LinkUpdate { spans: None,
                isa, phases: &mut phases,
                sparse: None, rates, centering: None, weights: &mut w, velocity: momentum.then_some(&mut v), mask: &mut a,
                flips: &mut flips, pixels, parallel,
            };
            let step = NcgStep { rate: 0.5, on_at: 0.55, off_below: 0.45 };
            let switches = if ncg { update.apply_and_rescore(&mut s, step) } else { update.apply() };
            let flips = flips.unwrap();

            // Each rounded probability is less than a 512th off.
            let rounding = if tables.step().is_some() && !grey { 0.5 / 512.0 } else { 0.0 };
            let within = (1e-6 + rounding) * f64::from(scale.max(1.0));
            let mut counted = Switches::default();
            for ((i, j), &g) in plain::gradient(&x, &of_matrix(&p), &of_bits(&chain_x), &of_matrix(&chain_p)).indexed_iter() {
                let before = plain::Link {
                    weight: case.weights.get(i, j).into(),
                    velocity: velocity.get(i, j).into(),
                    present: case.mask.get(i, j),
                };
                let after = plain::update(before, g, &rates);
                let unscored = (strength.get(i, j).into(), before.present);
                let (strength, present) = if ncg && j < pixels { step.plain(unscored, g, before.weight) } else { unscored };
                prop_assert!((f64::from(w.get(i, j)) - after.weight).abs() <= within);
                prop_assert!((f64::from(s.get(i, j)) - strength).abs() <= within);
                prop_assert!(!momentum || (f64::from(v.get(i, j)) - after.velocity).abs() <= within);
                prop_assert!(a.get(i, j) == present || ((strength - 0.5).abs() - 0.05).abs() <= within);
                prop_assert_eq!(flips.get(i, j), u16::from(a.get(i, j) != before.present));
                counted.added += u64::from(a.get(i, j) && !before.present);
                counted.removed += u64::from(!a.get(i, j) && before.present);
            }
            prop_assert_eq!(switches, counted);
        }
    }

    #[test]
    fn enumeration_matches(units in 1..14_usize, others in 1..90_usize, scale in scale(), seed: u64) {
        let case = Case::new(units, others, scale, seed);
        let (weights, bias, other_bias) = (case.acting(), of_slice(&case.hidden_bias), of_slice(&case.visible_bias));
        let sum = Enumeration { weights: weights.view(), bias: bias.view(), other_bias: other_bias.view() };
        let expected = plain::log_partition(&sum, &|_| true).unwrap();
        for isa in Isa::available() {
            assert_close([&sum.log_sum(isa, &|_| true).unwrap()], [&expected], 1e-11 * expected.abs().max(1.0));
            prop_assert_eq!(sum.log_sum(isa, &|_| false), None);
        }
    }
}

#[test]
fn draws_are_uniform_and_pairwise_independent() {
    const CHAINS: usize = 20_000;
    let stream = RandomStream::new(7);
    let draws: Vec<Vec<usize>> = (0..=64)
        .map(|unit| {
            (0..CHAINS)
                .map(|chain| (stream.draw(chain, unit) * 8.0) as usize)
                .collect()
        })
        .collect();
    for (unit, first) in draws.iter().enumerate() {
        for second in &draws[unit + 1..] {
            let mut cells = [0.0_f64; 64];
            first
                .iter()
                .zip(second)
                .for_each(|(a, b)| cells[a * 8 + b] += 1.0);
            let expected = CHAINS as f64 / 64.0;
            let chi_square: f64 = cells
                .iter()
                .map(|count| (count - expected) * (count - expected) / expected)
                .sum();
            // With 63 degrees of freedom, 135 is passed three times in ten million.
            assert!(chi_square < 135.0, "χ² = {chi_square} for unit {unit}");
        }
    }
}

#[test]
fn a_huge_weight_or_one_that_is_not_a_number_is_noticed() {
    let mut case = Case::new(100, 100, 1.0, 0);
    case.mask.set(70, 70, true);
    for (weight, is_sound) in [
        (9e5, true),
        (-2e6, false),
        (f32::INFINITY, false),
        (f32::NAN, false),
    ] {
        case.weights.set(70, 70, weight);
        for isa in Isa::available() {
            let tables = Tables::new(isa, &case.weights, &case.mask, Precision::Sampling);
            assert_eq!((tables.are_below(1e6), tables.step()), (is_sound, None));
        }
    }
}

/// `.ci/avx512` reads the line that this prints.
#[test]
fn the_instruction_set_that_trains_is_among_those_that_are_tested() {
    let names = Vec::from_iter(Isa::available().into_iter().map(Isa::name));
    println!("Tested instruction sets: {}", names.join(", "));
    assert_eq!(names.last(), Some(&Isa::best().name()));
}
