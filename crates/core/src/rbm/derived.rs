//! Models derived from another model, so that a temperature or a clamped class needs no sampler of its own.

use super::{Rbm, VisibleLayer};
use crate::dataset::Columns;
use crate::kernel::{Grid, Mask, Vector};
use std::sync::Arc;

impl Rbm {
    /// This model with its joint energy divided by `temperature`.
    pub fn at_temperature(&self, temperature: f32) -> Self {
        let divided = |bias: &[f32]| -> Vector {
            Vec::from_iter(bias.iter().map(|bias| bias / temperature))[..].into()
        };
        let mut weights = self.weights.clone();
        weights
            .values_mut()
            .iter_mut()
            .for_each(|weight| *weight /= temperature);
        Self {
            weights,
            visible_bias: divided(&self.visible_bias),
            hidden_bias: divided(&self.hidden_bias),
            mask: self.mask.clone(),
            layout: self.layout.clone(),
        }
    }

    /// The model of the pixels alone, while the label units are held at this class.
    pub fn given_class(&self, class: usize) -> Self {
        let (hidden, pixels) = (self.hidden(), self.layout.data_units());
        Self {
            layout: VisibleLayer {
                classes: 0,
                softmax: false,
                ..self.layout.clone()
            },
            weights: Grid::from_fn(hidden, pixels, |unit, pixel| self.acting(unit, pixel)),
            mask: Mask::full(hidden, self.layout.pixels()),
            visible_bias: self.visible_bias[..pixels].into(),
            hidden_bias: self.hidden_bias_with(&self.label_weights()[class..=class], 1.0),
        }
    }

    /// The model of some of a table's columns, and of the label if `with_label`, while all other visible units are
    /// held at their `values`. The units that stay in the model must be zero in `values`.
    pub fn given_values(&self, values: &[f32], free_columns: &[usize], with_label: bool) -> Self {
        let columns = self
            .layout
            .columns
            .as_ref()
            .expect("only a table has missing cells");
        let classes = if with_label { self.layout.classes } else { 0 };
        let mut units = Vec::new();
        for &column in free_columns {
            let span = &columns.spans()[column];
            units.extend(span.start..span.end + usize::from(columns[column].is_real()));
        }
        units.extend(columns.units()..columns.units() + classes);
        let mut hidden_bias = self.hidden_bias.clone();
        for (visible, value) in values
            .iter()
            .enumerate()
            .filter(|(_, value)| **value != 0.0)
        {
            for (unit, bias) in hidden_bias.iter_mut().enumerate() {
                *bias += value * self.acting(unit, visible);
            }
        }
        let free = free_columns.iter().map(|&column| columns[column].clone());
        Self {
            layout: VisibleLayer {
                classes,
                softmax: classes > 0,
                columns: Some(Arc::new(Columns::new(free.collect(), columns.is_alignment))),
                ..VisibleLayer::of_pixels(free_columns.len(), 1)
            },
            weights: Grid::from_fn(self.hidden(), units.len(), |unit, place| {
                self.acting(unit, units[place])
            }),
            mask: Mask::full(self.hidden(), free_columns.len() + classes),
            visible_bias: Vec::from_iter(units.iter().map(|&unit| self.visible_bias[unit]))[..]
                .into(),
            hidden_bias,
        }
    }

    /// This model with its two layers swapped. All its visible units must be binary.
    pub fn transposed(&self) -> Self {
        let (hidden, visible) = (self.visible(), self.hidden());
        Self {
            layout: VisibleLayer::of_pixels(visible, 1),
            weights: Grid::from_fn(hidden, visible, |pixel, unit| self.acting(unit, pixel)),
            mask: Mask::full(hidden, visible),
            visible_bias: self.hidden_bias.clone(),
            hidden_bias: self.visible_bias.clone(),
        }
    }
}
