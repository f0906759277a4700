//! Draws small images directly, without a texture, as one rectangle for each pixel.

use egui::{Color32, Mesh, Rect, Stroke, StrokeKind, Ui, vec2};

use rbmscope_core::dataset::ImageShape;

pub fn cells(ui: &Ui, rect: Rect, shape: ImageShape, colour: impl Fn(usize) -> Color32) {
    let ImageShape { width, height, .. } = shape;
    let (mut mesh, size) = (
        Mesh::default(),
        rect.size() / vec2(width as f32, height as f32),
    );
    let gap = if size.min_elem() >= 10.0 && width * height <= 150 {
        0.5
    } else {
        0.0
    };
    mesh.add_colored_rect(rect, Color32::GRAY);
    for place in 0..width * height {
        let corner = rect.min + vec2((place % width) as f32, (place / width) as f32) * size;
        mesh.add_colored_rect(
            Rect::from_min_size(corner, size).shrink(gap),
            colour(shape.pixel_at(place)),
        );
    }
    ui.painter().add(mesh);
    ui.painter().rect_stroke(
        rect,
        0.0,
        Stroke::new(1.0, Color32::GRAY),
        StrokeKind::Outside,
    );
}

/// Black for 0 and white for 1, as in every picture of data.
pub fn grey(value: f32) -> Color32 {
    Color32::from_gray((255.0 * value) as u8)
}
