//! Gibbs chains that take one step at a time outside training, with the same samplers as training.

use serde::{Deserialize, Serialize};

use super::negative_phase::NegativePhase;
use super::phase::Timer;
use super::samplers::{Ends, Sampler};
use crate::dataset::Dataset;
use crate::kernel::{BitRows, RandomStream};
use crate::rbm::Gibbs;
use crate::settings::{SamplerName, Settings};

#[derive(Clone, Serialize, Deserialize)]
pub struct Walk {
    sampler: Sampler,
    /// Each chain's visible state.
    pub states: BitRows,
}

impl Walk {
    pub fn new(sampler: SamplerName, starts: BitRows) -> Self {
        Self {
            sampler: Sampler::new(sampler),
            states: starts,
        }
    }

    /// Takes one Gibbs step. Under tempering each chain has `replicas` replicas, which may then swap.
    pub fn step(
        &mut self,
        model: Gibbs<'_>,
        data: &Dataset,
        replicas: usize,
        stream: RandomStream,
    ) {
        let mut chains = model.chains(self.states.len());
        chains.visible.states.copy_from(&self.states);
        let replicas = self.sampler.sample(&mut NegativePhase {
            model,
            chains: &mut chains,
            has_sums: false,
            first: 0,
            settings: &Settings {
                steps: 1,
                replicas,
                ..Settings::default()
            },
            data,
            stream,
            trail: None,
            timer: Timer::default(),
        });
        self.states = chains.visible.states;
        let ends = Ends {
            first: 0,
            chains: &self.states,
            replicas: replicas.as_ref(),
        };
        self.sampler.after_batch(&mut std::iter::once(ends));
    }
}
