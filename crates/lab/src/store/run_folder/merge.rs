//! Joins the shards of one experiment into the folder that a single run would have written. It needs no data.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::Write;
use std::path::{Path, PathBuf};

use rbmscope_platform::fs;

use super::contents::Contents;
use super::layout::{DATA, EXPERIMENT, HISTORY, INPUTS, MANIFEST, MODEL, TABLES};
use super::manifest::{Manifest, RunEntry};
use super::transaction::{self, Transaction};
use super::writing::claim;
use super::{checksum, metrics_file, moved_data};
use crate::experiment::Experiment;
use crate::history::{Build, Points, RunKey, Status};
use crate::store::disk::copy_of;
use crate::store::experiment_file::parse_experiment;
use crate::store::{At, RunFolder, Shard, StoreError, own_data, read_text};

pub struct Merged {
    pub runs: usize,
    /// The builds that made the shards. Builds that train identically are listed once.
    pub builds: Vec<Build>,
}

struct ShardFolder<'a> {
    root: &'a Path,
    manifest: Manifest,
    shard: Shard,
}

/// A shard's contents other than its models, after all its files have been verified.
struct Checked {
    text: String,
    inputs: Vec<PathBuf>,
    tables: HashMap<RunKey, [Points; 2]>,
}

pub fn merge(folders: &[PathBuf], out: &Path) -> Result<Merged, StoreError> {
    let parts = folders
        .iter()
        .map(|root| ShardFolder::read(root))
        .collect::<Result<Vec<ShardFolder<'_>>, _>>()?;
    let first = parts.first().ok_or("there are no shards to join").at(out)?;
    check_belonging(&parts)?;
    let outline = parts
        .iter()
        .find_map(|part| Contents::open(part.root).ok()?.outline());
    let rows_per_epoch = outline.as_ref().map_or(1, |outline| outline.rows);
    let mut whole = first.check(rows_per_epoch)?;
    for part in &parts[1..] {
        whole.tables.extend(part.check(rows_per_epoch)?.tables);
    }
    outline
        .ok_or("every run stopped early, so there is nothing to join")
        .at(out)?;
    let experiment = parse_experiment(&whole.text, &first.root.join(EXPERIMENT))?;
    let runs = finished_runs(&parts, &experiment)?;
    let mut builds: Vec<Build> = parts
        .iter()
        .map(|part| part.manifest.build.clone())
        .collect();
    builds
        .iter_mut()
        .for_each(|build| crate::migrations::arithmetic::update(build, &experiment));
    builds.sort();
    builds.dedup_by(|build, earlier| build.trains_like(earlier));
    let mut manifest = Manifest {
        // The results of an older format are migrated when the folder is read.
        format: parts
            .iter()
            .map(|part| part.manifest.format)
            .fold(first.manifest.format, u64::min),
        // Record the oldest arithmetic, so that the folder never claims to be replayable when a shard is not.
        build: builds.first().unwrap_or(&first.manifest.build).clone(),
        experiment: Some(whole.text.clone()),
        shard: None,
        saves: parts
            .iter()
            .map(|part| part.manifest.saves)
            .max()
            .unwrap_or(0),
        runs: runs.iter().map(|(_, entry)| (*entry).clone()).collect(),
        ..first.manifest.clone()
    };

    let _lock = claim(out, "choose another")?;
    let mut files = Transaction::new(out, manifest.saves);
    let mut own_data = BTreeMap::new();
    own_data::list(&first.root.join(DATA), "", 0, &mut own_data)?;
    for (name, source) in &own_data {
        files.add(&out.join(name), copy_of(source))?;
    }
    // Joining needs no data, so the paths are those that the first shard has stored.
    let mut with_data = experiment.clone();
    with_data.map_paths(|setting, path| {
        let relative = first.manifest.data_paths.get(setting.key.as_str());
        let stored = relative.and_then(|relative| fs::absolute(first.root.join(relative)).ok());
        stored.map_or(path.to_owned(), |stored| {
            stored.to_string_lossy().into_owned()
        })
    });
    manifest.data_paths = moved_data::relative_paths(out, &with_data);
    for input in &whole.inputs {
        files.add(
            &out.join(INPUTS).join(input.file_name().unwrap_or_default()),
            copy_of(input),
        )?;
    }
    for (part, entry) in &runs {
        let (from, to) = (entry.folder(part.root), entry.folder(out));
        for name in entry.files().collect::<BTreeSet<_>>() {
            files.add(
                &to.join(HISTORY).join(name),
                copy_of(&from.join(HISTORY).join(name)),
            )?;
        }
        if entry.latest.is_some() {
            files.replace(
                &to.join(MODEL),
                copy_of(&transaction::current(
                    &from.join(MODEL),
                    part.manifest.saves,
                )),
            )?;
        }
    }
    files.replace(&out.join(EXPERIMENT), |output| {
        Ok(output.write_all(whole.text.as_bytes())?)
    })?;
    for (kind, name) in TABLES.into_iter().enumerate() {
        if kind == 0 || manifest.runs.iter().any(|entry| entry.values[kind] > 0) {
            let table = manifest
                .runs
                .iter()
                .map(|entry| (entry.key(), &whole.tables[&entry.key()][kind]));
            files.replace(&out.join(name), |output| {
                metrics_file::write(output, table.collect(), rows_per_epoch)
            })?;
        }
    }
    files.commit(&manifest)?.finish()?;
    Ok(Merged {
        runs: runs.len(),
        builds,
    })
}

