//! Which starts get the long annealings, judged by their pilots.

use super::anneal::Sample;
use super::mass::Mass;
use super::{DATA_START, Effort, Source, owner};
use crate::kernel::log_sum_exp;

/// A mode with less of the pilots' total than this is left to the broad starts.
const SMALLEST_SHARE: f64 = 0.005;
/// A pilot whose log weights span fewer nats than this has measured its mode precisely.
const PRECISE_SPAN: f64 = 1.0;
/// The nats by which a start must beat a broader one to be preferred. Its chains reach fewer states, so they look
/// steadier than they are.
const HANDICAP: f64 = 1.0;

/// Gives each mode that should be measured apart its share of the chains.
pub(super) fn modes(sources: &mut [Source]) {
    let own_mass = |source: &Source| mass_in_region(source, &source.pilot);
    let of_modes = log_sum_exp(
        sources
            .iter()
            .filter(|source| !source.is_broad())
            .map(own_mass),
    );
    let total = sources
        .iter()
        .map(|source| Mass::of(&source.pilot).log)
        .fold(of_modes, f64::max);
    for index in 0..sources.len() {
        let source = &sources[index];
        let share = (own_mass(source) - total).exp();
        if share >= SMALLEST_SHARE && (is_precise(&source.pilot) || !is_reached(source, sources)) {
            sources[index].share = Some(share);
        }
    }
}

fn mass_in_region<'a>(mode: &Source, samples: impl IntoIterator<Item = &'a Sample>) -> f64 {
    Mass::within(samples, |sample| {
        mode.contains(&sample.visible, &sample.hidden)
    })
    .log
}

fn is_precise(pilot: &[Sample]) -> bool {
    let log_weights = || pilot.iter().map(|sample| sample.log_weight);
    log_weights().fold(f64::MIN, f64::max) - log_weights().fold(f64::MAX, f64::min) < PRECISE_SPAN
}

/// Whether the broad starts, whose annealings are longer, find about as much in the region of `mode` as it does.
fn is_reached(mode: &Source, sources: &[Source]) -> bool {
    let broad = sources
        .iter()
        .filter(|source| source.is_broad())
        .flat_map(|source| &source.pilot);
    mass_in_region(mode, broad) + HANDICAP > mass_in_region(mode, &mode.pilot)
}

/// Chooses the two broad starts that find most outside the chosen modes, so that each checks the other.
pub(super) fn broad_starts(sources: &mut [Source], effort: Effort) {
    let merit = |source: &Source| {
        let left = Mass::within(&source.pilot, |sample| owner(sources, sample).is_none()).log;
        // A pilot may by chance have no chain outside the modes.
        let at_least = Mass::of(&source.pilot).log - (source.pilot.len() as f64).ln();
        left.max(at_least) - if source.is_refit { HANDICAP } else { 0.0 }
    };
    let mut ranked: Vec<usize> = (0..sources.len())
        .filter(|&index| sources[index].is_broad())
        .collect();
    ranked.sort_by(|&a, &b| merit(&sources[b]).total_cmp(&merit(&sources[a])));
    // The data's start is what others would use, so the full estimate always says what it gives.
    let is_asked_for =
        |&index: &usize| effort != Effort::Quick && sources[index].base.name == DATA_START;
    let (best, others) = ranked.split_at(2);
    let chosen: Vec<usize> = best
        .iter()
        .copied()
        .chain(others.iter().copied().filter(is_asked_for))
        .collect();
    for &index in &chosen {
        sources[index].share = Some(1.0 / chosen.len() as f64);
    }
}
