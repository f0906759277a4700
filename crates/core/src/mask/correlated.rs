//! A mask computed from the data: each unit is linked to the pixels most correlated with its anchor.

use super::Canvas;
use crate::dataset::Columns;
use crate::kernel::{BitRows, Mask, ones};

/// Correlations are taken over at most this many rows, evenly spaced.
const MOST_ROWS: usize = 4096;

/// Anchors are spread over the pixels in proportion to their variance, so that none is spent on a blank margin.
pub(super) fn link(mask: &mut Mask, canvas: Canvas, rows: &BitRows, neighbors: usize) {
    let (pixels, count) = (canvas.pixels(), rows.len().min(MOST_ROWS));
    let mut columns = BitRows::zeros(rows.units(), count);
    for place in 0..count {
        ones(rows.row(place * rows.len() / count))
            .for_each(|pixel| columns.set(pixel, place, true));
    }
    let together = |a: usize, b: usize| {
        let both: u32 = columns
            .row(a)
            .iter()
            .zip(columns.row(b))
            .map(|(a, b)| (a & b).count_ones())
            .sum();
        f64::from(both) / count as f64
    };
    let means: Vec<f64> = (0..pixels).map(|pixel| together(pixel, pixel)).collect();
    let variance = |pixel: usize| means[pixel] * (1.0 - means[pixel]) + 1e-12;
    let mut total = 0.0;
    let running_totals: Vec<f64> = (0..pixels)
        .map(|pixel| {
            total += variance(pixel);
            total
        })
        .collect();
    for unit in 0..canvas.hidden {
        let wanted = total * (unit as f64 + 0.5) / canvas.hidden as f64;
        let anchor = running_totals
            .partition_point(|&so_far| so_far < wanted)
            .min(pixels - 1);
        let likeness = |pixel: usize| {
            let covariance = together(anchor, pixel) - means[anchor] * means[pixel];
            covariance * covariance / variance(pixel)
        };
        link_best(mask, unit, (0..pixels).map(likeness), neighbors);
    }
}

/// For a table with categories or real columns. The anchors are spread evenly, and two columns are as alike as the sum
/// of the squared correlations of their units, for each degree of freedom of the smaller column.
pub(super) fn link_columns(mask: &mut Mask, columns: &Columns, rows: &BitRows, neighbors: usize) {
    let count = rows.len().min(MOST_ROWS);
    let rows = rows.with_rows((0..count).map(|place| rows.row(place * rows.len() / count)));
    let (means, mut squares) = (rows.means(), vec![0.0; rows.units()]);
    for (unit, value) in (0..count).flat_map(|row| rows.entries(row)) {
        squares[unit] += value * value / count as f32;
    }
    let variance = |unit: usize| (squares[unit] - means[unit] * means[unit]).max(1e-9);
    let spans = columns.spans();
    for unit in 0..mask.hidden() {
        let anchor = &spans[(2 * unit + 1) * spans.len() / (2 * mask.hidden())];
        let mut products = vec![vec![0.0; rows.units()]; anchor.len()];
        for row in 0..count {
            for (own, factor) in rows.entries(row).filter(|(own, _)| anchor.contains(own)) {
                for (other, value) in rows.entries(row) {
                    products[own - anchor.start][other] += factor * value / count as f32;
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
        link_best(mask, unit, likeness, neighbors);
    }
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
