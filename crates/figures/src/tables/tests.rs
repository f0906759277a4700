use super::correlations::association;
use super::*;
use rbmscope_core::dataset::{Column, ColumnKind, Columns};
use rbmscope_core::kernel::{Grid, Mask};
use rbmscope_core::rbm::{self, VisibleLayer};

fn real(name: &str) -> Column {
    Column {
        name: name.to_owned(),
        kind: ColumnKind::Real {
            mean: 0.0,
            deviation: 1.0,
            resolution: 1.0,
            decimals: 0,
        },
    }
}

fn category(name: &str) -> Column {
    Column {
        name: name.to_owned(),
        kind: ColumnKind::Category {
            values: ["a", "b", "c"].map(str::to_owned).to_vec(),
            shares: vec![0.25, 0.25, 0.5],
        },
    }
}

#[test]
fn associations_are_pearsons_r_the_correlation_ratio_and_cramers_v() {
    let (number, kind) = (real("x"), category("k"));
    let near = |value: f32, expected: f32| {
        assert!((value - expected).abs() < 1e-5, "{value} for {expected}")
    };
    near(
        association(
            [&number; 2],
            [&[1.0, 2.0, 3.0, f32::NAN], &[2.0, 0.0, 1.0, 9.0]],
        ),
        -0.5,
    );
    // The groups' means explain 16 of the 20 in the sum of squares.
    near(
        association(
            [&number, &kind],
            [&[0.0, 2.0, 4.0, 6.0], &[0.0, 0.0, 2.0, 2.0]],
        ),
        0.8_f32.sqrt(),
    );
    near(
        association([&kind; 2], [&[0.0, 1.0, 2.0, 0.0], &[2.0, 0.0, 1.0, 2.0]]),
        1.0,
    );
    near(
        association([&kind; 2], [&[0.0, 0.0, 1.0, 1.0], &[0.0, 1.0, 0.0, 1.0]]),
        0.0,
    );
    assert!(association([&number; 2], [&[1.0, 1.0], &[1.0, 2.0]]).is_nan());
}

#[test]
fn a_unit_is_described_by_its_strongest_present_links() {
    let columns = Columns::new(
        vec![real("mass"), category("island"), real("depth"), real("age")],
        false,
    );
    let layout = VisibleLayer {
        columns: Some(columns.clone().into()),
        ..VisibleLayer::of_pixels(4, 1)
    };
    let mut rbm = rbm::random(layout, 1, 1.0, 0);
    rbm.weights = Grid::from_fn(1, 9, |_, visible| {
        [2.0, 0.0, 0.0, 3.0, 0.0, -1.0, 0.0, 9.0, 0.0][visible]
    });
    rbm.mask = Mask::from_fn(1, 4, |_, column| column != 3);
    assert_eq!(
        describe_unit(&rbm, &columns, 0),
        "high mass, island = b, low depth"
    );
}

#[test]
fn whole_numbers_get_a_bin_each_and_the_models_tails_fall_in_the_end_bins() {
    let distribution = Distribution::of(&real("x"), &[1.0, 2.0, 2.0, 3.0, f32::NAN])
        .with_model([(-9.0, 1.0), (2.2, 3.0)].into_iter());
    assert_eq!(distribution.data, [0.0, 0.25, 0.5, 0.25, 0.0]);
    assert_eq!(distribution.model, [0.25, 0.0, 0.75, 0.0, 0.0]);
    assert_eq!(
        [0, 2, 4].map(|bin| distribution.label(bin)),
        ["1", "2", "3"]
    );
}
