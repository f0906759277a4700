//! What a column of the table says, in plain words.

use super::{Cell, Row};
use crate::history::Record;
use crate::measure::Metric;

/// A list names no more arms than this.
const MOST_NAMED: usize = 8;

/// Who leads, and who differs from the baseline by more than noise. It takes two arms and a metric of which more, or
/// less, is better.
pub fn verdict(record: &Record, rows: &[&Row], metric: Metric, baseline: usize) -> Option<String> {
    let sign = metric.better_sign()?;
    let mut ranked: Vec<(usize, &Cell)> = rows
        .iter()
        .filter(|row| !record.has_stopped(row.arm))
        .filter_map(|row| {
            Some((
                row.arm,
                row.cell(metric).filter(|cell| !cell.means_nothing())?,
            ))
        })
        .collect();
    ranked
        .sort_by(|a, b| (sign * b.1.point.spread.mean).total_cmp(&(sign * a.1.point.spread.mean)));
    let name = |arm: usize| format!("“{}”", record.experiment.arms[arm].name);
    let [(leader, _), _, ..] = ranked[..] else {
        return None;
    };
    if ranked
        .iter()
        .any(|(_, cell)| cell.difference.is_some_and(|of| of.taken_at.is_some()))
    {
        return Some(format!(
            "{}: no verdict while the arms stand at different epochs.",
            metric.label()
        ));
    }
    let mut text = format!("{}: {} leads.", metric.label(), name(leader));

    let can_compare = ranked.iter().any(|(arm, _)| *arm == baseline);
    let (mut better, mut alike, mut worse) = (Vec::new(), Vec::new(), Vec::new());
    for (arm, cell) in ranked.iter().filter(|_| can_compare) {
        match cell
            .difference
            .filter(|difference| difference.margin.is_some())
        {
            Some(difference) if !difference.is_clear() => alike.push(name(*arm)),
            Some(difference) if sign * difference.mean > 0.0 => better.push(name(*arm)),
            Some(_) => worse.push(name(*arm)),
            None => {}
        }
    }
    let groups = [
        ("Better than", better),
        ("Within noise of", alike),
        ("Worse than", worse),
    ];
    for (relation, arms) in groups.iter().filter(|(_, arms)| !arms.is_empty()) {
        text += &format!(" {relation} {}: {}.", name(baseline), list(arms));
    }
    if ranked.iter().all(|(_, cell)| cell.point.seeds.counted == 1) {
        text += " One seed cannot tell that from noise.";
    }
    if ranked.iter().any(|(_, cell)| cell.point.doubts.is_some()) {
        text += " Some estimates are not reliable.";
    }
    Some(text)
}

fn list(names: &[String]) -> String {
    match names.len() {
        0..=MOST_NAMED => names.join(", "),
        count => format!(
            "{} and {} more",
            names[..MOST_NAMED].join(", "),
            count - MOST_NAMED
        ),
    }
}
