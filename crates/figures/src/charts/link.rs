//! One link's weight, strength or score through time, with each of its switches.

use crate::figure::{Axis, Figure, Point, Series, Style};
use crate::marker::Marker;
use crate::palette::{BLUE, Colour, GREY, VERMILION};
use rbmscope_core::mask::words::Words;
use rbmscope_lab::history::Record;
use rbmscope_lab::runner::tracing::LinkState;

struct LinkPoint {
    epoch: f64,
    value: f64,
    present: bool,
    /// The value at which the link would switch, and the name of that threshold.
    threshold: Option<(f64, &'static str)>,
}

/// The figure of a link's weight, and the figure of its score if a rule with these `words` has given it one.
pub fn link_history(
    record: &Record,
    run: usize,
    [unit, pixel]: [usize; 2],
    words: &Words,
    states: &[&LinkState],
) -> (Figure, Option<Figure>) {
    let point = |state: &LinkState, value: f32| LinkPoint {
        epoch: record.inputs.epoch_at(state.rows),
        value: value.into(),
        present: state.present,
        threshold: None,
    };
    let weights = Vec::from_iter(states.iter().map(|state| point(state, state.weight)));
    let scores = Vec::from_iter(states.iter().filter_map(|state| {
        let (value, line) = state.score?;
        Some(LinkPoint {
            threshold: Some((line.into(), words.line)),
            ..point(state, value)
        })
    }));
    let label = |what: &str| {
        format!(
            "{what}, unit {unit} to {}",
            record.inputs.data.pixel_name(pixel)
        )
    };
    let of_scores =
        (!scores.is_empty()).then(|| figure(record, run, &label(&words.title()), &scores));
    (figure(record, run, &label("Weight"), &weights), of_scores)
}

fn figure(record: &Record, run: usize, label: &str, history: &[LinkPoint]) -> Figure {
    let mut figure = Figure::new(
        super::run_name(record, run),
        Axis::new("Epoch"),
        Axis::new(label),
    );
    let point = |at: &LinkPoint| Point::new(at.epoch, at.value);

    match history.iter().find_map(|at| at.threshold) {
        Some((_, name)) => {
            let points = history
                .iter()
                .filter_map(|at| Some(Point::new(at.epoch, at.threshold?.0)));
            figure
                .series
                .push(Series::new(name, Colour::Weak, Style::Dashed, points));
        }
        None => figure.y.include.push(0.0),
    }

    let line_colour = |present: bool| {
        if present {
            Colour::Ink
        } else {
            Colour::Fixed(GREY)
        }
    };
    // Absent stretches are grey only if no threshold is drawn. The side of the threshold already shows whether the link
    // is present, and a link that switches often would break the line into specks.
    let is_dark = |at: &LinkPoint| at.present || at.threshold.is_some();
    for stretch in history.chunk_by(|a, b| is_dark(a) == is_dark(b)) {
        let colour = line_colour(is_dark(&stretch[0]));
        figure
            .series
            .push(Series::new(label, colour, Style::Line, stretch.iter().map(point)).unlisted());
    }
    if !history.iter().all(is_dark) {
        figure
            .series
            .push(Series::new("absent", line_colour(false), Style::Line, []));
    }

    for (name, present, marker, colour) in [
        ("added", true, Marker::Up, BLUE),
        ("cut", false, Marker::Down, VERMILION),
    ] {
        let switches = history
            .array_windows()
            .filter(|[before, after]| before.present != after.present);
        let points: Vec<Point> = switches
            .filter(|[_, after]| after.present == present)
            .map(|[_, after]| point(after))
            .collect();
        if !points.is_empty() {
            figure.series.push(Series::new(
                name,
                Colour::Fixed(colour),
                Style::Markers(marker),
                points,
            ));
        }
    }
    figure
}
