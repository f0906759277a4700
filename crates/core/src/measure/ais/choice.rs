//! Chooses which starts get the long annealings, from the results of their short pilot annealings.

use super::anneal::ChainEnd;
use super::mass::Mass;
use super::{DATA_START, Effort, Start, owner};
use crate::kernel::log_sum_exp;

/// A mode with less than this fraction of the pilots' total mass is left to the broad starts.
const SMALLEST_SHARE: f64 = 0.005;
/// A pilot whose log weights span fewer nats than this has measured its mode precisely.
const PRECISE_SPAN: f64 = 1.0;
/// The nats by which a start must beat a broader one to be preferred. The narrower start's chains reach fewer states,
/// so they look steadier than they are.
const HANDICAP: f64 = 1.0;

/// Chooses the modes to measure separately, and gives each its share of the chains.
pub(super) fn modes(starts: &mut [Start]) {
    let own_mass = |start: &Start| mass_in_region(start, &start.pilot);
    let of_modes = log_sum_exp(
        starts
            .iter()
            .filter(|start| !start.is_broad())
            .map(own_mass),
    );
    let total = starts
        .iter()
        .map(|start| Mass::of(&start.pilot).log)
        .fold(of_modes, f64::max);
    for index in 0..starts.len() {
        let start = &starts[index];
        let share = (own_mass(start) - total).exp();
        if share >= SMALLEST_SHARE && (is_precise(&start.pilot) || !is_reached(start, starts)) {
            starts[index].share = Some(share);
        }
    }
}

fn mass_in_region<'a>(mode: &Start, samples: impl IntoIterator<Item = &'a ChainEnd>) -> f64 {
    Mass::within(samples, |sample| {
        mode.contains(&sample.visible, &sample.hidden)
    })
    .log
}

fn is_precise(pilot: &[ChainEnd]) -> bool {
    let log_weights = || pilot.iter().map(|sample| sample.log_weight);
    log_weights().fold(f64::MIN, f64::max) - log_weights().fold(f64::MAX, f64::min) < PRECISE_SPAN
}

/// True if the broad starts, whose annealings are longer, find about as much mass in the region of `mode` as its own
/// pilot does.
fn is_reached(mode: &Start, starts: &[Start]) -> bool {
    let broad = starts
        .iter()
        .filter(|start| start.is_broad())
        .flat_map(|start| &start.pilot);
    mass_in_region(mode, broad) + HANDICAP > mass_in_region(mode, &mode.pilot)
}

/// Chooses the two broad starts that find the most mass outside the chosen modes, so that each checks the other.
pub(super) fn broad_starts(starts: &mut [Start], effort: Effort) {
    let merit = |start: &Start| {
        let left = Mass::within(&start.pilot, |sample| owner(starts, sample).is_none()).log;
        // A pilot may by chance have no chain outside the modes.
        let at_least = Mass::of(&start.pilot).log - (start.pilot.len() as f64).ln();
        left.max(at_least) - if start.is_refit { HANDICAP } else { 0.0 }
    };
    let mut ranked: Vec<usize> = (0..starts.len())
        .filter(|&index| starts[index].is_broad())
        .collect();
    ranked.sort_by(|&a, &b| merit(&starts[b]).total_cmp(&merit(&starts[a])));
    // Standard AIS starts from the data's pixel rates, so a full estimate always reports that start's result.
    let is_asked_for =
        |&index: &usize| effort != Effort::Quick && starts[index].base.name == DATA_START;
    let (best, others) = ranked.split_at(2);
    let chosen: Vec<usize> = best
        .iter()
        .copied()
        .chain(others.iter().copied().filter(is_asked_for))
        .collect();
    for &index in &chosen {
        starts[index].share = Some(1.0 / chosen.len() as f64);
    }
}
