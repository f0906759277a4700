//! Draws tiles or a matrix on a page, with a title and a legend.

use super::page::{Anchor, INK, Page, SMALL};
use super::palette::Rgb;
use super::{Image, Legend, Size, colour_key};
use rbmscope_core::dataset::ImageShape;

pub(super) enum Arrangement<'a> {
    /// A grid of tiles, as large as will fit. If `rows` is not empty, the tiles are divided among
    /// rows with those names.
    Tiles {
        shape: ImageShape,
        count: usize,
        rows: &'a [String],
        /// Headings above the grid. Each spans the same number of columns.
        headings: &'a [String],
    },
    /// A single tile that fills the available space, with the names of its two axes.
    Matrix {
        shape: [usize; 2],
        axes: [&'a str; 2],
    },
}

/// Identifies the pixel of a tile whose colour is requested.
pub(super) struct Place {
    pub tile: usize,
    pub pixel: usize,
    /// The number of tiles in each row of the page.
    pub columns: usize,
}

/// Where the tiles go, in whole pixels.
struct Grid {
    origin: [usize; 2],
    tile: [usize; 2],
    gap: usize,
    columns: usize,
    count: usize,
}

impl Grid {
    fn fitting(
        shape: [usize; 2],
        count: usize,
        columns: Option<usize>,
        [left, top, width, height]: [usize; 4],
        em: f64,
    ) -> Self {
        let gap = (((width * height / count) as f64).sqrt() / 20.0)
            .min(em / 3.0)
            .max(1.0) as usize;
        let tile_for = |columns: usize| {
            let [across, down] = [(width, columns), (height, count.div_ceil(columns))]
                .map(|(room, tiles)| ((room + gap) / tiles).saturating_sub(gap).max(1));
            let scale = (across as f64 / shape[0] as f64).min(down as f64 / shape[1] as f64);
            // Prefer a whole-number scale, since pixels of unequal sizes show as stripes. Keep a fractional scale if
            // the pixels are tiny or rounding would waste much space.
            let scale = if scale.floor() >= 0.75 * scale {
                scale.floor()
            } else {
                scale
            };
            let [wide, tall] = shape.map(|side| ((side as f64 * scale) as usize).max(1));
            [
                wide,
                if shape[1] == 1 {
                    down.min(tall.max(em as usize))
                } else {
                    tall
                },
            ]
        };
        let worth = |&columns: &usize| {
            let [wide, tall] = tile_for(columns);
            (
                if shape[1] == 1 {
                    wide * tall.min(6).pow(2)
                } else {
                    wide
                },
                count.is_multiple_of(columns),
            )
        };
        let columns = columns
            .or_else(|| (1..=count.min(width)).max_by_key(worth))
            .unwrap_or(1);
        let tile = tile_for(columns);
        let used = [
            columns * (tile[0] + gap) - gap,
            count.div_ceil(columns) * (tile[1] + gap) - gap,
        ];
        let origin = [
            left + width.saturating_sub(used[0]) / 2,
            top + height.saturating_sub(used[1]) / 2,
        ];
        Self {
            origin,
            tile,
            gap,
            columns,
            count,
        }
    }

    fn corner(&self, tile: usize) -> [usize; 2] {
        let place = [tile % self.columns, tile / self.columns];
        [0, 1].map(|axis| self.origin[axis] + place[axis] * (self.tile[axis] + self.gap))
    }

    fn corners(&self, tile: usize) -> [[f64; 2]; 2] {
        let [x, y] = self.corner(tile);
        [
            [x as f64, y as f64],
            [(x + self.tile[0]) as f64, (y + self.tile[1]) as f64],
        ]
    }

    fn paint(&self, page: &mut Page, shape: ImageShape, colour: &dyn Fn(Place) -> Rgb) {
        // A tile has no more pixels than the page has room for.
        let [width, height] = [
            shape.width.min(self.tile[0]),
            shape.height.min(self.tile[1]),
        ];
        for tile in 0..self.count {
            let image = Image::from_fn(width, height, |x, y| {
                let place = y * shape.height / height * shape.width + x * shape.width / width;
                colour(Place {
                    tile,
                    pixel: shape.pixel_at(place),
                    columns: self.columns,
                })
            });
            page.picture(image, self.corners(tile));
        }
    }
}

