//! Contrastive divergence: a few Gibbs steps from the data.

use serde::{Deserialize, Serialize};

use super::{Replicas, SamplingMethod};
use crate::train::negative_phase::NegativePhase;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cd;

impl SamplingMethod for Cd {
    fn sample(&self, phase: &mut NegativePhase<'_>) -> Option<Replicas> {
        phase.gibbs_steps();
        None
    }
}
