//! The picture on a preset's card.

use egui::{CursorIcon, Rect, Response, Role, Sense, Ui, vec2};
use rbmscope_core::rbm::Rbm;
use rbmscope_figures::Image;
use rbmscope_figures::palette::{BLUE, VERMILION};
use rbmscope_lab::experiment::{Experiment, View};
use rbmscope_lab::runner::Wake;

use crate::gui::models::miniature::Miniature;
use crate::gui::theme::colour;
use crate::gui::widgets::{Painting, Picture, TileGrid, named};

/// The picture is keyed on dark mode, so it is painted again when the theme changes.
#[derive(Default)]
pub struct CardPicture(Picture<bool, Option<Miniature>>);

impl CardPicture {
    pub fn ui(&mut self, ui: &mut Ui, wake: &Wake, experiment: &Experiment) -> Response {
        let (rect, response) =
            ui.allocate_exact_size(ui.available_width() * vec2(1.0, 0.4), Sense::CLICK);
        let drawn = ui
            .is_rect_visible(rect)
            .then(|| {
                self.0.update_in_worker(
                    ui,
                    ui.visuals().dark_mode,
                    wake,
                    |dark| (experiment.clone(), dark),
                    PaintCard,
                )
            })
            .flatten();
        match drawn
            .as_ref()
            .and_then(|drawn| Some((drawn, drawn.about.as_ref()?)))
        {
            Some((_, Miniature { model, .. }))
                if experiment.view == View::Network || model.rbm.layout.columns.is_some() =>
            {
                graph(ui, rect, &model.rbm)
            }
            Some((drawn, Miniature { sheet, .. })) => {
                let grid = TileGrid::table(rect, sheet.shape, [sheet.columns(), sheet.rows.len()]);
                drawn.tiles(ui, sheet.tiles.len(), sheet.columns(), |tile| {
                    grid.tile(tile)
                });
            }
            None => {
                _ = ui
                    .painter()
                    .rect_filled(rect, 4.0, ui.visuals().faint_bg_color)
            }
        }
        named(response, Role::Image, &experiment.name).on_hover_cursor(CursorIcon::PointingHand)
    }
}

fn graph(ui: &Ui, rect: Rect, rbm: &Rbm) {
    const RADIUS: f32 = 7.0;
    let (painter, rect, ink) = (
        ui.painter(),
        rect.shrink(RADIUS + 2.0),
        ui.visuals().text_color(),
    );
    let place = |index: usize, count: usize, line: f32| {
        rect.lerp_inside(vec2((index as f32 + 0.5) / count as f32, line))
    };
    let (hidden, visible) = (
        |unit| place(unit, rbm.hidden(), 0.0),
        |pixel| place(pixel, rbm.layout.pixels(), 1.0),
    );
    for (unit, pixel) in
        (0..rbm.hidden()).flat_map(|unit| (0..rbm.layout.pixels()).map(move |pixel| (unit, pixel)))
    {
        let weight = rbm.acting_link(unit, pixel);
        let stroke = (
            (0.6 * weight.abs()).min(2.5),
            colour(if weight < 0.0 { BLUE } else { VERMILION }),
        );
        painter.line_segment([hidden(unit), visible(pixel)], stroke);
    }
    for unit in 0..rbm.hidden() {
        painter.circle(
            hidden(unit),
            RADIUS,
            ui.visuals().extreme_bg_color,
            (1.5, ink),
        );
    }
    for pixel in 0..rbm.layout.pixels() {
        painter.rect_filled(
            Rect::from_center_size(visible(pixel), vec2(2.0, 2.0) * RADIUS),
            1.0,
            ink,
        );
    }
}

/// Paints the picture on a preset's card.
pub struct PaintCard;

impl Painting for PaintCard {
    type Input = (Experiment, bool);
    type About = Option<Miniature>;

    fn paint((subject, dark): Self::Input) -> (Image, Self::About) {
        let miniature = Miniature::of(&subject, dark);
        let image = miniature
            .as_ref()
            .map(|miniature| Image::of_sheet(&miniature.sheet));
        (
            image.unwrap_or_else(|| Image::from_fn(1, 1, |_, _| [0; 3])),
            miniature,
        )
    }
}
