//! Draws a heatmap with the names of its rows and columns.

use super::{Drawn, legend, named};
use crate::gui::theme::HIGHLIGHT;
use egui::{Align2, FontId, Rect, Response, Role, Sense, Stroke, StrokeKind, Ui, Vec2, pos2, vec2};
use rbmscope_figures::Heatmap;

const LINE: f32 = 13.0;
const LEGEND_HEIGHT: f32 = 20.0;
const LARGEST_CELL: f32 = 52.0;

pub struct ShownHeatmap {
    pub response: Response,
    /// The row and the column under the pointer.
    pub pointed: Option<(usize, usize)>,
    cells: Rect,
    cell: Vec2,
}

impl ShownHeatmap {
    /// Outlines a row, a column, or the cell that is in both.
    pub fn mark(&self, ui: &Ui, row: Option<usize>, column: Option<usize>) {
        let mut rect = self.cells;
        if let Some(row) = row {
            (rect.min.y, rect.max.y) = (
                rect.top() + self.cell.y * row as f32,
                rect.top() + self.cell.y * (row + 1) as f32,
            );
        }
        if let Some(column) = column {
            (rect.min.x, rect.max.x) = (
                rect.left() + self.cell.x * column as f32,
                rect.left() + self.cell.x * (column + 1) as f32,
            );
        }
        if row.or(column).is_some() && self.cells.expand(1.0).contains_rect(rect) {
            ui.painter()
                .rect_stroke(rect, 0.0, Stroke::new(2.0, HIGHLIGHT), StrokeKind::Middle);
        }
    }
}

/// Writes one line of small text, shortened to `width`.
pub fn short_text(ui: &Ui, place: egui::Pos2, anchor: Align2, text: &str, width: f32) {
    let mut job = egui::text::LayoutJob::simple_singleline(
        text.to_owned(),
        FontId::proportional(11.5),
        ui.visuals().text_color(),
    );
    job.wrap = egui::text::TextWrapping::truncate_at_width(width);
    let galley = ui.painter().layout_job(job);
    ui.painter().galley(
        anchor.anchor_size(place, galley.size()).min,
        galley,
        ui.visuals().text_color(),
    );
}

/// Fills the available space. `drawn` is the map's `image`. If rows and columns have the same names, the cells are square.
pub fn heatmap<T>(ui: &mut Ui, name: &str, map: &Heatmap, drawn: &Drawn<'_, T>) -> ShownHeatmap {
    let room = ui.available_rect_before_wrap();
    let width_of = |names: &[String]| {
        let longest = names
            .iter()
            .max_by_key(|name| name.chars().count())
            .cloned()
            .unwrap_or_default();
        ui.painter()
            .layout_no_wrap(longest, FontId::proportional(11.5), egui::Color32::BLACK)
            .size()
            .x
            + 2.0
    };
    let (is_square, of_columns) = (map.rows == map.columns, width_of(&map.columns));
    // Long names of columns have no room. They are the rows' names, so numbers refer to those.
    let is_numbered = is_square && of_columns > 26.0;
    let number_room = if is_numbered { 18.0 } else { 0.0 };
    let of_rows = (width_of(&map.rows).max(width_of(std::slice::from_ref(&map.across)) + 8.0)
        + number_room)
        .min(0.42 * room.width());
    let counts = vec2(map.columns.len() as f32, map.rows.len() as f32);
    let cell = ((room.size() - vec2(of_rows + 8.0, LINE + 2.0 + LEGEND_HEIGHT)) / counts)
        .min(Vec2::splat(LARGEST_CELL))
        .max(Vec2::splat(0.05));
    let cell = if is_square {
        Vec2::splat(cell.min_elem())
    } else {
        cell
    };
    let cells = Rect::from_min_size(room.min + vec2(of_rows + 5.0, 0.0), cell * counts);
    drawn.fill(ui, cells);
    ui.painter().rect_stroke(
        cells,
        0.0,
        ui.visuals().widgets.noninteractive.bg_stroke,
        StrokeKind::Outside,
    );

    // Where not every name fits, every few are written.
    for (row, name) in map
        .rows
        .iter()
        .enumerate()
        .step_by(((LINE - 2.0) / cell.y).ceil() as usize)
    {
        let y = cells.top() + cell.y * (row as f32 + 0.5);
        short_text(
            ui,
            pos2(cells.left() - 4.0 - number_room, y),
            Align2::RIGHT_CENTER,
            name,
            of_rows - number_room,
        );
        if is_numbered {
            super::caption(
                ui,
                pos2(cells.left() - 4.0, y),
                Align2::RIGHT_CENTER,
                row + 1,
            );
        }
    }
    let needed = if is_numbered { 19.0 } else { of_columns + 6.0 };
    for (column, name) in map
        .columns
        .iter()
        .enumerate()
        .step_by((needed / cell.x).ceil() as usize)
    {
        let text = if is_numbered {
            &(column + 1).to_string()
        } else {
            name
        };
        super::caption(
            ui,
            pos2(
                cells.left() + cell.x * (column as f32 + 0.5),
                cells.bottom() + 1.0,
            ),
            Align2::CENTER_TOP,
            text,
        );
    }
    let response = named(ui.allocate_rect(cells, Sense::click()), Role::Image, name);
    super::caption(
        ui,
        cells.left_bottom() + vec2(-8.0, 1.0),
        Align2::RIGHT_TOP,
        &map.across,
    );
    ui.add_space(LINE - 2.0);
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 3.0;
        legend(ui, &map.legend)
    });
    let place = |at: Vec2| {
        (
            (at.y as usize).min(map.rows.len() - 1),
            (at.x as usize).min(map.columns.len() - 1),
        )
    };
    ShownHeatmap {
        pointed: response
            .hover_pos()
            .map(|pointer| place((pointer - cells.min) / cell)),
        response,
        cells,
        cell,
    }
}
