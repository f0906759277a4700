//! What the figures of means over seeds have in common: their units, their points and their notes.

use crate::figure::{Axis, Figure, Guide, GuideKind, Note, Point, Series, Style};
use crate::marker::Marker;
use crate::palette::Colour;
use rbmscope_core::measure::{Doubt, Metric};
use rbmscope_core::settings::show_number;
use rbmscope_lab::history::Record;
use rbmscope_lab::history::SimpleModel;
use rbmscope_lab::history::summary::{CurvePoint, is_rate};

/// A note names no more arms than this.
const MOST_NAMED: usize = 3;

/// Converts a value to the unit in which it is plotted. Accuracies become percentages.
pub fn plotted(metric: Metric, value: f64) -> f64 {
    if metric.is_accuracy() {
        100.0 * value
    } else {
        value
    }
}

/// Returns a metric's label, followed by "per epoch" if the metric is summarised as a rate.
pub fn metric_label(metric: Metric) -> String {
    format!(
        "{}{}",
        metric.label(),
        if is_rate(metric) { " per epoch" } else { "" }
    )
}

pub(super) fn metric_axis(metric: Metric) -> Axis {
    let unit = match metric {
        _ if metric.is_accuracy() => " (%)",
        Metric::MixingTime => " (Gibbs steps)",
        _ if metric.is_nll() || metric.is_pseudo_likelihood() => " (nats)",
        _ => "",
    };
    Axis::new(format!("{}{unit}", metric_label(metric)))
}

/// Builds the point for a mean over seeds, with a band of quartiles if there are several seeds.
pub(super) fn mean_point(x: f64, metric: Metric, point: &CurvePoint) -> Point {
    let quartiles = [point.spread.lower, point.spread.upper].map(|y| plotted(metric, y));
    let marker = match point {
        CurvePoint {
            doubts: Some((_, doubt)),
            ..
        } if *doubt != Doubt::Quick => Some(Marker::Cross),
        CurvePoint { refined: true, .. } => Some(Marker::Diamond),
        _ => None,
    };
    Point {
        band: (point.spread.count > 1).then_some(quartiles),
        marker,
        seeds: Some(point.seeds),
        doubts: point.doubts,
        ..Point::new(x, plotted(metric, point.spread.mean))
    }
}

/// Like `mean_point`, for a point that stands for a whole arm. Nearly all such points are refined, so refinement gets no marker.
pub(super) fn lone_point(x: f64, metric: Metric, point: &CurvePoint) -> Point {
    let mut point = mean_point(x, metric, point);
    point.marker.take_if(|marker| *marker == Marker::Diamond);
    point
}

/// Draws the scores of the simple reference models, such as independent columns. If a score is so far from
/// the points that it would flatten the curves, it is given in a note instead.
pub(super) fn add_simple_models(record: &Record, metric: Metric, figure: &mut Figure) {
    for simple in record.simple_models(metric) {
        add_simple_model(simple, metric, figure);
    }
}

fn add_simple_model(simple: SimpleModel, metric: Metric, figure: &mut Figure) {
    const MOST_STRETCH: f64 = 4.0;
    let heights = || figure.points().flat_map(Point::heights);
    let all = heights().reduce(f64::min).zip(heights().reduce(f64::max));
    let range = figure.y.range.or(all.map(Into::into));
    let Some([low, high]) = range else {
        return;
    };
    let at = plotted(metric, simple.value);
    if high.max(at) - low.min(at) <= MOST_STRETCH * (high - low) {
        figure.y.include.push(at);
        figure.guides.push(Guide {
            kind: GuideKind::Level,
            at,
            label: simple.title(),
            colour: Colour::Weak,
        });
    } else {
        let (title, value) = (simple.title(), show_number(at));
        figure.notes.push(Note::new(
            format!("{}: {value}", simple.name.trim_start_matches("the ")),
            format!("{title}: {value}, outside the plot."),
        ));
    }
}

/// Returns notes on how many seeds the means cover, which arms have stopped, and what the markers mean.
pub(super) fn notes(record: &Record, arms: &[usize], metric: Metric, figure: &Figure) -> Vec<Note> {
    let has = |marker: Marker| figure.points().any(|point| point.marker == Some(marker));
    let mut notes = Vec::from_iter(seeds_note(figure));
    if figure.points().any(Point::lacks_failed_seeds) {
        notes.push(Note::new(
            "○ lacks seeds that diverged",
            "A ring marks a mean that lacks seeds which diverged.",
        ));
    }
    notes.extend(stopped_note(record, arms));
    let has_doubt = |wanted: Doubt| {
        let mut doubts = figure.points().filter_map(|point| point.doubts);
        doubts.any(|(_, doubt)| doubt == wanted)
    };
    if has_doubt(Doubt::Quick) {
        notes.push(Note::new(
            "quick estimates during training",
            "Estimated by AIS. Quick estimates, made during training, can be too good.",
        ));
    } else if arms.iter().any(|&arm| record.is_estimated(arm, metric)) {
        notes.push(Note::new("estimated", "Estimated by AIS."));
    }
    if has_doubt(Doubt::Discriminative) {
        notes.push(Note::new(
            "× meaningless: trained only to classify",
            "The NLL of a model that is trained only to classify means nothing.",
        ));
    }
    if figure.points().any(|point| {
        point
            .doubts
            .is_some_and(|(_, doubt)| ![Doubt::Discriminative, Doubt::Quick].contains(&doubt))
    }) {
        notes.push(Note::new(
            "×\u{a0}not\u{a0}reliable",
            "× marks an estimate that is not reliable.",
        ));
    }
    if has(Marker::Diamond) {
        notes.push(Note::new(
            "◆\u{a0}refined",
            "A diamond marks a refined estimate.",
        ));
    }
    notes
}

