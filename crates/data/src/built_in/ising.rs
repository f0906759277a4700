//! The Ising model on a square lattice whose edges wrap round, with a coupling of 1 and no field.

use crate::draws::Draws;

pub const SIDE: usize = 16;
const SITES: usize = SIDE * SIDE;
const SWEEPS_BEFORE: usize = 200;
const SWEEPS_A_ROW: usize = 5;

/// Returns the four neighbours of a site.
fn around(site: usize) -> [usize; 4] {
    let line = site - site % SIDE;
    [
        line + (site + 1) % SIDE,
        line + (site + SIDE - 1) % SIDE,
        (site + SIDE) % SITES,
        (site + SITES - SIDE) % SITES,
    ]
}

/// Samples `rows` states from one Markov chain, with 1 for a spin that is up.
pub fn images(rows: usize, temperature: f64) -> Vec<u8> {
    let bond_chance = 1.0 - libm::exp(-2.0 / temperature);
    let (mut spins, mut levels) = ([0; SITES], Vec::with_capacity(rows * SITES));
    for sweep in 1..=SWEEPS_BEFORE + rows * SWEEPS_A_ROW {
        spins = swendsen_wang(&spins, bond_chance, sweep);
        if sweep > SWEEPS_BEFORE && sweep.is_multiple_of(SWEEPS_A_ROW) {
            levels.extend(spins);
        }
    }
    levels
}

/// One Swendsen–Wang sweep: bonds equal neighbours with probability `bond_chance`, and gives each cluster a random
/// spin. Unlike single-spin flips, this also mixes well at low temperatures.
fn swendsen_wang(spins: &[u8; SITES], bond_chance: f64, sweep: usize) -> [u8; SITES] {
    let draw = |site: usize, which: usize| Draws::for_making().uniform(sweep, 5 * site + which);
    let (mut next, mut edge) = ([None; SITES], Vec::new());
    for first in 0..SITES {
        if next[first].is_none() {
            next[first] = Some(u8::from(draw(first, 4) < 0.5));
            edge.push(first);
        }
        while let Some(site) = edge.pop() {
            for (side, other) in around(site).into_iter().enumerate() {
                let can_join = next[other].is_none() && spins[other] == spins[site];
                if can_join && draw(site, side) < bond_chance {
                    next[other] = next[site];
                    edge.push(other);
                }
            }
        }
    }
    next.map(Option::unwrap_or_default)
}

/// Returns the mean energy and the mean magnetisation per site. `is_up` takes the index of a site.
pub fn energy_and_magnetisation(is_up: impl Fn(usize) -> bool) -> [f64; 2] {
    let spins: [f64; SITES] = std::array::from_fn(|site| if is_up(site) { 1.0 } else { -1.0 });
    let bonds =
        |site: usize| spins[site] * around(site).map(|other| spins[other]).iter().sum::<f64>();
    let energy = -0.5 * (0..SITES).map(bonds).sum::<f64>();
    [energy, spins.iter().sum()].map(|total| total / SITES as f64)
}
