//! Statistics of a mask, its strengths and its units.

use super::unit_order::largest_first;
use crate::kernel::{BitRows, Grid, Mask, links_in_memory_order};
use crate::rbm::Rbm;

/// Counts in bins of equal width.
#[derive(Clone, Debug, PartialEq)]
pub struct Histogram {
    pub from: f64,
    pub width: f64,
    pub counts: Vec<usize>,
}

impl Histogram {
    pub fn of_degrees(degrees: &[u32]) -> Self {
        const MOST_BINS: u32 = 40;
        let (low, high) = (
            degrees.iter().copied().min().unwrap_or(0),
            degrees.iter().copied().max().unwrap_or(0),
        );
        let width = (high - low) / MOST_BINS + 1;
        let mut counts = vec![0; ((high - low) / width + 1) as usize];
        degrees
            .iter()
            .for_each(|degree| counts[((degree - low) / width) as usize] += 1);
        Self {
            from: f64::from(low) - 0.5,
            width: width.into(),
            counts,
        }
    }

    /// A histogram of link strengths or scores. The outer bins also hold the values beyond them.
    pub fn of_scores(values: &Grid, [bottom, top]: [f32; 2], pixels: usize) -> Self {
        Self::of(
            links_in_memory_order(values.hidden(), pixels)
                .map(|(unit, pixel)| values.get(unit, pixel)),
            bottom,
            top,
        )
    }

    /// A histogram, centred on zero, of the weights of the present links to pixels.
    pub fn of_weights(rbm: &Rbm) -> Self {
        let present = || {
            links_in_memory_order(rbm.hidden(), rbm.layout.pixels())
                .filter(|&(unit, pixel)| rbm.mask.get(unit, pixel))
        };
        let weights = || present().map(|(unit, pixel)| rbm.link_weight(unit, pixel));
        let end = weights().map(f32::abs).fold(1e-6, f32::max);
        Self::of(weights(), -end, end)
    }

    fn of(values: impl Iterator<Item = f32>, low: f32, high: f32) -> Self {
        const BINS: usize = 50;
        let mut counts = vec![0; BINS];
        values.for_each(|value| {
            counts[(((value - low) / (high - low) * BINS as f32) as usize).min(BINS - 1)] += 1
        });
        Self {
            from: low.into(),
            width: f64::from(high - low) / BINS as f64,
            counts,
        }
    }
}

/// The numbers of links to pixels that are in one or both of two masks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Overlap {
    pub only_a: usize,
    pub only_b: usize,
    pub both: usize,
}

impl Overlap {
    /// Compares two masks of the same size, unit by unit.
    pub fn of(a: &Mask, b: &Mask, pixels: usize) -> Self {
        let only = |a: &Mask, b: &Mask| {
            a.differences(b)
                .filter(|&(unit, pixel)| pixel < pixels && a.get(unit, pixel))
                .count()
        };
        let (only_a, in_a) = (only(a, b), a.pixel_use(pixels).iter().sum::<u32>() as usize);
        Self {
            only_a,
            only_b: only(b, a),
            both: in_a - only_a,
        }
    }

    /// The links in both masks, as a fraction of the links in either (the Jaccard index).
    pub fn shared(&self) -> f64 {
        self.both as f64 / (self.only_a + self.only_b + self.both).max(1) as f64
    }
}

/// The rows that give a hidden unit its largest input, each image once.
pub fn most_exciting(rbm: &Rbm, unit: usize, rows: &BitRows, count: usize) -> Vec<usize> {
    let weights: Vec<f32> = (0..rbm.visible())
        .map(|pixel| rbm.acting(unit, pixel))
        .collect();
    let inputs: Vec<f32> = (0..rows.len())
        .map(|row| {
            rows.entries(row)
                .map(|(pixel, value)| value * weights[pixel])
                .sum()
        })
        .collect();
    let mut seen = std::collections::HashSet::new();
    largest_first(&inputs)
        .into_iter()
        .filter(|&row| seen.insert(rows.row(row)))
        .take(count)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlap_leaves_out_labels() {
        let (a, b) = (
            Mask::from_fn(1, 5, |_, pixel| pixel != 3),
            Mask::from_fn(1, 5, |_, pixel| (2..4).contains(&pixel)),
        );
        let overlap = Overlap::of(&a, &b, 4);
        assert_eq!(
            overlap,
            Overlap {
                only_a: 2,
                only_b: 1,
                both: 1
            }
        );
        assert_eq!(overlap.shared(), 0.25);
    }

    #[test]
    fn degree_bins_hold_whole_numbers() {
        assert_eq!(
            Histogram::of_degrees(&[3, 5, 5]),
            Histogram {
                from: 2.5,
                width: 1.0,
                counts: vec![1, 0, 2]
            }
        );
    }
}
