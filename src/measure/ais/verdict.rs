//! One ln Z from all the annealings, and whether to trust it.

use super::mass::Mass;
use super::{Source, owner};
use crate::measure::Doubt;

/// The largest standard error, in nats, of a reliable estimate.
const LARGEST_ERROR: f64 = 0.35;
/// The most, in nats, by which a lower bound may exceed a reliable estimate.
const BOUND_TOLERANCE: f64 = 0.5;
/// The most, in nats, by which another annealing may exceed a reliable estimate, beyond its own noise.
const AGREEMENT: f64 = 1.0;
/// Chains that have missed the heavy weights understate their error, so only one this small ends the rounds early.
const SETTLED_ERROR: f64 = 0.1;

/// Whether more chains would be wasted.
pub(super) fn is_settled(sources: &[Source]) -> bool {
    let total = total(sources);
    total.error <= SETTLED_ERROR && contradiction(sources, total).is_none()
}

/// ln Z, which is never below the proven `bound`, and any reason to doubt it.
pub(super) fn conclude(sources: &[Source], bound: f64) -> (f64, Option<Doubt>) {
    let total = total(sources);
    let doubt = if bound - total.log > BOUND_TOLERANCE {
        Some(Doubt::Disproved(bound - total.log))
    } else if let Some(excess) = contradiction(sources, total) {
        Some(Doubt::Contradicted(excess))
    } else if total.error > LARGEST_ERROR {
        Some(Doubt::Noisy(total.error))
    } else {
        None
    };
    (total.log.max(bound), doubt)
}

/// The modes' masses, plus that of all other states by the broad starts together. Any one start is an unbiased
/// estimate too, and can only miss mass, so one that finds more than noise explains is taken instead.
fn total(sources: &[Source]) -> Mass {
    let chosen = || {
        sources
            .iter()
            .enumerate()
            .filter(|(_, source)| source.share.is_some())
    };
    let broad = || {
        chosen()
            .map(|(_, source)| source)
            .filter(|source| source.is_broad())
    };
    let of_modes: Vec<Mass> = chosen()
        .filter(|(_, source)| !source.is_broad())
        .map(|(index, source)| {
            Mass::within(&source.samples, |sample| {
                owner(sources, sample) == Some(index)
            })
        })
        .collect();
    let with_modes = |rest: Mass| Mass::sum(&[&of_modes[..], &[rest]].concat());
    let is_left = |sample: &_| owner(sources, sample).is_none();

    let pooled = with_modes(Mass::within(
        broad().flat_map(|source| &source.samples),
        is_left,
    ));
    // Chains that leave their mode may reach states that no broad start does.
    let rest_by_one_start =
        chosen().map(|(_, source)| with_modes(Mass::within(&source.samples, is_left)));
    let by_one_start = chosen().map(|(_, source)| Mass::of(&source.samples));
    let others = rest_by_one_start
        .chain(by_one_start)
        .filter(|other| other.lower_limit() > pooled.log);
    others
        .max_by(|a, b| a.lower_limit().total_cmp(&b.lower_limit()))
        .unwrap_or(pooled)
}

/// How far the estimate of a single start lies above `total`, if by more than chance explains. Too large an
/// estimate, by δ, has probability at most e^−δ, so this is a sign of mass that `total` lacks.
fn contradiction(sources: &[Source], total: Mass) -> Option<f64> {
    let estimates = sources.iter().flat_map(|source| {
        // What a pilot found still counts when the long annealing did not find it again.
        let with_pilot = Mass::within(source.pilot.iter().chain(&source.samples), |_| true);
        [Mass::of(&source.samples), with_pilot]
    });
    // The more starts there are, the likelier one of them is to rest on a lucky chain.
    let errors_allowed = (sources.len() as f64).ln() / 2.0;
    let too_large = estimates
        .filter(|estimate| estimate.log - total.log > AGREEMENT + errors_allowed * estimate.error);
    too_large
        .map(|estimate| estimate.log - total.log)
        .max_by(f64::total_cmp)
}
