//! The part of a run that a mask rule may read and alter.

use crate::dataset::Dataset;
use crate::kernel::{Counts, Grid, Mask, RandomStream, Switches, Vector};
use crate::settings::Settings;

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

    /// Gives a weight at least this size, and keeps its sign.
    pub fn raise_weight(&mut self, unit: usize, pixel: usize, size: f32) {
        let weight = self.weights.get(unit, pixel);
        self.weights
            .set(unit, pixel, weight.abs().max(size).copysign(weight));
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
