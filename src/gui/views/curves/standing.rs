//! Who leads, in words for a newcomer.

use crate::experiment::show_number;
use crate::history::Record;
use crate::measure::Metric;

/// One seed gives no interval, so NLLs that differ by less than this share are called level. Seeds differ by about as much.
const LEVEL_SHARE: f64 = 0.015;

#[derive(Default)]
pub struct Standing {
    pub words: String,
    /// The ids of the arms that can be compared, the best first, each with its rank from 1. Level arms share one.
    pub order: Vec<(String, usize)>,
    /// Where they are compared.
    pub rows: u64,
}

/// An arm where all have been measured.
struct Entry {
    arm: usize,
    value: f64,
    /// The share of the links that it has.
    links: f64,
    is_doubtful: bool,
}

impl Standing {
    /// At or before `rows`.
    pub fn of(record: &Record, metric: Metric, rows: u64) -> Self {
        let arms: Vec<usize> = (0..record.plans.len())
            .filter(|&arm| !record.has_stopped(arm))
            .collect();
        let meaning = match metric {
            _ if metric.is_accuracy() => "Accuracy is the share of images that are named rightly.",
            _ if metric.is_recovery() => "F1 is 1 if the true links are found, and no others.",
            Metric::Nll => "NLL is a model's surprise at the data: lower is better.",
            _ => "NLL is a model's surprise at unseen images: lower is better.",
        };
        let common = record.common_rows(&arms, metric, rows).unwrap_or(0);
        let entry = |&arm: &usize| {
            let point = record.point_at(arm, metric, common)?;
            let degree = record
                .point_at(arm, Metric::DegreeMean, common)?
                .spread
                .mean;
            Some(Entry {
                arm,
                value: point.spread.mean,
                links: degree / record.inputs.data.pixels() as f64,
                is_doubtful: point.doubts.is_some(),
            })
        };
        let mut entries: Vec<Entry> = arms
            .iter()
            .filter_map(entry)
            .filter(|_| common > 0)
            .collect();
        if entries.len() < 2 {
            return Self {
                words: if record.has_measured(metric) {
                    meaning.to_owned()
                } else {
                    String::new()
                },
                ..Self::default()
            };
        }
        let sign = metric.better_sign().unwrap_or(1.0);
        entries.sort_by(|a, b| (sign * b.value).total_cmp(&(sign * a.value)));
        let name = |entry: &Entry| &record.experiment.arms[entry.arm].name;
        let are_level =
            |a: &Entry, b: &Entry| match record.paired_difference(a.arm, b.arm, metric, common) {
                _ if a.value == b.value => true,
                Some(lead) if lead.margin.is_some() => !lead.is_clear(),
                _ => metric.is_nll() && (a.value - b.value).abs() < LEVEL_SHARE * a.value,
            };
        let mut groups: Vec<Vec<&Entry>> = Vec::new();
        for entry in &entries {
            match groups.last_mut() {
                Some(group) if are_level(group[0], entry) => group.push(entry),
                _ => groups.push(vec![entry]),
            }
        }
        let names = |group: &[&Entry]| match group {
            [one] => name(one).clone(),
            [a, b] => format!("{} and {}", name(a), name(b)),
            [a, b, c] => format!("{}, {} and {}", name(a), name(b), name(c)),
            _ => format!("{} and {} others", name(group[0]), group.len() - 1),
        };
        let when = match record.is_done() && rows == u64::MAX {
            true => "At the end".to_owned(),
            false => format!(
                "At epoch {}",
                show_number((10.0 * record.inputs.epoch_at(common)).round() / 10.0)
            ),
        };
        let verb = if groups[0].len() == 1 {
            "leads"
        } else {
            "are level"
        };
        let mut words = format!("{when}, {} {verb}.", names(&groups[0]));
        if let [leaders, next, _, ..] = &groups[..]
            && leaders.iter().all(|leader| leader.links == 1.0)
        {
            words += &match next[..] {
                [only] if only.links < 1.0 => {
                    format!(
                        " {} is the best sparse wiring, with {:.0} % of the links.",
                        name(only),
                        100.0 * only.links
                    )
                }
                [_] => String::new(),
                _ => format!(" {} are level behind it.", names(next)),
            };
        }
        if let [_, .., last] = &groups[..]
            && entries.len() > 2
        {
            words += &format!(
                " {} {} last.",
                names(last),
                if last.len() == 1 { "is" } else { "are" }
            );
        }
        words += &format!(" {meaning}");
        if entries.iter().any(|entry| entry.is_doubtful) {
            words += " Some estimates are not reliable.";
        }
        let mut order = Vec::new();
        for group in groups {
            let rank = order.len() + 1;
            order.extend(
                group
                    .iter()
                    .map(|entry| (record.experiment.arms[entry.arm].id.clone(), rank)),
            );
        }
        Self {
            words,
            order,
            rows: common,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::history::summary::tests::{measure, unstarted};

    #[test]
    fn arms_are_ranked_where_the_slowest_stands() {
        let mut record =
            unstarted("epochs = 3\n[[arm]]\nid = 'a'\n[[arm]]\nid = 'b'\n[[arm]]\nid = 'c'");
        let curves: [&[(f64, f64)]; 3] = [&[(1.0, 5.0)], &[(1.0, 7.0), (2.0, 1.0)], &[(1.0, 6.0)]];
        for (run, (curve, degree)) in curves.into_iter().zip([16.0, 8.0, 4.0]).enumerate() {
            measure(&mut record, run, Metric::DegreeMean, &[(1.0, degree)]);
            measure(&mut record, run, Metric::Nll, curve);
        }
        let standing = Standing::of(&record, Metric::Nll, u64::MAX);
        assert_eq!(
            standing.order,
            [("a".into(), 1), ("c".into(), 2), ("b".into(), 3)]
        );
        let expected =
            "At epoch 1, a leads. c is the best sparse wiring, with 25 % of the links. b is last.";
        assert!(standing.words.starts_with(expected), "{}", standing.words);

        measure(&mut record, 2, Metric::Nll, &[(1.0, 6.95)]);
        let level = Standing::of(&record, Metric::Nll, u64::MAX);
        assert!(
            level.order[2].1 == 2 && level.words.contains("c and b are last."),
            "{}",
            level.words
        );
    }
}
