//! The chains that move over the landscape, with the path that each has taken.

use std::collections::VecDeque;

use rbmscope_core::dataset::Dataset;
use rbmscope_core::kernel::{BitRows, Precision};
use rbmscope_core::measure::landscape::Atlas;
use rbmscope_core::settings::SamplerName;
use rbmscope_core::train::{Purpose, Snapshot, Walk};
use rbmscope_data::{energy_and_magnetisation, ising_images};
use serde::{Deserialize, Serialize};

pub const CHAINS: usize = 6;
/// The number of steps that are remembered. Chains pause after as many, so that an idle window does no work.
pub const STEPS_KEPT: usize = 200;
const LATTICE_ROWS: usize = 100;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Start {
    #[default]
    Data,
    Noise,
    /// A packed state that the user drew, or picked on the map.
    Own(Vec<u64>),
}

/// The chains start afresh when any of this changes.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Setup {
    /// With `SamplerName::Cd`, the chains go back to their start after as many steps as training takes.
    pub sampler: SamplerName,
    pub start: Start,
    /// It chooses the random numbers.
    pub round: u64,
}

/// The chains after one step.
#[derive(Clone, Serialize, Deserialize)]
pub struct Footprint {
    pub step: u64,
    pub states: BitRows,
    pub places: Vec<[f32; 2]>,
    /// At temperature 1, as on the map.
    pub energies: Vec<f64>,
    /// True if the chains were put here, and did not walk.
    pub is_start: bool,
}

/// The Ising model itself at the chains' temperature.
#[derive(Clone, Serialize, Deserialize)]
pub struct Lattice {
    pub temperature: f64,
    pub example: Vec<u8>,
    /// The mean energy per spin, and the mean size of the magnetisation.
    pub means: [f64; 2],
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Walkers {
    pub setup: Setup,
    walk: Walk,
    /// It is never empty, and the newest is last.
    pub path: VecDeque<Footprint>,
    pub lattice: Option<Lattice>,
}

/// Where the chains walk.
#[derive(Clone, Copy)]
pub struct Ground<'a> {
    pub snapshot: &'a Snapshot,
    pub data: &'a Dataset,
    pub atlas: &'a Atlas,
}

impl Setup {
    fn walk(
        &self,
        Ground {
            snapshot, atlas, ..
        }: Ground<'_>,
        step: u64,
    ) -> Walk {
        let (stream, rows) = (
            Purpose::Display
                .stream(snapshot.seed, self.round)
                .branch(!step),
            &atlas.rows,
        );
        let any_row =
            |chain: usize| rows.row((stream.uniform(chain, 0) * rows.len() as f64) as usize);
        let starts = match &self.start {
            Start::Data if rows.len() > 0 => rows.with_rows((0..CHAINS).map(any_row)),
            Start::Own(state) => rows.with_rows([&state[..]; CHAINS]),
            Start::Data | Start::Noise => snapshot.rbm.layout.noise(CHAINS, stream),
        };
        Walk::new(self.sampler, starts)
    }
}

impl Walkers {
    /// Moves the `earlier` chains on by `steps`, or starts new ones if their setup was another.
    pub fn advance(
        earlier: Option<Self>,
        setup: Setup,
        ground: Ground<'_>,
        temperature: f32,
        steps: usize,
    ) -> Self {
        let Ground {
            snapshot,
            data,
            atlas,
        } = ground;
        let heated = snapshot.rbm.at_temperature(temperature);
        let (tables, heated_tables) = (
            snapshot.rbm.tables(Precision::Sampling),
            heated.tables(Precision::Sampling),
        );
        let footprint = |walk: &Walk, step: u64, is_start: bool| Footprint {
            step,
            states: walk.states.clone(),
            places: (0..CHAINS)
                .map(|chain| atlas.place(&walk.states, chain))
                .collect(),
            energies: snapshot.rbm.gibbs(&tables).free_energies(&walk.states),
            is_start,
        };
        let mut walkers = earlier
            .filter(|earlier| earlier.setup == setup)
            .unwrap_or_else(|| {
                let walk = setup.walk(ground, 0);
                Self {
                    path: [footprint(&walk, 0, true)].into(),
                    setup,
                    walk,
                    lattice: None,
                }
            });
        if let Some(now) = walkers.path.back_mut().filter(|_| steps == 0) {
            *now = footprint(&walkers.walk, now.step, now.is_start);
        }
        for step in (walkers.now().step + 1..).take(steps) {
            let is_start = walkers.setup.sampler == SamplerName::Cd
                && step.is_multiple_of(snapshot.settings.steps as u64 + 1);
            if is_start {
                walkers.walk = walkers.setup.walk(ground, step);
            } else {
                let stream = Purpose::Display
                    .stream(snapshot.seed, walkers.setup.round)
                    .branch(step);
                walkers.walk.step(
                    heated.gibbs(&heated_tables),
                    data,
                    snapshot.settings.replicas,
                    stream,
                );
            }
            walkers
                .path
                .push_back(footprint(&walkers.walk, step, is_start));
        }
        walkers
            .path
            .drain(..walkers.path.len().saturating_sub(STEPS_KEPT + 1));
        let of_lattice = snapshot.settings.temperature * f64::from(temperature);
        let kept = walkers
            .lattice
            .take()
            .filter(|lattice| lattice.temperature == of_lattice);
        walkers.lattice = kept.or_else(|| data.is_lattice().then(|| Lattice::at(of_lattice)));
        walkers
    }

    pub fn now(&self) -> &Footprint {
        &self.path[self.path.len() - 1]
    }

    /// Like `Lattice::means`, for the chains' last few steps.
    pub fn spin_means(&self, data: &Dataset) -> [f64; 2] {
        let shape = data.unscrambled_shape();
        let states = self
            .path
            .iter()
            .rev()
            .take(20)
            .flat_map(|footprint| (0..CHAINS).map(move |chain| (&footprint.states, chain)));
        spin_means(states.map(|(states, chain)| {
            energy_and_magnetisation(|site| states.get(chain, shape.pixel_at(site)))
        }))
    }
}

fn spin_means(rows: impl Iterator<Item = [f64; 2]>) -> [f64; 2] {
    let (sums, count) = rows.fold(([0.0; 2], 0.0), |([energy, size], count), row| {
        ([energy + row[0], size + row[1].abs()], count + 1.0)
    });
    sums.map(|sum| sum / count)
}

impl Lattice {
    fn at(temperature: f64) -> Self {
        let spins = ising_images(LATTICE_ROWS, temperature);
        let sites = spins.len() / LATTICE_ROWS;
        Self {
            temperature,
            means: spin_means(
                spins
                    .chunks(sites)
                    .map(|row| energy_and_magnetisation(|site| row[site] == 1)),
            ),
            example: spins[spins.len() - sites..].to_vec(),
        }
    }
}
