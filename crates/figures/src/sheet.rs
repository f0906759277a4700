//! A table of small images with their numbers. The window and the exporter both draw it.

use serde::{Deserialize, Serialize};

use super::palette::Rgb;
use super::{Legend, ViewOptions};
use rbmscope_core::dataset::ImageShape;
use rbmscope_core::serde_fields::as_bytes;

/// One small image, with a colour and a value for each pixel.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tile {
    #[serde(with = "as_bytes")]
    pub colours: Vec<Rgb>,
    /// NaN marks a pixel without a value, such as an absent link.
    #[serde(with = "as_bytes")]
    pub values: Vec<f32>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Sheet {
    pub title: String,
    pub shape: ImageShape,
    /// The name of each row. The tiles are divided equally among the rows.
    pub rows: Vec<String>,
    /// Headings above the tiles. Each spans the same number of columns.
    pub headings: Vec<String>,
    pub tiles: Vec<Tile>,
    pub legend: Legend,
}

impl Tile {
    pub fn new(values: Vec<f32>, colour: impl Fn(f32) -> Rgb) -> Self {
        Self {
            colours: values.iter().copied().map(colour).collect(),
            values,
        }
    }

    /// Black for 0 and white for 1.
    pub fn grey(values: &[f32]) -> Self {
        Self::new(values.to_vec(), |value| [(255.0 * value) as u8; 3])
    }

    /// A tile for a cell of the sheet that has nothing to show.
    pub fn blank(viewing: &ViewOptions) -> Self {
        Self::new(vec![f32::NAN; viewing.shape.pixels()], |_| {
            super::palette::empty(viewing.dark)
        })
    }
}

impl Sheet {
    /// Builds a sheet of `lines` rows and `columns` columns, with no text. Blank tiles fill any unused cells.
    pub fn plain(
        viewing: &ViewOptions,
        mut tiles: Vec<Tile>,
        [columns, lines]: [usize; 2],
    ) -> Self {
        tiles.resize(columns * lines, Tile::blank(viewing));
        Self {
            title: String::new(),
            shape: viewing.shape,
            rows: vec![String::new(); lines],
            headings: Vec::new(),
            tiles,
            legend: Legend::default(),
        }
    }

    pub fn columns(&self) -> usize {
        self.tiles.len().div_ceil(self.rows.len().max(1)).max(1)
    }

    pub fn columns_a_heading(&self) -> usize {
        (self.columns() / self.headings.len().max(1)).max(1)
    }

    /// A header, then a row for each tile with its value at every pixel.
    pub fn table(&self) -> Vec<Vec<String>> {
        let pixels = self.shape.pixels();
        let names = ["row", "column", "heading"].map(str::to_owned);
        let header = names
            .into_iter()
            .chain((0..pixels).map(|pixel| format!("pixel_{pixel}")));
        let line = |(index, tile): (usize, &Tile)| {
            let (row, column) = (index / self.columns(), index % self.columns());
            let name =
                |names: &[String], place: usize| names.get(place).cloned().unwrap_or_default();
            let place = [
                name(&self.rows, row),
                column.to_string(),
                name(&self.headings, column / self.columns_a_heading()),
            ];
            let text = |value: &f32| {
                if value.is_nan() {
                    String::new()
                } else {
                    value.to_string()
                }
            };
            place
                .into_iter()
                .chain(tile.values[..pixels].iter().map(text))
                .collect()
        };
        std::iter::once(header.collect())
            .chain(self.tiles.iter().enumerate().map(line))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_tile_is_a_line_of_numbers_under_its_names_without_the_label_units() {
        let sheet = Sheet {
            title: String::new(),
            shape: ImageShape::new(2, 1),
            rows: vec!["a".to_owned()],
            headings: vec!["early".to_owned(), "late".to_owned()],
            tiles: vec![
                Tile::grey(&[0.0, 0.5, 1.0]),
                Tile::grey(&[f32::NAN, 1.0, 1.0]),
            ],
            legend: Legend::default(),
        };
        let lines: Vec<String> = sheet.table().iter().map(|line| line.join(",")).collect();
        assert_eq!(
            lines,
            [
                "row,column,heading,pixel_0,pixel_1",
                "a,0,early,0,0.5",
                "a,1,late,,1"
            ]
        );
    }
}
