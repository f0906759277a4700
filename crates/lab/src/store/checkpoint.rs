//! The arrays that make a model file a complete checkpoint.

use std::io::{Read, Seek, Write};

use ndarray::{Array2, ArrayView1, arr1};
use rbmscope_core::kernel::{BitRows, Grid, StateArray, StateSource, Switches, Vector};
use rbmscope_core::mask::{MaskRule, RuleName};
use rbmscope_core::train::{Average, ChosenBeta, Parameters, Sampler, Snapshot};
use rbmscope_platform::memory;

use super::ModelError;
use super::model_arrays::{grid, grid_of, matrix, vector};
use super::npy::{Element, Npy, Npz, NpzWriter};
use super::staging::Written;
use crate::migrations;
use rbmscope_core::rbm::Rbm;

pub(super) fn write<W: Write + Seek>(npz: &mut NpzWriter<W>, snapshot: &Snapshot) -> Written {
    let Switches { added, removed } = snapshot.unreported;
    let clock = [
        snapshot.seed,
        snapshot.rows,
        snapshot.steps_applied as u64,
        snapshot.measured_at,
        added,
        removed,
    ];
    npz.add_array("clock", &arr1(&clock))?;
    npz.add_array("rule", &arr1(snapshot.rule.name().word().as_bytes()))?;
    if let Some(flips) = &snapshot.flips {
        npz.add_array("flips", &flips.to_array())?;
    }
    for (kind, parameters) in [
        ("velocity", snapshot.velocity.as_ref()),
        (
            "mean",
            snapshot.average.as_ref().map(|average| &average.mean),
        ),
    ] {
        let Some(parameters) = parameters else {
            continue;
        };
        npz.add_array(format!("weights_{kind}"), &parameters.weights.to_array())?;
        npz.add_array(
            format!("visible_bias_{kind}"),
            &ArrayView1::from(&parameters.visible_bias[..]),
        )?;
        npz.add_array(
            format!("hidden_bias_{kind}"),
            &ArrayView1::from(&parameters.hidden_bias[..]),
        )?;
    }
    if let Some(mean) = &snapshot.hidden_mean {
        npz.add_array("hidden_mean", &ArrayView1::from(&mean[..]))?;
    }
    if let Some(average) = &snapshot.average {
        npz.add_array("averaged_batches", &arr1(&[average.batches]))?;
    }
    for (name, array) in snapshot
        .sampler
        .state()
        .into_iter()
        .chain(snapshot.rule.state())
    {
        match array {
            StateArray::Floats(values) => npz.add_array(name, &ArrayView1::from(values))?,
            StateArray::Counts(counts) => npz.add_array(name, &arr1(&counts))?,
            StateArray::Links(grid) => npz.add_array(name, &grid.to_array())?,
            StateArray::Rows(rows) if rows.has_reals() => {
                npz.add_values(
                    name,
                    &[rows.len(), rows.units()],
                    (0..rows.len()).flat_map(|row| rows.values(row)),
                )?;
            }
            StateArray::Rows(rows) => {
                let bits = Array2::from_shape_fn((rows.len(), rows.units()), |(row, unit)| {
                    rows.get(row, unit)
                });
                npz.add_array(name, &bits.mapv(u8::from))?;
            }
        }
    }
    if let Some(chosen) = snapshot.chosen_beta {
        npz.add_array("beta", &arr1(&[chosen.beta]))?;
        npz.add_array("beta_settled_at", &arr1(&[chosen.settled_at]))?;
    }
    Ok(())
}

/// Restores into `snapshot` whichever checkpoint arrays the file has.
pub(super) fn read<R: Read + Seek>(
    npz: &mut Npz<R>,
    snapshot: &mut Snapshot,
) -> Result<(), ModelError> {
    let (hidden, visible) = (snapshot.rbm.hidden(), snapshot.rbm.visible());
    if let Some([seed, rows, steps, measured_at, added, removed]) =
        npz.optional("clock", numbers)?
    {
        (snapshot.seed, snapshot.rows, snapshot.steps_applied) = (seed, rows, steps as usize);
        (snapshot.measured_at, snapshot.unreported) = (measured_at, Switches { added, removed });
    }
    let counts = |array: &Npy| {
        grid_of(array, hidden, snapshot.rbm.mask.visible(), |count| {
            count as u16
        })
    };
    snapshot.flips = npz.optional("flips", counts)?;
    snapshot.velocity = parameters(npz, "velocity", hidden, visible)?;
    snapshot.hidden_mean = npz.optional("hidden_mean", |array| vector_of(array, hidden))?;
    let average =
        parameters(npz, "mean", hidden, visible)?.zip(npz.optional("averaged_batches", numbers)?);
    snapshot.average = average.map(|(mean, [batches])| Average { mean, batches });
    let rule = match npz.optional("rule", rule_name)? {
        Some(rule) => rule,
        None => migrations::checkpoint::rule_of(|array| npz.has(array)),
    };
    let mut arrays = Arrays {
        npz,
        rbm: &snapshot.rbm,
        fault: None,
    };
    let restored = MaskRule::restore(rule, &mut arrays);
    if let Some(sampler) = Sampler::restore(&mut arrays) {
        snapshot.sampler = sampler;
    }
    if let Some(fault) = arrays.fault {
        return Err(fault);
    }
    snapshot.rule = restored.ok_or(ModelError::RuleIncomplete { rule: rule.word() })?;
    let chosen = npz
        .optional("beta", numbers)?
        .zip(npz.optional("beta_settled_at", numbers)?);
    snapshot.chosen_beta = chosen.map(|([beta], [settled_at])| ChosenBeta { beta, settled_at });
    Ok(())
}

