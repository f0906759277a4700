//! The arrays that make a model file a complete checkpoint.

use std::io::{Read, Seek, Write};

use ndarray::{Array2, ArrayView1, arr1};

use super::ModelError;
use super::model_file::{grid, grid_of, matrix, vector};
use super::npy::{Element, Npy, Npz, NpzWriter};
use super::staging::Written;
use crate::data::memory;
use crate::kernel::{BitRows, Switches, Vector};
use crate::mask::budget::Budget;
use crate::train::{Average, ChosenBeta, Parameters, Snapshot};

pub(super) fn write<W: Write + Seek>(npz: &mut NpzWriter<W>, snapshot: &Snapshot) -> Written {
    let Switches { added, removed } = snapshot.unreported;
    let clock = [snapshot.seed, snapshot.rows, snapshot.steps_applied as u64, snapshot.measured_at, added, removed];
    npz.add_array("clock", &arr1(&clock))?;
    if let Some(flips) = &snapshot.flips {
        npz.add_array("flips", &flips.to_array())?;
    }
    for (kind, parameters) in
        [("velocity", snapshot.velocity.as_ref()), ("mean", snapshot.average.as_ref().map(|average| &average.mean))]
    {
        let Some(parameters) = parameters else { continue };
        npz.add_array(format!("weights_{kind}"), &parameters.weights.to_array())?;
        npz.add_array(format!("visible_bias_{kind}"), &ArrayView1::from(&parameters.visible_bias[..]))?;
        npz.add_array(format!("hidden_bias_{kind}"), &ArrayView1::from(&parameters.hidden_bias[..]))?;
    }
    if let Some(average) = &snapshot.average {
        npz.add_array("averaged_batches", &arr1(&[average.batches]))?;
    }
    if let Some(chains) = &snapshot.chains {
        let bits = Array2::from_shape_fn((chains.len(), chains.units()), |(row, unit)| u8::from(chains.get(row, unit)));
        npz.add_array("chains", &bits)?;
    }
    if let Some(budget) = &snapshot.budget {
        npz.add_array("budget_clock", &arr1(&[budget.batches, budget.ramp_rows, budget.links_at_start]))?;
        npz.add_array("cut_off", &arr1(&[budget.cut_off]))?;
        npz.add_array("activity", &ArrayView1::from(&budget.activity[..]))?;
    }
    if let Some(chosen) = snapshot.chosen_beta {
        npz.add_array("beta", &arr1(&[chosen.beta]))?;
        npz.add_array("beta_settled_at", &arr1(&[chosen.settled_at]))?;
    }
    Ok(())
}

/// Adds to a model whichever of these arrays the file has.
pub(super) fn read<R: Read + Seek>(npz: &mut Npz<R>, snapshot: &mut Snapshot) -> Result<(), ModelError> {
    let (hidden, visible) = (snapshot.rbm.hidden(), snapshot.rbm.visible());
    if let Some([seed, rows, steps, measured_at, added, removed]) = npz.optional("clock", numbers)? {
        (snapshot.seed, snapshot.rows, snapshot.steps_applied) = (seed, rows, steps as usize);
        (snapshot.measured_at, snapshot.unreported) = (measured_at, Switches { added, removed });
    }
    let counts = |array: &Npy| grid_of(array, hidden, visible, |count| count as u16);
    snapshot.flips = npz.optional("flips", counts)?;
    snapshot.velocity = parameters(npz, "velocity", hidden, visible)?;
    let average = parameters(npz, "mean", hidden, visible)?.zip(npz.optional("averaged_batches", numbers)?);
    snapshot.average = average.map(|(mean, [batches])| Average { mean, batches });
    let chains = npz.optional("chains", matrix)?.filter(|chains| chains.ncols() == visible);
    memory::check(chains.as_ref().map_or(0, |chains| chains.nrows() * size_of::<u64>() * visible.div_ceil(64)))?;
    snapshot.chains =
        chains.map(|chains| BitRows::from_fn(chains.nrows(), visible, |row, unit| chains[[row, unit]] != 0.0));
    if let Some([batches, ramp_rows, links_at_start]) = npz.optional("budget_clock", numbers)?
        && let Some(score) = npz.optional("score", |array| grid(array, hidden, visible))?
        && let Some([cut_off]) = npz.optional("cut_off", numbers)?
        && let Some(activity) = npz.optional("activity", |array| vector_of(array, hidden))?
    {
        snapshot.budget = Some(Budget { score, cut_off, activity, batches, ramp_rows, links_at_start });
    }
    let chosen = npz.optional("beta", numbers)?.zip(npz.optional("beta_settled_at", numbers)?);
    snapshot.chosen_beta = chosen.map(|([beta], [settled_at])| ChosenBeta { beta, settled_at });
    Ok(())
}

fn parameters<R: Read + Seek>(
    npz: &mut Npz<R>,
    kind: &str,
    hidden: usize,
    visible: usize,
) -> Result<Option<Parameters>, ModelError> {
    let weights = npz.optional(&format!("weights_{kind}"), |array| grid(array, hidden, visible))?;
    let visible_bias = npz.optional(&format!("visible_bias_{kind}"), |array| vector_of(array, visible))?;
    let hidden_bias = npz.optional(&format!("hidden_bias_{kind}"), |array| vector_of(array, hidden))?;
    Ok(weights.zip(visible_bias.zip(hidden_bias)).map(|(weights, (visible_bias, hidden_bias))| Parameters {
        weights,
        visible_bias,
        hidden_bias,
    }))
}

fn vector_of(array: &Npy, units: usize) -> Result<Vector, ModelError> {
    Some(vector(array)?).filter(|vector| vector.len() == units).ok_or(ModelError::Length { units })
}

fn numbers<T: Element, const N: usize>(array: &Npy) -> Result<[T; N], ModelError> {
    let values: Vec<T> = array.bits(T::DESCRIPTOR)?.take(N + 1).map(T::from_bits).collect();
    values.try_into().map_err(|_| ModelError::Length { units: N })
}
