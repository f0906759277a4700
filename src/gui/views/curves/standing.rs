//! Who leads, in words for a newcomer.

use crate::experiment::show_number;
use crate::history::Record;
use crate::measure::Metric;

#[derive(Default)]
pub struct Standing {
    pub words: String,
    /// The ids of the arms that can be compared, the best first.
    pub order: Vec<String>,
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
        let (best, last) = (&entries[0], &entries[entries.len() - 1]);
        let lead = record.paired_difference(best.arm, entries[1].arm, metric, common);
        let is_close = best.value == entries[1].value
            || lead.is_some_and(|lead| lead.margin.is_some() && !lead.is_clear());
        let when = match record.is_done() && rows == u64::MAX {
            true => "At the end".to_owned(),
            false => format!(
                "At epoch {}",
                show_number((10.0 * record.inputs.epoch_at(common)).round() / 10.0)
            ),
        };
        let mut words = match is_close {
            true => format!(
                "{when}, {} and {} are level.",
                name(best),
                name(&entries[1])
            ),
            false => format!("{when}, {} leads.", name(best)),
        };
        let sparse: Vec<&Entry> = entries.iter().filter(|entry| entry.links < 1.0).collect();
        if let [first, _, ..] = sparse[..]
            && best.links == 1.0
            && !is_close
        {
            words += &format!(
                " {} is the best sparse wiring, with {:.0} % of the links.",
                name(first),
                100.0 * first.links
            );
        }
        if entries.len() > 2 {
            words += &format!(" {} is last.", name(last));
        }
        words += &format!(" {meaning}");
        if entries.iter().any(|entry| entry.is_doubtful) {
            words += " Some estimates are not reliable.";
        }
        Self {
            words,
            rows: common,
            order: entries
                .iter()
                .map(|entry| record.experiment.arms[entry.arm].id.clone())
                .collect(),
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
        assert_eq!(standing.order, ["a", "c", "b"]);
        let expected =
            "At epoch 1, a leads. c is the best sparse wiring, with 25 % of the links. b is last.";
        assert!(standing.words.starts_with(expected), "{}", standing.words);
    }
}
