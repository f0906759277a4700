//! How pixels correlate with a hidden unit's anchor, for the pattern "data" and for the name `corr` in formulas.

use std::cell::OnceCell;
use std::ops::Range;
use std::sync::{Arc, PoisonError};

use super::Canvas;
use crate::dataset::{Columns, Dataset};
use crate::kernel::{BitRows, Mask, ones};

/// Correlations are taken over at most this many rows, evenly spaced.
const MOST_ROWS: usize = 4096;

/// The pixels' bits in a sample of the rows.
struct PixelSample {
    /// A row of bits for each pixel.
    columns: BitRows,
    count: usize,
    means: Vec<f64>,
}

impl PixelSample {
    fn of(rows: &BitRows, pixels: usize) -> Self {
        let count = rows.len().min(MOST_ROWS);
        let mut columns = BitRows::zeros(rows.units(), count);
        for place in 0..count {
            ones(rows.row(place * rows.len() / count))
                .for_each(|pixel| columns.set(pixel, place, true));
        }
        let mut sample = Self {
            columns,
            count,
            means: Vec::new(),
        };
        sample.means = (0..pixels)
            .map(|pixel| sample.together(pixel, pixel))
            .collect();
        sample
    }

    fn together(&self, a: usize, b: usize) -> f64 {
        let words = self.columns.row(a).iter().zip(self.columns.row(b));
        f64::from(words.map(|(a, b)| (a & b).count_ones()).sum::<u32>()) / self.count as f64
    }

    fn variance(&self, pixel: usize) -> f64 {
        self.means[pixel] * (1.0 - self.means[pixel]) + 1e-12
    }

    /// For each pixel, the part of the anchor's variance that the pixel explains.
    fn explained(&self, anchor: usize) -> impl Iterator<Item = f64> {
        (0..self.means.len()).map(move |pixel| {
            let covariance = self.together(anchor, pixel) - self.means[anchor] * self.means[pixel];
            covariance * covariance / self.variance(pixel)
        })
    }
}

/// A sample of the rows of a table with categories or real columns.
struct ColumnSample<'a> {
    rows: BitRows,
    spans: &'a [Range<usize>],
    means: Vec<f32>,
    squares: Vec<f32>,
}

impl<'a> ColumnSample<'a> {
    fn of(rows: &BitRows, columns: &'a Columns) -> Self {
        let count = rows.len().min(MOST_ROWS);
        let rows = rows.with_rows((0..count).map(|place| rows.row(place * rows.len() / count)));
        let (means, mut squares) = (rows.means(), vec![0.0; rows.units()]);
        for (unit, value) in (0..count).flat_map(|row| rows.entries(row)) {
            squares[unit] += value * value / count as f32;
        }
        Self {
            rows,
            spans: columns.spans(),
            means,
            squares,
        }
    }

    /// Two columns are as alike as the sum of the squared correlations of their units, for each degree of freedom of the
    /// smaller column. The anchor's likeness to itself is infinite.
    fn likeness(&self, anchor: usize) -> Vec<f64> {
        let Self {
            rows,
            spans,
            means,
            squares,
        } = self;
        let variance = |unit: usize| (squares[unit] - means[unit] * means[unit]).max(1e-9);
        let anchor = &spans[anchor];
        let mut products = vec![vec![0.0; rows.units()]; anchor.len()];
        for row in 0..rows.len() {
            for (own, factor) in rows.entries(row).filter(|(own, _)| anchor.contains(own)) {
                for (other, value) in rows.entries(row) {
                    products[own - anchor.start][other] += factor * value / rows.len() as f32;
                }
            }
        }
        let likeness = spans.iter().map(|span| {
            let pairs = anchor
                .clone()
                .flat_map(|own| span.clone().map(move |other| (own, other)));
            let squared_correlations = pairs.map(|(own, other)| {
                let covariance = products[own - anchor.start][other] - means[own] * means[other];
                f64::from(covariance * covariance / (variance(own) * variance(other)))
            });
            let total: f64 = squared_correlations.sum();
            if span == anchor {
                f64::INFINITY
            } else {
                total / span.len().min(anchor.len()) as f64
            }
        });
        likeness.collect()
    }
}

