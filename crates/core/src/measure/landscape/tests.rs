//! The map, the chains that move on it and their mixing time, against sums over every state.

use ndarray::Array2;

use super::*;
use crate::dataset::{Dataset, Split};
use crate::kernel::{Grid, Mask, Vector};
use crate::measure::Mixing;
use crate::rbm::{VisibleLayer, random};
use crate::settings::SamplerName;
use crate::train::Walk;

fn dataset(rows: BitRows) -> Dataset {
    Dataset::new(rows.units(), 1, 0, Split::of_bits(rows))
}

/// `exp(−E(x, h) / temperature)`, with a row for each visible state and a column for each hidden one.
fn joint_weights(rbm: &Rbm, temperature: f64) -> Array2<f64> {
    let (weights, visible_bias, hidden_bias) = rbm.to_f64();
    let values = |state: usize, units: usize| {
        ndarray::Array1::from_shape_fn(units, |unit| (state >> unit & 1) as f64)
    };
    Array2::from_shape_fn((1 << rbm.visible(), 1 << rbm.hidden()), |(x, h)| {
        let (x, h) = (values(x, rbm.visible()), values(h, rbm.hidden()));
        ((x.dot(&visible_bias) + h.dot(&hidden_bias) + h.dot(&weights.dot(&x))) / temperature).exp()
    })
}

/// A model whose likely states are all off and all on. Stronger weights make the ridge between them higher.
fn two_valleys(weight: f32) -> Rbm {
    Rbm {
        layout: VisibleLayer::of_pixels(4, 1),
        weights: Grid::from_fn(2, 4, |_, _| weight),
        mask: Mask::full(2, 4),
        visible_bias: Vector::from(&[-weight; 4][..]),
        hidden_bias: Vector::from(&[-2.0 * weight; 2][..]),
    }
}

#[test]
fn a_tiny_models_map_has_every_state_once_with_its_exact_free_energy() {
    let rbm = random(VisibleLayer::of_pixels(7, 1), 4, 2.0, 1);
    let atlas = Atlas::of(&rbm.layout, &dataset(BitRows::zeros(1, 7))).unwrap();
    let (landscape, weights) = (Landscape::of(&rbm, &atlas), joint_weights(&rbm, 1.0));
    assert_eq!(atlas.size(), [16, 8]);
    for (cell, state) in landscape.cells.iter().enumerate() {
        let state = state.unwrap() as usize;
        let bits = landscape.states.row(state)[0];
        let exact = -weights.row(bits as usize).sum().ln();
        assert!((f64::from(landscape.energies[state]) - exact).abs() < 1e-4);
        assert_eq!(
            atlas.place(&landscape.states, state),
            [cell % 16, cell / 16].map(|at| at as f32 + 0.5)
        );
        assert!(cell % 16 == 0 || (bits ^ landscape.states.row(state - 1)[0]).is_power_of_two());
    }
    assert!((landscape.log_z.unwrap() - weights.sum().ln()).abs() < 1e-4);
}

#[test]
fn a_valley_away_from_the_data_is_false() {
    let rbm = two_valleys(3.0);
    let atlas = Atlas::of(&rbm.layout, &dataset(BitRows::zeros(3, 4))).unwrap();
    let valleys = Landscape::of(&rbm, &atlas).valleys;
    let mut found = Vec::from_iter(
        valleys
            .iter()
            .map(|valley| (valley.mode.state[0], valley.is_false)),
    );
    found.sort();
    assert_eq!(found, [(0, false), (15, true)]);
}

#[test]
fn a_projection_says_how_much_it_keeps_and_shows_real_states() {
    // Three independent causes each turn on a group of pixels, so the two largest groups hold 50 of 60 variances.
    let group = |pixel: usize| usize::from(pixel >= 30) + usize::from(pixel >= 50);
    let rows = BitRows::from_fn(8, 60, |row, pixel| row >> group(pixel) & 1 == 1);
    let rbm = random(VisibleLayer::of_pixels(60, 1), 9, 1.0, 2);
    let atlas = Atlas::of(&rbm.layout, &dataset(rows)).unwrap();
    assert!((atlas.projection.as_ref().unwrap().kept_share - 50.0 / 60.0).abs() < 1e-3);
    let landscape = Landscape::of(&rbm, &atlas);
    for (cell, state) in landscape
        .cells
        .iter()
        .enumerate()
        .filter_map(|(cell, state)| Some((cell, (*state)? as usize)))
    {
        let ([x, y], terms) = (
            atlas.place(&landscape.states, state),
            rbm.energy_terms(landscape.states.row(state)),
        );
        assert!((x - (cell % 48) as f32).abs() < 3.0 && (y - (cell / 48) as f32).abs() < 3.0);
        assert!(
            (f64::from(landscape.energies[state]) + terms.of_biases + terms.of_hidden_units).abs()
                < 1e-3
        );
    }
    assert!(landscape.cells.iter().flatten().count() > 40 && !landscape.valleys.is_empty());
}

