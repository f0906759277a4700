//! The confusion matrix, and the images in its cells.

use std::sync::Arc;

use egui::{Align2, Color32, FontId, Rect, Role, ScrollArea, Sense, Ui, vec2};
use rbmscope_core::dataset::{Dataset, ImageShape, Part, Split};
use rbmscope_core::measure::Confusion;
use rbmscope_core::train::Snapshot;
use rbmscope_figures::palette::{BLUE, VERMILION};
use rbmscope_figures::{Content, Image, charts};
use rbmscope_lab::experiment::View;
use rbmscope_lab::runner::{Computation, Latest};

use super::Pane;
use crate::gui::scene::{ByIdentity, Scene};
use crate::gui::theme::colour;
use crate::gui::widgets::text_rows;
use crate::gui::widgets::{
    Picture, PointerTip, TileGrid, caption, choose_rule, header, named, place,
};
use rbmscope_core::dataset::Columns;
use rbmscope_figures::tables::TextRows;

const CAPTION_HEIGHT: f32 = 17.0;

#[derive(Default)]
pub struct Mistakes {
    confusion: Latest<(ByIdentity<Snapshot>, bool), Confusion>,
    /// The true and the predicted class of the selected cell.
    cell: Option<(usize, usize)>,
    /// The picture of the examples, with the indices of the data rows that it shows.
    gallery: Picture<(Vec<usize>, ImageShape), Vec<usize>>,
}

fn judged(data: &Dataset, part: Part) -> &Split {
    data.split(part)
        .or(data.train.as_ref())
        .expect("this view asks for data before it shows anything")
}

impl Pane for Mistakes {
    fn show_model(&mut self, ui: &mut Ui, scene: &Scene, snapshot: &Arc<Snapshot>) {
        let data = scene.record.inputs.data.clone();
        if data.classes == 0 || !data.has_rows() {
            header(ui, scene, View::Mistakes, "Mistakes", "", |_, _| {});
            ui.weak(match data.classes {
                0 => "Choose data with labels and turn on “Learn labels too” under Data.",
                _ => "This model has no data. Choose a source under Data.",
            });
            return;
        }
        let part = scene.record.judged_on();
        let kind = part.word();
        self.confusion.update_in_worker(
            (ByIdentity(snapshot.clone()), scene.exact_rule),
            &scene.wake,
            |key| (key, ByIdentity(data), part),
            CountMistakes,
        );
        let Some(confusion) = self.confusion.value() else {
            return;
        };
        let title = format!(
            "{} mistake{} in {} {kind} {}",
            confusion.mistakes(),
            if confusion.mistakes() == 1 { "" } else { "s" },
            confusion.rows.len(),
            if scene.shape().is_strip() {
                "rows"
            } else {
                "images"
            }
        );
        let note = format!("{}, seed {}", scene.arm_name(), snapshot.seed);
        header(ui, scene, View::Mistakes, &title, &note, choose_rule);
        let names = &scene.record.inputs.data.class_names;
        scene.offer("Confusion matrix", || {
            Content::Heatmap(charts::confusion(
                charts::moment_name(&scene.record, scene.run, snapshot),
                confusion,
                names,
            ))
        });
        let room = ui.available_rect_before_wrap();
        let (left, right) = room.split_left_right_at_x(
            room.left() + (0.5 * room.width()).min(room.height() - 30.0).min(520.0),
        );
        place(ui, left, "matrix", |ui| {
            matrix(ui, confusion, names, &mut self.cell)
        });
        place(ui, right.with_min_x(right.left() + 14.0), "gallery", |ui| {
            ui.horizontal(|ui| match self.cell {
                None => _ = ui.small("Every mistake, as true → predicted"),
                Some((truth, predicted)) => {
                    ui.small(describe(confusion, names, (truth, predicted)));
                    self.cell
                        .take_if(|_| ui.small_button("Show every mistake").clicked());
                }
            });
            match scene.columns() {
                Some(columns) => list(ui, scene, columns, confusion, self.cell),
                None => gallery(ui, scene, &mut self.gallery, confusion, self.cell),
            }
        });
    }

    fn applies(&self, scene: &Scene) -> bool {
        scene.record.inputs.data.classes > 0
    }
}

fn describe(confusion: &Confusion, names: &[String], cell: (usize, usize)) -> String {
    format!(
        "{} of class {} read as {}",
        confusion.counts[cell], names[cell.0], names[cell.1]
    )
}

