//! Writes a run folder. A save that fails or is killed leaves the last complete save in place.

use std::collections::{HashMap, HashSet};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use rbmscope_core::train::Snapshot;
use rbmscope_platform::fs::{self, File};

use super::layout::{
    self, DATA, ESTIMATES, EXPERIMENT, HISTORY, INPUTS, LOCK, MANIFEST, MANIFEST_COPY, METRICS,
    MODEL,
};
use super::manifest::{FORMAT, Manifest, RunEntry};
use super::transaction::Transaction;
use super::{checksum, metrics_file, moved_data};
use crate::history::{Place, Points, Record, RunKey, RunRecord, Status};
use crate::store::experiment_file::Portable;
use crate::store::own_data::OwnData;
use crate::store::staging::TEMPORARY_PREFIX;
use crate::store::{At, Shard, StoreError, disk, model_file, protection, recovery, unpacked};

const ADVICE_ON_A_USED_FOLDER: &str = "choose another, or continue it with --resume";

/// The names of the checkpoints that are on disk, by run and by their address in memory. The weak pointer keeps
/// the address from being used again.
pub type OnDisk = HashMap<(RunKey, usize), (Weak<Snapshot>, String)>;

pub struct RunFolder {
    pub root: PathBuf,
    pub manifest: Manifest,
    pub on_disk: OnDisk,
    /// Files that do not hold what the manifest says, and that the next save writes again.
    pub outdated: HashSet<PathBuf>,
    /// The run subfolders that may hold files which are no longer needed.
    pub untidy: HashSet<PathBuf>,
    /// Held from the first save on, so that no other program saves here meanwhile.
    pub lock: Option<File>,
}

impl RunFolder {
    pub fn holds_results(folder: &Path) -> bool {
        layout::TOP_FILES
            .iter()
            .any(|file| fs::exists(folder.join(file)))
    }

    pub fn is_run_folder(folder: &Path) -> bool {
        [MANIFEST, MANIFEST_COPY, METRICS]
            .iter()
            .any(|file| fs::exists(folder.join(file)))
    }

    /// Refuses a folder that holds results, as `create` would.
    pub fn check_unused(root: &Path) -> Result<(), StoreError> {
        check_unused(root, ADVICE_ON_A_USED_FOLDER)
    }

    /// Claims a folder that holds no results.
    pub fn create(root: &Path, record: &Record) -> Result<Self, StoreError> {
        Self::create_for(root, record, None)
    }

    pub fn create_for(
        root: &Path,
        record: &Record,
        shard: Option<Shard>,
    ) -> Result<Self, StoreError> {
        check_whole(root, record)?;
        let lock = claim(root, ADVICE_ON_A_USED_FOLDER)?;
        protection::protect_from_saves(root, &record.experiment)?;
        let portable = Portable::new(&record.experiment, &record.inputs, INPUTS);
        let mut folder = Self::of(root, Manifest::new(record, &portable.experiment, shard))?;
        folder.lock = Some(lock);
        Ok(folder)
    }

    pub fn of(root: &Path, manifest: Manifest) -> Result<Self, StoreError> {
        Ok(Self {
            root: fs::absolute(root).at(root)?,
            manifest,
            on_disk: OnDisk::new(),
            outdated: HashSet::new(),
            untidy: HashSet::new(),
            lock: None,
        })
    }

    pub fn path(&self) -> &Path {
        &self.root
    }

    /// Whether a save would repair a file, even if there are no new results.
    pub fn is_outdated(&self) -> bool {
        !self.outdated.is_empty()
    }

