//! Ranks the arms with painted stencils or formulas together with a rival arm, and compares each with the rival.

use rbmscope_core::measure::Metric;
use rbmscope_lab::history::Record;
use rbmscope_lab::history::ranking::{Comparison, Ranking};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Training,
    Compared(Comparison),
    /// The arm or its rival diverged, or was never measured.
    Unknown,
}

pub struct Entry {
    pub arm: usize,
    /// The rank, counted from 1, once the arm has finished. Tied arms share a rank.
    pub rank: Option<usize>,
    pub score: Option<f64>,
    /// The mean number of links of a hidden unit, over all seeds.
    pub links: Option<f64>,
    /// `None` for the rival itself.
    pub verdict: Option<Verdict>,
}

pub struct Attempts {
    pub metric: Metric,
    pub rival: usize,
    /// Sorted best first. Arms without a rank come last.
    pub entries: Vec<Entry>,
}

impl Attempts {
    pub fn of(record: &Record, rival: usize) -> Self {
        let metric = record.likelihood().on(record.judged_on());
        let is_done = |arm: usize| {
            record.runs[record.runs_of(arm)]
                .iter()
                .all(|run| run.is_done())
        };
        let verdict = |arm: usize| match record.compare(arm, rival, metric, u64::MAX) {
            _ if !is_done(arm) || !is_done(rival) => Verdict::Training,
            _ if record.stopped_seeds(arm) + record.stopped_seeds(rival) > 0 => Verdict::Unknown,
            comparison => comparison.map_or(Verdict::Unknown, Verdict::Compared),
        };
        let entry = |arm: usize, rank: Option<usize>| Entry {
            arm,
            rank,
            score: record
                .current_point(arm, metric, u64::MAX)
                .map(|point| point.spread.mean),
            links: record
                .current_point(arm, Metric::DegreeMean, u64::MAX)
                .map(|point| (10.0 * point.spread.mean).round() / 10.0),
            verdict: (arm != rival).then(|| verdict(arm)),
        };
        let arms = (0..record.plans.len()).filter(|&arm| arm == rival || record.is_attempt(arm));
        let finished = arms.clone().filter(|&arm| is_done(arm));
        let ranked = Ranking::of(record, finished, metric, u64::MAX).entries;
        let unranked = arms.filter(|&arm| ranked.iter().all(|of| of.arm != arm));
        let entries = ranked.iter().map(|of| entry(of.arm, Some(of.rank)));
        Self {
            metric,
            rival,
            entries: entries
                .chain(unranked.map(|arm| entry(arm, None)))
                .collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use rbmscope_lab::history::Status;
    use rbmscope_lab::history::ranking::Relation;
    use rbmscope_lab::history::test_records::{measure, unstarted};

    #[test]
    fn a_difference_within_noise_is_a_tie_and_attempts_are_ranked() {
        let stencil = "[[arm]]\nmask = { pattern = 'stencil', stencil = [[0, 0]] }\n";
        let arms = ["a", "b", "c"]
            .map(|id| format!("{stencil}id = '{id}'\n"))
            .concat();
        let mut record = unstarted(&format!(
            "seeds = 3\nepochs = 1\n[[arm]]\nid = 'dense'\n[[arm]]\nid = 's'\nmask.pattern = 'spiral'\n{arms}"
        ));
        let values = [
            [1.0; 3],
            [4.0, 5.0, 6.0],
            [4.2, 4.6, 6.14],
            [5.0, 6.1, 7.0],
            [3.0, 4.1, 5.0],
        ];
        for (run, value) in values.into_iter().flatten().enumerate() {
            measure(&mut record, run, Metric::Nll, &[(1.0, value)]);
            Arc::make_mut(&mut record.runs[run]).status = Status::Finished;
        }
        let attempts = Attempts::of(&record, record.usual_rival());
        let relation = |entry: &Entry| match entry.verdict {
            Some(Verdict::Compared(comparison)) => Some(comparison.relation),
            _ => None,
        };
        let entries = attempts.entries.iter();
        let ranked: Vec<_> = entries.map(|of| (of.arm, of.rank, relation(of))).collect();
        let expected = [
            (4, Some(1), Some(Relation::Better)),
            (2, Some(1), Some(Relation::Level)),
            (1, Some(3), None),
            (3, Some(4), Some(Relation::Worse)),
        ];
        assert_eq!(ranked, expected);

        Arc::make_mut(&mut record.runs[14]).status = Status::Unfinished;
        let last = Attempts::of(&record, 1).entries.pop().unwrap();
        assert_eq!(
            (last.arm, last.rank, last.verdict),
            (4, None, Some(Verdict::Training))
        );
    }
}
