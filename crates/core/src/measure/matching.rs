//! Pairs the hidden units of two models, whose order is arbitrary, so that their masks can be compared.

use pathfinding::kuhn_munkres::kuhn_munkres;
use pathfinding::matrix::Matrix;
use rand::seq::index;

use super::wiring::Overlap;
use crate::kernel::{BitRows, Mask, RandomStream};
use crate::rbm::Rbm;

/// The time of a matching grows with the cube of the units.
pub const MOST_MATCHED_UNITS: usize = 2048;

/// For each unit of one model, its partner in another. The larger model has units left over.
pub struct Matching(pub Vec<Option<usize>>);

impl Matching {
    /// The matching whose pairs share the most links in total.
    pub fn of_masks(a: &Mask, b: &Mask, pixels: usize) -> Self {
        let by_unit = |mask: &Mask| {
            BitRows::from_fn(mask.hidden(), pixels, |unit, pixel| mask.get(unit, pixel))
        };
        let (a, b) = (by_unit(a), by_unit(b));
        Self::best(a.len(), b.len(), |of_a, of_b| {
            let words = a.row(of_a).iter().zip(b.row(of_b));
            words.map(|(a, b)| i64::from((a & b).count_ones())).sum()
        })
    }

    /// Matches by shared links, unless either model is dense. All matchings then share the same number of links, so the
    /// units are matched by the cosine similarity of their weights.
    pub fn of_models(a: &Rbm, b: &Rbm) -> Self {
        let pixels = a.layout.pixels();
        if [a, b]
            .iter()
            .all(|rbm| rbm.mask.count(pixels) < rbm.hidden() * pixels)
        {
            return Self::of_masks(&a.mask, &b.mask, pixels);
        }
        let directions = |rbm: &Rbm| {
            let mut weights =
                ndarray::Array2::from_shape_fn((rbm.hidden(), pixels), |(unit, pixel)| {
                    rbm.acting_link(unit, pixel)
                });
            for mut row in weights.rows_mut() {
                row /= row.dot(&row).sqrt().max(f32::MIN_POSITIVE);
            }
            weights
        };
        let cosines = directions(a).dot(&directions(b).t());
        Self::best(a.hidden(), b.hidden(), |a, b| {
            (1e6 * cosines[[a, b]]) as i64
        })
    }

    /// Pairs each unit with the unit of the same index.
    pub fn in_order(of_a: usize, of_b: usize) -> Self {
        Self(
            (0..of_a)
                .map(|unit| (unit < of_b).then_some(unit))
                .collect(),
        )
    }

    pub(super) fn best(of_a: usize, of_b: usize, worth: impl Fn(usize, usize) -> i64) -> Self {
        if of_a <= of_b {
            let (_, partners) = kuhn_munkres(&Matrix::from_fn(of_a, of_b, |(a, b)| worth(a, b)));
            return Self(partners.into_iter().map(Some).collect());
        }
        let (_, partners) = kuhn_munkres(&Matrix::from_fn(of_b, of_a, |(b, a)| worth(a, b)));
        let mut of_each_a = vec![None; of_a];
        for (b, a) in partners.into_iter().enumerate() {
            of_each_a[a] = Some(b);
        }
        Self(of_each_a)
    }

    /// The links of a unit without a partner count as not shared.
    pub fn overlap(&self, a: &Mask, b: &Mask, pixels: usize) -> Overlap {
        let pairs = self
            .0
            .iter()
            .enumerate()
            .filter_map(|(unit, partner)| Some((unit, (*partner)?)));
        let shared = |(of_a, of_b)| {
            (0..pixels)
                .filter(|&pixel| a.get(of_a, pixel) && b.get(of_b, pixel))
                .count()
        };
        let both = pairs.map(shared).sum();
        Overlap {
            only_a: a.count(pixels) - both,
            only_b: b.count(pixels) - both,
            both,
        }
    }

