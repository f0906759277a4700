//! Which build made stored results, and which parts of the results have been lost.

use serde::{Deserialize, Serialize};

use rbmscope_core::kernel::Isa;
use rbmscope_core::train::{ARITHMETIC, Snapshot};

/// The program version and the instruction set that a run was trained with.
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

    /// Whether both builds train identical models. The instruction set matters only in version 1 of the arithmetic.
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

/// A snapshot's position in its run. Places sort chronologically.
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
    /// The position of the latest checkpoint, if that is lost. Until it is recomputed the run cannot train, and its
    /// latest snapshot holds at most the model.
    pub latest: Option<Place>,
    /// Whether measurements are missing.
    pub values: bool,
    /// The row counts of the lost estimates that the user had refined.
    pub refined: Vec<u64>,
}

impl MissingParts {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}
