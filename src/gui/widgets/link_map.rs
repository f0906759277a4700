//! Some hidden units' links: a tile for each unit if the data is images, or a grid by name if it is a table.

use egui::Ui;
use rbmscope_core::rbm::Rbm;
use rbmscope_figures::{Content, Heatmap, Image, Painter, Sheet, ViewOptions, tables};
use serde::{Deserialize, Serialize};

use super::{Drawn, heatmap, sheet};
use crate::gui::scene::Scene;

/// The tiles are about this wide, in points.
const TILE: f32 = 62.0;

#[derive(Serialize, Deserialize)]
pub enum LinkMap {
    Tiles((Sheet, ())),
    ByName(Heatmap),
}

impl LinkMap {
    /// The columns and the lines of units that fit in the available space.
    pub fn room(ui: &Ui, scene: &Scene) -> [usize; 2] {
        let (room, shape) = (ui.available_size() - egui::vec2(0.0, 22.0), scene.shape());
        let [across, down] = match scene.columns() {
            Some(_) => [room.x / 14.0, 1.0],
            None if shape.is_strip() => [1.0, room.y / 16.0],
            None => [
                room.x / TILE,
                room.y / TILE * shape.width as f32 / shape.height as f32,
            ],
        };
        [across, down].map(|count| (count.round() as usize).clamp(1, 60))
    }

    /// `value` gives the number that an export holds for a unit and a pixel.
    pub fn paint(
        rbm: &Rbm,
        viewing: &ViewOptions,
        (units, columns): (&[usize], usize),
        painter: &Painter<'_>,
        value: impl Fn(usize, usize) -> f32,
    ) -> (Image, Self) {
        if let Some(names) = &rbm.layout.columns {
            let map = tables::wiring_with_values(names, units, painter, value);
            return (map.image(), Self::ByName(map));
        }
        let tile = |&unit: &usize| rbmscope_figures::Tile {
            values: (0..rbm.layout.pixels())
                .map(|pixel| value(unit, pixel))
                .collect(),
            ..painter.tile(rbm, unit)
        };
        // Lines of equal length leave few blank tiles, which would look like units without links.
        let lines = units.len().div_ceil(columns);
        let size = [units.len().div_ceil(lines), lines];
        let tiles = Sheet {
            legend: painter.legend.clone(),
            ..Sheet::plain(viewing, units.iter().map(tile).collect(), size)
        };
        (Image::of_sheet(&tiles), Self::Tiles((tiles, ())))
    }

    /// Draws the map, whose image is in `drawn`, and offers it for export.
    pub fn show<T>(&self, ui: &mut Ui, scene: &Scene, name: &str, drawn: &Drawn<'_, T>) {
        match self {
            Self::Tiles(tiles) => {
                scene.offer(name, || Content::Sheet(tiles.0.clone()));
                sheet(ui, scene, name, &drawn.with(tiles));
            }
            Self::ByName(map) => {
                scene.offer(name, || Content::Heatmap(map.clone()));
                heatmap(ui, name, map, drawn);
            }
        }
    }
}
