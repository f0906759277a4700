//! Lays samples out beside rows of the data.

use rbmscope_core::dataset::Dataset;

use super::{Recipe, Samples};
use crate::{Sheet, Tile, ViewOptions};

#[derive(Clone, Copy, PartialEq)]
pub enum Row {
    Data,
    Rebuilt,
    Generated,
    Nearest,
}

/// The rows of tiles to show. Bars and stripes get no nearest row, since every valid image is a training row.
pub fn rows(recipe: Recipe, data: &Dataset) -> &'static [Row] {
    if !data.has_rows() {
        &[Row::Generated]
    } else if recipe.with_reconstructions || data.entropy.is_some() {
        &[Row::Data, Row::Rebuilt, Row::Generated]
    } else {
        &[Row::Generated, Row::Nearest]
    }
}

pub fn sheet(
    samples: &Samples,
    recipe: Recipe,
    viewing: &ViewOptions,
    [columns, blocks]: [usize; 2],
) -> Sheet {
    let (mut names, mut tiles) = (Vec::new(), Vec::new());
    for (block, &row) in (0..blocks).flat_map(|block| {
        rows(recipe, &viewing.data)
            .iter()
            .map(move |row| (block, row))
    }) {
        names.push(["Data", "Rebuilt", "Generated", "Nearest row"][row as usize].to_owned());
        tiles.extend((block * columns..(block + 1) * columns).map(|chain| {
            match (
                row,
                samples.nearest.as_ref().zip(viewing.data.training_bits()),
            ) {
                (Row::Data, _) => Tile::grey(&samples.data[chain]),
                (Row::Rebuilt, _) => Tile::grey(&samples.rebuilt[chain]),
                (Row::Generated, _) => Tile::grey(&samples.generated[chain]),
                (Row::Nearest, Some((nearest, rows))) => {
                    Tile::grey(&rows.values(nearest.rows[chain]))
                }
                (Row::Nearest, None) => Tile::blank(viewing),
            }
        }));
    }
    let size = [columns, names.len()];
    Sheet {
        rows: names,
        ..Sheet::plain(viewing, tiles, size)
    }
}
