//! Which moments of a run are kept. They are spaced evenly in √time, since most rewiring happens early.

use std::sync::Arc;

use super::Record;
use crate::train::Snapshot;

/// A gap in a favoured run is as much of a loss as one this many times longer in another.
const FAVOUR: f64 = 16.0;

/// The first of `count` moments over `end` rows that lies after `rows`.
pub fn next_moment(rows: u64, end: u64, count: u64) -> u64 {
    if count == 0 || rows >= end {
        return u64::MAX;
    }
    let passed = (count as f64 * (rows as f64 / end as f64).sqrt() + 1e-9).floor();
    ((end as f64 * ((passed + 1.0) / count as f64).powi(2)).ceil() as u64).max(rows + 1)
}

impl Record {
    /// Every snapshot that can be shown of a run, in order: what a fork shares with its ancestors,
    /// its own kept moments, and its latest.
    pub fn timeline(&self, run: usize) -> Vec<Arc<Snapshot>> {
        let (plan, own) = (self.plan_of(run), &self.runs[run]);
        let mut timeline = self.parent_of(run).map(|parent| self.timeline(parent)).unwrap_or_default();
        timeline.retain(|moment| moment.rows <= plan.begins_at && moment.steps_applied <= plan.inherited);
        for moment in own.moments.iter().chain(&own.latest) {
            if timeline.last().is_none_or(|last| (last.rows, last.steps_applied) < (moment.rows, moment.steps_applied))
            {
                timeline.push(moment.clone());
            }
        }
        timeline
    }

    /// The latest snapshot from which training reaches `rows`, before the changes there.
    pub fn checkpoint(&self, run: usize, rows: u64) -> Option<Arc<Snapshot>> {
        let steps_before = self.plan_of(run).steps.partition_point(|step| step.rows < rows);
        self.timeline(run).into_iter().rfind(|moment| moment.rows <= rows && moment.steps_applied <= steps_before)
    }

    pub fn history_bytes(&self) -> usize {
        self.runs.iter().flat_map(|run| &run.moments).map(|moment| moment.bytes()).sum()
    }

    /// Drops the moments whose loss leaves the smallest gaps, until the rest fit. Returns their size.
    pub fn thin(&mut self, budget: usize, favoured: impl Fn(usize) -> bool) -> usize {
        let mut bytes = self.history_bytes();
        while bytes > budget {
            let mut candidates = Vec::new();
            for (index, run) in self.runs.iter().enumerate() {
                let weight = if favoured(index) { FAVOUR } else { 1.0 };
                let place =
                    |moment: usize| (run.moments.get(moment).map_or(run.rows, |moment| moment.rows) as f64).sqrt();
                // The first moment is what change is measured from, and the newest has not had its turn.
                let gap = |moment: usize| match moment {
                    0 => f64::MAX / FAVOUR,
                    _ if moment + 1 == run.moments.len() => 2.0 * (place(moment + 1) - place(moment - 1)),
                    _ => place(moment + 1) - place(moment - 1),
                };
                candidates.extend((0..run.moments.len()).map(|moment| (weight * gap(moment), index, moment)));
            }
            candidates.sort_by(|a, b| a.0.total_cmp(&b.0));
            // Gaps are out of date next to a dropped moment, so a pass takes only a few, and no neighbours.
            let mut dropped = std::collections::BTreeSet::new();
            for &(_, run, moment) in &candidates[..candidates.len().div_ceil(8)] {
                if bytes > budget
                    && !dropped.contains(&(run, moment + 1))
                    && !dropped.contains(&(run, moment.wrapping_sub(1)))
                {
                    bytes -= self.runs[run].moments[moment].bytes();
                    dropped.insert((run, moment));
                }
            }
            for (run, moment) in dropped.into_iter().rev() {
                Arc::make_mut(&mut self.runs[run]).moments.remove(moment);
            }
        }
        bytes
    }
}
