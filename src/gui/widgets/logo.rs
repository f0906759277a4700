//! Draws a sequence logo.

use super::{caption, named};
use crate::gui::theme::colour;
use egui::{Align2, FontId, Rect, Response, Role, Sense, Ui, pos2};
use rbmscope_figures::tables::Logo;
use std::sync::Arc;

/// A letter lower than this is not drawn, since it could not be read.
const LOWEST_LETTER: f32 = 1.5;

/// Draws a logo in `rect`, on whose height `reach` fits below and above the line. Returns the site under the pointer.
pub fn logo(ui: &mut Ui, rect: Rect, logo: &Logo, reach: [f32; 2]) -> (Response, Option<usize>) {
    let (width, per_height) = (
        rect.width() / logo.sites.len() as f32,
        rect.height() / (reach[0] + reach[1]).max(1e-3),
    );
    let line = rect.top() + per_height * reach[1];
    for (site, letters) in logo.sites.iter().enumerate() {
        let left = rect.left() + width * site as f32;
        if left + width < ui.clip_rect().left() || left > ui.clip_rect().right() {
            continue;
        }
        let Some(letters) = letters else {
            let absent =
                Rect::from_min_max(pos2(left, rect.top()), pos2(left + width, rect.bottom()));
            ui.painter()
                .rect_filled(absent, 0.0, ui.visuals().panel_fill);
            continue;
        };
        let [mut above, mut below] = [line; 2];
        for &(letter, height) in letters {
            let edge = if height > 0.0 { &mut above } else { &mut below };
            let place = Rect::from_two_pos(
                pos2(left + 0.4, *edge),
                pos2(left + width - 0.4, *edge - per_height * height),
            );
            *edge -= per_height * height;
            if place.height() >= LOWEST_LETTER {
                stretched(ui, letter, place);
            }
        }
    }
    ui.painter().hline(
        rect.x_range(),
        line,
        ui.visuals().widgets.noninteractive.bg_stroke,
    );
    let response = named(
        ui.interact(rect, ui.scope_id().with(&logo.name), Sense::click()),
        Role::Image,
        &format!("Logo of {}", logo.name),
    );
    let site = response
        .hover_pos()
        .map(|pointer| (((pointer.x - rect.left()) / width) as usize).min(logo.sites.len() - 1));
    (response, site)
}

/// Numbers every few of `sites` sites, which lie across `rect`.
pub fn site_numbers(ui: &Ui, rect: Rect, sites: usize) {
    let width = rect.width() / sites as f32;
    let step = [5, 10, 20, 50, 100]
        .into_iter()
        .find(|&step| step as f32 * width >= 36.0)
        .unwrap_or(500);
    for site in (step..=sites).step_by(step).chain([1]) {
        caption(
            ui,
            pos2(rect.left() + width * (site as f32 - 0.5), rect.center().y),
            Align2::CENTER_CENTER,
            site,
        );
    }
}

/// Draws a letter so that it fills `place`.
fn stretched(ui: &Ui, letter: char, place: Rect) {
    let ink = Logo::colour(letter).map_or(ui.visuals().text_color(), colour);
    let mut galley = ui
        .painter()
        .layout_no_wrap(letter.to_string(), FontId::monospace(20.0), ink);
    let whole = Arc::make_mut(&mut galley);
    for row in &mut whole.rows {
        row.pos = egui::Pos2::ZERO;
        let visuals = &mut Arc::make_mut(&mut row.row).visuals;
        let to_place = egui::emath::RectTransform::from_to(visuals.mesh.calc_bounds(), place);
        visuals
            .mesh
            .vertices
            .iter_mut()
            .for_each(|vertex| vertex.pos = to_place * vertex.pos);
        visuals.mesh_bounds = place;
    }
    (whole.rect, whole.mesh_bounds) = (place, place);
    ui.painter().galley(egui::Pos2::ZERO, galley, ink);
}
