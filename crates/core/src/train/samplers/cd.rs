//! Contrastive divergence: a few Gibbs steps from the data.

use serde::{Deserialize, Serialize};

use super::{Replicas, Sample};
use crate::train::negative_phase::NegativePhase;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cd;

impl Sample for Cd {
    fn sample(&self, phase: &mut NegativePhase<'_>) -> Option<Replicas> {
        phase.gibbs_steps();
        None
    }
}
