//! The scores of the simplest models.

use ndarray::array;
use rbmscope_core::dataset::Part;
use rbmscope_core::settings::Settings;

use crate::Source;

#[test]
fn baselines_match_a_calculation_by_hand() {
    let rows = array![[1., 0.], [1., 0.], [1., 1.], [0., 0.]];
    let settings = Settings {
        labels: true,
        ..Settings::default()
    };
    let source = Source::of_rows(rows.view(), Some(&[0, 1, 1, 1]), &settings).unwrap();
    let data = source.prepare(&settings).unwrap();
    let baselines = data.baselines(Part::Training).unwrap();
    // In each of the three columns, three rows have a value of chance 4/6 and one row a value of chance 2/6.
    let column = -(3.0 * (4.0_f64 / 6.0).ln() + (2.0_f64 / 6.0).ln()) / 4.0;
    assert!((baselines.independent_nll - 3.0 * column).abs() < 1e-12);
    assert_eq!(baselines.majority_accuracy, Some(0.75));
    assert!(data.baselines(Part::Test).is_none());
}
