//! The order in which hidden units are shown.

use serde::{Deserialize, Serialize};

use crate::dataset::ImageShape;
use crate::kernel::TILE;
use crate::rbm::Rbm;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum UnitOrder {
    /// By where in the image a unit has its effect.
    #[default]
    Place,
    Number,
    Degree,
    Size,
    Change,
}

impl UnitOrder {
    /// The hidden units, sorted with the largest value first. `Change` measures the change in the acting weights since
    /// `earlier`. `Place` leaves the units in index order, for `Centres` to arrange.
    pub fn sort(self, rbm: &Rbm, earlier: &Rbm) -> Vec<usize> {
        let squares = |value: &dyn Fn(usize) -> f32| {
            (0..rbm.layout.pixels())
                .map(|pixel| value(pixel).powi(2))
                .sum::<f32>()
        };
        let scores: Vec<f32> = match self {
            Self::Place | Self::Number => vec![0.0; rbm.hidden()],
            Self::Degree => rbm
                .degrees()
                .into_iter()
                .map(|degree| degree as f32)
                .collect(),
            Self::Size => (0..rbm.hidden())
                .map(|unit| squares(&|pixel| rbm.acting_link(unit, pixel)))
                .collect(),
            Self::Change => (0..rbm.hidden())
                .map(|unit| {
                    squares(&|pixel| {
                        rbm.acting_link(unit, pixel) - earlier.acting_link(unit, pixel)
                    })
                })
                .collect(),
        };
        largest_first(&scores)
    }
}

/// Where in the image each hidden unit's effect is centred, and how strong the effect is.
pub struct Centres {
    positions: Vec<[f32; 2]>,
    effects: Vec<f32>,
}

impl Centres {
    pub fn of(rbm: &Rbm, spreads: &[f32], shape: ImageShape) -> Self {
        // Each tile of units has the sums of effect times x, of effect times y, and of the effect.
        let mut sums = vec![[[0.0; TILE]; 3]; rbm.hidden().div_ceil(TILE)];
        for (first, [across, down, total]) in (0..).step_by(TILE).zip(&mut sums) {
            for (pixel, spread) in spreads.iter().enumerate() {
                let ([x, y], weights) = (
                    shape.position(pixel).map(|place| place as f32),
                    rbm.acting_links(first, pixel),
                );
                for (lane, weight) in weights.into_iter().enumerate() {
                    let effect = (weight * spread).powi(2);
                    across[lane] += effect * x;
                    down[lane] += effect * y;
                    total[lane] += effect;
                }
            }
        }
        let of_unit = |unit: usize| sums[unit / TILE].each_ref().map(|sums| sums[unit % TILE]);
        let centre =
            |[x, y, total]: [f32; 3]| ([x, y].map(|sum| sum / total.max(f32::MIN_POSITIVE)), total);
        let (positions, effects) = (0..rbm.hidden()).map(of_unit).map(centre).unzip();
        Self { positions, effects }
    }

    pub fn strongest_first(&self) -> Vec<usize> {
        largest_first(&self.effects)
    }

    /// Orders the units into a grid with `columns` columns, so that their positions follow their centres in the image.
    pub fn arrange(&self, units: &mut [usize], columns: usize) {
        let by = |a: usize, b: usize, [first, then]: [usize; 2]| {
            let along = |axis: usize| self.positions[a][axis].total_cmp(&self.positions[b][axis]);
            along(first).then(along(then))
        };
        units.sort_by(|&a, &b| by(a, b, [1, 0]));
        for line in units.chunks_mut(columns) {
            line.sort_by(|&a, &b| by(a, b, [0, 1]));
        }
    }

    /// All units, arranged in pages of `page` tiles. The first page has the strongest.
    pub fn in_pages(&self, page: usize, columns: usize) -> Vec<usize> {
        let mut units = self.strongest_first();
        for page in units.chunks_mut(page) {
            self.arrange(page, columns);
        }
        units
    }
}

pub(super) fn largest_first(scores: &[f32]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..scores.len()).collect();
    order.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    order
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::{Grid, Mask};
    use crate::rbm::{VisibleLayer, random};

    #[test]
    fn tiles_lie_as_their_links_do_and_units_on_the_background_come_last() {
        let layout = VisibleLayer {
            columns: None,
            width: 3,
            height: 3,
            classes: 0,
            softmax: false,
        };
        let pixel_of = [8, 0, 5, 4, 7];
        let rbm = Rbm {
            weights: Grid::from_fn(5, 9, |_, _| 1.0),
            mask: Mask::from_fn(5, 9, |unit, pixel| pixel == pixel_of[unit]),
            ..random(layout, 5, 1.0, 0)
        };
        let mut spreads = [0.5; 9];
        spreads[0] = 0.01;
        let centres = Centres::of(&rbm, &spreads, ImageShape::new(3, 3));
        assert_eq!(centres.in_pages(4, 2), [3, 2, 4, 0, 1]);
    }
}
