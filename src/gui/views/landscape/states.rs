//! Shows states of the visible layer: as images, or for a table as text.

use egui::text::{LayoutJob, TextWrapping};
use egui::{Align2, Color32, FontId, Rect, Response, Role, Sense, StrokeKind, Ui, vec2};
use rbmscope_core::dataset::Columns;
use rbmscope_core::kernel::entries;

use crate::gui::scene::Scene;
use crate::gui::widgets::{TileGrid, cells, grey, named};

/// The most columns of a table that a tooltip lists.
const MOST_COLUMNS: usize = 20;
const CAPTION_HEIGHT: f32 = 17.0;

/// A state with a frame and a few words under it.
pub struct Captioned<'a> {
    pub state: &'a [u64],
    pub colour: Color32,
    pub caption: String,
}

fn paint(ui: &Ui, scene: &Scene, rect: Rect, state: &[u64]) {
    let mut values = vec![0.0; scene.record.inputs.data.visible()];
    entries(state, &[]).for_each(|(unit, value)| values[unit] = value);
    cells(ui, rect, scene.shape(), |pixel| grey(values[pixel]));
}

fn as_text(columns: &Columns, state: &[u64]) -> String {
    columns
        .spell_row(state)
        .join(if columns.is_alignment { "" } else { ", " })
}

/// Shows one state in full, for a tooltip.
pub fn describe(ui: &mut Ui, scene: &Scene, state: &[u64]) {
    match scene.columns() {
        Some(columns) if columns.is_alignment => {
            _ = ui.monospace(format!("{:.300}", as_text(columns, state)))
        }
        Some(columns) => {
            let cells = columns
                .iter()
                .zip(columns.spell_row(state))
                .take(MOST_COLUMNS);
            ui.small(
                Vec::from_iter(cells.map(|(column, cell)| format!("{}: {cell}", column.name)))
                    .join("\n"),
            );
        }
        None => {
            let grid = TileGrid::fitting(
                Rect::from_min_size(ui.cursor().min, vec2(112.0, 112.0)),
                scene.shape(),
                1,
            );
            let (rect, _) = ui.allocate_exact_size(grid.size, Sense::hover());
            paint(ui, scene, rect, state);
        }
    }
}

/// Shows states side by side, with room for `places` of them, or one under another if they are rows of a table.
/// `measure` says what the captions' numbers are. Returns the index of the state under the pointer.
pub fn strip(
    ui: &mut Ui,
    scene: &Scene,
    [name, measure]: [&str; 2],
    states: &[Captioned<'_>],
    places: usize,
) -> (Response, Option<usize>) {
    let (room, response) = ui.allocate_exact_size(
        vec2(ui.available_width(), strip_height(scene)),
        Sense::click(),
    );
    let grid = TileGrid::row(
        room.translate(vec2(2.0, 2.0)),
        scene.shape(),
        places,
        room.height() - CAPTION_HEIGHT - 4.0,
    );
    let (painter, font, mut pointed) = (ui.painter_at(room), FontId::proportional(11.5), None);
    let ink = ui.visuals().text_color();
    if let Some(columns) = scene.columns().filter(|columns| !columns.is_alignment) {
        let names = Vec::from_iter(
            columns
                .iter()
                .take(MOST_COLUMNS)
                .map(|column| column.name.as_str()),
        )
        .join(", ");
        let weak = ui.visuals().weak_text_color();
        let mut heading =
            LayoutJob::simple_singleline(format!("{measure}, then {names}"), font.clone(), weak);
        heading.wrap = TextWrapping::truncate_at_width(room.width());
        painter.galley(room.min, painter.layout_job(heading), weak);
    }
    for (
        index,
        Captioned {
            state,
            colour,
            caption,
        },
    ) in states.iter().enumerate()
    {
        let rect = match scene.columns() {
            Some(columns) => {
                let height = (room.height() - CAPTION_HEIGHT) / places as f32;
                let line = Rect::from_min_size(
                    room.min + vec2(0.0, CAPTION_HEIGHT + index as f32 * height),
                    vec2(room.width(), height),
                );
                painter.circle_filled(line.left_center() + vec2(5.0, 0.0), 4.0, *colour);
                let text = format!("{caption}   {:.200}", as_text(columns, state));
                painter.text(
                    line.left_center() + vec2(14.0, 0.0),
                    Align2::LEFT_CENTER,
                    text,
                    font.clone(),
                    ink,
                );
                line
            }
            None => {
                let slot = room.width() / places as f32;
                let tile = grid.tile(0).translate(vec2(
                    index as f32 * slot + (slot - grid.size.x) / 2.0 - 2.0,
                    0.0,
                ));
                paint(ui, scene, tile, state);
                painter.rect_stroke(tile, 0.0, (2.0, *colour), StrokeKind::Outside);
                painter.text(
                    tile.center_bottom() + vec2(0.0, 3.0),
                    Align2::CENTER_TOP,
                    caption,
                    font.clone(),
                    ink,
                );
                tile
            }
        };
        pointed = pointed.or(response
            .hover_pos()
            .filter(|&pointer| rect.contains(pointer))
            .map(|_| index));
    }
    (named(response, Role::Image, name), pointed)
}

pub fn strip_height(scene: &Scene) -> f32 {
    if scene.columns().is_some() {
        120.0
    } else {
        72.0
    }
}
