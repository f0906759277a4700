//! One ln Z from all the annealings, and whether to trust it.

use super::mass::Mass;
use super::{Source, owner};
use crate::measure::Doubt;

/// The largest standard error, in nats, of a reliable estimate.
const LARGEST_ERROR: f64 = 0.35;
/// The most, in nats, by which a lower bound may exceed a reliable estimate.
const BOUND_TOLERANCE: f64 = 0.5;
/// The most, in nats, by which another annealing may exceed a reliable estimate.
const AGREEMENT: f64 = 1.0;

/// Whether more chains would be wasted.
pub(super) fn is_settled(sources: &[Source], target_error: f64) -> bool {
    let total = total(sources);
    total.error <= target_error && excess(sources, total) <= AGREEMENT
}

/// ln Z, which is never below the proven `bound`, and any reason to doubt it.
pub(super) fn conclude(sources: &[Source], bound: f64) -> (f64, Option<Doubt>) {
    let total = total(sources);
    let excess = excess(sources, total);
    let doubt = if bound - total.log > BOUND_TOLERANCE {
        Some(Doubt::Disproved(bound - total.log))
    } else if excess > AGREEMENT {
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
    let chosen = || sources.iter().enumerate().filter(|(_, source)| source.chains > 0);
    let broad = || chosen().map(|(_, source)| source).filter(|source| source.is_broad());
    let of_modes: Vec<Mass> = chosen()
        .filter(|(_, source)| !source.is_broad())
        .map(|(index, source)| Mass::within(&source.samples, |sample| owner(sources, sample) == Some(index)))
        .collect();
    let with_modes = |rest: Mass| Mass::sum(&[&of_modes[..], &[rest]].concat());
    let is_left = |sample: &_| owner(sources, sample).is_none();

    let pooled = with_modes(Mass::within(broad().flat_map(|source| &source.samples), is_left));
    let by_one_broad_start = broad().map(|source| with_modes(Mass::within(&source.samples, is_left)));
    let by_one_start = chosen().map(|(_, source)| Mass::of(&source.samples));
    let others = by_one_broad_start.chain(by_one_start).filter(|other| other.lower_limit() > pooled.log);
    others.max_by(|a, b| a.lower_limit().total_cmp(&b.lower_limit())).unwrap_or(pooled)
}

/// How far the largest estimate of a single start lies above `total`. Too large an estimate, by δ, has
/// probability at most e^−δ, so this is a sign of mass that `total` lacks.
fn excess(sources: &[Source], total: Mass) -> f64 {
    // What a pilot found still counts when the long annealing did not find it again.
    let with_pilot = |source: &Source| Mass::within(source.pilot.iter().chain(&source.samples), |_| true).log;
    let largest = |source: &Source| source.by_itself().log_z.max(with_pilot(source));
    sources.iter().map(|source| largest(source) - total.log).fold(0.0, f64::max)
}
