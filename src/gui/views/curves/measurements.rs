//! A key for work on curves.

use crate::gui::scene::ByIdentity;
use rbmscope_lab::experiment::Experiment;
use rbmscope_lab::history::{Record, RunRecord};

/// Changes whenever a record's curves may have, which is less often than the record does.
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
