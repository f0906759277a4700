//! Which moments of a run are kept. They are spaced evenly in √time, since most rewiring happens early.

use std::sync::Arc;

use super::{Place, Record, RunRecord};
use rbmscope_core::train::Snapshot;

/// When moments are thinned, a gap in a favoured run counts as this many times longer than it is.
const FAVOUR: f64 = 16.0;

/// The row count of the first moment after `rows`, when `count` moments are spread over `end` rows.
pub fn next_moment(rows: u64, end: u64, count: u64) -> u64 {
    if count == 0 || rows >= end {
        return u64::MAX;
    }
    let passed = (count as f64 * (rows as f64 / end as f64).sqrt() + 1e-9).floor();
    ((end as f64 * ((passed + 1.0) / count as f64).powi(2)).ceil() as u64).max(rows + 1)
}

/// The moment that decides the display order of the hidden units. It changes only twice as a run of `end` rows trains,
/// and never on rewinding, so that units keep their places on screen.
pub fn steady_moment(timeline: &[Arc<Snapshot>], end: u64) -> Option<&Arc<Snapshot>> {
    let reached = timeline.last()?.rows;
    let mark = [end / 4, end / 32]
        .into_iter()
        .find(|&mark| mark <= reached);
    timeline
        .iter()
        .find(|moment| moment.rows >= mark.unwrap_or(0))
}

impl RunRecord {
    /// The memory of the snapshots that thinning cannot free: the latest, and those that wait to be measured.
    fn other_bytes(&self) -> usize {
        let others = self
            .latest
            .iter()
            .chain(self.pending.iter().map(|due| &due.snapshot));
        others.map(|other| other.bytes()).sum()
    }

    /// Inserts replayed moments among the kept ones.
    pub fn add_moments(&mut self, moments: impl IntoIterator<Item = Arc<Snapshot>>) {
        self.moments.extend(moments);
        self.moments.sort_by_key(|moment| Place::of(moment));
        self.moments.dedup_by_key(|moment| Place::of(moment));
        self.lost.moments.retain(|&lost| {
            self.moments
                .binary_search_by_key(&lost, |kept| Place::of(kept))
                .is_err()
        });
    }
}

impl Record {
    /// Every snapshot of a run that can be shown, in order: those inherited from its ancestors, its own kept moments,
    /// and its latest.
    pub fn timeline(&self, run: usize) -> Vec<Arc<Snapshot>> {
        let mut newest_first: Vec<Arc<Snapshot>> = Vec::new();
        let mut shared_until = Place {
            rows: u64::MAX,
            steps_applied: usize::MAX,
        };
        for run in std::iter::successors(Some(run), |&run| self.parent_of(run)) {
            let (plan, own) = (self.plan_of(run), &self.runs[run]);
            // Prefer a kept moment to an equal latest snapshot, so that the `Arc` stays the same as the run trains on.
            for moment in own.latest.iter().chain(own.moments.iter().rev()) {
                let place = Place::of(moment);
                if place.rows <= shared_until.rows
                    && place.steps_applied <= shared_until.steps_applied
                {
                    newest_first.pop_if(|later| Place::of(later) == place);
                    if newest_first
                        .last()
                        .is_none_or(|later| place < Place::of(later))
                    {
                        newest_first.push(moment.clone());
                    }
                }
            }
            shared_until.rows = shared_until.rows.min(plan.begins_at);
            shared_until.steps_applied = shared_until.steps_applied.min(plan.inherited);
        }
        newest_first.reverse();
        newest_first
    }

    /// The latest checkpoint from which training can reach `rows` before any change at `rows` is applied.
    pub fn checkpoint(&self, run: usize, rows: u64) -> Option<Arc<Snapshot>> {
        let steps_before = self
            .plan_of(run)
            .steps
            .partition_point(|step| step.rows < rows);
        let leads_there =
            |moment: &&Arc<Snapshot>| moment.rows <= rows && moment.steps_applied <= steps_before;
        self.timeline(run)
            .iter()
            .rfind(|moment| leads_there(moment) && self.is_checkpoint(run, moment))
            .cloned()
    }

    /// Whether training can resume from a snapshot in a run's timeline. The substitute for a lost checkpoint holds only
    /// the model, without the training state.
    pub fn is_checkpoint(&self, run: usize, snapshot: &Snapshot) -> bool {
        let mut lineage =
            std::iter::successors(Some(run), |&run| self.parent_of(run)).map(|run| &self.runs[run]);
        !lineage.any(|run| {
            run.lost.latest.is_some()
                && run
                    .latest
                    .as_deref()
                    .is_some_and(|at| std::ptr::eq(at, snapshot))
        })
    }

    /// The memory of the kept moments.
    pub fn history_bytes(&self) -> usize {
        self.runs
            .iter()
            .flat_map(|run| &run.moments)
            .map(|moment| moment.bytes())
            .sum()
    }

    /// The part of `budget` left for moments once the snapshots that cannot be dropped are counted. It is never less
    /// than an eighth of `budget`, so some history always stays.
    pub fn room_for_history(&self, budget: usize) -> usize {
        budget
            .saturating_sub(self.runs.iter().map(|run| run.other_bytes()).sum())
            .max(budget / 8)
    }

    /// Drops the moments whose loss leaves the smallest gaps, until the rest fit. Returns the bytes that remain.
    pub fn thin(&mut self, budget: usize, favoured: impl Fn(usize) -> bool) -> usize {
        let mut bytes = self.history_bytes();
        while bytes > budget {
            let mut candidates = Vec::new();
            for (index, run) in self.runs.iter().enumerate() {
                let weight = if favoured(index) { FAVOUR } else { 1.0 };
                let place = |moment: usize| {
                    (run.moments
                        .get(moment)
                        .map_or(run.rows, |moment| moment.rows) as f64)
                        .sqrt()
                };
                // Change is measured from the first moment, so it goes last. The newest moment's gap is still growing,
                // so it counts double.
                let gap = |moment: usize| match moment {
                    0 => f64::MAX / FAVOUR,
                    _ if moment + 1 == run.moments.len() => {
                        2.0 * (place(moment + 1) - place(moment - 1))
                    }
                    _ => place(moment + 1) - place(moment - 1),
                };
                candidates.extend(
                    (0..run.moments.len()).map(|moment| (weight * gap(moment), index, moment)),
                );
            }
            candidates.sort_by(|a, b| a.0.total_cmp(&b.0));
            // Dropping a moment changes its neighbours' gaps, so a pass drops only a few moments, none adjacent.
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
