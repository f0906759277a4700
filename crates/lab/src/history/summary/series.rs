//! One run's values for display. Refined estimates replace quick ones, and link switches become rates.

use crate::history::{MeasurementKind, Pending, Record, RunRecord};
use rbmscope_core::measure::{Doubt, Metric};
use rbmscope_core::train::Snapshot;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RunPoint {
    pub rows: u64,
    pub value: f64,
    pub doubt: Option<Doubt>,
    /// The standard error of an estimated NLL, if it was recorded.
    pub error: Option<f64>,
    pub refined: bool,
    /// True if the model was edited at this row count, and the value was measured before the edit.
    pub is_old: bool,
}

/// Whether the metric is stored as a count since the previous measurement, and shown per epoch. Measurements are
/// unevenly spaced, so the raw counts cannot be compared.
pub fn is_rate(metric: Metric) -> bool {
    matches!(metric, Metric::LinksAdded | Metric::LinksRemoved)
}

impl RunRecord {
    /// The row count of the last pending measurement before `rows` that includes switch counts.
    fn count_pending_before(&self, rows: u64) -> Option<u64> {
        let counts = self
            .pending
            .iter()
            .filter(|pending| matches!(pending.wanted, MeasurementKind::Basics(_)));
        counts
            .map(|pending| pending.snapshot.rows)
            .filter(|&counted| counted < rows)
            .max()
    }
}

impl Record {
    /// A run's own values in order. Some may not be finite.
    pub fn run_series(&self, run: usize, metric: Metric) -> Vec<RunPoint> {
        let own = &self.runs[run];
        let points = own.points.iter().filter_map(|(rows, quick)| {
            let refined = own
                .refined
                .at(rows)
                .filter(|refined| refined.get(metric).is_some());
            let values = refined.unwrap_or(quick);
            Some(RunPoint {
                rows,
                value: values.get(metric)?,
                doubt: match metric {
                    Metric::MixingTime => (values.get(Metric::MixingReliable) == Some(0.0))
                        .then_some(Doubt::ShortChains),
                    _ => values.doubt.filter(|_| metric.is_nll()),
                },
                error: values.get(Metric::NllError).filter(|_| metric.is_nll()),
                refined: refined.is_some(),
                is_old: self.awaits_new_value(run, rows, metric),
            })
        });
        if is_rate(metric) {
            self.per_epoch(run, points)
        } else {
            points.collect()
        }
    }

    /// Whether the value that a run has at these rows is about to be replaced.
    fn awaits_new_value(&self, run: usize, rows: u64, metric: Metric) -> bool {
        let (own, plan) = (&self.runs[run], self.plan_of(run));
        let is_estimate =
            metric.is_nll() || matches!(metric, Metric::NllError | Metric::NllReliable);
        let replaces = |due: &Pending| {
            due.snapshot.rows == rows && (due.wanted == MeasurementKind::Likelihood) == is_estimate
        };
        let lacks_edit = |latest: &Snapshot| {
            latest.rows == rows && plan.last_mask_edit(latest.steps_applied, rows).is_some()
        };
        own.pending.iter().any(replaces)
            || own.rows == rows && own.latest.as_deref().is_some_and(lacks_edit)
    }

    /// Converts counts to rates per epoch. A count whose interval is empty or unknown is left out.
    fn per_epoch(&self, run: usize, counts: impl Iterator<Item = RunPoint>) -> Vec<RunPoint> {
        let mut rates = Vec::new();
        let mut previous = self.last_inherited_count(run);
        for count in counts {
            let since = previous.max(self.runs[run].count_pending_before(count.rows));
            if let Some(since) = since.filter(|&since| since < count.rows) {
                let epochs = self.inputs.epoch_at(count.rows - since);
                rates.push(RunPoint {
                    value: count.value / epochs,
                    ..count
                });
            }
            previous = Some(count.rows);
        }
        rates
    }

    /// The row count at which a run's first switch count starts. For a fork, this is the last inherited measurement,
    /// and not the point of the fork.
    fn last_inherited_count(&self, mut run: usize) -> Option<u64> {
        let mut shared_until = u64::MAX;
        loop {
            shared_until = shared_until.min(self.leaves_parent_at(run));
            if shared_until == 0 {
                return Some(0);
            }
            run = self.parent_of(run)?;
            let ancestor = &self.runs[run];
            if self.plan_of(run).begins_at >= shared_until {
                continue;
            }
            if ancestor.rows < shared_until {
                // The ancestor is behind, or in another shard.
                return None;
            }
            let counted = ancestor
                .points
                .series(Metric::LinksAdded)
                .map(|(rows, _)| rows);
            let counted = counted.take_while(|&rows| rows <= shared_until).last();
            if let Some(rows) = counted.max(ancestor.count_pending_before(shared_until + 1)) {
                return Some(rows);
            }
        }
    }

    /// The first batch boundary at or after the fork.
    fn leaves_parent_at(&self, run: usize) -> u64 {
        let plan = self.plan_of(run);
        let epoch = self.inputs.data.rows_per_epoch.max(1) as u64;
        let within = plan.begins_at % epoch;
        if within == 0 {
            return plan.begins_at;
        }
        let batch = plan.settings_after(plan.inherited).batch as u64;
        plan.begins_at - within + within.next_multiple_of(batch).min(epoch)
    }
}
