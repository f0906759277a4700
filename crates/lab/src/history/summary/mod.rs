//! Summaries over seeds. Every mean comes with its row count and its number of seeds.

mod series;
mod statistics;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::fmt;

pub use series::{RunPoint, is_rate};
pub use statistics::{Difference, Spread};

use serde::{Deserialize, Serialize};

use super::{Record, RunRecord, Status};
use rbmscope_core::measure::{Doubt, Estimator, LARGEST_ERROR, Metric};
use statistics::NORMAL_95;

/// The typical difference between two seeds: relative for a likelihood, and absolute for accuracy and F1.
const ONE_SEED_SHARE: f64 = 0.015;
const ONE_SEED_ACCURACY: f64 = 0.01;
const ONE_SEED_F1: f64 = 0.1;

/// How many seeds a mean is taken over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Seeds {
    pub counted: usize,
    pub planned: usize,
    /// The seeds that stopped or gave no finite value. Seeds that are merely behind are not included.
    pub failed: usize,
}

impl Seeds {
    pub fn is_all(self) -> bool {
        self.counted == self.planned
    }
}

impl fmt::Display for Seeds {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.planned {
            1 => write!(formatter, "1 seed"),
            planned if self.is_all() => write!(formatter, "{planned} seeds"),
            planned => write!(formatter, "{} of {planned} seeds", self.counted),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CurvePoint {
    pub rows: u64,
    pub spread: Spread,
    pub seeds: Seeds,
    /// How many seeds' estimates are not reliable, and why one of them is not.
    pub doubts: Option<(usize, Doubt)>,
    /// Whether every seed's estimate has been refined.
    pub refined: bool,
    /// True if the model was edited after this value was measured. An old value is marked wherever it is shown, and is
    /// never compared.
    pub is_old: bool,
}

impl CurvePoint {
    /// True for the NLL of a model that was trained only to classify.
    pub fn means_nothing(&self) -> bool {
        matches!(self.doubts, Some((_, Doubt::Discriminative)))
    }
}

/// Each measured seed's value at one moment, keyed by the seed's index.
type BySeed = BTreeMap<usize, RunPoint>;

/// The seeds' values at one moment, with the arm that they were measured in.
struct Measured {
    arm: usize,
    rows: u64,
    by_seed: BySeed,
    is_old: bool,
}

impl RunRecord {
    pub fn is_stopped(&self) -> bool {
        matches!(self.status, Status::Stopped(_))
    }
}

impl Record {
    /// An arm's metric over its seeds. A fork's curve begins with its parent's last point.
    pub fn curve(&self, arm: usize, metric: Metric) -> Vec<CurvePoint> {
        let mut own = self.own_measurements(arm, metric);
        own.retain(|measured| !measured.is_old);
        let shared = self
            .shared_past(arm)
            .and_then(|(parent, rows)| self.measured_at(parent, metric, rows))
            .map(|shared| Measured {
                is_old: false,
                ..shared
            });
        let shared =
            shared.filter(|shared| own.first().is_none_or(|first| first.rows > shared.rows));
        shared
            .iter()
            .chain(&own)
            .filter_map(|measured| self.summarize(measured))
            .collect()
    }

    /// The arm's last point at or before `rows`.
    pub fn point_at(&self, arm: usize, metric: Metric, rows: u64) -> Option<CurvePoint> {
        self.summarize(&self.measured_at(arm, metric, rows)?)
    }

    /// Like `point_at`, but returns `None` if the model has been edited since that point.
    pub fn current_point(&self, arm: usize, metric: Metric, rows: u64) -> Option<CurvePoint> {
        self.point_at(arm, metric, rows)
            .filter(|point| !point.is_old)
    }

    /// Whether any run has the metric. Asking this first saves searching every fork's ancestors for it.
    pub fn has_measured(&self, metric: Metric) -> bool {
        self.runs
            .iter()
            .any(|run| run.points.series(metric).next().is_some())
    }

    /// How many of the arm's seeds stopped early.
    pub fn stopped_seeds(&self, arm: usize) -> usize {
        self.runs[self.runs_of(arm)]
            .iter()
            .filter(|run| run.is_stopped())
            .count()
    }

    /// Whether all of the arm's seeds stopped early, not counting those in other shards.
    pub fn has_stopped(&self, arm: usize) -> bool {
        let runs = &self.runs[self.runs_of(arm)];
        self.stopped_seeds(arm) > 0
            && runs
                .iter()
                .all(|run| run.is_stopped() || run.status == Status::Elsewhere)
    }

