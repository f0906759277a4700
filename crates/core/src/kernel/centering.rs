//! The centered gradient (Melchior, Fischer and Wiskott, 2016), derived from the plain gradient during the weight
//! update.
//!
//! ```text
//! G ← G − ν·Δdᵀ − Δb·μᵀ          μ and ν are the layers' means, and Δd and Δb the biases' plain gradients
//! Δb ← Δb − (G ⊙ A)μ             Δd ← Δd − (G ⊙ A)ᵀν
//! ```

use fearless_simd::prelude::*;

use super::grid::{Cell, TILE, Tile, Vector};
use super::lanes::Floats;

pub struct Centering<'a> {
    /// `μ`.
    pub visible_mean: &'a [f32],
    /// `ν`.
    pub hidden_mean: &'a Vector,
    /// `Δd` and `Δb`: plain before the update, and centered after it.
    pub visible_gradient: &'a mut Vector,
    pub hidden_gradient: &'a mut Vector,
}

/// The corrections to the bias gradients from the links of 64 hidden units. Each block has its own, so that threads
/// cannot change the order of a sum.
#[derive(Clone)]
pub(super) struct Shifts {
    visible: Vec<f32>,
    hidden: Tile,
}

impl Centering<'_> {
    pub(super) fn blocks(&self) -> Vec<Shifts> {
        let none = Shifts {
            visible: vec![0.0; self.visible_mean.len()],
            hidden: Tile::ZERO,
        };
        vec![none; self.hidden_mean.tiles.len()]
    }

    /// Centres `sums`, which hold `G / scale` for the links between one tile and the pixels from `first` on.
    #[inline(always)]
    pub(super) fn center<S: Simd, const N: usize>(
        &self,
        simd: S,
        (tile, first, mask): (usize, usize, &[u64]),
        (sums, scale): (&mut [Tile], f32),
        shifts: &mut Shifts,
    ) {
        let hidden_mean = self.hidden_mean.tiles[tile].load_masked::<S, N>(simd, u64::MAX);
        let hidden_gradient = self.hidden_gradient.tiles[tile].load_masked::<S, N>(simd, u64::MAX);
        let mut hidden_shift = shifts.hidden.load_masked::<S, N>(simd, u64::MAX);
        let (visible_gradient, per_scale) = (&self.visible_gradient[..], 1.0 / scale);
        for (pixel, (sums, &present)) in (first..).zip(sums.iter_mut().zip(mask)) {
            let (mean, gradient) = (self.visible_mean[pixel], visible_gradient[pixel]);
            for quarter in 0..N {
                let outer = hidden_mean[quarter] * (gradient * per_scale)
                    + hidden_gradient[quarter] * (mean * per_scale);
                sums.store(quarter, sums.load(simd, quarter) - outer);
            }
            let mut visible_shift = Floats::splat(simd, 0.0);
            let acting = sums.load_masked::<S, N>(simd, present);
            for quarter in 0..N {
                hidden_shift[quarter] += acting[quarter] * (mean * scale);
                visible_shift += acting[quarter] * hidden_mean[quarter];
            }
            shifts.visible[pixel] = visible_shift.reduce_sum() * scale;
        }
        for (quarter, shift) in hidden_shift.into_iter().enumerate() {
            shifts.hidden.store(quarter, shift);
        }
    }

    pub(super) fn shift_biases(self, blocks: &[Shifts]) {
        let subtract = |gradients: &mut [f32], shifts: &[f32]| {
            for (gradient, shift) in gradients.iter_mut().zip(shifts) {
                *gradient -= shift;
            }
        };
        for (shifts, hidden) in blocks.iter().zip(self.hidden_gradient.chunks_mut(TILE)) {
            subtract(self.visible_gradient, &shifts.visible);
            subtract(hidden, &shifts.hidden.0);
        }
    }
}