/// The seeds are counted from the plotted points, so the note cannot claim more seeds than the points have.
fn seeds_note(figure: &Figure) -> Option<Note> {
    let seeds = || figure.points().filter_map(|point| point.seeds);
    let fewest = seeds().min_by_key(|seeds| seeds.counted)?;
    let most = seeds().map(|seeds| seeds.counted).max()?;
    if fewest.planned == 1 {
        return Some(Note::new("1 seed", "One seed."));
    }
    let over = match most {
        _ if most == fewest.counted => fewest.to_string(),
        _ if most == fewest.planned => format!("{} to {most} seeds", fewest.counted),
        _ => format!("{} to {most} of {} seeds", fewest.counted, fewest.planned),
    };
    Some(Note::new(
        format!("mean of {over}"),
        format!("Means over {over}."),
    ))
}

fn stopped_note(record: &Record, arms: &[usize]) -> Option<Note> {
    let stopped: Vec<usize> = arms
        .iter()
        .copied()
        .filter(|&arm| record.has_stopped(arm))
        .collect();
    let names = match stopped.len() {
        0 => return None,
        1..=MOST_NAMED => {
            let names = stopped
                .iter()
                .map(|&arm| format!("“{}”", record.experiment.arms[arm].name));
            names.collect::<Vec<_>>().join(", ")
        }
        count => format!("{count} arms"),
    };
    Some(Note::new(
        format!("{names} stopped"),
        format!("Every seed of {names} stopped early."),
    ))
}

/// One arm's mean, and where it goes on the x axis.
pub(super) struct PlacedArm {
    pub arm: usize,
    pub x: f64,
    pub point: CurvePoint,
}

/// Returns the arm's point at `rows` rows of training, or `None` if the arm stopped before then.
pub(super) fn comparable_point(
    record: &Record,
    arm: usize,
    metric: Metric,
    rows: u64,
) -> Option<CurvePoint> {
    let reached = record.runs_of(arm).any(|run| record.runs[run].rows >= rows);
    record
        .current_point(arm, metric, rows)
        .filter(|_| reached || !record.has_stopped(arm))
}

/// Plots a marker for each `placed` arm, out of the `arms` being compared. If `joined`, a line connects the markers.
pub(super) fn across_arms(
    record: &Record,
    x: Axis,
    metric: Metric,
    arms: &[usize],
    mut placed: Vec<PlacedArm>,
    joined: bool,
) -> Figure {
    placed.sort_by(|a, b| a.x.total_cmp(&b.x));
    let mut figure = Figure::new(&record.experiment.name, x, metric_axis(metric));
    if joined {
        let path = placed
            .iter()
            .map(|of| Point::new(of.x, plotted(metric, of.point.spread.mean)));
        figure
            .series
            .push(Series::new("", Colour::Weak, Style::Faint, path));
    }
    for PlacedArm { arm, x, point } in &placed {
        let name = &record.experiment.arms[*arm].name;
        let mean = lone_point(*x, metric, point);
        figure.series.push(Series::new(
            name,
            Colour::of_arm(record, *arm),
            Style::Markers(Marker::Circle),
            [mean],
        ));
    }
    figure.notes = notes(record, arms, metric, &figure);
    add_simple_models(record, metric, &mut figure);
    if let Some(note) = epochs_note(record, &placed) {
        figure.notes.insert(0, note);
    }
    if figure.points().any(|point| point.band.is_some()) {
        figure
            .notes
            .push(Note::new("bars: quartiles", "Bars are quartiles."));
    }
    figure
}

fn epochs_note(record: &Record, placed: &[PlacedArm]) -> Option<Note> {
    let rows = || placed.iter().map(|of| of.point.rows);
    let [first, last] =
        [rows().min()?, rows().max()?].map(|rows| show_number(record.inputs.epoch_at(rows)));
    let epochs = if first == last {
        format!("epoch {last}")
    } else {
        format!("epochs {first} to {last}")
    };
    Some(Note::new(format!("at {epochs}"), format!("At {epochs}.")))
}
