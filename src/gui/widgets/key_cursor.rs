//! Keyboard control for a sheet of pixels, as an alternative to the pointer.

use egui::{EventFilter, Key, Response, StrokeKind, Ui};

use super::tile_grid::TileGrid;
use crate::gui::theme::HIGHLIGHT;

/// While `sheet` has the focus, the arrow keys move a cursor over its pixels. Returns the cursor's pixel when Enter or
/// Space is pressed.
pub fn key_cursor(ui: &Ui, sheet: &Response, grid: &TileGrid) -> Option<usize> {
    if !sheet.has_focus() {
        return None;
    }
    let arrows = EventFilter {
        horizontal_arrows: true,
        vertical_arrows: true,
        ..EventFilter::default()
    };
    ui.memory_mut(|memory| memory.set_focus_lock_filter(sheet.id, arrows));
    let [width, height] = [grid.shape.width, grid.shape.height];
    let [column, row] = ui
        .data(|data| data.get_temp(sheet.id))
        .unwrap_or([width / 2, height / 2]);
    let moved = |place: usize, length: usize, keys: [Key; 2]| {
        let [back, forward] = keys.map(|key| ui.input(|input| input.num_presses(key)));
        (place + forward).saturating_sub(back).min(length - 1)
    };
    let place = [
        moved(column, width, [Key::ArrowLeft, Key::ArrowRight]),
        moved(row, height, [Key::ArrowUp, Key::ArrowDown]),
    ];
    ui.data_mut(|data| data.insert_temp(sheet.id, place));
    let pixel = grid.shape.pixel_at(place[1] * width + place[0]);
    ui.painter().rect_stroke(
        grid.cell(0, pixel),
        0.0,
        (2.0, HIGHLIGHT),
        StrokeKind::Middle,
    );
    ui.input(|input| input.key_pressed(Key::Enter) || input.key_pressed(Key::Space))
        .then_some(pixel)
}