fn matrix(ui: &mut Ui, confusion: &Confusion, names: &[String], open: &mut Option<(usize, usize)>) {
    const MARGIN: f32 = 20.0;
    ui.horizontal(|ui| ui.small("Rows: true class. Columns: predicted. Click a cell."));
    let (room, classes) = (ui.available_rect_before_wrap(), confusion.counts.nrows());
    let square = Rect::from_min_size(
        room.min + vec2(MARGIN, MARGIN),
        egui::Vec2::splat(room.width() - MARGIN),
    );
    let grid = TileGrid::fitting(square, ImageShape::new(classes, classes), 1);
    let response = named(
        ui.allocate_rect(grid.tile(0), Sense::click()),
        Role::Image,
        "Confusion matrix",
    );
    let largest = |right: bool| {
        let counts = confusion
            .counts
            .indexed_iter()
            .filter(|((truth, predicted), _)| (truth == predicted) == right);
        counts.map(|(_, &count)| count).fold(1, usize::max) as f32
    };
    let (largest, has_text) = ([largest(false), largest(true)], grid.scale() >= 18.0);
    ui.painter()
        .rect_filled(grid.tile(0), 0.0, ui.visuals().panel_fill);
    for ((truth, predicted), &count) in confusion
        .counts
        .indexed_iter()
        .filter(|(_, count)| **count > 0)
    {
        let (cell, right) = (
            grid.cell(0, truth * classes + predicted),
            truth == predicted,
        );
        let share = 0.15 + 0.85 * count as f32 / largest[usize::from(right)];
        ui.painter().rect_filled(
            cell.shrink(0.5),
            0.0,
            colour(if right { BLUE } else { VERMILION }).gamma_multiply(share),
        );
        if has_text {
            let ink = if share > 0.7 {
                Color32::WHITE
            } else {
                ui.visuals().text_color()
            };
            ui.painter().text(
                cell.center(),
                Align2::CENTER_CENTER,
                count,
                FontId::proportional((0.4 * grid.scale()).min(14.0)),
                ink,
            );
        }
    }
    for class in (0..classes).step_by((18.0 / grid.scale()).ceil() as usize) {
        caption(
            ui,
            grid.cell(0, class).center_top() - vec2(0.0, 3.0),
            Align2::CENTER_BOTTOM,
            format!("{:.3}", names[class]),
        );
        caption(
            ui,
            grid.cell(0, class * classes).left_center() - vec2(5.0, 0.0),
            Align2::RIGHT_CENTER,
            format!("{:.2}", names[class]),
        );
    }
    open.iter()
        .for_each(|(truth, predicted)| grid.mark_pixel(ui, 0, truth * classes + predicted));
    if let Some((0, cell)) = response.hover_pos().and_then(|pointer| grid.hit(pointer)) {
        let cell = (cell / classes, cell % classes);
        if response.clicked() {
            *open = (*open != Some(cell)).then_some(cell);
        }
        response.tip(describe(confusion, names, cell));
    }
}

/// Lists the first rows of a table that are in a cell or, if `cell` is `None`, that are misclassified.
fn list(
    ui: &mut Ui,
    scene: &Scene,
    columns: &Columns,
    confusion: &Confusion,
    cell: Option<(usize, usize)>,
) {
    const MOST_ROWS: usize = 100;
    let (data, rows) = (&scene.record.inputs.data, confusion.rows_in(cell));
    let (split, mut text) = (
        judged(data, scene.record.judged_on()),
        TextRows::new(&["class"], columns),
    );
    for &row in rows
        .iter()
        .take(MOST_ROWS)
        .filter(|&&row| row < split.len())
    {
        let [truth, predicted] =
            <[usize; 2]>::from(confusion.rows[row]).map(|class| &data.class_names[class]);
        text.push_data(
            vec![format!("{truth:.10} → {predicted:.10}")],
            columns,
            split,
            row,
        );
    }
    if rows.len() > MOST_ROWS {
        ui.small(format!(
            "These are the first {MOST_ROWS} of {}.",
            rows.len()
        ));
    }
    text_rows(ui, "Rows of the cell", &text);
}

fn gallery(
    ui: &mut Ui,
    scene: &Scene,
    picture: &mut Picture<(Vec<usize>, ImageShape), Vec<usize>>,
    confusion: &Confusion,
    cell: Option<(usize, usize)>,
) {
    const COLUMNS: usize = 16;
    let (rows, shape, data) = (
        confusion.rows_in(cell),
        scene.shape(),
        scene.record.inputs.data.clone(),
    );
    ScrollArea::vertical()
        .id_salt(cell)
        .auto_shrink(false)
        .show_viewport(ui, |ui, viewport| {
            let room = ui.available_rect_before_wrap();
            let grid = TileGrid::new(
                room,
                shape,
                if shape.is_strip() {
                    2.0
                } else {
                    42.0 / shape.width as f32
                },
            );
            let pitch = grid.pitch().y + CAPTION_HEIGHT;
            let tile = |place: usize| {
                grid.tile(place)
                    .translate(vec2(0.0, (place / grid.columns) as f32 * CAPTION_HEIGHT))
            };
            ui.allocate_space(vec2(
                room.width(),
                rows.len().div_ceil(grid.columns) as f32 * pitch,
            ));
            let first_at = |y: f32| ((y / pitch).max(0.0) as usize * grid.columns).min(rows.len());
            let (first, end) = (
                first_at(viewport.top()),
                first_at(viewport.bottom() + pitch),
            );
            let part = scene.record.judged_on();
            let drawn = picture.update(
                ui,
                (rows[first..end].to_vec(), shape),
                &scene.wake,
                move |(rows, shape)| {
                    let image = |&row: &usize| {
                        let mut values = vec![0.0; data.visible()];
                        judged(&data, part).write_row(row, &mut values);
                        values
                    };
                    (
                        Image::greys(shape, &rows.iter().map(image).collect::<Vec<_>>(), COLUMNS),
                        rows,
                    )
                },
            );
            let Some(drawn) = drawn else { return };
            drawn.tiles(ui, drawn.about.len(), COLUMNS, |place| tile(first + place));
            for (place, &row) in drawn.about.iter().enumerate() {
                let [truth, predicted] = <[usize; 2]>::from(confusion.rows[row])
                    .map(|class| &scene.record.inputs.data.class_names[class]);
                caption(
                    ui,
                    tile(first + place).center_bottom() + vec2(0.0, 1.0),
                    Align2::CENTER_TOP,
                    format!("{truth:.2} → {predicted:.2}"),
                );
            }
        });
}

/// Classifies the rows of one part of the data.
pub struct CountMistakes;

impl Computation for CountMistakes {
    type Input = ((ByIdentity<Snapshot>, bool), ByIdentity<Dataset>, Part);
    type Output = Confusion;

    fn compute(
        ((ByIdentity(snapshot), exact_rule), ByIdentity(data), part): Self::Input,
    ) -> Self::Output {
        Confusion::of(&snapshot.rbm, judged(&data, part), exact_rule)
    }
}
