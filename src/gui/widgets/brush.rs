//! Paints pixels on or off.

use super::{TileGrid, key_cursor, named};
use crate::gui::theme::ACCENT;
use egui::{Mesh, Role, Sense, StrokeKind, Ui};
use rbmscope_core::dataset::ImageShape;
use std::collections::BTreeSet;

/// A drag over a sheet of pixels. Its first pixel decides whether it paints or erases.
#[derive(Default)]
pub struct Brush(Option<(bool, BTreeSet<usize>)>);

impl Brush {
    /// Draws the sheet. When a stroke ends, also returns true for painting or false for erasing, and the pixels
    /// that it flipped.
    pub fn sheet(
        &mut self,
        ui: &mut Ui,
        shape: ImageShape,
        side: f32,
        name: &str,
        is_on: impl Fn(usize) -> bool,
    ) -> (TileGrid, Option<(bool, BTreeSet<usize>)>) {
        let grid = TileGrid::fitting(
            egui::Rect::from_min_size(ui.cursor().min, egui::Vec2::splat(side)),
            shape,
            1,
        );
        let response = named(
            ui.allocate_rect(grid.tile(0), Sense::click_and_drag()),
            Role::Image,
            name,
        )
        .on_hover_cursor(egui::CursorIcon::Crosshair);
        if let Some(pointer) = response.interact_pointer_pos() {
            // A fast pointer skips pixels between frames, so interpolate along its path.
            let from = if self.0.is_some() {
                pointer - ui.input(|input| input.pointer.delta())
            } else {
                ui.input(|input| input.pointer.press_origin())
                    .unwrap_or(pointer)
            };
            let steps = (pointer - from).length().ceil().max(1.0);
            for (_, pixel) in (0..=steps as usize)
                .filter_map(|step| grid.hit(from.lerp(pointer, step as f32 / steps)))
                .filter(|(tile, _)| *tile == 0)
            {
                let (paints, pixels) = self
                    .0
                    .get_or_insert_with(|| (!is_on(pixel), BTreeSet::new()));
                pixels.extend((is_on(pixel) != *paints).then_some(pixel));
            }
        }
        let (mut mesh, gap) = (Mesh::default(), if grid.scale() >= 6.0 { 0.5 } else { 0.0 });
        for pixel in 0..shape.pixels() {
            let on = self
                .0
                .as_ref()
                .filter(|(_, pixels)| pixels.contains(&pixel))
                .map_or_else(|| is_on(pixel), |(paints, _)| *paints);
            mesh.add_colored_rect(
                grid.cell(0, pixel).shrink(gap),
                if on {
                    ACCENT
                } else {
                    ui.visuals().widgets.inactive.bg_fill.gamma_multiply(0.5)
                },
            );
        }
        ui.painter().add(mesh);
        ui.painter().rect_stroke(
            grid.tile(0),
            0.0,
            ui.visuals().widgets.noninteractive.bg_stroke,
            StrokeKind::Outside,
        );
        if let Some(pixel) = key_cursor(ui, &response, &grid) {
            self.0 = Some((!is_on(pixel), [pixel].into()));
        }
        (
            grid,
            self.0
                .take_if(|_| !response.is_pointer_button_down_on())
                .filter(|(_, pixels)| !pixels.is_empty()),
        )
    }
}
