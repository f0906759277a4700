//! Metrics on real data, against their definitions.

use ndarray::Array2;
use rbmscope_core::kernel::*;
use rbmscope_core::measure::*;
use rbmscope_core::rbm::*;
use rbmscope_core::settings::{Binarize, Settings};

#[test]
fn likelihood_and_reconstruction_match_their_definitions() {
    let data = rbmscope_data::load(
        &Settings {
            source: "bas3".to_owned(),
            ..Settings::default()
        },
        &|_| true,
    )
    .unwrap();
    let rbm = random(
        VisibleLayer {
            columns: None,
            width: 3,
            height: 3,
            classes: 0,
            softmax: false,
        },
        5,
        2.0,
        6,
    );
    let rows = data.training_rows().bits.words();
    let (acting, d, b) = rbm.to_f64();
    let x = Array2::from_shape_fn((16, 9), |(row, unit)| (rows[row] >> unit & 1) as f64);
    let nll = -crate::log_likelihood(&x, &acting, &d, &b);
    let job = EstimateRequest {
        rbm: &rbm,
        rows: None,
        stream: RandomStream::new(5),
        parallel: false,
        on_progress: &|_| true,
    };
    assert!(
        (likelihood(&rbm, &data, &job.estimate(Estimator::Exact).unwrap())
            .get(Metric::Nll)
            .unwrap()
            - nll)
            .abs()
            < 1e-5
    );

    let rebuilt = plain::probabilities(
        &acting.t().to_owned(),
        &plain::probabilities(&acting, &x, &b),
        &d,
    );
    let measured = basics(&rbm, &data, Switches::default())
        .get(Metric::ReconstructionError)
        .unwrap();
    assert!((measured - (x - rebuilt).pow2().mean().unwrap()).abs() < 1e-5);
}

#[test]
fn rows_that_train_grey_are_classified_grey() {
    let digits = |binarize| {
        let settings = Settings {
            source: "digits".to_owned(),
            rows: Some(100),
            labels: true,
            binarize,
            ..Settings::default()
        };
        rbmscope_data::load(&settings, &|_| true).unwrap()
    };
    let (grey, binary) = (digits(Binarize::None), digits(Binarize::Sample));
    let rbm = random(
        VisibleLayer {
            columns: None,
            width: 28,
            height: 28,
            classes: 10,
            softmax: true,
        },
        20,
        1.0,
        3,
    );
    let (acting, d, b) = rbm.to_f64();
    let confusion = Confusion::of(&rbm, grey.training_rows(), true);
    for (row, &(_, predicted)) in confusion.rows.iter().enumerate() {
        let mut values = vec![0.0; 794];
        grey.training_rows().write_row(row, &mut values);
        let codes = Array2::from_shape_fn((10, 794), |(class, unit)| {
            if unit < 784 {
                values[unit].into()
            } else {
                f64::from(unit - 784 == class)
            }
        });
        let scores = codes.dot(&d) + plain::softplus_sums(&acting, &codes, &b);
        assert!(
            scores.iter().all(|&score| score < scores[predicted] + 1e-3),
            "row {row}"
        );
    }
    assert_ne!(
        confusion.rows,
        Confusion::of(&rbm, binary.training_rows(), true).rows
    );
    let accuracy = basics(&rbm, &grey, Switches::default())
        .get(Metric::AccuracyExact)
        .unwrap();
    assert!((accuracy - (1.0 - confusion.mistakes() as f64 / 100.0)).abs() < 1e-6);
}

#[test]
fn the_pseudo_likelihood_is_the_sum_of_each_pixels_log_chance_given_the_others() {
    let on = |source: &str| {
        let settings = Settings {
            source: source.to_owned(),
            rows: Some(30),
            ..Settings::default()
        };
        rbmscope_data::load(&settings, &|_| true).unwrap()
    };
    // The digits have more pixels than flips, so theirs is an estimate.
    for (data, tolerance) in [(on("bas4"), 1e-5), (on("digits"), 0.01)] {
        let layout = VisibleLayer {
            columns: None,
            width: data.width,
            height: data.height,
            classes: 0,
            softmax: false,
        };
        let (rbm, pixels) = (random(layout, 7, 1.0, 3), data.pixels());
        let (acting, d, b) = rbm.to_f64();
        let minus_energy = |flipped: usize| {
            let rows = Array2::from_shape_fn((30, pixels), |(row, pixel)| {
                f64::from(data.training_rows().bits.get(row, pixel) != (pixel == flipped))
            });
            rows.dot(&d) + plain::softplus_sums(&acting, &rows, &b)
        };
        let unflipped = minus_energy(pixels);
        let of_pixel = |pixel: usize| {
            (&unflipped - minus_energy(pixel))
                .mapv(|gap| rbmscope_core::kernel::sigmoid(gap).ln())
                .sum()
        };
        let expected = (0..pixels).map(of_pixel).sum::<f64>() / 30.0;
        let measured = basics(&rbm, &data, Switches::default())
            .get(Metric::PseudoLikelihood)
            .unwrap();
        assert!(
            expected < 0.0 && (measured / expected - 1.0).abs() < tolerance,
            "{measured} for {expected}"
        );
    }
}
