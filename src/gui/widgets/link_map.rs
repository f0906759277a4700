//! Draws some hidden units' links, as tiles or as a grid by name.

use egui::Ui;
use rbmscope_figures::LinkMap;

use super::{Drawn, heatmap, sheet_of};
use crate::gui::scene::Scene;

/// The tiles are about this wide, in points.
const TILE: f32 = 62.0;

/// The columns and the lines of units that fit in the available space.
pub fn room_for_units(ui: &Ui, scene: &Scene) -> [usize; 2] {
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

/// Draws the map, whose image is in `drawn`, and offers it for export.
pub fn link_map<T>(ui: &mut Ui, scene: &Scene, name: &str, map: &LinkMap, drawn: &Drawn<'_, T>) {
    scene.offer(name, || map.clone().into());
    match map {
        LinkMap::Tiles(tiles) => _ = sheet_of(ui, scene, name, tiles, drawn),
        LinkMap::ByName(map) => _ = heatmap(ui, name, map, drawn),
    }
}
