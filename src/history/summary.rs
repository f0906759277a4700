//! Summaries over seeds.

use std::collections::BTreeMap;

use statrs::distribution::{ContinuousCDF, StudentsT};

use super::{Record, RunRecord, Status};
use crate::measure::{Doubt, Metric, Values};

/// The mean and the quartiles of some values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spread {
    pub mean: f64,
    pub lower: f64,
    pub upper: f64,
    pub count: usize,
}

impl Spread {
    pub fn of(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let mut values: Vec<f64> = values.into_iter().collect();
        values.sort_by(f64::total_cmp);
        let last = values.len().checked_sub(1)?;
        let quantile = |share: f64| {
            let place = share * last as f64;
            values[place as usize] + place.fract() * (values[place.ceil() as usize] - values[place as usize])
        };
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        Some(Self { mean, lower: quantile(0.25), upper: quantile(0.75), count: values.len() })
    }
}

/// The mean of paired differences, and half the width of its 95 % interval if there are two pairs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Difference {
    pub mean: f64,
    pub margin: Option<f64>,
    pub pairs: usize,
    /// The rows at which the arms were compared, if one of them has gone further.
    pub taken_at: Option<u64>,
}

impl Difference {
    pub fn of(differences: &[f64]) -> Option<Self> {
        let (mean, pairs) = (Spread::of(differences.iter().copied())?.mean, differences.len() as f64);
        let variance = differences.iter().map(|difference| (difference - mean).powi(2)).sum::<f64>() / (pairs - 1.0);
        let margin =
            StudentsT::new(0.0, 1.0, pairs - 1.0).ok().map(|t| t.inverse_cdf(0.975) * (variance / pairs).sqrt());
        Some(Self { mean, margin, pairs: differences.len(), taken_at: None })
    }

