//! Where each state lies on the map of the landscape.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::projection::{Projection, SIZE};
use crate::dataset::Dataset;
use crate::kernel::BitRows;
use crate::measure::spread_rows;
use crate::rbm::VisibleLayer;

/// Up to this many binary units, every state has a cell of its own.
const MOST_UNITS_FOR_EVERY_STATE: usize = 16;
/// The map is made from at most this many training rows, and from fewer if they would have more than `MOST_VALUES`.
const MOST_ROWS: usize = 1000;
const MOST_VALUES: usize = 2_000_000;

/// The part of a landscape that depends on the data, and not on the model.
#[derive(Clone, Serialize, Deserialize)]
pub struct Atlas {
    pub layout: VisibleLayer,
    /// `None` if every state has a cell. The first half of the units then gives the column and the rest the row, each
    /// in a Gray code, so that neighbouring cells differ in one unit.
    pub projection: Option<Projection>,
    /// Training rows, without repeats.
    pub rows: BitRows,
    /// With a projection, states that cover the map.
    pub(super) probes: BitRows,
    /// A state is like a row if their squared distance is at most this.
    reach: f32,
}

impl Atlas {
    /// Returns `None` for a large model without data.
    pub fn of(layout: &VisibleLayer, data: &Dataset) -> Option<Self> {
        let is_tiny = layout.mixed_columns().is_none()
            && !layout.softmax
            && layout.units() <= MOST_UNITS_FOR_EVERY_STATE;
        let (mut seen, mut rows) = (HashSet::new(), layout.states(0));
        if let Some(split) = &data.train {
            let most = if is_tiny {
                split.len()
            } else {
                (MOST_VALUES / layout.units()).clamp(20, MOST_ROWS)
            };
            let picked = spread_rows(split, most)
                .into_iter()
                .map(|row| split.bits.row(row));
            picked
                .filter(|row| seen.insert(*row))
                .for_each(|row| rows.push(row));
        }
        if is_tiny {
            return Some(Self {
                layout: layout.clone(),
                projection: None,
                probes: rows.blank(0),
                rows,
                reach: 0.0,
            });
        }
        let projection = (rows.len() > 0).then(|| Projection::of(&rows, layout))?;
        // Bars and stripes are all the valid images there are, so no other image is like them.
        let reach = if data.entropy.is_some() {
            0.0
        } else {
            usual_distance(&rows)
        };
        Some(Self {
            layout: layout.clone(),
            probes: projection.probes(&rows, layout),
            projection: Some(projection),
            rows,
            reach,
        })
    }

    /// The map's width and height in cells.
    pub fn size(&self) -> [usize; 2] {
        let units = self.rows.units();
        match self.projection {
            Some(_) => SIZE,
            None => [1 << units.div_ceil(2), 1 << (units / 2)],
        }
    }

    /// A state's place in cells. A state that lies outside the map is put on its edge.
    pub fn place(&self, states: &BitRows, row: usize) -> [f32; 2] {
        let size = self.size();
        let Some(projection) = &self.projection else {
            let state = states.row(row)[0] as usize;
            return [state % size[0], state / size[0]].map(|code| from_gray(code) as f32 + 0.5);
        };
        let place = projection.place(states, row);
        [0, 1].map(|axis| place[axis].clamp(0.5, size[axis] as f32 - 0.5))
    }

    /// Without a projection, the state of each cell, row by row.
    pub(super) fn every_state(&self) -> BitRows {
        let ([width, height], mut states) = (self.size(), self.rows.blank(0));
        for (x, y) in (0..height).flat_map(|y| (0..width).map(move |x| (x, y))) {
            states.push(&[((y ^ y >> 1) * width + (x ^ x >> 1)) as u64]);
        }
        states
    }

    /// The mean distance from these states to their nearest rows, over the usual distance between neighbouring rows.
    pub fn remoteness(&self, states: &BitRows) -> f32 {
        let to_nearest = |state: &[u64]| {
            self.rows
                .rows()
                .map(|row| self.rows.distance(row, state))
                .reduce(f32::min)
        };
        states.rows().filter_map(to_nearest).sum::<f32>()
            / states.len() as f32
            / self.reach.max(1.0)
    }

    pub(super) fn is_like_the_data(&self, state: &[u64]) -> bool {
        self.rows
            .rows()
            .any(|row| self.rows.distance(row, state) <= self.reach)
    }
}

fn from_gray(code: usize) -> usize {
    (0..MOST_UNITS_FOR_EVERY_STATE).fold(0, |number, shift| number ^ code >> shift)
}

/// The distance within which three rows in four have another row.
fn usual_distance(rows: &BitRows) -> f32 {
    let to_nearest = |row: usize| {
        let others = (0..rows.len()).filter(|&other| other != row);
        others
            .map(|other| rows.distance(rows.row(row), rows.row(other)))
            .reduce(f32::min)
            .unwrap_or(0.0)
    };
    let mut distances = Vec::from_iter(
        (0..rows.len())
            .step_by(rows.len().div_ceil(100))
            .map(to_nearest),
    );
    distances.sort_by(f32::total_cmp);
    distances[3 * distances.len() / 4]
}
