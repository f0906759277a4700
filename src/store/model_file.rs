//! Models as `.npz` files.

use std::io::{BufReader, Read, Seek};
use std::path::Path;

use ndarray::{Array2, ArrayView1, Ix2, arr0, arr1};

use super::ModelError;
use super::model_error::Units;
use super::npy::{Npy, Npz, NpzWriter};
use super::staging::{Output, Written, write_whole};
use super::{At, StoreError, checkpoint, extension, rbm_text};
use crate::data::Dataset;
use crate::data::memory::{self, OutOfMemory};
use crate::experiment::Settings;
use crate::kernel::{Cell, Grid, TILE, Vector};
use crate::rbm::{Layout, Rbm};
use crate::train::Snapshot;

pub(super) const FORMAT: u64 = 1;
/// No more is read of an array that should hold one or two sizes.
const MOST_SIZES: usize = 8;

pub fn save_model(path: &Path, snapshot: &Snapshot) -> Result<(), StoreError> {
    write_whole(path, |output| write(output, snapshot, false))
}

pub(super) fn write(output: &mut Output<'_>, snapshot: &Snapshot, as_checkpoint: bool) -> Written {
    let (rbm, mut npz) = (&snapshot.rbm, NpzWriter::new(output));
    let vector = |vector: &Vector| ArrayView1::from(&vector[..]).to_owned();
    npz.add_array("weights", &rbm.weights.to_array())?;
    npz.add_array("visible_bias", &vector(&rbm.visible_bias))?;
    npz.add_array("hidden_bias", &vector(&rbm.hidden_bias))?;
    npz.add_array("mask", &rbm.mask.to_array().mapv(u8::from))?;
    if let Some(strength) = &snapshot.strength {
        npz.add_array("strength", &strength.to_array())?;
    }
    if let Some(budget) = &snapshot.budget {
        npz.add_array("score", &budget.score.to_array())?;
    }
    npz.add_array("format", &arr0(FORMAT))?;
    npz.add_array("image_shape", &arr1(&[rbm.layout.height as u64, rbm.layout.width as u64]))?;
    npz.add_array("labels", &arr0(rbm.layout.classes as u64))?;
    npz.add_array("softmax_labels", &arr0(u64::from(rbm.layout.softmax)))?;
    if as_checkpoint {
        checkpoint::write(&mut npz, snapshot)?;
    }
    npz.finish()?;
    Ok(())
}

/// Reads an `.npz` model or checkpoint, or a `.rbm` text file. Its settings are the defaults.
pub fn read_model(path: &Path) -> Result<Snapshot, StoreError> {
    if extension(path) == "rbm" {
        return rbm_text::read(path).map(|rbm| Snapshot::of(rbm, Settings::default(), 0));
    }
    Npz::open(BufReader::new(std::fs::File::open(path).at(path)?)).and_then(read_arrays).at(path)
}

fn read_arrays<R: Read + Seek>(mut npz: Npz<R>) -> Result<Snapshot, ModelError> {
    let whole = |array: &Npy| {
        Ok(array.numbers()?.iter().take(MOST_SIZES).map(|&number| number as usize).collect::<Vec<usize>>())
    };
    let mut first_of =
        |name: &str| Ok::<_, ModelError>(npz.optional(name, whole)?.and_then(|numbers| numbers.first().copied()));
    if let Some(newer) = first_of("format")?.filter(|&format| format as u64 > FORMAT) {
        return Err(ModelError::NewerFormat { newer });
    }
    let (classes, softmax) = (first_of("labels")?.unwrap_or(0), first_of("softmax_labels")? == Some(1));

    let missing = |name: &'static str| ModelError::ArrayMissing { name };
    let visible_bias = npz.optional("visible_bias", vector)?.ok_or_else(|| missing("visible_bias"))?;
    let hidden_bias = npz.optional("hidden_bias", vector)?.ok_or_else(|| missing("hidden_bias"))?;
    let (hidden, visible) = (hidden_bias.len(), visible_bias.len());
    let grid = |array: &Npy| grid(array, hidden, visible);
    let weights = npz.optional("weights", grid)?.ok_or_else(|| missing("weights"))?;
    let mask = npz.optional("mask", |array| grid_of(array, hidden, visible, |link| link != 0.0))?;
    let layout = match npz.optional("image_shape", whole)?.as_deref() {
        Some(&[height, width])
            if height * width > 0 && height.saturating_mul(width).saturating_add(classes) == visible =>
        {
            Layout { width, height, classes, softmax: softmax && classes > 0 }
        }
        Some(shape) => {
            return Err(ModelError::ImageShape { shape: shape.to_vec(), classes, visible });
        }
        None => guess_layout(visible),
    };
    let mask = mask.map_or_else(|| new_grid(hidden, visible, |_, _| true), Ok)?;
    let rbm = Rbm { layout, weights, mask, visible_bias, hidden_bias };
    let mut snapshot =
        Snapshot { strength: npz.optional("strength", grid)?, ..Snapshot::of(rbm, Settings::default(), 0) };

    checkpoint::read(&mut npz, &mut snapshot)?;
    Ok(snapshot)
}

