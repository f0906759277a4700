//! How the painted stencils and the formulas fare against a rival.

use egui::{Button, Grid, RichText, Role, ScrollArea, Sense, Ui, Vec2};

use super::{show_beside, show_metric};
use crate::gui::action::DisplayChange;
use crate::gui::models::attempts::{Attempts, Entry, Verdict};
use crate::gui::scene::{ByIdentity, Scene};
use crate::gui::theme::{arm_colour, colour};
use crate::gui::widgets::{cells, choose, named};
use rbmscope_core::settings::{show_links, show_number};
use rbmscope_figures::palette::empty;
use rbmscope_lab::history::Record;
use rbmscope_lab::history::ranking::{Comparison, Relation};
use rbmscope_lab::history::summary::Difference;
use rbmscope_lab::runner::Latest;

/// The fewest seeds that give a useful interval. The list of seeds offers more.
pub const SEEDS_FOR_A_VERDICT: usize = 3;
const THUMBNAIL: f32 = 40.0;

#[derive(Default)]
pub struct Ranking {
    /// The ranking, with the record that it was computed from, because the scene's arms may have changed.
    attempts: Latest<(ByIdentity<Record>, usize), (ByIdentity<Record>, Attempts)>,
}

impl Ranking {
    /// Returns the arm whose thumbnail was clicked.
    pub fn ui(&mut self, ui: &mut Ui, scene: &Scene) -> Option<usize> {
        let arms = &scene.record.experiment.arms;
        let mut rival = scene.rival();
        ui.horizontal(|ui| {
            ui.heading("Your attempts, against");
            if choose(
                ui,
                "Rival",
                &mut rival,
                arms.iter().map(|arm| arm.name.clone()).enumerate(),
            ) {
                scene.display(DisplayChange::Baseline(arms[rival].id.clone()));
            }
        });
        let rank = |(record, rival): (ByIdentity<Record>, usize)| {
            (record.clone(), Attempts::of(&record.0, rival))
        };
        self.attempts
            .update((ByIdentity(scene.record.clone()), rival), &scene.wake, rank);
        let (ByIdentity(record), attempts) = self.attempts.value()?;
        let painted = || {
            attempts
                .entries
                .iter()
                .filter(|entry| entry.verdict.is_some())
        };
        let Some(newest) = painted().max_by_key(|entry| entry.arm) else {
            ui.weak("Your stencils and formulas are ranked here once they train.");
            return None;
        };
        ui.horizontal_wrapped(|ui| {
            ui.label(
                RichText::new(sentence(record, attempts, newest))
                    .size(14.5)
                    .strong(),
            );
            if scene.record.seeds() == 1 && !scene.in_lesson {
                offer_more_seeds(ui, scene);
            }
        });
        let list = |ui: &mut Ui| {
            [
                "Rank",
                "",
                "Arm",
                "Links of a unit",
                attempts.metric.label(),
                "Verdict",
            ]
            .into_iter()
            .for_each(|heading| _ = ui.weak(heading));
            ui.end_row();
            let rows = attempts
                .entries
                .iter()
                .map(|entry| row(ui, scene, record, attempts, entry));
            rows.fold(None, Option::or)
        };
        let grid = Grid::new("attempts")
            .min_col_width(12.0)
            .spacing([8.0, 4.0]);
        ScrollArea::both()
            .auto_shrink([false, true])
            .show(ui, |ui| grid.show(ui, list).inner)
            .inner
    }
}

pub fn offer_more_seeds(ui: &mut Ui, scene: &Scene) {
    if ui
        .button(format!("Train {SEEDS_FOR_A_VERDICT} seeds for an interval"))
        .clicked()
    {
        scene.train_seeds(SEEDS_FOR_A_VERDICT);
    }
}

