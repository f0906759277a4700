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
mod predict;
mod sample;
mod visible_layer;

use ndarray::{Array1, Array2};

pub use complete::Completion;
pub use energy::{EnergyTerms, IndependentUnits};
pub use gibbs::Gibbs;
pub use predict::{Judgement, Prediction};
pub use sample::Sampling;
pub use visible_layer::VisibleLayer;

use serde::{Deserialize, Serialize};

use crate::kernel::{Grid, Isa, Mask, Precision, Tables, Vector, plain};
use crate::mask::Canvas;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rbm {
    pub layout: VisibleLayer,
    /// `W`. An absent link keeps its weight.
    pub weights: Grid,
    /// `A`.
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

    #[inline]
    pub fn acting(&self, unit: usize, pixel: usize) -> f32 {
        if self.mask.get(unit, pixel) {
            self.weights.get(unit, pixel)
        } else {
            0.0
        }
    }

    /// `C`, `d` and `b`.
    pub fn to_f64(&self) -> (Array2<f64>, Array1<f64>, Array1<f64>) {
        let widen = |bias: &Vector| bias.iter().copied().map(f64::from).collect();
        let acting = plain::acting(
            &self.weights.to_array().mapv(f64::from),
            &self.mask.to_array(),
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
        Tables::new(Isa::best(), &self.weights, &self.mask, precision)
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
    let (visible_bias, hidden_bias) = (bias(layout.units()), bias(hidden));
    let weights = Grid::from_fn(hidden, layout.units(), |_, _| {
        rng.random_range(-scale..scale)
    });
    let mask = Mask::from_fn(hidden, layout.units(), |_, pixel| {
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
