//! Persistent contrastive divergence: the chains go on from where the last batch left them.

use serde::{Deserialize, Serialize};

use super::{Ends, Replicas, SamplingMethod, keep_rows};
use crate::kernel::{BitRows, NamedArrays, StateArray, StateSource};
use crate::train::negative_phase::NegativePhase;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pcd {
    /// `None` before the first batch. A chain with no stored state yet starts at the data.
    chains: Option<BitRows>,
}

impl SamplingMethod for Pcd {
    fn restore(source: &mut dyn StateSource) -> Option<Self> {
        Some(Self {
            chains: Some(source.rows("chains")?),
        })
    }

    fn state(&self) -> NamedArrays<'_> {
        self.chains
            .iter()
            .map(|chains| ("chains", StateArray::Rows(chains)))
            .collect()
    }

    fn sample(&self, phase: &mut NegativePhase<'_>) -> Option<Replicas> {
        if let Some(chains) = &self.chains {
            phase.start_from(chains);
        }
        phase.gibbs_steps();
        None
    }

    fn after_batch(&mut self, parts: &mut dyn Iterator<Item = Ends<'_>>) {
        for part in parts {
            keep_rows(&mut self.chains, part.first, part.chains);
        }
    }

    fn starts(&self) -> Option<&BitRows> {
        self.chains.as_ref()
    }
}