fn finite(array: &Npy) -> Result<ndarray::ArrayD<f32>, ModelError> {
    match array.numbers()? {
        numbers if numbers.is_empty() => Err(ModelError::Empty),
        numbers if numbers.iter().all(|number| number.is_finite()) => Ok(numbers),
        _ => Err(ModelError::NotFinite),
    }
}

fn links(array: &Npy, hidden: usize, visible: usize) -> Result<Array2<f32>, ModelError> {
    match matrix(array)? {
        links if links.dim() == (hidden, visible) => Ok(links),
        links if links.dim() == (visible, hidden) => Ok(links.reversed_axes()),
        links => Err(ModelError::LinksShape { shape: links.shape().to_vec(), hidden, visible }),
    }
}

pub(super) fn grid(array: &Npy, hidden: usize, visible: usize) -> Result<Grid, ModelError> {
    grid_of(array, hidden, visible, |value| value)
}

pub(super) fn grid_of<C: Cell>(
    array: &Npy,
    hidden: usize,
    visible: usize,
    convert: impl Fn(f32) -> C::Value,
) -> Result<Grid<C>, ModelError> {
    let links = links(array, hidden, visible)?;
    Ok(new_grid(hidden, visible, |unit, pixel| convert(links[[unit, pixel]]))?)
}

/// A grid is padded to whole tiles, so it may take many times the memory of its file.
pub(super) fn new_grid<C: Cell>(
    hidden: usize,
    visible: usize,
    value: impl FnMut(usize, usize) -> C::Value,
) -> Result<Grid<C>, OutOfMemory> {
    memory::check((hidden.div_ceil(TILE) * visible).saturating_mul(size_of::<C>()))?;
    Ok(Grid::from_fn(hidden, visible, value))
}

pub(super) fn new_vector(values: &[f32]) -> Result<Vector, OutOfMemory> {
    memory::check(size_of_val(values))?;
    Ok(values.into())
}

pub(super) fn vector(array: &Npy) -> Result<Vector, ModelError> {
    let numbers = finite(array)?;
    Ok(new_vector(&memory::collect(numbers.len(), numbers.iter().copied())?)?)
}

pub(super) fn matrix(array: &Npy) -> Result<Array2<f32>, ModelError> {
    finite(array)?.into_dimensionality::<Ix2>().map_err(|_| ModelError::NotAMatrix)
}

/// What sampling from a model takes: its weights again in each direction, padded to whole tiles.
pub fn table_bytes(rbm: &Rbm) -> usize {
    let padded = |rows: usize, columns: usize| rows.saturating_mul(size_of::<f32>() * columns.next_multiple_of(TILE));
    padded(rbm.visible(), rbm.hidden()).saturating_add(padded(rbm.hidden(), rbm.visible()))
}

/// For a file that does not say: a square image if that fits, and otherwise one row.
pub(super) fn guess_layout(visible: usize) -> Layout {
    let side = visible.isqrt();
    let (width, height) = if side * side == visible { (side, side) } else { (visible, 1) };
    Layout { width, height, classes: 0, softmax: false }
}

/// Gives a model the data's image shape and labels, or says how their sizes differ.
pub fn fit_to_data(rbm: &mut Rbm, data: &Dataset) -> Result<(), ModelError> {
    if rbm.visible() != data.visible() {
        return Err(ModelError::OtherUnits {
            model: Units { visible: rbm.visible(), labels: rbm.layout.classes },
            data: Units { visible: data.visible(), labels: data.classes },
        });
    }
    rbm.layout = Layout {
        width: data.width,
        height: data.height,
        classes: data.classes,
        softmax: rbm.layout.softmax && data.classes > 0,
    };
    Ok(())
}

/// Loads the data of `settings`, and turns its labels on if that is what makes it as wide as the model.
pub fn load_data_for(rbm: &Rbm, settings: &mut Settings, go_on: &dyn Fn(f64) -> bool) -> Result<Dataset, StoreError> {
    let plain = Dataset::load(&Settings { labels: false, ..settings.clone() }, go_on)?;
    let labelled = (plain.visible() < rbm.visible())
        .then(|| Dataset::load(&Settings { labels: true, ..settings.clone() }, go_on).ok());
    let labelled = labelled.flatten().filter(|data| data.visible() == rbm.visible());
    settings.labels = labelled.is_some();
    Ok(labelled.unwrap_or(plain))
}