    /// Writes what is new since the last save. The record must come from `Runner::capture`.
    pub fn save(&mut self, record: &Record) -> Result<(), StoreError> {
        check_whole(&self.root, record)?;
        self.check_alone()?;
        let root = self.root.clone();
        // A recovery copy does not copy unpacked data: the data outlasts it anyway, and it is written too often.
        let is_lasting = !recovery::home().is_some_and(|home| root.starts_with(home));
        let needs_copy = |path: &Path| is_lasting && unpacked::is_unpacked(path);
        let own_data = OwnData::of(&record.experiment, DATA, needs_copy);
        let portable = Portable::new(&own_data.experiment, &record.inputs, INPUTS);
        let text = portable.experiment.to_string();
        let mut save = Save {
            folder: self,
            files: Transaction::new(&root, self.manifest.saves + 1),
            on_disk: OnDisk::new(),
            models: Vec::new(),
        };
        let runs = save.runs(record)?;
        let Save {
            mut files,
            on_disk,
            models,
            ..
        } = save;

        for (name, (written, attachment)) in &portable.attachments {
            let copy = root.join(name);
            // A copy that the last save did not list may be an incomplete leftover of a killed save.
            let is_named = self
                .manifest
                .experiment
                .as_ref()
                .map_or(self.manifest.saves > 0, |text| text.contains(written));
            if !is_named || !fs::exists(&copy) || self.outdated.contains(&copy) {
                files.add(&copy, |output| attachment.write(output))?;
            }
        }
        // Data copies that the last save did not list may be incomplete leftovers of a killed save.
        let has_copies = self
            .manifest
            .experiment
            .as_ref()
            .is_some_and(|text| text.contains(DATA));
        for (name, source) in own_data.files()? {
            let copy = root.join(name);
            if !has_copies || !fs::exists(&copy) {
                files.add(&copy, disk::copy_of(&source))?;
            }
        }
        files.replace(&root.join(EXPERIMENT), |output| {
            Ok(output.write_all(text.as_bytes())?)
        })?;
        let mut table = |name: &str, points: fn(&RunRecord) -> &Points| {
            let runs = record
                .runs
                .iter()
                .enumerate()
                .map(|(index, run)| (record.key(index), points(run)));
            files.replace(&root.join(name), |output| {
                metrics_file::write(output, runs.collect(), record.inputs.data.rows_per_epoch)
            })
        };
        table(METRICS, |run| &run.points)?;
        if runs.iter().any(|entry| entry.values[1] > 0) || fs::exists(root.join(ESTIMATES)) {
            table(ESTIMATES, |run| &run.refined)?;
        }
        let manifest = Manifest {
            format: FORMAT,
            saves: self.manifest.saves + 1,
            experiment_checksum: checksum::of_experiment(&portable.experiment),
            experiment: Some(text),
            bookmark: record.bookmark.clone(),
            view_work: record.view_work.clone(),
            data_paths: moved_data::relative_paths(&root, &portable.experiment),
            data: Some(record.inputs.data.outline()),
            runs,
            ..self.manifest.clone()
        };
        let committed = files.commit(&manifest)?;

        self.take_up(manifest);
        self.on_disk = on_disk;
        self.outdated = models.into_iter().collect();
        committed.finish().map_err(|error| {
            StoreError::Folder(format!(
                "the results are saved, but a file still shows the save before ({error})"
            ))
        })?;
        self.outdated.clear();
        self.sweep();
        Ok(())
    }

    pub fn check_alone(&mut self) -> Result<(), StoreError> {
        if self.lock.is_none() {
            self.lock = Some(lock(&self.root)?);
        }
        if Manifest::read(&self.root).is_ok_and(|present| present.saves > self.manifest.saves) {
            let cause =
                "another program has saved to this folder since it was opened; save to a new one";
            return Err(StoreError::new(&self.root, cause));
        }
        Ok(())
    }

    fn take_up(&mut self, manifest: Manifest) {
        let earlier = std::mem::replace(&mut self.manifest, manifest);
        let before = entries_by_folder(&earlier, &self.root);
        let now = entries_by_folder(&self.manifest, &self.root);
        let altered = now
            .keys()
            .chain(before.keys())
            .filter(|folder| now.get(*folder) != before.get(*folder));
        self.untidy.extend(altered.cloned());
    }

    /// Removes the files that earlier saves wrote and this one does not name.
    fn sweep(&mut self) {
        let entries = entries_by_folder(&self.manifest, &self.root);
        for folder in self.untidy.drain() {
            let entry = entries.get(&folder);
            let named: HashSet<&str> = entry
                .iter()
                .flat_map(|entry| entry.files())
                .map(String::as_str)
                .collect();
            let has_model =
                entry.is_some_and(|entry| entry.latest.is_some() || entry.lost.latest.is_some());
            // Keep checkpoints that are marked as lost: a file that could not be read may still be intact.
            let is_lost = |place: Place| {
                entry.is_some_and(|of| {
                    of.lost.latest == Some(place) || of.lost.moments.contains(&place)
                })
            };
            let is_unused =
                |name: &str| layout::checkpoint_place(name).is_some_and(|place| !is_lost(place));
            remove_in(&folder.join(HISTORY), |name| {
                !named.contains(name) && is_unused(name)
            });
            remove_in(&folder, |name| name == MODEL && !has_model);
            for emptied in folder.join(HISTORY).ancestors().take(3) {
                fs::remove_dir(emptied).ok();
            }
        }
        remove_in(&self.root, |_| false);
    }
}

/// The part of a save that writes the runs' checkpoints and models.
struct Save<'a, 'root> {
    folder: &'a RunFolder,
    files: Transaction<'root>,
    on_disk: OnDisk,
    /// The `model.npz` files that this save replaces.
    models: Vec<PathBuf>,
}

impl Save<'_, '_> {
    fn runs(&mut self, record: &Record) -> Result<Vec<RunEntry>, StoreError> {
        let earlier: HashMap<RunKey, &RunEntry> = self
            .folder
            .manifest
            .runs
            .iter()
            .map(|entry| (entry.key(), entry))
            .collect();
        let mut entries = Vec::new();
        for (index, run) in record.runs.iter().enumerate() {
            let is_waiting = matches!(run.status, Status::Unfinished | Status::Elsewhere);
            if run.latest.is_some() || !is_waiting || !run.lost.is_empty() {
                let key = record.key(index);
                entries.push(self.run(&key, run, earlier.get(&key).copied())?);
            }
        }
        Ok(entries)
    }

