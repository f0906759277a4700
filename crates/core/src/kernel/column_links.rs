//! The update of a model in which a link joins a hidden unit to a column of several visible units.

use super::bits::low_bits;
use super::grid::{Counts, Grid, Mask, TILE, Tile};
use super::lanes::{Floats, LANES, Presence};
use super::update::{KeepGradient, LinkUpdate, LinkVector, Rescore, Switches};
use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use std::ops::Range;

impl Mask {
    /// Turns a mask by column into a mask of `units` visible units. `spans` has each column's linked units. The links
    /// after the columns' are those of the labels, which are the last units.
    pub fn spread_over(&self, spans: &[Range<usize>], units: usize) -> Self {
        let mut spread = Self::zeros(self.hidden(), units);
        for (columns, block) in self
            .cells
            .chunks(self.visible())
            .zip(spread.cells.chunks_mut(units))
        {
            let (columns, labels) = columns.split_at(spans.len());
            for (span, &present) in spans.iter().zip(columns) {
                block[span.clone()].fill(present);
            }
            block[units - labels.len()..].copy_from_slice(labels);
        }
        spread
    }
}

impl LinkUpdate<'_> {
    /// Updates the weights. `rule` sees each unit by itself, and must switch no link.
    pub(super) fn run_on_units(
        self,
        spans: &[Range<usize>],
        scores: &mut [Tile],
        rule: impl Rescore,
    ) -> Switches {
        let units = self.weights.visible();
        let update = LinkUpdate {
            mask: &mut self.mask.spread_over(spans, units),
            flips: &mut None,
            pixels: units,
            spans: None,
            ..self
        };
        update.run(scores, rule)
    }

    /// Updates the weights, and then lets `rule` score each column from the gradients of all its units.
    pub(super) fn rescore_columns(
        self,
        spans: &[Range<usize>],
        scores: &mut Grid,
        rule: impl Rescore,
    ) -> Switches {
        let (isa, before) = (self.isa, self.weights.clone());
        let (hidden, units, columns) = (before.hidden(), before.visible(), scores.visible());
        let mut gradients = Grid::zeros(hidden, units);
        let (mask, flips) = (self.mask, self.flips);
        let of_units = LinkUpdate {
            mask: &mut *mask,
            flips: &mut None,
            ..self
        };
        of_units.run_on_units(spans, &mut gradients.cells, KeepGradient);

        let flips = flips.get_or_insert_with(|| Counts::zeros(hidden, columns));
        let mut switches = Switches::default();
        dispatch!(isa.0, simd => for tile in 0..hidden.div_ceil(TILE) {
            for (cell, span) in (tile * columns..).zip(spans) {
                let own = tile * units + span.start..tile * units + span.end;
                let (present, mut next) = (mask.cells[cell], 0);
                for quarter in 0..TILE / LANES {
                    let [gradient_sum, pull] = pooled(simd, &gradients.cells[own.clone()], &before.cells[own.clone()], quarter);
                    let links = LinkVector {
                        gradient_sum,
                        pull,
                        scale: 1.0,
                        score: scores.cells[cell].load(simd, quarter),
                        present: Presence::from_bitmask(simd, present >> (quarter * LANES)),
                    };
                    let (score, is_present) = rule.rescore(simd, links);
                    scores.cells[cell].store(quarter, score);
                    next |= is_present.to_bitmask() << (quarter * LANES);
                }
                mask.cells[cell] = next & low_bits(hidden - tile * TILE);
                switches.count(present, mask.cells[cell], &mut flips.cells[cell]);
            }
        });
        switches
    }
}

/// The gradient and the pull of 16 links, from the gradients and the weights of their column's units.
#[inline(always)]
fn pooled<S: Simd>(
    simd: S,
    gradients: &[Tile],
    weights: &[Tile],
    quarter: usize,
) -> [Floats<S>; 2] {
    let [mut squares, mut pull] = [Floats::splat(simd, 0.0); 2];
    for (gradients, weights) in gradients.iter().zip(weights) {
        let gradient = gradients.load(simd, quarter);
        squares += gradient * gradient;
        pull += gradient * weights.load(simd, quarter);
    }
    match gradients {
        [only] => [only.load(simd, quarter), pull],
        _ => [squares.sqrt(), pull],
    }
}
