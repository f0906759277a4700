//! What training has cost: a count of operations, and the time that was measured.

use rbmscope_core::measure::Metric;
use rbmscope_core::settings::Settings;
use serde::{Deserialize, Serialize};

use super::Record;

/// A reading of the time is kept once the run is this many times as far as at the reading before.
const SPACING: f64 = 1.25;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cost {
    /// The multiply-adds of plain code that skips absent links. They are the same on every computer.
    Operations,
    /// The time that training took, summed over its threads, and without measuring.
    Seconds,
}

/// The seconds that a run had taken at some row counts. The first reading is where timing began, and has 0 seconds.
/// Nothing that has to replay may depend on these.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Times(Vec<(u64, f64)>);

impl Times {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds the time that training took from one row count to another.
    pub fn add(&mut self, [from, to]: [u64; 2], seconds: f64) {
        let before = self.since_start(from).unwrap_or_else(|| {
            self.0 = vec![(from, 0.0)];
            0.0
        });
        self.0.retain(|&(rows, _)| rows <= from);
        if let [.., (earlier, _), (last, _)] = self.0[..]
            && (last as f64) < SPACING * earlier as f64
        {
            self.0.pop();
        }
        self.0.push((to, before + seconds));
    }

    fn since_start(&self, rows: u64) -> Option<f64> {
        interpolate(&self.0, rows)
    }
}

/// The value at `rows` on the straight lines between these points, or `None` outside them.
fn interpolate(points: &[(u64, f64)], rows: u64) -> Option<f64> {
    let place = points.partition_point(|&(at, _)| at < rows);
    let &(end, last) = points.get(place)?;
    if end == rows {
        return Some(last);
    }
    let (start, first) = points[place.checked_sub(1)?];
    Some(first + (last - first) * (rows - start) as f64 / (end - start) as f64)
}

/// One pass over the links for the data, two for each Gibbs step, and one for each phase of the gradient.
fn operations_per_row(settings: &Settings, batch: usize, [present, possible]: [f64; 2]) -> f64 {
    let per_row = |count: usize| count as f64 / batch as f64;
    let passes = 1.0 + 2.0 * settings.steps as f64 * per_row(settings.replicas_for(batch));
    let needs_all = (settings.rule.about().needs_all_gradients)(settings);
    let learning = if needs_all { possible } else { present };
    passes * present + (1.0 + per_row(settings.chains_for(batch))) * learning
}

impl Record {
    /// The mean cost of the arm's seeds up to each of these row counts, with the past that a fork shares. It is `None`
    /// where no seed has a cost, as in results that were saved without times.
    pub fn costs(&self, arm: usize, cost: Cost, rows: &[u64]) -> Vec<Option<f64>> {
        let of_runs: Vec<_> = self
            .runs_of(arm)
            .map(|run| self.running_cost(run, cost))
            .collect();
        let mean = |&rows: &u64| {
            let known: Vec<f64> = of_runs
                .iter()
                .filter_map(|costs| interpolate(costs, rows))
                .collect();
            (!known.is_empty()).then(|| known.iter().sum::<f64>() / known.len() as f64)
        };
        rows.iter().map(mean).collect()
    }

    /// The run's cost from row 0 up to each of some row counts.
    fn running_cost(&self, run: usize, cost: Cost) -> Vec<(u64, f64)> {
        match cost {
            Cost::Operations => self.running_operations(run),
            Cost::Seconds => {
                let mut times = Vec::new();
                for run in self.lineage(run) {
                    let own = &self.runs[run].times.0;
                    let Some(&(began, _)) = own.first() else {
                        continue;
                    };
                    let before = if began == 0 {
                        Some(0.0)
                    } else {
                        interpolate(&times, began)
                    };
                    times.retain(|&(rows, _)| rows < began);
                    let continued = |&(rows, seconds): &(u64, f64)| Some((rows, before? + seconds));
                    times.extend(own.iter().filter_map(continued));
                }
                times
            }
        }
    }

    /// The run's ancestors, oldest first, and then the run.
    fn lineage(&self, run: usize) -> Vec<usize> {
        let mut runs = Vec::from_iter(std::iter::successors(Some(run), |&run| self.parent_of(run)));
        runs.reverse();
        runs
    }

