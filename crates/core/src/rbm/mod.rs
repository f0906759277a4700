//! The masked Restricted Boltzmann Machine: its parameters, its sampling and its predictions.
//!
//! ```text
//! C = W ⊙ A                    the acting weights
//! P(h=1|x) = σ(Cx + b)         P(x=1|h) = σ(Cᵀh + d)
//! F(x) = −xᵀd − Σᵢ softplus(Cᵢx + bᵢ)
//! ```

mod complete;
mod derived;
mod energy;
mod gibbs;
mod mixed_units;
mod predict;
mod sample;
mod visible_layer;

use ndarray::{Array1, Array2};

pub use complete::Completion;
pub use energy::{EnergyTerms, IndependentUnits};
pub use gibbs::Gibbs;
pub use mixed_units::{UnitGroup, log_gaussian_mass};
pub use predict::{Judgement, Prediction};
pub use sample::Sampling;
pub use visible_layer::VisibleLayer;

use serde::{Deserialize, Serialize};

use crate::kernel::{Grid, Isa, Mask, Precision, TILE, Tables, Vector, plain};
use crate::mask::Canvas;
use std::borrow::Cow;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rbm {
    pub layout: VisibleLayer,
    /// `W`. An absent link keeps its weight.
    pub weights: Grid,
    /// `A`. It has a link to each pixel or column, and then to each label unit.
    pub mask: Mask,
    /// `d`.
    pub visible_bias: Vector,
    /// `b`.
    pub hidden_bias: Vector,
}

impl Rbm {
    pub fn hidden(&self) -> usize {
        self.weights.hidden()
    }

    pub fn visible(&self) -> usize {
        self.weights.visible()
    }

    pub fn canvas(&self) -> Canvas {
        self.layout.canvas(self.hidden())
    }

    /// The weight with which a visible unit acts on a hidden unit: its own if their link is present, and else zero.
    #[inline]
    pub fn acting(&self, unit: usize, visible: usize) -> f32 {
        let is_present = match self.layout.mixed_columns() {
            Some(columns) if visible < columns.units() => {
                let column = columns.column_of(visible);
                columns.spans()[column].contains(&visible) && self.mask.get(unit, column)
            }
            Some(columns) => self
                .mask
                .get(unit, visible - columns.units() + columns.len()),
            None => self.mask.get(unit, visible),
        };
        if is_present {
            self.weights.get(unit, visible)
        } else {
            0.0
        }
    }

    /// The mask with an entry for each weight.
    pub fn mask_of_weights(&self) -> Cow<'_, Mask> {
        match self.layout.mixed_columns() {
            Some(columns) => Cow::Owned(self.mask.spread_over(columns.spans(), self.visible())),
            None => Cow::Borrowed(&self.mask),
        }
    }

    /// One weight for the link to a pixel or a column, whether it is present or not.
    #[inline]
    pub fn link_weight(&self, unit: usize, pixel: usize) -> f32 {
        match self.layout.mixed_columns() {
            Some(columns) => columns.link_weight(pixel, |visible| self.weights.get(unit, visible)),
            None => self.weights.get(unit, pixel),
        }
    }

    /// Like `link_weight`, but zero for an absent link.
    #[inline]
    pub fn acting_link(&self, unit: usize, pixel: usize) -> f32 {
        if self.mask.get(unit, pixel) {
            self.link_weight(unit, pixel)
        } else {
            0.0
        }
    }

    /// `acting_link` for the tile of hidden units that begins at `first`, with zeros past the last unit.
    #[inline]
    pub fn acting_links(&self, first: usize, pixel: usize) -> [f32; TILE] {
        if self.layout.mixed_columns().is_some() {
            return std::array::from_fn(|lane| {
                if first + lane < self.hidden() {
                    self.acting_link(first + lane, pixel)
                } else {
                    0.0
                }
            });
        }
        let (weights, present) = (
            self.weights.tile(first, pixel),
            self.mask.word(first, pixel),
        );
        std::array::from_fn(|lane| {
            f32::from_bits(
                weights.0[lane].to_bits() & 0_u32.wrapping_sub((present >> lane) as u32 & 1),
            )
        })
    }

    /// `C`, `d` and `b`.
    pub fn to_f64(&self) -> (Array2<f64>, Array1<f64>, Array1<f64>) {
        let widen = |bias: &Vector| bias.iter().copied().map(f64::from).collect();
        let acting = plain::acting(
            &self.weights.to_array().mapv(f64::from),
            &self.mask_of_weights().to_array(),
        );
        (acting, widen(&self.visible_bias), widen(&self.hidden_bias))
    }

    pub fn degree(&self, unit: usize) -> usize {
        (0..self.layout.pixels())
            .filter(|&pixel| self.mask.get(unit, pixel))
            .count()
    }

    pub fn degrees(&self) -> Vec<u32> {
        self.mask.degrees(self.layout.pixels())
    }

    pub fn tables(&self, precision: Precision) -> Tables {
        Tables::new(
            Isa::best(),
            &self.weights,
            &self.mask_of_weights(),
            precision,
        )
    }

    /// `tables` must have been built from this model's current weights and mask.
    pub fn gibbs<'a>(&'a self, tables: &'a Tables) -> Gibbs<'a> {
        Gibbs { rbm: self, tables }
    }
}

/// A model with random parameters and about a fifth of its links to pixels absent.
#[cfg(any(test, feature = "test-support"))]
pub fn random(layout: VisibleLayer, hidden: usize, scale: f32, seed: u64) -> Rbm {
    use rand::RngExt;
    let mut rng = crate::kernel::RandomStream::new(seed).rng();
    let mut bias = |len| {
        Vector::from(
            &(0..len)
                .map(|_| rng.random_range(-scale..scale))
                .collect::<Vec<_>>()[..],
        )
    };
    let (mut visible_bias, hidden_bias) = (bias(layout.units()), bias(hidden));
    for &unit in layout
        .columns
        .iter()
        .flat_map(|columns| columns.reals().iter())
    {
        visible_bias[unit + 1] = 0.5 + visible_bias[unit + 1].abs();
    }
    let weights = Grid::from_fn(hidden, layout.units(), |_, _| {
        rng.random_range(-scale..scale)
    });
    let mask = Mask::from_fn(hidden, layout.pixels() + layout.classes, |_, pixel| {
        pixel >= layout.pixels() || rng.random_bool(0.8)
    });
    Rbm {
        layout,
        weights,
        mask,
        visible_bias,
        hidden_bias,
    }
}
