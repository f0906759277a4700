//! The names of the files in a run folder.

use std::path::{Path, PathBuf};

use crate::history::Place;

pub const MANIFEST: &str = "run.json";
/// A copy of the manifest, so that the folder still opens if one file is lost.
pub const MANIFEST_COPY: &str = ".run.json";
pub const EXPERIMENT: &str = "experiment.toml";
pub const METRICS: &str = "metrics.csv";
pub const ESTIMATES: &str = "estimates.csv";
pub const INPUTS: &str = "inputs";
/// The folder for copies of data files. Arm ids have no spaces, so this name cannot clash with an arm's folder.
pub const DATA: &str = "own data";
pub const HISTORY: &str = "history";
pub const MODEL: &str = "model.npz";
pub const LOCK: &str = ".lock";

/// The measurements made during training, and the estimates that the user asked for.
pub const TABLES: [&str; 2] = [METRICS, ESTIMATES];
pub const TOP_FILES: [&str; 5] = [MANIFEST, MANIFEST_COPY, EXPERIMENT, METRICS, ESTIMATES];

pub fn run_folder(root: &Path, arm: &str, seed: u64) -> PathBuf {
    root.join(arm).join(format!("seed-{seed}"))
}

/// The name includes the save's number, so a new checkpoint never overwrites one that is in use.
pub fn checkpoint_name(place: Place, saves: u64) -> String {
    format!("{}-{}-{saves}.npz", place.rows, place.steps_applied)
}

pub fn checkpoint_place(name: &str) -> Option<Place> {
    match name
        .strip_suffix(".npz")?
        .split('-')
        .map(str::parse)
        .collect::<Result<Vec<u64>, _>>()
        .ok()?[..]
    {
        [rows, steps, _] => Some(Place {
            rows,
            steps_applied: steps as usize,
        }),
        _ => None,
    }
}

/// If `file` is named like a part of a run folder, returns the root that this run folder would have.
pub fn root_of(file: &Path) -> Option<&Path> {
    let name = |up: usize| {
        Some(
            file.ancestors()
                .nth(up)?
                .file_name()?
                .to_string_lossy()
                .to_lowercase(),
        )
    };
    let is_of_seed = |up: usize| name(up).is_some_and(|name| name.starts_with("seed-"));
    let depth = match (name(1).unwrap_or_default().as_str(), name(0)?.as_str()) {
        (_, name) if TOP_FILES.contains(&name) => 1,
        (INPUTS, name) if name.starts_with("mask-") || name.starts_with("model-") => 2,
        (_, MODEL) if is_of_seed(1) => 3,
        (HISTORY, name) if name.ends_with(".npz") && is_of_seed(2) => 4,
        _ => return None,
    };
    file.ancestors().nth(depth)
}
