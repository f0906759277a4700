//! A map of a model's visible states, with the free energy as its height.

mod atlas;
mod projection;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

pub use self::atlas::Atlas;
use super::modes::{self, Mode};
use crate::kernel::{BitRows, Precision, RandomStream, log_sum_exp};
use crate::rbm::{Gibbs, Rbm};

/// At most this many valleys are kept of those at the data, and as many of the false ones.
const MOST_VALLEYS: usize = 4;
/// A large model's valleys are looked for from this many training rows, and by as many chains from noise.
const SEARCHERS: usize = 32;
const SEARCH_STEPS: u64 = 100;
/// On a projection, a state stands for the cells within this distance of its place.
const STATE_RADIUS: f32 = 1.9;

/// A state that is lower than the states around it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Valley {
    pub mode: Mode,
    pub place: [f32; 2],
    /// True if the state is unlike every training row.
    pub is_false: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Landscape {
    /// The states that were looked at, and their free energies.
    pub states: BitRows,
    pub energies: Vec<f32>,
    /// For each cell, row by row, the lowest of the `states` that lie there.
    pub cells: Vec<Option<u32>>,
    /// The deepest first.
    pub valleys: Vec<Valley>,
    /// The mean free energy of the atlas's training rows.
    pub data_energy: Option<f64>,
    /// Known if the map has every state.
    pub log_z: Option<f64>,
}

impl Landscape {
    pub fn of(rbm: &Rbm, atlas: &Atlas) -> Self {
        let tables = rbm.tables(Precision::Full);
        let model = rbm.gibbs(&tables);
        let of_data = model.free_energies(&atlas.rows);
        let (states, energies, modes) = if atlas.projection.is_some() {
            let modes = search(model, atlas);
            let others = atlas.rows.with_rows(
                atlas
                    .probes
                    .rows()
                    .chain(modes.iter().map(|mode| &mode.state[..])),
            );
            let energies = [&of_data[..], &model.free_energies(&others)].concat();
            (
                atlas.rows.with_rows(atlas.rows.rows().chain(others.rows())),
                energies,
                modes,
            )
        } else {
            let states = atlas.every_state();
            let energies = model.free_energies(&states);
            let modes = local_minima(&states, &energies);
            (states, energies, modes)
        };
        let is_exact = atlas.projection.is_none();
        Self {
            cells: if is_exact {
                (0..states.len() as u32).map(Some).collect()
            } else {
                lowest_by_cell(atlas, &states, &energies)
            },
            valleys: valleys(atlas, modes),
            data_energy: (!of_data.is_empty())
                .then(|| of_data.iter().sum::<f64>() / of_data.len() as f64),
            log_z: is_exact.then(|| log_sum_exp(energies.iter().map(|energy| -energy))),
            energies: energies.into_iter().map(|energy| energy as f32).collect(),
            states,
        }
    }

    pub fn false_valleys(&self) -> impl Iterator<Item = &Valley> {
        self.valleys.iter().filter(|valley| valley.is_false)
    }
}

/// The states that no flip of one unit lowers, the deepest first. `states` must be all the states there are.
fn local_minima(states: &BitRows, energies: &[f64]) -> Vec<Mode> {
    let mut by_state = vec![0.0; energies.len()];
    states
        .words()
        .iter()
        .zip(energies)
        .for_each(|(&state, &energy)| by_state[state as usize] = energy);
    let is_lowest = |&state: &usize| {
        (0..states.units()).all(|unit| by_state[state] < by_state[state ^ 1 << unit])
    };
    let mode = |state: usize| Mode {
        state: vec![state as u64],
        free_energy: by_state[state],
    };
    let mut modes = Vec::from_iter((0..by_state.len()).filter(is_lowest).map(mode));
    modes.sort_by(|a, b| a.free_energy.total_cmp(&b.free_energy));
    modes
}

/// Descends from training rows, from the ends of chains that began at noise, and from the empty state.
fn search(model: Gibbs<'_>, atlas: &Atlas) -> Vec<Mode> {
    let (layout, stream) = (&model.rbm.layout, RandomStream::new(0));
    let tables = model.rbm.tables(Precision::Sampling);
    let (quick, mut chains) = (model.rbm.gibbs(&tables), model.chains(SEARCHERS));
    chains.visible.states = layout.noise(SEARCHERS, stream);
    chains.update_hidden_sums(&tables);
    for step in 1..=SEARCH_STEPS {
        quick.step_with(
            quick.hidden(),
            quick.visible(),
            &mut chains,
            stream.branch(step),
            0,
        );
    }
    let empty = layout.likeliest_state(&vec![0.0; layout.units()]);
    let rows = atlas
        .rows
        .rows()
        .step_by(atlas.rows.len().div_ceil(SEARCHERS));
    let starts = atlas
        .rows
        .with_rows(rows.chain(chains.visible.states.rows()).chain([&empty[..]]));
    modes::deepest(model, &starts, starts.len())
}

fn valleys(atlas: &Atlas, modes: Vec<Mode>) -> Vec<Valley> {
    let (mut valleys, mut counts) = (Vec::new(), [0; 2]);
    for mode in modes {
        let is_false = atlas.rows.len() > 0 && !atlas.is_like_the_data(&mode.state);
        counts[usize::from(is_false)] += 1;
        if counts[usize::from(is_false)] <= MOST_VALLEYS {
            let place = atlas.place(&atlas.rows.with_rows([&mode.state[..]]), 0);
            valleys.push(Valley {
                mode,
                place,
                is_false,
            });
        }
    }
    valleys
}

fn lowest_by_cell(atlas: &Atlas, states: &BitRows, energies: &[f64]) -> Vec<Option<u32>> {
    let [width, height] = atlas.size();
    let mut cells: Vec<Option<u32>> = vec![None; width * height];
    for (state, &energy) in energies.iter().enumerate() {
        let [x, y] = atlas.place(states, state);
        let near = |at: f32, cells: usize| {
            (at - STATE_RADIUS) as usize..cells.min((at + STATE_RADIUS) as usize + 1)
        };
        for (column, row) in
            near(y, height).flat_map(|row| near(x, width).map(move |column| (column, row)))
        {
            let cell = &mut cells[row * width + column];
            let is_near = (column as f32 + 0.5 - x).hypot(row as f32 + 0.5 - y) <= STATE_RADIUS;
            if is_near && cell.is_none_or(|lowest| energy < energies[lowest as usize]) {
                *cell = Some(state as u32);
            }
        }
    }
    cells
}
