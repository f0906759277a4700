//! Joins the shards of one experiment into the folder that a single run would have written. It needs no data.

use std::collections::HashMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use super::folder::{ESTIMATES, EXPERIMENT, HISTORY, METRICS, MODEL, lock};
use super::manifest::{self, Manifest, RunEntry};
use super::staging::Staging;
use super::{At, RunFolder, Shard, StoreError, metrics_file, read_experiment, read_text};
use crate::experiment::Experiment;
use crate::history::Status;

const MOST_TABLE_BYTES: u64 = 16 << 30;

pub struct Merged {
    pub runs: usize,
    /// The different builds that made the shards.
    pub builds: Vec<String>,
}

struct Part<'a> {
    root: &'a Path,
    manifest: Manifest,
    shard: Shard,
}

pub fn merge(folders: &[PathBuf], out: &Path) -> Result<Merged, StoreError> {
    let parts = folders.iter().map(|root| Part::read(root)).collect::<Result<Vec<Part<'_>>, _>>()?;
    let first = parts.first().ok_or("there are no shards to join").at(out)?;
    check_belonging(&parts)?;
    let experiment = read_experiment(&first.root.join(EXPERIMENT))?;
    let runs = finished_runs(&parts, &experiment)?;
    let tables = [join_tables(&parts, &runs, &experiment, 0)?, join_tables(&parts, &runs, &experiment, 1)?];
    let mut copies = vec![(first.root.join(EXPERIMENT), out.join(EXPERIMENT))];
    for input in first.root.join("inputs").read_dir().into_iter().flatten().flatten() {
        copies.push((input.path(), out.join("inputs").join(input.file_name())));
    }
    for (part, entry) in &runs {
        let mut files: Vec<PathBuf> = entry
            .files()
            .map(|name| Path::new(HISTORY).join(Path::new(name).file_name().unwrap_or_default()))
            .collect();
        files.extend(entry.latest.as_ref().map(|_| MODEL.into()));
        files.sort();
        files.dedup();
        copies.extend(files.iter().map(|file| (entry.folder(part.root).join(file), entry.folder(out).join(file))));
    }
    copies.iter().try_for_each(|(from, _)| from.metadata().map(drop).at(from))?;

    if RunFolder::holds_results(out) {
        return Err(StoreError::new(out, "this folder already holds an experiment or its results; choose another"));
    }
    std::fs::create_dir_all(out).at(out)?;
    let (_lock, mut staging) = (lock(out)?, Staging::default());
    for (from, to) in &copies {
        std::fs::create_dir_all(to.parent().unwrap_or(out)).at(to)?;
        let mut file = std::fs::File::open(from).at(from)?;
        staging.add(to, |output| Ok(std::io::copy(&mut file, output).map(drop)?))?;
    }
    for (name, rows) in
        [METRICS, ESTIMATES].into_iter().zip(&tables).filter(|(name, rows)| *name == METRICS || !rows.is_empty())
    {
        staging.add(&out.join(name), |output| Ok(write!(output, "{}\n{rows}", metrics_file::HEADER)?))?;
    }
    let manifest = Manifest {
        shard: None,
        saves: parts.iter().map(|part| part.manifest.saves).max().unwrap_or(0),
        runs: runs.iter().map(|(_, entry)| (*entry).clone()).collect(),
        ..first.manifest.clone()
    };
    staging.add(&out.join(manifest::FILE), |output| Ok(serde_json::to_writer_pretty(output, &manifest)?))?;
    staging.commit()?;
    let builds: std::collections::BTreeSet<String> = parts.iter().map(|part| part.manifest.build()).collect();
    Ok(Merged { runs: runs.len(), builds: builds.into_iter().collect() })
}

impl<'a> Part<'a> {
    fn read(root: &'a Path) -> Result<Self, StoreError> {
        if !RunFolder::is_run_folder(root) {
            return Err(StoreError::new(
                root,
                if root.exists() { "this is not a run folder" } else { "there is no such folder" },
            ));
        }
        let manifest = Manifest::read(root)?;
        let shard = manifest.shard.unwrap_or(Shard { index: 0, count: 1 });
        let shard = shard.to_string().parse().at(&root.join(manifest::FILE))?;
        Ok(Self { root, manifest, shard })
    }
}

