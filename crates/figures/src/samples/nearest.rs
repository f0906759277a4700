//! The training rows nearest to some samples, which show whether a model copies.

use serde::{Deserialize, Serialize};

use rbmscope_core::dataset::Dataset;
use rbmscope_core::kernel::BitRows;
use rbmscope_core::measure::spread_rows;

const TEST_ROWS: usize = 32;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Nearest {
    /// The index of the nearest training row for each sample.
    pub rows: Vec<usize>,
    /// The mean number of pixels in which a sample differs from its nearest row.
    pub distance: f64,
    /// The mean distance from test or validation rows to their nearest training rows, as a reference for rows that
    /// are not copies.
    pub test_distance: Option<f64>,
}

impl Nearest {
    /// Finds the nearest rows for the first `count` samples. The test distance is reused from `earlier`, since it
    /// does not change.
    pub fn to(samples: &BitRows, count: usize, data: &Dataset, earlier: Option<&Self>) -> Self {
        let found: Vec<(u32, usize)> = samples
            .rows()
            .take(count)
            .map(|sample| nearest(sample, data))
            .collect();
        let mean = |found: &[(u32, usize)]| {
            found
                .iter()
                .map(|&(distance, _)| f64::from(distance))
                .sum::<f64>()
                / found.len() as f64
        };
        let of_test = || {
            let test = data.test.as_ref().or(data.validation.as_ref())?;
            let rows = spread_rows(test, TEST_ROWS).into_iter();
            Some(mean(
                &rows
                    .map(|row| nearest(test.bits.row(row), data))
                    .collect::<Vec<_>>(),
            ))
        };
        Self {
            distance: mean(&found),
            rows: found.into_iter().map(|(_, row)| row).collect(),
            test_distance: earlier.map_or_else(of_test, |earlier| earlier.test_distance),
        }
    }
}

/// Returns the Hamming distance to the nearest training row, and that row's index. Label units are ignored.
fn nearest(image: &[u64], data: &Dataset) -> (u32, usize) {
    let (whole, rest) = (data.pixels() / 64, data.pixels() % 64);
    let distance = |row: &[u64]| {
        let last = if rest == 0 {
            0
        } else {
            (row[whole] ^ image[whole]) << (64 - rest)
        };
        row[..whole]
            .iter()
            .zip(image)
            .map(|(a, b)| (a ^ b).count_ones())
            .sum::<u32>()
            + last.count_ones()
    };
    data.training_bits()
        .into_iter()
        .flat_map(BitRows::rows)
        .map(distance)
        .zip(0..)
        .min()
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;
    use rbmscope_core::settings::Settings;

    #[test]
    fn a_copy_is_found_whatever_its_label_and_test_rows_are_further_off() {
        let settings = Settings {
            source: "digits".to_owned(),
            labels: true,
            ..Settings::default()
        };
        let data = rbmscope_data::load(&settings, &|_| true).unwrap();
        let is_flipped = |unit: usize| [5, 300, 783].contains(&unit) || unit >= 784;
        let copy = BitRows::from_fn(1, 794, |_, unit| {
            data.training_rows().bits.get(1234, unit) != is_flipped(unit)
        });
        let nearest = Nearest::to(&copy, 1, &data, None);
        assert_eq!((nearest.rows, nearest.distance), (vec![1234], 3.0));
        assert!(nearest.test_distance.unwrap() > 30.0);
    }
}
