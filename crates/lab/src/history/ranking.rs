//! Ranks and compares arms. Every view and command uses this module, so that they all give the same verdict.

use super::Record;
use super::summary::{CurvePoint, Difference};
use rbmscope_core::measure::{Doubt, Metric};
use rbmscope_core::settings::show_number;

/// A list names no more arms than this.
const MOST_NAMED: usize = 8;

/// How one arm stands against another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Better,
    /// The gap is within the noise of the seeds and of the estimates.
    Level,
    Worse,
    /// The gap is beyond noise, but the better value is a quick or unreliable estimate. Such an estimate tends to
    /// understate the NLL, so it can show that an arm is worse, but never that an arm is better.
    Undecided,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Comparison {
    pub difference: Difference,
    pub relation: Relation,
}

impl Record {
    /// Compares `arm` with `other`, at or before `rows`.
    pub fn compare(
        &self,
        arm: usize,
        other: usize,
        metric: Metric,
        rows: u64,
    ) -> Option<Comparison> {
        let difference = self.paired_difference(arm, other, metric, rows)?;
        let is_better = metric.better_sign().unwrap_or(1.0) * difference.mean > 0.0;
        let ahead = if is_better { arm } else { other };
        let point = self.point_at(ahead, metric, difference.taken_at.unwrap_or(rows))?;
        let relation = match is_better {
            _ if !difference.is_clear() => Relation::Level,
            _ if point.doubts.is_some() => Relation::Undecided,
            true => Relation::Better,
            false => Relation::Worse,
        };
        Some(Comparison {
            difference,
            relation,
        })
    }

    pub fn quoted_name(&self, arm: usize) -> String {
        format!("“{}”", self.experiment.arms[arm].name)
    }
}

pub struct Entry {
    pub arm: usize,
    pub point: CurvePoint,
    /// Ranks start at 1. Arms that are level with the best arm of a group share its rank.
    pub rank: usize,
}

pub struct Ranking {
    /// The arms are compared at or before this row count. It is limited to the slowest arm that is still training.
    /// Finished arms set no limit, so they can be compared at their ends.
    pub rows: u64,
    /// Sorted best first. Arms are left out if they have stopped, have no meaningful value, or have been edited since
    /// they were measured.
    pub entries: Vec<Entry>,
}

impl Ranking {
    pub fn of_all(record: &Record, metric: Metric, rows: u64) -> Self {
        Self::of(record, 0..record.plans.len(), metric, rows)
    }

    pub fn of(
        record: &Record,
        arms: impl Iterator<Item = usize>,
        metric: Metric,
        rows: u64,
    ) -> Self {
        let sign = metric.better_sign().filter(|_| record.has_measured(metric));
        let arms: Vec<usize> = arms
            .filter(|&arm| sign.is_some() && !record.has_stopped(arm))
            .filter(|&arm| record.current_point(arm, metric, rows).is_some())
            .collect();
        let training = arms.iter().filter(|&&arm| !record.has_finished_seed(arm));
        let reached = training.filter_map(|&arm| Some(record.point_at(arm, metric, rows)?.rows));
        let rows = reached.min().unwrap_or(rows);
        let point = |arm: usize| Some((arm, record.current_point(arm, metric, rows)?));
        let mut points: Vec<(usize, CurvePoint)> = arms.into_iter().filter_map(point).collect();
        points.retain(|(_, point)| !point.means_nothing());
        let merit = |point: &CurvePoint| sign.unwrap_or(1.0) * point.spread.mean;
        points.sort_by(|a, b| merit(&b.1).total_cmp(&merit(&a.1)));

        let mut entries: Vec<Entry> = Vec::new();
        for (arm, point) in points {
            let head = entries.last().map(|last| &entries[last.rank - 1]);
            let is_ahead = |head: &Entry| {
                let relation = record
                    .compare(head.arm, arm, metric, rows)
                    .map(|of| of.relation);
                matches!(relation, Some(Relation::Better | Relation::Undecided))
            };
            let rank = match head {
                Some(head) if !is_ahead(head) => head.rank,
                _ => entries.len() + 1,
            };
            entries.push(Entry { arm, point, rank });
        }
        Self { rows, entries }
    }

    /// The arms of each rank, the best first.
    pub fn groups(&self) -> impl DoubleEndedIterator<Item = &[Entry]> {
        self.entries.chunk_by(|a, b| a.rank == b.rank)
    }

