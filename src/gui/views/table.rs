//! The table of every arm's metrics over its seeds. It shows paired differences, so that noise is not mistaken for a
//! win. Its text is the one that `rbmscope table` prints.

use egui::{
    Align, Button, Label, Layout, Rect, RichText, ScrollArea, TextStyle, Ui, UiBuilder, Vec2, vec2,
};
use rbmscope_core::measure::Metric;
use rbmscope_figures::Content;
use rbmscope_figures::arm_table::{self, Printed, Statistic};
use rbmscope_figures::palette::Colour;
use rbmscope_lab::history::Record;
use rbmscope_lab::runner::Latest;

use super::Pane;
use crate::gui::action::DisplayChange;
use crate::gui::scene::{ByIdentity, Scene};
use crate::gui::theme::figure_colour;
use crate::gui::widgets::{choose, dot};

const LINE: f32 = 21.0;
const COLUMN_GAP: f32 = 18.0;
const WIDEST_NAME: f32 = 260.0;

#[derive(Clone, PartialEq)]
struct Request {
    record: ByIdentity<Record>,
    rows: u64,
    baseline: usize,
    accuracy: Metric,
    /// The metric that orders the arms, and true if the order is descending.
    sorted_by: Option<(Metric, bool)>,
    all_metrics: bool,
    with_quartiles: bool,
}

struct Contents {
    printed: Printed,
    columns: Vec<(Metric, Statistic)>,
    /// The colour of the arm in each line.
    colours: Vec<Colour>,
    verdict: Option<String>,
    /// The printed notes that are about single arms.
    footnotes: Vec<String>,
    csv: Vec<Vec<String>>,
}

#[derive(Default)]
pub struct Table {
    all_metrics: bool,
    with_quartiles: bool,
    contents: Latest<Request, Contents>,
}

impl Pane for Table {
    fn show(&mut self, ui: &mut Ui, scene: &Scene) {
        let (arms, mut baseline) = (
            &scene.record.experiment.arms,
            scene.chosen_baseline().unwrap_or(0),
        );
        ui.horizontal_wrapped(|ui| {
            ui.label("Differences are from");
            if choose(
                ui,
                "The arm that differences are from",
                &mut baseline,
                arms.iter().map(|arm| arm.name.clone()).enumerate(),
            ) {
                scene.display(DisplayChange::Baseline(arms[baseline].id.clone()));
            }
            ui.checkbox(&mut self.all_metrics, "Every metric");
            if scene.record.seeds() > 1 {
                ui.checkbox(&mut self.with_quartiles, "Quartiles of the seeds");
            } else if !scene.is_plain() {
                super::attempts::offer_more_seeds(ui, scene);
            }
        });
        let request = Request {
            record: ByIdentity(scene.record.clone()),
            rows: scene.rows_shown(),
            baseline,
            accuracy: scene.accuracy(),
            sorted_by: scene.sorted_by,
            all_metrics: self.all_metrics,
            with_quartiles: self.with_quartiles,
        };
        self.contents.update(request, &scene.wake, Contents::of);
        let Some(contents) = self.contents.value() else {
            return;
        };
        scene.offer("Table of arms", || {
            Content::Arms(contents.printed.clone(), contents.csv.clone())
        });
        contents
            .verdict
            .iter()
            .for_each(|verdict| _ = ui.label(RichText::new(verdict).size(14.5)));

        let table = ScrollArea::both()
            .id_salt("cells")
            .auto_shrink([false, true]);
        table
            .max_height(ui.available_height() - 48.0)
            .show_viewport(ui, |ui, viewport| contents.cells(ui, scene, viewport));
        ui.spacing_mut().item_spacing.y = 1.0;
        ScrollArea::vertical()
            .id_salt("notes")
            .min_scrolled_height(30.0)
            .auto_shrink(false)
            .show(ui, |ui| {
                let write =
                    |ui: &mut Ui, note: &String| _ = ui.label(RichText::new(note).small().weak());
                let is_general = |note: &&String| {
                    Some(*note) != contents.verdict.as_ref() && !contents.footnotes.contains(note)
                };
                contents
                    .printed
                    .notes()
                    .iter()
                    .filter(is_general)
                    .for_each(|note| write(ui, note));
                if !contents.footnotes.is_empty() {
                    ui.collapsing(RichText::new("Notes on single arms").small(), |ui| {
                        contents.footnotes.iter().for_each(|note| write(ui, note))
                    });
                }
            });
    }
}