    /// The row count at which to compare arms. An arm that is behind would look worse than it is, so all are compared
    /// at the slowest arm's last measurement. Stopped arms count only if no other arm has a value.
    pub fn common_rows(&self, arms: &[usize], metric: Metric, rows: u64) -> Option<u64> {
        let reached = |arm: &usize| Some(self.measured_at(*arm, metric, rows)?.rows);
        let going = arms.iter().filter(|&&arm| !self.has_stopped(arm));
        going
            .filter_map(reached)
            .min()
            .or_else(|| arms.iter().filter_map(reached).min())
    }

    /// `arm − baseline`, paired by seed, at or before `rows`. While an unfinished arm is behind, both are compared at
    /// its last measurement.
    pub fn paired_difference(
        &self,
        arm: usize,
        baseline: usize,
        metric: Metric,
        rows: u64,
    ) -> Option<Difference> {
        let mut common = rows;
        let mut furthest = 0;
        for side in [arm, baseline] {
            let last = self.measured_at(side, metric, rows)?;
            let reached = (!last.is_old).then_some(last.rows)?;
            furthest = furthest.max(reached);
            if !self.has_finished_seed(side) {
                common = common.min(reached);
            }
        }
        let by_seed = |side: usize| {
            let measured = self.measured_at(side, metric, common)?;
            (!measured.is_old).then_some(measured.by_seed)
        };
        let (of_arm, of_baseline) = (by_seed(arm)?, by_seed(baseline)?);
        let pairs: Vec<[&RunPoint; 2]> = of_arm
            .iter()
            .filter_map(|(seed, point)| Some([point, of_baseline.get(seed)?]))
            .filter(|[a, b]| (a.value - b.value).is_finite())
            .collect();
        let differences: Vec<f64> = pairs.iter().map(|[a, b]| a.value - b.value).collect();
        let difference = Difference::of(&differences)?;
        // Format 1 stored no standard errors, so assume the largest error that a reliable estimate could have.
        let usual_errors = [arm, baseline].map(|side| match self.is_estimated(side, metric) {
            true => LARGEST_ERROR,
            false => 0.0,
        });
        let errors = pairs.iter().flat_map(|pair| pair.iter().zip(usual_errors));
        let variance: f64 = errors
            .map(|(point, usual)| point.error.unwrap_or(usual).powi(2))
            .sum();
        // A difference that a table would round to zero does not decide a winner.
        let last_digit = if metric.is_nll() || metric.is_pseudo_likelihood() {
            0.01
        } else {
            1e-4
        };
        let assumed = self.assumed_margin(metric, pairs[0].map(|point| point.value));
        Some(Difference {
            taken_at: (furthest > common).then_some(common),
            ..difference.with_noise(
                variance.sqrt() / pairs.len() as f64,
                assumed,
                last_digit / 2.0,
            )
        })
    }

    /// The margin to use when a single seed gives no confidence interval: the typical difference between seeds.
    pub(super) fn assumed_margin(&self, metric: Metric, values: [f64; 2]) -> f64 {
        match metric.part().and_then(|part| self.rows_in(part)) {
            Some(rows) if metric.is_accuracy() => {
                let variance: f64 = values.iter().map(|share| share * (1.0 - share)).sum();
                (NORMAL_95 * (variance / rows as f64).sqrt()).max(ONE_SEED_ACCURACY)
            }
            _ if metric.is_recovery() => ONE_SEED_F1,
            _ if metric.is_nll() || metric.is_pseudo_likelihood() => {
                ONE_SEED_SHARE
                    * self
                        .inputs
                        .data
                        .size_of_nll(values[0].abs().min(values[1].abs()))
            }
            _ if metric.better_sign().is_some() => {
                ONE_SEED_SHARE * values[0].abs().min(values[1].abs())
            }
            _ => f64::INFINITY,
        }
    }

    /// Whether the arm's values of the metric are estimates, and not exact.
    pub fn is_estimated(&self, arm: usize, metric: Metric) -> bool {
        metric.is_nll() && matches!(self.schedule(arm).estimator, Some(Estimator::Ais(_)))
    }

    pub fn has_finished_seed(&self, arm: usize) -> bool {
        self.runs[self.runs_of(arm)]
            .iter()
            .any(|run| run.status == Status::Finished && run.is_done())
    }

