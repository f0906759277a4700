//! Draws any sheet in the window.

use egui::{Align2, Rect, Response, Role, Sense, TextStyle, Ui, pos2, vec2};

use super::name::named;
use super::picture::{Drawn, Picture, legend, point_at};
use super::tile_grid::TileGrid;
use crate::gui::action::Focus;
use crate::gui::scene::Scene;
use rbmscope_core::train::Snapshot;
use rbmscope_figures::{Image, Sheet};

const HEADING: f32 = 17.0;
const LEGEND: f32 = 22.0;

pub type SheetPicture<K, T = ()> = Picture<K, (Sheet, T)>;

/// Paints a sheet, and returns it in the form that a `SheetPicture` expects.
pub fn painted<T>(sheet: Sheet, about: T) -> (Image, (Sheet, T)) {
    (Image::of_sheet(&sheet), (sheet, about))
}

pub struct ShownSheet {
    pub grid: TileGrid,
    pub response: Response,
    tiles: usize,
}

/// Draws a sheet as large as fits, and allocates only the space that it covers. The pixel in focus is
/// marked in every tile.
pub fn sheet<T>(
    ui: &mut Ui,
    scene: &Scene,
    name: &str,
    drawn: &Drawn<'_, (Sheet, T)>,
) -> ShownSheet {
    sheet_of(ui, scene, name, &drawn.about.0, drawn)
}

/// Like `sheet`, for a picture in which the sheet is only one part.
pub fn sheet_of<T>(
    ui: &mut Ui,
    scene: &Scene,
    name: &str,
    sheet: &Sheet,
    drawn: &Drawn<'_, T>,
) -> ShownSheet {
    let room = ui.available_rect_before_wrap();
    let (font, weak) = (
        TextStyle::Small.resolve(ui.style()),
        ui.visuals().weak_text_color(),
    );
    let text = |text: &String| {
        ui.painter()
            .layout_no_wrap(text.clone(), font.clone(), weak)
    };
    let names: Vec<_> = sheet.rows.iter().map(text).collect();
    let widest = names.iter().map(|name| name.size().x).fold(0.0, f32::max);
    let has_legend = sheet.legend.scale.is_some() || !sheet.legend.keys.is_empty();
    let inner = Rect::from_min_max(
        room.min
            + vec2(
                if widest > 0.0 { widest + 8.0 } else { 1.0 },
                if sheet.headings.is_empty() {
                    1.0
                } else {
                    HEADING
                },
            ),
        room.max - vec2(1.0, if has_legend { LEGEND } else { 1.0 }),
    );
    let (columns, tiles) = (sheet.columns(), sheet.tiles.len());
    let grid = TileGrid::table(inner, sheet.shape, [columns, sheet.rows.len()]);
    drawn.tiles(ui, tiles, columns, |tile| grid.tile(tile));
    for (row, name) in names.into_iter().enumerate() {
        let place = Align2::LEFT_CENTER.anchor_size(
            pos2(room.left(), grid.tile(row * columns).center().y),
            name.size(),
        );
        ui.painter().galley(place.min, name, weak);
    }
    let span = sheet.columns_a_heading();
    for (group, heading) in sheet.headings.iter().enumerate() {
        let over = grid
            .tile(group * span)
            .union(grid.tile((group + 1) * span - 1));
        let clip = Rect::from_x_y_ranges(over.x_range().expand(grid.gap / 2.0), room.y_range());
        ui.painter_at(clip).text(
            over.center_top() - vec2(0.0, 2.0),
            Align2::CENTER_BOTTOM,
            heading,
            font.clone(),
            weak,
        );
    }
    if let Some(pixel) = scene.focus().pixel {
        (0..tiles).for_each(|tile| grid.mark_pixel(ui, tile, pixel));
    }
    let whole = grid.tile(0).union(grid.tile(tiles - 1));
    let response = named(ui.allocate_rect(whole, Sense::click()), Role::Image, name);
    if has_legend {
        ui.horizontal(|ui| legend(ui, &sheet.legend));
    }
    ShownSheet {
        grid,
        response,
        tiles,
    }
}

impl ShownSheet {
    /// Highlights and pins what is under the pointer. `unit_of` tells the unit that a tile shows, if it shows one.
    pub fn point_at(
        self,
        scene: &Scene,
        snapshot: &Snapshot,
        unit_of: impl Fn(usize) -> Option<usize>,
    ) {
        let hit = self
            .response
            .hover_pos()
            .and_then(|pointer| self.grid.hit(pointer));
        if let Some((tile, pixel)) = hit.filter(|(tile, _)| *tile < self.tiles) {
            let unit = unit_of(tile);
            // If pixels are too small to aim at, the pointer selects the whole unit.
            let pixel = (unit.is_none() || self.grid.scale() >= 4.0).then_some(pixel);
            point_at(self.response, scene, snapshot, Focus { unit, pixel });
        }
    }

    /// Frames the tiles of the unit in focus.
    pub fn mark_unit(&self, ui: &Ui, scene: &Scene, unit_of: impl Fn(usize) -> Option<usize>) {
        let is_marked =
            |&tile: &usize| scene.focus().unit.is_some() && unit_of(tile) == scene.focus().unit;
        (0..self.tiles)
            .filter(is_marked)
            .for_each(|tile| self.grid.mark_tile(ui, tile));
    }
}
