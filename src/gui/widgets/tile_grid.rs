//! Lays out image-shaped tiles in a grid on the screen.

use egui::{Pos2, Rect, Stroke, StrokeKind, Ui, Vec2, vec2};

use crate::gui::theme::HIGHLIGHT;
use rbmscope_core::dataset::ImageShape;

#[derive(Clone, Copy)]
pub struct TileGrid {
    pub origin: Pos2,
    pub shape: ImageShape,
    pub size: Vec2,
    pub columns: usize,
    pub gap: f32,
}

impl TileGrid {
    pub const GAP: f32 = 3.0;
    /// Data that is not an image is drawn as strips of this height.
    const STRIP: f32 = 18.0;

    /// Tiles whose pixels are `scale` points wide, as many to a row as `room` holds.
    pub fn new(room: Rect, shape: ImageShape, scale: f32) -> Self {
        let width = (shape.width as f32 * scale)
            .min(room.width())
            .max(1.0)
            .floor();
        let size = vec2(
            width,
            if shape.is_strip() {
                Self::STRIP
            } else {
                (width * shape.height as f32 / shape.width as f32)
                    .floor()
                    .max(1.0)
            },
        );
        // Tiles with large pixels need a wider gap, or they would merge.
        let gap = (0.4 * size.x / shape.width as f32)
            .clamp(Self::GAP, 8.0)
            .round();
        Self {
            origin: room.min.round(),
            shape,
            size,
            gap,
            columns: (((room.width() + gap) / (size.x + gap)) as usize).max(1),
        }
    }

    /// The largest tiles of which `count` fit.
    pub fn fitting(room: Rect, shape: ImageShape, count: usize) -> Self {
        let widths = (4..=room.width().clamp(4.0, 4000.0) as usize).rev();
        let mut grids =
            widths.map(|width| Self::new(room, shape, (width as f32 + 0.01) / shape.width as f32));
        grids
            .find(|grid| grid.height(count) <= room.height())
            .unwrap_or(Self::new(room, shape, 4.0 / shape.width as f32))
    }

    /// Strips as wide as `room`, one under the other, so that their columns line up.
    pub fn stacked(room: Rect, shape: ImageShape, count: usize) -> Self {
        let pitch = (room.height() / count as f32)
            .floor()
            .clamp(8.0, Self::STRIP);
        Self {
            origin: room.min.round(),
            shape,
            size: vec2(room.width().floor().max(1.0), pitch - 1.0),
            columns: 1,
            gap: 1.0,
        }
    }

    /// The largest tiles, no taller than `height`, of which `count` fit side by side.
    pub fn row(room: Rect, shape: ImageShape, count: usize, height: f32) -> Self {
        let room = room.with_max_y(room.top() + height);
        let grid = Self::fitting(
            room.with_max_x(room.left() + room.width() / count as f32 - 8.0),
            shape,
            1,
        );
        Self {
            columns: count,
            ..grid
        }
    }

    /// The largest tiles of which `columns` fit across and `lines` down.
    pub fn table(room: Rect, shape: ImageShape, [columns, lines]: [usize; 2]) -> Self {
        let gap = Self::GAP + 1.0;
        let cell = (room.size() + Vec2::splat(gap)) / vec2(columns as f32, lines as f32)
            - Vec2::splat(gap);
        let scale = if shape.is_strip() {
            cell.x / shape.width as f32
        } else {
            (cell / vec2(shape.width as f32, shape.height as f32)).min_elem()
        };
        let grid = Self::new(room, shape, scale + 1e-4);
        Self {
            columns,
            gap,
            size: grid.size.min(cell).max(Vec2::splat(1.0)),
            ..grid
        }
    }

    /// The number of tiles in the complete rows that fit in `room`, counting at least one row.
    pub fn capacity(&self, room: Rect) -> usize {
        self.columns * (((room.height() + self.gap) / self.pitch().y) as usize).max(1)
    }

    pub fn scale(&self) -> f32 {
        self.size.x / self.shape.width as f32
    }

    pub fn pitch(&self) -> Vec2 {
        self.size + Vec2::splat(self.gap)
    }

    pub fn height(&self, count: usize) -> f32 {
        count.div_ceil(self.columns) as f32 * self.pitch().y - self.gap
    }

    pub fn tile(&self, index: usize) -> Rect {
        Rect::from_min_size(
            self.origin
                + vec2((index % self.columns) as f32, (index / self.columns) as f32) * self.pitch(),
            self.size,
        )
    }

    pub fn cell(&self, index: usize, pixel: usize) -> Rect {
        let size = self.size / vec2(self.shape.width as f32, self.shape.height as f32);
        let [column, line] = self.shape.position(pixel);
        Rect::from_min_size(
            self.tile(index).min + vec2(column as f32, line as f32) * size,
            size,
        )
    }

    /// The tile and the pixel under a point.
    pub fn hit(&self, point: Pos2) -> Option<(usize, usize)> {
        let place = (point - self.origin) / self.pitch();
        let index = place.y as usize * self.columns + place.x as usize;
        let within = (point - self.tile(index).min) / self.size;
        let along = |share: f32, length: usize| ((share * length as f32) as usize).min(length - 1);
        self.tile(index).contains(point).then(|| {
            (
                index,
                self.shape.pixel_at(
                    along(within.y, self.shape.height) * self.shape.width
                        + along(within.x, self.shape.width),
                ),
            )
        })
    }

    pub fn mark_tile(&self, ui: &Ui, index: usize) {
        ui.painter().rect_stroke(
            self.tile(index),
            0.0,
            Stroke::new(2.5, HIGHLIGHT),
            StrokeKind::Outside,
        );
    }

    pub fn mark_pixel(&self, ui: &Ui, index: usize, pixel: usize) {
        ui.painter().rect_stroke(
            self.cell(index, pixel),
            0.0,
            Stroke::new(1.5, HIGHLIGHT),
            StrokeKind::Outside,
        );
    }
}