impl<'a> ShardFolder<'a> {
    fn read(root: &'a Path) -> Result<Self, StoreError> {
        if !RunFolder::is_run_folder(root) {
            return Err(StoreError::new(
                root,
                if fs::exists(root) {
                    "this is not a run folder"
                } else {
                    "there is no such folder"
                },
            ));
        }
        let manifest = Manifest::read(root)?;
        let shard = manifest.shard.unwrap_or(Shard { index: 0, count: 1 });
        let shard = shard.to_string().parse().at(&root.join(MANIFEST))?;
        Ok(Self {
            root,
            manifest,
            shard,
        })
    }

    fn check(&self, rows_per_epoch: usize) -> Result<Checked, StoreError> {
        let mut contents = Contents::open(self.root)?;
        let experiment = contents.experiment()?;
        let inputs = contents.copies(&experiment);
        let mut tables = HashMap::new();
        for entry in &self.manifest.runs {
            let run = contents.run(entry, rows_per_epoch, &|_| true)?.run;
            tables.insert(entry.key(), [run.points, run.refined]);
        }
        let faults = contents.faults();
        if !faults.is_empty() {
            let (faults, shard) = (faults.join("; "), self.shard);
            return Err(StoreError::Folder(format!(
                "{faults}. Mend shard {shard} with --resume first"
            )));
        }
        let text = read_text(&contents.current(&self.root.join(EXPERIMENT)), u64::MAX)?;
        Ok(Checked {
            text,
            inputs,
            tables,
        })
    }
}

/// Checks that all shards have the same experiment and data, and that each shard is present exactly once.
fn check_belonging(parts: &[ShardFolder<'_>]) -> Result<(), StoreError> {
    let (first, mut seen) = (&parts[0], HashMap::new());
    let other = first.root.display();
    let experiment = Contents::open(first.root).and_then(|mut contents| contents.experiment());
    for ShardFolder {
        root,
        manifest,
        shard,
    } in parts
    {
        let stored = &manifest.experiment_checksum;
        let is_same = *stored == first.manifest.experiment_checksum
            || experiment
                .as_ref()
                .is_ok_and(|experiment| checksum::matches(experiment, stored));
        let cause = if !is_same {
            format!("it belongs to another experiment than {other}")
        } else if manifest.data_checksum != first.manifest.data_checksum {
            format!("it belongs to another experiment than {other}: their data differs")
        } else if shard.count != first.shard.count {
            format!(
                "it is shard {shard} and {other} is shard {}, so they overlap or leave gaps",
                first.shard
            )
        } else if let Some(twin) = seen.insert(shard.index, root) {
            format!("it overlaps {}: both are shard {shard}", twin.display())
        } else {
            continue;
        };
        return Err(StoreError::new(root, cause));
    }
    let missing = (0..first.shard.count).filter(|index| !seen.contains_key(index));
    match &missing
        .map(|index| {
            Shard {
                index,
                ..first.shard
            }
            .to_string()
        })
        .collect::<Vec<String>>()[..]
    {
        [] => Ok(()),
        [one] => Err(StoreError::Folder(format!("shard {one} is missing"))),
        several => Err(StoreError::Folder(format!(
            "shards {} are missing",
            several.join(", ")
        ))),
    }
}

/// Returns all runs, ordered by arm and then by seed. Fails if any is missing, unfinished or duplicated.
fn finished_runs<'a>(
    parts: &'a [ShardFolder<'a>],
    experiment: &Experiment,
) -> Result<Vec<(&'a ShardFolder<'a>, &'a RunEntry)>, StoreError> {
    let mut found = HashMap::new();
    for part in parts {
        for entry in &part.manifest.runs {
            if let Some((twin, _)) = found.insert((entry.arm.as_str(), entry.seed), (part, entry)) {
                let twin: &ShardFolder<'_> = twin;
                let cause = format!(
                    "it overlaps {}: both hold `{}`, seed {}",
                    twin.root.display(),
                    entry.arm,
                    entry.seed
                );
                return Err(StoreError::new(part.root, cause));
            }
        }
    }
    let keys = experiment
        .arms
        .iter()
        .flat_map(|arm| experiment.seeds.iter().map(|&seed| (arm.id.as_str(), seed)));
    let (mut runs, mut unfinished) = (Vec::new(), BTreeSet::new());
    for (run, key) in keys.enumerate() {
        match found
            .remove(&key)
            .filter(|(_, entry)| entry.status != Status::Unfinished && entry.pending.is_empty())
        {
            Some(finished) => runs.push(finished),
            None => _ = unfinished.insert(run % parts.len()),
        }
    }
    let behind = parts
        .iter()
        .filter(|part| unfinished.contains(&part.shard.index));
    let behind: Vec<String> = behind
        .map(|part| format!("{} (shard {})", part.root.display(), part.shard))
        .collect();
    if !behind.is_empty() {
        return Err(StoreError::Folder(format!(
            "runs are missing or unfinished in {}; continue with --resume",
            behind.join(", ")
        )));
    }
    if !found.is_empty() {
        let cause = "its settings are not those that the results beside it were made with";
        return Err(StoreError::new(&parts[0].root.join(EXPERIMENT), cause));
    }
    Ok(runs)
}
