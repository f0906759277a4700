//! The figures of an experiment's results, for the window's exports and for `rbmscope plot`.

use super::figure::{Axis, Figure, Point, Rule, Series, Style};
use super::page::{INK, WEAK};
use super::palette;
use crate::experiment::show_number;
use crate::history::Record;
use crate::history::summary::CurvePoint;
use crate::measure::wiring::Histogram;
use crate::measure::{Estimator, Metric};
use crate::train::Snapshot;

/// The first part of a run is far from the rest, and may leave the plot.
pub const EARLY_SHARE: f64 = 0.03;
const MOST_SINGLE_SEEDS: usize = 50;
/// More names of changes than this would cover the curves.
const MOST_NAMED_CHANGES: usize = 4;

/// What one plot draws: a solid line with its band, and perhaps a dashed one.
pub struct Drawing {
    pub solid: Metric,
    pub dashed: Option<Metric>,
    /// The band's edges, if they are metrics of their own and not quartiles.
    pub edges: Option<[Metric; 2]>,
}

/// Accuracy is plotted in percent.
pub fn plotted(metric: Metric, value: f64) -> f64 {
    if metric.is_accuracy() { 100.0 * value } else { value }
}

fn axis_of(metric: Metric) -> Axis {
    let unit = if metric.is_accuracy() {
        " (%)"
    } else if metric.is_nll() {
        " (nats)"
    } else {
        ""
    };
    Axis::new(format!("{}{unit}", metric.label()))
}

/// The mean over seeds, in a band of quartiles if there are several.
fn summarized(x: f64, metric: Metric, point: &CurvePoint) -> Point {
    let band = (point.spread.count > 1).then(|| [point.spread.lower, point.spread.upper].map(|y| plotted(metric, y)));
    Point { band, doubtful: point.doubts.is_some(), ..Point::new(x, plotted(metric, point.spread.mean)) }
}

/// Every arm's metric against epochs.
pub fn curves(record: &Record, drawing: &Drawing, single_seeds: bool) -> Figure {
    let metric = drawing.solid;
    let mut figure = Figure::new(&record.experiment.name, Axis::new("Epoch"), axis_of(metric));
    let points = |arm: usize, metric: Metric| -> Vec<Point> {
        record
            .curve(arm, metric)
            .iter()
            .map(|point| summarized(record.inputs.epoch_at(point.rows), metric, point))
            .collect()
    };
    for (arm, (about, plan)) in record.experiment.arms.iter().zip(&record.plans).enumerate() {
        let (colour, mut solid) = (palette::arm(arm, false), points(arm, metric));
        if let Some([low, high]) = drawing.edges.map(|edges| edges.map(|edge| points(arm, edge))) {
            for ((point, low), high) in solid.iter_mut().zip(low).zip(high) {
                point.band = Some([low.y, high.y]);
            }
        }
        let unlisted = |name: &str, style: Style, points: Vec<Point>| Series {
            in_legend: false,
            ..Series::new(format!("{}, {name}", about.name), colour, style, points)
        };
        for run in record.runs_of(arm).filter(|_| single_seeds).take(MOST_SINGLE_SEEDS) {
            let own = record.runs[run]
                .best_series(metric)
                .map(|(rows, value, _)| Point::new(record.inputs.epoch_at(rows), plotted(metric, value)));
            figure.series.push(unlisted(&format!("seed {}", record.key(run).seed), Style::Faint, own.collect()));
        }
        figure.series.push(Series::new(&about.name, colour, Style::Line, solid));
        if let Some(dashed) = drawing.dashed {
            let bare = points(arm, dashed).into_iter().map(|point| Point { band: None, ..point });
            figure.series.push(unlisted(dashed.label(), Style::Dashed, bare.collect()));
        }
        for (index, step) in plan.steps.iter().enumerate().skip(plan.inherited) {
            let at = record.inputs.epoch_at(step.rows);
            let label = step.edit.describe(&plan.settings_after(index));
            match figure.rules.iter_mut().find(|rule| rule.at == at && rule.label == label) {
                Some(shared) => shared.colour = WEAK,
                None => figure.rules.push(Rule { upright: true, at, label, colour }),
            }
        }
    }
    if figure.rules.len() > MOST_NAMED_CHANGES {
        figure.rules.iter_mut().for_each(|rule| rule.label.clear());
    }
    figure.series.retain(|series| !series.points.is_empty());
    let floor = record.inputs.data.entropy.filter(|_| metric.is_nll());
    figure.rules.extend(floor.map(|at| Rule {
        upright: false,
        at,
        label: "The data's entropy".to_owned(),
        colour: WEAK,
    }));
    figure.y.range = (metric.is_nll() || metric.is_accuracy()).then(|| settled_range(&figure, floor)).flatten();
    figure.note = note(record, drawing, &figure);
    if let Some(dashed) = drawing.dashed {
        figure.y.label = shared_label(metric, dashed);
        let styles = [(metric, Style::Line), (dashed, Style::Dashed)];
        figure.series.extend(styles.map(|(metric, style)| Series::new(metric.label(), [0; 3], style, [])));
    }
    figure
}

