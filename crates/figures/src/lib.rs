//! Figures, tables and pictures of models. Each is plain data, which the window draws and which can be saved as PDF, SVG,
//! PNG, GIF or CSV. Nothing here knows egui.

pub mod arm_table;
pub mod charts;
mod colour_key;
mod exhibit;
mod export;
pub mod figure;
mod heatmap;
mod lens;
mod link_map;
mod links;
pub mod marker;
mod page;
pub mod palette;
mod pdf;
mod plate;
mod plot;
pub mod ruler;
pub mod samples;
mod sheet;
pub mod sheets;
mod side_by_side;
mod size;
mod strokes;
pub mod tables;
mod viewing;
pub mod walkers;

pub use exhibit::{Content, Exhibit, FileFormat};
pub use export::{numbers_beside, png_bytes, save_exhibit};
pub use heatmap::Heatmap;
pub use lens::{Legend, Lens, Painter};
pub use link_map::LinkMap;
pub use links::{LinkLayout, LinkPicture};
pub use page::{OWN_FONTS, rasterize};
use palette::Rgb;
use serde::{Deserialize, Serialize};
pub use sheet::{Sheet, Tile};
pub use side_by_side::Matched;
pub use size::Size;
pub use viewing::ViewOptions;

use rbmscope_core::dataset::ImageShape;
use rbmscope_core::serde_fields::as_bytes;

/// The limit on the width and height of a sampled image. Every graphics card can hold a texture of this size.
const LONGEST_SIDE: usize = 2048;

#[derive(Clone, Serialize, Deserialize)]
pub struct Image {
    pub width: usize,
    pub height: usize,
    #[serde(with = "as_bytes")]
    pub pixels: Vec<Rgb>,
}

impl Image {
    /// Builds a `width` × `height` image from `colour(x, y)`, subsampling any side longer than `LONGEST_SIDE`.
    pub fn from_fn(width: usize, height: usize, colour: impl Fn(usize, usize) -> Rgb) -> Self {
        let sample = |length: usize| {
            (0..length.min(LONGEST_SIDE))
                .map(|at| at * length / length.min(LONGEST_SIDE))
                .collect::<Vec<usize>>()
        };
        let (xs, ys) = (sample(width.max(1)), sample(height.max(1)));
        let mut pixels = Vec::with_capacity(xs.len() * ys.len());
        for &y in &ys {
            pixels.extend(xs.iter().map(|&x| colour(x, y)));
        }
        Self {
            width: xs.len(),
            height: ys.len(),
            pixels,
        }
    }

    /// `count` tiles packed without gaps, `columns` to a row, coloured by `colour(tile, pixel)`.
    pub fn tiles(
        shape: ImageShape,
        count: usize,
        columns: usize,
        colour: impl Fn(usize, usize) -> Rgb,
    ) -> Self {
        let ImageShape { width, height, .. } = shape;
        let pixels: Vec<usize> = (0..shape.pixels())
            .map(|place| shape.pixel_at(place))
            .collect();
        Self::from_fn(
            columns * width,
            count.div_ceil(columns) * height,
            |x, y| match y / height * columns + x / width {
                tile if tile < count => colour(tile, pixels[y % height * width + x % width]),
                _ => [0; 3],
            },
        )
    }

    pub fn of_sheet(sheet: &Sheet) -> Self {
        Self::tiles(
            sheet.shape,
            sheet.tiles.len(),
            sheet.columns(),
            |tile, pixel| sheet.tiles[tile].colours[pixel],
        )
    }

    /// Rows of values from 0 to 1, as grey tiles.
    pub fn greys(shape: ImageShape, rows: &[Vec<f32>], columns: usize) -> Self {
        Self::tiles(shape, rows.len(), columns, |tile, pixel| {
            [(255.0 * rows[tile][pixel]) as u8; 3]
        })
    }
}
