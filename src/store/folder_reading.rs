//! Reads a run folder back into a record. Nothing here writes.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use super::folder::{ESTIMATES, EXPERIMENT, HISTORY, METRICS, OnDisk};
use super::manifest::{self, Manifest, RunEntry};
use super::{At, RunFolder, Shard, StoreError, load_inputs, metrics_file, read_experiment, read_model};
use crate::history::{Pending, Points, Record, RunKey, RunRecord, Status};
use crate::measure::{Metric, Values};
use crate::train::Snapshot;

impl RunFolder {
    /// `go_on` is told the share read, and may stop the reading.
    pub fn open(root: &Path, go_on: &dyn Fn(f64) -> bool) -> Result<(Self, Record), StoreError> {
        let (manifest, path) = (Manifest::read(root)?, root.join(EXPERIMENT));
        let experiment = read_experiment(&path)?;
        let inputs = load_inputs(&experiment, None, go_on)?;
        let fresh = Record::new(experiment, inputs).at(&path)?;
        if manifest::experiment_checksum(&fresh) != manifest.experiment_checksum {
            return Err(StoreError::new(&path, "its settings are not those that the results beside it were made with"));
        }
        Self::read(root, manifest, fresh, go_on)
    }

    /// Claims a folder for `fresh`'s experiment or a shard of it. With `resume`, it goes on from what the folder holds.
    pub fn begin(root: &Path, fresh: Record, shard: Option<Shard>, resume: bool) -> Result<(Self, Record), StoreError> {
        let (folder, mut record) = if resume && Self::holds_results(root) {
            Self::resume(root, fresh, shard)?
        } else {
            (Self::create_for(root, &fresh, shard)?, fresh)
        };
        shard.into_iter().for_each(|shard| shard.leave_out_others(&mut record));
        Ok((folder, record))
    }

    fn resume(root: &Path, fresh: Record, shard: Option<Shard>) -> Result<(Self, Record), StoreError> {
        let manifest = Manifest::read(root)?;
        if manifest::experiment_checksum(&fresh) != manifest.experiment_checksum {
            return Err(StoreError::new(
                root,
                format!("this folder holds another experiment; its settings are in {EXPERIMENT}"),
            ));
        }
        if manifest.shard != shard {
            let name = |shard: Option<Shard>| {
                shard.map_or("the whole experiment".to_owned(), |shard| format!("shard {shard}"))
            };
            return Err(StoreError::new(
                root,
                format!("this folder holds {}, not {}", name(manifest.shard), name(shard)),
            ));
        }
        if !manifest.runs.is_empty() {
            read_experiment(&root.join(EXPERIMENT))?;
        }
        Self::read(root, manifest, fresh, &|_| true)
    }

    fn read(
        root: &Path,
        manifest: Manifest,
        mut record: Record,
        go_on: &dyn Fn(f64) -> bool,
    ) -> Result<(Self, Record), StoreError> {
        let this_build = Manifest::new(&record);
        if this_build.data_checksum != manifest.data_checksum {
            let source = record.experiment.shared_settings().source;
            return Err(StoreError::new(
                root,
                format!("these results were made with other data than {source} now holds"),
            ));
        }
        record.other_build = (manifest.build() != this_build.build()).then(|| manifest.build());
        let files = [root.join(METRICS), root.join(ESTIMATES)];
        let mut tables = [HashMap::new(), HashMap::new()];
        for (kind, table) in
            tables.iter_mut().enumerate().filter(|(kind, _)| manifest.runs.iter().any(|entry| entry.values[*kind] > 0))
        {
            *table = metrics_file::read(&files[kind], &record.inputs)?;
        }
        let mut on_disk = OnDisk::new();
        for (done, entry) in manifest.runs.iter().enumerate() {
            let key = RunKey { arm: entry.arm.clone(), seed: entry.seed };
            let index = record
                .find(&key)
                .ok_or_else(|| format!("the experiment has no run of `{}` with seed {}", key.arm, key.seed));
            let index = index.at(&root.join(manifest::FILE))?;
            let mut snapshots = HashMap::<&String, Arc<Snapshot>>::new();
            for name in entry.files() {
                if !go_on(done as f64 / manifest.runs.len() as f64) {
                    return Err(StoreError::new(root, "opening was cancelled"));
                }
                if !snapshots.contains_key(name) {
                    let snapshot = Arc::new(checkpoint(&entry.folder(root).join(HISTORY).join(name), &record, index)?);
                    on_disk.insert(
                        (key.clone(), Arc::as_ptr(&snapshot).addr()),
                        (Arc::downgrade(&snapshot), name.clone()),
                    );
                    snapshots.insert(name, snapshot);
                }
            }
            let mut points =
                |kind: usize| committed(tables[kind].remove(&key).unwrap_or_default(), entry, kind).at(&files[kind]);
            let run = RunRecord {
                rows: entry.rows,
                status: entry.status.clone(),
                latest: entry.latest.as_ref().map(|name| snapshots[name].clone()),
                moments: entry.moments.iter().map(|name| snapshots[name].clone()).collect(),
                pending: entry
                    .pending
                    .iter()
                    .map(|(name, wanted)| Pending { snapshot: snapshots[name].clone(), wanted: *wanted })
                    .collect(),
                points: points(0)?,
                refined: points(1)?,
            };
            if run.latest.as_ref().map_or(!matches!(run.status, Status::Stopped(_)), |latest| latest.rows != run.rows) {
                return Err(StoreError::new(
                    &root.join(manifest::FILE),
                    format!("it does not fit the checkpoints of `{}`", key.arm),
                ));
            }
            record.runs[index] = Arc::new(run);
        }
        Ok((Self { root: std::path::absolute(root).at(root)?, manifest, on_disk, lock: None }, record))
    }
}

fn checkpoint(path: &Path, record: &Record, run: usize) -> Result<Snapshot, StoreError> {
    let (mut snapshot, plan) = (read_model(path)?, record.plan_of(run));
    let sizes = (record.inputs.layout(&plan.start), record.inputs.hidden(&plan.start), record.key(run).seed);
    if (snapshot.rbm.layout, snapshot.rbm.hidden(), snapshot.seed) != sizes || snapshot.steps_applied > plan.steps.len()
    {
        return Err(StoreError::new(path, "this checkpoint belongs to another run"));
    }
    snapshot.settings = plan.settings_after(snapshot.steps_applied);
    snapshot.reading = record.inputs.data.reading.clone();
    Ok(snapshot)
}

/// A kill in the middle of a save can leave the table ahead of the manifest; those rows are measured again.
fn committed(table: Points, entry: &RunEntry, kind: usize) -> Result<Points, String> {
    let mut points = Points::default();
    for (rows, values) in table.iter().filter(|(rows, _)| *rows <= entry.rows) {
        let doubt =
            entry.doubts[kind].iter().find(|(at, _)| *at == rows).filter(|_| values.get(Metric::NllReliable).is_some());
        let mut values: Values = *values;
        values.doubt = doubt.map(|(_, doubt)| *doubt);
        points.add(rows, &values);
    }
    if points.count_values() < entry.values[kind] {
        return Err(format!("rows of `{}`, seed {}, are missing", entry.arm, entry.seed));
    }
    Ok(points)
}
