//! `metrics.csv` and `estimates.csv`: `arm,seed,epoch,metric,value`.

use std::collections::HashMap;
use std::io::Write;
use std::path::Path;

use sha2::{Digest, Sha256};

use crate::history::{Points, RunKey};
use crate::store::disk::{Output, Written};
use crate::store::{StoreError, read_text};
use rbmscope_core::dataset::hex;
use rbmscope_core::measure::{Metric, Values};
use rbmscope_core::settings::{epoch_at, rows_at};

const HEADER: &str = "arm,seed,epoch,metric,value";
const MOST_BYTES: u64 = 16 << 30;

/// One run's epochs, metrics and values.
pub type Rows = Vec<(f64, Metric, f64)>;

/// `runs` must be grouped by arm. Numbers have enough digits to be read back exactly. No field needs quoting.
pub fn write(
    output: &mut Output<'_>,
    mut runs: Vec<(RunKey, &Points)>,
    rows_per_epoch: usize,
) -> Written {
    writeln!(output, "{HEADER}")?;
    for of_arm in runs.chunk_by_mut(|(a, _), (b, _)| a.arm == b.arm) {
        of_arm.sort_by_key(|(key, _)| key.seed);
    }
    for (RunKey { arm, seed }, points) in runs {
        for (rows, values) in points.iter() {
            let epoch = epoch_at(rows, rows_per_epoch);
            for (metric, value) in values.iter() {
                writeln!(output, "{arm},{seed},{epoch},{},{value}", metric.name())?;
            }
        }
    }
    Ok(())
}

/// Reads the intact rows. The caller checks against the manifest whether any are missing.
pub fn read(path: &Path) -> Result<HashMap<RunKey, Rows>, StoreError> {
    let text = read_text(path, MOST_BYTES)?;
    // A last line without a newline may have lost digits.
    let whole_lines = &text[..text.rfind('\n').map_or(0, |end| end + 1)];
    let mut reader = csv::ReaderBuilder::new()
        .flexible(true)
        .from_reader(whole_lines.as_bytes());
    let mut runs = HashMap::<RunKey, Rows>::new();
    for (arm, seed, epoch, metric, value) in reader
        .deserialize::<(String, u64, f64, String, f64)>()
        .flatten()
    {
        if let Some(metric) = Metric::from_name(&metric) {
            runs.entry(RunKey { arm, seed })
                .or_default()
                .push((epoch, metric, value));
        }
    }
    Ok(runs)
}

pub fn to_points(table: &Rows, rows_per_epoch: usize) -> Points {
    let mut points = Points::default();
    for &(epoch, metric, value) in table {
        let mut values = Values::default();
        values.set(metric, value);
        points.add(rows_at(epoch, rows_per_epoch), &values);
    }
    points
}

/// A checksum of one run's rows, to detect a stale or edited file. Stored folders hold it, so it must never change.
pub fn checksum(points: &Points) -> String {
    let mut hash = Sha256::new();
    for (rows, values) in points.iter() {
        let mut values: Vec<(&str, f64)> = values
            .iter()
            .map(|(metric, value)| (metric.name(), value))
            .collect();
        values.sort_by_key(|(name, _)| *name);
        for (name, value) in values {
            hash.update(rows.to_le_bytes());
            hash.update(name);
            // The file does not keep the sign of a NaN.
            hash.update(if value.is_nan() {
                [0xff; 8]
            } else {
                value.to_le_bytes()
            });
        }
    }
    hex(&hash.finalize()[..8])
}
