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
    let [(leader, best), (second, next), ..] = ranked[..] else {
        return None;
    };
    let is_behind = |cell: &Cell| {
        cell.difference.is_some_and(|of| of.taken_at.is_some())
            || cell.point.seeds.counted + cell.point.seeds.failed
                != best.point.seeds.counted + best.point.seeds.failed
    };
    if ranked.iter().any(|(_, cell)| is_behind(cell)) {
        return Some(format!(
            "{}: no verdict while the arms stand at different epochs or seeds.",
            metric.label()
        ));
    }
    let rows = best.point.rows.max(next.point.rows);
    let lead = record.paired_difference(leader, second, metric, rows);
    let (leader, second) = (name(leader), name(second));
    let standing = match lead {
        _ if best.point.spread.mean == next.point.spread.mean => {
            format!("{leader} and {second} are level")
        }
        Some(lead) if lead.margin.is_some() && !lead.is_clear() => {
            format!("{leader} has the best mean, within noise of {second}")
        }
        _ => format!("{leader} leads"),
    };
    let mut text = format!("{}: {standing}.", metric.label());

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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::history::summary::tests::{measure, unstarted};

    fn verdict_on(of_a: &[f64], of_b: &[f64]) -> String {
        let mut record = unstarted("seeds = 2\nepochs = 1\n[[arm]]\nid = 'a'\n[[arm]]\nid = 'b'");
        for (first_run, values) in [(0, of_a), (2, of_b)] {
            for (run, &value) in (first_run..).zip(values) {
                measure(&mut record, run, Metric::Nll, &[(1.0, value)]);
            }
        }
        let rows = super::super::rows(&record, &[Metric::Nll], u64::MAX, Some(0));
        verdict(&record, &Vec::from_iter(&rows), Metric::Nll, 0).unwrap()
    }

    #[test]
    fn an_arm_leads_only_by_more_than_noise() {
        assert!(verdict_on(&[5.0, 6.0], &[4.0, 5.01]).contains("“b” leads."));
        assert!(
            verdict_on(&[5.0, 6.0], &[4.0, 6.5])
                .contains("“b” has the best mean, within noise of “a”.")
        );
        assert!(verdict_on(&[5.0, 6.0], &[5.0, 6.0]).contains("“a” and “b” are level."));
        assert!(verdict_on(&[5.0, 6.0], &[4.0]).contains("no verdict"));
    }
}