    fn run(
        &mut self,
        key: &RunKey,
        run: &RunRecord,
        earlier: Option<&RunEntry>,
    ) -> Result<RunEntry, StoreError> {
        let earlier_latest = earlier.and_then(|earlier| earlier.latest.clone());
        let latest = match &run.latest {
            // The substitute for a lost checkpoint holds only the model, so it is not saved as a checkpoint.
            _ if run.lost.latest.is_some() => None,
            Some(latest) => Some(self.checkpoint(key, latest)?),
            // The snapshot was released from memory once it was saved.
            None if run.status == Status::Finished => earlier_latest.clone(),
            None => None,
        };
        let model = layout::run_folder(&self.folder.root, &key.arm, key.seed).join(MODEL);
        if let Some(snapshot) = &run.latest
            && (latest != earlier_latest
                || !fs::exists(&model)
                || self.folder.outdated.contains(&model))
        {
            self.files
                .replace(&model, |output| model_file::write(output, snapshot, false))?;
            self.models.push(model);
        }
        let moments = run
            .moments
            .iter()
            .map(|moment| self.checkpoint(key, moment))
            .collect::<Result<_, _>>()?;
        let pending = run
            .pending
            .iter()
            .map(|due| Ok((self.checkpoint(key, &due.snapshot)?, due.wanted)));
        let tables = [&run.points, &run.refined];
        Ok(RunEntry {
            arm: key.arm.clone(),
            seed: key.seed,
            rows: run.rows,
            status: run.status.clone(),
            latest,
            moments,
            pending: pending.collect::<Result<_, StoreError>>()?,
            values: tables.map(Points::count_values),
            checksums: Some(tables.map(metrics_file::checksum)),
            doubts: tables.map(|points| {
                points
                    .iter()
                    .filter_map(|(rows, of)| Some((rows, of.doubt?)))
                    .collect()
            }),
            refined: run.refined.iter().map(|(rows, _)| rows).collect(),
            lost: run.lost.clone(),
            times: run.times.clone(),
        })
    }

    /// Writes a snapshot unless it is on disk, and returns its name.
    fn checkpoint(&mut self, key: &RunKey, snapshot: &Arc<Snapshot>) -> Result<String, StoreError> {
        let history = layout::run_folder(&self.folder.root, &key.arm, key.seed).join(HISTORY);
        let address = (key.clone(), Arc::as_ptr(snapshot).addr());
        let from_before = || {
            self.folder
                .on_disk
                .get(&address)
                .filter(|(_, name)| fs::exists(history.join(name)))
        };
        let name = match self.on_disk.get(&address).or_else(from_before) {
            Some((_, name)) => name.clone(),
            None => {
                let name =
                    layout::checkpoint_name(Place::of(snapshot), self.folder.manifest.saves + 1);
                self.files.add(&history.join(&name), |output| {
                    model_file::write(output, snapshot, true)
                })?;
                name
            }
        };
        self.on_disk
            .insert(address, (Arc::downgrade(snapshot), name.clone()));
        Ok(name)
    }
}

pub fn check_whole(root: &Path, record: &Record) -> Result<(), StoreError> {
    match &record.inputs.missing {
        Some(cause) => Err(StoreError::new(
            root,
            format!("these results cannot be saved while {cause}"),
        )),
        None => Ok(()),
    }
}

fn entries_by_folder<'a>(manifest: &'a Manifest, root: &Path) -> HashMap<PathBuf, &'a RunEntry> {
    manifest
        .runs
        .iter()
        .map(|entry| (entry.folder(root), entry))
        .collect()
}

/// Removes the unwanted files in a folder, and all temporary files.
fn remove_in(folder: &Path, is_unwanted: impl Fn(&str) -> bool) {
    for file in fs::entries(folder).unwrap_or_default() {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        if name.starts_with(TEMPORARY_PREFIX) || is_unwanted(&name) {
            disk::remove(&file);
        }
    }
}

fn check_unused(root: &Path, advice: &str) -> Result<(), StoreError> {
    if RunFolder::holds_results(root) {
        return Err(StoreError::new(
            root,
            format!("this folder already holds an experiment or its results; {advice}"),
        ));
    }
    Ok(())
}

pub const IN_USE: &str = "another rbmscope is writing to this folder";

/// Makes and locks a folder that must hold no results.
pub fn claim(root: &Path, advice: &str) -> Result<File, StoreError> {
    check_unused(root, advice)?;
    disk::create_folder(root)?;
    disk::sync_folder(disk::folder_of(root))?;
    lock(root)
}

pub fn lock(root: &Path) -> Result<File, StoreError> {
    let lock = fs::lock(&root.join(LOCK)).at(root)?;
    lock.ok_or(IN_USE).at(root)
}
