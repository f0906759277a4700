//! The map of the landscape, with the data, the valleys and the chains on it, and the deepest valleys under it.

use std::sync::Arc;

use egui::{Align2, Color32, FontId, Painter, Pos2, Role, Sense, Stroke, Ui, vec2};
use rbmscope_core::measure::landscape::{Atlas, Landscape, Valley};
use rbmscope_core::train::Snapshot;
use rbmscope_figures::figure::Figure;
use rbmscope_figures::palette::{ORANGE, RED, empty};
use rbmscope_figures::{Content, Image, Legend, ViewOptions, charts};
use serde::{Deserialize, Serialize};

use super::chains::{ChainsPanel, chain_colour};
use super::states::{self, Captioned};
use crate::gui::scene::{ByIdentity, Scene};
use crate::gui::theme::colour;
use crate::gui::widgets::{Painting, Picture, PointerTip, legend, named, percent};

/// The number of steps that a chain's trail shows.
const TRAIL: usize = 8;
const VALLEYS_SHOWN: usize = 8;

/// A model's landscape, ready to be drawn.
#[derive(Serialize, Deserialize)]
pub struct Survey {
    pub of: ByIdentity<Snapshot>,
    pub atlas: Arc<Atlas>,
    pub landscape: Landscape,
    figure: Figure,
}

#[derive(Default)]
pub struct Map {
    /// There is no survey of a large model without data.
    picture: Picture<(ByIdentity<Snapshot>, ViewOptions), Option<Arc<Survey>>>,
}

/// Writes a number with a true minus sign.
pub fn energy_text(energy: f64) -> String {
    format!("{energy:.*}", usize::from(energy.abs() < 100.0)).replace('-', "−")
}

impl Map {
    pub fn survey(&self) -> Option<&Arc<Survey>> {
        self.picture.about()?.as_ref()
    }

    pub fn is_busy(&self) -> bool {
        self.picture.is_busy()
    }

    /// Returns the state that was clicked.
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        scene: &Scene,
        snapshot: &Arc<Snapshot>,
        chains: &ChainsPanel,
    ) -> Option<Vec<u64>> {
        let atlas = self.survey().map(|survey| survey.atlas.clone());
        let key = (ByIdentity(snapshot.clone()), scene.viewing(ui));
        let Some(drawn) =
            self.picture
                .update_in_worker(ui, key, &scene.wake, |key| (key, atlas), PaintLandscape)
        else {
            ui.weak("Drawing the map…");
            return None;
        };
        let Some(survey) = drawn.about else {
            ui.weak("The map of a large model is laid out by its training data, and this model has none.");
            return None;
        };
        scene.offer("Landscape", || {
            let title = charts::moment_name(&scene.record, scene.run, &survey.of.0);
            Content::Plot(Figure {
                title,
                ..survey.figure.clone()
            })
        });
        ui.small(&survey.figure.notes[0].brief);
        key_line(ui, survey);
        let height = ui.available_height() - states::strip_height(scene) - 30.0;
        let (room, response) =
            ui.allocate_exact_size(vec2(ui.available_width(), height.max(60.0)), Sense::click());
        let [columns, rows] = survey.atlas.size().map(|cells| cells as f32);
        let cell = room.size() / vec2(columns, rows);
        let on_screen = |[x, y]: [f32; 2]| room.left_bottom() + vec2(x, -y) * cell;
        drawn.fill(ui, room);
        let painter = ui.painter_at(room.expand(3.0));
        let data = &survey.figure.series[0].points;
        let radius = scene.thickness() * if data.len() > 70 { 1.8 } else { 3.5 };
        for point in data {
            painter.circle_filled(
                on_screen([point.x as f32, point.y as f32]),
                radius,
                colour(ORANGE),
            );
        }
        let mut numbered: Vec<Pos2> = Vec::new();
        for (number, valley) in (1..)
            .zip(&survey.landscape.valleys)
            .take(places_for_valleys(ui, scene))
        {
            let place = on_screen(valley.place);
            let badges = [[1.0, -1.0], [-1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]]
                .map(|[x, y]| room.shrink(8.0).clamp(place + 11.0 * vec2(x, y)));
            let badge = badges
                .into_iter()
                .find(|badge| numbered.iter().all(|other| other.distance(*badge) >= 15.0));
            numbered.extend(badge);
            mark_valley(&painter, place, valley, badge.map(|badge| (number, badge)));
        }
        paint_chains(ui, &painter, chains, &on_screen);

        let landscape = &survey.landscape;
        let pointed = response.hover_pos().and_then(|pointer| {
            // A mark is larger than a fine map's cell, so the pointer snaps to a mark that it is on.
            let marks = landscape.valleys.iter().map(|valley| valley.place);
            let marks = marks.chain(
                data.iter()
                    .map(|point| [point.x as f32, point.y as f32])
                    .filter(|_| landscape.log_z.is_some()),
            );
            let under = [
                (pointer.x - room.left()) / cell.x,
                (room.bottom() - pointer.y) / cell.y,
            ];
            let [x, y] = marks
                .into_iter()
                .find(|&mark| on_screen(mark).distance(pointer) < 7.0)
                .unwrap_or(under);
            let index =
                y.min(rows - 1.0) as usize * columns as usize + x.min(columns - 1.0) as usize;
            landscape.cells[index].map(|state| {
                (
                    landscape.states.row(state as usize),
                    landscape.energies[state as usize].into(),
                )
            })
        });
        let picked = explain(
            named(response, Role::Image, "Map of the landscape"),
            scene,
            survey,
            pointed,
        );
        valleys(ui, scene, survey).or(picked)
    }
}

