//! The Gibbs chains of one part of a batch, as a sampler gets them.

use super::phase::{Phase, Timer};
use crate::kernel::{BitRows, Chains, RandomStream};
use crate::rbm::Gibbs;

/// `h` and then `x̃` of each Gibbs step.
pub type Trail = Vec<(BitRows, BitRows)>;

/// The hidden sums are always those of the chains' visible states.
pub struct NegativePhase<'a> {
    pub(super) model: Gibbs<'a>,
    pub(super) chains: &'a mut Chains,
    /// The place of the first chain in the batch.
    pub(super) first: usize,
    pub(super) steps: usize,
    pub(super) stream: RandomStream,
    pub(super) trail: Option<&'a mut Trail>,
    pub(super) timer: Timer<'a>,
}

impl NegativePhase<'_> {
    /// `rows` has a row for each chain of the whole batch, or fewer.
    pub fn start_from(&mut self, rows: &BitRows) {
        let states = &mut self.chains.visible.states;
        for (chain, row) in rows.rows().skip(self.first).take(states.len()).enumerate() {
            states.row_mut(chain).copy_from_slice(row);
        }
        self.chains.sum_up(self.model.tables);
        self.timer.ended(Phase::Up);
    }

    /// k times: `h ~ P(h|x̃)`, then `x̃ ~ P(x|h)`.
    pub fn gibbs_steps(&mut self) {
        let Self {
            model,
            chains,
            first,
            stream,
            timer,
            ..
        } = self;
        for step in 0..self.steps as u64 {
            model.hidden().sample(
                &chains.hidden.sums,
                stream.branch(2 * step),
                *first,
                &mut chains.hidden.states,
            );
            timer.ended(Phase::Sampling);
            chains.sum_down(model.tables);
            timer.ended(Phase::Down);
            model.sample_visible(model.visible(), chains, stream.branch(2 * step + 1), *first);
            timer.ended(Phase::Sampling);
            chains.sum_up(model.tables);
            timer.ended(Phase::Up);
            if let Some(trail) = &mut self.trail {
                trail.push((chains.hidden.states.clone(), chains.visible.states.clone()));
            }
        }
    }
}
