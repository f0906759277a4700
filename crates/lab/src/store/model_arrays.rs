//! Converts a file's arrays into a model's grids and vectors.

use ndarray::{Array2, Ix2};

use super::ModelError;
use super::npy::Npy;
use rbmscope_core::kernel::{Cell, Grid, TILE, Vector};
use rbmscope_core::rbm::VisibleLayer;
use rbmscope_platform::memory::{self, OutOfMemory};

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
        links => Err(ModelError::LinksShape {
            shape: links.shape().to_vec(),
            hidden,
            visible,
        }),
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
    Ok(new_grid(hidden, visible, |unit, pixel| {
        convert(links[[unit, pixel]])
    })?)
}

/// Checks the memory first: a grid is padded to whole tiles, so it may take many times the size of its file.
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
    Ok(new_vector(&memory::collect(
        numbers.len(),
        numbers.iter().copied(),
    )?)?)
}

pub(super) fn matrix(array: &Npy) -> Result<Array2<f32>, ModelError> {
    finite(array)?
        .into_dimensionality::<Ix2>()
        .map_err(|_| ModelError::NotAMatrix)
}

/// The layout for a file that stores none: a square image if that fits, and otherwise one row.
pub(super) fn guess_layout(visible: usize) -> VisibleLayer {
    let side = visible.isqrt();
    let (width, height) = if side * side == visible {
        (side, side)
    } else {
        (visible, 1)
    };
    VisibleLayer::of_pixels(width, height)
}
