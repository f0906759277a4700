//! Why samples may not follow their model.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
pub enum SampleDoubt {
    #[error(
        "the model has a mode that the annealed chains hardly reached, so the samples may leave it out"
    )]
    MissedMode,
    #[error(
        "the samples descend from only about {0} annealed chain{s}, so some kinds of sample may be too common or too rare",
        s = if *.0 == 1 { "" } else { "s" }
    )]
    FewChains(usize),
    #[error("the model's weights or biases are too large for the arithmetic")]
    TooLarge,
}

impl SampleDoubt {
    pub fn sentence(self) -> String {
        format!("Not reliable: {self}.")
    }
}
