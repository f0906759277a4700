//! How the selected run's mask evolved up to the moment shown: its units over time, and when links were added and cut.

use std::sync::Arc;

use egui::{Rect, RichText, Ui, vec2};
use rbmscope_core::train::Snapshot;
use rbmscope_figures::charts::{self, EvolutionChart};
use rbmscope_figures::figure::Figure;
use rbmscope_figures::{Content, Image, Lens, Sheet, ViewOptions, sheets};
use rbmscope_lab::experiment::View;
use rbmscope_lab::history::evolution::{Evolution, thinned};
use rbmscope_lab::runner::Latest;
use serde::{Deserialize, Serialize};

use super::Pane;
use super::look::lenses;
use crate::gui::scene::{ByIdentity, Scene};
use crate::gui::widgets::{
    FigurePlot, Painting, SheetPicture, TileGrid, choose, header, painted, place, sheet,
};

const GAP: f32 = 10.0;
/// The height that a column's name needs.
const COLUMN_LINE: f32 = 17.0;

type Moments = Vec<ByIdentity<Snapshot>>;
/// The filmstrip's key: the moments, the snapshot that orders the units, the pinned unit, the lens, the view options,
/// and the numbers of columns and rows.
type Strip = (
    Moments,
    ByIdentity<Snapshot>,
    Option<usize>,
    Option<Lens>,
    ViewOptions,
    [usize; 2],
);

#[derive(Serialize, Deserialize)]
pub struct Findings {
    words: String,
    charts: Vec<(EvolutionChart, Figure)>,
}

#[derive(Default)]
pub struct MaskEvolution {
    /// `None` shows links by their sign.
    lens: Option<Lens>,
    filmstrip: SheetPicture<Strip, Vec<usize>>,
    /// The plot that replaces the filmstrip for tabular data. Its key has the first and last moments and the number of
    /// columns that fit.
    columns: Latest<(Moments, usize), Figure>,
    maps: SheetPicture<(Moments, ViewOptions, String), Arc<Findings>>,
}

impl Pane for MaskEvolution {
    fn show_model(&mut self, ui: &mut Ui, scene: &Scene, snapshot: &Arc<Snapshot>) {
        let title = charts::moment_name(&scene.record, scene.run, snapshot);
        let is_table = scene.shape().is_strip();
        header(
            ui,
            scene,
            View::MaskEvolution,
            "Mask evolution",
            &title,
            |ui, _| {
                if is_table {
                    return;
                }
                let others = lenses(scene, snapshot)
                    .into_iter()
                    .map(|(lens, name, _)| (Some(lens), name));
                choose(
                    ui,
                    "What colours a link",
                    &mut self.lens,
                    std::iter::once((None, "Sign".to_owned())).chain(others),
                );
            },
        );
        let findings = self.maps.about().map(|(_, findings)| findings.clone());
        // Reserve three lines, so that the pictures below do not move when the text changes.
        ui.allocate_ui(vec2(ui.available_width(), 50.0), |ui| {
            ui.set_min_height(50.0);
            let is_waiting = scene.record.runs[scene.run].rows == 0 && !scene.update.playing;
            ui.label(match &findings {
                _ if is_waiting && scene.may_train() => "This arm has not trained yet. Press Play.",
                Some(findings) => &findings.words,
                None => "",
            });
        });
        let moments = &scene.timeline[..scene
            .timeline
            .partition_point(|moment| moment.rows <= snapshot.rows)];
        let (left, right) = ui
            .available_rect_before_wrap()
            .split_left_right_at_fraction(0.48);
        let maps_height = match is_table {
            true if scene.columns().is_some() => 0.0,
            true => 64.0,
            false => (left.width() / 4.0 + 40.0).min(0.33 * left.height()),
        };
        let (strip, maps) = left.split_top_bottom_at_y(left.bottom() - maps_height);
        place(
            ui,
            strip.with_max_y(strip.bottom() - GAP / 2.0),
            "filmstrip",
            |ui| match is_table {
                true => self.columns(ui, scene, moments, &title),
                false => self.filmstrip(ui, scene, moments),
            },
        );
        place(ui, maps, "maps", |ui| self.maps(ui, scene, moments));
        if let Some(findings) = findings {
            plots(
                ui,
                scene,
                right.with_min_x(right.left() + 1.5 * GAP),
                &findings,
            );
        }
    }
}

impl MaskEvolution {
    fn columns(&mut self, ui: &mut Ui, scene: &Scene, moments: &[Arc<Snapshot>], title: &str) {
        const NAME: &str = "Units linked to each column";
        let Some((first, last)) = moments.first().zip(moments.last()) else {
            return;
        };
        ui.strong(NAME);
        let (data, title) = (scene.record.inputs.data.clone(), title.to_owned());
        let figure = move |(ends, most): (Moments, usize)| {
            let masks = [0, 1].map(|end| &ends[end].0.rbm.mask);
            charts::column_use(&title, masks, &data, most)
        };
        let ends = by_identity(&[first.clone(), last.clone()]);
        scene.offer(NAME, || {
            Content::Plot(figure((ends.clone(), charts::MOST_COLUMNS)))
        });
        let most = (0.86 * (ui.available_height() - 60.0) / COLUMN_LINE).max(2.0) as usize;
        self.columns.update((ends, most), &scene.wake, figure);
        if let Some(figure) = self.columns.value() {
            FigurePlot::new(figure, NAME, scene)
                .legend(true)
                .show_with_values(ui, "");
        }
    }