impl Contents {
    fn of(request: Request) -> Self {
        let (record, baseline) = (&request.record.0, request.baseline);
        let decisive = record.decisive_metric(request.accuracy);
        let mut metrics = arm_table::main_metrics(record, &[request.accuracy]);
        let is_wanted = |metric: &&Metric| {
            request.all_metrics
                && !metrics.contains(metric)
                && ![Metric::NllReliable, Metric::MixingReliable].contains(metric)
        };
        metrics.extend(Vec::from_iter(Metric::ALL.iter().filter(is_wanted)));
        metrics.retain(|&metric| record.has_measured(metric));
        metrics.sort_by_key(|&metric| metric != decisive);

        let rows = arm_table::rows(record, &metrics, request.rows, Some(baseline));
        let mut rows = Vec::from_iter(&rows);
        request
            .sorted_by
            .inspect(|&(metric, is_falling)| arm_table::sort(&mut rows, metric, is_falling));
        let columns = arm_table::columns(&rows, &metrics, request.with_quartiles);
        let colours = Colour::of_arms(record.plans.iter().map(|plan| &plan.start));
        Self {
            printed: Printed::of_columns(record, &rows, &columns, baseline, request.rows),
            columns,
            colours: rows.iter().map(|row| colours[row.arm]).collect(),
            verdict: arm_table::verdict(
                record,
                request.sorted_by.map_or(decisive, |(metric, _)| metric),
                request.rows,
                baseline,
            ),
            footnotes: rows
                .iter()
                .flat_map(|row| row.footnotes(record, &record.experiment.arms[row.arm].name))
                .collect(),
            csv: arm_table::as_csv(record, &rows, baseline),
        }
    }

    /// Draws the lines that are in view. The headings and the arms' names stay in place while the rest scrolls.
    fn cells(&self, ui: &mut Ui, scene: &Scene, viewport: Rect) {
        let (lines, font) = (self.printed.lines(), TextStyle::Body.resolve(ui.style()));
        let mut edges = vec![0.0];
        for column in 0..lines[0].len() {
            let longest = lines[1..]
                .iter()
                .map(|line| &line[column])
                .max_by_key(|text| text.chars().count());
            let texts = longest
                .cloned()
                .into_iter()
                .chain([format!("{} ▼", lines[0][column])]);
            let widths = texts.map(|text| {
                ui.painter()
                    .layout_no_wrap(text, font.clone(), egui::Color32::BLACK)
                    .size()
                    .x
            });
            let width = widths.fold(0.0, f32::max)
                + if column == 0 {
                    1.5 * COLUMN_GAP
                } else {
                    0.7 * COLUMN_GAP
                };
            edges.push(
                edges[column]
                    + if column == 0 {
                        width.min(WIDEST_NAME)
                    } else {
                        width
                    },
            );
        }
        let (_, whole) = ui.allocate_space(vec2(edges[edges.len() - 1], LINE * lines.len() as f32));
        let in_view = (viewport.top() / LINE) as usize
            ..lines.len().min((viewport.bottom() / LINE).ceil() as usize);
        for line in in_view.filter(|&line| line > 0).chain([0]) {
            let fill = if line % 2 == 1 {
                ui.visuals().panel_fill
            } else {
                ui.visuals().extreme_bg_color
            };
            for column in (1..lines[0].len()).chain([0]) {
                let corner = vec2(
                    if column == 0 {
                        viewport.left()
                    } else {
                        edges[column]
                    },
                    if line == 0 {
                        viewport.top()
                    } else {
                        LINE * line as f32
                    },
                );
                let rect = Rect::from_min_size(
                    whole.min + corner,
                    Vec2::new(edges[column + 1] - edges[column], LINE),
                );
                ui.painter()
                    .rect_filled(rect.expand2(vec2(0.5, 0.0)), 0.0, fill);
                let layout = if column == 0 {
                    Layout::left_to_right(Align::Center)
                } else {
                    Layout::right_to_left(Align::Center)
                };
                let place = UiBuilder::new()
                    .id_salt((line, column))
                    .max_rect(rect.shrink2(vec2(2.0, 0.0)))
                    .layout(layout);
                self.cell(&mut ui.new_child(place), scene, line, column);
            }
        }
    }

    fn cell(&self, ui: &mut Ui, scene: &Scene, line: usize, column: usize) {
        let text = &self.printed.lines()[line][column];
        let shows = column
            .checked_sub(Printed::LEADING_COLUMNS.len())
            .map(|place| self.columns[place]);
        match (line.checked_sub(1).map(|row| self.colours.get(row)), shows) {
            (None, Some((metric, Statistic::Mean))) => sorting_button(ui, scene, text, metric),
            (None, _) => _ = ui.add(Label::new(RichText::new(text).weak()).extend()),
            _ if text.is_empty() => {}
            (Some(Some(&colour)), _) if column == 0 => {
                dot(ui, figure_colour(colour, ui.visuals().dark_mode));
                ui.add(Label::new(text).truncate());
            }
            (Some(Some(_)), _) => _ = ui.add(Label::new(text).extend()),
            (Some(None), _) => {
                _ = ui
                    .add(Label::new(RichText::new(text).weak()).extend())
                    .on_hover_text("A model must beat this simple one to have learned anything.")
            }
        }
    }
}

fn sorting_button(ui: &mut Ui, scene: &Scene, heading: &str, metric: Metric) {
    let is_falling = scene
        .sorted_by
        .filter(|(sorted, _)| *sorted == metric)
        .map(|(_, is_falling)| is_falling);
    let arrow = is_falling.map_or("", |is_falling| if is_falling { " ▼" } else { " ▲" });
    let button = Button::new(RichText::new(format!("{heading}{arrow}")).strong())
        .frame(false)
        .wrap_mode(egui::TextWrapMode::Extend);
    if ui
        .add(button)
        .on_hover_text("Sort the arms by this column.")
        .clicked()
    {
        scene.display(DisplayChange::SortBy(
            metric,
            is_falling.map_or(metric.better_sign() == Some(1.0), |is_falling| !is_falling),
        ));
    }
}
