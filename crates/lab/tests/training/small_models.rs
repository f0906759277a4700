//! The probability of every image of a small model.

use rbmscope_core::measure::exact_distribution::*;
use rbmscope_core::rbm::{VisibleLayer, random};
use rbmscope_core::settings::Settings;

#[test]
fn a_model_that_knows_nothing_gives_valid_images_their_share_of_all() {
    let data = rbmscope_data::load(
        &Settings {
            source: "bas3".to_owned(),
            ..Settings::default()
        },
        &|_| true,
    )
    .unwrap();
    let whole = ExactDistribution::of(
        &random(
            VisibleLayer {
                columns: None,
                width: 3,
                height: 3,
                classes: 0,
                softmax: false,
            },
            4,
            1e-7,
            0,
        ),
        &data,
    )
    .unwrap();
    assert!(whole.valid.len() == 14 && (whole.on_valid() - 14.0 / 512.0).abs() < 1e-6);
}
