//! Plots every arm's metric against what its training has cost so far.

use rbmscope_core::measure::Metric;
use rbmscope_lab::history::{Cost, Record};

use super::means::{add_simple_models, mean_point, metric_axis, notes};
use crate::figure::{Axis, Figure, Note, Series, Style};
use crate::marker::Marker;
use crate::palette::Colour;

/// Each curve leaves out this first share of its run, which would take most of a logarithmic axis.
const EARLY_SHARE: f64 = 0.01;

/// Uses the values at or before `rows` rows of training. Returns `None` if no arm has both a cost and the metric.
pub fn against_cost(
    record: &Record,
    arms: &[usize],
    metric: Metric,
    cost: Cost,
    rows: u64,
) -> Option<Figure> {
    let (label, unit, brief, about) = match cost {
        Cost::Operations => (
            "Multiply-adds (billions)",
            1e9,
            "Only links are counted",
            "An absent link costs no operations, unless the rule needs its gradient.",
        ),
        Cost::Seconds => (
            "Training time (seconds)",
            1.0,
            "Fewer links do not make sampling the units quicker",
            "Times are summed over threads, and depend on the computer and its other work. They fall less than operations \
             do, since sampling the units takes the same time however few the links are.",
        ),
    };
    let x = Axis {
        logarithmic: true,
        ..Axis::new(label)
    };
    let mut figure = Figure::new(&record.experiment.name, x, metric_axis(metric));
    for &arm in arms {
        let mut curve = record.curve(arm, metric);
        curve.retain(|point| point.rows <= rows);
        let last = curve.last().map_or(0, |point| point.rows);
        curve.retain(|point| point.rows as f64 >= EARLY_SHARE * last as f64);
        let costs = record.costs(
            arm,
            cost,
            &Vec::from_iter(curve.iter().map(|point| point.rows)),
        );
        let points = curve.iter().zip(costs).filter_map(|(point, cost)| {
            Some(mean_point(
                cost.filter(|&cost| cost > 0.0)? / unit,
                metric,
                point,
            ))
        });
        let points = Vec::from_iter(points);
        let style = if points.len() == 1 {
            Style::Markers(Marker::Circle)
        } else {
            Style::Line
        };
        figure.series.push(Series::new(
            &record.experiment.arms[arm].name,
            Colour::of_arm(record, arm),
            style,
            points,
        ));
    }
    figure.series.retain(|series| !series.points.is_empty());
    figure.series.first()?;
    figure.notes = notes(record, arms, metric, &figure);
    figure.notes.push(Note::new("Logarithmic axis", ""));
    figure.notes.push(Note::new(brief, about));
    add_simple_models(record, metric, &mut figure);
    Some(figure)
}
