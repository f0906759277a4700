//! A cache key for computations on a record's curves.

use crate::gui::scene::ByIdentity;
use rbmscope_lab::experiment::Experiment;
use rbmscope_lab::history::{Record, RunRecord};

/// A key that changes whenever a record's curves may have changed, which is less often than the record changes.
pub(super) type Measurements = (ByIdentity<Experiment>, [usize; 3]);

pub(super) fn measurements(record: &Record) -> Measurements {
    let total = |of: fn(&RunRecord) -> usize| record.runs.iter().map(|run| of(run)).sum();
    let counts = [
        total(|run| run.points.additions() + run.refined.additions()),
        total(|run| run.is_done().into()),
        total(|run| run.pending.len()),
    ];
    (ByIdentity(record.experiment.clone()), counts)
}