    fn filmstrip(&mut self, ui: &mut Ui, scene: &Scene, moments: &[Arc<Snapshot>]) {
        const COLUMNS: usize = 7;
        let Some((last, steady)) = moments.last().zip(scene.steady()) else {
            return;
        };
        ui.strong("Units by epoch");
        let room = ui.available_rect_before_wrap();
        let room = Rect::from_min_size(room.min, room.size() - vec2(56.0, 40.0));
        let lines = (room.height() / TileGrid::table(room, scene.shape(), [COLUMNS, 1]).pitch().y)
            .round()
            .clamp(1.0, 12.0);
        let key = (
            by_identity(moments),
            ByIdentity(steady.clone()),
            scene.pinned.unit,
            self.lens,
            scene.viewing(ui),
            [COLUMNS, lines as usize],
        );
        let paint =
            |(moments, ByIdentity(steady), pinned, lens, viewing, [columns, lines]): Strip| {
                let mut units = viewing.telling_units(&steady.rbm, lines, 1);
                // If the data has a true wiring, each row shows the unit for one true cause, so the pinned unit
                // replaces none.
                if let Some(pinned) = pinned
                    .filter(|unit| !units.contains(unit) && viewing.data.true_wiring().is_none())
                {
                    units[0] = pinned;
                }
                painted(
                    sheets::filmstrip(&plain(moments), &units, columns, lens, &viewing),
                    units,
                )
            };
        let Some(drawn) = self.filmstrip.update(ui, key, &scene.wake, paint) else {
            return;
        };
        let (strip, units) = drawn.about;
        scene.offer("Filmstrip", || {
            Content::Sheet(Sheet {
                title: format!(
                    "{}: units by epoch",
                    charts::run_name(&scene.record, scene.run)
                ),
                ..strip.clone()
            })
        });
        let unit_of = |tile: usize| units.get(tile / strip.columns()).copied();
        let shown = sheet(ui, scene, "Filmstrip", &drawn);
        shown.mark_unit(ui, scene, unit_of);
        shown.point_at(scene, last, unit_of);
    }

    fn maps(&mut self, ui: &mut Ui, scene: &Scene, moments: &[Arc<Snapshot>]) {
        // Skip the newest snapshot during training. It changes every frame, and rereading the history each time would
        // slow training.
        let is_running = scene.update.playing && scene.rewound.is_none() && moments.len() > 1;
        let moments = &moments[..moments.len() - usize::from(is_running)];
        let Some(last) = moments.last() else { return };
        let key = (
            by_identity(&thinned(moments)),
            scene.viewing(ui),
            charts::moment_name(&scene.record, scene.run, last),
        );
        let Some(drawn) =
            self.maps
                .update_in_worker(ui, key, &scene.wake, |key| key, TraceEvolution)
        else {
            return;
        };
        if scene.columns().is_some() {
            return;
        }
        scene.offer("Where links were added and cut", || {
            Content::Sheet(drawn.about.0.clone())
        });
        sheet(ui, scene, "Where links were added and cut", &drawn).point_at(scene, last, |_| None);
    }
}

fn plots(ui: &mut Ui, scene: &Scene, room: Rect, findings: &Findings) {
    let size = (room.size() + vec2(GAP, GAP)) / vec2(2.0, 3.0);
    let is_table = scene.shape().is_strip();
    for (chart, figure) in &findings.charts {
        if !(figure.series.is_empty() || is_table && *chart == EvolutionChart::Locality) {
            scene.offer(&figure.y.label, || Content::Plot(figure.clone()));
        }
    }
    // The text already says what the Kinds chart shows. Tabular data drops Locality instead, as its columns
    // have no neighbours.
    let left_out = match is_table {
        true => EvolutionChart::Locality,
        false => EvolutionChart::Kinds,
    };
    let shown = findings
        .charts
        .iter()
        .filter(|(chart, _)| *chart != left_out);
    for (index, (chart, figure)) in shown.enumerate() {
        let name = &figure.y.label;
        let corner = room.min + size * vec2((index % 2) as f32, (index / 2) as f32);
        place(
            ui,
            Rect::from_min_size(corner, size - vec2(GAP, GAP)),
            index,
            |ui| {
                ui.spacing_mut().item_spacing = vec2(3.0, 1.0);
                ui.label(RichText::new(name).strong())
                    .on_hover_text(figure.note_text());
                if !figure.series.is_empty() {
                    FigurePlot::new(figure, name, scene)
                        .legend(true)
                        .show_with_values(ui, "");
                } else if *chart == EvolutionChart::Drift {
                    ui.weak(
                        "This mask is fixed. Choose an arm with a rule, such as NCG or Budget.",
                    );
                } else {
                    ui.weak("None so far.");
                }
            },
        );
    }
}

fn by_identity(moments: &[Arc<Snapshot>]) -> Moments {
    moments.iter().cloned().map(ByIdentity).collect()
}

fn plain(moments: Moments) -> Vec<Arc<Snapshot>> {
    moments.into_iter().map(|moment| moment.0).collect()
}

/// Works out how a mask has changed over the kept moments.
pub struct TraceEvolution;

impl Painting for TraceEvolution {
    type Input = (Moments, ViewOptions, String);
    type About = (Sheet, Arc<Findings>);

    fn paint((moments, viewing, title): Self::Input) -> (Image, Self::About) {
        let words = moments[moments.len() - 1].0.rule.words_or_usual();
        let evolution = Evolution::of(&plain(moments), &viewing.data, viewing.shape);
        let findings = Findings {
            words: evolution.describe(),
            charts: EvolutionChart::ALL
                .map(|chart| (chart, chart.figure(&title, &evolution, words)))
                .to_vec(),
        };
        painted(
            Sheet {
                title,
                ..sheets::switch_maps(&evolution, &viewing)
            },
            Arc::new(findings),
        )
    }
}
