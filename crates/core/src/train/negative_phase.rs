//! The Gibbs chains of one part of a batch, as a sampler gets them.

use super::phase::{Phase, Timer};
use crate::dataset::Dataset;
use crate::kernel::{Activation, BitRows, Chains, RandomStream};
use crate::rbm::Gibbs;
use crate::settings::Settings;

/// `h` and then `x̃` of each Gibbs step.
pub type Trail = Vec<(BitRows, BitRows)>;

/// The chains and the context that a sampler works with. The sampler must leave the hidden sums matching the chains'
/// visible states.
pub struct NegativePhase<'a> {
    pub(super) model: Gibbs<'a>,
    pub(super) chains: &'a mut Chains,
    /// True if the hidden sums match the visible states.
    pub(super) has_sums: bool,
    /// The index in the batch of the first chain.
    pub(super) first: usize,
    pub(super) settings: &'a Settings,
    pub(super) data: &'a Dataset,
    pub(super) stream: RandomStream,
    pub(super) trail: Option<&'a mut Trail>,
    pub(super) timer: Timer<'a>,
}

impl<'a> NegativePhase<'a> {
    /// Starts the chains from `rows`, which has a row for each chain of the whole batch. If there are fewer rows, the
    /// remaining chains keep their states.
    pub fn start_from(&mut self, rows: &BitRows) {
        let states = &mut self.chains.visible.states;
        for (chain, row) in rows.rows().skip(self.first).take(states.len()).enumerate() {
            states.row_mut(chain).copy_from_slice(row);
        }
        self.has_sums = false;
    }

    pub fn update_hidden_sums(&mut self) {
        if !std::mem::replace(&mut self.has_sums, true) {
            self.chains.update_hidden_sums(self.model.tables);
            self.timer.ended(Phase::Up);
        }
    }

    /// k times: `h ~ P(h|x̃)`, then `x̃ ~ P(x|h)`.
    pub fn gibbs_steps(&mut self) {
        self.update_hidden_sums();
        let steps = self.settings.steps as u64;
        let Self {
            model,
            chains,
            first,
            stream,
            timer,
            ..
        } = self;
        let draw = |layer: Activation<'a>, index: u64| layer.draw(stream.branch(index), *first);
        chains.sample_hidden(draw(model.hidden(), 0));
        timer.ended(Phase::Up);
        for step in 1..=steps {
            model.redraw_visible(draw(model.visible(), 2 * step - 1), chains);
            timer.ended(Phase::Down);
            if let Some(trail) = &mut self.trail {
                trail.push((chains.hidden.states.clone(), chains.visible.states.clone()));
            }
            if step < steps {
                chains.redraw_hidden(model.tables, draw(model.hidden(), 2 * step));
            } else {
                chains.update_hidden_sums(model.tables);
            }
            timer.ended(Phase::Up);
        }
    }
}
