//! `run.json`: what a run folder holds. Renaming it into place commits a save.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::checksum;
use super::layout::{self, MANIFEST, MANIFEST_COPY};
use crate::experiment::Experiment;
use crate::history::{Build, MeasurementKind, MissingParts, Record, RunKey, Status, Times};
use crate::store::{At, Shard, StoreError};
use rbmscope_core::dataset::Outline;
use rbmscope_core::measure::Doubt;
use rbmscope_data::READING;
use rbmscope_platform::fs;

pub const FORMAT: u64 = 2;

/// The first release wrote none of the fields that have defaults.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Manifest {
    pub format: u64,
    #[serde(flatten)]
    pub build: Build,
    pub data_checksum: String,
    /// The version of the data readers that read the data.
    #[serde(default)]
    pub reading: u32,
    /// Enough to show the results without the data.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub data: Option<Outline>,
    /// The path from this folder to each data file, by the key that names the file.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub data_paths: BTreeMap<String, String>,
    pub experiment_checksum: String,
    /// The text of `experiment.toml`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub experiment: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bookmark: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub view_work: Option<String>,
    pub saves: u64,
    /// Lists only the runs that have begun.
    pub runs: Vec<RunEntry>,
}

/// One run in the manifest. Checkpoints are given by their file names in the run's `history` folder.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunEntry {
    pub arm: String,
    pub seed: u64,
    pub rows: u64,
    pub status: Status,
    pub latest: Option<String>,
    pub moments: Vec<String>,
    pub pending: Vec<(String, MeasurementKind)>,
    /// How many rows of `metrics.csv` and of `estimates.csv` are this run's.
    pub values: [usize; 2],
    /// The checksums of this run's rows in `metrics.csv` and in `estimates.csv`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub checksums: Option<[String; 2]>,
    /// For each of the two tables, why estimates are not reliable, by row count.
    pub doubts: [Vec<(u64, Doubt)>; 2],
    /// The row counts at which `estimates.csv` has estimates.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub refined: Vec<u64>,
    /// The parts that were found damaged before this save, and have yet to be recomputed.
    #[serde(default, skip_serializing_if = "MissingParts::is_empty")]
    pub lost: MissingParts,
    /// Row counts, each with the seconds that training had taken by then.
    #[serde(default, skip_serializing_if = "Times::is_empty")]
    pub times: Times,
}

impl RunEntry {
    pub fn key(&self) -> RunKey {
        RunKey {
            arm: self.arm.clone(),
            seed: self.seed,
        }
    }

    pub fn files(&self) -> impl Iterator<Item = &String> {
        self.latest
            .iter()
            .chain(&self.moments)
            .chain(self.pending.iter().map(|(file, _)| file))
    }

    pub fn folder(&self, root: &Path) -> PathBuf {
        layout::run_folder(root, &self.arm, self.seed)
    }
}

enum Fault {
    Damaged(StoreError),
    Newer(StoreError),
}

impl Manifest {
    /// The manifest of a folder with no runs yet. `portable` is the record's experiment with its inputs named as they
    /// are in the folder.
    pub fn new(record: &Record, portable: &Experiment, shard: Option<Shard>) -> Self {
        Self {
            format: FORMAT,
            build: record.other_build.clone().unwrap_or_else(Build::this),
            data_checksum: record.inputs.data.checksum(),
            reading: READING,
            data: Some(record.inputs.data.outline()),
            data_paths: BTreeMap::new(),
            experiment_checksum: checksum::of_experiment(portable),
            experiment: None,
            shard,
            bookmark: None,
            view_work: None,
            saves: 0,
            runs: Vec::new(),
        }
    }

    pub fn read(root: &Path) -> Result<Self, StoreError> {
        Self::read_or_copy(root).map(|(manifest, _)| manifest)
    }

    /// Reads `run.json`, or else its copy. If the copy was used, also returns the error from `run.json`.
    pub fn read_or_copy(root: &Path) -> Result<(Self, Option<StoreError>), StoreError> {
        match Self::read_file(&root.join(MANIFEST)) {
            Ok(manifest) => Ok((manifest, None)),
            Err(Fault::Newer(error)) => Err(error),
            Err(Fault::Damaged(error)) => match Self::read_file(&root.join(MANIFEST_COPY)) {
                Ok(manifest) => Ok((manifest, Some(error))),
                Err(_) => Err(error.with_advice("Without it the folder cannot be opened, though its models and metrics.csv can be read")),
            },
        }
    }

    fn read_file(path: &Path) -> Result<Self, Fault> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u64,
        }
        let damaged = |error| {
            Fault::Damaged(StoreError::new(
                path,
                format!("the file is damaged ({error})"),
            ))
        };
        let bytes = crate::store::present(path)
            .and_then(|()| fs::read(path).at(path))
            .map_err(Fault::Damaged)?;
        match serde_json::from_slice::<Versioned>(&bytes)
            .map_err(damaged)?
            .format
        {
            1..=FORMAT => serde_json::from_slice(&bytes).map_err(damaged),
            other => Err(Fault::Newer(StoreError::new(
                path,
                format!(
                    "it has format {other}, which needs a newer rbmscope; this one reads formats up to {FORMAT}"
                ),
            ))),
        }
    }
}
