//! The plane of the data's first two principal components, on which a large model's states are placed.

use serde::{Deserialize, Serialize};

use crate::kernel::{BitRows, RandomStream};
use crate::rbm::VisibleLayer;

/// The map's size in cells.
pub(super) const SIZE: [usize; 2] = [48, 36];
/// The share of the map's width and height that is left free on each side of the data.
const MARGIN: f32 = 0.15;
const POWER_ITERATIONS: usize = 40;

/// It depends on the data alone, so a state has the same place at every moment and in every arm.
#[derive(Clone, Serialize, Deserialize)]
pub struct Projection {
    /// For each axis, the cells by which each unit moves a state.
    axes: [Vec<f32>; 2],
    /// The place of the state with every unit off.
    origin: [f32; 2],
    /// The share of the data's variance that the two axes hold.
    pub kept_share: f32,
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn along(axis: &[f32], states: &BitRows, row: usize) -> f32 {
    states
        .entries(row)
        .map(|(unit, value)| axis[unit] * value)
        .sum()
}

/// The direction of most variance that is at right angles to `earlier`, with that variance. Only the units that are
/// `counted` take part.
fn component(
    rows: &BitRows,
    means: &[f32],
    counted: &[bool],
    earlier: Option<&[f32]>,
) -> (Vec<f32>, f32) {
    let start =
        |unit: usize| RandomStream::new(0).uniform(earlier.is_some().into(), unit) as f32 - 0.5;
    let (mut axis, mut variance) = (Vec::from_iter((0..rows.units()).map(start)), 0.0);
    for _ in 0..POWER_ITERATIONS {
        let (centre, mut next) = (dot(&axis, means), vec![0.0; axis.len()]);
        for row in 0..rows.len() {
            let weight = (along(&axis, rows, row) - centre) / rows.len() as f32;
            rows.entries(row)
                .for_each(|(unit, value)| next[unit] += weight * value);
        }
        next.iter_mut()
            .zip(counted)
            .for_each(|(value, &counts)| *value *= f32::from(counts));
        if let Some(earlier) = earlier {
            let overlap = dot(&next, earlier);
            next.iter_mut()
                .zip(earlier)
                .for_each(|(value, earlier)| *value -= overlap * earlier);
        }
        variance = dot(&next, &next).sqrt();
        axis = next
            .iter()
            .map(|value| value / variance.max(1e-4))
            .collect();
    }
    (axis, variance)
}

impl Projection {
    pub(super) fn of(rows: &BitRows, layout: &VisibleLayer) -> Self {
        let (means, mut counted) = (rows.means(), vec![false; rows.units()]);
        (0..layout.pixels()).for_each(|pixel| counted[layout.units_of(pixel)].fill(true));
        let (first, first_variance) = component(rows, &means, &counted, None);
        let (second, second_variance) = component(rows, &means, &counted, Some(&first));
        let entries = (0..rows.len())
            .flat_map(|row| rows.entries(row))
            .filter(|&(unit, _)| counted[unit]);
        let total = entries
            .map(|(unit, value)| f64::from(value * (value - means[unit])))
            .sum::<f64>()
            / rows.len() as f64;
        let mut projection = Self {
            axes: [first, second],
            origin: [0.0; 2],
            kept_share: ((first_variance + second_variance) / (total as f32).max(1e-9)).min(1.0),
        };
        for ((axis, origin), cells) in projection
            .axes
            .iter_mut()
            .zip(&mut projection.origin)
            .zip(SIZE)
        {
            let mut places = Vec::from_iter((0..rows.len()).map(|row| along(axis, rows, row)));
            places.sort_by(f32::total_cmp);
            // A few outliers would squeeze the other rows into a corner.
            let [low, high] = [
                places[places.len() / 200],
                places[places.len() - 1 - places.len() / 200],
            ];
            let scale = (1.0 - 2.0 * MARGIN) * cells as f32 / (high - low).max(0.1);
            axis.iter_mut().for_each(|value| *value *= scale);
            *origin = 0.5 * (cells as f32 - scale * (low + high));
        }
        projection
    }

    /// In cells. The place may lie outside the map.
    pub(super) fn place(&self, states: &BitRows, row: usize) -> [f32; 2] {
        [0, 1].map(|axis| self.origin[axis] + along(&self.axes[axis], states, row))
    }

    /// States that cover the map. For every other cell, the nearest of `rows` is pushed towards that cell, by changing
    /// first the units that move it furthest.
    pub(super) fn probes(&self, rows: &BitRows, layout: &VisibleLayer) -> BitRows {
        const HALVINGS: usize = 7;
        let places = Vec::from_iter((0..rows.len()).map(|row| self.place(rows, row)));
        let cells = (0..SIZE[1])
            .step_by(2)
            .flat_map(|y| (0..SIZE[0]).step_by(2).map(move |x| [x, y]));
        let mut probes = rows.blank(0);
        for target in cells.map(|cell| cell.map(|at| at as f32 + 1.0)) {
            let gap = |place: [f32; 2]| [target[0] - place[0], target[1] - place[1]];
            let distance = |row: &usize| dot(&gap(places[*row]), &gap(places[*row]));
            let Some(nearest) = (0..rows.len()).min_by(|a, b| distance(a).total_cmp(&distance(b)))
            else {
                break;
            };
            let (way, values) = (gap(places[nearest]), rows.values(nearest));
            let push = Vec::from_iter(
                self.axes[0]
                    .iter()
                    .zip(&self.axes[1])
                    .map(|(x, y)| way[0] * x + way[1] * y),
            );
            let largest = push
                .iter()
                .fold(1e-9_f32, |largest, push| largest.max(push.abs()));
            let pushed = |force: f32| {
                let means = Vec::from_iter(
                    values
                        .iter()
                        .zip(&push)
                        .map(|(value, push)| value + force * push / largest),
                );
                rows.with_rows([&layout.likeliest_state(&means)[..]])
            };
            // The force is found by halving the range of its logarithm.
            let [mut weak, mut strong] = [0.05_f32, 12.0];
            for _ in 0..HALVINGS {
                let force = (weak * strong).sqrt();
                let is_short = dot(&gap(self.place(&pushed(force), 0)), &way) > 0.0;
                *(if is_short { &mut weak } else { &mut strong }) = force;
            }
            probes.push(pushed(strong).row(0));
        }
        probes
    }
}