/// One experiment on the same data, and every shard of it once.
fn check_belonging(parts: &[Part<'_>]) -> Result<(), StoreError> {
    let (first, mut seen) = (&parts[0], HashMap::new());
    let other = first.root.display();
    for Part { root, manifest, shard } in parts {
        let cause = if manifest.experiment_checksum != first.manifest.experiment_checksum {
            format!("it belongs to another experiment than {other}")
        } else if manifest.data_checksum != first.manifest.data_checksum {
            format!("it belongs to another experiment than {other}: their data differs")
        } else if shard.count != first.shard.count {
            format!("it is shard {shard} and {other} is shard {}, so they overlap or leave gaps", first.shard)
        } else if let Some(twin) = seen.insert(shard.index, root) {
            format!("it overlaps {}: both are shard {shard}", twin.display())
        } else {
            continue;
        };
        return Err(StoreError::new(root, cause));
    }
    let missing = (0..first.shard.count).filter(|index| !seen.contains_key(index));
    match &missing.map(|index| Shard { index, ..first.shard }.to_string()).collect::<Vec<String>>()[..] {
        [] => Ok(()),
        [one] => Err(StoreError(format!("shard {one} is missing"))),
        several => Err(StoreError(format!("shards {} are missing", several.join(", ")))),
    }
}

/// Arm by arm, then seed by seed.
fn finished_runs<'a>(
    parts: &'a [Part<'a>],
    experiment: &Experiment,
) -> Result<Vec<(&'a Part<'a>, &'a RunEntry)>, StoreError> {
    let mut found = HashMap::new();
    for part in parts {
        for entry in &part.manifest.runs {
            if let Some((twin, _)) = found.insert((entry.arm.as_str(), entry.seed), (part, entry)) {
                let twin: &Part<'_> = twin;
                let cause =
                    format!("it overlaps {}: both hold `{}`, seed {}", twin.root.display(), entry.arm, entry.seed);
                return Err(StoreError::new(part.root, cause));
            }
        }
    }
    let keys = experiment.arms.iter().flat_map(|arm| experiment.seeds.iter().map(|&seed| (arm.id.as_str(), seed)));
    let (mut runs, mut unfinished) = (Vec::new(), std::collections::BTreeSet::new());
    for (run, key) in keys.enumerate() {
        match found.remove(&key).filter(|(_, entry)| entry.status != Status::Unfinished && entry.pending.is_empty()) {
            Some(finished) => runs.push(finished),
            None => _ = unfinished.insert(run % parts.len()),
        }
    }
    let behind = parts.iter().filter(|part| unfinished.contains(&part.shard.index));
    let behind: Vec<String> = behind.map(|part| format!("{} (shard {})", part.root.display(), part.shard)).collect();
    if !behind.is_empty() {
        return Err(StoreError(format!(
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

/// The rows of `metrics.csv` or, for `kind` 1, of `estimates.csv`, copied as text so that no digit changes.
fn join_tables(
    parts: &[Part<'_>],
    runs: &[(&Part<'_>, &RunEntry)],
    experiment: &Experiment,
    kind: usize,
) -> Result<String, StoreError> {
    let mut of_run = HashMap::<(usize, String), String>::new();
    let path = |part: &Part<'_>| part.root.join([METRICS, ESTIMATES][kind]);
    for part in parts.iter().filter(|part| part.manifest.runs.iter().any(|entry| entry.values[kind] > 0)) {
        let text = read_text(&path(part), MOST_TABLE_BYTES)?;
        if !text.ends_with('\n') {
            return Err(StoreError::new(&path(part), "the file is cut off"));
        }
        for line in text.lines().skip(1) {
            let key = line.match_indices(',').nth(1).map_or(line, |(at, _)| &line[..at]);
            of_run.entry((part.shard.index, key.to_owned())).or_default().extend([line, "\n"]);
        }
    }
    let (mut runs, mut table) = (runs.to_vec(), String::new());
    runs.chunks_mut(experiment.seeds.len()).for_each(|arm| arm.sort_by_key(|(_, entry)| entry.seed));
    for (part, entry) in runs {
        let rows = of_run.remove(&(part.shard.index, format!("{},{}", entry.arm, entry.seed))).unwrap_or_default();
        if rows.lines().count() != entry.values[kind] {
            let cause =
                format!("it does not hold the {} rows of `{}`, seed {}", entry.values[kind], entry.arm, entry.seed);
            return Err(StoreError::new(&path(part), cause));
        }
        table += &rows;
    }
    Ok(table)
}
