//! Writes a run folder. A save that fails or is killed leaves the one before it whole.

use std::collections::HashMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use super::experiment_file::Portable;
use super::manifest::{self, Manifest, RunEntry, experiment_checksum};
use super::staging::{Staging, TEMPORARY_PREFIX, write_whole};
use super::{At, Shard, StoreError, metrics_file, model_file};
use crate::history::{Points, Record, RunKey, Status};
use crate::train::Snapshot;

pub(super) const EXPERIMENT: &str = "experiment.toml";
pub(super) const METRICS: &str = "metrics.csv";
pub(super) const ESTIMATES: &str = "estimates.csv";
pub(super) const HISTORY: &str = "history";
pub(super) const MODEL: &str = "model.npz";
const LOCK: &str = ".lock";

/// The names of the checkpoints that are on disk, by run and by their address in memory.
pub(super) type OnDisk = HashMap<(RunKey, usize), (Weak<Snapshot>, String)>;

pub struct RunFolder {
    pub(super) root: PathBuf,
    pub(super) manifest: Manifest,
    pub(super) on_disk: OnDisk,
    /// Taken at the first save, and held so that no other program saves here meanwhile.
    pub(super) lock: Option<File>,
}

impl RunFolder {
    pub fn holds_results(folder: &Path) -> bool {
        [manifest::FILE, METRICS, EXPERIMENT].iter().any(|file| folder.join(file).exists())
    }

    pub fn is_run_folder(folder: &Path) -> bool {
        [manifest::FILE, METRICS].iter().any(|file| folder.join(file).exists())
    }

    /// Claims a folder that holds no results.
    pub fn create(root: &Path, record: &Record) -> Result<Self, StoreError> {
        Self::create_for(root, record, None)
    }

    pub(super) fn create_for(root: &Path, record: &Record, shard: Option<Shard>) -> Result<Self, StoreError> {
        if Self::holds_results(root) {
            return Err(StoreError::new(
                root,
                "this folder already holds an experiment or its results; choose another, or continue it with --resume",
            ));
        }
        std::fs::create_dir_all(root).at(root)?;
        let (root, manifest) = (std::path::absolute(root).at(root)?, Manifest { shard, ..Manifest::new(record) });
        let lock = Some(lock(&root)?);
        write_whole(&root.join(manifest::FILE), |output| Ok(serde_json::to_writer_pretty(output, &manifest)?))?;
        Ok(Self { root, manifest, on_disk: HashMap::new(), lock })
    }

    pub fn path(&self) -> &Path {
        &self.root
    }

    /// Writes what is new since the last save. The record must come from `Runner::capture`.
    pub fn save(&mut self, record: &Record) -> Result<(), StoreError> {
        if Manifest::read(&self.root)?.saves != self.manifest.saves {
            return Err(StoreError::new(
                &self.root,
                "another program has saved to this folder since it was opened; save to a new one",
            ));
        }
        if self.lock.is_none() {
            self.lock = Some(lock(&self.root)?);
        }
        let (mut staging, mut on_disk) = (Staging::default(), OnDisk::new());
        let mut manifest = Manifest {
            saves: self.manifest.saves + 1,
            experiment_checksum: experiment_checksum(record),
            runs: Vec::new(),
            ..self.manifest.clone()
        };
        let earlier: HashMap<(&str, u64), &RunEntry> =
            self.manifest.runs.iter().map(|entry| ((entry.arm.as_str(), entry.seed), entry)).collect();
        for (index, run) in
            record.runs.iter().enumerate().filter(|(_, run)| {
                run.latest.is_some() || !matches!(run.status, Status::Unfinished | Status::Elsewhere)
            })
        {
            let earlier = earlier.get(&(record.key(index).arm.as_str(), record.key(index).seed)).copied();
            let mut entry = self.stage_run(record, index, earlier, &mut staging, &mut on_disk)?;
            if run.status == Status::Finished && run.latest.is_none() {
                // Its last snapshot was released from memory once it was saved.
                entry.latest = earlier.and_then(|earlier| earlier.latest.clone());
            }
            manifest.runs.push(entry);
        }
        Portable::new(&record.experiment, &record.inputs, "inputs").stage(
            &self.root.join(EXPERIMENT),
            false,
            &mut staging,
        )?;
        staging.add(&self.root.join(METRICS), |output| metrics_file::write(output, record, |run| &run.points))?;
        if manifest.runs.iter().any(|entry| entry.values[1] > 0) || self.root.join(ESTIMATES).exists() {
            staging
                .add(&self.root.join(ESTIMATES), |output| metrics_file::write(output, record, |run| &run.refined))?;
        }
        staging.add(&self.root.join(manifest::FILE), |output| Ok(serde_json::to_writer_pretty(output, &manifest)?))?;
        staging.commit()?;
        let earlier = std::mem::replace(&mut self.manifest, manifest);
        self.on_disk = on_disk;
        self.sweep(&earlier);
        Ok(())
    }

