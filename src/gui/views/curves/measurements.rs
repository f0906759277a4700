//! A key for work on curves.

use crate::experiment::Experiment;
use crate::gui::scene::Same;
use crate::history::Record;

/// Changes whenever a record's curves may have, which is less often than the record does.
pub(super) type Measurements = (Same<Experiment>, usize);

pub(super) fn measurements(record: &Record) -> Measurements {
    let runs = record.runs.iter();
    let count = runs
        .map(|run| run.points.additions() + run.refined.additions() + usize::from(run.is_done()))
        .sum();
    (Same(record.experiment.clone()), count)
}
