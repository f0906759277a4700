//! Figures about a mask, its strengths and its units.

use crate::kernel::{BitRows, Grid, Mask, links_in_memory_order, ones};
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

    /// Of strengths or scores. The last bin also holds those past `top`.
    pub fn of_scores(values: &Grid, top: f32, pixels: usize) -> Self {
        Self::of(
            links_in_memory_order(values.hidden(), pixels)
                .map(|(unit, pixel)| values.get(unit, pixel)),
            0.0,
            top,
        )
    }

    /// Of the weights of the links to pixels that are present, centred on zero.
    pub fn of_weights(rbm: &Rbm) -> Self {
        let present = || {
            links_in_memory_order(rbm.hidden(), rbm.layout.pixels())
                .filter(|&(unit, pixel)| rbm.mask.get(unit, pixel))
        };
        let weights = || present().map(|(unit, pixel)| rbm.weights.get(unit, pixel));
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

/// The links to pixels of two masks of one size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Overlap {
    pub only_a: usize,
    pub only_b: usize,
    pub both: usize,
    pub possible: usize,
}

impl Overlap {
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
            possible: a.hidden() * pixels,
        }
    }

    /// The share of either's links that both have, and what two random masks of these sizes would share.
    pub fn shared_and_by_chance(&self) -> (f64, f64) {
        let (a, b) = (
            (self.only_a + self.both) as f64,
            (self.only_b + self.both) as f64,
        );
        let share = |both: f64| both / (a + b - both).max(1.0);
        (share(self.both as f64), share(a * b / self.possible as f64))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum UnitOrder {
    #[default]
    Number,
    Degree,
    Size,
    Change,
}

impl UnitOrder {
    /// The hidden units, largest first. `Change` is that of the acting weights since `earlier`.
    pub fn sort(self, rbm: &Rbm, earlier: &Rbm) -> Vec<usize> {
        let squares = |value: &dyn Fn(usize) -> f32| {
            (0..rbm.layout.pixels())
                .map(|pixel| value(pixel).powi(2))
                .sum::<f32>()
        };
        let scores: Vec<f32> = match self {
            Self::Number => vec![0.0; rbm.hidden()],
            Self::Degree => rbm
                .degrees()
                .into_iter()
                .map(|degree| degree as f32)
                .collect(),
            Self::Size => (0..rbm.hidden())
                .map(|unit| squares(&|pixel| rbm.acting(unit, pixel)))
                .collect(),
            Self::Change => (0..rbm.hidden())
                .map(|unit| squares(&|pixel| rbm.acting(unit, pixel) - earlier.acting(unit, pixel)))
                .collect(),
        };
        largest_first(&scores)
    }
}

/// The rows that give a hidden unit its largest input, each image once.
pub fn most_exciting(rbm: &Rbm, unit: usize, rows: &BitRows, count: usize) -> Vec<usize> {
    let weights: Vec<f32> = (0..rbm.visible())
        .map(|pixel| rbm.acting(unit, pixel))
        .collect();
    let inputs: Vec<f32> = rows
        .rows()
        .map(|row| ones(row).map(|pixel| weights[pixel]).sum())
        .collect();
    let mut seen = std::collections::HashSet::new();
    largest_first(&inputs)
        .into_iter()
        .filter(|&row| seen.insert(rows.row(row)))
        .take(count)
        .collect()
}

fn largest_first(scores: &[f32]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..scores.len()).collect();
    order.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    order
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
                both: 1,
                possible: 4
            }
        );
        assert_eq!(overlap.shared_and_by_chance(), (0.25, 1.5 / 3.5));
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