#[test]
fn chains_visit_states_with_the_exact_frequencies_at_three_temperatures() {
    const CHAINS: usize = 1000;
    let rbm = random(VisibleLayer::of_pixels(4, 1), 3, 1.5, 3);
    let data = dataset(BitRows::zeros(1, 4));
    for (temperature, sampler) in [0.5, 1.0, 3.0]
        .into_iter()
        .flat_map(|at| [SamplerName::Pcd, SamplerName::Tempering].map(|of| (at, of)))
    {
        let heated = rbm.at_temperature(temperature);
        let (tables, mut counts) = (heated.tables(Precision::Sampling), [0.0; 16]);
        let mut walk = Walk::new(sampler, BitRows::zeros(CHAINS, 4));
        for step in 0..300 {
            walk.step(heated.gibbs(&tables), &data, 3, RandomStream::new(step));
            for &state in walk.states.words().iter().filter(|_| step >= 100) {
                counts[state as usize] += 1.0 / (200 * CHAINS) as f64;
            }
        }
        let weights = joint_weights(&rbm, temperature.into());
        for (state, share) in counts.into_iter().enumerate() {
            let exact = weights.row(state).sum() / weights.sum();
            assert!(
                (share - exact).abs() < 0.005,
                "{sampler:?} at {temperature}: {share} for {exact}"
            );
        }
    }
}

/// `1 + 2 Σ ρ(t)`, from powers of the matrix of one Gibbs step.
fn exact_mixing_time(rbm: &Rbm) -> f64 {
    let weights = joint_weights(rbm, 1.0);
    let by_row = |weights: Array2<f64>| {
        &weights
            / &weights
                .sum_axis(ndarray::Axis(1))
                .insert_axis(ndarray::Axis(1))
    };
    let step = by_row(weights.clone()).dot(&by_row(weights.t().to_owned()));
    let chances = weights.sum_axis(ndarray::Axis(1)) / weights.sum();
    let values = Array2::from_shape_fn((chances.len(), rbm.visible()), |(state, unit)| {
        (state >> unit & 1) as f64
    });
    let centred = &values - &chances.dot(&values);
    let covariance = |later: &Array2<f64>| chances.dot(&(&centred * later)).sum();
    let later = std::iter::successors(Some(step.dot(&centred)), |later| Some(step.dot(later)));
    1.0 + 2.0
        * later
            .take(5000)
            .map(|later| covariance(&later))
            .sum::<f64>()
        / covariance(&centred)
}

#[test]
fn the_mixing_time_agrees_with_the_exact_transition_matrix() {
    let data = dataset(BitRows::from_fn(2, 4, |row, _| row == 1));
    let models = [0.0, 1.5, 2.2, 3.0].map(two_valleys);
    for rbm in models
        .into_iter()
        .chain([random(VisibleLayer::of_pixels(4, 1), 3, 4.0, 5)])
    {
        let (mixing, exact) = (
            Mixing::of(&rbm, &data, RandomStream::new(0)),
            exact_mixing_time(&rbm),
        );
        println!("{mixing:?} against {exact}");
        assert!(
            mixing.is_reliable && (mixing.time / exact - 1.0).abs() < 0.12,
            "{mixing:?} against {exact}"
        );
    }
}

#[test]
fn chains_that_stay_in_their_valleys_are_too_short_to_tell() {
    let (rbm, data) = (
        two_valleys(7.0),
        dataset(BitRows::from_fn(2, 4, |row, _| row == 1)),
    );
    let mixing = Mixing::of(&rbm, &data, RandomStream::new(0));
    assert!(!mixing.is_reliable && mixing.time > 1000.0, "{mixing:?}");
}
