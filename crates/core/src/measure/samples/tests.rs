//! Samples against exact probabilities.

use super::*;
use crate::kernel::{Grid, Mask, log_sum_exp, softplus};
use crate::rbm::{VisibleLayer, random};

fn request(count: usize) -> Request<'static> {
    Request {
        count,
        class: None,
        temperature: 1.0,
        patience: TimeBudget::Minutes,
        stream: RandomStream::new(3),
        parallel: true,
        on_progress: &|_| true,
    }
}

fn layout(pixels: usize, classes: usize, softmax: bool) -> VisibleLayer {
    VisibleLayer {
        columns: None,
        width: pixels,
        height: 1,
        classes,
        softmax,
    }
}

#[test]
fn exact_samples_have_every_state_as_often_as_the_model_does() {
    const COUNT: usize = 100_000;
    // Either layer is the smaller one, with fewer or more units than a block has, and with each kind of label.
    let cases = [
        (layout(8, 0, false), 3, None, 1.0),
        (layout(8, 0, false), 7, None, 2.0),
        (layout(7, 0, false), 12, None, 0.7),
        (layout(3, 0, false), 12, None, 1.0),
        (layout(6, 2, false), 6, None, 1.0),
        (layout(5, 3, true), 4, None, 1.0),
        (layout(5, 3, true), 9, Some(1), 1.5),
    ];
    for (layout, hidden, class, temperature) in cases {
        let rbm = random(layout.clone(), hidden, 1.5, 4);
        let ((acting, d, b), units) = (rbm.to_f64(), layout.units());
        let weight = |state: usize| {
            let x = ndarray::Array1::from_shape_fn(units, |unit| (state >> unit & 1) as f64);
            let inputs = acting.dot(&x) + &b;
            let hidden: f64 = inputs.iter().map(|of| softplus(of / temperature)).sum();
            let labels = state >> layout.pixels();
            let is_allowed = match class {
                Some(class) => labels == 1 << class,
                None => !layout.softmax || labels.is_power_of_two(),
            };
            f64::from(is_allowed) * (x.dot(&d) / temperature + hidden).exp()
        };
        let request = Request {
            class,
            temperature: temperature as f32,
            ..request(COUNT)
        };
        let samples = draw(&rbm, None, request).unwrap();
        assert!(samples.method == Method::Exact && samples.doubt.is_none());
        let mut counts = vec![0.0; 1 << units];
        for row in samples.rows.rows() {
            counts[row[0] as usize] += 1.0;
        }
        let total: f64 = (0..counts.len()).map(weight).sum();
        for (state, count) in counts.into_iter().enumerate() {
            let expected = COUNT as f64 * weight(state) / total;
            let allowed = 4.5 * expected.sqrt() + if expected > 0.0 { 2.0 } else { 0.0 };
            assert!(
                (count - expected).abs() <= allowed,
                "{layout:?}, state {state}: {count} for {expected}"
            );
        }
    }
}

/// Every link has one weight, so that the probability of a state depends only on how many pixels are on. Nearly all
/// pixels are on or nearly all are off, and no Gibbs chain passes between the two. `tilt` favours on.
fn magnet(pixels: usize, hidden: usize, tilt: f32) -> (Rbm, f64) {
    let weight = 0.4;
    let [d, b] = [
        tilt - weight * hidden as f32 / 2.0,
        -weight * pixels as f32 / 2.0,
    ];
    let rbm = Rbm {
        layout: layout(pixels, 0, false),
        weights: Grid::from_fn(hidden, pixels, |_, _| weight),
        mask: Mask::full(hidden, pixels),
        visible_bias: vec![d; pixels][..].into(),
        hidden_bias: vec![b; hidden][..].into(),
    };
    let log_weight = |on: usize| {
        let orders: f64 = (0..on)
            .map(|k| ((pixels - k) as f64 / (k + 1) as f64).ln())
            .sum();
        let input = f64::from(b) + f64::from(weight) * on as f64;
        orders + f64::from(d) * on as f64 + hidden as f64 * softplus(input)
    };
    let mostly_on = log_sum_exp((pixels / 2 + 1..=pixels).map(log_weight));
    let share = (mostly_on - log_sum_exp((0..=pixels).map(log_weight))).exp();
    (rbm, share)
}

#[test]
fn annealed_samples_weigh_distant_modes_where_plain_chains_do_not() {
    const COUNT: usize = 1000;
    let (rbm, exact) = magnet(41, 30, 0.05);
    let share = |rows: &BitRows| {
        let mostly_on = rows.rows().filter(|row| row[0].count_ones() > 20);
        mostly_on.count() as f64 / COUNT as f64
    };
    let noise = (exact * (1.0 - exact) / COUNT as f64).sqrt();
    let samples = draw(&rbm, None, request(COUNT)).unwrap();
    assert!(samples.method == Method::Annealing && samples.doubt.is_none());
    assert!((share(&samples.rows) - exact).abs() < 3.0 * noise);

    let plain = Sampling {
        steps: 1000,
        class: None,
        temperature: 1.0,
        stream: RandomStream::new(3),
    };
    let tables = rbm.tables(Precision::Sampling);
    let plain = rbm.gibbs(&tables).sample(COUNT, plain, &|_| {});
    assert!((share(&plain) - exact).abs() > 10.0 * noise);
}

#[test]
fn samples_from_too_few_chains_say_so() {
    let hasty = Request {
        patience: TimeBudget::Moment,
        ..request(1000)
    };
    let samples = draw(&magnet(41, 30, 0.05).0, None, hasty).unwrap();
    assert_eq!(samples.rows.len(), 1000);
    assert!(matches!(
        samples.doubt,
        Some(SampleDoubt::FewChains(1..=100))
    ));
}