/// The range of the values after the first moments.
fn settled_range(figure: &Figure, floor: Option<f64>) -> Option<[f64; 2]> {
    let points = || figure.series.iter().flat_map(|series| &series.points);
    let last = points().map(|point| point.x).reduce(f64::max)?;
    let settled = || points().filter(|point| point.x >= EARLY_SHARE * last);
    let first = settled().map(|point| point.x).reduce(f64::min)?;
    let values = || settled().flat_map(|point| point.band.into_iter().flatten().chain([point.y])).chain(floor);
    // A coarse curve would lose its whole first stretch.
    (first <= 0.2 * last).then_some([values().reduce(f64::min)?, values().reduce(f64::max)?])
}

fn shared_label(solid: Metric, dashed: Metric) -> String {
    match [solid, dashed] {
        both if both.iter().all(|metric| metric.is_nll()) => "NLL (nats)".to_owned(),
        both if both.iter().all(|metric| metric.is_accuracy()) => "Accuracy (%)".to_owned(),
        [Metric::LinksAdded, Metric::LinksRemoved] => "Links switched".to_owned(),
        _ => "Value".to_owned(),
    }
}

fn note(record: &Record, drawing: &Drawing, figure: &Figure) -> String {
    let begun = |arm: usize| record.runs_of(arm).filter(|&run| record.runs[run].points.iter().next().is_some()).count();
    let seeds = (0..record.plans.len()).map(begun).filter(|&seeds| seeds > 0);
    let over = match (seeds.clone().min().unwrap_or(1), seeds.max().unwrap_or(1)) {
        (_, 1) => None,
        (fewest, most) if fewest == most => Some(most.to_string()),
        (fewest, most) => Some(format!("{fewest} to {most}")),
    };
    let is_estimated =
        |arm: usize| record.schedule(arm).estimator.is_some_and(|estimator| estimator != Estimator::Exact);
    let has_doubts = figure.series.iter().flat_map(|series| &series.points).any(|point| point.doubtful);
    let sentences = [
        Some(over.as_ref().map_or("One seed.".to_owned(), |seeds| format!("Means over {seeds} seeds."))),
        match drawing.edges {
            Some(_) => Some("Bands run from the fewest to the most.".to_owned()),
            None => over.map(|_| "Bands are quartiles.".to_owned()),
        },
        (drawing.solid.is_nll() && (0..record.plans.len()).any(is_estimated)).then(|| "Estimated by AIS.".to_owned()),
        has_doubts.then(|| "× marks an estimate that is not reliable.".to_owned()),
    ];
    sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

pub fn run_name(record: &Record, run: usize) -> String {
    format!("{}, seed {}", record.experiment.arms[record.arm_of(run)].name, record.key(run).seed)
}

pub fn moment_name(record: &Record, run: usize, moment: &Snapshot) -> String {
    format!("{}, epoch {}", run_name(record, run), show_number(record.inputs.epoch_at(moment.rows)))
}

/// What a histogram counts.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Counted {
    #[default]
    Degrees,
    Weights,
    /// NCG's strengths, or the budget rule's scores.
    Standing,
}

