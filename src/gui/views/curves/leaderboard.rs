//! Ranks the arms, and describes the ranking in words for a newcomer.

use rbmscope_core::dataset::Part;
use rbmscope_core::measure::Metric;
use rbmscope_core::settings::show_share;
use rbmscope_lab::history::Record;
use rbmscope_lab::history::ranking::{Entry, Ranking, names};

#[derive(Default)]
pub struct Leaderboard {
    pub words: String,
    /// Warnings about problems in any of the arms.
    pub warnings: Vec<String>,
    /// The ids of the arms that can be compared, best first, each with its rank from 1. Tied arms share a rank.
    pub order: Vec<(String, usize)>,
    /// The number of rows seen at which the arms are compared.
    pub rows: u64,
}

impl Leaderboard {
    /// Ranks the arms by `metric`, using measurements at or before `rows`.
    pub fn of(record: &Record, metric: Metric, rows: u64) -> Self {
        let ranking = Ranking::of_all(record, metric, rows);
        let (warnings, meaning) = (record.warnings(metric, rows), meaning(record, metric));
        let Some(lead) = ranking.lead(record) else {
            return Self {
                words: Some(meaning)
                    .filter(|_| record.has_measured(metric))
                    .unwrap_or_default(),
                warnings,
                ..Self::default()
            };
        };
        let id = |entry: &Entry| record.experiment.arms[entry.arm].id.clone();
        let others = others(record, &ranking);
        Self {
            words: format!("A{}.{others} {meaning}", &lead[1..]),
            warnings,
            order: ranking.entries.iter().map(|of| (id(of), of.rank)).collect(),
            rows: ranking.rows,
        }
    }
}

fn meaning(record: &Record, metric: Metric) -> String {
    let rows = if record.inputs.data.height == 1 {
        "rows"
    } else {
        "images"
    };
    match metric.part() {
        _ if metric.is_accuracy() => format!("Accuracy is the share of {rows} that are named rightly."),
        _ if metric.is_recovery() => "F1 is 1 if the true links are found, and no others.".to_owned(),
        _ if !metric.is_nll() => "The pseudo-likelihood says how well each value follows from the others: higher is better.".to_owned(),
        Some(Part::Training) => "NLL is a model's surprise at the data: lower is better.".to_owned(),
        _ => format!("NLL is a model's surprise at unseen {rows}: lower is better."),
    }
}

/// Names the best sparse arm if the leaders are all dense, and names the arms in last place.
fn others(record: &Record, ranking: &Ranking) -> String {
    let share_of_links = |entry: &Entry| {
        let degree = record.point_at(entry.arm, Metric::DegreeMean, ranking.rows);
        degree.map_or(1.0, |of| {
            of.spread.mean / record.inputs.data.pixels() as f64
        })
    };
    let groups: Vec<&[Entry]> = ranking.groups().collect();
    let mut words = String::new();
    if let [leaders, next, _, ..] = groups[..]
        && leaders.iter().all(|leader| share_of_links(leader) == 1.0)
    {
        words += &match next {
            [only] if share_of_links(only) < 1.0 => format!(
                " {} is the best sparse wiring, with {} of the links.",
                names(record, next),
                show_share(share_of_links(only))
            ),
            [_] => String::new(),
            _ => format!(" {} come next, and are level.", names(record, next)),
        };
    }
    if let [_, .., last] = groups[..]
        && ranking.entries.len() > 2
    {
        let verb = if last.len() == 1 { "is" } else { "are" };
        words += &format!(" {} {verb} last.", names(record, last));
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;
    use rbmscope_lab::history::test_records::{measure, unstarted};

    #[test]
    fn arms_are_ranked_where_the_slowest_stands() {
        let mut record =
            unstarted("epochs = 3\n[[arm]]\nid = 'a'\n[[arm]]\nid = 'b'\n[[arm]]\nid = 'c'");
        let curves: [&[(f64, f64)]; 3] = [&[(1.0, 5.0)], &[(1.0, 7.0), (2.0, 1.0)], &[(1.0, 6.0)]];
        for (run, (curve, degree)) in curves.into_iter().zip([16.0, 8.0, 4.0]).enumerate() {
            measure(&mut record, run, Metric::DegreeMean, &[(1.0, degree)]);
            measure(&mut record, run, Metric::Nll, curve);
        }
        let standing = Leaderboard::of(&record, Metric::Nll, u64::MAX);
        assert_eq!(
            standing.order,
            [("a".into(), 1), ("c".into(), 2), ("b".into(), 3)]
        );
        let expected = "At epoch 1, “a” leads. “c” is the best sparse wiring, with 25 % of the links. “b” is last.";
        assert!(standing.words.starts_with(expected), "{}", standing.words);

        measure(&mut record, 2, Metric::Nll, &[(1.0, 6.95)]);
        let level = Leaderboard::of(&record, Metric::Nll, u64::MAX);
        assert!(
            level.order[2].1 == 2 && level.words.contains("“c” and “b” are last."),
            "{}",
            level.words
        );
    }
}
