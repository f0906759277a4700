//! The Data view: training images, and the correlations between their pixels.

use egui::Ui;
use rbmscope_figures::{Content, Image, Sheet, ViewOptions, sheets};
use rbmscope_lab::experiment::View;

use super::Pane;
use crate::gui::action::{DisplayChange, Focus};
use crate::gui::scene::Scene;
use crate::gui::widgets::{Painting, SheetPicture, TileGrid, header, painted, place, sheet};

const TILE: f32 = 72.0;

#[derive(Default)]
pub struct DataView {
    examples: SheetPicture<(ViewOptions, [usize; 2])>,
    /// The map of correlations, and the pixel that they are measured against.
    company: SheetPicture<(ViewOptions, Option<usize>), usize>,
}

impl Pane for DataView {
    fn show(&mut self, ui: &mut Ui, scene: &Scene) {
        let (viewing, data) = (scene.viewing(ui), &scene.record.inputs.data);
        let note = format!(
            "{} training images of {}×{}",
            data.rows_per_epoch, data.width, data.height
        );
        header(
            ui,
            scene,
            View::Data,
            "The data",
            if data.has_rows() { &note } else { "" },
            |_, _| {},
        );
        if !data.has_rows() {
            ui.weak("This model has no data. Choose a source under Data.");
            return;
        }
        let room = ui.available_rect_before_wrap();
        let (examples, company) = match room.width() > 1.1 * room.height() {
            true => room.split_left_right_at_fraction(0.55),
            false => room.split_top_bottom_at_fraction(0.5),
        };
        let columns = if data.height > 1 {
            (examples.width() / TILE) as usize
        } else {
            1
        }
        .clamp(1, data.rows_per_epoch);
        let size = [
            columns,
            ((examples.height() / TILE) as usize).clamp(1, data.rows_per_epoch.div_ceil(columns)),
        ];
        let paint = |(viewing, size): (ViewOptions, [usize; 2])| {
            painted(sheets::examples(&viewing, size), ())
        };
        if let Some(drawn) = self
            .examples
            .update(ui, (viewing.clone(), size), &scene.wake, paint)
        {
            scene.offer("Training images", || Content::Sheet(drawn.about.0.clone()));
            let count = data.rows_per_epoch.min(size[0] * size[1]);
            let grid = TileGrid::table(examples.shrink(4.0), viewing.shape, size);
            // Images with only a few large pixels need a margin, or neighbouring images would merge.
            let margin = if viewing.has_large_images() || data.height == 1 {
                0.0
            } else {
                0.1 * grid.size.min_elem()
            };
            drawn.tiles(ui, count, columns, |tile| grid.tile(tile).shrink(margin));
        }

        let key = (viewing, scene.pinned.pixel);
        if let Some(drawn) =
            self.company
                .update_in_worker(ui, key, &scene.wake, |key| key, PaintCorrelations)
        {
            scene.offer("What goes with a pixel", || {
                Content::Sheet(drawn.about.0.clone())
            });
            place(ui, company.shrink(8.0), "company", |ui| {
                ui.strong(
                    "Which pixels are on together with the marked one? Click to mark another.",
                );
                let shown = sheet(ui, scene, "What goes with a pixel", &drawn);
                shown.grid.mark_pixel(ui, 0, drawn.about.1);
                let clicked = shown
                    .response
                    .interact_pointer_pos()
                    .filter(|_| shown.response.clicked());
                if let Some((_, pixel)) = clicked.and_then(|pointer| shown.grid.hit(pointer)) {
                    scene.display(DisplayChange::Pin(Focus {
                        unit: None,
                        pixel: Some(pixel),
                    }));
                }
            });
        }
    }
}

/// Paints how each pixel correlates with the chosen one.
pub struct PaintCorrelations;

impl Painting for PaintCorrelations {
    type Input = (ViewOptions, Option<usize>);
    type About = (Sheet, usize);

    fn paint((viewing, pixel): Self::Input) -> (Image, Self::About) {
        let pixel = pixel.unwrap_or_else(|| viewing.busiest_pixel());
        painted(sheets::company(pixel, &viewing), pixel)
    }
}