impl Counted {
    /// Degrees stand in for a standing that the links do not have.
    pub fn histogram(self, moment: &Snapshot) -> Histogram {
        match (self, moment.standing()) {
            (Self::Standing, Some(of)) => Histogram::of_standing(of.values, of.top, moment.rbm.layout.pixels()),
            (Self::Weights, _) => Histogram::of_weights(&moment.rbm),
            _ => Histogram::of_degrees(&moment.rbm.degrees()),
        }
    }
}

pub fn histogram(record: &Record, run: usize, moment: &Snapshot, counted: Counted) -> Figure {
    let (histogram, standing) = (counted.histogram(moment), moment.standing().filter(|_| counted == Counted::Standing));
    let (x, y) = match (counted, standing) {
        (_, Some(of)) => (format!("Link {}", of.name), "Links"),
        (Counted::Weights, _) => ("Weight".to_owned(), "Links"),
        _ => ("Links of a unit".to_owned(), "Hidden units"),
    };
    let bar = |(bin, &count): (usize, &usize)| {
        Point::new(histogram.from + (bin as f64 + 0.5) * histogram.width, count as f64)
    };
    let (colour, bars) = (palette::arm(record.arm_of(run), false), histogram.counts.iter().enumerate().map(bar));
    let line =
        standing.map(|of| Rule { upright: true, at: of.line.into(), label: of.line_name.to_owned(), colour: INK });
    Figure {
        series: vec![Series { in_legend: false, ..Series::new(y, colour, Style::Bars(histogram.width), bars) }],
        rules: line.into_iter().collect(),
        ..Figure::new(moment_name(record, run, moment), Axis::new(x), Axis::new(y))
    }
}

/// A dot for each arm, given with its place on `x`, from left to right.
pub fn across_arms(record: &Record, x: Axis, metric: Metric, arms: &[(usize, f64, CurvePoint)]) -> Figure {
    let mut figure = Figure::new(&record.experiment.name, x, axis_of(metric));
    let path = arms.iter().map(|(_, x, point)| Point::new(*x, plotted(metric, point.spread.mean)));
    figure.series.push(Series::new("", WEAK, Style::Faint, path));
    for (arm, x, point) in arms {
        let (name, colour) = (&record.experiment.arms[*arm].name, palette::arm(*arm, false));
        figure.series.push(Series::new(name, colour, Style::Dots, [summarized(*x, metric, point)]));
    }
    let note = note(record, &Drawing { solid: metric, dashed: None, edges: None }, &figure).replace("Bands", "Bars");
    let rows = arms.iter().map(|(.., point)| point.rows).max().unwrap_or(0);
    figure.note = format!("Up to epoch {}. {note}", show_number(record.inputs.epoch_at(rows)));
    figure
}

pub fn against_links(record: &Record, metric: Metric, rows: u64) -> Figure {
    let x = Axis { logarithmic: true, ..Axis::new("Links present (%)") };
    let mut figure = across_arms(record, x, metric, &record.against_links(metric, rows));
    figure.series.retain(|series| series.style != Style::Faint || record.is_one_wiring());
    figure
}

/// One number about a run, from pairs of an epoch and its value.
pub fn by_epoch(record: &Record, run: usize, label: &str, points: &[[f64; 2]]) -> Figure {
    let points = points.iter().map(|&[epoch, value]| Point::new(epoch, value));
    let line = Series::new(label, palette::arm(record.arm_of(run), false), Style::Line, points);
    Figure {
        series: vec![Series { in_legend: false, ..line }],
        ..Figure::new(run_name(record, run), Axis::new("Epoch"), Axis::new(label))
    }
}