fn rule_name(array: &Npy) -> Result<RuleName, ModelError> {
    let word: Vec<u8> = array
        .bits(u8::DESCRIPTOR)?
        .take(64)
        .map(u8::from_bits)
        .collect();
    let known = RuleName::ALL
        .iter()
        .find(|rule| rule.word().as_bytes() == word);
    known.copied().ok_or(ModelError::UnknownRule)
}

/// Lets a mask rule or a sampler read its state from a file's arrays.
struct Arrays<'a, R> {
    npz: &'a mut Npz<R>,
    rbm: &'a Rbm,
    fault: Option<ModelError>,
}

impl<R: Read + Seek> Arrays<'_, R> {
    fn read<T>(
        &mut self,
        name: &str,
        convert: impl FnOnce(&Npy) -> Result<T, ModelError>,
    ) -> Option<T> {
        self.npz
            .optional(name, convert)
            .map_err(|fault| self.fault = Some(fault))
            .ok()
            .flatten()
    }
}

impl<R: Read + Seek> StateSource for Arrays<'_, R> {
    fn hidden(&self) -> usize {
        self.rbm.hidden()
    }

    fn links(&mut self, name: &str) -> Option<Grid> {
        let (hidden, visible) = (self.rbm.hidden(), self.rbm.mask.visible());
        self.read(name, |array| grid(array, hidden, visible))
    }

    fn floats(&mut self, name: &str, count: usize) -> Option<Vec<f32>> {
        self.read(name, |array| Ok(vector_of(array, count)?.to_vec()))
    }

    fn counts(&mut self, name: &str, count: usize) -> Option<Vec<u64>> {
        self.read(name, |array| exactly(array, count))
    }

    fn rows(&mut self, name: &str) -> Option<BitRows> {
        let mut rows = self.rbm.layout.states(0);
        let values = self.read(name, |array| {
            let values = matrix(array)?;
            memory::check(values.nrows() * size_of::<u64>() * rows.stride())?;
            Ok(values)
        })?;
        if values.ncols() != rows.units() {
            return None;
        }
        values
            .rows()
            .into_iter()
            .for_each(|row| rows.push_values(&row.to_vec()));
        Some(rows)
    }
}

fn parameters<R: Read + Seek>(
    npz: &mut Npz<R>,
    kind: &str,
    hidden: usize,
    visible: usize,
) -> Result<Option<Parameters>, ModelError> {
    let weights = npz.optional(&format!("weights_{kind}"), |array| {
        grid(array, hidden, visible)
    })?;
    let visible_bias = npz.optional(&format!("visible_bias_{kind}"), |array| {
        vector_of(array, visible)
    })?;
    let hidden_bias = npz.optional(&format!("hidden_bias_{kind}"), |array| {
        vector_of(array, hidden)
    })?;
    Ok(weights
        .zip(visible_bias.zip(hidden_bias))
        .map(|(weights, (visible_bias, hidden_bias))| Parameters {
            weights,
            visible_bias,
            hidden_bias,
        }))
}

fn vector_of(array: &Npy, units: usize) -> Result<Vector, ModelError> {
    Some(vector(array)?)
        .filter(|vector| vector.len() == units)
        .ok_or(ModelError::Length { units })
}

fn numbers<T: Element, const N: usize>(array: &Npy) -> Result<[T; N], ModelError> {
    exactly(array, N)?
        .try_into()
        .map_err(|_| ModelError::Length { units: N })
}

fn exactly<T: Element>(array: &Npy, count: usize) -> Result<Vec<T>, ModelError> {
    let values: Vec<T> = array
        .bits(T::DESCRIPTOR)?
        .take(count + 1)
        .map(T::from_bits)
        .collect();
    (values.len() == count)
        .then_some(values)
        .ok_or(ModelError::Length { units: count })
}