    /// A learned mask's number of links is taken to change evenly from one measurement to the next.
    fn running_operations(&self, run: usize) -> Vec<(u64, f64)> {
        let mut degrees: Vec<(u64, f64)> = Vec::new();
        for run in self.lineage(run) {
            degrees.retain(|&(rows, _)| rows < self.plan_of(run).begins_at);
            degrees.extend(self.runs[run].points.series(Metric::DegreeMean));
        }
        let (plan, data) = (self.plan_of(run), &self.inputs.data);
        let links =
            |degree: f64| self.inputs.hidden(&plan.start) as f64 * (degree + data.classes as f64);
        let mut running = Vec::from_iter(
            degrees
                .first()
                .filter(|first| first.0 == 0)
                .map(|_| (0, 0.0)),
        );
        for pair in degrees.windows(2) {
            let (Some(&(_, total)), &[(from, first), (to, last)]) = (running.last(), pair) else {
                break;
            };
            let settings = plan.settings_at(from);
            // A measurement that follows an edit of the mask says nothing about the rows before it.
            let degree = if plan.mask_edits_at(to).next().is_some() {
                first
            } else {
                (first + last) / 2.0
            };
            let counts = [degree, data.pixels() as f64].map(links);
            let per_row =
                operations_per_row(&settings, settings.batch.min(data.rows_per_epoch), counts);
            running.push((to, total + per_row * (to - from) as f64));
        }
        running
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::history::test_records::{measure, unstarted};

    #[test]
    fn operations_follow_the_links_the_steps_and_the_rule() {
        let arms = "[[arm]]\nid = 'a'\n[[arm]]\nmask.rule = 'ncg'\n[[arm]]\nfrom = { arm = 'a', epoch = 1 }\ntrain.steps = 1";
        let mut record = unstarted(&format!("seeds = 1\nepochs = 2\ntrain.steps = 10\n{arms}"));
        measure(
            &mut record,
            0,
            Metric::DegreeMean,
            &[(0.0, 4.0), (1.0, 4.0), (2.0, 4.0)],
        );
        measure(
            &mut record,
            1,
            Metric::DegreeMean,
            &[(0.0, 2.0), (2.0, 6.0)],
        );
        measure(
            &mut record,
            2,
            Metric::DegreeMean,
            &[(1.0, 4.0), (2.0, 4.0)],
        );
        // An epoch has 32 rows, and 16 hidden units have 64 of their 256 links.
        let per_row = [
            23.0 * 64.0,
            21.0 * 64.0 + 2.0 * 256.0,
            (23.0 + 5.0) / 2.0 * 64.0,
        ];
        for (arm, per_row) in per_row.into_iter().enumerate() {
            assert_eq!(
                record.costs(arm, Cost::Operations, &[64, 65]),
                [Some(64.0 * per_row), None]
            );
        }
    }

    #[test]
    fn a_fork_has_its_parents_time_and_untimed_rows_have_none() {
        let arms = "[[arm]]\nid = 'a'\n[[arm]]\nfrom = { arm = 'a', epoch = 1 }\n[[arm]]";
        let mut record = unstarted(&format!("seeds = 1\nepochs = 2\n{arms}"));
        for (run, rows, seconds) in [(0, [0, 64], 2.0), (1, [32, 64], 5.0), (2, [32, 64], 1.0)] {
            Arc::make_mut(&mut record.runs[run])
                .times
                .add(rows, seconds);
        }
        let seconds = [0, 1, 2].map(|arm| record.costs(arm, Cost::Seconds, &[64])[0]);
        assert_eq!(seconds, [Some(2.0), Some(6.0), None]);
    }

    #[test]
    fn few_readings_are_kept_and_rows_that_are_trained_again_count_once() {
        let mut times = Times::default();
        (0..10_000).for_each(|row| times.add([row, row + 1], 0.5));
        assert!(times.0.len() < 50 && times.since_start(7000) == Some(3500.0));
        times.add([5000, 5002], 1.0);
        assert_eq!(times.0.last(), Some(&(5002, 2501.0)));
    }
}