fn key_line(ui: &mut Ui, survey: &Survey) {
    ui.horizontal_wrapped(|ui| {
        let scale = survey
            .figure
            .shading
            .as_ref()
            .and_then(|shading| shading.legend.scale.clone());
        let keys = vec![
            (ORANGE, "data".to_owned()),
            (RED, "false valley".to_owned()),
        ];
        legend(ui, &Legend { scale, keys });
    });
}

fn valley_colour(valley: &Valley) -> Color32 {
    colour(if valley.is_false { RED } else { ORANGE })
}

/// Rings the valley, and writes its number if there is a free place for that.
fn mark_valley(painter: &Painter, place: Pos2, valley: &Valley, number: Option<(usize, Pos2)>) {
    painter.circle_stroke(place, 7.0, Stroke::new(2.0, valley_colour(valley)));
    let Some((number, middle)) = number else {
        return;
    };
    painter.circle_filled(middle, 7.5, valley_colour(valley));
    let ink = if valley.is_false {
        Color32::WHITE
    } else {
        Color32::BLACK
    };
    painter.text(
        middle,
        Align2::CENTER_CENTER,
        number,
        FontId::monospace(11.0),
        ink,
    );
}

fn paint_chains(
    ui: &Ui,
    painter: &Painter,
    chains: &ChainsPanel,
    on_screen: &dyn Fn([f32; 2]) -> Pos2,
) {
    let Some(walkers) = chains.walkers() else {
        return;
    };
    let recent = Vec::from_iter(walkers.path.iter().rev().take(TRAIL + 1));
    let walked = recent
        .iter()
        .position(|footprint| footprint.is_start)
        .map_or(recent.len(), |start| start + 1);
    for chain in 0..walkers.now().places.len() {
        let (tint, at) = (chain_colour(ui, chain), |age: usize| {
            on_screen(recent[age].places[chain])
        });
        for age in 1..walked {
            let fade = 0.9 * (1.0 - (age - 1) as f32 / TRAIL as f32);
            painter.line_segment(
                [at(age - 1), at(age)],
                Stroke::new(1.6, tint.gamma_multiply(fade)),
            );
        }
        painter.circle(at(0), 5.5, tint, Stroke::new(2.0, Color32::WHITE));
    }
}

