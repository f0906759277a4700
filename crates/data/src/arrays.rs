//! Reads rows that a calling program passes as an array in memory.

use ndarray::ArrayView2;

use super::labels::{Labels, numbered};
use super::raw::{RawRows, check_size};
use super::{At, Cause, DataError, MOST_CLASSES};
use rbmscope_core::dataset::numbers::Numbers;
use rbmscope_platform::memory;

/// The name that error messages use for these rows, in place of a file name.
pub(super) const PLACE: &str = "the rows";

/// Returns an error for a value outside 0…1 or, if `as_bits` is true, for any value other than 0 and 1.
pub fn check_levels(rows: ArrayView2<'_, f32>, as_bits: bool) -> Result<(), DataError> {
    let is_allowed =
        |value: f32| (0.0..=1.0).contains(&value) && (!as_bits || value.fract() == 0.0);
    let allowed = if as_bits { "0 or 1" } else { "from 0 to 1" };
    match rows.indexed_iter().find(|(_, value)| !is_allowed(**value)) {
        Some(((row, _), &value)) => Err(Cause::NotALevel {
            row: row + 1,
            value,
            allowed,
        })
        .at(PLACE),
        None => Ok(()),
    }
}

pub(super) fn read(rows: ArrayView2<'_, f32>, classes: Option<&[usize]>) -> Result<RawRows, Cause> {
    check_size(rows.nrows(), rows.ncols())?;
    let values = memory::collect(rows.len(), rows.iter().copied())?;
    let raw = RawRows::new(rows.ncols(), Numbers::Floats(values));
    let Some(of_row) = classes else {
        return Ok(raw);
    };
    let classes = of_row.iter().max().map_or(0, |last| last.saturating_add(1));
    if classes > MOST_CLASSES {
        return Err(Cause::TooManyClasses { classes });
    }
    // A class without rows keeps its number.
    let mut labels = Labels::of(numbered(classes))?;
    labels.of_row = memory::map(of_row, |class| class as u32)?;
    raw.with_labels(labels)
}
