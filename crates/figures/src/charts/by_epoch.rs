//! One number about one run, through time.

use crate::figure::{Axis, Figure, Point, Series, Style};
use crate::marker::Marker;
use crate::palette::Colour;
use rbmscope_lab::history::Record;

/// From pairs of an epoch and its value.
pub fn by_epoch(record: &Record, run: usize, label: &str, points: &[[f64; 2]]) -> Figure {
    let style = if points.len() == 1 {
        Style::Markers(Marker::Dot)
    } else {
        Style::Line
    };
    let points = points
        .iter()
        .map(|&[epoch, value]| Point::new(epoch, value));
    let mut figure = Figure::new(
        super::run_name(record, run),
        Axis::new("Epoch"),
        Axis::new(label),
    );
    figure.series.push(
        Series::new(
            label,
            Colour::of_arm(record, record.arm_of(run)),
            style,
            points,
        )
        .unlisted(),
    );
    figure
}
