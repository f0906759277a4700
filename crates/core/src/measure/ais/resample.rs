//! States drawn from the ends of annealed chains in proportion to their weights, so that every mode gets its share.

use std::sync::atomic::Ordering;

use rand::seq::SliceRandom;

use super::anneal::ChainEnd;
use super::effort::{QUICK, Round, SHORT, STANDARD};
use super::verdict::{self, Tally};
use super::{Annealer, Effort, Start, modes_and_bound, visible_states};
use crate::kernel::{BitRows, Precision, RandomStream};
use crate::measure::samples::doubt::SampleDoubt;
use crate::measure::{Doubt, EstimateRequest};

/// With this many effective chains for each sample, resampling adds an eighth to the samples' own noise.
const CHAINS_FOR_A_SAMPLE: f64 = 4.0;
/// More effective chains than this would not be worth their time and memory.
const MOST_EFFECTIVE_CHAINS: f64 = 50_000.0;
/// If the effective chains are a smaller fraction of all chains than this, longer annealings are a better use of time
/// than more annealings.
const POOR_YIELD: f64 = 0.05;

/// Draws `count` visible states. After the search for modes, it takes at most about `most_steps` single-chain Gibbs
/// steps.
pub(in crate::measure) fn resample(
    job: &EstimateRequest<'_>,
    effort: Effort,
    count: usize,
    most_steps: usize,
) -> Option<(BitRows, Option<SampleDoubt>)> {
    let tables = [Precision::Sampling, Precision::Full].map(|of| job.rbm.tables(of));
    let mut annealer = Annealer::new(job, &tables, effort);
    annealer.planned_steps = most_steps;
    let (mut starts, fields) = annealer.choose_starts(effort)?;
    let last_step = annealer.steps_done.load(Ordering::Relaxed) + most_steps;
    let steps_left = || last_step.saturating_sub(annealer.steps_done.load(Ordering::Relaxed));
    let wanted = (CHAINS_FOR_A_SAMPLE * count as f64).min(MOST_EFFECTIVE_CHAINS);

    let mut round = if effort == Effort::Quick {
        QUICK
    } else {
        SHORT
    };
    let (mut rounds_done, mut may_lengthen) = (0, true);
    let mut next = round;
    loop {
        annealer.anneal_chosen(&mut starts, &next)?;
        rounds_done += next.steps() / round.steps();
        let effective = effective_chains(&starts);
        let is_poor = effective < POOR_YIELD * (rounds_done * round.broad.chains) as f64;
        if may_lengthen && is_poor && steps_left() >= STANDARD.steps() {
            (round, rounds_done, may_lengthen) = (STANDARD, 0, false);
            next = Round {
                starts_afresh: true,
                ..round
            };
            continue;
        }
        // At most double the chains, since a few chains say little about how many more are needed.
        let needed = (rounds_done as f64 * (wanted / effective - 1.0)).ceil() as usize;
        match needed.min(rounds_done).min(steps_left() / round.steps()) {
            0 => break,
            more => next = round.times(more),
        }
    }

    let (_, bound) = modes_and_bound(annealer.target.exact, &fields, &starts);
    let effective = effective_chains(&starts);
    let doubt = match verdict::conclude(&starts, bound).1 {
        Some(Doubt::Disproved(_) | Doubt::Contradicted(_)) => Some(SampleDoubt::MissedMode),
        _ if effective < count as f64 => Some(SampleDoubt::FewChains(effective.round() as usize)),
        _ => None,
    };
    let picked = pick(&shares(&starts), count, annealer.fresh_stream());
    Some((visible_states(job.rbm, picked), doubt))
}

/// Each chain that counts, with its share of the model's probability.
fn shares(starts: &[Start]) -> Vec<(&ChainEnd, f64)> {
    let Tally { parts, mass } = Tally::of(starts);
    let mut shares = Vec::new();
    for part in parts {
        let chains = part.len() as f64;
        for (sample, _) in part.into_iter().filter(|(_, counts)| *counts) {
            shares.push((sample, (sample.log_weight - mass.log).exp() / chains));
        }
    }
    shares
}

/// The number of equally weighted chains that would be as precise.
fn effective_chains(starts: &[Start]) -> f64 {
    let squares = shares(starts).into_iter().map(|(_, share)| share * share);
    1.0 / squares.sum::<f64>()
}

/// Systematic resampling: evenly spaced points on the cumulative shares. The result is shuffled.
fn pick<'a>(
    shares: &[(&'a ChainEnd, f64)],
    count: usize,
    stream: RandomStream,
) -> Vec<&'a ChainEnd> {
    let (mut picked, mut reached) = (Vec::with_capacity(count), stream.uniform(0, 0));
    for &(sample, share) in shares {
        reached += share * count as f64;
        picked.resize((reached as usize).clamp(picked.len(), count), sample);
    }
    // Rounding may have left the last point beyond the sum of the shares.
    if let Some(&(last, _)) = shares.last() {
        picked.resize(count, last);
    }
    picked.shuffle(&mut stream.branch(0).rng());
    picked
}
