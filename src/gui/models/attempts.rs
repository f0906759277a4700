//! Painted stencils, ranked with a rival, and each one's verdict against it.

use crate::history::Record;
use crate::history::summary::Difference;
use crate::measure::Metric;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Training,
    Better(Difference),
    /// The difference is within its interval.
    Tie(Difference),
    Worse(Difference),
    /// One seed gives no interval.
    Untested(Difference),
    /// It or the rival diverged, or was never measured.
    Unknown,
}

pub struct Entry {
    pub arm: usize,
    pub score: Option<f64>,
    /// `None` for the rival itself.
    pub verdict: Option<Verdict>,
}

pub struct Attempts {
    pub metric: Metric,
    pub rival: usize,
    /// The best first.
    pub entries: Vec<Entry>,
}

impl Attempts {
    pub fn of(record: &Record, rival: usize) -> Self {
        let measured = [Metric::Nll, Metric::PseudoLikelihood]
            .into_iter()
            .find(|&metric| record.has_measured(metric));
        let metric = measured
            .unwrap_or(Metric::Nll)
            .on(record.inputs.data.judged_on());
        let sign = metric.better_sign().unwrap_or(-1.0);
        let is_done = |arm: usize| {
            record.runs[record.runs_of(arm)]
                .iter()
                .all(|run| run.is_done())
        };
        let verdict = |arm: usize| match record.paired_difference(arm, rival, metric, u64::MAX) {
            _ if !is_done(arm) || !is_done(rival) => Verdict::Training,
            _ if record.stopped_seeds(arm) + record.stopped_seeds(rival) > 0 => Verdict::Unknown,
            None => Verdict::Unknown,
            Some(difference) if difference.margin.is_none() => Verdict::Untested(difference),
            Some(difference) if !difference.is_clear() => Verdict::Tie(difference),
            Some(difference) if sign * difference.mean > 0.0 => Verdict::Better(difference),
            Some(difference) => Verdict::Worse(difference),
        };
        let entry = |arm: usize| Entry {
            arm,
            score: record
                .point_at(arm, metric, u64::MAX)
                .map(|point| point.spread.mean),
            verdict: (arm != rival).then(|| verdict(arm)),
        };
        let arms = (0..record.plans.len()).filter(|&arm| arm == rival || record.is_painted(arm));
        let mut entries: Vec<Entry> = arms.map(entry).collect();
        let badness = |entry: &Entry| entry.score.map_or(f64::INFINITY, |score| -sign * score);
        entries.sort_by(|a, b| badness(a).total_cmp(&badness(b)));
        Self {
            metric,
            rival,
            entries,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::history::Status;
    use crate::history::summary::tests::{measure, unstarted};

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
        let ranked: Vec<_> = attempts
            .entries
            .iter()
            .map(|entry| (entry.arm, entry.verdict))
            .collect();
        use Verdict::*;
        assert!(
            matches!(
                ranked[..],
                [
                    (4, Some(Better(_))),
                    (2, Some(Tie(_))),
                    (1, None),
                    (3, Some(Worse(_)))
                ]
            ),
            "{ranked:?}"
        );

        Arc::make_mut(&mut record.runs[14]).status = Status::Unfinished;
        assert_eq!(Attempts::of(&record, 1).entries[0].verdict, Some(Training));
    }
}