    fn stage_run(
        &self,
        record: &Record,
        index: usize,
        earlier: Option<&RunEntry>,
        staging: &mut Staging,
        on_disk: &mut OnDisk,
    ) -> Result<RunEntry, StoreError> {
        let (run, key) = (&record.runs[index], record.key(index));
        let doubts = |points: &Points| points.iter().filter_map(|(rows, values)| Some((rows, values.doubt?))).collect();
        let mut entry = RunEntry {
            arm: key.arm.clone(),
            seed: key.seed,
            rows: run.rows,
            status: run.status.clone(),
            latest: None,
            moments: Vec::new(),
            pending: Vec::new(),
            values: [run.points.count_values(), run.refined.count_values()],
            doubts: [doubts(&run.points), doubts(&run.refined)],
        };
        let (folder, history) = (entry.folder(&self.root), entry.folder(&self.root).join(HISTORY));
        let mut name_of = |snapshot: &Arc<Snapshot>| -> Result<String, StoreError> {
            let place = (key.clone(), Arc::as_ptr(snapshot).addr());
            let known =
                on_disk.get(&place).or(self.on_disk.get(&place).filter(|(_, name)| history.join(name).exists()));
            let name = match known {
                Some((_, name)) => name.clone(),
                None => {
                    let name = format!("{}-{}-{}.npz", snapshot.rows, snapshot.steps_applied, self.manifest.saves);
                    std::fs::create_dir_all(&history).at(&history)?;
                    staging.add(&history.join(&name), |output| model_file::write(output, snapshot, true))?;
                    name
                }
            };
            // The weak pointer keeps the address from being used again.
            on_disk.insert(place, (Arc::downgrade(snapshot), name.clone()));
            Ok(name)
        };
        entry.moments = run.moments.iter().map(&mut name_of).collect::<Result<_, _>>()?;
        entry.pending = run
            .pending
            .iter()
            .map(|pending| Ok((name_of(&pending.snapshot)?, pending.wanted)))
            .collect::<Result<_, StoreError>>()?;
        entry.latest = run.latest.as_ref().map(name_of).transpose()?;
        if let Some(latest) = &run.latest
            && (earlier.is_none_or(|earlier| earlier.latest != entry.latest) || !folder.join(MODEL).exists())
        {
            staging.add(&folder.join(MODEL), |output| model_file::write(output, latest, false))?;
        }
        Ok(entry)
    }

    /// Removes the files that earlier saves wrote and this one does not name. What stays behind only takes room.
    fn sweep(&self, earlier: &Manifest) {
        let remove_in = |folder: &Path, unwanted: &dyn Fn(&str) -> bool| {
            for file in folder.read_dir().into_iter().flatten().flatten() {
                let name = file.file_name().to_string_lossy().into_owned();
                if name.starts_with(TEMPORARY_PREFIX) || unwanted(&name) {
                    std::fs::remove_file(file.path()).ok();
                }
            }
        };
        let now: HashMap<PathBuf, &RunEntry> =
            self.manifest.runs.iter().map(|entry| (entry.folder(&self.root), entry)).collect();
        let before: HashMap<PathBuf, &RunEntry> =
            earlier.runs.iter().map(|entry| (entry.folder(&self.root), entry)).collect();
        for folder in now.keys().chain(before.keys()).filter(|folder| now.get(*folder) != before.get(*folder)) {
            let entry = now.get(folder);
            remove_in(&folder.join(HISTORY), &|name| {
                name.ends_with(".npz") && entry.is_none_or(|entry| entry.files().all(|file| file != name))
            });
            remove_in(folder, &|name| name == MODEL && entry.is_none_or(|entry| entry.latest.is_none()));
            for emptied in folder.join(HISTORY).ancestors().take(3) {
                std::fs::remove_dir(emptied).ok();
            }
        }
        remove_in(&self.root, &|_| false);
    }
}

pub(super) fn lock(root: &Path) -> Result<File, StoreError> {
    let file = File::options().create(true).append(true).open(root.join(LOCK)).at(root)?;
    match file.try_lock() {
        Err(std::fs::TryLockError::WouldBlock) => {
            Err(StoreError::new(root, "another rbmscope is writing to this folder"))
        }
        // Some network file systems have no locks.
        Ok(()) | Err(std::fs::TryLockError::Error(_)) => Ok(file),
    }
}
