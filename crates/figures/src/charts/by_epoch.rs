//! Plots the number of links at one hidden unit or at one pixel against epochs.

use crate::figure::{Axis, Figure, Point, Series, Style};
use crate::marker::Marker;
use crate::palette::Colour;
use rbmscope_core::train::Snapshot;
use rbmscope_lab::history::Record;
use std::sync::Arc;

const MOST_POINTS: usize = 60;

pub fn links_of_unit(
    record: &Record,
    run: usize,
    moments: &[Arc<Snapshot>],
    unit: usize,
) -> Figure {
    by_epoch(
        record,
        run,
        moments,
        &format!("Links of unit {unit}"),
        |moment| moment.rbm.degree(unit) as f64,
    )
}

pub fn links_of_pixel(
    record: &Record,
    run: usize,
    moments: &[Arc<Snapshot>],
    pixel: usize,
) -> Figure {
    let label = format!("Units linked to {}", record.inputs.data.pixel_name(pixel));
    by_epoch(record, run, moments, &label, |moment| {
        moment.rbm.mask.pixel_use(pixel + 1)[pixel].into()
    })
}

fn by_epoch(
    record: &Record,
    run: usize,
    moments: &[Arc<Snapshot>],
    label: &str,
    value: impl Fn(&Snapshot) -> f64,
) -> Figure {
    let moments = moments
        .iter()
        .rev()
        .step_by(moments.len().div_ceil(MOST_POINTS).max(1))
        .rev();
    let points = Vec::from_iter(
        moments.map(|moment| Point::new(record.inputs.epoch_at(moment.rows), value(moment))),
    );
    let style = if points.len() == 1 {
        Style::Markers(Marker::Dot)
    } else {
        Style::Line
    };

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