    /// The last measurement at or before `rows`. A fork that has none of its own yet uses an ancestor's.
    fn measured_at(&self, mut arm: usize, metric: Metric, mut rows: u64) -> Option<Measured> {
        let mut is_edited_in_a_fork = false;
        loop {
            let plan = &self.plans[arm];
            let last_edit = self.last_mask_edit(arm, rows);
            if rows >= plan.begins_at {
                let own = self.own_measurements(arm, metric);
                if let Some(mut measured) = own.into_iter().rfind(|measured| measured.rows <= rows)
                {
                    measured.is_old |= is_edited_in_a_fork || last_edit > Some(measured.rows);
                    return Some(measured);
                }
            }
            is_edited_in_a_fork |= last_edit.is_some();
            let (parent, shared_rows) = self.shared_past(arm)?;
            (arm, rows) = (parent, rows.min(shared_rows));
        }
    }

    /// The row count of the arm's last mask edit at or before `rows`, not counting inherited edits.
    pub fn last_mask_edit(&self, arm: usize, rows: u64) -> Option<u64> {
        let plan = &self.plans[arm];
        let reached = self.runs[self.runs_of(arm)].iter().map(|run| run.rows);
        plan.last_mask_edit(
            plan.inherited,
            rows.min(reached.fold(plan.begins_at, u64::max)),
        )
    }

    /// A fork's parent, and the last row count at which the fork shares the parent's measurements. An edit of the
    /// parent exactly at the fork is not inherited, so neither is the measurement after that edit.
    fn shared_past(&self, arm: usize) -> Option<(usize, u64)> {
        let plan = &self.plans[arm];
        let own_edit = self.plans[plan.parent?].last_mask_edit(plan.inherited, plan.begins_at);
        let rows = plan.begins_at.checked_sub(own_edit.is_some().into())?;
        Some((plan.parent?, rows))
    }

    /// The arm's measurements in order, without those that it inherits.
    fn own_measurements(&self, arm: usize, metric: Metric) -> Vec<Measured> {
        let mut by_rows = BTreeMap::<u64, BySeed>::new();
        for (seed, run) in self.runs_of(arm).enumerate() {
            for point in self.run_series(run, metric) {
                by_rows.entry(point.rows).or_default().insert(seed, point);
            }
        }
        by_rows.retain(|_, by_seed| by_seed.values().any(|point| point.value.is_finite()));
        if !self.has_finished_seed(arm) {
            self.drop_incomplete_tip(arm, &mut by_rows);
        }
        by_rows
            .into_iter()
            .map(|(rows, by_seed)| Measured {
                arm,
                rows,
                is_old: by_seed.values().any(|point| point.is_old),
                by_seed,
            })
            .collect()
    }

    /// Drops trailing points that some seeds have yet to report. Showing them would make the curve's end jump.
    fn drop_incomplete_tip(&self, arm: usize, by_rows: &mut BTreeMap<u64, BySeed>) {
        while let Some((&last, reported)) = by_rows.last_key_value() {
            let before = by_rows.range(..last).next_back().map(|(rows, _)| *rows);
            // Seeds that wait for a later wave have not passed the previous point, so they are not waited for.
            let is_training = |run: &RunRecord| {
                run.latest.is_some()
                    && !run.is_stopped()
                    && before.is_none_or(|rows| run.rows > rows)
            };
            let training = self.runs[self.runs_of(arm)]
                .iter()
                .filter(|run| is_training(run))
                .count();
            if reported.len() >= training {
                return;
            }
            by_rows.pop_last();
        }
    }

    fn summarize(&self, measured: &Measured) -> Option<CurvePoint> {
        let finite = || {
            measured
                .by_seed
                .values()
                .filter(|point| point.value.is_finite())
        };
        let spread = Spread::of(finite().map(|point| point.value))?;
        let has_failed = |&(seed, run): &(usize, usize)| match measured.by_seed.get(&seed) {
            Some(point) => !point.value.is_finite(),
            None => self.runs[run].is_stopped(),
        };
        let failed = self
            .runs_of(measured.arm)
            .enumerate()
            .filter(has_failed)
            .count();
        let doubts: Vec<Doubt> = finite().filter_map(|point| point.doubt).collect();
        let gravest = doubts.iter().min_by_key(|&&doubt| doubt == Doubt::Quick);
        Some(CurvePoint {
            rows: measured.rows,
            spread,
            seeds: Seeds {
                counted: spread.count,
                planned: self.seeds(),
                failed,
            },
            doubts: gravest.map(|&doubt| (doubts.len(), doubt)),
            refined: finite().all(|point| point.refined),
            is_old: measured.is_old,
        })
    }
}
