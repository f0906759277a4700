//! A metric against one setting, over the arms that differ in nothing else.

use super::means::{PlacedArm, across_arms, comparable_point};
use crate::experiment::{Key, Kind, Setting, Settings, Value, show_number};
use crate::history::Record;
use crate::measure::Metric;
use crate::picture::figure::{Axis, Figure};
use crate::train::Plan;

/// Values that span this factor get a logarithmic axis.
const WIDE_SPAN: f64 = 20.0;

/// Of the arms that are otherwise `like` these settings, at or before `rows`. It takes two to make a figure.
pub fn sweep(
    record: &Record,
    setting: &Setting,
    like: &Settings,
    metric: Metric,
    rows: u64,
) -> Option<Figure> {
    let place = |arm: usize| Some((arm, value_in(&record.plans[arm], setting, like, rows)?));
    let (arms, values): (Vec<usize>, Vec<f64>) = (0..record.plans.len()).filter_map(place).unzip();
    let common = record.common_rows(&arms, metric, rows)?;
    let mut placed = Vec::new();
    for (&arm, &x) in arms.iter().zip(&values) {
        let point = match setting.key {
            // Arms of different lengths are compared where each one ends.
            Key::Epochs => record.point_at(arm, metric, rows),
            _ => comparable_point(record, arm, metric, common),
        };
        placed.extend(point.map(|point| PlacedArm { arm, x, point }));
    }
    if arms.len() < 2 || placed.is_empty() {
        return None;
    }
    Some(across_arms(
        record,
        axis(setting, values),
        metric,
        &arms,
        placed,
        true,
    ))
}

/// A choice is given as its place among the choices.
fn value_in(plan: &Plan, setting: &Setting, like: &Settings, rows: u64) -> Option<f64> {
    let settings = plan.settings_at(rows);
    // A value that came mid-run is not the one that the arm trained with.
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
            choices(setting)
                .iter()
                .position(|(choice, _)| Some(*choice) == word.as_str())? as f64,
        ),
    }
}

fn choices(setting: &Setting) -> &'static [(&'static str, &'static str)] {
    if let Kind::Choice(choices) = setting.kind {
        choices
    } else {
        &[]
    }
}

fn axis(setting: &Setting, mut values: Vec<f64>) -> Axis {
    values.sort_by(f64::total_cmp);
    values.dedup();
    let name = |value: f64| match choices(setting).get(value as usize) {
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