/// Anchors are spread over the pixels in proportion to their variance, so that none is spent on a blank margin.
pub(super) fn link(mask: &mut Mask, canvas: Canvas, rows: &BitRows, neighbors: usize) {
    let (pixels, sample) = (canvas.pixels(), PixelSample::of(rows, canvas.pixels()));
    let mut total = 0.0;
    let running_totals: Vec<f64> = (0..pixels)
        .map(|pixel| {
            total += sample.variance(pixel);
            total
        })
        .collect();
    for unit in 0..canvas.hidden {
        let wanted = total * (unit as f64 + 0.5) / canvas.hidden as f64;
        let anchor = running_totals
            .partition_point(|&so_far| so_far < wanted)
            .min(pixels - 1);
        link_best(mask, unit, sample.explained(anchor), neighbors);
    }
}

/// For a table with categories or real columns. The anchors are spread evenly.
pub(super) fn link_columns(mask: &mut Mask, columns: &Columns, rows: &BitRows, neighbors: usize) {
    let sample = ColumnSample::of(rows, columns);
    for unit in 0..mask.hidden() {
        let anchor = (2 * unit + 1) * columns.len() / (2 * mask.hidden());
        link_best(mask, unit, sample.likeness(anchor).into_iter(), neighbors);
    }
}

/// For each anchor, the size of its correlation with every pixel or column, from 0 to 1. The data remembers the result.
pub(super) fn sizes(data: &Dataset, anchors: impl Iterator<Item = usize>) -> Vec<Arc<[f32]>> {
    let rows = &data.training_rows().bits;
    let (of_pixels, of_columns) = (OnceCell::new(), OnceCell::new());
    let squares = |anchor: usize| match data.mixed_columns() {
        Some(columns) => of_columns
            .get_or_init(|| ColumnSample::of(rows, columns))
            .likeness(anchor),
        None => {
            let sample = of_pixels.get_or_init(|| PixelSample::of(rows, data.pixels()));
            sample
                .explained(anchor)
                .map(|part| part / sample.variance(anchor))
                .collect()
        }
    };
    let sizes = |anchor: usize| {
        squares(anchor)
            .into_iter()
            .map(|square| square.min(1.0).sqrt() as f32)
            .collect()
    };
    let mut known = data
        .correlation_sizes
        .lock()
        .unwrap_or_else(PoisonError::into_inner);
    anchors
        .map(|anchor| known.entry(anchor).or_insert_with(|| sizes(anchor)).clone())
        .collect()
}

fn link_best(mask: &mut Mask, unit: usize, likeness: impl Iterator<Item = f64>, neighbors: usize) {
    let mut ranked: Vec<(f64, usize)> = likeness.zip(0..).collect();
    ranked.select_nth_unstable_by(neighbors - 1, |a, b| {
        b.0.total_cmp(&a.0).then(a.1.cmp(&b.1))
    });
    ranked[..neighbors]
        .iter()
        .for_each(|&(_, pixel)| mask.set(unit, pixel, true));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn units_find_the_pixels_that_vary_together() {
        // Pixels 1 and 4 are equal, 2 and 5 opposite, and the others never on.
        let rows = BitRows::from_fn(4, 6, |row, pixel| {
            [false, row < 2, row % 2 == 0, false, row < 2, row % 2 == 1][pixel]
        });
        let mut mask = Mask::zeros(4, 6);
        link(
            &mut mask,
            Canvas {
                width: 6,
                height: 1,
                hidden: 4,
                classes: 0,
            },
            &rows,
            2,
        );
        let linked = |unit: usize| {
            (0..6)
                .filter(|&pixel| mask.get(unit, pixel))
                .collect::<Vec<_>>()
        };
        assert_eq!([0, 1, 2, 3].map(linked), [[1, 4], [2, 5], [1, 4], [2, 5]]);
    }
}
