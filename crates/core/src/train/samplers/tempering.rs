//! Parallel tempering: each persistent chain has replicas at inverse temperatures β from 0 to 1, and neighbours swap.
//!
//! ```text
//! ln f_β(x) = (1 − β)·xᵀa + β·xᵀd + Σᵢ softplus(β·(Cᵢx + bᵢ))      a are the biases of independent pixels
//! P(swap)   = min(1, f_β(x′)·f_β′(x) / (f_β(x)·f_β′(x′)))
//! ```
//!
//! Summing the hidden units out makes swaps likelier than they are by the joint energy.

use serde::{Deserialize, Serialize};

use super::{Ends, SamplingMethod, keep_rows};
use crate::kernel::{
    Activation, BitRows, Chains, NamedArrays, RandomStream, StateArray, StateSource, Vector,
};
use crate::rbm::Gibbs;
use crate::train::negative_phase::NegativePhase;
use crate::train::phase::Phase;

/// The factor by which the counts of past swaps decay at each batch.
const MEMORY: f32 = 0.99;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tempering {
    /// The replicas at β = 1. None before the first batch.
    chains: Option<BitRows>,
    /// The replicas below β = 1, ordered by chain and then from the hottest.
    hotter: Option<BitRows>,
    /// For each pair of neighbouring temperatures, the decaying count of swaps tried. `made` counts the swaps accepted.
    tried: Vec<f32>,
    made: Vec<f32>,
    /// The number of rounds so far. Even and odd pairs try to swap in alternate rounds.
    rounds: u64,
}

/// The hotter replicas and the swap counts that one part of a batch produces.
#[derive(Clone)]
pub struct Replicas {
    hotter: BitRows,
    /// For each pair of neighbours, the swaps tried and made.
    swaps: Vec<[u64; 2]>,
    rounds: u64,
}

impl Tempering {
    /// The recent acceptance rate of swaps for each pair of neighbours, hottest first. `None` for a pair that has tried
    /// none.
    pub fn swap_rates(&self) -> impl Iterator<Item = Option<f32>> {
        let pairs = self.made.iter().zip(&self.tried);
        pairs.map(|(made, &tried)| (tried > 0.0).then(|| made / tried))
    }

    pub fn mean_and_lowest_rate(&self) -> Option<[f32; 2]> {
        let rates: Vec<f32> = self.swap_rates().flatten().collect();
        let lowest = rates.iter().copied().reduce(f32::min)?;
        Some([rates.iter().sum::<f32>() / rates.len() as f32, lowest])
    }

    /// One chain's replicas, from the hottest. There are none before its first batch.
    pub fn replicas(&self, chain: usize) -> Vec<&[u64]> {
        let stored = self.chains.as_ref().zip(self.hotter.as_ref());
        let Some((chains, hotter)) = stored.filter(|(chains, _)| chain < chains.len()) else {
            return Vec::new();
        };
        let pairs = self.tried.len();
        let hotter = (0..pairs).map(|place| hotter.row(chain * pairs + place));
        hotter.chain([chains.row(chain)]).collect()
    }

    /// Restores the replicas below β = 1 for the phase's chains. If the number of replicas has changed, each continues
    /// from the stored replica nearest in temperature. A new chain's replicas start at that chain's state.
    fn resume(&self, phase: &NegativePhase<'_>) -> Vec<Chains> {
        let (own, pairs) = (&phase.chains.visible.states, phase.settings.replicas - 1);
        let mut hotter = vec![phase.model.chains(own.len()); pairs];
        for chain in 0..own.len() {
            let stored = self.replicas(phase.first + chain);
            for (place, replica) in hotter.iter_mut().enumerate() {
                let nearest = stored.get((place * self.tried.len() + pairs / 2) / pairs);
                let row = nearest.copied().unwrap_or(own.row(chain));
                replica.visible.states.row_mut(chain).copy_from_slice(row);
            }
        }
        for replica in &mut hotter {
            replica.update_hidden_sums(phase.model.tables);
        }
        hotter
    }
}

impl SamplingMethod for Tempering {
    fn restore(source: &mut dyn StateSource) -> Option<Self> {
        let (chains, hotter) = (source.rows("tempered_chains")?, source.rows("replicas")?);
        let pairs = hotter.len().checked_div(chains.len())?;
        Some(Self {
            chains: Some(chains),
            hotter: Some(hotter),
            tried: source.floats("swaps_tried", pairs)?,
            made: source.floats("swaps_made", pairs)?,
            rounds: source.counts("swap_rounds", 1)?[0],
        })
    }

