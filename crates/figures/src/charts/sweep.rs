//! Plots a metric against one setting, across arms that differ only in that setting.

use super::means::{PlacedArm, across_arms, comparable_point, lone_point};
use crate::figure::{Axis, Figure, Point, Series, Style};
use crate::marker::Marker;
use crate::palette::Colour;
use rbmscope_core::measure::Metric;
use rbmscope_core::settings::{Key, Setting, Settings, Value, show_number};
use rbmscope_lab::experiment::Plan;
use rbmscope_lab::history::Record;

/// Values that span this factor get a logarithmic axis.
const WIDE_SPAN: f64 = 20.0;

/// Plots the arms whose other settings match `like`, at or before `rows` rows of training. It needs at least two arms.
pub fn sweep(
    record: &Record,
    setting: &Setting,
    like: &Settings,
    metric: Metric,
    rows: u64,
) -> Option<Figure> {
    let all = Vec::from_iter(0..record.plans.len());
    let (arms, values, placed) = family(record, &all, setting, like, metric, rows)?;
    Some(across_arms(
        record,
        axis(setting, values),
        metric,
        &arms,
        placed,
        true,
    ))
}

/// Plots one line for each group of `arms` that differ only in `setting`.
pub fn sweeps(
    record: &Record,
    arms: &[usize],
    setting: &Setting,
    metric: Metric,
    rows: u64,
) -> Option<Figure> {
    let (mut left, mut lines) = (arms.to_vec(), Vec::new());
    let (mut all_arms, mut all_values, mut all_placed) = (Vec::new(), Vec::new(), Vec::new());
    while let Some(&first) = left.first() {
        let like = record.plans[first].settings_at(rows);
        let (own, values, mut placed) =
            family(record, &left, setting, &like, metric, rows).unwrap_or_default();
        left.retain(|arm| *arm != first && !own.contains(arm));
        placed.sort_by(|a, b| a.x.total_cmp(&b.x));
        let points = placed.iter().map(|of| lone_point(of.x, metric, &of.point));
        let (name, colour) = (
            common_name(record, &own, setting),
            Colour::of_arm(record, first),
        );
        if !own.is_empty() {
            let path = points.clone().map(|point| Point::new(point.x, point.y));
            lines.push(Series::new("", colour, Style::Line, path));
            lines.push(Series::new(
                name,
                colour,
                Style::Markers(Marker::Circle),
                points,
            ));
        }
        all_arms.extend(own);
        all_values.extend(values);
        all_placed.extend(placed);
    }
    let x = (!lines.is_empty()).then(|| axis(setting, all_values))?;
    Some(Figure {
        series: lines,
        ..across_arms(record, x, metric, &all_arms, all_placed, false)
    })
}

/// Names a group of arms by the parts that their names have in common.
fn common_name(record: &Record, arms: &[usize], setting: &Setting) -> String {
    let parts = |arm: &usize| record.experiment.arms[*arm].name.split(", ");
    let is_shared = |part: &&str| arms.iter().all(|arm| parts(arm).any(|own| own == *part));
    let shared: Vec<&str> = arms
        .iter()
        .take(1)
        .flat_map(parts)
        .filter(is_shared)
        .collect();
    match (arms.first(), shared.is_empty()) {
        (Some(&first), true) => format!(
            "{} and its like in all but {}",
            record.experiment.arms[first].name,
            setting.short_label()
        ),
        _ => shared.join(", "),
    }
}

/// Returns the arms that match `like` in all but `setting`, their values of that setting, and their points. Returns
/// `None` if fewer than two arms match.
fn family(
    record: &Record,
    arms: &[usize],
    setting: &Setting,
    like: &Settings,
    metric: Metric,
    rows: u64,
) -> Option<(Vec<usize>, Vec<f64>, Vec<PlacedArm>)> {
    let place = |&arm: &usize| Some((arm, value_in(&record.plans[arm], setting, like, rows)?));
    let (arms, values): (Vec<usize>, Vec<f64>) = arms.iter().filter_map(place).unzip();
    let common = record.common_rows(&arms, metric, rows)?;
    let mut placed = Vec::new();
    for (&arm, &x) in arms.iter().zip(&values) {
        let point = match setting.key {
            // Arms of different lengths are compared where each one ends.
            Key::Epochs => record.current_point(arm, metric, rows),
            _ => comparable_point(record, arm, metric, common),
        };
        placed.extend(point.map(|point| PlacedArm { arm, x, point }));
    }
    (arms.len() > 1 && !placed.is_empty()).then_some((arms, values, placed))
}

/// Returns the arm's value of `setting`, if its other settings match `like`. A choice is returned as its index.
fn value_in(plan: &Plan, setting: &Setting, like: &Settings, rows: u64) -> Option<f64> {
    let settings = plan.settings_at(rows);
    // Leave out an arm whose value changed mid-run, since it did not train with that value throughout.
    let is_from_start =
        setting.key == Key::Epochs || plan.start.get(setting) == settings.get(setting);
    let is_alike = settings
        .differences_from(like)
        .iter()
        .all(|(differing, _)| differing == setting);
    match settings
        .get(setting)
        .filter(|_| is_from_start && is_alike)?
    {
        Value::Float(number) => Some(number),
        Value::Integer(whole) => Some(whole as f64),
        word => Some(
            setting
                .choices()
                .iter()
                .position(|(choice, _)| Some(*choice) == word.as_str())? as f64,
        ),
    }
}

fn axis(setting: &Setting, mut values: Vec<f64>) -> Axis {
    values.sort_by(f64::total_cmp);
    values.dedup();
    let name = |value: f64| match setting.choices().get(value as usize) {
        Some((_, name)) => (*name).to_owned(),
        None => show_number(value),
    };
    Axis {
        logarithmic: values[0] > 0.0 && values[values.len() - 1] >= WIDE_SPAN * values[0],
        ticks: values.iter().map(|&value| (value, name(value))).collect(),
        include: values,
        ..Axis::new(setting.full_label())
    }
}
