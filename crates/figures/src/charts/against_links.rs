//! Plots every arm's metric against the fraction of possible links that the arm has.

use super::means::{PlacedArm, across_arms, comparable_point};
use crate::figure::{Axis, Figure};
use rbmscope_core::measure::Metric;
use rbmscope_lab::history::Record;

/// Uses the values at or before `rows` rows of training. Returns `None` if no arm has both links and the metric.
pub fn against_links(record: &Record, metric: Metric, rows: u64) -> Option<Figure> {
    against_links_of(record, &Vec::from_iter(0..record.plans.len()), metric, rows)
}

pub fn against_links_of(
    record: &Record,
    arms: &[usize],
    metric: Metric,
    rows: u64,
) -> Option<Figure> {
    if !record.has_measured(metric) {
        return None;
    }
    let common = record.common_rows(arms, metric, rows)?;
    let place = |&arm: &usize| {
        let point = comparable_point(record, arm, metric, common)?;
        let links = record
            .current_point(arm, Metric::DegreeMean, point.rows)?
            .spread
            .mean;
        let percent = 100.0 * links / record.inputs.data.pixels() as f64;
        (percent > 0.0).then_some(PlacedArm {
            arm,
            x: percent,
            point,
        })
    };
    let placed: Vec<PlacedArm> = arms.iter().filter_map(place).collect();
    if placed.is_empty() {
        return None;
    }
    let x = Axis {
        logarithmic: true,
        unit: " %".to_owned(),
        include: vec![10.0, 100.0],
        ..Axis::new("Links present (%)")
    };
    Some(across_arms(
        record,
        x,
        metric,
        arms,
        placed,
        is_one_wiring(record, arms),
    ))
}

/// True if all the arms have the same pattern and mask rule. Only then is a line through their points meaningful.
fn is_one_wiring(record: &Record, arms: &[usize]) -> bool {
    let wiring = |arm: usize| {
        (
            record.plans[arm].start.pattern,
            record.plans[arm].start.rule,
        )
    };
    arms.iter().all(|&arm| wiring(arm) == wiring(arms[0]))
}
