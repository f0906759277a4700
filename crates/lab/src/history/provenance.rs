//! What made stored results, and what of them has been lost.

use serde::{Deserialize, Serialize};

use rbmscope_core::kernel::Isa;
use rbmscope_core::train::{ARITHMETIC, Snapshot};

/// The program and the processor that trained.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Build {
    #[serde(default = "first_arithmetic")]
    pub arithmetic: u32,
    pub version: String,
    pub instruction_set: String,
}

fn first_arithmetic() -> u32 {
    1
}

impl Build {
    pub fn this() -> Self {
        Self {
            arithmetic: ARITHMETIC,
            version: env!("CARGO_PKG_VERSION").to_owned(),
            instruction_set: Isa::best().name().to_owned(),
        }
    }

    /// Whether both make the same model of an experiment. Only in the first arithmetic did the processor matter.
    pub fn trains_like(&self, other: &Self) -> bool {
        (self.arithmetic, &self.version) == (other.arithmetic, &other.version)
            && (self.arithmetic > first_arithmetic()
                || self.instruction_set == other.instruction_set)
    }
}

impl std::fmt::Display for Build {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            out,
            "rbmscope {} with {}",
            self.version, self.instruction_set
        )?;
        if self.arithmetic != ARITHMETIC {
            write!(
                out,
                " and version {} of the training arithmetic",
                self.arithmetic
            )?;
        }
        Ok(())
    }
}

/// Where a snapshot stands in its run. Places sort in the order of time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Place {
    pub rows: u64,
    pub steps_applied: usize,
}

impl Place {
    pub fn of(snapshot: &Snapshot) -> Self {
        Self {
            rows: snapshot.rows,
            steps_applied: snapshot.steps_applied,
        }
    }
}

/// The parts of a stored run that were missing or damaged.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MissingParts {
    pub moments: Vec<Place>,
    /// Until this checkpoint is made again the run cannot train, and its latest snapshot is at most a model.
    pub latest: Option<Place>,
    /// Whether measurements are missing.
    pub values: bool,
    /// The rows of the estimates that were refined by hand.
    pub refined: Vec<u64>,
}

impl MissingParts {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}
