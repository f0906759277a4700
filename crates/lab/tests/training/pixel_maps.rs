//! What a unit responds to, and which pixels go together.

use rbmscope_core::dataset::{Dataset, ImageShape};
use rbmscope_core::kernel::{BitRows, Grid, Mask, Precision};
use rbmscope_core::measure::pixel_maps::*;
use rbmscope_core::rbm::{VisibleLayer, random};
use rbmscope_core::settings::Settings;

const BARS: VisibleLayer = VisibleLayer {
    columns: None,
    width: 4,
    height: 4,
    classes: 0,
    softmax: false,
};

fn bars() -> Dataset {
    rbmscope_data::load(&Settings::default(), &|_| true).unwrap()
}

#[test]
fn a_pixel_of_bars_and_stripes_goes_with_its_line_and_column() {
    for (other, correlation) in correlations(&bars(), 5).into_iter().enumerate() {
        let expected = 0.5 * (f32::from(other % 4 == 1) + f32::from(other / 4 == 1));
        assert!((correlation - expected).abs() < 1e-5);
    }
}

#[test]
fn a_unit_that_copies_a_pixel_responds_as_that_pixel_does_and_the_others_are_dead() {
    let mut rbm = random(BARS, 3, 1.0, 0);
    rbm.weights = Grid::from_fn(3, 16, |_, _| 40.0);
    rbm.mask = Mask::from_fn(3, 16, |unit, pixel| (unit, pixel) == (0, 5));
    rbm.hidden_bias[0] = -20.0;
    for (response, correlation) in response(&rbm, 0, &bars())
        .into_iter()
        .zip(correlations(&bars(), 5))
    {
        assert!((response - 0.25 * correlation).abs() < 1e-4);
    }
    assert_eq!(dead_units(&rbm, bars().training_rows()), 2);
}

#[test]
fn couplings_are_the_free_energys_mixed_differences_while_weights_are_small() {
    let (rbm, data) = (random(BARS, 6, 0.05, 1), bars());
    let tables = rbm.tables(Precision::Full);
    let states = BitRows::from_fn(4, 16, |row, pixel| {
        (pixel == 2 && row % 2 == 1) || (pixel == 9 && row >= 2)
    });
    let [none, first, second, both] = rbm.gibbs(&tables).free_energies(&states)[..] else {
        unreachable!()
    };
    let (coupling, exact) = (
        couplings(&rbm, data.training_rows(), 2)[9].unwrap(),
        first + second - none - both,
    );
    assert!(
        (f64::from(coupling) / exact - 1.0).abs() < 0.05,
        "{coupling} for {exact}"
    );
}

#[test]
fn local_density_is_one_for_a_dense_unit_and_peaks_at_a_lone_link() {
    let shape = ImageShape::new(9, 9);
    assert_eq!(local_density(&Mask::full(1, 81), 0, shape), [1.0; 81]);
    let lone = local_density(&Mask::from_fn(1, 81, |_, pixel| pixel == 40), 0, shape);
    assert_eq!(
        [lone[40], lone[41], lone[49], lone[43]],
        [36.0, 24.0, 24.0, 0.0].map(|level| level / 256.0)
    );
}