    /// Whether the ranking has at least two arms, and at least one of them has trained.
    pub fn is_a_race(&self) -> bool {
        self.entries.len() > 1 && self.entries.iter().any(|entry| entry.point.rows > 0)
    }

    /// Says who leads, such as "at epoch 5, “Dense” leads". Returns `None` unless `is_a_race` is true.
    pub fn lead(&self, record: &Record) -> Option<String> {
        let leaders = self.groups().next().filter(|_| self.is_a_race())?;
        let is_over = |entry: &Entry| entry.point.rows >= record.plans[entry.arm].end();
        let when = if self.entries.iter().all(is_over) {
            "at the end".to_owned()
        } else {
            let reached = self.entries.iter().map(|entry| entry.point.rows).max()?;
            format!("at epoch {}", show_number(record.inputs.epoch_at(reached)))
        };
        let standing = match leaders {
            [leader] => match leader.point.doubts {
                None => "leads",
                Some((_, Doubt::Quick)) => "is ahead, but only by a quick estimate",
                Some(_) => "is ahead, but only by an estimate that is not reliable",
            },
            _ => "are level",
        };
        Some(format!("{when}, {} {standing}", names(record, leaders)))
    }
}

pub fn names(record: &Record, entries: &[Entry]) -> String {
    let name = |entry: &Entry| record.quoted_name(entry.arm);
    list(&Vec::from_iter(entries.iter().map(name)))
}

/// Joins names as "a", "a and b", "a, b and c", and so on.
pub fn list(names: &[String]) -> String {
    match names {
        [] => String::new(),
        [one] => one.clone(),
        [others @ .., last] if names.len() <= MOST_NAMED => {
            format!("{} and {last}", others.join(", "))
        }
        _ => format!(
            "{} and {} more",
            names[..MOST_NAMED - 1].join(", "),
            names.len() + 1 - MOST_NAMED
        ),
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::history::Status;
    use crate::history::test_records::unstarted;
    use rbmscope_core::measure::Values;

    /// Compares two finished arms. Each run has an NLL, its standard error and perhaps a doubt.
    fn race(runs: &[(f64, f64, Option<Doubt>)]) -> (Relation, String) {
        let seeds = runs.len() / 2;
        let arms = "[[arm]]\nid = 'a'\n[[arm]]\nid = 'b'";
        let mut record = unstarted(&format!("seeds = {seeds}\nepochs = 1\n{arms}"));
        for (run, &(nll, error, doubt)) in record.runs.iter_mut().zip(runs) {
            let (run, mut values) = (Arc::make_mut(run), Values::default());
            values.set(Metric::Nll, nll);
            values.set(Metric::NllError, error);
            values.doubt = doubt;
            run.points.add(32, &values);
            (run.rows, run.status) = (32, Status::Finished);
        }
        let comparison = record.compare(0, 1, Metric::Nll, u64::MAX).unwrap();
        let ranking = Ranking::of_all(&record, Metric::Nll, u64::MAX);
        (comparison.relation, ranking.lead(&record).unwrap())
    }

    #[test]
    fn the_error_of_the_estimates_counts_beside_that_of_the_seeds() {
        let with_error = |error| race(&[10.0, 11.0, 10.3, 11.31].map(|nll| (nll, error, None)));
        assert_eq!(
            with_error(0.0),
            (Relation::Better, "at the end, “a” leads".to_owned())
        );
        assert_eq!(
            with_error(0.2),
            (
                Relation::Level,
                "at the end, “a” and “b” are level".to_owned()
            )
        );
    }

    #[test]
    fn one_seed_needs_a_gap_beyond_the_usual_spread_of_seeds() {
        let against = |nll| race(&[(100.0, 0.1, None), (nll, 0.1, None)]).0;
        assert_eq!(
            [101.0, 102.0, 98.0].map(against),
            [Relation::Level, Relation::Better, Relation::Worse]
        );
    }

    #[test]
    fn a_quick_estimate_can_lose_but_cannot_win() {
        let quick = Some(Doubt::Quick);
        let (relation, words) = race(&[(100.0, 0.1, quick), (120.0, 0.1, None)]);
        assert!(relation == Relation::Undecided && words.ends_with("only by a quick estimate"));
        assert_eq!(
            race(&[(100.0, 0.1, None), (120.0, 0.1, quick)]).0,
            Relation::Better
        );
    }
}
