//! Computes a formula for every link, 64 hidden units at a time.

use std::borrow::Cow;

use super::{Formula, Name, Step};
use crate::kernel::{Grid, TILE, Tile};
use crate::mask::Canvas;

/// What a name stands for at each link.
pub enum Values<'a> {
    Same(f32),
    ByUnit(Vec<f32>),
    ByPixel(Vec<f32>),
    ByLink(Cow<'a, Grid>),
}

impl Formula {
    /// The formula's value at each link to a pixel. Links to labels get 0. `values_of` is called once for each name
    /// that the formula uses, and for no other.
    pub fn evaluate<'a>(&self, canvas: Canvas, values_of: impl Fn(Name) -> Values<'a>) -> Grid {
        let given = |step: &Step| match *step {
            Step::Number(number) => Some(Values::Same(number)),
            Step::Name(name) => Some(values_of(name)),
            Step::Apply(..) => None,
        };
        let given: Vec<Option<Values<'_>>> = self.steps.iter().map(given).collect();
        // The other steps are computed only at the first pixel of each block of units.
        let mut varies_by_pixel: Vec<bool> = Vec::new();
        for (step, given) in self.steps.iter().zip(&given) {
            varies_by_pixel.push(match step {
                Step::Apply(_, operands) => {
                    operands.iter().any(|&operand| varies_by_pixel[operand])
                }
                _ => matches!(given, Some(Values::ByPixel(_) | Values::ByLink(_))),
            });
        }
        let mut grid = Grid::zeros(canvas.hidden, canvas.pixels() + canvas.classes);
        let mut tiles = vec![Tile([0.0; TILE]); self.steps.len()];
        for first in (0..canvas.hidden).step_by(TILE) {
            let units = TILE.min(canvas.hidden - first);
            for pixel in 0..canvas.pixels() {
                for place in (0..tiles.len()).filter(|&place| pixel == 0 || varies_by_pixel[place])
                {
                    let (earlier, later) = tiles.split_at_mut(place);
                    let tile = &mut later[0];
                    match (&given[place], self.steps[place]) {
                        (Some(Values::Same(value)), _) => tile.0.fill(*value),
                        (Some(Values::ByUnit(values)), _) => {
                            tile.0[..units].copy_from_slice(&values[first..first + units])
                        }
                        (Some(Values::ByPixel(values)), _) => tile.0.fill(values[pixel]),
                        (Some(Values::ByLink(values)), _) => *tile = *values.tile(first, pixel),
                        (None, Step::Apply(operation, operands)) => {
                            operation.apply(operands.map(|operand| &earlier[operand]), tile)
                        }
                        (None, _) => unreachable!("numbers and names have values"),
                    }
                }
                grid.tile_mut(first, pixel).0[..units]
                    .copy_from_slice(&tiles[tiles.len() - 1].0[..units]);
            }
        }
        grid
    }
}
