//! Plots one quantity of one run against epochs.

use crate::figure::{Axis, Figure, Point, Series, Style};
use crate::marker::Marker;
use crate::palette::Colour;
use rbmscope_lab::history::Record;

/// Each of `points` is an epoch and the value at that epoch.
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
