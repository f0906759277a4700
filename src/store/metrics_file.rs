//! `metrics.csv` and `estimates.csv`: `arm,seed,epoch,metric,value`.

use std::collections::HashMap;
use std::io::Write;
use std::path::Path;

use super::staging::{Output, Written};
use super::{At, StoreError};
use crate::history::{Points, Record, RunKey, RunRecord};
use crate::measure::{Metric, Values};
use crate::train::Inputs;

pub(super) const HEADER: &str = "arm,seed,epoch,metric,value";

/// Numbers are written with as many digits as read back exactly. No field needs quoting.
pub(super) fn write(output: &mut Output<'_>, record: &Record, points: fn(&RunRecord) -> &Points) -> Written {
    writeln!(output, "{HEADER}")?;
    for arm in 0..record.plans.len() {
        let mut runs: Vec<usize> = record.runs_of(arm).collect();
        runs.sort_by_key(|&run| record.key(run).seed);
        for run in runs {
            let RunKey { arm, seed } = record.key(run);
            for (rows, values) in points(&record.runs[run]).iter() {
                let epoch = record.inputs.epoch_at(rows);
                values.iter().try_for_each(|(metric, value)| {
                    writeln!(output, "{arm},{seed},{epoch},{},{value}", metric.name())
                })?;
            }
        }
    }
    Ok(())
}

pub(super) fn read(path: &Path, inputs: &Inputs) -> Result<HashMap<RunKey, Points>, StoreError> {
    let bytes = std::fs::read(path).at(path)?;
    if !bytes.ends_with(b"\n") {
        return Err(StoreError::new(path, "the file is cut off"));
    }
    let mut runs = HashMap::<RunKey, Points>::new();
    for row in csv::Reader::from_reader(bytes.as_slice()).deserialize() {
        let (arm, seed, epoch, metric, value): (String, u64, f64, String, f64) = row.at(path)?;
        let mut values = Values::default();
        values.set(Metric::from_name(&metric).ok_or_else(|| format!("there is no metric `{metric}`")).at(path)?, value);
        runs.entry(RunKey { arm, seed }).or_default().add(inputs.rows_at(epoch), &values);
    }
    Ok(runs)
}