/// Shows the state under the pointer with its energy, and returns the state if it was clicked.
fn explain(
    response: egui::Response,
    scene: &Scene,
    survey: &Survey,
    pointed: Option<(&[u64], f64)>,
) -> Option<Vec<u64>> {
    let (state, energy) = pointed?;
    response.tip_ui(|ui| {
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
        states::describe(ui, scene, state);
        let chance = survey
            .landscape
            .log_z
            .map(|log_z| format!(", chance {}", percent((-energy - log_z).exp())));
        ui.label(format!(
            "Energy {}{}",
            energy_text(energy),
            chance.unwrap_or_default()
        ));
        ui.weak("Click to start the chains here");
    });
    response.clicked().then(|| state.to_vec())
}

fn places_for_valleys(ui: &Ui, scene: &Scene) -> usize {
    if scene.columns().is_some() {
        VALLEYS_SHOWN
    } else {
        ((ui.available_width() / 62.0) as usize).clamp(2, VALLEYS_SHOWN)
    }
}

fn valleys(ui: &mut Ui, scene: &Scene, survey: &Survey) -> Option<Vec<u64>> {
    let Landscape {
        valleys,
        log_z,
        data_energy,
        ..
    } = &survey.landscape;
    let heading = match (log_z, data_energy) {
        (Some(_), _) => "The deepest valleys, with their chances".to_owned(),
        (None, Some(energy)) => format!(
            "Deepest valleys found (the data's energy is {})",
            energy_text(*energy)
        ),
        (None, None) => "The deepest valleys found, with their energies".to_owned(),
    };
    ui.add(egui::Label::new(heading).truncate());
    let captioned = |(number, valley): (usize, &'_ Valley)| {
        let value = log_z.map_or(energy_text(valley.mode.free_energy), |log_z| {
            format!("{:.1} %", 100.0 * valley.mode.share(log_z))
        });
        (valley_colour(valley), format!("{number}: {value}"))
    };
    let measure = log_z.map_or("Energy", |_| "Probability");
    let places = places_for_valleys(ui, scene);
    let shown = (1..).zip(valleys).take(places).map(|(number, valley)| {
        let (colour, caption) = captioned((number, valley));
        Captioned {
            state: &valley.mode.state,
            colour,
            caption,
        }
    });
    let (response, pointed) = states::strip(
        ui,
        scene,
        ["Deepest valleys", measure],
        &Vec::from_iter(shown),
        places,
    );
    let pointed = pointed.map(|index| &valleys[index].mode);
    explain(
        response,
        scene,
        survey,
        pointed.map(|mode| (&mode.state[..], mode.free_energy)),
    )
}

pub struct PaintLandscape;

impl Painting for PaintLandscape {
    type Input = ((ByIdentity<Snapshot>, ViewOptions), Option<Arc<Atlas>>);
    type About = Option<Arc<Survey>>;

    fn paint(((of, viewing), atlas): Self::Input) -> (Image, Self::About) {
        let (rbm, blank) = (&of.0.rbm, empty(viewing.dark));
        let is_for_model = |atlas: &Arc<Atlas>| atlas.layout == rbm.layout;
        let Some(atlas) = atlas
            .filter(is_for_model)
            .or_else(|| Atlas::of(&rbm.layout, &viewing.data).map(Arc::new))
        else {
            return (Image::from_fn(1, 1, |_, _| blank), None);
        };
        let landscape = Landscape::of(rbm, &atlas);
        let figure = charts::landscape("", &atlas, &landscape);
        let [width, height] = atlas.size();
        let cells = figure
            .shading
            .as_ref()
            .map_or(&[][..], |shading| &shading.cells);
        let image = Image::from_fn(width, height, |x, y| {
            cells[(height - 1 - y) * width + x].map_or(blank, |(colour, _)| colour)
        });
        (
            image,
            Some(Arc::new(Survey {
                of,
                atlas,
                landscape,
                figure,
            })),
        )
    }
}