    fn state(&self) -> NamedArrays<'_> {
        let Some((chains, hotter)) = self.chains.as_ref().zip(self.hotter.as_ref()) else {
            return Vec::new();
        };
        vec![
            ("tempered_chains", StateArray::Rows(chains)),
            ("replicas", StateArray::Rows(hotter)),
            ("swaps_tried", StateArray::Floats(&self.tried)),
            ("swaps_made", StateArray::Floats(&self.made)),
            ("swap_rounds", StateArray::Counts(vec![self.rounds])),
        ]
    }

    fn sample(&self, phase: &mut NegativePhase<'_>) -> Option<Replicas> {
        if let Some(chains) = &self.chains {
            phase.start_from(chains);
        }
        phase.update_hidden_sums();
        let mut hotter = self.resume(phase);
        let ladder = Ladder::new(phase);
        let (rounds, count) = (
            phase.settings.steps as u64,
            phase.chains.visible.states.len(),
        );
        let mut swaps = vec![[0; 2]; hotter.len()];
        for round in 0..rounds {
            let mut replicas: Vec<&mut Chains> =
                hotter.iter_mut().chain([&mut *phase.chains]).collect();
            let stream = |place: usize| phase.stream.branch(round).branch(place as u64);
            for (place, replica) in replicas.iter_mut().enumerate() {
                ladder.gibbs_step(place, replica, stream(place));
            }
            if let Some((trail, cold)) = phase.trail.as_mut().zip(replicas.last()) {
                trail.push((cold.hidden.states.clone(), cold.visible.states.clone()));
            }
            for place in (((self.rounds + round) % 2) as usize..swaps.len()).step_by(2) {
                let (below, above) = replicas.split_at_mut(place + 1);
                let pair = [&mut *below[place], &mut *above[0]];
                swaps[place][0] += count as u64;
                swaps[place][1] += ladder.swap(place, pair, stream(place).branch(2));
            }
        }
        phase.timer.ended(Phase::Down);
        let mut rows = phase.model.rbm.layout.states(0);
        for chain in 0..count {
            for replica in &hotter {
                rows.push(replica.visible.states.row(chain));
            }
        }
        Some(Replicas {
            hotter: rows,
            swaps,
            rounds,
        })
    }

    fn after_batch(&mut self, parts: &mut dyn Iterator<Item = Ends<'_>>) {
        let parts: Vec<_> = parts
            .filter_map(|part| Some((part.first, part.chains, part.replicas?)))
            .collect();
        let Some((_, _, any)) = parts.first() else {
            return;
        };
        let pairs = any.swaps.len();
        if pairs != self.tried.len() {
            (self.chains, self.hotter) = (None, None);
            (self.tried, self.made) = (vec![0.0; pairs], vec![0.0; pairs]);
        }
        self.rounds += any.rounds;
        for (first, chains, replicas) in &parts {
            keep_rows(&mut self.chains, *first, chains);
            keep_rows(&mut self.hotter, first * pairs, &replicas.hotter);
        }
        for (kind, recent) in [&mut self.tried, &mut self.made].into_iter().enumerate() {
            for (pair, recent) in recent.iter_mut().enumerate() {
                let count: u64 = parts.iter().map(|(.., of)| of.swaps[pair][kind]).sum();
                *recent = MEMORY * *recent + count as f32;
            }
        }
    }

    fn starts(&self) -> Option<&BitRows> {
        self.chains.as_ref()
    }
}

/// The model at each temperature.
struct Ladder<'a> {
    model: Gibbs<'a>,
    first_chain: usize,
    /// For each replica, `β` and the visible biases at that `β`.
    temperatures: Vec<(f32, Vector)>,
    /// `d − a`.
    bias_rise: Vector,
}

impl<'a> Ladder<'a> {
    fn new(phase: &NegativePhase<'a>) -> Self {
        let (own, replicas) = (&phase.model.rbm.visible_bias, phase.settings.replicas);
        let mut bias_rise = own.clone();
        for (rise, start) in bias_rise.iter_mut().zip(phase.data.independent_biases()) {
            *rise -= start;
        }
        let at = |place: usize| {
            let (beta, mut bias) = (place as f32 / (replicas - 1) as f32, own.clone());
            for (bias, rise) in bias.iter_mut().zip(bias_rise.iter()) {
                *bias -= (1.0 - beta) * rise;
            }
            (beta, bias)
        };
        Self {
            model: phase.model,
            first_chain: phase.first,
            temperatures: (0..replicas).map(at).collect(),
            bias_rise,
        }
    }

    fn hidden(&self, place: usize) -> Activation<'_> {
        self.model.hidden_at(self.temperatures[place].0)
    }

    fn gibbs_step(&self, place: usize, replica: &mut Chains, stream: RandomStream) {
        let (beta, bias) = &self.temperatures[place];
        let visible = Activation {
            gain: *beta,
            bias,
            ..self.model.visible()
        };
        self.model.step_with(
            self.hidden(place),
            visible,
            replica,
            stream,
            self.first_chain,
        );
    }

    /// Lets each chain's replica at `place` swap with the next colder one, and returns how many did.
    fn swap(&self, place: usize, [hot, cold]: [&mut Chains; 2], stream: RandomStream) -> u64 {
        let gap = self.temperatures[place + 1].0 - self.temperatures[place].0;
        let hidden = [&self.hidden(place), &self.hidden(place + 1)];
        // How much ln f of a state rises from the hotter temperature to the colder one.
        let rise = |replica: &Chains, chain: usize| {
            let (isa, state) = (self.model.tables.isa, replica.visible.states.row(chain));
            let bias_term = self
                .model
                .rbm
                .layout
                .quick_bias_term(isa, &self.bias_rise, state);
            self.model
                .log_weight_rise(gap, bias_term, hidden, replica, chain)
        };
        let mut made = 0;
        for chain in 0..hot.visible.states.len() {
            let draw = stream.uniform(self.first_chain + chain, 0);
            if libm::log(draw) < rise(hot, chain) - rise(cold, chain) {
                let colder = cold.visible.states.row_mut(chain);
                hot.visible.states.row_mut(chain).swap_with_slice(colder);
                made += 1;
            }
        }
        hot.update_hidden_sums(self.model.tables);
        cold.update_hidden_sums(self.model.tables);
        made
    }
}