pub(super) fn draw(
    [title, caveat]: [&str; 2],
    arrangement: Arrangement<'_>,
    legend: &Legend,
    colour: &dyn Fn(Place) -> Rgb,
    size: Size,
) -> Page {
    let mut page = Page::new(size);
    let has_headings = matches!(
        arrangement,
        Arrangement::Tiles {
            headings: [_, ..],
            ..
        }
    );
    let em = page.em;
    let top = page.title(title) + if has_headings { 1.4 * em } else { 0.0 };
    let foot = page.foot(caveat, "");
    let (right, bottom) = (
        page.width - 0.5 * em,
        colour_key::draw(&mut page, legend, foot) - 0.4 * em,
    );
    let room = |left: f64, bottom: f64| {
        [left, top, right - left, bottom - top].map(|length| length.max(1.0) as usize)
    };

    let (grid, shape) = match arrangement {
        Arrangement::Tiles {
            shape,
            count,
            rows,
            headings,
        } => {
            let names = rows
                .iter()
                .map(|name| page.width_of(name, SMALL) + 0.5 * em)
                .fold(0.0, f64::max)
                .min(0.3 * page.width);
            let columns = (!rows.is_empty()).then(|| count.div_ceil(rows.len()).max(1));
            let sides = [shape.width, shape.height];
            let grid = Grid::fitting(
                sides,
                count.max(1),
                columns,
                room(0.5 * em + names, bottom),
                em,
            );
            let span = (grid.columns / headings.len().max(1)).max(1);
            for (group, heading) in headings.iter().enumerate() {
                let [left, above] = grid.corners(group * span)[0];
                let room = (span * (grid.tile[0] + grid.gap)) as f64;
                page.text(
                    &page.shorten(heading, SMALL, room),
                    [left, above - 0.9 * em],
                    Anchor::Start,
                    SMALL,
                    INK,
                );
            }
            let every = (SMALL * em / (grid.tile[1] + grid.gap) as f64).ceil() as usize;
            for (row, name) in rows.iter().enumerate().step_by(every) {
                let [[x, above], [_, below]] = grid.corners(row * grid.columns);
                page.text(
                    &page.shorten(name, SMALL, names),
                    [x - 0.5 * em, (above + below) / 2.0],
                    Anchor::End,
                    SMALL,
                    INK,
                );
            }
            // Outline the tiles, or white pixels at their edges would merge with the page,
            // especially in binary samples.
            for [from, to] in (0..count)
                .filter(|_| grid.gap >= 3)
                .map(|tile| grid.corners(tile))
            {
                page.frame(
                    from.map(|edge| edge - 0.5),
                    to.map(|edge| edge + 0.5),
                    [170, 175, 186],
                );
            }
            (Grid { count, ..grid }, shape)
        }
        Arrangement::Matrix { shape, axes } => {
            let [left, top, width, height] = room(
                2.4 * em + page.width_of(&shape[1].to_string(), SMALL),
                bottom - 2.0 * em,
            );
            let tile = [(width, shape[0]), (height, shape[1])].map(|(room, cells)| {
                if room >= 4 * cells {
                    room / cells * cells
                } else {
                    room
                }
            });
            let grid = Grid {
                origin: [left + (width - tile[0]) / 2, top],
                tile,
                gap: 0,
                columns: 1,
                count: 1,
            };
            let [[left, top], [right, bottom]] = grid.corners(0);
            page.frame([left - 1.0, top - 1.0], [right + 1.0, bottom + 1.0], INK);
            page.text("0", [left, bottom + 0.8 * em], Anchor::Start, SMALL, INK);
            page.text(
                &(shape[0] - 1).to_string(),
                [right, bottom + 0.8 * em],
                Anchor::End,
                SMALL,
                INK,
            );
            page.text(
                axes[0],
                [(left + right) / 2.0, bottom + 1.1 * em],
                Anchor::Middle,
                1.0,
                INK,
            );
            page.text(
                "0",
                [left - 0.4 * em, top + 0.4 * em],
                Anchor::End,
                SMALL,
                INK,
            );
            page.text(
                &(shape[1] - 1).to_string(),
                [left - 0.4 * em, bottom - 0.4 * em],
                Anchor::End,
                SMALL,
                INK,
            );
            page.upright_text(axes[1], [left - 1.3 * em, (top + bottom) / 2.0]);
            (grid, ImageShape::new(shape[0], shape[1]))
        }
    };
    grid.paint(&mut page, shape, colour);
    page
}
