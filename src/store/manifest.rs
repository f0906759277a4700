//! `run.json`: what a run folder holds. It is renamed into place last, which commits a save.

use std::path::Path;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::experiment_file::Portable;
use super::{At, Shard, StoreError};
use crate::data::hex;
use crate::experiment::{Overrides, Setting, Settings};
use crate::history::{Record, Status, Wanted};
use crate::kernel::Isa;
use crate::measure::Doubt;

pub(super) const FILE: &str = "run.json";
const FORMAT: u64 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Manifest {
    pub format: u64,
    pub version: String,
    pub instruction_set: String,
    pub data_checksum: String,
    pub experiment_checksum: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    /// Counts the saves, so that a new checkpoint never takes the name of one in use.
    pub saves: u64,
    /// Only the runs that have begun.
    pub runs: Vec<RunEntry>,
}

/// Checkpoints are named as they lie in the run's `history` folder.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct RunEntry {
    pub arm: String,
    pub seed: u64,
    pub rows: u64,
    pub status: Status,
    pub latest: Option<String>,
    pub moments: Vec<String>,
    pub pending: Vec<(String, Wanted)>,
    /// How many rows of `metrics.csv` and of `estimates.csv` are this run's.
    pub values: [usize; 2],
    /// Why estimates in those two files are not reliable, by the rows seen.
    pub doubts: [Vec<(u64, Doubt)>; 2],
}

impl RunEntry {
    pub fn files(&self) -> impl Iterator<Item = &String> {
        self.latest.iter().chain(&self.moments).chain(self.pending.iter().map(|(file, _)| file))
    }

    pub fn folder(&self, root: &Path) -> std::path::PathBuf {
        root.join(&self.arm).join(format!("seed-{}", self.seed))
    }
}

impl Manifest {
    pub fn new(record: &Record) -> Self {
        Self {
            format: FORMAT,
            version: env!("CARGO_PKG_VERSION").to_owned(),
            instruction_set: Isa::best().name().to_owned(),
            data_checksum: record.inputs.data.checksum(),
            experiment_checksum: experiment_checksum(record),
            shard: None,
            saves: 0,
            runs: Vec::new(),
        }
    }

    pub fn read(folder: &Path) -> Result<Self, StoreError> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u64,
        }
        let path = folder.join(FILE);
        let bytes = std::fs::read(&path).at(&path)?;
        let damaged = |error: serde_json::Error| StoreError::new(&path, format!("the file is damaged: {error}"));
        match serde_json::from_slice::<Versioned>(&bytes).map_err(damaged)?.format {
            FORMAT => serde_json::from_slice(&bytes).map_err(damaged),
            other => Err(StoreError::new(
                &path,
                format!("it has format {other}, which needs a newer rbmscope; this one reads format {FORMAT}"),
            )),
        }
    }

    pub fn build(&self) -> String {
        format!("rbmscope {} with {}", self.version, self.instruction_set)
    }
}

/// A checksum of all that results depend on, but the data. Defaults are left out, so that a
/// release with more settings computes the same.
pub(super) fn experiment_checksum(record: &Record) -> String {
    let experiment = Portable::new(&record.experiment, &record.inputs, "inputs").experiment;
    let spell = |overrides: &Overrides| {
        let mut lines: Vec<String> =
            overrides.iter().map(|(setting, value)| format!("{}={value}", setting.key)).collect();
        lines.sort();
        lines.join(";")
    };
    let mut shared = experiment.shared_settings().differences_from(&Settings::default());
    for key in ["data.source", "data.test"] {
        shared.remove(Setting::named(key));
    }
    let mut hash = Sha256::new();
    hash.update(format!("{:?} {}\n", experiment.seeds, spell(&shared)));
    for arm in &experiment.arms {
        let from = arm.from.as_ref().map(|fork| format!("{} {}", fork.arm, fork.epoch)).unwrap_or_default();
        hash.update(format!("arm {} {from} {}\n", arm.id, spell(&arm.overrides)));
    }
    for change in &experiment.changes {
        let (arm, edit) = (change.arm.as_deref().unwrap_or_default(), &change.edit);
        hash.update(format!("change {} {arm} {} {:?} {:?}\n", change.epoch, spell(&edit.set), edit.add, edit.remove));
    }
    hex(&hash.finalize())
}
