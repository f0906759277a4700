//! A number for each pixel: what one unit responds to and where it looks, and what goes with one pixel.

use crate::dataset::Split;
use crate::dataset::{Dataset, ImageShape};
use crate::kernel::{Mask, Matrix, Precision, ones, sigmoid};
use crate::rbm::Rbm;

/// Only this many training rows are used, since the pictures are recomputed for every frame.
const ROWS_FOR_UNITS: usize = 400;
const ROWS_FOR_PIXELS: usize = 4000;
/// A blur of about one pixel.
const BLUR: [f32; 5] = [1.0, 4.0, 6.0, 4.0, 1.0];

/// Each pixel's standard deviation. Without rows, all pixels of an image get the same value.
pub fn spreads(data: &Dataset) -> Vec<f32> {
    if data.has_rows() || data.mixed_columns().is_some() {
        data.spreads()
    } else {
        vec![0.5; data.pixels()]
    }
}

/// The covariance of a unit's chance of being on with each pixel.
pub fn response(rbm: &Rbm, unit: usize, data: &Dataset) -> Vec<f32> {
    let weights: Vec<f32> = (0..rbm.visible())
        .map(|pixel| rbm.acting(unit, pixel))
        .collect();
    covariances(data, ROWS_FOR_UNITS, |row| {
        let input: f32 = ones(row).map(|pixel| weights[pixel]).sum();
        sigmoid((input + rbm.hidden_bias[unit]).into()) as f32
    })
}

/// The correlation of every pixel with this one in the training rows.
pub fn correlations(data: &Dataset, pixel: usize) -> Vec<f32> {
    let is_on = |row: &[u64]| (row[pixel / 64] >> (pixel % 64) & 1) as f32;
    let (shared, spreads) = (covariances(data, ROWS_FOR_PIXELS, is_on), spreads(data));
    let correlation = |(shared, spread): (&f32, &f32)| {
        (shared / (spread * spreads[pixel]).max(1e-3)).clamp(-1.0, 1.0)
    };
    shared.iter().zip(&spreads).map(correlation).collect()
}

/// How much turning each pixel on raises the log odds of `pixel`, to second order in the weights:
/// `Σᵢ Cᵢⱼ·Cᵢₖ·mean(pᵢ(1 − pᵢ))`. `None` where the two share no hidden unit.
pub fn couplings(rbm: &Rbm, train: &Split, pixel: usize) -> Vec<Option<f32>> {
    let chances = hidden_chances(rbm, train);
    let mut couplings = vec![None; train.pixels];
    for unit in (0..rbm.hidden()).filter(|&unit| rbm.mask.get(unit, pixel)) {
        let of_rows = (0..chances.rows()).map(|row| chances.row(row)[unit]);
        let slope = of_rows.map(|p| p * (1.0 - p)).sum::<f32>() / chances.rows() as f32;
        for other in (0..train.pixels).filter(|&other| rbm.mask.get(unit, other)) {
            *couplings[other].get_or_insert(0.0) +=
                slope * rbm.acting(unit, pixel) * rbm.acting(unit, other);
        }
    }
    couplings
}

/// The number of hidden units whose probability of being on hardly depends on the row.
pub fn dead_units(rbm: &Rbm, train: &Split) -> usize {
    const LEAST_RANGE: f32 = 0.05;
    let chances = hidden_chances(rbm, train);
    let mut ranges = vec![[1.0_f32, 0.0_f32]; rbm.hidden()];
    for row in 0..chances.rows() {
        for ([low, high], &p) in ranges.iter_mut().zip(chances.row(row)) {
            (*low, *high) = (low.min(p), high.max(p));
        }
    }
    ranges
        .iter()
        .filter(|[low, high]| high - low < LEAST_RANGE)
        .count()
}

/// The share of the pixels near each pixel that a unit is linked to.
pub fn local_density(mask: &Mask, unit: usize, shape: ImageShape) -> Vec<f32> {
    let (width, places) = (shape.width, 0..shape.pixels());
    let mut levels: Vec<f32> = places
        .clone()
        .map(|place| mask.get(unit, shape.pixel_at(place)).into())
        .collect();
    for (stride, length) in [(1, width), (width, shape.height)] {
        let blurred = |place: usize| {
            let at = place / stride % length;
            let near = at.saturating_sub(2)..length.min(at + 3);
            let terms = near.map(|other| {
                (
                    BLUR[other + 2 - at],
                    levels[place + other * stride - at * stride],
                )
            });
            let (sum, total) = terms.fold((0.0, 0.0), |(sum, total), (weight, level)| {
                (sum + weight * level, total + weight)
            });
            sum / total
        };
        levels = places.clone().map(blurred).collect();
    }
    places.map(|pixel| levels[shape.place_of(pixel)]).collect()
}

fn hidden_chances(rbm: &Rbm, train: &Split) -> Matrix {
    let picked = super::spread_rows(train, ROWS_FOR_UNITS);
    let rows = Matrix::from_rows(picked.len(), rbm.visible(), |row, values| {
        train.write_row(picked[row], values)
    });
    rbm.gibbs(&rbm.tables(Precision::Full)).features(&rows).1
}

/// The covariance of each pixel with `value(row)` over the training rows.
fn covariances(data: &Dataset, most_rows: usize, value: impl Fn(&[u64]) -> f32) -> Vec<f32> {
    let Some(train) = &data.train else {
        return vec![0.0; data.pixels()];
    };
    let picked = super::spread_rows(train, most_rows);
    let rows = || picked.iter().map(|&row| train.bits.row(row));
    let values: Vec<f32> = rows().map(value).collect();
    let count = values.len() as f32;
    let mean = values.iter().sum::<f32>() / count;
    let mut sums = vec![0.0; data.visible()];
    for (row, value) in rows().zip(values) {
        ones(row).for_each(|pixel| sums[pixel] += (value - mean) / count);
    }
    sums.truncate(data.pixels());
    sums
}
