//! Reads the `.rbm` text files of the thesis's program: the numbers of visible and hidden units, the masked weights,
//! then both biases.

use std::path::Path;

use rbmscope_core::rbm::Rbm;
use rbmscope_core::settings::MOST_LINKS;
use rbmscope_platform::memory;

use super::model_arrays::{guess_layout, new_grid, new_vector};
use super::{At, ModelError, StoreError, read_text};

pub(super) fn read(path: &Path) -> Result<Rbm, StoreError> {
    parse(&read_text(path, 16 * MOST_LINKS as u64)?).at(path)
}

fn parse(text: &str) -> Result<Rbm, ModelError> {
    let mut numbers = Vec::new();
    for (index, line) in text.lines().enumerate() {
        for word in line
            .split('#')
            .next()
            .unwrap_or_default()
            .split_whitespace()
        {
            let number = word.parse::<f32>().ok().filter(|number| number.is_finite());
            let number = number.ok_or_else(|| ModelError::NotANumber {
                line: index + 1,
                word: format!("{word:.30}"),
            })?;
            memory::push(&mut numbers, number)?;
        }
    }
    let is_size = |size: f32| size >= 1.0 && size.fract() == 0.0;
    let (visible, hidden, values) = match numbers.as_slice() {
        [x, h, values @ ..] if is_size(*x) && is_size(*h) && x * h <= MOST_LINKS as f32 => {
            (*x as usize, *h as usize, values)
        }
        _ => {
            return Err(ModelError::NoSizes);
        }
    };
    let needed = hidden * visible + visible + hidden;
    if values.len() != needed {
        return Err(ModelError::NumberCount {
            visible,
            hidden,
            needed,
            found: values.len(),
        });
    }
    let (weights, biases) = values.split_at(hidden * visible);
    Ok(Rbm {
        layout: guess_layout(visible),
        weights: new_grid(hidden, visible, |unit, pixel| {
            weights[unit * visible + pixel]
        })?,
        // The file has no mask: an absent link is written as zero.
        mask: new_grid(hidden, visible, |unit, pixel| {
            weights[unit * visible + pixel] != 0.0
        })?,
        visible_bias: new_vector(&biases[..visible])?,
        hidden_bias: new_vector(&biases[visible..])?,
    })
}
