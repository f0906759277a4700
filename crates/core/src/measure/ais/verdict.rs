//! One ln Z from all the annealings, and whether to trust it.

use super::anneal::ChainEnd;
use super::mass::Mass;
use super::{Start, owner};
use crate::measure::Doubt;

/// The largest standard error, in nats, of a reliable estimate.
pub const LARGEST_ERROR: f64 = 0.35;
/// The most, in nats, by which a lower bound may exceed a reliable estimate.
const BOUND_TOLERANCE: f64 = 0.5;
/// The most, in nats, by which another annealing may exceed a reliable estimate, beyond its own noise.
const AGREEMENT: f64 = 1.0;
/// Chains that have missed the heavy weights understate their error, so the rounds end early only if the error is this
/// small.
const SETTLED_ERROR: f64 = 0.1;

/// Whether more chains would be wasted.
pub(super) fn is_settled(starts: &[Start]) -> bool {
    let total = Tally::of(starts).mass;
    total.error <= SETTLED_ERROR && contradiction(starts, total).is_none()
}

/// Returns the estimate of Z and any reason to doubt it. Its logarithm is raised to the proven lower `bound` if
/// necessary.
pub(super) fn conclude(starts: &[Start], bound: f64) -> (Mass, Option<Doubt>) {
    let total = Tally::of(starts).mass;
    let doubt = if bound - total.log > BOUND_TOLERANCE {
        Some(Doubt::Disproved(bound - total.log))
    } else if let Some(excess) = contradiction(starts, total) {
        Some(Doubt::Contradicted(excess))
    } else if total.error > LARGEST_ERROR {
        Some(Doubt::Noisy(total.error))
    } else {
        None
    };
    let log = total.log.max(bound);
    (Mass { log, ..total }, doubt)
}

/// The chains of one or more starts. A chain is marked true if it ended in the states that this part of the estimate
/// measures.
pub(super) type MarkedChains<'a> = Vec<(&'a ChainEnd, bool)>;

/// The chains that the estimate rests on. Its Z is the sum of the parts' mean weights.
pub(super) struct Tally<'a> {
    pub parts: Vec<MarkedChains<'a>>,
    pub mass: Mass,
}

impl<'a> Tally<'a> {
    fn new(parts: Vec<MarkedChains<'a>>) -> Self {
        let masses: Vec<Mass> = parts.iter().map(|part| Mass::of_marked(part)).collect();
        Self {
            mass: Mass::sum(&masses),
            parts,
        }
    }

    /// Adds the modes' masses to the mass of all other states, which the broad starts estimate together. Each single
    /// start also gives an unbiased estimate and can only miss mass, so one that finds more than noise explains is used
    /// instead.
    pub fn of(starts: &'a [Start]) -> Self {
        let chosen = || {
            starts
                .iter()
                .enumerate()
                .filter(|(_, start)| start.share.is_some())
        };
        let ending_in = |start: &'a Start, mode: Option<usize>| -> MarkedChains<'a> {
            let mark = |sample| (sample, owner(starts, sample) == mode);
            start.samples.iter().map(mark).collect()
        };
        let of_modes: Vec<MarkedChains<'a>> = chosen()
            .filter(|(_, start)| !start.is_broad())
            .map(|(index, start)| ending_in(start, Some(index)))
            .collect();
        let with_modes = |rest: MarkedChains<'a>| Self::new([&of_modes[..], &[rest]].concat());

        let broad = chosen().filter(|(_, start)| start.is_broad());
        let pooled = with_modes(broad.flat_map(|(_, of)| ending_in(of, None)).collect());
        // Chains that leave their mode may reach states that no broad start does.
        let rest_by_one_start = chosen().map(|(_, start)| with_modes(ending_in(start, None)));
        let by_one_start = chosen().map(|(_, start)| {
            let all = start.samples.iter().map(|sample| (sample, true));
            Self::new(vec![all.collect()])
        });
        let best_other = rest_by_one_start
            .chain(by_one_start)
            .filter(|other| other.mass.lower_limit() > pooled.mass.log)
            .max_by(|a, b| a.mass.lower_limit().total_cmp(&b.mass.lower_limit()));
        best_other.unwrap_or(pooled)
    }
}

/// How far the estimate of a single start lies above `total`, if by more than chance explains. An overestimate by δ
/// nats has probability at most e^−δ, so such a gap is a sign that `total` has missed some mass.
fn contradiction(starts: &[Start], total: Mass) -> Option<f64> {
    let estimates = starts.iter().flat_map(|start| {
        // What a pilot found still counts when the long annealing did not find it again.
        let with_pilot = Mass::within(start.pilot.iter().chain(&start.samples), |_| true);
        [Mass::of(&start.samples), with_pilot]
    });
    // The more starts there are, the likelier one of them is to rest on a lucky chain.
    let errors_allowed = (starts.len() as f64).ln() / 2.0;
    let too_large = estimates
        .filter(|estimate| estimate.log - total.log > AGREEMENT + errors_allowed * estimate.error);
    too_large
        .map(|estimate| estimate.log - total.log)
        .max_by(f64::total_cmp)
}
