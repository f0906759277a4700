//! Models derived from another model, so that a temperature or a clamped class needs no sampler of its own.

use super::{Rbm, VisibleLayer};
use crate::kernel::{Grid, Mask, Vector};

impl Rbm {
    /// This model with its joint energy divided by `temperature`.
    pub fn at_temperature(&self, temperature: f32) -> Self {
        let divided = |bias: &[f32]| -> Vector {
            Vec::from_iter(bias.iter().map(|bias| bias / temperature))[..].into()
        };
        Self {
            weights: Grid::from_fn(self.hidden(), self.visible(), |unit, pixel| {
                self.weights.get(unit, pixel) / temperature
            }),
            visible_bias: divided(&self.visible_bias),
            hidden_bias: divided(&self.hidden_bias),
            mask: self.mask.clone(),
            layout: self.layout,
        }
    }

    /// The model of the pixels alone, while the label units are held at this class.
    pub fn given_class(&self, class: usize) -> Self {
        let (hidden, pixels) = (self.hidden(), self.layout.pixels());
        Self {
            layout: VisibleLayer {
                classes: 0,
                softmax: false,
                ..self.layout
            },
            weights: Grid::from_fn(hidden, pixels, |unit, pixel| self.acting(unit, pixel)),
            mask: Mask::full(hidden, pixels),
            visible_bias: self.visible_bias[..pixels].into(),
            hidden_bias: self.hidden_bias_with(&self.label_weights()[class..=class], 1.0),
        }
    }

    /// This model with its two layers swapped. The model must have no softmax group.
    pub fn transposed(&self) -> Self {
        let (hidden, visible) = (self.visible(), self.hidden());
        Self {
            layout: VisibleLayer {
                width: visible,
                height: 1,
                classes: 0,
                softmax: false,
            },
            weights: Grid::from_fn(hidden, visible, |pixel, unit| self.acting(unit, pixel)),
            mask: Mask::full(hidden, visible),
            visible_bias: self.hidden_bias.clone(),
            hidden_bias: self.visible_bias.clone(),
        }
    }
}