    /// Whether the interval leaves out zero.
    pub fn is_clear(&self) -> bool {
        self.margin.is_some_and(|margin| self.mean.abs() > margin)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CurvePoint {
    pub rows: u64,
    pub spread: Spread,
    /// How many seeds' estimates are not reliable, and why one of them is not.
    pub doubts: Option<(usize, Doubt)>,
    /// Whether every seed's estimate has been refined.
    pub refined: bool,
}

impl RunRecord {
    /// A metric's values in order, each refined estimate in place of the quick one.
    pub fn best_series(&self, metric: Metric) -> impl Iterator<Item = (u64, f64, &Values)> {
        self.points.iter().filter_map(move |(rows, quick)| {
            let values = self.refined.at(rows).filter(|refined| refined.get(metric).is_some()).unwrap_or(quick);
            Some((rows, values.get(metric)?, values))
        })
    }

    fn value_at(&self, metric: Metric, rows: u64) -> Option<f64> {
        self.refined.at(rows).and_then(|values| values.get(metric)).or_else(|| self.points.at(rows)?.get(metric))
    }
}

impl Record {
    /// An arm's metric over its seeds. A fork's curve begins with its parent's last point.
    pub fn curve(&self, arm: usize, metric: Metric) -> Vec<CurvePoint> {
        let runs = &self.runs[self.runs_of(arm)];
        let mut by_rows = BTreeMap::<u64, Vec<(f64, &Values)>>::new();
        for (rows, value, values) in
            runs.iter().flat_map(|run| run.best_series(metric)).filter(|(_, value, _)| value.is_finite())
        {
            by_rows.entry(rows).or_default().push((value, values));
        }
        // Seeds report a point one after another; showing it before all have would make the tip jump.
        // Seeds that wait for a later wave are not past the point before, and hold nothing up.
        let is_awaited = |run: &RunRecord, before: Option<u64>| {
            run.latest.is_some()
                && !matches!(run.status, Status::Stopped(_))
                && before.is_none_or(|rows| run.rows > rows)
        };
        while !runs.iter().any(|run| run.is_done())
            && let Some((&last, seeds)) = by_rows.last_key_value()
            && let before = by_rows.range(..last).next_back().map(|(rows, _)| *rows)
            && seeds.len() < runs.iter().filter(|run| is_awaited(run, before)).count()
        {
            by_rows.pop_last();
        }
        let plan = &self.plans[arm];
        let shared = plan
            .parent
            .and_then(|parent| self.curve(parent, metric).into_iter().rfind(|point| point.rows <= plan.begins_at));
        let own = by_rows.into_iter().filter_map(|(rows, seeds)| {
            let doubts: Vec<Doubt> =
                seeds.iter().filter_map(|(_, values)| values.doubt).filter(|_| metric.is_nll()).collect();
            Some(CurvePoint {
                rows,
                spread: Spread::of(seeds.iter().map(|(value, _)| *value))?,
                doubts: doubts.first().map(|&doubt| (doubts.len(), doubt)),
                refined: metric.is_nll()
                    && runs.iter().filter(|run| run.refined.at(rows).is_some()).count() == seeds.len(),
            })
        });
        let own: Vec<CurvePoint> = own.collect();
        shared
            .filter(|shared| own.first().is_none_or(|first| first.rows > shared.rows))
            .into_iter()
            .chain(own)
            .collect()
    }

    /// The arm's last point at or before `rows`.
    pub fn point_at(&self, arm: usize, metric: Metric, rows: u64) -> Option<CurvePoint> {
        let own = self.curve(arm, metric).into_iter().rfind(|point| point.rows <= rows);
        own.or_else(|| self.point_at(self.plans[arm].parent?, metric, rows.min(self.plans[arm].begins_at)))
    }

    /// Each arm with its percentage of links and its point, fewest links first. An arm that is behind
    /// would look worse than it is, so all are taken where the last one stands.
    pub fn against_links(&self, metric: Metric, rows: u64) -> Vec<(usize, f64, CurvePoint)> {
        let arms = || 0..self.plans.len();
        let common = arms().filter_map(|arm| Some(self.point_at(arm, metric, rows)?.rows)).min().unwrap_or(0);
        let of_arm = |arm: usize| {
            let share = self.point_at(arm, Metric::DegreeMean, common)?.spread.mean / self.inputs.data.pixels() as f64;
            (share > 0.0).then_some((arm, 100.0 * share, self.point_at(arm, metric, common)?))
        };
        let mut points: Vec<_> = arms().filter_map(of_arm).collect();
        points.sort_by(|a, b| a.1.total_cmp(&b.1));
        points
    }

    /// Whether all arms are wired in one way, so that a line through their numbers of links means something.
    pub fn is_one_wiring(&self) -> bool {
        self.plans
            .windows(2)
            .all(|pair| (pair[0].start.pattern, pair[0].start.rule) == (pair[1].start.pattern, pair[1].start.rule))
    }

    /// `arm − baseline`, seed by seed, at or before `rows`. While one is behind, both are taken where it stands.
    pub fn paired_difference(&self, arm: usize, baseline: usize, metric: Metric, rows: u64) -> Option<Difference> {
        let unfinished = |arm: &usize| !self.runs[self.runs_of(*arm)].iter().any(|run| run.is_done());
        let behind = [arm, baseline].into_iter().filter(unfinished).filter_map(|arm| self.point_at(arm, metric, rows));
        let (shown, rows) = (rows, behind.map(|point| point.rows).fold(rows, u64::min));
        let is_further = |arm: usize| self.point_at(arm, metric, shown).is_some_and(|point| point.rows > rows);
        let taken_at = (is_further(arm) || is_further(baseline)).then_some(rows);
        let values = |arm: usize| {
            let at = self.point_at(arm, metric, rows)?.rows;
            let lineage = |run: usize| std::iter::successors(Some(run), |&run| self.parent_of(run));
            Some(self.runs_of(arm).map(move |run| lineage(run).find_map(|run| self.runs[run].value_at(metric, at))))
        };
        let pairs = values(arm)?.zip(values(baseline)?).filter_map(|(value, baseline)| Some(value? - baseline?));
        Some(Difference { taken_at, ..Difference::of(&pairs.collect::<Vec<f64>>())? })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quartiles_interpolate() {
        assert_eq!(Spread::of([4.0, 1.0, 2.0, 9.0]), Some(Spread { mean: 4.0, lower: 1.75, upper: 5.25, count: 4 }));
        assert_eq!(Spread::of([]), None);
    }

    #[test]
    fn the_interval_is_students() {
        let difference = Difference::of(&[1.0, 2.0, 3.0]).unwrap();
        assert!((difference.margin.unwrap() - 4.3027 / 3_f64.sqrt()).abs() < 1e-3 && !difference.is_clear());
        assert!(Difference::of(&[1.9, 2.0, 2.1]).unwrap().is_clear());
        assert!(!Difference::of(&[5.0]).unwrap().is_clear());
    }
}