    /// `b` with its units reordered to line up with their partners. A place with no partner gets a unit with no links.
    pub fn reorder(&self, b: &Rbm) -> Rbm {
        let (hidden, visible) = (self.0.len(), b.visible());
        let biases: Vec<f32> = self
            .0
            .iter()
            .map(|unit| unit.map_or(0.0, |unit| b.hidden_bias[unit]))
            .collect();
        Rbm {
            layout: b.layout.clone(),
            weights: crate::kernel::Grid::from_fn(hidden, visible, |unit, pixel| {
                self.0[unit].map_or(0.0, |unit| b.weights.get(unit, pixel))
            }),
            mask: Mask::from_fn(hidden, b.mask.visible(), |unit, pixel| {
                self.0[unit].is_some_and(|unit| b.mask.get(unit, pixel))
            }),
            visible_bias: b.visible_bias.clone(),
            hidden_bias: biases[..].into(),
        }
    }
}

/// A random mask in which each unit has as many links as in `mask`. It serves as a baseline, since matching finds some
/// overlap even with a random mask.
pub fn random_like(mask: &Mask, pixels: usize) -> Mask {
    let (mut random, mut rng) = (
        Mask::zeros(mask.hidden(), pixels),
        RandomStream::new(0).rng(),
    );
    for (unit, degree) in mask.degrees(pixels).into_iter().enumerate() {
        for pixel in index::sample(&mut rng, pixels, degree as usize) {
            random.set(unit, pixel, true);
        }
    }
    random
}

/// How much of a true wiring a mask has found.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WiringRecovery {
    /// The share of the mask's links that are true.
    pub precision: f64,
    /// The share of the true links that the mask has.
    pub recall: f64,
    pub f1: f64,
}

impl WiringRecovery {
    pub fn of(truth: &Mask, mask: &Mask) -> Self {
        let pixels = truth.visible();
        let overlap = Matching::of_masks(truth, mask, pixels).overlap(truth, mask, pixels);
        let [missed, extra, found] =
            [overlap.only_a, overlap.only_b, overlap.both].map(|links| links as f64);
        Self {
            precision: found / (found + extra).max(1.0),
            recall: found / (found + missed),
            f1: 2.0 * found / (2.0 * found + missed + extra),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rbm::{VisibleLayer, random};

    fn mask(units: &[&str]) -> Mask {
        Mask::from_fn(units.len(), units[0].len(), |unit, pixel| {
            units[unit].as_bytes()[pixel] == b'#'
        })
    }

    #[test]
    fn the_best_pairing_is_found_where_the_greedy_one_is_worse() {
        let a = mask(&["#####..", "###...."]);
        let b = mask(&["####...", "..###.."]);
        let matching = Matching::of_masks(&a, &b, 7);
        assert_eq!(matching.0, [Some(1), Some(0)]);
        assert_eq!(matching.overlap(&a, &b, 7).both, 6);
    }

    #[test]
    fn spare_units_cost_precision_and_missing_ones_recall() {
        let truth = mask(&["##..", "..##"]);
        let spare = WiringRecovery::of(&truth, &mask(&["..##", ".##.", "##.."]));
        assert_eq!(
            (spare.precision, spare.recall, spare.f1),
            (4.0 / 6.0, 1.0, 0.8)
        );
        let missing = WiringRecovery::of(&truth, &mask(&["..##"]));
        assert_eq!((missing.precision, missing.recall), (1.0, 0.5));
    }

    #[test]
    fn a_model_is_recognised_with_its_units_in_another_order_dense_or_not() {
        let layout = VisibleLayer {
            columns: None,
            width: 8,
            height: 8,
            classes: 0,
            softmax: false,
        };
        let sparse = random(layout, 70, 1.0, 0);
        let dense = Rbm {
            mask: Mask::full(70, 64),
            ..sparse.clone()
        };
        for model in [sparse, dense] {
            let shuffled =
                Matching((0..70).map(|unit| Some((3 * unit + 5) % 70)).collect()).reorder(&model);
            assert!(Matching::of_models(&model, &shuffled).reorder(&shuffled) == model);
        }
    }
}
