//! The part of a run that a mask rule may read and alter.

use super::Canvas;
use crate::dataset::Dataset;
use crate::kernel::links_in_memory_order;
use crate::kernel::{Counts, Grid, Mask, RandomStream, Switches, Vector};
use crate::settings::Settings;
use std::borrow::Cow;
use std::ops::Range;

/// Even a short run should choose its links about this many times.
const FEWEST_CHOICES: u64 = 100;

pub struct Wiring<'a> {
    pub weights: &'a mut Grid,
    pub visible_bias: &'a mut Vector,
    pub hidden_bias: &'a mut Vector,
    pub links: CountedMask<'a>,
    pub settings: &'a Settings,
    pub data: &'a Dataset,
    /// The number of rows seen so far. `end` is the number at the end of the run.
    pub rows: u64,
    pub end: u64,
    /// The rule's own random numbers for this moment.
    pub stream: RandomStream,
}

impl Wiring<'_> {
    /// The batches from one choice of links to the next: `most`, or fewer in a short run.
    pub fn batches_between(&self, most: u64) -> u64 {
        let planned = self.end / self.settings.batch.min(self.data.rows_per_epoch) as u64;
        (planned / FEWEST_CHOICES).clamp(1, most)
    }

    pub fn canvas(&self) -> Canvas {
        let Dataset {
            width,
            height,
            classes,
            ..
        } = *self.data;
        Canvas {
            width,
            height,
            hidden: self.weights.hidden(),
            classes,
        }
    }

    /// Each hidden unit's mean chance of being on, given the pixels of a sample of the training rows.
    pub fn mean_activity(&self) -> Vec<f32> {
        const ROWS: usize = 100;
        let (rows, mask) = (&self.data.training_rows().bits, self.links.mask());
        let count = rows.len().min(ROWS);
        let mut means = vec![0.0; mask.hidden()];
        for place in 0..count {
            let (values, mut inputs) = (
                rows.values(place * rows.len() / count),
                self.hidden_bias.to_vec(),
            );
            for pixel in 0..self.data.pixels() {
                for visible in self
                    .units_of(pixel)
                    .filter(|&visible| values[visible] != 0.0)
                {
                    for (unit, input) in inputs
                        .iter_mut()
                        .enumerate()
                        .filter(|(unit, _)| mask.get(*unit, pixel))
                    {
                        *input += values[visible] * self.weights.get(unit, visible);
                    }
                }
            }
            for (mean, input) in means.iter_mut().zip(inputs) {
                *mean += 1.0 / (1.0 + libm::expf(-input)) / count as f32;
            }
        }
        means
    }

    /// Adjusts the biases so that switching to `mask` leaves the mean inputs unchanged: `bᵢ −= ΔC·μⱼ` and `dⱼ −= ΔC·νᵢ`.
    /// `activity` is `ν`, each hidden unit's mean.
    pub fn adjust_biases_for(&mut self, mask: &Mask, activity: &[f32]) {
        let means = self.data.unit_means();
        for (unit, pixel) in mask.differences(self.links.mask) {
            let sign = if mask.get(unit, pixel) { 1.0 } else { -1.0 };
            for visible in self.units_of(pixel) {
                let change = self.weights.get(unit, visible) * sign;
                self.hidden_bias[unit] -= change * means[visible];
                self.visible_bias[visible] -= change * activity[unit];
            }
        }
    }

    /// The visible units that a link to this pixel or column joins.
    #[inline]
    pub fn units_of(&self, pixel: usize) -> Range<usize> {
        self.data
            .mixed_columns()
            .map_or(pixel..pixel + 1, |columns| columns.spans()[pixel].clone())
    }

    /// One weight for each link. A category's is the size of its weights, and is never negative.
    pub fn link_weights(&self) -> Cow<'_, Grid> {
        let Some(columns) = self.data.mixed_columns() else {
            return Cow::Borrowed(self.weights);
        };
        let mut links = Grid::zeros(self.weights.hidden(), self.links.mask.visible());
        for (unit, column) in links_in_memory_order(links.hidden(), columns.len()) {
            links.set(
                unit,
                column,
                columns.link_weight(column, |visible| self.weights.get(unit, visible)),
            );
        }
        Cow::Owned(links)
    }

    /// Sets the weights of a link. `weight` is given the hidden and the visible unit.
    pub fn set_weights(&mut self, unit: usize, pixel: usize, weight: impl Fn(usize, usize) -> f32) {
        for visible in self.units_of(pixel) {
            self.weights.set(unit, visible, weight(unit, visible));
        }
    }

    /// Gives a link's weight at least this size, and keeps its sign or, for a category, its proportions.
    pub fn raise_weight(&mut self, unit: usize, pixel: usize, size: f32) {
        let units = self.units_of(pixel);
        let Some(columns) = self.data.mixed_columns().filter(|_| units.len() > 1) else {
            let weight = self.weights.get(unit, units.start);
            return self
                .weights
                .set(unit, units.start, weight.abs().max(size).copysign(weight));
        };
        let size_of =
            |weights: &Grid| columns.link_weight(pixel, |visible| weights.get(unit, visible));
        if size_of(self.weights) == 0.0 {
            self.weights.set(
                unit,
                units.start,
                self.weights.get(unit, units.start) + size,
            );
        }
        let own_size = size_of(self.weights);
        for visible in units.filter(|_| 0.0 < own_size && own_size < size) {
            self.weights.set(
                unit,
                visible,
                self.weights.get(unit, visible) * size / own_size,
            );
        }
    }
}

/// A mask that cannot be altered without counting the switches.
pub struct CountedMask<'a> {
    mask: &'a mut Mask,
    flips: &'a mut Option<Counts>,
    switches: &'a mut Switches,
}

impl<'a> CountedMask<'a> {
    pub fn new(
        mask: &'a mut Mask,
        flips: &'a mut Option<Counts>,
        switches: &'a mut Switches,
    ) -> Self {
        Self {
            mask,
            flips,
            switches,
        }
    }

    pub fn mask(&self) -> &Mask {
        self.mask
    }

    pub fn rewire(&mut self, mask: Mask) {
        for (unit, pixel) in mask.differences(self.mask) {
            let flips = self
                .flips
                .get_or_insert_with(|| Counts::zeros(mask.hidden(), mask.visible()));
            flips.set(unit, pixel, flips.get(unit, pixel).saturating_add(1));
            if mask.get(unit, pixel) {
                self.switches.added += 1;
            } else {
                self.switches.removed += 1;
            }
        }
        *self.mask = mask;
    }
}