fn row(
    ui: &mut Ui,
    scene: &Scene,
    record: &Record,
    attempts: &Attempts,
    entry: &Entry,
) -> Option<usize> {
    let (arm, data) = (&record.experiment.arms[entry.arm], &record.inputs.data);
    ui.label(entry.rank.map(|rank| rank.to_string()).unwrap_or_default());
    let (rect, thumbnail) = ui.allocate_exact_size(
        Vec2::splat(if data.columns.is_some() {
            16.0
        } else {
            THUMBNAIL
        }),
        Sense::click(),
    );
    let links = super::paint_wiring::middle_links(record, entry.arm);
    let [on, off] = [
        arm_colour(ui, record, entry.arm),
        colour(empty(ui.visuals().dark_mode)),
    ];
    cells(ui, rect, data.shape(), |pixel| {
        if links.contains(&pixel) || data.columns.is_some() {
            on
        } else {
            off
        }
    });
    let thumbnail = named(thumbnail, Role::Button, &format!("Stencil of {}", arm.name));
    let name = ui.add(Button::selectable(arm.id == scene.key().arm, &arm.name));
    if name.clicked() || thumbnail.clicked() {
        scene.display(DisplayChange::SelectArm(arm.id.clone()));
    }
    ui.label(entry.links.map_or("…".to_owned(), show_number));
    ui.label(entry.score.map_or("…".to_owned(), |score| {
        show_metric(attempts.metric, score)
    }));
    let by = |difference| margin(attempts, entry, difference);
    ui.label(match entry.verdict {
        None => "the rival".to_owned(),
        Some(Verdict::Training) => "not finished".to_owned(),
        Some(Verdict::Compared(Comparison {
            difference,
            relation,
        })) => match relation {
            Relation::Better => format!("better by {}", by(difference)),
            Relation::Level => format!("level: the gap of {} is noise", by(difference)),
            Relation::Worse => format!("worse by {}", by(difference)),
            Relation::Undecided => "undecided".to_owned(),
        },
        Some(Verdict::Unknown) => "none".to_owned(),
    });
    ui.end_row();
    let is_attempt = record.is_attempt(entry.arm);
    (thumbnail.on_hover_text("Edit this wiring.").clicked() && (is_attempt || !links.is_empty()))
        .then_some(entry.arm)
}

fn margin(attempts: &Attempts, entry: &Entry, difference: Difference) -> String {
    let show = |value: f64| show_beside(attempts.metric, value, entry.score.unwrap_or_default());
    let margin = difference
        .margin
        .map(|margin| format!(" ± {}", show(margin)));
    show(difference.mean.abs()) + &margin.unwrap_or_default()
}

fn sentence(record: &Record, attempts: &Attempts, entry: &Entry) -> String {
    let [name, rival] = [entry.arm, attempts.rival].map(|arm| &record.experiment.arms[arm].name);
    let by = |difference| margin(attempts, entry, difference);
    let of_rival = attempts
        .entries
        .iter()
        .find(|of| of.arm == attempts.rival)
        .and_then(|of| of.links);
    let links = match entry.links.zip(of_rival) {
        Some((own, rivals)) if own != rivals => format!(
            " It has {} for each unit, and the rival has {}.",
            show_links(own),
            show_number(rivals)
        ),
        _ => String::new(),
    };
    match entry.verdict {
        None | Some(Verdict::Training) => {
            format!("“{name}” gets its verdict once it and “{rival}” have finished.")
        }
        Some(Verdict::Compared(Comparison {
            difference,
            relation,
        })) => {
            let gap = by(difference);
            let standing = match relation {
                Relation::Better => format!("beats “{rival}” by {gap}"),
                Relation::Level => format!("is level with “{rival}”: {gap} is within noise"),
                Relation::Worse => format!("loses to “{rival}” by {gap}"),
                Relation::Undecided => {
                    format!(
                        "and “{rival}” differ by {gap}, but the better estimate is not reliable"
                    )
                }
            };
            let seeds = if difference.pairs == 1 {
                "On one seed, "
            } else {
                ""
            };
            format!("{seeds}“{name}” {standing}.{links}")
        }
        Some(Verdict::Unknown) => {
            format!("“{name}” and “{rival}” cannot be compared: one has diverged, or has no score.")
        }
    }
}
